//! Makes things on a thread of its own before they are needed.

use std::hash::Hash;
use std::sync::{Arc, OnceLock, Weak, mpsc};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

type Slot<V> = OnceLock<Arc<V>>;

/// What it hands out never depends on how far its thread has got, so pictures stay repeatable.
pub struct Prefetcher<K, V> {
    make: Arc<dyn Fn(K) -> V + Send + Sync>,
    expected: FxHashMap<K, Arc<Slot<V>>>,
    requests: mpsc::Sender<(K, Weak<Slot<V>>)>,
}

impl<K: Copy + Eq + Hash + Send + Sync + 'static, V: Send + Sync + 'static> Prefetcher<K, V> {
    pub fn new(name: &str, make: impl Fn(K) -> V + Send + Sync + 'static) -> Self {
        let make = Arc::new(make);
        let (requests, queue) = mpsc::channel::<(K, Weak<Slot<V>>)>();
        let shared = make.clone();
        // Should the thread fail to start, `take` does all the work.
        let _ = std::thread::Builder::new().name(name.into()).spawn(move || {
            for (key, slot) in queue {
                if let Some(slot) = slot.upgrade() {
                    slot.get_or_init(|| Arc::new(shared(key)));
                }
            }
        });
        Self { make, expected: FxHashMap::default(), requests }
    }

    /// Waits for the values. Those that the thread has not got to are made on all cores.
    pub fn take(&mut self, keys: &[K]) -> Vec<Arc<V>> {
        let slots: Vec<_> =
            keys.iter().map(|key| (*key, self.expected.remove(key).unwrap_or_default())).collect();
        let make = &self.make;
        slots.par_iter().map(|(key, slot)| slot.get_or_init(|| Arc::new(make(*key))).clone()).collect()
    }

    /// Has these made in the background, and forgets all others.
    pub fn expect(&mut self, keys: impl IntoIterator<Item = K>) {
        let mut earlier = std::mem::take(&mut self.expected);
        for key in keys {
            self.expected.entry(key).or_insert_with(|| {
                earlier.remove(&key).unwrap_or_else(|| {
                    let slot = Arc::default();
                    let _ = self.requests.send((key, Arc::downgrade(&slot)));
                    slot
                })
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_expected_is_made_once_and_on_the_loaders_thread() {
        let (made, reports) = mpsc::channel();
        let mut loader = Prefetcher::new("loader", move |key: u32| {
            made.send((key, std::thread::current().name() == Some("loader"))).unwrap();
            key * 2
        });
        loader.expect([1, 1]);
        assert_eq!(reports.recv().unwrap(), (1, true));
        loader.expect([1, 3]);
        assert_eq!(reports.recv().unwrap(), (3, true));
        assert_eq!(loader.take(&[1, 2]), [Arc::new(2), Arc::new(4)]);
        assert_eq!(reports.try_iter().collect::<Vec<_>>(), [(2, false)]);
    }
}
