//! Chunks of voxels: which links between cell centres are cut, and the surface on each side of a cut.
//!
//! Whatever lies between two cells, however thin, cuts their link, so a traversal from cell to cell
//! cannot cross a closed surface. `docs/gi.md` shows how the renderer uses this.

mod apertures;
mod blockers;
mod cell_rays;
mod chunks;
mod draft;
mod edge_grid;
mod edges;
mod free_space;
mod imprint;
mod link_rays;
mod links;
mod louvres;
mod proxy;
mod slits;
mod surfel;

#[cfg(test)]
mod tests;

use glam::{DVec3, IVec3, Vec3};

use crate::gpu::shader_declarations;
pub use crate::grid::{box_of, link_direction};
use crate::scene::Bounds;
use apertures::Apertures;
pub use apertures::Budget;
use cell_rays::SURROUNDING_CELLS;
pub use cell_rays::{CellRays, Layer, Struck};
pub use chunks::Voxelizer;
use edge_grid::EdgeGrid;

pub use edges::Edges;
pub use imprint::{Imprint, Outline};
pub use link_rays::RUN_CELLS;
use links::Links;
pub use proxy::Proxy;
pub use surfel::{Sighting, Surfel, pack_bits};

/// Cells along each side of a chunk.
pub const CHUNK_SIDE: i32 = 16;
pub const CHUNK_CELLS: usize = (CHUNK_SIDE * CHUNK_SIDE * CHUNK_SIDE) as usize;

const BUDGET: Budget = Budget { links: 3072, rays: 1 << 13, paths: 6144 };

/// In a cell's word, one bit for each cut link: +X, -X, +Y, -Y, +Z, -Z.
pub const CUT_BITS: u32 = 0x3f;
/// In a cell's word: nothing lies between its centre and that of the next level's cell around it.
pub const SEES_PARENT: u32 = 1 << 6;
/// In a cell's word: an edge runs through that cell, so a cone should not go up to it if it need not.
pub const PARENT_HAS_EDGE: u32 = 1 << 7;
/// From this bit on, a cell's word has three bits of free space for each octant of directions.
pub const FREE_SPACE_SHIFT: u32 = 8;
/// The word of a cell with nothing near it.
pub const EMPTY_CELL: u32 = u32::MAX << FREE_SPACE_SHIFT | SEES_PARENT;

shader_declarations! {
    mod surfel, draft, link_rays;
    const CHUNK_SIDE, CUT_BITS, SEES_PARENT, PARENT_HAS_EDGE, FREE_SPACE_SHIFT, EMPTY_CELL;
}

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
        self.bounds_with(lattice, 1)
    }

    /// Holds every surface that its rays can meet.
    fn surroundings(self, lattice: Lattice) -> Bounds {
        self.bounds_with(lattice, SURROUNDING_CELLS)
    }

    fn bounds_with(self, lattice: Lattice, margin_cells: i32) -> Bounds {
        let corner =
            |cells: i32| lattice.scene_from_cells(self.level, (self.at * CHUNK_SIDE + cells).as_dvec3());
        Bounds { min: corner(-margin_cells), max: corner(CHUNK_SIDE + margin_cells) }
    }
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
    /// In the order of [`Draft::pack`].
    pub surfels: Vec<Surfel>,
    pub details: Vec<u32>,
    /// Each surfel's baked irradiance / π as RGBE: from the lamps, and from the sky. Empty if there is no bake.
    pub baked: Vec<[u32; 2]>,
}

impl Chunk {
    fn make(source: &Voxelizer, key: ChunkKey) -> Self {
        let (lattice, still) = (source.lattice, (&source.scene.mesh, source.rays()));
        let Some(links) = Links::find(still.1, lattice, key) else { return Self::default() };
        let layers = [still];
        let (rays, builder) = (CellRays::new(&layers, lattice, key), source.builder(key.level));
        let mut draft = links::draft(&links.crossings, builder, still.0);
        let edges = EdgeGrid::new(&rays, still, source.edges());
        edges.iter().for_each(|edges| Apertures { rays: &rays, edges, builder }.add_to(&mut draft, BUDGET));
        let (surfels, details) = draft.pack();

        let cell = |cell: IVec3| {
            let has_edge = |edges: &EdgeGrid| box_of(cell & !1, cell | 1).any(|child| edges.has_edge(child));
            let sees_parent = if links.sees_parent(still.1, cell) { SEES_PARENT } else { 0 };
            [sees_parent | if edges.as_ref().is_some_and(has_edge) { PARENT_HAS_EDGE } else { 0 }, 0]
        };
        let mut cells: Vec<_> = box_of(IVec3::ZERO, IVec3::splat(CHUNK_SIDE - 1)).map(cell).collect();
        for (index, surfel) in surfels.iter().enumerate().rev().filter(|(_, surfel)| !surfel.is_loose()) {
            let [word, first] = &mut cells[cell_index(surfel.cell())];
            (*word, *first) = (*word | 1 << surfel.link(), index as u32);
        }
        free_space::mark(&mut cells);
        let is_empty = cells.iter().all(|&[word, _]| word == EMPTY_CELL);
        if is_empty { Self::default() } else { Self { cells, surfels, details, baked: Vec::new() } }
    }
}
