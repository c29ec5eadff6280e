//! Light that leaves a lamp's fixture, found by paths from the lamp. Paths from the camera would seldom find the
//! bright surfaces right around it.
//!
//! Each short hop near the lamp belongs to the lamp's paths by a share, and to the camera's for the rest. The shares of
//! the ways to split one path add up to 1, so there is no bias.

use std::f32::consts::FRAC_1_PI;
use std::ops::Deref;

use glam::Vec3;

use super::Receiver;
use super::local::LocalLight;
use super::tree::{LightSource, LightTree};
use crate::color::luminance;
use crate::scene::{Bounds, Light, Material, Mesh, Scene};
use crate::trace::bvh::Bvh;
use crate::trace::path_tracer::{Brdf, Surface, survives};
use crate::trace::rays::{Hit, Rays};
use crate::trace::sampler::{Sampler, cosine_direction};

/// The longest hop of a lamp's path, in metres and as a share of the scene's size. Up to half of it, a hop is all its own.
const MAX_HOP_M: f32 = 0.5;
const MAX_HOP_SHARE: f32 = 0.1;
/// Those paths stay within this many of the longest hops from their lamp.
const ZONE_HOPS: f32 = 2.0;
/// A lamp is in a fixture if this share of its light lands within half of the longest hop.
const MIN_NEAR_SHARE: f32 = 0.1;
const TEST_RAYS: u32 = 32;
/// The share of bounces that ignore the material and its normal, so that every direction can be reached.
const COSINE_SHARE: f32 = 0.25;

/// What a tracer makes of the surfaces of its mesh.
pub trait Materials {
    fn mesh(&self) -> &Mesh;
    fn surface(&self, hit: &Hit, direction: Vec3) -> Surface<'_>;
    fn brdf(&self, hit: &Hit, surface: &Surface<'_>, to_viewer: Vec3) -> Brdf;
}

struct Enclosed {
    index: usize,
    light: Light,
    zone_m: f32,
}

impl LightSource for Enclosed {
    fn bounds(&self) -> Bounds {
        Bounds { min: self.light.position - self.zone_m, max: self.light.position + self.zone_m }
    }

    fn candela(&self) -> f32 {
        luminance(self.light.intensity)
    }

    fn weight(&self, point: Vec3, _: Vec3) -> f32 {
        self.candela() / (point.distance_squared(self.light.position) + self.zone_m.powi(2))
    }
}

pub struct Fixtures {
    lamps: LightTree<Enclosed>,
    zones: (Bvh, Vec<[u32; 4]>),
    max_hop_m: f32,
}

/// Whether a lamp's path may have a vertex on it. It passes the others as a shadow ray does.
pub fn takes_photons(material: &Material) -> bool {
    material.casts_shadow && !material.is_see_through()
}

impl Fixtures {
    pub fn max_hop_m(scene: &Scene) -> f32 {
        MAX_HOP_M.min(MAX_HOP_SHARE * scene.bounds.size().length())
    }

    pub fn encloses<S: Deref<Target = Scene>>(rays: &Rays<S>, light: &Light) -> bool {
        let reach_m = Self::max_hop_m(rays.scene()) / 2.0;
        let is_near = |index: &u32| {
            rays.is_blocked(light.position, light.photon_direction(Sampler::new(0, *index).pair()).0, reach_m)
        };
        light.is_shadowed_bulb()
            && (0..TEST_RAYS).filter(is_near).count() as f32 >= MIN_NEAR_SHARE * TEST_RAYS as f32
    }

    pub(super) fn new<'a>(scene: &Scene, enclosed: impl Iterator<Item = &'a LocalLight>) -> Self {
        let max_hop_m = Self::max_hop_m(scene);
        let lamps = LightTree::new(
            enclosed
                .map(|lamp| Enclosed {
                    index: lamp.index,
                    light: lamp.light.clone(),
                    zone_m: ZONE_HOPS * max_hop_m,
                })
                .collect(),
        );
        Self { zones: Bvh::new(lamps.sources().iter().map(Enclosed::bounds)), lamps, max_hop_m }
    }

    /// The share of a hop that belongs to a lamp's paths.
    pub fn share_of(&self, hop_m: f32) -> f32 {
        (2.0 - 2.0 * hop_m / self.max_hop_m).clamp(0.0, 1.0)
    }

    /// Whether a lamp's path may get to a point.
    pub fn may_reach(&self, point: Vec3) -> bool {
        let ((zones, leaves), mut is_reached) = (&self.zones, false);
        let reaches = |lamp: &Enclosed| lamp.light.position.distance(point) < lamp.zone_m;
        zones.within(&Bounds::around([point]), |leaf| {
            is_reached |= leaves[leaf].iter().any(|&at| reaches(&self.lamps.sources()[at as usize]))
        });
        is_reached
    }

    /// Gives `receive` one lamp's index, and the direction and the lux of what its path sends to a receiver, which on average
    /// is all. With `is_shared`, it leaves out the hops by which those paths would have gone on to it.
    pub fn sample<S: Deref<Target = Scene>>(
        &self,
        (rays, materials): (&Rays<S>, &impl Materials),
        (at, is_shared): (Receiver, bool),
        sampler: &mut Sampler,
        mut receive: impl FnMut(usize, Vec3, Vec3),
    ) {
        let pick = (!self.lamps.sources().is_empty())
            .then(|| self.lamps.pick(at.origin, at.normal, sampler.number()));
        let Some((Enclosed { index, light, zone_m }, chance)) = pick.flatten() else { return };
        let share = |from: Vec3, to: Vec3| {
            if to.distance(light.position) < *zone_m { self.share_of(from.distance(to)) } else { 0.0 }
        };
        let (mut direction, steradians) = light.photon_direction(sampler.pair());
        let (mut origin, mut lumens, mut throughput) = (light.position, None, Vec3::ONE);
        let is_target = |triangle: usize| {
            takes_photons(&rays.scene().materials[materials.mesh().materials[triangle] as usize])
        };
        while let Some(hit) = rays.nearest_of(origin, direction, self.max_hop_m, is_target) {
            let surface = materials.surface(&hit, direction);
            let (here, face) = (surface.receiver.origin, surface.face);
            let passed = if lumens.is_none() {
                rays.unshadowed(origin, here - origin, 1.0)
            } else {
                rays.passed(origin, here - origin, 1.0)
            };
            let lumens = *lumens.get_or_insert_with(|| light.candela_towards(here) * (steradians / chance));
            throughput *= passed * share(origin, here);
            // The material is asked as a path from the camera would ask it. This makes that into candela per lumen.
            let reflected = |towards: Vec3| {
                materials.brdf(&hit, &surface, towards).evaluate(-direction).0
                    * (face.dot(towards).max(0.0) / face.dot(-direction).max(1e-4))
            };
            let (to_receiver, distance_m) = (at.origin - here).normalize_and_length();
            let left = if is_shared { 1.0 - share(here, at.origin) } else { 1.0 };
            if left > 0.0 && face.dot(to_receiver) > 0.0 && at.normal.dot(to_receiver) < 0.0 {
                let candela =
                    lumens * throughput * reflected(to_receiver) * rays.passed(here, at.origin - here, 1.0);
                receive(*index, -to_receiver, candela * (left / distance_m.powi(2)));
            }
            let lobes = materials.brdf(&hit, &surface, -direction);
            let next = if sampler.number() < COSINE_SHARE {
                cosine_direction(face, sampler.pair())
            } else {
                lobes.sample(sampler)
            };
            let density = COSINE_SHARE * face.dot(next).max(0.0) * FRAC_1_PI
                + (1.0 - COSINE_SHARE) * lobes.evaluate(next).1;
            throughput *= reflected(next) / density;
            if !survives(&mut throughput, sampler) {
                break;
            }
            (origin, direction) = (here, next);
        }
    }
}
