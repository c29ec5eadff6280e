//! Free flight.

use conelight::glam::{DVec3, Vec3};

/// The time that velocity takes to go about two thirds of the way to what the keys ask for.
const INERTIA_S: f32 = 0.08;

pub struct Flight {
    pub eye: DVec3,
    velocity: Vec3,
}

impl Flight {
    pub fn new(eye: DVec3) -> Self {
        Self { eye, velocity: Vec3::ZERO }
    }

    /// Velocity is integrated exactly, so the path does not depend on the frame rate.
    pub fn advance(&mut self, wanted_m_s: Vec3, elapsed_s: f32) {
        let (excess, left) = (self.velocity - wanted_m_s, (-elapsed_s / INERTIA_S).exp());
        self.eye += (wanted_m_s * elapsed_s + excess * INERTIA_S * (1.0 - left)).as_dvec3();
        self.velocity = wanted_m_s + excess * left;
        // A camera that creeps on for seconds would keep the picture from settling.
        if wanted_m_s == Vec3::ZERO && self.velocity.length() < 1e-4 {
            self.velocity = Vec3::ZERO;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_of_flight_goes_as_far_at_any_frame_rate() {
        for frames in [3, 240] {
            let mut flight = Flight::new(DVec3::ZERO);
            (0..frames).for_each(|_| flight.advance(Vec3::X * 2.0, 1.0 / frames as f32));
            assert!(flight.eye.as_vec3().distance(Vec3::X * 2.0 * (1.0 - INERTIA_S)) < 1e-3);
        }
    }
}
