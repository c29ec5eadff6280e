//! Sets a scene's sky and sun by its day.
//!
//! While the hour stands still they are like any other sky and sun, and are baked. While it runs, the scene
//! holds an even sky and a sun that is off, which is all that a bake sees, and each frame brings its own.

use std::sync::Arc;

use glam::Vec3;

use super::{Day, Daylight, PlateCache};
use crate::scene::{Light, LightKind, Scene, limits};
use crate::{Error, Settings};

impl Scene {
    /// The scene under the `sky.` settings, which is itself unless they are set. One whose sky does not follow
    /// the clock gets the physical sky in place of its own sky and suns. A [`crate::Renderer`] does this by itself.
    pub fn under_sky_of(self: &Arc<Self>, settings: &Settings) -> crate::Result<Arc<Self>> {
        let wanted @ [hour, weather] = [settings.hour, settings.weather];
        let given = match self.day.as_ref().and_then(|day| day.overrides.as_ref()) {
            Some((made_for, _)) if *made_for == wanted => return Ok(self.clone()),
            Some((_, given)) => given,
            None => self,
        };
        if wanted == [None; 2] {
            return Ok(given.clone());
        }
        let mut scene = Scene::clone(given);
        let mut day = scene.day.take().unwrap_or_else(|| {
            let plates =
                self.day.as_ref().map_or_else(|| PlateCache::new(Day::HAZE), |day| day.plates.clone());
            Day { light: scene.put_out_suns(), ..Day::new(plates) }
        });
        day.overrides = Some((wanted, given.clone()));
        day.weather = weather.unwrap_or(day.weather);
        if let Some(hour) = hour {
            (day.hour, day.hours_per_second) = (hour.into(), 0.0);
        }
        scene.day = Some(day);
        scene.settle_day().map_err(|cause| Error::file(&scene.name, cause))?;
        let (ended, brought) = (given.mistakes_under_the_sky(), scene.mistakes_under_the_sky());
        scene.warnings.retain(|warning| !ended.contains(warning));
        scene.warnings.extend(brought);
        Ok(Arc::new(scene))
    }

    /// Returns the place of one that was baked.
    fn put_out_suns(&mut self) -> Option<usize> {
        let is_sun = |light: &Light| light.kind == LightKind::Directional;
        let all = self.lights.iter_mut().chain(self.motion.lamps.iter_mut().map(|lamp| &mut lamp.light));
        all.filter(|light| is_sun(light)).for_each(|sun| sun.intensity = Vec3::ZERO);
        self.lights.iter().position(is_sun)
    }

    /// Call it whenever the day has changed.
    pub(crate) fn settle_day(&mut self) -> Result<(), String> {
        let Some(day) = &mut self.day else { return Ok(()) };
        let Daylight { mean, map, light } = day.at(day.hour)?;
        let off = Light::directional(Vec3::NEG_Y, Vec3::ZERO);
        let slot = *day.light.get_or_insert_with(|| {
            self.lights.push(off.clone());
            self.lights.len() - 1
        });
        self.sky = mean;
        (self.sky_map, self.lights[slot]) = if day.runs() { (None, off) } else { (Some(map), light) };
        limits::LIGHTS.check(self.light_count())
    }

    /// Makes the hour stand still where it is at a scene time.
    pub(crate) fn stop_day(&mut self, time_s: f32) {
        let Some(day) = &mut self.day else { return };
        (day.hour, day.hours_per_second, day.overrides) = (day.hour_at(time_s), 0.0, None);
        if let Err(cause) = self.settle_day() {
            self.warnings.push(format!("the sky is left even, with no sun: {cause}"));
        }
    }

    /// Its day if the hour runs, and the place of the sun or moon among its lights.
    pub(crate) fn running_day(&self) -> Option<(&Day, usize)> {
        let day = self.day.as_ref().filter(|day| day.runs())?;
        Some((day, day.light?))
    }
}
