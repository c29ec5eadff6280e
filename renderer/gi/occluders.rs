//! The few triangles that shadow a fixture's virtual lights for the pixels right next to them.

use glam::Vec3;
use rustc_hash::FxHashMap;

use super::voxelizer::Layer;
use crate::gpu::shader_declarations;
use crate::scene::{Bounds, Scene};

/// Of one fixture. Where there are more even after simplifying, the smallest are left out.
pub const MAX_OCCLUDERS: u32 = 256;
/// How far simplified triangles may stray, in finest cells.
const OCCLUDER_ERROR_CELLS: f32 = 0.02;

shader_declarations!(const MAX_OCCLUDERS, OCCLUDER_ERROR_CELLS;);

pub fn occluders_in(scene: &Scene, layers: &[Layer<'_>], bounds: &Bounds, finest_m: f32) -> Vec<[Vec3; 3]> {
    let mut all = Vec::new();
    for (mesh, rays) in layers {
        let mut near = Vec::new();
        rays.triangles_near(bounds, |triangle| near.push(triangle));
        near.sort_unstable();
        let opaque = near.into_iter().filter(|&at| scene.materials[mesh.material(at) as usize].is_opaque());
        all.extend(
            opaque.map(|at| mesh.corners(at)).filter(|&corners| Bounds::around(corners).overlaps(bounds)),
        );
    }
    if all.len() >= MAX_OCCLUDERS as usize {
        all = simplified(&all, OCCLUDER_ERROR_CELLS * finest_m / 2.0);
    }
    let area = |[a, b, c]: &[Vec3; 3]| (b - a).cross(c - a).length();
    all.sort_by(|a, b| area(b).total_cmp(&area(a)));
    all.truncate(MAX_OCCLUDERS as usize);
    all
}

/// Borders stay where they are, so no crack opens.
fn simplified(triangles: &[[Vec3; 3]], error_m: f32) -> Vec<[Vec3; 3]> {
    use meshopt::SimplifyOptions as Options;
    let (corners, mut welded) = (triangles.as_flattened(), FxHashMap::default());
    let weld =
        |(corner, index): (&Vec3, u32)| *welded.entry(corner.to_array().map(f32::to_bits)).or_insert(index);
    let indices: Vec<u32> = corners.iter().zip(0..).map(weld).collect();
    let Ok(positions) = meshopt::VertexDataAdapter::new(bytemuck::cast_slice(corners), size_of::<Vec3>(), 0)
    else {
        return triangles.to_vec();
    };
    let options = Options::LockBorder | Options::ErrorAbsolute | Options::Sparse;
    let kept = meshopt::simplify(&indices, &positions, 0, error_m, options, None);
    kept.as_chunks().0.iter().map(|triangle| triangle.map(|index: u32| corners[index as usize])).collect()
}
