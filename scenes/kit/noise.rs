//! Seeded randomness that is the same on every machine.

use glam::{IVec2, Vec2};

/// A stream of numbers that depends only on its keys.
pub struct Random(u64);

impl Random {
    pub fn new(keys: &[u64]) -> Self {
        Self(keys.iter().fold(0, |state, key| Self(state ^ key).bits()))
    }

    /// SplitMix64.
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }
}

/// A value from 0 to 1 for each cell of a grid.
pub fn per_cell(cell: IVec2) -> f32 {
    Random((cell.x as u64) << 32 ^ cell.y as u32 as u64).between(0.0, 1.0)
}

/// Smooth noise from 0 to 1, with `cells` bumps across the unit square. It tiles.
pub fn smooth(uv: Vec2, cells: [i32; 2]) -> f32 {
    let cells = IVec2::from(cells);
    let position = uv * cells.as_vec2();
    let (first, within) = (position.floor().as_ivec2(), position.fract_gl());
    let blend = within * within * (3.0 - 2.0 * within);
    let corner = |x, y| per_cell((first + IVec2::new(x, y)).rem_euclid(cells) + 1000 * cells);
    let [top, bottom] = [0, 1].map(|y| corner(0, y) * (1.0 - blend.x) + corner(1, y) * blend.x);
    top + (bottom - top) * blend.y
}

/// Four octaves of [`smooth`].
pub fn clouds(uv: Vec2, cells: [i32; 2]) -> f32 {
    let octave = |scale: i32| smooth(uv, cells.map(|count| count * scale)) / scale as f32;
    (octave(1) + octave(2) + octave(4) + octave(8)) / 1.875
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
