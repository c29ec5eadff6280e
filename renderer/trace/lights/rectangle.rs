//! Light from a Lambertian rectangle.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec2, Vec3};

use crate::color::luminance;
use crate::scene::{Light, LightKind};

/// In steradians. Below it, points picked by area are as good, and the angles here lose their digits.
const SMALL_SOLID_ANGLE: f64 = 1e-3;

pub struct Rectangle<'a> {
    light: &'a Light,
    half_size: Vec2,
    right: Vec3,
    up: Vec3,
}

impl<'a> Rectangle<'a> {
    pub fn of(light: &'a Light) -> Option<Self> {
        let LightKind::Rectangle { half_size, right } = light.kind else { return None };
        Some(Self { light, half_size, right, up: light.direction.cross(right) })
    }

    pub fn corners(&self) -> [Vec3; 4] {
        let (across, up) = (self.right * self.half_size.x, self.up * self.half_size.y);
        [across + up, across - up, -across + up, -across - up].map(|offset| self.light.position + offset)
    }

    /// A guess at the lux on a surface, which is zero only where the truth is.
    pub fn weight(&self, point: Vec3, normal: Vec3) -> f32 {
        let offset = point - self.light.position;
        let spread = (offset.length_squared() + self.half_size.length_squared()).max(1e-8);
        let facing = offset.dot(self.light.direction).max(0.0);
        let height = self.corners().iter().map(|corner| (corner - point).dot(normal)).fold(0.0, f32::max);
        luminance(self.light.intensity) * self.light.fade_at(offset.length()) * facing * height
            / (spread * spread)
    }

    /// As [`Light::arriving_at`], from the point that `square` picks. Its mean is the light of the whole.
    pub fn sample(&self, point: Vec3, square: Vec2) -> (Vec3, f32, Vec3) {
        let offset = self.light.position - point;
        let (centre, half) =
            (Vec2::new(offset.dot(self.right), offset.dot(self.up)).as_dvec2(), self.half_size.as_dvec2());
        let depth = f64::from(-offset.dot(self.light.direction));
        if depth <= 0.0 {
            return (self.light.direction, 0.0, Vec3::ZERO);
        }
        let (picked, solid_angle) = by_solid_angle(centre - half, centre + half, depth, square.as_dvec2())
            .map_or((centre + half * (square.as_dvec2() * 2.0 - 1.0), None), |(at, angle)| (at, Some(angle)));
        let (local, distance) = picked.extend(depth).normalize_and_length();
        // Radiance is intensity over area.
        let lux_per_candela =
            solid_angle.map_or(local.z / (distance * distance), |angle| angle / (4.0 * half.x * half.y));
        let local = local.as_vec3();
        let direction = self.right * local.x + self.up * local.y - self.light.direction * local.z;
        (
            direction,
            distance as f32,
            self.light.intensity * (lux_per_candela as f32 * self.light.fade_at(offset.length())),
        )
    }
}

/// A point of a rectangle `depth` away, evenly by solid angle, and that angle (Ureña et al. 2013).
/// Picking by area instead has a variance without bound next to a large light.
fn by_solid_angle(low: DVec2, high: DVec2, depth: f64, square: DVec2) -> Option<(DVec2, f64)> {
    // The normals of the planes through the receiver and each edge, and the inner angles between them.
    let normals = [[0.0, -depth, -low.y], [depth, 0.0, high.x], [0.0, depth, high.y], [-depth, 0.0, -low.x]]
        .map(|normal| DVec3::from(normal).normalize());
    let angles =
        [0, 1, 2, 3].map(|edge| (-normals[edge].dot(normals[(edge + 1) % 4])).clamp(-1.0, 1.0).acos());
    let solid_angle = angles.iter().sum::<f64>() - TAU;
    if solid_angle < SMALL_SOLID_ANGLE {
        return None;
    }
    // The X that leaves `square.x` of the solid angle to its left.
    let (sin, cos) = (square.x * solid_angle + TAU - angles[2] - angles[3]).sin_cos();
    let slope = (cos * normals[0].z - normals[2].z) / sin;
    let cosine = (slope.signum() / slope.hypot(normals[0].z)).clamp(-1.0, 1.0);
    let x = (cosine * depth / (1.0 - cosine * cosine).sqrt()).clamp(low.x, high.x);
    // Along that line, solid angle is even in the sine of the elevation.
    let reach = x.hypot(depth);
    let [bottom, top] = [low.y, high.y].map(|y| y / y.hypot(reach));
    let sine = bottom + (top - bottom) * square.y;
    let y = (sine * reach / (1.0 - sine * sine).sqrt()).clamp(low.y, high.y);
    Some((DVec2::new(x, y), solid_angle)).filter(|(point, _)| point.is_finite())
}
