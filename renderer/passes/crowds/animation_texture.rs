//! A clip on the device.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::UVec2;

use crate::Result;
use crate::gpu::{Bind, Buffer, Format, Graph, ImageDesc};
use crate::passes::movables::filled;
use crate::scene::crowds::Clip;

/// The frames follow each other through rows of this many texels.
pub const ANIMATION_WIDTH: u32 = 4096;

pub struct AnimationTexture {
    pub clip: Arc<Clip>,
    /// The animation texture, and the vertex attributes that do not change.
    pub bind: Bind,
    pub indices: Buffer,
    /// For each level of detail, the indices of each slot.
    pub levels: Vec<Vec<(u32, Range<u32>)>>,
}

impl AnimationTexture {
    pub fn new(graph: &mut Graph, clip: &Arc<Clip>) -> Result<Self> {
        let size = UVec2::new(ANIMATION_WIDTH, (clip.texels.len() as u32).div_ceil(ANIMATION_WIDTH));
        let animation =
            graph.lasting_image("crowds/animation", ImageDesc::flat(Format::R32G32B32A32_UINT, size))?;
        let mut texels = clip.texels.clone();
        texels.resize(size.element_product() as usize, Zeroable::zeroed());
        graph.fill("upload", &animation, &texels)?;

        let (mut indices, mut levels) = (Vec::<u32>::new(), Vec::new());
        for level in &clip.levels {
            let parts = level.parts.iter().map(|(slot, own)| {
                indices.extend(own);
                (*slot, (indices.len() - own.len()) as u32..indices.len() as u32)
            });
            levels.push(parts.collect());
        }
        let bind = Bind::new()
            .define("CROWD", true)
            .image("animation", &animation)
            .buffer("uvs", &filled(graph, "crowds/uvs", &clip.uvs)?)
            .buffer("extras", &filled(graph, "crowds/extras", &clip.extras)?);
        Ok(Self { clip: clip.clone(), bind, indices: filled(graph, "crowds/indices", &indices)?, levels })
    }
}
