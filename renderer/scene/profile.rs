//! How a lamp's strength differs with direction.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

/// Values from the lamp's axis to the opposite way, and for each of those once around the axis. Both include their ends.
pub const PROFILE_SIZE: Vec2 = Vec2::new(361.0, 73.0);

/// A measured distribution of light, as in an IES file.
#[derive(Clone, Debug)]
pub struct Profile {
    /// Of the strongest, with the angle from the axis fastest.
    shares: Vec<f32>,
    peak_cd: f32,
    hash: blake3::Hash,
}

impl PartialEq for Profile {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Profile {
    /// `candela` takes the degrees from the lamp's axis, and those around it: anticlockwise, as seen from behind the lamp.
    pub fn from_fn(candela: impl Fn(f32, f32) -> f32) -> Self {
        let (row, step) = (PROFILE_SIZE.x as usize, Vec2::new(180.0, 360.0) / (PROFILE_SIZE - 1.0));
        let value = |at: usize| candela((at % row) as f32 * step.x, (at / row) as f32 * step.y).max(0.0);
        let mut shares: Vec<f32> = (0..PROFILE_SIZE.element_product() as usize).map(value).collect();
        let (peak_cd, hash) =
            (shares.iter().copied().fold(0.0, f32::max), blake3::hash(bytemuck::cast_slice(&shares)));
        shares.iter_mut().for_each(|share| *share /= peak_cd.max(f32::MIN_POSITIVE));
        Self { shares, peak_cd, hash }
    }

    /// The candela in its strongest direction.
    pub fn peak_candela(&self) -> f32 {
        self.peak_cd
    }

    /// The share of that along a unit direction, in axes whose third is the lamp's and whose first is at 0° around it.
    pub fn share(&self, way: Vec3) -> f32 {
        let turns =
            Vec2::new(way.z.clamp(-1.0, 1.0).acos() / PI, ((-way.y).atan2(way.x) / TAU).rem_euclid(1.0));
        let (at, row) = ((turns * (PROFILE_SIZE - 1.0)).min(PROFILE_SIZE - 1.001), PROFILE_SIZE.x as usize);
        let first = at.x as usize + row * at.y as usize;
        let [near, far] = [first, first + 1].map(|at| Vec2::new(self.shares[at], self.shares[at + row]));
        near.lerp(far, at.x.fract()).dot(Vec2::new(1.0 - at.y.fract(), at.y.fract()))
    }

    pub(crate) fn shares(&self) -> &[f32] {
        &self.shares
    }

    pub(crate) fn hash(&self) -> &[u8; 32] {
        self.hash.as_bytes()
    }

    /// Its integral over all directions, each weighed by a function of its cosine to the axis.
    pub(crate) fn steradians(&self, weight: impl Fn(f32) -> f32) -> f32 {
        let (row, step) = (PROFILE_SIZE.x as usize, Vec2::new(PI, TAU) / (PROFILE_SIZE - 1.0));
        let term = |(at, share): (usize, &f32)| {
            let (sin, cos) = ((at % row) as f32 * step.x).sin_cos();
            f64::from(share * sin * weight(cos))
        };
        self.shares[row..].iter().enumerate().map(term).sum::<f64>() as f32 * step.element_product()
    }
}
