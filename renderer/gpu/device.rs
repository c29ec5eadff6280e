//! The logical device and its samplers.

use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use ash::{ext, khr, vk};
use rustc_hash::FxHashMap;

use super::adapter::{Adapter, DeviceInfo, EXTENSIONS_OF_1_3};
use super::host::Allocator;
use super::instance::Instance;
use super::lock::Guarded;
use super::memory::Memory;
use crate::Result;

/// Which device to open, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GpuOptions {
    /// An index from [`devices`](crate::devices), or part of a name. By default the fastest kind is taken.
    pub device: Option<String>,
    /// Runs the validation layer with synchronization checks.
    pub validate: bool,
    /// Uses no more than this many bytes of device memory, as a smaller card would.
    pub memory_limit: Option<u64>,
    /// Loads RenderDoc, which must be installed, for [`Renderer::capture`](crate::Renderer::capture).
    pub renderdoc: bool,
    /// Renderers take no device memory and draw nothing. That is enough for
    /// [`Renderer::shader_statistics`](crate::Renderer::shader_statistics), and a driver can do it with no card.
    pub compiles_only: bool,
    /// A folder of GLSL files, which renderers take in place of the built-in ones of the same paths.
    pub shader_folder: Option<PathBuf>,
}

/// An open Vulkan device. Clones share it.
#[derive(Clone)]
pub struct Gpu(pub(super) Rc<Device>);

impl Gpu {
    /// Opens a device that supports Vulkan 1.3. Any thread may open its own at any time.
    pub fn new(options: &GpuOptions) -> Result<Self> {
        Self::open(options, |_| ())
    }

    /// Lavapipe under validation, taken to offer what `restrict` leaves it.
    #[cfg(test)]
    pub(crate) fn lavapipe(restrict: impl FnOnce(&mut Adapter)) -> Self {
        let options = GpuOptions { device: Some("llvmpipe".into()), validate: true, ..GpuOptions::default() };
        Self::open(&options, restrict).expect("the tests need lavapipe and the validation layer")
    }

    fn open(options: &GpuOptions, restrict: impl FnOnce(&mut Adapter)) -> Result<Self> {
        let instance = Instance::new(options)?;
        let mut adapter = Adapter::choose(&instance, options.device.as_deref())?;
        restrict(&mut adapter);
        Ok(Self(Rc::new(Device::new(instance, adapter, options)?)))
    }

    /// The device's name, driver and memory.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.adapter.info
    }

    /// What the validation layer has reported since the last call.
    pub fn take_validation_messages(&self) -> Vec<String> {
        self.0.instance.take_messages()
    }

    pub(crate) fn shader_folder(&self) -> Option<&Path> {
        self.0.shader_folder.as_deref()
    }

    pub(crate) fn max_image_side(&self) -> u32 {
        self.0.adapter.limits.max_image_dimension2_d
    }

    /// Of an image that is drawn to.
    pub(crate) fn max_target_side(&self) -> u32 {
        self.0.adapter.max_target_side()
    }

    /// Of a buffer that a shader reads or writes.
    pub(crate) fn max_storage_bytes(&self) -> u64 {
        u64::from(self.0.adapter.limits.max_storage_buffer_range).min(self.0.adapter.max_resource_bytes)
    }

    /// The size of its largest heap, or the limit that it was opened with.
    pub(crate) fn memory_bytes(&self) -> u64 {
        if self.0.compiles_only { u64::from(u32::MAX) } else { self.info().memory_bytes }
            .min(self.0.memory.max_bytes())
    }

    pub(crate) fn max_buffer_bytes(&self) -> u64 {
        self.0.adapter.max_resource_bytes
    }

    pub(crate) fn subgroup_size(&self) -> u32 {
        self.0.adapter.subgroup_size
    }

    pub(crate) fn is_software(&self) -> bool {
        self.info().kind == "software"
    }

    pub(crate) fn has_block_compression(&self) -> bool {
        self.0.adapter.features.texture_compression_bc == vk::TRUE
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.0.memory
    }
}

/// How a shader's lookups are filtered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampler {
    Nearest,
    Linear,
    /// Compares depth, and filters the four results.
    Shadow,
    /// Trilinear, and anisotropic where the device can. `wrap` is `(repeats, mirrors)` for each axis.
    Material {
        wrap: [(bool, bool); 2],
        is_blocky: bool,
    },
}

/// As much of a device as making pipelines takes, for any thread. It must not be used once the device is gone.
pub struct Compiler {
    pub raw: Guarded<ash::Device>,
    pub limits: vk::PhysicalDeviceLimits,
    pub debug: Option<Guarded<ext::debug_utils::Device>>,
    pub statistics: Option<Guarded<khr::pipeline_executable_properties::Device>>,
}

impl Compiler {
    pub fn pipeline_flags(&self) -> vk::PipelineCreateFlags {
        self.statistics.as_ref().map(|_| vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR).unwrap_or_default()
    }

    /// Names an object for RenderDoc and the validation layer.
    pub fn name(&self, handle: impl vk::Handle, name: &str) {
        if let (Some(debug), Ok(name)) = (&self.debug, CString::new(name)) {
            let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name);
            // SAFETY: Callers pass a live handle of this device.
            let _ = unsafe { debug.lock().set_debug_utils_object_name(&info) };
        }
    }
}

pub struct Device {
    pub raw: Guarded<ash::Device>,
    pub queue: vk::Queue,
    pub adapter: Adapter,
    pub compiler: Arc<Compiler>,
    pub memory: ManuallyDrop<Memory>,
    samplers: RefCell<FxHashMap<Sampler, vk::Sampler>>,
    pub compiles_only: bool,
    shader_folder: Option<PathBuf>,
    pub instance: Instance,
}

impl Device {
    fn new(instance: Instance, adapter: Adapter, options: &GpuOptions) -> Result<Self> {
        let raw = instance.raw.alone(|instance| create(instance, &adapter))?;
        // SAFETY: The device was made with one queue of this family.
        let queue =
            unsafe { instance.raw.beside(|_| &raw).lock().get_device_queue(adapter.queue_family(), 0) };
        let mut device = Self::around(instance, adapter, raw, None, options)?;
        device.queue = queue;
        Ok(device)
    }

    /// It has no queue.
    pub fn around(
        instance: Instance,
        adapter: Adapter,
        raw: ash::Device,
        allocator: Option<Box<dyn Allocator>>,
        options: &GpuOptions,
    ) -> Result<Self> {
        let debug = || instance.raw.beside(|instance| ext::debug_utils::Device::new(instance, &raw));
        let (debug, memory) = (
            instance.has_debug_utils.then(debug),
            Memory::new(&instance, &adapter, &raw, allocator, options.memory_limit)?,
        );
        let statistics = || {
            instance.raw.beside(|instance| khr::pipeline_executable_properties::Device::new(instance, &raw))
        };
        let compiler = Arc::new(Compiler {
            raw: instance.raw.beside(|_| raw.clone()),
            limits: adapter.limits,
            debug,
            statistics: adapter.has(khr::pipeline_executable_properties::NAME).then(statistics),
        });
        let raw = instance.raw.beside(|_| raw);
        Ok(Self {
            raw,
            queue: vk::Queue::null(),
            shader_folder: options.shader_folder.clone(),
            adapter,
            compiler,
            memory: ManuallyDrop::new(memory),
            samplers: RefCell::default(),
            compiles_only: options.compiles_only,
            instance,
        })
    }

    pub fn name(&self, handle: impl vk::Handle, name: &str) {
        self.compiler.name(handle, name);
    }

    pub fn sampler(&self, kind: Sampler) -> Result<vk::Sampler> {
        use vk::SamplerAddressMode as Mode;
        if let Some(&sampler) = self.samplers.borrow().get(&kind) {
            return Ok(sampler);
        }
        let filter = if kind == Sampler::Nearest { vk::Filter::NEAREST } else { vk::Filter::LINEAR };
        let mut info = vk::SamplerCreateInfo::default()
            .min_filter(filter)
            .mag_filter(filter)
            .address_mode_u(Mode::CLAMP_TO_EDGE)
            .address_mode_v(Mode::CLAMP_TO_EDGE)
            .address_mode_w(Mode::CLAMP_TO_EDGE);
        if kind == Sampler::Shadow {
            info = info.compare_enable(true).compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        } else if let Sampler::Material { wrap, is_blocky } = kind {
            let [u, v] = wrap.map(|axis| match axis {
                (true, true) => Mode::MIRRORED_REPEAT,
                (true, false) => Mode::REPEAT,
                (false, _) => Mode::CLAMP_TO_EDGE,
            });
            // A software device offers anisotropy too, at many times the cost of the whole frame.
            let anisotropic =
                self.adapter.features.sampler_anisotropy == vk::TRUE && self.adapter.info.kind != "software";
            info = (info.address_mode_u(u).address_mode_v(v))
                .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
                .max_lod(vk::LOD_CLAMP_NONE)
                .mag_filter(if is_blocky { vk::Filter::NEAREST } else { filter })
                // Some drivers blur magnified texels whenever anisotropy is on.
                .anisotropy_enable(anisotropic && !is_blocky)
                .max_anisotropy(self.adapter.limits.max_sampler_anisotropy.min(8.0));
        }
        // SAFETY: The device is alive, and anisotropy is used only where it was enabled.
        let sampler = unsafe { self.raw.lock().create_sampler(&info, None) }?;
        self.samplers.borrow_mut().insert(kind, sampler);
        Ok(sampler)
    }

    pub fn wait_idle(&self) {
        if !self.compiles_only && !self.instance.is_borrowed {
            // SAFETY: The device is not `Send`, so no other thread uses its queue. A lost device is idle.
            let _ = unsafe { self.raw.lock().device_wait_idle() };
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.wait_idle();
        // SAFETY: Every other object holds this device, so none is left, and the memory is not used again.
        self.raw.alone(|raw| unsafe {
            for &sampler in self.samplers.get_mut().values() {
                raw.destroy_sampler(sampler, None);
            }
            ManuallyDrop::drop(&mut self.memory);
            if !self.instance.is_borrowed {
                raw.destroy_device(None);
            }
        });
    }
}

fn create(instance: &ash::Instance, adapter: &Adapter) -> Result<ash::Device> {
    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(adapter.queue_family())
        .queue_priorities(&[1.0])];
    let is_1_2 = adapter.version < vk::API_VERSION_1_3;
    // A portability subset has to be enabled where it is offered.
    let optional = [
        khr::swapchain::NAME,
        ext::memory_budget::NAME,
        khr::portability_subset::NAME,
        khr::draw_indirect_count::NAME,
        khr::pipeline_executable_properties::NAME,
    ];
    let extensions = optional.into_iter().filter(|name| adapter.has(name));
    let extensions: Vec<_> =
        extensions.chain(EXTENSIONS_OF_1_3.into_iter().filter(|_| is_1_2)).map(CStr::as_ptr).collect();
    let features = vk::PhysicalDeviceFeatures::default()
        .shader_storage_image_extended_formats(true)
        .multi_draw_indirect(true)
        .draw_indirect_first_instance(true)
        .texture_compression_bc(adapter.features.texture_compression_bc == vk::TRUE)
        .full_draw_index_uint32(adapter.features.full_draw_index_uint32 == vk::TRUE)
        .sampler_anisotropy(adapter.features.sampler_anisotropy == vk::TRUE);
    let mut rendering = vk::PhysicalDeviceDynamicRenderingFeatures::default().dynamic_rendering(true);
    let mut barriers = vk::PhysicalDeviceSynchronization2Features::default().synchronization2(true);
    let mut robustness = vk::PhysicalDeviceImageRobustnessFeatures::default().robust_image_access(true);
    let mut subset =
        vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default().mutable_comparison_samplers(true);
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .enabled_features(&features)
        .push_next(&mut rendering)
        .push_next(&mut barriers)
        .push_next(&mut robustness);
    let mut statistics =
        vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
    if adapter.has(khr::pipeline_executable_properties::NAME) {
        info = info.push_next(&mut statistics);
    }
    if adapter.has(khr::portability_subset::NAME) {
        info = info.push_next(&mut subset);
    }
    // SAFETY: The adapter is this instance's, and has the features and the queue asked for. An extension's
    // function has the signature of the one that it became in 1.3.
    unsafe {
        let core = instance.create_device(adapter.handle, &info, None)?;
        if !is_1_2 {
            return Ok(core);
        }
        let of_1_3 = ash::DeviceFnV1_3::load(|name| {
            let alias = [name.to_bytes(), b"KHR\0"].concat();
            let function = instance.get_device_proc_addr(core.handle(), alias.as_ptr().cast());
            function.map_or(std::ptr::null(), |function| function as _)
        });
        let (of_1_0, of_1_1, of_1_2) =
            (core.fp_v1_0().clone(), core.fp_v1_1().clone(), core.fp_v1_2().clone());
        Ok(ash::Device::from_parts_1_3(core.handle(), of_1_0, of_1_1, of_1_2, of_1_3))
    }
}
