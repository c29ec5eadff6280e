//! Draws the baked light into a texture: part the surface at walls, unwrap it, fill the texels, stitch the seams.

mod atlas;
mod edges;
mod regions;
mod seams;
mod texels;

use super::level::{Level, side_count};
use crate::Picture;
use crate::scene::Mesh;
pub use atlas::Atlas;
use edges::Edges;

/// About the finest detail that a bake has.
const DEFAULT_TEXEL_M: f32 = 0.1;
/// By default, texels grow until the surfaces cover no more than this many.
const DEFAULT_TEXELS: f32 = (1 << 21) as f32;
/// The most texels, with those between the charts. Each takes about 50 bytes while it is made.
const MAX_TEXELS: u32 = 1 << 25;
/// The largest texture that desktop devices all take.
const MAX_SIDE: u32 = 16384;

pub struct Lightmap {
    pub atlas: Atlas,
    /// The front, and the back if any is seen.
    pub sides: Vec<Picture>,
}

impl Lightmap {
    pub fn new(level: &Level<'_>, texel_m: f32) -> Result<Self, String> {
        let edges = Edges::of(level);
        let atlas = Atlas::unwrap(level.mesh, &regions::partition(level, &edges, texel_m), texel_m)?;
        if atlas.size.max_element() > MAX_SIDE || atlas.size.element_product() > MAX_TEXELS {
            return Err(too_large(texel_m));
        }
        let mut texels = texels::fill(level, &atlas);
        seams::stitch(&mut texels, &atlas, &edges);
        let side = |side: usize| Picture::new(atlas.size, texels.iter().map(|it| it[side]).collect(), true);
        Ok(Self { sides: (0..side_count(level.scene)).map(side).collect(), atlas })
    }
}

/// The width of a texel. It fails if the mesh's area alone is too much for the `wanted` one.
pub fn texel_for(mesh: &Mesh, wanted: Option<f32>) -> Result<f32, String> {
    let areas = (0..mesh.triangles.len()).map(|triangle| f64::from(mesh.area_normal(triangle).length()));
    let area_m2 = areas.sum::<f64>() as f32;
    let texel_m = wanted.unwrap_or((area_m2 / DEFAULT_TEXELS).sqrt().max(DEFAULT_TEXEL_M));
    if area_m2 / texel_m / texel_m > MAX_TEXELS as f32 { Err(too_large(texel_m)) } else { Ok(texel_m) }
}

fn too_large(texel_m: f32) -> String {
    format!("with texels of {texel_m} m its lightmap would have over {MAX_TEXELS}; make them larger")
}
