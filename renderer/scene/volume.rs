//! Regions in which a designer overrules indirect light.

use glam::{Quat, Vec3};

use super::Bounds;

/// A box with rounded edges. A ball is one that is all rounding.
#[derive(Clone, Debug, PartialEq)]
pub struct AmbientVolume {
    pub centre: Vec3,
    pub rotation: Quat,
    /// Of the box without its rounding.
    pub half_size: Vec3,
    pub radius_m: f32,
    /// The effect is whole inside the shape, and gone this far outside it.
    pub fade_m: f32,
    /// Multiplies the indirect light.
    pub tint: Vec3,
    /// Irradiance / π that is added after that, in cd/m².
    pub ambient: Vec3,
}

impl AmbientVolume {
    /// Holds all that it affects.
    pub fn bounds(&self) -> Bounds {
        let reach = glam::Mat3::from_quat(self.rotation).abs() * self.half_size + self.radius_m + self.fade_m;
        Bounds { min: self.centre - reach, max: self.centre + reach }
    }
}
