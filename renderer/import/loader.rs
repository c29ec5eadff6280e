//! Opens a scene file, a model or a built-in scene: once, or again and again as an editor does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::Vec3;

use super::assets::Assets;
use super::blender::Blender;
use super::input::{self, extension};
use super::models::built_in_name;
use super::scene_file::{self, ModelLight, blend};
use super::source_files::{FileRole, SourceFile};
use super::{finish, limits};
use crate::error::unknown;
use crate::scene::motion::{FLASHLIGHT, Lamp};
use crate::scene::sky::{Day, Site};
use crate::scene::{Scene, Shading};
use crate::{Error, Key, Result, scenes};

impl Scene {
    /// The names of the built-in scenes. The first is the default.
    pub const BUILT_IN: &[&str] = scenes::NAMES;

    /// Opens a `.toml` scene file, a `.blend`, `.gltf`, `.glb`, `.fbx` or `.obj` model, or one of [`Scene::BUILT_IN`].
    ///
    /// Whatever looks wrong but can still be rendered is left in [`Scene::warnings`]. A `.blend` goes through the
    /// installed Blender each time; [`SceneLoader::with_blender`] chooses another, and a cache.
    pub fn open(source: impl AsRef<Path>) -> Result<Self> {
        SceneLoader::default().open(source.as_ref())
    }
}

/// A scene, and what an editor has to know beside it.
#[non_exhaustive]
pub struct Opened {
    /// It has a light called [`FLASHLIGHT`], unless there is no room for another light.
    pub scene: Scene,
    /// The lights that came with its models.
    pub model_lights: Vec<ModelLight>,
    /// The names that `[[material]]` takes, each with whether it glows.
    pub materials: BTreeMap<String, bool>,
    /// The profiles of its lights, by their paths as the scene file spells them.
    pub profiles: BTreeMap<String, std::sync::Arc<crate::Profile>>,
}

/// Loads a scene again and again, and reads only the models and pictures that have changed.
#[derive(Default)]
pub struct SceneLoader {
    assets: Assets,
    /// What the glow of the last bare model was multiplied by.
    emission_scale: Option<f32>,
}

impl SceneLoader {
    /// One that opens `.blend` files through this Blender.
    pub fn with_blender(blender: Blender) -> Self {
        let mut loader = Self::default();
        loader.assets.blender = blender;
        loader
    }

    /// The keys at the top level of a scene file. Those of its tables lead to all others.
    pub fn keys() -> &'static [Key] {
        scene_file::SceneFile::keys()
    }

    /// The file that a typed path means, despite backslashes, escapes or the wrong letter case.
    pub fn locate(source: &Path) -> Result<PathBuf> {
        match source.to_str().filter(|_| built_in_name(source).is_none() && !source.exists()) {
            Some(typed) => input::locate_as_typed(typed).map_err(|cause| Error::file(source, cause)),
            None => Ok(source.into()),
        }
    }

    /// Whether `source` names a scene file, and not a model or a built-in scene.
    pub fn is_scene_file(source: &Path) -> bool {
        built_in_name(source).is_none() && extension(source) == "toml"
    }

    /// The text of a scene file. It is valid TOML, but need not be a valid scene.
    pub fn read(path: &Path) -> Result<String> {
        scene_file::read_text(path).map_err(|cause| Error::file(path, cause))
    }

    /// As [`Scene::open`].
    pub fn open(&mut self, source: &Path) -> Result<Scene> {
        self.assets.begin();
        let source = &Self::locate(source)?;
        let (is_built_in, is_scene_file) = (built_in_name(source).is_some(), Self::is_scene_file(source));
        let mut builder = if is_scene_file {
            self.assets.files.note(source, FileRole::Scene);
            scene_file::load(source, &Self::read(source)?, &mut self.assets)?.0
        } else if !is_built_in && extension(source).is_empty() && !source.exists() {
            let hint = unknown("built-in scene", &source.to_string_lossy(), Scene::BUILT_IN.iter().copied());
            return Err(Error::file(source, format!("there is no such file, and it is an {hint}")));
        } else if blend::is_blend(source) {
            blend::load(source, Shading::default(), Default::default(), &mut self.assets)?
        } else {
            self.assets.model(source, Shading::default(), Default::default())?
        };
        self.emission_scale = builder.glow_to_lamps;
        builder.match_glow_to_lamps(&[]).map_err(|cause| Error::file(source, cause))?;
        builder.bake_file.iter().for_each(|bake| _ = self.assets.files.note(bake, FileRole::Bake));
        finish::build(builder, source, !is_built_in && !is_scene_file && !blend::is_blend(source))
    }

    /// The scene that a file at `path` would give if it held `text`.
    pub fn load(&mut self, path: &Path, text: &str) -> Result<Opened> {
        self.assets.begin();
        let (builder, model_lights) = scene_file::load(path, text, &mut self.assets)?;
        Ok(self.finish(finish::build(builder, path, false)?, model_lights))
    }

    /// A model or a built-in scene, and the text of a scene file beside it that shows the same.
    pub fn load_bare(&mut self, source: &Path) -> Result<(Opened, String)> {
        let scene = self.open(source)?;
        let text = stand_in(source, &scene, self.emission_scale)?;
        let (_, model_lights) = scene_file::load(source, &text, &mut self.assets)?;
        Ok((self.finish(scene, model_lights), text))
    }

    /// The files that the last scene names, read or not, as they were when it was loaded or failed to.
    pub fn files(&self) -> Vec<SourceFile> {
        self.assets.files.all()
    }

    fn finish(&mut self, mut scene: Scene, model_lights: Vec<ModelLight>) -> Opened {
        self.assets.end();
        if scene.light(FLASHLIGHT).is_err() && limits::LIGHTS.check(scene.light_count() + 1).is_ok() {
            scene.motion.lamps.push(Lamp::flashlight());
        }
        let named = scene.materials.iter().filter(|material| !material.name.is_empty());
        let materials =
            named.map(|material| (material.name.clone(), material.emission != Vec3::ZERO)).collect();
        Opened { scene, model_lights, materials, profiles: self.assets.profiles.clone() }
    }
}

fn stand_in(source: &Path, scene: &Scene, emission_scale: Option<f32>) -> Result<String> {
    let name = built_in_name(source).or_else(|| source.file_name()?.to_str());
    let name = name.ok_or_else(|| Error::file(source, "its name is not valid Unicode; rename it"))?;
    let list = |vector: Vec3| format!("[{}, {}, {}]", vector.x, vector.y, vector.z);
    let mut text = String::from("version = 1\n");
    if scene.shading == Shading::Lambert {
        text += "shading = \"lambert\"\n";
    }
    text += &format!("\n[[model]]\npath = {}\n", toml::Value::from(name));
    if blend::is_blend(source) {
        return Ok(text);
    }
    // Spelt out, so that an edit of a scale starts from what is shown.
    text.extend(emission_scale.map(|scale| format!("emission_scale = {scale}\n")));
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
    if built_in_name(source).is_none() && scene.lights == [finish::day_sun()] {
        let sun = &scene.lights[0];
        let lux = sun.intensity.max_element();
        text += "\n[[light]]\nname = \"sun\"\ntype = \"directional\"\n";
        text += &format!("direction = {}\n", list(finish::DAY_SUN_DIRECTION));
        text += &format!("intensity = {lux}\ncolor = {}\n", list(sun.intensity / lux));
    }
    Ok(text)
}
