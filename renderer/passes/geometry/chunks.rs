//! The mesh in chunks, each with its own vertices and their baked light.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::tree::Tree;
use crate::scene::{Bounds, Extra, Mesh};
use crate::{Bake, Material, Scene};

/// Small enough to follow a room's shape, and large enough that culling costs the CPU little.
const CHUNK_TRIANGLES: usize = 1024;

/// A chunk's triangles of one material.
#[derive(Clone)]
pub struct Part {
    pub material: u32,
    pub indices: Range<u32>,
    pub bounds: Bounds,
}

pub struct MeshChunk {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// Empty if no material reads any.
    pub extras: Vec<Extra>,
    /// With a bake it has one of these two: its parts under a sky that follows the clock, or else its light.
    pub light: Vec<[u32; 4]>,
    pub light_parts: Vec<[u32; 8]>,
    pub indices: Vec<u32>,
    pub parts: Vec<Part>,
}

/// Gives any chunk, on any thread.
pub struct MeshChunks {
    pub scene: Arc<Scene>,
    pub tree: Tree,
    /// For each chunk, a box around the triangles that light gets through.
    pub see_through: Vec<Option<Bounds>>,
    reads_extras: bool,
    bake: Option<Arc<Bake>>,
    vertex_light: Vec<[u32; 4]>,
}

impl MeshChunks {
    /// With a bake, the chunks are of its tessellated mesh.
    pub fn new(scene: Arc<Scene>, bake: Option<Arc<Bake>>) -> Self {
        let mesh = bake.as_ref().map_or(&scene.mesh, |bake| &bake.mesh);
        let tree = Tree::new(mesh, 0..mesh.triangles.len(), CHUNK_TRIANGLES);
        let materials: Vec<_> = scene.materials.iter().map(Material::is_translucent).collect();
        let bounds = |leaf: u32| {
            let triangles =
                tree.triangles(leaf).iter().filter(|&&at| materials[mesh.materials[at as usize] as usize]);
            Some(Bounds::around(triangles.flat_map(|&at| mesh.corners(at as usize))))
                .filter(|all| *all != Bounds::EMPTY)
        };
        let see_through = (0..tree.leaves.len() as u32).map(bounds).collect();
        let vertex_light = bake
            .as_ref()
            .filter(|_| scene.day.is_none())
            .map(|bake| bake.vertex_light(scene.sky))
            .unwrap_or_default();
        Self { reads_extras: scene.reads_extras(), scene, tree, see_through, bake, vertex_light }
    }

    pub fn is_baked(&self) -> bool {
        self.bake.is_some()
    }

    pub fn follows_sky(&self) -> bool {
        self.is_baked() && self.scene.day.is_some()
    }

    fn mesh(&self) -> &Mesh {
        self.bake.as_ref().map_or(&self.scene.mesh, |bake| &bake.mesh)
    }

    /// Each chunk's numbers of vertices and of indices.
    pub fn sizes(&self) -> Vec<[u32; 2]> {
        let size = |leaf: u32| [self.vertices(leaf).len() as u32, 3 * self.tree.triangles(leaf).len() as u32];
        (0..self.tree.leaves.len() as u32).into_par_iter().map(size).collect()
    }

    fn vertices(&self, leaf: u32) -> Vec<u32> {
        let corners =
            self.tree.triangles(leaf).iter().flat_map(|&triangle| self.mesh().triangles[triangle as usize]);
        let mut vertices: Vec<_> = corners.collect();
        vertices.sort_unstable();
        vertices.dedup();
        vertices
    }

    pub fn chunk(&self, leaf: u32) -> MeshChunk {
        fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
            vertices.iter().filter_map(|&vertex| values.get(vertex as usize).copied()).collect()
        }
        let (mesh, vertices) = (self.mesh(), self.vertices(leaf));
        let with_material = |&triangle: &u32| (mesh.materials[triangle as usize], triangle as usize);
        let mut triangles: Vec<_> = self.tree.triangles(leaf).iter().map(with_material).collect();
        // Within a material, the file's own order usually shares vertices best.
        triangles.sort_unstable();
        let (mut indices, mut parts) = (Vec::new(), Vec::new());
        for same in triangles.chunk_by(|a, b| a.0 == b.0) {
            let first = indices.len() as u32;
            let corners = same.iter().flat_map(|&(_, triangle)| mesh.triangles[triangle]);
            let bounds = Bounds::around(corners.clone().map(|vertex| mesh.positions[vertex as usize]));
            indices
                .extend(corners.map(|vertex| vertices.partition_point(|&earlier| earlier < vertex) as u32));
            parts.push(Part { material: same[0].0, indices: first..indices.len() as u32, bounds });
        }
        MeshChunk {
            positions: pick(&mesh.positions, &vertices),
            normals: pick(&mesh.normals, &vertices),
            uvs: pick(&mesh.uvs, &vertices),
            extras: vertices
                .iter()
                .filter(|_| self.reads_extras)
                .map(|&at| mesh.extra(at as usize))
                .collect(),
            light: pick(&self.vertex_light, &vertices),
            light_parts: pick(
                self.bake.as_ref().filter(|_| self.follows_sky()).map_or(&[], |bake| bake.vertex_parts()),
                &vertices,
            ),
            indices,
            parts,
        }
    }
}
