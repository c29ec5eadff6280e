//! Where boxes and triangles fall in a view.

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::gpu::Region;
use crate::scene::Bounds;

const BOX_EDGES: [[usize; 2]; 12] =
    [[0, 1], [2, 3], [4, 5], [6, 7], [0, 2], [1, 3], [4, 6], [5, 7], [0, 4], [1, 5], [2, 6], [3, 7]];

/// A projection, as a raster pass will use it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    pub origin: Vec3,
    /// Depth is reversed: nearer is greater.
    pub clip_from_relative: Mat4,
    pub size: UVec2,
    /// Nothing farther from the origin matters.
    pub reach_m: f32,
}

impl Viewpoint {
    pub fn is_parallel(&self) -> bool {
        self.clip_from_relative.row(3) == Vec4::W
    }

    /// How wide a pixel is: at any distance, and how much wider for each metre.
    pub fn pixel_m(&self) -> Vec2 {
        let width_m = 2.0 / (self.size.y as f32 * self.clip_from_relative.row(1).truncate().length());
        if self.is_parallel() { Vec2::X * width_m } else { Vec2::Y * width_m }
    }

    /// The view of some of its pixels.
    pub fn part(&self, Region { corner, size }: Region) -> Self {
        let scale = self.size.as_vec2() / size.as_vec2();
        let offset = scale - 1.0 - 2.0 * corner.as_vec2() / size.as_vec2();
        let mut rows = self.clip_from_relative.transpose();
        rows.x_axis = rows.x_axis * scale.x + rows.w_axis * offset.x;
        rows.y_axis = rows.y_axis * scale.y + rows.w_axis * offset.y;
        Self { clip_from_relative: rows.transpose(), size, ..*self }
    }
}

#[derive(Clone)]
pub struct Projection {
    pub view: Viewpoint,
    /// Gives the pixel's position times w, the depth times w, and w.
    pub pixels_from_relative: Mat4,
    sides: [Vec4; 4],
}

impl Projection {
    pub fn new(view: Viewpoint) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| view.clip_from_relative.row(row));
        let half = view.size.as_vec2() / 2.0;
        Self {
            view,
            pixels_from_relative: Mat4::from_cols((x + w) * half.x, (y + w) * half.y, z, w).transpose(),
            sides: [w + x, w - x, w + y, w - y],
        }
    }

    /// The same, but it takes every box to lie in the view.
    pub fn holding_all(&self) -> Self {
        Self { sides: [Vec4::W; 4], ..self.clone() }
    }

    /// Whether any of a box may lie in the view and within its reach.
    pub fn may_hold(&self, bounds: &Bounds) -> bool {
        let (centre, half) = (bounds.centre() - self.view.origin, bounds.size() / 2.0);
        let is_inside = |side: &Vec4| side.dot(centre.extend(1.0)) + side.xyz().abs().dot(half) >= 0.0;
        self.sides.iter().all(is_inside)
            && (self.view.reach_m == f32::INFINITY
                || bounds.distance_to(self.view.origin) <= self.view.reach_m)
    }

    /// The pixels and depths that a box spans. They may run off the screen, to infinity.
    pub fn seen(&self, bounds: &Bounds) -> Bounds {
        on_screen(&bounds.corners().map(|corner| self.project(corner)), &BOX_EDGES)
    }

    pub fn project(&self, point: Vec3) -> Vec4 {
        self.pixels_from_relative * (point - self.view.origin).extend(1.0)
    }
}

/// The box in pixels and depth around the part of a convex shape that lies ahead of the eye.
pub fn on_screen(corners: &[Vec4], edges: &[[usize; 2]]) -> Bounds {
    let (ahead, behind) = (|point: &&Vec4| point.w > 0.0, |point: &Vec4| point.w <= 0.0);
    let mut seen = Bounds::around(corners.iter().filter(ahead).map(|point| point.xyz() / point.w));
    if corners.iter().any(behind) {
        // Where an edge passes the eye's plane, the shape runs off the screen on that side.
        for [a, b] in
            edges.iter().map(|edge| edge.map(|end| corners[end])).filter(|[a, b]| behind(a) != behind(b))
        {
            let side = a.lerp(b, a.w / (a.w - b.w)).xyz();
            seen.min = Vec3::select(side.cmple(Vec3::ZERO), Vec3::NEG_INFINITY, seen.min);
            seen.max = Vec3::select(side.cmpge(Vec3::ZERO), Vec3::INFINITY, seen.max);
        }
    }
    seen
}
