//! The lists of the scene file's entries, with buttons that add, move and remove them.

use std::sync::LazyLock;

use conelight::glam::{DVec3, Vec3};
use conelight::{Absence, Values};
use egui::Ui;
use toml_edit::{DocumentMut, Table};

use super::style::{self, heading, row};
use super::{State, fields, profile_plot, widgets};
use crate::viewer::document::{Document, Entry, Place, Which, tables};
use crate::viewer::session::Session;
use crate::viewer::session::commands::Command;

/// What the Add buttons add: a scene file, but with no positions.
static PRESETS: LazyLock<DocumentMut> =
    LazyLock::new(|| include_str!("presets.toml").parse().expect("the presets are TOML"));

/// The kinds that the Effects tab has: all that have a position and no other home.
pub fn effect_kinds() -> Vec<&'static str> {
    let elsewhere = ["model", "light", "model_light", "volume", "camera"];
    let is_placed =
        |kind| Place::new(None, kind, Which::At(0)).keys().iter().any(|key| key.name == "position");
    let kinds = conelight::SceneLoader::keys().iter().map(|key| key.name);
    kinds.filter(|kind| is_placed(kind) && !elsewhere.contains(kind)).collect()
}

/// A heading, the Add buttons and every entry of a kind.
pub fn section(ui: &mut Ui, session: &Session, state: &mut State, kind: &'static str) {
    heading(ui, &format!("{kind}s"));
    let document = &mut *session.project.document();
    if let Some(preset) = ui.push_id(kind, |ui| add_buttons(ui, &Place::new(None, kind, Which::At(0)))).inner
    {
        let mut entry = add(document, kind, &preset);
        move_here(session, &mut entry);
        state.selected = Some(entry.place);
    }
    for place in Place::all(document, None, kind) {
        item(ui, session, state, &mut document.entry(&place));
    }
}

fn add<'a>(document: &'a mut Document, kind: &'static str, preset: &Table) -> Entry<'a> {
    let place = document.add(None, kind, preset);
    let mut entry = document.entry(&place);
    for key in place.keys().iter().filter(|key| key.absence == Absence::Required) {
        if entry.takes(key) && !entry.has(key.name) {
            entry.set(key.name, fields::start_value(key));
        }
    }
    entry
}

fn presets(place: &Place) -> Vec<Table> {
    let name =
        place.parent.as_ref().map_or(place.kind.into(), |parent| format!("{}.{}", parent.kind, place.kind));
    let listed = PRESETS.get(&name).and_then(|list| list.as_array_of_tables());
    listed.map_or_else(|| vec![Table::new()], |list| list.iter().cloned().collect())
}

/// Returns the preset that has been asked for. A crowd is asked for by typing its model's path.
fn add_buttons(ui: &mut Ui, place: &Place) -> Option<Table> {
    let mut presets = presets(place);
    if let Some(key) = place.keys().iter().find(|key| key.name == "path") {
        let path = row(ui, "Add", key.help, |ui| widgets::widget(ui, &"".into(), &Values::Text))?;
        presets[0].insert("path", path.as_str()?.into());
        return Some(presets.remove(0));
    }
    let buttons = ui.horizontal(|ui| {
        ui.label(style::faint("Add"));
        presets.retain(|preset| ui.button(tables::name(preset).unwrap_or(place.kind)).clicked());
        presets.pop()
    });
    buttons.inner
}

/// Onto the surface in the middle of the picture, or into the air before it.
fn move_here(session: &Session, entry: &mut Entry) {
    let (view, kind) = (session.player.view, entry.place.kind);
    let (ahead, hit) = (view.rotation * Vec3::NEG_Z, session.ahead());
    let in_air = view.position + ahead * hit.as_ref().map_or(2.0, |hit| (0.75 * hit.distance_m).min(2.0));
    let (position, direction) = match (kind, hit) {
        ("light" | "volume", _) | (_, None) => ((DVec3::from(in_air) * 100.0).round() / 100.0, ahead),
        ("decal" | "crowd", Some(hit)) => (hit.position, -hit.normal),
        (_, Some(hit)) => (hit.position + DVec3::from(hit.normal) * 0.02, ahead),
    };
    if is_in_world(entry) {
        entry.set("position", tables::rounded(position));
    }
    if kind == "decal" {
        entry.set("direction", tables::rounded(direction.into()));
    }
}

/// Whether it has a position, and that is not in the coordinates of a carrier.
pub fn is_in_world(entry: &Entry) -> bool {
    takes(entry, "position") && !entry.has("attach")
}

pub fn takes(entry: &Entry, name: &str) -> bool {
    entry.place.keys().iter().any(|key| key.name == name && entry.takes(key))
}

/// A line of a list. Its fields open below it while it is selected, and its parts while it or one of them is.
pub fn item(ui: &mut Ui, session: &Session, state: &mut State, entry: &mut Entry) {
    let place = entry.place.clone();
    let name = match (&place.which, entry.get::<String>("name")) {
        (Which::At(index), name) if name.is_empty() => format!("{} {}", place.kind, index + 1),
        (Which::Named(name), _) if name.parse::<u32>().is_ok() => {
            format!("{} {name}", entry.get::<String>("type"))
        }
        (Which::Named(name), _) => name.clone(),
        (_, name) => name,
    };
    if line(ui, &place, &mut state.selected, &name, summary(entry)) {
        details(ui, session, state, entry);
    }
    if state.selected.as_ref().is_some_and(|it| *it == place || it.parent.as_deref() == Some(&place)) {
        for kind in part_kinds(&place) {
            ui.indent((&place, kind), |ui| {
                for part in Place::all(entry.document, Some(&place), kind) {
                    item(ui, session, state, &mut entry.document.entry(&part));
                }
                if let Some(preset) = add_buttons(ui, &Place::new(Some(&place), kind, Which::At(0))) {
                    state.selected = Some(entry.document.add(Some(&place), kind, &preset));
                }
            });
        }
    }
}

/// The lists in an entry that there are presets for.
pub fn part_kinds(place: &Place) -> impl Iterator<Item = &'static str> {
    place
        .keys()
        .iter()
        .map(|key| key.name)
        .filter(|kind| PRESETS.contains_key(&format!("{}.{kind}", place.kind)))
}

fn summary(entry: &mut Entry) -> String {
    let amount = |key, unit| Some(entry.get(key)).filter(|&it| it > 0.0).map(|it| style::rounded(it) + unit);
    let words = match entry.place.kind {
        "light" | "model_light" => [
            (!entry.inherited.is_null()).then(|| "in model".into()),
            amount("intensity", if takes(entry, "position") { " cd" } else { " lx" }),
        ],
        "emitter" => [amount("burst", " at once"), amount("rate", " a second")],
        "crowd" => [
            amount("count", " members"),
            entry.get::<Option<[f64; 2]>>("grid").map(|[x, z]| format!("{x}×{z}")),
        ],
        "effect" => [entry.get::<Option<String>>("like").map(|like| format!("like {like}")), None],
        "decal" => [entry.get::<String>("map").rsplit(['/', '\\']).next().map(Into::into), None],
        "volume" => [Some(if entry.has("size") { "box" } else { "sphere" }.into()), None],
        "material" => [
            entry.exists().then(|| "changed".into()),
            (entry.inherited["glows"] == true).then(|| "glows".into()),
        ],
        _ => [None, None],
    };
    Vec::from_iter(words.into_iter().flatten()).join(" · ")
}

/// Returns whether it is selected.
fn line(ui: &mut Ui, place: &Place, selected: &mut Option<Place>, name: &str, detail: String) -> bool {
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

/// An entry's fields and buttons.
pub fn details(ui: &mut Ui, session: &Session, state: &mut State, entry: &mut Entry) {
    egui::Frame::new().fill(style::WELL).corner_radius(5).inner_margin(6).show(ui, |ui| {
        ui.set_width(ui.available_width());
        fields::show(ui, entry, fields::all);
        if let Some(profile) = session.level.profiles.get(entry.get::<String>("profile").trim()) {
            profile_plot::show(ui, profile);
        }
        ui.horizontal(|ui| {
            match entry.place.kind {
                _ if entry.place.parent.is_some() => {}
                "light" | "model_light" => light_buttons(ui, session, state, entry),
                _ if is_in_world(entry) && ui.button("Move here").clicked() => move_here(session, entry),
                _ => {}
            }
            let (name, kind) = (entry.get::<String>("name"), entry.place.kind);
            let can_copy = takes(entry, "like") && !name.is_empty();
            if can_copy && ui.button("Place again").on_hover_text("Adds one that is like this").clicked() {
                let copy = tables::table([("name", (&name).into()), ("like", (&name).into())]);
                let mut copy = add(entry.document, kind, &copy);
                move_here(session, &mut copy);
                state.selected = Some(copy.place);
            }
            let others = if can_copy { Place::all(entry.document, None, kind) } else { Vec::new() };
            let has_copies =
                others.iter().any(|other| entry.document.entry(other).get::<String>("like") == name);
            let is_of_model = matches!(entry.place.which, Which::Named(_));
            let button = egui::Button::new(if is_of_model { "As modelled" } else { "Remove" });
            if ui.add_enabled(entry.exists() && !has_copies, button).clicked() {
                entry.remove();
                state.selected = entry.place.parent.as_deref().cloned();
            }
        });
    });
}

fn light_buttons(ui: &mut Ui, session: &Session, state: &mut State, light: &mut Entry) {
    let (view, name) = (session.player.view, light.get::<String>("name"));
    if !light.has("attach")
        && ui.button("From here").on_hover_text("Makes it shine from your eye, the way you look").clicked()
    {
        for (key, value) in [("position", view.position), ("direction", view.rotation * Vec3::NEG_Z)] {
            if takes(light, key) {
                light.set(key, tables::rounded(value.into()));
            }
        }
    }
    if let Some(mut is_on) = session.interactions.is_on(&name, &session.screen.renderer, session.time_s()) {
        let switch = ui.checkbox(&mut is_on, "On").on_hover_text("Not saved, but part of a recorded walk");
        state.commands.extend(switch.changed().then_some(Command::Switch(name)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_and_every_edit_of_a_part_leaves_a_scene_that_opens() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scene.toml");
        for effects in ["[[effect]]\nposition = [0, 0, 0]", "effect = [{ position = [0, 0, 0] }]"] {
            std::fs::write(&path, format!("version = 1\n{effects}\n[[model]]\npath = 'cornell'\n")).unwrap();
            let document = &mut Document::new(&path);
            document.refresh();
            let [first, fire] = [0, 1].map(|index| Place::new(None, "effect", Which::At(index)));
            for kind in ["light", "volume", "decal", "emitter", "effect"] {
                for preset in presets(&Place::new(None, kind, Which::At(0))) {
                    add(document, kind, &preset).set("position", DVec3::Y);
                }
            }
            for kind in part_kinds(&first) {
                let part = document.add(
                    Some(&first),
                    kind,
                    &presets(&Place::new(Some(&first), kind, Which::At(0)))[0],
                );
                document.entry(&part).set("delay", 2);
            }
            document.entry(&Place::new(Some(&fire), "emitter", Which::At(0))).remove();
            // A point light that becomes a rectangle gets the keys that it then needs.
            let light = &mut document.entry(&Place::new(None, "light", Which::At(0)));
            fields::set(
                light,
                light.place.keys().iter().find(|key| key.name == "type").unwrap(),
                "rectangle".into(),
            );
            document.save().unwrap();
            conelight::Scene::open(&path).unwrap();

            let saved = &mut Document::new(&path);
            saved.refresh();
            let emitters = presets(&fire)[0]["emitter"].as_array_of_tables().unwrap().len();
            assert_eq!(Place::all(saved, Some(&fire), "emitter").len(), emitters - 1);
            assert_eq!(
                saved.entry(&Place::new(Some(&first), "light", Which::At(0))).get::<f64>("delay"),
                2.0
            );
        }
    }
}
