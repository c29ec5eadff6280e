//! `[sky]`: one colour, a map, or a day. Also the list of skies that a day may name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::context::Context;
use super::reader::{self, At, Lines};
use crate::import::limits::MAX_INTENSITY;
use crate::import::source_files::{FileRole, Files};
use crate::import::{Result, input, sky_files};
use crate::scene::Light;
use crate::scene::motion::Lamp;
use crate::scene::sky::{Date, Day, KeyedSky, MAP_SUN, Photo, PlateCache, Site, SkySet};
use crate::schema::declare;

/// Leaves the sun under the limit on intensity.
const MAX_DAY_GAIN: f64 = 1000.0;

declare! {
    pub struct SkyEntry {
        /// Radiance in cd/m²: 5,000 on a clear day, 10 at dusk. It multiplies a map or a day, with its sun.
        "color" color: DVec3 = DVec3::ONE, RADIANCE, absence: RequiredIf("if alone");
        /// An equirectangular picture, or six faces: right, left, top, bottom, front and back.
        "map" map: Vec<String>, List(&Text, usize::MAX);
        /// Turns a map or a day anticlockwise, as seen from above.
        "rotation" rotation_deg: f64 = 0.0, ANGLE;
    } with { day: DayKeys; }
}

declare! {
    /// Any of these makes the sky follow the clock.
    pub struct DayKeys {
        /// Solar time at scene time 0. The sun is highest at 12.
        "hour" hour: f64 = Day::NOON, Number(0.0..=24.0);
        /// Hours per second of scene time. With 0 the sun stands still, and is baked.
        "speed" hours_per_second: f64 = 0.0, Number(0.0..=24.0);
        /// From clear to overcast.
        "weather" weather: f32 = 0.0, SHARE;
        /// The optical depth of dust and droplets: 0.02 in mountains, 0.3 over a city.
        "haze" haze: f32 = Day::HAZE, SHARE;
        /// A list of pre-rendered skies, in place of the physical one.
        "set" set: Option<String>, Text;
    } with { site: SiteKeys; }
}

declare! {
    pub struct SiteKeys {
        /// Sets the sun's path and the moon's phase.
        "date" date: Option<String>, Date, absence: Means("the set's, or 2026-09-23");
        /// North of the equator. North is -Z, and east is +X.
        "latitude" latitude_deg: Option<f64>, Number(-90.0..=90.0), absence: Means("the set's, or 45");
    }
}

declare! {
    struct SkyList {
        /// The format's.
        "version" _version: u32, Whole(1..=1, 1);
        /// The pictures.
        "sky" skies: Vec<At<ListedSky>>, List(&Table(ListedSky::keys), 2000);
    } with { site: SiteKeys; }
}

declare! {
    struct ListedSky {
        /// Solar time.
        "hour" hour: f64, Number(0.0..=24.0), absence: Required;
        /// From clear to overcast.
        "weather" weather: f32 = 0.0, SHARE;
        /// A panorama or six faces, without the sun.
        "map" map: Vec<String>, List(&Text, usize::MAX), absence: Required;
        /// White where there is cloud.
        "mask" mask: Vec<String>, List(&Text, usize::MAX);
        /// Multiplies the map into cd/m².
        "color" color: Vec3 = Vec3::ONE, RADIANCE;
    }
}

pub fn add(sky: &At<SkyEntry>, to: &mut Context) -> Result<()> {
    match (sky.at.has("map"), DayKeys::keys().iter().map(|key| key.name).find(|key| sky.at.has(key))) {
        (false, None) => sky.at.require("color").map(|()| _ = to.scene.sky(sky.color.as_vec3())),
        (false, Some(_)) => add_day(sky, to),
        (true, None) => add_map(sky, to),
        (true, Some(key)) => Err(sky
            .at
            .error_in(key, format!("a `map` has no `{key}`; drop one, or put several maps in a `set`"))),
    }
}

fn add_map(sky: &At<SkyEntry>, to: &mut Context) -> Result<()> {
    let (paths, color) = (locate_faces(&sky.at, "map", &sky.map, to.folder)?, sky.color.as_vec3());
    let request =
        format!("sky {:?}", Vec::from_iter(paths.iter().map(|it| to.assets.files.note(it, FileRole::Sky))));
    let radiance = to.assets.keep(request.clone(), || sky_files::read(&paths, true).map(Arc::new));
    let radiance = radiance.map_err(|cause| sky.at.error_in("map", cause))?;
    let turned = || Result::<_>::Ok(Photo::new(&radiance, sky.rotation_deg));
    let photo = to.assets.keep(format!("{request} {}", sky.rotation_deg), turned)?;
    let sun = photo.sun.map(|sun| Light::directional(-sun.direction, color * sun.lux));
    let mut levels = sun.iter().map(|sun| sun.intensity).chain([color * photo.mean]);
    if levels.any(|level| f64::from(level.max_element()) > MAX_INTENSITY) {
        return Err(sky
            .at
            .error_in("map", format!("the map times `color` is brighter than {MAX_INTENSITY:e}")));
    }
    to.scene.draft.lamps.extend(sun.map(|sun| Lamp::new(MAP_SUN, sun)));
    to.scene.sky(color * photo.mean).sky_map = Some(photo.map);
    Ok(())
}

fn locate_faces(at: &Lines, key: &str, files: &[String], folder: &Path) -> Result<Vec<PathBuf>> {
    let located = match files.len() {
        count if at.has(key) && count != 1 && count != 6 => {
            Err(format!("`{key}` takes one file, or six: right, left, top, bottom, front and back"))
        }
        _ => files.iter().map(|file| input::locate(folder, file)).collect(),
    };
    located.map_err(|cause| at.error_in(key, cause))
}

fn add_day(sky: &At<SkyEntry>, to: &mut Context) -> Result<()> {
    let DayKeys { hour, hours_per_second, weather, haze, .. } = sky.day;
    sky.at.limit("color", sky.color.max_element(), MAX_DAY_GAIN)?;
    let mut day = Day::new(to.assets.keep(format!("air {haze}"), || Result::<_>::Ok(PlateCache::new(haze)))?);
    if let Some(set) = &sky.day.set {
        let path = to.locate(&sky.at, "set", set)?;
        let read = read_set(&path, &mut day, &to.assets.files);
        read.map_err(|cause| sky.at.error_in("set", format!("{}: {cause}", path.display())))?;
    }
    let site = Site { rotation_deg: sky.rotation_deg, ..sky.day.site.over(day.site, &sky.at)? };
    to.scene.day = Some(Day { site, hour, hours_per_second, weather, color: sky.color.as_vec3(), ..day });
    Ok(())
}

impl SiteKeys {
    fn over(&self, usual: Site, at: &Lines) -> Result<Site> {
        let no_date =
            || at.error_in("date", "`date` must be a day from the year 1000 to 3000, as in 2026-06-21");
        let date = self.date.as_deref().map_or(Some(usual.date), Date::parse).ok_or_else(no_date)?;
        Ok(Site { date, latitude_deg: self.latitude_deg.unwrap_or(usual.latitude_deg), ..usual })
    }
}

/// Gives the day its set, and the site that this is for. It only checks that the pictures are there.
fn read_set(path: &Path, day: &mut Day, files: &Files) -> Result<()> {
    files.note(path, FileRole::SkyList);
    let list: At<SkyList> = reader::read(&reader::read_text(path)?, SkyList::keys())?;
    let mut skies = Vec::<KeyedSky>::new();
    for entry in &list.skies {
        let (hour, weather, color) = (entry.hour % 24.0, entry.weather, entry.color);
        if skies.iter().any(|earlier| (earlier.hour, earlier.weather) == (hour, weather)) {
            return Err(entry.at.error(format!("another sky already has hour {hour} and weather {weather}")));
        }
        let map = locate_faces(&entry.at, "map", &entry.map, input::folder(path))?;
        let mask = locate_faces(&entry.at, "mask", &entry.mask, input::folder(path))?;
        let stamps = Vec::from_iter(map.iter().chain(&mask).map(|path| files.note(path, FileRole::Sky)));
        if let Some(missing) = map.iter().chain(&mask).find(|path| !path.exists()) {
            return Err(entry.at.error(format!("{}: there is no such file", missing.display())));
        }
        let name = format!("{stamps:?} {} {color}", map.len());
        skies.push(KeyedSky {
            hour,
            weather,
            name,
            read: Box::new(move || sky_files::masked(&map, &mask, color)),
        });
    }
    if skies.is_empty() {
        return Err("it has no [[sky]]".into());
    }
    (day.set, day.site) = (Some(Arc::new(SkySet::new(skies))), list.site.over(day.site, &list.at)?);
    Ok(())
}
