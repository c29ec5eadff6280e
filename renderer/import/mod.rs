//! Makes scenes from files: the scene file, glTF, FBX, OBJ, images and skies.

mod assets;
mod blender;
mod crowd_clips;
mod dds;
mod examples;
mod fbx;
mod finish;
mod gltf;
mod guard;
mod ies;
mod image_file;
pub(crate) mod input;
mod limits;
mod loader;
mod maps;
mod models;
mod node_camera;
mod obj;
mod scene_file;
mod sky_bake;
mod sky_files;
mod source_files;
mod texels;
mod textures;

pub use blender::Blender;
pub use guard::is_catching_panics;
pub use input::read_text;
pub use loader::{Opened, SceneLoader};
pub use scene_file::ModelLight;
pub use source_files::{FileRole, SourceFile, Stamp};
pub(crate) use textures::bc7_of_basis;

/// An error gives its cause, and the caller adds the file.
type Result<T, E = String> = std::result::Result<T, E>;

/// For a surface with no material or a missing texture. glTF's own default is a white metal, which would
/// leave such a level with no diffuse bounce at all.
const NEUTRAL_ALBEDO: f32 = 0.6;

/// A Blinn-Phong lobe of exponent n is as wide as a microfacet lobe with α² = 2 / (n + 2).
fn roughness_of_exponent(exponent: f32) -> f32 {
    (2.0 / (exponent + 2.0)).powf(0.25)
}
