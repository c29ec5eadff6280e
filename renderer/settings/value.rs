//! The kinds of value that a setting can have.

use std::ops::RangeInclusive;

use clap::ValueEnum;
use glam::Vec3;

use crate::error::unknown;

/// The values that a setting may take, for an editor to pick a widget by.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// On or off.
    Switch,
    /// One of these names.
    Choice(Vec<String>),
    /// Any number of a range.
    Number(RangeInclusive<f32>),
    /// The multiples of a step.
    Whole(RangeInclusive<u32>, u32),
    /// One of these, or `auto`.
    OrAuto(Box<Values>),
    /// Linear red, green and blue.
    Color,
}

/// The values that one setting may take, and their text form.
pub trait Domain<T> {
    fn parse(&self, text: &str) -> Result<T, String>;
    fn json(&self, value: T) -> serde_json::Value;
    fn describe(&self) -> String;
    fn values(&self) -> Values;
}

impl Domain<f32> for RangeInclusive<f32> {
    fn values(&self) -> Values {
        Values::Number(self.clone())
    }

    fn parse(&self, text: &str) -> Result<f32, String> {
        let number = text.parse().ok().filter(|number| self.contains(number));
        number.ok_or_else(|| format!("`{text}` is not a number from {}", self.describe()))
    }

    fn json(&self, value: f32) -> serde_json::Value {
        // Going through text keeps 0.1 from becoming 0.10000000149.
        value.to_string().parse().unwrap_or_default()
    }

    fn describe(&self) -> String {
        format!("{} to {}", self.start(), self.end())
    }
}

/// Whole numbers in a range that are multiples of a step.
pub struct Whole(pub RangeInclusive<u32>, pub u32);

impl Domain<u32> for Whole {
    fn values(&self) -> Values {
        Values::Whole(self.0.clone(), self.1)
    }

    fn parse(&self, text: &str) -> Result<u32, String> {
        let number = text.parse().ok().filter(|number| self.0.contains(number) && number % self.1 == 0);
        number.ok_or_else(|| format!("`{text}` is not a whole number from {}", self.describe()))
    }

    fn json(&self, value: u32) -> serde_json::Value {
        value.into()
    }

    fn describe(&self) -> String {
        let steps = if self.1 > 1 { format!(" in steps of {}", self.1) } else { String::new() };
        format!("{} to {}{steps}", self.0.start(), self.0.end())
    }
}

/// A value of another domain, or `auto` for none.
pub struct OrAuto<D>(pub D);

impl<T, D: Domain<T>> Domain<Option<T>> for OrAuto<D> {
    fn values(&self) -> Values {
        Values::OrAuto(self.0.values().into())
    }

    fn parse(&self, text: &str) -> Result<Option<T>, String> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(None);
        }
        self.0.parse(text).map(Some).map_err(|cause| format!("{cause}, or `auto`"))
    }

    fn json(&self, value: Option<T>) -> serde_json::Value {
        value.map_or("auto".into(), |value| self.0.json(value))
    }

    fn describe(&self) -> String {
        format!("auto, {}", self.0.describe())
    }
}

/// Linear red, green and blue, each from 0 to this.
pub struct Color(pub f32);

impl Domain<Vec3> for Color {
    fn values(&self) -> Values {
        Values::Color
    }

    fn parse(&self, text: &str) -> Result<Vec3, String> {
        let numbers =
            text.trim_matches(['[', ']']).split(',').map(|number| (0.0..=self.0).parse(number.trim()));
        match numbers.collect::<Result<Vec<f32>, _>>()?[..] {
            [red, green, blue] => Ok(Vec3::new(red, green, blue)),
            _ => Err(format!("`{text}` is not three numbers, as in 1,0.8,0.6")),
        }
    }

    fn json(&self, value: Vec3) -> serde_json::Value {
        value.to_array().map(|channel| (0.0..=self.0).json(channel)).into()
    }

    fn describe(&self) -> String {
        format!("r,g,b, each 0 to {}", self.0)
    }
}

pub struct Switch;

impl Domain<bool> for Switch {
    fn values(&self) -> Values {
        Values::Switch
    }

    fn parse(&self, text: &str) -> Result<bool, String> {
        match &*text.to_lowercase() {
            "true" | "on" | "yes" | "1" => Ok(true),
            "false" | "off" | "no" | "0" => Ok(false),
            _ => Err(format!("`{text}` is neither true nor false")),
        }
    }

    fn json(&self, value: bool) -> serde_json::Value {
        value.into()
    }

    fn describe(&self) -> String {
        "true, false".into()
    }
}

/// The variants of an enum.
pub struct Choice<T: 'static>(pub &'static [T]);

/// As flags and settings spell it.
pub fn name_of(variant: &impl ValueEnum) -> String {
    variant.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

impl<T: ValueEnum> Domain<T> for Choice<T> {
    fn values(&self) -> Values {
        Values::Choice(self.0.iter().map(name_of).collect())
    }

    fn parse(&self, text: &str) -> Result<T, String> {
        let names: Vec<String> = self.0.iter().map(name_of).collect();
        T::from_str(text, true).map_err(|_| unknown("value", text, names.iter().map(String::as_str)))
    }

    fn json(&self, value: T) -> serde_json::Value {
        name_of(&value).into()
    }

    fn describe(&self) -> String {
        self.0.iter().map(name_of).collect::<Vec<_>>().join(", ")
    }
}
