//! Pre-rendered skies, keyed by hour and weather: which of them an hour needs, and how to make them.

use std::fmt::Write;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use image::{DynamicImage, GrayImage, ImageFormat, Rgb32FImage};

use super::almanac::Site;
use super::store::Wanted;
use super::{Day, Panorama, Plate, Store, files};
use crate::scene::limits::MAX_INTENSITY;
use crate::scene::{Scene, Stamp};
use crate::{Error, Progress, Quality, write_atomically};

/// The shares of the sky under cloud that a baked set has.
const COVERS: [f32; 3] = [0.0, 0.5, 1.0];
const LIST_NAME: &str = "skies.toml";

#[derive(Debug)]
pub struct Key {
    pub hour: f64,
    pub weather: f32,
    /// Multiplies the map.
    pub color: Vec3,
    /// One panorama or six faces.
    pub map: Vec<PathBuf>,
    /// The same, or none.
    pub mask: Vec<PathBuf>,
    /// Of those files. A plate that is in use is read again once they differ.
    pub stamps: Vec<Stamp>,
}

pub struct SkySet {
    /// By weather, and each of those by hour.
    weathers: Vec<Vec<Arc<Key>>>,
}

impl SkySet {
    /// There is at least one key, and no two have the same hour and weather.
    pub fn new(mut keys: Vec<Key>) -> Self {
        keys.sort_by(|a, b| a.weather.total_cmp(&b.weather).then(a.hour.total_cmp(&b.hour)));
        let mut weathers = Vec::<Vec<Arc<Key>>>::new();
        for key in keys.into_iter().map(Arc::new) {
            match weathers.last_mut().filter(|last| last[0].weather == key.weather) {
                Some(last) => last.push(key),
                None => weathers.push(vec![key]),
            }
        }
        Self { weathers }
    }

    /// The four keys around an hour and a weather, and their shares.
    pub(super) fn around(&self, hour: f64, weather: f32) -> Vec<(Wanted, f32)> {
        let after = self.weathers.partition_point(|keys| keys[0].weather <= weather);
        let [finer, fouler] =
            [after.max(1) - 1, after.min(self.weathers.len() - 1)].map(|at| &self.weathers[at]);
        let gap = fouler[0].weather - finer[0].weather;
        let foulness = if gap > 0.0 { (weather - finer[0].weather) / gap } else { 0.0 };
        let shared = [(finer, 1.0 - foulness), (fouler, foulness)].into_iter().flat_map(|(keys, whole)| {
            let hours: Vec<_> = keys.iter().map(|key| key.hour).collect();
            around(&hours, hour).map(|(index, share)| (keys[index].clone().wanted(), whole * share))
        });
        shared.collect()
    }
}

impl Key {
    fn wanted(self: Arc<Self>) -> Wanted {
        let name = format!("{:?} {} {}", self.stamps, self.map.len(), self.color);
        let make = move || {
            let map = files::read(&self.map, true)?;
            let mask = (!self.mask.is_empty()).then(|| files::read(&self.mask, false)).transpose()?;
            Ok(Plate::of_sky(Panorama::from_fn(map.size.x, |place| {
                let cloud = mask.as_ref().map_or(0.0, |mask| mask.at(place).y.min(1.0));
                (map.at(place).truncate() * self.color).min(Vec3::splat(MAX_INTENSITY as f32)).extend(cloud)
            })))
        };
        Wanted { name, make: Box::new(make) }
    }
}

/// The indices of the `hours` before and after an hour of any day, and their shares.
pub(super) fn around(hours: &[f64], hour: f64) -> [(usize, f32); 2] {
    let (hour, count) = (hour.rem_euclid(24.0), hours.len());
    let after = hours.partition_point(|&key| key <= hour) % count;
    let before = (after + count - 1) % count;
    let gap = (hours[after] - hours[before]).rem_euclid(24.0);
    let share = if gap > 0.0 { ((hour - hours[before]).rem_euclid(24.0) / gap) as f32 } else { 0.0 };
    [(before, 1.0 - share), (after, share)]
}

impl Scene {
    /// Renders the physical sky of this scene's date and latitude through a day, clear, half clouded and
    /// overcast, into `folder`. Returns the file there that `set` in a scene's `[sky]` takes.
    pub fn bake_skies(
        &self,
        folder: &Path,
        quality: Quality,
        progress: Progress<'_>,
    ) -> crate::Result<PathBuf> {
        let width = match quality {
            Quality::Low => 512,
            Quality::Medium => 1024,
            Quality::High => 2048,
        };
        std::fs::create_dir_all(folder)
            .map_err(|cause| Error::file(folder, format!("cannot make the folder: {cause}")))?;
        let day = self.day_to_bake();
        let hours = day.telling_hours();
        let (date, latitude) = (day.site.date, day.site.latitude_deg);
        let mut list = format!("version = 1\ndate = \"{date}\"\nlatitude = {latitude}\n");
        let keys = COVERS.iter().flat_map(|&cover| hours.iter().map(move |&hour| (cover, hour)));
        for (index, (cover, hour)) in keys.enumerate() {
            let (sky, map) = (day.picture(hour, cover, width), map_name(cover, hour));
            let texel = |x: u32, y: u32| sky.texels[(y * sky.size.x + x) as usize];
            let radiance =
                Rgb32FImage::from_fn(sky.size.x, sky.size.y, |x, y| texel(x, y).truncate().to_array().into());
            save(&folder.join(&map), radiance.into(), ImageFormat::Hdr)?;
            _ = write!(list, "\n[[sky]]\nhour = {hour}\nweather = {cover}\nmap = \"{map}\"\n");
            if let Some(mask) = mask_name(cover) {
                if hour == hours[0] {
                    let cloud = GrayImage::from_fn(sky.size.x, sky.size.y, |x, y| {
                        [(texel(x, y).w * 255.0).round() as u8].into()
                    });
                    save(&folder.join(&mask), cloud.into(), ImageFormat::Png)?;
                }
                _ = writeln!(list, "mask = \"{mask}\"");
            }
            progress((index + 1) as f32 / (COVERS.len() * hours.len()) as f32);
        }
        let path = folder.join(LIST_NAME);
        write_atomically(&path, list.as_bytes())?;
        Ok(path)
    }

    pub(crate) fn baked_sky_files(&self, folder: &Path) -> Vec<PathBuf> {
        let hours = self.day_to_bake().telling_hours();
        let pictures = COVERS
            .into_iter()
            .flat_map(|cover| hours.iter().map(move |&hour| map_name(cover, hour)).chain(mask_name(cover)));
        [LIST_NAME.into()].into_iter().chain(pictures).map(|name| folder.join(name)).collect()
    }

    fn day_to_bake(&self) -> Day {
        let own = self.day.clone().unwrap_or_else(|| Day::new(Store::new(Day::HAZE)));
        Day { site: Site { rotation_deg: 0.0, ..own.site }, ..own }
    }
}

fn map_name(cover: f32, hour: f64) -> String {
    format!("cloud{}-{:02}{:02}.hdr", cover * 100.0, hour as u32, (hour.fract() * 60.0) as u32)
}

/// A clear sky has no mask.
fn mask_name(cover: f32) -> Option<String> {
    (cover > 0.0).then(|| format!("cloud{}-mask.png", cover * 100.0))
}

fn save(path: &Path, picture: DynamicImage, format: ImageFormat) -> crate::Result<()> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).map_err(|cause| Error::file(path, cause))?;
    write_atomically(path, bytes.get_ref())
}
