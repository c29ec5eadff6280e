//! Where the settings in force come from: a quality, the scene file, and choices that are not saved.

use conelight::{Error, Quality, Result, Settings};

use crate::viewer::document::{Document, tables};

#[derive(Clone)]
pub struct Overrides {
    pub quality: Quality,
    /// From flags and keys. They override the scene file, and later ones earlier ones.
    trials: Vec<(String, String)>,
}

impl Overrides {
    pub fn new(quality: Quality, trials: Vec<(String, String)>) -> Self {
        Self { quality, trials }
    }

    pub fn settings(&self, document: &Document) -> Result<Settings> {
        let mut settings = Settings::preset(self.quality);
        for (key, value) in document.settings() {
            settings.set(&key, &value).map_err(|cause| Error::file(document.source(), cause))?;
        }
        for (key, value) in &self.trials {
            settings.set(key, value)?;
        }
        settings.check()?;
        Ok(settings)
    }

    /// Sets a value until the viewer closes, unless it contradicts another.
    pub fn try_out(&mut self, key: &str, value: &str, document: &Document) -> Result<()> {
        let mut tried = self.clone();
        tried.forget(key);
        tried.trials.push((key.into(), value.into()));
        tried.settings(document).map(|_| *self = tried)
    }

    pub fn is_tried(&self, key: &str) -> bool {
        self.trials.iter().any(|(tried, _)| tried == key)
    }

    pub fn forget(&mut self, key: &str) {
        self.trials.retain(|(tried, _)| tried != key);
    }
}

/// A setting's value as `--set` takes it.
pub fn value_of(settings: &Settings, key: &str) -> String {
    let found = settings.list().into_iter().find(|setting| setting.key == key);
    found.map(|setting| tables::plain(&setting.value)).unwrap_or_default()
}
