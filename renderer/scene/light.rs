//! Point, spot, rectangle and directional lights in physical units.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{DAffine3, Vec2, Vec3};

use super::Profile;
use super::limits::{MAX_COORDINATE_M, MAX_INTENSITY};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Point,
    /// Angles are from the axis, in radians.
    Spot {
        inner: f32,
        outer: f32,
    },
    Directional,
    /// Lambertian, on the side that `direction` points to. Its intensity is that along its axis.
    Rectangle {
        /// Along `right`, and along the edge across it.
        half_size: Vec2,
        /// Of unit length, and square to `direction`.
        right: Vec3,
    },
}

/// A light that is not itself seen. Falloff is inverse-square.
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
    /// Of a point or a spot, in metres. For a sun it is the tangent of half its width.
    pub(crate) radius: f32,
    pub(crate) profile: Option<Arc<Profile>>,
    /// Where its profile has 0° around `direction`: of unit length, and square to that.
    pub(crate) profile_axis: Vec3,
    /// Multiplies what bounces of it.
    pub(crate) indirect: f32,
    pub(crate) casts_shadow: bool,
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
            radius: 0.0,
            profile: None,
            profile_axis: Vec3::X,
            indirect: 1.0,
            casts_shadow: true,
        }
    }

    /// A light that is at full strength within `inner_deg` of `direction`, and gone at `outer_deg`.
    pub fn spot(position: Vec3, direction: Vec3, candela: Vec3, inner_deg: f32, outer_deg: f32) -> Self {
        let kind = LightKind::Spot { inner: inner_deg.to_radians(), outer: outer_deg.to_radians() };
        Self { kind, direction: direction.normalize_or(Vec3::NEG_Y), ..Self::point(position, candela) }
    }

    /// A panel that shines `candela` along `direction`, less by the cosine to its sides, and nothing
    /// behind. Its width, `size_m.x`, lies level, and along X if it faces straight up or down.
    pub fn rectangle(centre: Vec3, direction: Vec3, size_m: Vec2, candela: Vec3) -> Self {
        let direction = direction.normalize_or(Vec3::NEG_Y);
        let right = direction.cross(Vec3::Y).normalize_or(Vec3::X);
        let kind = LightKind::Rectangle { half_size: size_m.abs() / 2.0, right };
        Self { kind, direction, ..Self::point(centre, candela) }
    }

    /// Turns a rectangle or a profile about its axis until its width, or its 0°, lies as nearly as it can along `axis`.
    pub fn width_along(mut self, axis: Vec3) -> Self {
        let up = axis.cross(self.direction).normalize_or(self.direction.any_orthonormal_vector());
        let along = self.direction.cross(up).normalize_or(self.direction.any_orthonormal_vector());
        match &mut self.kind {
            LightKind::Rectangle { right, .. } => *right = along,
            _ if self.profile.is_some() => self.profile_axis = along,
            _ => {}
        }
        self
    }

    /// A sun whose light travels along `direction`.
    pub fn directional(direction: Vec3, lux: Vec3) -> Self {
        let direction = direction.normalize_or(Vec3::NEG_Y);
        Self { kind: LightKind::Directional, direction, ..Self::point(Vec3::ZERO, lux) }
    }

    /// With `false`, nothing stops its light on the way to a surface.
    pub fn casts_shadow(self, casts_shadow: bool) -> Self {
        Self { casts_shadow, ..self }
    }

    /// Fades a lamp out towards this distance, as `KHR_lights_punctual` does.
    pub fn range(self, range_m: f32) -> Self {
        Self { range_m: range_m.max(f32::MIN_POSITIVE), ..self }
    }

    /// Makes a point or a spot a ball of this radius, which softens its shadows.
    pub fn radius(self, radius_m: f32) -> Self {
        if matches!(self.kind, LightKind::Point | LightKind::Spot { .. }) {
            Self { radius: radius_m.max(0.0), ..self }
        } else {
            self
        }
    }

    /// Makes a directional light a disc that is this wide, up to 90°. The sun has 0.53°.
    pub fn angle(self, width_deg: f32) -> Self {
        let radius = (width_deg.clamp(0.0, 90.0).to_radians() / 2.0).tan();
        if self.kind == LightKind::Directional { Self { radius, ..self } } else { self }
    }

    /// Shapes a point's or a spot's light by a profile whose axis is `direction`. Its intensity is then that of the profile's
    /// strongest direction.
    pub fn profiled(self, profile: Arc<Profile>, direction: Vec3) -> Self {
        if !matches!(self.kind, LightKind::Point | LightKind::Spot { .. }) {
            return self;
        }
        Self { profile: Some(profile), direction: direction.normalize_or(Vec3::NEG_Y), ..self }
            .width_along(Vec3::X)
    }

    /// Its profile, if it has one.
    pub fn profile(&self) -> Option<&Arc<Profile>> {
        self.profile.as_ref()
    }

    /// Makes it as strong as gives so many lumens in all, and keeps its colour.
    pub fn with_lumens(self, lumens: f32) -> Self {
        Self {
            intensity: self.intensity
                * (lumens / crate::color::luminance(self.lumens()).max(f32::MIN_POSITIVE)),
            ..self
        }
    }

    /// The colour of a black body at so many kelvins, with a luminance of 1. Daylight's 6,500 K is about white.
    pub fn color_of_temperature(kelvins: f32) -> Vec3 {
        crate::color::black_body(kelvins)
    }

    pub(crate) fn has_size(&self) -> bool {
        self.radius > 0.0 || matches!(self.kind, LightKind::Rectangle { .. })
    }

    /// The light carried along by a transform. Its strength, size and range stay as they are.
    pub fn moved(self, transform: DAffine3) -> Self {
        let turned = |axis: Vec3| {
            transform.transform_vector3(axis.as_dvec3()).try_normalize().map_or(axis, |axis| axis.as_vec3())
        };
        let position = transform.transform_point3(self.position.as_dvec3()).as_vec3();
        let position = if position.is_finite() { position } else { Vec3::MAX };
        let across =
            if let LightKind::Rectangle { right, .. } = self.kind { right } else { self.profile_axis };
        Self { position, direction: turned(self.direction), ..self }.width_along(turned(across))
    }

    /// All that a lamp gives off. For a directional light it is that on each square metre.
    pub fn lumens(&self) -> Vec3 {
        let (scale, offset) = self.cone_scale_offset();
        if let Some(profile) = &self.profile {
            return self.intensity * profile.steradians(|cos| (cos * scale + offset).clamp(0.0, 1.0).powi(2));
        }
        match self.kind {
            LightKind::Point => self.intensity * 2.0 * TAU,
            // Its edge is a square in the cosine, so a third of that band counts.
            LightKind::Spot { .. } => {
                self.intensity * TAU * (1.0 - (1.0 - offset) / scale + 1.0 / (3.0 * scale))
            }
            LightKind::Rectangle { .. } => self.intensity * TAU / 2.0,
            LightKind::Directional => self.intensity,
        }
    }

    /// A scale is a change of unit, so the range follows it.
    pub(crate) fn scale_range(&mut self, transform: DAffine3) {
        let stretch = transform.matrix3.determinant().abs().cbrt() as f32;
        self.range_m = (self.range_m * stretch).max(f32::MIN_POSITIVE);
    }

    /// The same lamp where a unit is so many metres long. Its place stays.
    pub(crate) fn resized(mut self, metres_per_unit: f32) -> Self {
        match &mut self.kind {
            LightKind::Directional => return self,
            LightKind::Rectangle { half_size, .. } => *half_size *= metres_per_unit,
            _ => self.radius *= metres_per_unit,
        }
        Self { range_m: self.range_m * metres_per_unit, ..self }
    }

    /// Says what is wrong with a light that was made in code.
    pub(crate) fn check(&self) -> Result<(), String> {
        let is_near = |point: Vec3| point.abs().cmple(Vec3::splat(MAX_COORDINATE_M as f32)).all();
        if !self.intensity.to_array().iter().all(|&value| (0.0..=MAX_INTENSITY).contains(&value.into())) {
            return Err(format!("its intensity must be from 0 to {MAX_INTENSITY:e}, not {}", self.intensity));
        }
        match self.kind {
            _ if !is_near(self.position) => Err(format!("it cannot stand at {}", self.position)),
            _ if !is_near(Vec3::splat(self.radius)) => Err(format!("its radius cannot be {}", self.radius)),
            LightKind::Spot { inner, outer } if !(inner + outer).is_finite() => {
                Err("its angles must be finite".into())
            }
            LightKind::Rectangle { half_size, .. } if !is_near(half_size.extend(0.0)) => {
                Err(format!("its size cannot be {}", half_size * 2.0))
            }
            _ => Ok(()),
        }
    }

    /// `saturate(cos × scale + offset)²` is the strength at an angle from the axis. Returns both terms.
    pub(crate) fn cone_scale_offset(&self) -> (f32, f32) {
        let LightKind::Spot { inner, outer } = self.kind else { return (0.0, 1.0) };
        let scale = 1.0 / (inner.cos() - outer.cos()).max(0.001);
        (scale, -outer.cos() * scale)
    }

    /// What the range leaves of the light at a distance from its centre.
    pub(crate) fn fade_at(&self, distance_m: f32) -> f32 {
        (1.0 - (distance_m / self.range_m).powi(4)).max(0.0)
    }

    /// For a point or a spot: the direction of a photon for a point of the unit square, and the solid angle that all fill.
    pub(crate) fn photon_direction(&self, point: Vec2) -> (Vec3, f32) {
        let height = if let LightKind::Spot { outer, .. } = self.kind { 1.0 - outer.cos() } else { 2.0 };
        let ((u, v), cos) = (self.direction.any_orthonormal_pair(), 1.0 - point.x * height);
        let aside = Vec2::from_angle(point.y * TAU) * (1.0 - cos * cos).max(0.0).sqrt();
        (self.direction * cos + u * aside.x + v * aside.y, TAU * height)
    }

    /// Whether it is a point or a spot that casts shadows, and so can sit in a fixture.
    pub(crate) fn is_shadowed_bulb(&self) -> bool {
        self.casts_shadow && matches!(self.kind, LightKind::Point | LightKind::Spot { .. })
    }

    /// Its candela towards a point, less what its range takes.
    pub(crate) fn candela_towards(&self, point: Vec3) -> Vec3 {
        let (_, distance, lux) = self.arriving_at(point);
        lux * (distance * distance)
    }

    /// The unit direction from `point` to the light, its distance, and the lux on a surface that faces it.
    /// A rectangle counts as a point at its centre.
    pub(crate) fn arriving_at(&self, point: Vec3) -> (Vec3, f32, Vec3) {
        self.arriving_through(self.cone_scale_offset(), point)
    }

    /// The same, for a caller that has kept [`Light::cone_scale_offset`].
    #[inline]
    pub(crate) fn arriving_through(&self, (scale, offset): (f32, f32), point: Vec3) -> (Vec3, f32, Vec3) {
        if self.kind == LightKind::Directional {
            return (-self.direction, f32::INFINITY, self.intensity);
        }
        let distance = self.position.distance(point).max(1e-4);
        let to_light = (self.position - point) / distance;
        let cone = (offset - to_light.dot(self.direction) * scale).clamp(0.0, 1.0);
        let fade = self.fade_at(distance);
        let spread = match self.kind {
            LightKind::Rectangle { .. } => (-to_light.dot(self.direction)).max(0.0),
            _ => {
                let axes = || {
                    glam::Mat3::from_cols(
                        self.profile_axis,
                        self.direction.cross(self.profile_axis),
                        self.direction,
                    )
                };
                cone * cone
                    * self
                        .profile
                        .as_ref()
                        .map_or(1.0, |profile| profile.share(axes().transpose() * -to_light))
            }
        };
        (to_light, distance, self.intensity * (spread * fade / (distance * distance)))
    }
}
