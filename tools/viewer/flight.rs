//! Free flight.

use std::collections::HashSet;

use conelight::View;
use conelight::glam::{EulerRot, Quat, Vec2, Vec3};
use winit::keyboard::KeyCode;

const RADIANS_PER_COUNT: f32 = 0.0025;
const SPRINT: f32 = 4.0;
/// The time that velocity takes to go about two thirds of the way to what the keys ask for.
const INERTIA_S: f32 = 0.08;
const SPEED_PER_NOTCH: f32 = 1.2;

pub struct Flight {
    pub view: View,
    /// By position on the keyboard, whatever its layout.
    pub keys: HashSet<KeyCode>,
    speed_m_s: f32,
    velocity: Vec3,
}

impl Flight {
    pub fn new(view: View, speed_m_s: f32) -> Self {
        Self { view, keys: HashSet::new(), speed_m_s, velocity: Vec3::ZERO }
    }

    pub fn look(&mut self, counts: Vec2) {
        let (yaw, pitch, _) = self.view.rotation.to_euler(EulerRot::YXZ);
        let turned = Vec2::new(yaw, pitch) - counts * RADIANS_PER_COUNT;
        self.view.rotation = Quat::from_euler(EulerRot::YXZ, turned.x, turned.y.clamp(-1.55, 1.55), 0.0);
    }

    pub fn change_speed(&mut self, notches: f32) {
        self.speed_m_s = (self.speed_m_s * SPEED_PER_NOTCH.powf(notches)).clamp(0.001, 1000.0);
    }

    /// Velocity is integrated exactly, so the path does not depend on the frame rate.
    pub fn advance(&mut self, elapsed_s: f32) {
        let held = |key| f32::from(self.keys.contains(&key));
        let level = Vec3::new(
            held(KeyCode::KeyD) - held(KeyCode::KeyA),
            0.0,
            held(KeyCode::KeyS) - held(KeyCode::KeyW),
        );
        let way = self.view.rotation * level + Vec3::Y * (held(KeyCode::KeyE) - held(KeyCode::KeyQ));
        let sprint = if held(KeyCode::ShiftLeft) + held(KeyCode::ShiftRight) > 0.0 { SPRINT } else { 1.0 };
        let wanted = way.normalize_or_zero() * self.speed_m_s * sprint;
        let (excess, left) = (self.velocity - wanted, (-elapsed_s / INERTIA_S).exp());
        self.view.position += wanted * elapsed_s + excess * INERTIA_S * (1.0 - left);
        self.velocity = wanted + excess * left;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_of_flight_goes_as_far_at_any_frame_rate() {
        for frames in [3, 240] {
            let mut flight = Flight::new(View::looking_at(Vec3::ZERO, Vec3::X, 60.0), 2.0);
            flight.keys.insert(KeyCode::KeyW);
            (0..frames).for_each(|_| flight.advance(1.0 / frames as f32));
            assert!(flight.view.position.distance(Vec3::X * 2.0 * (1.0 - INERTIA_S)) < 1e-3);
        }
    }
}
