//! Typed access to a TOML document, where every error gives its line.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};

use glam::DVec3;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::unknown;
use crate::scene::input::NOT_TEXT;

/// Keys of one kind of entry that are typed into another, with those that do their job there.
const KINDRED_KEYS: [(&str, &str); 4] =
    [("rotation", "direction"), ("target", "direction"), ("texture", "map"), ("map", "texture")];

pub type Result<T> = std::result::Result<T, String>;

pub fn parse(text: &str) -> Result<Spanned<DeValue<'_>>> {
    if text.contains('\0') {
        return Err(NOT_TEXT.into());
    }
    let table = DeTable::parse(text).map_err(|bad| {
        let hint = match bad.message().contains("escape") || bad.message().contains("unicode") {
            true => "; write a path with / or in single quotes",
            false => "",
        };
        at_line(text, bad.span().unwrap_or_default(), format!("{}{hint}", bad.message()))
    })?;
    Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
}

fn at_line(text: &str, span: Range<usize>, problem: impl Display) -> String {
    format!("line {}: {problem}", line_of(text, span))
}

fn line_of(text: &str, span: Range<usize>) -> usize {
    1 + text.as_bytes()[..span.start.min(text.len())].iter().filter(|&&byte| byte == b'\n').count()
}

/// A value with its key and its place in the text. Keys and keywords match in any letter case.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    text: &'a str,
    pub key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    pub fn root(text: &'a str, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { text, key: "", value }
    }

    pub fn line(self) -> usize {
        line_of(self.text, self.value.span())
    }

    pub fn error(self, problem: impl Display) -> String {
        at_line(self.text, self.value.span(), problem)
    }

    fn must_be(self, expected: impl Display) -> String {
        self.error(format!("`{}` must be {expected}", self.key))
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_list(self) -> bool {
        self.value.get_ref().is_array()
    }

    /// The entries of a table in the order written. Other values have none.
    pub fn entries(self) -> Vec<Self> {
        let table = self.value.get_ref().as_table().into_iter().flatten();
        let mut entries: Vec<_> =
            table.map(|(key, value)| Self { key: key.get_ref(), value, ..self }).collect();
        entries.sort_by_key(|entry| entry.value.span().start);
        entries
    }

    /// Fails unless this is a table of only the `known` keys.
    pub fn check_keys(self, known: &[&str]) -> Result<()> {
        if !self.is_table() {
            return Err(self.must_be(format!("a table of {}", known.join(", "))));
        }
        let mut seen = Vec::new();
        for entry in self.entries() {
            let key = entry.key.to_lowercase();
            if !known.contains(&&*key) {
                let meant = KINDRED_KEYS.iter().find(|(typed, meant)| *typed == key && known.contains(meant));
                return Err(entry.error(match meant {
                    Some((_, meant)) => format!("unknown key `{key}`; did you mean `{meant}`?"),
                    None => unknown("key", &key, known.iter().copied()),
                }));
            }
            if seen.contains(&key) {
                return Err(entry.error(format!("`{key}` is given twice")));
            }
            seen.push(key);
        }
        Ok(())
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.entries().into_iter().find(|entry| entry.key.eq_ignore_ascii_case(key))
    }

    pub fn required(self, key: &str) -> Result<Self> {
        self.get(key).ok_or_else(|| self.error(format!("`{key}` is missing from this `{}` entry", self.key)))
    }

    /// Reads the entry `key` if it is there.
    pub fn optional<T>(self, key: &str, default: T, read: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        self.get(key).map_or(Ok(default), read)
    }

    /// The entry `key` as a number, if it is there.
    pub fn float(self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f32>> {
        self.get(key).map(|value| Ok(value.number(range)? as f32)).transpose()
    }

    /// Fails if the entry `key` is there without the one that gives it a meaning.
    pub fn needs(self, key: &str, needed: &str) -> Result<()> {
        match (self.get(key), self.get(needed)) {
            (Some(value), None) => Err(value.error(format!("`{key}` does nothing without `{needed}`"))),
            _ => Ok(()),
        }
    }

    /// The items of a list. Anything else is a list of one, so `[light]` reads as `[[light]]`.
    pub fn items(self) -> Vec<Self> {
        match self.value.get_ref() {
            DeValue::Array(items) => items.iter().map(|value| Self { value, ..self }).collect(),
            _ => vec![self],
        }
    }

    /// The items of the entry `key`, of which there may be from none to `most`.
    pub fn list(self, key: &str, most: usize) -> Result<Vec<Self>> {
        let items = self.get(key).map(Self::items).unwrap_or_default();
        match items.get(most) {
            Some(extra) => {
                Err(extra.error(format!("there are {} `{key}` entries; the limit is {most}", items.len())))
            }
            None => Ok(items),
        }
    }

    pub fn string(self) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.must_be("text in quotes"))
    }

    /// The name of something in a model, which is its number if it has none.
    pub fn name_or_number(self) -> Result<&'a str> {
        match self.value.get_ref() {
            DeValue::Integer(number) => Ok(number.as_str()),
            _ => self.string(),
        }
    }

    pub fn flag(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    /// The choice that this text names.
    pub fn keyword<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let word = self.string()?.trim().to_lowercase();
        let choice = choices.iter().find(|(name, _)| *name == word).map(|(_, choice)| *choice);
        choice.ok_or_else(|| self.error(unknown(self.key, &word, choices.iter().map(|(name, _)| *name))))
    }

    pub fn number(self, range: RangeInclusive<f64>) -> Result<f64> {
        let number = self.as_number().ok_or_else(|| self.must_be("a number"))?;
        if !range.contains(&number) {
            return Err(self.must_be(format!("from {} to {}, not {number}", range.start(), range.end())));
        }
        Ok(number)
    }

    pub fn whole(self, range: RangeInclusive<u32>) -> Result<u32> {
        match self.number(f64::from(*range.start())..=f64::from(*range.end()))? {
            number if number.fract() == 0.0 => Ok(number as u32),
            number => Err(self.must_be(format!("a whole number, not {number}"))),
        }
    }

    /// The least and the most of something. One number is both.
    pub fn span(self, range: RangeInclusive<f64>) -> Result<[f32; 2]> {
        let ends = self.items().into_iter().map(|end| Ok(end.number(range.clone())? as f32));
        match ends.collect::<Result<Vec<_>>>()?[..] {
            [both] => Ok([both; 2]),
            [least, most] if least <= most => Ok([least, most]),
            [_, _] => Err(self.error(format!("`{}` must give its least value first", self.key))),
            _ => Err(self.must_be("a number, or [least, most]")),
        }
    }

    pub fn vector(self, range: RangeInclusive<f64>) -> Result<DVec3> {
        let [x, y, z] = self.items()[..] else { return Err(self.must_be("three numbers, as in [1, 2, 3]")) };
        Ok(DVec3::new(x.number(range.clone())?, y.number(range.clone())?, z.number(range)?))
    }

    /// The value as it would be typed on a command line.
    pub fn plain_text(self) -> Result<String> {
        match self.value.get_ref() {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Boolean(flag) => Ok(flag.to_string()),
            DeValue::Datetime(date) => Ok(date.to_string()),
            DeValue::Array(_) => {
                Ok(self.items().into_iter().map(Self::plain_text).collect::<Result<Vec<_>>>()?.join(","))
            }
            _ => match self.as_number() {
                Some(number) => Ok(number.to_string()),
                None => Err(self.must_be("text, a number, true or false")),
            },
        }
    }

    fn as_number(self) -> Option<f64> {
        match self.value.get_ref() {
            DeValue::Integer(whole) => {
                i64::from_str_radix(whole.as_str(), whole.radix()).ok().map(|n| n as f64)
            }
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => None,
        }
    }
}
