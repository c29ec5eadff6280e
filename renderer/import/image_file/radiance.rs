//! Radiance's RGBE pictures. `image` unpacks the scanlines, but it takes one orientation only and applies no exposure.

use std::io::Read;

use glam::{UVec2, Vec3};
use image::codecs::hdr::HdrDecoder;
use image::{DynamicImage, ImageError, Rgb32FImage, imageops};

use super::{Result, damaged};
use crate::error::shortened;

/// The name of a program follows, most often `RADIANCE` or `RGBE`.
pub const MAGIC: &[u8] = b"#?";
/// A header lists the commands that made the picture, in a few hundred bytes.
const MAX_HEADER_BYTES: usize = 1 << 20;

pub fn read(file: &[u8], check: impl Fn(UVec2) -> Result<()>) -> Result<Rgb32FImage> {
    let (header, resolution, scanlines) = split(file).ok_or_else(|| damaged("its header has no end"))?;
    let [across, along] = Axis::pair(&resolution)
        .ok_or_else(|| damaged(format!("`{}` is not a resolution", shortened(&resolution))))?;
    let [x, y] = if along.is_x { [along, across] } else { [across, along] };
    check(UVec2::new(x.length, y.length))?;

    let as_stored = format!("{header}\n-Y {} +X {}\n", across.length, along.length);
    let decoder =
        HdrDecoder::new_nonstrict(as_stored.as_bytes().chain(scanlines)).map_err(|cause| match cause {
            ImageError::Unsupported(_) => "its FORMAT is not 32-bit_rle_rgbe; save it as RGB".into(),
            cause => damaged(cause),
        })?;
    let metadata = decoder.metadata();
    let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgb32f();
    if !along.is_x {
        image = Rgb32FImage::from_fn(x.length, y.length, |column, row| image[(row, column)]);
    }
    if !x.increases {
        imageops::flip_horizontal_in_place(&mut image);
    }
    if y.increases {
        imageops::flip_vertical_in_place(&mut image);
    }
    // EXPOSURE and COLORCORR say what the radiance was multiplied by. Some writers put 0 for nothing.
    let gain = metadata.exposure.unwrap_or(1.0) * metadata.color_correction.map_or(Vec3::ONE, Vec3::from);
    if gain.is_finite() && gain.min_element() > 0.0 {
        image.pixels_mut().for_each(|pixel| pixel.0 = (Vec3::from(pixel.0) / gain).into());
    }
    Ok(image)
}

/// The header's lines, the resolution after the empty line that ends them, and the rest.
fn split(file: &[u8]) -> Option<(String, String, &[u8])> {
    let (mut header, mut length) = (String::new(), 0);
    let mut lines =
        file[..file.len().min(MAX_HEADER_BYTES)].split_inclusive(|&byte| byte == b'\n').map(|line| {
            length += line.len();
            String::from_utf8_lossy(line.trim_ascii())
        });
    header.extend(lines.by_ref().take_while(|line| !line.is_empty()).map(|line| line + "\n"));
    let resolution = lines.next()?.into_owned();
    Some((header, resolution, &file[length..]))
}

/// Half of a resolution such as `-Y 512 +X 1024`. X runs to the right, and Y up.
#[derive(Clone, Copy)]
struct Axis {
    is_x: bool,
    increases: bool,
    length: u32,
}

impl Axis {
    /// The axis from one scanline to the next, and the one along each.
    fn pair(resolution: &str) -> Option<[Self; 2]> {
        let mut words = resolution.split_whitespace();
        let mut next = || {
            let &[sign @ (b'+' | b'-'), name @ (b'X' | b'Y')] = words.next()?.as_bytes() else { return None };
            Some(Self { is_x: name == b'X', increases: sign == b'+', length: words.next()?.parse().ok()? })
        };
        Some([next()?, next()?]).filter(|[across, along]| across.is_x != along.is_x)
    }
}
