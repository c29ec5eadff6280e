//! Repacks the separate images of an MTL or FBX material into the channels that our materials read.

use std::borrow::Cow;

use glam::{UVec2, Vec2, Vec3};

use crate::color::luminance;
use crate::scene::Texture;

/// A height map's white stands this share of the image's width above its black: 4 mm on a tile of 1 m.
/// MTL gives heights no unit, and with this one the relief is the same at any resolution.
const HEIGHT_PER_WIDTH: f32 = 1.0 / 256.0;

/// Which part of an image a map of one number reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    /// Red, green, blue or alpha, from 0 to 3.
    One(usize),
    Luminance,
    /// White less the luminance, which turns gloss into roughness.
    Inverted,
}

/// A decoded image, row by row from the top.
pub struct Texels<'a> {
    pub size: UVec2,
    pub rgba: Cow<'a, [[u8; 4]]>,
}

/// What an image's alpha looks like.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    /// All of it is opaque.
    Full,
    /// Solid parts and holes, with at most a soft edge between them.
    Cutout,
    Partial,
}

impl<'a> Texels<'a> {
    /// The largest mip of a texture that is no larger than `size`.
    pub fn of(texture: &'a Texture, size: UVec2) -> Self {
        let mip = Self::mip_for(texture, size);
        Self { size: texture.mip_size(mip), rgba: Cow::Borrowed(&texture.mips[mip]) }
    }

    pub fn mip_for(texture: &Texture, size: UVec2) -> usize {
        (0..texture.mips.len()).take_while(|&mip| texture.mip_size(mip).cmpgt(size).any()).count()
    }

    pub fn white() -> Self {
        Self { size: UVec2::ONE, rgba: Cow::Borrowed(&[[u8::MAX; 4]]) }
    }

    pub fn coverage(&self) -> Coverage {
        /// What lossy compression leaves of pure black and white.
        const NOISE: u8 = 16;
        const MAX_EDGE_SHARE: f32 = 0.25;
        let count = |test: fn(u8) -> bool| self.rgba.iter().filter(|texel| test(texel[3])).count();
        let (holes, solid) = (count(|alpha| alpha < NOISE), count(|alpha| alpha > u8::MAX - NOISE));
        let edge = self.rgba.len() - holes - solid;
        match (holes, solid) {
            (0, _) if edge == 0 => Coverage::Full,
            (1.., 1..) if edge as f32 <= MAX_EDGE_SHARE * self.rgba.len() as f32 => Coverage::Cutout,
            _ => Coverage::Partial,
        }
    }

    /// The channel that a `map_d` means if it names none.
    pub fn opacity_channel(&self) -> Channel {
        let varies = self.rgba.iter().any(|texel| texel[3] != self.rgba[0][3]);
        if varies || !matches!(self.rgba[0][3], 0 | u8::MAX) { Channel::One(3) } else { Channel::Luminance }
    }

    /// Overwrites one channel with a channel of another image, at the larger of the two sizes.
    pub fn with_channel(self, target: usize, source: &Self, channel: Channel) -> Self {
        let size = self.size.max(source.size);
        let texel = |at| {
            let mut texel = self.nearest(at, size);
            texel[target] = read(source.nearest(at, size), channel).round() as u8;
            texel
        };
        Self::from_fn(size, texel)
    }

    /// Exporters put heights and normals alike under `bump`. Normals lean to blue, and heights are grey.
    pub fn holds_normals(&self) -> bool {
        const MIN_MEAN_Z: f32 = 0.5;
        const MAX_MEAN_TILT: f32 = 0.25;
        let sum = self.rgba.iter().map(|&[x, y, z, _]| glam::U64Vec3::new(x.into(), y.into(), z.into()));
        let mean = sum.sum::<glam::U64Vec3>().as_vec3() / self.rgba.len() as f32 / 127.5 - 1.0;
        mean.z > MIN_MEAN_Z && mean.truncate().abs().max_element() < MAX_MEAN_TILT
    }

    /// The normal map, with green up, of the heights in `channel`.
    pub fn normals_from_heights(&self, channel: Channel, strength: f32, is_clamped: bool) -> Self {
        let size = self.size.as_ivec2();
        let height = |at: glam::IVec2| {
            let at = if is_clamped { at.clamp(glam::IVec2::ZERO, size - 1) } else { at.rem_euclid(size) };
            read(self.rgba[(at.y * size.x + at.x) as usize], channel) / 255.0
                * HEIGHT_PER_WIDTH
                * size.x as f32
        };
        Self::from_fn(self.size, |at| {
            let rise =
                glam::IVec2::AXES.map(|step| height(at.as_ivec2() + step) - height(at.as_ivec2() - step));
            let slope = Vec2::from(rise) / 2.0 * strength;
            encode_normal(Vec3::new(-slope.x, slope.y, 1.0))
        })
    }

    /// A normal map with its slopes multiplied.
    pub fn tilted(&self, strength: f32) -> Self {
        Self::from_fn(self.size, |at| {
            let [x, y, z, _] = self.nearest(at, self.size).map(|code| f32::from(code) / 127.5 - 1.0);
            encode_normal(Vec3::new(x * strength, y * strength, z))
        })
    }

    fn from_fn(size: UVec2, texel: impl Fn(UVec2) -> [u8; 4]) -> Self {
        let places = (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y)));
        Self { size, rgba: places.map(texel).collect() }
    }

    /// The texel at `at`, if the image were stretched to `size`.
    fn nearest(&self, at: UVec2, size: UVec2) -> [u8; 4] {
        let own = (2 * at + 1) * self.size / (2 * size);
        self.rgba[(own.y * self.size.x + own.x) as usize]
    }
}

fn encode_normal(normal: Vec3) -> [u8; 4] {
    (normal.normalize_or(Vec3::Z) * 127.5 + 128.0).extend(255.0).to_array().map(|code| code as u8)
}

/// From 0 to 255.
fn read(texel: [u8; 4], channel: Channel) -> f32 {
    match channel {
        Channel::One(index) => texel[index].into(),
        Channel::Luminance => luminance(Vec3::new(texel[0].into(), texel[1].into(), texel[2].into())),
        Channel::Inverted => 255.0 - read(texel, Channel::Luminance),
    }
}
