//! Holds a pass's bindings to its shaders, and writes them to a descriptor set.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, Handle, ImageLayout as Layout, PipelineStageFlags2 as Stages};
use rustc_hash::FxHashMap;

use super::bindings::{Bindings, Item, Value};
use super::graph::Graph;
use super::hazards::Use;
use super::pipeline::{Descriptor, Pipeline, PipelineKey, RasterState};
use super::shader::{Binding, Names};
use super::slot::Uses;
use crate::error::unknown;
use crate::{Error, Result};

pub(super) const INDIRECT: Use =
    Use { stages: Stages::DRAW_INDIRECT, access: Access::INDIRECT_COMMAND_READ, layout: Layout::UNDEFINED };
pub(super) const GEOMETRY: Use = Use {
    stages: Stages::VERTEX_INPUT,
    access: Access::from_raw(Access::VERTEX_ATTRIBUTE_READ.as_raw() | Access::INDEX_READ.as_raw()),
    layout: Layout::UNDEFINED,
};

/// What follows from the names and the macros of a pass's items, which are the same in every frame.
struct Plan {
    pipeline: Arc<Pipeline>,
    /// The item for each of the pipeline's bindings, and for each of its vertex attributes.
    bound: Vec<usize>,
    attributes: Vec<usize>,
    /// The set that was last written, with its slot's serial and what it holds.
    last: RefCell<(vk::DescriptorSet, u64, Vec<Descriptor>)>,
}

/// The plans so far, by their [`signature`].
#[derive(Default)]
pub(super) struct Plans {
    used: FxHashMap<Vec<usize>, Rc<Plan>>,
    foreseen: rustc_hash::FxHashSet<Vec<usize>>,
}

/// Names count by their addresses, which is quick. Equal ones at two addresses only make a plan twice.
fn signature(shader: &'static str, raster: Option<&RasterState>, items: &[Item]) -> Vec<usize> {
    let mut words = Vec::with_capacity(16 + 3 * items.len());
    words.extend([shader.as_ptr().addr(), shader.len(), items.len()]);
    for item in items {
        let (kind, value) = match item.value {
            Value::Image(..) => (0, 0),
            Value::Buffer(_) => (1, 0),
            Value::Macro(value) => (2, value as usize),
            Value::Push(_) => (3, 0),
            Value::Glsl(_) => (4, 0),
        };
        words.extend([
            item.name.as_ptr().addr(),
            item.name.len() << 4 | kind << 1 | usize::from(item.group.is_some()),
            value,
        ]);
    }
    if let Some(RasterState { formats, depth_test, culls_backs }) = raster {
        words.extend([depth_test.map_or(0, |test| test as usize + 1), usize::from(*culls_backs)]);
        words.extend(formats.iter().map(|format| format.as_raw() as usize));
    }
    words
}

fn variant(
    graph: &Graph,
    shader: &'static str,
    raster: Option<RasterState>,
    items: &[Item],
) -> (PipelineKey, Option<fn() -> String>) {
    let names = graph.sources().names(shader);
    let (mut key, mut glsl) = (PipelineKey { shader, defines: Vec::new(), raster }, None);
    for item in items {
        match item.value {
            Value::Macro(value) if names.own.contains(item.name) => key.defines.push((item.name, value)),
            Value::Glsl(declare) => glsl = Some(declare),
            _ => {}
        }
    }
    key.defines.sort_unstable();
    (key, glsl)
}

/// Has the pipeline of a pass compiled in the background.
pub(super) fn foresee(
    graph: &mut Graph,
    shader: &'static str,
    raster: Option<RasterState>,
    items: &Bindings,
) {
    if graph.plans.foreseen.insert(signature(shader, raster.as_ref(), &items.0)) {
        let (key, glsl) = variant(graph, shader, raster, &items.0);
        graph.pipelines.foresee(key, glsl);
    }
}

impl Plan {
    fn new(
        graph: &mut Graph,
        shader: &'static str,
        raster: Option<RasterState>,
        items: &[Item],
    ) -> Result<Self> {
        let failed = |cause: String| Error::Device(format!("the pass {shader} {cause}"));
        let (key, glsl) = variant(graph, shader, raster, items);
        graph.counters.pipelines_unforeseen += u64::from(!graph.pipelines.is_known(&key));
        let pipeline = graph.pipelines.get(key, glsl)?;
        check(items, &pipeline, &graph.sources().names(shader)).map_err(failed)?;
        let find = |name: &str, is_image: bool| {
            let index = items.iter().position(|item| item.name == name);
            let index =
                index.ok_or_else(|| failed(format!("does not bind `{name}`, which its shader needs")))?;
            match (&items[index].value, is_image) {
                (Value::Image(..), true) | (Value::Buffer(_), false) => Ok(index),
                _ => Err(failed(format!("binds the wrong kind of thing as `{name}`"))),
            }
        };
        let bound = pipeline.bindings.iter().map(|it| find(&it.name, use_of(it).layout != Layout::UNDEFINED));
        let bound = bound.collect::<Result<_>>()?;
        let attributes =
            pipeline.inputs.iter().map(|input| find(&input.name, false)).collect::<Result<_>>()?;
        if pipeline.has_push_constants && !items.iter().any(|item| matches!(item.value, Value::Push(_))) {
            return Err(failed("binds no push constants, which its shader needs".into()));
        }
        Ok(Self { pipeline, bound, attributes, last: RefCell::default() })
    }

    /// One call writes all of a set, and a run of draws with the same resources shares one.
    fn set_of(&self, graph: &mut Graph, descriptors: Vec<Descriptor>) -> Result<vk::DescriptorSet> {
        let (slot, mut last) = (graph.slot()?, self.last.borrow_mut());
        if last.1 != slot.serial || last.2 != descriptors {
            *last = (slot.descriptor_set(self.pipeline.set_layout)?, slot.serial, descriptors);
            if !last.2.is_empty() {
                let (device, data) = (graph.gpu.0.raw.lock(), last.2.as_ptr().cast());
                // SAFETY: The set is new, and there is a descriptor of the right kind for each entry of the template.
                unsafe { device.update_descriptor_set_with_template(last.0, self.pipeline.template, data) };
            }
        }
        Ok(last.0)
    }
}

/// A pipeline with everything it reads, ready to record.
pub(super) struct Prepared {
    pub pipeline: Arc<Pipeline>,
    set: vk::DescriptorSet,
    vertex_buffers: Vec<(u32, vk::Buffer, u64)>,
    push: Vec<u8>,
}

impl Prepared {
    pub fn new(
        graph: &mut Graph,
        shader: &'static str,
        raster: Option<RasterState>,
        Bindings(items): Bindings,
        uses: &mut Uses,
    ) -> Result<Self> {
        let signature = signature(shader, raster.as_ref(), &items);
        let plan = match graph.plans.used.get(&signature) {
            Some(plan) => plan.clone(),
            None => {
                let plan = Rc::new(Plan::new(graph, shader, raster, &items)?);
                graph.plans.used.entry(signature).or_insert(plan).clone()
            }
        };
        let (device, mut descriptors) = (&graph.gpu.0, Vec::with_capacity(plan.bound.len()));
        for (binding, &item) in plan.pipeline.bindings.iter().zip(&plan.bound) {
            let usage = use_of(binding);
            match &items[item].value {
                Value::Image(image, sampler) => {
                    uses.images.extend(image.0.fixed_layout.is_none().then(|| (image.clone(), usage)));
                    descriptors.push([
                        device.sampler(*sampler)?.as_raw(),
                        image.0.view.as_raw(),
                        image.0.fixed_layout.unwrap_or(usage.layout).as_raw() as u64,
                    ]);
                }
                Value::Buffer(buffer) => {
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
                    descriptors.push([buffer.data.raw.as_raw(), buffer.offset, buffer.bytes]);
                }
                _ => unreachable!("the plan binds only images and buffers"),
            }
        }
        let mut vertex_buffers = Vec::new();
        for (input, &item) in plan.pipeline.inputs.iter().zip(&plan.attributes) {
            let Value::Buffer(buffer) = &items[item].value else { unreachable!("attributes are buffers") };
            uses.buffers.push((buffer.clone(), GEOMETRY));
            vertex_buffers.push((input.location, buffer.data.raw, buffer.offset));
        }
        let push = items
            .into_iter()
            .find_map(|item| if let Value::Push(bytes) = item.value { Some(bytes) } else { None });
        let set = plan.set_of(graph, descriptors)?;
        Ok(Self { pipeline: plan.pipeline.clone(), set, vertex_buffers, push: push.unwrap_or_default() })
    }

    /// Leaves out what the one `before` it in the same pass has bound already.
    pub fn record(&self, device: &ash::Device, commands: vk::CommandBuffer, before: Option<&Self>) {
        let Pipeline { raw, bind_point, layout, .. } = *self.pipeline;
        let same = before.filter(|before| before.pipeline.raw == raw);
        // SAFETY: The set was made for this layout, and the pass holds the buffers.
        unsafe {
            if same.is_none() {
                device.cmd_bind_pipeline(commands, bind_point, raw);
            }
            if same.is_none_or(|same| same.set != self.set) {
                device.cmd_bind_descriptor_sets(commands, bind_point, layout, 0, &[self.set], &[]);
            }
            if !self.push.is_empty() && same.is_none_or(|same| same.push != self.push) {
                device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, 0, &self.push);
            }
            let is_bound = |buffer: &&_| before.is_some_and(|before| before.vertex_buffers.contains(buffer));
            for &(location, buffer, offset) in self.vertex_buffers.iter().filter(|buffer| !is_bound(buffer)) {
                device.cmd_bind_vertex_buffers(commands, location, &[buffer], &[offset]);
            }
        }
    }
}

/// Finds items that are doubled, misspelt or unused.
///
/// An item of the pass's own must be used by this very variant of its shaders. A group serves many shaders and
/// variants, so these need only name one of its members, and some shader each of the others.
fn check(items: &[Item], pipeline: &Pipeline, names: &Names) -> std::result::Result<(), String> {
    let mut met = rustc_hash::FxHashSet::default();
    if let Some(twin) = items.iter().find(|item| !met.insert(item.name)) {
        return Err(format!("binds `{}` twice", twin.name));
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
