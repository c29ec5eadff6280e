//! The level's lights and cameras as glTF nodes.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use serde_json::{Value, json};

use super::glb::Glb;
use crate::scene::{Camera, Light, LightKind, Scene};

/// A spot that fades from this cosine to 90° gives out as much as a Lambertian panel of the same intensity:
/// 2π (1 - c + c / 3) = π.
const PANEL_INNER_COSINE: f32 = 0.75;
/// glTF wants the inner angle of a spot to be the smaller.
const MIN_SPOT_EDGE_RAD: f32 = 1e-4;
const NEAR_M: f32 = 0.05;

/// Those whose bounces are baked, in the scene's own coordinates. The reader adds their direct light.
pub fn add_lights(glb: &mut Glb, scene: &Scene, warnings: &mut Vec<String>) -> Vec<usize> {
    if scene.lights.is_empty() {
        return Vec::new();
    }
    if scene.lights.iter().any(|it| it.profile.is_some() || matches!(it.kind, LightKind::Rectangle { .. })) {
        warnings
            .push("glTF has no rectangle lights or profiles, so those become plain spots and points".into());
    }
    let extension = glb.uses("KHR_lights_punctual");
    glb.document["extensions"][extension]["lights"] = scene.lights.iter().map(punctual).collect();
    let add = |(index, light): (usize, &Light)| {
        let node = json!({
            "name": format!("light {index}"),
            "translation": light.position,
            "rotation": Quat::from_rotation_arc(Vec3::NEG_Z, light.direction).normalize(),
            "extensions": { extension: { "light": index } },
        });
        glb.push("nodes", node)
    };
    scene.lights.iter().enumerate().map(add).collect()
}

fn punctual(light: &Light) -> Value {
    let spot = |inner: f32, outer: f32| {
        let outer = outer.clamp(MIN_SPOT_EDGE_RAD, FRAC_PI_2.next_down());
        let cone = json!({ "innerConeAngle": inner.min(outer - MIN_SPOT_EDGE_RAD), "outerConeAngle": outer });
        json!({ "type": "spot", "spot": cone })
    };
    let mut json = match light.kind {
        LightKind::Point => json!({ "type": "point" }),
        LightKind::Directional => json!({ "type": "directional" }),
        LightKind::Spot { inner, outer } => spot(inner, outer),
        LightKind::Rectangle { .. } => spot(PANEL_INNER_COSINE.acos(), FRAC_PI_2),
    };
    let peak = light.intensity.max_element();
    json["color"] = json!(if peak > 0.0 { light.intensity / peak } else { Vec3::ONE });
    json["intensity"] = peak.into();
    if light.range_m.is_finite() && light.kind != LightKind::Directional {
        json["range"] = light.range_m.into();
    }
    json
}

/// In world coordinates. A path stands at its start.
pub fn add_cameras(glb: &mut Glb, scene: &Scene) -> Vec<usize> {
    let add = |camera: &Camera| {
        let (view, name) = (camera.at(0.0), &camera.name);
        let lens = match view.orthographic_height_m {
            None => {
                let lens = json!({ "yfov": view.fov_deg.to_radians(), "znear": NEAR_M });
                json!({ "name": name, "type": "perspective", "perspective": lens })
            }
            Some(height_m) => {
                let to_level_m = scene.bounds.distance_to(scene.local_view(&view).position);
                let (half, far_m) = (height_m / 2.0, to_level_m + scene.bounds.size().length());
                let lens = json!({ "xmag": half, "ymag": half, "znear": 0, "zfar": far_m });
                json!({ "name": name, "type": "orthographic", "orthographic": lens })
            }
        };
        let (camera, rotation) = (glb.push("cameras", lens), view.rotation.normalize());
        glb.push(
            "nodes",
            json!({ "name": name, "camera": camera, "translation": view.position, "rotation": rotation }),
        )
    };
    scene.cameras.iter().map(add).collect()
}
