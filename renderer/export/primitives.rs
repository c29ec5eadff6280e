//! The level's triangles as glTF meshes, one for each material.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::glb::Glb;
use super::level::{Level, side_count};
use super::lightmap::Atlas;
use super::materials::MaterialWriter;
use crate::scene::{Bounds, Material};

/// A vertex of the level, and where it lies in the lightmap.
type Vertex = (usize, Vec2);

/// Returns their nodes. With an `atlas` they get its coordinates in place of their light.
pub fn add_all(glb: &mut Glb, level: &Level<'_>, atlas: Option<&Atlas>) -> Vec<usize> {
    let mut by_material = BTreeMap::<u32, Vec<usize>>::new();
    for (triangle, &material) in level.mesh.materials.iter().enumerate() {
        by_material.entry(material).or_default().push(triangle);
    }
    // Engines look for a lightmap in set 1, so a material's own second set makes way.
    let second_set = if atlas.is_some() { 2 } else { 1 };
    let mut materials = MaterialWriter::new(level.scene, second_set);
    let add = |(index, triangles): (u32, Vec<usize>)| {
        let material = &level.scene.materials[index as usize];
        let (vertices, indices) = indexed(level, atlas, &triangles);
        let mut attributes = surface_attributes(glb, level, material, &vertices, second_set);
        if atlas.is_some() {
            attributes["TEXCOORD_1"] = glb.attribute(vertices.iter().map(|&(_, uv)| uv)).into();
        } else {
            for (side, name) in (0..side_count(level.scene)).zip(["_IRRADIANCE", "_IRRADIANCE_BACK"]) {
                attributes[name] =
                    glb.attribute(vertices.iter().map(|&(at, _)| level.light[at][side])).into();
            }
        }
        let primitive = json!({
            "attributes": attributes,
            "indices": glb.indices(&indices),
            "material": materials.add(glb, material),
        });
        let name = if material.name.is_empty() { format!("material {index}") } else { material.name.clone() };
        let mesh = glb.push("meshes", json!({ "name": name, "primitives": [primitive] }));
        glb.push("nodes", json!({ "name": name, "mesh": mesh }))
    };
    by_material.into_iter().map(add).collect()
}

/// The vertices that some triangles use, split where charts part, and the triangles' indices into them.
fn indexed(level: &Level<'_>, atlas: Option<&Atlas>, triangles: &[usize]) -> (Vec<Vertex>, Vec<u32>) {
    let (mut vertices, mut indices, mut known) = (Vec::new(), Vec::new(), FxHashMap::default());
    for &triangle in triangles {
        let uvs = atlas.map_or([Vec2::ZERO; 3], |it| it.corners[triangle].map(|at| at / it.size.as_vec2()));
        for (vertex, uv) in level.mesh.triangles[triangle].into_iter().zip(uvs) {
            indices.push(*known.entry((vertex, uv.to_array().map(f32::to_bits))).or_insert_with(|| {
                vertices.push((vertex as usize, uv));
                vertices.len() as u32 - 1
            }));
        }
    }
    (vertices, indices)
}

fn surface_attributes(
    glb: &mut Glb,
    Level { mesh, .. }: &Level<'_>,
    material: &Material,
    vertices: &[Vertex],
    second_set: u32,
) -> Value {
    let vertices = || vertices.iter().map(|&(vertex, _)| vertex);
    let positions = || vertices().map(|at| mesh.positions[at]);
    let (position, Bounds { min, max }) = (glb.attribute(positions()), Bounds::around(positions()));
    glb.document["accessors"][position]["min"] = json!(min);
    glb.document["accessors"][position]["max"] = json!(max);
    let mut attributes = json!({
        "POSITION": position,
        "NORMAL": glb.attribute(vertices().map(|at| mesh.normals[at].normalize_or(Vec3::Y))),
        "TEXCOORD_0": glb.attribute(vertices().map(|at| mesh.uvs[at])),
    });
    if material.mappings.iter().any(|mapping| mapping.is_second) {
        attributes[format!("TEXCOORD_{second_set}")] =
            glb.attribute(vertices().map(|at| mesh.extra(at).second_uv)).into();
    }
    if material.has_vertex_colors {
        attributes["COLOR_0"] = glb.attribute(vertices().map(|at| mesh.extra(at).color())).into();
    }
    attributes
}
