//! Has Blender convert a `.blend` into a scene file, and caches the result. The converter is the Python in `blender/`.

mod process;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::source_files::{FileRole, Files};
use super::{Result, input};
use crate::Cache;

static PACKAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/blender/conelight");
const LAUNCHER: &str = include_str!("../../../blender/run.py");

const MAX_BLEND_BYTES: u64 = 8 << 30;
/// How a `.blend` starts: plain, or compressed with gzip or Zstandard.
const MAGICS: [&[u8]; 3] = [b"BLENDER", b"\x1f\x8b", b"\x28\xb5\x2f\xfd"];

/// The Blender that opens `.blend` files, and the cache that keeps what it makes of them.
///
/// The default is the installed one, with no cache.
#[derive(Clone, Debug)]
pub struct Blender {
    program: Option<PathBuf>,
    cache: Cache,
    patience: Duration,
}

impl Default for Blender {
    fn default() -> Self {
        Self { program: None, cache: Cache::none(), patience: Duration::from_secs(120) }
    }
}

/// A `.blend` as a scene file, in a folder that goes with this.
pub(super) struct Converted {
    folder: TempDir,
    /// What could not be carried over.
    pub losses: Vec<String>,
}

impl Converted {
    pub fn scene_file(&self) -> PathBuf {
        self.folder.path().join("scene.toml")
    }
}

/// The converter's `result.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outcome {
    error: Option<String>,
    sources: Vec<PathBuf>,
    losses: Vec<String>,
}

/// The first line of a cache entry. The bytes of its files follow.
#[derive(Deserialize, Serialize)]
struct Header {
    /// The libraries and images that the `.blend` names, each with its stamp.
    sources: BTreeMap<PathBuf, String>,
    losses: Vec<String>,
    lengths: Vec<(String, usize)>,
}

impl Blender {
    /// The one that `CONELIGHT_BLENDER` names, or else the installed one, with [`Cache::user`].
    /// `CONELIGHT_BLENDER_TIMEOUT` gives its [patience](Self::with_patience) in seconds.
    pub fn user() -> Self {
        let program =
            std::env::var_os("CONELIGHT_BLENDER").filter(|name| !name.is_empty()).map(PathBuf::from);
        let seconds = std::env::var("CONELIGHT_BLENDER_TIMEOUT").ok().and_then(|text| text.parse().ok());
        let patience = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self { program, cache: Cache::user(), patience: patience.unwrap_or(Self::default().patience) }
    }

    /// Blender's executable, or a Python that has `bpy`.
    pub fn at(program: impl Into<PathBuf>) -> Self {
        Self { program: Some(program.into()), ..Self::default() }
    }

    /// The same, keeping its results in a cache.
    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache, ..self }
    }

    /// The same, stopped once a single step takes this long. The default is two minutes.
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// The files of the add-on for Blender, by their paths in its package.
    pub fn addon_files() -> Vec<(&'static Path, &'static [u8])> {
        let (mut files, mut folders) = (Vec::new(), vec![&PACKAGE]);
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            let sources =
                folder.files().filter(|file| matches!(&*input::extension(file.path()), "py" | "toml"));
            files.extend(sources.map(|file| (file.path(), file.contents())));
        }
        files.sort();
        files
    }

    /// Notes the `.blend`, and all files that it names.
    pub(super) fn convert(&self, blend: &Path, files: &Files) -> Result<Converted> {
        files.note(blend, FileRole::Model);
        let content = content_hash(blend)?;
        let blend = std::path::absolute(blend).map_err(|cause| cause.to_string())?;
        let program = process::find(self.program.as_deref())?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{content} {blend:?} {:?} {LAUNCHER}", super::Stamp::of(&program)).as_bytes());
        Self::addon_files().iter().for_each(|(_, bytes)| _ = hasher.update(bytes));
        let key = format!("blend/{}", hasher.finalize());

        let stamp = |path: &Path| format!("{:?}", files.note(path, FileRole::Linked));
        let no_room = |cause| format!("cannot write its conversion to the temporary folder: {cause}");
        let folder = temporary_folder().map_err(no_room)?;
        if let Some((header, bytes)) = self.cache.get(&key).as_deref().and_then(split_entry)
            && header.sources.iter().all(|(path, known)| stamp(path) == *known)
            && unpack(&header, bytes, folder.path()).is_some()
        {
            return Ok(Converted { folder, losses: header.losses });
        }
        let scripts = write_scripts().map_err(no_room)?;
        let said =
            process::run(&program, &scripts.path().join("run.py"), &blend, folder.path(), self.patience)?;
        let outcome: Outcome =
            serde_json::from_slice(&said).map_err(|cause| format!("Blender failed: {cause}"))?;
        if let Some(error) = outcome.error {
            return Err(format!("Blender cannot convert it: {}", printable(&error)));
        }
        let sources = outcome.sources.iter().map(|path| (path.clone(), stamp(path))).collect();
        let losses = Vec::from_iter(outcome.losses.iter().map(|loss| printable(loss)));
        // One that was saved again meanwhile may have been read in either state.
        if content_hash(&blend) == Ok(content) {
            let header = Header { sources, losses: losses.clone(), lengths: Vec::new() };
            pack(header, folder.path()).inspect(|entry| self.cache.put(&key, entry));
        }
        Ok(Converted { folder, losses })
    }
}

fn content_hash(blend: &Path) -> Result<blake3::Hash> {
    let bytes = input::read(blend, MAX_BLEND_BYTES)?;
    let is_blend = MAGICS.iter().any(|magic| bytes.starts_with(magic));
    is_blend.then(|| blake3::hash(&bytes)).ok_or_else(|| "it is damaged, or is no Blender file".into())
}

fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn temporary_folder() -> std::io::Result<TempDir> {
    tempfile::Builder::new().prefix("conelight-").tempdir()
}

fn write_scripts() -> std::io::Result<TempDir> {
    let folder = temporary_folder()?;
    for (path, bytes) in Blender::addon_files() {
        let path = folder.path().join("conelight").join(path);
        std::fs::create_dir_all(input::folder(&path))?;
        std::fs::write(path, bytes)?;
    }
    std::fs::write(folder.path().join("run.py"), LAUNCHER).map(|()| folder)
}

fn pack(mut header: Header, folder: &Path) -> Option<Vec<u8>> {
    let mut contents = Vec::new();
    for file in folder.read_dir().ok()? {
        let file = file.ok()?;
        let bytes = std::fs::read(file.path()).ok()?;
        header.lengths.push((file.file_name().into_string().ok()?, bytes.len()));
        contents.push(bytes);
    }
    contents.insert(0, (serde_json::to_string(&header).ok()? + "\n").into_bytes());
    Some(contents.concat())
}

fn split_entry(entry: &[u8]) -> Option<(Header, &[u8])> {
    let (line, bytes) = entry.split_at(entry.iter().position(|&byte| byte == b'\n')? + 1);
    Some((serde_json::from_slice(line).ok()?, bytes))
}

fn unpack(header: &Header, mut bytes: &[u8], folder: &Path) -> Option<()> {
    header.lengths.iter().try_for_each(|(name, length)| {
        std::fs::write(folder.join(Path::new(name).file_name()?), bytes.split_off(..*length)?).ok()
    })
}
