//! Low-discrepancy numbers that depend on nothing but a seed and an index.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

/// The numbers of one sample.
///
/// Each draw is a point of the two-dimensional Sobol sequence, shuffled and Owen-scrambled anew
/// (Burley 2020). So every draw is stratified over the samples of a seed, and independent of the others.
pub struct Sampler {
    seed: u32,
    reversed_index: u32,
}

impl Sampler {
    pub fn new(seed: u32, index: u32) -> Self {
        Self { seed: mix(seed), reversed_index: index.reverse_bits() }
    }

    /// A number in 0..1.
    pub fn number(&mut self) -> f32 {
        let index = self.shuffled_index();
        unit(scramble(index, self.next_seed()))
    }

    /// A point in the unit square.
    pub fn pair(&mut self) -> Vec2 {
        let index = self.shuffled_index();
        // Sobol's second matrix is Pascal's triangle modulo 2, which factors into five butterflies.
        let mut second = index;
        for (shift, mask) in
            [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0xffff)]
        {
            second ^= second >> shift & mask;
        }
        Vec2::new(unit(scramble(index, self.next_seed())), unit(scramble(second, self.next_seed())))
    }

    fn shuffled_index(&mut self) -> u32 {
        scramble(self.reversed_index, self.next_seed()).reverse_bits()
    }

    fn next_seed(&mut self) -> u32 {
        self.seed = self.seed.wrapping_add(0x9e37_79b9);
        mix(self.seed)
    }
}

/// A unit direction whose density is `cos / π` about `normal`.
pub fn cosine_direction(normal: Vec3, point: Vec2) -> Vec3 {
    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let (sin, cos) = (point.y * TAU).sin_cos();
    (tangent * cos + bitangent * sin) * point.x.sqrt() + normal * (1.0 - point.x).sqrt()
}

fn mix(mut x: u32) -> u32 {
    x = (x ^ x >> 16).wrapping_mul(0x7feb_352d);
    x = (x ^ x >> 15).wrapping_mul(0x846c_a68b);
    x ^ x >> 16
}

/// A permutation in which each bit depends only on lower ones: Owen scrambling of the reversed bits.
fn scramble(mut x: u32, seed: u32) -> u32 {
    x ^= x.wrapping_mul(0x3d20_adea);
    x = x.wrapping_add(seed).wrapping_mul(seed >> 16 | 1);
    x ^= x.wrapping_mul(0x0552_6c56);
    x ^ x.wrapping_mul(0x53a2_2864)
}

/// Reads bits from the lowest up as a binary fraction.
fn unit(bits: u32) -> f32 {
    (bits.reverse_bits() >> 8) as f32 / (1 << 24) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_draw_puts_one_sample_in_each_stratum() {
        let mut samplers: Vec<_> = (0..256).map(|index| Sampler::new(7, index)).collect();
        for columns in [16, 4, 256, 1, 32] {
            let grid = Vec2::new(columns as f32, 256.0 / columns as f32);
            let cells = samplers.iter_mut().map(|sampler| (sampler.pair() * grid).as_uvec2());
            assert_eq!(cells.collect::<std::collections::HashSet<_>>().len(), 256);
        }
    }
}
