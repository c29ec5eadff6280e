//! The part of a map that moving things have covered. It is kept in a fixed grid, so that the cost of
//! adding to it or of asking it does not grow with what it holds.

use std::ops::Range;

use glam::UVec2;

use crate::gpu::Region;

const SIDE: u32 = u64::BITS;

pub struct Damage {
    map: Region,
    /// A bit for each cell.
    rows: [u64; SIDE as usize],
}

impl Damage {
    pub fn none(map: Region) -> Self {
        Self { map, rows: [0; SIDE as usize] }
    }

    /// `part` lies in the map, and has at least one texel.
    pub fn add(&mut self, part: Region) {
        let (rows, columns) = self.cells_under(part);
        self.rows[rows].iter_mut().for_each(|row| *row |= columns);
    }

    pub fn meets(&self, part: Region) -> bool {
        let (rows, columns) = self.cells_under(part);
        self.rows[rows].iter().any(|row| row & columns != 0)
    }

    /// Rectangles that cover it. No two overlap.
    pub fn patches(&self) -> Vec<Region> {
        let (mut patches, mut top) = (Vec::new(), 0);
        for same in self.rows.chunk_by(u64::eq) {
            let (mut left, bottom) = (same[0], top + same.len() as u32);
            while left != 0 {
                let first = left.trailing_zeros();
                let end = first + (left >> first).trailing_ones();
                left &= u64::MAX.unbounded_shl(end);
                let [start, end] = [UVec2::new(first, top), UVec2::new(end, bottom)]
                    .map(|cell| (cell * self.cell_size()).min(self.map.size));
                patches.push(Region { corner: self.map.corner + start, size: end - start });
            }
            top = bottom;
        }
        patches
    }

    fn cell_size(&self) -> UVec2 {
        self.map.size.map(|side| side.div_ceil(SIDE))
    }

    fn cells_under(&self, part: Region) -> (Range<usize>, u64) {
        let start = part.corner - self.map.corner;
        let [first, last] = [start, start + part.size - 1].map(|texel| texel / self.cell_size());
        (first.y as usize..last.y as usize + 1, u64::MAX << first.x & u64::MAX >> (SIDE - 1 - last.x))
    }
}

#[cfg(test)]
mod tests {
    use glam::uvec2;

    use super::*;

    fn holds(region: &Region, texel: UVec2) -> bool {
        texel.cmpge(region.corner).all() && texel.cmplt(region.corner + region.size).all()
    }

    #[test]
    fn patches_cover_each_damaged_texel_once_and_stay_in_the_map() {
        for side in [32, 64, 100, 256] {
            let map = Region { corner: uvec2(7, 300), size: UVec2::splat(side) };
            let parts =
                [[0, 0, 1, 1], [5, 9, 12, 3], [10, 10, 4, 9], [side - 6, side - 2, 6, 2], [0, 25, side, 1]]
                    .map(|[x, y, width, height]| Region {
                        corner: map.corner + uvec2(x, y),
                        size: uvec2(width, height),
                    });
            let mut damage = Damage::none(map);
            parts.iter().for_each(|part| damage.add(*part));
            let (patches, mut restored) = (damage.patches(), 0);
            for texel in (0..side * side).map(|index| map.corner + uvec2(index % side, index / side)) {
                let count = patches.iter().filter(|patch| holds(patch, texel)).count() as u32;
                assert_eq!(count, u32::from(damage.meets(Region { corner: texel, size: UVec2::ONE })));
                assert!(count == 1 || !parts.iter().any(|part| holds(part, texel)));
                restored += count;
            }
            assert_eq!(restored, patches.iter().map(|patch| patch.size.element_product()).sum::<u32>());
            assert!(restored < side * side / 8);
        }
    }
}
