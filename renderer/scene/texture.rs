//! RGBA8 textures with their mip chains, and lookups for the CPU.

use std::collections::{BTreeMap, BinaryHeap};
use std::sync::{Arc, LazyLock};

use glam::{UVec2, Vec2, Vec4};
use rayon::prelude::*;

use crate::color::{linear_from_srgb, srgb_from_linear};

static LINEAR_FROM_SRGB: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0)));
/// Fine enough that each of the darkest sRGB codes has an entry of its own.
static SRGB_FROM_LINEAR: LazyLock<[u8; 8192]> = LazyLock::new(|| {
    std::array::from_fn(|step| (srgb_from_linear(step as f32 / 8191.0) * 255.0).round() as u8)
});

/// The warning when textures do not fit the budget.
pub const SCALED_DOWN: &str = "the textures would take over 6 GiB, so the largest are scaled down to fit";
const _: () = assert!(super::limits::TEXTURE_BUDGET_BYTES == 6 << 30);

/// What lies outside 0..1 along one texture axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The picture again.
    Repeat,
    /// The picture again, flipped each time.
    Mirror,
    /// Its edge.
    Clamp,
}

impl Wrap {
    fn apply(self, texel: i32, size: i32) -> usize {
        (match self {
            Self::Repeat => texel.rem_euclid(size),
            Self::Mirror => texel.rem_euclid(2 * size).min((!texel).rem_euclid(2 * size)),
            Self::Clamp => texel.clamp(0, size - 1),
        }) as usize
    }
}

/// An RGBA8 picture with its mips.
#[derive(Clone, Debug)]
pub struct Texture {
    pub(crate) size: UVec2,
    /// From the full size down to 1x1. Each is half the last, rounded down. Copies of a scene share them.
    pub(crate) mips: Arc<Vec<Vec<[u8; 4]>>>,
    /// Whether RGB is sRGB-encoded. Alpha is always linear.
    pub(crate) srgb: bool,
    pub(crate) wrap: [Wrap; 2],
    /// Whether a magnified texel shows as a sharp square.
    pub(crate) is_blocky: bool,
    pub(crate) hash: blake3::Hash,
    /// The KTX2 file that it is from, whose levels are its mips.
    pub(crate) basis: Option<Arc<[u8]>>,
}

impl Texture {
    /// Draws one of 1 to 16,384 texels a side. `texel` gives linear values from 0 to 1, with rows from the top.
    /// Colours should be stored as `srgb`, and data not.
    pub fn from_fn(size: UVec2, srgb: bool, wrap: Wrap, texel: impl Fn(UVec2) -> Vec4 + Sync) -> Self {
        let size = size.clamp(UVec2::ONE, UVec2::splat(super::limits::MAX_TEXTURE_SIDE));
        let encode = |index: u32| {
            let value = texel(UVec2::new(index % size.x, index / size.x));
            let color = if srgb { value.truncate().map(srgb_from_linear) } else { value.truncate() };
            (color.extend(value.w) * 255.0 + 0.5).to_array().map(|code| code as u8)
        };
        Self::new(size, (0..size.element_product()).into_par_iter().map(encode).collect(), srgb, [wrap; 2])
    }

    /// Takes four bytes for each texel, with rows from the top. Colours are usually `srgb`, and data not.
    pub fn from_rgba8(size: UVec2, bytes: &[u8], srgb: bool, wrap: Wrap) -> crate::Result<Self> {
        let (most, needed) = (super::limits::MAX_TEXTURE_SIDE, 4 * u128::from(size.x) * u128::from(size.y));
        let problem = if size.min_element() == 0 || size.max_element() > most {
            format!("each side must be from 1 to {most}")
        } else if bytes.len() as u128 != needed {
            format!("that takes {needed} bytes, not {}", bytes.len())
        } else {
            return Ok(Self::new(size, bytes.as_chunks().0.to_vec(), srgb, [wrap; 2]));
        };
        Err(crate::Error::Input(format!("texture: it is {}x{}, but {problem}", size.x, size.y)))
    }

    /// Builds the mip chain of `texels`, averaging in linear light.
    pub(crate) fn new(size: UVec2, texels: Vec<[u8; 4]>, srgb: bool, wrap: [Wrap; 2]) -> Self {
        assert_eq!(texels.len(), size.element_product() as usize);
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{size} {srgb} {wrap:?}").as_bytes()).update(texels.as_flattened());
        let (mips, hash) = (Arc::new(vec![texels]), hasher.finalize());
        let mut texture = Self { size, mips, srgb, wrap, is_blocky: false, hash, basis: None };
        for mip in 0..size.max_element().ilog2() as usize {
            let halved = texture.halve(mip);
            Arc::make_mut(&mut texture.mips).push(halved);
        }
        texture
    }

    pub(crate) fn blocky(self) -> Self {
        Self { is_blocky: true, hash: blake3::keyed_hash(self.hash.as_bytes(), b"blocky"), ..self }
    }

    /// With its colours multiplied by its alpha, so that filtering takes no colour from clear texels.
    pub(crate) fn premultiplied(&self) -> Self {
        if self.mips[0].iter().all(|texel| texel[3] == u8::MAX) {
            return self.clone();
        }
        let weighed = |&texel: &[u8; 4]| {
            let color = self.decode(texel);
            self.encode((color * color.w).with_w(color.w))
        };
        Self::new(self.size, self.mips[0].par_iter().map(weighed).collect(), self.srgb, self.wrap)
    }

    /// Drops the largest mips.
    pub(crate) fn shrink(&mut self, halvings: usize) {
        if halvings > 0 {
            (self.size, self.basis) = (self.mip_size(halvings), None);
            match Arc::get_mut(&mut self.mips) {
                Some(mips) => drop(mips.drain(..halvings)),
                None => self.mips = Arc::new(self.mips[halvings..].to_vec()),
            }
            self.hash = blake3::keyed_hash(self.hash.as_bytes(), &(halvings as u64).to_le_bytes());
        }
    }

    pub(crate) fn mip_size(&self, mip: usize) -> UVec2 {
        (self.size >> mip as u32).max(UVec2::ONE)
    }

    /// A bilinear lookup in the mip whose texels are about `footprint` wide in texture coordinates.
    pub(crate) fn sample(&self, uv: Vec2, footprint: f32) -> Vec4 {
        let texels = (footprint * self.size.max_element() as f32) as u32;
        let mip = (texels.max(1).ilog2() as usize).min(self.mips.len() - 1);
        let size = self.mip_size(mip).as_ivec2();
        let position = uv * size.as_vec2() - 0.5;
        let (first, blend) = (position.floor().as_ivec2(), position - position.floor());
        let blend = if self.is_blocky && mip == 0 { blend.round() } else { blend };
        let columns = [0, 1].map(|x| self.wrap[0].apply(first.x.saturating_add(x), size.x));
        let [top, bottom] = [0, 1].map(|y| {
            let row =
                &self.mips[mip][self.wrap[1].apply(first.y.saturating_add(y), size.y) * size.x as usize..];
            self.decode(row[columns[0]]).lerp(self.decode(row[columns[1]]), blend.x)
        });
        top.lerp(bottom, blend.y)
    }

    fn halve(&self, mip: usize) -> Vec<[u8; 4]> {
        let (from, to) = (self.mip_size(mip), self.mip_size(mip + 1));
        let texel = |x: u32, y: u32| {
            self.decode(self.mips[mip][(y.min(from.y - 1) * from.x + x.min(from.x - 1)) as usize])
        };
        let mut halved = vec![[0; 4]; to.element_product() as usize];
        halved.par_chunks_mut(to.x as usize).enumerate().with_min_len(64).for_each(|(row, texels)| {
            let y = 2 * row as u32;
            for (mean, x) in texels.iter_mut().zip((0..).step_by(2)) {
                *mean = self
                    .encode((texel(x, y) + texel(x + 1, y) + texel(x, y + 1) + texel(x + 1, y + 1)) / 4.0);
            }
        });
        halved
    }

    fn decode(&self, texel: [u8; 4]) -> Vec4 {
        let plain = Vec4::from(texel.map(f32::from)) * (1.0 / 255.0);
        if !self.srgb {
            return plain;
        }
        let table = &*LINEAR_FROM_SRGB;
        Vec4::new(table[texel[0] as usize], table[texel[1] as usize], table[texel[2] as usize], plain.w)
    }

    fn encode(&self, color: Vec4) -> [u8; 4] {
        let mut texel = (color * 255.0 + 0.5).to_array().map(|value| value as u8);
        if self.srgb {
            let table = &*SRGB_FROM_LINEAR;
            for channel in 0..3 {
                texel[channel] = table[(color[channel] * 8191.0 + 0.5) as usize];
            }
        }
        texel
    }
}

/// Each different picture once, in the order of their hashes.
#[derive(Clone, Debug, Default)]
pub struct TextureSet(BTreeMap<[u8; 32], Texture>);

impl TextureSet {
    pub fn add(&mut self, texture: &Texture) {
        self.0.insert(*texture.hash.as_bytes(), texture.clone());
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Texture> {
        self.0.values()
    }
}

/// How often to halve each texture, so that all fit the budget with their mips. The largest goes first, which
/// keeps small ones, where every texel counts, as they are.
pub fn halvings_to_fit(sizes: impl Iterator<Item = UVec2>, budget_bytes: u64) -> Vec<usize> {
    let bytes = |size: UVec2| -> u64 {
        let mips = (0..=size.max_element().ilog2()).map(|mip| (size >> mip).max(UVec2::ONE));
        mips.map(|mip| 4 * mip.as_u64vec2().element_product()).sum()
    };
    let mut by_bytes: BinaryHeap<_> =
        sizes.enumerate().map(|(at, size)| (bytes(size), at, size.to_array())).collect();
    let (mut total, mut halvings) =
        (by_bytes.iter().map(|entry| entry.0).sum::<u64>(), vec![0; by_bytes.len()]);
    while total > budget_bytes
        && let Some((before, index, size)) = by_bytes.pop().filter(|&(.., size)| size != [1, 1])
    {
        let half = (UVec2::from(size) / 2).max(UVec2::ONE);
        total -= before - bytes(half);
        halvings[index] += 1;
        by_bytes.push((bytes(half), index, half.to_array()));
    }
    halvings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mips_average_light_and_not_srgb_codes() {
        let texture = Texture::new(UVec2::new(2, 1), vec![[0; 4], [255; 4]], true, [Wrap::Repeat; 2]);
        assert_eq!(texture.mips[1], [[188, 188, 188, 128]]);
        assert!((texture.sample(Vec2::ZERO, 1.0).x - 0.5).abs() < 0.005);
    }

    #[test]
    fn only_the_largest_textures_are_halved_and_only_until_all_fit() {
        let sizes = [UVec2::splat(4), UVec2::splat(16), UVec2::new(8, 1)];
        let halvings = |budget_bytes| halvings_to_fit(sizes.into_iter(), budget_bytes);
        // With their mips they have 21, 341 and 15 texels.
        assert_eq!(halvings(4 * 377), [0, 0, 0]);
        assert_eq!(halvings(4 * 377 - 1), [0, 1, 0]);
        assert_eq!(halvings(4 * 57), [0, 2, 0]);
        assert_eq!(halvings(0), [2, 4, 3]);
    }

    #[test]
    fn wrap_modes_pick_the_right_texel() {
        let picks = |wrap: Wrap| [-4, -1, 3, 5, 6].map(|texel| wrap.apply(texel, 3));
        assert_eq!(picks(Wrap::Repeat), [2, 2, 0, 2, 0]);
        assert_eq!(picks(Wrap::Mirror), [2, 0, 2, 0, 0]);
        assert_eq!(picks(Wrap::Clamp), [0, 0, 2, 2, 2]);
    }
}
