//! The files that a scene is made from: what each is to it, and whether it has changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::{Result, input};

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

/// What a file is to a scene. It prints as it would follow "it is".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileRole {
    /// The scene file itself.
    Scene,
    /// A glTF, FBX or OBJ file, that of a crowd too.
    Model,
    /// A glTF's.
    Buffer,
    /// A library, an image or another file that a `.blend` names.
    Linked,
    /// An MTL file.
    MaterialLibrary,
    /// Of a material, a decal or particles.
    Texture,
    /// A map, a face of one, or a mask.
    Sky,
    /// An IES file.
    Profile,
    /// What `set` in `[sky]` names.
    SkyList,
    /// What `bake` names.
    Bake,
}

impl std::fmt::Display for FileRole {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Scene => "the scene file",
            Self::Model => "a model of the scene",
            Self::Buffer => "a buffer of the scene",
            Self::Linked => "a file that the scene's .blend uses",
            Self::MaterialLibrary => "a material library of the scene",
            Self::Texture => "a texture of the scene",
            Self::Sky => "a sky of the scene",
            Self::Profile => "a lamp's profile in the scene",
            Self::SkyList => "the scene's list of skies",
            Self::Bake => "the scene's bake",
        })
    }
}

/// A file that a scene names, or a place where one was looked for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceFile {
    /// As it was before it was read.
    pub stamp: Stamp,
    /// What it is to the scene.
    pub role: FileRole,
}

impl SourceFile {
    /// It need not exist.
    pub fn path(&self) -> &Path {
        &self.stamp.path
    }
}

/// The files that an importer has read or looked for.
#[derive(Clone, Default)]
pub struct Files(Arc<Mutex<BTreeMap<PathBuf, SourceFile>>>);

impl Files {
    /// Returns the stamp that the file had when it was first noted.
    pub fn note(&self, path: &Path, role: FileRole) -> Stamp {
        self.lock()
            .entry(path.into())
            .or_insert_with(|| SourceFile { stamp: Stamp::of(path), role })
            .stamp
            .clone()
    }

    /// Looks for each name in each folder. Every place that it tries is noted, so that a file which turns up
    /// later is noticed.
    pub fn find(&self, folders: &[&Path], names: &[&str], role: FileRole) -> Result<Option<PathBuf>> {
        let mut refusal = None;
        for name in names.chunk_by(PartialEq::eq).map(|run| run[0]).filter(|name| !name.is_empty()) {
            for folder in folders {
                match input::locate(folder, name) {
                    Ok(path) => {
                        self.note(&path, role);
                        if path.exists() && !path.is_dir() {
                            return Ok(Some(path));
                        }
                    }
                    // What lay on its author's file server may have been copied along with the model.
                    Err(cause) => refusal = refusal.or(Some(cause)),
                }
            }
        }
        refusal.map_or(Ok(None), Err)
    }

    pub fn add(&self, files: Vec<SourceFile>) {
        files.into_iter().for_each(|file| _ = self.lock().entry(file.path().into()).or_insert(file));
    }

    pub fn all(&self) -> Vec<SourceFile> {
        self.lock().values().cloned().collect()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<PathBuf, SourceFile>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
