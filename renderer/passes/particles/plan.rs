//! Finds the emitters that may show, and tells the shaders which of their particles are alive.

use glam::{UVec4, Vec2, Vec3, Vec4};

use super::probes::{ParticleProbes, PathProbes};
use super::sprites;
use crate::gpu::{shader_declarations, shader_struct};
use crate::passes::FrameContext;
use crate::passes::shade::Illumination;
use crate::passes::shadows::LightTable;
use crate::scene::Texture;
use crate::scene::particles::{Emitter, EmitterShape, MAX_CURVE_KEYS};

const BOX_SOURCE: u32 = EmitterShape::Box as u32;
const CYLINDER_SOURCE: u32 = EmitterShape::Cylinder as u32;

shader_struct! {
    /// An [`Emitter`], with its position from the camera and its angles in radians.
    pub struct ParticleEmitter {
        pub position: Vec3, pub min_cosine: f32,
        pub direction: Vec3, pub drag_hz: f32,
        pub pull: Vec3, pub swirl_m: f32,
        pub half_x: Vec3, pub swirl_hz: f32,
        pub half_y: Vec3, pub source: u32,
        /// The trail is 0 for a particle that has none.
        pub half_z: Vec3, pub trail_s: f32,
        pub life_s: Vec2, pub speed: Vec2,
        pub size_m: Vec2, pub brightness: Vec2,
        pub angle: Vec2, pub spin: Vec2,
        /// A negative softness stands for the particle's radius.
        pub quads_each: u32, pub look: u32, pub softness_m: f32, pub coverage: f32,
        pub first_light: u32, pub light_count: u32, pub first_probes: u32, pub unused: u32,
        /// Of colour, opacity, emission and growth.
        pub key_counts: UVec4,
        pub color_opacity: [Vec4; MAX_CURVE_KEYS],
        pub emission_growth: [Vec4; MAX_CURVE_KEYS],
    }
}

shader_struct! {
    /// Particles that were born one after the other.
    pub struct ParticleRun {
        pub first_quad: u32, pub emitter: u32, pub seed: u32, pub serial: u32,
        pub age_s: f32, pub step_s: f32,
        /// The particles of a train take turns in a ring of records, which starts here.
        pub first_record: u32, pub ring_size: u32,
        pub first_in_ring: u32, pub unused_0: u32, pub unused_1: Vec2,
    }
}

shader_declarations!(const BOX_SOURCE, CYLINDER_SOURCE; struct ParticleEmitter, ParticleRun;);

#[derive(Default)]
pub struct Plan {
    pub emitters: Vec<ParticleEmitter>,
    pub runs: Vec<ParticleRun>,
    /// Entries as `lightOf` takes them, for one emitter after the other.
    pub lights: Vec<u32>,
    pub probes: Vec<ParticleProbes>,
    pub particle_count: u64,
    pub quad_count: u32,
    /// The quads that scatter light.
    pub lit_count: u32,
}

impl Plan {
    pub fn new(
        context: &FrameContext<'_>,
        illumination: &Illumination<'_>,
        lights: &LightTable<'_>,
        time_s: f32,
        pictures: &[&Texture],
        probes: &mut PathProbes,
    ) -> Self {
        let (mut plan, mut next_record, camera) = (Self::default(), 0, context.camera.frame.camera);
        for (index, (emitter, bounds)) in context.scene.dressing.particles.bounded().enumerate() {
            let (first_record, first_quad) = (next_record, plan.quad_count);
            next_record += emitter.most_quads() as u32;
            if context.visible.may_hold(bounds) {
                plan.add_runs(emitter, time_s, first_record);
            }
            if plan.quad_count == first_quad {
                continue;
            }
            let (first_light, first_probes) = (plan.lights.len() as u32, plan.probes.len() as u32);
            if emitter.is_lit() {
                plan.lit_count += plan.quad_count - first_quad;
                plan.lights.extend(lights.reaching_air(bounds));
                let is_beyond = illumination.gi.as_ref().is_none_or(|(gi, _)| gi.fades_in(camera, bounds));
                if let Some(light) = illumination.probes.filter(|_| is_beyond) {
                    plan.probes.extend(probes.along(index, emitter, &light.probes, camera));
                }
            }
            plan.emitters.push(ParticleEmitter {
                first_light,
                light_count: plan.lights.len() as u32 - first_light,
                first_probes: if plan.probes.len() as u32 > first_probes { first_probes } else { u32::MAX },
                ..described(emitter, camera, pictures)
            });
        }
        plan
    }

    /// For the emitter that is added next.
    fn add_runs(&mut self, emitter: &Emitter, time_s: f32, mut first_record: u32) {
        for train in emitter.trains() {
            let ring_size = train.most_alive() as u32;
            for run in train.runs(time_s) {
                self.runs.push(ParticleRun {
                    first_quad: self.quad_count,
                    emitter: self.emitters.len() as u32,
                    seed: emitter.seed.unwrap_or_default().rotate_left(1) ^ train.number << 16,
                    serial: run.serial as u32,
                    age_s: run.age_s,
                    step_s: run.step_s,
                    first_record,
                    ring_size,
                    first_in_ring: run.serial.rem_euclid(ring_size.into()) as u32,
                    ..ParticleRun::default()
                });
                self.particle_count += u64::from(run.count);
                self.quad_count += run.count * emitter.quads_each();
            }
            first_record += ring_size * emitter.quads_each();
        }
    }
}

fn described(emitter: &Emitter, camera: Vec3, pictures: &[&Texture]) -> ParticleEmitter {
    let Emitter { color, opacity, emission, growth, .. } = emitter;
    let paired = |colors: &[Vec3], numbers: &[f32]| {
        std::array::from_fn(|key| {
            colors.get(key).copied().unwrap_or_default().extend(numbers.get(key).copied().unwrap_or_default())
        })
    };
    let key_counts = [color.len(), opacity.len(), emission.len(), growth.len()];
    let half_axes = emitter.half_axes();
    ParticleEmitter {
        position: (emitter.position - camera.as_dvec3()).as_vec3(),
        min_cosine: emitter.spread_deg.to_radians().cos(),
        direction: emitter.direction,
        drag_hz: emitter.drag_hz,
        pull: emitter.pull(),
        swirl_m: emitter.swirl_m,
        swirl_hz: emitter.swirl_hz,
        half_x: half_axes.x_axis,
        half_y: half_axes.y_axis,
        half_z: half_axes.z_axis,
        source: emitter.shape as u32,
        trail_s: emitter.trail.map_or(0.0, |trail| trail.length_s),
        life_s: emitter.life_s.into(),
        speed: emitter.speed.into(),
        size_m: emitter.size_m.into(),
        brightness: emitter.brightness.into(),
        angle: emitter.angle_deg.map(f32::to_radians).into(),
        spin: emitter.spin.map(f32::to_radians).into(),
        quads_each: emitter.quads_each(),
        look: sprites::code_of(emitter, pictures),
        softness_m: emitter.softness_m.unwrap_or(-1.0),
        coverage: (!emitter.is_additive).into(),
        key_counts: key_counts.map(|count| count.clamp(1, MAX_CURVE_KEYS) as u32).into(),
        color_opacity: paired(color, opacity),
        emission_growth: paired(emission, growth),
        ..ParticleEmitter::default()
    }
}
