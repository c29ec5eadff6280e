//! The steps of a bake, and how many samples each site gets.

use std::ops::Range;

use super::chunks::{Chunks, Request};
use super::filter::Neighbours;
use super::gather::{BATCHES, Gatherer};
use super::irradiance::PackedIrradiance;
use super::refine::refine;
use super::sites::SiteMesh;
use super::tessellate::Tessellator;
use super::{BakeOptions, METHOD};
use crate::Cache;
use crate::bake::rays::Rays;
use crate::color::luminance;
use crate::scene::{Mesh, Scene};

/// The share of the progress bar for the whole paths, the gather, and the gather after each refinement.
const STAGES: [Range<f32>; 5] = [0.05..0.2, 0.2..0.6, 0.6..0.76, 0.76..0.88, 0.88..0.98];
/// Whole paths only supply later bounces, each of which is averaged again over many sites.
const PATHS_PER_SAMPLE: f32 = 0.25;
/// A site in a dense mesh takes fewer samples, down to this share, and borrows from its neighbours.
const LEAST_SHARE: f32 = 1.0 / 16.0;
/// A patch of sites that cannot borrow from any other takes at least this share between them.
const LEAST_PATCH_SHARE: f32 = 0.5;
/// The range of the factor by which noise changes a site's samples.
const LEAST_EFFORT: f32 = 0.25;
const MOST_EFFORT: f32 = 32.0;
/// Noisy sites only take more than the usual samples while the scene needs fewer than this many usual
/// sites would. So a small scene with hard light is smooth, and a large one takes a predictable time.
const SPARE_SITES: f32 = 40_000.0;
/// Steps of diffusion for light that only guides the bake, and for the light that is kept.
const ROUGH_STEPS: usize = 3;
const FINAL_STEPS: usize = 16;

/// The sky's luminance to the nearest power of four. The sky steers samples and vertices to where they
/// matter; being this coarse, it can change a good deal before the same scene is baked again.
pub fn sky_level(scene: &Scene) -> f32 {
    ((luminance(scene.sky).max(0.0).log2() / 2.0).round() * 2.0).exp2()
}

/// The tessellated mesh, and the light on the front and back of each of its vertices.
pub fn bake(
    scene: &Scene,
    options: &BakeOptions,
    cache: &Cache,
    progress: &(dyn Fn(f32) + Sync),
) -> (Mesh, Vec<[PackedIrradiance; 2]>) {
    let (rays, sky_level) = (Rays::new(scene), sky_level(scene));
    let most_vertices = scene.mesh.positions.len() + options.vertex_budget as usize;
    let (coarse, spacing_m) = coarse_mesh(scene, &rays, most_vertices);
    let gatherer = Gatherer::new(scene, &coarse, sky_level);
    let context = format!("{METHOD} {:?} {options:?} {sky_level}", scene.name);
    let chunks = Chunks::new(cache, &gatherer, &rays, &coarse.sites, spacing_m, &context);
    let measure = |pass: usize, requests: &[Request], bounces| {
        let Range { start, end } = STAGES[pass];
        chunks.measure(pass, requests, bounces, &|share| progress(start + (end - start) * share))
    };
    let budget = Budget { samples: options.samples as f32, spacing_m };

    let mut neighbours = Neighbours::new(&coarse);
    let shares = budget.shares(&coarse, &neighbours);
    let paths = measure(0, &budget.requests(&coarse, 0, |site| shares[site] * PATHS_PER_SAMPLE), None);
    let bounces = neighbours.filter(&paths, sky_level, ROUGH_STEPS).light;
    let mut efforts = efforts(neighbours.noisiness(&paths, sky_level), &shares);
    drop(paths);

    let mut estimates =
        measure(1, &budget.requests(&coarse, 0, |site| shares[site] * efforts[site]), Some(&bounces));
    let mut mesh = coarse.clone();
    for pass in 2..STAGES.len() {
        let levels = neighbours.filter(&estimates, sky_level, ROUGH_STEPS).levels;
        // The earlier rounds leave half of what remains, for the places that need still finer edges.
        let allowance =
            (most_vertices - mesh.mesh.positions.len()) / if pass + 1 < STAGES.len() { 2 } else { 1 };
        let parents = refine(&mut mesh, &levels, allowance, &rays);
        if parents.is_empty() {
            break;
        }
        for [a, b] in parents {
            efforts.push(efforts[a as usize].max(efforts[b as usize]));
        }
        neighbours = Neighbours::new(&mesh);
        let shares = budget.shares(&mesh, &neighbours);
        let requests = budget.requests(&mesh, estimates.len(), |site| shares[site] * efforts[site]);
        estimates.extend(measure(pass, &requests, Some(&bounces)));
    }

    let light = neighbours.filter(&estimates, sky_level, FINAL_STEPS).light;
    let pack = |site: u32| light[site as usize].pack(mesh.sites[site as usize].normal);
    let light = mesh.sites_of.iter().map(|sites| sites.map(pack)).collect();
    (mesh.mesh, light)
}

/// The mesh before any light is known, and its spacing. It leaves part of the budget for refining.
fn coarse_mesh(scene: &Scene, rays: &Rays<&Scene>, most_vertices: usize) -> (SiteMesh, f32) {
    let tessellator = Tessellator::new(scene, rays);
    let mut allowance = (most_vertices - scene.mesh.positions.len()) * 2 / 3;
    // What the cuts cost is only known once they are made. The last resort adds nothing.
    let mut may_split = true;
    loop {
        let tessellation = tessellator.tessellate(allowance);
        let spacing_m = tessellation.spacing_m;
        let mesh = SiteMesh::new(tessellation, rays, may_split);
        if mesh.mesh.positions.len() <= most_vertices || !may_split {
            return (mesh, spacing_m);
        }
        may_split = allowance > 0;
        allowance /= 4;
    }
}

/// Turns each site's noisiness into a factor on its samples.
fn efforts(noisiness: Vec<f32>, shares: &[f32]) -> Vec<f32> {
    let total =
        |most: f32| noisiness.iter().zip(shares).map(|(noise, share)| noise.min(most) * share).sum::<f32>();
    let mut most = MOST_EFFORT;
    while most > 1.0 && total(most) > SPARE_SITES {
        most /= 2.0;
    }
    noisiness.into_iter().map(|noise| noise.max(LEAST_EFFORT).min(most)).collect()
}

struct Budget {
    samples: f32,
    spacing_m: f32,
}

impl Budget {
    /// The share of the usual samples that each site's area earns it.
    fn shares(&self, mesh: &SiteMesh, neighbours: &Neighbours) -> Vec<f32> {
        let areas = mesh.areas();
        let share = |(area, of_patch): (&f32, f32)| {
            (area.sqrt() / self.spacing_m).max(of_patch * LEAST_PATCH_SHARE).clamp(LEAST_SHARE, 1.0)
        };
        areas.iter().zip(neighbours.shares_of_patch(&areas)).map(share).collect()
    }

    /// Requests for the sites from `first` on. Powers of two stratify best, and survive small edits.
    fn requests(&self, mesh: &SiteMesh, first: usize, factor: impl Fn(usize) -> f32) -> Vec<Request> {
        /// More than anyone waits for, and few enough to count.
        const MOST_DOUBLINGS: f32 = 24.0;
        let samples =
            |site| BATCHES.max(1 << (self.samples * factor(site)).log2().round().min(MOST_DOUBLINGS) as u32);
        (first..mesh.sites.len()).map(|site| (mesh.sites[site], samples(site))).collect()
    }
}
