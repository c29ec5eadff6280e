//! The Lights tab: exposure, the sky, and the lights of the scene file and of its models.

use conelight::View;
use conelight::editor::ModelLight;
use conelight::glam::{DVec3, Vec3};
use egui::Ui;

use super::fields::{Entry, Place, details, field, list_item};
use super::style::{self, heading};
use super::{State, settings, sky};
use crate::viewer::commands::Command;
use crate::viewer::document::{Document, free_name, tables};
use crate::viewer::session::Session;

/// A light as the document has it now.
pub struct Listed {
    pub place: Place,
    pub name: String,
    kind: String,
    pub position: DVec3,
    pub direction: DVec3,
    intensity: f64,
    pub color: DVec3,
    /// Its position is in its carrier's coordinates.
    is_attached: bool,
}

impl Listed {
    pub fn has_place_in_world(&self) -> bool {
        self.kind != "directional" && !self.is_attached
    }

    pub fn is_aimed(&self) -> bool {
        self.kind != "point"
    }
}

/// The suns first, then the scene file's lamps, then those of the models.
pub fn list(document: &mut Document, model_lights: &[ModelLight]) -> Vec<Listed> {
    let own =
        (0..tables::entries(document.root(), "light").len()).map(|index| (Place::At("light", index), None));
    let models =
        model_lights.iter().map(|light| (Place::Named("model_light", light.name.clone()), Some(light)));
    let describe = |(place, model): (Place, Option<&ModelLight>)| {
        let entry = Entry { document, place };
        let kind = entry.text("type").or(model.map(|light| light.kind)).unwrap_or_default().to_lowercase();
        let vector = |key, of_model: fn(&ModelLight) -> Vec3, default| {
            entry.vector(key).or(model.map(|light| of_model(light).into())).unwrap_or(default)
        };
        Listed {
            name: entry.text("name").or(model.map(|light| &*light.name)).unwrap_or_default().into(),
            kind,
            position: vector("position", |light| light.position, DVec3::ZERO),
            direction: vector("direction", |light| light.direction, DVec3::NEG_Z),
            color: vector("color", |light| light.color, DVec3::ONE),
            intensity: entry.number("intensity").or(model.map(|light| light.intensity.into())).unwrap_or(0.0),
            is_attached: entry.get("attach").is_some(),
            place: entry.place,
        }
    };
    let mut lights: Vec<_> = own.chain(models).map(describe).collect();
    lights.sort_by_key(|light| light.kind != "directional");
    lights
}

pub fn show(ui: &mut Ui, session: &mut Session, state: &mut State) {
    heading(ui, "Exposure");
    settings::rows(ui, session, |key| key.starts_with("exposure.") && key != "exposure.adapt_time");

    let (view, spot) = (session.player.view, free_spot(session));
    sky::show(ui, session);

    heading(ui, "Lights");
    let document = &mut *session.project.document();
    let lights = list(document, &session.level.model_lights);
    ui.horizontal(|ui| {
        ui.label(style::faint("Add"));
        for (label, kind) in
            [("Point", "point"), ("Spot", "spot"), ("Rectangle", "rectangle"), ("Sun", "directional")]
        {
            if ui.button(label).clicked() {
                let name =
                    free_name(&label.to_lowercase(), |name| lights.iter().any(|light| light.name == name));
                state.selected = Some(Place::At("light", tables::entries(document.root(), "light").len()));
                document.edit(|root| tables::push(root, "light", new_light(&name, kind, spot)));
            }
        }
    });
    for light in &lights {
        let is_of_model = matches!(light.place, Place::Named(..));
        let is_nameless = light.name.chars().all(|letter| letter.is_ascii_digit());
        let name = if is_nameless { format!("{} {}", light.kind, light.name) } else { light.name.clone() };
        let unit = if light.kind == "directional" { "lx" } else { "cd" };
        let detail = format!(
            "{}{} {unit}",
            if is_of_model { "in model · " } else { "" },
            style::rounded(light.intensity)
        );
        if !list_item(ui, &light.place, &mut state.selected, &name, detail) {
            continue;
        }
        details(ui, |ui| {
            let mut entry = Entry { document, place: light.place.clone() };
            fields(ui, &mut entry, light);
            ui.horizontal(|ui| {
                buttons(ui, &mut entry, light, &view, &mut state.selected);
                if let Some(mut is_on) =
                    session.props.is_on(&light.name, &session.screen.renderer, session.time_s())
                {
                    let switch =
                        ui.checkbox(&mut is_on, "On").on_hover_text("Not saved, but part of a recorded walk");
                    state.commands.extend(switch.changed().then(|| Command::Switch(light.name.clone())));
                }
            });
        });
    }
}

/// A point two metres ahead, or short of the surface there.
pub fn free_spot(session: &Session) -> DVec3 {
    let distance_m = session.ahead().map_or(2.0, |pick| (0.75 * pick.distance_m).min(2.0));
    let View { position, rotation, .. } = session.player.view;
    (DVec3::from(position + rotation * Vec3::NEG_Z * distance_m) * 100.0).round() / 100.0
}

fn new_light(name: &str, kind: &str, position: DVec3) -> toml_edit::Table {
    let (position, down) =
        (("position", tables::vector(position)), ("direction", tables::vector(DVec3::NEG_Y)));
    // A clear afternoon's sun, a bright bulb, a downlight and a ceiling panel.
    let (intensity, rest) = match kind {
        "directional" => (50_000, vec![("direction", tables::numbers([0.3, -0.8, -0.5]))]),
        "point" => (120, vec![position]),
        "spot" => (600, vec![position, down, ("inner_angle", 25.into()), ("outer_angle", 40.into())]),
        _ => (1150, vec![position, down, ("size", tables::numbers([1.2, 0.6]))]),
    };
    let first = [("name", name.into()), ("type", kind.into()), ("intensity", intensity.into())];
    tables::table(first.into_iter().chain(rest))
}

fn fields(ui: &mut Ui, entry: &mut Entry, light: &Listed) {
    let strength = match &*light.kind {
        "directional" => field("intensity", "Intensity, lx", "The noon sun gives about 100,000"),
        _ => field("intensity", "Intensity, cd", "A bare 800 lm bulb has 64"),
    };
    entry.slider(ui, strength, light.intensity, 0.0..=1e6);
    entry.color(ui, field("color", "Colour", "Multiplies the intensity"), light.color);
    if light.kind != "directional" {
        let position = field("position", "Position, m", "Or drag its dot in the picture");
        entry.metres(ui, position, light.position.to_array(), -1e7);
    }
    if light.is_aimed() {
        entry.direction(ui, light.direction);
    }
    match (&light.place, &*light.kind) {
        (Place::At(..), "spot") => {
            let [inner, outer] = [("inner_angle", 0.0), ("outer_angle", 45.0)]
                .map(|(key, usual)| entry.number(key).unwrap_or(usual));
            entry.slider(
                ui,
                field("outer_angle", "Outer angle, °", "From the axis to where it ends"),
                outer,
                2.0..=90.0,
            );
            if let Some(outer) = entry.number("outer_angle").filter(|&outer| outer < inner) {
                entry.set("inner_angle", tables::number(outer));
            }
            let start = field("inner_angle", "Inner angle, °", "From the axis to where it starts to fade");
            entry.slider(ui, start, inner, 0.0..=outer);
        }
        (Place::At(..), "rectangle") => {
            entry.metres(ui, field("size", "Size, m", "Width and height"), [1.0; 2], 0.01)
        }
        _ => {}
    }
    entry.slider(ui, field("indirect", "Indirect", "Multiplies its bounces; 1 is physical"), 1.0, 0.0..=5.0);
    entry.toggle(ui, field("casts_shadow", "Casts shadows", "Without them it shines through walls"), true);
}

fn buttons(ui: &mut Ui, entry: &mut Entry, light: &Listed, view: &View, selected: &mut Option<Place>) {
    if !light.is_attached
        && ui.button("From here").on_hover_text("Makes it shine from your eye, the way you look").clicked()
    {
        if light.has_place_in_world() {
            entry.set("position", tables::vector(view.position.into()));
        }
        if light.is_aimed() {
            entry.set("direction", tables::vector((view.rotation * Vec3::NEG_Z).into()));
        }
    }
    if let Place::Named(..) = light.place {
        let reset = ui.add_enabled(entry.exists(), egui::Button::new("As modelled"));
        reset.clicked().then(|| entry.remove());
    } else if ui.button("Remove").clicked() {
        entry.remove();
        *selected = None;
    }
}
