//! The light at one side of a vertex, in full precision and packed.

use std::ops::{Add, Mul};

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::Parts;
use crate::color::{luminance, pack_rgbe, unpack_rgbe};

/// A packed direction's components lie within ± this. Light that grazes more is stored as less grazing.
const DIRECTION_RANGE: f32 = 4.0;

/// Indirect irradiance / π, with the sky's part kept apart.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Irradiance {
    /// What began at lamps, suns and glowing surfaces.
    pub lamps: Vec3,
    /// What a white sky of 1 cd/m² gives.
    pub sky: Vec3,
    /// The part of ∫ L ω dω / π that runs along the surface, for the luminance of each of the two.
    pub lamps_lean: Vec3,
    pub sky_lean: Vec3,
}

impl Irradiance {
    /// One cosine-distributed sample, which arrived from `direction`.
    pub fn sample(lamps: Vec3, sky: Vec3, direction: Vec3, normal: Vec3) -> Self {
        /// Dividing by a cosine near zero would give the lean an infinite variance.
        const MIN_COSINE: f32 = 0.15;
        let lean = direction.reject_from_normalized(normal) / direction.dot(normal).max(MIN_COSINE);
        Self { lamps, sky, lamps_lean: lean * luminance(lamps), sky_lean: lean * luminance(sky) }
    }

    /// Its luminance under a white sky of `sky_level` cd/m².
    pub fn level(&self, sky_level: f32) -> f32 {
        luminance(self.lamps + self.sky * sky_level)
    }

    /// The sum with a correction that may be negative, but takes no more than half of any colour.
    pub fn corrected_by(self, correction: Self) -> Self {
        let sum = self + correction;
        Self { lamps: sum.lamps.max(self.lamps / 2.0), sky: sum.sky.max(self.sky / 2.0), ..sum }
    }

    pub fn pack(&self, normal: Vec3) -> PackedIrradiance {
        let direction = |lean: Vec3, color: Vec3| {
            let lean = lean.reject_from_normalized(normal) / luminance(color);
            let longest = (DIRECTION_RANGE.powi(2) - 1.0).sqrt();
            pack_direction(
                normal + if lean.is_finite() { lean.clamp_length_max(longest) } else { Vec3::ZERO },
            )
        };
        PackedIrradiance {
            colors: [self.lamps, self.sky].map(pack_rgbe),
            directions: [direction(self.lamps_lean, self.lamps), direction(self.sky_lean, self.sky)],
        }
    }
}

impl Add for Irradiance {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let [[a, b, c], [x, y, z]]: [[Vec4; 3]; 2] = bytemuck::cast([self, other]);
        bytemuck::cast([a + x, b + y, c + z])
    }
}

impl Mul<f32> for Irradiance {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f32) -> Self {
        let [a, b, c]: [Vec4; 3] = bytemuck::cast(self);
        bytemuck::cast([a * factor, b * factor, c * factor])
    }
}

/// [`Irradiance`] as a bake keeps it. Each pair is the lamps' part, then the sky's.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct PackedIrradiance {
    colors: [u32; 2],
    directions: [u32; 2],
}

impl PackedIrradiance {
    pub fn parts(&self) -> Parts {
        Parts { lamps: unpack_rgbe(self.colors[0]), sky: unpack_rgbe(self.colors[1]) }
    }

    pub fn under(&self, sky: Vec3) -> Vec3 {
        self.parts().under(sky)
    }

    /// Both parts' directions, weighted by what they give under `sky`, and packed.
    pub fn direction_under(&self, sky: Vec3) -> u32 {
        let sky_share = luminance(unpack_rgbe(self.colors[1]) * sky) / luminance(self.under(sky));
        let [lamps, sky] = self.directions.map(unpack_direction);
        pack_direction(if sky_share > 0.0 { lamps.lerp(sky, sky_share) } else { lamps })
    }
}

fn pack_direction(direction: Vec3) -> u32 {
    let codes = (direction * (127.0 / DIRECTION_RANGE)).round().extend(0.0);
    u32::from_le_bytes(codes.to_array().map(|code| code as i8 as u8))
}

pub fn unpack_direction(packed: u32) -> Vec3 {
    let [x, y, z, _] = packed.to_le_bytes().map(|code| f32::from(code as i8));
    Vec3::new(x, y, z) * (DIRECTION_RANGE / 127.0)
}
