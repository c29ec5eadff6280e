//! The temporal gradient: finds where indirect light is changing, so that only there history is cut short.
//!
//! Fresh cones are too noisy to tell a change by. So 64 surfels of each chunk trace the same cone
//! every time: it sees exactly what it saw before unless something has changed. The result goes into
//! a coarse grid of the frame since which the light has been steady, which surfels and pixels read.

use glam::{IVec3, UVec3};

use super::clipmap::Clipmap;
use super::residency::{PAGE_SURFELS, Pages};
use super::token_bucket::TokenBucket;
use super::voxelizer::{ChunkKey, Lattice};
use super::window::Window;
use super::{Sky, Volume};
use crate::Result;
use crate::gpu::{
    Format, Graph, Image, ImageDesc, Readback, bind, in_passes, shader_declarations, shader_struct,
};
use crate::scene::Bounds;

/// Cells along each side of a block of the grid. A chunk has a block for each surfel of a page.
pub const STEADY_CELLS: i32 = 4;
/// The grid's clock starts here, so that an untouched block has been steady for the longest history.
const CLOCK_START: u32 = 1024;
/// Light may go on changing for this many frames after its cause, as the bounces follow.
const RECENT_CHANGE_FRAMES: u32 = 150;
/// Chunks that are measured in a frame: after a change, and otherwise to keep up with scrolling.
const BUSY_CHUNKS: u32 = 96;
const IDLE_CHUNKS: u32 = 12;
/// Change that never rests gets this many, and what it leaves unused is saved for so many frames.
const LASTING_CHUNKS: u32 = 48;
const SAVED_FRAMES: u32 = 32;
/// A chunk whose light has changed by this share gets more bounce cones.
const DIRTY_CHANGE: f32 = 0.15;
/// Invalidations that allow a longer history than this are not worth writing.
const MAX_INVALIDATION_FRAMES: f32 = 64.0;

shader_struct! {
    /// A box of the grid around a moving object.
    pub struct Invalidation {
        /// Its first block in the window.
        pub first: IVec3,
        pub level: i32,
        pub size: IVec3,
        /// The history that it allows.
        pub frames: u32,
    }
}

shader_declarations!(const STEADY_CELLS; struct Invalidation;);

impl Invalidation {
    pub fn new(bounds: &Bounds, frames: f32, lattice: Lattice, window: &Window) -> Option<Self> {
        let [first, last] = lattice.cells_around(window.level, bounds).map(|cell| cell - window.first_cell());
        let [first, last] = [first.max(IVec3::ZERO), last.min(IVec3::splat(window.side() - 1))];
        let is_needed = first.cmple(last).all() && frames < MAX_INVALIDATION_FRAMES;
        let [first, last] = [first, last].map(|cell| cell / STEADY_CELLS);
        let (level, frames) = (window.level as i32, (frames as u32).max(2));
        is_needed.then(|| Self { first, level, size: last - first + 1, frames })
    }
}

pub struct TemporalGradient {
    pub steady_since: Image,
    frames_since_change: u32,
    frames_since_scroll: u32,
    bucket: TokenBucket,
    /// The change in each of the chunks that were measured, on its way to the CPU.
    reports: Readback<Vec<ChunkKey>>,
}

impl TemporalGradient {
    pub fn new(graph: &mut Graph, levels: u32, side: u32) -> Result<Self> {
        let size = UVec3::new(side, side, side * levels) / STEADY_CELLS as u32;
        let steady_since =
            graph.lasting_image("gi/steady_since", ImageDesc::volume(Format::R32_UINT, size))?;
        graph.clear("gi/watch", &steady_since)?;
        Ok(Self {
            steady_since,
            frames_since_change: u32::MAX,
            frames_since_scroll: 0,
            bucket: TokenBucket::default(),
            reports: Readback::default(),
        })
    }

    pub fn clock(graph: &Graph) -> u32 {
        CLOCK_START.wrapping_add(graph.frame() as u32)
    }

    /// Begins a frame. `has_changed` says whether an object or a light has changed the volume.
    pub fn advance(&mut self, has_changed: bool, has_scrolled: bool) {
        let count = |frames: u32, restarts: bool| if restarts { 0 } else { frames.saturating_add(1) };
        self.frames_since_change = count(self.frames_since_change, has_changed);
        self.frames_since_scroll = count(self.frames_since_scroll, has_scrolled);
    }

    /// Whether differences count. Without a cause, they come from scrolling or from bounces that build up.
    pub fn has_recent_change(&self) -> bool {
        self.frames_since_change < RECENT_CHANGE_FRAMES
    }

    /// How many chunks to measure in this frame.
    fn take_budget(&mut self, is_building_up: bool) -> u32 {
        self.bucket.earn(LASTING_CHUNKS, SAVED_FRAMES);
        if is_building_up {
            return BUSY_CHUNKS;
        }
        let wanted = match self.has_recent_change() {
            true => BUSY_CHUNKS,
            false => IDLE_CHUNKS * u32::from(self.frames_since_scroll < 2 * RECENT_CHANGE_FRAMES),
        };
        let chunks = wanted.min(self.bucket.left());
        self.bucket.spend(chunks);
        chunks
    }

    /// The chunks whose light was found to change much, a fixed number of frames ago.
    fn dirty(&mut self, graph: &mut Graph) -> Result<Vec<ChunkKey>> {
        let reports = self.reports.receive::<f32>(graph)?.into_iter();
        let changes = reports.flat_map(|(keys, changes)| keys.into_iter().zip(changes));
        Ok(changes.filter(|(_, change)| *change > DIRTY_CHANGE).map(|(key, _)| key).collect())
    }

    /// Traces the same cones as before from the chunks whose turn it is. `volume` must have the same emitter samples too.
    pub fn measure(
        &mut self,
        graph: &mut Graph,
        clipmap: &mut Clipmap,
        volume: &Volume,
        sky: Sky<'_>,
        is_building_up: bool,
    ) -> Result<()> {
        let Clipmap { residency, windows, .. } = clipmap;
        residency.mark_dirty(&self.dirty(graph)?, graph.frame());
        let due = residency.next_gradients(windows, graph.frame(), self.take_budget(is_building_up));
        let (keys, pages): (Vec<_>, Vec<_>) = due.into_iter().unzip();
        if pages.is_empty() {
            return Ok(());
        }
        let pages = Pages::upload(graph, &pages)?;
        let changes =
            self.reports.open(graph, "gi/changes", u64::from(BUSY_CHUNKS) * size_of::<f32>() as u64)?;
        let bindings = bind![..volume, ..sky, ..pages, changes];
        graph.compute("gi/temporal_gradient", bindings).label("gi/watch").run(pages.invocations())?;
        self.reports.send(graph, keys)
    }
}

/// Shortens the history around moving objects.
pub fn invalidate(graph: &mut Graph, volume: &Volume, boxes: &[Invalidation]) -> Result<()> {
    const MAX_IN_A_PASS: usize = 32_768;
    in_passes(boxes, MAX_IN_A_PASS).try_for_each(|boxes| {
        let bindings = bind![..volume, invalidations = graph.upload(boxes)?];
        graph.compute("gi/invalidate", bindings).label("gi/wake").run(UVec3::new(
            boxes.len() as u32 * PAGE_SURFELS,
            1,
            1,
        ))
    })
}
