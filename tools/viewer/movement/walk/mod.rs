//! A first-person walker.
//!
//! Its body is a capsule that floats a step's height over its feet. Anything lower passes under the
//! body and lifts the feet, so stairs, kerbs and slopes need no cases of their own.

mod contact;
#[cfg(test)]
mod tests;

use conelight::SceneQuery;
use conelight::glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use contact::{Contact, Triangle};

const TICK_S: f32 = 1.0 / 120.0;
const RADIUS_M: f32 = 0.25;
const STANDING_M: f32 = 1.75;
const CROUCHING_M: f32 = 1.0;
const EYE_BELOW_TOP_M: f32 = 0.12;
const STEP_M: f32 = 0.3;
/// Half the side of the square that it stands on. Its corners stay inside the body.
const FOOT_M: f32 = 0.15;
const MAX_SLOPE_DEG: f32 = 50.0;
const GRAVITY_M_S2: f32 = 9.81;
/// Lifts the feet by 0.7 m.
const JUMP_M_S: f32 = 3.7;
/// Less than the radius in a tick, so that no wall or floor is ever skipped.
const MAX_M_S: f32 = 24.0;
const CROUCH_M_S: f32 = 4.0;
/// The times that velocity takes to go about two thirds of the way to what the keys ask for.
const GROUND_INERTIA_S: f32 = 0.07;
const AIR_INERTIA_S: f32 = 0.5;
/// The same for the eye, as it catches up with feet that have taken a step.
const EYE_INERTIA_S: f32 = 0.08;
/// A move that leaves the body deeper than this in a surface is not made.
const SKIN_M: f32 = 0.01;

/// What the walker is asked to do.
#[derive(Clone, Copy, Default)]
pub struct Stride {
    /// Along X and Z.
    pub velocity_m_s: Vec2,
    pub jumps: bool,
    pub crouches: bool,
}

pub struct Walker {
    feet: DVec3,
    velocity: Vec3,
    height_m: f32,
    /// How far the eye is above its place on the body.
    eye_lag_m: f32,
    is_standing: bool,
    /// Where the eye was when the feet last had a floor.
    pub last_footing: DVec3,
    /// The eye one tick ago, and the time since the last tick. Frames fall between ticks.
    earlier_eye: DVec3,
    unspent_s: f32,
}

impl Walker {
    /// A walker with its eye there, if a floor lies at most `reach_m` below.
    pub fn new(query: &SceneQuery, eye: DVec3, reach_m: f32) -> Option<Self> {
        let below = around(query, eye, Vec3::Y * -reach_m / 2.0, Vec3::new(FOOT_M, reach_m / 2.0, FOOT_M));
        let drop_m = -floor(&below, Vec3::ZERO, [-reach_m, -STEP_M])?;
        let eye_m = drop_m.min(STANDING_M - EYE_BELOW_TOP_M);
        let height_m = (eye_m + EYE_BELOW_TOP_M).max(CROUCHING_M);
        Some(Self {
            feet: eye - DVec3::Y * f64::from(eye_m),
            velocity: Vec3::ZERO,
            height_m,
            eye_lag_m: eye_m + EYE_BELOW_TOP_M - height_m,
            is_standing: drop_m - eye_m < STEP_M,
            last_footing: eye,
            earlier_eye: eye,
            unspent_s: 0.0,
        })
    }

    pub fn eye(&self) -> DVec3 {
        let blend = f64::from(self.unspent_s / TICK_S);
        self.earlier_eye + (self.latest_eye() - self.earlier_eye) * blend
    }

    fn latest_eye(&self) -> DVec3 {
        self.feet + DVec3::Y * f64::from(self.height_m - EYE_BELOW_TOP_M + self.eye_lag_m)
    }

    /// Runs in ticks of one length, so the walk does not depend on the frame rate.
    pub fn advance(&mut self, query: &SceneQuery, stride: Stride, elapsed_s: f32) {
        self.unspent_s += elapsed_s;
        while self.unspent_s >= TICK_S {
            self.unspent_s -= TICK_S;
            self.earlier_eye = self.latest_eye();
            self.tick(query, stride);
        }
    }

    fn tick(&mut self, query: &SceneQuery, stride: Stride) {
        let half_size = Vec3::new(RADIUS_M, STANDING_M / 2.0, RADIUS_M) + STEP_M + MAX_M_S * TICK_S;
        let near = around(query, self.feet, Vec3::Y * STANDING_M / 2.0, half_size);
        let depth_m = |at, height_m| touch(&near, at, height_m).map_or(0.0, |contact| contact.depth_m);
        // A door may have swung into the body. No move may make that worse.
        let allowed_m = depth_m(Vec3::ZERO, self.height_m).max(SKIN_M);

        let wanted_m = if stride.crouches { CROUCHING_M } else { STANDING_M };
        let most_m = CROUCH_M_S * TICK_S;
        let height_m = wanted_m.clamp(self.height_m - most_m, self.height_m + most_m);
        if depth_m(Vec3::ZERO, height_m) <= depth_m(Vec3::ZERO, self.height_m).max(SKIN_M / 10.0) {
            self.height_m = height_m;
        }

        self.accelerate(stride);
        let mut shift = self.slide(&near);
        let lowest = shift.y - if self.is_standing { STEP_M } else { 0.0 };
        let footing = floor(&near, shift, [lowest, shift.y + STEP_M]).filter(|_| self.velocity.y <= 0.0);
        let step_m = footing.map_or(0.0, |height| height - shift.y);
        shift.y += step_m;
        if depth_m(shift, self.height_m) > allowed_m {
            self.velocity = Vec3::ZERO;
        } else {
            // Rounding in the floor's height must not stir a walker at rest.
            if shift.length() > 1e-6 {
                self.feet += shift.as_dvec3();
                self.eye_lag_m -= step_m;
            }
            self.is_standing = footing.is_some();
        }
        self.eye_lag_m = faded(self.eye_lag_m, EYE_INERTIA_S);
        if self.is_standing {
            (self.velocity.y, self.last_footing) = (0.0, self.latest_eye());
        }
    }

    fn accelerate(&mut self, Stride { velocity_m_s: wanted, jumps, .. }: Stride) {
        let inertia_s = if self.is_standing { GROUND_INERTIA_S } else { AIR_INERTIA_S };
        let level = wanted + (self.velocity.xz() - wanted).map(|excess| faded(excess, inertia_s));
        let up = match self.is_standing {
            true if jumps => JUMP_M_S,
            true => 0.0,
            false => self.velocity.y - GRAVITY_M_S2 * TICK_S,
        };
        self.is_standing &= !jumps;
        self.velocity = Vec3::new(level.x, up, level.y).clamp_length_max(MAX_M_S);
    }

    /// This tick's move, turned aside by what the body meets.
    fn slide(&mut self, near: &[Triangle]) -> Vec3 {
        const MAX_SURFACES: usize = 4;
        let mut shift = self.velocity * TICK_S;
        for _ in 0..MAX_SURFACES {
            let Some(Contact { normal, depth_m }) = touch(near, shift, self.height_m) else { break };
            // While it stands, only its feet lift it: it does not ride up over a wall's edge.
            let away = if self.is_standing { normal.with_y(0.0).normalize_or_zero() } else { normal };
            shift += away * (depth_m / away.dot(normal).max(0.2)).min(RADIUS_M / 2.0);
            self.velocity -= away * self.velocity.dot(away).min(0.0);
        }
        shift
    }
}

/// One tick of a decay that ends, so that the camera comes to rest.
fn faded(value: f32, inertia_s: f32) -> f32 {
    if value.abs() < 1e-3 { 0.0 } else { value * (-TICK_S / inertia_s).exp() }
}

/// The triangles in a box whose centre is `offset` from `origin`, relative to `origin`.
fn around(query: &SceneQuery, origin: DVec3, offset: Vec3, half_size: Vec3) -> Vec<Triangle> {
    let triangles = query.triangles_around(origin + offset.as_dvec3(), half_size);
    triangles.into_iter().map(|triangle| triangle.map(|corner| corner + offset)).collect()
}

fn touch(near: &[Triangle], feet: Vec3, height_m: f32) -> Option<Contact> {
    contact::deepest(near, [STEP_M + RADIUS_M, height_m - RADIUS_M].map(|up| feet + Vec3::Y * up), RADIUS_M)
}

fn floor(near: &[Triangle], feet: Vec3, heights: [f32; 2]) -> Option<f32> {
    contact::floor(near, (feet.xz(), FOOT_M), heights, MAX_SLOPE_DEG.to_radians().cos())
}
