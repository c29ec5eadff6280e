//! The links that a movable object cuts in one chunk.

use glam::{DVec3, IVec3};

use super::{CHUNK_SIDE, ChunkKey, Surfel, SurfelBuilder, Voxelizer, box_of, cell_index, links, octant_of};
use crate::scene::{Bounds, Mesh};

/// It is cut from triangles just as a chunk is, so a door seals as a wall does.
#[derive(Debug, Default)]
pub struct Imprint {
    /// In the order of their octants.
    pub surfels: Vec<Surfel>,
    /// The cells whose centres the object hides from their parents'.
    pub blinded: Vec<IVec3>,
}

impl Imprint {
    /// `mesh` is in the scene's coordinates.
    pub fn new(source: &Voxelizer, mesh: &Mesh, key: ChunkKey) -> Self {
        let (scene, lattice) = (&*source.scene, source.lattice);
        let (corner, near) = (key.at * CHUNK_SIDE, key.bounds(lattice));
        let (mut cuts, mut blinded) = (Vec::new(), Vec::new());
        for triangle in
            (0..mesh.triangles.len()).filter(|&at| Bounds::around(mesh.corners(at)).overlaps(&near))
        {
            let corners = mesh.corners(triangle).map(|at| lattice.centres_from_scene(key.level, at));
            links::cut(corner, scene, mesh, triangle, corners, |cell, link, crossing| {
                cuts.push(((octant_of(cell), cell_index(cell), link), cell, crossing));
            });
            let material = &scene.materials[mesh.materials[triangle] as usize];
            for first in links::crowded(corner, corners) {
                let parent = (corner + first).as_dvec3() + 0.5;
                let is_solid = |weights: DVec3| {
                    material.is_solid_at(&scene.textures, &mesh.lookup(triangle, weights.as_vec3()))
                };
                let around = corners.map(|at| at - parent);
                let is_blinded =
                    |child: &IVec3| pierced(around, (child - first).as_dvec3() - 0.5).is_some_and(is_solid);
                blinded.extend(box_of(first, first + 1).filter(is_blinded));
            }
        }
        cuts.sort_by(|a, b| a.0.cmp(&b.0).then(a.2.along.total_cmp(&b.2.along)));
        cuts.dedup_by_key(|(place, ..)| *place);
        let builder =
            SurfelBuilder { scene, mesh, emitters: &source.emitters, cell_m: lattice.cell_m(key.level) };
        let surfels = cuts.iter().map(|((.., link), cell, crossing)| builder.surfel(*cell, *link, crossing));
        Self { surfels: surfels.collect(), blinded }
    }

    /// Every cell that it changes, some more than once.
    pub fn cells(&self) -> impl Iterator<Item = IVec3> {
        self.surfels.iter().map(|surfel| surfel.cell().as_ivec3()).chain(self.blinded.iter().copied())
    }
}

/// The barycentric weights at which the line from the origin to `end` passes through a triangle.
/// Two triangles get opposite volumes for the edge they share, so none slips between them.
fn pierced([a, b, c]: [DVec3; 3], end: DVec3) -> Option<DVec3> {
    let volumes = DVec3::new(end.dot(b.cross(c)), end.dot(c.cross(a)), end.dot(a.cross(b)));
    let (weights, along) = (volumes / volumes.element_sum(), a.dot(b.cross(c)) / volumes.element_sum());
    (weights.cmpge(DVec3::ZERO).all() && (0.0..=1.0).contains(&along)).then_some(weights)
}
