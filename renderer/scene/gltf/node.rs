//! The glTF node tree, and the lights and cameras on it.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4, Quat, Vec3};

use super::schema::{self, Document, Node};
use super::{Result, item};
use crate::scene::limits::MAX_INTENSITY;
use crate::scene::{Camera, Light, SceneBuilder, View};

/// Every node of the default scene, parents first, with its transform to the model's coordinates.
pub fn flatten(document: &Document) -> Result<Vec<(&Node, DAffine3)>> {
    let roots = match document.scene {
        None if document.scenes.is_empty() => parentless(document)?,
        index => item(&document.scenes, index.unwrap_or(0), "scene")?.nodes.clone(),
    };
    let mut visited = vec![false; document.nodes.len()];
    let mut pending: Vec<_> = roots.into_iter().rev().map(|root| (root, DAffine3::IDENTITY)).collect();
    let mut placed = Vec::new();
    while let Some((index, model_from_parent)) = pending.pop() {
        let node = item(&document.nodes, index, "node")?;
        if std::mem::replace(&mut visited[index], true) {
            return Err(format!("node {index} is in a cycle or has two parents"));
        }
        let model_from_node = model_from_parent * parent_from_node(node);
        if !model_from_node.is_finite() {
            return Err(format!("the transform of node {index} is NaN or infinite"));
        }
        pending.extend(node.children.iter().rev().map(|&child| (child, model_from_node)));
        placed.push((node, model_from_node));
    }
    Ok(placed)
}

fn parentless(document: &Document) -> Result<Vec<usize>> {
    let children: rustc_hash::FxHashSet<_> = document.nodes.iter().flat_map(|node| &node.children).collect();
    let roots: Vec<_> = (0..document.nodes.len()).filter(|index| !children.contains(index)).collect();
    if roots.is_empty() && !children.is_empty() { Err("its nodes form a cycle".into()) } else { Ok(roots) }
}

fn parent_from_node(node: &Node) -> DAffine3 {
    if let Some(matrix) = &node.matrix {
        return DAffine3::from_mat4(DMat4::from_cols_array(matrix));
    }
    let rotation = node.rotation.and_then(|xyzw| DVec4::from(xyzw).try_normalize()).unwrap_or(DVec4::W);
    let scale = node.scale.map_or(DVec3::ONE, DVec3::from);
    DAffine3::from_scale_rotation_translation(scale, DQuat::from_vec4(rotation), node.translation.into())
}

pub fn add_light_and_camera(
    document: &Document,
    node: &Node,
    model_from_node: DAffine3,
    scene: &mut SceneBuilder,
) -> Result<()> {
    if let Some(index) = node.extensions.lights.light {
        let light = convert_light(item(&document.extensions.lights.lights, index, "light")?);
        scene.light(light.map_err(|cause| format!("light {index}: {cause}"))?.moved(model_from_node));
    }
    if let Some(index) = node.camera {
        let camera = item(&document.cameras, index, "camera")?;
        let Some(fov_deg) = camera.perspective.as_ref().map(|lens| lens.yfov.to_degrees()) else {
            scene.warn("orthographic cameras are left out");
            return Ok(());
        };
        if fov_deg <= 0.0 || fov_deg >= 180.0 {
            return Err(format!("camera {index} has a field of view of {fov_deg} degrees"));
        }
        let name = [&node.name, &camera.name].into_iter().flatten().find(|name| !name.is_empty());
        let view = View { position: Vec3::ZERO, rotation: Quat::IDENTITY, fov_deg }.moved(model_from_node);
        scene.camera_under_free_name(Camera::still(name.map_or("camera", |name| name), view));
    }
    Ok(())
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
