//! Running on the device of another engine, the host: we record into its command buffers, and never submit or wait.

use std::ffi::c_void;
use std::rc::Rc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stages};
use glam::UVec2;

use super::adapter::Adapter;
use super::device::{Device, Gpu, Sampler};
use super::graph::Graph;
use super::hazards::Use;
use super::instance::Instance;
use super::resource::Image;
use super::slot::Uses;
use crate::{Error, Result};

/// The host's Vulkan objects.
pub struct Host<'a> {
    /// The loader.
    pub entry: &'a ash::Entry,
    /// Made for Vulkan 1.3 or later.
    pub instance: &'a ash::Instance,
    /// The one that `device` was made from.
    pub physical_device: vk::PhysicalDevice,
    /// With the features of [`Requirements`](crate::embed::Requirements).
    pub device: &'a ash::Device,
    /// Whether the instance has `VK_EXT_debug_utils`. Passes and images then have their names in captures.
    pub has_debug_utils: bool,
    /// With none, memory comes straight from the device, in blocks of up to 64 MiB.
    pub allocator: Option<Box<dyn Allocator>>,
}

/// Who reads and writes some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryUsage {
    /// The device alone.
    Device,
    /// The CPU writes it, and the device reads it.
    Upload,
    /// The device writes it, and the CPU reads it.
    Readback,
}

/// What an [`Allocator`] is asked for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemoryRequest<'a> {
    /// Of the image or buffer, such as `gi/cells`.
    pub name: &'a str,
    /// Its size, alignment and memory types.
    pub requirements: vk::MemoryRequirements,
    /// All but [`MemoryUsage::Device`] must be host-visible, coherent and mapped.
    pub usage: MemoryUsage,
    /// Otherwise it is for an image with optimal tiling.
    pub is_buffer: bool,
}

/// What an [`Allocator`] hands out.
#[derive(Clone, Copy, Debug)]
pub struct MemoryBlock {
    /// The memory that it lies in.
    pub memory: vk::DeviceMemory,
    /// Where it starts in that.
    pub offset: u64,
    /// The address of its own first byte, or null if it is not mapped.
    pub mapped: *mut c_void,
    /// Free for the allocator to use.
    pub token: u64,
}

/// The host's allocator of device memory.
///
/// # Safety
/// A block must meet its request, and belong to nothing else until it is freed.
pub unsafe trait Allocator {
    /// `None` if there is no room.
    fn allocate(&self, request: &MemoryRequest<'_>) -> Option<MemoryBlock>;

    /// The device has finished with the block.
    fn free(&self, block: MemoryBlock);
}

/// An image that crosses the boundary, ready to be sampled.
#[derive(Clone, Copy, Debug, Default)]
pub struct SampledImage {
    /// It may be null in an image that the host gives.
    pub image: vk::Image,
    /// Of one mip, one layer and one aspect.
    pub view: vk::ImageView,
    /// The view's.
    pub format: vk::Format,
    /// The one that it is in.
    pub layout: vk::ImageLayout,
    /// In texels.
    pub size: UVec2,
}

impl Gpu {
    /// # Safety
    /// The host's objects must outlive the result and all that is made on it.
    pub(crate) unsafe fn of_host(host: Host<'_>) -> Result<Self> {
        let mut adapter = Adapter::query(host.instance, 0, host.physical_device)?;
        if adapter.version < vk::API_VERSION_1_3 {
            let info = &adapter.info;
            return Err(Error::Device(format!(
                "{} has Vulkan {}, and 1.3 is needed",
                info.name, info.vulkan
            )));
        }
        // The host need not have enabled any of them.
        adapter.forget_options();
        let instance = Instance::of_host(&host);
        Ok(Self(Rc::new(Device::around(
            instance,
            adapter,
            host.device.clone(),
            host.allocator,
            &Default::default(),
        )?)))
    }

    /// One that filters linearly, and clamps to the edge.
    pub(crate) fn linear_sampler(&self) -> Result<vk::Sampler> {
        self.0.sampler(Sampler::Linear)
    }
}

impl Graph {
    /// Ends the last frame, and has the passes of the next go to the host's `commands`.
    ///
    /// # Safety
    /// The buffer must be recording, and the frame that began as many calls ago as the graph has in flight must have finished.
    pub unsafe fn begin_in(&mut self, commands: vk::CommandBuffer) -> Result<()> {
        if self.is_recording() {
            self.end_frame()?;
        }
        self.slot().map(|slot| slot.commands = commands)
    }

    /// Passes may sample it, and record no barrier for it.
    ///
    /// # Safety
    /// It must be as it says, and visible to compute shaders, for all of this frame.
    pub unsafe fn borrow(&self, image: &SampledImage) -> Image {
        Image::of_host(&self.gpu, image)
    }

    /// Makes an image ready for any later command to sample.
    pub fn lend(&mut self, image: &Image) -> Result<SampledImage> {
        let (layout, access) =
            (Layout::SHADER_READ_ONLY_OPTIMAL, Access::SHADER_READ | Access::TRANSFER_READ);
        let images = vec![(image.clone(), Use { stages: Stages::ALL_COMMANDS, access, layout })];
        self.slot()?.synchronize(Uses { images, buffers: vec![] });
        Ok(SampledImage {
            image: image.0.raw,
            view: image.0.view,
            format: image.desc().format,
            layout,
            size: image.size(),
        })
    }
}
