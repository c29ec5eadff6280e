//! Follows light paths backwards from a surface.

use glam::Vec3;

use super::Surface;
use super::brdf::Brdf;
use crate::scene::decals::Painter;
use crate::scene::{Glows, Mesh, Scene};
use crate::trace::lights::{Lights, Materials, Receiver, share_against, takes_photons};
use crate::trace::rays::{Hit, MAX_LAYERS, Rays};
use crate::trace::sampler::Sampler;

/// Where a ray starts. Only a camera sees through the back of a one-sided surface.
#[derive(Clone, Copy)]
pub enum Sender {
    Camera(Vec3),
    Surface(Vec3),
}

/// What a path has found light of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// By its index among the scene's lights.
    Light(usize),
    /// Such a light, by way of the surfaces right around it.
    Fixture(usize),
    /// A glowing triangle.
    Glow(usize),
    Sky,
    Effects,
}

/// What happens along a path, in order.
pub enum Step {
    Bounce {
        triangle: usize,
        at: Vec3,
    },
    /// From `direction` at the latest point. `radiance` is what the path's start reflects of it.
    Light {
        origin: Origin,
        direction: Vec3,
        radiance: Vec3,
    },
}

pub struct Tracer<'a> {
    scene: &'a Scene,
    rays: Rays<&'a Scene>,
    lights: Lights,
    painter: Painter,
    particles: Glows<'a>,
    /// The power of those sources, up to and including each.
    powers: Vec<f32>,
}

impl<'a> Tracer<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let rays = Rays::new(scene);
        let particles = Glows::of_particles(scene);
        let powers = particles
            .placed
            .iter()
            .scan(0.0, |sum, (_, power)| {
                *sum += power;
                Some(*sum)
            })
            .collect();
        Self { scene, particles, powers, lights: Lights::physical(&rays), rays, painter: Painter::new(scene) }
    }

    pub fn rays(&self) -> &Rays<&'a Scene> {
        &self.rays
    }

    /// Every surface along a ray of unit `direction`, see-through or not.
    pub fn layers(&self, mut sender: Sender, direction: Vec3) -> impl Iterator<Item = (Hit, Surface<'a>)> {
        let next = move || {
            let (hit, surface) = self.cast(sender, direction)?;
            let (Sender::Camera(origin) | Sender::Surface(origin)) = &mut sender;
            *origin = surface.beyond;
            Some((hit, surface))
        };
        std::iter::from_fn(next).take(MAX_LAYERS)
    }

    /// One of the surfaces that show along a ray, or none for the sky. It weighs `throughput` to match.
    pub fn pick(
        &self,
        sender: Sender,
        direction: Vec3,
        throughput: &mut Vec3,
        sampler: &mut Sampler,
    ) -> Option<(Hit, Surface<'a>)> {
        self.layers(sender, direction)
            .find(|(_, surface)| surface.stops(self.scene, direction, throughput, sampler))
    }

    /// One sample of the radiance that the camera sees along a ray. Glass bends it, which it does to no other ray.
    pub fn sample_view(&self, mut sender: Sender, mut direction: Vec3, sampler: &mut Sampler) -> Vec3 {
        let mut weight = Vec3::ONE;
        for _ in 0..MAX_LAYERS {
            let Some((_, surface)) = self.cast(sender, direction) else {
                return weight * self.scene.sky_seen(direction);
            };
            if surface.stops(self.scene, direction, &mut weight, sampler) {
                let emitted = weight * surface.emission(self.scene);
                let (at, brdf, _) = self.pick_side(&surface, -direction, &mut weight, sampler);
                return emitted
                    + weight
                        * (self.sample_direct(at, &brdf, sampler)
                            + self.sample_indirect(at, &brdf, sampler));
            }
            if surface.material.bends_view(self.scene.shading) {
                let origin;
                (origin, direction) = surface.refract(self.scene, direction, sampler);
                sender = Sender::Surface(origin);
            } else {
                let (Sender::Camera(origin) | Sender::Surface(origin)) = &mut sender;
                *origin = surface.beyond;
            }
        }
        Vec3::ZERO
    }

    /// The side whose light a surface sends to the viewer, its BRDF, and whether that is the other side.
    pub fn pick_side(
        &self,
        surface: &Surface<'_>,
        to_viewer: Vec3,
        throughput: &mut Vec3,
        sampler: &mut Sampler,
    ) -> (Receiver, Brdf, bool) {
        let brdf = Brdf::new(self.scene, surface, to_viewer);
        match brdf.reflectance.picks_behind(throughput, sampler) {
            true => (surface.behind(), brdf.behind(), true),
            false => (surface.receiver, brdf, false),
        }
    }

    fn cast(&self, sender: Sender, direction: Vec3) -> Option<(Hit, Surface<'a>)> {
        let hit = match sender {
            Sender::Camera(origin) => self.rays.nearest_seen(origin, direction),
            Sender::Surface(origin) => self.rays.nearest(origin, direction, f32::INFINITY),
        }?;
        Some((hit, self.detailed(&hit, direction)))
    }

    fn detailed(&self, hit: &Hit, direction: Vec3) -> Surface<'a> {
        Surface::new(self.scene, &self.scene.mesh, hit, direction).with_detail(
            self.scene,
            &self.painter,
            hit.triangle,
        )
    }

    /// The exact radiance reflected straight from all lights that have no size.
    pub fn direct(&self, at: Receiver, brdf: &Brdf) -> Vec3 {
        self.lights.all_lamps(&self.rays, at, |direction, lux| brdf.evaluate(direction).0 * lux)
    }

    pub fn has_sized_lights(&self) -> bool {
        self.lights.has_sized_lights()
    }

    /// One sample of the radiance reflected straight from all lights that have a size.
    pub fn sample_sized(&self, at: Receiver, brdf: &Brdf, sampler: &mut Sampler) -> Vec3 {
        self.lights.all_sized(&self.rays, at, sampler, |direction, lux| brdf.evaluate(direction).0 * lux)
    }

    /// One sample of the radiance reflected straight from all lights.
    pub fn sample_direct(&self, at: Receiver, brdf: &Brdf, sampler: &mut Sampler) -> Vec3 {
        self.lights
            .one_lamp(&self.rays, (at, false), sampler, |direction, lux| brdf.evaluate(direction).0 * lux)
    }

    /// One sample of the radiance reflected straight from glowing particles, which no ray meets.
    fn one_particle(&self, at: Receiver, brdf: &Brdf, sampler: &mut Sampler) -> Vec3 {
        let Some(&total) = self.powers.last() else { return Vec3::ZERO };
        let target = sampler.number() * total;
        let source = self.powers.partition_point(|&up_to| up_to < target).min(self.powers.len() - 1);
        let point = self.particles.point(source, sampler.number().to_bits(), |_, _| None);
        let way = point.position - at.origin;
        // It shines equally in all directions, and gives no more than its own radiance.
        let lux = point.intensity_cd * (total / self.particles.placed[source].1)
            / (4.0 * (way.length_squared() + point.area_m2 / std::f32::consts::PI));
        brdf.evaluate(way.normalize_or_zero()).0 * lux * self.rays.passed(at.origin, way, 1.0)
    }

    /// One sample of all other reflected radiance: from the sky, glowing surfaces and bounces.
    pub fn sample_indirect(&self, at: Receiver, first: &Brdf, sampler: &mut Sampler) -> Vec3 {
        let mut total = Vec3::ZERO;
        self.follow_indirect(at, first, sampler, &mut |step| {
            if let Step::Light { radiance, .. } = step {
                total += radiance;
            }
        });
        total
    }

    /// Tells `note` the parts of [`Tracer::sample_direct`], times `throughput`.
    pub fn follow_direct(
        &self,
        receiver: (Receiver, bool),
        brdf: &Brdf,
        throughput: Vec3,
        sampler: &mut Sampler,
        note: &mut impl FnMut(Step),
    ) {
        self.lights.pick_lamps(&self.rays, receiver, sampler, |light, direction, lux| {
            let radiance = throughput * brdf.evaluate(direction).0 * lux;
            note(Step::Light { origin: Origin::Light(light), direction, radiance });
        });
    }

    /// Tells `note` the steps of [`Tracer::sample_indirect`].
    pub fn follow_indirect(
        &self,
        mut at: Receiver,
        first: &Brdf,
        sampler: &mut Sampler,
        note: &mut impl FnMut(Step),
    ) {
        let light = |origin, direction, radiance| Step::Light { origin, direction, radiance };
        let (mut throughput, mut later, mut is_shared) = (Vec3::ONE, None, false);
        for bounce in 0.. {
            let brdf = later.as_ref().unwrap_or(first);
            self.lights.fixtures.sample(
                (&self.rays, self),
                (at, is_shared),
                sampler,
                |lamp, direction, lux| {
                    note(light(
                        Origin::Fixture(lamp),
                        direction,
                        throughput * brdf.evaluate(direction).0 * lux,
                    ));
                },
            );
            note(light(Origin::Effects, at.normal, self.one_particle(at, brdf, sampler) * throughput));
            if let Some(glow) = self.lights.one_glow(&self.rays, at, sampler) {
                let (response, density) = brdf.evaluate(glow.direction);
                let weight = throughput * response * (share_against(glow.density, density) / glow.density);
                note(light(Origin::Glow(glow.triangle), glow.direction, weight * glow.radiance));
            }
            let direction = brdf.sample(sampler);
            let (response, density) = brdf.evaluate(direction);
            if density <= 0.0 {
                return;
            }
            throughput *= response / density;
            if bounce > 0 && !survives(&mut throughput, sampler) {
                return;
            }
            let Some((hit, surface)) =
                self.pick(Sender::Surface(at.origin), direction, &mut throughput, sampler)
            else {
                return note(light(Origin::Sky, direction, throughput * self.scene.sky_light(direction)));
            };
            // Glows are sampled as if they were bare, so what decals add or hide is found only by this ray.
            let emission = surface.bare_emission(self.scene);
            if let Some(coat) = surface.coat {
                note(light(Origin::Effects, direction, throughput * (coat.emission - emission)));
            }
            if emission != Vec3::ZERO {
                let share =
                    share_against(density, self.lights.glow_density(at, hit.triangle, surface.position));
                note(light(Origin::Glow(hit.triangle), direction, throughput * emission * share));
            }
            let (side, brdf, is_behind) = self.pick_side(&surface, -direction, &mut throughput, sampler);
            (at, is_shared) = (side, takes_photons(surface.material) && !is_behind);
            note(Step::Bounce { triangle: hit.triangle, at: at.origin });
            self.follow_direct((at, is_shared), later.insert(brdf), throughput, sampler, note);
        }
    }
}

impl Materials for Tracer<'_> {
    fn mesh(&self) -> &Mesh {
        &self.scene.mesh
    }

    fn surface(&self, hit: &Hit, direction: Vec3) -> Surface<'_> {
        self.detailed(hit, direction)
    }

    fn brdf(&self, _: &Hit, surface: &Surface<'_>, to_viewer: Vec3) -> Brdf {
        Brdf::new(self.scene, surface, to_viewer)
    }
}

/// Russian roulette: ends weak paths at random, and strengthens the others to make up for them.
pub fn survives(throughput: &mut Vec3, sampler: &mut Sampler) -> bool {
    /// Paths stronger than this nearly always go on. Dark rooms are lit by late bounces, so it is low.
    const WEAK: f32 = 0.25;
    /// Even a white closed room has to end its paths.
    const MAX_CHANCE: f32 = 0.99;
    let chance = (throughput.max_element() / WEAK).min(MAX_CHANCE);
    *throughput /= chance;
    sampler.number() < chance && throughput.is_finite()
}
