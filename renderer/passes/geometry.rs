//! A mesh on the device, in clusters that can be culled.

use std::ops::Range;

use glam::{Mat4, Vec3, Vec4};

use super::Counters;
use crate::Result;
use crate::gpu::{Bind, Buffer, Graph};
use crate::scene::{Bounds, Mesh};

/// Small enough to cull well, and large enough that culling costs the CPU little.
const CLUSTER_TRIANGLES: usize = 512;

/// A node of a bounding tree, in depth-first order.
struct Node {
    bounds: Bounds,
    indices: Range<u32>,
    /// The next node that is not below this one.
    skip: usize,
}

/// The triangles of one material.
pub struct Batch {
    pub material: usize,
    nodes: Vec<Node>,
}

pub struct Geometry {
    pub attributes: Bind,
    pub indices: Buffer,
    pub batches: Vec<Batch>,
}

impl Geometry {
    /// `vertex_light` is the bake of each vertex, if there is one.
    pub fn new(graph: &mut Graph, mesh: &Mesh, vertex_light: Option<&[[u32; 4]]>) -> Result<Self> {
        let centre = |triangle: usize| mesh.corners(triangle).into_iter().sum::<Vec3>() / 3.0;
        let mut order: Vec<_> =
            (0..mesh.triangles.len()).map(|triangle| (triangle as u32, centre(triangle))).collect();
        let material = |&(triangle, _): &(u32, Vec3)| mesh.materials[triangle as usize] as usize;
        order.sort_by_key(material);
        let (mut batches, mut first) = (Vec::new(), 0);
        for triangles in order.chunk_by_mut(|a, b| material(a) == material(b)) {
            let mut batch = Batch { material: material(&triangles[0]), nodes: Vec::new() };
            batch.split(mesh, triangles, first);
            first += 3 * triangles.len() as u32;
            batches.push(batch);
        }
        let indices: Vec<_> = order.iter().map(|&(triangle, _)| mesh.triangles[triangle as usize]).collect();
        let mut attributes = Bind::new()
            .buffer("positions", &graph.lasting_buffer("mesh/positions", &mesh.positions)?)
            .buffer("normals", &graph.lasting_buffer("mesh/normals", &mesh.normals)?)
            .buffer("uvs", &graph.lasting_buffer("mesh/uvs", &mesh.uvs)?);
        attributes = attributes.define("BAKED", vertex_light.is_some());
        if let Some(light) = vertex_light {
            attributes = attributes.buffer("vertex_light", &graph.lasting_buffer("gi/vertex_light", light)?);
        }
        Ok(Self { attributes, indices: graph.lasting_buffer("mesh/indices", &indices)?, batches })
    }
}

impl Batch {
    fn split(&mut self, mesh: &Mesh, triangles: &mut [(u32, Vec3)], first: u32) -> Bounds {
        let index = self.nodes.len();
        self.nodes.push(Node {
            bounds: Bounds::EMPTY,
            indices: first..first + 3 * triangles.len() as u32,
            skip: 0,
        });
        let bounds = if triangles.len() <= CLUSTER_TRIANGLES {
            // The file's own order usually shares vertices best.
            triangles.sort_unstable_by_key(|&(triangle, _)| triangle);
            Bounds::around(triangles.iter().flat_map(|&(triangle, _)| mesh.corners(triangle as usize)))
        } else {
            let axis = Bounds::around(triangles.iter().map(|&(_, centre)| centre)).size().max_position();
            let middle = triangles.len() / 2;
            triangles.select_nth_unstable_by(middle, |a, b| a.1[axis].total_cmp(&b.1[axis]));
            let (low, high) = triangles.split_at_mut(middle);
            let [low, high] =
                [self.split(mesh, low, first), self.split(mesh, high, first + 3 * middle as u32)];
            Bounds::around([low.min, low.max, high.min, high.max])
        };
        (self.nodes[index].bounds, self.nodes[index].skip) = (bounds, self.nodes.len());
        bounds
    }

    /// The ranges of indices that may show in `frustum`.
    pub fn visible(&self, frustum: &Frustum, counters: &mut Counters) -> Vec<Range<u32>> {
        let (mut ranges, mut index) = (Vec::<Range<u32>>::new(), 0);
        while let Some(node) = self.nodes.get(index) {
            let touches = frustum.touches(&node.bounds);
            if touches && node.skip == index + 1 {
                counters.triangles += node.indices.len() as u64 / 3;
                match ranges.last_mut() {
                    Some(last) if last.end == node.indices.start => last.end = node.indices.end,
                    _ => ranges.push(node.indices.clone()),
                }
            }
            index = if touches { index + 1 } else { node.skip };
        }
        counters.draws += ranges.len() as u64;
        ranges
    }
}

/// The space between a projection's four sides, within some reach of its origin.
pub struct Frustum {
    origin: Vec3,
    planes: [Vec4; 4],
    reach_m: f32,
}

impl Frustum {
    pub fn new(clip_from_relative: Mat4, origin: Vec3, reach_m: f32) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_relative.row(row));
        Self { origin, planes: [w + x, w - x, w + y, w - y], reach_m }
    }

    pub fn touches(&self, bounds: &Bounds) -> bool {
        let (centre, half) = (bounds.centre() - self.origin, bounds.size() / 2.0);
        let is_inside =
            |plane: &Vec4| plane.dot(centre.extend(1.0)) + plane.truncate().abs().dot(half) >= 0.0;
        self.planes.iter().all(is_inside) && (centre.abs() - half).max(Vec3::ZERO).length() <= self.reach_m
    }
}
