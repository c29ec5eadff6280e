//! The steps of a bake.

use std::ops::Range;

use super::budget::{Budget, path_counts};
use super::chunks::Chunks;
use super::filter::{FINAL_STEPS, ROUGH_STEPS};
use super::fingerprint::hash_triangles;
use super::gather::{Bounce, Estimate, Gatherer};
use super::irradiance::PackedIrradiance;
use super::patches::Patches;
use super::refine::{refinable_sites, refine};
use super::sites::SiteMesh;
use super::survey::Survey;
use super::tessellate::Tessellator;
use super::{BakeOptions, METHOD};
use crate::Cache;
use crate::color::luminance;
use crate::scene::{Bounds, Mesh, Scene};
use crate::trace::rays::Rays;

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
    let (sky_level, family) = (sky_level(scene), family(&scene.name));
    let survey_entry = format!(
        "surveys/{}",
        blake3::hash(format!("{METHOD} {family:?} {:?}", options.vertex_budget).as_bytes())
    );
    let triangles = hash_triangles(scene);
    let (rays, survey) = rayon::join(|| Rays::new(scene), || Survey::new(cache, &survey_entry, &triangles));
    let max_vertices = scene.mesh.positions.len() + options.vertex_budget_for(scene.mesh.triangles.len());
    let (mut mesh, spacing_m) = coarse_mesh(&rays, &survey, &triangles, max_vertices);
    let gatherer = Gatherer::new(scene, &mesh, sky_level);
    let context = format!("{METHOD} {family:?} {options:?} {sky_level}");
    let chunks = Chunks::new(cache, &gatherer, &rays, &triangles, &mesh, spacing_m, &context);
    drop(triangles);
    // Measures the sites that have no estimate yet.
    let measure = |pass: usize, mesh: &SiteMesh, samples: &[u32], bounces, estimates: &mut Vec<Estimate>| {
        let (Range { start, end }, sites) = (&STAGES[pass], &mesh.sites[estimates.len()..]);
        chunks.measure(pass, (sites, samples), bounces, estimates, &|share| {
            progress(start + (end - start) * share)
        });
    };

    let (areas, mut estimates) = (mesh.areas(), Vec::new());
    measure(0, &mesh, &path_counts(&areas, options.samples, spacing_m), None, &mut estimates);
    let mut patches = Patches::new(&mesh, |a, b| !mesh.covers[a].parts_from(mesh.covers[b]));
    let (noisiness, bounces) = study_paths(&mesh, &patches, &estimates, sky_level);
    let mut budget = Budget::new(&mesh, &patches, &areas, &estimates, &noisiness, options.samples, spacing_m);
    drop(noisiness);

    patches = budget.patches(&mesh);
    estimates.clear();
    measure(1, &mesh, &budget.counts(&patches, &areas, 0), Some(&bounces), &mut estimates);
    drop(areas);
    for pass in 2..STAGES.len() {
        let levels = patches.filter(&mesh, &estimates, Some(&refinable_sites(&mesh)), |batch| {
            batch.neighbours.levels(&batch.estimates, sky_level)
        });
        // The earlier rounds leave half of what remains, for the places that need still finer edges.
        let allowance =
            (max_vertices - mesh.mesh.positions.len()) / if pass + 1 < STAGES.len() { 2 } else { 1 };
        let parents = refine(&mut mesh, &levels, allowance, &rays, &survey);
        drop(levels);
        if parents.is_empty() {
            break;
        }
        budget.extend(&mesh, &parents);
        patches = budget.patches(&mesh);
        let samples = budget.counts(&patches, &mesh.areas(), estimates.len());
        measure(pass, &mesh, &samples, Some(&bounces), &mut estimates);
    }

    survey.store(cache, &survey_entry);
    drop((chunks, bounces));
    drop((gatherer, rays));
    let light: Vec<PackedIrradiance> = patches.filter(&mesh, &estimates, None, |batch| {
        let light = batch.neighbours.denoise(&batch.estimates, sky_level, FINAL_STEPS);
        light
            .iter()
            .zip(batch.sites)
            .map(|(light, &site)| light.pack(mesh.sites[site as usize].normal))
            .collect()
    });
    let light =
        mesh.sites_of.iter().map(|&[front, back]| [light[front as usize], light[back as usize]]).collect();
    (mesh.mesh, light)
}

/// How noisy the whole paths are around each site, and the later bounces that they give.
fn study_paths(
    mesh: &SiteMesh,
    patches: &Patches,
    paths: &[Estimate],
    sky_level: f32,
) -> (Vec<Option<f32>>, Vec<Bounce>) {
    let both = patches.filter(mesh, paths, None, |batch| {
        let light = batch.neighbours.denoise(&batch.estimates, sky_level, ROUGH_STEPS);
        let bounces = light.iter().map(|light| Bounce { lamps: light.lamps, sky: light.sky });
        batch.neighbours.noisiness(&batch.estimates, sky_level).into_iter().zip(bounces).collect()
    });
    both.into_iter().unzip()
}

/// What a scene's name keeps through edits: a file's name without its folder, or a built-in scene's
/// without its options. Only scenes of one family take over each other's chunks.
fn family(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().and_then(|file| file.split(':').next()).unwrap_or(name)
}

/// The mesh before any light is known, and its spacing. It leaves part of the budget for refining.
fn coarse_mesh(
    rays: &Rays<&Scene>,
    survey: &Survey,
    triangles: &[(Bounds, u64)],
    max_vertices: usize,
) -> (SiteMesh, f32) {
    let scene = rays.scene();
    let tessellator = Tessellator::new(scene, rays, survey, triangles);
    let mut allowance = (max_vertices - scene.mesh.positions.len()) * 2 / 3;
    // What the cuts cost is only known once they are made. The last resort adds nothing.
    let mut may_split = true;
    loop {
        let tessellation = tessellator.tessellate(allowance);
        let spacing_m = tessellation.spacing_m;
        let mesh = SiteMesh::new(tessellation, rays, survey, may_split);
        if mesh.mesh.positions.len() <= max_vertices || !may_split {
            return (mesh, spacing_m);
        }
        may_split = allowance > 0;
        allowance /= 4;
    }
}
