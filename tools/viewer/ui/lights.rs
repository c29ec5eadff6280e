//! The Lights tab: exposure, the sky, and the lights of the scene file and of its models.

use egui::Ui;
use serde_json::{Value, json};

use super::style::{self, heading, row};
use super::{State, entries, fields, settings};
use crate::viewer::document::{Entry, Place, Which};
use crate::viewer::session::Session;
use crate::viewer::session::overrides::value_of;

/// The sky's keys that do not make it a day.
const TIMELESS: [&str; 3] = ["color", "map", "rotation"];

pub fn show(ui: &mut Ui, session: &mut Session, state: &mut State) {
    heading(ui, "Exposure");
    settings::rows(ui, session, |key| key.starts_with("exposure.") && key != "exposure.adapt_time");
    sky(ui, session);
    entries::section(ui, session, state, "light");
    for (place, inherited) in of_models(session) {
        entries::item(
            ui,
            session,
            state,
            &mut Entry { document: &mut session.project.document(), place, inherited },
        );
    }
}

/// The models' lights, each with the values that it came with.
pub fn of_models(session: &Session) -> impl Iterator<Item = (Place, Value)> {
    let lights = session.level.model_lights.iter();
    lights.map(|light| (Place::new(None, "model_light", Which::Named(light.name.clone())), json!(light)))
}

fn sky(ui: &mut Ui, session: &mut Session) {
    heading(ui, "Sky");
    // A setting overrides the scene file's key, so it is shown in its place.
    let is_held = |key: &&str| value_of(&session.screen.settings, &format!("sky.{key}")) != "auto";
    let held = Vec::from_iter(["hour", "weather"].into_iter().filter(is_held));
    settings::rows(ui, session, |key| key.strip_prefix("sky.").is_some_and(|key| held.contains(&key)));

    let document = &mut session.project.document();
    let sky = &mut document.entry(&Place::new(None, "sky", Which::At(0)));
    let day_keys = sky.place.keys().iter().map(|key| key.name).filter(|key| !TIMELESS.contains(key));
    let is_day = day_keys.clone().any(|key| sky.has(key));
    if sky.has("map") {
        return fields::show(ui, sky, |key| TIMELESS.contains(&key));
    } else if !is_day && !held.is_empty() {
        return;
    }
    let name = |is_day: &bool| String::from(if *is_day { "day and night" } else { "one colour" });
    let help = "Day and night bring their own sun and moon";
    match row(ui, "Kind", help, |ui| style::choice(ui, &is_day, &[false, true], name)) {
        Some(true) => [("hour", sky.value("hour")), ("color", Value::Null)]
            .into_iter()
            .for_each(|(key, to)| sky.set(key, to)),
        Some(false) => {
            sky.set("color", [4000, 5500, 8000]);
            day_keys.for_each(|key| sky.set(key, Value::Null));
        }
        None if is_day => {
            fields::show(ui, sky, |key| !["color", "map"].contains(&key) && !held.contains(&key))
        }
        None => {
            // With no `[sky]` it is black.
            sky.inherited = json!({ "color": [0, 0, 0] });
            fields::show(ui, sky, |key| key == "color");
        }
    }
    if sky.get::<f64>("speed") > 0.0 && !held.contains(&"hour") {
        let minutes = ((sky.get::<f64>("hour") + sky.get::<f64>("speed") * session.clock_s) * 60.0) as u64;
        let now = format!("{:02}:{:02}", minutes / 60 % 24, minutes % 60);
        row(ui, "Now", "The Cameras tab has the scene's clock", |ui| ui.label(style::faint(now)));
    }
}
