//! Light that reaches a point straight from lamps, suns and glowing triangles.

mod emitter;
mod fixtures;
mod local;
mod rectangle;
mod shares;
mod tree;

use std::ops::Deref;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::rays::{Rays, clearance};
use super::sampler::Sampler;
use crate::scene::{Light, LightKind, Scene};
use emitter::Emitter;
use fixtures::Fixtures;
pub use fixtures::{Materials, takes_photons};
use local::LocalLight;
use tree::LightTree;

/// A point just off a surface, from which rays can start, and the normal that it is lit about.
#[derive(Clone, Copy, Debug)]
pub struct Receiver {
    pub origin: Vec3,
    pub normal: Vec3,
}

/// Unshadowed light from a point picked on a glowing triangle.
pub struct Glow {
    pub triangle: usize,
    pub direction: Vec3,
    pub radiance: Vec3,
    /// The chance of this direction, per steradian.
    pub density: f32,
}

/// Everything in a scene that gives light, except the sky.
pub struct Lights {
    pub fixtures: Fixtures,
    suns: Vec<LocalLight>,
    lamps: LightTree<LocalLight>,
    emitters: LightTree<Emitter>,
    emitter_of_triangle: FxHashMap<usize, usize>,
}

impl Lights {
    /// With each light as strong as its bounces are to be.
    pub fn new<S: Deref<Target = Scene>>(rays: &Rays<S>) -> Self {
        Self::scaled(rays, |light| light.indirect)
    }

    /// With each light as it shines.
    pub fn physical<S: Deref<Target = Scene>>(rays: &Rays<S>) -> Self {
        Self::scaled(rays, |_| 1.0)
    }

    fn scaled<S: Deref<Target = Scene>>(rays: &Rays<S>, strength: impl Fn(&Light) -> f32) -> Self {
        let scene = rays.scene();
        let lights = scene
            .lights
            .iter()
            .map(|light| Light { intensity: light.intensity * strength(light), ..light.clone() });
        let (suns, mut lamps): (_, Vec<_>) =
            lights.enumerate().map(LocalLight::new).partition(|it| it.light.kind == LightKind::Directional);
        let emitters = (0..scene.mesh.triangles.len()).filter_map(|triangle| Emitter::new(scene, triangle));
        let emitters = LightTree::new(emitters.collect());
        let emitter_of_triangle =
            emitters.sources().iter().map(|emitter| emitter.triangle).zip(0..).collect();

        lamps.iter_mut().for_each(|lamp| lamp.is_enclosed = Fixtures::encloses(rays, &lamp.light));
        let fixtures = Fixtures::new(scene, lamps.iter().filter(|lamp| lamp.is_enclosed));
        let lamps = LightTree::new(lamps);
        Self { fixtures, suns, lamps, emitters, emitter_of_triangle }
    }

    fn all(&self) -> impl Iterator<Item = &LocalLight> {
        self.suns.iter().chain(self.lamps.sources())
    }

    /// Sums `respond(direction, lux)` over every light with no size that the receiver sees.
    /// The lux are those on a surface that faces the light.
    pub fn all_lamps<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        at: Receiver,
        respond: impl Fn(Vec3, Vec3) -> Vec3,
    ) -> Vec3 {
        let points = self.all().map(|lamp| &lamp.light).filter(|light| !light.has_size());
        points.map(|light| shine(rays, light, light.arriving_at(at.origin), at, &respond)).sum()
    }

    pub fn has_sized_lights(&self) -> bool {
        self.all().any(|lamp| lamp.light.has_size())
    }

    /// An unbiased estimate of the same sum over the others, from a point on each.
    pub fn all_sized<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        at: Receiver,
        sampler: &mut Sampler,
        respond: impl Fn(Vec3, Vec3) -> Vec3,
    ) -> Vec3 {
        let sized = self.all().filter(|lamp| lamp.light.has_size());
        sized.map(|lamp| shine(rays, &lamp.light, lamp.sample(at.origin, sampler), at, &respond)).sum()
    }

    /// An unbiased estimate of both those sums together, from the suns and one lamp. With `is_shared`, it leaves out what
    /// [`Fixtures::sample`] finds.
    pub fn one_lamp<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        receiver: (Receiver, bool),
        sampler: &mut Sampler,
        respond: impl Fn(Vec3, Vec3) -> Vec3,
    ) -> Vec3 {
        let mut sum = Vec3::ZERO;
        self.pick_lamps(rays, receiver, sampler, |_, direction, lux| sum += respond(direction, lux));
        sum
    }

    /// Gives `receive` the index, the direction and the lux of each light in that estimate.
    pub fn pick_lamps<S: Deref<Target = Scene>>(
        &self,
        rays: &Rays<S>,
        (at, is_shared): (Receiver, bool),
        sampler: &mut Sampler,
        mut receive: impl FnMut(usize, Vec3, Vec3),
    ) {
        let mut send = |lamp: &LocalLight, weight: f32, sampler: &mut Sampler| {
            let arriving = lamp.sample(at.origin, sampler);
            let lux = shine(rays, &lamp.light, arriving, at, |_, lux| lux);
            if lux != Vec3::ZERO {
                receive(lamp.index, arriving.0, lux * weight);
            }
        };
        self.suns.iter().for_each(|sun| send(sun, 1.0, sampler));
        let lamp = match self.lamps.sources() {
            [] => None,
            [only] => Some((only, 1.0)),
            _ => self.lamps.pick(at.origin, at.normal, sampler.number()),
        };
        if let Some((lamp, chance)) = lamp {
            let taken = if is_shared && lamp.is_enclosed {
                self.fixtures.share_of(at.origin.distance(lamp.light.position))
            } else {
                0.0
            };
            send(lamp, (1.0 - taken) / chance, sampler);
        }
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
        let [a, b, c] = emitter.corners;
        let point = a * weights.x + b * weights.y + c * weights.z;
        let direction = (point - at.origin).try_normalize()?;
        let density = chance * emitter.density(at.origin, point);
        // The shadow ray's rounding grows with the coordinates of both its ends.
        let short_of_it = point
            - emitter.normal
                * (clearance(&emitter.corners) + clearance(&[at.origin; 3]))
                    .copysign(emitter.normal.dot(direction));
        if direction.dot(at.normal) <= 0.0 || !density.is_normal() {
            return None;
        }
        let passed = rays.passed(at.origin, short_of_it - at.origin, 1.0);
        if passed == Vec3::ZERO {
            return None;
        }
        // Only now is the mesh read, which in a large scene is seldom in the processor's cache.
        let Scene { mesh, textures, .. } = rays.scene();
        let (lookup, material) =
            (mesh.lookup(emitter.triangle, weights), rays.scene().material_of(emitter.triangle));
        let passed = passed * material.coverage_at(textures, &lookup);
        (passed != Vec3::ZERO).then(|| Glow {
            triangle: emitter.triangle,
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
    let passed = match faces && light.casts_shadow {
        true => rays.unshadowed(at.origin, direction, reach),
        false => Vec3::splat(faces.into()),
    };
    if passed == Vec3::ZERO { Vec3::ZERO } else { respond(direction, lux * passed) }
}
