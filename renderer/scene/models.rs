//! Loads the models that a scene names, and keeps them until their files change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::gltf::Choice;
use super::open::{built_in_name, load_model};
use super::pictures::Pictures;
use super::sky::SkyFiles;
use super::{SceneBuilder, Shading, Texture, built_in, limits};
use crate::{Error, Result};

/// Tells one version of a file from another, and from there being none.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    path: PathBuf,
    length_and_time: Option<(u64, SystemTime)>,
}

impl Stamp {
    /// Take it before reading the file, so that a write during the read counts as a change.
    pub fn of(path: &Path) -> Self {
        let found = std::fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
        Self { path: path.into(), length_and_time: found.ok() }
    }

    /// The stamp that the file has now.
    pub fn renewed(&self) -> Self {
        Self::of(&self.path)
    }
}

/// The files that an importer has read or looked for.
#[derive(Clone, Default)]
pub struct Files(Arc<Mutex<BTreeMap<PathBuf, Stamp>>>);

impl Files {
    pub fn note(&self, path: &Path) {
        let mut stamps = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        stamps.entry(path.into()).or_insert_with(|| Stamp::of(path));
    }

    fn stamps(&self) -> Vec<Stamp> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }
}

struct Kept {
    request: String,
    files: Vec<Stamp>,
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
    pub files: Vec<Stamp>,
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
        let file = Stamp::of(path);
        self.files.push(file.clone());
        if !path.exists() {
            self.warnings.push(format!("image `{}` is missing; a plain one stands in", path.display()));
            return Ok(None);
        }
        self.pictures.get(path, file, srgb).map(Some)
    }

    /// Notes files that the scene depends on, and returns their stamps.
    pub fn watch(&mut self, paths: &[PathBuf]) -> Vec<Stamp> {
        let stamps: Vec<_> = paths.iter().map(|path| Stamp::of(path)).collect();
        self.files.extend_from_slice(&stamps);
        stamps
    }

    /// A model file or a built-in scene.
    pub fn get(&mut self, source: &Path, shading: Shading, choice: Choice) -> Result<SceneBuilder> {
        let built_in = built_in_name(source);
        let request = built_in.map_or_else(|| format!("{source:?} {shading:?} {choice:?}"), String::from);
        let is_fresh = |kept: &Kept| kept.is_used || kept.files.iter().all(|at| at.renewed() == *at);
        self.kept.retain(|kept| kept.request != request || is_fresh(kept));
        if let Some(kept) = self.kept.iter_mut().find(|kept| kept.request == request) {
            if !std::mem::replace(&mut kept.is_used, true) {
                self.files.extend_from_slice(&kept.files);
            }
            return Ok(kept.model.clone());
        }
        let files = Files::default();
        let model = built_in.map_or_else(|| load_model(source, shading, choice, &files), built_in::generate);
        self.files.extend(files.stamps());
        let model = model?;
        self.kept.push(Kept { request, files: files.stamps(), model: model.clone(), is_used: true });
        let textures = self.kept.iter().filter(|kept| kept.is_used).flat_map(|kept| &kept.model.textures);
        limits::check_texture_bytes(textures.map(|texture| 4 * texture.mips[0].len() as u64).sum())
            .map_err(|cause| Error::file(source, format!("with the models before it, {cause}")))?;
        Ok(model)
    }
}
