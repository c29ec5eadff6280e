//! The sun, the moon and the stars as an eye sees them. `sky.glsl` has the twins of these functions.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use glam::{Mat3, UVec2, Vec2, Vec3, Vec3Swizzles};

use super::atmosphere::DISC_RADIUS;

/// Along each face of a cube. A cell holds one star at most.
pub const STAR_CELLS: u32 = 48;
/// The standard deviation of the bell that a star is drawn as. The widest still fits its cell.
pub const STAR_RADII: [f32; 2] = [0.000_2, 0.001_7];

/// A cloud this opaque hides them. A thousandth of the sun would still dazzle, so rounding must leave none.
pub const HIDING_OPACITY: f32 = 0.98;

#[derive(Clone, Copy, Default)]
pub struct Star {
    pub direction: Vec3,
    pub lux: Vec3,
}

/// Made-up stars, as many and as bright as those that the eye sees.
pub static STARS: LazyLock<Vec<Star>> = LazyLock::new(|| {
    const FAINTEST_MAGNITUDE: f32 = 6.3;
    const MAGNITUDE_0_LUX: f32 = 2.54e-6;
    const TINTS: [Vec3; 2] = [Vec3::new(1.25, 0.96, 0.66), Vec3::new(0.85, 1.0, 1.4)];
    let mut bytes = blake3::Hasher::new().update(b"stars").finalize_xof();
    let mut random = || {
        let mut pair = [0; 2];
        bytes.fill(&mut pair);
        (f32::from(u16::from_le_bytes(pair)) + 1.0) / 65_536.0
    };
    let star = |index: u32| {
        let (face, cell) = (index / STAR_CELLS.pow(2), UVec2::new(index, index / STAR_CELLS) % STAR_CELLS);
        let within = Vec2::new(random(), random()) * 0.5 + 0.25;
        let on_cube =
            ((cell.as_vec2() + within) * (2.0 / STAR_CELLS as f32) - 1.0).extend(1.0 - (face % 2 * 2) as f32);
        // Cells at the cube's corners are smaller, so fewer of them have a star.
        let exists = random() < on_cube.length().powi(-3);
        // There are ten times as many stars for every two magnitudes.
        let magnitude = (FAINTEST_MAGNITUDE + 2.0 * random().log10()).max(-1.5);
        let lux = TINTS[0].lerp(TINTS[1], random()) * MAGNITUDE_0_LUX * 10_f32.powf(-0.4 * magnitude);
        let direction = [on_cube.zxy(), on_cube.yzx(), on_cube][face as usize / 2].normalize();
        Star { direction, lux: lux * f32::from(exists) }
    };
    (0..6 * STAR_CELLS.pow(2)).map(star).collect()
});

fn star_near(direction: Vec3) -> &'static Star {
    let axis = direction.abs().max_position();
    let on_cube = [direction.yzx(), direction.zxy(), direction][axis];
    let cell = ((on_cube.xy() / on_cube.z.abs() + 1.0) * (STAR_CELLS / 2) as f32)
        .as_uvec2()
        .min(UVec2::splat(STAR_CELLS - 1));
    let face = 2 * axis as u32 + u32::from(on_cube.z < 0.0);
    &STARS[((face * STAR_CELLS + cell.y) * STAR_CELLS + cell.x) as usize]
}

/// Light is a multiple of the sky's mean radiance.
#[derive(Clone, Copy, Debug)]
pub struct Bodies {
    pub sun: Vec3,
    pub sun_radiance: Vec3,
    pub moon: Vec3,
    /// Of its sunlit part.
    pub moon_radiance: Vec3,
    pub stars_from_scene: Mat3,
    /// Multiplies the stars' lux.
    pub star_gain: Vec3,
    /// The optical depth of the air, straight up.
    pub air_depth: Vec3,
}

impl Bodies {
    /// The solid angle of either disc.
    pub const DISC_SR: f32 = PI * DISC_RADIUS * DISC_RADIUS;

    /// The share of their light that a cloud lets through.
    pub fn through(opacity: f32) -> f32 {
        (1.0 - opacity / HIDING_OPACITY).max(0.0)
    }

    pub fn towards(&self, direction: Vec3) -> Vec3 {
        let on_moon = (direction - self.moon) / DISC_RADIUS;
        if direction.y < 0.0 {
            Vec3::ZERO
        } else if direction.distance(self.sun) < DISC_RADIUS {
            self.sun_radiance
        } else if on_moon.length() < 1.0 {
            let normal = on_moon - self.moon * (1.0 - on_moon.length_squared()).sqrt();
            self.moon_radiance * f32::from(normal.dot(self.sun) > 0.0)
        } else {
            let among_stars = self.stars_from_scene * direction;
            let (star, variance) = (star_near(among_stars), STAR_RADII[0].powi(2));
            let bell =
                (among_stars.distance_squared(star.direction) / (-2.0 * variance)).exp() / (TAU * variance);
            star.lux * self.star_gain * (-self.air_depth / direction.y.max(1e-3)).exp() * bell
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_star_is_found_in_its_own_direction_and_there_are_as_many_as_the_eye_sees() {
        assert!(STARS.iter().all(|star| star_near(star.direction).direction == star.direction));
        let count = STARS.iter().filter(|star| star.lux != Vec3::ZERO).count();
        assert!((6000..9000).contains(&count), "{count}");
    }
}
