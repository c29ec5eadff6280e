//! The sky of the Lights tab.

use conelight::glam::DVec3;
use egui::Ui;

use super::fields::{Entry, Place, field};
use super::settings;
use super::style::heading;
use crate::viewer::session::Session;

pub fn show(ui: &mut Ui, session: &mut Session) {
    heading(ui, "Sky");
    let mut document = session.project.document();
    let mut sky = Entry { document: &mut document, place: Place::Sky };
    if sky.get("map").is_some() {
        let help = "Multiplies the map and its sun. Most daylight maps need some thousands";
        sky.glow(ui, field("color", "Map times", help), DVec3::ONE);
        sky.slider(
            ui,
            field("rotation", "Rotation, °", "Anticlockwise, as seen from above"),
            0.0,
            -180.0..=180.0,
        );
    } else {
        let help = "A clear day has about 5,000, dusk 10, a moonlit night 0.01";
        sky.glow(ui, field("color", "Radiance, cd/m²", help), DVec3::ZERO);
    }
    drop(document);
    settings::rows(ui, session, |key| key.starts_with("sky."));
}
