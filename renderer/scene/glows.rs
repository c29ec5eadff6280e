//! The light of what glows but is no part of the mesh: decals, particles and the members of crowds.

use glam::Vec3;

use super::Scene;
use super::particles::{Emitter, LifeStage};
use crate::color::luminance;
use crate::noise::Random;

/// A point that stands for a whole source, and shines as a Lambertian surface does.
#[derive(Clone, Copy, Default)]
pub struct GlowPoint {
    pub position: Vec3,
    pub normal: Vec3,
    pub intensity_cd: Vec3,
    /// Of what it stands for.
    pub area_m2: f32,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Decal(usize),
    Particles(&'a Emitter, LifeStage),
    Member { crowd: usize, member: usize },
}

/// All such sources at one moment.
pub struct Glows<'a> {
    scene: &'a Scene,
    time_s: f32,
    sources: Vec<Source<'a>>,
    /// For each source, about where it is, and its power as luminance times area.
    pub placed: Vec<(Vec3, f32)>,
}

impl<'a> Glows<'a> {
    /// Whether there can be any at any time.
    pub fn may_exist(&self) -> bool {
        let dressing = &self.scene.dressing;
        !self.placed.is_empty()
            || dressing.decals.all().iter().any(|decal| decal.emission != Vec3::ZERO)
            || dressing.particles.emitters().iter().any(Emitter::glows)
    }

    pub fn at(scene: &'a Scene, time_s: f32) -> Self {
        let (dressing, mut glows) =
            (&scene.dressing, Self { scene, time_s, sources: Vec::new(), placed: Vec::new() });
        for (index, decal) in dressing.decals.all().iter().enumerate() {
            glows.add(Source::Decal(index), decal.centre(), decal.glow_power(time_s));
        }
        glows.add_particles();
        for (index, crowd) in dressing.crowds.all.iter().enumerate() {
            let powers = Vec::from_iter(crowd.looks.iter().map(|look| look.glow_power(&scene.materials)));
            for (at, member) in
                crowd.members.iter().enumerate().filter(|(_, member)| powers[member.look] > 0.0)
            {
                let pose = crowd.scene_from_clip(&crowd.stance(member, time_s));
                let power = powers[member.look] * pose.matrix3.determinant().abs().powf(2.0 / 3.0);
                glows.add(Source::Member { crowd: index, member: at }, pose.translation.into(), power);
            }
        }
        glows
    }

    /// For a scene whose crowds have been added to its mesh, and whose decals are seen by its rays.
    pub fn of_particles(scene: &'a Scene) -> Self {
        let mut glows = Self { scene, time_s: 0.0, sources: Vec::new(), placed: Vec::new() };
        glows.add_particles();
        glows
    }

    fn add_particles(&mut self) {
        let particles = &self.scene.dressing.particles;
        for emitter in particles.emitters().iter().filter(|emitter| emitter.glows()) {
            for stage in emitter.glowing_stages(particles.clock(self.time_s)) {
                // A ball that looks equally bright from all sides has four times the area that it shows.
                self.add(
                    Source::Particles(emitter, stage),
                    emitter.bounds_between(stage.ages_s).centre(),
                    4.0 * luminance(stage.intensity_cd),
                );
            }
        }
    }

    fn add(&mut self, source: Source<'a>, centre: Vec3, power: f32) {
        if power > 0.0 && power.is_finite() {
            self.sources.push(source);
            self.placed.push((centre, power));
        }
    }

    /// A point of a source, whose mean over seeds is all of it. `cast` finds where a way from a point first meets the mesh,
    /// and the normal there.
    pub fn point(
        &self,
        source: usize,
        seed: u32,
        cast: impl Fn(Vec3, Vec3) -> Option<(Vec3, Vec3)>,
    ) -> GlowPoint {
        let (dressing, random) = (&self.scene.dressing, &mut Random::new(&[source as u64, seed.into()]));
        match self.sources[source] {
            Source::Decal(index) => {
                dressing.decals.all()[index].glow_point(self.time_s, random, cast).unwrap_or_default()
            }
            Source::Particles(emitter, stage) => emitter.glow_point(stage, random),
            Source::Member { crowd, member } => {
                dressing.crowds.all[crowd].glow_point(self.scene, member, self.time_s, random)
            }
        }
    }
}
