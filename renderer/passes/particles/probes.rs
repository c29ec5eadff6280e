//! Baked light for particles, where the volume gives them none.
//!
//! An emitter has a few boxes along its mean path, with a probe in each corner. The path and the
//! corners stop short of walls, so a stream that keeps to its room takes no light from the next.

use std::sync::{Arc, Weak};

use glam::{Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::bake::{BakedScene, Parts, Probes};
use crate::gpu::{shader_declarations, shader_struct};
use crate::scene::Bounds;
use crate::scene::particles::Emitter;

/// Each is for the middle of an equal part of the longest life.
const PATH_BOXES: u32 = 4;
/// Of the way to a wall.
const MAX_OF_THE_WAY: f32 = 0.9;
/// The path starts this far along the emitter's direction, clear of the surface that it stands on.
const LIFT_M: f32 = 0.01;

shader_struct! {
    pub struct ParticleProbes {
        pub corner: Vec3, pub unused_0: f32,
        pub per_metre: Vec3, pub unused_1: f32,
        /// The mean radiance over all directions, in the order of [`Bounds::corners`].
        pub light: [Vec4; 8],
    }
}

shader_declarations!(const PATH_BOXES; struct ParticleProbes;);

/// Where it starts, and its boxes.
type Path = (Vec3, [Bounds; PATH_BOXES as usize]);
/// For each corner of each box, under any sky.
type Gathered = [Vec<Parts>; PATH_BOXES as usize];

/// What has been gathered from one bake, by the emitter's index.
#[derive(Default)]
pub struct PathProbes {
    baked: Weak<BakedScene>,
    known: FxHashMap<usize, (Path, Gathered)>,
}

impl PathProbes {
    /// Positions in the result are relative to the camera.
    pub fn along(
        &mut self,
        index: usize,
        emitter: &Emitter,
        probes: &Probes,
        camera: Vec3,
    ) -> [ParticleProbes; PATH_BOXES as usize] {
        let baked = Arc::downgrade(probes.baked());
        if !self.baked.ptr_eq(&baked) {
            *self = Self { baked, known: FxHashMap::default() };
        }
        let age_s = |part: usize| emitter.life_s[1] * (part as f32 + 0.5) / PATH_BOXES as f32;
        let start = emitter.position.as_vec3() + emitter.direction * LIFT_M;
        let path: Path = (start, std::array::from_fn(|part| emitter.bounds_between([age_s(part); 2])));
        if self.known.get(&index).is_none_or(|(known, _)| *known != path) {
            self.known.insert(index, (path, gather(probes, path)));
        }
        let ((_, boxes), light) = &self.known[&index];
        std::array::from_fn(|part| ParticleProbes {
            corner: boxes[part].min - camera,
            per_metre: boxes[part].size().max(Vec3::splat(1e-6)).recip(),
            light: std::array::from_fn(|corner| light[part][corner].under(probes.sky).extend(0.0)),
            ..ParticleProbes::default()
        })
    }
}

fn gather(probes: &Probes, (start, boxes): Path) -> Gathered {
    let reached = |from: Vec3, to: Vec3| {
        let hit = (from != to).then(|| probes.baked().rays().nearest(from, to - from, 1.0)).flatten();
        from.lerp(to, hit.map_or(1.0, |hit| MAX_OF_THE_WAY * hit.distance))
    };
    let mean = |corner: &Vec3| {
        probes.gather_parts(*corner).into_iter().fold(Parts::default(), |sum, side| sum + side * (1.0 / 6.0))
    };
    let mut centre = start;
    boxes.map(|bounds| {
        centre = reached(centre, bounds.centre());
        let corners = bounds.corners().map(|corner| reached(centre, centre.lerp(corner, MAX_OF_THE_WAY)));
        corners.par_iter().map(mean).collect()
    })
}
