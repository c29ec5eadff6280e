//! `[sky]`: one colour, a map, or a day.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec3;

use super::value::{self, Result, Value};
use super::{DEGREES, INTENSITY, backslashes, check_version};
use crate::scene::limits::{MAX_INTENSITY, MAX_SCENE_FILE_BYTES};
use crate::scene::models::Models;
use crate::scene::motion::Lamp;
use crate::scene::sky::{Date, Day, Key, MAP_SUN, Site, SkySet};
use crate::scene::{FileRole, Light, SceneBuilder, input};

/// Any of these makes the sky follow the clock.
pub const DAY_KEYS: [&str; 7] = ["hour", "speed", "date", "latitude", "haze", "weather", "set"];
const MAX_SKIES: usize = 2000;
/// Leaves the sun under the limit on intensity.
const MAX_DAY_GAIN: f64 = 1000.0;

pub fn apply(sky: Value, folder: &Path, loaded: &mut Models, scene: &mut SceneBuilder) -> Result<()> {
    sky.check_keys(&[&["color", "map", "rotation"][..], &DAY_KEYS].concat())?;
    let degrees = sky.optional("rotation", 0.0, |value| value.number(DEGREES))?;
    match (sky.get("map"), DAY_KEYS.iter().find_map(|key| sky.get(key))) {
        (None, None) => _ = scene.sky(sky.required("color")?.vector(INTENSITY)?.as_vec3()),
        (None, Some(_)) => scene.day = Some(read_day(sky, degrees, folder, loaded)?),
        (Some(files), None) => {
            let color = sky.optional("color", DVec3::ONE, |value| value.vector(INTENSITY))?.as_vec3();
            let paths = read_paths(files, folder)?;
            let stamps = Vec::from_iter(paths.iter().map(|path| loaded.watch(path, FileRole::Sky)));
            let photo = loaded.sky.photo(&paths, &stamps, degrees).map_err(|cause| files.error(cause))?;
            let sun = photo.sun.map(|sun| Light::directional(-sun.direction, color * sun.lux));
            let levels = sun.iter().map(|sun| sun.intensity).chain([color * photo.mean]);
            if levels.into_iter().any(|level| f64::from(level.max_element()) > MAX_INTENSITY) {
                return Err(files.error(format!("the map times `color` is brighter than {MAX_INTENSITY:e}")));
            }
            if let Some(sun) = sun {
                scene.draft.add_lamp(Lamp::new(MAP_SUN, sun));
            }
            scene.sky(color * photo.mean).sky_map = Some(photo.map);
        }
        (Some(_), Some(timed)) => {
            return Err(timed
                .error(format!("a `map` has no `{}`; drop one, or put several maps in a `set`", timed.key)));
        }
    }
    Ok(())
}

fn read_paths(files: Value, folder: &Path) -> Result<Vec<PathBuf>> {
    let locate = |file: Value| input::locate(folder, file.string()?).map_err(|cause| file.error(cause));
    match files.items().len() {
        1 | 6 => files.items().into_iter().map(locate).collect(),
        _ => Err(files.error(format!(
            "`{}` takes one file, or six: right, left, top, bottom, front and back",
            files.key
        ))),
    }
}

fn read_day(sky: Value, rotation_deg: f64, folder: &Path, loaded: &mut Models) -> Result<Day> {
    let number = |key, default, range| sky.optional(key, default, |value| value.number(range));
    let day = Day::new(loaded.sky.store(number("haze", Day::HAZE.into(), 0.0..=1.0)? as f32));
    let read_set = |file: Value| {
        let path = input::locate(folder, file.string()?).map_err(|cause| file.error(cause))?;
        read_set(&path, day.site, loaded).map_err(|cause| file.error(format!("{}: {cause}", path.display())))
    };
    let (set, site) = sky.get("set").map(read_set).transpose()?.unzip();
    Ok(Day {
        site: Site { rotation_deg, ..read_site(sky, site.unwrap_or(day.site))? },
        hour: number("hour", day.hour, 0.0..=24.0)?,
        hours_per_second: number("speed", 0.0, 0.0..=24.0)?,
        weather: number("weather", 0.0, 0.0..=1.0)? as f32,
        color: sky.optional("color", DVec3::ONE, |value| value.vector(0.0..=MAX_DAY_GAIN))?.as_vec3(),
        set: set.map(Arc::new),
        ..day
    })
}

fn read_site(table: Value, usual: Site) -> Result<Site> {
    let read_date = |value: Value| {
        let date = value.plain_text().ok().and_then(|text| Date::parse(&text));
        date.ok_or_else(|| value.error("`date` must be a day from the year 1000 to 3000, as in 2026-06-21"))
    };
    Ok(Site {
        date: table.optional("date", usual.date, read_date)?,
        latitude_deg: table.optional("latitude", usual.latitude_deg, |value| value.number(-90.0..=90.0))?,
        ..usual
    })
}

/// Also gives the site that the skies are for. It reads none of the pictures, and only checks that they are there.
fn read_set(path: &Path, usual: Site, loaded: &mut Models) -> Result<(SkySet, Site)> {
    loaded.watch(path, FileRole::SkyList);
    let text = backslashes::mend(&input::text(&input::read(path, MAX_SCENE_FILE_BYTES)?));
    let document = value::parse(&text)?;
    let (root, folder) = (Value::root(&text, &document), path.parent().unwrap_or(Path::new("")));
    check_version(root.get("version").ok_or("it has no version; start the file with `version = 1`")?)?;
    root.check_keys(&["version", "date", "latitude", "sky"])?;
    let mut keys = Vec::<Key>::new();
    for entry in root.list("sky", MAX_SKIES)? {
        entry.check_keys(&["hour", "weather", "map", "mask", "color"])?;
        let hour = entry.required("hour")?.number(0.0..=24.0)? % 24.0;
        let weather = entry.optional("weather", 0.0, |value| value.number(0.0..=1.0))? as f32;
        if keys.iter().any(|earlier| (earlier.hour, earlier.weather) == (hour, weather)) {
            return Err(entry.error(format!("another sky already has hour {hour} and weather {weather}")));
        }
        let map = read_paths(entry.required("map")?, folder)?;
        let mask = entry.optional("mask", Vec::new(), |files| read_paths(files, folder))?;
        let paths = [&map[..], &mask].concat();
        let stamps = paths.iter().map(|path| loaded.watch(path, FileRole::Sky)).collect();
        if let Some(missing) = paths.iter().find(|path| !path.exists()) {
            return Err(entry.error(format!("{}: there is no such file", missing.display())));
        }
        let color = entry.optional("color", DVec3::ONE, |value| value.vector(INTENSITY))?.as_vec3();
        keys.push(Key { hour, weather, color, map, mask, stamps });
    }
    if keys.is_empty() {
        Err("it has no [[sky]]".into())
    } else {
        Ok((SkySet::new(keys), read_site(root, usual)?))
    }
}
