//! The ways that members walk.

use std::f32::consts::PI;

use glam::{Vec3, Vec3Swizzles};

use crate::scene::Bounds;

/// Where there is room, the innermost lane takes a corner on a circle of this radius.
const TURNING_RADIUS_M: f32 = 1.5;

#[derive(Clone, Debug)]
pub enum WalkPath {
    Standing,
    /// Along Z. Who leaves a stretch of this length around the origin enters it again at its other end.
    Wrapping(f32),
    Route(Route),
}

impl WalkPath {
    /// Where a member is after `walked_m`, and its course anticlockwise from +Z. It wraps around as often
    /// as it does in `wrapped_m`.
    pub fn place(&self, start: Vec3, walked_m: f64, wrapped_m: f64) -> (Vec3, f32) {
        let along_m = f64::from(start.z) + walked_m;
        match self {
            Self::Standing => (start, 0.0),
            &Self::Wrapping(length_m) => {
                let laps = ((f64::from(start.z) + wrapped_m) / f64::from(length_m) + 0.5).floor();
                (start.with_z((along_m - laps * f64::from(length_m)) as f32), 0.0)
            }
            Self::Route(route) => route.place(start.x, along_m),
        }
    }

    /// Around every place of a member.
    pub fn bounds(&self, start: Vec3) -> Bounds {
        match self {
            Self::Standing => Bounds { min: start, max: start },
            Self::Wrapping(length_m) => Bounds::around([-0.5, 0.5].map(|end| start.with_z(end * length_m))),
            Self::Route(route) => {
                let aside = Vec3::new(1.0, 0.0, 1.0) * start.x.abs();
                Bounds { min: route.bounds.min - aside, max: route.bounds.max + aside }
            }
        }
    }
}

/// Where a straight stretch meets an arc.
#[derive(Clone, Copy, Debug)]
struct Knot {
    position: Vec3,
    /// It goes on counting past a full turn.
    course_rad: f32,
    /// Along the middle of the route, as seen from above.
    distance_m: f32,
}

/// A closed loop of straight stretches and arcs. A lane beside its middle is shorter by its distance times
/// the angle turned towards it, so each member keeps its speed exactly.
#[derive(Clone, Debug)]
pub struct Route {
    /// The last is where the first is.
    knots: Vec<Knot>,
    /// Around its middle.
    bounds: Bounds,
}

impl Route {
    /// No lane lies farther than `aside_m` from the middle.
    pub fn new(waypoints: &[Vec3], aside_m: f32) -> Result<Self, String> {
        let count = waypoints.len();
        if count < 3 {
            return Err("a route is a loop, and needs at least three waypoints".into());
        }
        let leaving = |index: usize| waypoints[(index + 1) % count] - waypoints[index % count];
        if let Some(index) = (0..count).find(|&index| leaving(index).xz().length() < 1e-3) {
            let next = (index + 1) % count + 1;
            return Err(format!(
                "waypoints {} and {next} are in the same place; the loop closes by itself",
                index + 1
            ));
        }
        let last = leaving(count - 1);
        let (mut knots, mut course_rad) = (Vec::<Knot>::new(), last.x.atan2(last.z));
        for index in 0..=count {
            let (before, after) = (leaving(index + count - 1), leaving(index));
            let [before_m, after_m] = [before, after].map(|stretch| stretch.xz().length());
            let turn_rad = before.zx().angle_to(after.zx());
            // An arc of radius r starts r tan(turn / 2) before the corner, and may take half of each stretch.
            let tangent = (turn_rad.abs().min(PI - 1e-3) / 2.0).tan().max(1e-6);
            let radius_m = (aside_m + TURNING_RADIUS_M).min(before_m.min(after_m) / 2.0 / tangent);
            if radius_m < aside_m {
                return Err(format!(
                    "the corner at waypoint {} is too tight for the `width`; move its neighbours farther away",
                    index + 1
                ));
            }
            let (corner, cut_m) = (waypoints[index % count], radius_m * tangent);
            let position = corner - before * (cut_m / before_m);
            let distance_m =
                knots.last().map_or(0.0, |last| last.distance_m + (position - last.position).xz().length());
            knots.push(Knot { position, course_rad, distance_m });
            course_rad += turn_rad;
            knots.extend((index < count).then(|| Knot {
                position: corner + after * (cut_m / after_m),
                course_rad,
                distance_m: distance_m + radius_m * turn_rad.abs(),
            }));
        }
        Ok(Self { knots, bounds: Bounds::around(waypoints.iter().copied()) })
    }

    /// Of the lane that lies `left_m` to the left of the middle.
    pub fn length_m(&self, left_m: f32) -> f32 {
        self.along_lane_m(&self.knots[self.knots.len() - 1], left_m)
    }

    fn along_lane_m(&self, knot: &Knot, left_m: f32) -> f32 {
        knot.distance_m - left_m * (knot.course_rad - self.knots[0].course_rad)
    }

    fn place(&self, left_m: f32, along_m: f64) -> (Vec3, f32) {
        let along_m = along_m.rem_euclid(f64::from(self.length_m(left_m).max(1e-6))) as f32;
        let next = self.knots.partition_point(|knot| self.along_lane_m(knot, left_m) <= along_m);
        let next = next.clamp(1, self.knots.len() - 1);
        let (from, to) = (&self.knots[next - 1], &self.knots[next]);
        let [from_m, to_m] = [from, to].map(|knot| self.along_lane_m(knot, left_m));
        let share = ((along_m - from_m) / (to_m - from_m).max(1e-6)).clamp(0.0, 1.0);
        // The chord of an arc runs along the course at its middle.
        let half_rad = (to.course_rad - from.course_rad) * share / 2.0;
        let shortening = if half_rad == 0.0 { 1.0 } else { half_rad.sin() / half_rad };
        let chord =
            ahead(from.course_rad + half_rad) * ((to.distance_m - from.distance_m) * share * shortening);
        let course_rad = from.course_rad + 2.0 * half_rad;
        let rise_m = (to.position.y - from.position.y) * share;
        (from.position + chord.with_y(rise_m) + Vec3::Y.cross(ahead(course_rad)) * left_m, course_rad)
    }
}

fn ahead(course_rad: f32) -> Vec3 {
    let (sin, cos) = course_rad.sin_cos();
    Vec3::new(sin, 0.0, cos)
}
