//! The stand-in that is voxelised for a movable object.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::scene::{Bounds, Mesh, Object, ObjectPose};

/// An object with no more triangles is its own proxy.
const FEW_TRIANGLES: usize = 256;
/// What is straight at rest needs vertices to bend at, so a skinned or morphed part keeps this many.
const BENDING_TRIANGLES: usize = 1024;
/// A proxy strays from its object by no more than this share of a voxel, or of the object's size.
const ERROR_CELLS: f32 = 0.1;
const ERROR_SHARE: f32 = 0.01;

/// As few of an object's triangles as look the same in the finest voxels.
pub struct Proxy {
    /// Texture coordinates and materials are the object's. It has no positions.
    mesh: Mesh,
    /// The object's vertex for each of the proxy's.
    vertices: Vec<u32>,
}

impl Proxy {
    /// `pose` says how large the object is.
    pub fn new(object: &Object, pose: &ObjectPose, finest_m: f32) -> Self {
        let source = &object.mesh;
        let size = Bounds::around(source.positions.iter().copied()).size().length();
        let error = (ERROR_CELLS * finest_m / object.bounds(pose).size().length()).min(ERROR_SHARE) * size;
        let is_kept = source.triangles.len() <= FEW_TRIANGLES;
        let (mut proxy, mut places) =
            (Self { mesh: Mesh::default(), vertices: Vec::new() }, FxHashMap::default());
        let mut first = 0;
        for same in source.materials.chunk_by(|a, b| a == b) {
            let triangles = &source.triangles[first..][..same.len()];
            first += same.len();
            let kept = if is_kept { triangles.to_vec() } else { simplified(object, triangles, error) };
            for triangle in kept {
                proxy.mesh.materials.push(same[0]);
                proxy.mesh.triangles.push(triangle.map(|vertex| {
                    *places.entry(vertex).or_insert_with(|| {
                        proxy.vertices.push(vertex);
                        proxy.vertices.len() as u32 - 1
                    })
                }));
            }
        }
        proxy.mesh.uvs = proxy.vertices.iter().map(|&vertex| source.uvs[vertex as usize]).collect();
        proxy.mesh.extras =
            proxy.vertices.iter().filter_map(|&at| source.extras.get(at as usize).copied()).collect();
        proxy
    }

    /// The proxy in the scene's coordinates, with no normals.
    pub fn posed(&self, object: &Object, pose: &ObjectPose) -> Mesh {
        let positions = self.vertices.iter().map(|&vertex| object.position(vertex, pose)).collect();
        let mut mesh = Mesh { positions, ..self.mesh.clone() };
        for triangle in &mut mesh.triangles {
            if object.is_mirrored(self.vertices[triangle[0] as usize], pose) {
                triangle.swap(1, 2);
            }
        }
        mesh
    }
}

/// Borders stay where they are, so the parts of an object still meet.
fn simplified(object: &Object, triangles: &[[u32; 3]], error: f32) -> Vec<[u32; 3]> {
    use meshopt::SimplifyOptions as Options;
    let mesh = &object.mesh;
    // Vertices that differ only in their normals are one, or no crease could be simplified.
    let mut welded = FxHashMap::default();
    let weld = |&vertex: &u32| {
        let (position, uv) = (mesh.positions[vertex as usize], mesh.uvs[vertex as usize]);
        let extra = mesh.extra(vertex as usize).bits();
        *welded
            .entry((position.to_array().map(f32::to_bits), uv.to_array().map(f32::to_bits), extra))
            .or_insert(vertex)
    };
    let indices: Vec<u32> = triangles.as_flattened().iter().map(weld).collect();
    let Ok(positions) =
        meshopt::VertexDataAdapter::new(bytemuck::cast_slice(&mesh.positions), size_of::<Vec3>(), 0)
    else {
        return triangles.to_vec();
    };
    let is_rigid = object.skin.is_empty() && object.morphs.is_empty();
    let least = if is_rigid { 0 } else { 3 * BENDING_TRIANGLES.min(triangles.len()) };
    let options = Options::LockBorder | Options::ErrorAbsolute | Options::Sparse;
    meshopt::simplify(&indices, &positions, least, error, options, None).as_chunks().0.to_vec()
}
