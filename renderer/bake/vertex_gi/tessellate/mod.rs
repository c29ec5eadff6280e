//! Cuts the scene's triangles where walls meet them, and into pieces small enough to carry light.

mod contacts;
mod triangulate;

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::survey::Survey;
use crate::scene::{Bounds, Mesh, Scene};
use crate::trace::rays::Rays;
pub use contacts::GAP_M;
use contacts::{Contacts, Flat, WELD_M, all_contacts};
use triangulate::{Pieces, Place, ROW_HEIGHT, triangulate};

/// Bounced light rarely changes much within this distance. Where it does, the mesh is refined later.
const SPACING_M: f64 = 0.5;

/// A position as a key. Triangles that meet have equal positions even where their indices differ.
pub fn position_key(position: Vec3) -> [u32; 3] {
    // Adding zero turns −0 into +0.
    bytemuck::cast(position + 0.0)
}

/// What stands on a triangle, and what was done about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contact {
    None,
    /// There is no line to cut along, but something may stand on an edge.
    Touched,
    Cut,
    /// It has contact lines that the budget did not pay for.
    Uncut,
}

/// The scene's surfaces in smaller triangles. Those on both sides of an edge have the same points on it.
pub struct Tessellation {
    /// Its first vertices are the scene's.
    pub mesh: Mesh,
    /// The scene's triangle that each triangle is part of.
    pub sources: Vec<u32>,
    /// For each triangle of the scene.
    pub contacts: Vec<Contact>,
    pub spacing_m: f32,
}

pub struct Tessellator<'a> {
    mesh: &'a Mesh,
    contacts: Vec<Contacts>,
}

/// The shares along edges at which contact lines end, measured from the end with the lesser key.
type Stops = FxHashMap<[[u32; 3]; 2], Vec<f64>>;

impl<'a> Tessellator<'a> {
    /// `triangles` has the box and the hash of each of the scene's.
    pub fn new(scene: &'a Scene, rays: &Rays<&Scene>, survey: &Survey, triangles: &[(Bounds, u64)]) -> Self {
        Self { mesh: &scene.mesh, contacts: all_contacts(rays, survey, triangles) }
    }

    /// Adds about `allowance` vertices at most. With none, the mesh stays as it is.
    pub fn tessellate(&self, allowance: usize) -> Tessellation {
        let (spacing_m, spent) = self.spacing_within(allowance as f64 / 2.0);
        let is_cut = self.cuts_within(allowance as f64 - spent, spacing_m);
        let contacts =
            |triangle: usize| if is_cut[triangle] { &self.contacts[triangle].lines[..] } else { &[] };
        let mut ends = Stops::default();
        for triangle in (0..is_cut.len()).filter(|&triangle| is_cut[triangle]) {
            self.note_ends(triangle, &mut ends);
        }
        // Boxed, since most triangles of a large scene stay whole.
        let pieces: Vec<Option<Box<_>>> = (0..is_cut.len())
            .into_par_iter()
            .map(|triangle| {
                let corners = self.mesh.corners(triangle);
                let stops = [0, 1, 2].map(|corner| stops_on(&corners, corner, &ends, spacing_m));
                if stops.iter().all(Vec::is_empty) && !is_cut[triangle] {
                    return None;
                }
                let shares = [0, 1, 2].map(|corner| match edge_key(&corners, corner).1 {
                    true => stops[corner].iter().rev().map(|share| 1.0 - share).collect(),
                    false => stops[corner].clone(),
                });
                let Pieces { places, triangles } =
                    triangulate(&Flat::new(corners), &shares, contacts(triangle), spacing_m);
                (!triangles.is_empty())
                    .then(|| Box::new((self.vertices_at(triangle, &places[3..], &stops), triangles)))
            })
            .collect();

        let mut mesh = Mesh { triangles: Vec::new(), materials: Vec::new(), ..self.mesh.clone() };
        let mut sources = Vec::new();
        for (source, pieces) in pieces.into_iter().enumerate() {
            let Some((vertices, triangles)) = pieces.map(|pieces| *pieces) else {
                if push_triangle(&mut mesh, self.mesh.triangles[source], self.mesh.materials[source]) {
                    sources.push(source as u32);
                }
                continue;
            };
            let first = mesh.positions.len();
            mesh.positions.extend(vertices.positions);
            mesh.normals.extend(vertices.normals);
            mesh.uvs.extend(vertices.uvs);
            mesh.extras.extend(vertices.extras);
            for triangle in triangles {
                let vertex = |at: usize| {
                    self.mesh.triangles[source].get(at).map_or_else(|| (first + at - 3) as u32, |&own| own)
                };
                if push_triangle(&mut mesh, triangle.map(vertex), self.mesh.materials[source]) {
                    sources.push(source as u32);
                }
            }
        }
        let contact = |(found, &is_cut): (&Contacts, &bool)| match found {
            _ if is_cut => Contact::Cut,
            Contacts { is_clear: true, .. } => Contact::None,
            Contacts { lines, .. } if lines.is_empty() => Contact::Touched,
            _ => Contact::Uncut,
        };
        let contacts = self.contacts.iter().zip(&is_cut).map(contact).collect();
        Tessellation { mesh, sources, contacts, spacing_m: spacing_m as f32 }
    }

    /// The finest spacing that adds no more than `allowance` vertices, and about how many it adds.
    /// It moves in steps, so that a small edit leaves it as it was.
    fn spacing_within(&self, allowance: f64) -> (f64, f64) {
        let mut spacing_m = SPACING_M;
        loop {
            let added = (0..self.mesh.triangles.len()).map(|triangle| {
                let [a, b, c] = self.mesh.corners(triangle).map(Vec3::as_dvec3);
                let edges = [a - b, b - c, c - a];
                if edges.iter().all(|edge| edge.length_squared() < spacing_m * spacing_m) {
                    return 0.0;
                }
                let on_edges: f64 = edges.iter().map(|edge| steps(edge.length(), spacing_m) - 1.0).sum();
                let inside = (b - a).cross(c - a).length() / 2.0 / (ROW_HEIGHT * spacing_m * spacing_m);
                if on_edges > 0.0 { (on_edges / 2.0).max(inside) } else { 0.0 }
            });
            match added.sum::<f64>() {
                added if added > allowance => spacing_m *= std::f64::consts::SQRT_2,
                added => return (spacing_m, added),
            }
        }
    }

    /// Chooses the triangles to cut. The largest come first, since they carry light farthest.
    fn cuts_within(&self, mut allowance: f64, spacing_m: f64) -> Vec<bool> {
        let area = |triangle: usize| self.mesh.area_normal(triangle).length();
        let mut wanted: Vec<usize> =
            (0..self.contacts.len()).filter(|&at| !self.contacts[at].lines.is_empty()).collect();
        wanted.sort_by_cached_key(|&triangle| std::cmp::Reverse(area(triangle).to_bits()));
        let mut is_cut = vec![false; self.contacts.len()];
        for triangle in wanted {
            // Each vertex on a contact line is needed once for each of the line's sides.
            let cost: f64 = self.contacts[triangle]
                .lines
                .iter()
                .map(|[from, to]| 2.0 * steps(from.distance(*to), spacing_m))
                .sum();
            if cost <= allowance {
                allowance -= cost;
                is_cut[triangle] = true;
            }
        }
        is_cut
    }

    fn note_ends(&self, triangle: usize, stops: &mut Stops) {
        let corners = self.mesh.corners(triangle);
        let flat = Flat::new(corners);
        for &end in self.contacts[triangle].lines.iter().flatten() {
            let depths = flat.depths(end);
            if depths.min_element() <= WELD_M {
                let [from, to] = flat.edge(depths.min_position());
                let share = (end - from).dot(to - from) / from.distance_squared(to);
                let (key, reversed) = edge_key(&corners, depths.min_position());
                stops.entry(key).or_default().push(if reversed { 1.0 - share } else { share });
            }
        }
    }

    /// Only the vertex attributes of the result are filled in.
    fn vertices_at(&self, triangle: usize, places: &[Place], stops: &[Vec<f64>; 3]) -> Mesh {
        let (corners, indices) = (self.mesh.corners(triangle), self.mesh.triangles[triangle]);
        let mut vertices = Mesh::default();
        for &place in places {
            // A sum of two terms does not depend on their order, so both triangles at an edge agree.
            let weights = match place {
                Place::Corner(corner) => DVec3::AXES[corner],
                Place::Inside(weights) => weights,
                Place::Edge(corner, index) => {
                    let (from, to, stops) =
                        (DVec3::AXES[corner], DVec3::AXES[(corner + 1) % 3], &stops[corner]);
                    match edge_key(&corners, corner).1 {
                        true => to.lerp(from, stops[stops.len() - 1 - index]),
                        false => from.lerp(to, stops[index]),
                    }
                }
            };
            let position: DVec3 = (0..3).map(|corner| corners[corner].as_dvec3() * weights[corner]).sum();
            let normal = self.mesh.blend(&self.mesh.normals, triangle, weights.as_vec3());
            vertices.positions.push(position.as_vec3());
            vertices.normals.push(normal.normalize_or(self.mesh.normals[indices[0] as usize]));
            vertices.uvs.push(self.mesh.blend(&self.mesh.uvs, triangle, weights.as_vec3()));
            if !self.mesh.extras.is_empty() {
                vertices.extras.push(self.mesh.lookup(triangle, weights.as_vec3()).extra());
            }
        }
        vertices
    }
}

/// Adds a triangle unless rounding has left it no area, and says whether it did.
pub fn push_triangle(mesh: &mut Mesh, triangle: [u32; 3], material: u32) -> bool {
    let at = |corner: usize| mesh.positions[triangle[corner] as usize];
    let (a, b, c) = (at(0), at(1), at(2));
    let has_area = (b - a).cross(c - a).try_normalize().is_some();
    if has_area {
        mesh.triangles.push(triangle);
        mesh.materials.push(material);
    }
    has_area
}

fn steps(length_m: f64, spacing_m: f64) -> f64 {
    (length_m / spacing_m).round().max(1.0)
}

/// The key of the edge that starts at `corner`, and whether the key runs the other way.
fn edge_key(corners: &[Vec3; 3], corner: usize) -> ([[u32; 3]; 2], bool) {
    let (from, to) = (position_key(corners[corner]), position_key(corners[(corner + 1) % 3]));
    ([from.min(to), from.max(to)], to < from)
}

/// Every share along an edge that gets a vertex: the ends of contact lines, and even steps between them.
fn stops_on(corners: &[Vec3; 3], corner: usize, ends: &Stops, spacing_m: f64) -> Vec<f64> {
    let length = corners[corner].as_dvec3().distance(corners[(corner + 1) % 3].as_dvec3());
    let mut ends = match ends.get(&edge_key(corners, corner).0) {
        None if length < spacing_m => return Vec::new(),
        ends => ends.cloned().unwrap_or_default(),
    };
    ends.retain(|share| (1.0 - share) * length > WELD_M);
    ends.sort_by(f64::total_cmp);
    let (mut stops, mut last) = (Vec::new(), 0.0);
    for end in ends.into_iter().chain([1.0]) {
        if (end - last) * length > WELD_M {
            let steps = steps((end - last) * length, spacing_m);
            stops.extend((1..steps as usize).map(|step| last + (end - last) * step as f64 / steps));
            stops.extend((end < 1.0).then_some(end));
            last = end;
        }
    }
    stops
}
