//! What a day's skies are made from. It outlasts reloads of the scene, and changes of the hour.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::atmosphere::Atmosphere;
use super::clouds::Clouds;
use super::{Panorama, Plate};
use crate::Cache;

/// It has a pool to itself, so that a frame's own work never queues behind it.
static AHEAD: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "sky loader".into()).build().ok()
});

/// A large plate, which may not have been made yet.
pub(super) struct Wanted {
    /// Tells all that `make` depends on.
    pub name: String,
    pub make: Box<dyn FnOnce() -> Result<Plate, String> + Send>,
}

type LazyPlate = OnceLock<Result<Arc<Plate>, String>>;

pub struct PlateCache {
    pub air: Atmosphere,
    /// Where cloudy skies are kept between runs, once a renderer has brought one.
    store: Mutex<Cache>,
    /// They are small, so all are kept.
    clear: Memo<i32, Plate>,
    /// Only those of the last cover and width.
    clouds: Memo<(f32, u32), Clouds>,
    in_use: Memo<String, LazyPlate>,
}

struct Memo<K, V>(Mutex<Vec<(K, Arc<V>)>>);

impl<K: PartialEq, V> Memo<K, V> {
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

impl PlateCache {
    pub fn new(haze_depth: f32) -> Arc<Self> {
        let air = Atmosphere::new(haze_depth);
        Arc::new(Self {
            air,
            store: Mutex::new(Cache::none()),
            clear: Memo::new(),
            clouds: Memo::new(),
            in_use: Memo::new(),
        })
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

    /// `name` tells all but the air that `make` depends on.
    pub(super) fn stored(&self, name: &str, width: u32, make: impl FnOnce() -> Panorama) -> Panorama {
        /// Raise it when the same hour and weather would give another sky.
        const METHOD: u32 = 1;
        let key = blake3::hash(format!("{METHOD} {} {width} {name}", self.air.haze_depth).as_bytes());
        let (entry, store) =
            (format!("skies/{key}"), self.store.lock().unwrap_or_else(PoisonError::into_inner).clone());
        let read = |bytes: Vec<u8>| Panorama {
            size: glam::uvec2(width, width / 2),
            texels: bytemuck::pod_collect_to_vec(&bytes),
        };
        store.get(&entry).map(read).unwrap_or_else(|| {
            let made = make();
            store.put(&entry, bytemuck::cast_slice(&made.texels));
            made
        })
    }

    pub fn keep_in(&self, cache: &Cache) {
        self.store.lock().unwrap_or_else(PoisonError::into_inner).clone_from(cache);
    }

    /// Waits for the plates that are wanted `now`, starts on those that are wanted `soon`, and lets go of all others.
    pub(super) fn plates(&self, now: Vec<Wanted>, soon: Vec<Wanted>) -> Result<Vec<Arc<Plate>>, String> {
        self.in_use.all().retain(|(name, _)| now.iter().chain(&soon).any(|wanted| wanted.name == *name));
        let take = |Wanted { name, make }| {
            let slot = self.in_use.find(&name).unwrap_or_else(|| self.in_use.add(name, LazyPlate::new()));
            slot.get_or_init(|| make().map(Arc::new)).clone()
        };
        let plates = now.into_iter().map(take).collect();
        for Wanted { name, make } in soon {
            if self.in_use.find(&name).is_none()
                && let Some(pool) = &*AHEAD
            {
                let slot = Arc::downgrade(&self.in_use.add(name, LazyPlate::new()));
                pool.spawn(move || {
                    if let Some(slot) = slot.upgrade() {
                        slot.get_or_init(|| make().map(Arc::new));
                    }
                });
            }
        }
        plates
    }
}
