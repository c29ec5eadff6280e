//! FBX lights.

use std::f32::consts::PI;

use glam::{Vec3, Vec3Swizzles};
use ufbx::{LightAreaShape, LightDecay, LightType};

use super::{Result, convert, is_from_blender, node, stated};
use crate::color::LUMENS_PER_WATT;
use crate::import::examples::Examples;
use crate::import::limits;
use crate::scene::motion::{Anchor, Carrier, Lamp};
use crate::scene::{Light, SceneBuilder};

/// Half of a spot's cone must be wider than nothing.
const MIN_SPOT_DEG: f32 = 0.05;

pub fn add_all(file: &ufbx::Scene, shown: &[&ufbx::Node], scene: &mut SceneBuilder) -> Result<()> {
    let lights = shown.iter().filter_map(|&node| Some((node, node.light.as_deref()?)));
    let lights = Vec::from_iter(lights.filter(|(_, light)| light.cast_light));
    limits::LIGHTS.check(lights.len())?;
    let mut unphysical = Examples::default();
    for (node, source) in lights {
        let is_physical = source.type_ == LightType::Directional || source.decay == LightDecay::Quadratic;
        if !is_physical && !is_from_blender(file) {
            unphysical.add(node::name(node));
        }
        let light = convert_light(node, source, is_from_blender(file));
        light.check().map_err(node::blame(node))?;
        let carrier = Carrier::Anchor(Anchor::at(node::place(node)));
        scene.draft.add_lamp(Lamp { carrier, ..Lamp::new(node::name(node), light) });
    }
    if let Some(list) = unphysical.list() {
        scene.warn(format!(
            "light {list} has another decay in the file, but falls off with the square of distance"
        ));
    }
    Ok(())
}

/// In its node's coordinates, where it shines along -Y. FBX gives intensity no unit, but Blender's is its watts.
fn convert_light(node: &ufbx::Node, source: &ufbx::Light, is_from_blender: bool) -> Light {
    let is_panel = source.type_ == LightType::Area && source.area_shape == LightAreaShape::Rectangle;
    let unit = match source.type_ {
        _ if !is_from_blender => 1.0,
        LightType::Directional => LUMENS_PER_WATT,
        _ if is_panel => LUMENS_PER_WATT / PI,
        // A spot too has the watts that it would give off with no cone.
        _ => LUMENS_PER_WATT / (4.0 * PI),
    };
    let color = match is_from_blender {
        true => stated(&source.element, "Color").map_or(Vec3::ONE, convert::rgb),
        false => convert::vector(source.color).as_vec3(),
    };
    let intensity = color * source.intensity as f32 * unit;
    // An area light is one of its node's units across.
    let size_m = node::unit_m(convert::affine(&node.node_to_world));
    let light = match source.type_ {
        LightType::Directional => Light::directional(Vec3::NEG_Y, intensity),
        LightType::Spot => {
            let outer_deg = (source.outer_angle as f32 / 2.0).clamp(MIN_SPOT_DEG, 90.0);
            let inner_deg = (source.inner_angle as f32 / 2.0).max(0.0).min(outer_deg);
            Light::spot(Vec3::ZERO, Vec3::NEG_Y, intensity, inner_deg, outer_deg)
        }
        _ if is_panel => Light::rectangle(Vec3::ZERO, Vec3::NEG_Y, size_m.xz(), intensity),
        LightType::Area => Light::point(Vec3::ZERO, intensity).radius(size_m.x / 2.0),
        LightType::Point | LightType::Volume => Light::point(Vec3::ZERO, intensity),
    };
    // ufbx takes a light that does not say for one with no shadow.
    light.casts_shadow(source.cast_shadows || source.element.props.find_prop("CastShadows").is_none())
}
