//! The GLSL of all passes: what the binary carries, or what a folder holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::{ambience, crowds, materials, mirrors, movables, shadows, sky};
use crate::gi;
use crate::gpu::{SHARED_GLSL, ShaderSources};
use crate::import::read_text;
use crate::{Cache, Error, Output, Result};

/// Of a shader's path. It ends the search in a folder that links to itself.
const MAX_DEPTH: usize = 4;
const MAX_SHADER_BYTES: u64 = 16 << 20;

/// That of the checkout which this was built from, if it is still there.
pub fn checkout_shaders() -> Option<PathBuf> {
    Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders")).filter(|it| it.is_dir())
}

/// Files in `edited` take the place of the binary's. `shared.glsl` declares what Rust shares with them.
pub fn shader_sources(edited: Option<&Path>, cache: &Cache) -> Result<ShaderSources> {
    static SHADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/shaders");
    let (mut files, mut folders) = (BTreeMap::new(), vec![&SHADERS]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        files.extend(
            folder.files().map(|file| (name(file.path()), String::from_utf8_lossy(file.contents()).into())),
        );
    }
    if let Some(folder) = edited {
        let edits = read_folder(folder)?;
        if !edits.keys().any(|name| files.contains_key(name)) {
            return Err(Error::file(folder, "it holds none of the shaders, such as `gi/trace.comp`"));
        }
        files.extend(edits);
    }
    files.insert(SHARED_GLSL.into(), shared_glsl());
    Ok(ShaderSources::new(files, cache.clone()))
}

fn name(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// The GLSL in a folder and its subfolders, but for hidden files such as editors leave.
fn read_folder(root: &Path) -> Result<BTreeMap<String, String>> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        let unreadable = |cause| Error::file(root.join(&folder).components().as_path(), cause);
        for entry in root.join(&folder).read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (path, relative) = (entry.path(), folder.join(entry.file_name()));
            let name = name(&relative);
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if path.is_dir() {
                folders.extend((relative.components().count() < MAX_DEPTH).then_some(relative));
            } else if [".glsl", ".comp", ".vert", ".frag"].iter().any(|extension| name.ends_with(extension)) {
                files.insert(name, read_text(&path, MAX_SHADER_BYTES)?);
            }
        }
    }
    Ok(files)
}

/// What the includes of several passes need. A pass brings its own declarations as `Glsl`.
fn shared_glsl() -> String {
    let outputs = <Output as crate::Choice>::ALL.iter().map(|&output| {
        format!("#define OUTPUT_{} {}\n", format!("{output:?}").to_uppercase(), output as u32)
    });
    let parts = [
        gi::glsl(),
        materials::glsl(),
        mirrors::glsl(),
        movables::glsl(),
        crowds::glsl(),
        shadows::glsl(),
        ambience::glsl(),
        sky::glsl(),
    ];
    outputs.chain(parts).collect()
}
