//! Follows light through a fixture, where it bounces too closely for surfels.
//!
//! Each hop of light belongs to the photons by its length, and to the cones for the rest. So all light counts once.
//! Where a photon lands it leaves a virtual point light, with a tiny shadow map of the fixture around it.

use std::f32::consts::{PI, TAU};

use glam::{UVec4, Vec2, Vec3, Vec4};

use super::voxelizer::{CellRays, Sighting, Struck, pack_bits};
use crate::color::luminance;
use crate::gpu::shader_declarations;
use crate::scene::{Light, Scene};
use crate::trace::EmitterPoint;
use crate::trace::path_tracer::{Reflectance, Surface};
use crate::trace::rays::Hit;
use crate::trace::sampler::{Sampler, cosine_direction};

/// The least depths, in finest cells, that the codes from 1 on stand for. A hop is the photons' up to the first, and
/// fades out until the second.
pub const DEPTH_CELLS: Vec3 = Vec3::new(1.5, 2.5, 5.0);
/// A depth map has two bits for each sector of each ring of directions. The rings have equal flux, but are shifted, so
/// that the first and the last make up one.
const DEPTH_RINGS: f32 = 6.0;
const DEPTH_SECTORS: f32 = 10.0;
/// A white fixture that is nearly closed keeps its photons for long.
const MAX_BOUNCES: usize = 32;
/// A photon that is weaker than this share of its start goes on at random.
const WEAK_SHARE: f32 = 0.25;
/// Surfels can hold the light on one plane, unless its source is nearer than this many finest cells.
const MIN_PLANE_CELLS: f32 = 0.75;
/// A source is in a fixture if at least this share of its light lands close by.
const MIN_NEAR_SHARE: f32 = 0.08;
const TEST_PHOTONS: u32 = 32;
/// The flux of the lights that are kept comes from this many times more photons.
const PHOTONS_PER_LIGHT: u32 = 2;

/// A shadow ray ends at this share of the depth that is known to be free.
const CLEAR_SHARE: f32 = 0.95;

shader_declarations!(const CLEAR_SHARE, DEPTH_CELLS, DEPTH_RINGS, DEPTH_SECTORS;);

/// `photonShare` in `fixture.glsl` is its twin.
fn photon_share(hop_cells: f32) -> f32 {
    ((DEPTH_CELLS.y - hop_cells) / (DEPTH_CELLS.y - DEPTH_CELLS.x)).clamp(0.0, 1.0)
}

/// What gives the photons.
#[derive(Clone, Copy)]
pub enum Bulb<'a> {
    Lamp(&'a Light),
    /// Gives point `index` of so many on a glowing piece.
    Glow(&'a (dyn Fn(u32, u32) -> EmitterPoint + Sync)),
}

/// A Lambertian point light on a surface.
#[derive(Clone, Copy)]
pub struct VirtualLight {
    pub position: Vec3,
    pub normal: Vec3,
    /// Along its normal, if it were the only one.
    pub intensity_cd: Vec3,
    /// Where the first sector starts, in ten bits for each axis, and in two more how far the rings are shifted.
    pub tangent: u32,
    pub depths: UVec4,
}

/// Light on a surface or leaving it. Its position is in cells.
#[derive(Clone, Copy)]
struct Landing {
    position: Vec3,
    normal: Vec3,
    lumens: Vec3,
}

pub struct Photons<'a> {
    pub scene: &'a Scene,
    /// In finest cells.
    pub rays: &'a CellRays<'a>,
    pub bulb: Bulb<'a>,
}

impl<'a> Photons<'a> {
    /// Where photon `index` of `count` is given off, if that is on a surface, and where it lands close by.
    fn first_hop(
        &self,
        index: u32,
        count: u32,
        sampler: &mut Sampler,
    ) -> (Option<Landing>, Option<(Struck<'a>, Vec3, f32)>) {
        match self.bulb {
            Bulb::Lamp(light) => {
                let (direction, steradians) = light.photon_direction(sampler.pair());
                let origin = self.rays.cells_from_scene(light.position);
                let hop = self.hop(origin, direction, true, sampler).map(|(hit, weight, cells)| {
                    (
                        hit,
                        light.candela_towards(self.rays.scene_from_cells(hit.position)) * weight * steradians,
                        cells,
                    )
                });
                (None, hop)
            }
            Bulb::Glow(point) => {
                let EmitterPoint { position, normal, intensity_cd, .. } = point(index, count);
                let position = self.rays.cells_from_scene(position) + normal * self.rays.clearance_cells();
                let hop = self.hop(position, cosine_direction(normal, sampler.pair()), false, sampler);
                let start = Landing { position, normal, lumens: intensity_cd * PI };
                (Some(start), hop.map(|(hit, weight, cells)| (hit, start.lumens * weight, cells)))
            }
        }
    }

    /// The surface at which light stops close by, the weight of that, and how far away it is. That of a lamp passes what
    /// casts no shadow.
    fn hop(
        &self,
        origin: Vec3,
        direction: Vec3,
        is_from_lamp: bool,
        sampler: &mut Sampler,
    ) -> Option<(Struck<'a>, Vec3, f32)> {
        let (end, mut from, mut weight) = (origin + direction * DEPTH_CELLS.y, origin, Vec3::ONE);
        for _ in 0..MAX_BOUNCES {
            let hit = self.rays.first_surface(from, end)?;
            let Sighting { mesh, triangle, weights, .. } = hit.sighting;
            let surface =
                Surface::new(self.scene, mesh, &Hit { triangle, distance: 0.0, weights }, direction);
            if (!is_from_lamp || surface.material.casts_shadow)
                && surface.stops(self.scene, direction, &mut weight, sampler)
            {
                return Some((hit, weight, hit.position.distance(origin)));
            }
            from = self.behind(&hit);
        }
        None
    }

    fn behind(&self, hit: &Struck<'_>) -> Vec3 {
        hit.position + (hit.sighting.direction - hit.normal) * (4.0 * self.rays.clearance_cells())
    }

    /// The lumens that land close by, if the source is in a fixture.
    pub fn trapped_lumens(&self) -> Option<f32> {
        let first_hop = |index: u32| self.first_hop(index, TEST_PHOTONS, &mut Sampler::new(0, index)).1;
        let hops: Vec<_> = (0..TEST_PHOTONS).filter_map(first_hop).collect();
        let (first, ..) = hops.first()?;
        let is_held_by_surfels = |(hit, _, cells): &(Struck<'_>, Vec3, f32)| {
            *cells > MIN_PLANE_CELLS
                && hit.normal.dot(first.normal) > 0.99
                && (hit.position - first.position).dot(first.normal).abs() < 0.05
        };
        let share = hops.iter().map(|&(.., cells)| photon_share(cells)).sum::<f32>() / TEST_PHOTONS as f32;
        let lumens =
            hops.iter().map(|&(_, lumens, cells)| luminance(lumens) * photon_share(cells)).sum::<f32>();
        (share >= MIN_NEAR_SHARE && !hops.iter().all(is_held_by_surfels))
            .then_some(lumens / TEST_PHOTONS as f32)
    }

    /// About `count` lights of equal power, whose mean is all the light that leaves the fixture's surfaces.
    pub fn virtual_lights(&self, count: u32) -> Vec<VirtualLight> {
        let (photons, mut landings) = (count * PHOTONS_PER_LIGHT, Vec::new());
        (0..photons).for_each(|index| self.follow(index, photons, &mut landings));
        let centre = landings.iter().map(|landing| landing.position).sum::<Vec3>() / landings.len() as f32;
        // Even steps through an order that follows the fixture's shape leave no part of it out.
        landings.sort_by_cached_key(|landing| {
            let codes = ((landing.position - centre) * 32.0 + 512.0).as_uvec3();
            (0..10)
                .map(|bit: u32| (codes >> bit & 1).dot(glam::UVec3::new(1, 4, 2)) << (3 * bit))
                .sum::<u32>()
        });
        let total: f32 = landings.iter().map(|landing| luminance(landing.lumens)).sum();
        let (mut lights, mut passed) = (Vec::new(), 0.5);
        for landing in landings.iter().filter(|_| total > 0.0) {
            passed += luminance(landing.lumens) / total * count as f32;
            let intensity_cd = landing.lumens * (total / (luminance(landing.lumens) * photons as f32 * PI));
            while lights.len() < (passed as usize).min(count as usize) {
                lights.push(self.virtual_light(landing, intensity_cd, lights.len() as u32));
            }
        }
        lights
    }

    fn follow(&self, index: u32, count: u32, landings: &mut Vec<Landing>) {
        let mut sampler = Sampler::new(1, index);
        let (start, mut hop) = self.first_hop(index, count, &mut sampler);
        let weak = hop.map_or(0.0, |(_, lumens, _)| lumens.max_element() * WEAK_SHARE);
        landings.extend(start.filter(|start| luminance(start.lumens) > 0.0));
        for _ in 0..MAX_BOUNCES {
            let Some((hit @ Struck { sighting, position, normal }, arriving, cells)) = hop else { return };
            let material = &self.scene.materials[sighting.mesh.material(sighting.triangle) as usize];
            let reflectance = Reflectance::new(
                self.scene,
                material,
                &sighting.mesh.lookup(sighting.triangle, sighting.weights),
            );
            let mut lumens = arriving * photon_share(cells);
            let (position, normal, albedo) = match reflectance.picks_behind(&mut lumens, &mut sampler) {
                true => (self.behind(&hit), -normal, reflectance.transmitted),
                false => (position, normal, reflectance.albedo().min(Vec3::ONE)),
            };
            lumens *= albedo;
            landings.extend((luminance(lumens) > 0.0).then_some(Landing { position, normal, lumens }));
            let chance = (lumens.max_element() / weak).min(1.0);
            let next = (sampler.number() < chance)
                .then(|| self.hop(position, cosine_direction(normal, sampler.pair()), false, &mut sampler));
            hop = next.flatten().map(|(hit, weight, cells)| (hit, lumens * weight / chance, cells));
        }
    }

    /// `clearPoint` in `fixture.glsl` gives the same directions, so that a shadow ray can end on a line that is known to be free.
    fn virtual_light(
        &self,
        &Landing { position, normal, .. }: &Landing,
        intensity_cd: Vec3,
        index: u32,
    ) -> VirtualLight {
        let turn = Vec2::from_angle(Sampler::new(2, index).number() * TAU);
        let (u, v) = normal.any_orthonormal_pair();
        let (codes, phase) =
            (((u * turn.x + v * turn.y) * 511.0).round(), index.wrapping_mul(0x9e37_79b9) >> 30);
        let tangent = codes.reject_from_normalized(normal).normalize();
        let (mut depths, mut tints) = (UVec4::ZERO, Vec4::splat(1e-9));
        for bin in 0..(DEPTH_RINGS * DEPTH_SECTORS) as usize {
            let (ring, sector) = ((bin as f32 / DEPTH_SECTORS).floor(), bin as f32 % DEPTH_SECTORS);
            let ends = (ring - (phase as f32 + 0.5) / 4.0 + Vec2::Y) / (DEPTH_RINGS - 1.0);
            let sine2 = ends.clamp(Vec2::ZERO, Vec2::ONE).element_sum() / 2.0;
            let aside = Vec2::from_angle((sector + 0.5) / DEPTH_SECTORS * TAU) * sine2.sqrt();
            let direction =
                tangent * aside.x + normal.cross(tangent) * aside.y + normal * (1.0 - sine2).sqrt();
            let hit = self.rays.first_hit(position, position + direction * DEPTH_CELLS.z);
            let depth = hit.map_or(f32::MAX, |hit| hit.position.distance(position));
            let code = DEPTH_CELLS.cmplt(Vec3::splat(depth)).bitmask().count_ones();
            depths[bin / 16] |= code << (2 * (bin % 16));
            if code > 0 {
                tints += self
                    .rays
                    .tint(position, position + direction * (CLEAR_SHARE * DEPTH_CELLS[code as usize - 1]))
                    .extend(1.0);
            }
        }
        // Shadow rays end before the fixture, so its glass is counted here.
        let intensity_cd = intensity_cd * tints.truncate() / tints.w;
        let (position, tangent) = (self.rays.scene_from_cells(position), pack_bits(codes, 10) | phase << 30);
        VirtualLight { position, normal, intensity_cd, tangent, depths }
    }
}
