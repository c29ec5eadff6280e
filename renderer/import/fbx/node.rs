//! The FBX node tree, what of it is shown, and its cameras.

use std::f32::consts::FRAC_PI_2;

use glam::{DAffine3, Quat};
use ufbx::{ElementType, ProjectionMode};

use super::{Result, convert, is_from_blender, stated};
use crate::import::examples::quoted;
use crate::import::limits::{self, MAX_COORDINATE_M};
use crate::import::node_camera;
use crate::scene::motion::{Anchor, Draft, Node};
use crate::scene::{SceneBuilder, View};

/// A node's index in the file and in the draft.
pub fn place(node: &ufbx::Node) -> usize {
    node.element.typed_id as usize
}

/// What hangs from a node that passes on no scale is moved to a nameless one below it.
pub fn name(node: &ufbx::Node) -> &str {
    &node.parent.as_deref().filter(|_| node.is_scale_helper).unwrap_or(node).element.name
}

/// Puts the node's name before the cause of an error.
pub fn blame(node: &ufbx::Node) -> impl Fn(String) -> String {
    move |cause| format!("node {}: {cause}", quoted(name(node)))
}

/// ufbx lists parents first, and has folded pivots and offsets into each transform.
pub fn add_tree(file: &ufbx::Scene, draft: &mut Draft) -> Result<()> {
    for source in &file.nodes {
        let parent = source.parent.as_deref().map(place);
        if parent.is_some_and(|parent| parent >= draft.nodes.len()) {
            return Err("its nodes form a cycle".into());
        }
        if !convert::affine(&source.geometry_to_world).is_finite() {
            return Err(blame(source)("its transform is NaN or infinite".into()));
        }
        let ufbx::Transform { translation, rotation, scale } = source.local_transform;
        let name = if source.is_root { "" } else { &*source.element.name };
        draft.add_node(Node {
            translation: convert::vector(translation),
            rotation: convert::rotation(rotation),
            scale: convert::vector(scale),
            ..Node::new(name, parent.map_or_else(Anchor::default, Anchor::at))
        });
    }
    Ok(())
}

/// Leaves out hidden nodes, and all levels of a LOD group but the first, with what is below them.
pub fn shown(file: &ufbx::Scene) -> Vec<&ufbx::Node> {
    // In Blender the children of a hidden object are still seen.
    let hides_children = !is_from_blender(file);
    let (mut shows_children, mut shown) = (Vec::<bool>::new(), Vec::new());
    for node in &file.nodes {
        let is_reached = node.parent.as_deref().is_none_or(|parent| {
            let finest = parent.children.first().filter(|_| parent.attrib_type == ElementType::LodGroup);
            shows_children[place(parent)]
                && finest.is_none_or(|finest| place(finest) == place(node))
                && (parent.visible || !node.is_scale_helper)
        });
        shows_children.push(is_reached && (node.visible || !hides_children));
        shown.extend((is_reached && node.visible).then_some(node));
    }
    shown
}

/// How long a node's units are along its own axes, in metres.
pub fn unit_m(world_from_node: DAffine3) -> glam::Vec3 {
    let axes = world_from_node.matrix3;
    glam::dvec3(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length()).as_vec3()
}

/// Hidden ones too, since a camera is hidden only to clear the viewport.
pub fn add_cameras(file: &ufbx::Scene, scene: &mut SceneBuilder) -> Result<()> {
    let cameras = || file.nodes.iter().filter_map(|node| Some((node, node.camera.as_deref()?)));
    limits::CAMERAS.check(cameras().count())?;
    for (node, camera) in cameras() {
        let lens = lens_of(node, camera).map_err(blame(node))?;
        node_camera::add(
            scene,
            if name(node).is_empty() { "camera" } else { name(node) },
            place(node),
            lens,
        )?;
    }
    Ok(())
}

/// An FBX camera looks along its node's +X, with Y up.
fn lens_of(node: &ufbx::Node, camera: &ufbx::Camera) -> Result<View> {
    let view = View { rotation: Quat::from_rotation_y(-FRAC_PI_2), ..View::at_origin() };
    let height = |size: ufbx::Vec2| match is_from_blender(&camera.element.scene) {
        // It fits its sensor to the picture's longer side, and gives that as the width.
        true => size.x / blender_aspect(camera).max(1.0),
        false => size.y,
    } as f32;
    if camera.projection_mode == ProjectionMode::Orthographic {
        return match height(camera.orthographic_size).abs() * unit_m(convert::affine(&node.node_to_world)).y {
            height_m if height_m.is_normal() && f64::from(height_m) <= MAX_COORDINATE_M => {
                Ok(View { orthographic_height_m: Some(height_m), ..view })
            }
            height_m => Err(format!("its camera shows a height of {height_m:e} m")),
        };
    }
    match 2.0 * height(camera.field_of_view_tan).atan().to_degrees() {
        fov_deg if fov_deg > 0.0 && fov_deg < 180.0 => Ok(View { fov_deg, ..view }),
        fov_deg => Err(format!("its camera has a field of view of {fov_deg} degrees")),
    }
}

/// The picture's width over its height, which are 320 and 200 unless they are stated.
fn blender_aspect(camera: &ufbx::Camera) -> f64 {
    let side = |name, default| stated(&camera.element, name).map_or(default, |value| value.x);
    side("AspectWidth", 320.0) / side("AspectHeight", 200.0)
}
