//! Imports glTF 2.0. Errors give the cause; the caller adds the file.

/// Declares JSON objects whose keys are in camel case. Any key of an `optional` one may be missing.
macro_rules! objects {
    (optional $($(#[$doc:meta])* struct $name:ident $fields:tt)*) => {
        objects!($($(#[$doc])* #[derive(Default)] #[serde(default)] struct $name $fields)*);
    };
    ($($(#[$more:meta])* struct $name:ident $fields:tt)*) => {
        $(#[derive(serde::Deserialize)] #[serde(rename_all = "camelCase")] $(#[$more])* pub struct $name $fields)*
    };
}

mod accessor;
mod animation;
mod container;
mod deform;
mod draco;
mod instances;
mod material;
mod material_schema;
mod meshopt;
mod node;
mod primitive;
mod schema;
mod texture;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use glam::DAffine3;

use super::source_files::Files;
use super::{Result, limits};
use crate::error::unknown;
use crate::scene::motion::{Anchor, Body, Node, Piece, Track};
use crate::scene::{SceneBuilder, Shading};
pub use animation::Playing;
use container::Container;
use instances::Instances;
use schema::{Document, Primitive};

const SUPPORTED_EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// A primitive with triangles.
struct MeshPrimitive<'a> {
    mesh: usize,
    primitive: &'a Primitive,
    /// Its mesh's.
    morph_count: usize,
}

/// A node that shows a mesh.
struct MeshNode<'a> {
    node: usize,
    /// Its index in the draft.
    place: usize,
    instances: Instances<'a>,
}

/// What to take of a file that holds several scenes or animations.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Selection<'a> {
    /// `None` is the file's default one.
    pub scene: Option<&'a str>,
    pub playing: Playing<'a>,
    /// Of its materials. `None` is those that it has without one.
    pub variant: Option<&'a str>,
}

pub fn load(path: &Path, shading: Shading, selection: Selection, files: &Files) -> Result<SceneBuilder> {
    let mut container = Container::read(path, files.clone())?;
    draco::unpack_all(&mut container)?;
    container.note_images();
    selection.variant.map_or(Ok(()), |name| material::choose_variant(&mut container.document, name))?;
    let mut scene = SceneBuilder::default();
    scene.shading(shading);
    scene.glow_to_lamps = container.document.asset.generator.as_deref().and_then(glow_to_lamps);
    warn_of_ignored_features(&container.document, &mut scene);

    let document = &container.document;
    let tracks = animation::read(&container, selection.playing, &mut scene.draft)?;
    let places = node::add_tree(document, selection.scene, &tracks, &mut scene.draft)?;
    let mut nodes: Vec<_> =
        places.iter().zip(0..).filter_map(|(place, node)| Some(((*place)?, node))).collect();
    nodes.sort();
    limits::CAMERAS.check(nodes.iter().filter(|(_, node)| document.nodes[*node].camera.is_some()).count())?;
    let mut users: BTreeMap<usize, Vec<MeshNode>> = BTreeMap::new();
    for (place, node) in nodes {
        node::add_light_and_camera(document, &document.nodes[node], place, &mut scene)?;
        if let Some(mesh) = document.nodes[node].mesh {
            let instances = Instances::of(&container, &document.nodes[node]);
            let instances = instances.map_err(|cause| format!("node {node}: {cause}"))?;
            users.entry(mesh).or_default().push(MeshNode { node, place, instances });
        }
    }
    limits::LIGHTS.check(scene.light_count())?;

    let parts = list_parts(&container, &users, &mut scene)?;
    let used = Vec::from_iter(parts.iter().map(|part| part.primitive.material).collect::<BTreeSet<_>>());
    let materials = material::add_all(&container, &used, &mut scene)?;
    let materials: BTreeMap<_, _> = used.into_iter().zip(materials).collect();
    // A volume's thickness is in its mesh's units. Of a material that many nodes show, the first one's count.
    let (world_from_nodes, mut scaled) = (scene.draft.world_from_nodes(), BTreeSet::new());
    for part in parts.iter().filter(|part| scaled.insert(part.primitive.material)) {
        let scale = world_from_nodes[users[&part.mesh][0].place].matrix3.determinant().abs().cbrt() as f32;
        let material = &mut scene.materials[materials[&part.primitive.material].0.0 as usize];
        (material.thickness_m, material.attenuation) =
            (material.thickness_m * scale, material.attenuation.powf(scale));
    }
    for parts in parts.chunk_by(|a, b| a.mesh == b.mesh) {
        let MeshPrimitive { mesh, morph_count, .. } = parts[0];
        let read = |&MeshPrimitive { primitive, .. }: &MeshPrimitive| {
            let (material, sets) = materials[&primitive.material];
            let (shape, vertices) = primitive::read(&container, primitive, sets)?;
            let skin = deform::influences(&container, primitive, &vertices)?;
            let morphs = deform::morphs(&container, primitive, &vertices, morph_count)?;
            Ok(Piece { shape: Arc::new(shape), material, node_from_shape: DAffine3::IDENTITY, skin, morphs })
        };
        let pieces = parts.iter().map(read).collect::<Result<Vec<_>>>();
        let pieces = pieces.map_err(|cause| format!("mesh {mesh}: {cause}"))?;
        for user @ &MeshNode { node: index, .. } in &users[&mesh] {
            let node = &document.nodes[index];
            let mut add = || {
                let joints = node.skin.map(|skin| deform::joints(&container, skin, &places)).transpose()?;
                let weights = resting_weights(
                    node.weights.as_ref().unwrap_or(&document.meshes[mesh].weights),
                    morph_count,
                )?;
                let track = tracks.get(&index).and_then(|[.., weights]| weights.clone());
                add_instances(&mut scene, user, &pieces, joints.unwrap_or_default(), (weights, track))
            };
            add().map_err(|cause| format!("node {index}: {cause}"))?;
        }
    }
    Ok(scene)
}

/// From version 3.4 on, Blender's exporter multiplies its lamps by 683 lm/W by default, but not its glowing materials.
fn glow_to_lamps(generator: &str) -> Option<f32> {
    let mut numbers = generator.strip_prefix("Khronos glTF Blender I/O v")?.split('.').map(str::parse::<u32>);
    ((numbers.next()?.ok()?, numbers.next()?.ok()?) >= (3, 4)).then_some(crate::color::LUMENS_PER_WATT)
}

fn resting_weights(given: &[f32], count: usize) -> Result<Vec<f32>> {
    match given.iter().find(|weight| weight.abs() > limits::MAX_COORDINATE_M as f32) {
        Some(weight) => Err(format!("a morph weight cannot be {weight:e}")),
        None => Ok(given.iter().copied().chain(std::iter::repeat(0.0)).take(count).collect()),
    }
}

/// Instances move with their node. Those with morph targets need a node each, since they are posed one by one.
fn add_instances(
    scene: &mut SceneBuilder,
    user: &MeshNode,
    pieces: &[Piece],
    joints: Vec<Anchor>,
    morphing: (Vec<f32>, Option<Track>),
) -> Result<()> {
    let placements = user.instances.placements()?;
    if morphing.0.is_empty() || placements == [DAffine3::IDENTITY] {
        let placed =
            |node_from_shape| pieces.iter().map(move |piece| Piece { node_from_shape, ..piece.clone() });
        let pieces: Vec<_> = placements.into_iter().flat_map(placed).collect();
        return add_bodies(scene, user.place, &pieces, joints, morphing);
    }
    placements.into_iter().try_for_each(|placement| {
        let node = scene.draft.add_node(Node::new("", Anchor::at(user.place).then(placement)));
        add_bodies(scene, node, pieces, Vec::new(), morphing.clone())
    })
}

/// Hangs a mesh on a node. A primitive with no joints of its own follows the node, even under a skin.
fn add_bodies(
    scene: &mut SceneBuilder,
    node: usize,
    pieces: &[Piece],
    joints: Vec<Anchor>,
    (weights, weight_track): (Vec<f32>, Option<Track>),
) -> Result<()> {
    scene.draft.reserve_joints(joints.len() as u64)?;
    let (skinned, rigid): (Vec<_>, _) =
        pieces.iter().cloned().partition(|piece| !joints.is_empty() && !piece.skin.is_empty());
    let last_joint =
        skinned.iter().flat_map(|piece| &*piece.skin).map(|vertex| vertex.joints.max_element()).max();
    if let Some(joint) = last_joint.filter(|&joint| joint as usize >= joints.len()) {
        return Err(format!("joint {joint} is out of range: its skin has {}", joints.len()));
    }
    for (pieces, joints) in [(skinned, joints), (rigid, Vec::new())] {
        if !pieces.is_empty() {
            let (weights, weight_track) = (weights.clone(), weight_track.clone());
            scene.draft.bodies.push(Body { node, pieces, joints, weights, weight_track });
        }
    }
    Ok(())
}

/// Counts the triangles and morph offsets of all instances before any is decoded.
fn list_parts<'a>(
    container: &'a Container,
    users: &BTreeMap<usize, Vec<MeshNode>>,
    scene: &mut SceneBuilder,
) -> Result<Vec<MeshPrimitive<'a>>> {
    let (mut parts, mut stored, mut triangles, mut instances) = (Vec::new(), 0_u64, 0_u64, 0_u64);
    /// A position and a normal for each corner, since no corner need be shared.
    const NUMBERS_PER_MORPHED_TRIANGLE: u64 = 18;
    for (&mesh, users) in users {
        let source = item(&container.document.meshes, mesh, "mesh")?;
        let morph_count = source.morph_count();
        let copies: u64 = users.iter().map(|user| u64::from(user.instances.count)).sum();
        for primitive in &source.primitives {
            match primitive::triangle_count(container, primitive)
                .map_err(|cause| format!("mesh {mesh}: {cause}"))?
            {
                None => scene.warn("points and lines are left out"),
                Some(count) if count == 0 || copies == 0 => {}
                Some(count) => {
                    stored += u64::from(count);
                    let count = u64::from(count).saturating_mul(copies);
                    instances = instances.saturating_add(copies);
                    triangles = triangles.saturating_add(count);
                    scene.draft.reserve_numbers(
                        count.saturating_mul(morph_count as u64 * NUMBERS_PER_MORPHED_TRIANGLE),
                    )?;
                    parts.push(MeshPrimitive { mesh, primitive, morph_count });
                }
            }
        }
    }
    limits::TRIANGLES.check(stored)?;
    limits::PLACED_TRIANGLES.check(triangles)?;
    limits::INSTANCES.check(instances)?;
    Ok(parts)
}

fn warn_of_ignored_features(document: &Document, scene: &mut SceneBuilder) {
    let used = document.extensions_used.iter().map(String::as_str);
    let ignored: Vec<_> = used.filter(|name| !SUPPORTED_EXTENSIONS.contains(name)).collect();
    if !ignored.is_empty() {
        scene.warn(format!("these optional extensions are ignored: {}", ignored.join(", ")));
    }
}

/// Those with no name go by their number.
fn names_of<'a>(given: impl Iterator<Item = &'a Option<String>>) -> Vec<String> {
    let name = |(index, name): (usize, &Option<String>)| {
        name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| index.to_string())
    };
    given.enumerate().map(name).collect()
}

fn index_of(name: &str, names: &[String], kind: &str) -> Result<usize> {
    let index = names.iter().position(|known| known == name);
    index.ok_or_else(|| unknown(kind, name, names.iter().map(String::as_str)))
}

/// Follows an index that came from the file.
fn item<'a, T>(items: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    items.get(index).ok_or_else(|| format!("{kind} {index} is out of range: the file has {}", items.len()))
}
