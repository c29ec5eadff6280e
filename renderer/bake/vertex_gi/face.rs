//! One side of a triangle of the tessellated mesh, and the rays that ask what lies on it.

use glam::Vec3;
use rayon::prelude::*;

use super::fingerprint::hash_words;
use super::tessellate::Contact;
use crate::scene::{Mesh, Scene};
use crate::trace::rays::{Hit, Rays, clearance};

/// Rays run this high over a surface: above its rounding, and below the thinnest rug.
const LIFT_M: f32 = 2e-4;

/// What the pieces of one of the scene's triangles share.
pub struct SourceTriangle {
    /// It is not spoilt by rounding as a sliver's is.
    normal: Vec3,
    lift_m: f32,
    pub contact: Contact,
}

impl SourceTriangle {
    /// `contacts` has one entry for each triangle of the scene.
    pub fn all(scene: &Scene, contacts: &[Contact]) -> Vec<Self> {
        let source = |(triangle, &contact): (usize, &Contact)| Self {
            normal: scene.mesh.area_normal(triangle).normalize_or(Vec3::Y),
            lift_m: LIFT_M + clearance(&scene.mesh.corners(triangle)),
            contact,
        };
        contacts.par_iter().enumerate().map(source).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Face {
    pub centre: Vec3,
    pub normal: Vec3,
    pub lift_m: f32,
    pub contact: Contact,
}

impl Face {
    /// Side 0 is the front.
    #[inline]
    pub fn new(mesh: &Mesh, triangle: usize, source: &SourceTriangle, side: usize) -> Self {
        let at = |corner: usize| mesh.positions[mesh.triangles[triangle][corner] as usize];
        let SourceTriangle { normal, lift_m, contact } = *source;
        Self { centre: (at(0) + at(1) + at(2)) / 3.0, normal: normal * [1.0, -1.0][side], lift_m, contact }
    }

    /// A hash of the face and of a point that is asked about.
    #[inline]
    pub fn hash_with(&self, point: Vec3) -> u64 {
        let rest = Vec3::new(self.lift_m, f32::from(self.contact as u8), 0.0);
        hash_words(&bytemuck::cast_slice(&[self.centre, self.normal, point, rest])[..11])
    }

    #[inline]
    pub fn turn(&self, vertex_normal: Vec3) -> Vec3 {
        if vertex_normal.dot(self.normal) < 0.0 { -vertex_normal } else { vertex_normal }
    }

    /// Foliage has no inside, so its back buries nothing.
    pub fn is_buried_at(&self, origin: Vec3, rays: &Rays<&Scene>) -> bool {
        let scene = rays.scene();
        rays.nearest_solid(origin, self.normal, f32::INFINITY).is_some_and(|Hit { triangle, .. }| {
            scene.mesh.area_normal(triangle).dot(self.normal) > 0.0 && scene.material_of(triangle).is_opaque()
        })
    }

    /// Whether a ray gets from this face's centre over `middle`, on their edge, to the other's.
    pub fn sees(&self, other: &Self, middle: Vec3, extra_lift_m: f32, rays: &Rays<&Scene>) -> bool {
        let lift_m = self.lift_m.max(other.lift_m) + extra_lift_m;
        let over_edge = middle + (self.normal + other.normal).normalize_or(self.normal) * lift_m;
        [self, other].iter().all(|face| {
            let start = face.centre + face.normal * lift_m;
            // A wall on the edge passes exactly through the ray's end, so it goes a little farther: by less
            // than the lift, or in a vault it would run into the other face.
            let (direction, length_m) = (over_edge - start).normalize_and_length();
            !rays.is_blocked(start, direction, length_m + lift_m / 2.0)
        })
    }
}
