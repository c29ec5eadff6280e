//! Makes the textures that MTL and FBX materials ask for, each once.

use std::borrow::Cow;
use std::path::PathBuf;

use glam::{Affine2, UVec2, Vec2};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::examples::{Examples, quoted};
use super::limits::{self, MAX_MODEL_BYTES, TEXTURE_BUDGET_BYTES};
use super::texels::{Channel, Coverage, Texels};
use super::textures::{self, Encoded, Sampling};
use super::{Result, input};
use crate::scene::texture::{SCALED_DOWN, halvings_to_fit};
use crate::scene::{Alpha, SceneBuilder, Texture, TextureId, Wrap};

/// The V of OBJ and FBX runs up the image, and ours down. It is its own inverse.
pub const FLIP_V: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
const CUTOUT_ALPHA: f32 = 0.5;

/// Where an image's bytes are.
#[derive(Clone)]
pub enum Origin<'a> {
    File(PathBuf),
    Embedded(&'a [u8]),
}

/// An [`Origin`] that is cheap to compare: embedded bytes go by their address.
#[derive(PartialEq, Eq, Hash)]
enum OriginKey {
    File(PathBuf),
    Embedded(usize),
}

/// An image as a material names it.
pub struct Request<'a, 'b> {
    /// `None` if it is missing.
    pub origin: Option<Origin<'a>>,
    pub name: &'b str,
    /// What names it, to go before a problem with it.
    pub place: &'b str,
    pub sampling: Sampling,
    pub channel: Option<Channel>,
}

/// An image that is there and can be read, and how one map uses it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImageUse {
    /// In [`Maps::uses`].
    decoded: usize,
    channel: Option<Channel>,
}

/// How a texture is made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Recipe {
    Plain(ImageUse),
    Cutout {
        color: Option<ImageUse>,
        alpha: ImageUse,
    },
    /// It has one of the two at least.
    Surface {
        roughness: Option<ImageUse>,
        metallic: Option<ImageUse>,
    },
    /// Normals, or heights to make them from, and the bits of their strength.
    Bumps(ImageUse, u32),
}

impl Recipe {
    fn sources(self) -> impl Iterator<Item = ImageUse> {
        let sources = match self {
            Self::Plain(source) | Self::Bumps(source, _) => [Some(source), None],
            Self::Cutout { color, alpha } => [color, Some(alpha)],
            Self::Surface { roughness, metallic } => [roughness, metallic],
        };
        sources.into_iter().flatten()
    }
}

#[derive(Default)]
pub struct Maps<'a> {
    images: Vec<Encoded<'a>>,
    file_bytes: u64,
    /// `None` for a kind of image that is not read.
    by_origin: FxHashMap<OriginKey, Option<usize>>,
    /// Each way in which one of the images is read, with its number.
    uses: FxHashMap<(usize, Sampling), usize>,
    recipes: FxHashMap<Recipe, usize>,
    missing: Examples,
    foreign: Examples,
}

impl<'a> Maps<'a> {
    /// `None`, and a warning in the end, if the image is missing or of a kind that is not read.
    pub fn source(&mut self, request: Request<'a, '_>) -> Result<Option<ImageUse>> {
        let Request { origin, name, place, sampling, channel } = request;
        let key = match &origin {
            Some(Origin::File(path)) => OriginKey::File(path.clone()),
            Some(Origin::Embedded(bytes)) => OriginKey::Embedded(bytes.as_ptr().addr()),
            None => {
                self.missing.add(name);
                return Ok(None);
            }
        };
        let image = match (self.by_origin.get(&key), origin) {
            (None, Some(origin)) => self.read(origin, name, place)?,
            (known, _) => known.copied().flatten(),
        };
        self.by_origin.insert(key, image);
        if image.is_none() {
            self.foreign.add(name);
        }
        Ok(image.map(|image| ImageUse { decoded: number(&mut self.uses, (image, sampling)), channel }))
    }

    fn read(&mut self, origin: Origin<'a>, name: &str, place: &str) -> Result<Option<usize>> {
        let label = |name: &str| format!("{place}: image {}", quoted(name));
        let (label, bytes) = match origin {
            Origin::Embedded(bytes) => (label(input::last_part(name)), Cow::Borrowed(bytes)),
            Origin::File(path) => {
                let label = label(&path.file_name().unwrap_or_default().to_string_lossy());
                let bytes = input::read(&path, MAX_MODEL_BYTES - self.file_bytes)
                    .map_err(|cause| format!("{label}: {cause}"))?;
                self.file_bytes += bytes.len() as u64;
                (label, bytes.into())
            }
        };
        let Some(image) = Encoded::new(&label, bytes)? else { return Ok(None) };
        self.images.push(image);
        Ok(Some(self.images.len() - 1))
    }

    /// Its index in what [`Maps::make`] returns.
    pub fn order(&mut self, recipe: Recipe) -> usize {
        number(&mut self.recipes, recipe)
    }

    pub fn make(self, scene: &mut SceneBuilder) -> Result<Vec<(TextureId, Coverage)>> {
        if let Some(list) = self.missing.list() {
            scene.warn(format!("image {list} is missing; a plain one stands in"));
        }
        if let Some(list) = self.foreign.list() {
            scene.warn(format!("image {list} is not {}; a plain one stands in", textures::FORMATS));
        }
        // Not every image is a texture as it stands, so they are decoded into a scene of their own.
        let mut decoded = SceneBuilder::default();
        let uses = in_order(self.uses).into_iter().map(|(image, sampling)| (&self.images[image], sampling));
        let ids = textures::add_all(&Vec::from_iter(uses), &mut decoded)?;
        let image = |source: ImageUse| &decoded.textures[ids[source.decoded].0 as usize];

        let recipes = in_order(self.recipes);
        let size =
            |recipe: &Recipe| recipe.sources().map(|source| image(source).size).fold(UVec2::ONE, UVec2::max);
        limits::TEXTURE_BYTES
            .check(recipes.iter().map(|recipe| 4 * u64::from(size(recipe).element_product())).sum::<u64>())?;
        let halvings = halvings_to_fit(recipes.iter().map(size), TEXTURE_BUDGET_BYTES);
        if !decoded.warnings.is_empty() || halvings.iter().any(|&count| count > 0) {
            scene.warn(SCALED_DOWN);
        }
        let made = recipes.par_iter().zip(halvings).with_max_len(1).map(|(recipe, halvings)| {
            let texture = follow(*recipe, (size(recipe) >> halvings as u32).max(UVec2::ONE), image);
            let coverage = Texels::of(&texture, texture.size).coverage();
            (texture, coverage)
        });
        Ok(made
            .collect::<Vec<_>>()
            .into_iter()
            .map(|(texture, coverage)| (scene.texture(texture), coverage))
            .collect())
    }
}

/// For a format that does not say. `coverage` is that of the base colour's texture.
pub fn alpha_mode(opacity: f32, coverage: Coverage, has_opacity_map: bool) -> Alpha {
    match coverage {
        _ if opacity < 1.0 => Alpha::Blend,
        Coverage::Cutout => Alpha::Mask(CUTOUT_ALPHA),
        // A colour image's alpha may be anything, such as gloss, unless it looks like a cutout.
        Coverage::Partial if has_opacity_map => Alpha::Blend,
        Coverage::Partial | Coverage::Full => Alpha::Opaque,
    }
}

fn follow<'a>(recipe: Recipe, size: UVec2, image: impl Fn(ImageUse) -> &'a Texture) -> Texture {
    let texels = |source: ImageUse| Texels::of(image(source), size);
    let channel = |source: ImageUse| source.channel.unwrap_or(Channel::Luminance);
    let clamps = |axis: usize| recipe.sources().any(|source| image(source).wrap[axis] == Wrap::Clamp);
    let wrap = [0, 1].map(|axis| if clamps(axis) { Wrap::Clamp } else { Wrap::Repeat });
    let made = match recipe {
        Recipe::Bumps(source, strength) if !texels(source).holds_normals() => {
            texels(source).normals_from_heights(channel(source), f32::from_bits(strength), clamps(0))
        }
        Recipe::Bumps(source, strength) if f32::from_bits(strength) != 1.0 => {
            texels(source).tilted(f32::from_bits(strength))
        }
        Recipe::Plain(source) | Recipe::Bumps(source, _) => {
            let mut texture = image(source).clone();
            texture.shrink(Texels::mip_for(&texture, size));
            return texture;
        }
        Recipe::Cutout { color, alpha } => {
            let mask = texels(alpha);
            let channel = alpha.channel.unwrap_or_else(|| mask.opacity_channel());
            color.map_or_else(Texels::white, texels).with_channel(3, &mask, channel)
        }
        Recipe::Surface { roughness, metallic } => {
            let given =
                [(1, roughness), (2, metallic)].into_iter().filter_map(|(at, source)| Some((at, source?)));
            given.fold(Texels::white(), |made, (at, source)| {
                made.with_channel(at, &texels(source), channel(source))
            })
        }
    };
    Texture::new(made.size, made.rgba.into_owned(), matches!(recipe, Recipe::Cutout { .. }), wrap)
}

/// Numbers keys from 0 as they first turn up.
fn number<K: Eq + std::hash::Hash>(numbers: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

fn in_order<K>(numbers: FxHashMap<K, usize>) -> Vec<K> {
    let mut keys = Vec::from_iter(numbers);
    keys.sort_by_key(|(_, number)| *number);
    keys.into_iter().map(|(key, _)| key).collect()
}
