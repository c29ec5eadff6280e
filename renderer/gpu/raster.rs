//! Raster passes, which draw indexed triangles.

use std::ops::Range;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stages};
use glam::UVec2;

use super::bindings::{BindGroup, Bindings};
use super::graph::Graph;
use super::hazards::Use;
use super::pipeline::{DepthTest, RasterState};
use super::prepared::{GEOMETRY, INDIRECT, Prepared, foresee};
use super::resource::{Buffer, Image};
use super::slot::Uses;
use crate::Result;

const AS_COLOR: Use = Use {
    stages: Stages::COLOR_ATTACHMENT_OUTPUT,
    access: Access::from_raw(
        Access::COLOR_ATTACHMENT_READ.as_raw() | Access::COLOR_ATTACHMENT_WRITE.as_raw(),
    ),
    layout: Layout::COLOR_ATTACHMENT_OPTIMAL,
};
const AS_DEPTH: Use = Use {
    stages: Stages::from_raw(Stages::EARLY_FRAGMENT_TESTS.as_raw() | Stages::LATE_FRAGMENT_TESTS.as_raw()),
    access: Access::from_raw(
        Access::DEPTH_STENCIL_ATTACHMENT_READ.as_raw() | Access::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw(),
    ),
    layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
};

/// A rectangle of a raster pass's targets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub corner: UVec2,
    pub size: UVec2,
}

impl Region {
    fn rect(&self) -> vk::Rect2D {
        let offset = vk::Offset2D { x: self.corner.x as i32, y: self.corner.y as i32 };
        vk::Rect2D { offset, extent: vk::Extent2D { width: self.size.x, height: self.size.y } }
    }

    fn viewport(&self) -> vk::Viewport {
        let (corner, size) = (self.corner.as_vec2(), self.size.as_vec2());
        vk::Viewport {
            x: corner.x,
            y: corner.y,
            width: size.x,
            height: size.y,
            min_depth: 0.0,
            max_depth: 1.0,
        }
    }
}

/// What a raster pass draws into, and with which shaders: `shaders/{shader}.vert` and `.frag`.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub shader: &'static str,
    pub colors: &'a [&'a Image],
    /// With none, premultiplied colours are blended in the order drawn.
    pub depth: Option<(&'a Image, DepthTest)>,
}

impl Target<'_> {
    pub fn whole(&self) -> Region {
        let first = self.depth.map_or_else(|| self.colors[0], |(depth, _)| depth);
        Region { corner: UVec2::ZERO, size: first.size() }
    }
}

/// How some triangles are shaded.
pub struct DrawState {
    pub bindings: Bindings,
    pub culls_backs: bool,
}

impl From<Bindings> for DrawState {
    fn from(bindings: Bindings) -> Self {
        Self { bindings, culls_backs: false }
    }
}

/// Runs of a mesh's 32-bit indices, each drawn once for every `gl_InstanceIndex` in `instances`.
pub struct Triangles<'a> {
    /// What the vertex shader reads.
    pub vertices: &'a dyn BindGroup,
    pub indices: &'a Buffer,
    pub ranges: Vec<Range<u32>>,
    pub instances: Range<u32>,
}

impl<'a> Triangles<'a> {
    /// The first `count` indices, once.
    pub fn first(count: u32, indices: &'a Buffer, vertices: &'a dyn BindGroup) -> Self {
        Self { vertices, indices, ranges: Vec::from_iter(std::iter::once(0..count)), instances: 0..1 }
    }
}

/// A `VkDrawIndexedIndirectCommand`.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct DrawCommand {
    pub index_count: u32,
    pub instance_count: u32,
    pub first_index: u32,
    pub vertex_offset: i32,
    pub first_instance: u32,
}

/// Draws that a buffer describes. Its commands must stay within the mesh.
#[derive(Clone)]
pub struct DrawLists {
    pub commands: Buffer,
    /// A word for each list, that says how many of its commands draw anything. They come first, and the rest are zeros.
    pub counts: Option<Buffer>,
    /// The commands of each list, and the index of its count.
    pub lists: Vec<(Range<u32>, u32)>,
}

impl DrawLists {
    /// What every device takes in one call.
    pub const MAX_COMMANDS: u32 = 65_535;
}

#[must_use]
pub struct Raster<'a> {
    graph: &'a mut Graph,
    target: Target<'a>,
    label: &'static str,
    /// Where the next draws go, and the part of the target that they may cover.
    viewport: Region,
    scissor: Region,
    cleared: Vec<Region>,
    draws: Vec<Draw>,
    uses: Uses,
}

struct Draw {
    viewport: Region,
    scissor: Region,
    prepared: Prepared,
    indices: Buffer,
    calls: Calls,
}

enum Calls {
    /// Runs of indices, and the instances of each.
    Direct(Vec<Range<u32>>, Range<u32>),
    Indirect(DrawLists),
}

impl Graph {
    pub fn raster<'a>(&'a mut self, target: Target<'a>) -> Raster<'a> {
        let (label, viewport, scissor) = (target.shader, target.whole(), target.whole());
        let (cleared, draws, uses) = Default::default();
        Raster { graph: self, target, label, viewport, scissor, cleared, draws, uses }
    }
}

impl Raster<'_> {
    /// Gives it another name than its shader's in profilers and reports.
    pub fn label(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// Sends the next draws to a part of the target. With `clears`, that part's depth, or its colour if the depth is only
    /// read, starts the pass as zeros.
    pub fn set_viewport(&mut self, part: Region, clears: bool) {
        self.set_scissor(part);
        self.viewport = part;
        self.cleared.extend(clears.then_some(part));
    }

    pub fn set_scissor(&mut self, part: Region) {
        assert!((part.corner + part.size).cmple(self.target.whole().size).all());
        self.scissor = part;
    }

    pub fn draw(&mut self, state: impl Into<DrawState>, triangles: Triangles<'_>) -> Result<()> {
        let Triangles { vertices, indices, ranges, instances } = triangles;
        assert!(ranges.iter().all(|range| u64::from(range.end) * 4 <= indices.bytes));
        self.graph.counters.draws += ranges.len() as u64;
        self.graph.counters.triangles +=
            ranges.iter().map(|range| (range.len() / 3 * instances.len()) as u64).sum::<u64>();
        self.add(state.into(), vertices, indices, Calls::Direct(ranges, instances))
    }

    /// The caller counts the draws and their triangles.
    pub fn draw_lists(
        &mut self,
        state: DrawState,
        vertices: &dyn BindGroup,
        indices: &Buffer,
        lists: DrawLists,
    ) -> Result<()> {
        assert!(lists.lists.iter().all(|(list, count)| {
            list.len() <= DrawLists::MAX_COMMANDS as usize
                && u64::from(list.end) * size_of::<DrawCommand>() as u64 <= lists.commands.bytes
                && lists.counts.as_ref().is_none_or(|counts| u64::from(*count) < counts.bytes / 4)
        }));
        self.uses
            .buffers
            .extend(lists.counts.iter().chain([&lists.commands]).map(|it| (it.clone(), INDIRECT)));
        self.add(state, vertices, indices, Calls::Indirect(lists))
    }

    fn add(
        &mut self,
        state: DrawState,
        vertices: &dyn BindGroup,
        indices: &Buffer,
        calls: Calls,
    ) -> Result<()> {
        let (DrawState { mut bindings, culls_backs }, Target { shader, colors, depth }) =
            (state, self.target);
        bindings.add_group("vertices", &vertices);
        let formats = colors.iter().map(|color| color.desc().format).collect();
        let state = RasterState { formats, depth_test: depth.map(|(_, test)| test), culls_backs };
        if self.graph.is_dry() {
            foresee(self.graph, shader, Some(state), &bindings);
            return Ok(());
        }
        let prepared = Prepared::new(self.graph, shader, Some(state), bindings, &mut self.uses)?;
        self.uses.buffers.push((indices.clone(), GEOMETRY));
        self.draws.push(Draw {
            viewport: self.viewport,
            scissor: self.scissor,
            prepared,
            indices: indices.clone(),
            calls,
        });
        Ok(())
    }

    /// With `clears`, the whole target is first filled with zeros.
    pub fn finish(self, clears: bool) -> Result<()> {
        let Self { graph, target, label, cleared, draws, mut uses, .. } = self;
        let keeps_depth = matches!(target.depth, Some((_, DepthTest::Absorbing)));
        let mut attach = |image: &Image, usage: Use, clears: bool| {
            uses.images.push((image.clone(), usage));
            vk::RenderingAttachmentInfo::default()
                .image_view(image.0.view)
                .image_layout(usage.layout)
                .load_op(if clears { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::LOAD })
                .store_op(vk::AttachmentStoreOp::STORE)
        };
        let colors: Vec<_> = target.colors.iter().map(|color| attach(color, AS_COLOR, clears)).collect();
        let depth = target.depth.map(|(depth, _)| attach(depth, AS_DEPTH, clears && !keeps_depth));
        let info = vk::RenderingInfo::default()
            .render_area(target.whole().rect())
            .layer_count(1)
            .color_attachments(&colors);
        let info = depth.iter().fold(info, |info, depth| info.depth_attachment(depth));
        let zeros = vk::ClearAttachment::default().aspect_mask(if keeps_depth {
            vk::ImageAspectFlags::COLOR
        } else {
            vk::ImageAspectFlags::DEPTH
        });
        let cleared: Vec<_> =
            cleared.iter().map(|part| vk::ClearRect::default().rect(part.rect()).layer_count(1)).collect();
        let has_counts = graph.gpu.0.adapter.has(ash::khr::draw_indirect_count::NAME);
        // SAFETY: Each part lies in the target, and each range in its buffer.
        graph.record(label, uses, |device, commands| unsafe {
            device.cmd_begin_rendering(commands, &info);
            if !cleared.is_empty() {
                device.cmd_clear_attachments(commands, &[zeros], &cleared);
            }
            for (index, Draw { viewport, scissor, prepared, indices, calls }) in draws.iter().enumerate() {
                let before = index.checked_sub(1).map(|before| &draws[before]);
                if before.is_none_or(|before| (before.viewport, before.scissor) != (*viewport, *scissor)) {
                    device.cmd_set_viewport(commands, 0, &[viewport.viewport()]);
                    device.cmd_set_scissor(commands, 0, &[scissor.rect()]);
                }
                prepared.record(device, commands, before.map(|before| &before.prepared));
                if before.is_none_or(|it| {
                    (it.indices.data.raw, it.indices.offset) != (indices.data.raw, indices.offset)
                }) {
                    device.cmd_bind_index_buffer(
                        commands,
                        indices.data.raw,
                        indices.offset,
                        vk::IndexType::UINT32,
                    );
                }
                match calls {
                    Calls::Direct(ranges, instances) => {
                        for range in ranges {
                            let [count, repeats] = [range, instances].map(|range| range.len() as u32);
                            device.cmd_draw_indexed(
                                commands,
                                count,
                                repeats,
                                range.start,
                                0,
                                instances.start,
                            );
                        }
                    }
                    Calls::Indirect(DrawLists { commands: all, counts, lists }) => {
                        const STRIDE: u32 = size_of::<DrawCommand>() as u32;
                        for (list, count) in lists {
                            let (start, most) =
                                (all.offset + u64::from(list.start) * u64::from(STRIDE), list.len() as u32);
                            match counts.as_ref().filter(|_| has_counts) {
                                Some(counts) => device.cmd_draw_indexed_indirect_count(
                                    commands,
                                    all.data.raw,
                                    start,
                                    counts.data.raw,
                                    counts.offset + 4 * u64::from(*count),
                                    most,
                                    STRIDE,
                                ),
                                None => device.cmd_draw_indexed_indirect(
                                    commands,
                                    all.data.raw,
                                    start,
                                    most,
                                    STRIDE,
                                ),
                            }
                        }
                    }
                }
            }
            device.cmd_end_rendering(commands);
        })
    }
}
