//! The built-in scenes, generated when they are opened.

mod cornell;
mod courtyard;
mod gallery;
mod kit;
mod options;
mod spheres;
#[cfg(test)]
mod tests;
mod tower;

use crate::scene::SceneBuilder;
use crate::{Error, Result};
pub use kit::noise;
use tower::Tower;

/// The first is the default.
pub const NAMES: &[&str] = &["gallery", "cornell", "spheres", "tower", "courtyard"];

/// Generates `name`, or `name:option=value,...`.
pub fn generate(source: &str) -> Result<SceneBuilder> {
    let lowercase = source.to_lowercase();
    match lowercase.split_once(':').unwrap_or((&lowercase, "")) {
        ("gallery", "") => Ok(gallery::generate()),
        ("cornell", "") => Ok(cornell::generate()),
        ("spheres", "") => Ok(spheres::generate()),
        ("tower", options) => {
            Ok(Tower::parse(options).map_err(|cause| Error::file(source, cause))?.generate())
        }
        ("courtyard", options) => courtyard::generate(options).map_err(|cause| Error::file(source, cause)),
        (name, _) => Err(Error::file(source, format!("`{name}` takes no options"))),
    }
}
