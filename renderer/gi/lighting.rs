//! Direct light on surfels: for new surfels at once, and under a budget where the light has changed.

use std::cmp::Reverse;

use super::clipmap::Clipmap;
use super::fixtures::Fixtures;
use super::objects::MAX_LAG_CELLS;
use super::residency::{Direct, Page, Pages, Resident};
use super::token_bucket::TokenBucket;
use super::{Lights, Volume};
use crate::Result;
use crate::gpu::{Graph, bind, shader_declarations};

/// Direct light is sampled at this many points of a surfel that is there to stay.
const SAMPLES: u32 = 4;
/// So that a switch acts on a whole room at once.
const SAVED_FRAMES: u32 = 16;
/// A chunk that a finer level covers has hardly a surfel that uses its own light.
const COVERED_PATIENCE: u64 = 16;

/// Where a chunk has more lights, each surfel picks about half as many by importance.
const MAX_SURFEL_LAMPS: u32 = 48;

shader_declarations!(const MAX_SURFEL_LAMPS;);

#[derive(Default)]
pub struct Lighting {
    bucket: TokenBucket,
}

impl Lighting {
    /// Returns whether the light on any surfel may have changed in this frame.
    pub fn mark_stale(clipmap: &mut Clipmap, lights: &dyn Lights, frame: u64) -> bool {
        let (lattice, mut has_any) = (clipmap.voxelizer.lattice, false);
        // The objects in a chunk share its answer.
        let mut known = rustc_hash::FxHashMap::default();
        for resident in clipmap.residency.residents.iter_mut().filter(|_| lights.has_changed()) {
            let (key, counts_shadows) = (resident.key, !resident.is_fleeting(frame));
            let has_changed = || lights.has_changed_in(&key.bounds(lattice), counts_shadows);
            if resident.direct == Direct::Fresh
                && *known.entry((key, counts_shadows)).or_insert_with(has_changed)
            {
                resident.direct = Direct::StaleSince(frame);
            }
            has_any |= matches!(resident.direct, Direct::StaleSince(_));
        }
        has_any
    }

    pub fn mark_all_stale(clipmap: &mut Clipmap, frame: u64) {
        let lit = clipmap.residency.residents.iter_mut().filter(|resident| resident.direct == Direct::Fresh);
        lit.for_each(|resident| resident.direct = Direct::StaleSince(frame));
    }

    /// `budget` counts each surfel once, and once more for each light.
    pub fn run(
        &mut self,
        graph: &mut Graph,
        clipmap: &mut Clipmap,
        volume: &Volume,
        (lights, fixtures): (&dyn Lights, &Fixtures),
        budget: u32,
    ) -> Result<()> {
        let Clipmap { voxelizer, windows, residency, .. } = clipmap;
        let frame = graph.frame();
        let urgency = |resident: &Resident| match resident.direct {
            Direct::StaleSince(since) => {
                let priority = if resident.is_open(windows) { COVERED_PATIENCE } else { 1 };
                (frame + 1 - since) * priority * windows.len() as u64 / u64::from(resident.key.level + 1)
            }
            _ => u64::MAX,
        };
        let mut due: Vec<_> =
            residency.residents.iter_mut().filter(|resident| resident.direct != Direct::Fresh).collect();
        due.sort_by_cached_key(|resident| Reverse(urgency(resident)));
        self.bucket.earn(budget, SAVED_FRAMES);

        // For each chunk, the number of lights that may reach it and then the index and strength of each.
        // That of a lamp in a fixture is negative.
        let (mut lists, mut new, mut again) = (Vec::new(), Vec::new(), Vec::new());
        for resident in due {
            let is_new = resident.direct == Direct::Missing;
            if !is_new && self.bucket.left() == 0 {
                break;
            }
            let samples = if resident.owner.is_some_and(|owner| owner.is_moving) { 1 } else { SAMPLES };
            // An object that has moved on would shadow the surfels that lag behind it.
            let lift = resident.owner.map_or(0.0, |_| MAX_LAG_CELLS);
            let reaching = lights.reaching(&resident.key.bounds(voxelizer.lattice));
            let pages = Page {
                source: lists.len() as u32,
                samples,
                lift,
                turn: u32::from(!is_new),
                ..Page::default()
            }
            .split(resident.key, windows, resident.all());
            if is_new {
                new.extend(pages);
            } else {
                again.extend(pages);
                self.bucket.spend(
                    (resident.all().len() * (1 + reaching.len().min(MAX_SURFEL_LAMPS as usize))) as u32,
                );
                resident.hurry_gradient(frame);
            }
            resident.direct = Direct::Fresh;
            lists.push([reaching.len() as u32, 0]);
            lists.extend(reaching.into_iter().map(|(place, strength)| {
                [
                    place,
                    if fixtures.enclosed.binary_search(&place).is_ok() { -strength } else { strength }
                        .to_bits(),
                ]
            }));
        }
        if lists.is_empty() {
            return Ok(());
        }
        let light_lists = graph.upload(&lists)?;
        let mut light = |pages: &[Page]| {
            let pages = Pages::upload(graph, pages)?;
            graph.counters.voxels_lit += pages.surfel_count;
            graph
                .compute("gi/light", bind![..volume, ..lights, ..pages, light_lists])
                .run(pages.invocations())?;

            Result::Ok(pages)
        };
        let pages = light(&again)?;
        // The coarsest come first, since the finer ones start from their bounced light.
        new.sort_by_key(|page| Reverse(page.level()));
        let mut lit = new.chunk_by(|a, b| a.level() == b.level()).map(light).collect::<Result<Vec<_>>>()?;
        // New surfels have their radiance by now, but for what cloth passes on from its other side.
        lit.retain(|_| volume.clipmap.has_panes);
        lit.iter().chain([&pages]).try_for_each(|pages| {
            graph.compute("gi/publish", bind![..volume, ..pages]).run(pages.invocations())
        })
    }
}
