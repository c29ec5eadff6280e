//! Cuts polygons into triangles.

use earcut::Earcut;
use glam::{DVec2, DVec3};

/// The front side's normal, twice as long as the polygon's area.
pub fn area_normal(points: &[DVec3]) -> DVec3 {
    points[1..].windows(2).map(|edge| (edge[0] - points[0]).cross(edge[1] - points[0])).sum()
}

/// Keeps its memory from one polygon to the next.
#[derive(Default)]
pub struct Triangulator {
    earcut: Earcut<f64>,
    flat: Vec<[f64; 2]>,
    corners: Vec<u32>,
}

impl Triangulator {
    /// Triangles that cover a polygon of three or more points, and wind as it does.
    pub fn cut(&mut self, points: &[DVec3]) -> &[[u32; 3]] {
        self.corners.clear();
        match area_normal(points).try_normalize() {
            Some(normal) if points.len() > 3 && !is_convex(points, normal) => self.cut_ears(points, normal),
            _ => self.corners.extend((2..points.len() as u32).flat_map(|last| [0, last - 1, last])),
        }
        self.corners.as_chunks().0
    }

    fn cut_ears(&mut self, points: &[DVec3], normal: DVec3) {
        // Dropping an axis, unlike projecting, keeps points that lie on a line exactly on it.
        let dropped = normal.abs().max_position();
        self.flat.clear();
        self.flat.extend(points.iter().map(|point| [1, 2].map(|next| point[(dropped + next) % 3])));
        self.earcut.earcut_slice(&self.flat, &[], &mut self.corners);
        for triangle in self.corners.as_chunks_mut::<3>().0 {
            let [a, b, c] = triangle.map(|corner| DVec2::from(self.flat[corner as usize]));
            if (b - a).perp_dot(c - a) * normal[dropped] < 0.0 {
                triangle.swap(1, 2);
            }
        }
    }
}

fn is_convex(points: &[DVec3], normal: DVec3) -> bool {
    (0..points.len()).all(|first| {
        let [a, b, c] = [0, 1, 2].map(|next| points[(first + next) % points.len()]);
        (b - a).cross(c - b).dot(normal) > 0.0
    })
}
