//! Declares keys with their type, default, range and help in one place. Settings and the entries of a scene
//! file are declared so, and their reading, checking, panels and docs follow from it.

mod macros;
mod values;

use serde_json::Value;

pub(crate) use macros::{choice, declare};
pub use values::Values;
pub(crate) use values::usual;

/// An enum whose variants have a name in flags, settings and scene files.
pub trait Choice: Copy + 'static {
    /// Every variant.
    const ALL: &[Self];
    /// The name of each of them.
    const NAMES: &[&str];

    /// As it is typed.
    fn name(self) -> &'static str;

    /// What it means, in one line.
    fn help(self) -> &'static str;

    /// The variant of this name, in any letter case.
    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|variant| variant.name().eq_ignore_ascii_case(name))
    }
}

/// What it means to leave a [`Key`] out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Absence {
    /// Its default holds.
    Default,
    /// What these words say, such as "never".
    Means(&'static str),
    /// It is an error.
    Required,
    /// It is an error where these words say so.
    RequiredIf(&'static str),
    /// Another key has to stand in its place.
    Alternative,
}

/// One key of a scene file. [`SceneLoader::keys`](crate::SceneLoader::keys) has them all.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Key {
    /// In lower case.
    pub name: &'static str,
    /// What it does, in Markdown.
    pub help: &'static str,
    /// The values that it may take.
    pub values: Values,
    /// Its default, or else a value for an editor to start from. It may be null.
    pub default: Value,
    /// What it means to leave it out.
    pub absence: Absence,
    /// It is an error without this other key, which may be followed by the value that is meant.
    pub needs: Option<&'static str>,
    /// Unless this is empty, it is ignored in an entry whose `type` is none of these.
    pub only_for: &'static [&'static str],
    /// The field that it fills, whose name ends in its unit.
    pub(crate) field: &'static str,
}

impl Key {
    pub(crate) fn new(names: [&'static str; 3], default: Value, values: Values) -> Self {
        let [name, field, help] = names;
        let absence = if default.is_null() { Absence::Means("none") } else { Absence::Default };
        Self { name, help: help.trim(), values, default, absence, needs: None, only_for: &[], field }
    }

    /// Such as "m/s", or empty.
    pub fn unit(&self) -> &'static str {
        let units = [("_m_s", "m/s"), ("_m", "m"), ("_s", "s"), ("_deg", "°"), ("_hz", "1/s"), ("_px", "px")];
        units.into_iter().find(|(end, _)| self.field.ends_with(end)).map_or("", |(_, unit)| unit)
    }

    /// The name of the key that it [needs](Key::needs).
    pub fn needed(&self) -> Option<&'static str> {
        self.needs?.split(' ').next()
    }

    /// Whether it counts in an entry of this `type`.
    pub fn is_for(&self, kind: &str) -> bool {
        self.only_for.is_empty() || self.only_for.iter().any(|own| own.eq_ignore_ascii_case(kind))
    }
}

/// As a person would write it: 0.1 and 6, not 0.10000000149 and 6.0.
pub(crate) fn json(value: &impl serde::Serialize) -> Value {
    fn tidy(value: Value) -> Value {
        match (value.as_f64(), value) {
            (Some(number), value) if value.is_f64() => (number as f32).to_string().parse().unwrap_or(value),
            (_, Value::Array(items)) => items.into_iter().map(tidy).collect(),
            (_, other) => other,
        }
    }
    tidy(serde_json::json!(value))
}
