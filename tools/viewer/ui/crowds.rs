//! The crowds of the Effects tab.

use conelight::glam::DVec3;
use egui::Ui;
use toml_edit::{Array, Value};

use super::fields::{self, Entry, details, drag_row, field, list_item};
use super::gizmos::Gizmo;
use super::style::{self, heading, row};
use super::{State, art, lights};
use crate::viewer::document::{Document, tables};
use crate::viewer::session::Session;

/// These are the scene file's defaults.
const FRAMES_PER_S: f64 = 30.0;
const ROUTE_M_S: f64 = 1.3;
/// What an outline assumes where the model decides.
const USUAL_SPACING_M: f64 = 1.0;
const USUAL_HEIGHT_M: f64 = 1.8;
const MAX_MARKED: usize = 200;

pub fn show(ui: &mut Ui, session: &mut Session, state: &mut State) {
    heading(ui, "Crowds");
    let spot = session.ahead().map_or_else(|| lights::free_spot(session), |pick| pick.position);
    let document = &mut *session.project.document();
    if let Some(path) = typed_path(ui) {
        let keys = [("path", path.into()), ("position", tables::vector(spot))];
        let area = [("count", 10.into()), ("size", tables::numbers([8.0; 2])), ("spacing", 1.into())];
        state.selected = Some(fields::add(document, "crowd", "crowd", keys.into_iter().chain(area)));
    }
    for place in fields::places(document, "crowd") {
        let mut entry = Entry { document, place };
        let detail = format!("{} members", member_count(&entry));
        if list_item(ui, &entry.place, &mut state.selected, &entry.name(), detail) {
            details(ui, |ui| {
                layout(ui, &mut entry);
                members(ui, &mut entry);
                model(ui, &mut entry);
                entry.remove_button(ui, &mut state.selected);
            });
        }
    }
}

/// The model for a new crowd, once it has been entered.
fn typed_path(ui: &mut Ui) -> Option<String> {
    let id = egui::Id::new("new crowd");
    let mut path = ui.data_mut(|data| data.get_temp::<String>(id)).unwrap_or_default();
    let help =
        "An animated model's file, beside the scene's. Enter puts a crowd in the middle of the picture";
    let edit = egui::TextEdit::singleline(&mut path).hint_text("walker.glb").desired_width(f32::INFINITY);
    let is_entered = row(ui, "Add", help, |ui| ui.add(edit)).lost_focus()
        && ui.input(|input| input.key_pressed(egui::Key::Enter));
    let typed = is_entered.then(|| std::mem::take(&mut path).trim().to_owned());
    ui.data_mut(|data| _ = data.insert_temp(id, path));
    typed.filter(|path| !path.is_empty())
}

fn member_count(entry: &Entry) -> f64 {
    let grid = entry.numbers("grid").map(|[columns, rows]| columns * rows);
    grid.or(entry.number("count")).unwrap_or_else(|| listed(entry).len() as f64)
}

/// The positions of the members that are listed one by one.
fn listed(entry: &Entry) -> Vec<DVec3> {
    let fields::Place::At(kind, index) = entry.place else { return Vec::new() };
    let crowds = tables::entries(entry.document.root(), kind);
    let members = crowds.get(index).map(|crowd| tables::entries(*crowd, "members")).unwrap_or_default();
    members.into_iter().filter_map(|member| point(tables::get(member, "position")?.as_value()?)).collect()
}

fn waypoints(entry: &Entry) -> Vec<DVec3> {
    entry.get("route").and_then(Value::as_array).into_iter().flatten().filter_map(point).collect()
}

fn point(value: &Value) -> Option<DVec3> {
    <[f64; 3]>::try_from(tables::as_numbers(value)?).ok().map(DVec3::from)
}

fn layout(ui: &mut Ui, entry: &mut Entry) {
    entry.metres(ui, field("position", "Position, m", "Or drag its dot in the picture"), [0.0; 3], -1e7);
    entry.degrees(ui, field("rotation", "Rotation, °", "About X, Y and Z, in that order"));
    let has = |key: &str| entry.get(key).is_some();
    let [has_count, has_size, has_grid, has_route] = ["count", "size", "grid", "route"].map(has);
    if has_count {
        entry.count(ui, field("count", "Members", ""), 1.0, 1.0..=20_000.0);
    }
    if has_size {
        entry.metres(ui, field("size", "Size, m", "Along its own X and Z"), [1.0; 2], 0.01);
    }
    if let Some(mut sides) = entry.numbers::<2>("grid")
        && row(ui, "Grid", "Columns and rows", |ui| drag_row(ui, &mut sides, 0.1, &(1.0..=500.0)))
    {
        entry.set("grid", tables::numbers(sides.map(f64::round)));
    }
    if has_route {
        route(ui, entry);
    }
    if has_count || has_grid {
        let mut is_fixed = entry.get("spacing").is_some();
        let help = "Otherwise members stand as close as they can without touching";
        if row(ui, "Own spacing", help, |ui| ui.checkbox(&mut is_fixed, "").changed()) {
            if is_fixed {
                entry.set("spacing", tables::number(USUAL_SPACING_M))
            } else {
                entry.unset("spacing")
            }
        }
        if is_fixed {
            entry.slider(
                ui,
                field("spacing", "Spacing, m", "The least between two members"),
                0.0,
                0.0..=10.0,
            );
        }
    }
    if has_size || has_grid || has_route {
        let velocity = field("velocity", "Velocity, m/s", "Along its route, or else along its own +Z");
        entry.slider(ui, velocity, if has_route { ROUTE_M_S } else { 0.0 }, 0.0..=10.0);
        entry.toggle(ui, field("two_way", "Two-way", "The lanes on the left go the other way"), false);
    }
}

fn route(ui: &mut Ui, entry: &mut Entry) {
    entry.slider(ui, field("width", "Width, m", "It is filled with lanes"), 0.0, 0.0..=20.0);
    let before = waypoints(entry);
    let mut points = before.clone();
    for (number, point) in (1..).zip(&mut points) {
        row(ui, format!("Waypoint {number}, m"), "From the crowd's position", |ui| {
            drag_row(ui, point.as_mut(), 0.01, &(-1e4..=1e4))
        });
    }
    ui.horizontal(|ui| {
        if ui.button("Add waypoint").on_hover_text("Between the last and the first").clicked() {
            let middle = points.first().zip(points.last()).map(|(first, last)| first.midpoint(*last));
            points.extend(middle);
        }
        if ui.add_enabled(points.len() > 3, egui::Button::new("Drop the last")).clicked() {
            points.pop();
        }
    });
    if points != before {
        entry.set("route", Array::from_iter(points.into_iter().map(tables::vector)).into());
    }
}

fn members(ui: &mut Ui, entry: &mut Entry) {
    let stands = entry.number("velocity").is_none_or(|velocity| velocity == 0.0);
    let is_scattered = entry.get("count").is_some() && entry.get("size").is_some() && stands;
    let heading = field("heading", "Heading, °", "Each member draws one, anticlockwise from straight ahead");
    entry.span(ui, heading, [0.0, if is_scattered { 360.0 } else { 0.0 }], -360.0..=360.0);
    entry.span(ui, field("scale", "Scale", "0.01 for a model in centimetres"), [1.0; 2], 0.001..=1000.0);
    entry.span(
        ui,
        field("speed", "Speed", "Multiplies the velocity and the animation"),
        [1.0; 2],
        0.0..=100.0,
    );
    let mut is_set = entry.get("offset").is_some();
    let help = "Otherwise each member starts anywhere in the loop";
    if row(ui, "Own offsets", help, |ui| ui.checkbox(&mut is_set, "").changed()) {
        if is_set { entry.set("offset", 0.into()) } else { entry.unset("offset") }
    }
    if is_set {
        entry.span(ui, field("offset", "Offset, s", "Is added to the time"), [0.0; 2], -86_400.0..=86_400.0);
    }
    entry.count(ui, field("seed", "Seed", "Another gives another crowd"), 0.0, 0.0..=100.0);
}

fn model(ui: &mut Ui, entry: &mut Entry) {
    if entry.text("path").is_some() {
        entry.line(ui, field("path", "Model", "An animated glTF, or OBJ files such as walk_###.obj"));
    }
    entry.line(ui, field("animation", "Animation", "Its name; without one, the first"));
    entry.choice(ui, field("up", "Up", "The axis that the model stands along"), &["y", "z"]);
    entry.count(ui, field("frame_rate", "Frames per s", "Of the baked animation"), FRAMES_PER_S, 1.0..=120.0);
    let help = "How far a level of detail may stray on the screen; 0 draws every triangle";
    entry.slider(ui, field("simplify", "Simplify, px", help), 1.0, 0.0..=8.0);
}

pub fn gizmos(document: &mut Document) -> Vec<Gizmo> {
    let places = fields::places(document, "crowd");
    let gizmo = |place| {
        let entry = Entry { document, place };
        let (position, rotation) = (entry.vector("position").unwrap_or_default(), entry.rotation());
        let lines = outline(&entry).into_iter().map(|line| line.map(|point| position + rotation * point));
        Gizmo { position, color: style::ACCENT, outline: lines.collect(), place: entry.place }
    };
    places.into_iter().map(gizmo).collect()
}

/// Its area or its route, and a post at each waypoint or listed member.
fn outline(entry: &Entry) -> Vec<[DVec3; 2]> {
    let (points, up) = (waypoints(entry), DVec3::Y * USUAL_HEIGHT_M);
    let mut lines = Vec::from_iter(points.iter().zip(points.iter().cycle().skip(1)).map(|(a, b)| [*a, *b]));
    lines.extend(points.into_iter().chain(listed(entry)).take(MAX_MARKED).map(|point| [point, point + up]));
    let spacing_m = entry.number("spacing").unwrap_or(USUAL_SPACING_M);
    let grid = entry.numbers::<2>("grid").map(|sides| sides.map(|side| side * spacing_m));
    if let Some([x, z]) = entry.numbers("size").or(grid) {
        lines.extend(art::edges(DVec3::new(x, 0.0, z)));
        let (tip, barb) = (DVec3::Z * z / 2.0, 0.1 * x.min(z));
        lines.extend([-barb, barb].map(|aside| [tip, tip + DVec3::new(aside, 0.0, -barb)]));
    }
    lines
}
