//! What a host has to know before it makes its device.

use ash::vk;
use glam::UVec2;

use super::Conventions;
use crate::Settings;
use crate::gpu::UPLOAD_BLOCK_BYTES;

/// Of the copies of the host's images, the results, and what mirrors work in.
const PIXEL_BYTES: u64 = 104;

/// What the GI needs of a device. It needs no extension.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Requirements {
    /// For the instance and the device.
    pub api_version: u32,
    /// To be enabled, beside the host's own.
    pub features: vk::PhysicalDeviceFeatures,
    /// The same.
    pub features_1_3: vk::PhysicalDeviceVulkan13Features<'static>,
    /// About the device-local memory for a furnished level. It grows with the surfaces near the camera, and by one level of the
    /// volume for each doubling of the world beyond 150 m. Mirrors add a copy of all triangles and colour textures.
    pub device_bytes: u64,
    /// Host-visible memory. A frame that loads a world takes more for a while.
    pub upload_bytes: u64,
}

impl Requirements {
    /// For images of `size`.
    pub fn of(settings: &Settings, conventions: &Conventions, size: UVec2) -> Self {
        let size = size.min(UVec2::splat(u16::MAX.into()));
        Self {
            api_version: vk::API_VERSION_1_3,
            features: vk::PhysicalDeviceFeatures::default().shader_storage_image_extended_formats(true),
            features_1_3: vk::PhysicalDeviceVulkan13Features::default()
                .synchronization2(true)
                .robust_image_access(true),
            device_bytes: crate::gi::usual_bytes(settings, size)
                + PIXEL_BYTES * size.as_u64vec2().element_product(),
            upload_bytes: UPLOAD_BLOCK_BYTES * u64::from(conventions.frames_in_flight),
        }
    }
}
