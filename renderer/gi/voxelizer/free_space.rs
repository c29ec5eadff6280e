//! How far a cone can jump from each cell without looking at the cells between.
//!
//! For each octant of directions a cell stores the side of a cube that starts at it and grows into
//! that octant, in which no link that leads into the octant is cut. Unlike a distance field, this
//! lets a cone leave a surface at full speed. Cubes may stick out of the chunk; the traversal clips them.

use glam::IVec3;

use super::{CHUNK_SIDE, FREE_SPACE_SHIFT, box_of, cell_index};

/// The side that a three-bit code stands for. `freeCells` in `dda.glsl` is its twin.
pub const fn side_of(code: u32) -> u8 {
    (1 + code + code * code / 6) as u8
}

/// Adds the free space to each cell's word. An octant's number has a bit for each axis it goes down.
pub fn mark(cells: &mut [[u32; 2]]) {
    const PADDED: usize = CHUNK_SIDE as usize + 1;
    const STRIDES: [usize; 7] = [
        1,
        PADDED,
        PADDED + 1,
        PADDED * PADDED,
        PADDED * PADDED + 1,
        PADDED * PADDED + PADDED,
        PADDED * PADDED + PADDED + 1,
    ];
    let code_of: [u32; PADDED] =
        std::array::from_fn(|side| (0..8).rfind(|&code| usize::from(side_of(code)) <= side).unwrap_or(0));
    for octant in 0..8 {
        let down = IVec3::new(octant, octant >> 1, octant >> 2) & 1;
        let ahead = (1 << down.x | 4 << down.y | 16 << down.z) as u32;
        // Cells are visited from the far corner of the octant, so that the seven ahead are known.
        let mut sides = [CHUNK_SIDE as u8; PADDED * PADDED * PADDED];
        for back in box_of(IVec3::ZERO, IVec3::splat(CHUNK_SIDE - 1)) {
            let [word, _] = &mut cells[cell_index(back ^ ((1 - down) * (CHUNK_SIDE - 1)))];
            let at = (back + 1).dot(IVec3::new(1, PADDED as i32, (PADDED * PADDED) as i32)) as usize;
            let beyond =
                STRIDES.iter().fold(CHUNK_SIDE as u8 - 1, |least, stride| least.min(sides[at - stride]));
            sides[at] = if *word & ahead == 0 { beyond + 1 } else { 0 };
            *word |= code_of[usize::from(sides[at])] << (FREE_SPACE_SHIFT + 3 * octant as u32);
        }
    }
}
