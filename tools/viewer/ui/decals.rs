//! The decals of the Effects tab.

use conelight::glam::{DMat3, DVec3, Vec3};
use egui::Ui;

use super::fields::{self, Entry, details, drag_row, field, list_item};
use super::gizmos::Gizmo;
use super::style::{self, heading, row};
use super::{State, art, lights};
use crate::viewer::document::{Document, tables};
use crate::viewer::session::Session;

/// These are the scene file's defaults.
const DEPTH_M: f64 = 0.2;
const FADE_ANGLES: [f64; 2] = [60.0, 80.0];

pub fn show(ui: &mut Ui, session: &mut Session, state: &mut State) {
    heading(ui, "Decals");
    let (position, direction) = aim(session);
    let placement = || [("position", tables::vector(position)), ("direction", tables::vector(direction))];
    let document = &mut *session.project.document();
    ui.horizontal(|ui| {
        ui.label(style::faint("Add"));
        let color = |rgb: [f64; 3]| ("color", tables::numbers(rgb));
        let blot = [("blend", "multiply".into()), ("round", true.into()), ("feather", 0.3.into())];
        for (label, keys) in [
            ("Paint", vec![color([0.8, 0.55, 0.05])]),
            ("Stain", [color([0.35, 0.25, 0.15])].into_iter().chain(blot).collect()),
        ] {
            if ui.button(label).on_hover_text("On the surface in the middle of the picture").clicked() {
                let keys = placement().into_iter().chain([("size", tables::numbers([1.0; 2]))]).chain(keys);
                state.selected = Some(fields::add(document, "decal", &label.to_lowercase(), keys));
            }
        }
    });
    for place in fields::places(document, "decal") {
        let mut entry = Entry { document, place };
        let detail = entry.text("map").and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default();
        if !list_item(ui, &entry.place, &mut state.selected, &entry.name(), detail.into()) {
            continue;
        }
        details(ui, |ui| {
            fields(ui, &mut entry);
            ui.horizontal(|ui| {
                let help = "Onto the surface in the middle of the picture";
                if ui.button("Move here").on_hover_text(help).clicked() {
                    placement().into_iter().for_each(|(key, value)| entry.set(key, value));
                }
                entry.remove_button(ui, &mut state.selected);
            });
        });
    }
}

/// The point ahead, and the direction into the surface there.
fn aim(session: &Session) -> (DVec3, DVec3) {
    match session.ahead() {
        Some(pick) => (pick.position, (-pick.normal).into()),
        None => (lights::free_spot(session), (session.player.view.rotation * Vec3::NEG_Z).into()),
    }
}

fn size_m(entry: &Entry) -> [f64; 3] {
    let flat = entry.numbers("size").map(|[width, height]| [width, height, DEPTH_M]);
    entry.numbers("size").or(flat).unwrap_or([1.0, 1.0, DEPTH_M])
}

pub fn fields(ui: &mut Ui, entry: &mut Entry) {
    entry.metres(ui, field("position", "Position, m", "Or drag its dot in the picture"), [0.0; 3], -1e7);
    let size = field("size", "Size, m", "Width, height and the depth that it reaches through");
    entry.drags(ui, size, size_m(entry), 0.01, 0.01..=1e4);
    entry.direction(ui, DVec3::NEG_Y);
    entry.slider(ui, field("roll", "Roll, °", "Anticlockwise"), 0.0, -180.0..=180.0);
    look(ui, entry);
    maps(ui, entry);

    entry.toggle(ui, field("round", "Round", "Cuts it to an ellipse"), false);
    entry.slider(ui, field("feather", "Soft edge, m", "It fades in from its outline"), 0.0, 0.0..=2.0);
    let mut angles = entry.numbers("fade_angles").unwrap_or(FADE_ANGLES);
    let help = "It is whole on surfaces that are turned by up to the first, and gone at the second";
    if row(ui, "Fade angles, °", help, |ui| drag_row(ui, &mut angles, 0.5, &(0.0..=180.0))) {
        entry.set("fade_angles", tables::numbers([angles[0].min(angles[1]), angles[1]]));
    }
    entry.toggle(ui, field("on_objects", "On objects", "Whether it also paints what can move"), false);

    entry.start(ui);
    entry.slider(ui, field("fade_in", "Fade in, s", ""), 0.0, 0.0..=10.0);
    if switch(ui, entry, ("Ends", "Otherwise it stays"), &[("life", 5.0), ("fade_out", 1.0)]) {
        entry.slider(ui, field("life", "Life, s", "With both fades"), 0.0, 0.0..=60.0);
        entry.slider(ui, field("fade_out", "Fade out, s", ""), 0.0, 0.0..=10.0);
    }
}

fn look(ui: &mut Ui, entry: &mut Entry) {
    let has_color = entry.get("color").or(entry.get("map")).is_some();
    let blends = if has_color { ["over", "multiply"] } else { ["multiply", "over"] };
    entry.choice(
        ui,
        field("blend", "Blend", "Covers the surface like paint, or tints it like a stain"),
        &blends,
    );
    entry.color(ui, field("color", "Colour", "Multiplies the map"), DVec3::ONE);
    entry.slider(ui, field("opacity", "Opacity", ""), 1.0, 0.0..=1.0);
    if switch(ui, entry, ("Own roughness", "Otherwise the surface keeps its own"), &[("roughness", 0.5)]) {
        entry.slider(ui, field("roughness", "Roughness", "0 is polished"), 1.0, 0.0..=1.0);
    }
    if switch(ui, entry, ("Own metalness", "Otherwise paint has none"), &[("metallic", 1.0)]) {
        entry.slider(ui, field("metallic", "Metalness", ""), 0.0, 0.0..=1.0);
    }
    entry.glow(
        ui,
        field("emission", "Glow, cd/m²", "Multiplies the emission map, or else the map"),
        DVec3::ZERO,
    );
}

fn maps(ui: &mut Ui, entry: &mut Entry) {
    let all = [
        ("map", "Map", "A picture's file, beside the scene's; its alpha cuts the decal out"),
        ("normal_map", "Normal map", ""),
        ("roughness_map", "Roughness map", "In green"),
        ("emission_map", "Emission map", "It needs a glow"),
    ];
    for (key, label, help) in all {
        entry.line(ui, field(key, label, help));
    }
    if entry.get("normal_map").is_some() {
        entry.slider(
            ui,
            field("normal_scale", "Bumpiness", "Multiplies the normal map's slopes"),
            1.0,
            0.0..=4.0,
        );
    }
    let can_slice = all.iter().any(|(key, ..)| entry.get(key).is_some()) || entry.get("border").is_some();
    let label = ("Nine-slice", "Keeps the map's borders the same width at any size");
    if can_slice && switch(ui, entry, label, &[("border", 0.05), ("slice", 0.0)]) {
        for (key, label, speed) in [("slice", "Slice, texels", 0.5), ("border", "Border, m", 0.005)] {
            let sides = [entry.number(key).unwrap_or(0.0); 4];
            entry.drags(ui, field(key, label, "Left, top, right and bottom"), sides, speed, 0.0..=1e4);
        }
    }
}

/// A box that adds these keys with their first values, or takes them out. Returns whether the first is there.
fn switch(ui: &mut Ui, entry: &mut Entry, (label, help): (&str, &str), keys: &[(&str, f64)]) -> bool {
    let mut is_on = entry.get(keys[0].0).is_some();
    if row(ui, label, help, |ui| ui.checkbox(&mut is_on, "").changed()) {
        for &(key, first) in keys {
            if is_on { entry.set(key, tables::number(first)) } else { entry.unset(key) }
        }
    }
    is_on
}

pub fn gizmos(document: &mut Document) -> Vec<Gizmo> {
    let places = fields::places(document, "decal");
    let gizmo = |place| {
        let entry = Entry { document, place };
        let position = entry.vector("position").unwrap_or_default();
        let back = -entry.vector("direction").unwrap_or_default().normalize_or(DVec3::NEG_Y);
        let right = DVec3::Y.cross(back).try_normalize().unwrap_or(DVec3::X);
        let roll = DMat3::from_rotation_z(entry.number("roll").unwrap_or(0.0).to_radians());
        let axes = DMat3::from_cols(right, back.cross(right), back) * roll;
        let lines = art::edges(size_m(&entry).into());
        let outline = lines.into_iter().map(|line| line.map(|point| position + axes * point)).collect();
        Gizmo { place: entry.place, position, color: style::ACCENT, outline }
    };
    places.into_iter().map(gizmo).collect()
}
