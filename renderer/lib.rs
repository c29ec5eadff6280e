//! Real-time voxel cone-traced global illumination on Vulkan.

mod bake;
mod color;
mod compare;
mod error;
mod files;
mod picture;
mod scene;

pub use bake::Cache;
pub use bake::{Bake, BakeOptions, reference};
pub use compare::{Comparison, compare};
pub use error::{Error, Result};
pub use files::write_atomically;
pub use glam;
pub use picture::{Output, Picture};
pub use scene::{Camera, Light, Material, MaterialId, Scene, SceneBuilder, Shading, Shape, View};
pub use scene::{SceneInfo, WorldBounds};
