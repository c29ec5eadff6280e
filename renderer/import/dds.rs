//! Decodes the largest mip of a DDS file.

use glam::{UVec2, Vec2};
use image_dds::ddsfile::{Caps2, Dds};
use image_dds::{ImageFormat, Surface};

use super::Result;

/// With the header's length, which is always the same.
const MAGIC: &[u8] = b"DDS \x7c\0\0\0";
const HEADER_BYTES: usize = 128;
const DX10_HEADER_BYTES: usize = 20;

/// Whether it is a DDS file, other than a sound one with a kind of pixel that has no decoder.
pub fn is_read(file: &[u8]) -> bool {
    file.starts_with(MAGIC) && !header(file).is_ok_and(|dds| image_dds::dds_image_format(&dds).is_err())
}

pub fn size(file: &[u8]) -> Result<UVec2> {
    surface(file).map(|surface| UVec2::new(surface.width, surface.height))
}

/// An image of two channels is a normal map, and gets its Z as the third.
pub fn rgba(file: &[u8]) -> Result<Vec<u8>> {
    use ImageFormat::{BC5RgSnorm, BC5RgUnorm, Rg8Snorm, Rg8Unorm, Rg16Snorm, Rg16Unorm};
    let surface = surface(file)?;
    let mut bytes = surface.decode_rgba8().map_err(|cause| cause.to_string())?.data;
    if matches!(surface.image_format, BC5RgUnorm | BC5RgSnorm | Rg8Unorm | Rg8Snorm | Rg16Unorm | Rg16Snorm) {
        for [x, y, z, _] in bytes.as_chunks_mut().0 {
            let tilt = Vec2::new((*x).into(), (*y).into()) / 127.5 - 1.0;
            *z = ((1.0 - tilt.length_squared()).max(0.0).sqrt() * 127.5 + 128.0) as u8;
        }
    }
    Ok(bytes)
}

/// Without the pixels, which the parser would copy.
fn header(file: &[u8]) -> Result<Dds> {
    Dds::read(&file[..file.len().min(HEADER_BYTES + DX10_HEADER_BYTES)]).map_err(|cause| cause.to_string())
}

fn surface(file: &[u8]) -> Result<Surface<&[u8]>> {
    let dds = header(file)?;
    let is_array = dds.header10.as_ref().is_some_and(|header| header.array_size > 1);
    if is_array || dds.get_depth() > 1 || dds.header.caps2.contains(Caps2::CUBEMAP) {
        return Err("it is an array, a volume or a cube, not one picture".into());
    }
    let start = HEADER_BYTES + if dds.header10.is_some() { DX10_HEADER_BYTES } else { 0 };
    Ok(Surface {
        width: dds.get_width(),
        height: dds.get_height(),
        depth: 1,
        layers: 1,
        mipmaps: 1,
        image_format: image_dds::dds_image_format(&dds).map_err(|_| "its kind of pixel is not read")?,
        data: file.get(start..).unwrap_or_default(),
    })
}
