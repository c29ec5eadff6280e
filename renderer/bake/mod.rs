//! What is precomputed on the CPU. Nothing here uses Vulkan.

mod bvh;
mod cache;
mod lights;
mod path_tracer;
pub(crate) mod rays;
mod sampler;

pub use cache::Cache;
pub use path_tracer::reference;
