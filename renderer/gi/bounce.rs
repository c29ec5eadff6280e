//! Further bounces: surfels take turns to trace a cone, and coarse ones to take the mean of finer ones.

use super::Sky;
use super::clipmap::Clipmap;
use super::residency::{Page, Pages};
use super::token_bucket::TokenBucket;
use super::volume::Volume;
use crate::gpu::{Graph, bind};
use crate::{GiTier, Result};

/// Where light changes, surfels trace up to this many more budgets of cones in a frame. They are
/// saved up: one in every so many frames, or in each while an emitter moves, and so many at most.
const MAX_SPARE_BUDGETS: u32 = 3;
const FRAMES_PER_SPARE_BUDGET: u32 = 4;
const SAVED_BUDGETS: u32 = 64;

#[derive(Default)]
pub struct Bounce {
    spare_cones: TokenBucket,
}

impl Bounce {
    /// `budget` counts cones.
    pub fn run(
        &mut self,
        graph: &mut Graph,
        clipmap: &mut Clipmap,
        volume: &Volume,
        sky: Sky<'_>,
        tier: GiTier,
        (budget, has_moving_emitter): (u32, bool),
    ) -> Result<()> {
        let (Clipmap { residency, windows, .. }, frame) = (clipmap, graph.frame());
        let frames = if has_moving_emitter { 1 } else { FRAMES_PER_SPARE_BUDGET };
        self.spare_cones.earn(budget / frames, SAVED_BUDGETS * frames);
        let spare = residency.dirty_count(frame).min(MAX_SPARE_BUDGETS * budget).min(self.spare_cones.left());
        self.spare_cones.spend(spare);
        let budget = budget + spare + residency.untraced_count();
        // The bake has no light for objects, so even the hybrid tier traces from them.
        let pages =
            Pages::upload(graph, &residency.next_traced(windows, frame, budget, tier != GiTier::Realtime))?;
        graph.compute("gi/bounce", bind![..volume, ..sky, ..pages]).run(pages.invocations())?;
        graph.compute("gi/publish", bind![..volume, ..pages]).run(pages.invocations())?;
        graph.counters.voxels_relit += pages.surfel_count;

        let mut filtered = residency.next_filtered(windows, frame, budget);
        filtered.sort_by_key(Page::level);
        for of_level in filtered.chunk_by(|a, b| a.level() == b.level()) {
            let pages = Pages::upload(graph, of_level)?;
            graph.compute("gi/mipmap", bind![..volume, ..pages]).run(pages.invocations())?;
            graph.counters.voxels_filtered += pages.surfel_count;
        }
        Ok(())
    }
}
