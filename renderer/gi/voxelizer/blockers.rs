//! Finds or makes the surfels on which the rays of apertures end.
//!
//! Most end on a surfel of a link nearby. A surface that no link meets, such as the side of a bar, gets a loose one.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::apertures::Apertures;
use super::cell_rays::{CellRays, Struck, is_in_chunk, link_along};
use super::draft::{Detail, Draft, Sees, SurfelId};
use super::edge_grid::EdgeGrid;
use super::surfel::{NO_LINK, Surfel};
use super::{CHUNK_CELLS, CUT_BITS, cell_index};

/// A link's surfel stands for a surface whose normal has at least this cosine to its own.
const MIN_COSINE: f32 = 0.7;
/// Surfaces that are nearer each other than this many finest cells form a crack.
pub const CRACK_CELLS: f32 = 0.15;

pub struct Blockers<'a> {
    apertures: &'a Apertures<'a>,
    /// For each cell, the links that surfaces cut.
    cuts: Vec<u8>,
    on_links: FxHashMap<(IVec3, u32), SurfelId>,
    /// By their cell, the link that they would lie on, and whether they see that cell's centre.
    loose: FxHashMap<(IVec3, u32, bool), SurfelId>,
}

impl<'a> Blockers<'a> {
    pub fn new(apertures: &'a Apertures<'a>, draft: &Draft) -> Self {
        let mut cuts = vec![0; CHUNK_CELLS];
        draft.surfels.iter().for_each(|surfel| cuts[cell_index(surfel.cell())] |= 1 << surfel.link());
        let on_links = draft.surfels.iter().map(|surfel| (surfel.cell(), surfel.link())).zip(0..).collect();
        Self { apertures, cuts, on_links, loose: FxHashMap::default() }
    }

    pub fn rays(&self) -> &'a CellRays<'a> {
        self.apertures.rays
    }

    pub fn edges(&self) -> &'a EdgeGrid {
        self.apertures.edges
    }

    pub fn has_cuts(&self, cell: IVec3) -> bool {
        self.cuts[cell_index(cell)] != 0
    }

    pub fn is_enclosed(&self, cell: IVec3) -> bool {
        u32::from(self.cuts[cell_index(cell)]) == CUT_BITS
    }

    /// Whether a cell's centre lies between two surfaces that nearly touch.
    pub fn is_in_crack(&self, draft: &Draft, cell: IVec3) -> bool {
        let along =
            |link: u32| self.on_link(cell, link).map_or(1.0, |id| draft.surfels[id].along() as f32 / 65535.0);
        let finest_cells = (1 << self.apertures.rays.key.level) as f32;
        self.has_cuts(cell)
            && (0..3).any(|axis| (along(2 * axis) + along(2 * axis + 1)) * finest_cells < CRACK_CELLS)
    }

    pub fn on_link(&self, cell: IVec3, link: u32) -> Option<SurfelId> {
        self.on_links.get(&(cell, link)).copied()
    }

    pub fn add_on_link(&mut self, draft: &mut Draft, surfel: Surfel) -> SurfelId {
        *self.on_links.entry((surfel.cell(), surfel.link())).or_insert_with(|| draft.add(surfel))
    }

    /// A cell of the chunk whose centre a surface sees.
    pub fn cell_before(&self, hit: &Struck<'_>) -> Option<IVec3> {
        let ahead = (hit.position + hit.normal * (hit.normal.abs().element_sum() / 2.0)).floor().as_ivec3();
        let seen = is_in_chunk(ahead).then(|| self.apertures.rays.visible_cell(hit.position, ahead));
        let own = hit.position.floor().as_ivec3();
        seen.flatten().filter(|&cell| is_in_chunk(cell) && (cell - own).abs().max_element() <= 1)
    }

    /// A surfel that traces cones for a surface that a ray from `source` has met.
    pub fn shared(&mut self, draft: &mut Draft, source: IVec3, hit: &Struck<'_>) -> SurfelId {
        let (seen, link) = (self.cell_before(hit), link_along(-hit.normal));
        let is_alike = |id: &SurfelId| {
            draft.surfels[*id].normal().dot(hit.normal) > MIN_COSINE
                && draft.panes.get(id).is_none_or(|pane| pane.straight == Vec3::ZERO)
        };
        let key = (seen.unwrap_or(source), link, seen.is_some());
        let known =
            seen.and_then(|cell| self.on_link(cell, link)).filter(is_alike).or(self.loose.get(&key).copied());
        known.unwrap_or_else(|| {
            let id = self.add_loose(draft, key.0, hit, Sees::Hemisphere);
            *self.loose.entry(key).or_insert(id)
        })
    }

    pub fn add_loose(&self, draft: &mut Draft, cell: IVec3, hit: &Struck<'_>, sees: Sees) -> SurfelId {
        let place = Surfel::place_of(cell, NO_LINK, 0.0);
        let id = draft.add(self.apertures.builder.surfel(place, hit.sighting));
        draft.details.insert(id, Detail::Loose { position: hit.position, sees });
        id
    }
}
