//! A point, spot or rectangle light.

use glam::Vec3;

use super::rectangle::Rectangle;
use super::tree::LightSource;
use crate::color::luminance;
use crate::scene::{Bounds, Light};
use crate::trace::sampler::Sampler;

pub struct LocalLight {
    pub light: Light,
    /// Whether it is in a fixture, whose light is found by paths from the lamp.
    pub is_enclosed: bool,
    /// Its [`Light::cone_scale_offset`], whose cosines would take longer than the rest.
    cone: (f32, f32),
}

impl LocalLight {
    pub fn new(light: Light) -> Self {
        Self { cone: light.cone_scale_offset(), is_enclosed: false, light }
    }

    pub fn is_rectangle(&self) -> bool {
        Rectangle::of(&self.light).is_some()
    }

    /// As [`Light::arriving_at`], but from a point picked on the light if it has a size.
    pub fn sample(&self, point: Vec3, sampler: &mut Sampler) -> (Vec3, f32, Vec3) {
        match Rectangle::of(&self.light) {
            Some(rectangle) => rectangle.sample(point, sampler.pair()),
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
        let (direction, _, lux) = self.light.arriving_through(self.cone, point);
        luminance(lux) * direction.dot(normal).max(0.0)
    }
}
