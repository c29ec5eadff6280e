//! The scene file: models, lights, doors, the sky, cameras and settings in TOML.

mod art;
mod backslashes;
mod crowds;
mod cues;
mod decals;
mod lights;
mod model_lights;
mod objects;
mod particles;
mod sky;
mod value;

use std::ops::RangeInclusive;
use std::path::Path;

use glam::{DAffine3, DMat3, DQuat, DVec3, EulerRot};

use super::gltf::{Choice, Playing};
use super::limits::{self, MAX_COORDINATE_M, MAX_ENTRIES, MAX_INTENSITY, MAX_LIGHTS, MAX_SCENE_FILE_BYTES};
use super::models::Models;
use super::motion::{Anchor, Carrier};
use super::open::built_in_name;
use super::{Camera, CameraKey, SceneBuilder, Shading, View, input};
use crate::Error;
use crate::error::shortened;
pub use model_lights::ModelLight;
pub use sky::DAY_KEYS;
use value::{Result, Value};

const VERSION: f64 = 1.0;
const DEFAULT_FOV_DEG: f64 = 60.0;
const DEGREES: RangeInclusive<f64> = -3600.0..=3600.0;
const COORDINATE: RangeInclusive<f64> = -MAX_COORDINATE_M..=MAX_COORDINATE_M;
const INTENSITY: RangeInclusive<f64> = 0.0..=MAX_INTENSITY;
/// An `f32` still tells frames apart after a day.
const TIME_S: RangeInclusive<f64> = 0.0..=86_400.0;

/// An entry of `[settings]`, as `--set` would take it.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub line: usize,
    pub key: String,
    pub value: String,
}

/// The text of a file that holds valid TOML.
pub fn read_text(path: &Path) -> crate::Result<String> {
    let read = || -> Result<String> {
        let text = backslashes::mend(&input::text(&input::read(path, MAX_SCENE_FILE_BYTES)?));
        value::parse(&text)?;
        Ok(text)
    };
    read().map_err(|cause| Error::file(path, cause))
}

/// Reads `text` as if it were in the file at `path`.
pub fn parse(path: &Path, text: &str, models: &mut Models) -> crate::Result<(SceneBuilder, Vec<ModelLight>)> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let read =
        value::parse(text).and_then(|document| read_scene(Value::root(text, &document), folder, models));
    read.map_err(|cause| Error::file(path, cause))
}

fn read_scene(root: Value, folder: &Path, loaded: &mut Models) -> Result<(SceneBuilder, Vec<ModelLight>)> {
    // The version comes first: a newer file's unknown keys are not spelling mistakes.
    if let Some(version) = root.get("version") {
        check_version(version)?;
    }
    root.check_keys(&[
        "version",
        "shading",
        "bake",
        "model",
        "sky",
        "light",
        "model_light",
        "object",
        "door",
        "volume",
        "material",
        "decal",
        "emitter",
        "effect",
        "crowd",
        "camera",
        "path",
        "settings",
    ])?;
    root.get("version").ok_or(format!("it has no version; start the file with `version = {VERSION}`"))?;
    let all = |key| root.list(key, MAX_ENTRIES);

    let mut scene = SceneBuilder::default();
    if let Some(shading) = root.get("shading") {
        scene.shading(shading.keyword(&[("pbr", Shading::Pbr), ("lambert", Shading::Lambert)])?);
    }
    if let Some(bake) = root.get("bake") {
        scene.bake_file = Some(input::locate(folder, bake.string()?).map_err(|cause| bake.error(cause))?);
    }
    if let Some(sky) = root.get("sky") {
        sky::apply(sky, folder, loaded, &mut scene)?;
    }
    if let Some(settings) = root.get("settings") {
        if !settings.is_table() {
            return Err(settings.error("`settings` must be a table; start it with [settings]"));
        }
        flatten_settings(settings, "", &mut scene.settings)?;
    }
    let mut attachments = Vec::new();
    for entry in all("light")? {
        let (lamp, node) = lights::read_lamp(entry)?;
        if !lamp.name.is_empty() && scene.draft.lamps.iter().any(|earlier| earlier.name == lamp.name) {
            return Err(entry.error(format!("another light is already called `{}`", lamp.name)));
        }
        attachments.extend(node.map(|node| (scene.draft.lamps.len(), node)));
        scene.draft.add_lamp(lamp);
    }
    let doors = all("door")?.into_iter().map(objects::read_door);
    let movables =
        all("object")?.into_iter().map(objects::read_object).chain(doors).collect::<Result<_>>()?;
    let stills = all("camera")?.into_iter().map(|entry| (entry, read_camera(entry)));
    let paths = all("path")?.into_iter().map(|entry| (entry, read_path(entry)));
    for (entry, camera) in stills.chain(paths) {
        let camera = camera?;
        if scene.cameras.iter().any(|earlier| earlier.name == camera.name) {
            return Err(entry.error(format!("another camera or path is already called `{}`", camera.name)));
        }
        scene.cameras.push(camera);
    }
    scene.volumes = art::read_volumes(all("volume")?)?;
    let restyles = all("material")?.into_iter().map(art::Restyle::read).collect::<Result<Vec<_>>>()?;
    // Mistakes in the text are all reported before any time goes into loading models.
    let models: Result<Vec<_>> = all("model")?.into_iter().map(read_model).collect();
    let own_lamps = scene.draft.lamps.len();
    let mut triangles = 0;
    for entry in models? {
        let at_path = |cause| entry.path.error(cause);
        let model =
            load_model(scene.shading, folder, entry.path.string()?, &entry, loaded).map_err(at_path)?;
        triangles += model.triangle_count();
        scene.absorb(model, entry.name, entry.world_from_model);
        keep_within_limits(&mut scene, triangles).map_err(at_path)?;
    }
    for (lamp, node) in attachments {
        scene.draft.lamps[lamp].carrier =
            Carrier::Anchor(Anchor::at(objects::find_node(&scene.draft.nodes, node)?));
    }
    crowds::apply(root, folder, loaded, &mut scene)?;
    restyles.iter().try_for_each(|restyle| restyle.apply(&mut scene.materials))?;
    objects::apply(movables, &mut scene.draft)?;
    let model_lights = model_lights::apply(root.list("model_light", MAX_LIGHTS)?, own_lamps, &mut scene)?;
    decals::apply(root, folder, loaded, &mut scene)?;
    particles::apply(root, folder, loaded, &mut scene)?;
    loaded.warnings.drain(..).for_each(|warning| scene.warn(warning));
    limits::check_lights(scene.light_count())?;
    cues::connect(&mut scene);
    Ok((scene, model_lights))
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

fn flatten_settings(table: Value, prefix: &str, settings: &mut Vec<Assignment>) -> Result<()> {
    /// Many times as many as there are.
    const MOST: usize = 1000;
    for entry in table.entries() {
        let key = shortened(&format!("{prefix}{}", entry.key.to_lowercase()));
        if entry.is_table() {
            flatten_settings(entry, &format!("{key}."), settings)?;
        } else if settings.len() == MOST {
            return Err(entry.error(format!("there are over {MOST} settings")));
        } else {
            settings.push(Assignment { line: entry.line(), key, value: entry.plain_text()? });
        }
    }
    Ok(())
}

struct Model<'a> {
    path: Value<'a>,
    name: &'a str,
    choice: Choice<'a>,
    world_from_model: DAffine3,
    light_scale: f32,
    emission_scale: f32,
}

fn read_model(model: Value<'_>) -> Result<Model<'_>> {
    model.check_keys(&[
        "path",
        "name",
        "scene",
        "animation",
        "position",
        "rotation",
        "scale",
        "up",
        "light_scale",
        "emission_scale",
    ])?;
    let playing = model.optional("animation", Playing::All, |value| match value.flag() {
        Ok(plays) => Ok(if plays { Playing::All } else { Playing::None }),
        Err(_) => value.name_or_number().map(Playing::Preferring),
    })?;
    let position = model.optional("position", DVec3::ZERO, |value| value.vector(COORDINATE))?;
    let rotation = read_rotation(model)?;
    let scale = model.optional("scale", DVec3::ONE, |value| {
        let scale =
            if value.is_list() { value.vector(COORDINATE)? } else { DVec3::splat(value.number(COORDINATE)?) };
        if scale.element_product() == 0.0 { Err(value.error("`scale` must not be 0")) } else { Ok(scale) }
    })?;
    let ups = [
        ("y", DAffine3::IDENTITY),
        ("z", DAffine3::from_mat3(DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y))),
    ];
    let upright = model.optional("up", DAffine3::IDENTITY, |value| value.keyword(&ups))?;
    Ok(Model {
        light_scale: model.optional("light_scale", 1.0, |value| value.number(INTENSITY))? as f32,
        emission_scale: model.optional("emission_scale", 1.0, |value| value.number(INTENSITY))? as f32,
        path: model.required("path")?,
        name: model.optional("name", "", |_| read_name(model))?,
        choice: Choice { scene: model.get("scene").map(Value::name_or_number).transpose()?, playing },
        world_from_model: DAffine3::from_scale_rotation_translation(scale, rotation, position) * upright,
    })
}

fn load_model(
    shading: Shading,
    folder: &Path,
    path: &str,
    entry: &Model,
    loaded: &mut Models,
) -> Result<SceneBuilder> {
    let source = match built_in_name(Path::new(path)) {
        Some(_) if entry.choice != Choice::default() => {
            return Err("a built-in scene takes no `animation` or `scene`".into());
        }
        Some(name) => name.into(),
        None => input::locate(folder, path)?,
    };
    let mut model = loaded.get(&source, shading, entry.choice).map_err(|cause| cause.to_string())?;
    model.warnings.iter_mut().for_each(|warning| *warning = format!("{path}: {warning}"));
    model.scale_light(entry.light_scale, entry.emission_scale)?;
    Ok(model)
}

/// For after each model, since many that each fit may not do so together.
fn keep_within_limits(scene: &mut SceneBuilder, triangles: u64) -> Result<()> {
    scene.draft.check_limits()?;
    scene.fit_textures(limits::TEXTURE_BUDGET_BYTES);
    limits::check_lights(scene.light_count())?;
    limits::check_parts(scene.draft.nodes.len().max(scene.materials.len()))?;
    limits::check_triangles(triangles)
}

fn read_rotation(entry: Value) -> Result<DQuat> {
    let degrees = entry.optional("rotation", DVec3::ZERO, |value| value.vector(DEGREES))?;
    let [x, y, z] = degrees.to_array().map(f64::to_radians);
    Ok(DQuat::from_euler(EulerRot::ZYX, z, y, x))
}

fn read_direction(value: Value) -> Result<DVec3> {
    let unit = value.vector(f64::from(f32::MIN)..=f64::from(f32::MAX))?.try_normalize();
    unit.ok_or_else(|| value.error(format!("`{}` must not be [0, 0, 0]", value.key)))
}

fn read_times(values: Vec<Value>) -> Result<Vec<f32>> {
    let mut times_s: Vec<f32> = Vec::new();
    for value in values {
        let time_s = value.number(TIME_S)? as f32;
        if let Some(last_s) = times_s.last().filter(|&&last_s| last_s >= time_s) {
            return Err(value.error(format!("key times must increase, but {time_s} follows {last_s}")));
        }
        times_s.push(time_s);
    }
    Ok(times_s)
}

/// The time after which an entry's `times_s` start again, or 0 if they never do.
fn read_repeat(entry: Value, times_s: &[f32]) -> Result<f32> {
    entry.optional("repeat", 0.0, |value| {
        match (value.number(0.001..=*TIME_S.end())? as f32, times_s.last()) {
            (_, None) => Err(value.error("`repeat` needs times to repeat")),
            (period_s, Some(&last_s)) if period_s < last_s => {
                Err(value.error(format!("`repeat` must be at least the last time, {last_s}")))
            }
            (period_s, _) => Ok(period_s),
        }
    })
}

fn read_camera(camera: Value) -> Result<Camera> {
    camera.check_keys(&["name", "position", "target", "fov"])?;
    Ok(Camera::still(read_name(camera)?, read_view(camera, read_fov(camera)?)?))
}

fn read_path(path: Value) -> Result<Camera> {
    path.check_keys(&["name", "fov", "keys", "door", "light"])?;
    let fov_deg = read_fov(path)?;
    let keys = path.required("keys")?.items();
    keys.iter().try_for_each(|key| key.check_keys(&["time", "position", "target"]))?;
    let times_s = read_times(keys.iter().map(|key| key.required("time")).collect::<Result<_>>()?)?;
    let keys = keys
        .into_iter()
        .zip(times_s)
        .map(|(key, time_s)| Ok(CameraKey { time_s, view: read_view(key, fov_deg)? }));
    let keys = keys.collect::<Result<Vec<_>>>()?;
    if keys.is_empty() {
        return Err(path.error("a path needs at least one key"));
    }
    Ok(Camera { name: read_name(path)?.into(), keys, loops: false, cues: cues::read(path)? })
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
        let (scene, _) = parse(&path, text, &mut Models::default()).unwrap();
        let settings: Vec<_> =
            scene.settings.iter().map(|entry| format!("{}={}", entry.key, entry.value)).collect();
        let expected =
            ["gi.levels=4", "gi.voxel_size=0.25", "post.bloom=false", "post.mode=manual", "post.tint=1,0.5"];
        assert_eq!(settings, expected);
        assert_eq!(scene.bake_file, Some(folder.path().join("out/level.bake")));
    }
}
