//! Device memory: the allocator, what it has handed out, and how much more it may.

use std::cell::{Cell, RefCell};

use ash::{ext, vk};
use gpu_allocator::vulkan::{self, AllocationCreateDesc, AllocationScheme, AllocatorCreateDesc};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use rustc_hash::FxHashMap;

use super::adapter::Adapter;
use super::host::{Allocator, MemoryBlock, MemoryRequest, MemoryUsage};
use super::instance::Instance;
use super::lock::Guarded;
use crate::{Error, Result};

pub struct Memory {
    allocator: Guarded<RefCell<vulkan::Allocator>>,
    /// It takes the place of our own.
    hosts: Option<Box<dyn Allocator>>,
    /// Only if the device has `VK_EXT_memory_budget`.
    budget_source: Option<Guarded<(ash::Instance, vk::PhysicalDevice)>>,
    max_bytes: u64,
    max_resource_bytes: u64,
    bytes_by_name: RefCell<FxHashMap<String, u64>>,
    allocation_count: Cell<u64>,
}

pub struct Allocation {
    pub block: MemoryBlock,
    bytes: u64,
    /// `None` if it is the host's.
    own: Option<vulkan::Allocation>,
}

/// What `VK_EXT_memory_budget` says of a heap. Other programs lower the budget; the usage is this process's.
struct HeapBudget {
    budget: u64,
    usage: u64,
}

impl HeapBudget {
    /// `spare` bytes of the usage are room in the allocator's blocks.
    fn has_room_for(&self, bytes: u64, spare: u64) -> bool {
        self.usage.saturating_sub(spare) + bytes <= self.budget
    }
}

impl Memory {
    pub fn new(
        instance: &Instance,
        adapter: &Adapter,
        device: &ash::Device,
        hosts: Option<Box<dyn Allocator>>,
        max_bytes: Option<u64>,
    ) -> Result<Self> {
        let raw = instance.raw.lock();
        let allocator = vulkan::Allocator::new(&AllocatorCreateDesc {
            instance: raw.clone(),
            device: device.clone(),
            physical_device: adapter.handle,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(64 << 20, 32 << 20),
        })
        .map_err(|cause| Error::Device(format!("cannot set up device memory: {cause}")))?;
        let has_budget = adapter.has(ext::memory_budget::NAME);
        Ok(Self {
            allocator: instance.raw.beside(|_| RefCell::new(allocator)),
            hosts,
            budget_source: has_budget.then(|| instance.raw.beside(|raw| (raw.clone(), adapter.handle))),
            max_bytes: max_bytes.or_else(|| free_host_bytes(adapter)).unwrap_or(u64::MAX),
            max_resource_bytes: adapter.max_resource_bytes,
            bytes_by_name: RefCell::default(),
            allocation_count: Cell::new(0),
        })
    }

    pub fn max_bytes(&self) -> u64 {
        self.max_bytes
    }

    /// Fails if one image or buffer cannot be this large.
    pub fn check_size(&self, name: &str, bytes: u64) -> Result<()> {
        Error::check_limit(format_args!("the bytes of {name}"), bytes, self.max_resource_bytes)
    }

    pub fn allocate(
        &self,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Allocation> {
        self.check_size(name, requirements.size)?;
        let allocation = match &self.hosts {
            Some(hosts) => allocate_from(&**hosts, name, requirements, location, linear)?,
            None => self.allocate_own(name, requirements, location, linear)?,
        };
        *self.bytes_by_name.borrow_mut().entry(name.into()).or_default() += allocation.bytes;
        self.allocation_count.set(self.allocation_count.get() + 1);
        Ok(allocation)
    }

    fn allocate_own(
        &self,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Allocation> {
        let (held, allocator) = (self.bytes(""), self.allocator.lock());
        let spare = allocator.borrow().capacity().saturating_sub(held);
        let budget =
            self.budget(requirements.memory_type_bits).filter(|_| location == MemoryLocation::GpuOnly);
        if held + requirements.size > self.max_bytes
            || budget.is_some_and(|heap| !heap.has_room_for(requirements.size, spare))
        {
            return Err(Error::OutOfMemory);
        }
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let desc = AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        let allocation = allocator.borrow_mut().allocate(&desc).map_err(|cause| match cause {
            AllocationError::OutOfMemory => Error::OutOfMemory,
            other => Error::Device(format!("cannot allocate {name}: {other}")),
        })?;
        let block = MemoryBlock {
            // SAFETY: The memory is only bound, and never freed through this handle.
            memory: unsafe { allocation.memory() },
            offset: allocation.offset(),
            mapped: allocation.mapped_ptr().map_or(std::ptr::null_mut(), |address| address.as_ptr()),
            token: 0,
        };
        Ok(Allocation { block, bytes: allocation.size(), own: Some(allocation) })
    }

    pub fn free(&self, name: &str, allocation: Allocation) {
        if let Some(bytes) = self.bytes_by_name.borrow_mut().get_mut(name) {
            *bytes -= allocation.bytes;
        }
        match allocation.own {
            // This fails only for an allocation of another allocator.
            Some(own) => _ = self.allocator.lock().borrow_mut().free(own),
            None => self.hosts.iter().for_each(|hosts| hosts.free(allocation.block)),
        }
    }

    /// Held by live resources whose names start with `prefix`.
    pub fn bytes(&self, prefix: &str) -> u64 {
        let all = self.bytes_by_name.borrow();
        all.iter().filter(|(name, _)| name.starts_with(prefix)).map(|(_, bytes)| bytes).sum()
    }

    /// How many allocations have ever been made.
    pub fn allocation_count(&self) -> u64 {
        self.allocation_count.get()
    }

    /// Of the heap that the allocator takes for the device alone: that of the first device-local type allowed.
    /// It is asked each time, since other programs come and go.
    fn budget(&self, allowed_types: u32) -> Option<HeapBudget> {
        let source = self.budget_source.as_ref()?.lock();
        let mut heaps = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut chain = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut heaps);
        // SAFETY: The device is the instance's, and has the extension.
        unsafe { source.0.get_physical_device_memory_properties2(source.1, &mut chain) };
        let (_, kind) =
            (0..).zip(chain.memory_properties.memory_types_as_slice()).find(|(index, kind)| {
                allowed_types >> index & 1 != 0
                    && kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
            })?;
        let heap = kind.heap_index as usize;
        Some(HeapBudget { budget: heaps.heap_budget[heap], usage: heaps.heap_usage[heap] })
    }
}

fn allocate_from(
    hosts: &dyn Allocator,
    name: &str,
    requirements: vk::MemoryRequirements,
    location: MemoryLocation,
    is_buffer: bool,
) -> Result<Allocation> {
    let usage = match location {
        MemoryLocation::CpuToGpu => MemoryUsage::Upload,
        MemoryLocation::GpuToCpu => MemoryUsage::Readback,
        _ => MemoryUsage::Device,
    };
    let block =
        hosts.allocate(&MemoryRequest { name, requirements, usage, is_buffer }).ok_or(Error::OutOfMemory)?;
    if block.memory == vk::DeviceMemory::null() || usage != MemoryUsage::Device && block.mapped.is_null() {
        hosts.free(block);
        return Err(Error::Input(format!(
            "allocator: its block for `{name}` has no memory, or is not mapped"
        )));
    }
    Ok(Allocation { block, bytes: requirements.size, own: None })
}

/// A software driver grants any allocation, and Linux ends the process once more is touched than there is.
fn free_host_bytes(adapter: &Adapter) -> Option<u64> {
    (adapter.info.kind == "software").then_some(())?;
    let status = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("MemAvailable:")?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<u64>().ok()? << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_in_the_allocators_blocks_counts_towards_the_budget_only_once() {
        let heap = HeapBudget { budget: 1000, usage: 900 };
        assert!(heap.has_room_for(100, 0) && !heap.has_room_for(101, 0));
        assert!(heap.has_room_for(150, 50) && !heap.has_room_for(151, 50));
        // Another program has taken memory that this one already uses.
        assert!(!HeapBudget { budget: 500, usage: 900 }.has_room_for(1, 50));
    }
}
