//! A grid of ambient cubes over the level, which lights what moves through it.

use std::sync::Arc;

use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;
use serde::Serialize;

use super::level::Level;
use crate::bake::{AmbientCube, Probes};
use crate::grid::box_of;
use crate::scene::{Bounds, Mesh};
use crate::trace::Emitters;

const FORMAT_VERSION: u32 = 1;
/// A grid of 64³. Each probe is a few hundred rays, and as many bytes.
const MAX_PROBES: f32 = (1 << 18) as f32;
/// This share of the spacing keeps the probes off the round numbers that walls stand on.
const OFFSET: Vec3 = Vec3::new(0.0137, 0.0161, 0.0149);

pub struct ProbeGrid {
    /// In the scene's own coordinates.
    first: Vec3,
    spacing_m: f32,
    counts: IVec3,
}

#[derive(Serialize)]
struct File {
    version: u32,
    origin: DVec3,
    spacing: f32,
    counts: IVec3,
    probes: Vec<Probe>,
}

#[derive(Serialize)]
struct Probe {
    gi: AmbientCube,
    buried: bool,
    /// Whether it sees the next one along X, Y and Z.
    sees: [bool; 3],
}

impl ProbeGrid {
    /// One probe in each cell of a grid that covers the mesh.
    pub fn over(mesh: &Mesh, spacing_m: f32) -> Result<Self, String> {
        let bounds = Bounds::around(mesh.positions.iter().copied());
        let counts = (bounds.size() / spacing_m).ceil().max(Vec3::ONE);
        if counts.element_product() > MAX_PROBES {
            return Err(format!("probes {spacing_m} m apart would be over {MAX_PROBES}; space them wider"));
        }
        let first = bounds.centre() + (OFFSET - (counts - 1.0) / 2.0) * spacing_m;
        Ok(Self { first, spacing_m, counts: counts.as_ivec3() })
    }

    pub fn to_json(&self, level: &Level<'_>) -> String {
        let Self { first, spacing_m, counts } = *self;
        let probes = Probes::new(Arc::new(level.traceable()), Arc::new(Emitters::new(level.scene)));
        let rays = probes.baked().rays();
        let probe = |index: i32| {
            let cell = IVec3::new(index, index / counts.x, index / (counts.x * counts.y)) % counts;
            let at = first + cell.as_vec3() * spacing_m;
            let meets_a_back = |direction: Vec3| {
                let hit = rays.nearest_solid(at, direction, f32::INFINITY);
                hit.is_some_and(|hit| level.mesh.area_normal(hit.triangle).dot(direction) > 0.0)
            };
            let around = box_of(IVec3::NEG_ONE, IVec3::ONE).filter(|step| *step != IVec3::ZERO);
            let balance: i32 = around.map(|step| if meets_a_back(step.as_vec3()) { 1 } else { -1 }).sum();
            Probe {
                gi: probes.gather_parts(at).map(|side| side.under(probes.sky)),
                buried: balance > 0,
                sees: Vec3::AXES.map(|axis| !rays.is_blocked(at, axis, spacing_m)),
            }
        };
        let file = File {
            version: FORMAT_VERSION,
            origin: level.scene.origin + first.as_dvec3(),
            spacing: spacing_m,
            counts,
            probes: (0..counts.element_product()).into_par_iter().map(probe).collect(),
        };
        serde_json::to_string(&file).expect("it holds only numbers")
    }
}
