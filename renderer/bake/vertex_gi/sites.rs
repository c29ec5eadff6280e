//! Decides which triangle corners share their light, and where that light is measured.

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::face::{Face, SourceTriangle};
use super::seams::{join_across_edges, wedge};
use super::survey::{QUESTIONS_AT_ONCE, Survey};
use super::tessellate::{Contact, Tessellation, position_key};
use crate::scene::{Extra, Mesh, Scene};
use crate::trace::lights::Receiver;
use crate::trace::rays::Rays;

/// Light is measured this far into a triangle, clear of the wall that the vertex may touch.
const INSET_M: f32 = 0.01;
/// The open part of a buried triangle is looked for this share of the way from its rim to its centre.
const RIM_SHARE: f32 = 0.03;
/// How many points of it are tried.
const SPOTS: usize = 7;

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
    originals: Vec<SourceTriangle>,
}

impl SiteMesh {
    /// Unless it `may_split` vertices, all corners at a vertex share their light whatever lies between.
    pub fn new(tessellation: Tessellation, rays: &Rays<&Scene>, survey: &Survey, may_split: bool) -> Self {
        let Tessellation { mesh: old, sources, contacts, .. } = tessellation;
        let (originals, old_welds) =
            rayon::join(|| SourceTriangle::all(rays.scene(), &contacts), || weld(&old.positions));
        let face = |triangle: usize| Face::new(&old, triangle, &originals[sources[triangle] as usize], 0);
        let mut groups = join_across_edges(&old, &old_welds, face, rays, survey);
        if !may_split {
            let mut first_at = FxHashMap::default();
            for (corner, &vertex) in old.triangles.as_flattened().iter().enumerate() {
                let first = *first_at.entry(vertex).or_insert(corner);
                (0..2).for_each(|side| groups.join(wedge(first, side), wedge(corner, side)));
            }
        }

        let (site_of_wedge, site_count) = groups.into_numbers();
        let mut result = Self {
            mesh: Mesh { triangles: old.triangles, materials: old.materials, ..Mesh::default() },
            sources,
            welds: Vec::new(),
            sites_of: Vec::new(),
            sites: Vec::new(),
            covers: Vec::new(),
            originals,
        };
        // Most sites have one vertex, so only the others go through a hash table.
        let (mut first_vertex, mut other_vertices) = (vec![u32::MAX; site_count], FxHashMap::default());
        let Self { mesh, welds, sites_of, .. } = &mut result;
        let looks = |normal: Vec3, uv: Vec2, extra: Option<&Extra>| {
            (position_key(normal), [uv.x.to_bits(), uv.y.to_bits()], extra.map(|extra| extra.bits()))
        };
        for (corner, vertex) in mesh.triangles.as_flattened_mut().iter_mut().enumerate() {
            let (from, next) = (*vertex as usize, mesh.positions.len() as u32);
            let sites = [site_of_wedge[wedge(corner, 0)], site_of_wedge[wedge(corner, 1)]];
            let key = (sites, looks(old.normals[from], old.uvs[from], old.extras.get(from)));
            let first = &mut first_vertex[sites[0] as usize];
            *first = next.min(*first);
            let at = *first as usize;
            let is_first = *first == next
                || key == (sites_of[at], looks(mesh.normals[at], mesh.uvs[at], mesh.extras.get(at)));
            *vertex = if is_first { *first } else { *other_vertices.entry(key).or_insert(next) };
            if *vertex == next {
                mesh.positions.push(old.positions[from]);
                mesh.normals.push(old.normals[from]);
                mesh.uvs.push(old.uvs[from]);
                mesh.extras.extend(old.extras.get(from));
                welds.push(old_welds[from]);
                sites_of.push(sites);
            }
        }
        drop((site_of_wedge, first_vertex, old.positions, old.normals, old.uvs, old.extras));
        result.place_sites(site_count, rays, survey);
        result
    }

    /// The sites at a triangle's corners. Side 0 is the front.
    #[inline]
    pub fn sites_at(&self, triangle: usize, side: usize) -> [usize; 3] {
        let ([a, b, c], site) =
            (self.mesh.triangles[triangle], |vertex: u32| self.sites_of[vertex as usize][side] as usize);
        [site(a), site(b), site(c)]
    }

    fn face(&self, triangle: usize, side: usize) -> Face {
        Face::new(&self.mesh, triangle, &self.originals[self.sources[triangle] as usize], side)
    }

    /// The area that each site lights, in m².
    pub fn areas(&self) -> Vec<f32> {
        let mut areas = vec![0.0; self.sites.len()];
        for triangle in 0..self.mesh.triangles.len() {
            let third = self.mesh.area_normal(triangle).length() / 3.0;
            for side in 0..2 {
                self.sites_at(triangle, side).into_iter().for_each(|site| areas[site] += third);
            }
        }
        areas
    }

    /// Places the sites that are still missing from `count`, each in the largest triangle that uses it.
    pub fn place_sites(&mut self, count: usize, rays: &Rays<&Scene>, survey: &Survey) {
        let known = self.sites.len();
        let mut homes = vec![(-1.0, 0); count - known];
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
                        homes[site - known] = (size, wedge(3 * triangle + corner, side) as u32);
                    }
                }
            }
        }
        let spot = |&(_, wedge): &(f32, u32)| {
            let (triangle, corner, side) = (wedge as usize / 6, wedge as usize / 2 % 3, wedge as usize % 2);
            let (face, vertex) = (self.face(triangle, side), self.mesh.triangles[triangle][corner] as usize);
            let position = self.mesh.positions[vertex];
            let inset = position + ((face.centre - position) / 2.0).clamp_length_max(INSET_M);
            Spot { face, inset, normal: face.turn(self.mesh.normals[vertex]) }
        };
        let mut sites = vec![Receiver { origin: Vec3::ZERO, normal: Vec3::ZERO }; homes.len()];
        let mut covers = vec![Cover::Open; homes.len()];
        let lists = (
            homes.par_chunks(QUESTIONS_AT_ONCE),
            sites.par_chunks_mut(QUESTIONS_AT_ONCE),
            covers.par_chunks_mut(QUESTIONS_AT_ONCE),
        );
        lists.into_par_iter().for_each(|(homes, sites, covers)| {
            let spots: Vec<Spot> = homes.iter().map(spot).collect();
            let still_holds = |spot: &Spot, answer| spot.is_untouched(answer, survey);
            let answers = survey.ask(
                &spots,
                |spot| spot.face.hash_with(spot.inset),
                still_holds,
                |spot| spot.examine(rays),
            );
            for (index, (spot, answer)) in spots.iter().zip(answers).enumerate() {
                sites[index] = Receiver { origin: spot.origin(answer), normal: spot.normal };
                covers[index] = if answer & Spot::BURIED == 0 { Cover::Open } else { Cover::Buried };
            }
        });
        self.sites.extend(sites);
        self.covers.extend(covers);
        self.unearth_sites(known, rays, survey);
    }

    /// A triangle that was not cut where it enters a solid can show even though its sites are buried.
    /// Those from `first` on move to a point of it that is in the open.
    fn unearth_sites(&mut self, first: usize, rays: &Rays<&Scene>, survey: &Survey) {
        let is_lost = |site: usize| site >= first && self.covers[site] == Cover::Buried;
        let has_lost = |&at: &usize| {
            self.sites_at(at, 0).into_iter().any(is_lost)
                && self.originals[self.sources[at] as usize].contact == Contact::Uncut
        };
        let moves = |triangles: &[usize]| {
            let spots: Vec<(Face, Vec3)> =
                triangles.iter().flat_map(|&triangle| self.spots_on(triangle)).collect();
            let buried = survey.ask(
                &spots,
                // The complement keeps these apart from the questions about a `Spot`.
                |(face, spot)| !face.hash_with(*spot),
                |(face, spot), _| survey.is_same_along(*spot, face.normal),
                |(face, spot)| face.is_buried_at(*spot, rays).into(),
            );
            let mut moves = Vec::new();
            for ((&triangle, spots), buried) in
                triangles.iter().zip(spots.chunks(SPOTS)).zip(buried.chunks(SPOTS))
            {
                let open =
                    spots.iter().zip(buried).filter(|&(_, &buried)| buried == 0).map(|(&(_, spot), _)| spot);
                for (site, corner) in self.sites_at(triangle, 0).into_iter().zip(self.mesh.corners(triangle))
                {
                    let nearest =
                        || open.clone().min_by(|a, b| a.distance(corner).total_cmp(&b.distance(corner)));
                    moves.extend(is_lost(site).then(nearest).flatten().map(|spot| (site, spot)));
                }
            }
            moves
        };
        let triangles: Vec<usize> = (0..self.sources.len()).into_par_iter().filter(has_lost).collect();
        let moves: Vec<(usize, Vec3)> =
            triangles.par_chunks(QUESTIONS_AT_ONCE / SPOTS).flat_map_iter(moves).collect();
        for (site, origin) in moves {
            (self.sites[site].origin, self.covers[site]) = (origin, Cover::Unearthed);
        }
    }

    /// Points just over a triangle's front: near its corners and the middles of its edges, and at its centre.
    fn spots_on(&self, triangle: usize) -> [(Face, Vec3); SPOTS] {
        let (face, [a, b, c]) = (self.face(triangle, 0), self.mesh.corners(triangle));
        let rim = [a, b, c, a.midpoint(b), b.midpoint(c), c.midpoint(a)];
        std::array::from_fn(|index| {
            let point = rim.get(index).map_or(face.centre, |point| point.lerp(face.centre, RIM_SHARE));
            (face, point + face.normal * face.lift_m)
        })
    }
}

/// Where a site would best be: on `face`, a little way in from its vertex.
struct Spot {
    face: Face,
    inset: Vec3,
    normal: Vec3,
}

impl Spot {
    /// The bits of what [`Spot::examine`] finds.
    const HIDDEN: u8 = 1;
    const BURIED: u8 = 2;

    fn examine(&self, rays: &Rays<&Scene>) -> u8 {
        let Self { face, inset, .. } = *self;
        // The centre decided which corners share the site, so the site has to be on its side of any wall.
        let is_hidden = face.contact != Contact::None
            && rays.is_blocked(self.origin(Self::HIDDEN), inset - face.centre, 1.0);
        let found = if is_hidden { Self::HIDDEN } else { 0 };
        found | if face.is_buried_at(self.origin(found), rays) { Self::BURIED } else { 0 }
    }

    #[inline]
    fn origin(&self, found: u8) -> Vec3 {
        self.face.normal * self.face.lift_m
            + if found & Self::HIDDEN == 0 { self.inset } else { self.face.centre }
    }

    fn is_untouched(&self, found: u8, survey: &Survey) -> bool {
        let Self { face, inset, .. } = *self;
        (face.contact == Contact::None || survey.is_same_around([face.centre, inset], 2.0 * face.lift_m))
            && survey.is_same_along(self.origin(found), face.normal)
    }
}

/// A number for each position, which equal positions share.
fn weld(positions: &[Vec3]) -> Vec<u32> {
    let mut numbers = FxHashMap::default();
    positions.iter().map(|&at| number(&mut numbers, position_key(at))).collect()
}

/// Numbers keys in the order in which they are first seen.
pub fn number<K: std::hash::Hash + Eq>(numbers: &mut FxHashMap<K, u32>, key: K) -> u32 {
    let next = numbers.len() as u32;
    *numbers.entry(key).or_insert(next)
}
