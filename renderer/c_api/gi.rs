//! The GI from C.

use std::ffi::c_char;

use ash::vk::{
    CommandBuffer as VkCommandBuffer, Format as VkFormat, Image as VkImage, ImageLayout as VkImageLayout,
    ImageView as VkImageView, PhysicalDeviceFeatures as VkPhysicalDeviceFeatures, Sampler as VkSampler,
};
use glam::{Mat4, UVec2};

use super::host::{ConelightHost, ConelightOptions};
use super::world::ConelightWorld;
use super::{ConelightStatus, In, Out, call, refusal};
use crate::embed::{Camera, Frame, Gi, Requirements, SampledImage};
use crate::{Choice, Output};

/// cbindgen:ignore
type VkPhysicalDeviceVulkan13Features = ash::vk::PhysicalDeviceVulkan13Features<'static>;

/// Global illumination for a host's frames. It never submits, waits or touches a queue.
pub struct ConelightGi(Gi);

/// What the GI needs of a device. It needs no extension.
#[repr(C)]
pub struct ConelightRequirements {
    /// For the instance and the device.
    pub api_version: u32,
    /// To be enabled, beside the host's own.
    pub features: VkPhysicalDeviceFeatures,
    pub features_1_3: VkPhysicalDeviceVulkan13Features,
    /// About the device-local memory for a furnished level.
    pub device_bytes: u64,
    /// Host-visible memory. A frame that loads a world takes more for a while.
    pub upload_bytes: u64,
}

/// An image that is ready to be sampled. One with a null view is not there.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ConelightImage {
    /// It may be null in an image that the host gives.
    pub image: VkImage,
    pub view: VkImageView,
    pub format: VkFormat,
    pub layout: VkImageLayout,
    pub width: u32,
    pub height: u32,
}

/// What the host has drawn. All images have the same size.
#[repr(C)]
pub struct ConelightFrame {
    /// sizeof(ConelightFrame)
    pub struct_size: usize,
    pub view_from_world: [f32; 16],
    /// Perspective or orthographic, with depths from 0 to 1.
    pub clip_from_view: [f32; 16],
    /// How many pixels the picture is shifted to the right and down.
    pub jitter: [f32; 2],
    /// Whether the camera has jumped.
    pub is_cut: u32,
    /// A depth format, or R32_SFLOAT.
    pub depth: ConelightImage,
    pub normals: ConelightImage,
    /// Optional. It holds roughness; with none, all is rough.
    pub material: ConelightImage,
    /// Optional. With none, only the camera is taken to move.
    pub motion: ConelightImage,
    /// Optional: the last frame's lit opaque surfaces. Alpha is 0 where they glow, and 1 elsewhere.
    pub previous_color: ConelightImage,
    /// What that image's cd/m2 were multiplied by, if it is there.
    pub previous_exposure: f32,
    /// Multiplies the results, to keep them within 16-bit floats.
    pub exposure: f32,
    pub wants_froxels: u32,
}

/// A frame's indirect light in cd/m2, times its exposure. The images are valid until the next frame is recorded.
#[repr(C)]
pub struct ConelightLighting {
    /// Irradiance / pi. Multiply it by the diffuse albedo.
    pub diffuse: ConelightImage,
    /// The radiance that the specular lobe sees. Multiply it by the lobe's albedo.
    pub glossy: ConelightImage,
    /// The 3D image that conelight.glsl reads, if it was asked for.
    pub froxels: ConelightImage,
    pub sampler: VkSampler,
}

impl From<SampledImage> for ConelightImage {
    fn from(SampledImage { image, view, format, layout, size }: SampledImage) -> Self {
        Self { image, view, format, layout, width: size.x, height: size.y }
    }
}

impl From<ConelightImage> for SampledImage {
    fn from(ConelightImage { image, view, format, layout, width, height }: ConelightImage) -> Self {
        Self { image, view, format, layout, size: UVec2::new(width, height) }
    }
}

impl ConelightFrame {
    fn frame(&self) -> Frame {
        let [view_from_world, clip_from_view] =
            [&self.view_from_world, &self.clip_from_view].map(|it| Mat4::from_cols_array(it).as_dmat4());
        let optional = |image: ConelightImage| (image.view != VkImageView::null()).then(|| image.into());
        let previous_color = optional(self.previous_color);
        Frame {
            camera: Camera {
                view_from_world,
                clip_from_view,
                jitter: self.jitter.into(),
                is_cut: self.is_cut != 0,
            },
            depth: self.depth.into(),
            normals: self.normals.into(),
            material: optional(self.material),
            motion: optional(self.motion),
            previous_color,
            previous_exposure: previous_color.map_or(1.0, |_| self.previous_exposure),
            exposure: self.exposure,
            wants_froxels: self.wants_froxels != 0,
        }
    }
}

/// Call it before making the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_requirements(
    options: *const ConelightOptions,
    width: u32,
    height: u32,
    requirements: *mut ConelightRequirements,
) -> ConelightStatus {
    let (options, requirements) = (In(options), Out(requirements));
    call(|| {
        let options = options.sized("options")?;
        let Requirements { api_version, features, features_1_3, device_bytes, upload_bytes } =
            Requirements::of(&options.settings()?, &options.conventions()?, UVec2::new(width, height));
        requirements.fill("requirements", || {
            Ok(ConelightRequirements { api_version, features, features_1_3, device_bytes, upload_bytes })
        })
    })
}

/// Makes a GI, which lights an empty world until it is updated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_gi_create(
    host: *const ConelightHost,
    options: *const ConelightOptions,
    gi: *mut *mut ConelightGi,
) -> ConelightStatus {
    let (host, options, gi) = (In(host), In(options), Out(gi));
    call(|| {
        let (host, options) = (host.get("host")?, options.sized("options")?);
        // SAFETY: The host has promised it.
        gi.fill("gi", || Ok(Box::into_raw(Box::new(ConelightGi(unsafe { host.gi(options) }?)))))
    })
}

/// Lights a world as it is now, from the next frame on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_gi_update(
    gi: *mut ConelightGi,
    world: *mut ConelightWorld,
) -> ConelightStatus {
    let (mut gi, mut world) = (Out(gi), Out(world));
    call(|| gi.get("gi")?.0.update(&mut world.get("world")?.0))
}

/// Records a frame's GI into commands that are outside a render pass.
///
/// They are submitted once, to the same queue as all others, and in the order of these calls. Those of `frames_in_flight` calls
/// ago have finished. A barrier has made the frame's images visible to sampled reads in compute shaders.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_gi_record(
    gi: *mut ConelightGi,
    commands: VkCommandBuffer,
    frame: *const ConelightFrame,
    lighting: *mut ConelightLighting,
) -> ConelightStatus {
    let (mut gi, frame, lighting) = (Out(gi), In(frame), Out(lighting));
    call(|| {
        lighting.fill("lighting", || {
            // SAFETY: The host has promised it.
            let lit = unsafe { gi.get("gi")?.0.record(commands, &frame.sized("frame")?.frame()) }?;
            let [diffuse, glossy, froxels] =
                [lit.diffuse, lit.glossy, lit.froxels.unwrap_or_default()].map(Into::into);
            Ok(ConelightLighting { diffuse, glossy, froxels, sampler: lit.sampler })
        })
    })
}

/// Records a picture of the volume into the commands of the last frame, which must still be recording. `output` is "voxels",
/// "voxel-albedo", "links", "levels" or "steps".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_gi_record_debug_view(
    gi: *mut ConelightGi,
    output: *const c_char,
    image: *mut ConelightImage,
) -> ConelightStatus {
    let (mut gi, output, image) = (Out(gi), In(output), Out(image));
    call(|| {
        image.fill("image", || {
            let name = output.text("output")?.ok_or_else(|| refusal("output", "it is null"))?;
            let output = Output::from_name(name)
                .ok_or_else(|| refusal("output", format!("there is none called `{name}`")))?;
            // SAFETY: The host has promised it.
            unsafe { gi.get("gi")?.0.record_debug_view(output) }.map(Into::into)
        })
    })
}

/// The device must have finished all that it has recorded. Null does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn conelight_gi_destroy(gi: *mut ConelightGi) {
    Out(gi).destroy();
}
