//! Long work on the CPU that frames and quitting never wait for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};

#[derive(Default)]
struct Shared {
    /// The bits of an `f32`.
    progress: AtomicU32,
    is_dropped: AtomicBool,
}

pub struct Job<T> {
    shared: Arc<Shared>,
    results: Receiver<T>,
}

/// The work's own end of a [`Job`].
pub struct Reporter<T> {
    shared: Arc<Shared>,
    results: Sender<T>,
}

impl<T: Send + 'static> Job<T> {
    /// The work gets threads of its own, since a frame's parallel loops would queue behind it in the
    /// global pool. One core is left to the frames.
    pub fn start(work: impl FnOnce(&Reporter<T>) + Send + 'static) -> Self {
        let (shared, (sender, results)) = (Arc::<Shared>::default(), mpsc::channel());
        let reporter = Reporter { shared: shared.clone(), results: sender };
        let threads = std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
        std::thread::spawn(move || match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            Ok(pool) => pool.install(|| work(&reporter)),
            Err(_) => work(&reporter),
        });
        Self { shared, results }
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        f32::from_bits(self.shared.progress.load(Relaxed))
    }

    /// The newest result since the last call.
    pub fn take(&self) -> Option<T> {
        self.results.try_iter().last()
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.shared.is_dropped.store(true, Relaxed);
    }
}

impl<T> Reporter<T> {
    pub fn progress(&self, share: f32) {
        self.shared.progress.store(share.to_bits(), Relaxed);
    }

    pub fn is_unwanted(&self) -> bool {
        self.shared.is_dropped.load(Relaxed)
    }

    pub fn deliver(&self, result: T) {
        // It fails only if the result is no longer wanted.
        let _ = self.results.send(result);
    }
}
