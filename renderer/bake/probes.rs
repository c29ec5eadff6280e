//! Baked light for movable objects, which have no baked vertices.
//!
//! Probes stand on a grid. Each is gathered from the bake when an object first comes near it, so a
//! level pays only for the places that its objects visit.

use std::f32::consts::{FRAC_1_PI, PI};
use std::sync::Arc;

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{BakedScene, Parts};
use crate::grid::{box_of, link_direction};
use crate::scene::{Bounds, ObjectPose};
use crate::trace::{EmitterPoint, Emitters};

const SPACING_M: f32 = 0.5;
/// Keeps the probes off the round numbers that walls stand on.
const OFFSET_M: Vec3 = Vec3::new(0.2371, 0.2613, 0.2487);
const RAYS: u32 = 384;
const LAMP_POINTS: usize = 64;
/// All are forgotten when there are more, which bounds memory at 10 MiB.
const MAX_PROBES: usize = 1 << 16;

/// Irradiance / π on surfaces that face +X, -X, +Y, -Y, +Z and -Z.
pub type AmbientCube = [Vec3; 6];

pub struct Probes {
    baked: Arc<BakedScene>,
    emitters: Arc<Emitters>,
    /// Movable lamps are no part of the bake, and are left out.
    poses: Vec<ObjectPose>,
    known: FxHashMap<IVec3, [Parts; 6]>,
    /// The sky's mean radiance, which answers are for.
    pub sky: Vec3,
}

/// A point, and the probes around it that it sees, with their weights.
type Blend = (Vec3, Vec<(IVec3, f32)>);

impl Probes {
    pub fn new(baked: Arc<BakedScene>, emitters: Arc<Emitters>) -> Self {
        let (poses, sky) = (baked.rays().scene().first_poses(), baked.rays().scene().sky);
        Self { poses, sky, baked, emitters, known: FxHashMap::default() }
    }

    pub fn baked(&self) -> &Arc<BakedScene> {
        &self.baked
    }

    /// The light at the corners of each box, in the order of [`Bounds::corners`].
    pub fn at_corners(&mut self, boxes: &[Bounds]) -> Vec<AmbientCube> {
        let blends = boxes.par_iter().flat_map_iter(|bounds| {
            bounds.corners().map(|corner| self.blend(self.reached(bounds.centre(), corner)))
        });
        let blends: Vec<Blend> = blends.collect();
        if self.known.len() > MAX_PROBES {
            self.known.clear();
        }
        let needed = blends.iter().flat_map(|(_, probes)| probes).map(|(probe, _)| *probe);
        let mut missing: Vec<_> = needed.filter(|probe| !self.known.contains_key(probe)).collect();
        missing.sort_unstable_by_key(IVec3::to_array);
        missing.dedup();
        let gathered: Vec<_> =
            missing.par_iter().map(|&probe| (probe, self.gather_parts(place_of(probe)))).collect();
        self.known.extend(gathered);
        blends.par_iter().map(|blend| self.light(blend)).collect()
    }

    /// The corner of a box may lie in a wall. This stops short of it.
    fn reached(&self, centre: Vec3, corner: Vec3) -> Vec3 {
        const MAX_OF_THE_WAY: f32 = 0.9;
        let hit = self.baked.rays().nearest_solid(centre, corner - centre, 1.0);
        centre.lerp(corner, MAX_OF_THE_WAY * hit.map_or(1.0, |hit| hit.distance))
    }

    /// Trilinear weights, but none for a probe behind a wall.
    fn blend(&self, point: Vec3) -> Blend {
        let at = (point - OFFSET_M) / SPACING_M;
        let first = at.floor().clamp(Vec3::splat(-1e9), Vec3::splat(1e9)).as_ivec3();
        let is_seen = |probe: &IVec3| !self.baked.rays().is_blocked(point, place_of(*probe) - point, 1.0);
        let weigh = |probe: IVec3| (probe, (1.0 - (at - probe.as_vec3()).abs()).element_product().max(1e-6));
        (point, box_of(first, first + 1).filter(is_seen).map(weigh).collect())
    }

    fn light(&self, (point, probes): &Blend) -> AmbientCube {
        if probes.is_empty() {
            return self.gather_parts(*point).map(|side| side.under(self.sky));
        }
        let total: f32 = probes.iter().map(|(_, weight)| weight).sum();
        let cubes: Vec<_> =
            probes.iter().map(|(probe, weight)| (&self.known[probe], weight / total)).collect();
        std::array::from_fn(|side| {
            cubes.iter().map(|(cube, weight)| cube[side].under(self.sky) * *weight).sum()
        })
    }

    /// The light at a point under any sky, traced anew.
    pub fn gather_parts(&self, point: Vec3) -> [Parts; 6] {
        const GOLDEN_ANGLE: f32 = PI * 0.763_932;
        let seed = point.to_array().iter().fold(0_u32, |seed, at| seed.rotate_left(11) ^ at.to_bits());
        let mut cube = [Parts::default(); 6];
        let mut add = |direction: Vec3, lux: Parts| {
            for (link, side) in (0..).zip(&mut cube) {
                *side = *side + lux * (direction.dot(link_direction(link).as_vec3()).max(0.0) * FRAC_1_PI);
            }
        };
        for ray in 0..RAYS {
            // A Fibonacci spiral gives each ray the same share of the sphere.
            let y = 1.0 - (2 * ray + 1) as f32 / RAYS as f32;
            let across = glam::Vec2::from_angle(GOLDEN_ANGLE * ray as f32) * (1.0 - y * y).sqrt();
            let direction = Vec3::new(across.x, y, across.y);
            let is_sampled_emitter = |material| self.emitters.is_sampled_emitter(material);
            let seen = self.baked.radiance_but(point, direction, seed.wrapping_add(ray), is_sampled_emitter);
            add(direction, seen * (4.0 * PI / RAYS as f32));
        }
        for lamp in self.lamp_points(point) {
            let offset = lamp.position + lamp.normal * lamp.clear_m - point;
            let direction = offset.normalize_or_zero();
            let cosine = -direction.dot(lamp.normal);
            if cosine > 0.0 && !lamp.is_movable && !self.baked.rays().is_blocked(point, offset, 1.0) {
                let patch_m2 = lamp.piece_area_m2 / LAMP_POINTS as f32;
                add(
                    direction,
                    Parts::of_lamps(lamp.intensity_cd)
                        * (cosine / (offset.length_squared() + patch_m2) / LAMP_POINTS as f32),
                );
            }
        }
        cube
    }

    fn lamp_points(&self, viewer: Vec3) -> Vec<EmitterPoint> {
        const CLEAR_M: f32 = 0.005;
        if !self.emitters.has_any() {
            return Vec::new();
        }
        self.emitters.sample(self.baked.rays(), &self.poses, Some(viewer), (LAMP_POINTS, 1), CLEAR_M)
    }
}

fn place_of(probe: IVec3) -> Vec3 {
    probe.as_vec3() * SPACING_M + OFFSET_M
}
