//! Views, and cameras that move through keys.

use glam::{DAffine3, Mat3, Quat, UVec2, Vec2, Vec3};

use super::motion::{Cue, looped};

/// Where a picture is taken from. The view looks along its own -Z, with +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// In world coordinates.
    pub position: Vec3,
    /// Turns the view's axes into the world's.
    pub rotation: Quat,
    /// The vertical field of view.
    pub fov_deg: f32,
    /// For an orthographic view, the height of what it shows. Its rays are then parallel.
    pub orthographic_height_m: Option<f32>,
}

impl View {
    /// An upright view from `position` towards `target`.
    pub fn looking_at(position: Vec3, target: Vec3, fov_deg: f32) -> Self {
        let back = (position - target).normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        Self {
            position,
            rotation: Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back)),
            fov_deg,
            orthographic_height_m: None,
        }
    }

    /// A view whose own coordinates are the world's.
    pub(crate) fn at_origin() -> Self {
        Self::looking_at(Vec3::ZERO, Vec3::NEG_Z, 60.0)
    }

    /// The view carried along by a transform. An orthographic one grows with it, but none is sheared or mirrored.
    pub(crate) fn moved(self, transform: DAffine3) -> Self {
        let carried = |axis: Vec3| {
            transform.transform_vector3((self.rotation * axis).as_dvec3()).normalize_or_zero().as_vec3()
        };
        let back = carried(Vec3::Z).normalize_or(Vec3::Z);
        let right = carried(Vec3::Y).cross(back).normalize_or(back.any_orthonormal_vector());
        let stretch = transform.transform_vector3((self.rotation * Vec3::Y).as_dvec3()).length() as f32;
        Self {
            orthographic_height_m: self.orthographic_height_m.map(|height_m| height_m * stretch),
            position: transform.transform_point3(self.position.as_dvec3()).as_vec3(),
            rotation: Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back)).normalize(),
            ..self
        }
    }

    /// Half the width and height of the image plane one metre ahead.
    pub(crate) fn half_extent(&self, size: UVec2) -> Vec2 {
        Vec2::new(size.x as f32 / size.y as f32, 1.0)
            * self
                .orthographic_height_m
                .map_or((self.fov_deg.to_radians() / 2.0).tan(), |height_m| height_m / 2.0)
    }

    /// Where the ray through a position in pixels starts, and its way for each metre along the view axis.
    pub fn ray_through(&self, pixel: Vec2, size: UVec2) -> (Vec3, Vec3) {
        let plane = (pixel / size.as_vec2() * 2.0 - 1.0) * self.half_extent(size) * Vec2::new(1.0, -1.0);
        match self.orthographic_height_m {
            None => (self.position, self.rotation * plane.extend(-1.0)),
            Some(_) => (self.position + self.rotation * plane.extend(0.0), self.rotation * Vec3::NEG_Z),
        }
    }

    /// Whether a picture can be taken from it.
    pub(crate) fn is_sound(&self) -> bool {
        (self.position + self.rotation * Vec3::ONE).is_finite()
            && self.fov_deg > 0.0
            && self.fov_deg < 180.0
            && self.orthographic_height_m.is_none_or(|height_m| height_m.is_normal() && height_m > 0.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraKey {
    pub time_s: f32,
    pub view: View,
}

/// A named view, or a path through several.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    pub(crate) name: String,
    /// At least one, in order of strictly increasing time.
    pub(crate) keys: Vec<CameraKey>,
    /// A model's animated camera starts again with the model.
    pub(crate) loops: bool,
    /// What it does to doors and lights while it is followed.
    pub(crate) cues: Vec<Cue>,
}

impl Camera {
    pub(crate) fn still(name: &str, view: View) -> Self {
        Self {
            name: name.into(),
            keys: vec![CameraKey { time_s: 0.0, view }],
            loops: false,
            cues: Vec::new(),
        }
    }

    /// The time of the last key, after which a path rests and a model's animated camera starts again.
    pub fn duration_s(&self) -> f32 {
        self.keys[self.keys.len() - 1].time_s
    }

    /// The view at a scene time. Between keys it moves in a straight line and turns evenly.
    pub fn at(&self, time_s: f32) -> View {
        let time_s = if self.loops { looped(time_s, self.duration_s()) } else { time_s };
        let next = self.keys.partition_point(|key| key.time_s <= time_s);
        let (Some(from), Some(to)) = (next.checked_sub(1).map(|last| &self.keys[last]), self.keys.get(next))
        else {
            return self.keys[next.saturating_sub(1)].view;
        };
        let blend = (time_s - from.time_s) / (to.time_s - from.time_s);
        // Turning by yaw and pitch keeps the horizon level, where the shortest rotation would roll it.
        let [a, b] = [from, to].map(|key| Vec3::from(key.view.rotation.to_euler(glam::EulerRot::YXZ)));
        let turn = (b - a).map(|angle| {
            (angle + std::f32::consts::PI).rem_euclid(std::f32::consts::TAU) - std::f32::consts::PI
        });
        let angles = a + turn * blend;
        View {
            position: from.view.position.lerp(to.view.position, blend),
            rotation: Quat::from_euler(glam::EulerRot::YXZ, angles.x, angles.y, angles.z),
            fov_deg: from.view.fov_deg + (to.view.fov_deg - from.view.fov_deg) * blend,
            ..from.view
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_passes_its_keys_stays_level_and_rests_at_the_end() {
        let first = View::looking_at(Vec3::ZERO, Vec3::new(1.0, 0.5, 0.0), 60.0);
        let last = View::looking_at(Vec3::X * 4.0, Vec3::new(3.0, -0.5, 0.2), 60.0);
        let keys = vec![CameraKey { time_s: 1.0, view: first }, CameraKey { time_s: 3.0, view: last }];
        let path = Camera { name: "walk".into(), keys, loops: false, cues: Vec::new() };
        assert_eq!(path.at(0.0), first);
        assert_eq!(path.at(3.0), last);
        assert_eq!(path.at(9.0), last);
        assert_eq!(path.at(2.0).position, Vec3::X * 2.0);
        assert!((path.at(2.0).rotation * Vec3::X).y.abs() < 1e-5);
    }
}
