//! A row for each declared key of an entry.

use conelight::{Absence, Key, Values};
use egui::Ui;
use serde_json::Value;

use super::style::{self, row};
use super::widgets::{checkbox, first_value, widget};
use crate::viewer::document::{Entry, Place, Which};

/// Those of the keys that count in this entry. Lists of entries are left to the caller.
pub fn show(ui: &mut Ui, entry: &mut Entry, is_wanted: impl Fn(&str) -> bool) {
    for key in entry.place.keys().iter().filter(|key| is_wanted(key.name)) {
        let is_hidden = matches!(key.values, Values::List(Values::Table(_), _))
            || key.absence == Absence::Alternative && !entry.has(key.name)
            || key.name == "name" && matches!(entry.place.which, Which::Named(_));
        if entry.takes(key) && !is_hidden {
            let label = [&*style::label(key.name), key.unit()].join(", ");
            let shown = ui.push_id((entry.place.clone(), key.name), |ui| {
                row(ui, label.trim_end_matches(", "), &key.help.replace('`', ""), |ui| field(ui, entry, key))
            });
            shown.inner.into_iter().for_each(|value| set(entry, key, value));
            if matches!(key.values, Values::Table(_)) && entry.has(key.name) {
                let place = Place::new(Some(&entry.place), key.name, Which::At(0));
                ui.indent(key.name, |ui| show(ui, &mut entry.document.entry(&place), all));
            }
        }
    }
}

pub fn all(_key: &str) -> bool {
    true
}

/// A key whose absence has a meaning of its own gets a box that adds it or takes it out.
fn field(ui: &mut Ui, entry: &Entry, key: &Key) -> Option<Value> {
    if let Absence::Means(words) = key.absence
        && !start_value(key).is_null()
        && entry.inherited.get(key.name).is_none()
    {
        match checkbox(ui, entry.has(key.name), "") {
            Some(is_ticked) => return Some(if is_ticked { start_value(key) } else { Value::Null }),
            None if entry.has(key.name) => {}
            None => {
                ui.add(egui::Label::new(style::faint(words.replace('`', ""))).truncate());
                return None;
            }
        }
    }
    widget(ui, &entry.value(key.name), &key.values)
}

pub fn start_value(key: &Key) -> Value {
    if key.default.is_null() { first_value(&key.values) } else { key.default.clone() }
}

/// Also adds the keys that the change calls for, and takes out those that it leaves with no meaning.
pub fn set(entry: &mut Entry, changed: &Key, value: Value) {
    entry.set(changed.name, value);
    let depends =
        |key: &&Key| key.needed() == Some(changed.name) || changed.name == "type" && !key.only_for.is_empty();
    for key in entry.place.keys().iter().filter(depends) {
        let is_required = matches!(key.absence, Absence::Required | Absence::RequiredIf(_));
        match (entry.takes(key), entry.has(key.name)) {
            (true, false) if is_required => entry.set(key.name, start_value(key)),
            (false, true) => entry.set(key.name, Value::Null),
            _ => {}
        }
    }
    // The wider of two angles pushes the other one along.
    if let [whole, gone] = entry.get::<[f64; 2]>("fade_angles")
        && whole > gone
    {
        entry.set("fade_angles", [gone; 2]);
    }
    if entry.get::<f64>("inner_angle") > entry.get("outer_angle") {
        entry.set("inner_angle", entry.value("outer_angle"));
    }
}
