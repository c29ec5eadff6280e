//! Finds the lines along which other surfaces stand on a triangle or pass through it.

use glam::{DVec2, DVec3, Vec3};

use crate::bake::rays::Rays;
use crate::scene::{Bounds, Scene};

/// Points closer than this are one point, and a point this close to a line lies on it.
pub const WELD_M: f64 = 1e-3;
/// A wall that stops this far short of a floor still stands on it.
pub const GAP_M: f32 = 0.01;
/// For lower things the gap shrinks, to this share of their height.
const GAP_PER_HEIGHT: f64 = 0.02;
/// A standing wall is cut this far above its foot, which rounding leaves uneven.
const FOOT_M: f64 = 1e-4;
/// Surfaces within 8° of each other meet along no line that can be trusted.
const PARALLEL_COSINE: f64 = 0.99;

pub type Segment = [DVec2; 2];

/// A triangle laid flat, in metres, wound counter-clockwise.
pub struct Flat {
    origin: DVec3,
    axes: [DVec3; 3],
    pub corners: [DVec2; 3],
}

impl Flat {
    pub fn new(corners: [Vec3; 3]) -> Self {
        let [a, b, c] = corners.map(Vec3::as_dvec3);
        let (x, z) = ((b - a).normalize_or(DVec3::X), (b - a).cross(c - a).normalize_or_zero());
        let mut flat = Self { origin: a, axes: [x, z.cross(x), z], corners: [DVec2::ZERO; 3] };
        flat.corners = corners.map(|corner| flat.local(corner).truncate());
        flat
    }

    /// The edge that starts at a corner.
    pub fn edge(&self, corner: usize) -> Segment {
        [self.corners[corner], self.corners[(corner + 1) % 3]]
    }

    /// How far inside each edge a point lies.
    pub fn depths(&self, point: DVec2) -> DVec3 {
        DVec3::from([0, 1, 2].map(|corner| {
            let [from, to] = self.edge(corner);
            (to - from).normalize().perp_dot(point - from)
        }))
    }

    pub fn weights(&self, point: DVec2) -> DVec3 {
        let [_, b, c] = self.corners;
        let (of_b, of_c) = (point.perp_dot(c) / b.perp_dot(c), b.perp_dot(point) / b.perp_dot(c));
        DVec3::new(1.0 - of_b - of_c, of_b, of_c)
    }

    /// The least of its three heights.
    pub fn width(&self) -> f64 {
        let [_, b, c] = self.corners;
        b.perp_dot(c) / b.length().max(c.length()).max(b.distance(c))
    }

    fn local(&self, point: Vec3) -> DVec3 {
        self.axes.map(|axis| axis.dot(point.as_dvec3() - self.origin)).into()
    }

    /// Where another triangle meets this one's plane.
    fn meet(&self, other: [Vec3; 3]) -> Option<Segment> {
        let points @ [a, b, c] = other.map(|point| self.local(point));
        let (low, high) = (a.z.min(b.z).min(c.z), a.z.max(b.z).max(c.z));
        let gap = ((high - low) * GAP_PER_HEIGHT).clamp(FOOT_M, GAP_M.into());
        if low > gap || high < -gap || (b - a).cross(c - a).normalize_or_zero().z.abs() > PARALLEL_COSINE {
            return None;
        }
        let level = if low > -FOOT_M { low + FOOT_M } else { (high - FOOT_M).min(0.0) };
        let mut crossings = (0..3).filter_map(|corner| {
            let (from, to) = (points[corner], points[(corner + 1) % 3]);
            ((from.z < level) != (to.z < level))
                .then(|| from.lerp(to, (level - from.z) / (to.z - from.z)).truncate())
        });
        Some([crossings.next()?, crossings.next()?])
    }

    /// The part of a segment inside the triangle, unless it is tiny or runs along an edge.
    fn clip(&self, [from, to]: Segment) -> Option<Segment> {
        let (mut start, mut end) = (0.0_f64, 1.0_f64);
        for (first, last) in self.depths(from).to_array().into_iter().zip(self.depths(to).to_array()) {
            match (first < 0.0, last < 0.0) {
                (true, true) => return None,
                (true, false) => start = start.max(first / (first - last)),
                (false, true) => end = end.min(first / (first - last)),
                (false, false) => {}
            }
        }
        let clipped = [from.lerp(to, start), from.lerp(to, end)];
        let off_the_edges = self.depths(clipped[0]).max(self.depths(clipped[1])).min_element() > WELD_M;
        ((end - start) * from.distance(to) > 2.0 * WELD_M && off_the_edges).then_some(clipped)
    }
}

/// The contact lines inside a triangle of the scene, in its [`Flat`] coordinates.
pub fn contacts(rays: &Rays<&Scene>, triangle: usize) -> Vec<Segment> {
    let scene = rays.scene();
    let corners = scene.mesh.corners(triangle);
    let (flat, bounds) = (Flat::new(corners), Bounds::around(corners));
    let mut found = Vec::new();
    // Foliage neither seals nor buries anything, and cutting it would spend the whole budget.
    let is_solid = |triangle| scene.material_of(triangle).alpha_cutoff.is_none();
    if flat.width() > 4.0 * WELD_M && is_solid(triangle) {
        rays.triangles_near(&Bounds { min: bounds.min - GAP_M, max: bounds.max + GAP_M }, |other| {
            if is_solid(other) {
                found.extend(flat.meet(scene.mesh.corners(other)).and_then(|line| flat.clip(line)));
            }
        });
    }
    // The tree's order changes with edits elsewhere, which must not change how this triangle is cut.
    found.sort_by_key(|[from, to]: &Segment| [from.x, from.y, to.x, to.y].map(f64::to_bits));
    found
}
