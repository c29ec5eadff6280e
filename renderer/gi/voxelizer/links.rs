//! Finds where triangles cut the links of a chunk.

use std::ops::Deref;

use glam::{DVec2, DVec3, IVec3, Vec3};

use super::surfel::{Sighting, Surfel, SurfelBuilder};
use super::{CHUNK_CELLS, CHUNK_SIDE, ChunkKey, Lattice, box_of, cell_index, link_direction};
use crate::scene::{Mesh, Scene};
use crate::trace::rays::Rays;

/// The first surface along a link, seen from one of its ends.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub triangle: u32,
    pub weights: Vec3,
    /// From 0 at the cell's centre to 1 at its neighbour's.
    pub along: f32,
}

impl Crossing {
    pub fn surfel(&self, builder: SurfelBuilder<'_>, mesh: &Mesh, cell: IVec3, link: u32) -> Surfel {
        let direction = link_direction(link).as_vec3();
        let sighting = Sighting { mesh, triangle: self.triangle as usize, weights: self.weights, direction };
        builder.surfel(Surfel::place_of(cell, link, self.along), sighting)
    }
}

pub struct Links {
    lattice: Lattice,
    level: u32,
    /// The chunk's first cell.
    corner: IVec3,
    crossings: Vec<[Option<Crossing>; 6]>,
    /// For the first child of each parent cell: a triangle may pass between the children's centres.
    crowded: Vec<bool>,
}

impl Links {
    /// Returns `None` if no triangle is near the chunk.
    pub fn find<S: Deref<Target = Scene>>(rays: &Rays<S>, lattice: Lattice, key: ChunkKey) -> Option<Self> {
        let (level, corner) = (key.level, key.at * CHUNK_SIDE);
        let mut links = None;
        rays.triangles_near(&key.bounds(lattice), |triangle| {
            let links = links.get_or_insert_with(|| Self {
                lattice,
                level,
                corner,
                crossings: vec![[None; 6]; CHUNK_CELLS],
                crowded: vec![false; CHUNK_CELLS],
            });
            let (scene, mesh) = (rays.scene(), &rays.scene().mesh);
            let corners = mesh.corners(triangle).map(|at| lattice.centres_from_scene(level, at));
            cut(corner, scene, mesh, triangle, corners, |cell, link, crossing| {
                let nearest = &mut links.crossings[cell_index(cell)][link as usize];
                // Of surfaces that coincide the first wins, and not the one that the tree happens to give first.
                let rank = |crossing: Crossing| (crossing.along, crossing.triangle);
                if nearest.is_none_or(|nearest| rank(crossing) < rank(nearest)) {
                    *nearest = Some(crossing);
                }
            });
            crowded(corner, corners).for_each(|child| links.crowded[cell_index(child)] = true);
        });
        links
    }

    pub fn surfels(&self, builder: SurfelBuilder<'_>, mesh: &Mesh) -> Vec<Surfel> {
        let cells = box_of(IVec3::ZERO, IVec3::splat(CHUNK_SIDE - 1)).zip(&self.crossings);
        let links =
            cells.flat_map(|(cell, links)| links.iter().zip(0..).map(move |(cut, link)| (cell, link, cut)));
        links.filter_map(|(cell, link, cut)| Some(cut.as_ref()?.surfel(builder, mesh, cell, link))).collect()
    }

    pub fn sees_parent<S: Deref<Target = Scene>>(&self, rays: &Rays<S>, cell: IVec3) -> bool {
        if !self.crowded[cell_index(cell & !1)] {
            return true;
        }
        let [centre, parent] = [(self.corner + cell).as_dvec3() + 0.5, (self.corner + (cell | 1)).as_dvec3()]
            .map(|cells| self.lattice.scene_from_cells(self.level, cells));
        !rays.is_blocked(centre, parent - centre, 1.0)
    }
}

/// Gives `found` each cell and link of the chunk from cell `corner` on that a triangle cuts. It
/// rasterises the triangle along each axis, with one sample on each row of links. `corners` are
/// from [`Lattice::centres_from_scene`].
pub fn cut(
    corner: IVec3,
    scene: &Scene,
    mesh: &Mesh,
    triangle: usize,
    corners: [DVec3; 3],
    mut found: impl FnMut(IVec3, u32, Crossing),
) {
    let material = &scene.materials[mesh.materials[triangle] as usize];
    for axis in 0..3 {
        let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
        let [a, b, c] = corners.map(|corner| DVec2::new(corner[u], corner[v]));
        let across = glam::IVec2::new(corner[u], corner[v]);
        let first = a.min(b).min(c).ceil().as_ivec2().max(across);
        let last = a.max(b).max(c).floor().as_ivec2().min(across + CHUNK_SIDE - 1);
        for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
            // Two triangles get exactly opposite values for the edge they share, and zero counts as inside.
            let [a, b, c] = [a, b, c].map(|corner| corner - DVec2::new(x.into(), y.into()));
            let edges = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
            let weights = edges / edges.element_sum();
            if !weights.cmpge(DVec3::ZERO).all() {
                continue;
            }
            let depth = weights.dot(corners.map(|corner| corner[axis]).into());
            // A surface exactly on a centre cuts the link after it.
            let (mut cell, along) = (IVec3::ZERO, (depth - depth.floor()) as f32);
            (cell[u], cell[v]) = (x - across.x, y - across.y);
            let before = (depth.floor() as i32).saturating_sub(corner[axis]);
            let weights = weights.as_vec3();
            if !(-1..CHUNK_SIDE).contains(&before)
                || !material.is_solid_at(&scene.textures, &mesh.lookup(triangle, weights))
            {
                continue;
            }
            for (side, along) in [along, 1.0 - along].into_iter().enumerate() {
                cell[axis] = before + side as i32;
                if (0..CHUNK_SIDE).contains(&cell[axis]) {
                    let crossing = Crossing { triangle: triangle as u32, weights, along };
                    found(cell, (2 * axis + side) as u32, crossing);
                }
            }
        }
    }
}

/// The first child of each parent whose cube of children's centres meets the triangle's box and plane.
pub fn crowded(corner: IVec3, corners: [DVec3; 3]) -> impl Iterator<Item = IVec3> {
    const SLACK: f64 = 0.01;
    let [a, b, c] = corners.map(|at| at - corner.as_dvec3());
    let first = ((a.min(b).min(c) - 1.0 - SLACK) / 2.0).ceil().as_ivec3().max(IVec3::ZERO);
    let last = ((a.max(b).max(c) + SLACK) / 2.0).floor().as_ivec3().min(IVec3::splat(CHUNK_SIDE / 2 - 1));
    let normal = (b - a).cross(c - a);
    let reach = normal.abs().element_sum() * (0.5 + SLACK);
    let children = box_of(first, last).map(|parent| parent * 2);
    children.filter(move |child| normal.dot(child.as_dvec3() + 0.5 - a).abs() <= reach)
}
