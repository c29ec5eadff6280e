//! The cards over the picture: status, progress, errors, notices and the picker.

use std::time::Duration;

use conelight::{Choice, Output, RayHit};
use egui::{Align2, Color32, Context, LayerId, Rect, RichText, Ui};

use super::State;
use super::style::{self, ACCENT, ALARM, card, faint, floating};
use crate::viewer::session::Session;
use crate::viewer::session::commands::Command;
use crate::viewer::session::metering::lux_text;
use crate::viewer::session::notices::{Subject, Tone};
use crate::viewer::session::overrides::value_of;

/// A load that is over sooner would only flicker.
const NOTICEABLE: Duration = Duration::from_millis(400);

pub fn show(context: &Context, room: Rect, session: &Session, state: &mut State, is_looking: bool) {
    let has_buttons = session.notices.problems.contains_key(&Subject::File);
    floating("status", Align2::LEFT_TOP, room).interactable(has_buttons).show(context, |ui| {
        ui.set_max_width(room.width().clamp(1.0, 560.0));
        if session.is_ready {
            card().show(ui, |ui| status(ui, session, state.history.frame_ms(), is_looking));
        }
        progress(ui, session);
        problems(ui, session, &mut state.commands);
        for (tone, text) in session.notices.passing() {
            let color = if tone == Tone::Warning { ACCENT } else { style::TEXT };
            card().inner_margin(egui::vec2(9.0, 5.0)).show(ui, |ui| ui.colored_label(color, sentence(text)));
        }
    });
    if let Some(pick) = &session.pick {
        floating("picker", Align2::LEFT_BOTTOM, room)
            .show(context, |ui| card().show(ui, |ui| picker(ui, session, pick)));
    }
    if session.output == Output::Lux {
        floating("legend", Align2::RIGHT_BOTTOM, room).show(context, |ui| card().show(ui, legend));
    }
    if is_looking {
        let (painter, centre) =
            (context.layer_painter(LayerId::background()), context.content_rect().center());
        painter.circle(centre, 2.0, Color32::WHITE, (1.0, Color32::from_black_alpha(160)));
    }
    let door = session.door_ahead().filter(|_| is_looking || session.player.is_walking());
    if let Some(opens) = door
        .and_then(|door| session.interactions.would_open(&door, &session.screen.renderer, session.time_s()))
    {
        let below_centre = context.content_rect().translate(egui::vec2(0.0, 40.0));
        let key = if session.player.is_walking() { "E" } else { "Click" };
        floating("door", Align2::CENTER_CENTER, below_centre).show(context, |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            card().show(ui, |ui| ui.label(format!("{key} to {}", if opens { "open" } else { "shut" })));
        });
    }
}

/// Messages are written for the terminal, in lower case.
fn sentence(text: &str) -> String {
    let mut text = text.replace('`', "");
    if text
        .split(' ')
        .next()
        .is_some_and(|word| word.chars().all(|letter| letter.is_ascii_lowercase()) && !word.is_empty())
    {
        text[..1].make_ascii_uppercase();
    }
    text
}

fn status(ui: &mut Ui, session: &Session, frame_ms: f64, is_looking: bool) {
    ui.horizontal(|ui| {
        let rate = if frame_ms > 0.0 { 1000.0 / frame_ms } else { 0.0 };
        ui.monospace(format!("{rate:.0} fps {frame_ms:.1} ms"));
        let moving = if session.player.is_walking() { "walking" } else { "flying" };
        let tier = value_of(session.screen.renderer.settings(), "gi.tier");
        ui.label(faint(format!("{moving} at {:.2} m/s · GI {tier}", session.player.speed_m_s())));
        if session.output != Output::Final {
            ui.colored_label(ACCENT, session.output.name());
        }
        if value_of(&session.screen.settings, "debug.freeze") == "true" {
            ui.colored_label(ACCENT, "frozen");
        }
        if let Some(recording) = &session.recording {
            ui.colored_label(ALARM, format!("⏺ {:.1} s", recording.duration_s()));
        } else if session.is_playing {
            ui.colored_label(ACCENT, format!("⏵ {:.1} s", session.time_s()));
        }
    });
    if !is_looking {
        ui.label(faint("Click to look around · Tab for the panel · F1 for the keys").small());
    }
}

fn progress(ui: &mut Ui, session: &Session) {
    let is_slow = session.loading_since.is_some_and(|since| since.elapsed() > NOTICEABLE);
    for project in is_slow.then_some(&session.project).into_iter().chain(&session.opening) {
        let source = project.document().source().display().to_string();
        card().show(ui, |ui| ui.horizontal(|ui| (ui.spinner(), ui.label(format!("Loading {source}")))));
    }
    if let Some(share) = session.metering.survey_progress() {
        card().show(ui, |ui| {
            ui.add(egui::ProgressBar::new(share).desired_width(240.0).text("Reading the work plane"))
        });
    }
    if let Some(share) = session.screen.bake_progress() {
        let bar =
            egui::ProgressBar::new(share).desired_width(240.0).text(format!("Baking {:.0}%", 100.0 * share));
        card().show(ui, |ui| {
            (ui.add(bar), ui.label(faint("Realtime GI stands in until it is ready.").small()))
        });
    }
}

fn problems(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    /// A shader compiler may say much more, and the terminal has all of it.
    const MAX_LINES: usize = 8;
    for (part, text) in &session.notices.problems {
        card().stroke((1.0, ALARM)).show(ui, |ui| {
            ui.colored_label(ALARM, text.lines().take(MAX_LINES).collect::<Vec<_>>().join("\n"));
            ui.label(faint("The last version that worked is still shown.").small());
            if *part == Subject::File && session.project.document().is_edited() {
                ui.horizontal(|ui| {
                    let revert = ui.button("Take the file").on_hover_text("Undo brings your edits back");
                    commands.extend(revert.clicked().then_some(Command::Revert));
                    commands
                        .extend(ui.button("Save mine as a new file").clicked().then_some(Command::SaveAsNew));
                });
            }
        });
    }
}

fn legend(ui: &mut Ui) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (1.0, 15.0);
    for (lux, [red, green, blue]) in Output::LUX_SCALE.into_iter().rev() {
        ui.horizontal(|ui| {
            egui::color_picker::show_color(ui, Color32::from_rgb(red, green, blue), [15.0; 2].into());
            ui.label(RichText::new(format!("{lux} lx")).small());
        });
    }
}

fn picker(ui: &mut Ui, session: &Session, pick: &RayHit) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.horizontal(|ui| {
        egui::color_picker::show_color(
            ui,
            egui::Rgba::from_rgb(pick.base_color.x, pick.base_color.y, pick.base_color.z),
            [13.0; 2].into(),
        );
        ui.label(if pick.object.is_empty() { "Surface" } else { &pick.object });
        let kind = if pick.door.is_some() {
            " · door"
        } else if pick.is_movable {
            " · movable"
        } else {
            ""
        };
        let material = if pick.material.is_empty() { "unnamed" } else { &pick.material };
        ui.label(faint(format!("material: {material}{kind}")));
    });
    if let Some([direct, indirect]) = session.screen.renderer.reading().lux {
        ui.horizontal(|ui| {
            ui.label(RichText::new(format!("{} lx", lux_text(direct + indirect))).color(ACCENT));
            ui.label(faint(format!("{} direct + {} indirect", lux_text(direct), lux_text(indirect))));
        });
    }
    ui.label(faint(format!("{:.2} · {:.2} m away", pick.position, pick.distance_m)).small());
}
