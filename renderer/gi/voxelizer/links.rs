//! Finds where triangles cut the links of a chunk.

use std::ops::Deref;

use glam::{DVec2, DVec3, IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::draft::{Draft, Pane, morton};
use super::surfel::{Sighting, Surfel, SurfelBuilder};
use super::{CHUNK_CELLS, CHUNK_SIDE, ChunkKey, Lattice, box_of, cell_index, link_direction};
use crate::color::luminance;
use crate::scene::{MEAN_FRESNEL_COSINE, Mesh, Scene};
use crate::trace::path_tracer::Reflectance;
use crate::trace::rays::Rays;

/// A surface on a link, seen from one of its ends.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub cell: IVec3,
    pub link: u32,
    triangle: usize,
    weights: Vec3,
    /// From 0 at the cell's centre to 1 at its neighbour's.
    along: f32,
}

/// A link that is closed anyway gets the surfel of a pane before that if the pane lets less than this through.
const DOMINANT_TRANSMITTANCE: f32 = 0.5;

/// Where instances have more triangles than this, only those along the rows of links are looked at. That finds the same
/// cuts, in a time that hardly grows with their number.
const MAX_RASTERISED_TRIANGLES: usize = 16_384;

/// One surfel for each link that has crossings.
pub fn draft(crossings: &[Crossing], builder: SurfelBuilder<'_>, mesh: &Mesh) -> Draft {
    let Scene { materials, textures, shading, .. } = builder.scene;
    // Of surfaces that coincide the first wins, and not the one that the tree happens to give first.
    let order =
        |it: &Crossing| u64::from(morton(it.cell) << 3 | it.link) << 32 | u64::from(it.along.to_bits());
    let mut keys = Vec::from_iter((0_u32..).zip(crossings).map(|(index, it)| (order(it), index)));
    keys.sort_unstable_by_key(|&(order, _)| order);
    for tied in keys.chunk_by_mut(|a, b| a.0 == b.0) {
        tied.sort_unstable_by_key(|&(_, index)| crossings[index as usize].triangle);
    }
    let mut crossings = Vec::from_iter(keys.into_iter().map(|(_, index)| crossings[index as usize]));
    // A line through an edge meets the triangles on both sides of it.
    crossings.dedup_by(|b, a| {
        (a.cell, a.link) == (b.cell, b.link)
            && b.along - a.along < 1e-6
            && a.weights.min_element() < 1e-6
            && mesh.material(a.triangle) == mesh.material(b.triangle)
    });
    let pane_of = |it: &Crossing| {
        let (triangle, material) = (it.triangle, &materials[mesh.material(it.triangle) as usize]);
        material.is_translucent().then(|| {
            let at = mesh.lookup(triangle, it.weights);
            let blurred = Reflectance::new(
                builder.scene,
                material,
                &mesh.blurred_lookup(triangle, it.weights, builder.cell_m),
            );
            Pane {
                straight: material.transmittance_at(textures, &at, *shading, MEAN_FRESNEL_COSINE),
                scattered: blurred.transmitted * material.coverage_at(textures, &at),
            }
        })
    };
    let stack = |a: Pane, b: Pane| Pane {
        straight: a.straight * b.straight,
        scattered: a.scattered * (b.straight + b.scattered) + a.straight * b.scattered,
    };
    let mut draft = Draft { surfels: Vec::with_capacity(crossings.len()), ..Draft::default() };
    // All surfels on one side of a plain, flat triangle are alike.
    let (mut alike, is_flat_shaded) =
        (FxHashMap::default(), mesh.normals.is_empty() && mesh.instances.all.is_empty());
    let is_even = |triangle: usize| {
        let material = &materials[mesh.material(triangle) as usize];
        mesh.extras.is_empty() && material.textures.iter().all(Option::is_none)
    };
    for all in crossings.chunk_by(|a, b| (a.cell, a.link) == (b.cell, b.link)) {
        let pane = all.iter().try_fold(Pane { straight: Vec3::ONE, scattered: Vec3::ZERO }, |sum, it| {
            Some(stack(sum, pane_of(it)?))
        });
        let dominates =
            |it: &&Crossing| pane_of(it).is_none_or(|pane| luminance(pane.straight) < DOMINANT_TRANSMITTANCE);
        let &Crossing { cell, link, triangle, weights, along } =
            all.iter().take_while(|_| all.len() > 1).find(dominates).unwrap_or(&all[0]);
        let sighting = Sighting { mesh, triangle, weights, direction: link_direction(link).as_vec3() };
        let (place, make) = (Surfel::place_of(cell, link, along), || builder.surfel(0, sighting));
        let surfel = match is_flat_shaded {
            true => alike
                .entry((triangle, link))
                .or_insert_with(|| is_even(triangle).then(make))
                .unwrap_or_else(make),
            false => make(),
        };
        let id = draft.add(Surfel { place, ..surfel });
        draft
            .panes
            .extend(pane.filter(|pane| pane.straight + pane.scattered != Vec3::ZERO).map(|pane| (id, pane)));
    }
    draft
}

pub struct Links {
    lattice: Lattice,
    level: u32,
    /// The chunk's first cell.
    corner: IVec3,
    pub crossings: Vec<Crossing>,
    /// For the first child of each parent cell: a triangle may pass between the children's centres.
    crowded: Vec<bool>,
}

impl Links {
    /// Returns `None` if no triangle is near the chunk.
    pub fn find<S: Deref<Target = Scene>>(rays: &Rays<S>, lattice: Lattice, key: ChunkKey) -> Option<Self> {
        let (level, corner) = (key.level, key.at * CHUNK_SIDE);
        let (scene, bounds, mut links) = (rays.scene(), key.bounds(lattice), None);
        let empty =
            || Self { lattice, level, corner, crossings: Vec::new(), crowded: vec![false; CHUNK_CELLS] };
        let mut add = |triangle: usize| {
            let links = links.get_or_insert_with(empty);
            let corners = scene.mesh.corners(triangle).map(|at| lattice.centres_from_scene(level, at));
            cut(corner, scene, &scene.mesh, triangle, corners, &mut links.crossings);
            crowded(corner, corners).for_each(|child| links.crowded[cell_index(child)] = true);
        };
        rays.own_triangles_near(&bounds, &mut add);
        let (instances, mut near) = (&scene.mesh.instances, Vec::new());
        rays.instances_near(&bounds, |instance| near.push(instance));
        let triangle_count = |&at: &usize| instances.prototype_of(&instances.all[at]).mesh.triangles.len();
        if near.iter().map(triangle_count).sum::<usize>() <= MAX_RASTERISED_TRIANGLES {
            near.into_iter().for_each(|instance| rays.instanced_triangles_near(instance, &bounds, &mut add));
            return links;
        }
        let mut crossed = Vec::new();
        for (axis, row) in (0..3).flat_map(|axis| {
            box_of(IVec3::ZERO, (1 - IVec3::AXES[axis]) * (CHUNK_SIDE - 1)).map(move |row| (axis, row))
        }) {
            let [from, to] = [-2, CHUNK_SIDE + 1].map(|along| {
                lattice.scene_from_cells(level, (corner + row + IVec3::AXES[axis] * along).as_dvec3() + 0.5)
            });
            rays.instanced_triangles_along(from, to, |triangle| crossed.push(triangle));
        }
        crossed.sort_unstable();
        crossed.dedup();
        crossed.into_iter().for_each(add);
        Some(Self { crowded: vec![true; CHUNK_CELLS], ..links.unwrap_or_else(empty) })
    }

    pub fn sees_parent<S: Deref<Target = Scene>>(&self, rays: &Rays<S>, cell: IVec3) -> bool {
        if !self.crowded[cell_index(cell & !1)] {
            return true;
        }
        let [centre, parent] = [(self.corner + cell).as_dvec3() + 0.5, (self.corner + (cell | 1)).as_dvec3()]
            .map(|cells| self.lattice.scene_from_cells(self.level, cells));
        rays.nearest(centre, parent - centre, 1.0).is_none()
    }
}

/// Adds to `found` each cell and link of the chunk from cell `corner` on that a triangle cuts. It
/// rasterises the triangle along each axis, with one sample on each row of links. `corners` are
/// from [`Lattice::centres_from_scene`].
pub fn cut(
    corner: IVec3,
    scene: &Scene,
    mesh: &Mesh,
    triangle: usize,
    corners: [DVec3; 3],
    found: &mut Vec<Crossing>,
) {
    let material = &scene.materials[mesh.material(triangle) as usize];
    let is_opaque = material.is_opaque();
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
            if edges.min_element() < 0.0 && edges.max_element() > 0.0 {
                continue;
            }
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
                || !is_opaque && !material.is_present_at(&scene.textures, &mesh.lookup(triangle, weights))
            {
                continue;
            }
            for (side, along) in [along, 1.0 - along].into_iter().enumerate() {
                cell[axis] = before + side as i32;
                if (0..CHUNK_SIDE).contains(&cell[axis]) {
                    found.push(Crossing { cell, link: (2 * axis + side) as u32, triangle, weights, along });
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
