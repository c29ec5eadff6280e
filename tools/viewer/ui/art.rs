//! The Art tab: where the scene departs from physics, by volumes, fog, grading and materials.

use conelight::RayHit;
use egui::Ui;

use super::style::{self, heading};
use super::{State, entries, settings};
use crate::viewer::document::{Document, Entry, Place, Which, tables};
use crate::viewer::session::Session;

pub fn show(ui: &mut Ui, session: &mut Session, state: &mut State) {
    session.pinned.iter().for_each(|hit| _ = ui.push_id("pinned", |ui| pinned(ui, session, state, hit)));
    entries::section(ui, session, state, "volume");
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
    for (name, &glows) in &session.level.materials {
        entries::item(ui, session, state, &mut material(&mut session.project.document(), name, glows));
    }
}

fn material<'a>(document: &'a mut Document, name: &str, glows: bool) -> Entry<'a> {
    let place = Place::new(None, "material", Which::Named(name.into()));
    Entry { document, place, inherited: serde_json::json!({ "glows": glows }) }
}

fn pinned(ui: &mut Ui, session: &Session, state: &mut State, hit: &RayHit) {
    heading(ui, "Pinned");
    let (document, node) = (&mut *session.project.document(), hit.door.as_ref().unwrap_or(&hit.object));
    ui.label(format!("Object: {}", if node.is_empty() { "unnamed" } else { node }));
    let mut doors = Place::all(document, None, "door").into_iter();
    if let Some(door) = doors.find(|door| document.entry(door).get::<String>("node") == *node) {
        entries::details(ui, session, state, &mut document.entry(&door));
    } else if !node.is_empty() && !hit.is_movable {
        let button =
            ui.button("Make it a door").on_hover_text("It turns about the upright line through its origin");
        button.clicked().then(|| document.add(None, "door", &tables::table([("node", node.into())])));
    }
    if let Some(&glows) = session.level.materials.get(&hit.material) {
        ui.label(format!("Material: {}", hit.material));
        entries::details(ui, session, state, &mut material(document, &hit.material, glows));
    }
}
