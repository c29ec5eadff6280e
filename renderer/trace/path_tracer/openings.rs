//! Finds the openings through which daylight reaches a point, with no portals in the scene.
//!
//! A path comes in where, followed backwards, it first sees a good share of the sky. That is at the window, the
//! skylight or the top of the yard, whatever their shape.

use glam::Vec3;

use crate::scene::Scene;
use crate::trace::rays::Rays;
use crate::trace::sampler::{Sampler, cosine_direction};

/// Right outside a wall, half of the sky is seen.
const OUTDOOR_SKY_SHARE: f32 = 0.25;
const SKY_RAYS: u32 = 32;
/// So many paths are followed, each standing for the same light.
const PATHS: usize = 384;
const HALVINGS: u32 = 8;
/// Paths that come in nearer to each other than this share one opening: in metres, and as a share of the scene's size.
const MAX_GAP_M: f32 = 0.5;
const MAX_GAP_SHARE: f32 = 0.05;

/// A path from a point to the sky or a sun.
pub struct Route {
    /// The point, and the bounces.
    pub points: Vec<Vec3>,
    /// In which it leaves the last of them.
    pub direction: Vec3,
    pub lux: f32,
}

/// The middle of each opening and its lux. A point out of doors has none.
pub fn find(rays: &Rays<&Scene>, routes: &[Route]) -> Vec<(Vec3, f32)> {
    if routes.first().is_none_or(|route| is_outdoors(rays, route.points[0])) {
        return Vec::new();
    }
    let size_m = rays.scene().bounds.size().length();
    let gap_m = MAX_GAP_M.min(MAX_GAP_SHARE * size_m);
    let lux = routes.iter().map(|route| route.lux).sum::<f32>() / PATHS as f32;
    let (mut clusters, mut owed) = (Vec::<Vec<Vec3>>::new(), 0.5);
    for route in routes {
        owed += route.lux / lux;
        let copies = owed as usize;
        owed = owed.fract();
        let Some(entry) = (copies > 0).then(|| entry(rays, route, gap_m, size_m)).flatten() else { continue };
        let is_near = |cluster: &mut Vec<Vec3>| cluster.iter().any(|point| point.distance(entry) < gap_m);
        let joined = clusters.extract_if(.., is_near).flatten().chain(vec![entry; copies]).collect();
        clusters.push(joined);
    }
    let opening = |cluster: Vec<Vec3>| {
        let count = cluster.len() as f32;
        (cluster.into_iter().sum::<Vec3>() / count, count * lux)
    };
    clusters.into_iter().map(opening).collect()
}

fn is_outdoors(rays: &Rays<&Scene>, point: Vec3) -> bool {
    let sees_sky = |index: &u32| {
        !rays.is_blocked(point, cosine_direction(Vec3::Y, Sampler::new(0, *index).pair()), f32::INFINITY)
    };
    (0..SKY_RAYS).filter(sees_sky).count() as f32 >= OUTDOOR_SKY_SHARE * SKY_RAYS as f32
}

/// Where a route first gets out of doors.
fn entry(rays: &Rays<&Scene>, route: &Route, step_m: f32, size_m: f32) -> Option<Vec3> {
    let beyond = *route.points.last()? + route.direction * size_m;
    let ends = route.points.iter().skip(1).chain([&beyond]);
    route.points.iter().zip(ends).find_map(|(&from, &to)| {
        let (direction, length_m) = (to - from).normalize_and_length();
        let is_out = |distance_m: f32| is_outdoors(rays, from + direction * distance_m);
        let (mut inside_m, mut outside_m) = (0.0, step_m.min(length_m));
        while !is_out(outside_m) {
            if outside_m >= length_m {
                return None;
            }
            (inside_m, outside_m) = (outside_m, (1.5 * outside_m).min(length_m));
        }
        for _ in 0..HALVINGS {
            let middle_m = f32::midpoint(inside_m, outside_m);
            *(if is_out(middle_m) { &mut outside_m } else { &mut inside_m }) = middle_m;
        }
        Some(from + direction * outside_m)
    })
}
