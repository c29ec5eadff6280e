//! The geometry and material where a ray meets the scene.

use std::ops::Deref;

use glam::{Vec2, Vec3};

use super::Brdf;
use crate::scene::decals::{Coat, Painter};
use crate::scene::{Lookup, Material, Mesh, OPAQUE_ALPHA, Scene, Shading, Slot};
use crate::trace::lights::Receiver;
use crate::trace::rays::{Hit, MAX_LAYERS, Rays, clearance};
use crate::trace::sampler::Sampler;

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
    pub smooth_normal: Vec3,
    /// Its material's anisotropy in space, once it has its detail.
    pub grain: Vec3,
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
        let smooth = mesh.normal_at(hit.triangle, hit.weights).normalize_or(face);
        let normal = if smooth.dot(face) < 0.0 { -smooth } else { smooth };
        // Backing up along the ray as well keeps a hit in an inner corner on this side of the other wall.
        let origin = position + (face - direction) * clearance(&corners);
        Self {
            material: &scene.materials[mesh.material(hit.triangle) as usize],
            position,
            lookup: mesh.lookup(hit.triangle, hit.weights),
            is_front,
            face,
            receiver: Receiver { origin, normal },
            smooth_normal: normal,
            grain: Vec3::ZERO,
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

    /// The share of the light from behind that goes on along `direction`.
    pub fn transmittance(&self, scene: &Scene, direction: Vec3) -> Vec3 {
        if !self.material.is_see_through() {
            return Vec3::ZERO;
        }
        self.material.transmittance_at(
            &scene.textures,
            &self.lookup,
            scene.shading,
            self.receiver.normal.dot(direction),
        )
    }

    /// Decides at random whether a path stops here or goes straight on, and weighs its `throughput` to match.
    pub fn stops(
        &self,
        scene: &Scene,
        direction: Vec3,
        throughput: &mut Vec3,
        sampler: &mut Sampler,
    ) -> bool {
        /// Even the clearest pane is picked this often, for its reflection.
        const MIN_CHANCE: f32 = 0.1;
        let passed = self.transmittance(scene, direction);
        let chance = (1.0 - passed.max_element()).max(MIN_CHANCE);
        let stops = chance >= 1.0 || sampler.number() < chance;
        *throughput *=
            if stops { Vec3::splat(self.coverage(scene) / chance) } else { passed / (1.0 - chance) };
        stops
    }

    /// Where a ray goes on from, and which way. A thin pane sends it out of a smooth back, and so only blurs it.
    pub fn refract(&self, scene: &Scene, direction: Vec3, sampler: &mut Sampler) -> (Vec3, Vec3) {
        let (&Material { ior, thickness_m, .. }, facet) =
            (self.material, Brdf::new(scene, self, -direction).facet(sampler));
        let bent = match thickness_m > 0.0 {
            true => direction
                .refract(facet, if self.is_front { ior.recip() } else { ior })
                .normalize_or(direction.reflect(facet)),
            false => {
                direction.refract(facet, ior.recip()).refract(self.smooth_normal, ior).normalize_or(direction)
            }
        };
        (if bent.dot(self.face) < 0.0 { self.beyond } else { self.receiver.origin }, bent)
    }

    /// The same point on the other side.
    pub fn behind(&self) -> Receiver {
        Receiver { origin: self.beyond, normal: -self.smooth_normal }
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
        // The frame is the front side's. From behind, the whole mapped normal is reversed.
        let (material, side) = (self.material, if self.is_front { 1.0 } else { -1.0 });
        let (normal, frame_slot) = (self.smooth_normal * side, material.tangent_slot());
        if material.texture(Slot::Normal).is_none() && material.lobes.anisotropy == Vec2::ZERO
            || scene.shading != Shading::Pbr
        {
            return self;
        }
        let [a, b, c] = scene.mesh.corners(triangle);
        let (mapping, lookups) = (&material.mappings[frame_slot as usize], scene.mesh.lookups(triangle));
        let [uv_a, uv_b, uv_c] = Vec3::AXES.map(|corner| mapping.place(&lookups.at(corner)));
        let (to_b, to_c) = (uv_b - uv_a, uv_c - uv_a);
        let along_u = ((b - a) * to_c.y - (c - a) * to_b.y) / to_b.perp_dot(to_c);
        let along_v = ((c - a) * to_b.x - (b - a) * to_c.x) / to_b.perp_dot(to_c);
        let Some(right) = along_u.reject_from_normalized(normal).try_normalize() else { return self };
        let up = normal.cross(right) * -normal.cross(right).dot(along_v).signum();
        let grain = material.lobes_at(&scene.textures, &self.lookup).anisotropy;
        self.grain = right * grain.x + up * grain.y;
        if material.texture(Slot::Normal).is_some() {
            let texel = material.texel(Slot::Normal, &scene.textures, &self.lookup) * 2.0 - 1.0;
            let mapped = (right * texel.x + up * texel.y) * material.normal_scale + normal * texel.z;
            self.receiver.normal = mapped.normalize_or(normal) * side;
        }
        self
    }
}

impl<S: Deref<Target = Scene>> Rays<S> {
    /// The surface of their `mesh` at which a path stops, after any that it [passes](Surface::stops).
    pub fn next_stop(
        &self,
        mesh: &Mesh,
        mut origin: Vec3,
        direction: Vec3,
        throughput: &mut Vec3,
        sampler: &mut Sampler,
    ) -> Option<(Hit, Surface<'_>)> {
        let next = || {
            let hit = self.nearest(origin, direction, f32::INFINITY)?;
            let surface = Surface::new(self.scene(), mesh, &hit, direction);
            origin = surface.beyond;
            Some((hit, surface))
        };
        std::iter::from_fn(next)
            .take(MAX_LAYERS)
            .find(|(_, surface)| surface.stops(self.scene(), direction, throughput, sampler))
    }
}
