//! What the `conelight` command needs beyond the library's promised interface. Any release may change it.

pub use crate::files::FileIdentity;
pub use crate::passes::overlay::{Overlay, OverlayMesh};
pub use crate::scene::input::read_text;
pub use crate::scene::motion::FLASHLIGHT;
pub use crate::scene::particles::MAX_CURVE_KEYS;
pub use crate::scene::{
    DAY_KEYS, FileRole, ModelLight, Opened, SceneLoader, SourceFile, Stamp, open_with_files,
};
pub use crate::settings::{Values, name_of};
pub use crate::trace::{Pick, Solids, reference_until};

/// The files that [`crate::Scene::bake_skies`] writes into `folder`.
pub fn baked_sky_files(scene: &crate::Scene, folder: &std::path::Path) -> Vec<std::path::PathBuf> {
    scene.baked_sky_files(folder)
}

/// That of the scene's day, which a list of skies may have given.
pub fn latitude_deg(scene: &crate::Scene) -> Option<f64> {
    scene.day.as_ref().map(|day| day.site.latitude_deg)
}
