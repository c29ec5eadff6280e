//! Finds the images of the glTF textures that are in use.

use std::borrow::Cow;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::container::Container;
use super::{Result, item};
use crate::import::limits::{self, MAX_MODEL_BYTES};
use crate::import::source_files::FileRole;
use crate::import::textures::{self, Encoded, Sampling};
use crate::scene::{SceneBuilder, TextureId, Wrap};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub texture: usize,
    pub srgb: bool,
}

/// An image, or why there is none.
type Found<'a> = Result<Encoded<'a>, String>;

/// Adds the requested textures. One that is missing gets a warning and `None`.
pub fn add_all(
    container: &Container,
    requests: BTreeSet<Request>,
    scene: &mut SceneBuilder,
) -> Result<BTreeMap<Request, Option<TextureId>>> {
    limits::TEXTURES.check(requests.len())?;
    let (mut found, mut room_bytes) = (BTreeMap::new(), MAX_MODEL_BYTES);
    // Exporters often make a texture per material from one image.
    let (mut variants, mut places, mut chosen) = (Vec::new(), FxHashMap::default(), Vec::new());
    for request in requests {
        let sampling = sampling(container, request)?;
        let place = match pick_image(container, request.texture, &mut found, &mut room_bytes)? {
            Ok(image) => Some(*places.entry((image, sampling)).or_insert_with(|| {
                variants.push((image, sampling));
                variants.len() - 1
            })),
            Err(lack) => {
                scene.warn(format!("{lack}; a plain one stands in"));
                None
            }
        };
        chosen.push((request, place));
    }
    let wanted =
        variants.iter().filter_map(|(image, sampling)| Some((found[image].as_ref().ok()?, *sampling)));
    let ids = textures::add_all(&wanted.collect::<Vec<_>>(), scene)?;
    Ok(chosen.into_iter().map(|(request, place)| (request, place.map(|place| ids[place]))).collect())
}

fn sampling(container: &Container, request: Request) -> Result<Sampling> {
    const CLAMP_TO_EDGE: u32 = 33071;
    const MIRRORED_REPEAT: u32 = 33648;
    const NEAREST: u32 = 9728;
    let texture = item(&container.document.textures, request.texture, "texture")?;
    let sampler = texture.sampler.map(|at| item(&container.document.samplers, at, "sampler")).transpose()?;
    let wrap = sampler.map_or([None; 2], |sampler| [sampler.wrap_s, sampler.wrap_t]).map(|code| match code {
        Some(CLAMP_TO_EDGE) => Wrap::Clamp,
        Some(MIRRORED_REPEAT) => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    let is_blocky = sampler.is_some_and(|sampler| sampler.mag_filter == Some(NEAREST));
    Ok(Sampling { srgb: request.srgb, wrap, is_blocky })
}

/// The first of a texture's images that can be read, or why none can. An extension's comes before the fallback.
fn pick_image<'a>(
    container: &'a Container,
    index: usize,
    found: &mut BTreeMap<usize, Found<'a>>,
    room_bytes: &mut u64,
) -> Result<Result<usize, String>> {
    let texture = item(&container.document.textures, index, "texture")?;
    let mut lack = format!("texture {index} has no image");
    let sources = [texture.extensions.webp.source, texture.extensions.basis.source, texture.source];
    for image in sources.into_iter().flatten() {
        if let Entry::Vacant(entry) = found.entry(image) {
            entry.insert(fetch(container, image, room_bytes)?);
        }
        match &found[&image] {
            Ok(_) => return Ok(Ok(image)),
            Err(cause) => lack.clone_from(cause),
        }
    }
    Ok(Err(lack))
}

/// `room_bytes` is what is left for the files of all images, which may name the same one many times.
fn fetch<'a>(container: &'a Container, index: usize, room_bytes: &mut u64) -> Result<Found<'a>> {
    let image = item(&container.document.images, index, "image")?;
    let label = match image.uri.as_ref().filter(|uri| !uri.starts_with("data:")) {
        Some(file) => format!("image `{file}`"),
        None => format!("image {index}"),
    };
    let bytes = match (&image.uri, image.buffer_view) {
        (Some(uri), _) => {
            let bytes = container.fetch(uri, FileRole::Texture, *room_bytes)?;
            *room_bytes = room_bytes.saturating_sub(bytes.as_ref().map_or(0, Vec::len) as u64);
            bytes.map(Cow::Owned)
        }
        (None, Some(view)) => Some(Cow::Borrowed(container.view(view)?.0)),
        (None, None) => None,
    };
    let Some(bytes) = bytes else { return Ok(Err(format!("{label} is missing"))) };
    let encoded = Encoded::new(&label, bytes)?;
    Ok(encoded.ok_or_else(|| format!("{label} is not {}", textures::FORMATS)))
}
