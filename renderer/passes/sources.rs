//! The GLSL of all passes: what the binary carries, or what a folder holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::{ambience, camera, crowds, decals, finishes, gi, movables, particles, post, shade, shadows};
use crate::gpu::ShaderSources;
use crate::{Cache, Error, Output, Result};

const FOLDER_VARIABLE: &str = "CONELIGHT_SHADERS";

/// The folder that `CONELIGHT_SHADERS` names, or else that of the checkout which this was built from.
pub fn shader_folder() -> Option<PathBuf> {
    let checkout = || Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders");
    Some(std::env::var_os(FOLDER_VARIABLE).map_or_else(checkout, PathBuf::from))
        .filter(|folder| folder.is_dir())
}

/// The shaders that a renderer starts with. Only `CONELIGHT_SHADERS` replaces the binary's own.
pub fn first_sources(cache: &Cache) -> Result<ShaderSources> {
    shader_sources(std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from).as_deref(), cache)
}

/// Files in `edited` take the place of the binary's. `shared.glsl` declares what Rust shares with them.
pub fn shader_sources(edited: Option<&Path>, cache: &Cache) -> Result<ShaderSources> {
    static SHADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/shaders");
    let name = |path: &Path| path.to_string_lossy().replace('\\', "/");
    let (mut files, mut folders) = (BTreeMap::new(), vec![&SHADERS]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        files.extend(
            folder.files().map(|file| (name(file.path()), String::from_utf8_lossy(file.contents()).into())),
        );
        // Listing the folder finds the files that are new, too.
        let Some(Ok(entries)) = edited.map(|edited| edited.join(folder.path()).read_dir()) else { continue };
        let is_glsl = |path: &PathBuf| {
            path.extension()
                .is_some_and(|kind| ["glsl", "comp", "vert", "frag"].iter().any(|glsl| kind == *glsl))
        };
        for path in entries.flatten().map(|entry| entry.path()).filter(is_glsl).filter(|path| path.is_file())
        {
            let text = std::fs::read_to_string(&path).map_err(|cause| Error::file(&path, cause))?;
            files.insert(name(&folder.path().join(path.file_name().unwrap_or_default())), text);
        }
    }
    files.insert("shared.glsl".into(), shared_glsl());
    Ok(ShaderSources::new(files, cache.clone()))
}

fn shared_glsl() -> String {
    let outputs = <Output as clap::ValueEnum>::value_variants().iter().map(|&output| {
        format!("#define OUTPUT_{} {}\n", format!("{output:?}").to_uppercase(), output as u32)
    });
    let parts = [
        camera::glsl(),
        finishes::glsl(),
        movables::glsl(),
        shadows::glsl(),
        shade::glsl(),
        ambience::glsl(),
        gi::glsl(),
        post::glsl(),
        super::sky::glsl(),
        decals::glsl(),
        particles::glsl(),
        crowds::glsl(),
    ];
    outputs.chain(parts).collect()
}
