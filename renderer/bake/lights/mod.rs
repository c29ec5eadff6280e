//! Light that reaches a point straight from lamps, suns and glowing triangles.

mod rectangle;
mod tree;

use std::ops::Deref;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::rays::{Rays, clearance};
use super::sampler::Sampler;
use crate::color::luminance;
use crate::scene::{Bounds, Light, LightKind, Scene};
use rectangle::Rectangle;
use tree::{LightTree, Source};

/// A point just off a surface, from which rays can start, and the normal that it is lit about.
#[derive(Clone, Copy, Debug)]
pub struct Receiver {
    pub origin: Vec3,
    pub normal: Vec3,
}

/// Unshadowed light from a point picked on a glowing triangle.
pub struct Glow {
    pub direction: Vec3,
    pub radiance: Vec3,
    /// The chance of this direction, per steradian.
    pub density: f32,
}

struct Emitter {
    triangle: usize,
    corners: [Vec3; 3],
    normal: Vec3,
    area: f32,
    candela: f32,
}

/// Everything in a scene that gives light, except the sky.
pub struct Lights {
    suns: Vec<Light>,
    lamps: LightTree<Light>,
    emitters: LightTree<Emitter>,
    emitter_of_triangle: FxHashMap<usize, usize>,
}

impl Lights {
    /// With each light as strong as its bounces are to be.
    pub fn new(scene: &Scene) -> Self {
        Self::scaled(scene, |light| light.indirect)
    }

    /// With each light as it shines.
    pub fn physical(scene: &Scene) -> Self {
        Self::scaled(scene, |_| 1.0)
    }

    fn scaled(scene: &Scene, strength: impl Fn(&Light) -> f32) -> Self {
        let lights = scene
            .lights
            .iter()
            .map(|light| Light { intensity: light.intensity * strength(light), ..light.clone() });
        let (suns, lamps) = lights.partition(|light| light.kind == LightKind::Directional);
        let emitters = (0..scene.mesh.triangles.len()).filter_map(|triangle| Emitter::new(scene, triangle));
        let emitters = LightTree::new(emitters.collect());
        let emitter_of_triangle =
            emitters.sources().iter().map(|emitter| emitter.triangle).zip(0..).collect();
        Self { suns, lamps: LightTree::new(lamps), emitters, emitter_of_triangle }
    }

    /// Sums `respond(direction, lux)` over every sun, point and spot that the receiver sees.
    /// The lux are those on a surface that faces the light.
    pub fn all_lamps<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        at: Receiver,
        respond: impl Fn(Vec3, Vec3) -> Vec3,
    ) -> Vec3 {
        let points =
            self.suns.iter().chain(self.lamps.sources()).filter(|light| Rectangle::of(light).is_none());
        points.map(|light| shine(rays, light, light.arriving_at(at.origin), at, &respond)).sum()
    }

    pub fn has_rectangles(&self) -> bool {
        self.lamps.sources().iter().any(|light| Rectangle::of(light).is_some())
    }

    /// An unbiased estimate of the same sum over the rectangles, from a point on each.
    pub fn all_rectangles<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        at: Receiver,
        sampler: &mut Sampler,
        respond: impl Fn(Vec3, Vec3) -> Vec3,
    ) -> Vec3 {
        let rectangles = self.lamps.sources().iter().filter(|light| Rectangle::of(light).is_some());
        rectangles.map(|light| shine(rays, light, sample(light, at, sampler), at, &respond)).sum()
    }

    /// An unbiased estimate of both those sums together, from the suns and one lamp.
    pub fn one_lamp<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        at: Receiver,
        sampler: &mut Sampler,
        respond: impl Fn(Vec3, Vec3) -> Vec3,
    ) -> Vec3 {
        let suns: Vec3 =
            self.suns.iter().map(|sun| shine(rays, sun, sun.arriving_at(at.origin), at, &respond)).sum();
        let lamp = match self.lamps.sources() {
            [] => None,
            [only] => Some((only, 1.0)),
            _ => self.lamps.pick(at.origin, at.normal, sampler.number()),
        };
        suns + lamp.map_or(Vec3::ZERO, |(lamp, chance)| {
            shine(rays, lamp, sample(lamp, at, sampler), at, &respond) / chance
        })
    }

    /// Picks a point on a glowing triangle, and returns its light unless it is hidden.
    pub fn one_glow<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        at: Receiver,
        sampler: &mut Sampler,
    ) -> Option<Glow> {
        if self.emitters.sources().is_empty() {
            return None;
        }
        let (choice, square) = (sampler.number(), sampler.pair());
        let (emitter, chance) = self.emitters.pick(at.origin, at.normal, choice)?;
        let root = square.x.sqrt();
        let weights = Vec3::new(1.0 - root, root * square.y, root * (1.0 - square.y));
        let Scene { mesh, textures, .. } = rays.scene();
        let point = mesh.blend(&mesh.positions, emitter.triangle, weights);
        let lookup = mesh.lookup(emitter.triangle, weights);
        let material = rays.scene().material_of(emitter.triangle);
        let direction = (point - at.origin).try_normalize()?;
        let density = chance * emitter.density(at.origin, point);
        // The shadow ray's rounding grows with the coordinates of both its ends.
        let short_of_it = point + emitter.normal * (clearance(&emitter.corners) + clearance(&[at.origin; 3]));
        if direction.dot(at.normal) <= 0.0 || !density.is_normal() {
            return None;
        }
        let passed = rays.passed(at.origin, short_of_it - at.origin, 1.0) * rays.coverage(material, &lookup);
        (passed != Vec3::ZERO).then(|| Glow {
            direction,
            radiance: material.emission_at(textures, &lookup) * passed,
            density,
        })
    }

    /// The [`Glow::density`] with which [`Lights::one_glow`] finds `point` on a triangle of the scene.
    pub fn glow_density(&self, at: Receiver, triangle: usize, point: Vec3) -> f32 {
        let Some(&index) = self.emitter_of_triangle.get(&triangle) else { return 0.0 };
        let density = self.emitters.sources()[index].density(at.origin, point);
        if density.is_normal() { self.emitters.chance(index, at.origin, at.normal) * density } else { 0.0 }
    }
}

/// The share of a sample that counts when another strategy could have found it too (power heuristic).
pub fn share_against(own_density: f32, other_density: f32) -> f32 {
    if other_density > 0.0 { (1.0 + (other_density / own_density).powi(2)).recip() } else { 1.0 }
}

/// As [`Light::arriving_at`], but from a point picked on the light if it has a size.
fn sample(light: &Light, at: Receiver, sampler: &mut Sampler) -> (Vec3, f32, Vec3) {
    match Rectangle::of(light) {
        Some(rectangle) => rectangle.sample(at.origin, sampler.pair()),
        None => light.arriving_at(at.origin),
    }
}

fn shine<S: Deref<Target = Scene>>(
    rays: &Rays<S>,
    light: &Light,
    (direction, distance, lux): (Vec3, f32, Vec3),
    at: Receiver,
    respond: impl Fn(Vec3, Vec3) -> Vec3,
) -> Vec3 {
    // A lamp that sits exactly on a surface is not shadowed by it.
    let reach = distance - clearance(&[at.origin, light.position, Vec3::ZERO]);
    let faces = lux != Vec3::ZERO && direction.dot(at.normal) > 0.0;
    let passed = if faces { rays.passed(at.origin, direction, reach) } else { Vec3::ZERO };
    if passed == Vec3::ZERO { Vec3::ZERO } else { respond(direction, lux * passed) }
}

impl Source for Light {
    fn bounds(&self) -> Bounds {
        Bounds::around(Rectangle::of(self).map_or([self.position; 4], |rectangle| rectangle.corners()))
    }

    fn candela(&self) -> f32 {
        luminance(self.intensity)
    }

    #[inline]
    fn weight(&self, point: Vec3, normal: Vec3) -> f32 {
        if let Some(rectangle) = Rectangle::of(self) {
            return rectangle.weight(point, normal);
        }
        let (direction, _, lux) = self.arriving_at(point);
        luminance(lux) * direction.dot(normal).max(0.0)
    }
}

impl Emitter {
    fn new(scene: &Scene, triangle: usize) -> Option<Self> {
        /// A texture that is black where it was sampled may still glow elsewhere on the triangle.
        const LEAST_SHARE: f32 = 0.01;
        let (mesh, material) = (&scene.mesh, scene.material_of(triangle));
        if luminance(material.emission) <= 0.0 {
            return None;
        }
        let (normal, area) = mesh.area_normal(triangle).normalize_and_length();
        let lookup = mesh.blurred_lookup(triangle, Vec3::splat(1.0 / 3.0), area.sqrt());
        let mean = material.emission_at(&scene.textures, &lookup);
        let candela = luminance(mean.max(material.emission * LEAST_SHARE)) * area;
        Some(Self { triangle, corners: mesh.corners(triangle), normal, area, candela })
    }

    /// The density per steradian, seen from `origin`, of a point picked evenly on the triangle.
    fn density(&self, origin: Vec3, point: Vec3) -> f32 {
        origin.distance(point).powi(3) / ((origin - point).dot(self.normal).max(0.0) * self.area)
    }
}

impl Source for Emitter {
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
        let facing = (-a.dot(self.normal)).max(0.0);
        let height = a.dot(normal).max(b.dot(normal)).max(c.dot(normal)).max(0.0);
        self.candela * facing * height / (spread * spread)
    }
}
