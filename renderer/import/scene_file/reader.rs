//! Holds a TOML document to its declaration, and has serde fill the declared struct. Every error gives its line.
//!
//! People type one value in several ways: in any letter case, `[light]` for `[[light]]`, one number for a
//! range. Each is brought into the one form that the struct has.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::{Deref, RangeInclusive};
use std::path::Path;

use glam::DVec3;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::backslashes;
use crate::error::{shortened, unknown};
use crate::import::limits::MAX_SCENE_FILE_BYTES;
use crate::import::{Result, input};
use crate::schema::usual::THREE;
use crate::schema::{Absence, Key, Values};

const VERSION: f64 = 1.0;
/// Keys of one kind of entry that are typed into another, with those that do their job there.
const KINDRED_KEYS: [(&str, &str); 4] =
    [("rotation", "direction"), ("target", "direction"), ("texture", "map"), ("map", "texture")];

/// The text of a file that holds valid TOML.
pub fn read_text(path: &Path) -> Result<String> {
    let text = backslashes::mend(&input::text(&input::read(path, MAX_SCENE_FILE_BYTES)?));
    parse(&text)?;
    Ok(text)
}

/// Reads a document of these `keys`, one of which is its `version`.
pub fn read<T: DeserializeOwned>(text: &str, keys: &[Key]) -> Result<At<T>> {
    let line_ends = Vec::from_iter(text.match_indices('\n').map(|(end, _)| end));
    let root = Cursor { line_ends: &line_ends, key: "", value: &parse(text)? };
    // The version comes first: a newer file's unknown keys are not spelling mistakes.
    let version = root.entries().into_iter().find(|entry| entry.key.eq_ignore_ascii_case("version"));
    version.map(Cursor::check_version).transpose()?;
    let table = root.table(keys)?;
    version.ok_or(format!("it has no version; start the file with `version = {VERSION}`"))?;
    serde_json::from_value(table).map_err(|cause| cause.to_string())
}

fn parse(text: &str) -> Result<Spanned<DeValue<'_>>> {
    if text.contains('\0') {
        return Err(input::NOT_TEXT.into());
    }
    let table = DeTable::parse(text).map_err(|bad| {
        let is_escape = bad.message().contains("escape") || bad.message().contains("unicode");
        let hint = if is_escape { "; write a path with / or in single quotes" } else { "" };
        let before = text.bytes().take(bad.span().unwrap_or_default().start);
        format!("line {}: {}{hint}", 1 + before.filter(|&byte| byte == b'\n').count(), bad.message())
    })?;
    Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
}

/// An entry that knows which keys it was given, and where.
#[derive(Clone, Debug, Deserialize)]
pub struct At<T> {
    #[serde(flatten)]
    entry: T,
    #[serde(rename = "@")]
    pub at: Lines,
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.entry
    }
}

/// An entry's kind, its line, and the line of each of its keys.
#[derive(Clone, Debug, Deserialize)]
pub struct Lines(String, usize, BTreeMap<String, usize>);

impl Lines {
    pub fn has(&self, key: &str) -> bool {
        self.2.contains_key(key)
    }

    pub fn error(&self, problem: impl Display) -> String {
        self.error_in("", problem)
    }

    pub fn error_in(&self, key: &str, problem: impl Display) -> String {
        format!("line {}: {problem}", self.2.get(key).unwrap_or(&self.1))
    }

    pub fn require(&self, key: &str) -> Result<()> {
        let missing = || self.error(format!("`{key}` is missing from this `{}` entry", self.0));
        self.has(key).then_some(()).ok_or_else(missing)
    }

    /// For a range that depends on other keys.
    pub fn limit(&self, key: &str, number: f64, max: f64) -> Result<()> {
        let refusal = || self.error_in(key, format!("`{key}` must be from 0 to {max}, not {number}"));
        (number <= max).then_some(()).ok_or_else(refusal)
    }
}

/// A value with its key and its place in the text.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    line_ends: &'a [usize],
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Cursor<'a> {
    fn table(self, keys: &[Key]) -> Result<Value> {
        let names = || keys.iter().map(|key| key.name);
        if !self.value.get_ref().is_table() {
            return Err(self.must_be(format!("a table of {}", Vec::from_iter(names()).join(", "))));
        }
        let (mut given, mut lines) = (BTreeMap::new(), Lines(self.key.into(), self.line(), BTreeMap::new()));
        for entry in self.entries() {
            let name = entry.key.to_lowercase();
            if !names().any(|known| known == name) {
                return Err(entry.error(unknown_key(&name, &Vec::from_iter(names()))));
            } else if lines.2.insert(name.clone(), entry.line()).is_some() {
                return Err(entry.error(format!("`{name}` is given twice")));
            }
            given.insert(name, entry);
        }
        let mut table = Map::new();
        for key in keys {
            match (given.get(key.name), key.needs.zip(key.needed())) {
                _ if !key.is_for(table.get("type").and_then(Value::as_str).unwrap_or("")) => {}
                (None, _) if key.absence == Absence::Required => lines.require(key.name)?,
                (None, _) => {}
                (Some(entry), Some((words, needed))) if !lines.has(needed) => {
                    return Err(entry.error(format!("`{}` does nothing without `{words}`", key.name)));
                }
                (Some(entry), _) => _ = table.insert(key.name.into(), entry.read(&key.values, &key.default)?),
            }
        }
        table.insert("@".into(), json!([lines.0, lines.1, lines.2]));
        Ok(table.into())
    }

    fn read(self, values: &Values, default: &Value) -> Result<Value> {
        let (toml, items) = (self.value.get_ref(), self.items());
        let all = |items: &[Self], each| items.iter().map(|item| item.read(each, default)).collect();
        Ok(match *values {
            Values::OrSwitch(_) | Values::Switch if toml.is_bool() => toml.as_bool().into(),
            Values::Switch => return Err(self.must_be("true or false")),
            Values::OrSwitch(other) | Values::OrAuto(other) => self.read(other, default)?,
            Values::Choice(names) => match self.text()?.trim().to_lowercase() {
                word if names.contains(&&*word) => word.into(),
                word => return Err(self.error(unknown(self.key, &word, names.iter().copied()))),
            },
            Values::Number(ref range) => self.number(range)?.into(),
            Values::Whole(ref range, _) => {
                match self.number(&((*range.start()).into()..=(*range.end()).into()))? {
                    number if number.fract() == 0.0 => (number as u32).into(),
                    number => return Err(self.must_be(format!("a whole number, not {number}"))),
                }
            }
            Values::Span(ref range) => {
                match items.iter().map(|end| end.number(range)).collect::<Result<Vec<_>>>()?[..] {
                    [both] => json!([both, both]),
                    [least, most] if least <= most => json!([least, most]),
                    [_, _] => {
                        return Err(self.error(format!("`{}` must give its least value first", self.key)));
                    }
                    _ => return Err(self.must_be("a number, or [least, most]")),
                }
            }
            Values::Numbers(_, counts, form) if !counts.contains(&items.len()) => {
                return Err(self.must_be(form));
            }
            Values::Numbers(each, counts, _) => {
                let number = |at: usize| match items.get(if items.len() == 1 { 0 } else { at }) {
                    Some(item) => item.read(each, default),
                    None => Ok(default[at].clone()),
                };
                (0..counts[counts.len() - 1]).map(number).collect::<Result<_>>()?
            }
            Values::Direction => match self.vector(f32::MIN.into()..=f32::MAX.into())?.try_normalize() {
                Some(unit) => json!(unit),
                None => return Err(self.error(format!("`{}` must not be [0, 0, 0]", self.key))),
            },
            Values::Color(max) => json!(self.vector(0.0..=max)?),
            Values::NameOrNumber if let DeValue::Integer(number) = toml => number.as_str().into(),
            Values::Text | Values::NameOrNumber => self.text()?.into(),
            Values::Name => match self.text()?.trim() {
                "" => return Err(self.error(format!("`{}` must not be empty", self.key))),
                name => name.into(),
            },
            Values::Date => self.plain_text().unwrap_or_default().into(),
            Values::Curve(each @ Values::Color(_), _)
                if !items.iter().any(|item| item.value.get_ref().is_array()) =>
            {
                return all(&[self], each);
            }
            Values::Curve(_, max) if !(1..=max).contains(&items.len()) => {
                return Err(self.error(format!(
                    "`{}` must have from 1 to {max} keys, not {}",
                    self.key,
                    items.len()
                )));
            }
            Values::List(_, max) if let Some(extra) = items.get(max) => {
                return Err(extra.error(format!(
                    "there are {} `{}` entries; the limit is {max}",
                    items.len(),
                    self.key
                )));
            }
            Values::Curve(each, _) | Values::List(each, _) => return all(&items, each),
            Values::Table(keys) => self.table(keys())?,
            Values::Settings if !toml.is_table() => {
                return Err(self.must_be("a table; start it with [settings]"));
            }
            Values::Settings => self.settings("", Vec::new())?.into(),
        })
    }

    /// Adds each as `--set` would take it. They are checked once a quality has been chosen.
    fn settings(self, prefix: &str, mut all: Vec<Value>) -> Result<Vec<Value>> {
        /// Many times as many as there are.
        const MAX_SETTINGS: usize = 1000;
        for entry in self.entries() {
            let key = shortened(&format!("{prefix}{}", entry.key.to_lowercase()));
            if entry.value.get_ref().is_table() {
                all = entry.settings(&format!("{key}."), all)?;
            } else if all.len() == MAX_SETTINGS {
                return Err(entry.error(format!("there are over {MAX_SETTINGS} settings")));
            } else {
                all.push(json!({ "line": entry.line(), "key": key, "value": entry.plain_text()? }));
            }
        }
        Ok(all)
    }

    fn check_version(self) -> Result<()> {
        Err(self.error(match self.number(&(f64::NEG_INFINITY..=f64::INFINITY))? {
            VERSION => return Ok(()),
            newer if newer > VERSION => {
                format!("version {newer} is newer than {VERSION}, which this conelight reads; upgrade it")
            }
            other => format!("there is no version {other}; write `version = {VERSION}`"),
        }))
    }

    fn line(self) -> usize {
        1 + self.line_ends.partition_point(|&end| end < self.value.span().start)
    }

    fn error(self, problem: impl Display) -> String {
        format!("line {}: {problem}", self.line())
    }

    fn must_be(self, expected: impl Display) -> String {
        self.error(format!("`{}` must be {expected}", self.key))
    }

    /// Those of a table, in the order written.
    fn entries(self) -> Vec<Self> {
        let table = self.value.get_ref().as_table().into_iter().flatten();
        let mut entries =
            Vec::from_iter(table.map(|(key, value)| Self { key: key.get_ref(), value, ..self }));
        entries.sort_by_key(|entry| entry.value.span().start);
        entries
    }

    /// Those of a list. Anything else is a list of one.
    fn items(self) -> Vec<Self> {
        match self.value.get_ref() {
            DeValue::Array(items) => items.iter().map(|value| Self { value, ..self }).collect(),
            _ => vec![self],
        }
    }

    fn text(self) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.must_be("text in quotes"))
    }

    fn number(self, range: &RangeInclusive<f64>) -> Result<f64> {
        match self.as_number().ok_or_else(|| self.must_be("a number"))? {
            number if range.contains(&number) => Ok(number),
            number => Err(self.must_be(format!("from {} to {}, not {number}", range.start(), range.end()))),
        }
    }

    fn vector(self, range: RangeInclusive<f64>) -> Result<DVec3> {
        let [x, y, z] = self.items()[..] else { return Err(self.must_be(THREE)) };
        Ok(DVec3::new(x.number(&range)?, y.number(&range)?, z.number(&range)?))
    }

    /// As it would be typed on a command line.
    fn plain_text(self) -> Result<String> {
        Ok(match self.value.get_ref() {
            DeValue::String(text) => text.to_string(),
            DeValue::Boolean(flag) => flag.to_string(),
            DeValue::Datetime(date) => date.to_string(),
            DeValue::Array(_) => {
                self.items().into_iter().map(Self::plain_text).collect::<Result<Vec<_>>>()?.join(",")
            }
            _ => self.as_number().ok_or_else(|| self.must_be("text, a number, true or false"))?.to_string(),
        })
    }

    fn as_number(self) -> Option<f64> {
        match self.value.get_ref() {
            DeValue::Integer(whole) => Some(i64::from_str_radix(whole.as_str(), whole.radix()).ok()? as f64),
            other => other.as_float()?.as_str().parse().ok(),
        }
    }
}

fn unknown_key(key: &str, known: &[&str]) -> String {
    match KINDRED_KEYS.iter().find(|(typed, meant)| *typed == key && known.contains(meant)) {
        Some((_, meant)) => format!("unknown key `{key}`; did you mean `{meant}`?"),
        None if key == "start" && known.contains(&"delay") => {
            "unknown key `start`; a part of an effect takes `delay` in place of `start`".into()
        }
        None => unknown("key", key, known.iter().copied()),
    }
}
