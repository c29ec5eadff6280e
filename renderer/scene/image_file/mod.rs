//! Reads an image file as floating-point RGB, for skies and for pictures. Errors give the cause; the
//! caller adds the file.

mod openexr;
mod radiance;

use std::fmt::Display;
use std::io::Cursor;
use std::path::Path;

use glam::UVec2;
use image::{ImageFormat, ImageReader, Rgb32FImage};

use super::guard::guarded;
use super::images::is_unfinished_jpeg;
use super::input;
use super::limits::{MAX_MODEL_BYTES, MAX_TEXTURE_SIDE};

type Result<T> = std::result::Result<T, String>;

/// Room for three of the largest renders side by side, as a comparison's sheet has them.
const MAX_SIDE: u32 = 4 * MAX_TEXTURE_SIDE;
/// Those of the largest render.
const MAX_PIXELS: u64 = (MAX_TEXTURE_SIDE as u64).pow(2);

pub struct ImageFile {
    pub rgb: Rgb32FImage,
    /// Whether the file held linear values of any size. If not, they are its whole numbers scaled to 0..1.
    pub is_hdr: bool,
}

/// `check` sees the size before any pixel is unpacked. Its cause follows "it is WxH, but".
pub fn read(path: &Path, check: impl Fn(UVec2) -> Result<()>) -> Result<ImageFile> {
    let bytes = input::read(path, MAX_MODEL_BYTES)?;
    let check = |size: UVec2| {
        let checked = check(size).and_then(|()| check_size(size));
        checked.map_err(|cause| format!("it is {}x{}, but {cause}", size.x, size.y))
    };
    guarded(|| match image::guess_format(&bytes) {
        _ if bytes.starts_with(radiance::MAGIC) => {
            Ok(ImageFile { rgb: radiance::read(&bytes, check)?, is_hdr: true })
        }
        Ok(ImageFormat::OpenExr) => Ok(ImageFile { rgb: openexr::read(&bytes, check)?, is_hdr: true }),
        Ok(ImageFormat::Jpeg) if is_unfinished_jpeg(&bytes) => Err(damaged("it is cut off")),
        Ok(format) if format.reading_enabled() => {
            Ok(ImageFile { rgb: read_ldr(&bytes, format, check)?, is_hdr: false })
        }
        _ => Err("it is not HDR, EXR, PNG, JPEG, WebP or BMP".into()),
    })
}

fn read_ldr(bytes: &[u8], format: ImageFormat, check: impl Fn(UVec2) -> Result<()>) -> Result<Rgb32FImage> {
    /// Room for a decoder's own buffers and an image's metadata.
    const WORKSPACE_BYTES: u64 = 64 << 20;
    let reader = || ImageReader::with_format(Cursor::new(bytes), format);
    let size = UVec2::from(reader().into_dimensions().map_err(damaged)?);
    check(size)?;
    let (mut reader, mut limits) = (reader(), image::Limits::default());
    limits.max_alloc = Some(WORKSPACE_BYTES + 16 * size.as_u64vec2().element_product());
    reader.limits(limits);
    Ok(reader.decode().map_err(damaged)?.into_rgb32f())
}

fn check_size(size: UVec2) -> Result<()> {
    if size.min_element() == 0 || size.max_element() > MAX_SIDE {
        Err(format!("each side must be from 1 to {MAX_SIDE}"))
    } else if size.as_u64vec2().element_product() > MAX_PIXELS {
        Err(format!("the limit is {MAX_PIXELS} pixels"))
    } else {
        Ok(())
    }
}

fn damaged(cause: impl Display) -> String {
    format!("it is damaged: {cause}")
}
