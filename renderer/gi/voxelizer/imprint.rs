//! The links that a movable object cuts in one chunk.

use std::sync::Arc;

use glam::{DMat3, DVec3, IVec3};

use super::edges::Edges;
use super::surfel::OF_OBJECT;
use super::{Apertures, Budget, CHUNK_SIDE, CellRays, ChunkKey, EdgeGrid, Surfel, Voxelizer, box_of, links};
use crate::scene::{Bounds, Mesh, Scene};
use crate::trace::rays::Rays;

/// It is cut from triangles just as a chunk is, so a door seals as a wall does.
#[derive(Debug, Default)]
pub struct Imprint {
    /// In the order of their octants.
    pub surfels: Vec<Surfel>,
    pub details: Vec<u32>,
    /// The cells whose centres the object hides from their parents'.
    pub blinded: Vec<IVec3>,
}

/// What the apertures of an object in one pose are measured with.
pub struct Outline {
    rays: Rays<Arc<Scene>>,
    edges: Edges,
}

impl Outline {
    pub fn new(scene: &Arc<Scene>, mesh: &Mesh) -> Self {
        Self { rays: Rays::over(scene.clone(), mesh), edges: Edges::new(scene, mesh) }
    }
}

impl Imprint {
    /// `mesh` is in the scene's coordinates. With its `outline`, links near its edges get apertures.
    pub fn new(source: &Voxelizer, mesh: &Mesh, outline: Option<(&Outline, Budget)>, key: ChunkKey) -> Self {
        let (scene, lattice) = (&*source.scene, source.lattice);
        let (corner, near) = (key.at * CHUNK_SIDE, key.bounds(lattice));
        let (mut cuts, mut blinded) = (Vec::new(), Vec::new());
        for triangle in
            (0..mesh.triangles.len()).filter(|&at| Bounds::around(mesh.corners(at)).overlaps(&near))
        {
            let corners = mesh.corners(triangle).map(|at| lattice.centres_from_scene(key.level, at));
            links::cut(corner, scene, mesh, triangle, corners, &mut cuts);
            let material = &scene.materials[mesh.materials[triangle] as usize];
            let [a, b, c] = corners;
            let (normal, is_opaque) = ((b - a).cross(c - a), material.is_opaque());
            for first in links::crowded(corner, corners) {
                let parent = (corner + first).as_dvec3() + 0.5;
                let is_solid = |weights: DVec3| {
                    is_opaque
                        || material.is_present_at(&scene.textures, &mesh.lookup(triangle, weights.as_vec3()))
                };
                let [a, b, c] = corners.map(|at| at - parent);
                let (sides, volume) =
                    (DMat3::from_cols(b.cross(c), c.cross(a), a.cross(b)).transpose(), a.dot(normal));
                let is_blinded = |child: &IVec3| {
                    pierced(sides * ((child - first).as_dvec3() - 0.5), volume).is_some_and(is_solid)
                };
                blinded.extend(box_of(first, first + 1).filter(is_blinded));
            }
        }
        let builder = source.builder(key.level);
        let mut draft = links::draft(&cuts, builder, mesh);
        if let Some((Outline { rays, edges }, budget)) = outline {
            let layers = [(mesh, rays), (&scene.mesh, source.rays())];
            let rays = CellRays::new(&layers, lattice, key);
            let edges = EdgeGrid::new(&rays, layers[0], edges);
            edges
                .iter()
                .for_each(|edges| Apertures { rays: &rays, edges, builder }.add_to(&mut draft, budget));
        }
        draft.surfels.iter_mut().for_each(|surfel| surfel.place |= OF_OBJECT);
        let (surfels, details) = draft.pack();
        Self { surfels, details, blinded }
    }

    /// The surfels that lie on links, each with its place among all.
    pub fn on_links(&self) -> impl Iterator<Item = (&Surfel, u32)> {
        self.surfels.iter().zip(0..).filter(|(surfel, _)| !surfel.is_loose())
    }

    /// Every cell that it changes, some more than once.
    pub fn cells(&self) -> impl Iterator<Item = IVec3> {
        self.on_links().map(|(surfel, _)| surfel.cell()).chain(self.blinded.iter().copied())
    }
}

/// The barycentric weights at which a line from the origin passes through a triangle, from the `volumes` that it spans
/// with each edge, and the `volume` that the triangle spans. Two triangles get opposite volumes for the edge they share,
/// so none slips between them.
fn pierced(volumes: DVec3, volume: f64) -> Option<DVec3> {
    let sum = volumes.element_sum();
    let is_inside = volumes.min_element() >= 0.0 || volumes.max_element() <= 0.0;
    (is_inside && (0.0..=1.0).contains(&(volume / sum))).then(|| volumes / sum)
}
