//! The logical device, its memory and its samplers.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use ash::{ext, khr, vk};
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use rustc_hash::FxHashMap;

use super::instance::{Adapter, DeviceInfo, Instance};
use crate::{Error, Result};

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
}

/// An open Vulkan device. Clones share it.
#[derive(Clone)]
pub struct Gpu(pub(super) Rc<Device>);

impl Gpu {
    /// Opens a device that supports Vulkan 1.3.
    pub fn new(options: &GpuOptions) -> Result<Self> {
        let instance = Instance::new(options.validate)?;
        let adapter = choose(instance.adapters()?, options.device.as_deref())?;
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

    pub(crate) fn max_image_side(&self) -> u32 {
        self.0.adapter.limits.max_image_dimension2_d
    }

    /// Bytes held by live resources whose names start with `prefix`.
    pub(crate) fn allocated_bytes(&self, prefix: &str) -> u64 {
        self.0
            .bytes_by_name
            .borrow()
            .iter()
            .filter(|(name, _)| name.starts_with(prefix))
            .map(|(_, bytes)| bytes)
            .sum()
    }

    /// How many allocations have ever been made.
    pub(crate) fn allocation_count(&self) -> u64 {
        self.0.allocation_count.get()
    }
}

fn choose(mut adapters: Vec<Adapter>, wanted: Option<&str>) -> Result<Adapter> {
    let names: Vec<_> =
        adapters.iter().map(|adapter| format!("{}: {}", adapter.info.index, adapter.info.name)).collect();
    if let Some(wanted) = wanted {
        adapters.retain(|adapter| match wanted.parse::<usize>() {
            Ok(index) if index < names.len() => adapter.info.index == index,
            // A lone digit is an index, where a longer number may be part of a name such as RTX 4090.
            Ok(index) if index < 10 => false,
            _ => adapter.info.name.to_lowercase().contains(&wanted.to_lowercase()),
        });
    }
    let rank = |kind| {
        ["discrete", "integrated", "virtual", "other", "software"].iter().position(|&known| known == kind)
    };
    let best =
        adapters.into_iter().min_by_key(|adapter| (adapter.info.problem.is_some(), rank(adapter.info.kind)));
    let adapter = best.ok_or_else(|| match wanted {
        Some(wanted) => {
            Error::Device(format!("no device matches `{wanted}`; there are: {}", names.join("; ")))
        }
        None => Error::Device("there is no Vulkan device; install a Vulkan driver".into()),
    })?;
    match &adapter.info.problem {
        Some(problem) => Err(Error::Device(format!("{} cannot be used: {problem}", adapter.info.name))),
        None => Ok(adapter),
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

pub struct Device {
    pub raw: ash::Device,
    pub queue: vk::Queue,
    pub adapter: Adapter,
    pub debug: Option<ext::debug_utils::Device>,
    memory_limit: u64,
    allocator: ManuallyDrop<RefCell<Allocator>>,
    bytes_by_name: RefCell<FxHashMap<String, u64>>,
    allocation_count: Cell<u64>,
    samplers: RefCell<FxHashMap<Sampler, vk::Sampler>>,
    pub instance: Instance,
}

impl Device {
    fn new(instance: Instance, adapter: Adapter, options: &GpuOptions) -> Result<Self> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&[1.0])];
        let extensions: Vec<_> =
            adapter.can_present.then_some(khr::swapchain::NAME.as_ptr()).into_iter().collect();
        let features = vk::PhysicalDeviceFeatures::default()
            .shader_storage_image_extended_formats(true)
            .sampler_anisotropy(adapter.features.sampler_anisotropy == vk::TRUE);
        let mut features_13 = vk::PhysicalDeviceVulkan13Features::default()
            .dynamic_rendering(true)
            .synchronization2(true)
            .robust_image_access(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features)
            .push_next(&mut features_13);
        // SAFETY: The adapter is this instance's, and has the features and the queue asked for.
        let (raw, queue) = unsafe {
            let raw = instance.raw.create_device(adapter.handle, &info, None)?;
            let queue = raw.get_device_queue(adapter.queue_family, 0);
            (raw, queue)
        };
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: raw.clone(),
            physical_device: adapter.handle,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(64 << 20, 32 << 20),
        })
        .map_err(|cause| Error::Device(format!("cannot set up device memory: {cause}")))?;
        Ok(Self {
            debug: instance.has_debug_utils.then(|| ext::debug_utils::Device::new(&instance.raw, &raw)),
            raw,
            queue,
            memory_limit: options.memory_limit.or_else(|| free_host_bytes(&adapter)).unwrap_or(u64::MAX),
            adapter,
            allocator: ManuallyDrop::new(RefCell::new(allocator)),
            bytes_by_name: RefCell::default(),
            allocation_count: Cell::new(0),
            samplers: RefCell::default(),
            instance,
        })
    }

    pub fn allocate(
        &self,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Allocation> {
        if self.bytes_by_name.borrow().values().sum::<u64>() + requirements.size > self.memory_limit {
            return Err(Error::OutOfMemory);
        }
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let desc = AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        let allocation = self.allocator.borrow_mut().allocate(&desc).map_err(|cause| match cause {
            AllocationError::OutOfMemory => Error::OutOfMemory,
            other => Error::Device(format!("cannot allocate {name}: {other}")),
        })?;
        *self.bytes_by_name.borrow_mut().entry(name.into()).or_default() += allocation.size();
        self.allocation_count.set(self.allocation_count.get() + 1);
        Ok(allocation)
    }

    pub fn free(&self, name: &str, allocation: Allocation) {
        if let Some(bytes) = self.bytes_by_name.borrow_mut().get_mut(name) {
            *bytes -= allocation.size();
        }
        // This fails only for an allocation of another allocator.
        let _ = self.allocator.borrow_mut().free(allocation);
    }

    /// Names an object for RenderDoc and the validation layer.
    pub fn name(&self, handle: impl vk::Handle, name: &str) {
        if let (Some(debug), Ok(name)) = (&self.debug, CString::new(name)) {
            let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name);
            // SAFETY: Callers pass a live handle of this device.
            let _ = unsafe { debug.set_debug_utils_object_name(&info) };
        }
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
        let sampler = unsafe { self.raw.create_sampler(&info, None) }?;
        self.samplers.borrow_mut().insert(kind, sampler);
        Ok(sampler)
    }

    pub fn wait_idle(&self) {
        // SAFETY: The device is not `Send`, so no other thread uses its queue. A lost device is idle.
        let _ = unsafe { self.raw.device_wait_idle() };
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.wait_idle();
        // SAFETY: Every other object holds this device, so none is left, and the allocator is not used again.
        unsafe {
            for &sampler in self.samplers.get_mut().values() {
                self.raw.destroy_sampler(sampler, None);
            }
            ManuallyDrop::drop(&mut self.allocator);
            self.raw.destroy_device(None);
        }
    }
}

/// A software driver grants any allocation, and Linux ends the process once more is touched than there is.
fn free_host_bytes(adapter: &Adapter) -> Option<u64> {
    (adapter.info.kind == "software").then_some(())?;
    let status = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("MemAvailable:")?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<u64>().ok()? << 10)
}
