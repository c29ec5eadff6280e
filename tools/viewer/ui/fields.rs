//! Widgets for the keys of one entry of the scene file.

use std::ops::RangeInclusive;

use conelight::glam::DVec3;
use egui::{DragValue, Ui};
use toml_edit::{TableLike, Value};

use super::style::{self, row};
use crate::viewer::document::{Document, tables};

/// An entry, by its kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    At(&'static str, usize),
    /// One that changes something in a model. It is added with its first key.
    Named(&'static str, String),
    Sky,
}

pub struct Entry<'a> {
    pub document: &'a mut Document,
    pub place: Place,
}

impl Entry<'_> {
    fn find(&self) -> Option<(&'static str, usize, &dyn TableLike)> {
        let kind = match self.place {
            Place::At(kind, _) | Place::Named(kind, _) => kind,
            Place::Sky => "sky",
        };
        let mut entries = tables::entries(self.document.root(), kind).into_iter().enumerate();
        let found = entries.find(|&(index, entry)| match &self.place {
            Place::At(_, wanted) => index == *wanted,
            Place::Named(_, name) => tables::get(entry, "name").and_then(|item| item.as_str()) == Some(name),
            Place::Sky => true,
        });
        found.map(|(index, entry)| (kind, index, entry))
    }

    pub fn exists(&self) -> bool {
        self.find().is_some()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        tables::get(self.find()?.2, key)?.as_value()
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str().map(str::trim)
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        tables::as_number(self.get(key)?)
    }

    pub fn numbers<const N: usize>(&self, key: &str) -> Option<[f64; N]> {
        tables::as_numbers(self.get(key)?)?.try_into().ok()
    }

    pub fn vector(&self, key: &str) -> Option<DVec3> {
        self.numbers(key).map(DVec3::from)
    }

    pub fn set(&mut self, key: &str, value: Value) {
        let (found, place) = (self.find().map(|(kind, index, _)| (kind, index)), &self.place);
        let change = |root: &mut toml_edit::Table| {
            let entry = match (found, place) {
                (Some((kind, index)), _) => tables::entry_mut(root, kind, index),
                (None, Place::Sky) => tables::section(root, "sky", false),
                (None, Place::Named(kind, name)) => {
                    return tables::push(root, kind, tables::table([("name", name.into()), (key, value)]));
                }
                (None, Place::At(..)) => None,
            };
            if let Some(entry) = entry {
                tables::set(entry, key, value);
            }
        };
        // These have the surfaces uploaded again.
        match place {
            Place::Named("material", _) | Place::At("door", _) => self.document.edit_late(change),
            _ => self.document.edit(change),
        }
    }

    pub fn remove(&mut self) {
        if let Some((kind, index, _)) = self.find() {
            self.document.edit(|root| tables::remove_entry(root, kind, index));
        }
    }

    /// In this and the other widgets, `default` stands for a key that is missing.
    pub fn slider(&mut self, ui: &mut Ui, field: Field, default: f64, range: RangeInclusive<f64>) {
        let mut value = self.number(field.key).unwrap_or(default);
        if field.row(ui, |ui| ui.add(style::slider(&mut value, range)).changed()) {
            self.set(field.key, tables::number(value));
        }
    }

    pub fn color(&mut self, ui: &mut Ui, field: Field, default: DVec3) {
        let mut color = self.numbers(field.key).unwrap_or(default.to_array());
        if field.row(ui, |ui| style::color(ui, &mut color).changed()) {
            self.set(field.key, tables::numbers(color));
        }
    }

    /// Radiance, as a strength and a colour.
    pub fn glow(&mut self, ui: &mut Ui, field: Field, default: DVec3) {
        let radiance = self.vector(field.key).unwrap_or(default);
        let mut strength = radiance.max_element();
        let mut tint = if strength > 0.0 { radiance / strength } else { DVec3::ONE }.to_array();
        let is_scaled = field.row(ui, |ui| ui.add(style::slider(&mut strength, 0.0..=1e5)).changed());
        if row(ui, "Colour", "", |ui| style::color(ui, &mut tint).changed()) || is_scaled {
            let five_digits = |share: f64| format!("{:.4e}", share * strength).parse().unwrap_or(strength);
            self.set(field.key, tables::numbers(tint.map(five_digits)));
        }
    }

    /// Lengths along some axes, each at least `least_m`.
    pub fn metres<const N: usize>(&mut self, ui: &mut Ui, field: Field, default: [f64; N], least_m: f64) {
        self.drags(ui, field, default, 0.01, least_m..=1e7);
    }

    pub fn degrees(&mut self, ui: &mut Ui, field: Field) {
        self.drags(ui, field, [0.0; 3], 0.5, -360.0..=360.0);
    }

    fn drags<const N: usize>(
        &mut self,
        ui: &mut Ui,
        field: Field,
        default: [f64; N],
        speed: f64,
        range: RangeInclusive<f64>,
    ) {
        let mut lengths = self.numbers(field.key).unwrap_or(default);
        let mut drag = |ui: &mut Ui| {
            let widgets = lengths.iter_mut().map(|length| {
                let widget = DragValue::new(length).speed(speed).max_decimals(2).range(range.clone());
                widget.clamp_existing_to_range(false).update_while_editing(false)
            });
            widgets.map(|widget| ui.add(widget).changed()).fold(false, |any, changed| any | changed)
        };
        if field.row(ui, &mut drag) {
            self.set(field.key, tables::numbers(lengths));
        }
    }

    /// Where the light comes from, as a compass bearing and a height over the horizon.
    pub fn direction(&mut self, ui: &mut Ui, default: DVec3) {
        let from = -self.vector("direction").unwrap_or(default).normalize_or(DVec3::NEG_Y);
        let mut angles =
            [from.x.atan2(-from.z), from.y.asin()].map(|angle| (angle.to_degrees() * 10.0).round() / 10.0);
        let fields = [
            ("Bearing, °", "The side that it shines from: 0 is -Z, and 90 is +X", 180.0),
            // Straight up has no bearing to come back to.
            ("Elevation, °", "How far above the horizon it shines from", 89.5),
        ];
        let mut has_changed = false;
        for (angle, (label, help, most)) in angles.iter_mut().zip(fields) {
            has_changed |= row(ui, label, help, |ui| ui.add(style::slider(angle, -most..=most)).changed());
        }
        if has_changed {
            let [(east, north), (up, level)] = angles.map(|angle| angle.to_radians().sin_cos());
            self.set(
                "direction",
                tables::numbers(
                    (-DVec3::new(east * level, up, -north * level))
                        .to_array()
                        .map(|part| (part * 1e6).round() / 1e6),
                ),
            );
        }
    }
}

/// A key, its label and its help.
#[derive(Clone, Copy)]
pub struct Field {
    key: &'static str,
    label: &'static str,
    help: &'static str,
}

pub const fn field(key: &'static str, label: &'static str, help: &'static str) -> Field {
    Field { key, label, help }
}

impl Field {
    fn row(self, ui: &mut Ui, widgets: impl FnOnce(&mut Ui) -> bool) -> bool {
        row(ui, self.label, self.help, widgets)
    }
}

/// A line of a list, which opens its fields below it when it is selected. Returns whether it is.
pub fn list_item(
    ui: &mut Ui,
    place: &Place,
    selected: &mut Option<Place>,
    name: &str,
    detail: String,
) -> bool {
    let is_selected = selected.as_ref() == Some(place);
    let detail = if is_selected { detail.into() } else { style::faint(detail) };
    let button = egui::Button::selectable(is_selected, name).right_text(detail.small()).truncate();
    let response = ui.add(button.min_size(egui::vec2(ui.available_width(), 0.0)));
    if response.clicked() {
        *selected = (!is_selected).then(|| place.clone());
    }
    // One that has just been picked in the picture, or added, may be out of sight.
    let last = egui::Id::new("last selected");
    if is_selected && ui.data_mut(|data| data.get_temp(last)).as_ref() != Some(place) {
        ui.data_mut(|data| data.insert_temp(last, place.clone()));
        ui.scroll_to_rect(response.rect.with_max_y(response.rect.top() + 220.0), None);
    }
    is_selected
}

/// The fields under a [`list_item`].
pub fn details(ui: &mut Ui, fields: impl FnOnce(&mut Ui)) {
    egui::Frame::new().fill(style::WELL).corner_radius(5).inner_margin(6).show(ui, |ui| {
        ui.set_width(ui.available_width());
        fields(ui);
    });
}
