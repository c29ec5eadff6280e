//! Baked light before the sky is multiplied in.

use std::iter::Sum;
use std::ops::{Add, Mul};

use glam::Vec3;

use crate::color::pack_rgbe;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Parts {
    pub lamps: Vec3,
    /// What a sky with a mean of 1 cd/m² gives.
    pub sky: Vec3,
}

impl Parts {
    pub fn of_lamps(lamps: Vec3) -> Self {
        Self { lamps, sky: Vec3::ZERO }
    }

    pub fn of_sky(sky: Vec3) -> Self {
        Self { lamps: Vec3::ZERO, sky }
    }

    pub fn under(self, sky: Vec3) -> Vec3 {
        self.lamps + self.sky * sky
    }

    /// Each as RGBE.
    pub fn packed(self) -> [u32; 2] {
        [self.lamps, self.sky].map(pack_rgbe)
    }
}

impl Add for Parts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { lamps: self.lamps + other.lamps, sky: self.sky + other.sky }
    }
}

impl<T: Copy> Mul<T> for Parts
where
    Vec3: Mul<T, Output = Vec3>,
{
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        Self { lamps: self.lamps * factor, sky: self.sky * factor }
    }
}

impl Sum for Parts {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}
