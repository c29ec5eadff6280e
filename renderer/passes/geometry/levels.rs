//! Simplified versions of a meshlet. They share its vertices, and its border stays where it is, so no crack opens.

use glam::{UVec4, Vec2, Vec3, Vec4};

use crate::scene::Bounds;

/// Each level aims at this share of the last one's triangles, and is left out if it has more than the second.
const AIMED_SHARE: f32 = 0.3;
const MAX_KEPT_SHARE: f32 = 0.7;
/// A level with less of the area has lost thin parts, and so the light that they stop.
const MIN_AREA_SHARE: f32 = 0.95;
/// A normal that is off by a radian counts as much as a vertex that is off by this share of the meshlet.
const NORMAL_WEIGHT: f32 = 0.02;

/// Up to four, from the full one on.
#[derive(Clone, Copy)]
pub struct Levels {
    pub first_indices: UVec4,
    pub index_counts: UVec4,
    /// How far each strays from the full one. It is infinite for those that are not there.
    pub errors_m: Vec4,
}

/// The vertices of a chunk.
pub struct Surface<'a> {
    pub positions: &'a [Vec3],
    pub normals: &'a [Vec3],
    pub uvs: &'a [Vec2],
}

impl Levels {
    /// Adds the full level to `indices`.
    pub fn full(full: &[u32], indices: &mut Vec<u32>) -> Self {
        let (first_indices, index_counts) =
            (UVec4::splat(indices.len() as u32), UVec4::splat(full.len() as u32));
        indices.extend(full);
        Self { first_indices, index_counts, errors_m: Vec4::INFINITY.with_x(0.0) }
    }

    /// Adds the others too. Together they have no more indices than it has.
    pub fn all(full: &[u32], surface: &Surface<'_>, is_textured: bool, indices: &mut Vec<u32>) -> Self {
        use meshopt::SimplifyOptions as Options;
        let (mut levels, Surface { positions, normals, uvs }) = (Self::full(full, indices), surface);
        let Ok(adapter) =
            meshopt::VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0)
        else {
            return levels;
        };
        let area_m2 = |indices: &[u32]| area(indices, |at| positions[at]);
        let size_m = Bounds::around(full.iter().map(|&at| positions[at as usize])).size().max_element();
        let (full_m2, uv_area) = (area_m2(full), area(full, |at| uvs[at].extend(0.0)));
        let uv_weight = if is_textured && uv_area > 0.0 { (full_m2 / uv_area).sqrt() / size_m } else { 0.0 };
        let weights = [NORMAL_WEIGHT, NORMAL_WEIGHT, NORMAL_WEIGHT, uv_weight, uv_weight];
        let attributes: Vec<_> =
            normals.iter().zip(*uvs).flat_map(|(n, uv)| [n.x, n.y, n.z, uv.x, uv.y]).collect();
        let (mut last, mut room, locks) = (full.to_vec(), full.len(), vec![false; positions.len()]);
        for level in 1..4 {
            let (aim, mut error_m) = ((last.len() as f32 * AIMED_SHARE) as usize, 0.0);
            let options = Options::LockBorder | Options::ErrorAbsolute | Options::Sparse;
            let next = meshopt::simplify_with_attributes_and_locks(
                &last,
                &adapter,
                &attributes,
                &weights,
                size_of_val(&weights),
                &locks,
                aim,
                size_m,
                options,
                Some(&mut error_m),
            );
            let is_smaller = next.len() <= room && next.len() as f32 <= MAX_KEPT_SHARE * last.len() as f32;
            if !is_smaller || area_m2(&next) < MIN_AREA_SHARE * full_m2 {
                break;
            }
            (levels.first_indices[level], levels.index_counts[level]) =
                (indices.len() as u32, next.len() as u32);
            levels.errors_m[level] = levels.errors_m[level - 1] + error_m;
            indices.extend(&next);
            (room, last) = (room - next.len(), next);
        }
        levels
    }

    /// The first index and the number of indices of the coarsest that strays less. `cull/meshlets.comp` has its twin.
    pub fn within(&self, error_m: f32) -> (u32, u32) {
        let level = (1..4).filter(|&level| self.errors_m[level] < error_m).count();
        (self.first_indices[level], self.index_counts[level])
    }
}

fn area(indices: &[u32], point: impl Fn(usize) -> Vec3) -> f32 {
    let triangles = indices.as_chunks().0.iter().map(|triangle| triangle.map(|at: u32| point(at as usize)));
    triangles.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}
