//! Which triangles meet with the same light.

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::export::level::Level;

/// One triangle's edge, as the corners at its two ends. Corners are counted through the mesh, three to a triangle.
pub type Edge = [usize; 2];

pub struct Edges {
    /// Pairs that lie on each other end for end, and across which the light goes on unbroken.
    pub joined: Vec<[Edge; 2]>,
    /// The others: rims, creases, and the cuts that the bake made where a wall stands.
    pub open: Vec<Edge>,
}

impl Edges {
    pub fn of(level: &Level<'_>) -> Self {
        let mut numbers = FxHashMap::default();
        let weld = |(&position, &[front, back]): (&Vec3, &[Vec3; 2])| {
            // Adding zero turns -0 into 0.
            let (key, next) =
                (bytemuck::cast::<_, [u32; 9]>([position + 0.0, front, back]), numbers.len() as u32);
            *numbers.entry(key).or_insert(next)
        };
        let welds: Vec<u32> = level.mesh.positions.iter().zip(&level.light).map(weld).collect();
        let vertices = level.mesh.triangles.as_flattened();
        let ends = |edge: &Edge| edge.map(|corner| welds[vertices[corner] as usize]);
        let edge_from = |corner: usize| {
            let edge = [corner, corner - corner % 3 + (corner + 1) % 3];
            if ends(&edge).is_sorted() { edge } else { [edge[1], edge[0]] }
        };
        let mut all: Vec<Edge> = (0..vertices.len()).map(edge_from).collect();
        all.sort_by_cached_key(ends);
        let (mut joined, mut open) = (Vec::new(), Vec::new());
        for shared in all.chunk_by(|a, b| ends(a) == ends(b)) {
            match shared {
                [only] => open.push(*only),
                _ => joined.extend(shared.windows(2).map(|pair| [pair[0], pair[1]])),
            }
        }
        Self { joined, open }
    }
}

pub fn triangle_of(edge: Edge) -> usize {
    edge[0] / 3
}
