//! Reads an image back from the device as a picture.

use bytemuck::pod_collect_to_vec;
use glam::{UVec2, UVec3, Vec3};
use half::f16;

use crate::color::{linear_from_srgb, unpack_rgbe};
use crate::gpu::{Format, Graph, Image};
use crate::{Picture, Result};

/// `name` says how an image of integers is packed. `absolute` holds for every format but 8-bit colour.
pub fn read(graph: &mut Graph, image: &Image, name: &str, absolute: bool) -> Result<Picture> {
    let (desc, bytes) = (image.desc(), graph.read_back(image)?);
    let texels = bytes.chunks(bytes.len() / desc.size.element_product() as usize);
    let texels: Vec<Vec3> = match desc.format {
        Format::R8G8B8A8_UNORM => {
            texels.map(|texel| rgb(texel, |code| linear_from_srgb(f32::from(code) / 255.0))).collect()
        }
        Format::R16G16B16A16_SFLOAT => {
            pod_collect_to_vec(&bytes).chunks(4).map(|texel| rgb(texel, f16::to_f32)).collect()
        }
        Format::R32G32B32A32_SFLOAT => pod_collect_to_vec(&bytes).chunks(4).map(Vec3::from_slice).collect(),
        Format::D32_SFLOAT | Format::R32_SFLOAT => {
            pod_collect_to_vec(&bytes).into_iter().map(Vec3::splat).collect()
        }
        _ => texels.map(|texel| unpack(name, &pod_collect_to_vec(texel))).collect(),
    };
    let (size, pixels) = side_by_side(desc.size, texels);
    Ok(Picture::new(size, pixels, absolute && desc.format != Format::R8G8B8A8_UNORM))
}

fn rgb<T: Copy>(texel: &[T], value: impl Fn(T) -> f32) -> Vec3 {
    Vec3::new(value(texel[0]), value(texel[1]), value(texel[2]))
}

/// The most telling part of each packed image. `docs/profiling.md` lists them.
fn unpack(name: &str, words: &[u32]) -> Vec3 {
    let fields = |word: u32, width: u32| {
        (UVec3::new(word, word >> width, word.unbounded_shr(2 * width)) & ((1 << width) - 1)).as_vec3()
    };
    match name.rsplit('/').next().unwrap_or_default() {
        "cells" => fields(words[0], 2),
        "first_elements" | "listed" => Vec3::splat(words[0] as f32),
        "tiles" => fields(words[1], 16),
        "cost" => Vec3::new((words[0] & 255) as f32, (words[0] >> 8) as f32, 0.0),
        "surfaces" => (fields(words[0], 8) / 255.0).powf(2.0),
        "elements" => fields(words[2], 10) / 1023.0,
        "taps" | "scratch" | "diffuse" | "glossy" | "glossy_scratch" => unpack_rgbe(words[2]),
        "means" | "glossy_means" => {
            let shares = fields(words[1], 16).truncate() / 65535.0;
            shares.extend(1.0 - shares.element_sum()) * f32::from_bits(words[0])
        }
        _ => unpack_rgbe(words[0]),
    }
}

/// Lays a volume's slices out in rows.
fn side_by_side(size: UVec3, texels: Vec<Vec3>) -> (UVec2, Vec<Vec3>) {
    if size.z == 1 {
        return (size.truncate(), texels);
    }
    let columns = size.z.isqrt();
    let sheet = size.truncate() * UVec2::new(columns, size.z.div_ceil(columns));
    let mut pixels = vec![Vec3::ZERO; sheet.element_product() as usize];
    for (index, row) in (0..).zip(texels.chunks(size.x as usize)) {
        let (slice, y) = (index / size.y, index % size.y);
        let start = (slice / columns * size.y + y) * sheet.x + slice % columns * size.x;
        pixels[start as usize..][..row.len()].copy_from_slice(row);
    }
    (sheet, pixels)
}
