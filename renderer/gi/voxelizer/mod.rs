//! Chunks of voxels: which links between cell centres are cut, and the surface on each side of a cut.
//!
//! Whatever lies between two cells, however thin, cuts their link, so a traversal from cell to cell
//! cannot cross a closed surface. `docs/gi.md` shows how the renderer uses this.

mod chunks;
mod free_space;
mod imprint;
mod links;
mod proxy;

#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec3, UVec3, Vec3};

use crate::color::pack_rgbe;
use crate::gpu::shader_declarations;
pub use crate::grid::{box_of, link_direction};
use crate::scene::{Bounds, Mesh, Scene};
use crate::trace::Emitters;
use crate::trace::path_tracer::Reflectance;
use crate::trace::rays::Rays;
pub use chunks::Voxelizer;
pub use imprint::Imprint;
use links::{Crossing, Links};
pub use proxy::Proxy;

/// Cells along each side of a chunk.
pub const CHUNK_SIDE: i32 = 16;
pub const CHUNK_CELLS: usize = (CHUNK_SIDE * CHUNK_SIDE * CHUNK_SIDE) as usize;

/// In a cell's word, one bit for each cut link: +X, -X, +Y, -Y, +Z, -Z.
pub const CUT_BITS: u32 = 0x3f;
/// In a cell's word: nothing lies between its centre and that of the next level's cell around it.
pub const SEES_PARENT: u32 = 1 << 6;
/// From this bit on, a cell's word has three bits of free space for each octant of directions.
pub const FREE_SPACE_SHIFT: u32 = 8;
/// The word of a cell with nothing near it.
pub const EMPTY_CELL: u32 = u32::MAX << FREE_SPACE_SHIFT | SEES_PARENT;
/// In a surfel's albedo: its emission is sampled by next-event estimation, so diffuse cones must not count it.
pub const IS_EMITTER: u32 = 1 << 30;
/// In a surfel's albedo: lights shine through it.
pub const CASTS_NO_SHADOW: u32 = 1 << 31;

shader_declarations!(const CHUNK_SIDE, CUT_BITS, SEES_PARENT, FREE_SPACE_SHIFT, EMPTY_CELL, IS_EMITTER, CASTS_NO_SHADOW;);

/// Where the cells of every level lie. A cell's corner is at whole coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    pub finest_m: f32,
}

impl Lattice {
    /// In finest cells. Levels are built on round numbers, and this keeps their walls and edges off
    /// the centres, where rounding would have to decide a side.
    const OFFSET: DVec3 = DVec3::new(0.029_713, 0.023_459, 0.034_871);

    pub fn cell_m(self, level: u32) -> f32 {
        self.finest_m * (1 << level) as f32
    }

    pub fn cells_from_scene(self, level: u32, point: Vec3) -> DVec3 {
        (point.as_dvec3() / f64::from(self.finest_m) - Self::OFFSET) / f64::from(1 << level)
    }

    /// Centres are at whole coordinates, which are the same in every chunk, so that both ends of a
    /// link agree on whether it is cut.
    fn centres_from_scene(self, level: u32, point: Vec3) -> DVec3 {
        self.cells_from_scene(level, point) - 0.5
    }

    pub fn scene_from_cells(self, level: u32, cells: DVec3) -> Vec3 {
        ((cells * f64::from(1 << level) + Self::OFFSET) * f64::from(self.finest_m)).as_vec3()
    }

    /// The first and last cell of a box around `bounds` in which all their cut links lie.
    pub fn cells_around(self, level: u32, bounds: &Bounds) -> [IVec3; 2] {
        /// Keeps sums of cell coordinates from overflowing when voxels are absurdly small.
        const FARTHEST: DVec3 = DVec3::splat(1e9);
        [(bounds.min, -0.5), (bounds.max, 0.5)].map(|(corner, outwards)| {
            (self.cells_from_scene(level, corner) + outwards).floor().clamp(-FARTHEST, FARTHEST).as_ivec3()
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChunkKey {
    pub level: u32,
    pub at: IVec3,
}

impl ChunkKey {
    /// Holds every surface that can cut one of the chunk's links.
    pub fn bounds(self, lattice: Lattice) -> Bounds {
        let corner =
            |cells: i32| lattice.scene_from_cells(self.level, (self.at * CHUNK_SIDE + cells).as_dvec3());
        Bounds { min: corner(-1), max: corner(CHUNK_SIDE + 1) }
    }
}

/// One side of a cut. It belongs to the cell that sees it, so the two sides of a wall never mix.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Surfel {
    /// Four bits for each of the cell's coordinates in its chunk, then the link in four, then how
    /// far along the link the surface lies in sixteen.
    pub place: u32,
    /// Ten signed bits for each axis. It faces the cell.
    pub normal: u32,
    /// Ten bits for each channel, then [`IS_EMITTER`] and [`CASTS_NO_SHADOW`].
    pub albedo: u32,
    /// RGBE.
    pub emission: u32,
}

impl Surfel {
    pub fn cell(&self) -> UVec3 {
        UVec3::new(self.place, self.place >> 4, self.place >> 8) & 15
    }

    pub fn link(&self) -> u32 {
        self.place >> 12 & 7
    }

    /// How far along its link the surface lies, up to 65,535.
    pub fn along(&self) -> u32 {
        self.place >> 16
    }

    /// Which eighth of its chunk it lies in.
    pub fn octant(&self) -> u32 {
        octant_of(self.cell().as_ivec3())
    }

    /// Where the surface lies, in cells from the chunk's corner.
    pub fn position(&self) -> Vec3 {
        let along = self.along() as f32 / 65535.0;
        self.cell().as_vec3() + 0.5 + link_direction(self.link()).as_vec3() * along
    }

    pub fn normal(&self) -> Vec3 {
        let packed = self.normal as i32;
        (IVec3::new(packed << 22, packed << 12, packed << 2) >> 22_i32).as_vec3().normalize_or_zero()
    }
}

fn octant_of(cell: IVec3) -> u32 {
    (cell / (CHUNK_SIDE / 2)).dot(IVec3::new(1, 2, 4)) as u32
}

/// A cell's place in [`Chunk::cells`].
pub fn cell_index(cell: IVec3) -> usize {
    (cell.x + CHUNK_SIDE * (cell.y + CHUNK_SIDE * cell.z)) as usize
}

/// The voxels of one chunk at one level.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chunk {
    /// Each cell's word and the index of its first surfel, X fastest. Empty if all are [`EMPTY_CELL`].
    pub cells: Vec<[u32; 2]>,
    /// In Morton order of their cells, and then in the order of the cut bits.
    pub surfels: Vec<Surfel>,
    /// Each surfel's baked irradiance / π as RGBE: from the lamps, and from the sky. Empty if there is no bake.
    pub baked: Vec<[u32; 2]>,
}

impl Chunk {
    fn make<S: std::ops::Deref<Target = Scene>>(
        rays: &Rays<S>,
        emitters: &Emitters,
        lattice: Lattice,
        key: ChunkKey,
    ) -> Self {
        let Some(links) = Links::find(rays, lattice, key) else { return Self::default() };
        let mut chunk = Self { cells: vec![[0; 2]; CHUNK_CELLS], ..Self::default() };
        let scene = rays.scene();
        let builder = SurfelBuilder { scene, mesh: &scene.mesh, emitters, cell_m: lattice.cell_m(key.level) };
        for morton in 0..CHUNK_CELLS as i32 {
            let cell = (0..4).fold(IVec3::ZERO, |cell, bit| {
                cell | (IVec3::splat(morton >> (3 * bit)) >> IVec3::new(0, 1, 2) & 1) << bit
            });
            let [word, first] = &mut chunk.cells[cell_index(cell)];
            *first = chunk.surfels.len() as u32;
            *word = if links.sees_parent(rays, cell) { SEES_PARENT } else { 0 };
            for link in 0..6 {
                let Some(crossing) = links.crossing(cell, link) else { continue };
                *word |= 1 << link;
                chunk.surfels.push(builder.surfel(cell, link, crossing));
            }
        }
        free_space::mark(&mut chunk.cells);
        if chunk.cells.iter().all(|&[word, _]| word == EMPTY_CELL) { Self::default() } else { chunk }
    }
}

/// Makes the surfels of one mesh at one level.
struct SurfelBuilder<'a> {
    scene: &'a Scene,
    mesh: &'a Mesh,
    emitters: &'a Emitters,
    cell_m: f32,
}

impl SurfelBuilder<'_> {
    fn surfel(&self, cell: IVec3, link: u32, crossing: &Crossing) -> Surfel {
        let Self { scene, mesh, emitters, cell_m } = *self;
        let triangle = crossing.triangle as usize;
        let material = &scene.materials[mesh.materials[triangle] as usize];
        let front = mesh.area_normal(triangle).normalize_or_zero();
        let is_front = front.dot(link_direction(link).as_vec3()) < 0.0;
        let lookup = mesh.blurred_lookup(triangle, crossing.weights, cell_m);
        let albedo = Reflectance::new(scene, material, &lookup).albedo();
        let ten_bits = |codes: Vec3| {
            let codes = codes.round().as_ivec3().as_uvec3() & 1023;
            codes.x | codes.y << 10 | codes.z << 20
        };
        let cell = cell.as_uvec3();
        Surfel {
            place: cell.x
                | cell.y << 4
                | cell.z << 8
                | link << 12
                | ((crossing.along * 65535.0) as u32) << 16,
            normal: ten_bits(front * if is_front { 511.0 } else { -511.0 }),
            albedo: ten_bits(albedo.min(Vec3::ONE) * 1023.0)
                | if emitters.is_sampled_emitter(mesh.materials[triangle]) { IS_EMITTER } else { 0 }
                | if material.casts_shadow { 0 } else { CASTS_NO_SHADOW },
            emission: if material.glows_on(is_front) {
                pack_rgbe(material.emission_at(&scene.textures, &lookup))
            } else {
                0
            },
        }
    }
}
