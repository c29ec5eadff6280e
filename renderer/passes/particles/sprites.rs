//! The pictures on particles: generated puffs, and an atlas of the scene's own.

use std::f32::consts::TAU;

use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use crate::Result;
use crate::color::srgb_from_linear;
use crate::gpu::{Bind, Graph, shader_constants};
use crate::passes::finishes::upload_texture;
use crate::scene::particles::{Emitter, Look};
use crate::scene::{Texture, Wrap};

const DOT_LOOK: u32 = 0;
/// A dot that is drawn out into a ribbon.
const STREAK_LOOK: u32 = 1;
/// The first of each kind.
const PUFF_LOOK: u32 = 2;
const PICTURE_LOOK: u32 = PUFF_LOOK + PUFF_COUNT;
const PUFF_COUNT: u32 = 4;
/// In texels. Each atlas is one row of tiles.
const PUFF_SIDE: u32 = 128;
const PICTURE_SIDE: u32 = 256;
/// A puff is a heap of soft balls. For each size: how many, their radius, and how much one hides at its middle.
const BILLOWS: [(u32, f32, f32); 4] = [(1, 0.9, 0.45), (9, 0.42, 0.42), (40, 0.21, 0.26), (170, 0.1, 0.15)];
/// The slope of a puff's thickness at which its lit side is about 70% brighter than its middle.
const STEEP_SLOPE: f32 = 4.0;

shader_constants!(glsl:
    u32 = DOT_LOOK, u32 = STREAK_LOOK, u32 = PUFF_LOOK, u32 = PICTURE_LOOK, u32 = PUFF_COUNT, u32 = PUFF_SIDE,
);

/// `pictures` are all of the scene's.
pub fn code_of(emitter: &Emitter, pictures: &[&Texture]) -> u32 {
    match &emitter.look {
        Look::Picture(own) => {
            PICTURE_LOOK + pictures.iter().take_while(|picture| picture.hash != own.hash).count() as u32
        }
        _ if emitter.trail.is_some() => STREAK_LOOK,
        Look::Dot => DOT_LOOK,
        Look::Puff => PUFF_LOOK,
    }
}

#[derive(Default)]
pub struct Sprites {
    puffs: Option<Bind>,
    pictures: Bind,
    hashes: Vec<blake3::Hash>,
}

impl Sprites {
    pub fn bind(&mut self, graph: &mut Graph, pictures: &[&Texture]) -> Result<Bind> {
        let mut upload = |name, atlas: Texture| -> Result<Bind> {
            let (image, sampler) = upload_texture(graph, &format!("particles/{name}"), &atlas)?;
            Ok(Bind::new().sample(name, &image, sampler))
        };
        let hashes: Vec<_> = pictures.iter().map(|picture| picture.hash).collect();
        if hashes != self.hashes {
            self.pictures =
                if pictures.is_empty() { Bind::new() } else { upload("pictures", atlas_of(pictures))? };
            self.hashes = hashes;
        }
        let puffs = self.puffs.take().map_or_else(|| upload("puffs", puffs()), Ok)?;
        Ok(self.puffs.insert(puffs).clone().with(&self.pictures).define("HAS_PICTURES", !pictures.is_empty()))
    }
}

/// A row of tiles. `texel` gets a tile's number and a place on it from 0 to 1.
fn row_of(count: u32, side: u32, srgb: bool, texel: impl Fn(usize, Vec2) -> [f32; 4] + Sync) -> Texture {
    let size = UVec2::new(count * side, side);
    let texels = (0..size.element_product()).into_par_iter().map(|index| {
        let (x, y) = (index % size.x, index / size.x);
        let place = (UVec2::new(x % side, y).as_vec2() + 0.5) / side as f32;
        texel((x / side) as usize, place).map(|value| (value * 255.0).round() as u8)
    });
    Texture::new(size, texels.collect(), srgb, [Wrap::Clamp; 2])
}

/// Premultiplied.
fn atlas_of(pictures: &[&Texture]) -> Texture {
    let pictures: Vec<_> = pictures.iter().map(|picture| picture.premultiplied()).collect();
    row_of(pictures.len() as u32, PICTURE_SIDE, true, |tile, place| {
        let color = pictures[tile].sample(place, 1.0 / PICTURE_SIDE as f32);
        color.truncate().map(srgb_from_linear).extend(color.w).to_array()
    })
}

/// Red and green are the way that its surface faces, to the right and down. Alpha is its opacity.
fn puffs() -> Texture {
    let mut noise = blake3::Hasher::new().finalize_xof();
    let mut random = || {
        let mut bytes = [0; 2];
        noise.fill(&mut bytes);
        f32::from(u16::from_le_bytes(bytes)) / 65536.0
    };
    let mut heap = || -> Vec<(Vec2, f32, f32)> {
        let sizes =
            BILLOWS.into_iter().flat_map(|(count, radius, depth)| (0..count).map(move |_| (radius, depth)));
        let placed = |(radius, depth): (f32, f32)| {
            (Vec2::from_angle(TAU * random()) * random().powf(0.6) * (0.97 - radius), radius, depth)
        };
        sizes.map(placed).collect()
    };
    let heaps: Vec<_> = (0..PUFF_COUNT).map(|_| heap()).collect();
    row_of(PUFF_COUNT, PUFF_SIDE, false, |tile, place| {
        // The way in which it gets thinner, and the thickness.
        let of_ball = |&(centre, radius, depth): &(Vec2, f32, f32)| {
            let offset = (2.0 * place - 1.0 - centre) / radius;
            let inside = (1.0 - offset.length_squared()).max(0.0);
            (offset * (4.0 * inside / radius)).extend(inside * inside) * depth
        };
        let sum: Vec3 = heaps[tile].iter().map(of_ball).sum();
        let facing = sum.xy().extend(STEEP_SLOPE).normalize() * 0.5 + 0.5;
        [facing.x, facing.y, 0.0, 1.0 - (-sum.z).exp()]
    })
}
