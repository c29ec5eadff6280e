//! Decides which triangle corners share their light, and where that light is measured.

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::tessellate::{Contact, GAP_M, Tessellation, position_key};
use crate::bake::lights::Receiver;
use crate::bake::rays::{Hit, Rays, clearance};
use crate::scene::{Mesh, Scene};

/// Corners whose normals are more than 10° apart are on a crease, and are lit apart.
const SAME_NORMAL_COSINE: f32 = 0.985;
/// Light is measured this far into a triangle, clear of the wall that the vertex may touch.
const INSET_M: f32 = 0.01;
/// Rays run this high over a surface: above its rounding, and below the thinnest rug.
const LIFT_M: f32 = 2e-4;
/// The open part of a buried triangle is looked for this share of the way from its rim to its centre.
const RIM_SHARE: f32 = 0.03;
/// More triangles than this at one edge are a pile of duplicates, and need not all be paired.
const MOST_AT_AN_EDGE: usize = 8;

/// What lies over a site.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cover {
    Open,
    /// A back face, so it is probably inside a solid.
    Buried,
    /// It was buried, and has been moved to a part of its triangle that shows.
    Unearthed,
}

impl Cover {
    /// Whether a solid's surface lies between two neighbouring sites.
    pub fn parts_from(self, other: Self) -> bool {
        matches!((self, other), (Self::Buried, Self::Unearthed) | (Self::Unearthed, Self::Buried))
    }
}

/// A mesh with a site for each side of each vertex. A site is a point where light is measured; it is
/// shared by the corners that meet smoothly at a position and see each other.
#[derive(Clone)]
pub struct SiteMesh {
    pub mesh: Mesh,
    /// The scene's triangle that each triangle is part of.
    pub sources: Vec<u32>,
    /// Equal for vertices at the same position.
    pub welds: Vec<u32>,
    /// The front and the back site of each vertex.
    pub sites_of: Vec<[u32; 2]>,
    pub sites: Vec<Receiver>,
    pub covers: Vec<Cover>,
    /// For each triangle of the scene.
    contacts: Vec<Contact>,
}

impl SiteMesh {
    /// Unless it `may_split` vertices, all corners at a vertex share their light whatever lies between.
    pub fn new(tessellation: Tessellation, rays: &Rays<&Scene>, may_split: bool) -> Self {
        let old = &tessellation.mesh;
        let mut weld_at = FxHashMap::default();
        let old_welds: Vec<u32> =
            old.positions.iter().map(|&at| number(&mut weld_at, position_key(at))).collect();
        let mut groups = join_across_edges(&tessellation, &old_welds, rays);
        if !may_split {
            let mut first_at = FxHashMap::default();
            for (corner, &vertex) in old.triangles.as_flattened().iter().enumerate() {
                let first = *first_at.entry(vertex).or_insert(corner);
                (0..2).for_each(|side| groups.join(2 * first + side, 2 * corner + side));
            }
        }

        let mut mesh = Mesh { materials: old.materials.clone(), ..Mesh::default() };
        let (mut welds, mut sites_of) = (Vec::new(), Vec::new());
        let (mut site_of_group, mut vertex_of) = (FxHashMap::default(), FxHashMap::default());
        for (triangle, vertices) in old.triangles.iter().enumerate() {
            let corners = [0, 1, 2].map(|corner| {
                let from = vertices[corner] as usize;
                let sites =
                    [0, 1].map(|side| number(&mut site_of_group, groups.root(wedge(triangle, corner, side))));
                let looks = (position_key(old.normals[from]), old.uvs[from].to_array().map(f32::to_bits));
                let vertex = number(&mut vertex_of, (sites, looks));
                if vertex as usize == mesh.positions.len() {
                    mesh.positions.push(old.positions[from]);
                    mesh.normals.push(old.normals[from]);
                    mesh.uvs.push(old.uvs[from]);
                    welds.push(old_welds[from]);
                    sites_of.push(sites);
                }
                vertex
            });
            mesh.triangles.push(corners);
        }
        let mut result = Self {
            mesh,
            sources: tessellation.sources,
            welds,
            sites_of,
            sites: Vec::new(),
            covers: Vec::new(),
            contacts: tessellation.contacts,
        };
        result.place_sites(site_of_group.len(), rays);
        result
    }

    /// The sites at a triangle's corners. Side 0 is the front.
    pub fn sites_at(&self, triangle: usize, side: usize) -> [usize; 3] {
        let ([a, b, c], site) =
            (self.mesh.triangles[triangle], |vertex: u32| self.sites_of[vertex as usize][side] as usize);
        [site(a), site(b), site(c)]
    }

    /// The area that each site lights, in m².
    pub fn areas(&self) -> Vec<f32> {
        let mut areas = vec![0.0; self.sites.len()];
        for triangle in 0..self.mesh.triangles.len() {
            let third = self.mesh.area_normal(triangle).length() / 3.0;
            (0..2).flat_map(|side| self.sites_at(triangle, side)).for_each(|site| areas[site] += third);
        }
        areas
    }

    /// Places the sites that are still missing from `count`, each in the largest triangle that uses it.
    pub fn place_sites(&mut self, count: usize, rays: &Rays<&Scene>) {
        let known = self.sites.len();
        let mut homes = vec![(-1.0, [0; 3]); count - known];
        for triangle in 0..self.mesh.triangles.len() {
            let is_new =
                |&vertex: &u32| self.sites_of[vertex as usize].iter().any(|&site| site as usize >= known);
            if !self.mesh.triangles[triangle].iter().any(is_new) {
                continue;
            }
            let size = self.mesh.area_normal(triangle).length_squared();
            for side in 0..2 {
                for (corner, site) in self.sites_at(triangle, side).into_iter().enumerate() {
                    if site >= known && size > homes[site - known].0 {
                        homes[site - known] = (size, [triangle, corner, side]);
                    }
                }
            }
        }
        let place = |(_, [triangle, corner, side]): (f32, [usize; 3])| {
            let face = Face::new(&self.mesh, &self.sources, rays.scene(), triangle, side);
            let vertex = self.mesh.triangles[triangle][corner] as usize;
            let (position, raise) = (self.mesh.positions[vertex], face.normal * face.lift_m);
            let inset = position + ((face.centre - position) / 2.0).clamp_length_max(INSET_M);
            // The centre decided which corners share the site, so the site has to be on its side of any wall.
            let hidden = self.contacts[self.sources[triangle] as usize] != Contact::None
                && rays.is_blocked(face.centre + raise, inset - face.centre, 1.0);
            let origin = raise + if hidden { face.centre } else { inset };
            let cover = if face.is_buried_at(origin, rays) { Cover::Buried } else { Cover::Open };
            (Receiver { origin, normal: face.turn(self.mesh.normals[vertex]) }, cover)
        };
        let (sites, covers): (Vec<Receiver>, Vec<Cover>) = homes.into_par_iter().map(place).unzip();
        self.sites.extend(sites);
        self.covers.extend(covers);
        self.unearth_sites(known, rays);
    }

    /// A triangle that was not cut where it enters a solid can show even though its sites are buried.
    /// Those from `first` on move to a point of it that is in the open.
    fn unearth_sites(&mut self, first: usize, rays: &Rays<&Scene>) {
        let is_lost = |site: usize| site >= first && self.covers[site] == Cover::Buried;
        let moves = |triangle: usize| {
            let face = Face::new(&self.mesh, &self.sources, rays.scene(), triangle, 0);
            let [a, b, c] = self.mesh.corners(triangle);
            let rim = [a, b, c, a.midpoint(b), b.midpoint(c), c.midpoint(a)];
            let spots = rim.map(|point| point.lerp(face.centre, RIM_SHARE)).into_iter().chain([face.centre]);
            let spots = spots.map(|point| point + face.normal * face.lift_m);
            let open: Vec<Vec3> = spots.filter(|&spot| !face.is_buried_at(spot, rays)).collect();
            let lost =
                self.sites_at(triangle, 0).into_iter().zip([a, b, c]).filter(|&(site, _)| is_lost(site));
            lost.filter_map(move |(site, corner)| {
                Some((site, *open.iter().min_by(|a, b| a.distance(corner).total_cmp(&b.distance(corner)))?))
            })
        };
        let moves: Vec<(usize, Vec3)> = (0..self.sources.len())
            .into_par_iter()
            .filter(|&at| {
                self.contacts[self.sources[at] as usize] == Contact::Uncut
                    && self.sites_at(at, 0).into_iter().any(is_lost)
            })
            .flat_map_iter(moves)
            .collect();
        for (site, origin) in moves {
            (self.sites[site].origin, self.covers[site]) = (origin, Cover::Unearthed);
        }
    }
}

/// Numbers keys in the order in which they are first seen.
pub fn number<K: std::hash::Hash + Eq>(numbers: &mut FxHashMap<K, u32>, key: K) -> u32 {
    let next = numbers.len() as u32;
    *numbers.entry(key).or_insert(next)
}

/// The index of one side of one corner.
fn wedge(triangle: usize, corner: usize, side: usize) -> usize {
    (triangle * 3 + corner) * 2 + side
}

/// One side of a triangle.
#[derive(Clone, Copy)]
struct Face {
    centre: Vec3,
    normal: Vec3,
    lift_m: f32,
}

impl Face {
    fn new(mesh: &Mesh, sources: &[u32], scene: &Scene, triangle: usize, side: usize) -> Self {
        // The source's plane is the same, and is not spoilt by rounding as a sliver's is.
        let source = sources[triangle] as usize;
        Self {
            centre: mesh.corners(triangle).iter().sum::<Vec3>() / 3.0,
            normal: scene.mesh.area_normal(source).normalize_or(Vec3::Y) * [1.0, -1.0][side],
            lift_m: LIFT_M + clearance(&scene.mesh.corners(source)),
        }
    }

    fn turn(&self, vertex_normal: Vec3) -> Vec3 {
        if vertex_normal.dot(self.normal) < 0.0 { -vertex_normal } else { vertex_normal }
    }

    /// Foliage has no inside, so its back buries nothing.
    fn is_buried_at(&self, origin: Vec3, rays: &Rays<&Scene>) -> bool {
        let scene = rays.scene();
        rays.nearest(origin, self.normal, f32::INFINITY).is_some_and(|Hit { triangle, .. }| {
            scene.mesh.area_normal(triangle).dot(self.normal) > 0.0
                && scene.material_of(triangle).alpha_cutoff.is_none()
        })
    }

    /// Whether a ray gets from this face's centre over `middle`, on their edge, to the other's.
    fn sees(&self, other: &Self, middle: Vec3, extra_lift_m: f32, rays: &Rays<&Scene>) -> bool {
        let lift_m = self.lift_m.max(other.lift_m) + extra_lift_m;
        let over_edge = middle + (self.normal + other.normal).normalize_or(self.normal) * lift_m;
        [self, other].iter().all(|face| {
            let start = face.centre + face.normal * lift_m;
            // A wall on the edge passes exactly through the ray's end, so it goes a little farther: by less
            // than the lift, or in a vault it would run into the other face.
            let (direction, length_m) = (over_edge - start).normalize_and_length();
            !rays.is_blocked(start, direction, length_m + lift_m / 2.0)
        })
    }
}

/// Groups the wedges of triangles that share an edge, face the same way and see each other.
fn join_across_edges(tessellation: &Tessellation, welds: &[u32], rays: &Rays<&Scene>) -> Groups {
    let Tessellation { mesh, sources, contacts, .. } = tessellation;
    let vertex = |triangle: usize, corner: usize| mesh.triangles[triangle][corner] as usize;
    // Each edge as its welds, its triangle, and the triangle's corners in the order of the welds.
    let mut edges: Vec<([u32; 2], u32, [u8; 2])> = (0..mesh.triangles.len())
        .flat_map(|triangle| {
            [[0_u8, 1], [1, 2], [2, 0]].map(|mut corners| {
                let weld = |corner: u8| welds[vertex(triangle, corner.into())];
                corners.sort_by_key(|&corner| weld(corner));
                (corners.map(weld), triangle as u32, corners)
            })
        })
        .collect();
    edges.par_sort_unstable();

    let join = |pair: [(usize, [usize; 2]); 2], is_only_pair: bool, joins: &mut Vec<[u32; 2]>| {
        let [(a, corners_a), (b, corners_b)] = pair;
        let [from, to] = corners_a.map(|corner| mesh.positions[vertex(a, corner)]);
        let contacts = [contacts[sources[a] as usize], contacts[sources[b] as usize]];
        let normals = |triangle, [first, second]: [usize; 2]| {
            [mesh.normals[vertex(triangle, first)], mesh.normals[vertex(triangle, second)]]
        };
        let (normals_a, normals_b) = (normals(a, corners_a), normals(b, corners_b));
        if (0..2).all(|end| normals_a[end].dot(normals_b[end]).abs() <= SAME_NORMAL_COSINE) {
            return;
        }
        let faces = |triangle| {
            let front = Face::new(mesh, sources, rays.scene(), triangle, 0);
            [front, Face { normal: -front.normal, ..front }]
        };
        let (faces_a, faces_b) = (faces(a), faces(b));
        for (side_a, side_b) in [(0, 0), (1, 1), (0, 1), (1, 0)] {
            let (face_a, face_b) = (&faces_a[side_a], &faces_b[side_b]);
            let is_smooth = |end: usize| {
                face_a.turn(normals_a[end]).dot(face_b.turn(normals_b[end])) > SAME_NORMAL_COSINE
            };
            let smooth = [is_smooth(0), is_smooth(1)];
            // Faces that carry on from each other with nothing on them need no rays. Most do.
            let is_left = |face: &Face| (to - from).cross(face.centre - from).dot(face.normal) > 0.0;
            let is_clear =
                is_only_pair && contacts == [Contact::None; 2] && is_left(face_a) != is_left(face_b);
            // The higher pair of rays finds walls that stop just short of the floor.
            let sees = |extra_lift_m| face_a.sees(face_b, from.midpoint(to), extra_lift_m, rays);
            if smooth.contains(&true)
                && (is_clear || sees(0.0) && (!contacts.contains(&Contact::Cut) || sees(GAP_M)))
            {
                let wedges = |end: usize| {
                    [wedge(a, corners_a[end], side_a) as u32, wedge(b, corners_b[end], side_b) as u32]
                };
                joins.extend((0..2).filter(|&end| smooth[end]).map(wedges));
            }
        }
    };
    let joins: Vec<Vec<[u32; 2]>> = (edges.par_chunk_by(|a, b| a.0 == b.0))
        .fold(Vec::new, |mut joins, shared| {
            let member = |at: usize| (shared[at].1 as usize, shared[at].2.map(usize::from));
            for first in 0..shared.len() {
                for second in first + 1..shared.len().min(first + MOST_AT_AN_EDGE) {
                    join([member(first), member(second)], shared.len() == 2, &mut joins);
                }
            }
            joins
        })
        .collect();
    let mut groups = Groups::new(mesh.triangles.len() * 6);
    joins.iter().flatten().for_each(|&[a, b]| groups.join(a as usize, b as usize));
    groups
}

/// Disjoint sets, each named by its least member.
pub struct Groups(Vec<u32>);

impl Groups {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    pub fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }
}
