//! The light that a decal gives to the scene.

use glam::{Vec2, Vec3, Vec4};

use super::Decal;
use super::painter::sliced;
use crate::color::luminance;
use crate::noise::Random;
use crate::scene::GlowPoint;

/// A point is picked among so many, by their glow. Lettering covers little of its decal.
const CANDIDATES: usize = 8;

impl Decal {
    /// Its luminance times its area, were it on a flat wall.
    pub(crate) fn glow_power(&self, time_s: f32) -> f32 {
        /// A mean can round to nothing.
        const MIN_SHARE: f32 = 0.01;
        if self.emission == Vec3::ZERO {
            return 0.0;
        }
        let mean = self.glow_at(Vec2::splat(0.5), 1.0).max(self.emission * MIN_SHARE);
        luminance(mean) * self.area_m2() * self.opacity_at(time_s)
    }

    fn area_m2(&self) -> f32 {
        let axes = self.world_from_decal.matrix3;
        axes.x_axis.cross(axes.y_axis).length() as f32 * self.size_m.x * self.size_m.y
    }

    fn glow_at(&self, uv: Vec2, footprint: f32) -> Vec3 {
        let paint = self.map.as_ref().map_or(Vec4::ONE, |map| map.sample(uv, footprint));
        let own = self.emission_map.as_ref().map(|map| map.sample(uv, footprint));
        self.emission * own.map_or(paint, |own| own * own.w).truncate() * paint.w
    }

    /// On the first surface in its box.
    pub(crate) fn glow_point(
        &self,
        time_s: f32,
        random: &mut Random,
        cast: impl Fn(Vec3, Vec3) -> Option<(Vec3, Vec3)>,
    ) -> Option<GlowPoint> {
        let (size_m, mut total, mut picked) = (self.size_m.truncate(), 0.0, None);
        for _ in 0..CANDIDATES {
            let from_corner = size_m * Vec2::new(random.between(0.0, 1.0), random.between(0.0, 1.0));
            let glow = self.glow_at(sliced(from_corner, size_m, self.fitted_border()), 0.0);
            total += luminance(glow);
            picked =
                if random.between(0.0, total) < luminance(glow) { Some((from_corner, glow)) } else { picked };
        }
        let ((from_corner, glow), place) = (picked?, self.world_from_decal.as_affine3a());
        let front = ((from_corner - size_m / 2.0) * Vec2::new(1.0, -1.0)).extend(self.size_m.z / 2.0);
        let way = place.transform_vector3(Vec3::NEG_Z * self.size_m.z);
        let (position, normal) = cast(place.transform_point3(front), way)?;
        let area_m2 = self.area_m2() / normal.dot(way.normalize_or_zero()).abs().max(0.05);
        let weight = self.weight(self.decal_from_offset() * (position - self.centre()), normal)
            * self.opacity_at(time_s);
        Some(GlowPoint {
            position,
            normal,
            intensity_cd: glow * (total / (luminance(glow) * CANDIDATES as f32) * weight * area_m2),
            area_m2,
        })
    }
}
