//! Many pictures in one, so that one pass can read them all.

use std::cmp::Reverse;

use glam::{UVec2, UVec4, Vec4Swizzles};

use crate::scene::texture::halvings_to_fit;
use crate::scene::{Texture, Wrap};

/// Every mip of every picture is a sheet of its own, so no mip mixes two pictures.
pub struct Atlas {
    /// It has one mip.
    pub texture: Texture,
    /// For each picture and each of its mips, a corner and a size in texels.
    pub sheets: Vec<Vec<UVec4>>,
}

impl Atlas {
    /// The largest pictures are halved until all fit a square of `max_side`, which must have a texel for each.
    pub fn new(mut maps: Vec<Texture>, srgb: bool, max_side: u32) -> Self {
        for map in &mut maps {
            map.shrink(map.size.max_element().div_ceil(max_side).next_power_of_two().ilog2() as usize);
        }
        let mut budget_bytes = 4 * u64::from(max_side).pow(2);
        let (size, sheets) = loop {
            let halvings = halvings_to_fit(maps.iter().map(|map| map.size), budget_bytes);
            maps.iter_mut().zip(halvings).for_each(|(map, count)| map.shrink(count));
            let (size, sheets) = shelve(&maps, max_side);
            if size.y <= max_side || budget_bytes == 0 {
                break (size, sheets);
            }
            budget_bytes = budget_bytes * 3 / 4;
        };
        let mut texels = vec![[0; 4]; size.element_product() as usize];
        for (mip, sheet) in maps.iter().flat_map(|map| map.mips.iter()).zip(sheets.iter().flatten()) {
            for (y, row) in (sheet.y..).zip(mip.chunks(sheet.z as usize)) {
                texels[(y * size.x + sheet.x) as usize..][..row.len()].copy_from_slice(row);
            }
        }
        let hash = blake3::hash(&Vec::from_iter(maps.iter().flat_map(|map| *map.hash.as_bytes())));
        let mips = vec![texels].into();
        Self {
            texture: Texture {
                basis: None,
                size,
                mips,
                srgb,
                wrap: [Wrap::Clamp; 2],
                is_blocky: false,
                hash,
            },
            sheets,
        }
    }
}

/// Lays the mips in rows, from the tallest down. Returns the size that this takes, and their places.
fn shelve(maps: &[Texture], max_side: u32) -> (UVec2, Vec<Vec<UVec4>>) {
    let unplaced = |map: &Texture| {
        Vec::from_iter((0..map.mips.len()).map(|mip| UVec4::from((UVec2::ZERO, map.mip_size(mip)))))
    };
    let mut sheets: Vec<_> = maps.iter().map(unplaced).collect();
    let mut by_height: Vec<_> = sheets.iter_mut().flatten().collect();
    by_height.sort_by_key(|sheet| Reverse(sheet.w));
    let area: u64 = by_height.iter().map(|sheet| sheet.zw().as_u64vec2().element_product()).sum();
    let widest = by_height.iter().map(|sheet| sheet.z).max().unwrap_or(1);
    let width = (area.isqrt() as u32).max(widest).next_power_of_two().min(max_side);
    let (mut next, mut taken) = (UVec2::ZERO, UVec2::ONE);
    for sheet in by_height {
        if next.x + sheet.z > width {
            next = UVec2::new(0, taken.y);
        }
        *sheet = UVec4::from((next, sheet.zw()));
        taken = taken.max(next + sheet.zw());
        next.x += sheet.z;
    }
    (taken, sheets)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mip_keeps_its_own_texels_and_only_large_pictures_are_halved_to_fit() {
        let plain = |(shade, size): (u8, [u32; 2])| {
            let size = UVec2::from(size);
            Texture::new(size, vec![[shade; 4]; size.element_product() as usize], false, [Wrap::Clamp; 2])
        };
        let maps: Vec<_> = (1..).zip([[64, 64], [5, 3], [200, 1], [1, 1], [9, 20]]).map(plain).collect();
        for (max_side, widths) in [(256, [64, 5, 200, 1, 9]), (64, [32, 5, 50, 1, 9])] {
            let Atlas { texture, sheets } = Atlas::new(maps.clone(), false, max_side);
            assert!(texture.size.max_element() <= max_side);
            assert_eq!(Vec::from_iter(sheets.iter().map(|mips| mips[0].z)), widths);
            for (shade, sheet) in
                (1..).zip(&sheets).flat_map(|(shade, mips)| mips.iter().map(move |mip| (shade, mip)))
            {
                let row = |y| &texture.mips[0][(y * texture.size.x + sheet.x) as usize..][..sheet.z as usize];
                assert!((sheet.y..sheet.y + sheet.w).flat_map(row).all(|texel| *texel == [shade; 4]));
            }
        }
    }
}
