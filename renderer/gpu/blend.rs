//! Declares passes that blend flat triangles over an image, each draw within a rectangle of its own.

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stages};
use glam::UVec2;

use super::graph::Graph;
use super::hazards::Use;
use super::pass::{Bind, GEOMETRY, Prepared, Region};
use super::pipeline::{DepthTest, PipelineKey};
use super::resource::{Buffer, Image};
use super::slot::Uses;
use crate::Result;

/// Triangles of premultiplied colour.
pub struct Layer {
    pub bind: Bind,
    /// Of 32 bits each.
    pub indices: Buffer,
    pub index_count: u32,
    pub clip: Region,
}

impl Graph {
    /// Declares a pass that runs `shaders/{name}.vert` and `.frag` for each layer in turn, starting from black.
    pub fn blend(&mut self, name: &'static str, target: &Image, layers: &[Layer]) -> Result<()> {
        let as_color = Use {
            stages: Stages::COLOR_ATTACHMENT_OUTPUT,
            access: Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE,
            layout: Layout::COLOR_ATTACHMENT_OPTIMAL,
        };
        let mut uses = Uses { images: vec![(target.clone(), as_color)], buffers: vec![] };
        let mut draws = Vec::new();
        for layer in layers {
            assert!((layer.clip.corner + layer.clip.size).cmple(target.size()).all());
            assert!(u64::from(layer.index_count) * 4 <= layer.indices.bytes);
            let targets = Some((vec![target.desc().format], DepthTest::Blended));
            let key = PipelineKey {
                shader: name,
                defines: layer.bind.defines.clone(),
                targets,
                culls_backs: false,
            };
            draws.push((Prepared::new(self, key, &layer.bind, &mut uses)?, layer));
            uses.buffers.push((layer.indices.clone(), GEOMETRY));
        }
        let whole = Region { corner: UVec2::ZERO, size: target.size() };
        let colors = [vk::RenderingAttachmentInfo::default()
            .image_view(target.0.view)
            .image_layout(as_color.layout)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .store_op(vk::AttachmentStoreOp::STORE)];
        let info =
            vk::RenderingInfo::default().render_area(whole.rect()).layer_count(1).color_attachments(&colors);
        // SAFETY: Each clip lies in the target, and each draw in its index buffer.
        self.slot()?.record(name, uses, |device, commands| unsafe {
            device.cmd_begin_rendering(commands, &info);
            device.cmd_set_viewport(commands, 0, &[whole.viewport()]);
            for (prepared, Layer { indices, index_count, clip, .. }) in draws {
                prepared.record(device, commands);
                device.cmd_set_scissor(commands, 0, &[clip.rect()]);
                device.cmd_bind_index_buffer(
                    commands,
                    indices.data.raw,
                    indices.offset,
                    vk::IndexType::UINT32,
                );
                device.cmd_draw_indexed(commands, *index_count, 1, 0, 0, 0);
            }
            device.cmd_end_rendering(commands);
        })
    }
}
