//! What is precomputed on the CPU. Nothing here uses Vulkan.

mod bvh;
mod cache;
mod lights;
mod path_tracer;
pub(crate) mod rays;
mod sampler;
mod vertex_gi;

pub use cache::Cache;
pub use path_tracer::reference;
pub(crate) use vertex_gi::BakedScene;
pub use vertex_gi::{Bake, BakeOptions};
