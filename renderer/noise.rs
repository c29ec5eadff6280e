//! Seeded random numbers and value noise, for procedural content. They are the same on every machine and in
//! every release.

use glam::{IVec2, Vec2};

/// A stream of numbers that depends only on its keys.
pub struct Random(u64);

impl Random {
    const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

    /// Starts the stream of these keys.
    pub fn new(keys: &[u64]) -> Self {
        Self(keys.iter().fold(0, |state, key| Self(state ^ key).bits()))
    }

    /// The stream from its number `index` on, with no key.
    pub(crate) fn at(index: u64) -> Self {
        Self(index.wrapping_mul(Self::STEP))
    }

    /// SplitMix64.
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(Self::STEP);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// The next number, evenly from `low` up to `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    /// The next index into `count` things, of which there is at least one.
    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }
}

/// A stream of 16-bit numbers from the BLAKE3 hash of its keys.
pub(crate) fn hashed(keys: &[i64]) -> impl FnMut() -> u16 + use<> {
    let mut hasher = blake3::Hasher::new();
    keys.iter().for_each(|key| _ = hasher.update(&key.to_le_bytes()));
    let (mut stream, mut bytes) = (hasher.finalize_xof(), [0; 2]);
    move || {
        stream.fill(&mut bytes);
        u16::from_le_bytes(bytes)
    }
}

/// A value from 0 to 1 for each cell of a grid.
pub fn per_cell(cell: IVec2) -> f32 {
    Random((cell.x as u64) << 32 ^ cell.y as u32 as u64).between(0.0, 1.0)
}

/// Value noise from 0 to 1, with `cells` bumps across the unit square. It tiles.
pub fn value_noise(uv: Vec2, cells: [i32; 2]) -> f32 {
    let cells = IVec2::from(cells);
    let position = uv * cells.as_vec2();
    let (first, within) = (position.floor().as_ivec2(), position.fract_gl());
    let blend = within * within * (3.0 - 2.0 * within);
    let corner = |x, y| per_cell((first + IVec2::new(x, y)).rem_euclid(cells) + 1000 * cells);
    let [top, bottom] = [0, 1].map(|y| corner(0, y) * (1.0 - blend.x) + corner(1, y) * blend.x);
    top + (bottom - top) * blend.y
}

/// Fractional Brownian motion: four octaves of [`value_noise`].
pub fn fbm(uv: Vec2, cells: [i32; 2]) -> f32 {
    let octave = |scale: i32| value_noise(uv, cells.map(|count| count * scale)) / scale as f32;
    (octave(1) + octave(2) + octave(4) + octave(8)) / 1.875
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
pub fn smoothstep(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
