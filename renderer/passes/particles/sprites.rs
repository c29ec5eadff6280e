//! The pictures on particles: generated puffs, and an atlas of the scene's own.

use std::f32::consts::TAU;
use std::iter::repeat_n;

use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use crate::Result;
use crate::color::srgb_from_linear;
use crate::gpu::{Graph, Sampled, bind_group, shader_declarations};
use crate::passes::textures::upload_texture;
use crate::scene::particles::{Emitter, Sprite};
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
/// For each size of ball in a puff: how many, their radius, and the optical depth through the middle of one.
const BILLOWS: [(usize, f32, f32); 4] = [(1, 0.9, 0.3), (8, 0.45, 0.45), (24, 0.26, 0.3), (70, 0.13, 0.14)];
/// For each size of wave in it: how many, their wave number, and how far one shifts the smoke.
const EDDIES: [(usize, f32, f32); 3] = [(3, 5.0, 0.07), (3, 11.0, 0.04), (3, 24.0, 0.017)];
/// With less, a puff's lit and shaded sides differ more, and it looks solid.
const FLATNESS: f32 = 0.6;

shader_declarations!(const DOT_LOOK, STREAK_LOOK, PUFF_LOOK, PICTURE_LOOK, PUFF_COUNT, PUFF_SIDE;);

/// `pictures` are all of the scene's.
pub fn code_of(emitter: &Emitter, pictures: &[&Texture]) -> u32 {
    match &emitter.look {
        Sprite::Picture(own) => {
            PICTURE_LOOK + pictures.iter().take_while(|picture| picture.hash != own.hash).count() as u32
        }
        _ if emitter.trail.is_some() => STREAK_LOOK,
        Sprite::Dot => DOT_LOOK,
        Sprite::Puff => PUFF_LOOK,
    }
}

#[derive(Default)]
pub struct Sprites {
    puffs: Option<Sampled>,
    pictures: Option<Sampled>,
    hashes: Vec<blake3::Hash>,
}

bind_group!(Sprites, |it| puffs = it.puffs, pictures = it.pictures, HAS_PICTURES = it.pictures.is_some());

impl Sprites {
    pub fn update(&mut self, graph: &mut Graph, pictures: &[&Texture]) -> Result<()> {
        let hashes: Vec<_> = pictures.iter().map(|picture| picture.hash).collect();
        if hashes != self.hashes {
            let atlas = (!pictures.is_empty())
                .then(|| upload_texture(graph, "particles/pictures", &atlas_of(pictures)));
            (self.pictures, self.hashes) = (atlas.transpose()?, hashes);
        }
        if self.puffs.is_none() {
            self.puffs = Some(upload_texture(graph, "particles/puffs", &puffs())?);
        }
        Ok(())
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
    let mut next = crate::noise::hashed(&[]);
    let mut random = || f32::from(next()) / 65536.0;
    let puffs: Vec<_> = (0..PUFF_COUNT).map(|_| Puff::new(&mut random)).collect();
    row_of(PUFF_COUNT, PUFF_SIDE, false, |tile, place| puffs[tile].texel(2.0 * place - 1.0))
}

/// A heap of soft balls in the unit circle, drawn out into wisps by waves that shear it.
struct Puff {
    /// Each has a centre, a radius and a depth.
    balls: Vec<(Vec2, f32, f32)>,
    /// Each has a wave vector, a phase and a shift.
    shears: Vec<(Vec2, f32, Vec2)>,
}

impl Puff {
    fn new(random: &mut impl FnMut() -> f32) -> Self {
        let ball = |(_, radius, depth): (usize, f32, f32)| {
            (Vec2::from_angle(TAU * random()) * random().powf(0.6) * (0.95 - radius), radius, depth)
        };
        let balls = BILLOWS.into_iter().flat_map(|size| repeat_n(size, size.0)).map(ball).collect();
        let shear = |(_, wave_number, shift): (usize, f32, f32)| {
            let along = Vec2::from_angle(TAU * random());
            (along * wave_number, TAU * random(), along.perp() * shift)
        };
        Self {
            balls,
            shears: EDDIES.into_iter().flat_map(|size| repeat_n(size, size.0)).map(shear).collect(),
        }
    }

    fn texel(&self, place: Vec2) -> [f32; 4] {
        let sheared =
            |at: Vec2, &(wave, phase, shift): &(Vec2, f32, Vec2)| at + shift * (wave.dot(at) + phase).sin();
        let at = self.shears.iter().fold(place, sheared);
        // The way out of the ball, and its thickness.
        let of_ball = |&(centre, radius, depth): &(Vec2, f32, f32)| {
            let offset = (at - centre) / radius;
            let inside = (1.0 - offset.length_squared()).max(0.0);
            offset.extend(inside) * inside * depth
        };
        let sum: Vec3 = self.balls.iter().map(of_ball).sum();
        let facing = sum.xy().extend(FLATNESS).normalize() * 0.5 + 0.5;
        // No wisp may reach the tile's edge.
        let clear_of_rim = (3.0 * (0.97 - place.length_squared())).clamp(0.0, 1.0);
        [facing.x, facing.y, 0.0, 1.0 - (-sum.z * clear_of_rim * clear_of_rim).exp()]
    }
}
