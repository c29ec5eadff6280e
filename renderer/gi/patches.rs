//! Lays the imprints of movable objects over the chunks in the clipmap.
//!
//! A cell that an object cuts points to a row of a table, which names the nearest surfel on each of
//! its links. The chunk's own surfels stay where they are and keep their light, so taking an
//! imprint away only points the cell back at them.

use glam::{IVec3, UVec2, UVec3, UVec4};
use rustc_hash::FxHashMap;

use super::Volume;
use super::clipmap::{Clipmap, POOL_WIDTH};
use super::voxelizer::{
    CHUNK_SIDE, Chunk, ChunkKey, EMPTY_CELL, FREE_SPACE_SHIFT, Imprint, SEES_PARENT, cell_index,
};
use super::window::Window;
use crate::Result;
use crate::gpu::{
    Format, Graph, Image, ImageDesc, Push, bind, in_passes, shader_declarations, shader_struct,
};

/// In a cell's first surfel: the rest is where its row of the table starts.
pub const IS_PATCHED: u32 = 1 << 31;
/// Cones jump through free space, which must end before an object. Around one that moves it ends
/// this many cells sooner, so that it need not be marked again at every step.
const FENCE_SLACK_CELLS: i32 = 2;
const FIRST_TABLE_ROWS: u32 = 48;
/// Keeps a pass's groups within what every device allows along Z.
const CHUNKS_PER_PASS: usize = 256;

shader_struct! {
    pub struct CellPatch {
        /// Packed as [`Window::packed_texel`] does it.
        pub texel: u32,
        /// The cell's word below its free space.
        pub links: u32,
        pub first_surfel: u32,
        pub unused: u32,
        /// The table's row: the surfels of the first four links, then of the last two.
        pub row: [UVec4; 2],
    }
}

shader_struct! {
    /// A chunk whose free space is marked again.
    pub struct FencedChunk {
        pub texel: u32,
        /// Where its own words are in the upload, or `u32::MAX` if it is empty.
        pub first_word: u32,
        pub first_fence: u32,
        pub fence_count: u32,
    }
}

shader_declarations!(const IS_PATCHED; struct CellPatch, FencedChunk;);

/// An object's imprint in one chunk, with where its surfels lie in the pool.
pub struct Piece {
    pub imprint: Imprint,
    pub first_surfel: u32,
    pub is_moving: bool,
}

/// The first and last cell of a box.
type Fence = [IVec3; 2];

#[derive(Default)]
struct Patched {
    pieces: Vec<(u32, Piece, Option<Fence>)>,
    /// Where each patched cell's row starts.
    rows: FxHashMap<IVec3, u32>,
    changed_cells: Vec<IVec3>,
    has_new_fences: bool,
}

pub struct Patches {
    chunks: FxHashMap<ChunkKey, Patched>,
    table: Image,
    free_rows: Vec<u32>,
    /// No row from here on has been used.
    table_end: u32,
}

/// What [`Patches::write`] has to do.
#[derive(Default)]
pub struct Rewrites {
    pub cells: Vec<CellPatch>,
    fenced: Vec<ChunkKey>,
}

impl Patches {
    pub fn new(graph: &mut Graph) -> Result<Self> {
        let table = table(graph, FIRST_TABLE_ROWS)?;
        Ok(Self { chunks: FxHashMap::default(), table, free_rows: Vec::new(), table_end: 0 })
    }

    pub fn table(&self) -> &Image {
        &self.table
    }

    pub fn has_any_in(&self, key: &ChunkKey) -> bool {
        self.chunks.contains_key(key)
    }

    pub fn evict_outside(&mut self, windows: &[Window]) {
        for (_, left) in self.chunks.extract_if(|key, _| !windows[key.level as usize].contains(key.at)) {
            self.free_rows.extend(left.rows.into_values());
        }
    }

    /// Takes away what an object had in a chunk, and puts `piece` there.
    pub fn replace(&mut self, key: ChunkKey, object: u32, piece: Option<Piece>) {
        if piece.is_none() && !self.chunks.contains_key(&key) {
            return;
        }
        let chunk = self.chunks.entry(key).or_default();
        let mut earlier_fence = None;
        if let Some(index) = chunk.pieces.iter().position(|(owner, ..)| *owner == object) {
            let (_, earlier, fence) = chunk.pieces.remove(index);
            chunk.changed_cells.extend(earlier.imprint.cells());
            earlier_fence = fence;
        }
        let fence = piece.as_ref().and_then(|piece| fence(piece, earlier_fence));
        // A fence that is left behind costs only steps, and goes when the next piece needs a new one.
        let can_wait = piece.is_none() && chunk.pieces.iter().any(|(_, other, _)| other.is_moving);
        chunk.has_new_fences |= fence != earlier_fence && !can_wait;
        if let Some(piece) = piece {
            chunk.changed_cells.extend(piece.imprint.cells());
            chunk.pieces.push((object, piece, fence));
        }
    }

    /// Works out what the changed cells now hold, and makes room for their rows.
    pub fn plan(&mut self, graph: &mut Graph, clipmap: &Clipmap) -> Result<Rewrites> {
        let mut rewrites = Rewrites::default();
        for (key, patched) in self.chunks.iter_mut().filter(|(_, patched)| !patched.changed_cells.is_empty())
        {
            let (chunk, first_surfel) = clipmap.held(key);
            for (cell, merged) in patched.merge(chunk, first_surfel) {
                let mut first_surfel = merged.own_first;
                if merged.is_cut_by_object {
                    let row = patched.rows.entry(cell).or_insert_with(|| {
                        self.free_rows.pop().unwrap_or_else(|| {
                            self.table_end += 6;
                            self.table_end - 6
                        })
                    });
                    first_surfel = *row | IS_PATCHED;
                } else {
                    self.free_rows.extend(patched.rows.remove(&cell));
                }
                let [a, b, c, d, e, f] = merged.nearest.map(|(_, surfel)| surfel);
                rewrites.cells.push(CellPatch {
                    texel: clipmap.windows[key.level as usize].packed_texel(key.at, cell),
                    links: merged.links,
                    first_surfel,
                    row: [UVec4::new(a, b, c, d), UVec4::new(e, f, 0, 0)],
                    unused: 0,
                });
            }
            if std::mem::take(&mut patched.has_new_fences) {
                // All get their slack back, so that a crowd is marked hardly more often than one object.
                patched.pieces.iter_mut().for_each(|(_, piece, old)| *old = fence(piece, None));
                rewrites.fenced.push(*key);
            }
        }
        self.chunks.retain(|_, patched| !patched.pieces.is_empty());
        if self.table_end > self.table.size().element_product() {
            let larger = table(graph, (2 * self.table_end).div_ceil(POOL_WIDTH))?;
            graph.copy("gi/grow", &self.table, &larger)?;
            self.table = larger;
        }
        Ok(rewrites)
    }

    pub fn write(
        &self,
        graph: &mut Graph,
        volume: &Volume,
        clipmap: &Clipmap,
        rewrites: &Rewrites,
    ) -> Result<()> {
        const MAX_CELLS: usize = 1 << 20;
        for cells in in_passes(&rewrites.cells, MAX_CELLS) {
            let bind =
                bind![..volume, cell_patches = graph.upload(cells)?, patch_count = Push(cells.len() as u32)];
            graph.compute("gi/patch", bind).run(UVec3::new(cells.len() as u32, 1, 1))?;
        }
        for keys in in_passes(&rewrites.fenced, CHUNKS_PER_PASS) {
            let (mut fenced, mut words, mut fences) = (Vec::new(), Vec::new(), Vec::new());
            for key in keys {
                let (chunk, first_fence) = (clipmap.held(key).0, fences.len() as u32);
                let pieces = self.chunks.get(key).into_iter().flat_map(|patched| &patched.pieces);
                fences.extend(pieces.filter_map(|(.., fence)| *fence).map(|[first, last]| {
                    (first.dot(IVec3::new(1, 1 << 4, 1 << 8))
                        | last.dot(IVec3::new(1 << 16, 1 << 20, 1 << 24))) as u32
                }));
                fenced.push(FencedChunk {
                    texel: clipmap.windows[key.level as usize].packed_texel(key.at, IVec3::ZERO),
                    first_word: if chunk.cells.is_empty() { u32::MAX } else { words.len() as u32 },
                    first_fence,
                    fence_count: fences.len() as u32 - first_fence,
                });
                words.extend(chunk.cells.iter().map(|&[word, _]| word));
            }
            let bind = bind![
                ..volume,
                fenced_chunks = graph.upload(&fenced)?,
                own_words = graph.upload(&words)?,
                fences = graph.upload(&fences)?
            ];
            graph.compute("gi/fence", bind).run(UVec3::new(1, 1, keys.len() as u32) * CHUNK_SIDE as u32)?;
        }
        Ok(())
    }
}

fn table(graph: &mut Graph, rows: u32) -> Result<Image> {
    graph.lasting_image("gi/patches", ImageDesc::flat(Format::R32_UINT, UVec2::new(POOL_WIDTH, rows)))
}

fn fence(piece: &Piece, earlier: Option<Fence>) -> Option<Fence> {
    let (imprint, is_moving) = (&piece.imprint, piece.is_moving);
    let cells = imprint.on_links().map(|(surfel, _)| [surfel.cell(); 2]);
    let [first, last] = cells.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    let slack = if is_moving { FENCE_SLACK_CELLS } else { 0 };
    let wider =
        [first - slack, last + slack].map(|cell| cell.clamp(IVec3::ZERO, IVec3::splat(CHUNK_SIDE - 1)));
    let still_holds = |[low, high]: &Fence| is_moving && low.cmple(first).all() && high.cmpge(last).all();
    earlier.filter(still_holds).or(Some(wider))
}

/// A cell with all that cuts it.
struct Merged {
    links: u32,
    /// For each link, how far along it the nearest surface lies, and its surfel.
    nearest: [(u32, u32); 6],
    own_first: u32,
    is_cut_by_object: bool,
}

impl Patched {
    fn merge(&mut self, chunk: &Chunk, first_surfel: u32) -> FxHashMap<IVec3, Merged> {
        let own = |cell: IVec3| {
            let [word, first] = chunk.cells.get(cell_index(cell)).copied().unwrap_or([EMPTY_CELL, 0]);
            let mut nearest = [(u32::MAX, 0); 6];
            for (link, index) in (0..6).filter(|link| word >> link & 1 != 0).zip(first..) {
                nearest[link] = (chunk.surfels[index as usize].along(), first_surfel + index);
            }
            let links = word & ((1 << FREE_SPACE_SHIFT) - 1);
            (cell, Merged { links, nearest, own_first: first_surfel + first, is_cut_by_object: false })
        };
        let mut cells: FxHashMap<_, _> = self.changed_cells.drain(..).map(own).collect();
        for (_, Piece { imprint, first_surfel, .. }, _) in &self.pieces {
            for (surfel, index) in imprint.on_links() {
                let Some(cell) = cells.get_mut(&surfel.cell()) else { continue };
                let nearest = &mut cell.nearest[surfel.link() as usize];
                // Of two stubs, the object's knows both.
                if surfel.along() <= nearest.0 {
                    *nearest = (surfel.along(), first_surfel + index);
                    (cell.links, cell.is_cut_by_object) = (cell.links | 1 << surfel.link(), true);
                }
            }
            for blinded in &imprint.blinded {
                cells.get_mut(blinded).into_iter().for_each(|cell| cell.links &= !SEES_PARENT);
            }
        }
        cells
    }
}
