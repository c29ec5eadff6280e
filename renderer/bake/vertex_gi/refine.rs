//! Halves the edges along which the light changes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::filter::Level;
use super::sites::{SiteMesh, number};
use super::tessellate::push_triangle;
use crate::bake::rays::Rays;
use crate::scene::Scene;

/// An edge is halved when its ends differ by this share of their sum.
const CONTRAST: f32 = 0.08;
/// The difference also has to be this many standard deviations, or noise would spend the budget.
const SIGNIFICANCE: f32 = 2.0;
/// Shorter edges and smaller triangles are left alone.
const LEAST_LENGTH_M: f32 = 0.08;
const LEAST_AREA_M2: f32 = 1e-3;

/// An edge by the welds of its ends, so that every triangle on it is split alike and no crack opens.
type Edge = [u32; 2];

/// Adds at most `allowance` vertices.
/// Returns the two sites that each new site lies between.
pub fn refine(mesh: &mut SiteMesh, levels: &[Level], allowance: usize, rays: &Rays<&Scene>) -> Vec<[u32; 2]> {
    let marked = affordable(mesh, &wanted(mesh, levels), allowance);
    let mut splitter = Splitter {
        first_weld: mesh.welds.iter().max().map_or(0, |last| last + 1),
        welds: FxHashMap::default(),
        vertices: FxHashMap::default(),
        sites: FxHashMap::default(),
        marked,
    };
    let old = (std::mem::take(&mut mesh.mesh.triangles), std::mem::take(&mut mesh.mesh.materials));
    let sources = std::mem::take(&mut mesh.sources);
    for ((triangle, material), source) in old.0.into_iter().zip(old.1).zip(sources) {
        splitter.split(mesh, triangle, material, source);
    }
    let mut parents = vec![[0; 2]; splitter.sites.len()];
    splitter.sites.iter().for_each(|(&between, &site)| parents[site as usize] = between);
    mesh.place_sites(mesh.sites.len() + parents.len(), rays);
    parents
}

fn ordered([a, b]: [u32; 2]) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

fn edge_between(mesh: &SiteMesh, ends: [u32; 2]) -> Edge {
    ordered(ends.map(|vertex| mesh.welds[vertex as usize]))
}

fn edges_of([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

fn length_m(mesh: &SiteMesh, [from, to]: [u32; 2]) -> f32 {
    mesh.mesh.positions[from as usize].distance(mesh.mesh.positions[to as usize])
}

/// The edges worth halving, with those that misjudge the most area first.
fn wanted(mesh: &SiteMesh, levels: &[Level]) -> Vec<Edge> {
    let mut wanted = Vec::new();
    for (triangle, &corners) in mesh.mesh.triangles.iter().enumerate() {
        let area = mesh.mesh.area_normal(triangle).length();
        let edges = edges_of(corners).into_iter();
        for ends in edges.filter(|&ends| area > LEAST_AREA_M2 && length_m(mesh, ends) > LEAST_LENGTH_M) {
            let contrast = |side: usize| {
                let [a, b] = ends.map(|end| levels[mesh.sites_of[end as usize][side] as usize]);
                let difference = (a.mean - b.mean).abs();
                let is_real = difference > SIGNIFICANCE * (a.variance + b.variance).sqrt();
                if is_real { difference / (a.mean + b.mean) } else { 0.0 }
            };
            let contrast = contrast(0).max(contrast(1));
            if contrast > CONTRAST {
                wanted.push((contrast * area, edge_between(mesh, ends)));
            }
        }
    }
    wanted.sort_by(|a, b| b.0.total_cmp(&a.0));
    wanted.into_iter().map(|(_, edge)| edge).collect()
}

/// As many of `wanted` as `allowance` pays for. An edge costs a vertex for each pair of vertices on it.
fn affordable(mesh: &SiteMesh, wanted: &[Edge], mut allowance: usize) -> FxHashSet<Edge> {
    let mut costs: FxHashMap<Edge, usize> = wanted.iter().map(|&edge| (edge, 0)).collect();
    let mut counted = FxHashSet::default();
    for ends in mesh.mesh.triangles.iter().flat_map(|&corners| edges_of(corners)) {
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
            mesh.positions.len() as u32 - 1
        })
    }
}
