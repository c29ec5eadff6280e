//! Renders the physical sky into a set of pictures, and the list that names them.

use std::fmt::Write;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use image::{DynamicImage, GrayImage, ImageFormat, Rgb32FImage};

use crate::scene::Scene;
use crate::scene::sky::{Day, PlateCache, Site};
use crate::{Error, Progress, Quality, write_atomically};

/// The shares of the sky under cloud that a baked set has.
const COVERS: [f32; 3] = [0.0, 0.5, 1.0];
const LIST_NAME: &str = "skies.toml";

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
        let hours = day.key_hours();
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

    /// The files that [`Scene::bake_skies`] writes into `folder`.
    pub fn baked_sky_files(&self, folder: &Path) -> Vec<PathBuf> {
        let hours = self.day_to_bake().key_hours();
        let pictures = COVERS
            .into_iter()
            .flat_map(|cover| hours.iter().map(move |&hour| map_name(cover, hour)).chain(mask_name(cover)));
        [LIST_NAME.into()].into_iter().chain(pictures).map(|name| folder.join(name)).collect()
    }

    fn day_to_bake(&self) -> Day {
        let own = self.day.clone().unwrap_or_else(|| Day::new(PlateCache::new(Day::HAZE)));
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
