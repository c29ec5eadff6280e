//! Turns FBX meshes into shapes, one for each material, which all the nodes that show a mesh share.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};
use ufbx::{Mesh, MeshPart};

use super::animation::WeightTracks;
use super::material::{AddedMaterial, Materials};
use super::{Result, convert, deform, node};
use crate::import::limits::{self, MAX_CORNER_PAIRS, MAX_FACE_CORNERS};
use crate::import::maps::FLIP_V;
use crate::scene::motion::{Anchor, Body, Draft, Node, Piece};
use crate::scene::{Extra, MaterialId, SceneBuilder, Shape};

/// A mesh within half of this many units of its origin keeps its coordinates as they were written.
const ORIGIN_STEP: f64 = 10_000.0;
/// A position and a normal for each corner, since no corner need be shared.
const NUMBERS_PER_MORPHED_TRIANGLE: u64 = 18;

/// The faces of one material, as one node shows them.
pub struct Part<'a> {
    node: &'a ufbx::Node,
    mesh: &'a Mesh,
    faces: &'a MeshPart,
    pub material: Option<&'a ufbx::Material>,
}

/// What a material reads of a mesh's vertices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Attributes {
    /// Indices of the mesh's UV sets.
    uv_sets: [Option<usize>; 2],
    has_colors: bool,
}

/// Checks the limits before any face is cut up.
pub fn list_parts<'a>(shown: &[&'a ufbx::Node], scene: &mut SceneBuilder) -> Result<Vec<Part<'a>>> {
    let (mut parts, mut seen) = (Vec::new(), FxHashSet::default());
    let (mut stored, mut placed, mut slots, mut corner_pairs) = (0, 0, 0, 0);
    for (node, mesh) in shown.iter().filter_map(|&node| Some((node, node.mesh.as_deref()?))) {
        let triangles = mesh.num_triangles as u64;
        if seen.insert(mesh.element.typed_id) {
            stored += triangles;
            corner_pairs += check_faces(mesh).map_err(node::blame(node))?;
            if mesh.num_point_faces + mesh.num_line_faces > 0 {
                scene.warn("points and lines are left out");
            }
        }
        (placed, slots) = (placed + triangles, slots + mesh.material_parts.count);
        limits::INSTANCES.check(slots)?;
        let morph_count = deform::channels(mesh).count() as u64;
        scene.draft.reserve_numbers(triangles.saturating_mul(morph_count * NUMBERS_PER_MORPHED_TRIANGLE))?;
        for faces in mesh.material_parts.iter().filter(|faces| faces.num_triangles > 0) {
            let slot = faces.index as usize;
            let material = node.materials.get(slot).or(mesh.materials.get(slot)).map(|material| &**material);
            parts.push(Part { node, mesh, faces, material });
        }
    }
    limits::TRIANGLES.check(stored)?;
    limits::PLACED_TRIANGLES.check(placed)?;
    if corner_pairs > MAX_CORNER_PAIRS {
        return Err("it has too many faces with very many corners; triangulate it".into());
    }
    Ok(parts)
}

/// Returns the pairs of corners in its large faces.
fn check_faces(mesh: &Mesh) -> Result<u64> {
    /// A face with no more corners is cut up in no time.
    const FEW_CORNERS: u64 = 16;
    let count = mesh.vertices.count;
    if mesh.vertex_indices.iter().any(|&vertex| vertex as usize >= count) {
        return Err(format!("a face's index is out of range: there are {count} vertices"));
    }
    if !mesh.vertices.iter().all(|&position| convert::vector(position).as_vec3().is_finite()) {
        return Err("a vertex position is NaN or infinite".into());
    }
    if mesh.max_face_triangles + 2 > MAX_FACE_CORNERS {
        return Err(format!(
            "a face has {} corners; the limit is {MAX_FACE_CORNERS}",
            mesh.max_face_triangles + 2
        ));
    }
    let corners = mesh.faces.iter().map(|face| u64::from(face.num_indices));
    Ok(corners.filter(|&corners| corners > FEW_CORNERS).map(|corners| corners * corners).sum())
}

pub fn add_all(
    parts: &[Part],
    materials: &Materials,
    weights: &WeightTracks,
    draft: &mut Draft,
) -> Result<()> {
    let (mut known, mut triangles) = (FxHashMap::<_, Piece>::default(), 0);
    for parts in parts.chunk_by(|a, b| std::ptr::eq(a.node, b.node)) {
        let mut piece = |part: &Part| {
            let material = materials.of(part.material);
            let attributes = Attributes::of(part.mesh, material);
            let piece = match known.entry((part.mesh.element.typed_id, part.faces.index, attributes)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    // Materials that read different UV sets each need a copy.
                    triangles += part.faces.num_triangles;
                    limits::TRIANGLES.check(triangles)?;
                    entry.insert(read(part, attributes, material.id)?)
                }
            };
            Ok(Piece { material: material.id, ..piece.clone() })
        };
        let pieces = parts.iter().map(&mut piece).collect::<Result<_>>();
        pieces
            .and_then(|pieces| add_body(&parts[0], pieces, weights, draft))
            .map_err(node::blame(parts[0].node))?;
    }
    Ok(())
}

fn add_body(
    &Part { node, mesh, .. }: &Part,
    mut pieces: Vec<Piece>,
    tracks: &WeightTracks,
    draft: &mut Draft,
) -> Result<()> {
    let geometry_from_shape = DAffine3::from_translation(origin(mesh));
    let node_from_shape = convert::affine(&node.geometry_to_node) * geometry_from_shape;
    let (mut place, own) = (node::place(node), Anchor::at(node::place(node)).then(node_from_shape));
    let joints =
        deform::skin(mesh).map_or(Ok(Vec::new()), |skin| deform::joints(skin, geometry_from_shape, own))?;
    draft.reserve_joints(joints.len() as u64)?;
    let (weights, weight_track) =
        (deform::resting_weights(mesh)?, tracks.get(&mesh.element.typed_id).cloned());
    if joints.is_empty() && weights.is_empty() {
        pieces.iter_mut().for_each(|piece| piece.node_from_shape = node_from_shape);
    } else if joints.is_empty() && node_from_shape != DAffine3::IDENTITY {
        // Only a node can place a piece that is morphed.
        place = draft.add_node(Node::new("", own));
    }
    draft.nodes[place].is_movable |= weight_track.is_some();
    draft.bodies.push(Body { node: place, pieces, joints, weights, weight_track });
    Ok(())
}

/// What the 32-bit positions of a mesh's shapes are relative to.
fn origin(mesh: &Mesh) -> DVec3 {
    mesh.vertices
        .first()
        .map_or(DVec3::ZERO, |&first| (convert::vector(first) / ORIGIN_STEP).round() * ORIGIN_STEP)
}

impl Attributes {
    /// A UV set that the mesh lacks is its first.
    fn of(mesh: &Mesh, material: &AddedMaterial) -> Self {
        let index = |name: &String| mesh.uv_sets.iter().position(|set| *set.name == **name).unwrap_or(0);
        let [first, second] = [0, 1].map(|rank| material.uv_sets.get(rank).map(index));
        Self {
            uv_sets: [first.or(Some(0)), second].map(|set| set.filter(|_| !mesh.uv_sets.is_empty())),
            has_colors: material.takes_vertex_colors && mesh.vertex_color.exists,
        }
    }
}

fn read(&Part { mesh, faces, .. }: &Part, attributes: Attributes, material: MaterialId) -> Result<Piece> {
    let (mut shape, mut vertices, origin) = (Shape::default(), Vec::new(), origin(mesh));
    let (mut known, mut corners) = (FxHashMap::default(), vec![0; 3 * mesh.max_face_triangles]);
    let mut vertex_of = |corner: u32| {
        let vertex = mesh.vertex_indices[corner as usize];
        let (normal, [uv, second_uv], color) = attributes_at(mesh, corner, attributes);
        // Exporters repeat a value for each corner, so equal indices would find few shared vertices.
        let key = [normal.extend(0.0), glam::vec4(uv.x, uv.y, second_uv.x, second_uv.y), color.extend(0.0)];
        *known.entry((vertex, key.map(|part| part.to_array().map(f32::to_bits)))).or_insert_with(|| {
            vertices.push(vertex);
            shape.positions.push((convert::vector(mesh.vertices[vertex as usize]) - origin).as_vec3());
            shape.normals.extend(mesh.vertex_normal.exists.then_some(normal));
            shape.uvs.extend(attributes.uv_sets[0].map(|_| uv));
            if attributes.has_colors || attributes.uv_sets[1].is_some() {
                shape.extras.push(Extra::new(second_uv, color.extend(1.0)));
            }
            vertices.len() as u32 - 1
        })
    };
    let mut triangles = Vec::with_capacity(faces.num_triangles);
    for face in
        faces.face_indices.iter().map(|&face| mesh.faces[face as usize]).filter(|face| face.num_indices >= 3)
    {
        let count = mesh.triangulate_face(&mut corners, face) as usize;
        triangles
            .extend(corners.as_chunks::<3>().0[..count].iter().map(|triangle| triangle.map(&mut vertex_of)));
    }
    shape.triangles = triangles;
    if shape.extras.iter().all(|extra| *extra == Extra::NONE) {
        shape.extras = Vec::new();
    }
    Ok(Piece {
        skin: deform::skin(mesh).map(|skin| deform::influences(skin, &vertices)).unwrap_or_default(),
        morphs: deform::morphs(mesh, &vertices)?,
        ..Piece::rigid((Arc::new(shape), material, DAffine3::IDENTITY))
    })
}

/// A corner's normal, texture coordinates and linear colour. The builder gives the face's normal for a zero one.
fn attributes_at(mesh: &Mesh, corner: u32, attributes: Attributes) -> (Vec3, [Vec2; 2], Vec3) {
    fn at<T: Copy>(values: &[T], indices: &[u32], corner: u32) -> Option<T> {
        values.get(*indices.get(corner as usize)? as usize).copied()
    }
    let normal = at(&mesh.vertex_normal.values, &mesh.vertex_normal.indices, corner);
    let uvs = attributes.uv_sets.map(|set| {
        let uv =
            set.map(|set| &mesh.uv_sets[set].vertex_uv).and_then(|uvs| at(&uvs.values, &uvs.indices, corner));
        uv.map(convert::uv).filter(|uv| uv.is_finite()).map_or(Vec2::ZERO, |uv| FLIP_V.transform_point2(uv))
    });
    let color = at(&mesh.vertex_color.values, &mesh.vertex_color.indices, corner).map(convert::rgb);
    let color = color.filter(|color| attributes.has_colors && color.is_finite());
    (
        normal.map_or(Vec3::ZERO, |normal| convert::vector(normal).as_vec3()),
        uvs,
        color.map_or(Vec3::ONE, |color| {
            color.clamp(Vec3::ZERO, Vec3::ONE).map(crate::color::linear_from_srgb)
        }),
    )
}
