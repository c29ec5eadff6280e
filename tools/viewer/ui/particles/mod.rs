//! The emitters and effects of the Effects tab.

mod curves;
mod emitter;

use std::sync::LazyLock;

use conelight::glam::{DAffine3, DVec3};
use egui::Ui;
use toml_edit::{DocumentMut, Table};

use super::fields::{self, Entry, Place, details, field, list_item};
use super::gizmos::Gizmo;
use super::style::{self, heading};
use super::{State, decals, lights};
use crate::viewer::document::{Document, tables};
use crate::viewer::session::Session;

/// What the Add buttons add: a scene file, but with no positions.
const PRESETS: &str = include_str!("presets.toml");
const PART_KINDS: [&str; 3] = ["emitter", "decal", "light"];

pub fn show(ui: &mut Ui, session: &mut Session, state: &mut State) {
    let (spot, selected) = (spot_ahead(session), &mut state.selected);
    let document = &mut *session.project.document();
    heading(ui, "Emitters");
    add_buttons(ui, document, "emitter", spot, selected);
    for place in fields::places(document, "emitter") {
        let mut entry = Entry { document, place };
        if list_item(ui, &entry.place, selected, &entry.name(), emitter::summary(&entry)) {
            details(ui, |ui| {
                emitter::fields(ui, &mut entry);
                entry.remove_button(ui, selected);
            });
        }
    }
    heading(ui, "Effects");
    add_buttons(ui, document, "effect", spot, selected);
    for index in 0..fields::places(document, "effect").len() {
        effect(ui, document, index, spot, selected);
    }
}

/// On the surface in the middle of the picture, or else in the air.
fn spot_ahead(session: &Session) -> DVec3 {
    const CLEAR_M: f64 = 0.02;
    let on_surface = session.ahead().map(|pick| pick.position + DVec3::from(pick.normal) * CLEAR_M);
    on_surface.unwrap_or_else(|| lights::free_spot(session))
}

fn presets(kind: &'static str) -> impl Iterator<Item = &'static Table> {
    static ALL: LazyLock<DocumentMut> = LazyLock::new(|| PRESETS.parse().expect("the presets are TOML"));
    ALL[kind].as_array_of_tables().into_iter().flatten()
}

fn add_buttons(
    ui: &mut Ui,
    document: &mut Document,
    kind: &'static str,
    spot: DVec3,
    selected: &mut Option<Place>,
) {
    ui.horizontal(|ui| {
        ui.label(style::faint("Add"));
        for preset in presets(kind) {
            if ui.button(preset["name"].as_str().unwrap_or_default()).clicked() {
                *selected = Some(add_preset(document, kind, preset, spot));
            }
        }
    });
}

fn add_preset(document: &mut Document, kind: &'static str, preset: &Table, spot: DVec3) -> Place {
    fn keys(table: &Table) -> impl Iterator<Item = (&str, toml_edit::Value)> {
        table.iter().filter_map(|(key, item)| Some((key, item.as_value()?.clone())))
    }
    let (stem, index) =
        (preset["name"].as_str().unwrap_or(kind).to_lowercase(), fields::places(document, kind).len());
    let own = keys(preset).filter(|(key, _)| *key != "name");
    let place =
        fields::add(document, kind, &stem, [("position", tables::vector(spot))].into_iter().chain(own));
    for part_kind in PART_KINDS {
        for part in preset.get(part_kind).and_then(|parts| parts.as_array_of_tables()).into_iter().flatten() {
            add_part(document, index, part_kind, tables::table(keys(part)));
        }
    }
    place
}

fn add_part(document: &mut Document, effect: usize, kind: &'static str, part: Table) -> Place {
    let place = Place::InEffect(effect, kind, part_count(document, effect, kind));
    document.edit(|root| tables::push_within(root, ("effect", effect), kind, part));
    place
}

fn part_count(document: &Document, effect: usize, kind: &str) -> usize {
    tables::entries(document.root(), "effect")
        .get(effect)
        .map_or(0, |effect| tables::entries(*effect, kind).len())
}

fn parts(document: &Document, effect: usize) -> Vec<(&'static str, Place)> {
    let of_kind = |kind| {
        (0..part_count(document, effect, kind)).map(move |at| (kind, Place::InEffect(effect, kind, at)))
    };
    PART_KINDS.into_iter().flat_map(of_kind).collect()
}

fn effect(ui: &mut Ui, document: &mut Document, index: usize, spot: DVec3, selected: &mut Option<Place>) {
    let parts = parts(document, index);
    let mut entry = Entry { document, place: Place::At("effect", index) };
    let detail =
        entry.text("like").map_or_else(|| format!("{} parts", parts.len()), |like| format!("like {like}"));
    if list_item(ui, &entry.place, selected, &entry.name(), detail) {
        details(ui, |ui| effect_fields(ui, &mut entry, index, spot, selected));
    } else if !matches!(*selected, Some(Place::InEffect(open, ..)) if open == index) {
        return;
    }
    ui.indent(("parts", index), |ui| {
        for (kind, place) in parts {
            let mut part = Entry { document, place };
            if !list_item(ui, &part.place, selected, &part.name(), kind.into()) {
                continue;
            }
            details(ui, |ui| {
                match kind {
                    "emitter" => emitter::fields(ui, &mut part),
                    "decal" => decals::fields(ui, &mut part),
                    _ => light_fields(ui, &mut part),
                }
                if ui.button("Remove").clicked() {
                    part.remove();
                    *selected = Some(Place::At("effect", index));
                }
            });
        }
    });
}

fn effect_fields(ui: &mut Ui, entry: &mut Entry, index: usize, spot: DVec3, selected: &mut Option<Place>) {
    entry.metres(ui, field("position", "Position, m", "Or drag its dot in the picture"), [0.0; 3], -1e7);
    entry.degrees(ui, field("rotation", "Rotation, °", "About X, Y and Z, in that order"));
    entry.slider(ui, field("scale", "Scale", "Multiplies all its lengths and speeds"), 1.0, 0.1..=10.0);
    entry.optional(
        ui,
        field("start", "Start, s", "The scene time that its parts' delays count from"),
        0.0,
        0.0..=60.0,
    );
    entry.optional(
        ui,
        field("repeat", "Repeat, s", "All parts start again after this long"),
        4.0,
        0.1..=60.0,
    );
    ui.horizontal(|ui| {
        ui.label(style::faint("Add"));
        let soot = [
            ("size", tables::numbers([1.0; 2])),
            ("color", tables::numbers([0.1; 3])),
            ("round", true.into()),
        ];
        for (label, kind, keys) in [
            ("Emitter", "emitter", vec![("rate", 10.into()), ("speed", 1.into()), ("spread", 20.into())]),
            ("Decal", "decal", soot.to_vec()),
            ("Light", "light", vec![("type", "point".into()), ("intensity", 120.into())]),
        ] {
            if ui.button(label).clicked() {
                *selected = Some(add_part(entry.document, index, kind, tables::table(keys)));
            }
        }
    });
    let name = entry.text("name").map(String::from);
    let copies = fields::places(entry.document, "effect").into_iter().filter(|place| {
        name.is_some()
            && Entry { document: entry.document, place: place.clone() }.text("like") == name.as_deref()
    });
    let has_copies = copies.count() > 0;
    ui.horizontal(|ui| {
        if let Some(name) = &name
            && ui.button("Place again").on_hover_text("Adds an effect that is like this one").clicked()
        {
            let keys = [("like", name.into()), ("position", tables::vector(spot))];
            *selected = Some(fields::add(entry.document, "effect", name, keys));
        }
        let remove = ui.add_enabled_ui(!has_copies, |ui| entry.remove_button(ui, selected));
        remove.response.on_disabled_hover_text("Other effects are like this one");
    });
}

fn light_fields(ui: &mut Ui, entry: &mut Entry) {
    entry.metres(ui, field("position", "Position, m", "Within the effect"), [0.0; 3], -1e7);
    entry.slider(ui, field("intensity", "Intensity, cd", "A bare 800 lm bulb has 64"), 0.0, 0.0..=1e6);
    entry.color(ui, field("color", "Colour", "Multiplies the intensity"), DVec3::ONE);
    entry.start(ui);
    if entry.optional(ui, field("duration", "Duration, s", "Otherwise it stays on"), 1.0, 0.01..=60.0) {
        curves::numbers(ui, entry, field("strength", "Strength", "Over its duration"), 1.0);
    } else if entry.get("strength").is_some() {
        entry.unset("strength");
    }
}

pub fn world_from_effect(document: &mut Document, index: usize) -> DAffine3 {
    let entry = Entry { document, place: Place::At("effect", index) };
    let scale = DVec3::splat(entry.number("scale").filter(|&scale| scale > 0.0).unwrap_or(1.0));
    DAffine3::from_scale_rotation_translation(
        scale,
        entry.rotation(),
        entry.vector("position").unwrap_or_default(),
    )
}

pub fn gizmos(document: &mut Document) -> Vec<Gizmo> {
    let gizmo = |entry: Entry, kind: &str, world_from_parent: DAffine3| {
        let placed = |point: DVec3| {
            world_from_parent.transform_point3(entry.vector("position").unwrap_or_default() + point)
        };
        let lines = if kind == "emitter" { emitter::outline(&entry) } else { Vec::new() };
        let outline = lines.into_iter().map(|line| line.map(placed)).collect();
        Gizmo { position: placed(DVec3::ZERO), color: style::TEXT, outline, place: entry.place }
    };
    let mut all = Vec::new();
    for kind in ["emitter", "effect"] {
        for place in fields::places(document, kind) {
            all.push(gizmo(Entry { document, place }, kind, DAffine3::IDENTITY));
        }
    }
    for effect in 0..fields::places(document, "effect").len() {
        let world_from_effect = world_from_effect(document, effect);
        for (kind, place) in parts(document, effect) {
            all.push(gizmo(Entry { document, place }, kind, world_from_effect));
        }
    }
    all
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
            for kind in ["emitter", "effect"] {
                presets(kind).for_each(|preset| _ = add_preset(document, kind, preset, DVec3::Y));
            }
            let light = tables::table([("type", "point".into()), ("intensity", 5.into())]);
            let place = add_part(document, 0, "light", light);
            Entry { document, place }.set("delay", 2.into());
            Entry { document, place: Place::InEffect(1, "emitter", 0) }.remove();
            document.save().unwrap();
            conelight::Scene::open(&path).unwrap();

            let saved = &mut Document::new(&path);
            saved.refresh();
            let fire = presets("effect").next().unwrap()["emitter"].as_array_of_tables().unwrap().len();
            assert_eq!(part_count(saved, 1, "emitter"), fire - 1);
            assert_eq!(
                Entry { document: saved, place: Place::InEffect(0, "light", 0) }.number("delay"),
                Some(2.0)
            );
        }
    }
}
