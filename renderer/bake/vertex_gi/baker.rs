//! The steps of a bake.

use std::ops::Range;

use super::budget::{Budget, path_requests};
use super::chunks::{Chunks, Request};
use super::filter::{FINAL_STEPS, Neighbours, ROUGH_STEPS};
use super::gather::Gatherer;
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
    let context = format!("{METHOD} {:?} {options:?} {sky_level}", family(&scene.name));
    let chunks = Chunks::new(cache, &gatherer, &rays, &coarse, spacing_m, &context);
    let measure = |pass: usize, requests: &[Request], bounces| {
        let Range { start, end } = STAGES[pass];
        chunks.measure(pass, requests, bounces, &|share| progress(start + (end - start) * share))
    };

    let paths = measure(0, &path_requests(&coarse, options.samples, spacing_m), None);
    let mut neighbours = Neighbours::new(&coarse, |a, b| !coarse.covers[a].parts_from(coarse.covers[b]));
    let mut budget = Budget::new(&coarse, &neighbours, &paths, options.samples, spacing_m, sky_level);
    let bounces = neighbours.denoise(paths, sky_level, ROUGH_STEPS);

    neighbours = budget.neighbours(&coarse);
    let mut estimates = measure(1, &budget.requests(&coarse, &neighbours, 0), Some(&bounces));
    let mut mesh = coarse.clone();
    for pass in 2..STAGES.len() {
        let levels = neighbours.levels(&estimates, sky_level);
        // The earlier rounds leave half of what remains, for the places that need still finer edges.
        let allowance =
            (most_vertices - mesh.mesh.positions.len()) / if pass + 1 < STAGES.len() { 2 } else { 1 };
        let parents = refine(&mut mesh, &levels, allowance, &rays);
        if parents.is_empty() {
            break;
        }
        budget.extend(&mesh, &parents);
        neighbours = budget.neighbours(&mesh);
        let requests = budget.requests(&mesh, &neighbours, estimates.len());
        estimates.extend(measure(pass, &requests, Some(&bounces)));
    }

    // Denoising needs more memory than any other step.
    drop((chunks, bounces));
    drop(gatherer);
    drop((coarse, rays));
    let light = neighbours.denoise(estimates, sky_level, FINAL_STEPS);
    let pack = |site: u32| light[site as usize].pack(mesh.sites[site as usize].normal);
    let light = mesh.sites_of.iter().map(|sites| sites.map(pack)).collect();
    (mesh.mesh, light)
}

/// What a scene's name keeps through edits: a file's name without its folder, or a built-in scene's
/// without its options. Only scenes of one family take over each other's chunks.
fn family(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().and_then(|file| file.split(':').next()).unwrap_or(name)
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
