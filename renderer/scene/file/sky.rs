//! `[sky]`: one colour, or a map.

use std::path::Path;

use glam::DVec3;

use super::value::{Result, Value};
use super::{DEGREES, INTENSITY};
use crate::scene::limits::MAX_INTENSITY;
use crate::scene::models::Models;
use crate::scene::motion::Lamp;
use crate::scene::{Light, SceneBuilder, input};

pub fn apply(sky: Value, folder: &Path, loaded: &mut Models, scene: &mut SceneBuilder) -> Result<()> {
    sky.check_keys(&["color", "map", "rotation"])?;
    let degrees = sky.optional("rotation", 0.0, |value| value.number(DEGREES))?;
    let Some(files) = sky.get("map") else {
        scene.sky(sky.required("color")?.vector(INTENSITY)?.as_vec3());
        return Ok(());
    };
    let color = sky.optional("color", DVec3::ONE, |value| value.vector(INTENSITY))?.as_vec3();
    let locate = |file: Value| input::locate(folder, file.string()?).map_err(|cause| file.error(cause));
    let paths = files.items().into_iter().map(locate).collect::<Result<Vec<_>>>()?;
    if !matches!(paths.len(), 1 | 6) {
        return Err(files.error("`map` takes one file, or six: right, left, top, bottom, front and back"));
    }
    let map = loaded.sky(&paths, degrees).map_err(|cause| files.error(cause))?;
    let sun = map.sun.map(|sun| Light::directional(-sun.direction, color * sun.lux));
    let levels = sun.iter().map(|sun| sun.intensity).chain([color * map.mean]);
    if levels.into_iter().any(|level| f64::from(level.max_element()) > MAX_INTENSITY) {
        return Err(files.error(format!("the map times `color` is brighter than {MAX_INTENSITY:e}")));
    }
    if let Some(sun) = sun {
        scene.draft.add_lamp(Lamp::new("sky sun", sun));
    }
    scene.sky(color * map.mean);
    scene.sky_map = Some(map);
    Ok(())
}
