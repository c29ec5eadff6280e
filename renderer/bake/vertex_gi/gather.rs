//! Measures the indirect light at a site. Every surface reflects its albedo diffusely.

use std::f32::consts::FRAC_1_PI;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rayon::prelude::*;

use super::irradiance::Irradiance;
use super::sites::SiteMesh;
use crate::scene::{Mesh, Scene};
use crate::trace::lights::{Lights, Materials, Receiver, share_against, takes_photons};
use crate::trace::path_tracer::{Brdf, Reflectance, Surface, survives};
use crate::trace::rays::{Hit, Rays};
use crate::trace::sampler::{Sampler, cosine_direction};

/// Samples are taken in this many stratified batches. Their spread gives the variance that is left after
/// stratification, which the spread of single samples would overstate.
const BATCHES: u32 = 8;
/// Two samples are the fewest that have a spread.
pub const MIN_SAMPLES: u32 = 2;

/// Half of all sites face the inside of a solid. A path that has met only unlit back faces up to this
/// bounce is probably in one, and seldom goes on. That adds noise in a room modelled inside out, but no bias.
const TRAPPED_BOUNCE: u32 = 1;
const TRAPPED_SURVIVAL: f32 = 0.125;

/// The mean of some samples.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Estimate {
    pub light: Irradiance,
    /// The standard deviation of the light's level.
    pub deviation: f32,
    pub samples: u32,
}

/// What a path reads where it ends: an [`Irradiance`] without its directions.
#[derive(Clone, Copy, Default)]
pub struct Bounce {
    pub lamps: Vec3,
    pub sky: Vec3,
}

pub struct Gatherer<'a> {
    /// A copy of the mesh as it was before refining, with its [`SiteMesh::sources`] and [`SiteMesh::sites_of`].
    mesh: Mesh,
    sources: Vec<u32>,
    sites_of: Vec<[u32; 2]>,
    rays: Rays<&'a Scene>,
    lights: Lights,
    albedos: Vec<Vec3>,
    sky_level: f32,
}

impl<'a> Gatherer<'a> {
    /// Noise is judged under a sky of `sky_level` cd/m².
    pub fn new(scene: &'a Scene, mesh: &SiteMesh, sky_level: f32) -> Self {
        let albedos =
            || (0..mesh.sources.len()).into_par_iter().map(|at| mean_albedo(scene, &mesh.mesh, at)).collect();
        let (rays, albedos) = rayon::join(|| Rays::over(scene, &mesh.mesh), albedos);
        let (mesh, sources, sites_of) = (mesh.mesh.clone(), mesh.sources.clone(), mesh.sites_of.clone());
        Self { mesh, sources, sites_of, lights: Lights::new(&rays), rays, albedos, sky_level }
    }

    /// Takes `samples`, a power of two. With the light at this mesh's sites as `bounces`, a
    /// path ends at the first surface and reads the rest from there; without, it is followed to its end.
    pub fn estimate(&self, site: Receiver, seed: u32, samples: u32, bounces: Option<&[Bounce]>) -> Estimate {
        let count = BATCHES.min(samples);
        let (size, mut batches) = (samples / count, [Irradiance::default(); BATCHES as usize]);
        for index in 0..samples {
            let batch = &mut batches[(index / size) as usize];
            *batch =
                *batch + self.sample(site, &mut Sampler::new(seed, index), bounces) * (1.0 / size as f32);
        }
        let batches = &batches[..count as usize];
        let light =
            batches.iter().fold(Irradiance::default(), |sum, &batch| sum + batch) * (1.0 / count as f32);
        let error = |batch: &Irradiance| f64::from(batch.level(self.sky_level) - light.level(self.sky_level));
        let variance =
            batches.iter().map(|batch| error(batch).powi(2)).sum::<f64>() / f64::from(count * (count - 1));
        Estimate { light, deviation: variance.sqrt() as f32, samples }
    }

    fn sample(&self, site: Receiver, sampler: &mut Sampler, bounces: Option<&[Bounce]>) -> Irradiance {
        let scene = self.rays.scene();
        let first_direction = cosine_direction(site.normal, sampler.pair());
        let (mut at, mut direction) = (site, first_direction);
        let (mut lamps, mut sky, mut throughput) = (Vec3::ZERO, Vec3::ZERO, Vec3::ONE);
        let glow = self.glow(site, sampler);
        let mut from_fixtures = Irradiance::default();
        self.lights.fixtures.sample((&self.rays, self), (site, false), sampler, |_, from, lux| {
            let light = lux * (from.dot(site.normal) * FRAC_1_PI);
            from_fixtures = from_fixtures + Irradiance::sample(light, Vec3::ZERO, from, site.normal);
        });
        // What makes up for the paths that were dropped as trapped, and whether this one still looks it.
        let (mut boost, mut looks_trapped) = (1.0, glow.is_none());
        for bounce in 0.. {
            let Some((hit, surface)) =
                self.rays.next_stop(&self.mesh, at.origin, direction, &mut throughput, sampler)
            else {
                sky += throughput * boost * scene.sky_share(direction);
                break;
            };
            if surface.material.glows_on(surface.is_front) && surface.material.emission != Vec3::ZERO {
                let rival =
                    self.lights.glow_density(at, self.sources[hit.triangle] as usize, surface.position);
                lamps += throughput
                    * boost
                    * surface.emission(scene)
                    * share_against(direction.dot(at.normal) * FRAC_1_PI, rival);
            }
            let thin = (surface.material.diffuse_transmission > 0.0)
                .then(|| Reflectance::new(scene, surface.material, &surface.lookup));
            let behind = thin.filter(|thin| thin.picks_behind(&mut throughput, sampler));
            at = if behind.is_some() { surface.behind() } else { surface.receiver };
            throughput *= behind.map_or(self.albedos[hit.triangle], |thin| thin.transmitted);
            let lambert = |to_light: Vec3, lux: Vec3| lux * (to_light.dot(at.normal) * FRAC_1_PI);
            let receiver = (at, takes_photons(surface.material) && behind.is_none());
            lamps += throughput * boost * self.lights.one_lamp(&self.rays, receiver, sampler, lambert);
            // A site near a fixture has all of its light, and some of that has been counted.
            if let Some(bounces) = bounces.filter(|_| !self.lights.fixtures.may_reach(at.origin)) {
                for (corner, vertex) in self.mesh.triangles[hit.triangle].into_iter().enumerate() {
                    let site = self.sites_of[vertex as usize]
                        [usize::from(surface.is_front == behind.is_some())]
                        as usize;
                    lamps += throughput * bounces[site].lamps * hit.weights[corner];
                    sky += throughput * bounces[site].sky * hit.weights[corner];
                }
                break;
            }
            let receive = |_, from: Vec3, lux: Vec3| lamps += throughput * boost * lambert(from, lux);
            self.lights.fixtures.sample((&self.rays, self), receiver, sampler, receive);
            looks_trapped &= !surface.is_front && behind.is_none() && lamps == Vec3::ZERO;
            if looks_trapped && bounce == TRAPPED_BOUNCE {
                if sampler.number() >= TRAPPED_SURVIVAL {
                    break;
                }
                boost = TRAPPED_SURVIVAL.recip();
            }
            if !survives(&mut throughput, sampler) {
                break;
            }
            direction = cosine_direction(at.normal, sampler.pair());
            lamps += throughput * boost * self.glow(at, sampler).map_or(Vec3::ZERO, |(light, _)| light);
        }
        let along_path = Irradiance::sample(lamps, sky, first_direction, site.normal) + from_fixtures;
        glow.map_or(along_path, |(light, from)| {
            along_path + Irradiance::sample(light, Vec3::ZERO, from, site.normal)
        })
    }

    /// The share of irradiance / π that is found by aiming at glowing triangles, and its direction.
    fn glow(&self, at: Receiver, sampler: &mut Sampler) -> Option<(Vec3, Vec3)> {
        let glow = self.lights.one_glow(&self.rays, at, sampler)?;
        let lambert = glow.direction.dot(at.normal) * FRAC_1_PI;
        Some((
            glow.radiance * (lambert * share_against(glow.density, lambert) / glow.density),
            glow.direction,
        ))
    }
}

impl Materials for Gatherer<'_> {
    fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    fn surface(&self, hit: &Hit, direction: Vec3) -> Surface<'_> {
        Surface::new(self.rays.scene(), &self.mesh, hit, direction)
    }

    fn brdf(&self, hit: &Hit, surface: &Surface<'_>, _: Vec3) -> Brdf {
        Brdf::lambert(surface.receiver.normal, self.albedos[hit.triangle])
    }
}

/// The albedo over a whole triangle. Texture detail within it would only add noise to bounced light.
fn mean_albedo(scene: &Scene, mesh: &Mesh, triangle: usize) -> Vec3 {
    /// The centres of the triangle's four quarters, in sixths.
    const CENTRES: [[f32; 3]; 4] = [[2.0, 2.0, 2.0], [4.0, 1.0, 1.0], [1.0, 4.0, 1.0], [1.0, 1.0, 4.0]];
    let material = &scene.materials[mesh.materials[triangle] as usize];
    if material.has_even_albedo() {
        return Reflectance::new(scene, material, &mesh.lookup(triangle, Vec3::X)).albedo().min(Vec3::ONE);
    }
    let width_m = (mesh.area_normal(triangle).length() / 4.0).sqrt();
    let albedo = |sixths: [f32; 3]| {
        Reflectance::new(scene, material, &mesh.blurred_lookup(triangle, Vec3::from(sixths) / 6.0, width_m))
            .albedo()
    };
    (CENTRES.map(albedo).iter().sum::<Vec3>() / 4.0).min(Vec3::ONE)
}
