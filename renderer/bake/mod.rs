//! What is precomputed on the CPU. Nothing here uses Vulkan.

mod cache;

pub use cache::Cache;
