//! The built-in scenes, generated when they are opened.

mod cornell;

use crate::scene::SceneBuilder;
use crate::{Error, Result};

/// The first is the default.
pub const NAMES: &[&str] = &["cornell"];

/// Generates `name`, or `name:option=value,...`.
pub fn generate(source: &str) -> Result<SceneBuilder> {
    let lowercase = source.to_lowercase();
    match lowercase.split_once(':').unwrap_or((&lowercase, "")) {
        ("cornell", "") => Ok(cornell::generate()),
        (name, _) => Err(Error::file(source, format!("`{name}` takes no options"))),
    }
}
