//! Checks and finishes a scene that has been read, and lights a model that comes with no scene file.

use std::f32::consts::PI;
use std::path::Path;

use glam::Vec3;

use super::Result;
use super::input::extension;
use super::limits::check_points;
use crate::Error;
use crate::color::luminance;
use crate::scene::{Light, LightKind, Scene, SceneBuilder};

/// A clear day, for a model that brings no light of its own.
const DAY_SKY: Vec3 = Vec3::new(4000.0, 5500.0, 8000.0);
const DAY_SUN_LUX: Vec3 = Vec3::new(80_000.0, 76_000.0, 70_000.0);
/// From the front left, so that the overview camera sees both a lit and a shaded side.
pub(super) const DAY_SUN_DIRECTION: Vec3 = Vec3::new(0.3, -0.8, -0.5);
/// The sky's brightness next to a model's own lights. It shows what they miss without drowning them.
const FILL_SKY_SHARE: f32 = 0.05;

/// Checks and finishes what was read from `source`.
pub(super) fn build(builder: SceneBuilder, source: &Path, is_bare_model: bool) -> crate::Result<Scene> {
    builder.check_limits().map_err(|cause| Error::file(source, cause))?;
    let mut scene = builder.build();
    check_reach(&scene).map_err(|cause| Error::file(source, cause))?;
    scene.settle_day().map_err(|cause| Error::file(source, cause))?;
    scene.name = source.display().to_string();
    if is_bare_model {
        light_bare_model(&mut scene);
    }
    let mistakes = scene.likely_mistakes(is_bare_model && extension(source) == "obj");
    scene.warnings.extend(mistakes);
    Ok(scene)
}

/// Where the lights are, and where objects go, is only known once the scene is built.
fn check_reach(scene: &Scene) -> Result<()> {
    let lamps =
        scene.lights_at_full_strength().into_iter().filter(|light| light.kind != LightKind::Directional);
    let points = lamps.map(|light| light.position).chain([scene.bounds.min, scene.bounds.max]);
    check_points(points.map(|point| point.as_dvec3() + scene.origin))
}

/// Gives a model daylight, or only a faint sky if it has lights or glowing surfaces of its own.
fn light_bare_model(scene: &mut Scene) {
    let radius_m = (scene.bounds.size().length() / 2.0).max(1e-3);
    let white_surface_radiance = |light: &Light| match light.kind {
        LightKind::Directional => luminance(light.intensity) / PI,
        _ => luminance(light.intensity) / (radius_m * radius_m) / PI,
    };
    let lit = scene.lights_at_full_strength().iter().map(white_surface_radiance).fold(0.0, f32::max);
    let fill = (FILL_SKY_SHARE * lit).max(fill_beside_glow(scene));
    if fill > 0.0 {
        scene.sky = DAY_SKY * (fill / luminance(DAY_SKY)).min(1.0);
    } else {
        scene.sky = DAY_SKY;
        // Any lights that it has are dark, and must not take the sun's place within the limit.
        scene.motion.lamps.clear();
        scene.lights = vec![day_sun()];
    }
}

/// The luminance of a sky that drowns neither the glowing surfaces nor the light that they give.
fn fill_beside_glow(scene: &Scene) -> f32 {
    let glows = Vec::from_iter(scene.materials.iter().map(|material| luminance(material.emission)));
    let most = FILL_SKY_SHARE * glows.iter().copied().fold(0.0, f32::max);
    let (mut area_m2, mut candela) = (0.0, 0.0);
    for mesh in scene.meshes().filter(|_| most > 0.0) {
        for (triangle, &material) in mesh.materials.iter().enumerate() {
            let own_m2 = f64::from(mesh.area_normal(triangle).length());
            area_m2 += own_m2;
            candela += own_m2 * f64::from(glows[material as usize]);
        }
    }
    // In a closed room the mean glow is the mean direct light. The floor is for a glow too small to light anything.
    ((candela / area_m2) as f32).max(FILL_SKY_SHARE * most).min(most)
}

pub(super) fn day_sun() -> Light {
    Light::directional(DAY_SUN_DIRECTION, DAY_SUN_LUX)
}
