//! Removes noise by letting light diffuse between neighbouring sites, never across a wall or a crease.

use glam::DVec2;
use rayon::prelude::*;

use super::gather::Estimate;
use super::irradiance::Irradiance;
use super::sites::{Groups, SiteMesh};

/// A site's own variance is too noisy to steer by, so it is averaged over this many rings of neighbours.
const POOLING_RINGS: usize = 4;
/// Differences of this many standard deviations are taken to be half real, and diffuse less.
const EDGE_DEVIATIONS: f32 = 3.0;
/// Diffusion slows down once the noise is below this share of the light, where it cannot be seen.
const SMOOTH_ENOUGH: f32 = 0.01;

/// Which sites are joined by an edge.
pub struct Neighbours {
    starts: Vec<u32>,
    sites: Vec<u32>,
}

/// Filtered light, and what is known of its noise.
pub struct Filtered {
    pub light: Vec<Irradiance>,
    /// Each site's level and the variance that is left in it.
    pub levels: Vec<(f32, f32)>,
}

impl Neighbours {
    pub fn new(mesh: &SiteMesh) -> Self {
        let faces =
            || (0..mesh.sources.len()).flat_map(|triangle| [0, 1].map(|side| mesh.sites_at(triangle, side)));
        let mut ends = vec![0; mesh.sites.len() + 1];
        faces().flatten().for_each(|site| ends[site + 1] += 2);
        (1..ends.len()).for_each(|site| ends[site] += ends[site - 1]);
        let mut repeated = vec![0; ends[mesh.sites.len()]];
        for [a, b, c] in faces() {
            for (site, others) in [(a, [b, c]), (b, [c, a]), (c, [a, b])] {
                repeated[ends[site]..][..2].copy_from_slice(&others.map(|other| other as u32));
                ends[site] += 2;
            }
        }
        let mut neighbours = Self { starts: vec![0], sites: Vec::with_capacity(repeated.len() / 2) };
        let mut start = 0;
        for &end in &ends[..mesh.sites.len()] {
            repeated[start..end].sort_unstable();
            neighbours.sites.extend(repeated[start..end].chunk_by(|a, b| a == b).map(|same| same[0]));
            neighbours.starts.push(neighbours.sites.len() as u32);
            start = end;
        }
        neighbours
    }

    fn of(&self, site: usize) -> impl ExactSizeIterator<Item = usize> {
        self.sites[self.starts[site] as usize..self.starts[site + 1] as usize]
            .iter()
            .map(|&other| other as usize)
    }

    /// Each site's share of the area of the connected patch that it is on.
    pub fn shares_of_patch(&self, areas: &[f32]) -> Vec<f32> {
        let mut patches = Groups::new(areas.len());
        (0..areas.len()).for_each(|site| self.of(site).for_each(|other| patches.join(site, other)));
        let mut totals = vec![f32::MIN_POSITIVE; areas.len()];
        (0..areas.len()).for_each(|site| totals[patches.root(site)] += areas[site]);
        (0..areas.len()).map(|site| areas[site] / totals[patches.root(site)]).collect()
    }

    /// The variance of one sample around each site, relative to the square of the light there.
    pub fn noisiness(&self, estimates: &[Estimate], sky_level: f32) -> Vec<f32> {
        let moments = |Estimate { light, deviation, samples }: &Estimate| {
            DVec2::new(light.level(sky_level).into(), f64::from(*deviation).powi(2) * f64::from(*samples))
        };
        let mut pooled: Vec<DVec2> = estimates.iter().map(moments).collect();
        for _ in 0..POOLING_RINGS {
            let mean = |site: usize| {
                self.of(site).fold(pooled[site], |sum, other| sum + pooled[other])
                    / (self.of(site).len() + 1) as f64
            };
            pooled = (0..pooled.len()).into_par_iter().map(mean).collect();
        }
        pooled
            .iter()
            .map(|moments| if moments.x > 0.0 { (moments.y / moments.x.powi(2)) as f32 } else { 0.0 })
            .collect()
    }

    /// Diffuses light for some `steps`. What one site loses its neighbour gains, weighted by their
    /// samples, so a rare bright sample is spread out and not lost.
    pub fn filter(&self, estimates: &[Estimate], sky_level: f32, steps: usize) -> Filtered {
        /// What diffusion needs to know of a site.
        #[derive(Clone, Copy)]
        struct State {
            level: f32,
            /// The variance before any filtering.
            variance: f32,
            /// How many independent estimates the site's light is now worth.
            worth: f32,
            /// The weight that it can exchange with each neighbour without overshooting.
            capacity: f32,
        }
        let noisiness = self.noisiness(estimates, sky_level);
        let mut now: Vec<(Irradiance, State)> = (0..estimates.len())
            .into_par_iter()
            .map(|site| {
                let Estimate { light, deviation, samples } = estimates[site];
                let around = self.of(site).map(|other| estimates[other].light.level(sky_level));
                let (level, count) = (light.level(sky_level), (self.of(site).len() + 1) as f32);
                let typical = (level + around.sum::<f32>()) / count;
                let variance =
                    (noisiness[site] * typical * typical / samples as f32).max(deviation * deviation);
                (light, State { level, variance, worth: 1.0, capacity: samples as f32 / (count + 1.0) })
            })
            .collect();
        let mut next = Vec::new();
        for _ in 0..steps {
            let step = |site: usize| {
                let (light, own) = now[site];
                let (mut gained, mut given) = (Irradiance::default(), 0.0);
                for (other_light, other) in self.of(site).map(|other| &now[other]) {
                    let variance = own.variance / own.worth + other.variance / other.worth;
                    if variance.is_normal() {
                        let surprise =
                            (own.level - other.level).powi(2) / (variance * EDGE_DEVIATIONS.powi(2));
                        let need =
                            (variance / (SMOOTH_ENOUGH * own.level.midpoint(other.level)).powi(2)).min(1.0);
                        let weight = need / (1.0 + surprise * surprise) * own.capacity.min(other.capacity);
                        gained = gained + *other_light * weight;
                        given += weight;
                    }
                }
                let per_sample = 1.0 / estimates[site].samples as f32;
                let light = light * (1.0 - given * per_sample) + gained * per_sample;
                (
                    light,
                    State {
                        level: light.level(sky_level),
                        worth: own.worth + WORTH_PER_STEP * given * per_sample,
                        ..own
                    },
                )
            };
            (0..now.len()).into_par_iter().map(step).collect_into_vec(&mut next);
            std::mem::swap(&mut now, &mut next);
        }
        let (light, levels) = now
            .into_iter()
            .map(|(light, state)| (light, (state.level, state.variance / state.worth)))
            .unzip();
        Filtered { light, levels }
    }
}

/// Diffusion on a plane averages over an area that grows by about this many sites per full exchange.
const WORTH_PER_STEP: f32 = 6.0;
