//! Simulates, sorts, lights and draws particles. `docs/particles.md` has the method.

mod plan;
mod probes;
mod sort;
mod sprites;

use glam::{UVec2, UVec3, Vec2, Vec3};

use super::Counters;
use super::camera::Frame;
use super::geometry::Visible;
use super::movables::ProbeLight;
use super::shadows::Lights;
use crate::gi::VoxelGi;
use crate::gpu::{Bind, Buffer, Format, Graph, Image, ImageDesc, Layer, Region};
use crate::gpu::{shader_constants, shader_struct};
use crate::{Error, GiTier, Result, Scene, Settings};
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

shader_constants!(constants: u32 = PARTICLE_ROW);

pub fn glsl() -> String {
    let own = [constants(), ParticleQuad::glsl(), ParticleBody::glsl(), ParticleFrame::glsl()];
    own.into_iter().chain([plan::glsl(), probes::glsl(), sort::glsl(), sprites::glsl()]).collect()
}

/// What particles are drawn among, and lit by.
pub struct Surroundings<'a> {
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    pub frame: &'a Frame,
    pub visible: &'a Visible,
    /// The opaque G-buffer with the camera, the ambience and the sky.
    pub surfaces: &'a Bind,
    pub lights: Lights<'a>,
    pub volume: Option<(&'a VoxelGi, &'a Bind)>,
    /// Only with a bake.
    pub probes: Option<&'a ProbeLight>,
}

#[derive(Default)]
pub struct Particles {
    /// From the first frame in which a particle may show.
    store: Option<Store>,
    sprites: Sprites,
    probes: PathProbes,
    last_time_s: Option<f32>,
}

/// Has room for all particles of a scene.
struct Store {
    room: u32,
    bind: Bind,
    indices: Buffer,
    sorter: Sorter,
}

impl Store {
    fn new(graph: &mut Graph, room: u32) -> Result<Self> {
        let mut buffer = |name, each: usize| graph.empty_buffer(name, u64::from(room) * each as u64);
        let bind = Bind::new()
            .buffer("quads", &buffer("particles/quads", size_of::<ParticleQuad>())?)
            .buffer("bodies", &buffer("particles/bodies", size_of::<ParticleBody>())?);
        let indices = buffer("particles/indices", size_of::<[u32; 6]>())?;
        let corners: Vec<_> =
            (0..room).map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner)).collect();
        graph.write("particles/upload", &indices, &[(0, &corners[..])])?;
        let size = UVec2::new(PARTICLE_ROW, room.div_ceil(PARTICLE_ROW));
        let records =
            graph.lasting_image("particles/indirect", ImageDesc::flat(Format::R32G32B32A32_UINT, size))?;
        graph.clear("particles/upload", &records)?;
        Ok(Self { room, bind: bind.image("records", &records), indices, sorter: Sorter::new(graph, room)? })
    }
}

impl Particles {
    /// Returns `radiance` with the particles over it, and what anti-aliasing has to know of them.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        around: Surroundings<'_>,
        time_s: f32,
        radiance: Image,
        counters: &mut Counters,
    ) -> Result<(Image, Bind)> {
        let all = &around.scene.dressing.particles;
        if all.is_empty() {
            *self = Self::default();
            return Ok((radiance, Bind::new()));
        }
        all.check_limits().map_err(|cause| Error::file(&around.scene.name, cause))?;
        let (time_s, pictures) = (all.clock(time_s), all.pictures());
        let step_s = self.last_time_s.replace(time_s).map_or(0.0, |last_s| (time_s - last_s).abs());
        let plan = Plan::new(&around, time_s, &pictures, &mut self.probes);
        if plan.quad_count == 0 {
            return Ok((radiance, Bind::new()));
        }
        counters.particles += plan.particle_count;
        counters.draws += 1;
        counters.triangles += 2 * u64::from(plan.quad_count);

        // It grows in steps, so that a slider does not make it anew in every frame.
        let room = all.most_quads().next_power_of_two() as u32;
        let kept = self.store.take().filter(|store| store.room == room);
        let store = self.store.insert(kept.map_or_else(|| Store::new(graph, room), Ok)?);
        let budget = (radiance.size().element_product() / PIXELS_PER_CONE).max(MIN_CONE_BUDGET);
        let bind = (around.surfaces.clone().with(&store.bind))
            .buffer("emitters", &graph.upload(&plan.emitters)?)
            .buffer("runs", &graph.upload(&plan.runs)?)
            .buffer("order", store.sorter.entries())
            .push(ParticleFrame {
                quad_count: plan.quad_count,
                run_count: plan.runs.len() as u32,
                cones: (budget / plan.lit_count.max(1)).clamp(1, MAX_CONES_EACH),
                keeps_light: (step_s <= LONGEST_STEP_S && around.frame.has_history != 0).into(),
            });
        let each_quad = UVec3::new(plan.quad_count, 1, 1);
        let has_ribbons = all.emitters().iter().any(|emitter| emitter.trail.is_some());
        graph
            .compute("particles/simulate", bind.clone().define("HAS_RIBBONS", has_ribbons))
            .run(each_quad)?;
        store.sorter.sort(graph, plan.quad_count)?;
        if plan.lit_count > 0 {
            let mut lit = (bind.clone().with(&around.lights.bind))
                .buffer("light_lists", &graph.upload(&plan.lights)?)
                .buffer("path_probes", &graph.upload(&plan.probes)?)
                .define("HAS_INDIRECT", around.settings.tier != GiTier::Off)
                .define("HAS_PROBES", around.probes.is_some())
                .define("HAS_CONES", around.volume.is_some());
            if let Some((_, volume)) = around.volume {
                lit = lit.with(volume);
            }
            graph.compute("particles/light", lit).run(each_quad)?;
        }

        let layer = graph.image("particles/layer", radiance.desc())?;
        let quads = Layer {
            bind: bind.with(&self.sprites.bind(graph, &pictures)?),
            indices: store.indices.clone(),
            index_count: 6 * plan.quad_count,
            clip: Region { corner: UVec2::ZERO, size: layer.size() },
        };
        graph.blend("particles/draw", &layer, &[quads])?;
        cover(graph, &radiance, &layer, step_s > 0.0 || around.frame.previous.position != Vec3::ZERO)
    }
}

/// Puts the layer over the radiance. The result takes the layer's place.
fn cover(graph: &mut Graph, radiance: &Image, layer: &Image, has_moved: bool) -> Result<(Image, Bind)> {
    let unsteady = graph.image("particles/unsteady", ImageDesc::flat(Format::R32_SFLOAT, layer.size()))?;
    let unsteady = Bind::new().image("unsteady", &unsteady).define("HAS_UNSTEADY", true);
    let bind = unsteady.clone().image("behind", radiance).image("layer", layer);
    graph.compute("particles/cover", bind.push(f32::from(has_moved))).cover(layer)?;
    Ok((layer.clone(), unsteady))
}
