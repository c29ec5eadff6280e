//! All that GI takes from the renderer around it, and what it gives back.

use std::sync::Arc;

use glam::{UVec2, Vec3};

use crate::bake::BakedScene;
use crate::gpu::{BindGroup, Bindings, Buffer, Image, bind_group};
use crate::scene::{Bounds, Glows, Light, ObjectPose, Scene};
use crate::trace::Emitters;

/// Rougher surfaces trace no glossy cone, unless they are more metallic than the second.
pub const MAX_GLOSSY_ROUGHNESS: f32 = 0.55;
pub const MIN_GLOSSY_METALLIC: f32 = 0.5;

/// The surfaces that block, bounce and give light.
#[derive(Clone)]
pub struct Geometry {
    /// Its mesh, movable objects, materials and textures.
    pub scene: Arc<Scene>,
    pub emitters: Arc<Emitters>,
    /// What new surfels start from, and what cones see beyond the volume.
    pub baked: Option<Arc<BakedScene>>,
}

/// Where the geometry's movable objects are in this frame.
#[derive(Clone, Copy)]
pub struct Objects<'a> {
    pub poses: &'a [ObjectPose],
    pub bounds: &'a [Bounds],
    /// Whether each may be in view. It need only be right most of the time.
    pub in_view: &'a [bool],
    /// Those that have moved since the last frame, each with a box around where it was and is.
    pub moved: &'a [(u32, Bounds)],
    /// Around all the geometry.
    pub extent: &'a Bounds,
}

/// What gives and takes light, but is too fleeting to have voxels.
#[derive(Clone, Copy)]
pub struct Dressing<'a> {
    pub glows: &'a Glows<'a>,
    pub thicket: Option<&'a Thicket>,
}

/// Many small things that stand in the way of light, such as a crowd. They lie on a square around the camera, seen from above.
#[derive(Clone)]
pub struct Thicket {
    /// Each texel has the share of light that they stop per metre, their lowest and highest Y from the camera, and their RGBE albedo.
    pub columns: Image,
    /// The X and Z of its first corner from the camera, then its texels per metre.
    pub placement: Buffer,
}

bind_group!(Thicket, |it| thicket = it.columns, thicket_placement = it.placement, HAS_THICKET = true);

/// The lights of a frame. It binds what `include/gi_lights.glsl` needs to evaluate them, shadows included.
pub trait Lights: BindGroup {
    /// The lights that are on and may reach a surface in `bounds`: the index of each for that file, and the
    /// strength of its bounces. Of very many it may be a weighted sample.
    fn reaching(&self, bounds: &Bounds) -> Vec<(u32, f32)>;

    /// If not, shadows have to be cast by cones.
    fn has_shadow_maps(&self) -> bool;

    fn count(&self) -> usize;

    /// In the scene's coordinates. One that is off has no intensity.
    fn light(&self, index: usize) -> &Light;

    /// Those that differ from the last frame's.
    fn changed(&self) -> &[usize];

    /// Whether direct light may differ from the last frame's anywhere.
    fn has_changed(&self) -> bool;

    /// Whether it may on a surface in `bounds`, with or without the shadows of what has moved.
    fn has_changed_in(&self, bounds: &Bounds, counts_shadows: bool) -> bool;
}

#[derive(Clone, Copy)]
pub struct Sky<'a> {
    /// Radiance in cd/m².
    pub mean: Vec3,
    /// Whether it has darkened so fast that all remembered light has to go.
    pub has_plunged: bool,
    /// What `include/sky.glsl` needs to give the radiance in a direction.
    pub maps: &'a dyn BindGroup,
}

impl BindGroup for Sky<'_> {
    fn add_to(&self, all: &mut Bindings) {
        self.maps.add_to(all);
    }
}

/// The surfaces on the screen that light is gathered for.
#[derive(Clone)]
pub struct GBuffer {
    /// As `frame.glsl` has it.
    pub depth: Image,
    /// As `surface.glsl` has it.
    pub surfaces: Image,
    /// RGBE emission, and the baked light that GI fades to beyond the volume. GI reads it only with a bake.
    pub glow: Image,
    /// As `motion.glsl` has it, if any surface can move.
    pub motion: Option<Image>,
    /// Whether any surface may need a glossy cone.
    pub is_glossy: bool,
    /// For see-through surfaces, the number of their layer. Each layer has a history of its own.
    pub layer: Option<u32>,
}

bind_group!(
    GBuffer,
    |it| depth = it.depth,
    surfaces = it.surfaces,
    glow = it.glow,
    motion = it.motion,
    HAS_MOTION = it.motion.is_some(),
    IS_LAYER = it.layer.is_some()
);

impl GBuffer {
    pub fn size(&self) -> UVec2 {
        self.depth.size()
    }
}

/// For each pixel, two RGBE colours: the diffuse irradiance / π, and the radiance that its specular lobe sees.
pub struct IndirectLight(pub Image);
