//! Where an emitter's particles can be. `particles/flight.glsl` has the path of each.

use std::f32::consts::PI;

use glam::{Mat3, Vec3};

use super::Emitter;
use crate::scene::Bounds;

impl Emitter {
    /// The acceleration of a particle that stands still.
    pub(crate) fn pull(&self) -> Vec3 {
        self.wind * self.drag_hz - Vec3::Y * self.gravity
    }

    /// From the middle of its source to the three sides.
    pub(crate) fn half_axes(&self) -> Mat3 {
        self.axes * Mat3::from_diagonal(self.extent_m / 2.0)
    }

    /// The factors of the first velocity and of the pull in the way that a particle has come. Both only grow.
    pub(super) fn flown(&self, age_s: f32) -> [f32; 2] {
        let (age_s, drag_hz) = (f64::from(age_s), f64::from(self.drag_hz));
        if age_s * drag_hz < 1e-6 {
            return [age_s as f32, (age_s * age_s / 2.0) as f32];
        }
        let coasted_s = -(-age_s * drag_hz).exp_m1() / drag_hz;
        [coasted_s as f32, ((age_s - coasted_s) / drag_hz) as f32]
    }

    /// Around all first velocities.
    fn velocities(&self) -> Bounds {
        let (angles, spread) =
            (self.direction.map(|part| part.clamp(-1.0, 1.0).acos()), self.spread_deg.to_radians());
        let ends = [spread, -spread].map(|aside| angles.map(|angle| (angle + aside).clamp(0.0, PI).cos()));
        Bounds::around(ends.into_iter().flat_map(|end| self.speed.map(|speed| end * speed)))
    }

    /// Around the middles of the particles whose age is between these two.
    pub(crate) fn bounds_between(&self, ages_s: [f32; 2]) -> Bounds {
        let (Bounds { min, max }, pull) = (self.velocities(), self.pull());
        let flown = ages_s.map(|age_s| self.flown(age_s));
        let coasted = Bounds::around(flown.into_iter().flat_map(|[factor, _]| [min * factor, max * factor]));
        let pulled = Bounds::around(flown.map(|[_, factor]| pull * factor));
        let (centre, aside) = (self.position.as_vec3(), self.half_axes().abs() * Vec3::ONE + self.swirl_m);
        Bounds {
            min: centre + coasted.min + pulled.min - aside,
            max: centre + coasted.max + pulled.max + aside,
        }
    }

    /// Around all that it ever draws.
    pub(super) fn bounds(&self) -> Bounds {
        // Over a long stretch, a rise and a fall would both count in full.
        const STRETCHES: u8 = 8;
        let age_s = |stretch: u8| self.life_s[1] * f32::from(stretch) / f32::from(STRETCHES);
        let parts = (0..STRETCHES).map(|stretch| self.bounds_between([age_s(stretch), age_s(stretch + 1)]));
        let Bounds { min, max } = Bounds::around(parts.flat_map(|part| [part.min, part.max]));
        let widest_m = self.size_m[1] * self.growth.iter().copied().fold(0.0, f32::max);
        let corner_m = widest_m * std::f32::consts::FRAC_1_SQRT_2;
        Bounds { min: min - corner_m, max: max + corner_m }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_hold_a_flight_that_is_integrated_in_small_steps() {
        let emitter = Emitter {
            life_s: [3.0; 2],
            direction: Vec3::new(0.6, 0.8, 0.0),
            spread_deg: 40.0,
            speed: [4.0, 9.0],
            gravity: 9.8,
            drag_hz: 0.7,
            wind: Vec3::new(-3.0, 0.0, 2.0),
            size_m: [0.0; 2],
            ..Emitter::default()
        };
        let mut passed = Vec::new();
        for (turn, speed) in (0..36_u8).flat_map(|turn| emitter.speed.map(|speed| (turn, speed))) {
            let around =
                glam::Quat::from_axis_angle(emitter.direction, (10.0 * f32::from(turn)).to_radians());
            let mut velocity =
                around * Mat3::from_rotation_z(40_f32.to_radians()).mul_vec3(emitter.direction) * speed;
            let mut position = Vec3::ZERO;
            for _ in 0..3000 {
                velocity += ((emitter.wind - velocity) * 0.7 - Vec3::Y * 9.8) * 1e-3;
                position += velocity * 1e-3;
                passed.push(position);
            }
        }
        let (passed, bounds) = (Bounds::around(passed), emitter.bounds());
        assert!(
            (passed.min - bounds.min).min_element() > -0.02
                && (bounds.max - passed.max).min_element() > -0.02
        );
        assert!((bounds.size() / passed.size()).max_element() < 1.5, "{bounds:?} around {passed:?}");
    }
}
