//! A glowing triangle as a light.

use glam::Vec3;

use super::tree::LightSource;
use crate::color::luminance;
use crate::scene::{Bounds, Scene};

pub struct Emitter {
    pub triangle: usize,
    pub corners: [Vec3; 3],
    pub normal: Vec3,
    /// 0 if its back is dark, and else -1.
    behind: f32,
    area: f32,
    candela: f32,
}

impl Emitter {
    pub fn new(scene: &Scene, triangle: usize) -> Option<Self> {
        /// A texture that is black where it was sampled may still glow elsewhere on the triangle.
        const MIN_SHARE: f32 = 0.01;
        let (mesh, material) = (&scene.mesh, scene.material_of(triangle));
        if luminance(material.emission) <= 0.0 {
            return None;
        }
        let (normal, area) = mesh.area_normal(triangle).normalize_and_length();
        let lookup = mesh.blurred_lookup(triangle, Vec3::splat(1.0 / 3.0), area.sqrt());
        let mean = material.emission_at(&scene.textures, &lookup);
        let candela = luminance(mean.max(material.emission * MIN_SHARE)) * area;
        Some(Self {
            triangle,
            corners: mesh.corners(triangle),
            normal,
            behind: -f32::from(material.glows_on(false)),
            area,
            candela,
        })
    }

    /// The density per steradian, seen from `origin`, of a point picked evenly on the triangle.
    pub fn density(&self, origin: Vec3, point: Vec3) -> f32 {
        origin.distance(point).powi(3) / (self.height_of(origin - point) * self.area)
    }

    /// How far a point lies before a side that glows.
    fn height_of(&self, offset: Vec3) -> f32 {
        let height = offset.dot(self.normal);
        height.max(height * self.behind)
    }
}

impl LightSource for Emitter {
    fn bounds(&self) -> Bounds {
        Bounds::around(self.corners)
    }

    fn candela(&self) -> f32 {
        self.candela
    }

    #[inline]
    fn weight(&self, point: Vec3, normal: Vec3) -> f32 {
        let (a, b, c) = (self.corners[0] - point, self.corners[1] - point, self.corners[2] - point);
        let spread = ((a + b + c) / 3.0).length_squared() + self.area;
        let facing = self.height_of(-a);
        let height = a.dot(normal).max(b.dot(normal)).max(c.dot(normal)).max(0.0);
        self.candela * facing * height / (spread * spread)
    }
}
