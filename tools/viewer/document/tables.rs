//! Reads and changes a scene file's TOML in any of the spellings that it allows: keys in any letter
//! case, dotted or nested, and entries as `[[light]]`, `[light]` or a list.

use conelight::glam::DVec3;
use serde_json::Value as Json;
use toml_edit::{Array, ArrayOfTables, Item, Table, TableLike, Value};

pub fn get<'a>(table: &'a dyn TableLike, key: &str) -> Option<&'a Item> {
    table.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, item)| item)
}

/// `key` as the table spells it.
fn spelling(table: &dyn TableLike, key: &str) -> String {
    table.iter().map(|(name, _)| name).find(|name| name.eq_ignore_ascii_case(key)).unwrap_or(key).into()
}

fn get_mut<'a>(table: &'a mut dyn TableLike, key: &str) -> Option<&'a mut Item> {
    table.get_mut(&spelling(table, key))
}

/// A value that is already there keeps its place and its comment.
pub fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    match get_mut(table, key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => _ = table.insert(&spelling(table, key), value.into()),
    }
}

pub fn remove(table: &mut dyn TableLike, key: &str) {
    table.remove(&spelling(table, key));
}

pub fn entries<'a>(root: &'a dyn TableLike, kind: &str) -> Vec<&'a dyn TableLike> {
    match get(root, kind) {
        Some(Item::ArrayOfTables(tables)) => tables.iter().map(|table| table as _).collect(),
        Some(Item::Value(Value::Array(list))) => {
            list.iter().filter_map(|value| Some(value.as_inline_table()? as _)).collect()
        }
        single => single.and_then(Item::as_table_like).into_iter().collect(),
    }
}

pub fn entry_mut<'a>(root: &'a mut dyn TableLike, kind: &str, index: usize) -> Option<&'a mut dyn TableLike> {
    match get_mut(root, kind)? {
        Item::ArrayOfTables(tables) => Some(tables.get_mut(index)?),
        Item::Value(Value::Array(list)) => Some(list.get_mut(index)?.as_inline_table_mut()?),
        single => single.as_table_like_mut().filter(|_| index == 0),
    }
}

/// Adds an entry after the others of its kind.
pub fn push(root: &mut dyn TableLike, kind: &str, entry: Table) {
    let key = spelling(root, kind);
    let item = root.entry(&key).or_insert(ArrayOfTables::new().into());
    *item = match std::mem::take(item) {
        Item::Table(mut single) => {
            single.set_dotted(false);
            ArrayOfTables::from_iter([single]).into()
        }
        Item::Value(single @ Value::InlineTable(_)) => Array::from_iter([single]).into(),
        list => list,
    };
    match item {
        Item::ArrayOfTables(tables) => tables.push(entry),
        Item::Value(Value::Array(list)) => list.push(entry.into_inline_table()),
        _ => {}
    }
}

pub fn name(entry: &dyn TableLike) -> Option<&str> {
    Some(get(entry, "name")?.as_str()?.trim())
}

pub fn remove_entry(root: &mut dyn TableLike, kind: &str, index: usize) {
    match (entries(root, kind).len(), get_mut(root, kind)) {
        (count, _) if index >= count => {}
        (1, _) => remove(root, kind),
        (_, Some(Item::ArrayOfTables(tables))) => _ = tables.remove(index),
        (_, Some(Item::Value(Value::Array(list)))) => _ = list.remove(index),
        _ => {}
    }
}

/// The table called `key`, which is added if it is missing.
pub fn section<'a>(
    parent: &'a mut dyn TableLike,
    key: &str,
    is_dotted: bool,
) -> Option<&'a mut dyn TableLike> {
    if get(parent, key).is_none() {
        let mut table = Table::new();
        table.set_dotted(is_dotted);
        parent.insert(key, table.into());
    }
    get_mut(parent, key)?.as_table_like_mut()
}

/// Sets or removes a key such as `gi.levels`.
pub fn set_dotted(table: &mut dyn TableLike, key: &str, value: Option<Value>) {
    match (key.split_once('.').filter(|_| get(table, key).is_none()), value) {
        (None, Some(value)) => set(table, key, value),
        (None, None) => remove(table, key),
        (Some((group, rest)), value) => {
            let Some(inner) = section(table, group, true) else { return };
            set_dotted(inner, rest, value);
            if inner.is_empty() {
                remove(table, group);
            }
        }
    }
}

/// Every value under a table by its dotted key.
pub fn flattened(table: &dyn TableLike) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (key, item) in table.iter() {
        let key = key.to_lowercase();
        let inner = item.as_table_like().into_iter().flat_map(flattened);
        all.extend(inner.map(|(rest, text)| (format!("{key}.{rest}"), text)));
        all.extend(
            item.as_value()
                .filter(|value| !value.is_inline_table())
                .map(|value| (key, plain(&to_json(value)))),
        );
    }
    all
}

/// A value as `--set` would take it.
pub fn plain(value: &Json) -> String {
    match value {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        Json::Array(list) => Vec::from_iter(list.iter().map(plain)).join(","),
        other => other.as_f64().map_or_else(|| other.to_string(), |number| number.to_string()),
    }
}

/// Those of a list. Null has none, and anything else is a list of one.
pub fn items(value: Json) -> Vec<Json> {
    match value {
        Json::Array(items) => items,
        Json::Null => Vec::new(),
        one => vec![one],
    }
}

pub fn to_json(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Integer(whole) => (*whole.value()).into(),
        Value::Float(number) => (*number.value()).into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Datetime(date) => date.value().to_string().into(),
        Value::Array(list) => list.iter().map(to_json).collect(),
        Value::InlineTable(_) => Json::Null,
    }
}

/// With its numbers rounded. `None` for null.
pub fn from_json(value: &Json) -> Option<Value> {
    Some(match value {
        Json::Null => return None,
        Json::Bool(flag) => (*flag).into(),
        Json::Number(value) => number(value.as_f64()?),
        Json::String(text) => text.into(),
        Json::Array(list) => list.iter().filter_map(from_json).collect(),
        Json::Object(table) => {
            table.iter().filter_map(|(key, value)| Some((key, from_json(value)?))).collect()
        }
    })
}

/// With four decimals, or four significant digits if that is finer.
pub fn number(value: f64) -> Value {
    let text = if value.abs() < 0.1 { format!("{value:.3e}") } else { format!("{value:.4}") };
    let rounded = text.parse().unwrap_or(value);
    if rounded.fract() == 0.0 && rounded.abs() < 1e15 { (rounded as i64).into() } else { rounded.into() }
}

pub fn numbers(values: impl IntoIterator<Item = f64>) -> Value {
    values.into_iter().map(number).collect()
}

/// A position or a direction, to a tenth of a millimetre.
pub fn rounded(value: DVec3) -> DVec3 {
    (value * 1e4).round() / 1e4
}

pub fn vector(value: DVec3) -> Value {
    numbers(rounded(value).to_array())
}

pub fn table<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Table {
    fields.into_iter().collect()
}
