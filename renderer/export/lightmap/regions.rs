//! Parts the surface into regions that no chart may join, so that no texel serves both sides of a wall.
//!
//! Ending charts where the light breaks is not enough: a floor goes on through a doorway, and comes back to the
//! other side of the wall.

use std::collections::VecDeque;

use glam::Vec3;
use rayon::prelude::*;

use super::edges::{Edge, Edges, triangle_of};
use crate::export::level::{Level, Sides};

/// Points share a texel up to 2√2 texels apart. The surface is sampled at these distances from an edge.
const STEPS_TEXELS: [f32; 7] = [0.02, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0];
/// Light that differs by less than this share may mix. Otherwise every chair leg would split its floor.
const MIXABLE_SHARE: f32 = 0.1;

/// The region of each triangle.
pub fn partition(level: &Level<'_>, edges: &Edges, texel_m: f32) -> Vec<u32> {
    let count = level.mesh.triangles.len();
    let neighbours = Pairs::new(edges.joined.iter().map(|pair| pair.map(|it| triangle_of(it) as u32)), count);
    let sheets = grow(&neighbours, &Pairs::new(std::iter::empty(), count));
    let baked = level.traceable();
    let surface_at = |from: usize, point: Vec3, normal: Vec3| {
        let is_same_sheet = |triangle: usize| sheets[triangle] == sheets[from];
        let hit = baked.rays().nearest_of(point + normal * texel_m, -normal, 2.0 * texel_m, is_same_sheet)?;
        Some((hit.triangle as u32, level.light_at(hit.triangle, hit.weights)))
    };
    let rivals = edges.open.par_iter().flat_map_iter(|&edge| rivals_across(level, edge, texel_m, surface_at));
    grow(&neighbours, &Pairs::new(rivals.collect::<Vec<_>>().into_iter(), count))
}

/// The pairs of triangles that lie close on either side of an edge, with different light.
fn rivals_across(
    level: &Level<'_>,
    edge: Edge,
    texel_m: f32,
    surface_at: impl Fn(usize, Vec3, Vec3) -> Option<(u32, Sides)>,
) -> Vec<[u32; 2]> {
    let (triangle, mut rivals) = (triangle_of(edge), Vec::new());
    let (corners, normal) =
        (level.mesh.corners(triangle), level.mesh.area_normal(triangle).normalize_or_zero());
    let [from, to] = edge.map(|corner| corners[corner % 3]);
    let third = corners[3 - edge[0] % 3 - edge[1] % 3];
    let Some(outwards) = (from - third).reject_from(to - from).try_normalize() else { return rivals };
    let count = (from.distance(to) / texel_m).ceil() as u32;
    for share in (0..count).map(|index| (index as f32 + 0.5) / count as f32) {
        let along = |way: Vec3| {
            let at = |step: &f32| surface_at(triangle, from.lerp(to, share) + way * (step * texel_m), normal);
            STEPS_TEXELS.iter().filter_map(at).collect::<Vec<_>>()
        };
        let (beyond, [from_weights, to_weights]) =
            (along(outwards), edge.map(|corner| Vec3::AXES[corner % 3]));
        let own = level.light_at(triangle, from_weights.lerp(to_weights, share));
        if beyond.iter().any(|(_, light)| differs(own, *light)) {
            for near in along(-outwards).into_iter().map(|(near, _)| near).chain([triangle as u32]) {
                rivals.extend(beyond.iter().filter(|(far, _)| *far != near).map(|&(far, _)| [near, far]));
            }
        }
    }
    rivals.sort_unstable();
    rivals.dedup();
    rivals
}

fn differs(a: Sides, b: Sides) -> bool {
    a.into_iter().zip(b).any(|(a, b)| (a - b).abs().max_element() > MIXABLE_SHARE * a.min(b).max_element())
}

/// Floods regions from triangle to neighbour, and never puts two rivals in one.
fn grow(neighbours: &Pairs, rivals: &Pairs) -> Vec<u32> {
    const NONE: u32 = u32::MAX;
    let mut regions = vec![NONE; neighbours.starts.len() - 1];
    for seed in 0..regions.len() as u32 {
        let mut pending = VecDeque::from([seed]);
        while let Some(triangle) = pending.pop_front() {
            if regions[triangle as usize] == NONE
                && rivals.of(triangle).all(|it| regions[it as usize] != seed)
            {
                regions[triangle as usize] = seed;
                pending.extend(neighbours.of(triangle));
            }
        }
    }
    regions
}

/// A symmetric relation between triangles.
struct Pairs {
    sorted: Vec<[u32; 2]>,
    /// Where each triangle's pairs begin, and then where they all end.
    starts: Vec<usize>,
}

impl Pairs {
    fn new(pairs: impl Iterator<Item = [u32; 2]>, triangles: usize) -> Self {
        let mut sorted: Vec<_> = pairs.flat_map(|[a, b]| [[a, b], [b, a]]).collect();
        sorted.par_sort_unstable();
        sorted.dedup();
        let starts = (0..=triangles as u32).map(|at| sorted.partition_point(|pair| pair[0] < at)).collect();
        Self { sorted, starts }
    }

    fn of(&self, triangle: u32) -> impl Iterator<Item = u32> {
        self.sorted[self.starts[triangle as usize]..self.starts[triangle as usize + 1]]
            .iter()
            .map(|pair| pair[1])
    }
}
