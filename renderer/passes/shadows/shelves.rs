//! How the atlas is divided. Its budget is counted in pages, each the size of one sun cascade.

use glam::UVec2;

use crate::gpu::Region;

/// For the lamps. The suns have one more.
const PAGES: u32 = 4;
/// Where the lamps are too many to all have large maps: how often a page is halved for a shelf's tiles,
/// and how many half pages the shelf takes. The smallest maps get one more page.
const RANKED_SHELVES: [(u32, u32); 3] = [(2, 2), (3, 2), (4, 1)];
/// No map is smaller, even if that breaks the budget.
const MIN_TILE: u32 = 32;

/// Rows of equal tiles.
pub struct Shelf {
    pub tile: u32,
    pub first_row: u32,
    pub capacity: u32,
    free: Vec<u32>,
}

/// The tiles that one light has, all on one shelf.
pub struct Tiles {
    pub shelf: usize,
    pub tiles: Vec<u32>,
}

/// How many maps there are.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Demand {
    pub cascades: u32,
    pub faces: u32,
}

pub struct Shelves {
    pub page: u32,
    pub size: UVec2,
    /// The suns', then the lamps' from large to small. The last has room for every face.
    pub shelves: Vec<Shelf>,
}

impl Shelves {
    pub const SUNS: usize = 0;

    pub fn new(page: u32, demand: Demand, max_rows: u32) -> Self {
        let fitting = |mut tile: u32, count: u32, pages: u32| {
            while tile > MIN_TILE && pages * (page / tile).pow(2) < count {
                tile = (tile / 2).max(MIN_TILE);
            }
            (tile, count)
        };
        let mut wanted = vec![fitting(page, demand.cascades, PAGES + 1)];
        let mut smallest = fitting(page / 2, demand.faces, PAGES);
        if smallest.0 < page >> RANKED_SHELVES[0].0 {
            smallest = fitting(page / 2, demand.faces, 1);
            let (kept, dropped): (Vec<_>, Vec<_>) =
                RANKED_SHELVES.into_iter().partition(|&(halvings, _)| page >> halvings > smallest.0);
            // A shelf that would be no better than the smallest leaves its room to the one above it.
            let spare: u32 = dropped.iter().map(|(_, halves)| halves).sum();
            for (index, &(halvings, halves)) in kept.iter().enumerate() {
                let halves = halves + if index + 1 == kept.len() { spare } else { 0 };
                wanted.push((page >> halvings, halves * 4_u32.pow(halvings) / 2));
            }
        }
        wanted.push(smallest);

        let rows = |(tile, count): (u32, u32), width: u32| count.div_ceil(width / tile) * tile;
        let fits = |width: &u32| wanted.iter().map(|&shelf| rows(shelf, *width)).sum::<u32>() <= max_rows;
        let mut size = UVec2::new([page, 2 * page].into_iter().find(fits).unwrap_or(4 * page), 0);
        let mut shelves = Vec::new();
        for (tile, capacity) in wanted {
            shelves.push(Shelf { tile, first_row: size.y, capacity, free: (0..capacity).rev().collect() });
            size.y += rows((tile, capacity), size.x);
        }
        Self { page, size: size.max(UVec2::ONE), shelves }
    }

    pub fn smallest(&self) -> usize {
        self.shelves.len() - 1
    }

    /// The most that the shelves can hold.
    pub fn capacity(&self) -> Demand {
        Demand { cascades: self.shelves[Self::SUNS].capacity, faces: self.shelves[self.smallest()].capacity }
    }

    /// The shelf must have `count` tiles free.
    pub fn take(&mut self, shelf: usize, count: usize) -> Tiles {
        let free = &mut self.shelves[shelf].free;
        Tiles { shelf, tiles: free.split_off(free.len() - count) }
    }

    pub fn release(&mut self, seat: Tiles) {
        self.shelves[seat.shelf].free.extend(seat.tiles);
    }

    /// `locateShadow` finds the same place.
    pub fn region(&self, seat: &Tiles, map: usize) -> Region {
        let (Shelf { tile, first_row, .. }, index) = (&self.shelves[seat.shelf], seat.tiles[map]);
        let columns = self.size.x / tile;
        let corner = UVec2::new(index % columns, index / columns) * *tile + UVec2::Y * *first_row;
        Region { corner, size: UVec2::splat(*tile) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_face_has_a_tile_of_its_own_within_the_budget() {
        for (page, faces) in
            [2048, 4096, 768].into_iter().flat_map(|page| [6, 64, 65, 1025, 3600].map(|n| (page, n)))
        {
            let mut shelves = Shelves::new(page, Demand { cascades: 4, faces }, 16384);
            assert!(shelves.size.max_element() <= 16384 && shelves.capacity().faces == faces);
            assert!(page < 2048 || shelves.size.element_product() <= 2 * PAGES * page * page);
            let mut regions = Vec::new();
            for shelf in 0..shelves.shelves.len() {
                let seat = shelves.take(shelf, shelves.shelves[shelf].capacity as usize);
                regions.extend((0..seat.tiles.len()).map(|map| shelves.region(&seat, map)));
            }
            let end = |region: &Region| region.corner + region.size;
            for (index, a) in regions.iter().enumerate() {
                let is_apart = |b: &Region| end(a).cmple(b.corner).any() || end(b).cmple(a.corner).any();
                assert!(end(a).cmple(shelves.size).all() && regions[..index].iter().all(is_apart));
            }
        }
    }
}
