//! The scene file. Each kind of entry is declared in its own module, beside the code that adds it to a scene.

mod art;
mod backslashes;
pub(super) mod blend;
mod cameras;
mod context;
mod crowds;
mod decals;
mod lights;
mod model_lights;
mod models;
mod objects;
mod particles;
mod reader;
mod sky;

use std::path::Path;

use super::Result;
use super::assets::Assets;
use super::limits::{self, MAX_ENTRIES, MAX_LIGHTS, MAX_VOLUMES};
use crate::Error;
use crate::scene::decals::MAX_DECALS;
use crate::scene::{SceneBuilder, SettingOverride, Shading, crowds::MAX_LOOKS};
use crate::schema::declare;
use context::Context;
pub use model_lights::ModelLight;
use reader::At;
pub use reader::read_text;

declare! {
    pub struct SceneFile {
        /// The format's.
        "version" _version: u32, Whole(1..=1, 1), absence: RequiredIf("");
        /// `pbr` is Lambert plus GGX, with normal maps. `lambert` keeps only base colour, vertex normals and emission.
        "shading" shading: Shading = Shading::Pbr, Choice(Shading::NAMES);
        /// A file from `conelight bake -o`, to ship with the scene.
        "bake" bake: Option<String>, Text;
        /// Geometry, with its own lights, cameras and animations.
        "model" models: Vec<At<models::ModelEntry>>, List(&Table(models::ModelEntry::keys), MAX_ENTRIES);
        /// One colour, a map or a day. Without it the sky is the world of the first `.blend`, or else black.
        "sky" sky: Option<At<sky::SkyEntry>>, Table(sky::SkyEntry::keys);
        /// A lamp or a sun.
        "light" lights: Vec<At<lights::LightEntry>>, List(&Table(lights::LightEntry::keys), MAX_ENTRIES);
        /// Changes a light that came with a model.
        "model_light" model_lights: Vec<At<model_lights::ModelLightEntry>>,
            List(&Table(model_lights::ModelLightEntry::keys), MAX_LIGHTS);
        /// Makes a node movable.
        "object" objects: Vec<At<objects::ObjectEntry>>, List(&Table(objects::ObjectEntry::keys), MAX_ENTRIES);
        /// Hangs a node on a hinge.
        "door" doors: Vec<At<objects::DoorEntry>>, List(&Table(objects::DoorEntry::keys), MAX_ENTRIES);
        /// A region that darkens, tints or adds indirect light.
        "volume" volumes: Vec<At<art::VolumeEntry>>, List(&Table(art::VolumeEntry::keys), MAX_VOLUMES);
        /// Changes the models' materials of one name.
        "material" materials: Vec<At<art::MaterialEntry>>, List(&Table(art::MaterialEntry::keys), MAX_ENTRIES);
        /// Projects paint onto surfaces.
        "decal" decals: Vec<At<decals::DecalEntry>>, List(&Table(decals::DecalEntry::keys), MAX_DECALS);
        /// Makes particles.
        "emitter" emitters: Vec<At<particles::EmitterEntry>>, List(&Table(particles::EmitterEntry::keys), MAX_ENTRIES);
        /// Groups emitters, decals and lights.
        "effect" effects: Vec<At<particles::EffectEntry>>, List(&Table(particles::EffectEntry::keys), MAX_ENTRIES);
        /// Many copies of an animated model.
        "crowd" crowds: Vec<At<crowds::CrowdEntry>>, List(&Table(crowds::CrowdEntry::keys), MAX_LOOKS);
        /// A still view.
        "camera" cameras: Vec<At<cameras::CameraEntry>>, List(&Table(cameras::CameraEntry::keys), MAX_ENTRIES);
        /// A view that moves through keys.
        "path" paths: Vec<At<cameras::PathEntry>>, List(&Table(cameras::PathEntry::keys), MAX_ENTRIES);
        /// The keys and values of `--set`, dotted or nested.
        "settings" settings: Vec<SettingOverride>, Settings;
    }
}

/// Reads `text` as if it were in the file at `path`.
pub fn load(path: &Path, text: &str, assets: &mut Assets) -> crate::Result<(SceneBuilder, Vec<ModelLight>)> {
    let mut to = Context { scene: SceneBuilder::default(), folder: super::input::folder(path), assets };
    let added = reader::read(text, SceneFile::keys()).and_then(|file| add(&file, &mut to));
    Ok((to.scene, added.map_err(|cause| Error::file(path, cause))?))
}

fn add(file: &At<SceneFile>, to: &mut Context) -> Result<Vec<ModelLight>> {
    to.scene.shading(file.shading).settings.clone_from(&file.settings);
    to.scene.bake_file = file.bake.as_ref().map(|bake| to.locate(&file.at, "bake", bake)).transpose()?;
    file.sky.iter().try_for_each(|entry| sky::add(entry, to))?;
    let own_lamps = lights::add(&file.lights, to)?;
    cameras::add(&file.cameras, &file.paths, &mut to.scene)?;
    file.volumes.iter().try_for_each(|entry| art::add_volume(entry, &mut to.scene))?;
    // Models take the time, so what needs none of them has come first.
    let rescaled = file.materials.iter().filter(|entry| entry.at.has("emission"));
    models::add(&file.models, file.sky.is_some(), &Vec::from_iter(rescaled.map(|entry| &*entry.name)), to)?;
    lights::attach(&file.lights, own_lamps.start, &mut to.scene.draft)?;
    file.crowds.iter().try_for_each(|entry| crowds::add(entry, to))?;
    file.materials.iter().try_for_each(|entry| art::restyle(entry, &mut to.scene.materials))?;
    objects::add(&file.objects, &file.doors, &mut to.scene.draft)?;
    let model_lights = model_lights::change(&file.model_lights, own_lamps.end, &mut to.scene)?;
    file.decals.iter().try_for_each(|entry| decals::add(entry, to))?;
    particles::add(&file.emitters, &file.effects, to)?;
    to.assets.warnings.drain(..).for_each(|warning| to.scene.warn(warning));
    limits::LIGHTS.check(to.scene.light_count())?;
    cameras::connect_cues(&mut to.scene);
    Ok(model_lights)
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
        let (scene, _) = load(&path, text, &mut Assets::default()).unwrap();
        let settings: Vec<_> =
            scene.settings.iter().map(|entry| format!("{}={}", entry.key, entry.value)).collect();
        let expected =
            ["gi.levels=4", "gi.voxel_size=0.25", "post.bloom=false", "post.mode=manual", "post.tint=1,0.5"];
        assert_eq!(settings, expected);
        assert_eq!(scene.bake_file, Some(folder.path().join("out/level.bake")));
    }
}
