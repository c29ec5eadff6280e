//! The Settings tab: every setting, with a widget that follows from its declaration.

use clap::ValueEnum;
use conelight::editor::Values;
use conelight::{Quality, Setting};
use egui::{RichText, Ui};
use toml_edit::Value;

use super::style::{self, heading, row};
use crate::viewer::document::tables;
use crate::viewer::session::Session;
use crate::viewer::tuning::{name_of, text_of, value_of};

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
        set(session, &wanted, Some(value.parse().unwrap_or_else(|_| value.into())));
        search.text.clone_from(&wanted);
    }
    if wanted.is_empty() {
        let quality = row(ui, "Quality", "Picks the defaults of the other settings. It is not saved", |ui| {
            style::choice(ui, &session.tuning.quality, Quality::value_variants(), name_of)
        });
        session.tuning.quality = quality.unwrap_or(session.tuning.quality);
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
    let is_set = is_in_file || session.tuning.is_tried(key);
    let name = key.split_once('.').map_or(key, |(_, name)| name);
    let mut name = name.replace('_', " ").replace("ev100", "EV100").replace("color", "colour");
    name[..1].make_ascii_uppercase();
    let label = RichText::new(name).color(if is_set { style::ACCENT } else { style::TEXT });
    row(ui, label, &format!("{key}: {}", setting.help.replace('`', "")), |ui| {
        let metered_ev = (session.screen.renderer.reading().ev100 * 10.0).round().clamp(-200.0, 300.0) / 10.0;
        if key == "exposure.ev100" && value_of(&session.screen.settings, "exposure.auto") == "true" {
            ui.label(style::faint(format!("{metered_ev:.1}, as measured")));
        } else if let Some(value) = ui.push_id(key, |ui| widget(ui, &setting.value, &setting.values)).inner {
            // The picture stays as it is when the meter is switched off.
            if key == "exposure.auto" && value.as_bool() == Some(false) {
                set(session, "exposure.ev100", Some(tables::number(metered_ev.into())));
            }
            set(session, key, Some(value));
        }
        let reset = egui::Button::new("⟲").small().frame(false);
        if is_set && ui.add(reset).on_hover_text("Back to the default").clicked() {
            set(session, key, None);
        }
    });
}

/// Debug settings are for looking, and stay out of the scene file.
fn set(session: &mut Session, key: &str, value: Option<Value>) {
    let mut document = session.project.document();
    let tried = value.as_ref().map(|value| session.tuning.try_out(key, &tables::plain(value), &document));
    if let Some(Err(error)) = tried {
        return session.notices.warn(error);
    }
    if value.is_none() || !key.starts_with("debug.") {
        session.tuning.forget(key);
        document.set_setting(key, value);
    }
}

/// Returns the new value.
fn widget(ui: &mut Ui, value: &serde_json::Value, values: &Values) -> Option<Value> {
    let text = text_of(value);
    let mut number = value.as_f64().unwrap_or_default();
    let exact = |bound: &f32| bound.to_string().parse::<f64>().unwrap_or_default();
    match values {
        Values::Switch => {
            let mut is_on = *value == true;
            ui.checkbox(&mut is_on, "").changed().then(|| is_on.into())
        }
        Values::Choice(names) => {
            let list = egui::ComboBox::from_id_salt("choice").selected_text(&text);
            let chosen = list.show_ui(ui, |ui| style::choice(ui, &text, names, String::clone));
            chosen.inner.flatten().map(Value::from)
        }
        Values::Number(range) => {
            let slider = style::slider(&mut number, exact(range.start())..=exact(range.end()));
            ui.add(slider).changed().then(|| tables::number(number))
        }
        Values::Whole(range, step) => {
            let slider = style::slider(&mut number, f64::from(*range.start())..=f64::from(*range.end()));
            let has_changed = ui.add(slider.step_by(f64::from(*step))).changed();
            has_changed.then(|| tables::number(number.round()))
        }
        Values::OrAuto(inner) => {
            let mut is_auto = !value.is_number();
            if ui.checkbox(&mut is_auto, "auto").changed() {
                return Some(match **inner {
                    _ if is_auto => "auto".into(),
                    Values::Number(ref range) => {
                        tables::number((exact(range.start()) + exact(range.end())) / 2.0)
                    }
                    // A hundredth of the range is a modest number to start from.
                    Values::Whole(ref range, _) => i64::from((range.end() / 100).max(*range.start())).into(),
                    _ => return None,
                });
            }
            ui.spacing_mut().slider_width /= 2.0;
            if is_auto { None } else { widget(ui, value, inner) }
        }
        Values::Color => {
            let mut color = [0, 1, 2].map(|channel| value[channel].as_f64().unwrap_or_default());
            style::color(ui, &mut color).changed().then(|| tables::numbers(color))
        }
    }
}
