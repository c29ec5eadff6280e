//! Holds a pass's bindings to its shaders, and writes them to a descriptor set.

use std::rc::Rc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stages};

use super::bindings::{Bindings, Item, Value};
use super::graph::Graph;
use super::hazards::Use;
use super::pipeline::{Pipeline, PipelineKey, RasterState};
use super::shader::{Binding, Names};
use super::slot::Uses;
use crate::error::unknown;
use crate::{Error, Result};

pub(super) const GEOMETRY: Use = Use {
    stages: Stages::VERTEX_INPUT,
    access: Access::from_raw(Access::VERTEX_ATTRIBUTE_READ.as_raw() | Access::INDEX_READ.as_raw()),
    layout: Layout::UNDEFINED,
};

/// A pipeline with everything it reads, ready to record.
pub(super) struct Prepared {
    pub pipeline: Rc<Pipeline>,
    set: vk::DescriptorSet,
    vertex_buffers: Vec<(u32, vk::Buffer, u64)>,
    push: Vec<u8>,
}

impl Prepared {
    pub fn new(
        graph: &mut Graph,
        shader: &'static str,
        raster: Option<RasterState>,
        Bindings(mut items): Bindings,
        uses: &mut Uses,
    ) -> Result<Self> {
        let failed = |cause: String| Error::Device(format!("the pass {shader} {cause}"));
        items.sort_unstable_by_key(|item| item.name);
        let names = graph.sources().names(shader);
        let (mut key, mut glsl, mut push) =
            (PipelineKey { shader, defines: Vec::new(), raster }, None, Vec::new());
        for item in &items {
            match &item.value {
                Value::Macro(value) if names.own.contains(item.name) => key.defines.push((item.name, *value)),
                Value::Glsl(declare) => glsl = Some(*declare),
                Value::Push(bytes) => push.clone_from(bytes),
                _ => {}
            }
        }
        let pipeline = graph.pipeline(key, glsl)?;
        let find = |name: &str| match items.binary_search_by_key(&name, |item| item.name) {
            Ok(index) => Ok(&items[index].value),
            Err(_) => Err(failed(format!("does not bind `{name}`, which its shader needs"))),
        };
        let mismatch = |name: &str| failed(format!("binds the wrong kind of thing as `{name}`"));
        check(&items, &pipeline, &names).map_err(failed)?;

        let set = graph.slot()?.descriptor_set(pipeline.set_layout)?;
        let device = &graph.gpu.0;
        for binding in &pipeline.bindings {
            let usage = use_of(binding);
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(binding.number)
                .descriptor_type(binding.kind);
            let (image_info, buffer_info);
            let write = match find(&binding.name)? {
                Value::Image(image, sampler) if usage.layout != Layout::UNDEFINED => {
                    uses.images.push((image.clone(), usage));
                    let sampler = device.sampler(*sampler)?;
                    image_info = [vk::DescriptorImageInfo {
                        sampler,
                        image_view: image.0.view,
                        image_layout: usage.layout,
                    }];
                    write.image_info(&image_info)
                }
                Value::Buffer(buffer) if usage.layout == Layout::UNDEFINED => {
                    let limit = match binding.kind {
                        vk::DescriptorType::UNIFORM_BUFFER => device.adapter.limits.max_uniform_buffer_range,
                        _ => device.adapter.limits.max_storage_buffer_range,
                    };
                    Error::check_limit(
                        format_args!("the bytes of `{}` in {shader}", binding.name),
                        buffer.bytes,
                        limit,
                    )?;
                    uses.buffers.push((buffer.clone(), usage));
                    let (offset, range) = (buffer.offset, buffer.bytes);
                    buffer_info = [vk::DescriptorBufferInfo { buffer: buffer.data.raw, offset, range }];
                    write.buffer_info(&buffer_info)
                }
                _ => return Err(mismatch(&binding.name)),
            };
            // SAFETY: The set is new, and the resource is of the kind that its layout has there.
            unsafe { device.raw.lock().update_descriptor_sets(&[write], &[]) };
        }
        let mut vertex_buffers = Vec::new();
        for input in &pipeline.inputs {
            let Value::Buffer(buffer) = find(&input.name)? else { return Err(mismatch(&input.name)) };
            uses.buffers.push((buffer.clone(), GEOMETRY));
            vertex_buffers.push((input.location, buffer.data.raw, buffer.offset));
        }
        if pipeline.has_push_constants && push.is_empty() {
            return Err(failed("binds no push constants, which its shader needs".into()));
        }
        Ok(Self { pipeline, set, vertex_buffers, push })
    }

    pub fn record(&self, device: &ash::Device, commands: vk::CommandBuffer) {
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

/// Finds items that are doubled, misspelt or unused. They are sorted by name.
///
/// An item of the pass's own must be used by this very variant of its shaders. A group serves many shaders and
/// variants, so these need only name one of its members, and some shader each of the others.
fn check(items: &[Item], pipeline: &Pipeline, names: &Names) -> std::result::Result<(), String> {
    if let Some(twins) = items.windows(2).find(|pair| pair[0].name == pair[1].name) {
        return Err(format!("binds `{}` twice", twins[0].name));
    }
    let is_free = |item: &Item| matches!(item.value, Value::Push(_) | Value::Glsl(_));
    let is_named = |item: &Item| is_free(item) || names.own.contains(item.name);
    for item in items {
        let name = item.name;
        if !is_free(item) && !names.all.contains(name) {
            return Err(format!("binds an {}", unknown("name", name, pipeline.resource_names())));
        }
        let is_used = match (item.group, &item.value) {
            (Some(_), _) => is_named(item) || items.iter().any(|it| it.group == item.group && is_named(it)),
            (None, Value::Image(..) | Value::Buffer(_)) => pipeline.resource_names().any(|used| used == name),
            (None, Value::Push(_)) => pipeline.has_push_constants,
            (None, _) => is_named(item),
        };
        if !is_used {
            return Err(format!("binds `{}`, which its shader does not use", item.group.unwrap_or(name)));
        }
    }
    Ok(())
}

fn use_of(binding: &Binding) -> Use {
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
    Use { stages, access: binding.access, layout }
}

#[cfg(test)]
mod tests {
    use glam::UVec2;

    use crate::gpu::{Bindings, Format, Graph, Image, ImageDesc, Push, ShaderSources, bind, bind_group};
    use crate::{Cache, Gpu};

    const FILL: &str = "#version 460
        layout(local_size_x = 1) in;
        layout(push_constant) uniform Block { float level; };
        layout(r32f) uniform writeonly image2D target, idle;
        void main() { imageStore(target, ivec2(0), vec4(level * GAIN)); }";

    struct Pair(Image);
    bind_group!(Pair, |pair| target = pair.0, foreign = pair.0);
    struct Foreign(Image);
    bind_group!(Foreign, |foreign| foreign = foreign.0);

    #[test]
    fn a_binding_that_is_missing_misspelt_or_unused_is_an_error_that_names_the_pass() {
        let files = [("fill.comp", FILL), ("other.comp", "foreign OTHER")]
            .map(|(path, text)| (path.into(), text.into()));
        let mut graph =
            Graph::new(&Gpu::lavapipe(|_| ()), ShaderSources::new(files.into(), Cache::none())).unwrap();
        let target = graph.image("target", ImageDesc::flat(Format::R32_SFLOAT, UVec2::ONE)).unwrap();
        let (level, pair, foreign) = (Push(1.5_f32), Pair(target.clone()), Foreign(target.clone()));
        let mut run = |bindings: Bindings| graph.compute("fill", bindings).cover(&target);
        for (bindings, cause) in [
            (bind![level, GAIN = 2], "does not bind `target`"),
            (bind![target, GAIN = 2], "binds no push constants"),
            (bind![taget = target, level, GAIN = 2], "did you mean `target`"),
            (bind![target, level, GAIN = 2, idle = target], "`idle`, which its shader does not use"),
            (bind![target, level, GAIN = 2, OTHER = true], "`OTHER`, which its shader does not use"),
            (bind![target, level, GAIN = 2, ..foreign], "`foreign`, which its shader does not use"),
            (bind![target, level, GAIN = 2, ..pair], "binds `target` twice"),
            (bind![target = true, level, GAIN = 2], "fill.comp"),
        ] {
            let message = run(bindings).unwrap_err().to_string();
            assert!(message.contains("fill") && message.contains(cause), "{message}");
        }
        run(bind![..pair, level, GAIN = 2]).unwrap();
        assert_eq!(graph.read_back(&target).unwrap(), 3.0_f32.to_ne_bytes());
    }
}
