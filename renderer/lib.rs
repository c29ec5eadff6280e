//! Real-time voxel cone-traced global illumination on Vulkan.
//!
//! Open or build a [`Scene`], give it to a [`Renderer`], and draw frames:
//!
//! ```no_run
//! use conelight::{Cache, Gpu, GpuOptions, Output, Renderer, Scene, Settings, Shot, glam::uvec2};
//!
//! # fn main() -> conelight::Result<()> {
//! let scene = Scene::open("cornell")?;
//! let shot = Shot::new(scene.camera(None)?.at(0.0), uvec2(1280, 720), Output::Final);
//! let gpu = Gpu::new(&GpuOptions::default())?;
//! let mut renderer = Renderer::new(&gpu, scene, Settings::default(), &Cache::user(), &|_| ())?;
//! for _ in 0..60 {
//!     renderer.draw(&shot)?;
//! }
//! renderer.picture()?.save("cornell.png")
//! # }
//! ```
#![warn(missing_docs)]

mod bake;
mod baking;
mod cache;
mod color;
mod compare;
mod counters;
#[doc(hidden)]
pub mod editor;
mod error;
mod files;
mod frame;
mod gi;
mod gpu;
mod grid;
mod passes;
mod picture;
mod prefetch;
mod profile;
mod render_scene;
mod renderer;
mod scene;
mod settings;
mod snapshot;
mod trace;

pub use bake::{Bake, BakeOptions};
pub use cache::Cache;
pub use compare::{Comparison, StrayLight, compare};
pub use counters::Counters;
pub use error::{Error, Result};
pub use files::{check_folder_of, write_atomically};
pub use gi::precompute_voxels;
pub use glam;
pub use gpu::{DeviceInfo, Gpu, GpuOptions, Surface, devices};
pub use passes::Shot;
pub use passes::meters::Reading;
pub use picture::{Output, Picture};
pub use profile::{FrameProfile, Memory, PassProfile, start_tracy};
pub use renderer::Renderer;
pub use scene::{Camera, Light, Material, MaterialId, Scene, SceneBuilder, Shading, Shape, View};
pub use scene::{Hinge, LightId, ObjectId, SceneInfo, WorldBounds, is_catching_panics};
pub use settings::{GiTier, Quality, Setting, Settings};
pub use trace::reference;

/// Is told the finished share of a long job, from 0 to 1, on any thread.
pub type Progress<'a> = &'a (dyn Fn(f32) + Sync);
