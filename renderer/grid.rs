//! Loops over grids of cells.

use glam::IVec3;

/// Every point from `first` to `last`, X fastest.
pub fn box_of(first: IVec3, last: IVec3) -> impl Iterator<Item = IVec3> {
    let rows = (first.z..=last.z).flat_map(move |z| (first.y..=last.y).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| (first.x..=last.x).map(move |x| IVec3::new(x, y, z)))
}

/// The step to a cell's neighbour. Links are numbered +X, -X, +Y, -Y, +Z, -Z.
pub fn link_direction(link: u32) -> IVec3 {
    IVec3::AXES[link as usize / 2] * if link.is_multiple_of(2) { 1 } else { -1 }
}
