//! Moving data to and from the device.

use std::rc::Rc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stages};
use bytemuck::Pod;
use glam::{IVec2, UVec3};
use gpu_allocator::MemoryLocation;

use super::graph::Graph;
use super::hazards::Use;
use super::raster::Region;
use super::resource::{Buffer, Image, ImageDesc, extent};
use super::slot::Uses;
use crate::{Error, Result};

pub(super) const SOURCE: Use =
    Use { stages: Stages::ALL_TRANSFER, access: Access::TRANSFER_READ, layout: Layout::TRANSFER_SRC_OPTIMAL };
pub(super) const TARGET: Use = Use {
    stages: Stages::ALL_TRANSFER,
    access: Access::TRANSFER_WRITE,
    layout: Layout::TRANSFER_DST_OPTIMAL,
};
const IN_PLACE: Use = Use {
    stages: Stages::ALL_TRANSFER,
    access: Access::from_raw(Access::TRANSFER_READ.as_raw() | Access::TRANSFER_WRITE.as_raw()),
    layout: Layout::GENERAL,
};
pub(super) const ON_HOST: Use =
    Use { stages: Stages::HOST, access: Access::HOST_READ, layout: Layout::UNDEFINED };
pub(super) const SOURCE_BUFFER: Use = Use { layout: Layout::UNDEFINED, ..SOURCE };
pub(super) const TARGET_BUFFER: Use = Use { layout: Layout::UNDEFINED, ..TARGET };

impl Graph {
    /// Data that this frame's passes can read as a uniform or storage buffer. It is gone afterwards.
    pub fn upload<T: Pod>(&mut self, data: &[T]) -> Result<Buffer> {
        if self.is_dry() {
            return Ok(Buffer::stand_in(&self.gpu, size_of_val(data) as u64));
        }
        self.slot()?.upload(bytemuck::cast_slice(data))
    }

    /// A buffer in device memory, with undefined contents.
    pub fn empty_buffer(&mut self, name: &str, bytes: u64) -> Result<Buffer> {
        Buffer::new(&self.gpu, name, bytes, MemoryLocation::GpuOnly)
    }

    /// A buffer in device memory that holds `items`. It may call [`Graph::make_room`].
    pub fn buffer_of<T: Pod>(&mut self, name: &str, items: &[T]) -> Result<Buffer> {
        let buffer = self.empty_buffer(name, size_of_val(items).max(16) as u64)?;
        self.write("upload", &buffer, &[(0, items)])?;
        self.make_room()?;
        Ok(buffer)
    }

    /// Replaces runs of a buffer's items, each given with the index of its first, in a pass called `name`.
    pub fn write<T: Pod>(
        &mut self,
        name: &'static str,
        buffer: &Buffer,
        runs: &[(usize, &[T])],
    ) -> Result<()> {
        let items = Vec::from_iter(runs.iter().map(|(_, run)| *run)).concat();
        if items.is_empty() {
            return Ok(());
        }
        let source = self.upload(&items)?;
        let (mut regions, mut src_offset) = (Vec::new(), source.offset);
        for &(first, run) in runs.iter().filter(|(_, run)| !run.is_empty()) {
            let target = buffer.range((first * size_of::<T>()) as u64, size_of_val(run) as u64);
            regions.push(vk::BufferCopy { src_offset, dst_offset: target.offset, size: target.bytes });
            src_offset += target.bytes;
        }
        let (from, to) = (source.data.raw, buffer.data.raw);
        let uses =
            Uses { images: vec![], buffers: vec![(source, SOURCE_BUFFER), (buffer.clone(), TARGET_BUFFER)] };
        // SAFETY: Every region lies within both buffers.
        self.record(name, uses, |device, commands| unsafe {
            device.cmd_copy_buffer(commands, from, to, &regions)
        })
    }

    /// Copies a buffer to the start of one that is at least as large, in a pass called `name`.
    pub fn copy_buffer(&mut self, name: &'static str, source: &Buffer, target: &Buffer) -> Result<()> {
        assert!(source.bytes <= target.bytes);
        let region =
            vk::BufferCopy { src_offset: source.offset, dst_offset: target.offset, size: source.bytes };
        let buffers = vec![(source.clone(), SOURCE_BUFFER), (target.clone(), TARGET_BUFFER)];
        // SAFETY: The region lies within both buffers.
        self.record(name, Uses { images: vec![], buffers }, |device, commands| unsafe {
            device.cmd_copy_buffer(commands, source.data.raw, target.data.raw, &[region])
        })
    }

    /// A texture with all its mips, in RGBA8 or in blocks of 16 bytes. It may call [`Graph::make_room`].
    pub fn texture<T: Pod>(&mut self, name: &str, desc: ImageDesc, mips: &[Vec<T>]) -> Result<Image> {
        assert_eq!(mips.len(), desc.mips as usize);
        if self.is_dry() {
            return Ok(Image::stand_in(&self.gpu, desc));
        }
        let is_plain = matches!(desc.format, vk::Format::R8G8B8A8_SRGB | vk::Format::R8G8B8A8_UNORM);
        let image = Image::new(&self.gpu, name, desc)?;
        let mut uses = Uses { images: vec![(image.clone(), TARGET)], buffers: vec![] };
        let mut copies = Vec::new();
        for (mip, texels) in (0_u32..).zip(mips) {
            let size = (desc.size >> mip).max(UVec3::ONE);
            let bytes = if is_plain {
                4 * size.element_product()
            } else {
                16 * size.map(|side| side.div_ceil(4)).element_product()
            };
            assert_eq!(size_of_val(&texels[..]), bytes as usize);
            let source = self.upload(texels)?;
            copies.push((source.data.raw, region(&desc, mip, size).buffer_offset(source.offset)));
            uses.buffers.push((source, SOURCE_BUFFER));
        }
        self.record("upload", uses, |device, commands| {
            for (source, region) in copies {
                // SAFETY: Each source holds exactly its mip's texels.
                unsafe {
                    device.cmd_copy_buffer_to_image(commands, source, image.0.raw, TARGET.layout, &[region])
                };
            }
        })?;
        self.make_room()?;
        Ok(image)
    }

    /// Replaces all texels of an image that has one mip, in a pass called `name`.
    pub fn fill<T: Pod>(&mut self, name: &'static str, image: &Image, texels: &[T]) -> Result<()> {
        let desc = image.desc();
        assert_eq!(Some(size_of_val(texels) as u64), desc.bytes());
        let source = self.upload(texels)?;
        let (from, region) = (source.data.raw, region(&desc, 0, desc.size).buffer_offset(source.offset));
        let uses = Uses { images: vec![(image.clone(), TARGET)], buffers: vec![(source, SOURCE_BUFFER)] };
        // SAFETY: The source holds exactly the image's texels.
        self.record(name, uses, |device, commands| unsafe {
            device.cmd_copy_buffer_to_image(commands, from, image.0.raw, TARGET.layout, &[region]);
        })
    }

    /// Submits what has piled up, which keeps staging memory bounded. Earlier uploads must not be used afterwards.
    pub fn make_room(&mut self) -> Result<()> {
        if !self.is_dry() && self.slot()?.is_crowded() && !self.keeps_uploads {
            self.submit(None)
        } else {
            Ok(())
        }
    }

    /// Makes [`Graph::make_room`] do nothing for the rest of the frame.
    pub fn keep_uploads(&mut self) {
        self.keeps_uploads = true;
    }

    /// Copies an image into the first corner of one that is at least as large, in a pass called `name`.
    pub fn copy(&mut self, name: &'static str, source: &Image, target: &Image) -> Result<()> {
        self.copy_boxes(name, source, target, &[([UVec3::ZERO; 2], source.desc().size)])
    }

    /// Copies rectangles that do not overlap to the same places in another image.
    pub fn copy_regions(
        &mut self,
        name: &'static str,
        source: &Image,
        target: &Image,
        regions: &[Region],
    ) -> Result<()> {
        let boxes: Vec<_> =
            regions.iter().map(|region| ([region.corner.extend(0); 2], region.size.extend(1))).collect();
        if boxes.is_empty() { Ok(()) } else { self.copy_boxes(name, source, target, &boxes) }
    }

    /// Moves what is in a region by whole texels. What leaves the region is lost, and the texels that nothing
    /// moves to are undefined.
    pub fn shift(&mut self, name: &'static str, image: &Image, region: Region, by: IVec2) -> Result<()> {
        let (axis, kept) = (by.abs().max_position(), region.size.saturating_sub(by.abs().as_uvec2()));
        if by == IVec2::ZERO || kept.min_element() == 0 {
            return Ok(());
        }
        // One copy may not write what it reads. So it goes in strips as wide as the shift, the foremost first.
        let width = by[axis].unsigned_abs();
        let mut starts = Vec::from_iter((0..kept[axis]).step_by(width as usize));
        if by[axis] > 0 {
            starts.reverse();
        }
        for start in starts {
            let (mut from, mut size) = (region.corner + (-by).max(IVec2::ZERO).as_uvec2(), kept);
            (from[axis], size[axis]) = (from[axis] + start, width.min(kept[axis] - start));
            let corners = [from, from.wrapping_add_signed(by)].map(|corner| corner.extend(0));
            self.copy_boxes(name, image, image, &[(corners, size.extend(1))])?;
        }
        Ok(())
    }

    /// Each box is its corner in the source and in the target, and a size.
    fn copy_boxes(
        &mut self,
        name: &'static str,
        source: &Image,
        target: &Image,
        boxes: &[([UVec3; 2], UVec3)],
    ) -> Result<()> {
        let desc = source.desc();
        let region = |&([from, to], size): &([UVec3; 2], UVec3)| {
            let fits = (from + size).cmple(desc.size).all() && (to + size).cmple(target.desc().size).all();
            assert!(desc.format == target.desc().format && fits);
            let offset = |at: UVec3| vk::Offset3D { x: at.x as i32, y: at.y as i32, z: at.z as i32 };
            let copy =
                vk::ImageCopy::default().src_subresource(layers(&desc, 0)).dst_subresource(layers(&desc, 0));
            copy.src_offset(offset(from)).dst_offset(offset(to)).extent(extent(size))
        };
        let regions: Vec<_> = boxes.iter().map(region).collect();
        let (images, [from, to]) = match Rc::ptr_eq(&source.0, &target.0) {
            true => (vec![(source.clone(), IN_PLACE)], [IN_PLACE; 2]),
            false => (vec![(source.clone(), SOURCE), (target.clone(), TARGET)], [SOURCE, TARGET]),
        };
        let uses = Uses { images, buffers: vec![] };
        // SAFETY: The regions lie within both images, which are in the layouts given.
        self.record(name, uses, |device, commands| unsafe {
            device.cmd_copy_image(commands, source.0.raw, from.layout, target.0.raw, to.layout, &regions);
        })
    }

    /// Fills a colour image with zeros, in a pass called `name`.
    pub fn clear(&mut self, name: &'static str, image: &Image) -> Result<()> {
        let uses = Uses { images: vec![(image.clone(), TARGET)], buffers: vec![] };
        // SAFETY: The image is held, and in the layout given.
        self.record(name, uses, |device, commands| unsafe {
            device.cmd_clear_color_image(
                commands,
                image.0.raw,
                TARGET.layout,
                &Default::default(),
                &[image.desc().whole()],
            );
        })
    }

    /// Waits for the device, and returns an image's texels.
    pub fn read_back(&mut self, image: &Image) -> Result<Vec<u8>> {
        let desc = image.desc();
        let bytes = desc
            .bytes()
            .ok_or_else(|| Error::Device(format!("{} has a format that cannot be read", image.0.name)))?;
        let buffer = Buffer::new(&self.gpu, "readback", bytes, MemoryLocation::GpuToCpu)?;
        let uses =
            Uses { images: vec![(image.clone(), SOURCE)], buffers: vec![(buffer.clone(), TARGET_BUFFER)] };
        let slot = self.slot()?;
        // SAFETY: The buffer has room for every texel.
        slot.record("readback", uses, |device, commands| unsafe {
            device.cmd_copy_image_to_buffer(
                commands,
                image.0.raw,
                SOURCE.layout,
                buffer.data.raw,
                &[region(&desc, 0, desc.size)],
            );
        })?;
        slot.synchronize(Uses { images: vec![], buffers: vec![(buffer.clone(), ON_HOST)] });
        self.wait()?;
        Ok(buffer.mapped(|texels| texels[..bytes as usize].to_vec()))
    }
}

pub(super) fn layers(desc: &ImageDesc, mip: u32) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers::default().aspect_mask(desc.aspect()).mip_level(mip).layer_count(1)
}

fn region(desc: &ImageDesc, mip: u32, size: UVec3) -> vk::BufferImageCopy {
    vk::BufferImageCopy::default().image_subresource(layers(desc, mip)).image_extent(extent(size))
}
