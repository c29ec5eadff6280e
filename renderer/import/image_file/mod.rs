//! Reads an image file as floating-point RGB, for skies and for pictures. Errors give the cause; the
//! caller adds the file.

mod openexr;
mod radiance;

use std::fmt::Display;
use std::io::Cursor;
use std::path::Path;

use glam::{UVec2, Vec3};
use image::{ImageFormat, ImageReader, Rgb32FImage};

use super::guard::guarded;
use super::limits::{MAX_MODEL_BYTES, MAX_TEXTURE_SIDE};
use super::textures::{self, is_unfinished_jpeg};
use super::{Result, input};
use crate::color::linear_from_srgb;
use crate::{Error, Picture};

/// Room for three of the largest renders side by side, as a comparison's sheet has them.
const MAX_SIDE: u32 = 4 * MAX_TEXTURE_SIDE;
/// Those of the largest render.
const MAX_PIXELS: u64 = (MAX_TEXTURE_SIDE as u64).pow(2);

pub struct ImageFile {
    pub rgb: Rgb32FImage,
    /// Whether the file held linear values of any size. If not, they are its whole numbers scaled to 0..1.
    pub is_hdr: bool,
    pub noise: Option<f32>,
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
            Ok(ImageFile { rgb: radiance::read(&bytes, check)?, is_hdr: true, noise: None })
        }
        Ok(ImageFormat::OpenExr) => openexr::read(&bytes, check),
        Ok(ImageFormat::Jpeg) if is_unfinished_jpeg(&bytes) => Err(damaged("it is cut off")),
        Ok(format) if format.reading_enabled() => {
            let size = ImageReader::with_format(Cursor::new(&bytes), format)
                .into_dimensions()
                .map_err(damaged)?
                .into();
            check(size)?;
            Ok(ImageFile {
                rgb: textures::decode(&bytes, format, size).map_err(damaged)?.into_rgb32f(),
                is_hdr: false,
                noise: None,
            })
        }
        _ => Err("it is not HDR, EXR, PNG, JPEG, WebP or BMP".into()),
    })
}

impl Picture {
    /// Reads an EXR or a Radiance HDR as it is, or a PNG, JPEG, WebP or BMP decoded from sRGB.
    pub fn load(path: impl AsRef<Path>) -> crate::Result<Self> {
        let path = path.as_ref();
        let ImageFile { rgb, is_hdr, noise } =
            read(path, |_| Ok(())).map_err(|cause| Error::file(path, cause))?;
        let decode = |pixel: Vec3| if is_hdr { pixel } else { pixel.map(linear_from_srgb) };
        let pixels = rgb.pixels().map(|pixel| decode(Vec3::from(pixel.0))).collect();
        Ok(Self::new(rgb.dimensions().into(), pixels, is_hdr).with_noise(noise))
    }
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
