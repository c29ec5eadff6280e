//! What the `conelight` viewer needs beyond the library's promised interface. Any release may change it.

pub use crate::bake::{Pick, Solids, reference_until};
pub use crate::passes::overlay::{Overlay, OverlayMesh};
pub use crate::scene::input::read_text;
pub use crate::scene::motion::FLASHLIGHT;
pub use crate::scene::particles::MAX_CURVE_KEYS;
pub use crate::scene::{DAY_KEYS, ModelLight, Opened, SceneLoader, Stamp};
pub use crate::settings::{Values, name_of};

/// That of the scene's day, which a list of skies may have given.
pub fn latitude_deg(scene: &crate::Scene) -> Option<f64> {
    scene.day.as_ref().map(|day| day.site.latitude_deg)
}
