//! Decodes image files into textures, within the memory budget. Errors name the image.

use std::borrow::Cow;
use std::io::Cursor;

use glam::UVec2;
use image::{ImageFormat, ImageReader};
use rayon::prelude::*;

use super::guard::guarded;
use super::limits::{self, MAX_TEXTURE_SIDE, TEXTURE_BUDGET_BYTES};
use super::{Result, dds};
use crate::scene::texture::{SCALED_DOWN, halvings_to_fit};
use crate::scene::{SceneBuilder, Texture, TextureId, Wrap};

/// Those that are read, as a message lists them.
pub const FORMATS: &str = "PNG, JPEG, WebP, TGA, BMP, KTX2 with Basis or a common kind of DDS";
const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb\r\n\x1a\n";
/// Images are decoded at full size before they are scaled down, so only this much of them at a time.
const BATCH_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy)]
enum Format {
    Plain(ImageFormat),
    Basis,
    Dds,
}

/// An image whose header has been checked.
pub struct Encoded<'a> {
    label: String,
    bytes: Cow<'a, [u8]>,
    format: Format,
    size: UVec2,
}

/// How a texture reads its image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub srgb: bool,
    pub wrap: [Wrap; 2],
    /// As [`Texture::is_blocky`].
    pub is_blocky: bool,
}

impl<'a> Encoded<'a> {
    /// `label` stands for it in messages, as in "image `wall.png`". `None` if its format is not one that is read.
    pub fn new(label: &str, bytes: Cow<'a, [u8]>) -> Result<Option<Self>> {
        let Some(format) = format_of(label, &bytes) else { return Ok(None) };
        let size = guarded(|| match format {
            Format::Basis => basis_size(&bytes),
            Format::Dds => dds::size(&bytes),
            Format::Plain(ImageFormat::Jpeg) if is_unfinished_jpeg(&bytes) => Err("it is cut off".into()),
            Format::Plain(format) => {
                let header = ImageReader::with_format(Cursor::new(&*bytes), format).into_dimensions();
                header.map(UVec2::from).map_err(|cause| cause.to_string())
            }
        });
        let size = size.map_err(|cause| format!("{label} is damaged: {cause}"))?;
        if size.min_element() == 0 || size.max_element() > MAX_TEXTURE_SIDE {
            let UVec2 { x: width, y: height } = size;
            return Err(format!(
                "{label} is {width}x{height}; each side must be from 1 to {MAX_TEXTURE_SIDE}"
            ));
        }
        Ok(Some(Self { label: label.into(), bytes, format, size }))
    }

    fn decoded_bytes(&self) -> u64 {
        4 * self.size.as_u64vec2().element_product()
    }

    pub fn texture(&self, Sampling { srgb, wrap, is_blocky }: Sampling, halvings: usize) -> Result<Texture> {
        let bytes =
            guarded(|| self.rgba()).and_then(|bytes| match bytes.len() as u64 == self.decoded_bytes() {
                true => Ok(bytes),
                false => Err("its pixels are not of the size that its header gives".into()),
            });
        let bytes = bytes.map_err(|cause| format!("{} is damaged: {cause}", self.label))?;
        let texels = bytemuck::try_cast_vec(bytes)
            .unwrap_or_else(|(_, bytes): (_, Vec<u8>)| bytes.as_chunks().0.to_vec());
        let mut texture = Texture::new(self.size, texels, srgb, wrap);
        texture.basis = matches!(self.format, Format::Basis).then(|| self.bytes[..].into());
        texture.shrink(halvings);
        Ok(if is_blocky { texture.blocky() } else { texture })
    }

    fn rgba(&self) -> Result<Vec<u8>> {
        match self.format {
            Format::Plain(format) => decode(&self.bytes, format, self.size)
                .map(|image| image.into_rgba8().into_raw())
                .map_err(|cause| cause.to_string()),
            Format::Basis => basisu::Transcoder::new(&self.bytes)
                .and_then(|file| file.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE))
                .map_err(|_| "it is not sound ETC1S or UASTC data".into()),
            Format::Dds => dds::rgba(&self.bytes),
        }
    }
}

/// One level of a KTX2 file as BC7 blocks, if it has that level in this size.
pub fn bc7_of_basis(file: &[u8], level: u32, size: UVec2) -> Option<Vec<u8>> {
    /// Where the header lists the levels, in three long words each. The last is the length once unpacked.
    const LEVELS_START: usize = 80;
    let bytes = 16 * size.map(|side| side.div_ceil(4)).element_product() as usize;
    let unpacked = file
        .get(LEVELS_START + 24 * level as usize + 16..)?
        .first_chunk()
        .copied()
        .map(u64::from_le_bytes)?;
    let transcode = || {
        let file = basisu::Transcoder::new(file)
            .ok()
            .filter(|it| level < it.level_count() && unpacked <= bytes as u64);
        Ok(file.and_then(|file| {
            file.transcode(level, basisu::TargetFormat::Bc7Rgba, basisu::DecodeFlags::NONE).ok()
        }))
    };
    guarded(transcode).ok()?.filter(|blocks| blocks.len() == bytes)
}

/// Takes no more memory than an image of this size needs.
pub fn decode(bytes: &[u8], format: ImageFormat, size: UVec2) -> image::ImageResult<image::DynamicImage> {
    /// Room for a decoder's own buffers and an image's metadata.
    const WORKSPACE_BYTES: u64 = 64 << 20;
    let (mut reader, mut limits) =
        (ImageReader::with_format(Cursor::new(bytes), format), image::Limits::default());
    // A PNG may have four channels of 16 bits.
    limits.max_alloc = Some(WORKSPACE_BYTES + 8 * size.as_u64vec2().element_product());
    reader.limits(limits);
    reader.decode()
}

/// Decodes all of a model's textures in parallel, and adds them to the scene.
pub fn add_all(wanted: &[(&Encoded, Sampling)], scene: &mut SceneBuilder) -> Result<Vec<TextureId>> {
    limits::TEXTURE_BYTES.check(wanted.iter().map(|(image, _)| image.decoded_bytes()).sum::<u64>())?;
    let halvings = halvings_to_fit(wanted.iter().map(|(image, _)| image.size), TEXTURE_BUDGET_BYTES);
    if halvings.iter().any(|&count| count > 0) {
        scene.warn(SCALED_DOWN);
    }
    let mut ids = Vec::new();
    while ids.len() < wanted.len() {
        let (first, mut bytes) = (ids.len(), 0);
        let fits = |(image, _): &&(&Encoded, _)| {
            bytes += image.decoded_bytes();
            bytes <= BATCH_BYTES
        };
        let batch = first..first + wanted[first..].iter().take_while(fits).count().max(1);
        let decode = |at: usize| wanted[at].0.texture(wanted[at].1, halvings[at]);
        for texture in batch.into_par_iter().with_max_len(1).map(decode).collect::<Vec<_>>() {
            ids.push(scene.texture(texture?));
        }
    }
    Ok(ids)
}

/// By its contents, since names are often wrong. Only TGA has no mark to tell it by.
fn format_of(label: &str, bytes: &[u8]) -> Option<Format> {
    use ImageFormat::{Bmp, Jpeg, Png, Tga, WebP};
    if let Some(header) = bytes.strip_prefix(KTX2_MAGIC) {
        // A KTX2 file that names a Vulkan format holds that, and not Basis.
        return header.iter().take(4).all(|&byte| byte == 0).then_some(Format::Basis);
    }
    if dds::is_read(bytes) {
        return Some(Format::Dds);
    }
    match image::guess_format(bytes) {
        Ok(format @ (Png | Jpeg | WebP | Bmp)) => Some(Format::Plain(format)),
        _ => label.trim_end_matches('`').to_lowercase().ends_with(".tga").then_some(Format::Plain(Tga)),
    }
}

/// The decoder would fill in the rest with grey. Coded data holds no markers, so a whole file has one for
/// its end after the one that starts its first scan.
pub fn is_unfinished_jpeg(file: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    let mut rest = &file[2..];
    // Segments are stepped over, since one may hold a whole thumbnail.
    while let [0xff, marker, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        let length = if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
        rest = rest.get(length..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == END_OF_IMAGE)
}

/// Also checks the lengths that the transcoder would allocate on trust.
fn basis_size(file: &[u8]) -> Result<UVec2> {
    /// The header, and the first level's place in the file.
    const WORDS: usize = 26;
    const BYTES_PER_BLOCK: u128 = 16;
    let words =
        file.as_chunks::<4>().0.first_chunk::<WORDS>().ok_or("it is cut off")?.map(u32::from_le_bytes);
    let long = |at: usize| u128::from(words[at]) | u128::from(words[at + 1]) << 32;
    let (size, layers, faces) = (UVec2::new(words[5], words[6]), words[8], words[9]);
    if layers > 1 || faces > 1 {
        return Err("it is an array or a cube, not one picture".into());
    }
    if long(20) + long(22) > file.len() as u128 {
        return Err("it is cut off".into());
    }
    if long(24) > u128::from(size.x.div_ceil(4)) * u128::from(size.y.div_ceil(4)) * BYTES_PER_BLOCK {
        return Err(format!("it claims to unpack to {} bytes, more than its pixels take", long(24)));
    }
    Ok(size)
}
