//! Exact rays in and around one chunk. Points are in cells from the chunk's corner.

use std::sync::Arc;

use glam::{IVec3, Vec3};

use super::surfel::Sighting;
use super::{CHUNK_SIDE, ChunkKey, Lattice};
use crate::scene::{Bounds, Mesh, Scene};
use crate::trace::rays::{Hit, Rays, clearance};

/// The rays of apertures go no farther beyond the chunk than this many cells.
pub const MARGIN_CELLS: i32 = 4;
/// No ray at all goes farther than this, so nothing else decides what a chunk holds.
pub const SURROUNDING_CELLS: i32 = 8;

/// A mesh with its rays.
pub type Layer<'a> = (&'a Mesh, &'a Rays<Arc<Scene>>);

pub struct CellRays<'a> {
    /// The still scene, and any object that is measured with it.
    pub layers: &'a [Layer<'a>],
    pub lattice: Lattice,
    pub key: ChunkKey,
    clearance_m: f32,
}

/// The side of a surface that a ray has met.
#[derive(Clone, Copy)]
pub struct Struck<'a> {
    pub sighting: Sighting<'a>,
    /// Just off the surface, so that rays can start from it.
    pub position: Vec3,
    pub normal: Vec3,
}

pub fn centre_of(cell: IVec3) -> Vec3 {
    cell.as_vec3() + 0.5
}

pub fn is_in_chunk(cell: IVec3) -> bool {
    cell.min_element() >= 0 && cell.max_element() < CHUNK_SIDE
}

pub fn is_in_margin(cell: IVec3) -> bool {
    cell.min_element() >= -MARGIN_CELLS && cell.max_element() < CHUNK_SIDE + MARGIN_CELLS
}

/// The link that leads most nearly along a direction.
pub fn link_along(direction: Vec3) -> u32 {
    let axis = direction.abs().max_position();
    2 * axis as u32 + u32::from(direction[axis] < 0.0)
}

impl Struck<'_> {
    pub fn is_back_face(&self) -> bool {
        self.sighting.mesh.area_normal(self.sighting.triangle).dot(self.normal) < 0.0
    }
}

impl<'a> CellRays<'a> {
    pub fn new(layers: &'a [Layer<'a>], lattice: Lattice, key: ChunkKey) -> Self {
        let Bounds { min, max } = key.surroundings(lattice);
        Self { layers, lattice, key, clearance_m: clearance(&[min, max, max]) }
    }

    /// How far rounding may move a point.
    pub fn clearance_cells(&self) -> f32 {
        self.clearance_m / self.lattice.cell_m(self.key.level)
    }

    pub fn cells_from_scene(&self, point: Vec3) -> Vec3 {
        (self.lattice.cells_from_scene(self.key.level, point) - (self.key.at * CHUNK_SIDE).as_dvec3())
            .as_vec3()
    }

    pub fn scene_from_cells(&self, point: Vec3) -> Vec3 {
        self.lattice
            .scene_from_cells(self.key.level, (self.key.at * CHUNK_SIDE).as_dvec3() + point.as_dvec3())
    }

    /// A ray that is a little longer at both ends, so that no surface fits between two that meet.
    fn ray(&self, from: Vec3, to: Vec3) -> (Vec3, Vec3, f32) {
        let (from, to) = (self.scene_from_cells(from), self.scene_from_cells(to));
        let ((direction, length), overlap) = ((to - from).normalize_and_length(), self.clearance_m / 4.0);
        (from - direction * overlap, direction, length + 2.0 * overlap)
    }

    /// The point that `way` leads to, or the last before it that the chunk may depend on.
    pub fn clip(&self, from: Vec3, way: Vec3) -> Vec3 {
        let [low, high] =
            [-SURROUNDING_CELLS, CHUNK_SIDE + SURROUNDING_CELLS].map(|side| (side as f32 - from) / way);
        from + way * low.max(high).min_element().clamp(0.0, 1.0)
    }

    pub fn is_clear(&self, from: Vec3, to: Vec3) -> bool {
        let (origin, direction, reach) = self.ray(from, to);
        !self.layers.iter().any(|(_, rays)| rays.is_blocked(origin, direction, reach))
    }

    /// What the see-through surfaces between two points let through.
    pub fn tint(&self, from: Vec3, to: Vec3) -> Vec3 {
        let (origin, direction, reach) = self.ray(from, to);
        self.layers.iter().map(|(_, rays)| rays.tint(origin, direction, reach)).product()
    }

    /// The first solid surface.
    pub fn first_hit(&self, from: Vec3, to: Vec3) -> Option<Struck<'a>> {
        self.first(from, to, Rays::nearest_solid)
    }

    /// The first surface, see-through or not.
    pub fn first_surface(&self, from: Vec3, to: Vec3) -> Option<Struck<'a>> {
        self.first(from, to, Rays::nearest)
    }

    fn first(
        &self,
        from: Vec3,
        to: Vec3,
        find: impl Fn(&Rays<Arc<Scene>>, Vec3, Vec3, f32) -> Option<Hit>,
    ) -> Option<Struck<'a>> {
        let (origin, direction, reach) = self.ray(from, to);
        let hits = self
            .layers
            .iter()
            .filter_map(|&(mesh, rays)| Some((mesh, find(rays, origin, direction, reach)?)));
        let (mesh, hit) = hits.min_by(|a, b| a.1.distance.total_cmp(&b.1.distance))?;
        let corners @ [a, b, c] = mesh.corners(hit.triangle);
        let front = (b - a).cross(c - a).normalize_or(-direction);
        let normal = if front.dot(direction) < 0.0 { front } else { -front };
        // Backing up along the ray as well keeps a hit in an inner corner on this side of the other wall.
        let lift = (normal - direction) * clearance(&corners).max(self.clearance_m);
        let position = self.cells_from_scene(a + (b - a) * hit.weights.y + (c - a) * hit.weights.z + lift);
        let sighting = Sighting { mesh, triangle: hit.triangle, weights: hit.weights, direction };
        Some(Struck { sighting, position, normal })
    }

    /// A cell whose centre the point sees: `first`, or one that backing away from what hides it leads to.
    pub fn visible_cell(&self, point: Vec3, first: IVec3) -> Option<IVec3> {
        const TRIES: usize = 3;
        let mut cell = first;
        for _ in 0..TRIES {
            let Some(wall) = self.first_hit(point, centre_of(cell)) else { return Some(cell) };
            cell += super::link_direction(link_along(wall.normal));
            if !is_in_margin(cell) || (cell - first).abs().max_element() > 1 {
                break;
            }
        }
        None
    }
}
