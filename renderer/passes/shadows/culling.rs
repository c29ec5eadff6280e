//! Spares shading the lamps that a tile of the screen is hidden from, by asking their shadow maps.

use glam::UVec2;

use crate::Result;
use crate::gpu::{Bind, Format, Graph, Image, ImageDesc};

/// Texels along a block of a shadow map, and pixels along a tile of the screen.
pub const SHADOW_BLOCK: i32 = 8;
pub const LIGHT_TILE: i32 = 8;
/// With fewer lamps, culling them costs more than it saves.
pub const LEAST_LAMPS: usize = 3;

/// The farthest depth of each block of the atlas, from `first_row` on.
pub fn farthest(graph: &mut Graph, atlas: &Image, first_row: u32) -> Result<Image> {
    let size = (atlas.size() - UVec2::Y * first_row).map(|side| side.div_ceil(SHADOW_BLOCK as u32));
    let farthest = graph.lasting_image("lights/farthest", ImageDesc::flat(Format::R32_SFLOAT, size))?;
    let bind = Bind::new().image("atlas", atlas).image("farthest", &farthest).push(first_row);
    graph.compute("lights/farthest", bind).cover(&farthest)?;
    Ok(farthest)
}

/// `inputs` are the G-buffer and the lights.
pub fn masks(graph: &mut Graph, inputs: &Bind, farthest: &Image, size: UVec2) -> Result<Image> {
    let tiles = size.map(|side| side.div_ceil(LIGHT_TILE as u32));
    let masks = graph.image("lights/masks", ImageDesc::flat(Format::R32G32B32A32_UINT, tiles))?;
    graph
        .compute("lights/cull", inputs.clone().image("farthest", farthest).image("light_masks", &masks))
        .cover(&masks)?;
    Ok(masks)
}
