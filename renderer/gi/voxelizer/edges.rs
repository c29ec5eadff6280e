//! The edges of a mesh that can be silhouettes, and whether one bounds an opening.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::cell_rays::CellRays;
use crate::scene::instances::instance_of;
use crate::scene::{Mesh, Scene};

/// In [`Edges`]: the edge is flat or concave, or the other triangle has it.
const NO_EDGE: u32 = u32::MAX;
/// In radians. A bend that is gentler is flat.
const MIN_BEND: f32 = 0.05;
/// A bend that is gentler is part of a curve, and counts only if that is tighter than the radius below.
const SHARP_BEND: f32 = 0.45;
const MAX_RADIUS_CELLS: f32 = 0.5;
/// A sharper bend is the border of a sheet.
const BORDER_BEND: f32 = 3.0;
/// Two surfaces face each other if the cosine between their normals is lower.
const MAX_FACING_COSINE: f32 = -0.5;
/// Links are off by less than half a cell at each edge, which is little for a wider opening. The finest level
/// carries most of the light and looks farther than the others.
const MAX_OPENING_CELLS: [f32; 2] = [12.0, 6.0];
const MAX_GAP_CELLS: f32 = 1.5;
const MAX_SLIT_CELLS: f32 = 0.13;
/// The width of an opening in a sheet is found by doubling this.
const FIRST_WIDTH_CELLS: f32 = 1.0 / 256.0;
/// An opening leads through if a line is free this far to both sides of it, and a gap if one is for so many of its widths.
const THROUGH_CELLS: [f32; 2] = [2.0, 1.0];
const THROUGH_WIDTHS: f32 = 3.0;

/// For the edge from each corner of each triangle to the next, the triangle on its other side: the same one at a
/// border, and [`NO_EDGE`] where there can be no silhouette.
pub struct Edges {
    others: Vec<[u32; 3]>,
    /// For edges that go on in a straight line through others, the length of that line.
    line_lengths_m: FxHashMap<EdgeId, f32>,
    /// Those of the mesh's prototypes.
    prototypes: Vec<Edges>,
}

/// A triangle, and the corner at which one of its edges starts.
pub type EdgeId = (usize, usize);

impl Edges {
    /// An alpha mask has edges of its own, and glass and cloth let light through, so only opaque triangles count.
    pub fn new(scene: &Scene, mesh: &Mesh) -> Self {
        let mut welded = FxHashMap::default();
        let weld = |(position, vertex): (&Vec3, u32)| {
            *welded.entry((position + 0.0).to_array().map(f32::to_bits)).or_insert(vertex)
        };
        let vertices: Vec<u32> = mesh.positions.iter().zip(0..).map(weld).collect();
        let counts = |triangle: &usize| {
            let material = &scene.materials[mesh.materials[*triangle] as usize];
            material.is_opaque() && !material.is_translucent() && mesh.area_normal(*triangle) != Vec3::ZERO
        };
        let sides_of = |triangle: usize| {
            let corners = mesh.triangles[triangle].map(|vertex| vertices[vertex as usize]);
            [0, 1, 2].map(|side| {
                let (from, to) = (corners[side], corners[(side + 1) % 3]);
                u128::from(from.min(to)) << 96
                    | u128::from(from.max(to)) << 64
                    | (4 * triangle + side) as u128
            })
        };
        let mut sides: Vec<u128> = (0..mesh.triangles.len()).filter(counts).flat_map(sides_of).collect();
        sides.sort_unstable();
        let (mut others, id_of) = (vec![[NO_EDGE; 3]; mesh.triangles.len()], |side: u128| {
            (side as u64 as usize / 4, side as usize % 4)
        });
        for shared in sides.chunk_by(|a, b| a >> 64 == b >> 64) {
            let id @ (triangle, side) = id_of(shared[0]);
            others[triangle][side] = match *shared {
                [_, other] if !Edge::new(mesh, id, id_of(other).0).is_convex => NO_EDGE,
                [_, other] => id_of(other).0 as u32,
                _ => triangle as u32,
            };
        }
        let ends = |&id: &EdgeId| {
            [id.1, (id.1 + 1) % 3].map(|corner| vertices[mesh.triangles[id.0][corner] as usize])
        };
        let prototypes =
            mesh.instances.prototypes.iter().map(|prototype| Self::new(scene, &prototype.mesh)).collect();
        let mut edges = Self { others, line_lengths_m: FxHashMap::default(), prototypes };
        let all: Vec<_> = (0..mesh.triangles.len()).flat_map(|triangle| edges.of(mesh, triangle)).collect();
        let lengths_m = line_lengths_m(&mesh.positions, &Vec::from_iter(all.iter().map(ends)));
        edges.line_lengths_m =
            all.into_iter().zip(lengths_m).filter_map(|(id, length_m)| Some((id, length_m?))).collect();
        edges
    }

    /// How long it is with the edges that go on from it, so that it does not matter how finely a bar is divided.
    pub fn line_length_m(&self, mesh: &Mesh, (triangle, side): EdgeId, [from, to]: [Vec3; 2]) -> f32 {
        let ((edges, own), (stored, _, instance)) = (self.locate(mesh, triangle), mesh.locate(triangle));
        let stretch = || {
            let [a, b] = ends_of(stored, (own, side));
            instance.map_or(1.0, |_| from.distance(to) / a.distance(b))
        };
        edges
            .line_lengths_m
            .get(&(own, side))
            .map_or_else(|| from.distance(to), |length_m| length_m * stretch())
    }

    fn locate(&self, mesh: &Mesh, triangle: usize) -> (&Self, usize) {
        let of_prototype = |(instance, own): (usize, _)| {
            (&self.prototypes[mesh.instances.all[instance].prototype as usize], own)
        };
        instance_of(triangle).map_or((self, triangle), of_prototype)
    }

    pub fn of(&self, mesh: &Mesh, triangle: usize) -> impl Iterator<Item = EdgeId> + use<> {
        let (edges, own) = self.locate(mesh, triangle);
        let others = edges.others[own];
        (0..3).filter(move |&side| others[side] != NO_EDGE).map(move |side| (triangle, side))
    }

    pub fn edge(&self, mesh: &Mesh, id @ (triangle, side): EdgeId) -> Edge {
        let (edges, own) = self.locate(mesh, triangle);
        Edge::new(mesh, id, triangle - own + edges.others[own][side] as usize)
    }

    /// Of all edges together, with gentle bends counting less.
    pub fn length_m(&self, mesh: &Mesh) -> f32 {
        let edges =
            (0..self.others.len()).flat_map(|triangle| self.of(mesh, triangle)).map(|id| self.edge(mesh, id));
        edges.map(|edge| edge.ends[0].distance(edge.ends[1]) * edge.weight()).sum()
    }
}

/// Joins edges that share a vertex and a direction. Those that stay alone get `None`.
fn line_lengths_m(positions: &[Vec3], edges: &[[u32; 2]]) -> Vec<Option<f32>> {
    /// Directions that round to the same multiples of the inverse of this are one.
    const STEPS: f32 = 64.3;
    let way = |[from, to]: [u32; 2]| positions[to as usize] - positions[from as usize];
    let key =
        |[from, to]: [u32; 2]| (from, (way([from, to]).normalize_or_zero() * STEPS).round().as_i8vec3());
    let leaving: FxHashMap<_, _> = edges
        .iter()
        .zip(0..)
        .flat_map(|(&[a, b], at)| [(key([a, b]), (at, b)), (key([b, a]), (at, a))])
        .collect();
    let mut lengths_m = vec![None; edges.len()];
    for (first, &[a, b]) in edges.iter().enumerate() {
        if lengths_m[first].is_some() {
            continue;
        }
        let mut line = vec![first];
        for [from, to] in [[a, b], [b, a]] {
            let (mut vertex, direction) = (to, key([from, to]).1);
            while let Some(&(next, end)) =
                leaving.get(&(vertex, direction)).filter(|_| direction != glam::I8Vec3::ZERO)
            {
                line.push(next);
                vertex = end;
            }
        }
        let length_m = (line.len() > 1).then(|| line.iter().map(|&at| way(edges[at]).length()).sum());
        line.into_iter().for_each(|at| lengths_m[at] = length_m);
    }
    lengths_m
}

pub fn ends_of(mesh: &Mesh, (triangle, side): EdgeId) -> [Vec3; 2] {
    let corners = mesh.corners(triangle);
    [corners[side], corners[(side + 1) % 3]]
}

pub struct Edge {
    pub ends: [Vec3; 2],
    along: Vec3,
    /// The mean normal of the two faces. A border's lies in its plane.
    outwards: Vec3,
    bend: f32,
    radius_m: f32,
    is_convex: bool,
}

/// The free space beside a point of an edge, in cells.
#[derive(Clone, Copy)]
pub struct Opening {
    pub middle: Vec3,
    pub along: Vec3,
    /// From the edge to the opening's other side.
    pub across: Vec3,
    pub width: f32,
    /// All the light that passes it, over that which does so without a bounce.
    pub scattering: f32,
}

impl Opening {
    /// Whether it is below a cell, as a seam or the gap between two slats is.
    pub fn is_gap(&self) -> bool {
        self.width < MAX_GAP_CELLS
    }

    /// Rays that are spread over a cell's face would seldom find it, so some are aimed at it.
    pub fn is_slit(&self) -> bool {
        self.width < MAX_SLIT_CELLS
    }

    pub fn is_parallel_to(&self, other: &Self) -> bool {
        const MIN_COSINE: f32 = 0.999;
        self.along.dot(other.along).abs() > MIN_COSINE && self.across.dot(other.across).abs() > MIN_COSINE
    }
}

impl Edge {
    fn new(mesh: &Mesh, id @ (triangle, _): EdgeId, other: usize) -> Self {
        let ends @ [from, to] = ends_of(mesh, id);
        let along = (to - from).normalize_or_zero();
        // From the edge to the far corner of each face.
        let [(first, first_m), (second, second_m)] = [triangle, other].map(|face| {
            let [a, b, c] = mesh.corners(face).map(|corner| corner - from);
            (a + b + c).reject_from_normalized(along).normalize_and_length()
        });
        let bend = (-first).angle_between(second);
        let is_behind = mesh.area_normal(triangle).normalize_or_zero().dot(second) < MIN_BEND / 2.0;
        Self {
            ends,
            along,
            outwards: -(first + second).normalize_or_zero(),
            bend,
            radius_m: (first_m + second_m) / (2.0 * bend),
            is_convex: bend > MIN_BEND && is_behind,
        }
    }

    pub fn is_sharp(&self, cell_m: f32) -> bool {
        self.bend > SHARP_BEND || self.radius_m < MAX_RADIUS_CELLS * cell_m
    }

    pub fn is_border(&self) -> bool {
        self.bend > BORDER_BEND
    }

    /// The edges of a round bar weigh as much as those of a square one.
    pub fn weight(&self) -> f32 {
        (self.bend / FRAC_PI_2).min(1.0)
    }

    /// There is none where the edge is joined to a surface, buried, backed by a wall as a moulding is, or far from all else.
    pub fn opening_at(&self, rays: &CellRays<'_>, at: Vec3) -> Option<Opening> {
        let (nudge, tangent) = (4.0 * rays.clearance_cells(), self.outwards.cross(self.along));
        let reach = MAX_OPENING_CELLS[usize::from(rays.key.level > 0)];
        let through = THROUGH_CELLS[usize::from(rays.key.level > 0)];
        let hit_along = |from: Vec3, way: Vec3| rays.first_hit(from, rays.clip(from, way));
        let is_free = |at: Vec3, way: Vec3| rays.is_clear(rays.clip(at, -way), rays.clip(at, way));
        let opening = |across: Vec3, width: f32| Opening {
            middle: at + across * (width / 2.0),
            along: self.along,
            across,
            width,
            scattering: 1.0,
        };

        let (sin, cos) = (self.bend / 2.0).sin_cos();
        let faces = [1.0, -1.0].map(|side| {
            let (normal, into_face) =
                (self.outwards * cos + tangent * (side * sin), tangent * (side * cos) - self.outwards * sin);
            let above = at + (normal + into_face) * nudge;
            (normal, above, hit_along(above, normal * reach))
        });
        // A sheet shows its back, but a solid does so only to what is buried in it.
        if faces.iter().filter(|(.., hit)| hit.is_some_and(|hit| hit.is_back_face())).count()
            > usize::from(self.is_border())
        {
            return None;
        }
        let facing = faces.iter().filter_map(|&(normal, _, hit)| {
            Some(opening(
                normal,
                hit.filter(|hit| hit.normal.dot(normal) < MAX_FACING_COSINE)?.position.distance(at) + nudge,
            ))
        });
        let facing = facing.min_by(|a, b| a.width.total_cmp(&b.width));
        if let Some(gap) = facing.filter(Opening::is_gap) {
            return (gap.width > 3.0 * nudge
                && is_free(
                    gap.middle,
                    gap.across.cross(self.along) * through.min(THROUGH_WIDTHS * gap.width),
                ))
            .then_some(gap);
        }
        let beyond = at + self.outwards * nudge;
        let stands_free = || {
            is_free(beyond, tangent * through)
                && faces.iter().all(|&(_, above, _)| rays.is_clear(beyond + (above - at), above))
        };
        if facing.is_none() && !self.is_border() || !stands_free() {
            return None;
        }
        // The sides of an opening in a sheet do not face each other.
        let is_sheet_at = |width: &f32| {
            let before = rays.clip(at, self.outwards * *width - tangent * 0.25);
            hit_along(before, tangent * 0.5).is_some_and(|hit| hit.normal.dot(tangent) < -0.9)
        };
        let widths = std::iter::successors(Some(FIRST_WIDTH_CELLS), |width| Some(2.0 * width));
        let in_sheet = widths.take_while(|&width| self.is_border() && width < 1.5 * reach).find(is_sheet_at);
        in_sheet.map(|width| opening(self.outwards, width)).or(facing)
    }
}
