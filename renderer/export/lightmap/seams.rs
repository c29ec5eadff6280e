//! Makes a bilinear filter read the same light on both sides of an edge where two charts meet.
//!
//! Each point of a seam is one linear equation in eight texels. Kaczmarz's method meets them one after another,
//! each by the least change.

use glam::{Vec2, Vec3};

use super::atlas::Atlas;
use super::edges::{Edge, Edges};
use crate::export::level::Sides;

/// Along a seam, a filter gives a parabola in each texel, and three points fix one.
const POINTS_PER_TEXEL: f32 = 3.0;
/// Grids that are out of step agree exactly only on a straight ramp, so going on would flatten the light.
const SWEEPS: u32 = 32;

/// Texels and their weights: those of one side less those of the other.
type Equation = [(u32, f32); 8];

pub fn stitch(texels: &mut [Sides], atlas: &Atlas, edges: &Edges) {
    let ends = |edge: Edge| edge.map(|corner| atlas.corners.as_flattened()[corner]);
    let is_seam = |[a, b]: &[[Vec2; 2]; 2]| a != b && ![a, b].contains(&&[Vec2::ZERO; 2]);
    let seams = edges.joined.iter().map(|pair| pair.map(ends)).filter(is_seam);
    let equations: Vec<Equation> = seams.flat_map(|seam| equations_along(atlas, seam)).collect();
    for equation in (0..SWEEPS).flat_map(|_| &equations) {
        (0..2).for_each(|side| meet(equation, texels, side));
    }
}

fn meet(equation: &Equation, texels: &mut [Sides], side: usize) {
    let norm: f32 = equation.iter().map(|(_, weight)| weight * weight).sum();
    let gap: Vec3 = equation.iter().map(|&(at, weight)| texels[at as usize][side] * weight).sum();
    for &(at, weight) in equation {
        let texel = &mut texels[at as usize][side];
        *texel = (*texel - gap * (weight / norm)).max(Vec3::ZERO);
    }
}

fn equations_along(atlas: &Atlas, seam: [[Vec2; 2]; 2]) -> impl Iterator<Item = Equation> {
    let [first, second] = seam.map(|[from, to]| from.distance(to));
    let count = (first.max(second) * POINTS_PER_TEXEL).ceil().max(1.0) as u32;
    (0..=count).map(move |index| {
        let points = seam.map(|[from, to]| from.lerp(to, index as f32 / count as f32) - 0.5);
        std::array::from_fn(|tap| {
            let (point, sign) = (points[tap / 4], [1.0, -1.0][tap / 4]);
            let texel = point.floor() + Vec2::new((tap % 2) as f32, (tap / 2 % 2) as f32);
            (atlas.index(texel) as u32, sign * (1.0 - (texel - point).abs()).element_product())
        })
    })
}
