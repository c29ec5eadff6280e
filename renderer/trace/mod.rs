//! Exact rays on the CPU: the BVH, light sampling and the path tracer.

pub(crate) mod bvh;
mod emitters;
pub(crate) mod lights;
pub(crate) mod path_tracer;
mod query;
pub(crate) mod rays;
pub(crate) mod sampler;

pub(crate) use bvh::Bvh;
pub(crate) use emitters::{EmitterPoint, Emitters, Pick, pick_sources};
pub use path_tracer::{Effort, LightMeter, LightSources, LuxReading, Source, reference, reference_with};
pub use query::{RayHit, SceneQuery};
