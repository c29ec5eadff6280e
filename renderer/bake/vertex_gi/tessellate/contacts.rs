//! Finds the lines along which other surfaces stand on a triangle or pass through it.

use glam::{DMat3, DVec2, DVec3, Vec3};
use rayon::prelude::*;

use crate::bake::vertex_gi::survey::{QUESTIONS_AT_ONCE, Survey};
use crate::scene::{Bounds, Scene};
use crate::trace::rays::Rays;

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
    flat_from_scene: DMat3,
    /// Takes a point with a third coordinate of 1 to how far inside each edge it lies.
    depths_from_flat: DMat3,
    pub corners: [DVec2; 3],
}

impl Flat {
    pub fn new(corners: [Vec3; 3]) -> Self {
        let [a, b, c] = corners.map(Vec3::as_dvec3);
        let (x, z) = ((b - a).normalize_or(DVec3::X), (b - a).cross(c - a).normalize_or_zero());
        let flat_from_scene = DMat3::from_cols(x, z.cross(x), z).transpose();
        let lay = |corner: DVec3| (flat_from_scene * (corner - a)).truncate();
        let corners @ [p, q, r] = [DVec2::ZERO, lay(b), lay(c)];
        let line = |from: DVec2, to: DVec2| {
            let inwards = (to - from).normalize().perp();
            inwards.extend(-inwards.dot(from))
        };
        let depths_from_flat = DMat3::from_cols(line(p, q), line(q, r), line(r, p)).transpose();
        Self { origin: a, flat_from_scene, depths_from_flat, corners }
    }

    /// The edge that starts at a corner.
    pub fn edge(&self, corner: usize) -> Segment {
        [self.corners[corner], self.corners[(corner + 1) % 3]]
    }

    /// How far inside each edge a point lies.
    #[inline]
    pub fn depths(&self, point: DVec2) -> DVec3 {
        self.depths_from_flat * point.extend(1.0)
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
        self.flat_from_scene * (point.as_dvec3() - self.origin)
    }

    /// Where another triangle meets this one's plane.
    fn meet(&self, other: &[Vec3; 3]) -> Option<Segment> {
        // Most triangles are ruled out by their heights alone.
        let height = |corner: Vec3| self.flat_from_scene.row(2).dot(corner.as_dvec3() - self.origin);
        let heights = DVec3::new(height(other[0]), height(other[1]), height(other[2]));
        let (low, high) = (heights.min_element(), heights.max_element());
        let gap = ((high - low) * GAP_PER_HEIGHT).clamp(FOOT_M, GAP_M.into());
        if low > gap || high < -gap || low == high {
            return None;
        }
        let points @ [a, b, c] = [self.local(other[0]), self.local(other[1]), self.local(other[2])];
        let across = (b - a).cross(c - a);
        if across.z * across.z > PARALLEL_COSINE * PARALLEL_COSINE * across.length_squared() {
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

    /// The part of a segment within `margin_m` of the triangle, unless it is tiny.
    #[inline]
    fn clip(&self, [from, to]: Segment, margin_m: f64) -> Option<Segment> {
        let (firsts, lasts) = (self.depths(from) + margin_m, self.depths(to) + margin_m);
        if firsts.max(lasts).min_element() < 0.0 {
            return None;
        }
        let (mut start, mut end) = (0.0_f64, 1.0_f64);
        for (first, last) in firsts.to_array().into_iter().zip(lasts.to_array()) {
            if first < 0.0 {
                start = start.max(first / (first - last));
            } else if last < 0.0 {
                end = end.min(first / (first - last));
            }
        }
        ((end - start) * from.distance(to) > 2.0 * (WELD_M + margin_m))
            .then(|| [from.lerp(to, start), from.lerp(to, end)])
    }

    fn is_along_an_edge(&self, [from, to]: Segment) -> bool {
        self.depths(from).max(self.depths(to)).min_element() <= WELD_M
    }
}

/// What meets a triangle of the scene, other than the triangles that share an edge with it.
#[derive(Clone, Default)]
pub struct Contacts {
    /// The lines inside it, in its [`Flat`] coordinates.
    pub lines: Vec<Segment>,
    /// Whether it is certain that nothing stands on it, not even along an edge.
    pub is_clear: bool,
}

/// The contacts of every triangle of the scene.
pub fn all_contacts(rays: &Rays<&Scene>, survey: &Survey, triangles: &[(Bounds, u64)]) -> Vec<Contacts> {
    /// Answers 0 and 1 are [`Contacts::is_clear`]. A survey keeps no lines, so those are found again.
    const HAS_LINES: u8 = 2;
    let mut all = vec![Contacts::default(); triangles.len()];
    all.par_chunks_mut(QUESTIONS_AT_ONCE).enumerate().for_each(|(index, found)| {
        let first = index * QUESTIONS_AT_ONCE;
        let still_holds = |&triangle: &usize, answer| {
            let Bounds { min, max } = triangles[triangle].0;
            answer != HAS_LINES && survey.is_same_around([min, max], GAP_M)
        };
        let questions: Vec<usize> = (first..first + found.len()).collect();
        let answers = survey.ask(
            &questions,
            |&triangle| triangles[triangle].1,
            still_holds,
            |&triangle| {
                let Contacts { lines, is_clear } = contacts(rays, triangles, triangle);
                let answer = if lines.is_empty() { is_clear.into() } else { HAS_LINES };
                found[triangle - first].lines = lines;
                answer
            },
        );
        found.iter_mut().zip(answers).for_each(|(found, answer)| found.is_clear = answer == 1);
    });
    all
}

fn contacts(rays: &Rays<&Scene>, triangles: &[(Bounds, u64)], triangle: usize) -> Contacts {
    let scene = rays.scene();
    let corners = scene.mesh.corners(triangle);
    let (flat, Bounds { min, max }) = (Flat::new(corners), triangles[triangle].0);
    // Foliage neither seals nor buries anything, and cutting it would spend the whole budget.
    let is_solid = |triangle| scene.material_of(triangle).is_opaque();
    let (mut lines, mut is_clear) = (Vec::new(), flat.width() > 4.0 * WELD_M && is_solid(triangle));
    if is_clear {
        let bounds = Bounds { min: min - GAP_M, max: max + GAP_M };
        rays.triangles_near(&bounds, |other| {
            if !bounds.overlaps(&triangles[other].0) {
                return;
            }
            let at = |corner: usize| scene.mesh.positions[scene.mesh.triangles[other][corner] as usize];
            let others = [at(0), at(1), at(2)];
            let Some(line) = flat.meet(&others) else { return };
            let inside = flat.clip(line, 0.0);
            let touches = inside.is_some() || is_clear && flat.clip(line, WELD_M).is_some();
            if touches && others.iter().filter(|corner| corners.contains(corner)).count() < 2 {
                is_clear = false;
                lines.extend(inside.filter(|&line| !flat.is_along_an_edge(line) && is_solid(other)));
            }
        });
    }
    // The tree's order changes with edits elsewhere, which must not change how this triangle is cut.
    lines.sort_by_key(|[from, to]: &Segment| [from.x, from.y, to.x, to.y].map(f64::to_bits));
    Contacts { lines, is_clear }
}
