//! Moves a map's sun into a directional light, which casts shadows and needs no rays to be found.

use std::f32::consts::PI;

use glam::Vec3;
use rayon::prelude::*;

use super::Panorama;
use crate::color::luminance;

/// A photographed sun spreads this far. The ring beyond tells how bright the sky behind it is.
const DISC_DEG: f32 = 4.0;
const RING_DEG: f32 = 6.0;
/// The sky keeps up to this many times the ring's luminance in the disc.
const KEPT_RINGS: f32 = 2.0;
/// And at least this share of the peak, so that what puts the sun back fits a 16-bit float.
const MIN_KEPT_SHARE: f32 = 2e-5;
/// A spot with less than this share of the map's light is left in it.
const MIN_SHARE: f32 = 0.02;

#[derive(Clone, Copy)]
pub struct Sun {
    /// Towards it.
    pub direction: Vec3,
    /// Exactly what the map has lost.
    pub lux: Vec3,
}

impl Sun {
    /// Looks around the brightest texel. Each texel that gives up light gets the ratio to what it keeps in `w`.
    pub fn take_from(map: &mut Panorama) -> Option<Self> {
        let level = |index: usize| luminance(map.texels[index].truncate());
        let peak = (0..map.texels.len()).max_by(|&a, &b| level(a).total_cmp(&level(b)))?;
        let centre = map.patch(peak).0;
        let is_within =
            |index: usize, degrees: f32| map.patch(index).0.dot(centre) > degrees.to_radians().cos();
        let near: Vec<_> =
            (0..map.texels.len()).into_par_iter().filter(|&at| is_within(at, RING_DEG)).collect();
        let (disc, ring): (Vec<_>, Vec<_>) = near.into_iter().partition(|&index| is_within(index, DISC_DEG));
        let behind = ring.iter().map(|&index| level(index)).sum::<f32>() / ring.len() as f32;
        let most = (KEPT_RINGS * behind).max(MIN_KEPT_SHARE * level(peak));
        let bright = disc.into_iter().filter(|&index| level(index) > most);
        let kept = Vec::from_iter(bright.map(|index| (index, most / level(index))));

        let (mut lux, mut direction) = (Vec3::ZERO, Vec3::ZERO);
        for &(index, share) in &kept {
            let (towards, solid_angle) = map.patch(index);
            let taken = map.texels[index].truncate() * (1.0 - share) * solid_angle;
            lux += taken;
            direction += towards * luminance(taken);
        }
        if luminance(lux) <= MIN_SHARE * 4.0 * PI * luminance(map.mean()) {
            return None;
        }
        for (index, share) in kept {
            map.texels[index] = (map.texels[index] * share).with_w(share.recip() - 1.0);
        }
        Some(Self { direction: direction.normalize_or(centre), lux })
    }
}
