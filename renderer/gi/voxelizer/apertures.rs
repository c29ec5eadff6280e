//! Decides which links get an aperture, and with how many rays. `docs/gi.md` has the method and the reasons.

use glam::{IVec3, Vec3};

use super::blockers::{Blockers, CRACK_CELLS};
use super::cell_rays::{CellRays, Struck, centre_of};
use super::draft::{APERTURE_BINS, Bin, Detail, Draft, MAX_SURFELS};
use super::edge_grid::{EdgeCell, EdgeGrid};
use super::edges::Opening;
use super::link_rays::{LinkRays, Measured};
use super::louvres::{Louvres, MAX_VERTICES};
use super::surfel::{Surfel, SurfelBuilder};
use super::{CHUNK_SIDE, box_of, cell_index, link_direction};

const BINS: usize = APERTURE_BINS as usize;
/// For a cell of edge at the finest level. A coarser level has half the cells, and gives each twice the rays.
const RAYS_PER_BIN: f32 = 2.0;
const MAX_DENSITY: f32 = 8.0;
/// Only the cones that start or land in a cell with edges leave it by a link, so those get this share of the rays.
const INNER_SHARE: f32 = 0.5;
/// When the budget runs out, their edges count as this much shorter.
const INNER_RANK: f32 = 0.125;
/// For each slit and bin, at the finest level.
const AIMED_RAYS: u32 = 8;

/// So many parallel gaps of about one width, each below a finest cell, are a louvre.
const LOUVRE_GAPS: usize = 3;
const MAX_PATHS_PER_BIN: f32 = 16.0;
/// So many hits on back faces, and none on a front, show that a cell lies in a solid.
const SOLID_HITS: usize = 4;
/// A link that passes less is a hairline in a wall, and gets that wall's surfel.
const HAIRLINE_SHARE: f32 = 0.2;

/// How much a chunk may spend.
#[derive(Clone, Copy)]
pub struct Budget {
    /// Each has a ray for each bin. Those with the longest edges come first.
    pub links: usize,

    /// While the chunk has fewer rays in all, links get more.
    pub rays: usize,
    /// Through louvres.
    pub paths: usize,
}

struct Candidate {
    cell: IVec3,
    link: u32,
    edges: EdgeCell,

    slits: Vec<Opening>,
    rays_per_bin: f32,
    /// 0 where there is no louvre.
    paths_per_bin: f32,
}

pub struct Apertures<'a> {
    pub rays: &'a CellRays<'a>,
    pub edges: &'a EdgeGrid,
    pub builder: SurfelBuilder<'a>,
}

impl Apertures<'_> {
    pub fn add_to(&self, draft: &mut Draft, budget: Budget) {
        let (mut blockers, mut louvres) = (Blockers::new(self, draft), Louvres::default());
        for candidate in self.candidates(&blockers, budget) {
            let most = 1 + BINS * (1 + MAX_VERTICES * candidate.paths_per_bin.ceil() as usize);
            if draft.surfels.len() + most < MAX_SURFELS {
                self.add(draft, &mut blockers, &mut louvres, &candidate);
            }
        }
    }

    /// The links into cells with edges, and those out of cells with gaps.
    fn candidates(&self, blockers: &Blockers<'_>, budget: Budget) -> Vec<Candidate> {
        let (mut all, level) = (Vec::new(), self.rays.key.level);
        let finest_cells = (1 << level) as f32;
        for cell in
            box_of(IVec3::ZERO, IVec3::splat(CHUNK_SIDE - 1)).filter(|&cell| !blockers.is_enclosed(cell))
        {
            let is_inner = self.edges.has_edge(cell);
            for link in 0..6 {
                let edges = self.edges.at(cell).with(self.edges.at(cell + link_direction(link)));
                if edges.longest > 0.0 && (edges.has_gap || !is_inner) {
                    let share = if is_inner { INNER_SHARE } else { 1.0 } * finest_cells;
                    let rays_per_bin = RAYS_PER_BIN * share * edges.density.clamp(1.0, MAX_DENSITY);

                    let mut gaps = if edges.has_gap {
                        self.edges.gaps_around(cell + link_direction(link))
                    } else {
                        Vec::new()
                    };
                    let paths_per_bin =
                        if is_louvre(&gaps, finest_cells) { share * finest_cells } else { 0.0 };
                    gaps.retain(|gap| gap.is_slit() && paths_per_bin == 0.0);
                    all.push(Candidate { cell, link, edges, slits: gaps, rays_per_bin, paths_per_bin });
                }
            }
        }
        let rank =
            |it: &Candidate| it.edges.longest * if self.edges.has_edge(it.cell) { INNER_RANK } else { 1.0 };
        all.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
        all.truncate(budget.links);
        let share_of = |budget: usize, wanted: fn(&Candidate) -> f32| {
            (budget as f32 / (BINS as f32 * all.iter().map(wanted).sum::<f32>())).min(1.0)
        };
        let shares =
            [share_of(budget.rays, |it| it.rays_per_bin), share_of(budget.paths, |it| it.paths_per_bin)];
        for Candidate { rays_per_bin, paths_per_bin, .. } in &mut all {
            *paths_per_bin = (*paths_per_bin * shares[1]).min(MAX_PATHS_PER_BIN);
            *rays_per_bin = (*rays_per_bin * shares[0]).max(*paths_per_bin).round().max(1.0);
        }
        all
    }

    fn add<'a>(
        &'a self,
        draft: &mut Draft,
        blockers: &mut Blockers<'a>,
        louvres: &mut Louvres,
        candidate: &Candidate,
    ) {
        let &Candidate { cell, link, paths_per_bin, .. } = candidate;
        let Some(measured) =
            self.measure(candidate, blockers.has_cuts(cell), blockers.is_in_crack(draft, cell))
        else {
            return;
        };
        let open = measured.iter().map(|bin| bin.open).sum::<f32>() / BINS as f32;
        let hits = measured.each_ref().map(|bin| bin.hits.first());
        if blockers.on_link(cell, link).is_none() {
            if open == 1.0 && measured.iter().all(|bin| bin.absorbed == Vec3::ZERO) {
                return;
            }
            let wall = (open < HAIRLINE_SHARE).then(|| self.hairline(cell, link, &hits));
            wall.into_iter().flatten().for_each(|wall| _ = blockers.add_on_link(draft, wall));
        }
        let is_in_slit = |hit: &Struck<'_>| {
            let holds = |slit: &Opening| (hit.position - slit.middle).dot(slit.across).abs() < slit.width;
            // A sheet just before a wall has a slit behind it, but its front and the wall beside it are in the open.
            let faces_a_side = |slit: &Opening| {
                !self.rays.is_clear(hit.position, self.rays.clip(hit.position, hit.normal * 2.0 * slit.width))
            };
            candidate
                .slits
                .iter()
                .any(|slit| hit.normal.dot(slit.across).abs() > 0.9 && holds(slit) && faces_a_side(slit))
        };
        let is_louvre = paths_per_bin > 0.0;
        let own = blockers.on_link(cell, link);
        if open == 0.0 && own.is_some_and(|own| !draft.panes.contains_key(&own)) && !is_louvre {
            return;
        }
        let bins = std::array::from_fn(|bin| {
            let blocker = hits[bin].and_then(|hit| match is_louvre {
                true => Some(louvres.surfel_for(
                    blockers,
                    draft,
                    (cell, link, bin),
                    &measured[bin].hits,
                    paths_per_bin,
                )),
                // The light of its sides is part of what passes.
                false => (!is_in_slit(hit)).then(|| blockers.shared(draft, cell, hit)),
            });
            Bin {
                open: measured[bin].open,
                jump: measured[bin].jump,
                absorbed: measured[bin].absorbed,
                blocker,
            }
        });
        let own = own.unwrap_or_else(|| blockers.add_on_link(draft, Surfel::stub(cell, link)));
        draft.details.insert(own, Detail::Aperture(Box::new(bins)));
    }

    fn seed(&self, cell: IVec3, link: u32) -> u32 {
        let chunk = self.rays.key.at.wrapping_mul(IVec3::new(73_856_093, 19_349_663, 83_492_791));
        ((chunk.x ^ chunk.y ^ chunk.z) as u32 ^ self.rays.key.level << 28)
            .wrapping_add(6 * cell_index(cell) as u32 + link)
    }

    /// Returns `None` for a link in a solid. One from a cell in a crack, where few cones get, takes few rays and no hits.
    fn measure(
        &self,
        candidate: &Candidate,
        is_near_surface: bool,
        is_in_crack: bool,
    ) -> Option<[Measured<'_>; BINS]> {
        let (&Self { rays, edges, .. }, &Candidate { cell, link, rays_per_bin, paths_per_bin, .. }) =
            (self, candidate);
        let max_hits = paths_per_bin.round().max(1.0) as usize;
        let link_rays =
            LinkRays { rays, edges, cell, link, seed: self.seed(cell, link), is_near_surface, max_hits };
        let pilot = link_rays.measure(1, &[], 0);
        let hits = || pilot.iter().flat_map(|bin| &bin.hits);
        if !candidate.edges.has_border && hits().count() >= SOLID_HITS && hits().all(Struck::is_back_face) {
            return None;
        }
        if is_in_crack {
            return Some(pilot.map(|bin| Measured { hits: Vec::new(), ..bin }));
        }
        let slits = &candidate.slits;
        let aimed = (AIMED_RAYS << rays.key.level).div_ceil(slits.len().max(1) as u32);
        Some(if rays_per_bin > 1.0 || !slits.is_empty() {
            link_rays.measure(rays_per_bin as u32, slits, aimed)
        } else {
            pilot
        })
    }

    /// The surfel of the wall in which a link's line has found a crack: the plane that most rays have met.
    fn hairline(&self, cell: IVec3, link: u32, hits: &[Option<&Struck<'_>>]) -> Option<Surfel> {
        let (centre, forward) = (centre_of(cell), link_direction(link).as_vec3());
        let along = |hit: &Struck<'_>| (hit.position - centre).dot(hit.normal) / forward.dot(hit.normal);
        let crossed = || {
            hits.iter()
                .flatten()
                .filter(|hit| forward.dot(hit.normal) < 0.0 && (0.0..1.0).contains(&along(hit)))
        };
        let is_coplanar = |a: &Struck<'_>, b: &Struck<'_>| {
            a.normal.dot(b.normal) > 0.99 && (along(a) - along(b)).abs() < 0.05
        };
        let votes = |hit: &Struck<'_>| crossed().filter(|other| is_coplanar(hit, other)).count();
        let wall = crossed().max_by_key(|hit| votes(hit)).filter(|hit| 3 * votes(hit) > hits.len())?;
        Some(self.builder.surfel(Surfel::place_of(cell, link, along(wall)), wall.sighting))
    }
}

fn is_louvre(gaps: &[Opening], finest_cells: f32) -> bool {
    let is_like = |a: &Opening, b: &Opening| a.is_parallel_to(b) && (a.width - b.width).abs() < a.width / 4.0;
    let mut narrow = gaps
        .iter()
        .filter(|gap| gap.width * finest_cells < 1.0 && gap.width * finest_cells > CRACK_CELLS / 4.0);
    narrow.any(|gap| gaps.iter().filter(|other| is_like(gap, other)).count() >= LOUVRE_GAPS)
}
