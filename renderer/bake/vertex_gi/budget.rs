//! How many samples each site gets.

use super::gather::{Estimate, MIN_SAMPLES};
use super::patches::Patches;
use super::sites::{Cover, SiteMesh};

/// Whole paths only supply later bounces, each of which is averaged again over many sites. A site counts
/// there by its area, and so takes this many paths for each sample that a site of its area would.
const PATHS_PER_SAMPLE: f32 = 0.25;
/// A site in a dense mesh takes fewer samples, down to this share, and borrows from its neighbours.
const MIN_SHARE: f32 = 1.0 / 16.0;
/// A patch of sites that cannot borrow from any other takes at least this share between them.
const MIN_PATCH_SHARE: f32 = 0.5;
/// The range of the factor by which noise changes a site's samples.
const MIN_EFFORT: f32 = 0.25;
const MAX_EFFORT: f32 = 32.0;
/// Noisy sites only take more than the usual samples while the scene needs fewer than this many usual
/// sites would. So a small scene with hard light is smooth, and a large one takes a predictable time.
const SPARE_SITES: f64 = 40_000.0;
/// A patch with fewer whole paths than this says too little about its noise to be given fewer samples.
const TELLING_PATHS: f32 = 64.0;

/// Whole paths for every site. They supply the later bounces, and show where the light is noisy.
pub fn path_counts(areas: &[f32], samples: u32, spacing_m: f32) -> Vec<u32> {
    let paths = |area: f32| samples as f32 * PATHS_PER_SAMPLE * (area / spacing_m.powi(2)).min(1.0);
    areas.iter().map(|&area| whole(paths(area))).collect()
}

/// Shares out the samples for the light that is kept.
pub struct Budget {
    spacing_m: f32,
    /// What each site would get if it had a whole spacing to itself.
    samples: Vec<f32>,
    /// Sites inside a solid: buried, and with no light on any path from around them.
    sealed: Vec<bool>,
}

impl Budget {
    /// The `noisiness` of the `paths` was pooled within `patches`.
    pub fn new(
        mesh: &SiteMesh,
        patches: &Patches,
        areas: &[f32],
        paths: &[Estimate],
        noisiness: &[Option<f32>],
        samples: u32,
        spacing_m: f32,
    ) -> Self {
        let (sites, of_patch) = (0..paths.len(), patches.shares(areas));
        let sealed =
            sites.clone().map(|site| mesh.covers[site] == Cover::Buried && noisiness[site].is_none());
        let mut budget = Self { spacing_m, samples: Vec::new(), sealed: sealed.collect() };
        let effort = |site: usize, most: f32| {
            let is_telling = paths[site].samples as f32 >= TELLING_PATHS * of_patch[site];
            noisiness[site].unwrap_or(1.0).max(if is_telling { MIN_EFFORT } else { 1.0 }).min(most)
        };
        let shares: Vec<f32> =
            sites.clone().map(|site| budget.share(site, areas[site], of_patch[site])).collect();
        let total =
            |most| sites.clone().map(|site| f64::from(effort(site, most) * shares[site])).sum::<f64>();
        let mut most = MAX_EFFORT;
        while most > 1.0 && total(most) > SPARE_SITES {
            most /= 2.0;
        }
        budget.samples = sites.map(|site| samples as f32 * effort(site, most)).collect();
        budget
    }

    /// Takes in the sites that refining put between each pair of `parents`.
    pub fn extend(&mut self, mesh: &SiteMesh, parents: &[[u32; 2]]) {
        for [a, b] in parents.iter().map(|pair| pair.map(|site| site as usize)) {
            let is_buried = mesh.covers[self.sealed.len()] == Cover::Buried;
            self.samples.push(self.samples[a].max(self.samples[b]));
            self.sealed.push(is_buried && (self.sealed[a] || self.sealed[b]));
        }
    }

    /// Who may borrow samples from whom. A sealed site is left out, so that it darkens no other.
    pub fn patches(&self, mesh: &SiteMesh) -> Patches {
        Patches::new(mesh, |a, b| !self.sealed[a] && !self.sealed[b])
    }

    /// The samples for each site from `first` on.
    pub fn counts(&self, patches: &Patches, areas: &[f32], first: usize) -> Vec<u32> {
        let of_patch = patches.shares(areas);
        let samples = |site: usize| whole(self.samples[site] * self.share(site, areas[site], of_patch[site]));
        (first..areas.len()).map(samples).collect()
    }

    /// The share of its samples that a site's area earns it.
    fn share(&self, site: usize, area: f32, of_patch: f32) -> f32 {
        let share = (area.sqrt() / self.spacing_m).max(of_patch * MIN_PATCH_SHARE);
        if self.sealed[site] { 0.0 } else { share.clamp(MIN_SHARE, 1.0) }
    }
}

/// The nearest power of two. Those stratify best, and survive small edits.
fn whole(samples: f32) -> u32 {
    /// More than anyone waits for, and few enough to count.
    const MAX_DOUBLINGS: f32 = 24.0;
    MIN_SAMPLES.max(1 << samples.log2().round().min(MAX_DOUBLINGS) as u32)
}
