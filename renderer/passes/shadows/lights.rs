//! The lights of one frame, for the passes that shade with them.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::changes::Changes;
use super::drawing::Depths;
use super::reach::{self, Reach};
use super::shadowed_light::ShadowedLight;
use super::table::{Table, entry};
use crate::gi;
use crate::gpu::{Sampled, Sampler, bind_group};
use crate::scene::Bounds;

/// The most lamps that are listed in a chunk of voxels, and around it. Each surfel picks from them again.
pub(super) const CHUNK_LAMPS: [usize; 2] = [1024, 96];
/// The same for an emitter, whose particles are lit by all of them.
const EMITTER_LAMPS: [usize; 2] = [64, 32];

/// The lamps of the boxes that have been asked about, until a lamp is moved or switched.
pub type Lists = RefCell<FxHashMap<[u32; 6], Vec<(u32, f32)>>>;
const MAX_LISTS: usize = 4096;

/// What `lights.glsl` reads, and which of the lights reach where.
pub struct LightTable<'a> {
    pub(super) table: &'a Table,
    pub(super) depths: &'a Depths,
    pub(super) sources: &'a [ShadowedLight],
    pub(super) reaches: &'a [Reach],
    pub(super) changes: &'a Changes,
    pub(super) lists: &'a Lists,
}

bind_group!(
    LightTable<'_>,
    |it| ..it.table,
    shadow_atlas = Sampled(it.depths.atlas.clone(), Sampler::Shadow),
    shadow_depths = it.depths.atlas,
    shadow_tints = it.depths.tints.clone().map(|tints| Sampled(tints, Sampler::Linear)),
    HAS_SHADOW_TINTS = it.depths.tints.is_some()
);

impl LightTable<'_> {
    /// The entries of the lights that are on and may reach any point in `bounds`.
    pub fn reaching_air(&self, bounds: &Bounds) -> impl Iterator<Item = u32> {
        self.sample(bounds, EMITTER_LAMPS)
            .map(|(index, weight)| entry(index, &self.reaches[index as usize], weight))
    }

    fn sample(&self, bounds: &Bounds, most: [usize; 2]) -> impl Iterator<Item = (u32, f32)> {
        let picked = reach::sample(self.reaches, bounds, most).into_iter();
        picked.filter(move |(index, _)| self.sources[*index as usize].may_light(bounds))
    }
}

impl gi::Lights for LightTable<'_> {
    fn reaching(&self, bounds: &Bounds) -> Vec<(u32, f32)> {
        let strength =
            |(index, weight): (u32, f32)| (index, weight * self.sources[index as usize].light.indirect);
        let mut lists = self.lists.borrow_mut();
        if lists.len() >= MAX_LISTS {
            lists.clear();
        }
        let list = lists.entry(bytemuck::cast([bounds.min, bounds.max]));
        list.or_insert_with(|| self.sample(bounds, CHUNK_LAMPS).collect())
            .iter()
            .copied()
            .map(strength)
            .collect()
    }

    fn has_shadow_maps(&self) -> bool {
        true
    }

    fn count(&self) -> usize {
        self.sources.len()
    }

    fn light(&self, index: usize) -> &crate::Light {
        &self.sources[index].light
    }

    fn changed(&self) -> &[usize] {
        &self.changes.lights
    }

    fn has_changed(&self) -> bool {
        !self.changes.is_empty()
    }

    /// A light has changed, or the shadow of a moved object has been drawn. A map's size or place does not count.
    fn has_changed_in(&self, bounds: &Bounds, counts_shadows: bool) -> bool {
        self.changes.may_touch(bounds, counts_shadows)
    }
}
