//! The geometry and material where a ray meets the scene.

use glam::{Vec2, Vec3};

use super::brdf::{DIELECTRIC_F0, schlick};
use crate::bake::lights::Receiver;
use crate::bake::rays::{Hit, clearance};
use crate::scene::{Material, Mesh, Scene, Shading};

/// The side of a surface that a ray sees.
pub struct Surface<'a> {
    pub material: &'a Material,
    pub position: Vec3,
    pub uv: Vec2,
    pub is_front: bool,
    /// Its normal is the blended vertex normal, turned to this side.
    pub receiver: Receiver,
    /// A point just behind it, from which the ray can go on.
    pub beyond: Vec3,
}

impl<'a> Surface<'a> {
    /// `direction` is the ray's, of unit length.
    pub fn new(scene: &'a Scene, mesh: &Mesh, hit: &Hit, direction: Vec3) -> Self {
        let corners @ [a, b, c] = mesh.corners(hit.triangle);
        let position = a + (b - a) * hit.weights.y + (c - a) * hit.weights.z;
        let front = (b - a).cross(c - a).normalize_or(-direction);
        let is_front = front.dot(direction) < 0.0;
        let face = if is_front { front } else { -front };
        let smooth = mesh.blend(&mesh.normals, hit.triangle, hit.weights).normalize_or(face);
        let normal = if smooth.dot(face) < 0.0 { -smooth } else { smooth };
        // Backing up along the ray as well keeps a hit in an inner corner on this side of the other wall.
        let origin = position + (face - direction) * clearance(&corners);
        Self {
            material: &scene.materials[mesh.materials[hit.triangle] as usize],
            position,
            uv: mesh.blend(&mesh.uvs, hit.triangle, hit.weights),
            is_front,
            receiver: Receiver { origin, normal },
            beyond: position - face * clearance(&corners),
        }
    }

    /// The radiance that this side gives off.
    pub fn emission(&self, scene: &Scene) -> Vec3 {
        if self.is_front { self.material.emission_at(&scene.textures, self.uv, 0.0) } else { Vec3::ZERO }
    }

    /// The share of the light from behind that goes on along `direction`. `gbuffer.frag` has its twin.
    pub fn transmittance(&self, scene: &Scene, direction: Vec3) -> Vec3 {
        let Self { material, uv, .. } = *self;
        if !material.is_see_through() {
            return Vec3::ZERO;
        }
        let mut tint = material.base_color_at(&scene.textures, uv, 0.0).truncate() * material.transmission;
        if scene.shading == Shading::Pbr {
            let reflected = schlick(Vec3::splat(DIELECTRIC_F0), self.receiver.normal.dot(direction).abs());
            tint *= (1.0 - reflected) * (1.0 - material.metallic_roughness_at(&scene.textures, uv, 0.0).0);
        }
        Vec3::ONE.lerp(tint, self.coverage(scene))
    }

    /// The share of this point that reflects and glows.
    pub fn coverage(&self, scene: &Scene) -> f32 {
        if self.material.is_see_through() { self.material.coverage_at(&scene.textures, self.uv) } else { 1.0 }
    }

    /// Bends the normal by the normal map. `triangle` is the one of the scene's mesh that was hit.
    pub fn with_normal_map(mut self, scene: &Scene, triangle: usize) -> Self {
        let Some(texture) = self.material.normal_texture.filter(|_| scene.shading == Shading::Pbr) else {
            return self;
        };
        let [a, b, c] = scene.mesh.corners(triangle);
        let [uv_a, uv_b, uv_c] = scene.mesh.triangles[triangle].map(|vertex| scene.mesh.uvs[vertex as usize]);
        let (to_b, to_c) = (uv_b - uv_a, uv_c - uv_a);
        let along_u = ((b - a) * to_c.y - (c - a) * to_b.y) / to_b.perp_dot(to_c);
        let along_v = ((c - a) * to_b.x - (b - a) * to_c.x) / to_b.perp_dot(to_c);
        // The frame is the front side's. From behind, the whole mapped normal is reversed.
        let side = if self.is_front { 1.0 } else { -1.0 };
        let normal = self.receiver.normal * side;
        let Some(right) = along_u.reject_from_normalized(normal).try_normalize() else { return self };
        let up = normal.cross(right) * -normal.cross(right).dot(along_v).signum();
        let texel = scene.textures[texture.0 as usize].sample(self.uv, 0.0) * 2.0 - 1.0;
        let mapped = (right * texel.x + up * texel.y) * self.material.normal_scale + normal * texel.z;
        self.receiver.normal = mapped.normalize_or(normal) * side;
        self
    }
}
