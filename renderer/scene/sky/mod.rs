//! A sky whose radiance differs with the direction.
//!
//! A scene's `sky` is always the mean radiance, and a map gives the multiple of it in each direction. So a
//! bake follows a change of the colour under a map just as it does without one.

mod files;
mod panorama;
mod sun;

use std::fmt;

use glam::{Vec3, Vec4};

use super::Scene;
pub use files::SkyFiles;
pub use panorama::Panorama;
use sun::Sun;

/// Its texels are about as wide as a cone.
const SOFT_WIDTH: u32 = 128;
const DIFFUSE_WIDTH: u32 = 32;

#[derive(Clone, Debug)]
pub struct Day {}

pub struct SkyMap {
    /// Without the sun. An eye sees 1 + `w` times as much, which puts it back.
    pub sharp: Panorama,
    pub soft: Panorama,
    /// By the normal of a surface under the open sky.
    pub diffuse: Panorama,
    /// What the three are multiples of, in the file's units.
    pub mean: Vec3,
    pub sun: Option<Sun>,
    pub hash: blake3::Hash,
}

impl SkyMap {
    /// `radiance` must be wider than [`SOFT_WIDTH`], with 0 in `w`.
    fn new(mut radiance: Panorama) -> Self {
        let hash = blake3::hash(bytemuck::cast_slice(&radiance.texels));
        let sun = Sun::take_from(&mut radiance);
        let mean = radiance.mean().truncate();
        let per_mean = mean.max(Vec3::splat(1e-30)).recip().extend(1.0);
        radiance.texels.iter_mut().for_each(|texel| *texel *= per_mean);
        let soft = radiance.shrunk(SOFT_WIDTH);
        let diffuse = soft.shrunk(2 * DIFFUSE_WIDTH).diffused(DIFFUSE_WIDTH);
        Self { sharp: radiance, soft, diffuse, mean, sun, hash }
    }
}

impl fmt::Debug for SkyMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SkyMap({})", self.hash)
    }
}

/// Directions lead to the sky, and are of unit length.
impl Scene {
    /// The radiance that an eye sees, with the map's sun.
    pub(crate) fn sky_seen(&self, direction: Vec3) -> Vec3 {
        let texel = self.sky_map.as_ref().map_or(Vec4::ONE.with_w(0.0), |map| map.sharp.towards(direction));
        self.sky * texel.truncate() * (1.0 + texel.w)
    }

    /// The radiance that lights surfaces. The sun is not in it, since it has become a light.
    pub(crate) fn sky_light(&self, direction: Vec3) -> Vec3 {
        self.sky * self.sky_map.as_ref().map_or(Vec3::ONE, |map| map.sharp.towards(direction).truncate())
    }

    /// The same as a multiple of the mean, and blurred so that few rays find it all.
    pub(crate) fn sky_share(&self, direction: Vec3) -> Vec3 {
        self.sky_map.as_ref().map_or(Vec3::ONE, |map| map.soft.towards(direction).truncate())
    }
}
