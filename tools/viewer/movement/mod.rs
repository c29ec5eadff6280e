//! The camera under the user's hands: it walks or it flies.

mod flight;
mod walk;

use conelight::glam::{DVec3, EulerRot, Quat, UVec2, Vec2, Vec3, Vec3Swizzles};
use conelight::{RayHit, SceneQuery, View, WorldBounds};

use flight::Flight;
use walk::{Stride, Walker};

const RADIANS_PER_COUNT: f32 = 0.0025;
const MAX_PITCH_RAD: f32 = 1.55;
const SPEED_PER_NOTCH: f32 = 1.2;
const WALK_M_S: f32 = 2.2;
/// A camera at most this far over a floor was put there as a person's eye.
const EYE_REACH_M: f32 = 2.6;
/// A walker this far below the whole scene has left it for good.
const ABYSS_M: f32 = 5.0;

/// What the keys ask for.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Intent {
    /// Right, up and back, each from -1 to 1. Only flight goes up.
    pub way: Vec3,
    pub hurries: bool,
    pub jumps: bool,
    pub crouches: bool,
}

impl Intent {
    pub fn moves(&self) -> bool {
        self.way != Vec3::ZERO || self.jumps || self.crouches
    }
}

enum Locomotion {
    Walking(Walker),
    Flying(Flight),
}

pub struct Player {
    pub view: View,
    body: Locomotion,
    /// A walker leaves the view exactly where a camera put it until a key moves it.
    is_awake: bool,
    /// Whether it takes to walking wherever it is put at eye height.
    likes_walking: bool,
    walk_m_s: f32,
    flight_m_s: f32,
}

impl Player {
    pub fn new(view: View, query: &SceneQuery, bounds: &WorldBounds, likes_walking: bool) -> Self {
        let flight_m_s = (Vec3::from(bounds.max).distance(bounds.min.into()) / 3.0).clamp(0.01, 3.0);
        let body = Locomotion::Flying(Flight::new(view.position.into()));
        let mut player = Self { view, body, is_awake: false, likes_walking, walk_m_s: WALK_M_S, flight_m_s };
        player.put(view, query);
        player
    }

    pub fn put(&mut self, view: View, query: &SceneQuery) {
        (self.view, self.is_awake) = (view, false);
        self.stand(view.position.into(), query);
    }

    fn stand(&mut self, eye: DVec3, query: &SceneQuery) {
        let walker = self.likes_walking.then(|| Walker::new(query, eye, EYE_REACH_M)).flatten();
        self.body = walker.map_or_else(|| Locomotion::Flying(Flight::new(eye)), Locomotion::Walking);
    }

    pub fn is_walking(&self) -> bool {
        matches!(self.body, Locomotion::Walking(_))
    }

    /// Returns `false`, and flies on, if there is no floor to land on.
    pub fn switch_between_walking_and_flying(&mut self, query: &SceneQuery, bounds: &WorldBounds) -> bool {
        let eye = self.view.position;
        self.body = match self.body {
            Locomotion::Walking(_) => Locomotion::Flying(Flight::new(eye.into())),
            Locomotion::Flying(_) => {
                match Walker::new(query, eye.into(), (eye.y - bounds.min[1]).max(0.0) + 1.0) {
                    Some(walker) => Locomotion::Walking(walker),
                    None => return false,
                }
            }
        };
        (self.is_awake, self.likes_walking) = (true, self.is_walking());
        true
    }

    pub fn look(&mut self, counts: Vec2) {
        let (yaw, pitch, _) = self.view.rotation.to_euler(EulerRot::YXZ);
        let turned = Vec2::new(yaw, pitch) - counts * RADIANS_PER_COUNT;
        let pitch = turned.y.clamp(-MAX_PITCH_RAD, MAX_PITCH_RAD);
        self.view.rotation = Quat::from_euler(EulerRot::YXZ, turned.x, pitch, 0.0);
        self.view.orthographic_height_m = None;
    }

    /// The surface that it sees at a position in the pixels of a picture of this size.
    pub fn pick(&self, query: &SceneQuery, pixel: Vec2, size: UVec2) -> Option<RayHit> {
        let (origin, direction) = self.view.ray_through(pixel, size);
        query.cast(origin.into(), direction)
    }

    pub fn speed_m_s(&self) -> f32 {
        if self.is_walking() { self.walk_m_s } else { self.flight_m_s }
    }

    pub fn change_speed(&mut self, notches: f32) {
        let speed_m_s = self.speed_m_s() * SPEED_PER_NOTCH.powf(notches);
        match self.body {
            Locomotion::Walking(_) => self.walk_m_s = speed_m_s.clamp(0.2, 8.0),
            Locomotion::Flying(_) => self.flight_m_s = speed_m_s.clamp(0.001, 1000.0),
        }
    }

    /// Returns `false` if it fell out of the scene, and was put back.
    pub fn advance(
        &mut self,
        intent: Intent,
        query: &SceneQuery,
        bounds: &WorldBounds,
        elapsed_s: f32,
    ) -> bool {
        self.is_awake |= intent.moves();
        self.view.orthographic_height_m.take_if(|_| self.is_awake);
        let Intent { way, hurries, jumps, crouches } = intent;
        match &mut self.body {
            _ if !self.is_awake => {}
            Locomotion::Flying(flight) => {
                let way = self.view.rotation * way.with_y(0.0) + Vec3::Y * way.y;
                let speed_m_s = self.flight_m_s * if hurries { 4.0 } else { 1.0 };
                flight.advance(way.normalize_or_zero() * speed_m_s, elapsed_s);
                self.view.position = flight.eye.as_vec3();
            }
            Locomotion::Walking(walker) => {
                let heading = Quat::from_rotation_y(self.view.rotation.to_euler(EulerRot::YXZ).0);
                let pace = if crouches { 0.5 } else { 1.0 } * if hurries { 2.2 } else { 1.0 };
                let velocity_m_s = (heading * way).xz().normalize_or_zero() * self.walk_m_s * pace;
                walker.advance(query, Stride { velocity_m_s, jumps, crouches }, elapsed_s);
                self.view.position = walker.eye().as_vec3();
                if self.view.position.y < bounds.min[1] - ABYSS_M {
                    let eye = walker.last_footing;
                    self.view.position = eye.as_vec3();
                    self.stand(eye, query);
                    return false;
                }
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use conelight::{Material, SceneBuilder, Shape};

    use super::*;

    #[test]
    fn it_walks_only_over_a_floor_and_comes_back_from_a_fall() {
        let mut builder = SceneBuilder::new("raft");
        let material = builder.material(Material::new(Vec3::ONE));
        builder.add(Shape::cuboid(Vec3::splat(-1.0), Vec3::new(1.0, 0.0, 1.0)), material);
        let query = SceneQuery::new(Arc::new(builder.build()), None);
        let bounds = query.scene().info().bounds;
        let from = |eye| Player::new(View::looking_at(eye, eye + Vec3::X, 60.0), &query, &bounds, true);

        let mut outside = from(Vec3::new(5.0, 1.5, 0.0));
        assert!(!outside.switch_between_walking_and_flying(&query, &bounds) && !outside.is_walking());
        let mut above = from(Vec3::Y * 9.0);
        assert!(!above.is_walking());
        assert!(above.switch_between_walking_and_flying(&query, &bounds) && above.is_walking());

        let mut player = from(Vec3::Y * 1.2);
        player.advance(Intent::default(), &query, &bounds, 1.0);
        assert!(player.is_walking() && player.view.position == Vec3::Y * 1.2);
        let ahead = Intent { way: Vec3::NEG_Z, ..Intent::default() };
        assert!((0..50).any(|_| !player.advance(ahead, &query, &bounds, 0.1)));
        player.advance(Intent::default(), &query, &bounds, 1.0);
        assert!(player.is_walking() && player.view.position.y > 1.5, "{}", player.view.position);
    }
}
