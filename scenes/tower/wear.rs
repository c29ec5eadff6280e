//! Smoke and stains along the tour.

use super::super::kit::marks::{self, On};
use super::super::kit::{Kit, fire};
use super::{CEILING_M, CORRIDOR_HALF_WIDTH_M};

/// In the coordinates of the floor that the cameras are on.
pub fn add(kit: &mut Kit) -> conelight::Result<()> {
    const WINE: [f32; 3] = [0.35, 0.1, 0.1];
    const DAMP: [f32; 3] = [0.62, 0.5, 0.3];
    // Incense on the living room's table, and a spill beside it.
    kit.emitter([9.83, 0.66, 4.82], fire::smoke(0.3, 0.3, 0.85))?;
    kit.decal([10.6, 0.0, 4.75], marks::stain(On::Floor, [0.6, 0.5], WINE))?;
    // A leak has run down the corridor's wall, and the failing lamp smoulders.
    let wall = -CORRIDOR_HALF_WIDTH_M;
    kit.decal([8.9, CEILING_M, wall + 0.4], marks::stain(On::Ceiling, [1.9, 1.3], DAMP))?;
    kit.decal([8.9, CEILING_M - 0.9, wall], marks::streaks([1.2, 1.6], DAMP))?;
    kit.decal([9.0, 0.0, wall + 0.6], marks::stain(On::Floor, [1.3, 1.0], [0.4, 0.38, 0.35]).rolled(70.0))?;
    let lamp = [super::structure::FAILING_LAMP_X_M, CEILING_M, 0.0];
    kit.decal(lamp, marks::soot(On::Ceiling, 1.1))?;
    let haze = conelight::Emitter {
        direction: glam::Vec3::NEG_Y,
        spread_deg: 85.0,
        gravity: 0.0,
        wind: glam::Vec3::ZERO,
        ..fire::smoke(0.7, 0.2, 0.8)
    };
    kit.emitter([lamp[0], CEILING_M - 0.15, 0.0], haze)
}
