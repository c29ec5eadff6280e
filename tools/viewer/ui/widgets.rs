//! A widget for each kind of declared value. Each returns the new value once it has been changed.

use std::ops::RangeInclusive;

use conelight::Values;
use conelight::glam::DVec3;
use egui::{DragValue, Ui};
use serde_json::{Value, json};

use super::style;
use crate::viewer::document::tables;

pub fn widget(ui: &mut Ui, value: &Value, values: &Values) -> Option<Value> {
    let (mut number, mut items) = (value.as_f64().unwrap_or_default(), tables::items(value.clone()));
    let vector = || serde_json::from_value::<DVec3>(value.clone()).unwrap_or_default();
    match values {
        Values::Switch => checkbox(ui, *value == true, "").map(Value::from),
        Values::Choice(names) => {
            let now = tables::plain(value).trim().to_lowercase();
            let buttons =
                |ui: &mut Ui| style::choice(ui, &&*now, names, |name| String::from(*name)).map(Value::from);
            if names.len() <= 3 {
                return buttons(ui);
            }
            egui::ComboBox::from_id_salt("choice").selected_text(&now).show_ui(ui, buttons).inner?
        }
        Values::Number(_) | Values::Whole(..) => {
            let (range, step) = range_of(values);
            // A slider cannot be aimed along a vast range, or a wide one around 0.
            let has_changed = match *range.end() <= if *range.start() < 0.0 { 360.0 } else { 1e6 } {
                true => ui.add(style::slider(&mut number, range).step_by(step)).changed(),
                false => drag(ui, &mut number, values),
            };
            has_changed.then(|| number.into())
        }
        Values::Span(range) => {
            let before =
                [items.first(), items.last()].map(|end| end.and_then(Value::as_f64).unwrap_or_default());
            let [least, most] = drags(ui, before.into(), &Values::Number(range.clone()))?[..] else {
                return None;
            };
            // The end that is dragged pushes the other one along.
            Some(if least < most {
                json!([least, most])
            } else {
                json!(if least == before[0] { most } else { least })
            })
        }
        Values::Numbers(each, ..) => {
            drags(ui, items.iter().map(|item| item.as_f64().unwrap_or_default()).collect(), each)
                .map(Value::from)
        }
        Values::Direction => ui.vertical(|ui| direction(ui, vector())).inner.map(|unit| json!(unit)),
        Values::Color(max) => color(ui, vector(), *max).map(|color| json!(color)),
        Values::OrAuto(inner) => match checkbox(ui, !value.is_number(), "auto") {
            Some(true) => Some("auto".into()),
            // A modest count, or the middle of a range.
            Some(false) => Some(match range_of(inner) {
                (range, 0.0) => range.start().midpoint(*range.end()).into(),
                (range, _) => (range.end() / 100.0).round().into(),
            }),
            None => {
                ui.spacing_mut().slider_width /= 2.0;
                value.is_number().then(|| widget(ui, value, inner))?
            }
        },
        Values::Curve(each, max) | Values::List(each, max) => {
            if matches!(each, Values::Color(_)) && value[0].is_number() {
                items = vec![value.clone()];
            }
            let is_curve = matches!(values, Values::Curve(_, _) if !matches!(each, Values::Color(1.1..)));
            let keys = |ui: &mut Ui| list(ui, items, each, *max);
            if is_curve { ui.horizontal_wrapped(keys) } else { ui.vertical(keys) }.inner
        }
        Values::Table(_) => None,
        _ => line(ui, &tables::plain(value)),
    }
}

/// A value to start from, for a key with no default.
pub fn first_value(values: &Values) -> Value {
    match values {
        Values::Switch => true.into(),
        Values::Choice(names) => names[0].into(),
        Values::Number(range) | Values::Span(range) => 1_f64.clamp(*range.start(), *range.end()).into(),
        Values::Whole(range, _) => 1.max(*range.start()).into(),
        Values::Numbers(each, [count, ..], _) => vec![first_value(each); *count].into(),
        Values::Direction => json!(DVec3::X),
        Values::Color(_) => json!(DVec3::ONE),
        Values::Curve(each, _) | Values::List(each, _) => json!([first_value(each)]),
        Values::Table(_) => json!({}),
        _ => Value::Null,
    }
}

pub fn checkbox(ui: &mut Ui, mut is_on: bool, label: &str) -> Option<bool> {
    ui.checkbox(&mut is_on, label).changed().then_some(is_on)
}

/// With its step, or 0.
fn range_of(values: &Values) -> (RangeInclusive<f64>, f64) {
    match values {
        Values::Number(range) => (range.clone(), 0.0),
        Values::Whole(range, step) => ((*range.start()).into()..=(*range.end()).into(), (*step).into()),
        _ => (0.0..=1.0, 0.0),
    }
}

fn drag(ui: &mut Ui, number: &mut f64, values: &Values) -> bool {
    let (range, step) = range_of(values);
    // Coordinates and angles move evenly. All else goes by its own size, to serve millimetres and thousands.
    let speed = match (*range.start(), *range.end()) {
        (..0.0, 3600.0) => 0.5,
        (..0.0, _) => 0.01,
        _ => 0.01 * number.abs().max(0.1).max(10.0 * step),
    };
    let widget =
        DragValue::new(number).speed(speed).range(range).max_decimals(if step > 0.0 { 0 } else { 3 });
    ui.add(widget.clamp_existing_to_range(false).update_while_editing(false)).changed()
}

fn drags(ui: &mut Ui, mut numbers: Vec<f64>, each: &Values) -> Option<Vec<f64>> {
    (numbers.iter_mut().map(|number| drag(ui, number, each)).filter(|&changed| changed).count() > 0)
        .then_some(numbers)
}

/// Where it comes from, as a compass bearing and a height over the horizon.
fn direction(ui: &mut Ui, direction: DVec3) -> Option<DVec3> {
    let from = -direction.normalize_or(DVec3::NEG_Y);
    // Adding 0 keeps -0 from showing.
    let mut angles =
        [from.x.atan2(-from.z), from.y.asin()].map(|angle| (angle.to_degrees() * 10.0).round() / 10.0 + 0.0);
    let sliders = [
        ("bearing", "The side that it comes from: 0 is -Z, and 90 is +X", 180.0),
        // Straight up has no bearing to come back to.
        ("elevation", "How far above the horizon it comes from", 89.5),
    ];
    let mut has_changed = false;
    for (angle, (label, help, max)) in angles.iter_mut().zip(sliders) {
        has_changed |= ui.add(style::slider(angle, -max..=max).text(label)).on_hover_text(help).changed();
    }
    let [(east, north), (up, level)] = angles.map(|angle| angle.to_radians().sin_cos());
    has_changed.then(|| (-DVec3::new(east * level, up, -north * level) * 1e6).round() / 1e6)
}

/// A swatch that opens a picker. A colour that may be brighter than white also has its strength.
fn color(ui: &mut Ui, color: DVec3, max: f64) -> Option<DVec3> {
    let mut strength = if max > 100.0 { color.max_element() } else { color.max_element().max(1.0) };
    let mut tint = if strength > 0.0 { color / strength } else { DVec3::ONE }.as_vec3().to_array();
    let has_changed = ui.color_edit_button_rgb(&mut tint).changed()
        | (max > 100.0 && ui.add(style::slider(&mut strength, 0.0..=1e6)).changed());
    has_changed.then(|| (DVec3::from(tint.map(f64::from)) * 1e3).round() / 1e3 * strength)
}

/// Its items, with buttons for one more and one fewer.
fn list(ui: &mut Ui, mut items: Vec<Value>, each: &Values, max: usize) -> Option<Value> {
    let (before, spacing) = (items.clone(), ui.spacing_mut());
    (spacing.interact_size.x, spacing.item_spacing.x, spacing.button_padding.x) = (30.0, 2.0, 3.0);
    for (index, item) in items.iter_mut().enumerate() {
        let changed = match each {
            Values::Number(_) => {
                drags(ui, vec![item.as_f64().unwrap_or_default()], each).map(|new| new[0].into())
            }
            Values::Color(..1.1) => widget(ui, item, each),
            _ => ui.push_id(index, |ui| ui.horizontal(|ui| widget(ui, item, each))).inner.inner,
        };
        *item = changed.filter(|new| !new.is_null()).unwrap_or(item.take());
    }
    ui.horizontal(|ui| {
        if items.len() > 1 && ui.button("−").on_hover_text("Takes the last away").clicked() {
            items.pop();
        }
        if items.len() < max && ui.button("+").on_hover_text("Adds one").clicked() {
            let point = |item: Option<&Value>| serde_json::from_value::<DVec3>(item?.clone()).ok();
            // A route is a loop, so a new point goes between its last and its first.
            let middle =
                point(items.first()).zip(point(items.last())).filter(|_| matches!(each, Values::Numbers(..)));
            items.extend(middle.map(|(first, last)| json!(first.midpoint(last))).or(items.last().cloned()));
        }
    });
    (items != before).then(|| if items.len() == 1 { items.remove(0) } else { items.into() })
}

/// A line of text. It changes once it has been typed, and to null if it is empty.
fn line(ui: &mut Ui, before: &str) -> Option<Value> {
    let id = ui.id().with("line");
    let mut text = ui.data_mut(|data| data.remove_temp(id)).unwrap_or_else(|| before.to_owned());
    let line = egui::TextEdit::singleline(&mut text).id(id.with("text")).desired_width(f32::INFINITY);
    let response = ui.add(line.background_color(ui.visuals().widgets.inactive.weak_bg_fill));
    if response.has_focus() {
        ui.data_mut(|data| _ = data.insert_temp(id, text.clone()));
    }
    (response.lost_focus() && text.trim() != before)
        .then(|| json!(Some(text.trim()).filter(|it| !it.is_empty())))
}
