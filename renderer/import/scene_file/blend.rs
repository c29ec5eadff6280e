//! A `.blend`, which Blender turns into a scene file of its own.

use std::path::Path;

use toml::{Table, Value};

use super::context::Context;
use super::{SceneFile, reader};
use crate::Error;
use crate::import::assets::Assets;
use crate::import::blender::Converted;
use crate::import::gltf::{Playing, Selection};
use crate::import::{Result, input};
use crate::scene::{SceneBuilder, Shading};

pub fn is_blend(path: &Path) -> bool {
    input::extension(path) == "blend"
}

/// With its world as the sky.
pub fn load(
    path: &Path,
    shading: Shading,
    selection: Selection,
    assets: &mut Assets,
) -> crate::Result<SceneBuilder> {
    if selection.scene.or(selection.variant).is_some() || matches!(selection.playing, Playing::Preferring(_))
    {
        return Err(Error::file(path, "a .blend takes no `scene` or `variant`, and no `animation` by name"));
    }
    let blender = assets.blender.clone();
    assets.model_made_by(path, format!("{shading:?} {selection:?}"), |files| {
        let converted = blender.convert(path, files);
        converted
            .and_then(|it| read(&it, shading, selection.playing))
            .map_err(|cause| Error::file(path, cause))
    })
}

fn read(converted: &Converted, shading: Shading, playing: Playing) -> Result<SceneBuilder> {
    let path = converted.scene_file();
    let mut table: Table = reader::read_text(&path)?.parse().map_err(|cause| format!("{cause}"))?;
    if shading == Shading::Lambert {
        table.insert("shading".into(), "lambert".into());
    }
    if let Some(model) =
        table.get_mut("model").and_then(|models| models.get_mut(0)).and_then(Value::as_table_mut)
    {
        model.insert("animation".into(), (playing != Playing::None).into());
    }
    let mut to = Context {
        scene: SceneBuilder::default(),
        folder: input::folder(&path),
        assets: &mut Assets::default(),
    };
    let added =
        reader::read(&table.to_string(), SceneFile::keys()).and_then(|file| super::add(&file, &mut to));
    added.map_err(|cause| format!("as Blender has converted it, {cause}"))?;
    let mut losses = converted.losses.clone();
    losses.extend(to.scene.warnings.drain(..).map(|warning| warning.replace("model.glb: ", "")));
    if !losses.is_empty() {
        to.scene.warn(format!("not all of it is as Cycles shows it: {}", losses.join("; ")));
    }
    Ok(to.scene)
}
