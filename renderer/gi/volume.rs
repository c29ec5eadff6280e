//! The volume as shaders see it in one frame.

use glam::{IVec3, UVec4, Vec3};

use super::Thicket;
use super::clipmap::{Clipmap, ClipmapImages};
use super::guide::Guides;
use super::objects::ObjectBindings;
use super::window::Window;
use crate::Result;
use crate::gpu::{Buffer, Graph, Image, bind_group, shader_declarations, shader_struct};
use crate::trace::EmitterPoint;

pub const MAX_LEVELS: usize = crate::settings::MAX_LEVELS as usize;
/// Points on small emitters for a frame's cones to choose from.
pub const EMITTER_SAMPLES: u32 = 256;

shader_struct! {
    /// Cell coordinates count from the window's first cell, and metres from the camera.
    pub struct Level {
        pub camera: Vec3, pub per_metre: f32,
        /// Added to a cell, this gives its texel before wrapping.
        pub wrap: Vec3, pub unused_0: f32,
        /// Added to half a cell's coordinates, this gives its parent's.
        pub parent_shift: Vec3, pub unused_1: f32,
        /// No link outside these two cells is cut.
        pub scene_first: Vec3, pub unused_2: f32,
        pub scene_last: Vec3, pub unused_3: f32,
        pub centre: Vec3, pub unused_4: f32,
        pub reach_m: Vec3, pub unused_5: f32,
        /// The first cell of the wide tracer's dense volume.
        pub dense_corner: Vec3, pub unused_6: f32,
    }
}

shader_struct! {
    pub struct VolumeUniforms {
        pub levels: [Level; MAX_LEVELS],
        pub sky: Vec3,
        pub finest_m: f32,
        /// A guarded cone's width per metre.
        pub spread: f32,
        pub cones: u32,
        /// The most cones that a pixel's mean may stand for.
        pub history_cones: f32,
        /// The radiance that is 1 in the wide tracer's 16-bit volume.
        pub dense_unit: f32,
        /// A pixel with this many cones traces less often.
        pub settled_cones: f32,
        /// Cones for newly uncovered pixels to share, beyond their usual ones.
        pub spare_cones: u32,
        /// The frame, as `steady_since` counts it.
        pub clock: u32,
        /// Whether a light or an object has changed lately.
        pub has_recent_change: u32,
        /// What the sky's part of remembered light is multiplied by in this frame.
        pub pixel_sky_scale: Vec3,
        /// Whether still surfels trace no cones, as in the hybrid tier.
        pub keeps_bake: u32,
        pub surfel_sky_scale: Vec3,
        pub fixture_boxes: u32,
    }
}

shader_struct! {
    pub struct EmitterSample {
        pub position: Vec3,
        /// Added to the squared distance, since a point stands for a patch.
        pub softening_m2: f32,
        pub normal: Vec3,
        pub clear_m: f32,
        pub intensity_cd: Vec3,
        /// These are 0, or those of a [`VirtualLight`](super::photons::VirtualLight).
        pub tangent: u32,
        pub depths: UVec4,
        /// How many triangles its fixture has, and from bit 16 on where they start.
        pub occluders: u32,
        /// How far it has moved since the last frame, and by how much that differs from its step of two frames ago.
        pub step_m: f32, pub step_change_m: f32, pub unused_1: u32,
    }
}

shader_declarations!(const EMITTER_SAMPLES; struct Level, VolumeUniforms, EmitterSample;);

/// All that a shader needs to trace cones with `dda.glsl` and `emitters.glsl`, but the sky.
#[derive(Clone)]
pub struct Volume {
    pub(super) uniforms: Buffer,
    pub(super) emitters: EmitterBindings,
    pub(super) clipmap: ClipmapImages,
    pub(super) objects: Option<ObjectBindings>,
    pub(super) thicket: Option<Thicket>,
    pub(super) guides: Guides,
    pub(super) portals: Image,
    pub(super) steady_since: Image,
    /// Whether the portals keep the sky's light apart.
    pub(super) follows_sky: bool,
    pub(super) has_emitters: bool,
    pub(super) has_fixtures: bool,
    pub(super) demand: Buffer,
}

bind_group!(
    Volume,
    |it| ..it.clipmap,
    volume = it.uniforms,
    portals = it.portals,
    steady_since = it.steady_since,
    FOLLOWS_SKY = it.follows_sky,
    ..it.emitters,
    HAS_EMITTERS = it.has_emitters,
    HAS_FIXTURES = it.has_fixtures,
    ..it.objects,
    ..it.thicket,
    ..it.guides,
    demand = it.demand,
    HAS_OBJECTS = it.objects.is_some(),
);

impl Level {
    pub fn new(clipmap: &Clipmap, window: &Window, camera: Vec3, dense_corner: IVec3) -> Self {
        let (lattice, extent) = (clipmap.voxelizer.lattice, &clipmap.extent);
        let parent = clipmap.windows.get(window.level as usize + 1).unwrap_or(window);
        let first = window.first_cell();
        let [scene_first, scene_last] = lattice.cells_around(window.level, extent);
        Self {
            camera: (lattice.cells_from_scene(window.level, camera) - first.as_dvec3()).as_vec3(),
            per_metre: lattice.cell_m(window.level).recip(),
            wrap: window.texel_of(window.first_chunk).as_vec3(),
            parent_shift: (first / 2 - parent.first_cell()).as_vec3(),
            scene_first: (scene_first - first).as_vec3(),
            scene_last: (scene_last - first).as_vec3(),
            centre: window.centre - camera,
            reach_m: window.reach_m.min(Vec3::splat(1e20)),
            dense_corner: dense_corner.as_vec3(),
            ..Self::default()
        }
    }
}

impl EmitterSample {
    pub fn of_point(point: &EmitterPoint) -> Self {
        let EmitterPoint { position, normal, clear_m, intensity_cd, .. } = *point;
        let softening_m2 = point.piece_area_m2 / EMITTER_SAMPLES as f32;
        Self { position, softening_m2, normal, clear_m, intensity_cd, ..Self::default() }
    }
}

/// In the scene's coordinates.
#[derive(Default)]
pub struct EmitterSamples {
    /// There are [`EMITTER_SAMPLES`], or none.
    pub samples: Vec<EmitterSample>,
    /// Around the lights of the nearest fixtures.
    pub boxes: Vec<[Vec3; 2]>,
    pub occluders: Vec<[Vec3; 3]>,
}

#[derive(Clone)]
pub struct EmitterBindings {
    samples: Buffer,
    occluders: Buffer,
}

bind_group!(EmitterBindings, |it| emitter_samples = it.samples, occluders = it.occluders);

impl EmitterSamples {
    pub fn upload(&self, graph: &mut Graph, camera: Vec3) -> Result<EmitterBindings> {
        let samples =
            self.samples.iter().map(|sample| EmitterSample { position: sample.position - camera, ..*sample });
        let corners = self
            .boxes
            .as_flattened()
            .iter()
            .chain(self.occluders.as_flattened())
            .map(|corner| (corner - camera).extend(0.0));
        Ok(EmitterBindings {
            samples: graph.upload(&Vec::from_iter(samples))?,
            occluders: graph.upload(&Vec::from_iter(corners))?,
        })
    }
}
