//! The lights of one frame, for the passes that shade with them.

use glam::UVec2;

use super::changes::Changes;
use super::shadowed_light::{ShadowedLight, common, marks};
use super::{LIGHT_TILE, LIGHTS_PER_ENTRY};
use crate::Result;
use crate::gpu::{Bind, Format, Graph, ImageDesc};
use crate::passes::geometry::Geometry;
use crate::passes::movables::Movables;
use crate::scene::Bounds;

/// With fewer lights, culling them costs more than it saves.
const MIN_LIGHTS_TO_CULL: usize = 4;

pub struct Lights<'a> {
    /// What `lights.glsl` needs.
    pub bind: Bind,
    pub(super) sources: &'a [ShadowedLight],
    pub(super) places: &'a [u32],
    pub(super) changes: &'a Changes,
    pub(super) geometry: &'a Geometry,
    pub(super) movables: &'a Movables,
}

impl Lights<'_> {
    /// Adds the lights to the G-buffer's `surfaces`, with lists of those that may reach each cluster.
    /// `lists.glsl` gives their layout.
    pub fn on_screen(&self, graph: &mut Graph, surfaces: Bind, size: UVec2) -> Result<Bind> {
        let is_culled = self.sources.len() >= MIN_LIGHTS_TO_CULL;
        let inputs = surfaces.with(&self.bind).define("CULLED", is_culled);
        if !is_culled {
            return Ok(inputs);
        }
        let tiles = size.map(|side| side.div_ceil(LIGHT_TILE as u32));
        let entries = (self.sources.len() as u32).div_ceil(LIGHTS_PER_ENTRY);
        let lists = (tiles * UVec2::new(1, 2)).extend(2 * entries + 4);
        let inputs = inputs
            .image("light_tiles", &graph.image("lights/tiles", ImageDesc::flat(Format::R32G32_UINT, tiles))?)
            .image("cluster_lists", &graph.image("lights/lists", ImageDesc::volume(Format::R32_UINT, lists))?)
            .define("ENTRIES", entries);
        graph.compute("lights/cull", inputs.clone()).run(tiles.extend(1))?;
        Ok(inputs)
    }

    /// The lights that are on and may reach a surface in `bounds`, by their places in the shader's array,
    /// each with the strength of its bounces.
    pub fn reaching(&self, bounds: &Bounds) -> Vec<(u32, f32)> {
        let marked = marks(self.geometry, &self.geometry.touching(bounds));
        let objects = self.movables.bounds().iter().filter(|object| object.overlaps(bounds));
        let objects: Vec<_> = objects.map(|object| common(object, bounds)).collect();
        let reaches = |source: &ShadowedLight| {
            let is_near = source.aim.is_sun() || source.maps.iter().any(|map| map.face.may_see(bounds));
            is_near
                && source.reaches(self.geometry, (&marked, &objects), |face, part| {
                    part.overlaps(bounds) && face.coarse_depth.may_see(&common(part, bounds))
                })
        };
        let lit =
            self.sources.iter().zip(self.places).filter(|(source, _)| source.is_on() && reaches(source));
        lit.map(|(source, place)| (*place, source.light.indirect)).collect()
    }

    /// The lights that are on and may reach any point in `bounds`, by their places in the shader's array.
    pub fn reaching_air(&self, bounds: &Bounds) -> impl Iterator<Item = u32> {
        let reaches = move |source: &ShadowedLight| {
            source.aim.is_sun() || source.maps.iter().any(|map| map.face.may_see(bounds))
        };
        let all = self.sources.iter().zip(self.places);
        all.filter(move |(source, _)| source.is_on() && reaches(source)).map(|(_, place)| *place)
    }

    /// Whether direct light may differ from the last frame's anywhere.
    pub fn has_changed(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Whether direct light on a surface in `bounds` may differ from the last frame's, because a light
    /// has changed or the shadow of a moved object has been drawn. A map's size or place does not count.
    pub fn has_changed_in(&self, bounds: &Bounds) -> bool {
        self.changes.may_touch(bounds)
    }
}
