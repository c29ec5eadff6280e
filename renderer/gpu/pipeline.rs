//! Compute and graphics pipelines, with layouts taken from reflection.

use std::sync::Arc;

use ash::vk;
use glam::UVec3;

use super::device::Compiler;
use super::shader::{Binding, Defines, Shader, ShaderSources, VertexInput};
use crate::{Error, Result};

/// Every device offers this much.
pub const PUSH_CONSTANT_BYTES: u32 = 128;

/// Depth is reversed everywhere: nearer is greater, and 0 is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DepthTest {
    Plain,
    /// Pushes each triangle away by its own depth slope over one texel, as shadow maps need.
    SlopeBiased,
    /// Writes no depth. Colours are shares that are absorbed, and add up as such; of the alphas the greatest is kept.
    Absorbing,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RasterState {
    pub formats: Vec<vk::Format>,
    /// With none, colours are blended.
    pub depth_test: Option<DepthTest>,
    pub culls_backs: bool,
}

/// All that decides a pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PipelineKey {
    /// The shader's path without its extension.
    pub shader: &'static str,
    pub defines: Defines,
    /// A compute pipeline has none.
    pub raster: Option<RasterState>,
}

impl PipelineKey {
    /// The paths of its shaders.
    pub fn files(&self) -> impl Iterator<Item = String> {
        let extensions = if self.raster.is_some() { &["vert", "frag"][..] } else { &["comp"] };
        extensions.iter().map(|extension| format!("{}.{extension}", self.shader))
    }
}

/// A `VkDescriptorImageInfo` or a `VkDescriptorBufferInfo`.
pub type Descriptor = [u64; 3];
const _: () = assert!(
    size_of::<vk::DescriptorImageInfo>() == size_of::<Descriptor>() && cfg!(target_endian = "little")
);

pub struct Pipeline {
    device: Arc<Compiler>,
    pub raw: vk::Pipeline,
    pub bind_point: vk::PipelineBindPoint,
    pub layout: vk::PipelineLayout,
    pub set_layout: vk::DescriptorSetLayout,
    /// Fills a set from one [`Descriptor`] for each binding. It is null if there are none.
    pub template: vk::DescriptorUpdateTemplate,
    pub bindings: Vec<Binding>,
    pub inputs: Vec<VertexInput>,
    pub group_size: UVec3,
    pub has_push_constants: bool,
}

impl Pipeline {
    pub fn new(
        device: &Arc<Compiler>,
        cache: vk::PipelineCache,
        sources: &ShaderSources,
        key: &PipelineKey,
        glsl: Option<fn() -> String>,
    ) -> Result<Self> {
        let bind_point = if key.raster.is_some() {
            vk::PipelineBindPoint::GRAPHICS
        } else {
            vk::PipelineBindPoint::COMPUTE
        };
        let declarations = glsl.map(|declare| declare()).unwrap_or_default();
        let mut shaders = key
            .files()
            .map(|path| sources.load(&path, &key.defines, &declarations))
            .collect::<Result<Vec<Shader>>>()?;
        let mut pipeline = Self {
            device: device.clone(),
            raw: vk::Pipeline::null(),
            bind_point,
            layout: vk::PipelineLayout::null(),
            set_layout: vk::DescriptorSetLayout::null(),
            template: vk::DescriptorUpdateTemplate::null(),
            bindings: shaders.iter_mut().flat_map(|shader| shader.bindings.drain(..)).collect(),
            inputs: std::mem::take(&mut shaders[0].inputs),
            group_size: shaders[0].group_size,
            has_push_constants: shaders.iter().any(|shader| shader.has_push_constants),
        };
        pipeline.check_limits(key)?;
        pipeline.create_layout()?;

        let modules = shaders.iter().map(|shader| Module::new(device, shader)).collect::<Result<Vec<_>>>()?;
        modules.iter().zip(key.files()).for_each(|(module, path)| device.name(module.raw, &path));
        let stages: Vec<_> = (shaders.iter().zip(&modules))
            .map(|(shader, module)| {
                vk::PipelineShaderStageCreateInfo::default()
                    .stage(shader.stage)
                    .module(module.raw)
                    .name(c"main")
            })
            .collect();
        let created = match &key.raster {
            Some(raster) => pipeline.create_graphics(cache, &stages, raster),
            None => {
                let info = vk::ComputePipelineCreateInfo::default()
                    .flags(vk::PipelineCreateFlags::DISPATCH_BASE | device.pipeline_flags())
                    .stage(stages[0])
                    .layout(pipeline.layout);
                // SAFETY: The module and the layout are alive, and the layout was reflected from the module.
                unsafe { device.raw.lock().create_compute_pipelines(cache, &[info], None) }
            }
        };
        pipeline.raw = created.map_err(|(_, cause)| cause)?[0];
        device.name(pipeline.raw, key.shader);
        Ok(pipeline)
    }

    /// Of the images, buffers and vertex attributes that it uses.
    pub fn resource_names(&self) -> impl Iterator<Item = &str> {
        self.bindings.iter().map(|it| &*it.name).chain(self.inputs.iter().map(|it| &*it.name))
    }

    fn check_limits(&self, key: &PipelineKey) -> Result<()> {
        use vk::DescriptorType as Kind;
        /// Lavapipe 22 writes past an array of its own if a branch depends only on a fourth one.
        const MAX_UNIFORM_BUFFERS: u32 = 3;
        let limits = &self.device.limits;
        let bound = |kind: Kind| {
            let stages = self.bindings.chunk_by(|a, b| a.stage == b.stage);
            stages.map(|same| same.iter().filter(|it| it.kind == kind).count() as u32).max().unwrap_or(0)
        };
        let targets = key.raster.as_ref().map_or(0, |raster| raster.formats.len() as u32);
        let sampled =
            limits.max_per_stage_descriptor_sampled_images.min(limits.max_per_stage_descriptor_samplers);
        [
            ("sampled images", bound(Kind::COMBINED_IMAGE_SAMPLER), sampled),
            ("storage images", bound(Kind::STORAGE_IMAGE), limits.max_per_stage_descriptor_storage_images),
            ("uniform buffers", bound(Kind::UNIFORM_BUFFER), MAX_UNIFORM_BUFFERS),
            ("storage buffers", bound(Kind::STORAGE_BUFFER), limits.max_per_stage_descriptor_storage_buffers),
            ("colour targets", targets, limits.max_color_attachments),
            (
                "invocations in a workgroup",
                self.group_size.element_product(),
                limits.max_compute_work_group_invocations,
            ),
            ("invocations along a workgroup", self.group_size.x, limits.max_compute_work_group_size[0]),
        ]
        .into_iter()
        .try_for_each(|(what, count, limit)| {
            Error::check_limit(format_args!("the {what} of {}", key.shader), count, limit)
        })
    }

    fn create_layout(&mut self) -> Result<()> {
        let bindings: Vec<_> = (self.bindings.iter())
            .map(|binding| {
                let slot =
                    vk::DescriptorSetLayoutBinding::default().binding(binding.number).descriptor_count(1);
                slot.descriptor_type(binding.kind).stage_flags(binding.stage)
            })
            .collect();
        let entry = |(index, binding): (usize, &Binding)| vk::DescriptorUpdateTemplateEntry {
            dst_binding: binding.number,
            dst_array_element: 0,
            descriptor_count: 1,
            descriptor_type: binding.kind,
            offset: index * size_of::<Descriptor>(),
            stride: size_of::<Descriptor>(),
        };
        let entries: Vec<_> = self.bindings.iter().enumerate().map(entry).collect();
        let push = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::ALL)
            .size(PUSH_CONSTANT_BYTES)];
        // SAFETY: All that the create infos point to lives until the calls return.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            self.set_layout = self.device.raw.lock().create_descriptor_set_layout(&info, None)?;
            let sets = [self.set_layout];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&push);
            self.layout = self.device.raw.lock().create_pipeline_layout(&info, None)?;
            if !entries.is_empty() {
                let info = vk::DescriptorUpdateTemplateCreateInfo::default()
                    .descriptor_update_entries(&entries)
                    .descriptor_set_layout(self.set_layout);
                self.template = self.device.raw.lock().create_descriptor_update_template(&info, None)?;
            }
        }
        Ok(())
    }

    fn create_graphics(
        &self,
        cache: vk::PipelineCache,
        stages: &[vk::PipelineShaderStageCreateInfo<'_>],
        &RasterState { ref formats, depth_test, culls_backs }: &RasterState,
    ) -> std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)> {
        // Each attribute has a buffer of its own, so a depth-only pass reads nothing but positions.
        let (buffers, attributes): (Vec<_>, Vec<_>) = (self.inputs.iter())
            .map(|&VertexInput { location, format, stride, .. }| {
                (
                    vk::VertexInputBindingDescription {
                        binding: location,
                        stride,
                        input_rate: vk::VertexInputRate::VERTEX,
                    },
                    vk::VertexInputAttributeDescription { location, binding: location, format, offset: 0 },
                )
            })
            .unzip();
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .cull_mode(if culls_backs { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE })
            .depth_bias_enable(depth_test == Some(DepthTest::SlopeBiased))
            .depth_bias_slope_factor(-1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let (is_blended, absorbs) = (depth_test.is_none(), depth_test == Some(DepthTest::Absorbing));
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(!is_blended)
            .depth_write_enable(!is_blended && !absorbs)
            .depth_compare_op(vk::CompareOp::GREATER);
        let blends = vec![
            vk::PipelineColorBlendAttachmentState::default()
                .blend_enable(is_blended || absorbs)
                .alpha_blend_op(if absorbs { vk::BlendOp::MAX } else { vk::BlendOp::ADD })
                .src_color_blend_factor(vk::BlendFactor::ONE)
                .dst_color_blend_factor(if absorbs {
                    vk::BlendFactor::ONE_MINUS_SRC_COLOR
                } else {
                    vk::BlendFactor::ONE_MINUS_SRC_ALPHA
                })
                .src_alpha_blend_factor(vk::BlendFactor::ONE)
                .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
                .color_write_mask(vk::ColorComponentFlags::RGBA);
            formats.len()
        ];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut targets = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(formats)
            .depth_attachment_format(if is_blended { vk::Format::UNDEFINED } else { vk::Format::D32_SFLOAT });
        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(self.device.pipeline_flags())
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .push_next(&mut targets);
        // SAFETY: The modules and the layout are alive, and the layout was reflected from the modules.
        unsafe { self.device.raw.lock().create_graphics_pipelines(cache, &[info], None) }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: The graph keeps its pipelines until the device is idle. Null handles are ignored.
        unsafe {
            self.device.raw.lock().destroy_pipeline(self.raw, None);
            if self.template != vk::DescriptorUpdateTemplate::null() {
                self.device.raw.lock().destroy_descriptor_update_template(self.template, None);
            }
            self.device.raw.lock().destroy_pipeline_layout(self.layout, None);
            self.device.raw.lock().destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

struct Module<'a> {
    device: &'a Compiler,
    raw: vk::ShaderModule,
}

impl<'a> Module<'a> {
    fn new(device: &'a Compiler, shader: &Shader) -> Result<Self> {
        // SAFETY: The code is shaderc's output, fresh or checked against its checksum.
        let raw = unsafe {
            device
                .raw
                .lock()
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&shader.spirv), None)
        }?;
        Ok(Self { device, raw })
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: A pipeline does not need its modules once it has been made.
        unsafe { self.device.raw.lock().destroy_shader_module(self.raw, None) };
    }
}
