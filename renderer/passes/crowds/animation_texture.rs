//! A clip on the device, as a vertex animation texture.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::UVec2;

use crate::Result;
use crate::gpu::{Buffer, Format, Graph, Image, ImageDesc, bind_group};
use crate::scene::crowds::Clip;

/// The frames follow each other through rows of this many texels.
pub const ANIMATION_WIDTH: u32 = 4096;

pub struct AnimationTexture {
    pub clip: Arc<Clip>,
    animation: Image,
    uvs: Buffer,
    extras: Buffer,
    pub indices: Buffer,
    /// For each level of detail, the indices of each slot.
    pub levels: Vec<Vec<(u32, Range<u32>)>>,
}

bind_group!(AnimationTexture, |it| animation = it.animation, uvs = it.uvs, extras = it.extras, CROWD = true);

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
        let (uvs, extras) =
            (graph.buffer_of("crowds/uvs", &clip.uvs)?, graph.buffer_of("crowds/extras", &clip.extras)?);
        Ok(Self {
            clip: clip.clone(),
            animation,
            uvs,
            extras,
            indices: graph.buffer_of("crowds/indices", &indices)?,
            levels,
        })
    }
}
