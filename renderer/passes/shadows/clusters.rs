//! Lists the lights of each cluster of the screen. `lists.glsl` gives the layout.

use glam::{UVec2, uvec2};

use super::{LightTable, MAX_UNCULLED};
use crate::Result;
use crate::gi::{FrameCamera, GBuffer, Volume};
use crate::gpu::{Format, Graph, Image, ImageDesc, bind, bind_group, shader_declarations};

/// Pixels along a tile of the screen, and tiles along a block.
const LIGHT_TILE: i32 = 8;
const BLOCK_TILES: i32 = 8;
/// A cluster that more lights reach gets a sample of them.
const MAX_LISTED: u32 = 128;
/// The texels that describe a cluster.
const CLUSTER_TEXELS: u32 = 5;

shader_declarations!(const LIGHT_TILE, BLOCK_TILES;);

pub struct Clusters {
    tiles: Image,
    lists: Image,
    listed: u32,
}

bind_group!(
    Clusters,
    |it| light_tiles = it.tiles,
    cluster_lists = it.lists,
    LISTED = it.listed,
    CULLED = true
);

impl LightTable<'_> {
    /// `None` if the lights are too few to cull.
    pub fn cull(
        &self,
        graph: &mut Graph,
        camera: &FrameCamera,
        gbuffer: &GBuffer,
        volume: Option<&Volume>,
    ) -> Result<Option<Clusters>> {
        let count = self.sources.len() as u32;
        if count <= MAX_UNCULLED as u32 {
            return Ok(None);
        }
        let size = gbuffer.size().map(|side| side.div_ceil(LIGHT_TILE as u32));
        let (sides, blocks) = (size * uvec2(1, 2), size.map(|side| side.div_ceil(BLOCK_TILES as u32)));
        let listed = count.next_multiple_of(32).min(MAX_LISTED);
        let shapes = graph.image(
            "lights/clusters",
            ImageDesc::volume(Format::R32G32B32A32_UINT, sides.extend(CLUSTER_TEXELS)),
        )?;
        let rows = UVec2::new(count + 1, blocks.element_product());
        let block_lists = graph.image("lights/blocks", ImageDesc::flat(Format::R32_UINT, rows))?;
        let clusters = Clusters {
            tiles: graph.image("lights/tiles", ImageDesc::flat(Format::R32G32_UINT, size))?,
            lists: graph
                .image("lights/lists", ImageDesc::volume(Format::R32_UINT, sides.extend(listed + 3)))?,
            listed,
        };
        let (words, lanes) =
            (count.div_ceil(32).next_power_of_two(), graph.gpu().subgroup_size().clamp(8, 64));
        let bindings = bind![..camera, ..gbuffer, ..*self, shapes, block_lists, WORDS = words];
        graph.compute("lights/bound", bindings).cover(&clusters.tiles)?;
        let bindings = bind![
            ..camera,
            ..gbuffer,
            ..*self,
            ..clusters,
            shapes,
            block_lists,
            WORDS = words,
            LANES = lanes
        ];
        graph.compute("lights/cull", bindings).cover_with_groups(&clusters.tiles)?;
        if let Some(volume) = volume.filter(|_| self.table.has_coarse_maps) {
            let bindings = bind![..camera, ..gbuffer, ..*self, ..clusters, ..volume, shapes, LANES = lanes];
            graph.compute("lights/guard", bindings).cover_with_groups(&clusters.tiles)?;
        }
        Ok(Some(clusters))
    }
}
