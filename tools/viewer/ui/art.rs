//! The Art tab: where the scene departs from physics, by volumes, fog, grading and materials.

use conelight::editor::Pick;
use conelight::glam::{BVec3, DVec3};
use egui::Ui;

use super::fields::{Entry, Place, details, field, list_item};
use super::gizmos::Gizmo;
use super::style::{self, heading};
use super::{State, lights, settings};
use crate::viewer::document::{Document, free_name, tables};
use crate::viewer::session::Session;

pub fn show(ui: &mut Ui, session: &mut Session, state: &mut State) {
    if let Some(pick) = &session.pinned {
        heading(ui, "Pinned");
        let document = &mut *session.project.document();
        details(ui, |ui| pinned(ui, document, pick));
        if let Some(&glows) = session.level.materials.get(&pick.material) {
            details(ui, |ui| {
                ui.label(format!("Material: {}", pick.material));
                material(
                    ui,
                    &mut Entry { document, place: Place::Named("material", pick.material.clone()) },
                    glows,
                );
            });
        }
    }
    heading(ui, "Volumes");
    volumes(ui, lights::free_spot(session), &mut session.project.document(), &mut state.selected);
    heading(ui, "Fog");
    settings::rows(ui, session, |key| key.starts_with("fog."));
    heading(ui, "Grading");
    settings::rows(ui, session, |key| key.starts_with("grade."));

    heading(ui, "Materials");
    let hint = match session.level.materials.is_empty() {
        true => "None has a name to go by.",
        false => "Point at a surface and press I to find its material.",
    };
    ui.label(style::faint(hint).small());
    let document = &mut *session.project.document();
    for (name, &glows) in &session.level.materials {
        let mut entry = Entry { document, place: Place::Named("material", name.clone()) };
        let detail = if entry.exists() {
            "changed"
        } else if glows {
            "glows"
        } else {
            ""
        };
        if list_item(ui, &entry.place, &mut state.selected, name, detail.into()) {
            details(ui, |ui| material(ui, &mut entry, glows));
        }
    }
}

fn material(ui: &mut Ui, entry: &mut Entry, glows: bool) {
    entry.slider(
        ui,
        field("bounce", "Bounce", "Multiplies the light that it passes on; 1 is physical"),
        1.0,
        0.0..=5.0,
    );
    if glows || entry.get("emission").is_some() {
        let help = "Multiplies its glow; 683 matches the lamps of Blender's default export";
        entry.slider(ui, field("emission", "Emission", help), 1.0, 0.0..=1e4);
    }
    entry.toggle(ui, field("casts_shadow", "Casts shadows", "Turn it off for a bulb around a lamp"), true);
    entry.choice(ui, field("style", "Style", "Cel shows light in flat bands"), &["physical", "cel"]);
    if entry.text("style").is_some_and(|style| style.eq_ignore_ascii_case("cel")) {
        entry.count(
            ui,
            field("bands", "Bands", "How many tones a light gives, with its shadow"),
            3.0,
            2.0..=8.0,
        );
        entry.toggle(ui, field("outline", "Outline", "Black lines along its silhouette and creases"), false);
    }
    if ui.add_enabled(entry.exists(), egui::Button::new("As modelled")).clicked() {
        entry.remove();
    }
}

fn pinned(ui: &mut Ui, document: &mut Document, pick: &Pick) {
    let node = pick.door.as_ref().unwrap_or(&pick.object);
    ui.label(format!("Object: {}", if node.is_empty() { "unnamed" } else { node }));
    let is_its = |door: &&dyn toml_edit::TableLike| {
        tables::get(*door, "node").and_then(|node| node.as_str()) == Some(node)
    };
    let door = tables::entries(document.root(), "door").iter().position(is_its);
    if let Some(index) = door {
        let mut entry = Entry { document, place: Place::At("door", index) };
        entry.slider(
            ui,
            field("open_angle", "Opens to, °", "Anticlockwise, as seen from above"),
            90.0,
            -180.0..=180.0,
        );
        ui.button("Make it still again").clicked().then(|| entry.remove());
    } else if !node.is_empty() && !pick.is_movable {
        let button =
            ui.button("Make it a door").on_hover_text("It turns about the upright line through its origin");
        if button.clicked() {
            document.edit(|root| tables::push(root, "door", tables::table([("node", node.into())])));
        }
    }
}

fn volumes(ui: &mut Ui, spot: DVec3, document: &mut Document, selected: &mut Option<Place>) {
    let count = tables::entries(document.root(), "volume").len();
    let names = (0..count).map(|index| {
        Entry { document, place: Place::At("volume", index) }.text("name").unwrap_or("volume").to_owned()
    });
    let names: Vec<_> = names.collect();
    ui.horizontal(|ui| {
        ui.label(style::faint("Add"));
        for (label, extent) in
            [("Box", ("size", tables::numbers([2.0; 3]))), ("Sphere", ("radius", 1.into()))]
        {
            if ui.button(label).on_hover_text("A region that darkens, tints or adds indirect light").clicked()
            {
                let name = free_name(&label.to_lowercase(), |name| names.iter().any(|taken| taken == name));
                let entry = [
                    ("name", name.into()),
                    ("position", tables::vector(spot)),
                    extent,
                    ("brightness", 0.5.into()),
                ];
                document.edit(|root| tables::push(root, "volume", tables::table(entry)));
                *selected = Some(Place::At("volume", count));
            }
        }
    });
    for (index, name) in names.iter().enumerate() {
        let mut entry = Entry { document, place: Place::At("volume", index) };
        let shape = if entry.get("size").is_some() { "box" } else { "sphere" };
        if list_item(ui, &entry.place, selected, name, shape.into()) {
            details(ui, |ui| {
                volume(ui, &mut entry);
                if ui.button("Remove").clicked() {
                    entry.remove();
                    *selected = None;
                }
            });
        }
    }
}

fn volume(ui: &mut Ui, entry: &mut Entry) {
    entry.metres(ui, field("position", "Position, m", "Or drag its dot in the picture"), [0.0; 3], -1e7);
    if entry.get("size").is_some() {
        entry.metres(ui, field("size", "Size, m", ""), [0.0; 3], 0.0);
        entry.degrees(ui, field("rotation", "Rotation, °", "About X, Y and Z, in that order"));
    } else {
        entry.slider(ui, field("radius", "Radius, m", ""), 0.0, 0.0..=100.0);
    }
    entry.slider(
        ui,
        field("fade", "Soft edge, m", "How far outside the shape its effect ends"),
        0.5,
        0.0..=10.0,
    );
    entry.slider(
        ui,
        field("brightness", "Brightness", "Multiplies the indirect light inside"),
        1.0,
        0.0..=4.0,
    );
    entry.color(ui, field("tint", "Tint", "Multiplies it too"), DVec3::ONE);
    entry.glow(
        ui,
        field("ambient", "Ambient, cd/m²", "Light that is added, as if from surroundings this bright"),
        DVec3::ZERO,
    );
}

pub fn gizmos(document: &mut Document) -> Vec<Gizmo> {
    let places =
        (0..tables::entries(document.root(), "volume").len()).map(|index| Place::At("volume", index));
    let gizmo = |place| {
        let entry = Entry { document, place };
        let position = entry.vector("position").unwrap_or_default();
        let placed = |point: DVec3| position + entry.rotation() * point;
        let lines =
            entry.vector("size").map_or_else(|| circles(entry.number("radius").unwrap_or(0.0)), edges);
        let outline = lines.into_iter().map(|line| line.map(placed)).collect();
        Gizmo { place: entry.place, position, color: style::ACCENT, outline }
    };
    places.map(gizmo).collect()
}

pub fn edges(size: DVec3) -> Vec<[DVec3; 2]> {
    let corner =
        |bits: u8| DVec3::select(BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0), size, -size) / 2.0;
    let pairs = (0..8).flat_map(|from| [1, 2, 4].map(|axis| [from, from | axis]));
    pairs.filter(|[from, to]| from != to).map(|pair| pair.map(corner)).collect()
}

fn circles(radius: f64) -> Vec<[DVec3; 2]> {
    const SIDES: u8 = 48;
    let point = |axis: usize, side: u8| {
        let (sin, cos) = (std::f64::consts::TAU * f64::from(side) / f64::from(SIDES)).sin_cos();
        (DVec3::AXES[axis] * cos + DVec3::AXES[(axis + 1) % 3] * sin) * radius
    };
    (0..3).flat_map(|axis| (0..SIDES).map(move |side| [point(axis, side), point(axis, side + 1)])).collect()
}
