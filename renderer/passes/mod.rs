//! The rendering techniques around GI, each a few passes of the frame graph.

pub mod ambience;
pub mod camera;
pub mod crowds;
pub mod decals;
mod drawables;
pub mod fog;
pub mod gbuffer;
pub mod geometry;
pub mod materials;
pub mod meters;
pub mod mirrors;
pub mod movables;
pub mod overlay;
pub mod particles;
pub mod post;
pub mod rehearsal;
pub mod shade;
pub mod shadows;
mod shot;
pub mod sky;
mod sources;
pub mod textures;
pub mod transparency;

use std::sync::Arc;

pub use drawables::Drawables;
pub use shot::Shot;
pub use sources::{checkout_shaders, shader_sources};

use crate::gi::FrameCamera;
use crate::{Scene, Settings};

/// What nearly every pass has to know of its frame.
#[derive(Clone, Copy)]
pub struct FrameContext<'a> {
    pub scene: &'a Arc<Scene>,
    pub settings: &'a Settings,
    pub shot: &'a Shot,
    pub camera: &'a FrameCamera,
    /// The camera's frustum.
    pub visible: &'a geometry::Projection,
}
