use std::sync::Arc;

use conelight::glam::{DAffine3, vec3};
use conelight::{Material, SceneBuilder, Shape};

use super::*;

const EYE_M: f32 = STANDING_M - EYE_BELOW_TOP_M;
const AHEAD: Stride = Stride { velocity_m_s: Vec2::new(2.0, 0.0), jumps: false, crouches: false };

/// A floor with `shapes` on it, and a walker at its middle.
struct Course {
    query: SceneQuery,
    walker: Walker,
    origin: DVec3,
}

impl Course {
    fn new(shapes: impl IntoIterator<Item = Shape>) -> Self {
        Self::at(DVec3::ZERO, shapes, [])
    }

    fn at<const N: usize>(
        origin: DVec3,
        shapes: impl IntoIterator<Item = Shape>,
        movable: [Shape; N],
    ) -> Self {
        let mut builder = SceneBuilder::new("course");
        let (material, placement) =
            (builder.material(Material::new(Vec3::ONE)), DAffine3::from_translation(origin));
        let floor = Shape::quad(vec3(-50.0, 0.0, -50.0), Vec3::Z * 100.0, Vec3::X * 100.0);
        for shape in shapes.into_iter().chain([floor]) {
            builder.place(shape, material, placement);
        }
        for shape in movable {
            builder.object("crate", [(shape, material)], placement);
        }
        let query = SceneQuery::new(Arc::new(builder.build()), None);
        let walker = Walker::new(&query, origin + DVec3::Y * f64::from(EYE_M), 2.0).unwrap();
        Self { query, walker, origin }
    }

    /// Returns where the feet end.
    fn go(&mut self, stride: Stride, seconds: f32) -> Vec3 {
        self.walker.advance(&self.query, stride, seconds);
        (self.walker.feet - self.origin).as_vec3()
    }
}

/// A block across the way.
fn block([from_x, to_x]: [f32; 2], [from_y, to_y]: [f32; 2]) -> Shape {
    Shape::cuboid(vec3(from_x, from_y, -20.0), vec3(to_x, to_y, 20.0))
}

fn wall() -> Shape {
    Shape::quad(vec3(2.0, 0.0, -20.0), Vec3::Z * 40.0, Vec3::Y * 3.0)
}

#[test]
fn a_sheet_of_wall_stops_it_at_any_speed_and_far_from_the_origin() {
    for (speed, origin) in [(2.0, DVec3::ZERO), (100.0, DVec3::ZERO), (2.0, DVec3::splat(1e5))] {
        let feet =
            Course::at(origin, [wall()], []).go(Stride { velocity_m_s: Vec2::X * speed, ..AHEAD }, 3.0);
        assert!(feet.distance(Vec3::X * (2.0 - RADIUS_M)) < 0.01, "{feet} at {speed} m/s");
    }
}

#[test]
fn a_movable_object_stops_it_too() {
    assert!((Course::at(DVec3::ZERO, [], [wall()]).go(AHEAD, 3.0).x - (2.0 - RADIUS_M)).abs() < 0.01);
}

#[test]
fn it_slides_along_a_wall_and_stays_out_of_a_sharp_corner() {
    let slanted = Stride { velocity_m_s: Vec2::splat(2.0), ..AHEAD };
    assert!(Course::new([wall()]).go(slanted, 4.0).z > 7.5);
    let wedge = [1.0, -1.0].map(|side| Shape::quad(Vec3::X * 4.0, vec3(-5.0, 0.0, side), Vec3::Y * 3.0));
    let feet = Course::new(wedge).go(Stride { velocity_m_s: Vec2::X * 8.0, ..AHEAD }, 5.0);
    assert!((2.6..2.8).contains(&feet.x) && feet.z.abs() < 0.05, "{feet}");
}

#[test]
fn it_takes_stairs_up_and_down_without_a_jolt_or_a_fall() {
    let step = |step: u8| block([1.0 + 0.25 * f32::from(step), 9.0], [0.0, 0.2 * f32::from(step + 1)]);
    let mut course = Course::new((0..10).map(step));
    for (velocity_m_s, end_m) in [(Vec2::X * 2.0, 2.0), (Vec2::X * -2.0, 0.0)] {
        for _ in 0..180 {
            let before = course.walker.eye();
            course.go(Stride { velocity_m_s, ..AHEAD }, 1.0 / 60.0);
            assert!(course.walker.is_standing && (course.walker.eye().y - before.y).abs() < 0.07);
        }
        assert!((course.walker.feet.y - end_m).abs() < 1e-3, "{}", course.walker.feet);
    }
}

#[test]
fn it_climbs_a_ramp_and_rests_there_but_not_a_cliff() {
    let slope = |degrees: f32| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        Course::new([Shape::quad(vec3(1.0, 0.0, -9.0), Vec3::Z * 18.0, vec3(cos, sin, 0.0) * 20.0)])
    };
    let mut ramp = slope(45.0);
    assert!(ramp.go(AHEAD, 3.0).y > 4.5);
    ramp.go(Stride::default(), 2.0);
    let eye = ramp.walker.eye();
    ramp.go(Stride::default(), 1.0);
    assert_eq!(ramp.walker.eye(), eye);
    assert!(slope(60.0).go(AHEAD, 3.0).y < 0.01);
}

#[test]
fn a_ledge_takes_a_jump_and_its_far_side_is_a_fall() {
    let mut course = Course::new([block([1.0, 4.0], [0.0, 0.6])]);
    let feet = course.go(AHEAD, 2.0);
    assert!(feet.x < 1.0 && feet.y.abs() < 1e-3, "{feet}");
    course.go(Stride { jumps: true, ..AHEAD }, 0.05);
    assert!((course.go(AHEAD, 1.2).y - 0.6).abs() < 1e-3);
    let feet = course.go(AHEAD, 3.0);
    assert!(feet.x > 5.0 && feet.y.abs() < 1e-3, "{feet}");
}

#[test]
fn it_crouches_under_a_beam_and_stands_up_only_beyond_it() {
    let mut course = Course::new([block([1.0, 6.0], [1.2, 3.0])]);
    assert!(course.go(AHEAD, 2.0).x < 1.0);
    assert!(course.go(Stride { crouches: true, ..AHEAD }, 1.0).x > 2.0);
    course.go(Stride { jumps: true, ..Stride::default() }, 1.0);
    assert!(course.walker.eye().y < 1.2);
    assert!(course.go(AHEAD, 5.0).x > 7.0);
    assert!((course.walker.eye().y as f32 - EYE_M).abs() < 1e-3);
}

#[test]
fn a_long_fall_ends_on_the_floor_and_there_is_no_walker_without_one() {
    let mut course = Course::new([]);
    assert!(Walker::new(&course.query, DVec3::Y * 90.0, 3.0).is_none());
    assert!(Walker::new(&course.query, DVec3::new(60.0, 1.0, 0.0), 100.0).is_none());
    course.walker = Walker::new(&course.query, DVec3::Y * 90.0, 100.0).unwrap();
    assert!(course.go(Stride::default(), 8.0).length() < 1e-3);
}

#[test]
fn a_walk_ends_in_the_same_place_at_any_frame_rate() {
    let [slow, fast] = [3, 500].map(|frames| {
        let mut course = Course::new([block([1.0, 9.0], [0.0, 0.2])]);
        (0..frames).for_each(|_| _ = course.go(AHEAD, 2.0 / frames as f32));
        course.walker.eye()
    });
    assert!(slow.x > 3.0 && slow.distance(fast) < 1e-3, "{slow} and {fast}");
}
