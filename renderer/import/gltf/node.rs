//! The glTF node tree, and the lights and cameras on it.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::animation::Tracks;
use super::schema::{self, Document, Node};
use super::{Result, index_of, item, names_of};
use crate::import::limits::{MAX_COORDINATE_M, MAX_INTENSITY};
use crate::import::node_camera;
use crate::scene::motion::{self, Anchor, Carrier, Draft, Lamp};
use crate::scene::{Light, SceneBuilder, View};

/// Adds the nodes of a scene, or else of the default one, to the draft. Returns the index there of each node of the file.
pub fn add_tree(
    document: &Document,
    scene: Option<&str>,
    tracks: &FxHashMap<usize, Tracks>,
    draft: &mut Draft,
) -> Result<Vec<Option<usize>>> {
    let names = names_of(document.scenes.iter().map(|scene| &scene.name));
    let chosen = scene.map(|name| index_of(name, &names, "scene")).transpose()?;
    let roots = match chosen.or(document.scene) {
        None if document.scenes.is_empty() => parentless(document)?,
        index => item(&document.scenes, index.unwrap_or(0), "scene")?.nodes.clone(),
    };
    let mut places = vec![None; document.nodes.len()];
    let mut pending: Vec<_> =
        roots.into_iter().rev().map(|root| (root, Anchor::default(), DAffine3::IDENTITY)).collect();
    while let Some((index, parent, model_from_parent)) = pending.pop() {
        let node = item(&document.nodes, index, "node")?;
        if places[index].is_some() {
            return Err(format!("node {index} is in a cycle or has two parents"));
        }
        let converted = convert_node(node, parent, tracks.get(&index).cloned().unwrap_or_default());
        let model_from_node = model_from_parent * converted.parent.node_from_anchor * converted.local(0.0);
        if !model_from_node.is_finite() {
            return Err(format!("the transform of node {index} is NaN or infinite"));
        }
        let place = *places[index].insert(draft.add_node(converted));
        pending.extend(node.children.iter().rev().map(|&child| (child, Anchor::at(place), model_from_node)));
    }
    Ok(places)
}

fn parentless(document: &Document) -> Result<Vec<usize>> {
    let children: FxHashSet<_> = document.nodes.iter().flat_map(|node| &node.children).collect();
    let roots: Vec<_> = (0..document.nodes.len()).filter(|index| !children.contains(index)).collect();
    if roots.is_empty() && !children.is_empty() { Err("its nodes form a cycle".into()) } else { Ok(roots) }
}

fn convert_node(
    source: &Node,
    parent: Anchor,
    [translation, rotation, scale, weights]: Tracks,
) -> motion::Node {
    let mut node = motion::Node::new(source.name.as_deref().unwrap_or(""), parent);
    node.tracks = [translation, rotation, scale];
    match source.matrix.map(|matrix| DAffine3::from_mat4(DMat4::from_cols_array(&matrix))) {
        // glTF forbids a matrix on an animated node, but some exporters write one.
        Some(matrix) if node.moves() => {
            (node.scale, node.rotation, node.translation) = matrix.to_scale_rotation_translation()
        }
        Some(matrix) => node.parent = parent.then(matrix),
        None => {
            let rotation = source.rotation.and_then(|xyzw| DVec4::from(xyzw).try_normalize());
            node.translation = source.translation.into();
            node.rotation = DQuat::from_vec4(rotation.unwrap_or(DVec4::W));
            node.scale = source.scale.map_or(DVec3::ONE, DVec3::from);
        }
    }
    motion::Node { is_movable: weights.is_some(), ..node }
}

/// `place` is the node's index in the draft.
pub fn add_light_and_camera(
    document: &Document,
    node: &Node,
    place: usize,
    scene: &mut SceneBuilder,
) -> Result<()> {
    if let Some(index) = node.extensions.lights.light {
        let source = item(&document.extensions.lights.lights, index, "light")?;
        let light = convert_light(source).map_err(|cause| format!("light {index}: {cause}"))?;
        let lamp = Lamp::new(first_name([&node.name, &source.name]).unwrap_or(""), light);
        scene.draft.add_lamp(Lamp { carrier: Carrier::Anchor(Anchor::at(place)), ..lamp });
    }
    if let Some(index) = node.camera {
        let camera = item(&document.cameras, index, "camera")?;
        let lens = lens_of(camera).map_err(|cause| format!("camera {index} {cause}"))?;
        let name = first_name([&node.name, &camera.name]).unwrap_or("camera");
        node_camera::add(scene, name, place, lens)?;
    }
    Ok(())
}

/// The camera's view in its node's coordinates.
fn lens_of(camera: &schema::Camera) -> Result<View> {
    let is_orthographic = camera.kind.eq_ignore_ascii_case("orthographic") || camera.perspective.is_none();
    match (&camera.perspective, camera.orthographic.as_ref().filter(|_| is_orthographic)) {
        (_, Some(lens)) => match 2.0 * lens.ymag.abs() {
            height_m if height_m.is_normal() && f64::from(height_m) <= MAX_COORDINATE_M => {
                Ok(View { orthographic_height_m: Some(height_m), ..View::at_origin() })
            }
            height_m => Err(format!("shows a height of {height_m:e} m")),
        },
        (Some(lens), None) => match lens.yfov.to_degrees() {
            fov_deg if fov_deg > 0.0 && fov_deg < 180.0 => Ok(View { fov_deg, ..View::at_origin() }),
            fov_deg => Err(format!("has a field of view of {fov_deg} degrees")),
        },
        (None, None) => Err("is neither perspective nor orthographic".into()),
    }
}

fn first_name(names: [&Option<String>; 2]) -> Option<&str> {
    names.into_iter().flatten().map(String::as_str).find(|name| !name.is_empty())
}

/// The light in its node's coordinates.
fn convert_light(source: &schema::Light) -> Result<Light> {
    let intensity = source.color.map_or(Vec3::ONE, Vec3::from) * source.intensity.unwrap_or(1.0);
    if !intensity.to_array().iter().all(|&value| (0.0..=MAX_INTENSITY).contains(&value.into())) {
        return Err(format!("its intensity must be from 0 to {MAX_INTENSITY:e}, not {intensity}"));
    }
    let outer = source.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).clamp(1e-3, FRAC_PI_2);
    let inner = source.spot.inner_cone_angle.clamp(0.0, outer);
    let lamp = match &*source.kind.to_lowercase() {
        "directional" => return Ok(Light::directional(Vec3::NEG_Z, intensity)),
        "point" => Light::point(Vec3::ZERO, intensity),
        "spot" => Light::spot(Vec3::ZERO, Vec3::NEG_Z, intensity, inner.to_degrees(), outer.to_degrees()),
        kind => return Err(format!("`{kind}` is no type of light")),
    };
    Ok(Light { range_m: source.range.filter(|&range| range > 0.0).unwrap_or(f32::INFINITY), ..lamp })
}
