//! Images and buffers.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ash::vk::{self, Format};
use glam::{UVec2, UVec3};
use gpu_allocator::MemoryLocation;

use super::device::{Device, Gpu};
use super::hazards::State;
use super::host::SampledImage;
use super::memory::Allocation;
use crate::{Error, Result};

/// The shape of an image. What it may be used for follows from this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageDesc {
    pub format: Format,
    /// An image with a depth above 1 is a volume.
    pub size: UVec3,
    /// Only material textures have more than one. They are filled once and then only sampled.
    pub mips: u32,
}

impl ImageDesc {
    pub fn flat(format: Format, size: UVec2) -> Self {
        Self::volume(format, size.extend(1))
    }

    pub fn volume(format: Format, size: UVec3) -> Self {
        Self { format, size, mips: 1 }
    }

    pub fn halved(self) -> Self {
        Self { size: (self.size + 1) / 2, ..self }
    }

    /// The size of the first mip, if the format is one that the CPU reads and writes.
    pub(super) fn bytes(&self) -> Option<u64> {
        let texel = match self.format {
            Format::R32_UINT | Format::R32_SFLOAT | Format::D32_SFLOAT | Format::R8G8B8A8_UNORM => 4,
            Format::R32G32_UINT | Format::R16G16B16A16_SFLOAT => 8,
            Format::R32G32B32A32_UINT | Format::R32G32B32A32_SFLOAT => 16,
            _ => return None,
        };
        Some(texel * self.size.as_u64vec3().element_product())
    }

    pub(super) fn aspect(&self) -> vk::ImageAspectFlags {
        if self.format == Format::D32_SFLOAT {
            vk::ImageAspectFlags::DEPTH
        } else {
            vk::ImageAspectFlags::COLOR
        }
    }

    pub(super) fn whole(&self) -> vk::ImageSubresourceRange {
        let mips = vk::ImageSubresourceRange::default().aspect_mask(self.aspect()).level_count(self.mips);
        mips.layer_count(vk::REMAINING_ARRAY_LAYERS)
    }

    fn usage(&self, max_target_side: u32) -> vk::ImageUsageFlags {
        use vk::ImageUsageFlags as Usage;
        let written_by = match self.format {
            Format::D32_SFLOAT => Usage::DEPTH_STENCIL_ATTACHMENT,
            Format::R8G8B8A8_SRGB
            | Format::BC5_UNORM_BLOCK
            | Format::BC7_UNORM_BLOCK
            | Format::BC7_SRGB_BLOCK => Usage::empty(),
            _ if self.mips > 1 => Usage::empty(),
            _ if self.size.z > 1 || self.size.max_element() > max_target_side => Usage::STORAGE,
            _ => Usage::STORAGE | Usage::COLOR_ATTACHMENT,
        };
        written_by | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST
    }
}

pub(super) fn extent(size: UVec3) -> vk::Extent3D {
    vk::Extent3D { width: size.x, height: size.y, depth: size.z }
}

/// A handle to an image. Clones share it.
#[derive(Clone)]
pub struct Image(pub(super) Rc<ImageData>);

pub(super) struct ImageData {
    device: Rc<Device>,
    pub name: String,
    pub desc: ImageDesc,
    pub raw: vk::Image,
    pub view: vk::ImageView,
    pub state: Cell<State>,
    allocation: Option<Allocation>,
    /// A swapchain owns its images, and so does a host.
    owned: bool,
    /// That of a host's image, which we only sample.
    pub fixed_layout: Option<vk::ImageLayout>,
}

impl Image {
    pub(super) fn new(gpu: &Gpu, name: &str, desc: ImageDesc) -> Result<Self> {
        Self::of_kind(gpu, name, desc, false)
    }

    /// For a cube, `desc` is that of one square face.
    pub(super) fn of_kind(gpu: &Gpu, name: &str, desc: ImageDesc, is_cube: bool) -> Result<Self> {
        let device = &gpu.0;
        let limits = &device.adapter.limits;
        let (kind, view_kind, limit) = if is_cube {
            (vk::ImageType::TYPE_2D, vk::ImageViewType::CUBE, limits.max_image_dimension_cube)
        } else if desc.size.z > 1 {
            (vk::ImageType::TYPE_3D, vk::ImageViewType::TYPE_3D, limits.max_image_dimension3_d)
        } else if desc.format == Format::D32_SFLOAT {
            (vk::ImageType::TYPE_2D, vk::ImageViewType::TYPE_2D, device.adapter.max_target_side())
        } else {
            (vk::ImageType::TYPE_2D, vk::ImageViewType::TYPE_2D, limits.max_image_dimension2_d)
        };
        assert!(desc.size.min_element() > 0, "{name} is empty");
        Error::check_limit(format_args!("a side of {name}"), desc.size.max_element(), limit)?;
        if device.compiles_only {
            return Ok(Self::stand_in(gpu, desc));
        }
        let info = vk::ImageCreateInfo::default()
            .image_type(kind)
            .format(desc.format)
            .extent(extent(desc.size))
            .mip_levels(desc.mips)
            .flags(if is_cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
            .array_layers(if is_cube { 6 } else { 1 })
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(desc.usage(device.adapter.max_target_side()));
        // SAFETY: The size is within the device's limits, and the memory bound is the image's own.
        let image = unsafe {
            let mut image =
                ImageData::wrap(device, name, desc, device.raw.lock().create_image(&info, None)?, true);
            let requirements = device.raw.lock().get_image_memory_requirements(image.raw);
            let memory = image.allocation.insert(device.memory.allocate(
                name,
                requirements,
                MemoryLocation::GpuOnly,
                false,
            )?);
            device.raw.lock().bind_image_memory(image.raw, memory.block.memory, memory.block.offset)?;
            let view =
                vk::ImageViewCreateInfo::default().image(image.raw).view_type(view_kind).format(desc.format);
            image.view = device.raw.lock().create_image_view(&view.subresource_range(desc.whole()), None)?;
            image
        };
        device.name(image.raw, name);
        device.name(image.view, name);
        Ok(Self(Rc::new(image)))
    }

    pub(super) fn of_swapchain(device: &Rc<Device>, desc: ImageDesc, raw: vk::Image) -> Self {
        Self(Rc::new(ImageData::wrap(device, "window", desc, raw, false)))
    }

    pub(super) fn of_host(gpu: &Gpu, image: &SampledImage) -> Self {
        let mut data =
            ImageData::wrap(&gpu.0, "", ImageDesc::flat(image.format, image.size), image.image, false);
        (data.view, data.fixed_layout) = (image.view, Some(image.layout));
        Self(Rc::new(data))
    }

    /// It has no memory, and no command may use it.
    pub(super) fn stand_in(gpu: &Gpu, desc: ImageDesc) -> Self {
        Self(Rc::new(ImageData::wrap(&gpu.0, "", desc, vk::Image::null(), false)))
    }

    pub fn desc(&self) -> ImageDesc {
        self.0.desc
    }

    pub fn size(&self) -> UVec2 {
        self.0.desc.size.truncate()
    }
}

impl ImageData {
    fn wrap(device: &Rc<Device>, name: &str, desc: ImageDesc, raw: vk::Image, owned: bool) -> Self {
        let (view, state) = (vk::ImageView::null(), Cell::new(State::of_reused_memory()));
        Self {
            device: device.clone(),
            name: name.into(),
            desc,
            raw,
            view,
            state,
            allocation: None,
            owned,
            fixed_layout: None,
        }
    }
}

impl Drop for ImageData {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: No frame in flight holds the image any more.
            unsafe {
                self.device.raw.lock().destroy_image_view(self.view, None);
                self.device.raw.lock().destroy_image(self.raw, None);
            }
        }
        if let Some(allocation) = self.allocation.take() {
            self.device.memory.free(&self.name, allocation);
        }
    }
}

/// A handle to a range of a buffer. Clones share it.
#[derive(Clone)]
pub struct Buffer {
    pub(super) data: Rc<BufferData>,
    pub(super) offset: u64,
    pub(super) bytes: u64,
}

pub(super) struct BufferData {
    device: Rc<Device>,
    name: String,
    pub raw: vk::Buffer,
    pub state: Cell<State>,
    allocation: RefCell<Option<Allocation>>,
}

impl Buffer {
    pub(super) fn new(gpu: &Gpu, name: &str, bytes: u64, location: MemoryLocation) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let device = &gpu.0;
        device.memory.check_size(name, bytes)?;
        if device.compiles_only {
            return Ok(Self::stand_in(gpu, bytes));
        }
        let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER;
        let info = vk::BufferCreateInfo::default()
            .size(bytes.max(16))
            .usage(usage | Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::INDIRECT_BUFFER);
        // SAFETY: The memory bound is the buffer's own.
        let data = unsafe {
            let raw = device.raw.lock().create_buffer(&info, None)?;
            let (state, allocation) = Default::default();
            let mut data = BufferData { device: device.clone(), name: name.into(), raw, state, allocation };
            let requirements = device.raw.lock().get_buffer_memory_requirements(raw);
            let memory = data.allocation.get_mut().insert(device.memory.allocate(
                name,
                requirements,
                location,
                true,
            )?);
            device.raw.lock().bind_buffer_memory(raw, memory.block.memory, memory.block.offset)?;
            data
        };
        device.name(data.raw, name);
        Ok(Self { data: Rc::new(data), offset: 0, bytes: info.size })
    }

    /// It has no memory, and no command may use it.
    pub(super) fn stand_in(gpu: &Gpu, bytes: u64) -> Self {
        let (name, raw, state, allocation) = Default::default();
        let data = BufferData { device: gpu.0.clone(), name, raw, state, allocation };
        Self { data: Rc::new(data), offset: 0, bytes: bytes.max(16) }
    }

    pub(super) fn range(&self, offset: u64, bytes: u64) -> Self {
        assert!(offset + bytes <= self.bytes);
        Self { data: self.data.clone(), offset: self.offset + offset, bytes }
    }

    /// Gives access to a range that the CPU can see. The caller makes sure that the GPU is not using it.
    pub(super) fn mapped<T>(&self, access: impl FnOnce(&mut [u8]) -> T) -> T {
        let allocation = self.data.allocation.borrow_mut();
        let start =
            allocation.as_ref().map(|it| it.block.mapped.cast::<u8>()).filter(|start| !start.is_null());
        let start = start.expect("the buffer is host-visible");
        // SAFETY: The range lies in the mapped buffer, and the borrow keeps all other access away.
        access(unsafe {
            std::slice::from_raw_parts_mut(start.add(self.offset as usize), self.bytes as usize)
        })
    }
}

impl Drop for BufferData {
    fn drop(&mut self) {
        // SAFETY: No frame in flight holds the buffer any more.
        unsafe { self.device.raw.lock().destroy_buffer(self.raw, None) };
        if let Some(allocation) = self.allocation.take() {
            self.device.memory.free(&self.name, allocation);
        }
    }
}
