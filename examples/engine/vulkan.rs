//! The plumbing of a small engine. Images stay in the general layout, and barriers cover all memory.
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "all of it is Vulkan, which the validation layer checks in the tests"
)]

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Mutex;

use conelight::ash::vk::{
    self, AccessFlags2 as Access, DescriptorType as Kind, ImageLayout as Layout,
    PipelineStageFlags2 as Stages,
};
use conelight::ash::{self, ext::debug_utils};
use conelight::embed::{self, MemoryBlock, MemoryRequest, MemoryUsage, Requirements, SampledImage};
use conelight::glam::{UVec2, Vec4};
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};

use super::Result;

/// What the validation layer has said.
pub static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The uniforms, seven sampled images and two stored ones.
const BINDINGS: [(Kind, u32); 3] =
    [(Kind::UNIFORM_BUFFER, 1), (Kind::COMBINED_IMAGE_SAMPLER, 7), (Kind::STORAGE_IMAGE, 2)];

pub struct Vulkan {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: ash::Device,
    queue: vk::Queue,
    allocator: ManuallyDrop<RefCell<Allocator>>,
    /// By their tokens.
    pub blocks: RefCell<HashMap<u64, Allocation>>,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    sampler: vk::Sampler,
    slots: Vec<Slot>,
    /// What destroys each object, in the order that they were made.
    cleanups: RefCell<Vec<Cleanup>>,
}

type Cleanup = Box<dyn FnOnce(&ash::Device)>;

/// What a frame in flight has to itself.
pub struct Slot {
    pub commands: vk::CommandBuffer,
    fence: vk::Fence,
    /// For drawing and for shading.
    sets: [vk::DescriptorSet; 2],
    uniforms: *mut c_void,
}

pub struct Target {
    pub sampled: SampledImage,
}

pub struct Pipeline(vk::Pipeline);

/// Lends the engine's allocator to the GI.
pub struct SharedAllocator(pub Rc<Vulkan>);

unsafe impl embed::Allocator for SharedAllocator {
    fn allocate(&self, request: &MemoryRequest<'_>) -> Option<MemoryBlock> {
        self.0.allocate(request.name, request.requirements, request.usage, request.is_buffer).ok()
    }

    fn free(&self, block: MemoryBlock) {
        let allocation = self.0.blocks.borrow_mut().remove(&block.token).expect("it is one of ours");
        self.0.allocator.borrow_mut().free(allocation).expect("it is freed once");
    }
}

unsafe extern "system" fn note(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    let text = unsafe { (*data).message_as_c_str() }.unwrap_or_default().to_string_lossy();
    MESSAGES.lock().iter_mut().for_each(|messages| messages.push(text.to_string()));
    vk::FALSE
}

/// Makes an object, and has it destroyed with the device.
macro_rules! kept {
    ($vulkan:expr, $create:ident, $destroy:ident, $info:expr) => {{
        let object = unsafe { $vulkan.device.$create(&$info, None) }?;
        $vulkan.cleanups.borrow_mut().push(Box::new(move |device| unsafe { device.$destroy(object, None) }));
        object
    }};
}

impl Vulkan {
    pub fn new(
        needs: &Requirements,
        frames_in_flight: u32,
        uniform_bytes: usize,
        validates: bool,
    ) -> Result<Rc<Self>> {
        let entry = unsafe { ash::Entry::load() }?;
        let application = vk::ApplicationInfo::default().api_version(needs.api_version);
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut validation = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let (layers, extensions) = ([c"VK_LAYER_KHRONOS_validation".as_ptr()], [debug_utils::NAME.as_ptr()]);
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&extensions);
        let info =
            if validates { info.enabled_layer_names(&layers).push_next(&mut validation) } else { info };
        let instance = unsafe { entry.create_instance(&info, None) }?;
        let (debug, severity) =
            (debug_utils::Instance::new(&entry, &instance), vk::DebugUtilsMessageSeverityFlagsEXT::WARNING);
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(severity | vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(note));
        let messenger = unsafe { debug.create_debug_utils_messenger(&listener, None) }?;

        let is_new_enough = |it: &vk::PhysicalDevice| unsafe { instance.get_physical_device_properties(*it) }.api_version >= needs.api_version;
        let physical_device = unsafe { instance.enumerate_physical_devices() }?
            .into_iter()
            .find(is_new_enough)
            .ok_or("no device has Vulkan 1.3")?;
        let families = unsafe { instance.get_physical_device_queue_family_properties(physical_device) };
        let family = families
            .iter()
            .position(|it| it.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE));
        let family = family.ok_or("no queue can draw")? as u32;
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let mut features = needs.features_1_3.dynamic_rendering(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_features(&needs.features)
            .push_next(&mut features);
        let device = unsafe { instance.create_device(physical_device, &info, None) }?;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: device.clone(),
            physical_device,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: Default::default(),
        })?;
        let mut vulkan = Self {
            queue: unsafe { device.get_device_queue(family, 0) },
            allocator: ManuallyDrop::new(allocator.into()),
            blocks: RefCell::default(),
            set_layout: Default::default(),
            layout: Default::default(),
            sampler: Default::default(),
            slots: Vec::new(),
            // The messenger outlasts the device, so that it hears of what is left on that.
            cleanups: RefCell::new(vec![Box::new(move |device| unsafe {
                device.destroy_device(None);
                debug.destroy_debug_utils_messenger(messenger, None);
            })]),
            entry,
            instance,
            physical_device,
            device,
        };
        vulkan.make_slots(family, frames_in_flight, uniform_bytes as u64)?;
        Ok(Rc::new(vulkan))
    }

    fn make_slots(&mut self, family: u32, count: u32, uniform_bytes: u64) -> Result<()> {
        let kinds = BINDINGS.into_iter().flat_map(|(kind, count)| (0..count).map(move |_| kind));
        let binding = |(number, kind): (u32, Kind)| {
            let stages = if number == 0 { vk::ShaderStageFlags::ALL } else { vk::ShaderStageFlags::COMPUTE };
            let binding = vk::DescriptorSetLayoutBinding::default().binding(number).descriptor_count(1);
            binding.descriptor_type(kind).stage_flags(stages)
        };
        let bindings = Vec::from_iter((0..).zip(kinds).map(binding));
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        self.set_layout = kept!(self, create_descriptor_set_layout, destroy_descriptor_set_layout, info);
        let (layouts, push) = (
            [self.set_layout; 2],
            [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::ALL).size(48)],
        );
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts[..1]).push_constant_ranges(&push);
        self.layout = kept!(self, create_pipeline_layout, destroy_pipeline_layout, info);
        self.sampler = kept!(self, create_sampler, destroy_sampler, vk::SamplerCreateInfo::default());
        let sizes =
            BINDINGS.map(|(ty, each)| vk::DescriptorPoolSize { ty, descriptor_count: 2 * count * each });
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(2 * count).pool_sizes(&sizes);
        let set_pool = kept!(self, create_descriptor_pool, destroy_descriptor_pool, info);
        let info = vk::CommandPoolCreateInfo::default()
            .queue_family_index(family)
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        let pool = kept!(self, create_command_pool, destroy_command_pool, info);
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(count);
        for commands in unsafe { self.device.allocate_command_buffers(&info) }? {
            let fence = kept!(
                self,
                create_fence,
                destroy_fence,
                vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED)
            );
            let info =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(set_pool).set_layouts(&layouts);
            let sets = unsafe { self.device.allocate_descriptor_sets(&info) }?;
            let (buffer, uniforms) = self.buffer(uniform_bytes, MemoryUsage::Upload)?;
            let whole = [vk::DescriptorBufferInfo::default().buffer(buffer).range(uniform_bytes)];
            let write =
                vk::WriteDescriptorSet::default().descriptor_type(Kind::UNIFORM_BUFFER).buffer_info(&whole);
            unsafe {
                self.device.update_descriptor_sets(&[write.dst_set(sets[0]), write.dst_set(sets[1])], &[])
            };
            self.slots.push(Slot { commands, fence, sets: [sets[0], sets[1]], uniforms });
        }
        Ok(())
    }

    fn allocate(
        &self,
        name: &str,
        requirements: vk::MemoryRequirements,
        usage: MemoryUsage,
        linear: bool,
    ) -> Result<MemoryBlock> {
        let location = match usage {
            MemoryUsage::Device => MemoryLocation::GpuOnly,
            MemoryUsage::Upload => MemoryLocation::CpuToGpu,
            MemoryUsage::Readback => MemoryLocation::GpuToCpu,
        };
        let desc = AllocationCreateDesc {
            name,
            requirements,
            location,
            linear,
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        };
        let (allocation, mut blocks) =
            (self.allocator.borrow_mut().allocate(&desc)?, self.blocks.borrow_mut());
        let block = MemoryBlock {
            memory: unsafe { allocation.memory() },
            offset: allocation.offset(),
            mapped: allocation.mapped_ptr().map_or(std::ptr::null_mut(), |address| address.as_ptr()),
            token: blocks.keys().max().map_or(0, |last| last + 1),
        };
        blocks.insert(block.token, allocation);
        Ok(block)
    }

    fn buffer(&self, bytes: u64, usage: MemoryUsage) -> Result<(vk::Buffer, *mut c_void)> {
        let info = vk::BufferCreateInfo::default()
            .size(bytes)
            .usage(vk::BufferUsageFlags::UNIFORM_BUFFER | vk::BufferUsageFlags::TRANSFER_DST);
        let buffer = kept!(self, create_buffer, destroy_buffer, info);
        let block = self.allocate(
            "buffer",
            unsafe { self.device.get_buffer_memory_requirements(buffer) },
            usage,
            true,
        )?;
        unsafe { self.device.bind_buffer_memory(buffer, block.memory, block.offset) }?;
        Ok((buffer, block.mapped))
    }

    pub fn target(&self, format: vk::Format, size: UVec2) -> Result<Target> {
        use vk::ImageUsageFlags as Usage;
        let usage = if format == vk::Format::D32_SFLOAT {
            Usage::DEPTH_STENCIL_ATTACHMENT
        } else {
            Usage::COLOR_ATTACHMENT | Usage::STORAGE
        };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: size.x, height: size.y, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | Usage::SAMPLED | Usage::TRANSFER_SRC);
        let image = kept!(self, create_image, destroy_image, info);
        let block = self.allocate(
            "target",
            unsafe { self.device.get_image_memory_requirements(image) },
            MemoryUsage::Device,
            false,
        )?;
        unsafe { self.device.bind_image_memory(image, block.memory, block.offset) }?;
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(format);
        let view = kept!(self, create_image_view, destroy_image_view, info.subresource_range(whole(format)));
        Ok(Target { sampled: SampledImage { image, view, format, layout: Layout::GENERAL, size } })
    }

    fn stage(
        &self,
        source: &str,
        stage: vk::ShaderStageFlags,
        colors: usize,
    ) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
        let mut options = shaderc::CompileOptions::new()?;
        options.add_macro_definition("COLORS", Some(&colors.to_string()));
        let (kind, name) = match stage {
            vk::ShaderStageFlags::VERTEX => (shaderc::ShaderKind::Vertex, "VERTEX"),
            vk::ShaderStageFlags::FRAGMENT => (shaderc::ShaderKind::Fragment, "FRAGMENT"),
            _ => (shaderc::ShaderKind::Compute, "COMPUTE"),
        };
        options.add_macro_definition(name, None);
        let spirv =
            shaderc::Compiler::new()?.compile_into_spirv(source, kind, name, "main", Some(&options))?;
        let module = kept!(
            self,
            create_shader_module,
            destroy_shader_module,
            vk::ShaderModuleCreateInfo::default().code(spirv.as_binary())
        );
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
    }

    fn keep(
        &self,
        made: std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> Result<Pipeline> {
        let pipeline = made.map_err(|(_, cause)| cause)?[0];
        self.cleanups
            .borrow_mut()
            .push(Box::new(move |device| unsafe { device.destroy_pipeline(pipeline, None) }));
        Ok(Pipeline(pipeline))
    }

    pub fn compute_pipeline(&self, source: &str) -> Result<Pipeline> {
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(self.stage(source, vk::ShaderStageFlags::COMPUTE, 0)?)
            .layout(self.layout);
        self.keep(unsafe { self.device.create_compute_pipelines(Default::default(), &[info], None) })
    }

    pub fn raster_pipeline(
        &self,
        source: &str,
        colors: &[vk::Format],
        nearer: vk::CompareOp,
    ) -> Result<Pipeline> {
        let stage = |stage: vk::ShaderStageFlags| self.stage(source, stage, colors.len());
        let stages = [stage(vk::ShaderStageFlags::VERTEX)?, stage(vk::ShaderStageFlags::FRAGMENT)?];
        let (input, dynamic) = (Default::default(), [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(nearer);
        let blends = vec![
            vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::RGBA);
            colors.len()
        ];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(colors)
            .depth_attachment_format(vk::Format::D32_SFLOAT);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .push_next(&mut formats);
        self.keep(unsafe { self.device.create_graphics_pipelines(Default::default(), &[info], None) })
    }

    /// Waits until the frame's slot is free. The first frame gives the targets their layout.
    pub fn begin_frame(&self, frame: usize, uniforms: &[u8], targets: &[Target]) -> Result<&Slot> {
        let slot = &self.slots[frame % self.slots.len()];
        let first_use = |target: &Target| {
            let barrier = vk::ImageMemoryBarrier2::default()
                .image(target.sampled.image)
                .subresource_range(whole(target.sampled.format));
            barrier
                .new_layout(Layout::GENERAL)
                .dst_stage_mask(Stages::ALL_COMMANDS)
                .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)
        };
        let barriers = Vec::from_iter(targets.iter().filter(|_| frame == 0).map(first_use));
        unsafe {
            self.device.wait_for_fences(&[slot.fence], true, u64::MAX)?;
            std::ptr::copy_nonoverlapping(uniforms.as_ptr(), slot.uniforms.cast(), uniforms.len());
            self.device.begin_command_buffer(slot.commands, &Default::default())?;
            self.device.cmd_pipeline_barrier2(
                slot.commands,
                &vk::DependencyInfo::default().image_memory_barriers(&barriers),
            );
        }
        self.barrier(slot);
        Ok(slot)
    }

    pub fn end_frame(&self, slot: &Slot) -> Result<()> {
        unsafe {
            self.device.end_command_buffer(slot.commands)?;
            self.device.reset_fences(&[slot.fence])?;
            Ok(self.device.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&[slot.commands])],
                slot.fence,
            )?)
        }
    }

    pub fn barrier(&self, slot: &Slot) {
        let before = vk::MemoryBarrier2::default()
            .src_stage_mask(Stages::ALL_COMMANDS)
            .src_access_mask(Access::MEMORY_WRITE);
        let both = [before
            .dst_stage_mask(Stages::ALL_COMMANDS | Stages::HOST)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)];
        unsafe {
            self.device
                .cmd_pipeline_barrier2(slot.commands, &vk::DependencyInfo::default().memory_barriers(&both))
        };
    }

    /// The targets are cleared first, the depth to the number beside it.
    pub fn draw_boxes(
        &self,
        slot: &Slot,
        pipeline: &Pipeline,
        (colors, depth, far): (&[&Target], &Target, f32),
        flips_y: bool,
        boxes: &[[Vec4; 3]],
    ) {
        let attachment = |target: &Target| {
            let info = vk::RenderingAttachmentInfo::default()
                .image_view(target.sampled.view)
                .image_layout(Layout::GENERAL);
            info.load_op(vk::AttachmentLoadOp::CLEAR).store_op(vk::AttachmentStoreOp::STORE)
        };
        let (colors, size) = (Vec::from_iter(colors.iter().copied().map(attachment)), depth.sampled.size);
        let depth = attachment(depth).clear_value(vk::ClearValue {
            depth_stencil: vk::ClearDepthStencilValue { depth: far, stencil: 0 },
        });
        let (area, height) =
            (vk::Rect2D::from(vk::Extent2D { width: size.x, height: size.y }), size.y as f32);
        let viewport = vk::Viewport::default().width(size.x as f32).max_depth(1.0);
        let (device, commands, point) = (&self.device, slot.commands, vk::PipelineBindPoint::GRAPHICS);
        unsafe {
            let info = vk::RenderingInfo::default()
                .render_area(area)
                .layer_count(1)
                .color_attachments(&colors)
                .depth_attachment(&depth);
            device.cmd_begin_rendering(commands, &info);
            device.cmd_bind_pipeline(commands, point, pipeline.0);
            device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &slot.sets[..1], &[]);
            device.cmd_set_viewport(
                commands,
                0,
                &[if flips_y { viewport.y(height).height(-height) } else { viewport.height(height) }],
            );
            device.cmd_set_scissor(commands, 0, &[area]);
            for each in boxes {
                device.cmd_push_constants(
                    commands,
                    self.layout,
                    vk::ShaderStageFlags::ALL,
                    0,
                    bytemuck::bytes_of(each),
                );
                device.cmd_draw(commands, 36, 1, 0, 0);
            }
            device.cmd_end_rendering(commands);
        }
    }

    /// The last of the inputs is filtered.
    pub fn dispatch(
        &self,
        slot: &Slot,
        pipeline: &Pipeline,
        (inputs, linear): (&[SampledImage; 7], vk::Sampler),
        outputs: [&Target; 2],
    ) {
        let images = inputs.iter().chain(outputs.map(|target| &target.sampled));
        for (binding, image) in (1..).zip(images) {
            let sampler = if binding == 7 { linear } else { self.sampler };
            let info =
                [vk::DescriptorImageInfo { sampler, image_view: image.view, image_layout: image.layout }];
            let kind = if binding <= 7 { Kind::COMBINED_IMAGE_SAMPLER } else { Kind::STORAGE_IMAGE };
            let write = vk::WriteDescriptorSet::default()
                .dst_set(slot.sets[1])
                .dst_binding(binding)
                .descriptor_type(kind)
                .image_info(&info);
            unsafe { self.device.update_descriptor_sets(&[write], &[]) };
        }
        let (groups, point) = (inputs[0].size.map(|side| side.div_ceil(8)), vk::PipelineBindPoint::COMPUTE);
        unsafe {
            self.device.cmd_bind_pipeline(slot.commands, point, pipeline.0);
            self.device.cmd_bind_descriptor_sets(slot.commands, point, self.layout, 0, &slot.sets[1..], &[]);
            self.device.cmd_dispatch(slot.commands, groups.x, groups.y, 1);
        }
    }

    /// For a target of 32-bit RGBA.
    pub fn read(&self, target: &Target) -> Result<Vec<Vec4>> {
        let (SampledImage { image, size, .. }, slot) = (target.sampled, &self.slots[0]);
        let (buffer, mapped) = self.buffer(16 * u64::from(size.element_product()), MemoryUsage::Readback)?;
        let layers =
            vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(vk::Extent3D {
            width: size.x,
            height: size.y,
            depth: 1,
        });
        self.wait();
        unsafe { self.device.begin_command_buffer(slot.commands, &Default::default()) }?;
        self.barrier(slot);
        unsafe {
            self.device.cmd_copy_image_to_buffer(slot.commands, image, Layout::GENERAL, buffer, &[region])
        };
        self.barrier(slot);
        self.end_frame(slot)?;
        self.wait();
        let texels =
            unsafe { std::slice::from_raw_parts(mapped.cast::<[f32; 4]>(), size.element_product() as usize) };
        Ok(texels.iter().copied().map(Vec4::from).collect())
    }

    pub fn wait(&self) {
        let _ = unsafe { self.device.device_wait_idle() };
    }
}

fn whole(format: vk::Format) -> vk::ImageSubresourceRange {
    let aspect = if format == vk::Format::D32_SFLOAT {
        vk::ImageAspectFlags::DEPTH
    } else {
        vk::ImageAspectFlags::COLOR
    };
    vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1)
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        self.wait();
        let mut allocator = unsafe { ManuallyDrop::take(&mut self.allocator) }.into_inner();
        self.blocks.take().into_values().for_each(|allocation| _ = allocator.free(allocation));
        drop(allocator);
        self.cleanups.take().into_iter().rev().for_each(|cleanup| cleanup(&self.device));
        unsafe { self.instance.destroy_instance(None) };
    }
}
