//! Decides across which edges triangles share their light.

use std::ops::Range;

use glam::Vec3;
use rayon::prelude::*;

use super::face::Face;
use super::groups::Groups;
use super::survey::{QUESTIONS_AT_ONCE, Survey};
use super::tessellate::{Contact, GAP_M};
use crate::scene::{Mesh, Scene};
use crate::trace::rays::Rays;

/// Corners whose normals are more than 10° apart are on a crease, and are lit apart.
const SAME_NORMAL_COSINE: f32 = 0.985;
/// More triangles than this at one edge are a pile of duplicates, and need not all be paired.
const MAX_AT_AN_EDGE: usize = 8;
/// Joins are found for this many welds at a time, so that they never have to be held for a whole scene.
const WELDS_AT_ONCE: usize = 32 * QUESTIONS_AT_ONCE;

/// The index of one side of one corner. Corners are counted through the mesh, three to a triangle.
pub fn wedge(corner: usize, side: usize) -> usize {
    corner * 2 + side
}

/// A triangle's edge, as the corners at its lesser and its greater weld.
type Edge = [usize; 2];

/// Two wedges that share their light.
type Join = [u32; 2];

/// Faces that meet smoothly, with something near that may stand between them.
struct Doubt {
    faces: [Face; 2],
    middle: Vec3,
    /// What is joined at each end of their edge if they see each other.
    joins: [Option<Join>; 2],
}

impl Doubt {
    fn is_open(&self, rays: &Rays<&Scene>) -> bool {
        let [a, b] = &self.faces;
        // The higher pair of rays finds walls that stop just short of the floor.
        let sees = |extra_lift_m| a.sees(b, self.middle, extra_lift_m, rays);
        sees(0.0) && (![a.contact, b.contact].contains(&Contact::Cut) || sees(GAP_M))
    }

    fn hash(&self) -> u64 {
        self.faces[0].hash_with(self.middle).rotate_left(1) ^ self.faces[1].hash_with(self.middle)
    }

    fn is_untouched(&self, survey: &Survey) -> bool {
        let [a, b] = &self.faces;
        survey.is_same_around([a.centre, self.middle, b.centre], 2.0 * (a.lift_m.max(b.lift_m) + GAP_M))
    }
}

/// Groups the wedges of triangles that share an edge, face the same way and see each other.
pub fn join_across_edges(
    mesh: &Mesh,
    welds: &[u32],
    front_of: impl Fn(usize) -> Face + Sync,
    rays: &Rays<&Scene>,
    survey: &Survey,
) -> Groups {
    let vertices = mesh.triangles.as_flattened();
    let weld = |corner: usize| welds[vertices[corner] as usize] as usize;
    let edge_from = |corner: usize| -> Edge {
        let next = if corner % 3 == 2 { corner - 2 } else { corner + 1 };
        if weld(next) < weld(corner) { [next, corner] } else { [corner, next] }
    };
    // A counting sort of the edges by their lesser weld.
    let mut starts = vec![0_u32; welds.iter().max().map_or(0, |&last| last as usize + 1) + 1];
    (0..vertices.len()).for_each(|corner| starts[weld(edge_from(corner)[0])] += 1);
    (1..starts.len()).for_each(|weld| starts[weld] += starts[weld - 1]);
    let mut sorted = vec![0; vertices.len()];
    for corner in (0..vertices.len()).rev() {
        let start = &mut starts[weld(edge_from(corner)[0])];
        *start -= 1;
        sorted[*start as usize] = corner as u32;
    }

    let joins_at = |welds: Range<usize>| {
        let (mut joins, mut doubts, mut edges) = (Vec::new(), Vec::new(), Vec::new());
        for at in welds {
            let corners = sorted[starts[at] as usize..starts[at + 1] as usize].iter();
            edges.clear();
            edges.extend(corners.map(|&corner| edge_from(corner as usize)).map(|edge| (weld(edge[1]), edge)));
            edges.sort_unstable();
            for shared in edges.chunk_by(|a, b| a.0 == b.0) {
                for (index, &(_, first)) in shared.iter().enumerate() {
                    for &(_, second) in shared[index + 1..].iter().take(MAX_AT_AN_EDGE - 1) {
                        pair(mesh, [first, second], shared.len() == 2, &front_of, &mut joins, &mut doubts);
                    }
                }
            }
        }
        let still_holds = |doubt: &Doubt, _| doubt.is_untouched(survey);
        let answers = survey.ask(&doubts, Doubt::hash, still_holds, |doubt| doubt.is_open(rays).into());
        let open = doubts.iter().zip(answers).filter(|&(_, is_open)| is_open == 1);
        joins.extend(open.flat_map(|(doubt, _)| doubt.joins).flatten());
        joins
    };
    let (mut groups, weld_count) = (Groups::new(vertices.len() * 2), starts.len() - 1);
    let stretch = |first: usize, length: usize| first..weld_count.min(first + length);
    for first in (0..weld_count).step_by(WELDS_AT_ONCE) {
        let firsts = stretch(first, WELDS_AT_ONCE).into_par_iter().step_by(QUESTIONS_AT_ONCE);
        let joins: Vec<Vec<Join>> = firsts.map(|first| joins_at(stretch(first, QUESTIONS_AT_ONCE))).collect();
        joins.iter().flatten().for_each(|&[a, b]| groups.join(a as usize, b as usize));
    }
    groups
}

/// Adds the joins between two triangles on one edge, or the doubts that rays have to settle.
fn pair(
    mesh: &Mesh,
    [a, b]: [Edge; 2],
    is_only_pair: bool,
    front_of: impl Fn(usize) -> Face,
    joins: &mut Vec<Join>,
    doubts: &mut Vec<Doubt>,
) {
    let vertex = |corner: usize| mesh.triangles.as_flattened()[corner] as usize;
    let normals =
        |[first, second]: Edge| -> [Vec3; 2] { [mesh.normals[vertex(first)], mesh.normals[vertex(second)]] };
    let (normals_a, normals_b) = (normals(a), normals(b));
    if (0..2).all(|end| normals_a[end].dot(normals_b[end]).abs() <= SAME_NORMAL_COSINE) {
        return;
    }
    let (from, to) = (mesh.positions[vertex(a[0])], mesh.positions[vertex(a[1])]);
    let faces = |edge: Edge| {
        let front = front_of(edge[0] / 3);
        [front, Face { normal: -front.normal, ..front }]
    };
    let (faces_a, faces_b) = (faces(a), faces(b));
    let contacts = [faces_a[0].contact, faces_b[0].contact];
    for (side_a, side_b) in [(0, 0), (1, 1), (0, 1), (1, 0)] {
        let (face_a, face_b) = (&faces_a[side_a], &faces_b[side_b]);
        let is_smooth =
            |end: usize| face_a.turn(normals_a[end]).dot(face_b.turn(normals_b[end])) > SAME_NORMAL_COSINE;
        let join =
            |end: usize| is_smooth(end).then(|| [wedge(a[end], side_a) as u32, wedge(b[end], side_b) as u32]);
        let smooth = [join(0), join(1)];
        if smooth == [None; 2] {
            continue;
        }
        // Faces that carry on from each other with nothing on them need no rays. Most do.
        let is_left = |face: &Face| (to - from).cross(face.centre - from).dot(face.normal) > 0.0;
        if is_only_pair && contacts == [Contact::None; 2] && is_left(face_a) != is_left(face_b) {
            joins.extend(smooth.into_iter().flatten());
        } else {
            doubts.push(Doubt { faces: [*face_a, *face_b], middle: from.midpoint(to), joins: smooth });
        }
    }
}
