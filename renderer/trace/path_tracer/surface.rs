//! The geometry and material where a ray meets the scene.

use glam::Vec3;

use super::brdf::schlick;
use crate::scene::decals::{Coat, Painter};
use crate::scene::{Lookup, Material, Mesh, OPAQUE_ALPHA, Scene, Shading, Slot};
use crate::trace::lights::Receiver;
use crate::trace::rays::{Hit, clearance};

/// The side of a surface that a ray sees.
pub struct Surface<'a> {
    pub material: &'a Material,
    pub position: Vec3,
    pub lookup: Lookup,
    pub is_front: bool,
    /// The triangle's own normal, turned to this side.
    pub face: Vec3,
    /// Its normal is the blended vertex normal, turned to this side.
    pub receiver: Receiver,
    /// A point just behind it, from which the ray can go on.
    pub beyond: Vec3,
    /// What decals have made of it, if any lie here.
    pub coat: Option<Coat>,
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
            lookup: mesh.lookup(hit.triangle, hit.weights),
            is_front,
            face,
            receiver: Receiver { origin, normal },
            beyond: position - face * clearance(&corners),
            coat: None,
        }
    }

    pub fn base_color(&self, scene: &Scene) -> Vec3 {
        let own = || self.material.base_color_at(&scene.textures, &self.lookup).truncate();
        self.coat.map_or_else(own, |coat| coat.base_color)
    }

    /// The radiance that this side gives off.
    pub fn emission(&self, scene: &Scene) -> Vec3 {
        self.coat.map_or_else(|| self.bare_emission(scene), |coat| coat.emission)
    }

    /// The same without decals.
    pub fn bare_emission(&self, scene: &Scene) -> Vec3 {
        let glows = self.material.glows_on(self.is_front);
        if glows { self.material.emission_at(&scene.textures, &self.lookup) } else { Vec3::ZERO }
    }

    /// The share of the light from behind that goes on along `direction`. `gbuffer.frag` has its twin.
    pub fn transmittance(&self, scene: &Scene, direction: Vec3) -> Vec3 {
        let (material, textures, at) = (self.material, &scene.textures, &self.lookup);
        if !material.is_see_through() {
            return Vec3::ZERO;
        }
        let mut tint =
            material.base_color_at(textures, at).truncate() * material.transmission_at(textures, at);
        if scene.shading == Shading::Pbr {
            let reflected =
                schlick(material.fresnel_at(textures, at), self.receiver.normal.dot(direction).abs());
            tint *= (1.0 - reflected.max_element()) * (1.0 - material.metallic_roughness_at(textures, at).0);
        }
        Vec3::ONE.lerp(tint, self.coverage(scene))
    }

    /// The share of this point that reflects and glows.
    pub fn coverage(&self, scene: &Scene) -> f32 {
        if self.material.is_see_through() {
            self.material.coverage_at(&scene.textures, &self.lookup)
        } else {
            1.0
        }
    }

    /// Adds its normal map and its decals. `triangle` is the one of the scene's mesh that was hit.
    pub fn with_detail(self, scene: &Scene, painter: &Painter, triangle: usize) -> Self {
        let (smooth, mut this) = (self.receiver.normal, self.with_normal_map(scene, triangle));
        let bare = || {
            let (metallic, roughness) = this.material.metallic_roughness_at(&scene.textures, &this.lookup);
            let (base_color, emission) = (this.base_color(scene), this.emission(scene));
            Coat { base_color, metallic, roughness, emission, normal: this.receiver.normal }
        };
        // The renderer paints only its opaque G-buffer.
        let coat = painter.paint(triangle, this.position, smooth, bare).filter(|_| this.is_opaque(scene));
        this.receiver.normal = coat.map_or(this.receiver.normal, |coat| coat.normal);
        Self { coat, ..this }
    }

    /// Whether it is drawn as an opaque surface here, and not as a see-through layer.
    pub fn is_opaque(&self, scene: &Scene) -> bool {
        self.coverage(scene) >= OPAQUE_ALPHA && self.material.transmission == 0.0
    }

    fn with_normal_map(mut self, scene: &Scene, triangle: usize) -> Self {
        if self.material.texture(Slot::Normal).is_none() || scene.shading != Shading::Pbr {
            return self;
        }
        let [a, b, c] = scene.mesh.corners(triangle);
        let (mapping, lookups) =
            (&self.material.mappings[Slot::Normal as usize], scene.mesh.lookups(triangle));
        let [uv_a, uv_b, uv_c] = Vec3::AXES.map(|corner| mapping.place(&lookups.at(corner)));
        let (to_b, to_c) = (uv_b - uv_a, uv_c - uv_a);
        let along_u = ((b - a) * to_c.y - (c - a) * to_b.y) / to_b.perp_dot(to_c);
        let along_v = ((c - a) * to_b.x - (b - a) * to_c.x) / to_b.perp_dot(to_c);
        // The frame is the front side's. From behind, the whole mapped normal is reversed.
        let side = if self.is_front { 1.0 } else { -1.0 };
        let normal = self.receiver.normal * side;
        let Some(right) = along_u.reject_from_normalized(normal).try_normalize() else { return self };
        let up = normal.cross(right) * -normal.cross(right).dot(along_v).signum();
        let texel = self.material.texel(Slot::Normal, &scene.textures, &self.lookup) * 2.0 - 1.0;
        let mapped = (right * texel.x + up * texel.y) * self.material.normal_scale + normal * texel.z;
        self.receiver.normal = mapped.normalize_or(normal) * side;
        self
    }
}
