//! Opens one scene again and again, as an editor does, without parsing models that have not changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::Vec3;

use super::file::{self, ModelLight};
use super::limits;
use super::models::Models;
use super::motion::{FLASHLIGHT, Lamp};
use super::open::{self, built_in_name};
use super::sky::{Day, Site};
use super::{Scene, Shading, Stamp};
use crate::{Error, Result};

/// A scene, and what an editor has to know beside it.
pub struct Opened {
    /// It has a light called [`FLASHLIGHT`], unless there is no room for another light.
    pub scene: Scene,
    /// The lights that came with its models.
    pub model_lights: Vec<ModelLight>,
    /// The names that `[[material]]` takes, each with whether it glows.
    pub materials: BTreeMap<String, bool>,
}

/// Loads a scene again and again, and reads only the models that have changed.
#[derive(Default)]
pub struct SceneLoader {
    models: Models,
}

impl SceneLoader {
    /// The file that a typed path means, as [`Scene::open`] finds it.
    pub fn locate(source: &Path) -> Result<PathBuf> {
        open::locate(source)
    }

    /// Whether `source` names a scene file, and not a model or a built-in scene.
    pub fn is_scene_file(source: &Path) -> bool {
        built_in_name(source).is_none() && open::extension(source) == "toml"
    }

    /// The text of a scene file. It is valid TOML, but need not be a valid scene.
    pub fn read(path: &Path) -> Result<String> {
        file::read_text(path)
    }

    /// The scene that a file at `path` would give if it held `text`.
    pub fn load(&mut self, path: &Path, text: &str) -> Result<Opened> {
        self.models.begin();
        let (builder, model_lights) = file::parse(path, text, &mut self.models)?;
        Ok(self.finish(open::build(builder, path, false)?, model_lights))
    }

    /// A model or a built-in scene, and the text of a scene file beside it that shows the same.
    pub fn load_bare(&mut self, source: &Path) -> Result<(Opened, String)> {
        self.models.begin();
        let scene = open::open(source, &mut self.models)?;
        let text = stand_in(source, &scene)?;
        let (_, model_lights) = file::parse(source, &text, &mut self.models)?;
        Ok((self.finish(scene, model_lights), text))
    }

    /// The files of the last scene's models, as they were when it was loaded or failed to.
    pub fn files(&self) -> Vec<Stamp> {
        self.models.files.iter().map(|file| file.stamp.clone()).collect()
    }

    fn finish(&mut self, mut scene: Scene, model_lights: Vec<ModelLight>) -> Opened {
        self.models.end();
        if scene.light(FLASHLIGHT).is_err() && limits::check_lights(scene.light_count() + 1).is_ok() {
            scene.motion.lamps.push(Lamp::flashlight());
        }
        let named = scene.materials.iter().filter(|material| !material.name.is_empty());
        let materials =
            named.map(|material| (material.name.clone(), material.emission != Vec3::ZERO)).collect();
        Opened { scene, model_lights, materials }
    }
}

fn stand_in(source: &Path, scene: &Scene) -> Result<String> {
    let name = built_in_name(source).or_else(|| source.file_name()?.to_str());
    let name = name.ok_or_else(|| Error::file(source, "its name is not valid Unicode; rename it"))?;
    let list = |vector: Vec3| format!("[{}, {}, {}]", vector.x, vector.y, vector.z);
    let mut text = String::from("version = 1\n");
    if scene.shading == Shading::Lambert {
        text += "shading = \"lambert\"\n";
    }
    text += &format!("\n[[model]]\npath = {}\n", toml_edit::Value::from(name));
    text += &match &scene.day {
        Some(Day {
            site: Site { date, latitude_deg, rotation_deg },
            hour,
            hours_per_second,
            weather,
            ..
        }) => format!(
            "\n[sky]\nhour = {hour}\nspeed = {hours_per_second}\nweather = {weather}\n\
             date = \"{date}\"\nlatitude = {latitude_deg}\nrotation = {rotation_deg}\n"
        ),
        None => format!("\n[sky]\ncolor = {}\n", list(scene.sky)),
    };
    if built_in_name(source).is_none() && scene.lights == [open::day_sun()] {
        let sun = &scene.lights[0];
        let lux = sun.intensity.max_element();
        text += "\n[[light]]\nname = \"sun\"\ntype = \"directional\"\n";
        text += &format!("direction = {}\n", list(open::DAY_SUN_DIRECTION));
        text += &format!("intensity = {lux}\ncolor = {}\n", list(sun.intensity / lux));
    }
    Ok(text)
}
