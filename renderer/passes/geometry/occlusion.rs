//! Tells which boxes a view may see, by rasterising large triangles on the CPU.
//!
//! Coverage is kept for every pixel and depth for every tile, as in masked occlusion culling
//! (Hasselgren et al. 2016). So a room that shows through a slit of one pixel is still drawn. On the
//! CPU the answer is known before anything is drawn, which the reach of lights and streaming need.

use glam::{DMat3, DVec2, DVec3, UVec2, Vec2, Vec3, Vec4Swizzles};

use super::projection::{Projection, Viewpoint, on_screen};
use crate::scene::Bounds;

pub const TILE: UVec2 = UVec2::new(32, 8);
/// Keeps a surface from hiding its own box.
pub const SLACK: f32 = 1.0001;
const TRIANGLE_EDGES: [[usize; 2]; 3] = [[0, 1], [1, 2], [2, 0]];

#[derive(Clone, Copy)]
struct Tile {
    /// Every pixel is covered by something at least this near.
    depth: f32,
    /// These pixels are covered by something at least as near as `partial_depth`.
    partial: [u32; TILE.y as usize],
    partial_depth: f32,
}

impl Tile {
    const EMPTY: Self = Self { depth: 0.0, partial: [0; TILE.y as usize], partial_depth: f32::INFINITY };
}

#[derive(Clone)]
pub struct Occlusion {
    pub projection: Projection,
    tile_count: UVec2,
    /// There are none until a triangle is added.
    tiles: Vec<Tile>,
}

impl Occlusion {
    pub fn new(view: Viewpoint) -> Self {
        let tile_count = (view.size + TILE - 1) / TILE;
        Self { projection: Projection::new(view), tile_count, tiles: Vec::new() }
    }

    pub fn may_see(&self, bounds: &Bounds) -> bool {
        self.projection.may_hold(bounds)
            && (self.tiles.is_empty() || self.is_open(&self.projection.seen(bounds)))
    }

    /// Something at least this near covers a pixel. It is 0 if nothing is known to.
    pub fn depth_at(&self, pixel: UVec2) -> f32 {
        let tile = pixel / TILE;
        self.tiles.get((tile.y * self.tile_count.x + tile.x) as usize).map_or(0.0, |tile| tile.depth)
    }

    /// A stricter [`Occlusion::may_see`], for leaves. A box behind a wall that is seen at a slant
    /// has a corner nearer than the wall's far end, so its halves are tested apart.
    pub fn may_see_part_of(&self, bounds: &Bounds) -> bool {
        const HALVINGS: u32 = 6;
        self.may_see_halves(bounds, if self.tiles.is_empty() { 0 } else { HALVINGS })
    }

    fn may_see_halves(&self, bounds: &Bounds, halvings: u32) -> bool {
        let (axis, mut halves) = (bounds.size().max_position(), [*bounds; 2]);
        (halves[0].max[axis], halves[1].min[axis]) = (bounds.centre()[axis], bounds.centre()[axis]);
        self.may_see(bounds)
            && (halvings == 0 || halves.iter().any(|half| self.may_see_halves(half, halvings - 1)))
    }

    /// Whether anything in a box of pixels and depths may be nearer than what covers it.
    fn is_open(&self, seen: &Bounds) -> bool {
        let Some([first, last]) = self.tiles_under(seen) else { return false };
        let row =
            |y: u32| &self.tiles[(y * self.tile_count.x) as usize..][first.x as usize..=last.x as usize];
        (first.y..=last.y).any(|y| row(y).iter().any(|tile| tile.depth <= seen.max.z * SLACK))
    }

    pub fn faces_the_view(&self, triangle: [Vec3; 3]) -> bool {
        let [a, b, c] = triangle.map(|corner| self.projection.project(corner).xyw().as_dvec3());
        // Rows run downwards, which turns the sign.
        a.dot(b.cross(c)) < 0.0
    }

    /// Edges are taken in homogeneous form, so nothing has to be clipped, and two triangles that
    /// share an edge split its pixels between them exactly.
    pub fn add(&mut self, triangle: [Vec3; 3]) {
        let corners = triangle.map(|corner| self.projection.project(corner));
        let seen = on_screen(&corners, &TRIANGLE_EDGES);
        let Some([first, last]) =
            self.tiles_under(&seen).filter(|_| self.tiles.is_empty() || self.is_open(&seen))
        else {
            return;
        };
        self.tiles.resize(self.tile_count.element_product() as usize, Tile::EMPTY);
        let [a, b, c] = corners.map(|corner| corner.xyw().as_dvec3());
        let volume = a.dot(b.cross(c));
        let edges = [b.cross(c), c.cross(a), a.cross(b)].map(|edge| edge * volume.signum());
        let plane = DMat3::from_cols(edges[0], edges[1], edges[2])
            * DVec3::from(corners.map(|corner| f64::from(corner.z)))
            / volume.abs();
        if !plane.is_finite() {
            return;
        }
        let edges = edges.map(Edge::new);
        let to_far_corner = (plane.truncate() * TILE.as_dvec2()).min(DVec2::ZERO).element_sum();
        for y in first.y..=last.y {
            let spans: [[i32; 2]; TILE.y as usize] =
                std::array::from_fn(|row| self.span(&edges, y * TILE.y + row as u32));
            let on_screen = spans
                .iter()
                .take((self.projection.view.size.y - y * TILE.y) as usize)
                .filter(|[start, end]| start < end);
            let (start, end) =
                on_screen.fold((i32::MAX, 0), |(start, end), span| (start.min(span[0]), end.max(span[1])));
            for x in (start as u32 / TILE.x).max(first.x)..(end as u32).div_ceil(TILE.x).min(last.x + 1) {
                let corner = UVec2::new(x, y) * TILE;
                let depth =
                    ((plane.dot(corner.as_dvec2().extend(1.0)) + to_far_corner) as f32).max(seen.min.z);
                let tile = &mut self.tiles[(y * self.tile_count.x + x) as usize];
                // Depths above 1 lie before the near plane, where the device draws nothing.
                if depth > tile.depth && depth <= 1.0 {
                    let below = |pixel: i32| !u32::MAX.unbounded_shl((pixel - corner.x as i32).max(0) as u32);
                    tile.cover(spans.map(|[start, end]| below(end) & !below(start)), depth);
                }
            }
        }
    }

    /// The pixels of a row that a triangle covers. What lies off the screen counts as covered.
    fn span(&self, edges: &[Edge; 3], row: u32) -> [i32; 2] {
        let (width, beyond) = (f64::from(self.projection.view.size.x), (self.tile_count.x * TILE.x) as i32);
        if row >= self.projection.view.size.y {
            return [0, beyond];
        }
        let (mut start, mut end) = (0.0_f64, width);
        for edge in edges {
            let x = edge.column + edge.per_row * (f64::from(row) + 0.5);
            (start, end) = if edge.is_left { (start.max(x), end) } else { (start, end.min(x)) };
        }
        let [start, end] = [start.min(width), end.max(0.0)].map(|x| (x + 0.5) as i32);
        [start, if end == width as i32 { beyond } else { end }]
    }

    /// `None` if the box holds no pixel's centre.
    fn tiles_under(&self, seen: &Bounds) -> Option<[UVec2; 2]> {
        /// More than a device moves a vertex when it snaps it to its grid.
        const SNAP: f32 = 0.02;
        let first = (seen.min.truncate() - 0.5 - SNAP).ceil().max(Vec2::ZERO);
        let last = (seen.max.truncate() - 0.5 + SNAP).floor().min(self.projection.view.size.as_vec2() - 1.0);
        first.cmple(last).all().then(|| [first, last].map(|pixel| pixel.as_uvec2() / TILE))
    }
}

/// The column at which a triangle starts or ends, for any row.
struct Edge {
    column: f64,
    per_row: f64,
    is_left: bool,
}

impl Edge {
    /// `line` is positive inside. A level edge is tilted a little, alike for both its triangles.
    fn new(line: DVec3) -> Self {
        let across = if line.x == 0.0 { line.y * 1e-9 + line.z * 1e-18 } else { line.x };
        Self { column: -line.z / across, per_row: -line.y / across, is_left: across > 0.0 }
    }
}

impl Tile {
    fn cover(&mut self, pixels: [u32; TILE.y as usize], depth: f32) {
        let joined: [u32; TILE.y as usize] = std::array::from_fn(|row| self.partial[row] | pixels[row]);
        if pixels == [u32::MAX; TILE.y as usize] {
            *self = if self.partial_depth > depth {
                Self { depth, ..*self }
            } else {
                Self { depth, ..Self::EMPTY }
            };
        } else if joined == [u32::MAX; TILE.y as usize] {
            *self = Self { depth: self.partial_depth.min(depth), ..Self::EMPTY };
        } else if joined != self.partial {
            (self.partial, self.partial_depth) = (joined, self.partial_depth.min(depth));
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{uvec2, vec3};

    use super::*;
    use crate::gi::Frame;
    use crate::scene::View;

    const SIZE: UVec2 = uvec2(101, 53);

    fn looking(view: View) -> Occlusion {
        Occlusion::new(Frame::of(&view, SIZE, glam::Vec2::ZERO).viewpoint())
    }

    fn add_wall(occlusion: &mut Occlusion, left: f32, right: f32) {
        let [a, b, c, d] =
            [(left, -50.0), (right, -50.0), (right, 50.0), (left, 50.0)].map(|(x, y)| vec3(x, y, -2.0));
        occlusion.add([a, b, c]);
        occlusion.add([a, d, c]);
    }

    fn cube(centre: Vec3, half: f32) -> Bounds {
        Bounds { min: centre - half, max: centre + half }
    }

    #[test]
    fn a_wall_hides_what_is_behind_it_even_where_it_reaches_behind_the_eye() {
        for target in [Vec3::NEG_Z, vec3(0.4, 0.3, -1.0)] {
            let mut occlusion = looking(View::looking_at(Vec3::ZERO, target, 60.0));
            assert!(occlusion.may_see(&cube(Vec3::NEG_Z * 6.0, 1.0)));
            add_wall(&mut occlusion, -50.0, 50.0);
            assert!(!occlusion.may_see(&cube(Vec3::NEG_Z * 6.0, 1.0)));
            assert!(occlusion.may_see(&cube(Vec3::NEG_Z * 2.5, 0.5)));
        }
    }

    #[test]
    fn what_shows_through_a_slit_of_one_pixel_is_seen() {
        let view = View::looking_at(Vec3::ZERO, Vec3::NEG_Z, 60.0);
        for column in [0, 31, 32, 77, 100] {
            let ray = view.ray_through(Vec2::new(column as f32 + 0.5, 20.5), SIZE).1;
            let mut occlusion = looking(view);
            add_wall(&mut occlusion, -50.0, ray.x * 2.0 - 0.001);
            add_wall(&mut occlusion, ray.x * 2.0 + 0.001, 50.0);
            assert!(occlusion.may_see(&cube(ray * 9.0, 0.01)));
            let elsewhere = view.ray_through(Vec2::new(((column + 50) % 101) as f32, 20.5), SIZE).1;
            assert!(!occlusion.may_see(&cube(elsewhere * 9.0, 0.01)));
        }
    }
}
