//! A sky whose radiance differs with the direction: a photograph, or a day that follows the clock.
//!
//! A scene's `sky` is always the mean radiance, and a map gives the multiple of it in each direction. So a
//! bake follows a change of the colour under a map just as it does without one.

mod almanac;
mod atmosphere;
mod bodies;
mod clock;
mod clouds;
mod day;

mod panorama;
mod plate_cache;
mod set;
mod sun;

use std::fmt;
use std::sync::Arc;

use glam::{Vec3, Vec4};

use super::Scene;
pub use almanac::{Date, Site};
pub use atmosphere::DISC_RADIUS;
pub use bodies::{Bodies, HIDING_OPACITY, STAR_CELLS, STAR_RADII, STARS};
pub use day::{Day, Daylight, SUN_LUX};

pub use panorama::Panorama;
pub use plate_cache::PlateCache;
pub use set::{KeyedSky, SkySet};

/// The name of the light that the sun in a map becomes.
pub const MAP_SUN: &str = "sky sun";
/// Its texels are about as wide as a cone.
const SOFT_WIDTH: u32 = 128;
const DIFFUSE_WIDTH: u32 = 32;

/// One picture of the sky without its sun, in multiples of its mean.
pub struct Plate {
    /// In a photograph, an eye sees 1 + `w` times as much, which puts the sun back. In a day's sky, `w` is
    /// the opacity of the clouds.
    pub sharp: Panorama,
    pub soft: Panorama,
    /// By the normal of a surface under the open sky.
    pub diffuse: Panorama,
    pub mean: Vec3,
    pub hash: blake3::Hash,
}

impl Plate {
    /// `radiance` must be wider than [`SOFT_WIDTH`].
    fn new(mut radiance: Panorama, mean: Vec3, hash: blake3::Hash) -> Self {
        let per_mean = mean.max(Vec3::splat(1e-30)).recip().extend(1.0);
        radiance.texels.iter_mut().for_each(|texel| *texel *= per_mean);
        let soft = radiance.shrunk(SOFT_WIDTH);
        let diffuse = soft.shrunk(2 * DIFFUSE_WIDTH).diffused(DIFFUSE_WIDTH);
        Self { sharp: radiance, soft, diffuse, mean, hash }
    }

    /// Its mean leaves out the ground, which a level covers. A bake under an even sky then comes closest.
    fn of_sky(radiance: Panorama) -> Self {
        let (mean, hash) = (radiance.mean_of_upper_half(), radiance.hash());
        Self::new(radiance, mean, hash)
    }
}

/// A sky from a picture, which may have the sun in it.
#[derive(Clone)]
pub struct Photo {
    pub map: Arc<SkyMap>,
    /// In the file's units.
    pub mean: Vec3,
    pub sun: Option<sun::Sun>,
}

impl Photo {
    /// Turned anticlockwise as seen from above.
    pub fn new(radiance: &Panorama, degrees: f64) -> Self {
        let mut radiance = radiance.clone();
        radiance.turn(degrees);
        let hash = radiance.hash();
        let sun = sun::Sun::take_from(&mut radiance);
        Self::of(radiance, hash, sun)
    }

    /// Any sun stays in the picture.
    pub fn whole(radiance: Panorama) -> Self {
        let hash = radiance.hash();
        Self::of(radiance, hash, None)
    }

    fn of(radiance: Panorama, hash: blake3::Hash, sun: Option<sun::Sun>) -> Self {
        let mean = radiance.mean();
        Self { map: Arc::new(SkyMap::of_photo(Plate::new(radiance, mean, hash))), mean, sun }
    }
}

pub struct SkyLayer {
    pub plate: Arc<Plate>,
    pub weight: Vec4,
    /// Anticlockwise as seen from above, in whole turns.
    pub turn: f32,
}

/// The sum of a few plates.
pub struct SkyMap {
    pub layers: Vec<SkyLayer>,
    /// What is the same in every direction.
    pub even: Vec3,
    /// A day's sky has them. A photograph does not, and has one layer as it is.
    pub bodies: Option<Bodies>,
    pub hash: blake3::Hash,
}

impl SkyMap {
    pub const MAX_LAYERS: usize = 4;

    fn of_photo(plate: Plate) -> Self {
        let hash = plate.hash;
        let layer = SkyLayer { plate: Arc::new(plate), weight: Vec4::ONE, turn: 0.0 };
        Self { layers: vec![layer], even: Vec3::ZERO, bodies: None, hash }
    }

    fn of_layers(layers: Vec<SkyLayer>, even: Vec3) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(bytemuck::bytes_of(&even));
        for SkyLayer { plate, weight, turn } in &layers {
            hasher
                .update(plate.hash.as_bytes())
                .update(bytemuck::bytes_of(weight))
                .update(&turn.to_le_bytes());
        }
        Self { layers, even, bodies: None, hash: hasher.finalize() }
    }

    fn towards(&self, direction: Vec3, panorama: impl Fn(&Plate) -> &Panorama) -> Vec4 {
        let place = Panorama::place_of(direction);
        let part =
            |layer: &SkyLayer| panorama(&layer.plate).at(place.with_x(place.x + layer.turn)) * layer.weight;
        self.layers.iter().map(part).sum::<Vec4>() + self.even.extend(0.0)
    }

    /// The clouds' opacity over a degree or so, which lets the sun fade as it goes behind one.
    fn cloud_towards(&self, direction: Vec3) -> f32 {
        const SPREAD: f32 = 2.0 * DISC_RADIUS;
        let (right, up) = direction.any_orthonormal_pair();
        let around =
            (-2..=2).flat_map(|x| (-2..=2).map(move |y| (right * x as f32 + up * y as f32) * (SPREAD / 2.0)));
        // No mask has cloud under the horizon.
        let above =
            around.map(|aside| (direction + aside).with_y((direction + aside).y.max(SPREAD)).normalize());
        above.map(|towards| self.towards(towards, |plate| &plate.sharp).w).sum::<f32>() / 25.0
    }
}

impl fmt::Debug for SkyMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SkyMap({})", self.hash)
    }
}

/// Directions lead to the sky, and are of unit length.
impl Scene {
    /// The radiance that an eye sees, with the sun, the moon and the stars.
    pub(crate) fn sky_seen(&self, direction: Vec3) -> Vec3 {
        let Some(map) = &self.sky_map else { return self.sky };
        let texel = map.towards(direction, |plate| &plate.sharp);
        self.sky
            * match &map.bodies {
                Some(bodies) => texel.truncate() + bodies.towards(direction) * Bodies::through(texel.w),
                None => texel.truncate() * (1.0 + texel.w),
            }
    }

    /// The radiance that lights surfaces. The sun is not in it, since it has become a light.
    pub(crate) fn sky_light(&self, direction: Vec3) -> Vec3 {
        let share = |map: &Arc<SkyMap>| map.towards(direction, |plate| &plate.sharp).truncate();
        self.sky * self.sky_map.as_ref().map_or(Vec3::ONE, share)
    }

    /// The same as a multiple of the mean, and blurred so that few rays find it all.
    pub(crate) fn sky_share(&self, direction: Vec3) -> Vec3 {
        self.sky_map.as_ref().map_or(Vec3::ONE, |map| map.towards(direction, |plate| &plate.soft).truncate())
    }
}
