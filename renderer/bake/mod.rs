//! What is precomputed on the CPU. Nothing here uses Vulkan.

mod bvh;
mod cache;
mod emitters;
mod lights;
mod loader;
mod path_tracer;
mod probes;
pub(crate) mod rays;
mod rim;
mod sampler;
mod solids;
mod vertex_gi;
pub(crate) mod voxels;

pub use cache::Cache;
pub(crate) use emitters::{Emitters, LampPoint};
pub(crate) use loader::Loader;
pub use path_tracer::{reference, reference_until};
pub(crate) use probes::{AmbientCube, Probes};
pub(crate) use rim::Rim;
pub use solids::{Pick, Solids};
pub use vertex_gi::{Bake, BakeOptions};
pub(crate) use vertex_gi::{BakedScene, Parts};
