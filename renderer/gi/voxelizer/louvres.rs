//! Between slats, light bounces too closely for cones. There a ray that is stopped goes on as a path, with a loose
//! surfel at each vertex, until it gets out and becomes a cone.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::blockers::Blockers;
use super::cell_rays::{Struck, centre_of, is_in_margin, link_along};
use super::draft::{Detail, Draft, Sees, SurfelId};
use super::link_rays::run_end;
use super::surfel::{NO_LINK, Surfel};
use crate::trace::sampler::{Sampler, cosine_direction};

/// The last vertex of a longer path sees itself, as it would deep in a crack.
pub const MAX_VERTICES: usize = 6;
/// A cone starts within this many cells of its surfel's, since the step has four bits.
const MAX_STEP_CELLS: i32 = 7;

/// Rays that may stand for each other: the block of cells that they come from, their link and bin, and the link
/// along the normal that they meet.
type Likeness = (IVec3, u32, usize, u32);

#[derive(Default)]
pub struct Louvres {
    /// The last path of each kind, and the cell that it came from.
    latest: FxHashMap<Likeness, (IVec3, SurfelId)>,
    /// How many paths have started in each bin of each link, so that their directions complement each other.
    counts: FxHashMap<(u32, usize), u32>,
}

impl Louvres {
    /// The surfel for the rays of a bin. It stands for about `paths` paths; below 1, bins share them with their neighbours.
    pub fn surfel_for<'a>(
        &mut self,
        blockers: &Blockers<'a>,
        draft: &mut Draft,
        (cell, link, bin): (IVec3, u32, usize),
        hits: &[Struck<'a>],
        paths: f32,
    ) -> SurfelId {
        let (count, seed) = (self.counts.entry((link, bin)).or_default(), link << 8 | bin as u32);
        let likeness = (cell >> 1_i32, link, bin, link_along(hits[0].normal));
        *count += 1;
        if let Some(&(other, id)) = self.latest.get(&likeness)
            && Sampler::new(!seed, *count).number() > paths
            && blockers.rays().is_clear(centre_of(cell), centre_of(other))
        {
            return id;
        }
        let paths = paths.round().max(1.0) as u32;
        let mut add = |(hit, index): (&Struck<'a>, u32)| {
            add_path(blockers, draft, cell, *hit, Sampler::new(seed, *count * paths + index))
        };
        let firsts: Vec<_> = hits.iter().cycle().zip(0..paths).map(&mut add).collect();
        let id = match firsts[..] {
            [only] => only,
            _ => {
                let place = Surfel::place_of(cell, NO_LINK, 0.0);
                let id = draft.add(Surfel::white(place, hits[0].normal));
                draft
                    .details
                    .insert(id, Detail::Loose { position: hits[0].position, sees: Sees::Mean(firsts) });
                id
            }
        };
        self.latest.insert(likeness, (cell, id));
        id
    }
}

/// Returns its first surfel.
fn add_path<'a>(
    blockers: &Blockers<'a>,
    draft: &mut Draft,
    source: IVec3,
    first: Struck<'a>,
    mut sampler: Sampler,
) -> SurfelId {
    let (start, mut vertex) = (draft.surfels.len(), first);
    loop {
        let (id, cell) = (draft.surfels.len(), blockers.cell_before(&vertex).unwrap_or(source));
        let itself = Sees::Surfel { other: id, direction: vertex.normal };
        let (rays, from, direction) =
            (blockers.rays(), vertex.position, cosine_direction(vertex.normal, sampler.pair()));
        let end = is_in_margin(from.floor().as_ivec3()).then(|| {
            run_end(from.floor().as_ivec3(), from, direction, |cell| blockers.edges().has_edge(cell))
        });
        let (sees, next) = match end.and_then(|end| rays.first_hit(from, end)) {
            Some(_) if id + 1 - start == MAX_VERTICES => (itself, None),
            Some(next) => (Sees::Surfel { other: id + 1, direction }, Some(next)),
            None => {
                let landing = end.and_then(|end| rays.visible_cell(end, end.floor().as_ivec3()));
                let landing =
                    landing.filter(|landing| (landing - cell).abs().max_element() <= MAX_STEP_CELLS);
                (landing.map_or(itself, |cell| Sees::Cone { cell, direction }), None)
            }
        };
        blockers.add_loose(draft, cell, &vertex, sees);
        let Some(next) = next else { return start };
        vertex = next;
    }
}
