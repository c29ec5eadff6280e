//! Loads a model by its kind of file, or generates a built-in scene.

use std::path::Path;

use super::gltf::{self, Playing, Selection};
use super::input::extension;
use super::source_files::{FileRole, Files};
use super::{fbx, obj};
use crate::error::unknown;
use crate::scene::{SceneBuilder, Shading};
use crate::{Error, Result, scenes};

/// `source` as text, if it names a built-in scene.
pub fn built_in_name(source: &Path) -> Option<&str> {
    let text = source.to_str()?;
    let name = text.split_once(':').map_or(text, |(name, _)| name);
    scenes::NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)).then_some(text)
}

/// Loads only those textures that `shading` reads.
pub fn load(path: &Path, shading: Shading, selection: Selection, files: &Files) -> Result<SceneBuilder> {
    if let Some(name) = built_in_name(path) {
        return scenes::generate(name);
    }
    files.note(path, FileRole::Model);
    match &*extension(path) {
        "gltf" | "glb" => gltf::load(path, shading, selection, files),
        "fbx" => only_playing(selection).and_then(|playing| fbx::load(path, shading, playing, files)),
        "obj" => only_playing(selection).and_then(|playing| match playing {
            Playing::Preferring(name) => Err(unknown("animation", name, [])),
            _ => obj::load(path, shading, files),
        }),
        _ if !path.exists() => Err("there is no such file".into()),
        _ if path.is_dir() => Err("it is a folder; name the scene file or model in it".into()),
        "toml" => Err("a scene file cannot be the model of another".into()),
        "mtl" => Err("it holds only materials; name the .obj file that uses it".into()),
        _ => Err("this kind of file is not read; export it as glTF 2.0 (.glb or .gltf), FBX or OBJ".into()),
    }
    .map_err(|cause: String| Error::file(path, cause))
}

/// For a format that has neither scenes nor variants.
fn only_playing(selection: Selection<'_>) -> super::Result<Playing<'_>> {
    match selection {
        Selection { scene: Some(name), .. } => Err(unknown("scene", name, [])),
        Selection { variant: Some(name), .. } => Err(unknown("variant", name, [])),
        Selection { playing, .. } => Ok(playing),
    }
}
