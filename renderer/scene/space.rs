//! The axes and units that a level may be given in.

use glam::{DAffine3, DMat3, DVec3};

use crate::schema::choice;

choice! {
    /// The axis that a level stands along.
    pub enum Up {
        /// As in glTF
        Y = "y",
        /// As in Blender
        Z = "z",
    }
}

impl Up {
    pub(crate) fn upright_from_model(self) -> DMat3 {
        if self == Self::Y { DMat3::IDENTITY } else { DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y) }
    }
}

/// A system of coordinates. The default is conelight's own: metres, right-handed, with Y up.
///
/// In either handedness, the front of a triangle `[a, b, c]` is the side that `(b - a) × (c - a)` points to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space {
    /// The axis that points up.
    pub up: Up,
    /// As in Direct3D, Unity and Unreal.
    pub is_left_handed: bool,
    /// 0.01 for centimetres. Light is in candela, lux and cd/m² all the same.
    pub metres_per_unit: f64,
}

impl Default for Space {
    fn default() -> Self {
        Self { up: Up::Y, is_left_handed: false, metres_per_unit: 1.0 }
    }
}

impl Space {
    /// Takes its coordinates to conelight's.
    pub fn to_standard(self) -> DAffine3 {
        let mirror = DMat3::from_diagonal(DVec3::ONE.with_z(if self.is_left_handed { -1.0 } else { 1.0 }));
        DAffine3::from_mat3(mirror * self.up.upright_from_model() * self.metres_per_unit)
    }
}
