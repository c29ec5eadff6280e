//! Loads the models that a scene names, and can keep them until their files change.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::gltf::Playing;
use super::open::{built_in_name, load_model};
use super::{SceneBuilder, Shading, built_in};
use crate::Result;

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
pub struct Files(Arc<Mutex<Vec<Stamp>>>);

impl Files {
    pub fn note(&self, path: &Path) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(Stamp::of(path));
    }

    fn stamps(&self) -> Vec<Stamp> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

struct Kept {
    request: String,
    files: Vec<Stamp>,
    model: SceneBuilder,
    is_used: bool,
}

/// By default it keeps nothing.
#[derive(Default)]
pub struct Models {
    kept: Option<Vec<Kept>>,
    /// What the models since [`Models::begin`] came from, those that failed included.
    pub files: Vec<Stamp>,
}

impl Models {
    pub fn keeping() -> Self {
        Self { kept: Some(Vec::new()), files: Vec::new() }
    }

    /// Starts on a scene.
    pub fn begin(&mut self) {
        self.files.clear();
        self.kept.iter_mut().flatten().for_each(|kept| kept.is_used = false);
    }

    /// Drops the models that the scene has not asked for.
    pub fn end(&mut self) {
        self.kept.iter_mut().for_each(|kept| kept.retain(|kept| kept.is_used));
    }

    /// A model file or a built-in scene.
    pub fn get(&mut self, source: &Path, shading: Shading, playing: Playing) -> Result<SceneBuilder> {
        let built_in = built_in_name(source);
        let request = built_in.map_or_else(|| format!("{source:?} {shading:?} {playing:?}"), String::from);
        if let Some(kept) = &mut self.kept {
            kept.retain(|kept| kept.request != request || kept.files.iter().all(|at| at.renewed() == *at));
            if let Some(kept) = kept.iter_mut().find(|kept| kept.request == request) {
                kept.is_used = true;
                self.files.extend_from_slice(&kept.files);
                return Ok(kept.model.clone());
            }
        }
        let files = Files::default();
        let model = built_in.map_or_else(|| load_model(source, shading, playing, &files), built_in::generate);
        self.files.extend(files.stamps());
        if let (Some(kept), Ok(model)) = (&mut self.kept, &model) {
            kept.push(Kept { request, files: files.stamps(), model: model.clone(), is_used: true });
        }
        model
    }
}
