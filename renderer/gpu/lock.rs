//! Keeps one thread's Vulkan calls apart from another's creation or destruction of an instance or a device.
//!
//! The spec allows the two at once, but the validation layer looks every call up in one unguarded table, which
//! those rewrite, and some drivers crash when two devices are made at once. So they run alone in the process,
//! and wait for the calls that go through the layer.

use std::cell::Cell;
use std::ops::Deref;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

static LOCK: RwLock<()> = RwLock::new(());

thread_local! {
    /// Taking the lock again behind a waiting writer would never return.
    static IS_HELD: Cell<bool> = const { Cell::new(false) };
}

/// Runs a call that creates or destroys an instance or a device.
pub fn alone<T>(call: impl FnOnce() -> T) -> T {
    assert!(!IS_HELD.get(), "a Vulkan call is under way on this thread");
    let _guard = LOCK.write().unwrap_or_else(PoisonError::into_inner);
    call()
}

/// Something that calls Vulkan, and can be reached only with the lock.
pub struct Guarded<T> {
    value: T,
    is_validated: bool,
}

/// Gives access to a [`Guarded`] value. Several on one thread must end in the reverse of their order.
pub struct Guard<'a, T> {
    value: &'a T,
    outermost: Option<RwLockReadGuard<'static, ()>>,
}

impl<T> Guarded<T> {
    pub fn new(value: T, is_validated: bool) -> Self {
        Self { value, is_validated }
    }

    /// Another value that calls through the same layers.
    pub fn beside<U>(&self, make: impl FnOnce(&T) -> U) -> Guarded<U> {
        Guarded::new(make(&self.lock()), self.is_validated)
    }

    pub fn lock(&self) -> Guard<'_, T> {
        let is_outermost = self.is_validated && !IS_HELD.replace(true);
        let outermost = is_outermost.then(|| LOCK.read().unwrap_or_else(PoisonError::into_inner));
        Guard { value: &self.value, outermost }
    }

    /// As [`alone`].
    pub fn alone<R>(&self, call: impl FnOnce(&T) -> R) -> R {
        alone(|| call(&self.value))
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        if self.outermost.is_some() {
            IS_HELD.set(false);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Gpu;

    /// Without the lock, Debian 12's layer crashes in this within seconds.
    #[test]
    fn threads_open_use_and_close_validated_devices_side_by_side() {
        let work = |thread: u32| {
            for round in 0..40 {
                let gpu = Gpu::lavapipe(|_| ());
                let device = &gpu.0.raw;
                // SAFETY: The fence is this device's, and is never submitted.
                unsafe {
                    let fence = device.lock().create_fence(&Default::default(), None).unwrap();
                    for _ in 0..(thread * 7 + round * 13) % 40 * 1000 {
                        assert_eq!(device.lock().get_fence_status(fence), Ok(false));
                    }
                    device.lock().destroy_fence(fence, None);
                }
                assert_eq!(gpu.take_validation_messages(), [""; 0]);
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || work(thread)))));
    }
}
