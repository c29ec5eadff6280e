//! Which chunks are in the clipmap, where their elements lie, and whose turn it is to be relit.

use std::ops::Range;

use glam::IVec3;
use range_alloc::RangeAllocator;

use super::window::Window;
use crate::bake::voxels::{CHUNK_SIDE, Chunk, ChunkKey, box_of};
use crate::gpu::shader_struct;

/// One group of a pass handles this many elements.
pub const PAGE_ELEMENTS: u32 = 64;
/// A chunk is in a hurry for its first turns, and counts as having waited this many times longer.
const YOUNG_TURNS: u32 = 4;
const YOUNG_HASTE: u64 = 4;
/// Elements under a finer level take their light from it. The few that find nothing there need
/// cones of their own, so all are looked at on every so many turns.
const COVERED_TURNS: u32 = 4;

shader_struct! {
    /// Up to [`PAGE_ELEMENTS`] elements of one chunk.
    pub struct Page {
        /// A byte each: the chunk's first cell in its window, and its level.
        pub place: u32,
        pub first: u32,
        pub count: u32,
        /// How often the chunk has had its turn. Passes that run once on a chunk give it other uses.
        pub turn: u32,
    }
}

#[derive(Clone, Copy, Default)]
struct Turns {
    count: u32,
    last_frame: u64,
}

/// A chunk that has elements in the pool.
pub struct Resident {
    pub key: ChunkKey,
    pub elements: Range<u32>,
    /// Where each octant's elements start, and the last one's end, counted within the chunk.
    octants: [u32; 9],
    traced: Turns,
    filtered: Turns,
}

impl Resident {
    /// Splits a range of the chunk's elements into pages.
    pub fn pages(
        &self,
        windows: &[Window],
        range: Range<u32>,
        turn: u32,
    ) -> impl Iterator<Item = Page> + use<> {
        let corner = ((self.key.at - windows[self.key.level as usize].first_chunk) * CHUNK_SIDE).as_uvec3();
        let place = corner.x | corner.y << 8 | corner.z << 16 | self.key.level << 24;
        let (start, end) = (self.elements.start + range.start, self.elements.start + range.end);
        let page = move |first| Page { place, first, count: (end - first).min(PAGE_ELEMENTS), turn };
        (start..end).step_by(PAGE_ELEMENTS as usize).map(page)
    }

    pub fn all(&self) -> Range<u32> {
        0..self.octants[8]
    }

    /// The runs of elements that a finer level covers, or those that it does not.
    fn runs(&self, windows: &[Window], covered: bool) -> Vec<Range<u32>> {
        let finer = self.key.level.checked_sub(1).map(|level| &windows[level as usize]);
        let mut runs = Vec::<Range<u32>>::new();
        for (child, ends) in box_of(self.key.at * 2, self.key.at * 2 + 1).zip(self.octants.windows(2)) {
            if finer.is_some_and(|finer| finer.contains(child)) == covered {
                match runs.last_mut() {
                    Some(last) if last.end == ends[0] => last.end = ends[1],
                    _ => runs.push(ends[0]..ends[1]),
                }
            }
        }
        runs
    }
}

pub struct Residency {
    pub residents: Vec<Resident>,
    pool: RangeAllocator<u32>,
}

impl Residency {
    pub fn new() -> Self {
        Self { residents: Vec::new(), pool: RangeAllocator::new(0..PAGE_ELEMENTS) }
    }

    pub fn capacity(&self) -> u32 {
        self.pool.initial_range().end
    }

    pub fn grow_to(&mut self, capacity: u32) {
        self.pool.grow_to(capacity);
    }

    pub fn element_count(&self) -> u32 {
        self.residents.iter().map(|resident| resident.all().end).sum()
    }

    pub fn evict_outside(&mut self, windows: &[Window]) {
        let has_left =
            |resident: &mut Resident| !windows[resident.key.level as usize].contains(resident.key.at);
        for resident in self.residents.extract_if(.., has_left) {
            self.pool.free_range(resident.elements);
        }
    }

    /// Finds room for a chunk's elements and returns where they start, or `None` if the pool is full.
    pub fn admit(&mut self, key: ChunkKey, chunk: &Chunk) -> Option<u32> {
        if chunk.elements.is_empty() {
            return Some(0);
        }
        let elements =
            self.pool.allocate_range((chunk.elements.len() as u32).next_multiple_of(PAGE_ELEMENTS)).ok()?;
        let octant_of =
            |element: &crate::bake::voxels::Element| (element.cell() / 8).as_ivec3().dot(IVec3::new(1, 2, 4));
        let octants = std::array::from_fn(|octant| {
            chunk.elements.partition_point(|element| octant_of(element) < octant as i32) as u32
        });
        self.residents.push(Resident {
            key,
            elements: elements.clone(),
            octants,
            traced: Turns::default(),
            filtered: Turns::default(),
        });
        Some(elements.start)
    }

    /// The pages that trace a cone in this frame: about `budget` elements of the chunks that have waited longest.
    pub fn next_traced(&mut self, windows: &[Window], frame: u64, budget: u32) -> Vec<Page> {
        self.take_turns(
            frame,
            budget,
            |resident| &mut resident.traced,
            |resident, turn, pages| {
                let open = resident.runs(windows, false);
                let runs = if turn % COVERED_TURNS == 0 { vec![resident.all()] } else { open.clone() };
                pages.extend(runs.into_iter().flat_map(|run| resident.pages(windows, run, turn)));
                open.iter().map(Range::len).sum()
            },
        )
    }

    /// The pages that are filtered from a finer level in this frame.
    pub fn next_filtered(&mut self, windows: &[Window], frame: u64, budget: u32) -> Vec<Page> {
        self.take_turns(
            frame,
            budget,
            |resident| &mut resident.filtered,
            |resident, turn, pages| {
                let runs = resident.runs(windows, true);
                pages.extend(runs.iter().flat_map(|run| resident.pages(windows, run.clone(), turn)));
                runs.iter().map(Range::len).sum()
            },
        )
    }

    fn take_turns(
        &mut self,
        frame: u64,
        budget: u32,
        turns: impl Fn(&mut Resident) -> &mut Turns,
        take: impl Fn(&Resident, u32, &mut Vec<Page>) -> usize,
    ) -> Vec<Page> {
        let waited = |Turns { count, last_frame }| {
            (frame + 1 - last_frame) * if count < YOUNG_TURNS { YOUNG_HASTE } else { 1 }
        };
        let mut queue: Vec<_> =
            self.residents.iter_mut().map(|resident| (waited(*turns(resident)), resident)).collect();
        queue.sort_by_key(|(waited, resident)| (std::cmp::Reverse(*waited), resident.key.level));
        let (mut pages, mut spent) = (Vec::new(), 0);
        for (_, resident) in queue {
            if spent >= budget as usize {
                break;
            }
            let count = turns(resident).count;
            spent += take(resident, count, &mut pages);
            *turns(resident) =
                Turns { count: count.checked_add(1).unwrap_or(YOUNG_TURNS), last_frame: frame + 1 };
        }
        pages
    }
}
