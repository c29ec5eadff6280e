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
//!
//! A [`World`] takes meshes from memory and may be edited while it is drawn. [`embed`] puts the GI alone into another engine.
#![warn(missing_docs)]

// The built-in scenes name it as any other program does.
extern crate self as conelight;

mod bake;
mod baking;
mod c_api;
mod cache;
mod color;
mod compare;
mod counters;
pub mod embed;
mod error;
#[cfg(feature = "export")]
mod export;
mod files;
mod frame;
mod gi;
mod gpu;
mod grid;
mod import;
pub mod noise;
mod passes;
mod picture;
mod prefetch;
mod profile;
mod render_scene;
mod renderer;
mod scene;
#[path = "../scenes/mod.rs"]
mod scenes;
mod schema;
mod settings;
mod snapshot;
#[cfg(test)]
#[path = "../scenes/tests.rs"]
mod tests;
mod trace;
mod zone;

pub use ash;
pub use bake::{Bake, BakeOptions};
pub use cache::Cache;
pub use compare::{Comparison, StrayLight, compare};
pub use counters::Counters;
pub use error::{Error, Result};
#[cfg(feature = "export")]
pub use export::{Export, ExportOptions};
pub use files::{FileIdentity, check_folder_of, write_atomically};
pub use gi::precompute_voxels;
pub use glam;
pub use gpu::{DeviceInfo, Gpu, GpuOptions, ShaderStatistics, Surface, devices};
pub use import::{
    Blender, FileRole, ModelLight, Opened, SceneLoader, SourceFile, Stamp, is_catching_panics, read_text,
};
pub use passes::Shot;
pub use passes::meters::Reading;
pub use passes::overlay::{Overlay, OverlayMesh};
pub use picture::{Output, Picture};
pub use profile::{FrameProfile, Memory, PassProfile, start_tracy};
pub use renderer::Renderer;
pub use scene::crowds::{Clip, CrowdLayout, CrowdPlan, ListedMember, Look};
pub use scene::decals::{Blend, Border, Decal, Life};
pub use scene::motion::{FLASHLIGHT, Flicker, FlickerStyle, Lamp, Track};
pub use scene::particles::{Effect, Emitter, EmitterShape, Pulse, Sprite, Timing, Trail};
pub use scene::{Camera, Light, Material, MaterialId, Scene, SceneBuilder, Shading, Shape, View};
pub use scene::{Hinge, LightId, ObjectId, Profile, SceneInfo, Slot, Texture, TextureId, WorldBounds, Wrap};
pub use scene::{Id, Instance, Space, Up, World};
pub use schema::{Absence, Choice, Key, Values};
pub use settings::{GiTier, Quality, Setting, Settings};
pub use trace::{Effort, RayHit, SceneQuery, reference, reference_with};
pub use trace::{LightMeter, LightSources, LuxReading, Source};

/// Is told the finished share of a long job, from 0 to 1, on any thread.
pub type Progress<'a> = &'a (dyn Fn(f32) + Sync);
