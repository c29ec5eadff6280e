//! Decodes the glTF textures that are in use, in parallel.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use image::{ImageFormat, ImageReader};
use rayon::prelude::*;

use super::container::Container;
use super::{Result, item};
use crate::scene::limits::{self, MAX_MODEL_BYTES, MAX_TEXTURE_SIDE};
use crate::scene::{SceneBuilder, Texture, TextureId, Wrap};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub texture: usize,
    pub srgb: bool,
}

/// What makes a decoded texture distinct. Exporters often make a texture per material from one image.
#[derive(Clone, Copy, PartialEq)]
struct Variant {
    image: usize,
    srgb: bool,
    wrap: [Wrap; 2],
}

/// An image whose header has been checked.
struct Encoded<'a> {
    label: String,
    bytes: Cow<'a, [u8]>,
    format: ImageFormat,
    decoded_bytes: u64,
}

/// Adds the requested textures. One that is missing gets a warning and `None`.
pub fn add_all(
    container: &Container,
    requests: BTreeSet<Request>,
    scene: &mut SceneBuilder,
) -> Result<BTreeMap<Request, Option<TextureId>>> {
    let mut images: BTreeMap<usize, Option<Encoded>> = BTreeMap::new();
    let (mut variants, mut chosen, mut total_bytes) = (Vec::new(), Vec::new(), 0);
    for request in requests {
        let Some(variant) = variant(container, request)? else {
            scene
                .warn(format!("texture {} has no PNG or JPEG image; a plain one stands in", request.texture));
            chosen.push((request, None));
            continue;
        };
        if let std::collections::btree_map::Entry::Vacant(entry) = images.entry(variant.image) {
            entry.insert(fetch(container, variant.image, scene)?);
        }
        if let Some(image) = images[&variant.image].as_ref().filter(|_| !variants.contains(&variant)) {
            total_bytes += image.decoded_bytes;
            limits::check_texture_bytes(total_bytes)?;
            variants.push(variant);
        }
        chosen.push((request, variants.iter().position(|known| *known == variant)));
    }
    let decoded: Vec<_> = (variants.par_iter().with_max_len(1))
        .filter_map(|variant| Some(decode(images[&variant.image].as_ref()?, variant)))
        .collect();
    let ids = decoded.into_iter().map(|texture| Ok(scene.texture(texture?))).collect::<Result<Vec<_>>>()?;
    Ok(chosen.into_iter().map(|(request, index)| (request, index.map(|index| ids[index]))).collect())
}

fn variant(container: &Container, request: Request) -> Result<Option<Variant>> {
    const CLAMP_TO_EDGE: u32 = 33071;
    const MIRRORED_REPEAT: u32 = 33648;
    let texture = item(&container.document.textures, request.texture, "texture")?;
    let sampler = texture.sampler.map(|at| item(&container.document.samplers, at, "sampler")).transpose()?;
    let wrap = sampler.map_or([None; 2], |sampler| [sampler.wrap_s, sampler.wrap_t]).map(|code| match code {
        Some(CLAMP_TO_EDGE) => Wrap::Clamp,
        Some(MIRRORED_REPEAT) => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    Ok(texture.source.map(|image| Variant { image, srgb: request.srgb, wrap }))
}

fn fetch<'a>(
    container: &'a Container,
    index: usize,
    scene: &mut SceneBuilder,
) -> Result<Option<Encoded<'a>>> {
    let image = item(&container.document.images, index, "image")?;
    let label = match image.uri.as_ref().filter(|uri| !uri.starts_with("data:")) {
        Some(file) => format!("image `{file}`"),
        None => format!("image {index}"),
    };
    let bytes = match (&image.uri, image.buffer_view) {
        (Some(uri), _) => container.fetch(uri, MAX_MODEL_BYTES)?.map(Cow::Owned),
        (None, Some(view)) => Some(Cow::Borrowed(container.view(view)?.0)),
        (None, None) => None,
    };
    let Some(bytes) = bytes else {
        scene.warn(format!("{label} is missing; a plain one stands in"));
        return Ok(None);
    };
    let Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) = image::guess_format(&bytes) else {
        scene.warn(format!("{label} is neither PNG nor JPEG; a plain one stands in"));
        return Ok(None);
    };
    let header = ImageReader::with_format(Cursor::new(&*bytes), format).into_dimensions();
    let (width, height) = header.map_err(|cause| format!("{label} is damaged: {cause}"))?;
    if width.min(height) == 0 || width.max(height) > MAX_TEXTURE_SIDE {
        return Err(format!("{label} is {width}x{height}; each side must be from 1 to {MAX_TEXTURE_SIDE}"));
    }
    Ok(Some(Encoded { label, bytes, format, decoded_bytes: 4 * u64::from(width) * u64::from(height) }))
}

fn decode(image: &Encoded, variant: &Variant) -> Result<Texture> {
    /// Room for a decoder's own buffers and an image's metadata.
    const WORKSPACE_BYTES: u64 = 64 << 20;
    let mut reader = ImageReader::with_format(Cursor::new(&*image.bytes), image.format);
    let mut limits = image::Limits::default();
    // A PNG may have 16 bits a channel.
    limits.max_alloc = Some(2 * image.decoded_bytes + WORKSPACE_BYTES);
    reader.limits(limits);
    let pixels =
        reader.decode().map_err(|cause| format!("{} is damaged: {cause}", image.label))?.into_rgba8();
    let size = pixels.dimensions().into();
    let texels = bytemuck::try_cast_vec(pixels.into_raw())
        .unwrap_or_else(|(_, bytes): (_, Vec<u8>)| bytes.as_chunks().0.to_vec());
    Ok(Texture::new(size, texels, variant.srgb, variant.wrap))
}
