//! The mesh in chunks, each with its own vertices and their baked light, and in meshlets, each of one material.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::levels::{Levels, Surface};
use super::tree::{ROOM_M, Tree};
use crate::scene::instances::Instance;
use crate::scene::{Bounds, Extra, Mesh};
use crate::{Bake, Scene};

/// Small enough to follow a room's shape, and large enough to keep a device busy.
const CHUNK_TRIANGLES: usize = 1024;
/// A prototype is culled for each of its instances, so its chunks are fewer.
const PROTOTYPE_CHUNK_TRIANGLES: usize = 4096;
/// A meshlet is simplified if it has this many triangles, and they share their vertices as a smooth surface's do.
const MIN_SIMPLIFIED_TRIANGLES: usize = 128;
const MAX_VERTICES_PER_TRIANGLE: f32 = 1.2;
const PLACED_PER_LEAF: usize = 8;

/// A chunk's triangles of one material.
pub struct Meshlet {
    pub chunk: u32,
    pub material: u32,
    /// In its prototype's coordinates, if it has one.
    pub bounds: Bounds,
    is_simplified: bool,
}

/// A meshlet in the scene.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Placed {
    pub meshlet: u32,
    /// Counted from 1. The mesh's own meshlets have 0.
    pub instance: u32,
}

struct Chunk {
    prototype: Option<usize>,
    /// Sorted by material.
    triangles: Vec<u32>,
    first_meshlet: u32,
    /// The most vertices and indices that it takes.
    size: [u32; 2],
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
    /// Of each meshlet.
    pub levels: Vec<Levels>,
}

/// Gives any chunk, on any thread.
pub struct MeshChunks {
    pub scene: Arc<Scene>,
    pub meshlets: Vec<Meshlet>,
    pub placed: Vec<Placed>,
    chunks: Vec<Chunk>,
    reads_extras: bool,
    bake: Option<Arc<Bake>>,
    vertex_light: Vec<[u32; 4]>,
}

impl MeshChunks {
    /// With a bake, the chunks are of its tessellated mesh, which has neither instances nor levels of detail.
    pub fn new(scene: Arc<Scene>, bake: Option<Arc<Bake>>, simplifies: bool) -> Self {
        let vertex_light = bake
            .as_ref()
            .filter(|_| scene.day.is_none())
            .map(|bake| bake.vertex_light(scene.sky))
            .unwrap_or_default();
        let (simplifies, reads_extras) = (simplifies && bake.is_none(), scene.reads_extras());
        let mut this = Self {
            scene,
            meshlets: vec![],
            placed: vec![],
            chunks: vec![],
            reads_extras,
            bake,
            vertex_light,
        };
        let own = this.cut(None, simplifies);
        let prototypes = Vec::from_iter(
            (0..this.mesh(None).instances.prototypes.len()).map(|at| this.cut(Some(at), simplifies)),
        );
        let instances =
            this.mesh(None).instances.all.iter().map(|it| prototypes[it.prototype as usize].clone());
        let all = [own].into_iter().chain(instances).zip(0..);
        this.placed = all
            .flat_map(|(meshlets, instance)| meshlets.map(move |meshlet| Placed { meshlet, instance }))
            .collect();
        this
    }

    /// Adds the chunks of the mesh itself or of a prototype, and returns their meshlets.
    fn cut(&mut self, prototype: Option<usize>, simplifies: bool) -> Range<u32> {
        let (mesh, first) = (self.mesh(prototype), self.meshlets.len() as u32);
        let (most, widest_m) =
            prototype.map_or((CHUNK_TRIANGLES, ROOM_M), |_| (PROTOTYPE_CHUNK_TRIANGLES, f32::INFINITY));
        let tree = Tree::new(0..mesh.triangles.len(), |at| Bounds::around(mesh.corners(at)), most, widest_m);
        let describe = |leaf: u32| {
            // Within a material, the file's own order usually shares vertices best.
            let mut triangles = tree.items(leaf).to_vec();
            triangles.sort_unstable_by_key(|&at| (mesh.materials[at as usize], at));
            let (mut size, mut meshlets) = ([vertices_of(mesh, &triangles).len() as u32, 0], Vec::new());
            for same in by_material(mesh, &triangles) {
                let material = mesh.materials[same[0] as usize];
                let is_simplified = simplifies
                    && same.len() >= MIN_SIMPLIFIED_TRIANGLES
                    && !self.scene.materials[material as usize].reads_extras()
                    && vertices_of(mesh, same).len() as f32 <= MAX_VERTICES_PER_TRIANGLE * same.len() as f32;
                let bounds = Bounds::around(same.iter().flat_map(|&at| mesh.corners(at as usize)));
                meshlets.push(Meshlet {
                    chunk: self.chunks.len() as u32 + leaf,
                    material,
                    bounds,
                    is_simplified,
                });
                size[1] += 3 * same.len() as u32 * (1 + u32::from(is_simplified));
            }
            (Chunk { prototype, triangles, first_meshlet: 0, size }, meshlets)
        };
        for (chunk, meshlets) in
            (0..tree.leaves.len() as u32).into_par_iter().map(describe).collect::<Vec<_>>()
        {
            self.chunks.push(Chunk { first_meshlet: self.meshlets.len() as u32, ..chunk });
            self.meshlets.extend(meshlets);
        }
        first..self.meshlets.len() as u32
    }

    pub fn is_baked(&self) -> bool {
        self.bake.is_some()
    }

    pub fn follows_sky(&self) -> bool {
        self.is_baked() && self.scene.day.is_some()
    }

    pub fn is_simplified(&self) -> bool {
        self.meshlets.iter().any(|meshlet| meshlet.is_simplified)
    }

    fn mesh(&self, prototype: Option<usize>) -> &Mesh {
        let whole = self.bake.as_ref().map_or(&self.scene.mesh, |bake| &bake.mesh);
        prototype.map_or(whole, |at| &whole.instances.prototypes[at].mesh)
    }

    pub fn instances(&self) -> &[Instance] {
        &self.mesh(None).instances.all
    }

    pub fn instance_of(&self, placed: Placed) -> Option<&Instance> {
        Some(&self.instances()[(placed.instance as usize).checked_sub(1)?])
    }

    /// Of one of those that are `placed`.
    pub fn meshlet_of(&self, placed: usize) -> &Meshlet {
        &self.meshlets[self.placed[placed].meshlet as usize]
    }

    pub fn bounds_of(&self, placed: usize) -> Bounds {
        let own = self.meshlet_of(placed).bounds;
        self.instance_of(self.placed[placed]).map_or(own, |instance| own.moved(instance.scene_from_prototype))
    }

    /// Over those of `placed` whose materials pass `test`.
    pub fn tree(&self, test: impl Fn(u32) -> bool) -> Tree {
        let chosen = (0..self.placed.len()).filter(|&at| test(self.meshlet_of(at).material));
        Tree::new(chosen, |at| self.bounds_of(at), PLACED_PER_LEAF, 4.0 * ROOM_M)
    }

    /// A meshlet's chunk, and its place among those of that chunk.
    pub fn locate(&self, meshlet: u32) -> (u32, usize) {
        let chunk = self.meshlets[meshlet as usize].chunk;
        (chunk, (meshlet - self.chunks[chunk as usize].first_meshlet) as usize)
    }

    /// The most vertices and indices that each chunk has.
    pub fn sizes(&self) -> Vec<[u32; 2]> {
        self.chunks.iter().map(|chunk| chunk.size).collect()
    }

    pub fn chunk(&self, index: u32) -> MeshChunk {
        fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
            vertices.iter().filter_map(|&vertex| values.get(vertex as usize).copied()).collect()
        }
        let Chunk { prototype, triangles, first_meshlet, .. } = &self.chunks[index as usize];
        let (mesh, mut indices) = (self.mesh(*prototype), Vec::new());
        let vertices = vertices_of(mesh, triangles);
        let (positions, normals, uvs) =
            (pick(&mesh.positions, &vertices), pick(&mesh.normals, &vertices), pick(&mesh.uvs, &vertices));
        let levels_of = |(same, meshlet): (&[u32], &Meshlet)| {
            let corners = same.iter().flat_map(|&at| mesh.triangles[at as usize]);
            let full = Vec::from_iter(
                corners.map(|vertex| vertices.partition_point(|&earlier| earlier < vertex) as u32),
            );
            let is_textured =
                self.scene.materials[meshlet.material as usize].textures.iter().any(Option::is_some);
            match meshlet.is_simplified {
                true => Levels::all(
                    &full,
                    &Surface { positions: &positions, normals: &normals, uvs: &uvs },
                    is_textured,
                    &mut indices,
                ),
                false => Levels::full(&full, &mut indices),
            }
        };
        let levels = by_material(mesh, triangles)
            .zip(&self.meshlets[*first_meshlet as usize..])
            .map(levels_of)
            .collect();
        let parts =
            self.bake.as_ref().filter(|_| self.follows_sky()).map_or(&[][..], |bake| bake.vertex_parts());
        MeshChunk {
            extras: vertices
                .iter()
                .filter(|_| self.reads_extras)
                .map(|&at| mesh.extra(at as usize))
                .collect(),
            light: pick(&self.vertex_light, &vertices),
            light_parts: pick(parts, &vertices),
            positions,
            normals,
            uvs,
            indices,
            levels,
        }
    }
}

fn by_material<'a>(mesh: &'a Mesh, triangles: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
    triangles.chunk_by(|&a, &b| mesh.materials[a as usize] == mesh.materials[b as usize])
}

fn vertices_of(mesh: &Mesh, triangles: &[u32]) -> Vec<u32> {
    let mut vertices: Vec<_> = triangles.iter().flat_map(|&at| mesh.triangles[at as usize]).collect();
    vertices.sort_unstable();
    vertices.dedup();
    vertices
}
