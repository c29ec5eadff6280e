//! Textures on the device: block-compressed, and as large as it has room for.

use glam::UVec2;
use intel_tex_2::{RgSurface, RgbaSurface, bc5, bc7};
use rayon::prelude::*;

use crate::gpu::{Format, Graph, ImageDesc, Sampled, Sampler};
use crate::scene::texture::halvings_to_fit;
use crate::scene::{Slot, Texture, Wrap};
use crate::{Cache, Result, Scene, Settings};

/// Textures take at most one part in this many of a device's memory.
const MEMORY_PARTS: u64 = 2;
/// A smaller one is a palette or a ramp, in which every texel counts.
const MIN_COMPRESSED_SIDE: u32 = 64;
/// Part of every cache key. Raise it when the same texture would give other blocks.
const METHOD: u32 = 1;
const TOO_LARGE: &str =
    "the textures would take over half of the device's memory, so the largest are scaled down";

/// One for each of the scene's. It may call [`Graph::make_room`].
pub fn upload_all(
    graph: &mut Graph,
    scene: &Scene,
    settings: &Settings,
    cache: &Cache,
    warnings: &mut Vec<String>,
) -> Result<Vec<Sampled>> {
    let gpu = graph.gpu();
    let compresses =
        settings.compresses_textures.unwrap_or(!gpu.is_software()) && gpu.has_block_compression();
    // It counts four bytes a texel, and a block has one.
    let budget_bytes = gpu.memory_bytes() / MEMORY_PARTS * if compresses { 4 } else { 1 };
    let halvings = halvings_to_fit(scene.textures.iter().map(|texture| texture.size), budget_bytes);
    warnings.extend(halvings.iter().any(|&count| count > 0).then(|| TOO_LARGE.into()));
    let has_only_normals = has_only_normals(scene);
    let upload = |(index, texture): (usize, &Texture)| {
        let (name, first) = (format!("texture/{index}"), first_mip(graph, texture).max(halvings[index]));
        if !compresses || texture.is_blocky || texture.size.min_element() < MIN_COMPRESSED_SIDE {
            return upload(graph, &name, texture, plain_format(texture), &texture.mips[first..]);
        }
        let format = match texture.srgb {
            true => Format::BC7_SRGB_BLOCK,
            false if has_only_normals[index] && texture.basis.is_none() => Format::BC5_UNORM_BLOCK,
            false => Format::BC7_UNORM_BLOCK,
        };
        upload(
            graph,
            &name,
            texture,
            format,
            &blocks(texture, first, format == Format::BC5_UNORM_BLOCK, cache),
        )
    };
    scene.textures.iter().enumerate().map(upload).collect()
}

fn has_only_normals(scene: &Scene) -> Vec<bool> {
    let mut has_only_normals = vec![true; scene.textures.len()];
    for (material, slot) in scene.materials.iter().flat_map(|material| Slot::ALL.map(|slot| (material, slot)))
    {
        material
            .texture(slot)
            .into_iter()
            .for_each(|id| has_only_normals[id.0 as usize] &= slot == Slot::Normal);
    }
    has_only_normals
}

/// Whether [`upload_all`] gives the same for both.
pub fn are_alike(a: &Scene, b: &Scene) -> bool {
    a.textures.iter().map(|it| it.hash).eq(b.textures.iter().map(|it| it.hash))
        && has_only_normals(a) == has_only_normals(b)
}

/// As it is. It may call [`Graph::make_room`].
pub fn upload_texture(graph: &mut Graph, name: &str, texture: &Texture) -> Result<Sampled> {
    upload(graph, name, texture, plain_format(texture), &texture.mips[first_mip(graph, texture)..])
}

/// `mips` are the texture's last ones.
fn upload<T: bytemuck::Pod>(
    graph: &mut Graph,
    name: &str,
    texture: &Texture,
    format: Format,
    mips: &[Vec<T>],
) -> Result<Sampled> {
    let size = texture.mip_size(texture.mips.len() - mips.len());
    let desc = ImageDesc { mips: mips.len() as u32, ..ImageDesc::flat(format, size) };
    let wrap = texture.wrap.map(|wrap| (wrap != Wrap::Clamp, wrap == Wrap::Mirror));
    Ok(Sampled(graph.texture(name, desc, mips)?, Sampler::Material { wrap, is_blocky: texture.is_blocky }))
}

fn plain_format(texture: &Texture) -> Format {
    if texture.srgb { Format::R8G8B8A8_SRGB } else { Format::R8G8B8A8_UNORM }
}

/// The first that the device takes.
fn first_mip(graph: &Graph, texture: &Texture) -> usize {
    (0..texture.mips.len())
        .take_while(|&mip| texture.mip_size(mip).max_element() > graph.gpu().max_image_side())
        .count()
}

fn block_bytes(size: UVec2) -> usize {
    16 * size.map(|side| side.div_ceil(4)).element_product() as usize
}

/// The mips from `first` on, in BC5 or else BC7.
fn blocks(texture: &Texture, first: usize, is_bc5: bool, cache: &Cache) -> Vec<Vec<u8>> {
    let (mips, entry) =
        (first..texture.mips.len(), format!("textures/{METHOD}-{}-{first}-{is_bc5}", texture.hash));
    if let Some(bytes) = cache.get(&entry) {
        let mut rest = &bytes[..];
        let stored =
            mips.clone().map(|mip| Some(rest.split_off(..block_bytes(texture.mip_size(mip)))?.to_vec()));
        if let Some(stored) = stored.collect() {
            return stored;
        }
    }
    let make = |mip: usize| {
        let size = texture.mip_size(mip);
        let transcoded =
            texture.basis.as_ref().and_then(|file| crate::import::bc7_of_basis(file, mip as u32, size));
        transcoded.unwrap_or_else(|| encode(&texture.mips[mip], size, is_bc5))
    };
    let made: Vec<_> = mips.into_par_iter().map(make).collect();
    cache.put(&entry, &made.concat());
    made
}

/// The last row and column are repeated to fill their blocks.
fn encode(texels: &[[u8; 4]], size: UVec2, is_bc5: bool) -> Vec<u8> {
    let is_opaque = texels.iter().all(|texel| texel[3] == u8::MAX);
    let settings = if is_opaque { bc7::opaque_very_fast_settings() } else { bc7::alpha_very_fast_settings() };
    let (width, channels) = (size.x.next_multiple_of(4), if is_bc5 { 2 } else { 4 });
    let row_of_blocks = |top: u32| {
        let places = (top..top + 4)
            .flat_map(|y| (0..width).map(move |x| y.min(size.y - 1) * size.x + x.min(size.x - 1)));
        let data = &Vec::from_iter(places.flat_map(|at| &texels[at as usize][..channels]).copied());
        match is_bc5 {
            true => bc5::compress_blocks(&RgSurface { data, width, height: 4, stride: 2 * width }),
            false => {
                bc7::compress_blocks(&settings, &RgbaSurface { data, width, height: 4, stride: 4 * width })
            }
        }
    };
    (0..size.y.div_ceil(4)).into_par_iter().flat_map_iter(|row| row_of_blocks(4 * row)).collect()
}
