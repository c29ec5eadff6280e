//! The scene file's decals.

use std::path::Path;

use super::value::{Result, Value};
use crate::scene::SceneBuilder;
use crate::scene::models::Models;

pub fn apply(_root: Value, _folder: &Path, _loaded: &mut Models, _scene: &mut SceneBuilder) -> Result<()> {
    Ok(())
}
