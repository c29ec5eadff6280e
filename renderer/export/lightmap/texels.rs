//! Gives each texel the light of the nearest point of any triangle, which also fills the gutters around charts.

use glam::{Vec2, Vec3};

use super::atlas::{Atlas, PADDING_TEXELS};
use crate::export::level::{Level, Sides};

/// A bilinear filter reads texels whose centres are up to √2 from a point.
const REACH_TEXELS: f32 = 1.5 + PADDING_TEXELS as f32;

/// Rows from the top.
pub fn fill(level: &Level<'_>, atlas: &Atlas) -> Vec<Sides> {
    let count = atlas.size.element_product() as usize;
    let (mut texels, mut distances) = (vec![Sides::default(); count], vec![REACH_TEXELS; count]);
    let placed = atlas.corners.iter().enumerate().filter(|(_, corners)| **corners != [Vec2::ZERO; 3]);
    for (triangle, &[a, b, c]) in placed {
        let first = (a.min(b).min(c) - REACH_TEXELS).as_uvec2();
        let last = (a.max(b).max(c) + REACH_TEXELS).as_uvec2().min(atlas.size - 1);
        for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
            let centre = Vec2::new(x as f32, y as f32) + 0.5;
            let (index, (distance, weights)) =
                (atlas.index(centre), nearest([a, b, c].map(|it| it - centre)));
            if distance < distances[index] {
                (distances[index], texels[index]) = (distance, level.light_at(triangle, weights));
            }
        }
    }
    texels
}

/// The distance from the origin to a triangle, and the weights of its corners at the nearest point.
fn nearest(corners @ [a, b, c]: [Vec2; 3]) -> (f32, Vec3) {
    let areas = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
    if areas.cmpgt(Vec3::ZERO).all() || areas.cmplt(Vec3::ZERO).all() {
        return (0.0, areas / areas.element_sum());
    }
    let on_edge = |from: usize, to: usize| {
        let way = corners[to] - corners[from];
        let share = (-corners[from].dot(way) / way.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        ((corners[from] + way * share).length(), Vec3::AXES[from].lerp(Vec3::AXES[to], share))
    };
    let nearer = |a: (f32, Vec3), b: (f32, Vec3)| if b.0 < a.0 { b } else { a };
    nearer(nearer(on_edge(0, 1), on_edge(1, 2)), on_edge(2, 0))
}
