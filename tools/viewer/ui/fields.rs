//! Widgets for the keys of one entry of the scene file.

use std::ops::RangeInclusive;

use conelight::glam::{DQuat, DVec3, EulerRot};
use egui::{DragValue, Ui};
use toml_edit::{TableLike, Value};

use super::style::{self, row};
use crate::viewer::document::{Document, free_name, tables};

/// An entry, by its kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    At(&'static str, usize),
    /// One that changes something in a model. It is added with its first key.
    Named(&'static str, String),
    Sky,
    /// One inside an effect: the effect's index, and its own kind and index there.
    InEffect(usize, &'static str, usize),
}

/// Every entry of a kind, such as `decal`.
pub fn places(document: &Document, kind: &'static str) -> Vec<Place> {
    (0..tables::entries(document.root(), kind).len()).map(|index| Place::At(kind, index)).collect()
}

/// Adds an entry with these keys, and a name like `stem-1` that no other of its kind has.
pub fn add<'a>(
    document: &mut Document,
    kind: &'static str,
    stem: &str,
    keys: impl IntoIterator<Item = (&'a str, Value)>,
) -> Place {
    let others = tables::entries(document.root(), kind);
    let name = free_name(stem, |name| {
        others.iter().any(|other| tables::get(*other, "name").and_then(|item| item.as_str()) == Some(name))
    });
    let place = Place::At(kind, others.len());
    let entry = tables::table([("name", Value::from(name))].into_iter().chain(keys));
    document.edit(|root| tables::push(root, kind, entry));
    place
}

pub struct Entry<'a> {
    pub document: &'a mut Document,
    pub place: Place,
}

impl Entry<'_> {
    fn find(&self) -> Option<(&'static str, usize, &dyn TableLike)> {
        let root: &dyn TableLike = self.document.root();
        let (parent, kind) = match self.place {
            Place::At(kind, _) | Place::Named(kind, _) => (root, kind),
            Place::Sky => (root, "sky"),
            Place::InEffect(effect, kind, _) => (*tables::entries(root, "effect").get(effect)?, kind),
        };
        let mut entries = tables::entries(parent, kind).into_iter().enumerate();
        let found = entries.find(|&(index, entry)| match &self.place {
            Place::At(_, wanted) | Place::InEffect(_, _, wanted) => index == *wanted,
            Place::Named(_, name) => tables::get(entry, "name").and_then(|item| item.as_str()) == Some(name),
            Place::Sky => true,
        });
        found.map(|(index, entry)| (kind, index, entry))
    }

    /// The table whose list it is in.
    fn parent<'t>(place: &Place, root: &'t mut toml_edit::Table) -> Option<&'t mut dyn TableLike> {
        match *place {
            Place::InEffect(effect, ..) => tables::entry_mut(root, "effect", effect),
            _ => Some(root),
        }
    }

    /// Its name, or else its kind and its number.
    pub fn name(&self) -> String {
        let nameless = || self.find().map(|(kind, index, _)| format!("{kind} {}", index + 1));
        self.text("name").map(String::from).or_else(nameless).unwrap_or_default()
    }

    /// What its `rotation` key says.
    pub fn rotation(&self) -> DQuat {
        let [x, y, z] = self.numbers::<3>("rotation").unwrap_or_default().map(f64::to_radians);
        DQuat::from_euler(EulerRot::ZYX, z, y, x)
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
                (Some((kind, index)), _) => {
                    Self::parent(place, root).and_then(|parent| tables::entry_mut(parent, kind, index))
                }
                (None, Place::Sky) => tables::section(root, "sky", false),
                (None, Place::Named(kind, name)) => {
                    return tables::push(root, kind, tables::table([("name", name.into()), (key, value)]));
                }
                (None, Place::At(..) | Place::InEffect(..)) => None,
            };
            if let Some(entry) = entry {
                tables::set(entry, key, value);
            }
        };
        // These have the surfaces uploaded again.
        match place {
            Place::Named("material", _) | Place::At("door" | "crowd", _) => self.document.edit_late(change),
            _ => self.document.edit(change),
        }
    }

    /// Takes a key out, so that its default holds.
    pub fn unset(&mut self, key: &str) {
        self.change_parent(|parent, kind, index| {
            if let Some(entry) = tables::entry_mut(parent, kind, index) {
                tables::remove(entry, key);
            }
        });
    }

    pub fn remove(&mut self) {
        self.change_parent(|parent, kind, index| tables::remove_entry(parent, kind, index));
    }

    /// `change` also gets the entry's kind and index.
    fn change_parent(&mut self, change: impl FnOnce(&mut dyn TableLike, &str, usize)) {
        let Some((kind, index)) = self.find().map(|(kind, index, _)| (kind, index)) else { return };
        let place = &self.place;
        self.document.edit(|root| {
            if let Some(parent) = Self::parent(place, root) {
                change(parent, kind, index);
            }
        });
    }

    pub fn remove_button(&mut self, ui: &mut Ui, selected: &mut Option<Place>) {
        if ui.button("Remove").clicked() {
            self.remove();
            *selected = None;
        }
    }

    /// In this and the other widgets, `default` stands for a key that is missing.
    pub fn slider(&mut self, ui: &mut Ui, field: Field, default: f64, range: RangeInclusive<f64>) {
        let mut value = self.number(field.key).unwrap_or(default);
        if field.row(ui, |ui| ui.add(style::slider(&mut value, range)).changed()) {
            self.set(field.key, tables::number(value));
        }
    }

    /// A number whose key may be missing. It is `first` once its box is ticked. Returns whether it is there.
    pub fn optional(&mut self, ui: &mut Ui, field: Field, first: f64, range: RangeInclusive<f64>) -> bool {
        let (mut is_there, mut value) =
            (self.get(field.key).is_some(), self.number(field.key).unwrap_or(first));
        let widgets = |ui: &mut Ui| {
            ui.checkbox(&mut is_there, "").changed()
                | (is_there && drag_row(ui, std::slice::from_mut(&mut value), 0.01, &range))
        };
        match (field.row(ui, widgets), is_there) {
            (true, true) => self.set(field.key, tables::number(value)),
            (true, false) => self.unset(field.key),
            (false, _) => {}
        }
        is_there
    }

    /// The time at which it starts, which for a part of an effect is a delay.
    pub fn start(&mut self, ui: &mut Ui) {
        let start = match self.place {
            Place::InEffect(..) => field("delay", "Delay, s", "From the start of the effect"),
            _ => field("start", "Start, s", "In scene time"),
        };
        self.optional(ui, start, 0.0, 0.0..=86_400.0);
    }

    /// A whole number.
    pub fn count(&mut self, ui: &mut Ui, field: Field, default: f64, range: RangeInclusive<f64>) {
        let mut value = self.number(field.key).unwrap_or(default);
        if field.row(ui, |ui| ui.add(style::slider(&mut value, range)).changed()) {
            self.set(field.key, tables::number(value.round()));
        }
    }

    /// The ends of a range, which is written as one number where they are the same.
    pub fn span(&mut self, ui: &mut Ui, field: Field, default: [f64; 2], range: RangeInclusive<f64>) {
        let single = self.number(field.key).map(|both| [both; 2]);
        let before = self.numbers::<2>(field.key).or(single).unwrap_or(default);
        let mut ends = before;
        // The same widget serves millimetres and hundreds of degrees.
        let speed = 0.01 * ends[0].abs().max(ends[1].abs()).max(0.05);
        if field.row(ui, |ui| drag_row(ui, &mut ends, speed, &range)) {
            // The end that is dragged pushes the other one along.
            let dragged = ends[usize::from(ends[0] == before[0])];
            let value = if ends[0] < ends[1] { tables::numbers(ends) } else { tables::number(dragged) };
            self.set(field.key, value);
        }
    }

    pub fn toggle(&mut self, ui: &mut Ui, field: Field, default: bool) {
        let mut is_on = self.get(field.key).and_then(Value::as_bool).unwrap_or(default);
        if field.row(ui, |ui| ui.checkbox(&mut is_on, "").changed()) {
            self.set(field.key, is_on.into());
        }
    }

    /// One of a few words, of which the first is the default.
    pub fn choice(&mut self, ui: &mut Ui, field: Field, words: &[&str]) {
        let now = self.text(field.key).unwrap_or(words[0]).to_lowercase();
        let all: Vec<String> = words.iter().map(|word| String::from(*word)).collect();
        if let Some(word) =
            row(ui, field.label, field.help, |ui| style::choice(ui, &now, &all, String::clone))
        {
            self.set(field.key, word.into());
        }
    }

    /// A line of text, such as a file's name. It is set once it has been typed, and taken out if it is empty.
    pub fn line(&mut self, ui: &mut Ui, field: Field) {
        let id = egui::Id::new((format!("{:?}", self.place), field.key));
        let date = self.get(field.key).and_then(Value::as_datetime).map(ToString::to_string);
        let before = date.unwrap_or_else(|| self.text(field.key).unwrap_or_default().into());
        let mut text = ui.data_mut(|data| data.get_temp::<String>(id)).unwrap_or_else(|| before.clone());
        let response = row(ui, field.label, field.help, |ui| {
            let line = egui::TextEdit::singleline(&mut text).id(id.with("text")).desired_width(f32::INFINITY);
            ui.add(line.background_color(ui.visuals().widgets.inactive.weak_bg_fill))
        });
        if response.lost_focus() && text.trim() != before {
            match text.trim() {
                "" => self.unset(field.key),
                typed => self.set(field.key, typed.into()),
            }
        }
        if response.has_focus() {
            ui.data_mut(|data| _ = data.insert_temp(id, text));
        } else {
            ui.data_mut(|data| data.remove::<String>(id));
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

    /// `speed` is the change for each point that the pointer moves.
    pub fn drags<const N: usize>(
        &mut self,
        ui: &mut Ui,
        field: Field,
        default: [f64; N],
        speed: f64,
        range: RangeInclusive<f64>,
    ) {
        let mut lengths = self.numbers(field.key).unwrap_or(default);
        if field.row(ui, |ui| drag_row(ui, &mut lengths, speed, &range)) {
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

/// Numbers side by side. Returns whether one has changed.
pub fn drag_row(ui: &mut Ui, values: &mut [f64], speed: f64, range: &RangeInclusive<f64>) -> bool {
    let widgets = values.iter_mut().map(|value| {
        let widget = DragValue::new(value)
            .speed(speed)
            .max_decimals(if speed < 0.005 { 3 } else { 2 })
            .range(range.clone());
        widget.clamp_existing_to_range(false).update_while_editing(false)
    });
    widgets.map(|widget| ui.add(widget).changed()).fold(false, |any, changed| any | changed)
}

/// A key, its label and its help.
#[derive(Clone, Copy)]
pub struct Field {
    pub key: &'static str,
    label: &'static str,
    help: &'static str,
}

pub const fn field(key: &'static str, label: &'static str, help: &'static str) -> Field {
    Field { key, label, help }
}

impl Field {
    pub fn row(self, ui: &mut Ui, widgets: impl FnOnce(&mut Ui) -> bool) -> bool {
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
