//! Light that is precomputed on the CPU: GI per vertex, probes for what moves, and the rim of the volume.

mod probes;
mod rim;
mod vertex_gi;

pub(crate) use probes::{AmbientCube, Probes};
pub(crate) use rim::trace_portal;
pub use vertex_gi::{Bake, BakeOptions};
pub(crate) use vertex_gi::{BakedScene, Parts, hash_materials, hash_triangle};
