//! The rendering techniques, each a few passes of the frame graph.

pub mod camera;
pub mod gbuffer;
pub mod geometry;
pub mod gi;
pub mod movables;
pub mod post;
pub mod shade;
pub mod shadows;
pub mod transparency;

use include_dir::{Dir, include_dir};

use crate::gpu::ShaderSources;
use crate::{Cache, Output};

/// What one frame did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// Draw calls, shadow maps included.
    pub draws: u64,
    /// Triangles in those calls.
    pub triangles: u64,
    /// Chunks of the mesh that were uploaded.
    pub chunks_streamed: u64,
    /// Movable objects whose pose has changed.
    pub objects_moved: u64,
    /// Lights that may reach something on the screen.
    pub lights: u64,
    /// Cascades and lamp faces that were drawn again.
    pub shadow_maps: u64,
    /// Those in which only the movable objects were.
    pub shadow_patches: u64,
    /// Cells written because they scrolled in.
    pub voxels_scattered: u64,
    /// Cells rewritten because a movable object entered or left them.
    pub voxels_moved: u64,
    /// Surface elements that were lit from the lights.
    pub voxels_lit: u64,
    /// Surface elements that had their turn to trace a cone.
    pub voxels_relit: u64,
    /// Surface elements that were filtered from a finer level.
    pub voxels_filtered: u64,
}

/// The GLSL that the binary carries, and `shared.glsl`, which declares what Rust shares with it.
///
/// Files in the folder that `CONELIGHT_SHADERS` names take their place, so a shader can be changed without a build.
pub fn shader_sources(cache: &Cache) -> ShaderSources {
    static SHADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/shaders");
    let edited = std::env::var_os("CONELIGHT_SHADERS").map(std::path::PathBuf::from);
    let mut files = vec![("shared.glsl".to_string(), shared_glsl())];
    let mut folders = vec![&SHADERS];
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let text =
                edited.as_ref().and_then(|edited| std::fs::read_to_string(edited.join(file.path())).ok());
            let path = file.path().to_string_lossy().replace('\\', "/");
            files.push((path, text.unwrap_or_else(|| String::from_utf8_lossy(file.contents()).into())));
        }
    }
    ShaderSources::new(files, cache.clone())
}

fn shared_glsl() -> String {
    let outputs = <Output as clap::ValueEnum>::value_variants().iter().map(|&output| {
        format!("#define OUTPUT_{} {}\n", format!("{output:?}").to_uppercase(), output as u32)
    });
    let parts = [
        camera::glsl(),
        gbuffer::glsl(),
        movables::glsl(),
        shadows::glsl(),
        shade::glsl(),
        gi::glsl(),
        post::glsl(),
    ];
    outputs.chain(parts).collect()
}
