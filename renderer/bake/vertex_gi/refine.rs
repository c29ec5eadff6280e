//! Halves the edges along which the light changes.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::filter::Level;
use super::sites::{SiteMesh, number};
use super::survey::Survey;
use super::tessellate::push_triangle;
use crate::scene::Scene;
use crate::trace::rays::Rays;

/// An edge is halved when its ends differ by this share of their sum.
const CONTRAST: f32 = 0.08;
/// The difference also has to be this many standard deviations, or noise would spend the budget.
const SIGNIFICANCE: f32 = 2.0;
/// Shorter edges and smaller triangles are left alone.
const MIN_LENGTH_M: f32 = 0.08;
const MIN_AREA_M2: f32 = 1e-3;

/// An edge by the welds of its ends, so that every triangle on it is split alike and no crack opens.
type Edge = [u32; 2];

/// Which sites end an edge that is long enough to halve. [`refine`] reads only their levels.
pub fn refinable_sites(mesh: &SiteMesh) -> Vec<bool> {
    let is_refinable = Vec::from_iter(mesh.sites.iter().map(|_| AtomicBool::new(false)));
    (0..mesh.sources.len()).into_par_iter().for_each(|triangle| {
        for site in long_edges(mesh, triangle).1.flatten().flat_map(|end| mesh.sites_of[end as usize]) {
            is_refinable[site as usize].store(true, Ordering::Relaxed);
        }
    });
    is_refinable.into_iter().map(AtomicBool::into_inner).collect()
}

/// Adds at most `allowance` vertices.
/// Returns the two sites that each new site lies between.
pub fn refine(
    mesh: &mut SiteMesh,
    levels: &[Level],
    allowance: usize,
    rays: &Rays<&Scene>,
    survey: &Survey,
) -> Vec<[u32; 2]> {
    let (wanted, first_weld) = (wanted(mesh, levels), mesh.welds.iter().max().map_or(0, |last| last + 1));
    let touched = triangles_at(mesh, &wanted, first_weld);
    let mut splitter = Splitter {
        marked: affordable(mesh, &touched, &wanted, allowance),
        first_weld,
        welds: FxHashMap::default(),
        vertices: FxHashMap::default(),
        sites: FxHashMap::default(),
    };
    let (triangles, materials) =
        (std::mem::take(&mut mesh.mesh.triangles), std::mem::take(&mut mesh.mesh.materials));
    let (sources, mut done) = (std::mem::take(&mut mesh.sources), 0);
    for at in touched.into_iter().chain([sources.len()]) {
        mesh.mesh.triangles.extend(&triangles[done..at]);
        mesh.mesh.materials.extend(&materials[done..at]);
        mesh.sources.extend(&sources[done..at]);
        if at < sources.len() {
            splitter.split(mesh, triangles[at], materials[at], sources[at]);
        }
        done = at + 1;
    }
    let mut parents = vec![[0; 2]; splitter.sites.len()];
    splitter.sites.iter().for_each(|(&between, &site)| parents[site as usize] = between);
    mesh.place_sites(mesh.sites.len() + parents.len(), rays, survey);
    parents
}

fn ordered([a, b]: [u32; 2]) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

fn edge_between(mesh: &SiteMesh, ends: [u32; 2]) -> Edge {
    ordered([mesh.welds[ends[0] as usize], mesh.welds[ends[1] as usize]])
}

fn edges_of([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

fn length_m(mesh: &SiteMesh, [from, to]: [u32; 2]) -> f32 {
    mesh.mesh.positions[from as usize].distance(mesh.mesh.positions[to as usize])
}

/// A triangle's area, and those of its edges that may be halved.
#[inline]
fn long_edges(mesh: &SiteMesh, triangle: usize) -> (f32, impl Iterator<Item = [u32; 2]>) {
    let (area, edges) = (mesh.mesh.area_normal(triangle).length(), edges_of(mesh.mesh.triangles[triangle]));
    (area, edges.into_iter().filter(move |&ends| area > MIN_AREA_M2 && length_m(mesh, ends) > MIN_LENGTH_M))
}

/// The edges worth halving, with those that misjudge the most area first.
fn wanted(mesh: &SiteMesh, levels: &[Level]) -> Vec<Edge> {
    let contrast = |[from, to]: [u32; 2], side: usize| {
        let level = |end: u32| levels[mesh.sites_of[end as usize][side] as usize];
        let (a, b) = (level(from), level(to));
        let difference = (a.mean - b.mean).abs();
        let is_real = difference > SIGNIFICANCE * (a.variance + b.variance).sqrt();
        if is_real { difference / (a.mean + b.mean) } else { 0.0 }
    };
    let wanted_of = |triangle: usize| {
        let (area, edges) = long_edges(mesh, triangle);
        edges.filter_map(move |ends| {
            let contrast = contrast(ends, 0).max(contrast(ends, 1));
            (contrast > CONTRAST).then(|| (contrast * area, edge_between(mesh, ends)))
        })
    };
    let mut wanted: Vec<_> = (0..mesh.sources.len()).into_par_iter().flat_map_iter(wanted_of).collect();
    wanted.par_sort_by(|a, b| b.0.total_cmp(&a.0));
    wanted.into_iter().map(|(_, edge)| edge).collect()
}

/// The triangles that may have one of `edges`, in order. All others are spared the hash tables.
fn triangles_at(mesh: &SiteMesh, edges: &[Edge], weld_count: u32) -> Vec<usize> {
    let mut is_end = vec![false; weld_count as usize];
    edges.as_flattened().iter().for_each(|&weld| is_end[weld as usize] = true);
    let is_end = |vertex: &&u32| is_end[mesh.welds[**vertex as usize] as usize];
    let has_two = |&triangle: &usize| mesh.mesh.triangles[triangle].iter().filter(is_end).count() > 1;
    (0..mesh.sources.len()).into_par_iter().filter(has_two).collect()
}

/// As many of `wanted` as `allowance` pays for. An edge costs a vertex for each pair of vertices on it.
fn affordable(mesh: &SiteMesh, touched: &[usize], wanted: &[Edge], mut allowance: usize) -> FxHashSet<Edge> {
    let mut costs: FxHashMap<Edge, usize> = wanted.iter().map(|&edge| (edge, 0)).collect();
    let mut counted = FxHashSet::default();
    for ends in touched.iter().flat_map(|&triangle| edges_of(mesh.mesh.triangles[triangle])) {
        if let Some(cost) = costs.get_mut(&edge_between(mesh, ends)) {
            *cost += usize::from(counted.insert(ordered(ends)));
        }
    }
    let mut marked = FxHashSet::default();
    for edge in wanted {
        if costs[edge] <= allowance && marked.insert(*edge) {
            allowance -= costs[edge];
        }
    }
    marked
}

/// Remembers what was made between each pair of welds, vertices and sites.
struct Splitter {
    marked: FxHashSet<Edge>,
    first_weld: u32,
    welds: FxHashMap<Edge, u32>,
    vertices: FxHashMap<[u32; 2], u32>,
    sites: FxHashMap<[u32; 2], u32>,
}

impl Splitter {
    /// Splitting the longest marked edge first keeps the pieces well shaped.
    fn split(&mut self, mesh: &mut SiteMesh, corners: [u32; 3], material: u32, source: u32) {
        let edges = edges_of(corners);
        let marked = (0..3).filter(|&at| self.marked.contains(&edge_between(mesh, edges[at])));
        let Some(longest) =
            marked.max_by(|&a, &b| length_m(mesh, edges[a]).total_cmp(&length_m(mesh, edges[b])))
        else {
            if push_triangle(&mut mesh.mesh, corners, material) {
                mesh.sources.push(source);
            }
            return;
        };
        let ([from, to], apex) = (edges[longest], corners[(longest + 2) % 3]);
        let middle = self.middle(mesh, ordered([from, to]));
        self.split(mesh, [from, middle, apex], material, source);
        self.split(mesh, [middle, to, apex], material, source);
    }

    fn middle(&mut self, mesh: &mut SiteMesh, ends: [u32; 2]) -> u32 {
        *self.vertices.entry(ends).or_insert_with(|| {
            let [a, b] = ends.map(|vertex| vertex as usize);
            let weld = self.first_weld + number(&mut self.welds, edge_between(mesh, ends));
            let between = |side: usize| ordered([mesh.sites_of[a][side], mesh.sites_of[b][side]]);
            let sites = [0, 1].map(|side| mesh.sites.len() as u32 + number(&mut self.sites, between(side)));
            mesh.welds.push(weld);
            mesh.sites_of.push(sites);
            let mesh = &mut mesh.mesh;
            mesh.positions.push(mesh.positions[a].midpoint(mesh.positions[b]));
            mesh.normals.push((mesh.normals[a] + mesh.normals[b]).normalize_or(mesh.normals[a]));
            mesh.uvs.push(mesh.uvs[a].midpoint(mesh.uvs[b]));
            if !mesh.extras.is_empty() {
                mesh.extras.push(mesh.extras[a].midpoint(mesh.extras[b]));
            }
            mesh.positions.len() as u32 - 1
        })
    }
}
