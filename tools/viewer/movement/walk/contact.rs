//! The two questions that a walker asks of triangles: what its body touches, and what it stands on.

use conelight::glam::{Vec2, Vec3, Vec3Swizzles};

pub type Triangle = [Vec3; 3];

/// The way out of a surface.
#[derive(Clone, Copy)]
pub struct Contact {
    pub normal: Vec3,
    pub depth_m: f32,
}

/// The deepest contact of the capsule around the line from `bottom` to `top`.
///
/// The nearest point of a triangle lies on one of its edges or under one of the line's ends. So a
/// wide surface that the line passes through gives no contact, and a walker put there can leave it.
pub fn deepest(triangles: &[Triangle], [bottom, top]: [Vec3; 2], radius_m: f32) -> Option<Contact> {
    let offsets = triangles.iter().flat_map(|&[a, b, c]| {
        let edges = [[a, b], [b, c], [c, a]];
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let over_face = move |end: Vec3| {
            let is_inside = edges.iter().all(|&[from, to]| (to - from).cross(end - from).dot(normal) >= 0.0);
            is_inside.then(|| normal * normal.dot(end - a))
        };
        let from_edges = edges.map(|edge| between_segments(edge, [bottom, top]));
        from_edges.into_iter().chain([bottom, top].into_iter().filter_map(over_face))
    });
    let touching = offsets.filter(|offset| (1e-12..radius_m * radius_m).contains(&offset.length_squared()));
    let nearest = touching.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
    Some(Contact { normal: nearest.normalize(), depth_m: radius_m - nearest.length() })
}

/// The shortest vector from the first segment to the second (Ericson, Real-Time Collision Detection, 5.1.9).
fn between_segments([from, to]: [Vec3; 2], [start, end]: [Vec3; 2]) -> Vec3 {
    let (first, second, gap) = (to - from, end - start, from - start);
    let share = |along: f32, length: f32| if length > 1e-12 { (along / length).clamp(0.0, 1.0) } else { 0.0 };
    let (a, b, e) = (first.length_squared(), first.dot(second), second.length_squared());
    let (c, f) = (first.dot(gap), second.dot(gap));
    let on_second = share(b * share(b * f - c * e, a * e - b * b) + f, e);
    let on_first = share(b * on_second - c, a);
    second * on_second - first * on_first - gap
}

/// The height of the highest floor within a level square, between two heights. A floor is a surface
/// whose normal has at least `least_up` of the vertical.
pub fn floor(
    triangles: &[Triangle],
    (centre, half_side_m): (Vec2, f32),
    [low, high]: [f32; 2],
    least_up: f32,
) -> Option<f32> {
    let is_level = |&&[a, b, c]: &&Triangle| (b - a).cross(c - a).normalize_or_zero().y.abs() >= least_up;
    let highest = |triangle: &Triangle| {
        let sides = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y].into_iter();
        let within = sides.fold(triangle.to_vec(), |polygon, side| {
            clip(&polygon, |point| (point.xz() - centre).dot(side) - half_side_m)
        });
        clip(&within, |point| point.y - high).into_iter().map(|point| point.y).reduce(f32::max)
    };
    triangles.iter().filter(is_level).filter_map(highest).reduce(f32::max).filter(|&height| height >= low)
}

/// The part of a convex polygon where `excess` is not positive.
fn clip(polygon: &[Vec3], excess: impl Fn(Vec3) -> f32) -> Vec<Vec3> {
    let mut kept = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (before, after) = (excess(from), excess(to));
        if before <= 0.0 {
            kept.push(from);
        }
        if (before <= 0.0) != (after <= 0.0) {
            kept.push(from.lerp(to, before / (before - after)));
        }
    }
    kept
}
