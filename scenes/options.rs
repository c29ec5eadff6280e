//! The `key=value,...` that follow a built-in scene's name.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use conelight::{Error, Result};

pub struct Assignment<'a> {
    pub key: &'a str,
    value: &'a str,
}

pub fn split(options: &str) -> impl Iterator<Item = Assignment<'_>> {
    options.split(',').filter(|option| !option.trim().is_empty()).map(|option| {
        let (key, value) = option.split_once('=').unwrap_or((option, ""));
        Assignment { key: key.trim(), value: value.trim() }
    })
}

impl Assignment<'_> {
    pub fn number<T: FromStr + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Result<T> {
        self.described(&format!("from {} to {}", range.start(), range.end()), range)
    }

    /// The same, with other words for the range.
    pub fn described<T: FromStr + PartialOrd>(&self, words: &str, range: RangeInclusive<T>) -> Result<T> {
        let number = self.value.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| Error::Input(format!("`{}` must be {words}, not `{}`", self.key, self.value)))
    }
}
