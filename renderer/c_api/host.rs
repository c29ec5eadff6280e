//! What a host in C says of itself.

use std::ffi::{c_char, c_void};

use ash::vk::{
    Device as VkDevice, DeviceMemory as VkDeviceMemory, Handle, Instance as VkInstance,
    MemoryRequirements as VkMemoryRequirements, PhysicalDevice as VkPhysicalDevice,
};
use glam::Vec2;

use super::{In, c_string, choice, refusal};
use crate::embed::{
    Allocator, Conventions, Gi, Host, MemoryBlock, MemoryRequest, NormalPacking, RoughnessPacking,
};
use crate::{Cache, Choice, Quality, Result, Settings, Space, Up};

/// cbindgen:ignore
#[expect(non_camel_case_types)]
type PFN_vkGetInstanceProcAddr = Option<ash::vk::PFN_vkGetInstanceProcAddr>;

pub const CONELIGHT_NORMALS_SIGNED: u32 = 0;
/// Times 0.5 plus 0.5.
pub const CONELIGHT_NORMALS_UNSIGNED: u32 = 1;
/// In two channels, with negative Z folded outwards.
pub const CONELIGHT_NORMALS_OCTAHEDRAL: u32 = 2;
pub const CONELIGHT_NORMALS_UNSIGNED_OCTAHEDRAL: u32 = 3;

pub const CONELIGHT_ROUGHNESS_PERCEPTUAL: u32 = 0;
/// Its square.
pub const CONELIGHT_ROUGHNESS_ALPHA: u32 = 1;
/// One less it.
pub const CONELIGHT_ROUGHNESS_SMOOTHNESS: u32 = 2;

/// Start from conelight_default_options(). Any `is_` or `has_` is 0 or 1.
#[repr(C)]
pub struct ConelightOptions {
    /// sizeof(ConelightOptions)
    pub struct_size: usize,
    /// "low", "medium" or "high". Null is "medium".
    pub quality: *const c_char,
    /// Such as "gi.cones=2 gi.resolution=1", or null.
    pub settings: *const c_char,
    /// Where shaders and voxels are kept between runs. With null, nothing is read or written.
    pub cache_folder: *const c_char,
    /// Otherwise Y is up.
    pub is_z_up: u32,
    pub is_left_handed: u32,
    pub metres_per_unit: f64,
    /// Whether the sky has a depth of 0, and not of 1.
    pub has_reversed_depth: u32,
    /// Whether +Y in clip space is the image's first row.
    pub has_clip_y_up: u32,
    pub has_jitter_in_projection: u32,
    /// One of CONELIGHT_NORMALS_*.
    pub normals: u32,
    /// Otherwise they are in the world's axes.
    pub has_view_normals: u32,
    /// One of CONELIGHT_ROUGHNESS_*.
    pub roughness: u32,
    /// Of the frame's `material`, from 0 for red.
    pub roughness_channel: u32,
    /// The same, or -1 for none.
    pub metallic_channel: i32,
    /// Multiplies a motion vector into the way from now to the last frame, where the image is 1 wide and 1 high.
    pub motion_scale: [f32; 2],
    pub has_jitter_in_motion: u32,
    /// How many frames may be unfinished, counting the one that is being recorded: from 1 to 8.
    pub frames_in_flight: u32,
}

/// Metres, right-handed with Y up, reversed depth, Vulkan's clip space, plain normals in the world, and two frames in flight.
#[unsafe(no_mangle)]
pub extern "C" fn conelight_default_options() -> ConelightOptions {
    let usual = Conventions::default();
    ConelightOptions {
        struct_size: size_of::<ConelightOptions>(),
        quality: std::ptr::null(),
        settings: std::ptr::null(),
        cache_folder: std::ptr::null(),
        is_z_up: (usual.space.up == Up::Z).into(),
        is_left_handed: usual.space.is_left_handed.into(),
        metres_per_unit: usual.space.metres_per_unit,
        has_reversed_depth: usual.has_reversed_depth.into(),
        has_clip_y_up: usual.has_clip_y_up.into(),
        has_jitter_in_projection: usual.has_jitter_in_projection.into(),
        normals: usual.normals as u32,
        has_view_normals: usual.has_view_normals.into(),
        roughness: usual.roughness as u32,
        roughness_channel: usual.roughness_channel,
        metallic_channel: usual.metallic_channel.map_or(-1, u32::cast_signed),
        motion_scale: usual.motion_scale.into(),
        has_jitter_in_motion: usual.has_jitter_in_motion.into(),
        frames_in_flight: usual.frames_in_flight,
    }
}

impl<T> In<T> {
    /// For a struct that starts with its size, which may be that of another version.
    pub(super) fn sized(&self, name: &str) -> Result<&T> {
        match *In(self.0.cast::<usize>()).get(name)? {
            size if size == size_of::<T>() => self.get(name),
            size => Err(refusal(
                &format!("{name}.struct_size"),
                format!("it must be {}, not {size}", size_of::<T>()),
            )),
        }
    }
}

impl ConelightOptions {
    pub(super) fn settings(&self) -> Result<Settings> {
        let (quality, changes) = (In(self.quality), In(self.settings));
        let quality = quality.text("options.quality")?.map_or(Some(Quality::default()), Quality::from_name);
        let mut settings = Settings::preset(
            quality.ok_or_else(|| refusal("options.quality", "choose from low, medium, high"))?,
        );
        for change in changes.text("options.settings")?.unwrap_or_default().split_whitespace() {
            let (key, value) = change
                .split_once('=')
                .ok_or_else(|| refusal("options.settings", format!("`{change}` is not KEY=VALUE")))?;
            settings.set(key, value).map_err(|cause| refusal("options.settings", cause))?;
        }
        Ok(settings)
    }

    pub(super) fn conventions(&self) -> Result<Conventions> {
        use {NormalPacking::*, RoughnessPacking::*};
        let up = if self.is_z_up == 0 { Up::Y } else { Up::Z };
        let conventions = Conventions {
            space: Space {
                up,
                is_left_handed: self.is_left_handed != 0,
                metres_per_unit: self.metres_per_unit,
            },
            has_reversed_depth: self.has_reversed_depth != 0,
            has_clip_y_up: self.has_clip_y_up != 0,
            has_jitter_in_projection: self.has_jitter_in_projection != 0,
            normals: choice(
                "options.normals",
                self.normals,
                &[Signed, Unsigned, Octahedral, UnsignedOctahedral],
            )?,
            has_view_normals: self.has_view_normals != 0,
            roughness: choice("options.roughness", self.roughness, &[Perceptual, Alpha, Smoothness])?,
            roughness_channel: self.roughness_channel,
            metallic_channel: self.metallic_channel.try_into().ok(),
            motion_scale: Vec2::from(self.motion_scale),
            has_jitter_in_motion: self.has_jitter_in_motion != 0,
            frames_in_flight: self.frames_in_flight,
        };
        conventions
            .problem()
            .map_or(Ok(conventions), |problem| Err(crate::Error::Input(format!("options.{problem}"))))
    }
}

pub const CONELIGHT_MEMORY_DEVICE: u32 = 0;
/// These two must be host-visible, coherent and mapped.
pub const CONELIGHT_MEMORY_UPLOAD: u32 = 1;
pub const CONELIGHT_MEMORY_READBACK: u32 = 2;

#[repr(C)]
pub struct ConelightMemoryRequest {
    pub name: *const c_char,
    pub requirements: VkMemoryRequirements,
    /// One of CONELIGHT_MEMORY_*.
    pub usage: u32,
    /// Otherwise it is for an image with optimal tiling.
    pub is_buffer: u32,
}

#[repr(C)]
pub struct ConelightMemoryBlock {
    pub memory: VkDeviceMemory,
    pub offset: u64,
    /// The address of the block's own first byte, or null.
    pub mapped: *mut c_void,
    /// Free for the allocator to use.
    pub token: u64,
}

/// With both functions null, memory comes straight from the device.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ConelightAllocator {
    /// Fills the block and returns 1, or returns 0 if there is no room.
    pub allocate: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            request: *const ConelightMemoryRequest,
            block: *mut ConelightMemoryBlock,
        ) -> u32,
    >,
    pub free: Option<unsafe extern "C" fn(user: *mut c_void, block: *const ConelightMemoryBlock)>,
    pub user: *mut c_void,
}

// SAFETY: The host has promised the same.
unsafe impl Allocator for ConelightAllocator {
    fn allocate(
        &self,
        &MemoryRequest { name, requirements, usage, is_buffer }: &MemoryRequest<'_>,
    ) -> Option<MemoryBlock> {
        let name = c_string(name);
        let request = ConelightMemoryRequest {
            name: name.as_ptr(),
            requirements,
            usage: usage as u32,
            is_buffer: is_buffer.into(),
        };
        let mut block = ConelightMemoryBlock {
            memory: VkDeviceMemory::null(),
            offset: 0,
            mapped: std::ptr::null_mut(),
            token: 0,
        };
        // SAFETY: Both live until it returns.
        let has_room = unsafe { self.allocate?(self.user, &request, &mut block) } != 0;
        has_room.then_some(MemoryBlock {
            memory: block.memory,
            offset: block.offset,
            mapped: block.mapped,
            token: block.token,
        })
    }

    fn free(&self, MemoryBlock { memory, offset, mapped, token }: MemoryBlock) {
        // SAFETY: The block is as the host has filled it.
        self.free.inspect(|free| unsafe {
            free(self.user, &ConelightMemoryBlock { memory, offset, mapped, token })
        });
    }
}

/// All of it must outlive the GI.
#[repr(C)]
pub struct ConelightHost {
    pub get_instance_proc_addr: PFN_vkGetInstanceProcAddr,
    pub instance: VkInstance,
    pub physical_device: VkPhysicalDevice,
    /// With the features of conelight_requirements().
    pub device: VkDevice,
    /// Whether the instance has VK_EXT_debug_utils. Passes and images then have their names in captures.
    pub has_debug_utils: u32,
    pub allocator: ConelightAllocator,
}

impl ConelightHost {
    /// # Safety
    /// As for [`Gi::new`], but any of its handles may be null.
    pub(super) unsafe fn gi(&self, options: &ConelightOptions) -> Result<Gi> {
        let get_instance_proc_addr = self
            .get_instance_proc_addr
            .ok_or_else(|| refusal("host.get_instance_proc_addr", "it is null"))?;
        let parts = [
            ("host.instance", self.instance.is_null()),
            ("host.physical_device", self.physical_device.is_null()),
            ("host.device", self.device.is_null()),
            ("host.allocator.allocate", self.allocator.allocate.is_none() && self.allocator.free.is_some()),
            ("host.allocator.free", self.allocator.allocate.is_some() && self.allocator.free.is_none()),
        ];
        if let Some((name, _)) = parts.into_iter().find(|(_, is_null)| *is_null) {
            return Err(refusal(name, "it is null"));
        }
        let cache =
            In(options.cache_folder).text("options.cache_folder")?.map_or_else(Cache::none, Cache::at);
        let (conventions, settings) = (options.conventions()?, options.settings()?);
        // SAFETY: The handles are valid, and the function is their loader's.
        unsafe {
            let entry = &ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
            let instance = &ash::Instance::load(entry.static_fn(), self.instance);
            let device = &ash::Device::load(instance.fp_v1_0(), self.device);
            let allocator = self.allocator.allocate.map(|_| Box::new(self.allocator) as Box<dyn Allocator>);
            let (physical_device, has_debug_utils) = (self.physical_device, self.has_debug_utils != 0);
            Gi::new(
                Host { entry, instance, physical_device, device, has_debug_utils, allocator },
                conventions,
                &settings,
                &cache,
            )
        }
    }
}
