//! The Settings tab: every setting, with a widget that follows from its declaration.

use conelight::{Choice, Quality, Setting};
use egui::{RichText, Ui};
use serde_json::Value;

use super::style::{self, heading, row};
use super::widgets::widget;
use crate::viewer::document::tables;
use crate::viewer::session::Session;
use crate::viewer::session::overrides::value_of;

#[derive(Default)]
pub struct Search {
    text: String,
    pub wants_focus: bool,
}

pub fn show(ui: &mut Ui, session: &mut Session, search: &mut Search) {
    let id = egui::Id::new("search");
    if !ui.is_sizing_pass() && std::mem::take(&mut search.wants_focus) {
        search.text.clear();
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    let field = egui::TextEdit::singleline(&mut search.text).id(id).desired_width(f32::INFINITY);
    ui.add(field.hint_text("Find a setting, or type KEY=VALUE and Enter"));
    let (wanted, value) = search.text.split_once('=').unwrap_or((&search.text, ""));
    let wanted = wanted.trim().to_lowercase();
    if ui.input(|input| input.key_pressed(egui::Key::Enter)) && !value.is_empty() {
        let value = value.trim();
        set(session, &wanted, value.parse().map_or(value.into(), |value| tables::to_json(&value)));
        search.text.clone_from(&wanted);
    }
    if wanted.is_empty() {
        let quality = row(ui, "Quality", "Picks the defaults of the other settings. It is not saved", |ui| {
            style::choice(ui, &session.overrides.quality, Quality::ALL, |quality| quality.name().into())
        });
        session.overrides.quality = quality.unwrap_or(session.overrides.quality);
    }
    let mut settings = session.screen.settings.list();
    settings.retain(|setting| setting.key.contains(&wanted) || setting.help.to_lowercase().contains(&wanted));
    let group = |setting: &Setting| setting.key.split('.').next().unwrap_or_default();
    for members in settings.chunk_by(|a, b| group(a) == group(b)) {
        heading(ui, group(&members[0]));
        for setting in members {
            one(ui, session, setting);
            ui.add_space(-4.0);
            ui.label(style::faint(setting.help.replace('`', "")).small());
            ui.add_space(2.0);
        }
    }
}

/// Some of the settings, for another tab.
pub fn rows(ui: &mut Ui, session: &mut Session, is_wanted: impl Fn(&str) -> bool) {
    for setting in session.screen.settings.list().iter().filter(|setting| is_wanted(setting.key)) {
        one(ui, session, setting);
    }
}

fn one(ui: &mut Ui, session: &mut Session, setting: &Setting) {
    let key = setting.key;
    let is_in_file = session.project.document().settings().iter().any(|(saved, _)| saved == key);
    let is_set = is_in_file || session.overrides.is_tried(key);
    let label = RichText::new(style::label(key.split_once('.').map_or(key, |(_, name)| name)))
        .color(if is_set { style::ACCENT } else { style::TEXT });
    row(ui, label, &format!("{key}: {}", setting.help.replace('`', "")), |ui| {
        let metered_ev = (session.screen.renderer.reading().ev100 * 10.0).round().clamp(-200.0, 300.0) / 10.0;
        if key == "exposure.ev100" && value_of(&session.screen.settings, "exposure.auto") == "true" {
            ui.label(style::faint(format!("{metered_ev:.1}, as measured")));
        } else if let Some(value) = ui.push_id(key, |ui| widget(ui, &setting.value, &setting.values)).inner {
            // The picture stays as it is when the meter is switched off.
            if key == "exposure.auto" && value.as_bool() == Some(false) {
                set(session, "exposure.ev100", metered_ev.into());
            }
            set(session, key, value);
        }
        let reset = egui::Button::new("⟲").small().frame(false);
        if is_set && ui.add(reset).on_hover_text("Back to the default").clicked() {
            set(session, key, Value::Null);
        }
    });
}

/// Null goes back to the default. Debug settings are for looking, and stay out of the scene file.
fn set(session: &mut Session, key: &str, value: Value) {
    let (mut document, value) = (session.project.document(), tables::from_json(&value));
    let text = value.as_ref().map(|value| tables::plain(&tables::to_json(value)));
    if let Some(Err(error)) = text.map(|text| session.overrides.try_out(key, &text, &document)) {
        return session.notices.warn(error);
    }
    if value.is_none() || !key.starts_with("debug.") {
        session.overrides.forget(key);
        document.set_setting(key, value);
    }
}
