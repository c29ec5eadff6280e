//! Turns OBJ faces into shapes, and works out the normals that smoothing groups ask for.

use glam::{DVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::parse::{ABSENT, Corner, Document, Face};
use super::polygon::{Triangulator, area_normal};
use crate::import::maps::FLIP_V;
use crate::scene::{Extra, Shape};

/// A model within half of this of the origin keeps its coordinates as they were written.
const ORIGIN_STEP: f64 = 1000.0;

pub struct Shaper<'a> {
    document: &'a Document,
    /// What the shapes' 32-bit positions are relative to.
    pub origin: DVec3,
    /// For each position and smoothing group, the normals of the faces that meet there.
    normal_sums: FxHashMap<(u32, u32), Vec3>,
    triangulator: Triangulator,
    shares_vertices: bool,
}

impl<'a> Shaper<'a> {
    pub fn new(document: &'a Document) -> Self {
        let used = document.corners.iter().map(|corner| document.positions[corner.position as usize]);
        let mean = used.sum::<DVec3>() / document.corners.len().max(1) as f64;
        let origin = (mean / ORIGIN_STEP).round() * ORIGIN_STEP;
        let (normal_sums, triangulator) = (sum_normals(document), Triangulator::default());
        Self { document, origin, normal_sums, triangulator, shares_vertices: true }
    }

    /// Makes shapes in which each corner of each face is a vertex with a normal.
    pub fn unshared(self) -> Self {
        Self { shares_vertices: false, ..self }
    }

    pub fn shape(&mut self, faces: &[Face], takes_vertex_colors: bool) -> Shape {
        let Self { document, origin, normal_sums, triangulator, shares_vertices } = self;
        let (mut shape, mut known) = (Shape::default(), FxHashMap::default());
        let (mut points, mut vertices) = (Vec::new(), Vec::new());
        for face in faces {
            points.clear();
            vertices.clear();
            for &corner in corners(document, face) {
                let point = document.positions[corner.position as usize];
                let given = given_normal(document, corner);
                let group = if given.is_some() { 0 } else { face.smoothing_group };
                points.push(point);
                if !*shares_vertices {
                    known.clear();
                }
                vertices.push(*known.entry((corner, group)).or_insert_with(|| {
                    shape.positions.push((point - *origin).as_vec3());
                    // The builder gives the face's normal to a vertex whose own is zero.
                    let normal = given.or_else(|| normal_sums.get(&(corner.position, group)).copied());
                    shape.normals.push(normal.unwrap_or(Vec3::ZERO));
                    let uv = document.uvs.get(corner.uv as usize).copied().unwrap_or(Vec2::ZERO);
                    shape.uvs.push(FLIP_V.transform_point2(uv));
                    if takes_vertex_colors && !document.colors.is_empty() {
                        let color = document.colors.get(corner.position as usize).unwrap_or(&Vec3::ONE);
                        shape.extras.push(Extra::new(Vec2::ZERO, color.extend(1.0)));
                    }
                    shape.positions.len() as u32 - 1
                }));
            }
            if !*shares_vertices {
                let flat = area_normal(&points).normalize_or_zero().as_vec3();
                let own = &mut shape.normals[vertices[0] as usize..];
                own.iter_mut().for_each(|normal| *normal = normal.normalize_or(flat));
            }
            let triangles = triangulator.cut(&points).iter();
            shape
                .triangles
                .extend(triangles.map(|triangle| triangle.map(|corner| vertices[corner as usize])));
        }
        shape
    }
}

fn corners<'a>(document: &'a Document, face: &Face) -> &'a [Corner] {
    &document.corners[face.corners.start as usize..face.corners.end as usize]
}

fn given_normal(document: &Document, corner: Corner) -> Option<Vec3> {
    (corner.normal != ABSENT).then(|| document.normals[corner.normal as usize]).filter(|&it| it != Vec3::ZERO)
}

/// Weights each face by its angle at the vertex, so that it does not matter how a surface was cut up.
fn sum_normals(document: &Document) -> FxHashMap<(u32, u32), Vec3> {
    let (mut sums, mut points) = (FxHashMap::default(), Vec::new());
    for face in document.parts.values().flatten().filter(|face| face.smoothing_group != 0) {
        let corners = corners(document, face);
        if corners.iter().all(|&corner| given_normal(document, corner).is_some()) {
            continue;
        }
        points.clear();
        points.extend(corners.iter().map(|corner| document.positions[corner.position as usize]));
        let Some(normal) = area_normal(&points).try_normalize() else { continue };
        for (at, corner) in corners.iter().enumerate() {
            let [ahead, behind] =
                [1, points.len() - 1].map(|step| points[(at + step) % points.len()] - points[at]);
            let angle = ahead.cross(behind).dot(normal).atan2(ahead.dot(behind));
            // Rounding can take the angle of a sliver just below 0, which must not count as a full turn.
            let angle = if angle < -1e-6 { angle + std::f64::consts::TAU } else { angle };
            *sums.entry((corner.position, face.smoothing_group)).or_default() += (normal * angle).as_vec3();
        }
    }
    sums
}
