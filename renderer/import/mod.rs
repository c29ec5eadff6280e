//! Makes scenes from files: the scene file, glTF, OBJ, images and skies.

mod assets;
mod crowd_clips;
mod finish;
mod gltf;
mod guard;
mod ies;
mod image_file;
pub(crate) mod input;
mod limits;
mod loader;
mod models;
mod obj;
mod scene_file;
mod sky_bake;
mod sky_files;
mod source_files;
mod textures;

pub use guard::is_catching_panics;
pub use input::read_text;
pub use loader::{Opened, SceneLoader};
pub use scene_file::ModelLight;
pub use source_files::{FileRole, SourceFile, Stamp};

/// An error gives its cause, and the caller adds the file.
type Result<T, E = String> = std::result::Result<T, E>;

/// For a surface with no material or a missing texture. glTF's own default is a white metal, which would
/// leave such a level with no diffuse bounce at all.
const NEUTRAL_ALBEDO: f32 = 0.6;
pub(crate) use textures::bc7_of_basis;
