//! Pre-rendered skies, keyed by hour and weather, and which of them an hour needs.

use std::sync::Arc;

use super::plate_cache::Wanted;
use super::{Panorama, Plate};

pub struct KeyedSky {
    pub hour: f64,
    pub weather: f32,
    /// Tells all that `read` depends on. A plate that is in use is read again once it differs.
    pub name: String,
    /// Gives its radiance, with the opacity of its clouds in `w`.
    pub read: Box<dyn Fn() -> Result<Panorama, String> + Send + Sync>,
}

pub struct SkySet {
    /// By weather, and each of those by hour.
    weathers: Vec<Vec<Arc<KeyedSky>>>,
}

impl SkySet {
    /// There is at least one key, and no two have the same hour and weather.
    pub fn new(mut keys: Vec<KeyedSky>) -> Self {
        keys.sort_by(|a, b| a.weather.total_cmp(&b.weather).then(a.hour.total_cmp(&b.hour)));
        let mut weathers = Vec::<Vec<Arc<KeyedSky>>>::new();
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

impl KeyedSky {
    fn wanted(self: Arc<Self>) -> Wanted {
        Wanted { name: self.name.clone(), make: Box::new(move || (self.read)().map(Plate::of_sky)) }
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
