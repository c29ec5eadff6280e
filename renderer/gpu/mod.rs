//! Vulkan behind safe types, and the frame graph. Beside the boundary to a host, this is the only module with `unsafe`.
//!
//! Two rules make it sound. Every object holds the device it came from, so the device outlives
//! it. Every frame holds the resources it uses until its fence has passed, so dropping a resource
//! frees it only once the GPU is done with it.
#![allow(unsafe_code)]

mod adapter;
mod bindings;
mod capture;
mod compute;
mod device;
mod graph;
mod hazards;
mod host;
mod instance;
mod lock;
mod memory;
mod pipeline;
mod pipelines;
mod prepared;
mod raster;
mod readback;
mod resource;
mod shader;
mod shared;
mod slot;
mod statistics;
mod swapchain;
mod transfer;

pub use adapter::{DeviceInfo, devices};
pub use ash::vk::Format;
pub use bindings::{BindGroup, Bindings, Glsl, Push, Sampled};
pub(crate) use bindings::{bind, bind_group};
pub use capture::Capture;
pub use compute::{in_passes, in_rows};
pub use device::{Gpu, GpuOptions, Sampler};
pub use graph::{Graph, PingPong};
pub use host::{Allocator, Host, MemoryBlock, MemoryRequest, MemoryUsage, SampledImage};
pub use pipeline::DepthTest;
pub use raster::{DrawCommand, DrawLists, DrawState, Raster, Region, Target, Triangles};
pub use readback::Readback;
pub use resource::{Buffer, Image, ImageDesc};
pub use shader::{SHARED_GLSL, ShaderSources};
pub use shared::{GlslType, glsl_constant};
pub(crate) use shared::{shader_declarations, shader_struct};
pub use slot::{Finished, PassTime, UPLOAD_BLOCK_BYTES};
pub use statistics::ShaderStatistics;
pub use swapchain::Surface;

use crate::Error;

impl From<ash::vk::Result> for Error {
    fn from(result: ash::vk::Result) -> Self {
        use ash::vk::Result as Code;
        Self::Device(match result {
            Code::ERROR_OUT_OF_DEVICE_MEMORY | Code::ERROR_OUT_OF_HOST_MEMORY => return Self::OutOfMemory,
            Code::ERROR_DEVICE_LOST => "the device was lost; its driver crashed or reset it".into(),
            other => format!("a Vulkan call failed: {other}"),
        })
    }
}
