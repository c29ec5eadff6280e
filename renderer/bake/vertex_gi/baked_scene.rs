//! Looks the bake up along rays and at points, for the parts of the renderer that end on baked light.

use std::f32::consts::FRAC_1_PI;
use std::sync::Arc;

use glam::Vec3;

use super::{Bake, Parts};
use crate::scene::Scene;
use crate::trace::lights::Lights;
use crate::trace::path_tracer::Reflectance;
use crate::trace::rays::{Hit, Rays, clearance};
use crate::trace::sampler::Sampler;

/// Textures are averaged over this width, since the rays stand in for cones.
const BLUR_M: f32 = 0.25;
/// A point is taken to be on a surface that is this far above it, which is less than a rug is thick.
const ABOVE_M: f32 = 0.002;
/// How far from a point its surface is looked for.
const SEARCH_M: f32 = 0.1;

/// A scene with its baked light. All positions are in the scene's own coordinates.
pub struct BakedScene {
    bake: Arc<Bake>,
    rays: Rays<Arc<Scene>>,
    lights: Lights,
}

impl BakedScene {
    /// `bake` has to be one that was made or loaded for `scene`.
    pub fn new(scene: Arc<Scene>, bake: Arc<Bake>) -> Self {
        let rays = Rays::over(scene, &bake.mesh);
        Self { lights: Lights::new(&rays), rays, bake }
    }

    /// Rays against the baked mesh.
    pub fn rays(&self) -> &Rays<Arc<Scene>> {
        &self.rays
    }

    /// What a ray sees: the sky, or albedo × (direct + baked light) + emission. Of several lamps `seed`
    /// picks one, so the mean over seeds is exact.
    pub fn radiance(&self, origin: Vec3, direction: Vec3, seed: u32) -> Parts {
        self.radiance_but(origin, direction, seed, |_| false)
    }

    /// The same, without the emission of the materials that the caller samples itself.
    pub fn radiance_but(
        &self,
        origin: Vec3,
        direction: Vec3,
        seed: u32,
        is_sampled: impl Fn(u32) -> bool,
    ) -> Parts {
        let (scene, mesh) = (self.rays.scene(), &self.bake.mesh);
        let Some(direction) = direction.try_normalize() else { return Parts::default() };
        let (mut weight, sampler) = (Vec3::ONE, &mut Sampler::new(seed, 0));
        let Some((hit, surface)) = self.rays.next_stop(mesh, origin, direction, &mut weight, sampler) else {
            return Parts::of_sky(scene.sky_share(direction)) * weight;
        };
        let emission = if is_sampled(mesh.materials[hit.triangle]) {
            Vec3::ZERO
        } else {
            weight * surface.emission(scene)
        };
        let reflectance = Reflectance::new(
            scene,
            surface.material,
            &mesh.blurred_lookup(hit.triangle, hit.weights, BLUR_M),
        );
        let (at, albedo, is_front) = match reflectance.picks_behind(&mut weight, sampler) {
            true => (surface.behind(), weight * reflectance.transmitted, !surface.is_front),
            false => (surface.receiver, weight * reflectance.albedo(), surface.is_front),
        };
        let lambert = |to_light: Vec3, lux: Vec3| lux * (to_light.dot(at.normal) * FRAC_1_PI);
        let direct = self.lights.one_lamp(&self.rays, (at, false), sampler, lambert);
        self.gi_at(&hit, is_front) * albedo + Parts::of_lamps(albedo * direct + emission)
    }

    /// The baked irradiance / π on the side `normal` of the surface that `point` lies on, if there is one.
    pub fn gi_near(&self, point: Vec3, normal: Vec3) -> Option<Parts> {
        let normal = normal.try_normalize()?;
        let start = point + normal * (ABOVE_M + clearance(&[point; 3]));
        let hit =
            [-normal, normal].into_iter().find_map(|along| self.rays.nearest(start, along, SEARCH_M))?;
        Some(self.gi_at(&hit, self.bake.mesh.area_normal(hit.triangle).dot(normal) > 0.0))
    }

    fn gi_at(&self, hit: &Hit, is_front: bool) -> Parts {
        let light = |vertex: u32| self.bake.light[vertex as usize][usize::from(!is_front)].parts();
        let [a, b, c] = self.bake.mesh.triangles[hit.triangle].map(light);
        a * hit.weights.x + b * hit.weights.y + c * hit.weights.z
    }
}
