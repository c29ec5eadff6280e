//! A clip's levels of detail. They share its vertices, so one animation texture serves them all.

use std::f32::consts::SQRT_2;

use glam::Vec3;
use meshopt::SimplifyOptions as Options;
use rayon::prelude::*;

use super::Clip;
use crate::scene::Bounds;

/// The model itself, and one for each step of √2 in the error.
pub const MAX_LEVELS: usize = 13;
/// The error of the coarsest, as a share of the model's size. It serves a member that is 12 pixels high.
const COARSEST_SHARE: f32 = 1.0 / 12.0;
/// A level that keeps more than this share of the triangles of the one before is not worth its draws.
const MAX_KEPT_SHARE: f32 = 0.75;
/// A limb that is thinner than the error may vanish, and a distant crowd with it. What a model covers on
/// the screen goes with its area, so a level has to keep this share of that.
const MIN_KEPT_AREA: f32 = 0.7;
/// The moments whose poses the simplifier sees. It has room for 32 numbers a vertex, and 8 are taken.
const POSES: usize = 8;
const ATTRIBUTES: usize = 8 + 3 * POSES;
/// A change of 1 along an edge counts as an error of this many times the edge's length.
const NORMAL_WEIGHT: f32 = 0.15;
const UV_WEIGHT: f32 = 2.0;
const COLOR_WEIGHT: f32 = 1.0;

#[derive(Debug)]
pub struct Lod {
    /// About how far it strays from the model in any frame.
    pub error: f32,
    /// The indices of each slot that has any.
    pub parts: Vec<(u32, Vec<u32>)>,
}

impl Lod {
    pub fn triangle_count(&self) -> usize {
        self.parts.iter().map(|(_, indices)| indices.len() / 3).sum()
    }

    fn area(&self, positions: &[Vec3]) -> f32 {
        let triangles = self.parts.iter().flat_map(|(_, indices)| indices.as_chunks().0);
        let corners = triangles.map(|triangle: &[u32; 3]| triangle.map(|vertex| positions[vertex as usize]));
        corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
    }
}

/// `parts` are the model's own. Simplifying one pose alone would take the knee out of a straight leg, so
/// how far each vertex moves to the other poses goes in as attributes.
pub fn make(clip: &Clip, parts: Vec<(u32, Vec<u32>)>) -> Vec<Lod> {
    let positions = Vec::from_iter(clip.texels[..clip.vertex_count()].iter().map(|texel| texel.position));
    let size = Bounds::around(positions.iter().copied()).size().max_element();
    // A model that grows from nothing has no first pose to go by.
    let count = if size > 1e-3 * clip.bounds.size().max_element() { MAX_LEVELS } else { 1 };
    let attributes = Vec::from_iter((0..positions.len()).flat_map(|vertex| attributes(clip, vertex, size)));
    let simplified = |level: usize| {
        let share = COARSEST_SHARE / SQRT_2.powi((MAX_LEVELS - 1 - level) as i32);
        let mut error = 0.0_f32;
        let part = |(slot, indices): &(u32, Vec<u32>)| {
            let (kept, own_share) = simplify(indices, &positions, &attributes, share);
            error = error.max(own_share * size);
            (!kept.is_empty()).then_some((*slot, kept))
        };
        let parts = parts.iter().filter_map(part).collect();
        Lod { error, parts }
    };
    let coarser: Vec<_> = (1..count).into_par_iter().map(simplified).collect();
    let mut levels = vec![Lod { error: 0.0, parts }];
    let least_area = MIN_KEPT_AREA * levels[0].area(&positions);
    for level in coarser.into_iter().filter(|level| level.area(&positions) > least_area) {
        let last = &levels[levels.len() - 1];
        if level.triangle_count() as f32 <= MAX_KEPT_SHARE * last.triangle_count() as f32 {
            levels.push(Lod { error: level.error.max(last.error), ..level });
        }
    }
    for (_, indices) in levels.iter_mut().flat_map(|level| &mut level.parts) {
        meshopt::optimize_vertex_cache_in_place(indices, positions.len());
    }
    levels
}

fn attributes(clip: &Clip, vertex: usize, size: f32) -> impl Iterator<Item = f32> {
    let texel = move |frame: usize| clip.texels[frame * clip.vertex_count() + vertex];
    let shift = move |pose: usize| {
        let frame = (pose * clip.step_count()).div_ceil(POSES + 1);
        ((texel(frame).position - texel(0).position) / size).to_array()
    };
    let (normal, color) = (texel(0).normal() * NORMAL_WEIGHT, clip.extras[vertex].color() * COLOR_WEIGHT);
    let own = [normal, color.truncate()].into_iter().flat_map(|vector: Vec3| vector.to_array());
    own.chain((clip.uvs[vertex] * UV_WEIGHT).to_array()).chain((1..=POSES).flat_map(shift))
}

/// The fewest triangles within a `share` of the model's size, and the share that they stray by.
fn simplify(indices: &[u32], positions: &[Vec3], attributes: &[f32], share: f32) -> (Vec<u32>, f32) {
    // An attribute's error counts times the length of the edge. On a curved surface that is about the
    // root of the error, so dividing by that makes a shift count as the distance that it is.
    let mut weights = [(share * POSES as f32).sqrt().recip(); ATTRIBUTES];
    weights[..ATTRIBUTES - 3 * POSES].fill(1.0);
    let vertices = meshopt::VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        .expect("the stride divides the positions");
    let mut error = 0.0;
    let kept = meshopt::simplify_with_attributes_and_locks(
        indices,
        &vertices,
        attributes,
        &weights,
        size_of::<[f32; ATTRIBUTES]>(),
        &vec![false; positions.len()],
        0,
        share,
        Options::Permissive,
        Some(&mut error),
    );
    (kept, error)
}
