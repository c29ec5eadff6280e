//! Declares compute and raster passes. Resources are bound by the names they have in the shader.

use std::ops::Range;
use std::rc::Rc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stages};
use bytemuck::Pod;
use glam::{UVec2, UVec3};

use super::device::Sampler;
use super::graph::Graph;
use super::hazards::Use;
use super::pipeline::{DepthTest, PUSH_CONSTANT_BYTES, Pipeline, PipelineKey};
use super::resource::{Buffer, Image};
use super::shader::Defines;
use super::slot::Uses;
use crate::{Error, Result};

#[derive(Clone)]
enum Resource {
    Image(Image, Sampler),
    Buffer(Buffer),
}

/// The inputs and outputs of a shader. A name that the shader does not use is ignored, so passes can share a set.
#[derive(Clone, Default)]
pub struct Bind {
    resources: Vec<(&'static str, Resource)>,
    pub(super) defines: Defines,
    push: Vec<u8>,
    culls_backs: bool,
}

impl Bind {
    pub fn new() -> Self {
        Self::default()
    }

    /// An image that the shader loads, stores or fetches from unfiltered.
    pub fn image(self, name: &'static str, image: &Image) -> Self {
        self.sample(name, image, Sampler::Nearest)
    }

    pub fn sample(self, name: &'static str, image: &Image, sampler: Sampler) -> Self {
        self.set(name, Resource::Image(image.clone(), sampler))
    }

    /// A uniform buffer, a storage buffer or a vertex attribute.
    pub fn buffer(self, name: &'static str, buffer: &Buffer) -> Self {
        self.set(name, Resource::Buffer(buffer.clone()))
    }

    fn set(mut self, name: &'static str, resource: Resource) -> Self {
        self.resources.retain(|(earlier, _)| *earlier != name);
        self.resources.push((name, resource));
        self
    }

    /// Sets a macro. Each value makes a variant of the shader, so it must not change from frame to frame.
    pub fn define(mut self, name: &'static str, value: impl Into<u32>) -> Self {
        self.defines.retain(|(earlier, _)| *earlier != name);
        self.defines.push((name, value.into()));
        self
    }

    pub fn push<T: Pod>(mut self, constants: T) -> Self {
        const { assert!(size_of::<T>() <= PUSH_CONSTANT_BYTES as usize) };
        self.push = bytemuck::bytes_of(&constants).to_vec();
        self
    }

    /// Whether a raster pass leaves out the triangles that face away.
    pub fn cull_backs(self, culls_backs: bool) -> Self {
        Self { culls_backs, ..self }
    }

    /// Adds another set's resources and macros.
    pub fn with(mut self, other: &Self) -> Self {
        self.resources.extend_from_slice(&other.resources);
        other.defines.iter().fold(self, |all, &(name, value)| all.define(name, value))
    }

    /// The last resource bound under `name`.
    fn find(&self, shader: &str, name: &str) -> Result<&Resource> {
        let found = self.resources.iter().rfind(|(bound, _)| *bound == name);
        found
            .map(|(_, resource)| resource)
            .ok_or_else(|| Error::Device(format!("{shader} needs `{name}`, which is not bound")))
    }
}

/// A pipeline with everything it reads, ready to record.
pub(super) struct Prepared {
    pipeline: Rc<Pipeline>,
    set: vk::DescriptorSet,
    vertex_buffers: Vec<(u32, vk::Buffer, u64)>,
    push: Vec<u8>,
}

impl Prepared {
    pub(super) fn new(graph: &mut Graph, key: PipelineKey, bind: &Bind, uses: &mut Uses) -> Result<Self> {
        let shader = key.shader;
        let pipeline = graph.pipeline(key)?;
        let set = graph.slot()?.descriptor_set(pipeline.set_layout)?;
        let device = &graph.gpu.0;
        let mismatch =
            |name: &str| Error::Device(format!("{shader} needs another kind of resource for `{name}`"));
        for binding in &pipeline.bindings {
            let stages = match binding.stage {
                vk::ShaderStageFlags::VERTEX => Stages::VERTEX_SHADER,
                vk::ShaderStageFlags::FRAGMENT => Stages::FRAGMENT_SHADER,
                _ => Stages::COMPUTE_SHADER,
            };
            let layout = match binding.kind {
                vk::DescriptorType::STORAGE_IMAGE => Layout::GENERAL,
                vk::DescriptorType::COMBINED_IMAGE_SAMPLER => Layout::SHADER_READ_ONLY_OPTIMAL,
                _ => Layout::UNDEFINED,
            };
            let usage = Use { stages, access: binding.access, layout };
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(binding.number)
                .descriptor_type(binding.kind);
            let (image_info, buffer_info);
            let write = match bind.find(shader, &binding.name)? {
                Resource::Image(image, sampler) if layout != Layout::UNDEFINED => {
                    uses.images.push((image.clone(), usage));
                    image_info = [vk::DescriptorImageInfo {
                        sampler: device.sampler(*sampler)?,
                        image_view: image.0.view,
                        image_layout: layout,
                    }];
                    write.image_info(&image_info)
                }
                Resource::Buffer(buffer) if layout == Layout::UNDEFINED => {
                    let limits = &device.adapter.limits;
                    let range = match binding.kind {
                        vk::DescriptorType::UNIFORM_BUFFER => limits.max_uniform_buffer_range,
                        _ => limits.max_storage_buffer_range,
                    };
                    Error::check_limit(
                        format_args!("the bytes of `{}` in {shader}", binding.name),
                        buffer.bytes,
                        range,
                    )?;
                    uses.buffers.push((buffer.clone(), usage));
                    buffer_info = [vk::DescriptorBufferInfo {
                        buffer: buffer.data.raw,
                        offset: buffer.offset,
                        range: buffer.bytes,
                    }];
                    write.buffer_info(&buffer_info)
                }
                _ => return Err(mismatch(&binding.name)),
            };
            // SAFETY: The set is new, and the resource is of the kind that its layout has there.
            unsafe { device.raw.lock().update_descriptor_sets(&[write], &[]) };
        }
        let mut vertex_buffers = Vec::new();
        for input in &pipeline.inputs {
            let Resource::Buffer(buffer) = bind.find(shader, &input.name)? else {
                return Err(mismatch(&input.name));
            };
            uses.buffers.push((buffer.clone(), GEOMETRY));
            vertex_buffers.push((input.location, buffer.data.raw, buffer.offset));
        }
        Ok(Self { pipeline, set, vertex_buffers, push: bind.push.clone() })
    }

    pub(super) fn record(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let Pipeline { raw, bind_point, layout, .. } = *self.pipeline;
        // SAFETY: The set was made for this layout, and the pass holds the buffers.
        unsafe {
            device.cmd_bind_pipeline(commands, bind_point, raw);
            device.cmd_bind_descriptor_sets(commands, bind_point, layout, 0, &[self.set], &[]);
            if !self.push.is_empty() {
                device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, 0, &self.push);
            }
            for &(location, buffer, offset) in &self.vertex_buffers {
                device.cmd_bind_vertex_buffers(commands, location, &[buffer], &[offset]);
            }
        }
    }
}

pub(super) const GEOMETRY: Use = Use {
    stages: Stages::VERTEX_INPUT,
    access: Access::from_raw(Access::VERTEX_ATTRIBUTE_READ.as_raw() | Access::INDEX_READ.as_raw()),
    layout: Layout::UNDEFINED,
};

/// A compute pass that has yet to be given its size.
#[must_use]
pub struct Compute<'a> {
    graph: &'a mut Graph,
    name: &'static str,
    bind: Bind,
}

impl Compute<'_> {
    /// Runs one invocation for each texel of `image`.
    pub fn cover(self, image: &Image) -> Result<()> {
        self.run(image.desc().size)
    }

    /// Runs as many groups as an earlier pass has written to `counts`: X, Y and Z in its `index`th 16 bytes.
    pub fn run_indirect(self, counts: &Buffer, index: u32) -> Result<()> {
        let (raw, offset) = (counts.data.raw, counts.range(16 * u64::from(index), 16).offset);
        let read = Use {
            stages: Stages::DRAW_INDIRECT,
            access: Access::INDIRECT_COMMAND_READ,
            layout: Layout::UNDEFINED,
        };
        let mut uses = Uses { images: vec![], buffers: vec![(counts.clone(), read)] };
        let prepared = Prepared::new(
            self.graph,
            PipelineKey {
                shader: self.name,
                defines: self.bind.defines.clone(),
                targets: None,
                culls_backs: false,
            },
            &self.bind,
            &mut uses,
        )?;
        self.graph.slot()?.record(self.name, uses, |device, commands| {
            prepared.record(device, commands);
            // SAFETY: A compute pipeline is bound with all it uses, and the counts lie in the buffer.
            unsafe { device.cmd_dispatch_indirect(commands, raw, offset) };
        })
    }

    /// Runs at least this many invocations: whole groups of the size that the shader declares.
    pub fn run(self, invocations: UVec3) -> Result<()> {
        let Self { graph, name, bind } = self;
        if invocations.min_element() == 0 {
            return Ok(());
        }
        let mut uses = Uses::default();
        let prepared = Prepared::new(
            graph,
            PipelineKey { shader: name, defines: bind.defines.clone(), targets: None, culls_backs: false },
            &bind,
            &mut uses,
        )?;
        let groups = (invocations + prepared.pipeline.group_size - 1) / prepared.pipeline.group_size;
        for (count, limit) in
            groups.to_array().into_iter().zip(graph.gpu.0.adapter.limits.max_compute_work_group_count)
        {
            Error::check_limit(format_args!("the workgroups of {name}"), count, limit)?;
        }
        graph.slot()?.record(name, uses, |device, commands| {
            prepared.record(device, commands);
            // SAFETY: A compute pipeline is bound with all it uses, and the count is within limits.
            unsafe { device.cmd_dispatch(commands, groups.x, groups.y, groups.z) };
        })
    }
}

/// A rectangle of a raster pass's targets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub corner: UVec2,
    pub size: UVec2,
}

impl Region {
    pub(super) fn rect(&self) -> vk::Rect2D {
        let offset = vk::Offset2D { x: self.corner.x as i32, y: self.corner.y as i32 };
        vk::Rect2D { offset, extent: vk::Extent2D { width: self.size.x, height: self.size.y } }
    }

    pub(super) fn viewport(&self) -> vk::Viewport {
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

/// A raster pass. It draws indexed triangles into a region of its targets.
#[must_use]
pub struct Raster<'a> {
    graph: &'a mut Graph,
    name: &'static str,
    colors: Vec<Image>,
    depth: Image,
    depth_test: DepthTest,
    region: Region,
    /// The part of the region that the next draws go to.
    viewport: Region,
    cleared: Vec<Region>,
    draws: Vec<Draw>,
    uses: Uses,
}

struct Draw {
    viewport: Region,
    prepared: Prepared,
    indices: Buffer,
    ranges: Vec<Range<u32>>,
    instances: Range<u32>,
}

impl Raster<'_> {
    /// Sends the next draws to a part of the region. With `clears`, that part's depth starts the pass as zeros.
    pub fn aim(&mut self, part: Region, clears: bool) {
        let (start, end) = (self.region.corner, self.region.corner + self.region.size);
        assert!(part.corner.cmpge(start).all() && (part.corner + part.size).cmple(end).all());
        self.viewport = part;
        self.cleared.extend(clears.then_some(part));
    }

    /// Draws `ranges` of the 32-bit `indices`.
    pub fn draw(&mut self, bind: &Bind, indices: &Buffer, ranges: Vec<Range<u32>>) -> Result<()> {
        self.draw_instances(bind, indices, ranges, 0..1)
    }

    /// Draws them once for each `gl_InstanceIndex` in `instances`.
    pub fn draw_instances(
        &mut self,
        bind: &Bind,
        indices: &Buffer,
        ranges: Vec<Range<u32>>,
        instances: Range<u32>,
    ) -> Result<()> {
        assert!(ranges.iter().all(|range| u64::from(range.end) * 4 <= indices.bytes));
        let formats = self.colors.iter().map(|color| color.desc().format).collect();
        let key = PipelineKey {
            shader: self.name,
            defines: bind.defines.clone(),
            targets: Some((formats, self.depth_test)),
            culls_backs: bind.culls_backs,
        };
        let prepared = Prepared::new(self.graph, key, bind, &mut self.uses)?;
        self.uses.buffers.push((indices.clone(), GEOMETRY));
        self.draws.push(Draw {
            viewport: self.viewport,
            prepared,
            indices: indices.clone(),
            ranges,
            instances,
        });
        Ok(())
    }

    /// With `clears`, the region is first filled with zeros.
    pub fn finish(self, clears: bool) -> Result<()> {
        let name = self.name;
        self.finish_as(name, clears)
    }

    /// The same under another label, for a pass that borrows its shaders.
    pub fn finish_as(self, name: &'static str, clears: bool) -> Result<()> {
        let Self { graph, colors, depth, region, cleared, draws, mut uses, .. } = self;
        let as_color = Use {
            stages: Stages::COLOR_ATTACHMENT_OUTPUT,
            access: Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE,
            layout: Layout::COLOR_ATTACHMENT_OPTIMAL,
        };
        let as_depth = Use {
            stages: Stages::EARLY_FRAGMENT_TESTS | Stages::LATE_FRAGMENT_TESTS,
            access: Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
            layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        };
        uses.images
            .extend(colors.iter().map(|color| (color.clone(), as_color)).chain([(depth.clone(), as_depth)]));
        let attachment = |image: &Image, usage: Use| {
            let target =
                vk::RenderingAttachmentInfo::default().image_view(image.0.view).image_layout(usage.layout);
            target
                .load_op(if clears { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::LOAD })
                .store_op(vk::AttachmentStoreOp::STORE)
        };
        let colors: Vec<_> = colors.iter().map(|color| attachment(color, as_color)).collect();
        let depth = attachment(&depth, as_depth);
        graph.slot()?.record(name, uses, |device, commands| {
            let zeros = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::DEPTH);
            let cleared: Vec<_> = cleared
                .iter()
                .map(|part| vk::ClearRect::default().rect(part.rect()).layer_count(1))
                .collect();
            let info = vk::RenderingInfo::default()
                .render_area(region.rect())
                .layer_count(1)
                .color_attachments(&colors)
                .depth_attachment(&depth);
            // SAFETY: The region lies in the targets, each part in the region, and each range in its index buffer.
            unsafe {
                device.cmd_begin_rendering(commands, &info);
                if !cleared.is_empty() {
                    device.cmd_clear_attachments(commands, &[zeros], &cleared);
                }
                for Draw { viewport, prepared, indices, ranges, instances } in draws {
                    device.cmd_set_viewport(commands, 0, &[viewport.viewport()]);
                    device.cmd_set_scissor(commands, 0, &[viewport.rect()]);
                    prepared.record(device, commands);
                    device.cmd_bind_index_buffer(
                        commands,
                        indices.data.raw,
                        indices.offset,
                        vk::IndexType::UINT32,
                    );
                    for range in ranges {
                        device.cmd_draw_indexed(
                            commands,
                            range.len() as u32,
                            instances.len() as u32,
                            range.start,
                            0,
                            instances.start,
                        );
                    }
                }
                device.cmd_end_rendering(commands);
            }
        })
    }
}

impl Graph {
    /// Declares a pass that runs `shaders/{name}.comp`. The name also labels it in profilers and reports.
    pub fn compute(&mut self, name: &'static str, bind: Bind) -> Compute<'_> {
        Compute { graph: self, name, bind }
    }

    /// Declares a pass that runs `shaders/{name}.vert` and `.frag`.
    pub fn raster(
        &mut self,
        name: &'static str,
        colors: &[&Image],
        depth: &Image,
        depth_test: DepthTest,
        region: Region,
    ) -> Raster<'_> {
        assert!((region.corner + region.size).cmple(depth.size()).all());
        let colors = colors.iter().map(|&color| color.clone()).collect();
        Raster {
            graph: self,
            name,
            colors,
            depth: depth.clone(),
            depth_test,
            region,
            viewport: region,
            cleared: Vec::new(),
            draws: Vec::new(),
            uses: Uses::default(),
        }
    }
}
