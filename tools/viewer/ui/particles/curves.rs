//! Widgets for curves: a row of evenly spaced keys, with buttons for one more and one fewer.

use conelight::editor::MAX_CURVE_KEYS;
use egui::Ui;
use toml_edit::Value;

use crate::viewer::document::tables;
use crate::viewer::ui::fields::{Entry, Field, drag_row};
use crate::viewer::ui::style::{self, row};

/// In points.
const KEY_WIDTH: f32 = 30.0;

/// Each from 0 to `most`. Where the key is missing, the curve is 1.
pub fn numbers(ui: &mut Ui, entry: &mut Entry, field: Field, most: f64) {
    let single = || vec![entry.number(field.key).unwrap_or(1.0)];
    let mut all = entry.get(field.key).and_then(tables::as_numbers).unwrap_or_else(single);
    if field.row(ui, |ui| {
        keys(ui, &mut all, |ui, key| drag_row(ui, std::slice::from_mut(key), 0.005, &(0.0..=most)))
    }) {
        entry.set(field.key, tables::numbers(all));
    }
}

pub fn colors(ui: &mut Ui, entry: &mut Entry, field: Field, default: [f64; 3]) {
    let mut all = read_colors(entry, field, default);
    if field.row(ui, |ui| keys(ui, &mut all, |ui, key| style::color(ui, key).changed())) {
        entry.set(field.key, written(all));
    }
}

/// Radiances, as the strongest of them and each one's share of that.
pub fn glows(ui: &mut Ui, entry: &mut Entry, field: Field) {
    let all = read_colors(entry, field, [0.0; 3]);
    let mut peak = all.as_flattened().iter().copied().fold(0.0, f64::max);
    let share = |radiance: f64| if peak > 0.0 { radiance / peak } else { 1.0 };
    let mut shares: Vec<_> = all.iter().map(|key| key.map(share)).collect();
    let is_scaled = field.row(ui, |ui| ui.add(style::slider(&mut peak, 0.0..=1e6)).changed());
    let tint = |ui: &mut Ui| keys(ui, &mut shares, |ui, key| style::color(ui, key).changed());
    if (peak > 0.0 && row(ui, "Glow's colour", "", tint)) || is_scaled {
        entry.set(field.key, written(shares.into_iter().map(|key| key.map(|share| share * peak)).collect()));
    }
}

fn read_colors(entry: &Entry, field: Field, default: [f64; 3]) -> Vec<[f64; 3]> {
    let list = || {
        entry.get(field.key)?.as_array()?.iter().map(|key| tables::as_numbers(key)?.try_into().ok()).collect()
    };
    entry.numbers(field.key).map(|single| vec![single]).or_else(list).unwrap_or_else(|| vec![default])
}

fn written(colors: Vec<[f64; 3]>) -> Value {
    match colors[..] {
        [single] => tables::numbers(single),
        _ => colors.into_iter().map(tables::numbers).collect(),
    }
}

/// Returns whether anything has changed.
fn keys<T: Copy>(ui: &mut Ui, all: &mut Vec<T>, mut edit: impl FnMut(&mut Ui, &mut T) -> bool) -> bool {
    let (count, mut has_changed) = (all.len(), false);
    ui.horizontal_wrapped(|ui| {
        let spacing = ui.spacing_mut();
        (spacing.interact_size.x, spacing.item_spacing.x, spacing.button_padding.x) = (KEY_WIDTH, 2.0, 3.0);
        all.iter_mut().for_each(|key| has_changed |= edit(ui, key));
        if count > 1 && ui.button("−").on_hover_text("Takes the last key away").clicked() {
            all.pop();
        }
        if count < MAX_CURVE_KEYS && ui.button("+").on_hover_text("Adds a key").clicked() {
            all.extend(all.last().copied());
        }
    });
    has_changed || all.len() != count
}
