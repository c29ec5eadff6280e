//! Loads the models that a scene names, and keeps them until their files change.

use std::path::Path;

use super::gltf::Choice;
use super::open::{built_in_name, load_model};
use super::pictures::Pictures;
use super::sky::SkyFiles;
use super::source_files::Files;
use super::{FileRole, SceneBuilder, Shading, SourceFile, Stamp, Texture, built_in, limits};
use crate::{Error, Result};

struct Kept {
    request: String,
    files: Vec<SourceFile>,
    model: SceneBuilder,
    is_used: bool,
}

/// A model that is placed many times is read once.
#[derive(Default)]
pub struct Models {
    kept: Vec<Kept>,
    pub sky: SkyFiles,
    pictures: Pictures,
    pub crowds: super::crowds::Kept,
    /// What the models since [`Models::begin`] came from, those that failed included.
    pub files: Vec<SourceFile>,
    /// About pictures, since then.
    pub warnings: Vec<String>,
}

impl Models {
    /// Starts on a scene.
    pub fn begin(&mut self) {
        self.files.clear();
        self.warnings.clear();
        self.pictures.begin();
        self.kept.iter_mut().for_each(|kept| kept.is_used = false);
    }

    /// Drops the models that the scene has not asked for.
    pub fn end(&mut self) {
        self.kept.retain(|kept| kept.is_used);
        self.pictures.end();
        self.crowds.drop_unused();
    }

    /// A picture that no model holds. Its colours are `srgb`, or else linear data. One that is missing
    /// gives a warning and `None`.
    pub fn picture(&mut self, path: &Path, srgb: bool) -> std::result::Result<Option<Texture>, String> {
        let file = self.watch(path, FileRole::Texture);
        if !path.exists() {
            self.warnings.push(format!("image `{}` is missing; a plain one stands in", path.display()));
            return Ok(None);
        }
        self.pictures.get(path, file, srgb).map(Some)
    }

    /// Notes a file that the scene depends on, and returns its stamp.
    pub fn watch(&mut self, path: &Path, role: FileRole) -> Stamp {
        let file = SourceFile::new(path, role);
        self.files.push(file.clone());
        file.stamp
    }

    /// A model file or a built-in scene.
    pub fn get(&mut self, source: &Path, shading: Shading, choice: Choice) -> Result<SceneBuilder> {
        let built_in = built_in_name(source);
        let request = built_in.map_or_else(|| format!("{source:?} {shading:?} {choice:?}"), String::from);
        let is_fresh =
            |kept: &Kept| kept.is_used || kept.files.iter().all(|file| file.stamp.renewed() == file.stamp);
        self.kept.retain(|kept| kept.request != request || is_fresh(kept));
        if let Some(kept) = self.kept.iter_mut().find(|kept| kept.request == request) {
            if !std::mem::replace(&mut kept.is_used, true) {
                self.files.extend_from_slice(&kept.files);
            }
            return Ok(kept.model.clone());
        }
        let files = Files::default();
        let model = built_in.map_or_else(|| load_model(source, shading, choice, &files), built_in::generate);
        self.files.extend(files.all());
        let model = model?;
        self.kept.push(Kept { request, files: files.all(), model: model.clone(), is_used: true });
        let textures = self.kept.iter().filter(|kept| kept.is_used).flat_map(|kept| &kept.model.textures);
        limits::check_texture_bytes(textures.map(|texture| 4 * texture.mips[0].len() as u64).sum())
            .map_err(|cause| Error::file(source, format!("with the models before it, {cause}")))?;
        Ok(model)
    }
}
