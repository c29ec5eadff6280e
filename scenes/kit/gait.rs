//! How the figure walks and waits. The feet are placed first and the legs follow, so no foot slides.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, EulerRot, Quat, Vec3, vec3};

use conelight::noise::smoothstep;

const WALK_S: f32 = 1.1;
/// The ground that two steps cover.
const STRIDE_M: f32 = 1.36;
/// The share of the cycle for which a foot is on the ground.
const STANCE: f32 = 0.6;
/// A thigh or a shin.
const BONE_M: f32 = 0.425;
/// Where the sole ends, along Z from the ankle.
const HEEL_M: f32 = -0.06;
const TOE_M: f32 = 0.17;

#[derive(Clone, Copy, PartialEq)]
pub enum Gait {
    Walking,
    /// It shifts its weight, and looks around.
    Idle,
}

/// An arm or a leg.
pub struct Limb {
    pub root: Vec3,
    pub joint: Vec3,
    end: Vec3,
}

impl Limb {
    /// Axes whose Y points up the limb. `along` is 0 at the root, 1 at the joint and 2 at the end.
    pub fn frame(&self, along: f32) -> Affine3A {
        let (upper, lower) = (self.root - self.joint, self.joint - self.end);
        let centre = self.joint + if along < 1.0 { upper } else { lower } * (1.0 - along);
        let up = upper.normalize().lerp(lower.normalize(), smoothstep(0.7, 1.3, along)).normalize();
        Affine3A::from_rotation_translation(Quat::from_rotation_arc(Vec3::Y, up), centre)
    }
}

/// Each pair is the left, then the right.
pub struct Skeleton {
    /// Between the hips.
    pelvis: Vec3,
    hips: Quat,
    chest: Quat,
    pub head: Affine3A,
    pub arms: [Limb; 2],
    pub legs: [Limb; 2],
    /// At the ankles.
    pub feet: [Affine3A; 2],
}

/// What a gait decides. Angles are in radians.
struct Posture {
    pelvis: Vec3,
    /// Each is a turn to the left, a lean ahead and a lean to the right.
    hips: [f32; 3],
    chest: [f32; 3],
    head: [f32; 3],
    /// How far the upper arm swings ahead, and how far the elbow bends.
    arms: [[f32; 2]; 2],
    feet: [Affine3A; 2],
}

impl Gait {
    pub fn duration_s(self) -> f32 {
        match self {
            Self::Walking => WALK_S,
            Self::Idle => 7.0,
        }
    }

    pub fn velocity_m_s(self) -> f32 {
        match self {
            Self::Walking => STRIDE_M / WALK_S,
            Self::Idle => 0.0,
        }
    }

    /// `phase` runs from 0 to 1.
    pub fn skeleton(self, phase: f32) -> Skeleton {
        Skeleton::new(match self {
            Self::Walking => walking(phase),
            Self::Idle => idle(phase),
        })
    }
}

impl Skeleton {
    /// Above the sole.
    pub const ANKLE_M: f32 = 0.08;

    fn new(Posture { pelvis, hips, chest, head, arms, feet }: Posture) -> Self {
        let turn = |[yaw, pitch, roll]: [f32; 3]| Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll);
        let (hips, chest, sides) = (turn(hips), turn(chest), [1.0, -1.0]);
        let arm = |side: usize| {
            let [swing, bend] = arms[side];
            let hanging = |ahead: f32, out: f32| chest * turn([0.0, -ahead, out * sides[side]]) * Vec3::NEG_Y;
            let root = pelvis + chest * vec3(0.172 * sides[side], 0.475, 0.0);
            let joint = root + hanging(swing, 0.2) * 0.28;
            Limb { root, joint, end: joint + hanging(swing + bend, 0.08) * 0.25 }
        };
        let leg = |side: usize| {
            let (root, end) = (pelvis + hips * Vec3::X * 0.085 * sides[side], feet[side].translation.into());
            let bend_m = (BONE_M * BONE_M - root.distance_squared(end) / 4.0).max(0.0).sqrt();
            Limb { root, joint: root.midpoint(end) + Vec3::X.cross(root - end).normalize() * bend_m, end }
        };
        let head = Affine3A::from_rotation_translation(turn(head), pelvis + chest * Vec3::Y * 0.63)
            * Affine3A::from_translation(vec3(0.0, 0.095, 0.008));
        Self { pelvis, hips, chest, head, arms: [0, 1].map(arm), legs: [0, 1].map(leg), feet }
    }

    /// Axes at a height above the hips. They twist from those of the hips to those of the chest.
    pub fn spine(&self, height_m: f32) -> Affine3A {
        let turn = self.hips.slerp(self.chest, smoothstep(0.05, 0.4, height_m));
        Affine3A::from_rotation_translation(turn, self.pelvis + turn * Vec3::Y * height_m)
    }
}

/// The left heel lands at phase 0.
fn walking(phase: f32) -> Posture {
    let (sin, cos) = (phase * TAU).sin_cos();
    let bob = ((phase - 0.03) * 2.0 * TAU).cos();
    // The forearm trails the upper arm a little.
    let trailing = ((phase - 0.06) * TAU).cos();
    Posture {
        pelvis: vec3(0.018 * sin, 0.902 - 0.019 * bob, 0.0),
        hips: [-0.11 * cos, 0.02, 0.035 * sin],
        chest: [0.09 * cos, 0.045, -0.012 * sin],
        head: [0.015 * cos, 0.02 + 0.012 * bob, 0.0],
        arms: [-1.0, 1.0].map(|side| [0.33 * cos * side - 0.04, 0.38 + 0.2 * trailing * side]),
        feet: [(0.0, 1.0), (0.5, -1.0)].map(|(lag, side)| {
            let (ankle, pitch) = step((phase + lag).fract());
            Affine3A::from_rotation_translation(Quat::from_rotation_x(pitch), ankle.with_x(0.078 * side))
        }),
    }
}

/// Where an ankle is, and how far its toes point down, from the moment that its heel lands.
fn step(phase: f32) -> (Vec3, f32) {
    const LANDS_AHEAD_M: f32 = 0.33;
    if phase <= STANCE {
        // The foot rolls over its heel and then its toe, which stay where they are on the ground.
        let pitch =
            0.85 * ((phase - 0.33) / (STANCE - 0.33)).max(0.0).powi(2) - 0.3 * smoothstep(0.12, 0.0, phase);
        let pivot = Vec3::Z * if pitch < 0.0 { HEEL_M } else { TOE_M };
        let ankle = pivot + Quat::from_rotation_x(pitch) * (Vec3::Y * Skeleton::ANKLE_M - pivot);
        return (ankle + Vec3::Z * (LANDS_AHEAD_M - STRIDE_M * phase), pitch);
    }
    let ((from, lifted), (to, landing)) = (step(STANCE), step(0.0));
    let share = (phase - STANCE) / (1.0 - STANCE);
    // It leaves and arrives moving backwards, as the ground does.
    let drag_m = 0.6 * STRIDE_M * (1.0 - STANCE) * share * (1.0 - share) * (1.0 - 2.0 * share);
    let lift_m = 0.07 * (share * PI).sin() * (1.0 - share);
    let ankle = from.lerp(to, smoothstep(0.0, 1.0, share)) + vec3(0.0, lift_m, -drag_m);
    (ankle, lifted + (landing - lifted) * smoothstep(0.05, 0.95, share))
}

fn idle(phase: f32) -> Posture {
    let wave = |cycles: f32, lag: f32| ((phase * cycles - lag) * TAU).sin();
    let (weight, breath) = (wave(1.0, 0.0), wave(2.0, 0.1));
    let glance = smoothstep(0.1, 0.2, phase) - 1.7 * smoothstep(0.42, 0.56, phase)
        + 0.7 * smoothstep(0.78, 0.9, phase);
    let foot = |side: f32| {
        let ankle = vec3(0.115 * side, Skeleton::ANKLE_M, 0.025 * side - 0.02);
        Affine3A::from_rotation_translation(Quat::from_rotation_y(0.17 * side), ankle)
    };
    Posture {
        pelvis: vec3(0.03 * weight, 0.922 - 0.004 * weight * weight, 0.0),
        hips: [0.04 * glance, 0.0, 0.04 * weight],
        chest: [0.13 * glance, -0.012 * breath, 0.022 * weight],
        head: [0.55 * glance, 0.03 * wave(2.0, 0.4), 0.0],
        arms: [0.0, 0.3].map(|lag| [0.025 * wave(2.0, lag) - 0.03, 0.26 + 0.05 * wave(1.0, lag)]),
        feet: [1.0, -1.0].map(foot),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_foot_on_the_ground_stays_where_it_is_and_no_bone_stretches() {
        let walk = Gait::Walking;
        let on_ground = |phase: f32, along_m: f32| {
            let sole = walk.skeleton(phase).feet[0].transform_point3(vec3(0.0, -Skeleton::ANKLE_M, along_m));
            sole + Vec3::Z * walk.velocity_m_s() * walk.duration_s() * phase
        };
        for (along_m, phases) in [(HEEL_M, [0.0, 0.05, 0.3]), (TOE_M, [0.15, 0.45, 0.6])] {
            let places = phases.map(|phase| on_ground(phase, along_m));
            assert!(places.iter().all(|place| place.abs_diff_eq(places[0].with_y(0.0), 1e-5)), "{places:?}");
        }
        for phase in (0..100).map(|step| step as f32 / 100.0) {
            assert!([HEEL_M, TOE_M].iter().all(|&along_m| on_ground(phase, along_m).y > -0.002), "{phase}");
            for leg in [walk, Gait::Idle].iter().flat_map(|gait| gait.skeleton(phase).legs) {
                assert!((leg.root.distance(leg.joint) - BONE_M).abs() < 0.005, "{phase}");
            }
        }
    }
}
