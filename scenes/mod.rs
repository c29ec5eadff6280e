//! The built-in scenes, generated when they are opened. They use the public API alone.

mod cornell;
mod courtyard;
mod gallery;
mod kit;
mod loft;
mod options;
mod spheres;
mod tower;

use conelight::{Error, Result, SceneBuilder};
use tower::Tower;

/// The first is the default.
pub const NAMES: &[&str] = &["gallery", "cornell", "spheres", "tower", "courtyard", "loft"];

/// Generates `name`, or `name:option=value,...`.
pub fn generate(source: &str) -> Result<SceneBuilder> {
    let lowercase = source.to_lowercase();
    match lowercase.split_once(':').unwrap_or((&lowercase, "")) {
        ("gallery", "") => Ok(gallery::generate()),
        ("cornell", "") => Ok(cornell::generate()),
        ("spheres", "") => Ok(spheres::generate()),
        ("loft", "") => Ok(loft::generate()),
        ("tower", options) => Tower::parse(options).and_then(|tower| tower.generate()),
        ("courtyard", options) => courtyard::generate(options),
        (name, _) => Err(Error::Input(format!("`{name}` takes no options"))),
    }
    .map_err(|cause| Error::file(source, cause))
}
