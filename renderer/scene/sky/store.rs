//! What a day's skies are made from. It outlasts reloads of the scene, and changes of the hour.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Plate;
use super::atmosphere::Atmosphere;
use super::clouds::Clouds;

pub struct Store {
    pub air: Atmosphere,
    /// They are small, so all are kept.
    clear: Kept<i32, Plate>,
    /// Only those of the last cover and width.
    clouds: Kept<(f32, u32), Clouds>,
    in_use: Kept<String, Plate>,
}

struct Kept<K, V>(Mutex<Vec<(K, Arc<V>)>>);

impl<K: PartialEq, V> Kept<K, V> {
    fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    fn all(&self) -> MutexGuard<'_, Vec<(K, Arc<V>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, key: &K) -> Option<Arc<V>> {
        self.all().iter().find(|(known, _)| known == key).map(|(_, value)| value.clone())
    }

    fn add(&self, key: K, value: V) -> Arc<V> {
        let value = Arc::new(value);
        self.all().push((key, value.clone()));
        value
    }
}

impl Store {
    pub fn new(haze_depth: f32) -> Arc<Self> {
        let air = Atmosphere::new(haze_depth);
        Arc::new(Self { air, clear: Kept::new(), clouds: Kept::new(), in_use: Kept::new() })
    }

    pub(super) fn clear(&self, step: i32, make: impl FnOnce() -> Plate) -> Arc<Plate> {
        self.clear.find(&step).unwrap_or_else(|| self.clear.add(step, make()))
    }

    pub(super) fn clouds(&self, cover: f32, width: u32) -> Arc<Clouds> {
        self.clouds.find(&(cover, width)).unwrap_or_else(|| {
            self.clouds.all().clear();
            self.clouds.add((cover, width), Clouds::new(cover, width))
        })
    }

    /// `name` tells all that `make` depends on.
    pub(super) fn in_use(
        &self,
        name: String,
        make: impl FnOnce() -> Result<Plate, String>,
    ) -> Result<Arc<Plate>, String> {
        self.in_use.find(&name).map_or_else(|| Ok(self.in_use.add(name, make()?)), Ok)
    }

    pub(super) fn keep_only(&self, is_in_use: impl Fn(&Arc<Plate>) -> bool) {
        self.in_use.all().retain(|(_, plate)| is_in_use(plate));
    }
}
