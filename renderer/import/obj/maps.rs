//! Makes the textures that MTL materials ask for, each once.

use std::path::{Path, PathBuf};

use glam::UVec2;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Result;
use super::library::Library;
use super::mtl::{Channel, Entry, Map};
use super::texels::{Coverage, Texels};
use super::text::{Examples, quoted};
use crate::import::input;
use crate::import::limits::{self, MAX_MODEL_BYTES, TEXTURE_BUDGET_BYTES};
use crate::import::textures::{self, Encoded, Sampling};
use crate::scene::texture::{SCALED_DOWN, halvings_to_fit};
use crate::scene::{SceneBuilder, Texture, TextureId, Wrap};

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
    /// Normals, or heights to make them from, and the bits of its `-bm`.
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
pub struct Maps {
    images: Vec<Encoded<'static>>,
    file_bytes: u64,
    /// `None` for a kind of image that is not read.
    by_path: FxHashMap<PathBuf, Option<usize>>,
    /// Each way in which one of the images is read, with its number.
    uses: FxHashMap<(usize, Sampling), usize>,
    recipes: FxHashMap<Recipe, usize>,
    missing: Examples,
    foreign: Examples,
}

impl Maps {
    /// `None`, and a warning in the end, if the image is missing or of a kind that is not read.
    pub fn source(
        &mut self,
        library: &Library,
        entry: &Entry,
        map: &Map,
        srgb: bool,
    ) -> Result<Option<ImageUse>> {
        let place = library.place(entry, map);
        let Some(path) = library.image(entry, map).map_err(|cause| format!("{place}: {cause}"))? else {
            self.missing.add(&map.file);
            return Ok(None);
        };
        if !self.by_path.contains_key(&path) {
            let image = self.read(&path, &place)?;
            self.by_path.insert(path.clone(), image);
        }
        let Some(image) = self.by_path[&path] else {
            self.foreign.add(&map.file);
            return Ok(None);
        };
        let wrap = [if map.is_clamped { Wrap::Clamp } else { Wrap::Repeat }; 2];
        let decoded = number(&mut self.uses, (image, Sampling { srgb, wrap, is_blocky: false }));
        Ok(Some(ImageUse { decoded, channel: map.channel }))
    }

    fn read(&mut self, path: &Path, place: &str) -> Result<Option<usize>> {
        let label =
            format!("{place}: image {}", quoted(&path.file_name().unwrap_or_default().to_string_lossy()));
        let bytes = input::read(path, MAX_MODEL_BYTES - self.file_bytes)
            .map_err(|cause| format!("{label}: {cause}"))?;
        self.file_bytes += bytes.len() as u64;
        let Some(image) = Encoded::new(&label, bytes.into())? else { return Ok(None) };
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
            scene.warn(format!("image {list} is not PNG, JPEG, WebP, TGA or BMP; a plain one stands in"));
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

fn follow<'a>(recipe: Recipe, size: UVec2, image: impl Fn(ImageUse) -> &'a Texture) -> Texture {
    let texels = |source: ImageUse| Texels::of(image(source), size);
    let channel = |source: ImageUse| source.channel.unwrap_or(Channel::Luminance);
    let is_clamped = recipe.sources().any(|source| image(source).wrap[0] == Wrap::Clamp);
    let wrap = [if is_clamped { Wrap::Clamp } else { Wrap::Repeat }; 2];
    let made = match recipe {
        Recipe::Bumps(source, strength) if !texels(source).holds_normals() => {
            texels(source).normals_from_heights(channel(source), f32::from_bits(strength), is_clamped)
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
