//! CPU zones for the Tracy profiler, which do nothing until one is connected.

use tracy_client::{Client, Span};

pub fn connected() -> Option<Client> {
    Client::running().filter(|_| Client::is_connected())
}

/// A stretch of CPU time, which ends when it is dropped.
#[must_use]
pub struct Zone(Option<Span>);

impl Zone {
    #[track_caller]
    pub fn new(name: &str) -> Self {
        let place = std::panic::Location::caller();
        Self(connected().map(|client| client.span_alloc(Some(name), name, place.file(), place.line(), 0)))
    }

    /// Ends this stretch, and begins the one after it.
    #[track_caller]
    pub fn next(&mut self, name: &str) {
        self.0 = None;
        *self = Self::new(name);
    }
}
