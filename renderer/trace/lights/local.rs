//! A light as the tracers sample it.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::rectangle::Rectangle;
use super::tree::LightSource;
use crate::color::luminance;
use crate::scene::{Bounds, Light};
use crate::trace::sampler::Sampler;

pub struct LocalLight {
    pub light: Light,
    /// Among the scene's lights.
    pub index: usize,
    /// Whether it is in a fixture, whose light is found by paths from the lamp.
    pub is_enclosed: bool,
    /// Its [`Light::cone_scale_offset`], whose cosines would take longer than the rest.
    cone: (f32, f32),
}

impl LocalLight {
    pub fn new((index, light): (usize, Light)) -> Self {
        Self { cone: light.cone_scale_offset(), is_enclosed: false, index, light }
    }

    /// As [`Light::arriving_at`], but from a point picked on the light if it has a size.
    pub fn sample(&self, point: Vec3, sampler: &mut Sampler) -> (Vec3, f32, Vec3) {
        match Rectangle::of(&self.light) {
            Some(rectangle) => rectangle.sample(point, sampler.pair()),
            None if self.light.radius > 0.0 => {
                // A ball looks like a disc from every side. A sun's is one metre away.
                let ((direction, distance_m, lux), square) =
                    (self.light.arriving_through(self.cone, point), sampler.pair());
                let ((u, v), aside) =
                    (direction.any_orthonormal_pair(), Vec2::from_angle(square.y * TAU) * square.x.sqrt());
                let tangent = if distance_m.is_finite() {
                    (self.light.radius / distance_m).min(1.0)
                } else {
                    self.light.radius
                };
                ((direction + (u * aside.x + v * aside.y) * tangent).normalize(), distance_m, lux)
            }
            None => self.light.arriving_through(self.cone, point),
        }
    }
}

impl LightSource for LocalLight {
    fn bounds(&self) -> Bounds {
        let rectangle = Rectangle::of(&self.light);
        Bounds::around(rectangle.map_or([self.light.position; 4], |rectangle| rectangle.corners()))
    }

    fn candela(&self) -> f32 {
        luminance(self.light.intensity)
    }

    #[inline]
    fn weight(&self, point: Vec3, normal: Vec3) -> f32 {
        if let Some(rectangle) = Rectangle::of(&self.light) {
            return rectangle.weight(point, normal);
        }
        let (direction, distance_m, lux) = self.light.arriving_through(self.cone, point);
        luminance(lux) * (direction.dot(normal) + self.light.radius / distance_m).max(0.0)
    }
}
