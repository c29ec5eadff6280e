//! Point, spot and directional lights in physical units.

use glam::{DAffine3, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Point,
    /// Angles are from the axis, in radians.
    Spot {
        inner: f32,
        outer: f32,
    },
    Directional,
}

/// A light with no size. Falloff is inverse-square.
#[derive(Clone, Debug, PartialEq)]
pub struct Light {
    pub(crate) kind: LightKind,
    pub(crate) position: Vec3,
    /// The way the light travels, of unit length.
    pub(crate) direction: Vec3,
    /// Colour times candela, or times lux for a directional light.
    pub(crate) intensity: Vec3,
    /// The distance at which the light has faded out, as in `KHR_lights_punctual`. May be infinite.
    pub(crate) range_m: f32,
}

impl Light {
    /// A light that shines `candela` in every direction.
    pub fn point(position: Vec3, candela: Vec3) -> Self {
        Self {
            kind: LightKind::Point,
            position,
            direction: Vec3::NEG_Y,
            intensity: candela,
            range_m: f32::INFINITY,
        }
    }

    /// A light that is at full strength within `inner_deg` of `direction`, and gone at `outer_deg`.
    pub fn spot(position: Vec3, direction: Vec3, candela: Vec3, inner_deg: f32, outer_deg: f32) -> Self {
        let kind = LightKind::Spot { inner: inner_deg.to_radians(), outer: outer_deg.to_radians() };
        Self { kind, direction: direction.normalize_or(Vec3::NEG_Y), ..Self::point(position, candela) }
    }

    /// A sun whose light travels along `direction`.
    pub fn directional(direction: Vec3, lux: Vec3) -> Self {
        let direction = direction.normalize_or(Vec3::NEG_Y);
        Self { kind: LightKind::Directional, direction, ..Self::point(Vec3::ZERO, lux) }
    }

    /// The light carried along by a transform. Its strength and range stay as they are.
    pub(super) fn moved(self, transform: DAffine3) -> Self {
        let direction = transform.transform_vector3(self.direction.as_dvec3()).try_normalize();
        Self {
            position: transform.transform_point3(self.position.as_dvec3()).as_vec3(),
            direction: direction.map_or(self.direction, |direction| direction.as_vec3()),
            ..self
        }
    }

    /// `saturate(cos × scale + offset)²` is the strength at an angle from the axis. Returns both terms.
    pub(crate) fn cone_scale_offset(&self) -> (f32, f32) {
        let LightKind::Spot { inner, outer } = self.kind else { return (0.0, 1.0) };
        let scale = 1.0 / (inner.cos() - outer.cos()).max(0.001);
        (scale, -outer.cos() * scale)
    }

    /// The unit direction from `point` to the light, its distance, and the lux on a surface that faces it.
    pub(crate) fn arriving_at(&self, point: Vec3) -> (Vec3, f32, Vec3) {
        if self.kind == LightKind::Directional {
            return (-self.direction, f32::INFINITY, self.intensity);
        }
        let distance = self.position.distance(point).max(1e-4);
        let to_light = (self.position - point) / distance;
        let (scale, offset) = self.cone_scale_offset();
        let cone = (offset - to_light.dot(self.direction) * scale).clamp(0.0, 1.0);
        let fade = (1.0 - (distance / self.range_m).powi(4)).max(0.0);
        (to_light, distance, self.intensity * (cone * cone * fade / (distance * distance)))
    }
}
