//! Which surfels are in the clipmap, where they lie, and whose turn it is in each pass.

use std::collections::BinaryHeap;
use std::ops::Range;

use glam::{IVec3, UVec3};
use range_alloc::RangeAllocator;
use rustc_hash::FxHashSet;

use super::voxelizer::{CHUNK_SIDE, ChunkKey, Surfel};
use super::window::Window;
use crate::Result;
use crate::gpu::{Buffer, Graph, Push, bind_group, in_rows, shader_declarations, shader_struct};

/// One group of a pass handles this many surfels.
pub const PAGE_SURFELS: u32 = 64;
/// A chunk is in a hurry for its first turns, and counts as having waited this many times longer.
const YOUNG_TURNS: u32 = 4;
const YOUNG_PRIORITY: f32 = 4.0;
/// So is one whose light has just changed much, for this many frames.
const DIRTY_PRIORITY: f32 = 32.0;
const DIRTY_FRAMES: u64 = 8;
/// Surfels under a finer level take their light from it. The few that find nothing there need
/// cones of their own, so all are looked at on every so many turns.
const COVERED_TURNS: u32 = 4;

shader_struct! {
    /// Up to [`PAGE_SURFELS`] surfels of one chunk. For the temporal gradient, all of them.
    pub struct Page {
        /// A byte each: the chunk's first cell in its window, and its level.
        pub place: u32,
        pub first: u32,
        pub count: u32,
        /// Counts the chunk's turns in this pass, from any start.
        pub turn: u32,
        /// Where the page's part of the pass's upload starts: its surfels, or its list of lights.
        pub source: u32,
        /// Frames since the chunk's last turn in this pass, or 0 if it has had none.
        pub waited: u32,
        /// The points of each surfel that `gi/light` samples.
        pub samples: u32,
        /// How many cells above them it asks the shadow maps.
        pub lift: f32,
    }
}

shader_declarations!(const PAGE_SURFELS; struct Page;);

/// The work of a shader that includes `surfel.glsl`: one group for each page.
pub struct Pages {
    buffer: Buffer,
    count: u32,
    pub surfel_count: u64,
}

bind_group!(Pages, |it| pages = it.buffer, page_count = Push(it.count));

impl Pages {
    pub fn upload(graph: &mut Graph, pages: &[Page]) -> Result<Self> {
        let surfel_count = pages.iter().map(|page| u64::from(page.count)).sum();
        Ok(Self { buffer: graph.upload(pages)?, count: pages.len() as u32, surfel_count })
    }

    pub fn invocations(&self) -> UVec3 {
        in_rows(self.count, PAGE_SURFELS)
    }
}

impl Page {
    pub fn level(&self) -> u32 {
        self.place >> 24
    }

    /// Splits a run of the pool, which holds surfels of the chunk `key`, into pages otherwise like `self`.
    pub fn split(
        self,
        key: ChunkKey,
        windows: &[Window],
        run: Range<u32>,
    ) -> impl Iterator<Item = Self> + use<> {
        let (place, end) = (place_of(key, windows), run.end);
        run.step_by(PAGE_SURFELS as usize).map(move |first| Self {
            place,
            first,
            count: (end - first).min(PAGE_SURFELS),
            ..self
        })
    }
}

fn place_of(key: ChunkKey, windows: &[Window]) -> u32 {
    let corner = (key.at - windows[key.level as usize].first_chunk) * CHUNK_SIDE;
    corner.dot(IVec3::new(1, 1 << 8, 1 << 16)) as u32 | key.level << 24
}

#[derive(Clone, Copy, Default)]
struct Turns {
    count: u32,
    /// The frame after the last turn.
    next_frame: u64,
}

/// Whether surfels hold the light that now falls on them from the lights.
#[derive(Clone, Copy, PartialEq)]
pub enum Direct {
    Missing,
    StaleSince(u64),
    Fresh,
}

/// The movable object that surfels belong to.
#[derive(Clone, Copy)]
pub struct Owner {
    pub object: u32,
    /// If so, the surfels will be replaced in a few frames.
    pub is_moving: bool,
}

/// The surfels of a chunk, or those that one object has in it.
pub struct Resident {
    pub key: ChunkKey,
    pub owner: Option<Owner>,
    pub direct: Direct,
    /// How many times as often as an unseen one it traces.
    pub priority: f32,
    room: Range<u32>,
    details: Range<u32>,
    /// Where each octant's surfels start in the pool, then the loose ones, and their end.
    octants: [u32; 10],
    /// An object comes anew at every step, and must not trace the same cones each time.
    first_turn: u32,
    dirty_until: u64,
    traced: Turns,
    filtered: Turns,
    measured: Turns,
}

impl Resident {
    pub fn all(&self) -> Range<u32> {
        self.octants[0]..self.octants[9]
    }

    /// Whether it is of a moving object, and so new that a passing shadow is not worth lighting it again.
    pub fn is_fleeting(&self, frame: u64) -> bool {
        const FLEETING_FRAMES: u32 = 8;
        self.owner.is_some_and(|owner| owner.is_moving)
            && (frame as u32).wrapping_sub(self.first_turn) < FLEETING_FRAMES
    }

    pub fn forget_light(&mut self) {
        self.direct = Direct::Missing;
        (self.traced, self.filtered, self.measured) = Default::default();
    }

    /// Has the chunk's temporal gradient measured in this frame, if the budget allows.
    pub fn hurry_gradient(&mut self, frame: u64) {
        self.dirty_until = self.dirty_until.max(frame + 1);
    }

    /// Whether any of its surfels is not under a finer level.
    pub fn is_open(&self, windows: &[Window]) -> bool {
        self.runs(windows, false).any(|run| !run.is_empty())
    }

    /// The runs of surfels that a finer level covers, or those that it does not.
    fn runs(&self, windows: &[Window], covered: bool) -> impl Iterator<Item = Range<u32>> + use<> {
        let finer = self.key.level.checked_sub(1).map(|level| &windows[level as usize]);
        // No finer surfels stand for the loose ones, which are the ninth part.
        let all_covered = finer.map_or(0, |finer| finer.octants_of(self.key.at));
        let (mut left, octants) = (if covered { all_covered } else { all_covered ^ 0x1ff }, self.octants);
        std::iter::from_fn(move || {
            let first = (left != 0).then(|| left.trailing_zeros())?;
            let end = first + (left >> first).trailing_ones();
            left = left >> end << end;
            Some(octants[first as usize]..octants[end as usize])
        })
    }

    /// Returns how many surfels they have.
    fn pages(
        &self,
        windows: &[Window],
        runs: impl IntoIterator<Item = Range<u32>>,
        like: Page,
        pages: &mut Vec<Page>,
    ) -> usize {
        let like = Page { turn: self.first_turn.wrapping_add(like.turn), ..like };
        runs.into_iter()
            .inspect(|run| pages.extend(like.split(self.key, windows, run.clone())))
            .map(|run| run.len())
            .sum()
    }
}

pub struct Residency {
    pub residents: Vec<Resident>,
    pool: RangeAllocator<u32>,
    /// The words of their details.
    pub details: RangeAllocator<u32>,
}

impl Residency {
    pub fn new() -> Self {
        Self {
            residents: Vec::new(),
            pool: RangeAllocator::new(0..PAGE_SURFELS),
            details: RangeAllocator::new(0..1),
        }
    }

    pub fn capacity(&self) -> u32 {
        self.pool.initial_range().end
    }

    pub fn grow_to(&mut self, capacity: u32) {
        self.pool.grow_to(capacity);
    }

    /// Of the residents that pass `test`.
    pub fn surfel_count(&self, test: impl Fn(&Resident) -> bool) -> u32 {
        self.residents
            .iter()
            .filter(|resident| test(resident))
            .map(|resident| resident.all().len() as u32)
            .sum()
    }

    pub fn evict(&mut self, test: impl Fn(&Resident) -> bool) {
        for resident in self.residents.extract_if(.., |resident| test(resident)) {
            self.pool.free_range(resident.room);
            if !resident.details.is_empty() {
                self.details.free_range(resident.details);
            }
        }
    }

    /// Finds room for surfels and returns where they start, or `None` if the pool is full.
    pub fn admit(
        &mut self,
        key: ChunkKey,
        owner: Option<Owner>,
        surfels: &[Surfel],
        details: Range<u32>,
        frame: u64,
    ) -> Option<u32> {
        if surfels.is_empty() {
            return Some(0);
        }
        let room = self.pool.allocate_range((surfels.len() as u32).next_multiple_of(PAGE_SURFELS)).ok()?;
        let first = room.start;
        let start_of =
            |octant| first + surfels.partition_point(|surfel| surfel.octant() < octant as u32) as u32;
        self.residents.push(Resident {
            key,
            owner,
            direct: Direct::Missing,
            priority: 1.0,
            room,
            details,
            octants: std::array::from_fn(start_of),
            first_turn: owner.map_or(0, |_| frame as u32),
            dirty_until: 0,
            traced: Turns::default(),
            filtered: Turns::default(),
            measured: Turns::default(),
        });
        Some(first)
    }

    /// Gives these chunks more turns for a while.
    pub fn mark_dirty(&mut self, keys: &[ChunkKey], frame: u64) {
        let keys: FxHashSet<_> = keys.iter().collect();
        for resident in self.residents.iter_mut().filter(|resident| keys.contains(&resident.key)) {
            resident.dirty_until = frame + DIRTY_FRAMES;
        }
    }

    /// The surfels of chunks whose light has just changed much.
    pub fn dirty_count(&self, frame: u64) -> u32 {
        self.surfel_count(|resident| resident.dirty_until > frame + 1)
    }

    /// The surfels of objects that have had no cone yet.
    pub fn untraced_count(&self) -> u32 {
        self.surfel_count(|resident| resident.owner.is_some() && resident.traced.count == 0)
    }

    /// The pages that trace a cone in this frame: about `budget` surfels of the chunks that have
    /// waited longest. With `objects_only`, the rest keep their baked light.
    pub fn next_traced(
        &mut self,
        windows: &[Window],
        frame: u64,
        budget: u32,
        objects_only: bool,
    ) -> Vec<Page> {
        let mut pages = Vec::new();
        self.take_turns(
            frame,
            budget,
            |resident| (resident.priority, &mut resident.traced),
            |resident, like| {
                if objects_only && resident.owner.is_none() {
                    return 0;
                }
                let open = resident.runs(windows, false);
                if like.turn % COVERED_TURNS != 0 {
                    return resident.pages(windows, open, like, &mut pages);
                }
                resident.pages(windows, [resident.all()], like, &mut pages);
                open.map(|run| run.len()).sum()
            },
        );
        pages
    }

    /// The pages that are filtered from a finer level in this frame.
    pub fn next_filtered(&mut self, windows: &[Window], frame: u64, budget: u32) -> Vec<Page> {
        let mut pages = Vec::new();
        self.take_turns(
            frame,
            budget,
            |resident| (1.0, &mut resident.filtered),
            |resident, like| resident.pages(windows, resident.runs(windows, true), like, &mut pages),
        );
        pages
    }

    /// The chunks whose temporal gradient is measured in this frame, each as one page.
    pub fn next_gradients(&mut self, windows: &[Window], frame: u64, budget: u32) -> Vec<(ChunkKey, Page)> {
        let mut pages = Vec::new();
        self.take_turns(
            frame,
            budget,
            |resident| (1.0, &mut resident.measured),
            |resident, like| {
                let (key, all) = (resident.key, resident.all());
                // A few cones tell too little, and an object that moves has nothing to compare with.
                let is_telling = all.len() >= PAGE_SURFELS as usize / 2
                    && (resident.owner.is_none() || like.turn >= YOUNG_TURNS);
                let waited =
                    if resident.owner.is_some() && like.turn == YOUNG_TURNS { 0 } else { like.waited };
                let page = Page {
                    place: place_of(key, windows),
                    first: all.start,
                    count: all.len() as u32,
                    waited,
                    ..like
                };
                pages.extend(is_telling.then_some((key, page)));
                usize::from(is_telling)
            },
        );
        pages
    }

    /// `turns` gives a resident's priority in this pass too. `take` gets a resident and a page with its turn, and returns how much of the budget that spends.
    fn take_turns(
        &mut self,
        frame: u64,
        budget: u32,
        turns: impl Fn(&mut Resident) -> (f32, &mut Turns),
        mut take: impl FnMut(&Resident, Page) -> usize,
    ) {
        let urgency = |resident: &mut Resident| {
            let (priority, &mut Turns { count, next_frame }) = turns(resident);
            let youth = if count < YOUNG_TURNS { YOUNG_PRIORITY } else { 1.0 };
            // A change has to get through the chunks that the screen does not see, too.
            let haste = if resident.dirty_until > frame { DIRTY_PRIORITY } else { youth * priority };
            (frame + 1 - next_frame) * (4.0 * haste) as u64
        };
        // The most urgent comes first, then the finest, then the oldest.
        let rank = |(index, resident): (u64, &mut Resident)| {
            urgency(resident).min(u32::MAX.into()) << 32
                | u64::from(255 - resident.key.level) << 24
                | (0xff_ffff - index)
        };
        let (mut queue, mut spent) = (BinaryHeap::from_iter((0..).zip(&mut self.residents).map(rank)), 0);
        while let Some(rank) = queue.pop().filter(|_| spent < budget as usize) {
            let resident = &mut self.residents[(!rank & 0xff_ffff) as usize];
            let Turns { count, next_frame } = *turns(resident).1;
            let waited = if count == 0 { 0 } else { (frame + 1 - next_frame) as u32 };
            spent += take(resident, Page { turn: count, waited, ..Page::default() });
            *turns(resident).1 =
                Turns { count: count.checked_add(1).unwrap_or(2 * YOUNG_TURNS), next_frame: frame + 1 };
        }
    }
}
