//! The sky of the Lights tab.

use conelight::editor::{self, DAY_KEYS};
use conelight::glam::DVec3;
use egui::Ui;

use super::fields::{Entry, Place, field};
use super::settings;
use super::style::{self, heading, row};
use crate::viewer::session::Session;
use crate::viewer::tuning::value_of;

pub fn show(ui: &mut Ui, session: &mut Session) {
    heading(ui, "Sky");
    // A setting overrides the scene file's key, so it is shown in its place.
    let held = ["sky.hour", "sky.weather"]
        .into_iter()
        .filter(|key| value_of(&session.screen.settings, key) != "auto");
    let held: Vec<_> = held.collect();
    settings::rows(ui, session, |key| held.contains(&key));

    let (time_s, latitude_deg) = (session.clock_s, editor::latitude_deg(session.level.solids.scene()));
    let mut sky = Entry { document: &mut session.project.document(), place: Place::Sky };
    let has_map = sky.get("map").is_some();
    let is_day = DAY_KEYS.iter().any(|key| sky.get(key).is_some());
    if has_map {
        let help = "Multiplies the map and its sun. Most daylight maps need some thousands";
        sky.glow(ui, field("color", "Map times", help), DVec3::ONE);
    } else if is_day || held.is_empty() {
        choose_kind(ui, &mut sky, is_day);
        if is_day {
            day(ui, &mut sky, &held, time_s, latitude_deg);
        } else {
            let help = "A clear day has about 5,000, dusk 10, a moonlit night 0.01";
            sky.glow(ui, field("color", "Radiance, cd/m²", help), DVec3::ZERO);
        }
    }
    if has_map || is_day {
        sky.slider(
            ui,
            field("rotation", "Rotation, °", "Anticlockwise, as seen from above"),
            0.0,
            -180.0..=180.0,
        );
    }
}

fn choose_kind(ui: &mut Ui, sky: &mut Entry, is_day: bool) {
    let name = |is_day: &bool| String::from(if *is_day { "day and night" } else { "one colour" });
    let help = "Day and night bring their own sun and moon";
    match row(ui, "Kind", help, |ui| style::choice(ui, &is_day, &[false, true], name)) {
        Some(true) if !is_day => {
            sky.set("hour", 12.into());
            sky.unset("color");
        }
        Some(false) if is_day => {
            sky.set("color", toml_edit::Array::from_iter([4000, 5500, 8000]).into());
            DAY_KEYS.iter().for_each(|key| sky.unset(key));
        }
        _ => {}
    }
}

fn day(ui: &mut Ui, sky: &mut Entry, held: &[&str], time_s: f64, latitude_deg: Option<f64>) {
    if !held.contains(&"sky.hour") {
        sky.slider(ui, field("hour", "Hour", "Solar time when the scene starts"), 12.0, 0.0..=24.0);
        sky.slider(
            ui,
            field("speed", "Hours a second", "With 0 the sun stands still, and is baked"),
            0.0,
            0.0..=1.0,
        );
        if let Some(speed) = sky.number("speed").filter(|&speed| speed > 0.0) {
            let minutes = ((sky.number("hour").unwrap_or(12.0) + speed * time_s) * 60.0) as u64;
            let now = format!("{:02}:{:02}", minutes / 60 % 24, minutes % 60);
            row(ui, "Now", "The Cameras tab has the scene's clock", |ui| ui.label(style::faint(now)));
        }
    }
    if !held.contains(&"sky.weather") {
        sky.slider(ui, field("weather", "Weather", "From clear to overcast"), 0.0, 0.0..=1.0);
    }
    sky.line(ui, field("date", "Date", "As in 2026-06-21. It sets the sun's path and the moon's phase"));
    if let Some(latitude_deg) = latitude_deg {
        sky.slider(ui, field("latitude", "Latitude, °", "North of the equator"), latitude_deg, -90.0..=90.0);
    }
    sky.slider(
        ui,
        field("haze", "Haze", "Its optical depth: 0.02 in mountains, 0.3 over a city"),
        0.05,
        0.0..=1.0,
    );
    sky.line(ui, field("set", "Pre-rendered", "A list of skies, as `conelight bake --skies` writes it"));
}
