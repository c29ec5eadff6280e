//! The scene file: models, lights, the sky, cameras and settings in TOML.

mod value;

use std::ops::RangeInclusive;
use std::path::Path;

use glam::{DAffine3, DQuat, DVec3, EulerRot};

use super::limits::{self, MAX_COORDINATE_M, MAX_INTENSITY, MAX_SCENE_FILE_BYTES};
use super::open::{built_in_name, load_model};
use super::{Camera, CameraKey, Light, SceneBuilder, Shading, View, built_in, input};
use crate::Error;
use value::{Result, Value};

const VERSION: f64 = 1.0;
const DEFAULT_FOV_DEG: f64 = 60.0;
/// As in `KHR_lights_punctual`.
const DEFAULT_OUTER_ANGLE_DEG: f64 = 45.0;
const COORDINATE: RangeInclusive<f64> = -MAX_COORDINATE_M..=MAX_COORDINATE_M;
const INTENSITY: RangeInclusive<f64> = 0.0..=MAX_INTENSITY;
/// An `f32` still tells frames apart after a day.
const TIME_S: RangeInclusive<f64> = 0.0..=86_400.0;

pub fn load(path: &Path) -> crate::Result<SceneBuilder> {
    let read = || {
        let bytes = input::read(path, MAX_SCENE_FILE_BYTES)?;
        let text = input::text(&bytes)?;
        let document = value::parse(&text)?;
        read_scene(Value::root(&text, &document), path.parent().unwrap_or(Path::new("")))
    };
    read().map_err(|cause| Error::file(path, cause))
}

fn read_scene(root: Value, folder: &Path) -> Result<SceneBuilder> {
    // The version comes first: a newer file's unknown keys are not spelling mistakes.
    if let Some(version) = root.get("version") {
        check_version(version)?;
    }
    root.check_keys(&["version", "shading", "bake", "model", "sky", "light", "camera", "path", "settings"])?;
    root.get("version").ok_or(format!("it has no version; start the file with `version = {VERSION}`"))?;
    let all = |key| root.get(key).map(Value::items).unwrap_or_default();

    let mut scene = SceneBuilder::default();
    if let Some(shading) = root.get("shading") {
        scene.shading(shading.keyword(&[("pbr", Shading::Pbr), ("lambert", Shading::Lambert)])?);
    }
    if let Some(bake) = root.get("bake") {
        scene.bake_file = Some(input::locate(folder, bake.string()?).map_err(|cause| bake.error(cause))?);
    }
    if let Some(sky) = root.get("sky") {
        sky.check_keys(&["color"])?;
        scene.sky(sky.required("color")?.vector(INTENSITY)?.as_vec3());
    }
    if let Some(settings) = root.get("settings") {
        if !settings.is_table() {
            return Err(settings.error("`settings` must be a table; start it with [settings]"));
        }
        flatten_settings(settings, "", &mut scene.settings)?;
    }
    for light in all("light") {
        scene.light(read_light(light)?);
    }
    let stills = all("camera").into_iter().map(|entry| (entry, read_camera(entry)));
    let paths = all("path").into_iter().map(|entry| (entry, read_path(entry)));
    for (entry, camera) in stills.chain(paths) {
        let camera = camera?;
        if scene.cameras.iter().any(|earlier| earlier.name == camera.name) {
            return Err(entry.error(format!("another camera or path is already called `{}`", camera.name)));
        }
        scene.cameras.push(camera);
    }
    // Mistakes in the text are all reported before any time goes into loading.
    let models: Result<Vec<_>> = all("model").into_iter().map(read_placement).collect();
    for (path, world_from_model) in models? {
        add_model(&mut scene, folder, path.string()?, world_from_model).map_err(|cause| path.error(cause))?;
    }
    Ok(scene)
}

fn check_version(version: Value) -> Result<()> {
    match version.number(f64::NEG_INFINITY..=f64::INFINITY)? {
        VERSION => Ok(()),
        newer if newer > VERSION => Err(version.error(format!(
            "version {newer} is newer than {VERSION}, which this conelight reads; upgrade it"
        ))),
        other => Err(version.error(format!("there is no version {other}; write `version = {VERSION}`"))),
    }
}

fn flatten_settings(table: Value, prefix: &str, settings: &mut Vec<(String, String)>) -> Result<()> {
    for entry in table.entries() {
        let key = format!("{prefix}{}", entry.key.to_lowercase());
        if entry.is_table() {
            flatten_settings(entry, &format!("{key}."), settings)?;
        } else {
            settings.push((key, entry.plain_text()?));
        }
    }
    Ok(())
}

/// A model's path, and where it goes.
fn read_placement(model: Value<'_>) -> Result<(Value<'_>, DAffine3)> {
    model.check_keys(&["path", "position", "rotation", "scale"])?;
    let position = model.optional("position", DVec3::ZERO, |value| value.vector(COORDINATE))?;
    let degrees = model.optional("rotation", DVec3::ZERO, |value| value.vector(-3600.0..=3600.0))?;
    let scale = model.optional("scale", DVec3::ONE, |value| {
        let scale =
            if value.is_list() { value.vector(COORDINATE)? } else { DVec3::splat(value.number(COORDINATE)?) };
        if scale.element_product() == 0.0 { Err(value.error("`scale` must not be 0")) } else { Ok(scale) }
    })?;
    let [x, y, z] = degrees.to_array().map(f64::to_radians);
    let rotation = DQuat::from_euler(EulerRot::ZYX, z, y, x);
    Ok((model.required("path")?, DAffine3::from_scale_rotation_translation(scale, rotation, position)))
}

fn add_model(scene: &mut SceneBuilder, folder: &Path, path: &str, world_from_model: DAffine3) -> Result<()> {
    let model = match built_in_name(Path::new(path)) {
        Some(name) => built_in::generate(name),
        None => load_model(&input::locate(folder, path)?, scene.shading),
    };
    let mut model = model.map_err(|cause| cause.to_string())?;
    model.warnings.iter_mut().for_each(|warning| *warning = format!("{path}: {warning}"));
    scene.absorb(model, "", world_from_model);
    limits::check_triangles(scene.triangle_count())?;
    limits::check_texture_bytes(scene.textures.iter().map(|texture| 4 * texture.mips[0].len() as u64).sum())
}

fn read_light(light: Value) -> Result<Light> {
    #[derive(Clone, Copy)]
    enum Type {
        Point,
        Spot,
        Directional,
    }
    let keys = ["type", "position", "direction", "intensity", "color", "inner_angle", "outer_angle", "range"];
    light.check_keys(&keys)?;
    let types = [("point", Type::Point), ("spot", Type::Spot), ("directional", Type::Directional)];
    let kind = light.required("type")?.keyword(&types)?;
    let color = light.optional("color", DVec3::ONE, |value| value.vector(INTENSITY))?;
    let intensity = color * light.required("intensity")?.number(INTENSITY)?;
    if intensity.max_element() > MAX_INTENSITY {
        return Err(light.error(format!("`color` times `intensity` is over the limit of {MAX_INTENSITY:e}")));
    }
    let position = || light.required("position")?.vector(COORDINATE).map(|point| point.as_vec3());
    let direction = || -> Result<_> {
        let value = light.required("direction")?;
        let unit = value.vector(f64::from(f32::MIN)..=f64::from(f32::MAX))?.try_normalize();
        unit.map(|unit| unit.as_vec3()).ok_or_else(|| value.error("`direction` must not be [0, 0, 0]"))
    };
    let intensity = intensity.as_vec3();
    let lamp = match kind {
        Type::Directional => return Ok(Light::directional(direction()?, intensity)),
        Type::Point => Light::point(position()?, intensity),
        Type::Spot => {
            let outer =
                light.optional("outer_angle", DEFAULT_OUTER_ANGLE_DEG, |value| value.number(0.01..=90.0))?;
            let inner = light.optional("inner_angle", 0.0, |value| value.number(0.0..=outer))?;
            Light::spot(position()?, direction()?, intensity, inner as f32, outer as f32)
        }
    };
    let range_m = light.optional("range", f64::INFINITY, |value| value.number(0.001..=MAX_COORDINATE_M))?;
    Ok(Light { range_m: range_m as f32, ..lamp })
}

fn read_camera(camera: Value) -> Result<Camera> {
    camera.check_keys(&["name", "position", "target", "fov"])?;
    Ok(Camera::still(read_name(camera)?, read_view(camera, read_fov(camera)?)?))
}

fn read_path(path: Value) -> Result<Camera> {
    path.check_keys(&["name", "fov", "keys"])?;
    let fov_deg = read_fov(path)?;
    let mut keys: Vec<CameraKey> = Vec::new();
    for key in path.required("keys")?.items() {
        key.check_keys(&["time", "position", "target"])?;
        let time_s = key.required("time")?.number(TIME_S)? as f32;
        if let Some(last) = keys.last().filter(|last| last.time_s >= time_s) {
            return Err(key.error(format!("key times must increase, but {time_s} follows {}", last.time_s)));
        }
        keys.push(CameraKey { time_s, view: read_view(key, fov_deg)? });
    }
    if keys.is_empty() {
        return Err(path.error("a path needs at least one key"));
    }
    Ok(Camera { name: read_name(path)?.into(), keys })
}

fn read_name(table: Value<'_>) -> Result<&str> {
    let value = table.required("name")?;
    let name = value.string()?.trim();
    if name.is_empty() { Err(value.error("`name` must not be empty")) } else { Ok(name) }
}

fn read_fov(table: Value) -> Result<f32> {
    Ok(table.optional("fov", DEFAULT_FOV_DEG, |value| value.number(0.01..=179.0))? as f32)
}

fn read_view(table: Value, fov_deg: f32) -> Result<View> {
    let position = table.required("position")?.vector(COORDINATE)?;
    let target = table.required("target")?.vector(COORDINATE)?;
    let forward = (target - position).try_normalize();
    let forward = forward.ok_or_else(|| table.error("`target` must differ from `position`"))?;
    // The direction is found before rounding, which far from the origin would turn the view.
    let view = View::looking_at(glam::Vec3::ZERO, forward.as_vec3(), fov_deg);
    Ok(View { position: position.as_vec3(), ..view })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_become_dotted_keys_and_the_bake_lies_beside_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scene.toml");
        let text = "version = 1\nbake = 'out/level.bake'\n[settings]\ngi.levels = 4\n'GI.voxel_size' = 0.25\n\
                    [settings.post]\nbloom = false\nmode = 'manual'\ntint = [1, 0.5]";
        std::fs::write(&path, text).unwrap();
        let scene = load(&path).unwrap();
        let settings: Vec<_> = scene.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let expected =
            ["gi.levels=4", "gi.voxel_size=0.25", "post.bloom=false", "post.mode=manual", "post.tint=1,0.5"];
        assert_eq!(settings, expected);
        assert_eq!(scene.bake_file, Some(folder.path().join("out/level.bake")));
    }
}
