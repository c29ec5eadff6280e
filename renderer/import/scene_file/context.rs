//! What the entries of a scene file are added to, and what several kinds of them share.

use std::path::{Path, PathBuf};

use glam::{DQuat, DVec3, EulerRot};

use super::reader::Lines;
use crate::import::assets::Assets;
use crate::import::{Result, input};
pub use crate::scene::Up;
use crate::scene::{SceneBuilder, Texture};

pub struct Context<'a> {
    pub scene: SceneBuilder,
    /// That of the scene file.
    pub folder: &'a Path,
    pub assets: &'a mut Assets,
}

impl Context<'_> {
    /// The file that an entry's `key` names.
    pub fn locate(&self, at: &Lines, key: &str, path: &str) -> Result<PathBuf> {
        input::locate(self.folder, path).map_err(|cause| at.error_in(key, cause))
    }

    /// The picture that an entry's `key` names, if it has that key and the file is there.
    pub fn picture(
        &mut self,
        at: &Lines,
        key: &str,
        path: &Option<String>,
        srgb: bool,
    ) -> Result<Option<Texture>> {
        let Some(path) = path else { return Ok(None) };
        self.assets.picture(&self.locate(at, key, path)?, srgb).map_err(|cause| at.error_in(key, cause))
    }
}

/// About the fixed X, Y and Z axes, in that order.
pub fn rotation(degrees: DVec3) -> DQuat {
    let [x, y, z] = degrees.to_array().map(f64::to_radians);
    DQuat::from_euler(EulerRot::ZYX, z, y, x)
}

/// Fails unless the times increase, and end by the time at which the `entry` repeats them, if it does. Each
/// comes with the entry whose `key` gives it.
pub fn check_times<'a>(
    entry: &Lines,
    period_s: f32,
    key: &str,
    times_s: impl Iterator<Item = (&'a Lines, f32)>,
) -> Result<()> {
    let mut last_s = None;
    for (at, time_s) in times_s {
        if let Some(last_s) = last_s.replace(time_s).filter(|&last_s| last_s >= time_s) {
            return Err(at.error_in(key, format!("key times must increase, but {time_s} follows {last_s}")));
        }
    }
    match last_s {
        _ if period_s == 0.0 => Ok(()),
        Some(last_s) if period_s >= last_s => Ok(()),
        Some(last_s) => {
            Err(entry.error_in("repeat", format!("`repeat` must be at least the last time, {last_s}")))
        }
        None => Err(entry.error_in("repeat", "`repeat` needs times to repeat")),
    }
}
