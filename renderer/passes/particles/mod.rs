//! Simulates, sorts, lights and draws particles. `docs/particles.md` has the method.

mod plan;
mod probes;
mod sort;
mod sprites;

use glam::{UVec2, UVec3, Vec2, Vec3};

use super::FrameContext;
use super::gbuffer::Surfaces;
use super::shade::Illumination;
use super::transparency::Blended;
use crate::gpu::{Buffer, Format, Glsl, Graph, Image, ImageDesc, Push, Target, Triangles};
use crate::gpu::{bind, bind_group, shader_declarations, shader_struct};
use crate::zone::Zone;
use crate::{Error, GiTier, Result};
use plan::Plan;
use probes::PathProbes;
use sort::Sorter;
use sprites::Sprites;

/// The lit particles share one cone for this many pixels, and at least so many cones. Each has one or more.
const PIXELS_PER_CONE: u32 = 32;
const MIN_CONE_BUDGET: u32 = 4096;
const MAX_CONES_EACH: u32 = 16;
/// After a longer step in scene time, a particle is no longer where its light was gathered.
const LONGEST_STEP_S: f32 = 0.25;
/// Of the image that holds the particles' indirect light.
const PARTICLE_ROW: u32 = 1024;

shader_struct! {
    /// A particle or a segment of a ribbon, as it is drawn. Positions are relative to the camera.
    pub struct ParticleQuad {
        /// The middles of two opposite edges, and where along its picture they lie, from 1 to -1.
        pub head: Vec3, pub head_along: f32,
        pub tail: Vec3, pub tail_along: f32,
        /// Half of each of those edges, and what all else is multiplied by there.
        pub head_side: Vec3, pub head_weight: f32,
        pub tail_side: Vec3, pub tail_weight: f32,
        /// Premultiplied.
        pub radiance: Vec3, pub coverage: f32,
        /// Across and along: where its light comes from, times the share of it that has a direction.
        pub moment: Vec2, pub look: u32, pub softness_m: f32,
    }
}

shader_struct! {
    /// The same, as it is lit.
    pub struct ParticleBody {
        pub centre: Vec3, pub radius_m: f32,
        /// Premultiplied.
        pub albedo: Vec3, pub share_of_longest_life: f32,
        /// `record` is the texel with its indirect light, which it keeps for all its life.
        pub emitter: u32, pub record: u32, pub id: u32, pub unused: u32,
    }
}

shader_struct! {
    pub struct ParticleFrame {
        pub quad_count: u32,
        pub run_count: u32,
        pub cones: u32,
        pub keeps_light: u32,
    }
}

shader_declarations!(mod plan, probes, sort, sprites; const PARTICLE_ROW; struct ParticleQuad, ParticleBody, ParticleFrame;);

#[derive(Default)]
struct Particles {
    /// From the first frame in which a particle may show.
    store: Option<Store>,
    sprites: Sprites,
    probes: PathProbes,
    last_time_s: Option<f32>,
}

/// Has room for all particles of a scene.
struct Store {
    room: u32,
    quads: Buffer,
    bodies: Buffer,
    /// The indirect light of each.
    records: Image,
    indices: Buffer,
    sorter: Sorter,
}

impl Store {
    fn new(graph: &mut Graph, room: u32) -> Result<Self> {
        let mut buffer = |name, each: usize| graph.empty_buffer(name, u64::from(room) * each as u64);
        let quads = buffer("particles/quads", size_of::<ParticleQuad>())?;
        let bodies = buffer("particles/bodies", size_of::<ParticleBody>())?;
        let indices = buffer("particles/indices", size_of::<[u32; 6]>())?;
        let corners: Vec<_> =
            (0..room).map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner)).collect();
        graph.write("particles/upload", &indices, &[(0, &corners[..])])?;
        let size = UVec2::new(PARTICLE_ROW, room.div_ceil(PARTICLE_ROW));
        let records =
            graph.lasting_image("particles/indirect", ImageDesc::flat(Format::R32G32B32A32_UINT, size))?;
        graph.clear("particles/upload", &records)?;
        Ok(Self { room, quads, bodies, records, indices, sorter: Sorter::new(graph, room)? })
    }
}

/// This frame's quads.
struct Quads<'a> {
    store: &'a Store,
    emitters: Buffer,
    runs: Buffer,
    counts: ParticleFrame,
}

bind_group!(
    Quads<'_>,
    |it| quads = it.store.quads,
    bodies = it.store.bodies,
    records = it.store.records,
    order = it.store.sorter.entries(),
    emitters = it.emitters,
    runs = it.runs,
    counts = Push(it.counts),
    glsl = Glsl(glsl),
);

/// Returns the radiance `behind` with the particles over it. If any shows, it also returns the share of each pixel
/// that comes from moving ones, for anti-aliasing.
pub fn draw(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    illumination: &Illumination<'_>,
    surfaces: &Surfaces,
    Blended { radiance: behind, behind: veiled }: Blended,
) -> Result<(Image, Option<Image>)> {
    let (_zone, all) = (Zone::new("particles"), &context.scene.dressing.particles);
    graph.with_state(|state: &mut Particles, graph| {
        if all.is_empty() {
            *state = Particles::default();
            return Ok((behind, None));
        }
        all.check_limits().map_err(|cause| Error::file(&context.scene.name, cause))?;
        let (time_s, pictures, camera) = (all.clock(context.shot.time_s), all.pictures(), context.camera);
        let step_s = state.last_time_s.replace(time_s).map_or(0.0, |last_s| (time_s - last_s).abs());
        let lights = illumination.shadows.lights();
        let plan = Plan::new(context, illumination, &lights, time_s, &pictures, &mut state.probes);
        if plan.quad_count == 0 && !graph.is_rehearsing() {
            return Ok((behind, None));
        }
        // It grows in steps, so that a slider does not make it anew in every frame.
        let room = all.most_quads().next_power_of_two() as u32;
        let kept = state.store.take().filter(|store| store.room == room);
        let store = state.store.insert(kept.map_or_else(|| Store::new(graph, room), Ok)?);
        let quads = simulate(graph, context, store, &plan, step_s)?;
        let (Illumination { sky, ambience, gi, probes, .. }, gbuffer) = (illumination, &surfaces.gbuffer);
        if plan.lit_count > 0 || graph.is_rehearsing() {
            let path_probes = probes.map(|_| graph.upload(&plan.probes)).transpose()?;
            let (volume, has_indirect) =
                (gi.as_ref().map(|(_, volume)| volume), context.settings.tier != GiTier::Off);
            let bindings = bind![
                ..camera,
                ..gbuffer,
                ..quads,
                ..lights,
                ..sky,
                ..ambience,
                ..volume,
                HAS_CONES = volume.is_some(),
                light_lists = graph.upload(&plan.lights)?,
                HAS_INDIRECT = has_indirect,
                path_probes,
                HAS_PROBES = path_probes.is_some(),
            ];
            graph.compute("particles/light", bindings).run(UVec3::new(plan.quad_count, 1, 1))?;
        }

        let layer = graph.image("particles/layer", behind.desc())?;
        state.sprites.update(graph, &pictures)?;
        let (opaque, veils) = veiled.unzip();
        let far_layer =
            veils.as_ref().map(|_| graph.image("particles/far_layer", behind.desc())).transpose()?;
        let colors = Vec::from_iter([&layer].into_iter().chain(&far_layer));
        let mut pass = graph.raster(Target { shader: "particles/draw", colors: &colors, depth: None });
        let triangles = Triangles::first(6 * plan.quad_count, &quads.store.indices, &quads);
        pass.draw(
            bind![..camera, ..gbuffer, ..ambience, ..state.sprites, veils, HAS_VEILS = veils.is_some()],
            triangles,
        )?;
        pass.finish(true)?;

        let unsteady =
            graph.image("particles/unsteady", ImageDesc::flat(Format::R32_SFLOAT, layer.size()))?;
        let has_moved = Push(f32::from(step_s > 0.0 || camera.frame.previous.position != Vec3::ZERO));
        graph
            .compute(
                "particles/cover",
                bind![
                    behind,
                    layer,
                    unsteady,
                    has_moved,
                    opaque,
                    far_layer,
                    veils,
                    HAS_VEILS = veils.is_some()
                ],
            )
            .cover(&layer)?;
        Ok((layer, Some(unsteady)))
    })
}

/// Places the quads, and sorts them from back to front.
fn simulate<'a>(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    store: &'a Store,
    plan: &Plan,
    step_s: f32,
) -> Result<Quads<'a>> {
    let budget = (context.shot.size.element_product() / PIXELS_PER_CONE).max(MIN_CONE_BUDGET);
    let counts = ParticleFrame {
        quad_count: plan.quad_count,
        run_count: plan.runs.len() as u32,
        cones: (budget / plan.lit_count.max(1)).clamp(1, MAX_CONES_EACH),
        keeps_light: (step_s <= LONGEST_STEP_S && context.camera.frame.has_history != 0).into(),
    };
    let quads =
        Quads { store, emitters: graph.upload(&plan.emitters)?, runs: graph.upload(&plan.runs)?, counts };
    let has_ribbons =
        context.scene.dressing.particles.emitters().iter().any(|emitter| emitter.trail.is_some());
    let bindings = bind![..context.camera, ..quads, HAS_RIBBONS = has_ribbons];
    graph.compute("particles/simulate", bindings).run(UVec3::new(plan.quad_count, 1, 1))?;
    graph.counters.particles += plan.particle_count;
    store.sorter.sort(graph, plan.quad_count).map(|()| quads)
}
