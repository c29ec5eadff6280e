//! Where the settings in force come from: a quality, the scene file, and choices that are not saved.

pub use conelight::editor::name_of;
use conelight::{Error, Quality, Result, Settings};

use super::document::Document;

#[derive(Clone)]
pub struct Tuning {
    pub quality: Quality,
    /// From flags and keys. They override the scene file, and later ones earlier ones.
    trials: Vec<(String, String)>,
}

impl Tuning {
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
pub fn text_of(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::String(text) => text.clone(),
        serde_json::Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

pub fn value_of(settings: &Settings, key: &str) -> String {
    let found = settings.list().into_iter().find(|setting| setting.key == key);
    found.map(|setting| text_of(&setting.value)).unwrap_or_default()
}
