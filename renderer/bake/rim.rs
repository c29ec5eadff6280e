//! The baked light that a cone sees when it leaves the volume.

use glam::{Vec2, Vec3};

use super::{BakedScene, Parts};
use crate::trace::sampler::Sampler;

const RAYS_PER_QUADRANT: u32 = 2;

/// The mean radiance in each quadrant of the directions around `outwards`. A quadrant's number has a bit for each of
/// `u` and `v` that it goes down. With no `origin`, the point lies outside the scene and sees only the sky.
pub fn trace_portal(
    baked: &BakedScene,
    origin: Option<Vec3>,
    [u, v, outwards]: [Vec3; 3],
    seed: u32,
) -> [Parts; 4] {
    let scene = baked.rays().scene();
    if origin.is_none() && scene.sky_map.is_none() {
        return [Parts::of_sky(Vec3::ONE); 4];
    }
    [(u, v), (-u, v), (u, -v), (-u, -v)].map(|(u, v)| {
        let ray = |index: u32| {
            let point = Sampler::new(seed, index).pair();
            let aside = Vec2::from_angle(point.y * std::f32::consts::FRAC_PI_2) * point.x.sqrt();
            let direction = u * aside.x + v * aside.y + outwards * (1.0 - point.x).sqrt();
            match origin {
                Some(origin) => baked.radiance(origin, direction, seed.wrapping_add(index)),
                None => Parts::of_sky(scene.sky_share(direction)),
            }
        };
        (0..RAYS_PER_QUADRANT).map(ray).sum::<Parts>() * (RAYS_PER_QUADRANT as f32).recip()
    })
}
