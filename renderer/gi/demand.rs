//! Finds out which chunks the screen's cones end in, so that their surfels get more of the bounce cones.

use super::clipmap::Clipmap;
use super::residency::Resident;
use super::voxelizer::CHUNK_SIDE;
use super::window::Window;
use crate::Result;
use crate::gpu::{Buffer, Graph, Readback};

/// Counts are collected over so many frames, since few cones end in any one chunk.
const COUNTED_FRAMES: u64 = 4;
/// How many times as often as an unseen chunk one traces that is seen as much as the mean, and the most that any does.
const MEAN_PRIORITY: f32 = 4.0;
const MAX_PRIORITY: f32 = 12.0;

pub struct Demand {
    /// For each chunk of each window.
    pub counts: Buffer,
    zeros: Vec<u32>,
    /// Each with the windows that it was last counted in.
    reports: Readback<Vec<Window>>,
}

impl Demand {
    pub fn new(graph: &mut Graph, levels: u32, side: u32) -> Result<Self> {
        let zeros = vec![0; (levels * (side / CHUNK_SIDE as u32).pow(3)) as usize];
        Ok(Self { counts: graph.buffer_of("gi/demand", &zeros)?, zeros, reports: Readback::default() })
    }

    /// Comes before the clipmap scrolls. A chunk's noise shrinks with the root of its cones, so the sum of what the screen
    /// sees of it is least if its turns go by the root of its count.
    pub fn prioritise(&mut self, graph: &mut Graph, clipmap: &mut Clipmap) -> Result<()> {
        for (windows, counts) in self.reports.receive::<u32>(graph)? {
            let residency = &mut clipmap.residency;
            let mean =
                counts.iter().sum::<u32>().max(1) as f32 / residency.surfel_count(|_| true).max(1) as f32;
            for resident in &mut residency.residents {
                let count = index_of(resident, &windows).map_or(0, |index| counts[index]);
                let seen = count as f32 / (mean * resident.all().len() as f32);
                resident.priority = (1.0 + (MEAN_PRIORITY - 1.0) * seen.sqrt()).min(MAX_PRIORITY);
            }
        }
        if graph.frame() % COUNTED_FRAMES == 1 && !clipmap.windows.is_empty() {
            let report = self.reports.open(graph, "gi/demand_report", size_of_val(&self.zeros[..]) as u64)?;
            graph.copy_buffer("gi/bounce", &self.counts, &report)?;
            graph.write("gi/bounce", &self.counts, &[(0, &self.zeros[..])])?;
            self.reports.send(graph, clipmap.windows.clone())?;
        }
        Ok(())
    }
}

/// `noteDemand` is its twin.
fn index_of(resident: &Resident, windows: &[Window]) -> Option<usize> {
    let Window { level, first_chunk, chunks, .. } = windows[resident.key.level as usize];
    let at = resident.key.at - first_chunk;
    (at.min_element() >= 0 && at.max_element() < chunks)
        .then(|| (at.x + chunks * (at.y + chunks * (at.z + chunks * level as i32))) as usize)
}
