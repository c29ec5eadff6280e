//! Imports glTF 2.0. Errors give the cause; the caller adds the file.

mod accessor;
mod container;
mod material;
mod node;
mod primitive;
mod schema;
mod texture;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use glam::DAffine3;

use super::{SceneBuilder, Shading, limits};
use container::Container;
use schema::{Document, Primitive};

type Result<T> = std::result::Result<T, String>;

const SUPPORTED_EXTENSIONS: &[&str] = &[
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

/// A primitive with triangles, and everywhere that its mesh appears.
struct Part<'a> {
    mesh: usize,
    primitive: &'a Primitive,
    placements: &'a [DAffine3],
}

/// The file's default scene in its rest pose.
pub fn load(path: &Path, shading: Shading) -> Result<SceneBuilder> {
    let container = Container::read(path)?;
    let mut scene = SceneBuilder::default();
    scene.shading(shading);
    warn_of_ignored_features(&container.document, &mut scene);

    let mut placements: BTreeMap<usize, Vec<DAffine3>> = BTreeMap::new();
    for (node, model_from_node) in node::flatten(&container.document)? {
        node::add_light_and_camera(&container.document, node, model_from_node, &mut scene)?;
        if let Some(mesh) = node.mesh {
            placements.entry(mesh).or_default().push(model_from_node);
        }
    }
    limits::check_lights(scene.lights.len())?;

    let parts = list_parts(&container, &placements, &mut scene)?;
    let used = Vec::from_iter(parts.iter().map(|part| part.primitive.material).collect::<BTreeSet<_>>());
    let materials = material::add_all(&container, &used, &mut scene)?;
    let materials: BTreeMap<_, _> = used.into_iter().zip(materials).collect();
    for Part { mesh, primitive, placements } in parts {
        let (material, mapping) = materials[&primitive.material];
        let shape = primitive::read(&container, primitive, mapping);
        let shape = Arc::new(shape.map_err(|cause| format!("mesh {mesh}: {cause}"))?);
        for &model_from_node in placements {
            scene.place(shape.clone(), material, model_from_node);
        }
    }
    Ok(scene)
}

/// Counts the triangles of all instances before any is decoded.
fn list_parts<'a>(
    container: &'a Container,
    placements: &'a BTreeMap<usize, Vec<DAffine3>>,
    scene: &mut SceneBuilder,
) -> Result<Vec<Part<'a>>> {
    let (mut parts, mut triangles) = (Vec::new(), 0_u64);
    for (&mesh, placements) in placements {
        for primitive in &item(&container.document.meshes, mesh, "mesh")?.primitives {
            match primitive::triangle_count(container, primitive)
                .map_err(|cause| format!("mesh {mesh}: {cause}"))?
            {
                None => scene.warn("points and lines are left out"),
                Some(0) => {}
                Some(count) => {
                    triangles = triangles.saturating_add(u64::from(count) * placements.len() as u64);
                    parts.push(Part { mesh, primitive, placements });
                }
            }
            if primitive.attributes.contains_key("COLOR_0") {
                scene.warn("vertex colours are ignored");
            }
            if !primitive.targets.is_empty() {
                scene.warn("morph targets are ignored");
            }
        }
    }
    limits::check_triangles(triangles)?;
    Ok(parts)
}

fn warn_of_ignored_features(document: &Document, scene: &mut SceneBuilder) {
    if !document.animations.is_empty() || !document.skins.is_empty() {
        scene.warn("animations and skins are not played; the model stands in its rest pose");
    }
    let used = document.extensions_used.iter().map(String::as_str);
    let ignored: Vec<_> = used.filter(|name| !SUPPORTED_EXTENSIONS.contains(name)).collect();
    if !ignored.is_empty() {
        scene.warn(format!("these optional extensions are ignored: {}", ignored.join(", ")));
    }
}

/// Follows an index that came from the file.
fn item<'a, T>(items: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| format!("{kind} {index} is out of range: the file has {}", items.len()))
}
