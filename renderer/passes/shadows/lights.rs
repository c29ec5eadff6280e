//! The lights of one frame, for the passes that shade with them.

use glam::UVec2;

use super::changes::Changes;
use super::drawing::Depths;
use super::shadowed_light::{ShadowedLight, common, marks};
use super::table::Table;
use super::{LIGHT_TILE, LIGHTS_PER_ENTRY};
use crate::Result;
use crate::gi::{self, FrameCamera, GBuffer};
use crate::gpu::{Format, Graph, Image, ImageDesc, Sampled, Sampler, bind, bind_group};
use crate::passes::Drawables;
use crate::scene::Bounds;

/// With fewer lights, culling them costs more than it saves.
const MIN_LIGHTS_TO_CULL: usize = 4;

/// What `lights.glsl` reads, and which of the lights reach where.
pub struct LightTable<'a> {
    pub(super) table: &'a Table,
    pub(super) depths: &'a Depths,
    pub(super) sources: &'a [ShadowedLight],
    pub(super) changes: &'a Changes,
    pub(super) drawables: &'a Drawables,
}

bind_group!(
    LightTable<'_>,
    |it| ..it.table,
    shadow_atlas = Sampled(it.depths.atlas.clone(), Sampler::Shadow),
    shadow_depths = it.depths.atlas,
    shadow_tints = it.depths.tints.clone().map(|tints| Sampled(tints, Sampler::Linear)),
    HAS_SHADOW_TINTS = it.depths.tints.is_some()
);

/// The lights that may reach each cluster of the screen. `lists.glsl` gives their layout.
pub struct Clusters {
    tiles: Image,
    lists: Image,
    entries: u32,
}

bind_group!(
    Clusters,
    |it| light_tiles = it.tiles,
    cluster_lists = it.lists,
    ENTRIES = it.entries,
    CULLED = true
);

impl LightTable<'_> {
    /// `None` if the lights are too few to cull.
    pub fn cull(
        &self,
        graph: &mut Graph,
        camera: &FrameCamera,
        gbuffer: &GBuffer,
    ) -> Result<Option<Clusters>> {
        if self.sources.len() < MIN_LIGHTS_TO_CULL {
            return Ok(None);
        }
        let size = gbuffer.size().map(|side| side.div_ceil(LIGHT_TILE as u32));
        let entries = (self.sources.len() as u32).div_ceil(LIGHTS_PER_ENTRY);
        let lists = ImageDesc::volume(Format::R32_UINT, (size * UVec2::new(1, 2)).extend(2 * entries + 4));
        let tiles = graph.image("lights/tiles", ImageDesc::flat(Format::R32G32_UINT, size))?;
        let clusters = Clusters { tiles, lists: graph.image("lights/lists", lists)?, entries };
        graph
            .compute("lights/cull", bind![..camera, ..gbuffer, ..*self, ..clusters])
            .cover(&clusters.tiles)?;
        Ok(Some(clusters))
    }

    /// The lights that are on and may reach any point in `bounds`, by their places in the shader's array.
    pub fn reaching_air(&self, bounds: &Bounds) -> impl Iterator<Item = u32> {
        let all = self.sources.iter().zip(&self.table.places);
        all.filter(move |(source, _)| source.is_on() && source.may_light(bounds)).map(|(_, place)| *place)
    }
}

impl gi::Lights for LightTable<'_> {
    fn reaching(&self, bounds: &Bounds) -> Vec<(u32, f32)> {
        let Drawables { geometry, movables, .. } = self.drawables;
        let marked = marks(geometry, &geometry.touching(bounds));
        let objects = movables.bounds().iter().filter(|object| object.overlaps(bounds));
        let objects: Vec<_> = objects.map(|object| common(object, bounds)).collect();
        let reaches = |source: &ShadowedLight| {
            source.may_light(bounds)
                && source.reaches(geometry, (&marked, &objects), |face, part| {
                    part.overlaps(bounds) && face.coarse_depth.may_see(&common(part, bounds))
                })
        };
        let lit = self
            .sources
            .iter()
            .zip(&self.table.places)
            .filter(|(source, _)| source.is_on() && reaches(source));
        lit.map(|(source, place)| (*place, source.light.indirect)).collect()
    }

    fn lamps(&self) -> Vec<(u32, &crate::Light)> {
        let all = self.sources.iter().zip(&self.table.places);
        all.filter(|(source, _)| source.is_on()).map(|(source, place)| (*place, &source.light)).collect()
    }

    fn has_changed(&self) -> bool {
        !self.changes.is_empty()
    }

    /// A light has changed, or the shadow of a moved object has been drawn. A map's size or place does not count.
    fn has_changed_in(&self, bounds: &Bounds) -> bool {
        self.changes.may_touch(bounds)
    }
}
