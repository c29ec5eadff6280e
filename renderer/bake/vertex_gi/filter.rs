//! Removes noise by letting light diffuse between neighbouring sites, never across a wall or a crease.

use glam::DVec2;
use rayon::prelude::*;

use super::gather::Estimate;
use super::irradiance::Irradiance;

/// A site's own variance is too noisy to steer by, so it is averaged over this many rings of neighbours.
const POOLING_RINGS: usize = 4;
/// Differences of this many standard deviations are taken to be half real, and diffuse less.
const EDGE_DEVIATIONS: f32 = 3.0;
/// Diffusion stops once the noise is below this share of the light, where it cannot be seen.
const SMOOTH_ENOUGH: f32 = 0.01;
/// Diffusion on a plane averages over an area that grows by about this many sites per full exchange.
const WORTH_PER_STEP: f32 = 6.0;
/// Steps of diffusion for light that only guides the bake or bounces again, and for the light that is kept.
pub const ROUGH_STEPS: usize = 3;
pub const FINAL_STEPS: usize = 12;
/// Fewer sites than this are not worth sharing between threads.
pub const MIN_TASK: usize = 4096;

/// Which sites are joined by an edge.
pub struct Neighbours {
    starts: Vec<u32>,
    sites: Vec<u32>,
}

/// A site's brightness, and what is known of its noise.
#[derive(Clone, Copy, Default)]
pub struct Level {
    pub mean: f32,
    pub variance: f32,
    /// How many independent estimates it is worth.
    worth: f32,
    /// The weight that it can exchange with each neighbour without overshooting.
    capacity: f32,
}

impl Level {
    /// What two neighbours exchange in a step: nothing if both are exact, and little across a real edge.
    #[inline]
    fn exchange(&self, other: &Self) -> f32 {
        let variance = self.variance + other.variance;
        let surprise = (self.mean - other.mean).powi(2) / (variance * EDGE_DEVIATIONS.powi(2));
        if variance.is_normal() {
            self.capacity.min(other.capacity) / (1.0 + surprise * surprise)
        } else {
            0.0
        }
    }
}

impl Neighbours {
    /// Joins `count` sites along `edges`, which may repeat.
    pub fn new(count: usize, edges: &[[u32; 2]]) -> Self {
        let mut ends = vec![0; count + 1];
        edges.as_flattened().iter().for_each(|&site| ends[site as usize + 1] += 1);
        (1..ends.len()).for_each(|site| ends[site] += ends[site - 1]);
        let mut repeated = vec![0; ends[count]];
        for &[a, b] in edges {
            for (site, other) in [(a as usize, b), (b as usize, a)] {
                repeated[ends[site]] = other;
                ends[site] += 1;
            }
        }
        let mut neighbours = Self { starts: vec![0], sites: Vec::with_capacity(repeated.len()) };
        let mut start = 0;
        for &end in &ends[..count] {
            repeated[start..end].sort_unstable();
            neighbours.sites.extend(repeated[start..end].chunk_by(|a, b| a == b).map(|same| same[0]));
            neighbours.starts.push(neighbours.sites.len() as u32);
            start = end;
        }
        neighbours
    }

    fn all(&self) -> impl IndexedParallelIterator<Item = usize> + use<> {
        (0..self.starts.len() - 1).into_par_iter().with_min_len(MIN_TASK)
    }

    #[inline]
    fn of(&self, site: usize) -> impl ExactSizeIterator<Item = usize> {
        self.sites[self.starts[site] as usize..self.starts[site + 1] as usize]
            .iter()
            .map(|&other| other as usize)
    }

    /// The variance of one sample around each site, relative to the square of the light there. It is
    /// unknown where no sample found any light.
    pub fn noisiness(&self, estimates: &[Estimate], sky_level: f32) -> Vec<Option<f32>> {
        let moments = |Estimate { light, deviation, samples }: &Estimate| {
            DVec2::new(light.level(sky_level).into(), f64::from(*deviation).powi(2) * f64::from(*samples))
        };
        let (mut pooled, mut next): (Vec<DVec2>, _) = (estimates.iter().map(moments).collect(), Vec::new());
        for _ in 0..POOLING_RINGS {
            let mean = |site: usize| {
                self.of(site).fold(pooled[site], |sum, other| sum + pooled[other])
                    / (self.of(site).len() + 1) as f64
            };
            self.all().map(mean).collect_into_vec(&mut next);
            std::mem::swap(&mut pooled, &mut next);
        }
        pooled
            .iter()
            .map(|moments| (moments.x > 0.0).then(|| (moments.y / moments.x.powi(2)) as f32))
            .collect()
    }

    /// Each site's brightness, smoothed just enough to tell an edge from noise.
    pub fn levels(&self, estimates: &[Estimate], sky_level: f32) -> Vec<Level> {
        let noisiness = self.noisiness(estimates, sky_level);
        let means: Vec<f32> = estimates.iter().map(|estimate| estimate.light.level(sky_level)).collect();
        let start = |site: usize| {
            let (samples, count) = (estimates[site].samples as f32, (self.of(site).len() + 1) as f32);
            let typical = self.of(site).fold(means[site], |sum, other| sum + means[other]) / count;
            let pooled = noisiness[site].unwrap_or(0.0) * typical * typical / samples;
            let variance = pooled.max(estimates[site].deviation.powi(2));
            Level { mean: means[site], variance, worth: 1.0, capacity: samples / (count + 1.0) }
        };
        let (mut now, mut next): (Vec<Level>, _) = (self.all().map(start).collect(), Vec::new());
        for _ in 0..ROUGH_STEPS {
            let step = |site: usize| {
                let (own, per_sample) = (now[site], 1.0 / estimates[site].samples as f32);
                let (mut mean, mut worth) = (own.mean, own.worth);
                for other in self.of(site).map(|other| &now[other]) {
                    let share = own.exchange(other) * per_sample;
                    mean += (other.mean - own.mean) * share;
                    worth += WORTH_PER_STEP * share;
                }
                Level { mean, worth, variance: own.variance * own.worth / worth, ..own }
            };
            self.all().map(step).collect_into_vec(&mut next);
            std::mem::swap(&mut now, &mut next);
        }
        now
    }

    /// The light without its noise. What one site loses its neighbour gains, weighted by their samples, so
    /// a rare bright sample is spread out and not lost.
    ///
    /// Diffusion also flattens real gradients, most of all at a patch's rim. What it took away is therefore
    /// diffused too and added back (Tukey's twicing): noise averages out of that, and gradients do not.
    pub fn denoise(&self, estimates: &[Estimate], sky_level: f32, steps: usize) -> Vec<Irradiance> {
        let levels = self.levels(estimates, sky_level);
        let shares_of = |site: usize| {
            let (own, levels, per_sample) = (levels[site], &levels, 1.0 / estimates[site].samples as f32);
            self.of(site).map(move |other| {
                let other = &levels[other];
                let variance = (own.variance * own.worth).midpoint(other.variance * other.worth);
                let worth_wanted = variance / (SMOOTH_ENOUGH * own.mean.midpoint(other.mean)).powi(2);
                let need = (worth_wanted - 1.0) / (WORTH_PER_STEP * steps as f32);
                if need > 0.0 { need.min(1.0) * own.exchange(other) * per_sample } else { 0.0 }
            })
        };
        let shares: Vec<f32> = self.all().flat_map_iter(shares_of).collect();
        let noisy: Vec<Irradiance> = estimates.iter().map(|estimate| estimate.light).collect();
        let blurred = self.diffuse(noisy.clone(), &shares, steps);
        let lost = noisy.into_iter().zip(&blurred).map(|(noisy, &blurred)| noisy + blurred * -1.0).collect();
        self.diffuse(lost, &shares, steps)
            .into_iter()
            .zip(blurred)
            .map(|(lost, blurred)| blurred.corrected_by(lost))
            .collect()
    }

    /// `shares` holds what each site takes from each of its neighbours in a step.
    fn diffuse(&self, mut now: Vec<Irradiance>, shares: &[f32], steps: usize) -> Vec<Irradiance> {
        let mut next = now.clone();
        for _ in 0..steps {
            next.par_iter_mut()
                .with_min_len(MIN_TASK)
                .enumerate()
                .filter(|(site, _)| self.of(*site).len() > 0)
                .for_each(|(site, light)| {
                    let (mut gained, mut kept) = (Irradiance::default(), 1.0);
                    for (other, &share) in self.of(site).zip(&shares[self.starts[site] as usize..]) {
                        gained = gained + now[other] * share;
                        kept -= share;
                    }
                    *light = gained + now[site] * kept;
                });
            std::mem::swap(&mut now, &mut next);
        }
        now
    }
}
