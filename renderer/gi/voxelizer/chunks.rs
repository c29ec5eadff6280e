//! Makes chunks when they are first needed, and keeps them in the cache under a hash of the triangles
//! around them. So an edit leaves all other chunks as they are.

use std::sync::{Arc, OnceLock};

use glam::IVec3;
use rayon::prelude::*;

use super::edges::Edges;
use super::surfel::SurfelBuilder;
use super::{CHUNK_SIDE, Chunk, ChunkKey, Imprint, Lattice, Surfel, box_of};
use crate::Cache;
use crate::bake::BakedScene;
use crate::bake::{hash_materials, hash_triangle};
use crate::gi::Geometry;
use crate::scene::decals::{Decal, Painter};
use crate::scene::{Bounds, Mesh, Scene};
use crate::trace::Emitters;
use crate::trace::bvh::Sums;
use crate::trace::rays::Rays;

/// Part of every cache key. Raise it when the same scene would give other chunks.
const FORMAT: u32 = 5;
/// Chunks made between two reports of progress.
const BATCH: usize = 512;

/// A chunk with no more triangles around it, such as one of a wide ground, is quick to make when the camera gets there.
const FEW_TRIANGLES: usize = 4;

/// Gives any chunk of a scene, on any thread.
pub struct Voxelizer {
    pub scene: Arc<Scene>,
    pub emitters: Arc<Emitters>,
    pub lattice: Lattice,
    pub baked: Option<Arc<BakedScene>>,
    cache: Cache,
    /// A hash of all that the voxels take from each material.
    materials: Vec<u64>,
    rays: OnceLock<Rays<Arc<Scene>>>,
    edges: OnceLock<Edges>,
    /// Of each of the mesh's own triangles, and their sums over the tree.
    hashes: OnceLock<(Vec<u64>, Sums)>,
    /// For the decals that last.
    painter: Painter,
}

impl Voxelizer {
    pub fn new(Geometry { scene, emitters, baked }: Geometry, lattice: Lattice, cache: Cache) -> Self {
        // A movable object can decide whether a material that it shares is a sampled emitter.
        let with_role = |(hash, id): (u64, u32)| hash ^ u64::from(emitters.is_sampled_emitter(id));
        let materials = hash_materials(&scene).into_iter().zip(0..).map(with_role).collect();
        Self {
            painter: Painter::of(&scene, Decal::is_lasting),
            scene,
            emitters,
            lattice,
            baked,
            cache,
            materials,
            rays: OnceLock::new(),
            edges: OnceLock::new(),
            hashes: OnceLock::new(),
        }
    }

    /// Built on first use.
    pub fn rays(&self) -> &Rays<Arc<Scene>> {
        self.rays.get_or_init(|| Rays::new(self.scene.clone()))
    }

    pub fn edges(&self) -> &Edges {
        self.edges.get_or_init(|| Edges::new(&self.scene, &self.scene.mesh))
    }

    pub(super) fn builder(&self, level: u32) -> SurfelBuilder<'_> {
        SurfelBuilder { scene: &self.scene, emitters: &self.emitters, cell_m: self.lattice.cell_m(level) }
    }

    /// The first and last chunk of a level that can hold anything.
    fn extent(&self, level: u32) -> [IVec3; 2] {
        let cells = self.lattice.cells_around(level, &self.scene.bounds);
        cells.map(|cell| cell.div_euclid(IVec3::splat(CHUNK_SIDE)))
    }

    /// Fills the cache with every chunk that is worth making ahead. Returns how many surfels they have.
    pub fn make_all(&self, levels: u32, progress: &(dyn Fn(f32) + Sync)) -> usize {
        let [first, last] = self.extent(levels - 1);
        let mut keys = Vec::new();
        self.find_occupied(levels - 1, first, last, &mut keys);
        let mut surfels = 0;
        let make = |&key: &ChunkKey| {
            let entry = self.entry(key).filter(|_| self.has_geometry(&key.surroundings(self.lattice)))?;
            Some((key, self.voxels(key, &entry).surfels.len()))
        };
        for level in (0..levels).rev() {
            // Each level has about four times the surface of the last.
            let done = |share: f32| progress((1.0 + 3.0 * share) / 4.0_f32.powi(level as i32 + 1));
            let mut made = Vec::new();
            for (index, batch) in keys.chunks(BATCH).enumerate() {
                made.par_extend(batch.par_iter().filter_map(make));
                done((index * BATCH + batch.len()) as f32 / keys.len() as f32);
            }
            surfels += made.iter().map(|&(_, count)| count).sum::<usize>();
            let children = made.iter().flat_map(|(key, _)| box_of(key.at * 2, key.at * 2 + 1));
            keys = children.map(|at| ChunkKey { level: level.saturating_sub(1), at }).collect();
        }
        surfels
    }

    /// Halves a box of chunks until the empty parts fall away, so a stray object costs no more than a near one.
    fn find_occupied(&self, level: u32, first: IVec3, last: IVec3, found: &mut Vec<ChunkKey>) {
        let [low, high] = [first, last].map(|at| ChunkKey { level, at }.surroundings(self.lattice));
        if !self.has_geometry(&Bounds { min: low.min, max: high.max }) {
            return;
        }
        if first == last {
            return found.push(ChunkKey { level, at: first });
        }
        let (axis, mut low_end, mut high_start) = ((last - first).max_position(), last, first);
        low_end[axis] = first[axis] + (last[axis] - first[axis]) / 2;
        high_start[axis] = low_end[axis] + 1;
        self.find_occupied(level, first, low_end, found);
        self.find_occupied(level, high_start, last, found);
    }

    /// Whether it has more than a few triangles.
    fn has_geometry(&self, bounds: &Bounds) -> bool {
        let mut count = 0;
        self.rays().instances_near(bounds, |_| count = FEW_TRIANGLES + 1);
        self.rays().own_triangles_near(bounds, |triangle| {
            count += usize::from(count <= FEW_TRIANGLES && bounds.meets(self.scene.mesh.corners(triangle)));
        });
        count > FEW_TRIANGLES
    }

    /// The chunk's key in the cache, or `None` if nothing touches it. It does not depend on the shape of the tree, and
    /// takes little longer for a chunk with many triangles.
    fn entry(&self, key: ChunkKey) -> Option<String> {
        let (mesh, bounds, own) =
            (&self.scene.mesh, key.surroundings(self.lattice), key.bounds(self.lattice));
        let (hashes, sums) = self.hashes.get_or_init(|| {
            let hashes =
                Vec::from_iter((0..mesh.triangles.len()).map(|at| hash_triangle(mesh, &self.materials, at)));
            let sums = self.rays().sums(&hashes);
            (hashes, sums)
        });
        let (mut is_touched, mut sum, mut instances) = (false, 0_u64, Vec::new());
        self.rays().instances_near(&bounds, |instance| instances.push(instance));
        is_touched |= instances.iter().any(|&at| mesh.instances.all[at].bounds.overlaps(&own));
        let inside =
            self.rays().sum_near(&own, sums, |_, corners| is_touched = is_touched || own.meets(corners));
        if !is_touched && inside.is_none() {
            return None;
        }
        let inside = self.rays().sum_near(&bounds, sums, |triangle, corners| {
            sum = sum.wrapping_add(if Bounds::around(corners).overlaps(&bounds) {
                hashes[triangle]
            } else {
                0
            });
        });
        instances.sort_unstable();
        let mut hasher = blake3::Hasher::new();
        hasher.update(
            format!("{FORMAT} {:?} {key:?} {}", self.lattice, sum.wrapping_add(inside.unwrap_or(0)))
                .as_bytes(),
        );
        for instance in instances.into_iter().map(|at| &mesh.instances.all[at]) {
            let prototype = mesh.instances.prototype_of(instance);
            hasher
                .update(prototype.hash.as_bytes())
                .update(&self.materials[prototype.material as usize].to_le_bytes());
            hasher.update(bytemuck::cast_slice(&instance.scene_from_prototype.to_cols_array()));
        }
        let name = hasher.finalize().to_hex();
        Some(format!("voxels/{}/{}", &name[..1], &name[1..32]))
    }

    /// Whether another gives the same chunk, decals and baked light aside.
    pub fn agrees_on(&self, other: &Self, key: ChunkKey) -> bool {
        self.entry(key) == other.entry(key)
    }

    pub fn chunk(&self, key: ChunkKey) -> Chunk {
        let Some(entry) = self.entry(key) else { return Chunk::default() };
        let mut chunk = self.voxels(key, &entry);
        let position = |surfel: &Surfel| {
            self.lattice.scene_from_cells(
                key.level,
                (key.at * CHUNK_SIDE).as_dvec3() + surfel.position(&chunk.details).as_dvec3(),
            )
        };
        if self.painter.may_paint(&key.bounds(self.lattice)) {
            chunk.surfels.iter_mut().for_each(|surfel| surfel.paint(&self.painter, position(surfel)));
        }
        if let Some(baked) = &self.baked {
            let light = |surfel: &Surfel| {
                baked.gi_near(position(surfel), surfel.normal()).unwrap_or_default().packed()
            };
            chunk.baked = chunk.surfels.iter().map(light).collect();
        }
        chunk
    }

    /// The imprint of an object at rest, with its apertures. `hash` is that of its mesh where it stands.
    pub fn resting_imprint(&self, key: ChunkKey, hash: u64, make: impl FnOnce() -> Imprint) -> Imprint {
        let around = self.entry(key).unwrap_or_default();
        let name =
            blake3::hash(format!("{FORMAT} {:?} {key:?} {hash} {around}", self.lattice).as_bytes()).to_hex();
        let entry = format!("imprints/{}/{}", &name[..1], &name[1..32]);
        if let Some([surfels, details, blinded]) = self.cache.get(&entry).map(|bytes| unpacked(&bytes)) {
            let (surfels, blinded) =
                (bytemuck::cast_slice(&surfels).into(), bytemuck::cast_slice(&blinded).into());
            return Imprint { surfels, details, blinded };
        }
        let made = make();
        self.cache.put(
            &entry,
            &packed([
                bytemuck::cast_slice(&made.surfels),
                &made.details,
                bytemuck::cast_slice(&made.blinded),
            ]),
        );
        made
    }

    /// Changes with anything of a mesh that its imprint takes.
    pub fn hash_of(&self, mesh: &Mesh) -> u64 {
        let mut hasher = blake3::Hasher::new();
        mesh.hash_into(&mut hasher);
        hasher.update(bytemuck::cast_slice(&Vec::from_iter(
            mesh.materials.iter().map(|&at| self.materials[at as usize]),
        )));
        bytemuck::pod_read_unaligned(&hasher.finalize().as_bytes()[..8])
    }

    fn voxels(&self, key: ChunkKey, entry: &str) -> Chunk {
        if let Some([cells, surfels, details]) = self.cache.get(entry).map(|bytes| unpacked(&bytes)) {
            let (cells, surfels) =
                (bytemuck::cast_slice(&cells).into(), bytemuck::cast_slice(&surfels).into());
            return Chunk { cells, surfels, details, baked: Vec::new() };
        }
        let chunk = Chunk::make(self, key);
        self.cache.put(
            entry,
            &packed([chunk.cells.as_flattened(), bytemuck::cast_slice(&chunk.surfels), &chunk.details]),
        );
        chunk
    }
}

/// The lengths of the first two parts, and then all three.
fn packed([a, b, c]: [&[u32]; 3]) -> Vec<u8> {
    [&[a.len() as u32, b.len() as u32], a, b, c].map(bytemuck::cast_slice).concat()
}

fn unpacked(bytes: &[u8]) -> [Vec<u32>; 3] {
    let (lengths, rest) = bytes.split_at(8);
    let [a, b] = bytemuck::pod_read_unaligned::<[u32; 2]>(lengths).map(|words| 4 * words as usize);
    [&rest[..a], &rest[a..a + b], &rest[a + b..]].map(bytemuck::pod_collect_to_vec)
}
