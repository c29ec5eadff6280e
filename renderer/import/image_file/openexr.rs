//! Finds the picture among the parts, layers and channels of an OpenEXR file, and reads it.

use std::collections::BTreeMap;
use std::io::Cursor;

use exr::block::UncompressedBlock;
use exr::block::chunk::{Chunk, CompressedBlock};
use exr::block::lines::LineRef;
use exr::block::reader::ChunksReader;
use exr::compression::Compression;
use exr::math::Vec2;
use exr::meta::MetaData;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use glam::{I64Vec2, UVec2};
use half::f16;
use image::Rgb32FImage;

use super::ImageFile;
use super::{Result, check_size, damaged};
use crate::error::shortened;
use crate::picture::NOISE_ATTRIBUTE;

/// A block is unpacked with all its channels. This is 256 rows of the widest render, with 64 of them.
const MAX_BLOCK_BYTES: usize = 1 << 30;

pub fn read(file: &[u8], check: impl Fn(UVec2) -> Result<()>) -> Result<ImageFile> {
    let reader = exr::block::read(Cursor::new(file), false).map_err(refusal)?;
    let layer = main_layer(reader.headers())?;
    let header = reader.headers()[layer.part].clone();
    let (display, data) = (header.shared_attributes.display_window, header.data_window());
    let [size, data_size] = [display, data].map(|window| vector(window.size).as_uvec2());
    check(size)?;
    if check_size(data_size).is_err() || header.max_block_byte_size() > MAX_BLOCK_BYTES {
        let (UVec2 { x, y }, channels) = (data_size, header.channels.list.len());
        return Err(format!("its data window is too large, with {x}x{y} pixels of {channels} channels"));
    }

    // The picture is the display window, which is black where the data window leaves it out.
    let [display_start, data_start] =
        [display, data].map(|it| I64Vec2::new(it.position.0.into(), it.position.1.into()));
    let mut image = Rgb32FImage::new(size.x, size.y);
    let chunks = reader.filter_chunks(false, |_, tile, block| {
        block.layer == layer.part && tile.is_largest_resolution_level()
    });
    let mut chunks = chunks.map_err(refusal)?;
    while let Some(chunk) = chunks.next() {
        let block = chunk.and_then(|chunk| unpack(chunk, layer.part, chunks.meta_data())).map_err(refusal)?;
        for line in
            block.lines(&header.channels).filter(|line| layer.channels.contains(&line.location.channel))
        {
            let (channel, start) =
                (line.location.channel, data_start - display_start + vector(line.location.position));
            let samples = samples(&line, header.channels.list[channel].sample_type).map_err(refusal)?;
            for (x, sample) in (start.x..).zip(samples) {
                let place = u32::try_from(x).ok().zip(u32::try_from(start.y).ok());
                let Some(pixel) = place.and_then(|(x, y)| image.get_pixel_mut_checked(x, y)) else {
                    continue;
                };
                (0..3).filter(|&at| layer.channels[at] == channel).for_each(|at| pixel[at] = sample);
            }
        }
    }
    let noise =
        header.own_attributes.other.get(NOISE_ATTRIBUTE.as_bytes()).and_then(|value| value.to_f32().ok());
    Ok(ImageFile {
        rgb: image,
        is_hdr: true,
        noise: noise.filter(|noise| (0.0..f32::INFINITY).contains(noise)),
    })
}

fn unpack(chunk: Chunk, part: usize, file: &MetaData) -> exr::error::Result<UncompressedBlock> {
    /// The 64-bit numbers that a DWA block starts with: a version, and then sizes.
    const DWA_COUNTERS: usize = 10;
    let invalid = |what: &'static str| Err(exr::error::Error::Invalid(what.into()));
    let packed = match &chunk.compressed_block {
        _ if chunk.layer_index != part => return invalid("part of a block"),
        CompressedBlock::ScanLine(block) => &block.compressed_pixels_le,
        CompressedBlock::Tile(block) => &block.compressed_pixels_le,
        _ => return invalid("kind of block"),
    };
    // The decoder would allocate those sizes on trust. A block that would not shrink is stored as it is.
    let header = &file.headers[part];
    let window = header
        .get_absolute_block_pixel_coordinates(header.get_block_data_indices(&chunk.compressed_block)?)?;
    let is_dwa = matches!(header.compression, Compression::DWAA(_) | Compression::DWAB(_))
        && packed.len() != window.size.area() * header.channels.bytes_per_pixel;
    let mut counters = packed.as_chunks().0.iter().take(DWA_COUNTERS).copied().map(u64::from_le_bytes);
    if is_dwa && counters.any(|count| count > MAX_BLOCK_BYTES as u64) {
        return invalid("size in a DWA block");
    }
    UncompressedBlock::decompress_chunk(chunk, file, false)
}

fn samples(line: &LineRef, kind: SampleType) -> exr::error::Result<Vec<f32>> {
    match kind {
        SampleType::F16 => line.read_samples().map(|sample| sample.map(f16::to_f32)).collect(),
        SampleType::F32 => line.read_samples().collect(),
        SampleType::U32 => line.read_samples::<u32>().map(|sample| Ok(sample? as f32)).collect(),
    }
}

fn vector(pair: Vec2<usize>) -> I64Vec2 {
    I64Vec2::new(pair.0 as i64, pair.1 as i64)
}

fn refusal(error: exr::error::Error) -> String {
    match error {
        exr::error::Error::NotSupported(what) => {
            format!("this kind of EXR is not read ({what}); save it as plain RGB")
        }
        error => damaged(error),
    }
}

/// Channels that make a picture together.
struct Layer {
    part: usize,
    /// What the channels' names have before their last dot.
    name: String,
    /// Those for red, green and blue. A grey layer has the same one for all.
    channels: [usize; 3],
}

impl Layer {
    /// The least is the likeliest to be the picture, and not one pass of it.
    fn rank(&self) -> (u8, bool) {
        let name = self.name.to_lowercase();
        let by_name = match name.rsplit('.').next() {
            _ if name.is_empty() => 0,
            // What Blender's compositor has made of the view layers.
            _ if name == "composite.combined" => 1,
            Some("combined" | "beauty" | "rgba" | "rgb") => 2,
            _ => 3,
        };
        (by_name, self.channels[0] == self.channels[1])
    }
}

fn main_layer(headers: &[Header]) -> Result<Layer> {
    let flat = headers.iter().enumerate().filter(|(_, header)| !header.deep);
    let mut layers = Vec::from_iter(flat.flat_map(|(part, header)| layers_of(part, header)));
    let best = layers.iter().map(Layer::rank).min();
    layers.retain(|layer| Some(layer.rank()) == best);
    match &layers[..] {
        [] => {
            let names = headers.iter().flat_map(|header| &header.channels.list).map(|it| it.name.to_string());
            Err(format!("it has no channels R, G and B, nor a grey Y, but {}", listed(names)))
        }
        // Of parts whose channels are plain R, G and B, the first is the picture by convention.
        [first, _, ..] if !first.name.is_empty() => Err(format!(
            "any of its layers {} could be the picture; save one alone",
            listed(layers.into_iter().map(|layer| layer.name))
        )),
        _ => Ok(layers.swap_remove(0)),
    }
}

fn layers_of(part: usize, header: &Header) -> impl Iterator<Item = Layer> {
    let mut groups = BTreeMap::<String, BTreeMap<String, usize>>::new();
    for (index, channel) in header.channels.list.iter().enumerate() {
        let name = channel.name.to_string();
        let (layer, own) = name.rsplit_once('.').unwrap_or(("", &name));
        groups.entry(layer.into()).or_default().insert(own.to_lowercase(), index);
    }
    groups.into_iter().filter_map(move |(name, group)| {
        let all = |[r, g, b]: [&str; 3]| Some([*group.get(r)?, *group.get(g)?, *group.get(b)?]);
        // Beside these, `Y` is a part of a vector or of a colour.
        let is_grey = ["x", "ry", "by"].iter().all(|other| !group.contains_key(*other));
        let grey = all(["y"; 3]).filter(|_| is_grey);
        Some(Layer { part, name, channels: all(["r", "g", "b"]).or(all(["red", "green", "blue"])).or(grey)? })
    })
}

fn listed(names: impl Iterator<Item = String>) -> String {
    shortened(&Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", "))
}
