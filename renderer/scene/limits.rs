//! How large a scene may be. Each limit is above real levels, and is checked before memory is spent.

pub use crate::schema::usual::{MAX_COORDINATE_M, MAX_INTENSITY};

/// Still and live ones together. Their shadow maps are numbered in 16 bits.
pub const MAX_LIGHTS: usize = 10_240;
/// Each has at least one of the cascades that shaders have room for.
pub const MAX_SUNS: usize = 32;
pub const MAX_VOLUMES: usize = 128;
/// The largest image that desktop Vulkan drivers all accept.
pub const MAX_TEXTURE_SIDE: u32 = 16384;
/// What a scene's textures are scaled down to, with their mips. A device with less room leaves out their largest mips.
pub const TEXTURE_BUDGET_BYTES: u64 = 6 << 30;
/// Several times the bake of a level at the triangle limit.
pub const MAX_BAKE_BYTES: u64 = 16 << 30;

pub const LIGHTS: Limit = Limit::new(MAX_LIGHTS as u64, "lights");
pub const SUNS: Limit = Limit::new(MAX_SUNS as u64, "directional lights");
/// Ten times a large game level, and about 3 GiB. A shape that is instanced counts once, but not in a bake.
pub const TRIANGLES: Limit = Limit::new(50_000_000, "triangles");
/// A million trees.
pub const PLACED_TRIANGLES: Limit = Limit::new(2_000_000_000, "triangles with all instances");
/// All keys and morph targets together, decoded. A face with 52 targets takes a few tens of MiB.
pub const ANIMATION_BYTES: Limit = Limit::mib(1024, "MiB of keys and morph targets");
/// Of all skinned meshes together: a crowd of two thousand. Each is posed in every frame.
pub const JOINTS: Limit = Limit::new(250_000, "joints");

/// The most that there may be of something, and how a refusal words it.
pub struct Limit {
    pub max: u64,
    /// So many of what is counted make one of `max`.
    pub unit: u64,
    pub subject: &'static str,
    pub what: &'static str,
}

impl Limit {
    pub const fn new(max: u64, what: &'static str) -> Self {
        Self { max, unit: 1, subject: "it has", what }
    }

    /// It counts bytes.
    pub const fn mib(max: u64, what: &'static str) -> Self {
        Self { unit: 1 << 20, ..Self::new(max, what) }
    }

    pub fn check(&self, count: impl TryInto<u64>) -> Result<(), String> {
        let Self { max, unit, subject, what } = *self;
        match count.try_into().unwrap_or(u64::MAX).div_ceil(unit) {
            count if count > max => Err(format!("{subject} {count} {what}; the limit is {max}")),
            _ => Ok(()),
        }
    }
}

pub fn check_points(mut points: impl Iterator<Item = glam::DVec3>) -> Result<(), String> {
    match points.find(|point| !point.is_finite() || point.abs().max_element() > MAX_COORDINATE_M) {
        Some(point) => Err(format!(
            "something lies at {:?}, over {} km from the origin; check positions and scales",
            point.to_array(),
            MAX_COORDINATE_M / 1000.0
        )),
        None => Ok(()),
    }
}
