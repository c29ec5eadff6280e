//! Where each light gets to, in a form that is quick to go through, and a fair sample of many lights.

use glam::Vec3;

use super::shadowed_light::ShadowedLight;
use crate::color::luminance;
use crate::gpu::shader_struct;
use crate::scene::Bounds;

shader_struct! {
    /// A box around all that a light's maps may see, in the scene's coordinates.
    pub struct Reach {
        pub position: Vec3,
        /// It is 0 for a light that is off.
        pub candela: f32,
        pub low: Vec3,
        pub is_sun: u32,
        pub high: Vec3,
        pub is_rectangle: u32,
    }
}

impl Reach {
    pub fn of(source: &ShadowedLight) -> Self {
        let bounds = source.maps.iter().fold(Bounds::EMPTY, |all, map| all.union(&map.face.bounds));
        Self {
            position: source.light.position,
            candela: if source.is_on() {
                luminance(source.light.intensity).max(f32::MIN_POSITIVE)
            } else {
                0.0
            },
            low: bounds.min,
            is_sun: source.aim.is_sun().into(),
            high: bounds.max,
            is_rectangle: matches!(source.light.kind, crate::scene::LightKind::Rectangle { .. }).into(),
        }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.low, max: self.high }
    }
}

/// The lights that are on and may reach a box, each with a weight. Of more than `most` that lie in it, and again of those
/// around it, about that many are picked by their light there, and weighed so that the sum stays right.
pub fn sample(reaches: &[Reach], bounds: &Bounds, most: [usize; 2]) -> Vec<(u32, f32)> {
    /// The golden ratio's fraction of 2³².
    const STEP: u32 = 0x9e37_79b9;
    let near_m = bounds.size().length() / 4.0 + f32::MIN_POSITIVE.sqrt();
    let (mut found, mut totals, mut counts) = (Vec::new(), [0.0; 2], [0; 2]);
    for (index, reach) in
        (0_u32..).zip(reaches).filter(|(_, it)| it.candela > 0.0 && it.bounds().overlaps(bounds))
    {
        let distance_m = bounds.distance_to(reach.position);
        let (side, lux) = (usize::from(distance_m > near_m), reach.candela / distance_m.max(near_m).powi(2));
        if reach.is_sun == 0 {
            (totals[side], counts[side]) = (totals[side] + lux, counts[side] + 1);
        }
        found.push((index, side, if reach.is_sun == 0 { lux } else { f32::INFINITY }));
    }
    let pick = |(index, side, lux): (u32, usize, f32)| {
        let chance =
            if counts[side] > most[side] { (most[side] as f32 * lux / totals[side]).min(1.0) } else { 1.0 };
        let dice = (((index + 1).wrapping_mul(STEP) >> 8) as f32 + 0.5) / (1 << 24) as f32;
        (dice <= chance).then(|| (index, chance.recip()))
    };
    found.into_iter().filter_map(pick).collect()
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;

    #[test]
    fn a_sample_of_many_lamps_gives_their_light_and_keeps_the_near_ones() {
        let at = |index: u32| vec3((index % 100) as f32 - 49.5, 0.5, (index / 100) as f32 - 49.5) * 4.0;
        let everywhere =
            Reach { candela: 1.0, low: Vec3::splat(-1e9), high: Vec3::splat(1e9), ..Reach::default() };
        let lamps = Vec::from_iter((0..10_000).map(|index| Reach { position: at(index), ..everywhere }));
        let picked = sample(&lamps, &Bounds { min: Vec3::splat(-2.0), max: Vec3::splat(2.0) }, [8, 128]);
        let lux = |index: u32| at(index).length_squared().recip();
        let ratio = picked.iter().map(|&(index, weight)| weight * lux(index)).sum::<f32>()
            / (0..10_000).map(lux).sum::<f32>();
        assert!((ratio - 1.0).abs() < 0.05 && picked.len() < 150, "{ratio} from {}", picked.len());
        assert!([4949, 4950, 5049, 5050].iter().all(|&index| picked.contains(&(index, 1.0))));
    }
}
