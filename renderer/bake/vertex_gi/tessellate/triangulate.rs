//! Fills one triangle with well-shaped smaller ones whose edges follow its contact lines.

use glam::{DVec2, DVec3, I64Vec2};
use rustc_hash::{FxHashMap, FxHashSet};
use spade::handles::FixedVertexHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::contacts::{Flat, Segment, WELD_M};

/// Rows of a lattice of equilateral triangles are this many edge lengths apart.
pub const ROW_HEIGHT: f64 = 0.866;
/// Lattice points keep this many spacings away from lines, where they would make slivers.
const LATTICE_MARGIN: f64 = 0.45;
/// Edges bow outwards by this share of the width while they are triangulated. Their points are then
/// all on the convex hull, whichever way they were rounded.
const BOW: f64 = 1e-4;

/// Where a vertex lies on the triangle that it came from.
#[derive(Clone, Copy)]
pub enum Place {
    Corner(usize),
    /// The edge that starts at a corner, and an index into that edge's stops.
    Edge(usize, usize),
    /// Barycentric weights.
    Inside(DVec3),
}

pub struct Pieces {
    pub places: Vec<Place>,
    pub triangles: Vec<[usize; 3]>,
}

/// `stops` are the rising shares along each edge at which it has a vertex.
pub fn triangulate(flat: &Flat, stops: &[Vec<f64>; 3], contacts: &[Segment], spacing_m: f64) -> Pieces {
    let mut plan =
        Plan { flat, delaunay: Default::default(), places: Vec::new(), by_cell: Default::default() };
    for corner in 0..3 {
        plan.insert(flat.corners[corner], Place::Corner(corner));
    }
    for (corner, stops) in stops.iter().enumerate() {
        let [from, to] = flat.edge(corner);
        let outwards = (from - to).normalize().perp() * flat.width() * BOW;
        for (index, &share) in stops.iter().enumerate() {
            plan.insert(from.lerp(to, share) + outwards * share * (1.0 - share), Place::Edge(corner, index));
        }
    }
    plan.cut(contacts, spacing_m);
    plan.fill(contacts, spacing_m);
    let triangles = (plan.delaunay.inner_faces())
        .map(|face| face.vertices().map(|vertex| vertex.index()))
        .filter(|corners| corners.iter().fold(0b111, |shared, &at| shared & plan.places[at].edges()) == 0)
        .collect();
    Pieces { places: plan.places, triangles }
}

impl Place {
    /// A bit for each edge that it lies on.
    fn edges(self) -> u8 {
        match self {
            Self::Corner(corner) => 1 << corner | 1 << ((corner + 2) % 3),
            Self::Edge(corner, _) => 1 << corner,
            Self::Inside(_) => 0,
        }
    }
}

struct Plan<'a> {
    flat: &'a Flat,
    delaunay: ConstrainedDelaunayTriangulation<Point2<f64>>,
    places: Vec<Place>,
    /// The ends and crossings of contact lines, in cells of [`WELD_M`].
    by_cell: FxHashMap<I64Vec2, usize>,
}

impl Plan<'_> {
    fn insert(&mut self, point: DVec2, place: Place) -> Option<usize> {
        let index =
            self.delaunay.insert(spade::mitigate_underflow(Point2::new(point.x, point.y))).ok()?.index();
        if index == self.places.len() {
            self.places.push(place);
        }
        Some(index)
    }

    /// A vertex at `point`, or one that is already as good as there. Edges get no new vertices here,
    /// since the neighbouring triangle would not have them.
    fn weld(&mut self, point: DVec2, rim: &[DVec2]) -> Option<usize> {
        if self.flat.depths(point).min_element() <= WELD_M {
            let distance = |index: usize| rim[index].distance_squared(point);
            let nearest = (0..rim.len()).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            return nearest.filter(|&index| distance(index) < (4.0 * WELD_M).powi(2));
        }
        let cell = (point / WELD_M).round().as_i64vec2();
        let mut around = (0..9).map(|step| cell + I64Vec2::new(step % 3 - 1, step / 3 - 1));
        around.find_map(|cell| self.by_cell.get(&cell).copied()).or_else(|| {
            let index = self.insert(point, Place::Inside(self.flat.weights(point)))?;
            self.by_cell.insert(cell, index);
            Some(index)
        })
    }

    /// Makes every contact line a chain of edges.
    fn cut(&mut self, contacts: &[Segment], spacing_m: f64) {
        if contacts.is_empty() {
            return;
        }
        // Without the bow, which on a large triangle is wider than the weld.
        let rim: Vec<DVec2> = (0..self.places.len()).map(|index| self.on_rim(index)).collect();
        for point in contacts.iter().flatten().copied().chain(crossings(contacts)) {
            self.weld(point, &rim);
        }
        let position = |index| rim.get(index).copied().unwrap_or_else(|| self.position(index));
        let mut points: Vec<(DVec2, usize)> =
            (0..self.places.len()).map(|index| (position(index), index)).collect();
        points.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));

        // Lines that overlap pass through the same points, so they give the same links.
        let mut linked = FxHashSet::default();
        for &segment in contacts {
            for pair in points_on(segment, &points).windows(2) {
                let [(from, mut last), (to, end)] = [pair[0], pair[1]];
                if !linked.insert([last.min(end), last.max(end)]) {
                    continue;
                }
                let steps = (from.distance(to) / spacing_m).round() as usize;
                for step in 1..steps {
                    if let Some(next) = self.weld(from.lerp(to, step as f64 / steps as f64), &rim) {
                        self.link(last, next);
                        last = next;
                    }
                }
                self.link(last, end);
            }
        }
    }

    /// Welding can make two links cross. The second is then left out, within a millimetre of the first.
    fn link(&mut self, from: usize, to: usize) {
        if from != to && self.places[from].edges() & self.places[to].edges() == 0 {
            self.delaunay
                .try_add_constraint(FixedVertexHandle::from_index(from), FixedVertexHandle::from_index(to));
        }
    }

    /// Spreads lattice points over what is far from edges and contact lines.
    fn fill(&mut self, contacts: &[Segment], spacing_m: f64) {
        let (margin, row_height) = (LATTICE_MARGIN * spacing_m, ROW_HEIGHT * spacing_m);
        if self.flat.width() < 2.0 * margin {
            return;
        }
        let shift = |row: i64| (row & 1) as f64 / 2.0;
        let position = |column: i64, row: i64| {
            DVec2::new((column as f64 + shift(row)) * spacing_m, row as f64 * row_height)
        };
        let mut taken = FxHashSet::default();
        for [from, to] in contacts {
            let steps = (from.distance(*to) / margin * 2.0).ceil() as usize;
            for point in (0..=steps).map(|step| from.lerp(*to, step as f64 / steps as f64)) {
                for row in [0, 1].map(|above| (point.y / row_height).floor() as i64 + above) {
                    let column = (point.x / spacing_m - shift(row)).round() as i64;
                    if position(column, row).distance(point) < margin {
                        taken.insert((column, row));
                    }
                }
            }
        }
        let [_, base, apex] = self.flat.corners;
        for row in 1..=(apex.y / row_height) as i64 {
            let rise = row as f64 * row_height / apex.y;
            let [first, last] =
                [apex.x * rise, base.lerp(apex, rise).x].map(|x| (x / spacing_m).floor() as i64);
            for column in first..=last {
                let point = position(column, row);
                if self.flat.depths(point).min_element() > margin && !taken.contains(&(column, row)) {
                    self.insert(point, Place::Inside(self.flat.weights(point)));
                }
            }
        }
    }

    fn position(&self, index: usize) -> DVec2 {
        let Point2 { x, y } = self.delaunay.vertex(FixedVertexHandle::from_index(index)).position();
        DVec2::new(x, y)
    }

    fn on_rim(&self, index: usize) -> DVec2 {
        let Place::Edge(corner, _) = self.places[index] else { return self.position(index) };
        let [from, to] = self.flat.edge(corner);
        from + (self.position(index) - from).project_onto(to - from)
    }
}

/// Where the segments cross each other, found by a sweep along x.
fn crossings(segments: &[Segment]) -> Vec<DVec2> {
    /// Lines that cross at a smaller angle than this, in radians, overlap instead.
    const MIN_ANGLE: f64 = 0.01;
    let mut sorted: Vec<Segment> =
        segments.iter().map(|&[a, b]| if a.x < b.x { [a, b] } else { [b, a] }).collect();
    sorted.sort_by(|a, b| a[0].x.total_cmp(&b[0].x));
    let mut found = Vec::new();
    for (index, &[a, b]) in sorted.iter().enumerate() {
        for &[c, d] in sorted[index + 1..].iter().take_while(|other| other[0].x <= b.x) {
            let turn = (b - a).perp_dot(d - c);
            let shares = [(c - a).perp_dot(d - c) / turn, (c - a).perp_dot(b - a) / turn];
            if shares.iter().all(|share| (0.0..1.0).contains(share))
                && turn.abs() > MIN_ANGLE * a.distance(b) * c.distance(d)
            {
                found.push(a.lerp(b, shares[0]));
            }
        }
    }
    found
}

/// Those of `points`, which are sorted by x, that lie on a segment, in order along it.
fn points_on([from, to]: Segment, points: &[(DVec2, usize)]) -> Vec<(DVec2, usize)> {
    /// Welding moves a point by up to one and a half cells along each axis.
    const REACH_M: f64 = 2.2 * WELD_M;
    let (direction, length) = (to - from).normalize_and_length();
    let along = |point: DVec2| direction.dot(point - from);
    let first = points.partition_point(|(point, _)| point.x < from.x.min(to.x) - REACH_M);
    let mut found: Vec<_> = (points[first..].iter().copied())
        .take_while(|(point, _)| point.x <= from.x.max(to.x) + REACH_M)
        .filter(|&(point, _)| point.distance(from + direction * along(point).clamp(0.0, length)) < REACH_M)
        .collect();
    found.sort_by(|a, b| along(a.0).total_cmp(&along(b.0)));
    found
}
