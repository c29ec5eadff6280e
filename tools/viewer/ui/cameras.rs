//! The Cameras tab: how the player moves, bookmarks, and recorded walks.

use egui::{Align, Layout, Ui};

use super::style::{self, heading, row};
use crate::viewer::document::{Place, Which};
use crate::viewer::session::Session;
use crate::viewer::session::commands::Command;

pub fn show(ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) {
    heading(ui, "You");
    row(ui, "Moving", "V", |ui| {
        let name = |&walks: &bool| if walks { "walking" } else { "flying" }.into();
        commands.extend(
            style::choice(ui, &session.player.is_walking(), &[true, false], name).map(|_| Command::WalkOrFly),
        );
    });
    row(ui, "Eye, m", "", |ui| ui.monospace(format!("{:.2}", session.player.view.position)));
    ui.add_enabled_ui(session.recording.is_none(), |ui| {
        row(ui, "Field of view, °", "Vertical", |ui| {
            let slider = egui::Slider::new(&mut session.player.view.fov_deg, 5.0..=140.0);
            ui.add(slider.clamping(egui::SliderClamping::Edits).update_while_editing(false).max_decimals(0));
        });
        row(ui, "Scene time, s", "What animations, doors and flicker follow", |ui| {
            ui.add(egui::DragValue::new(&mut session.clock_s).range(0.0..=1e7).speed(0.02).fixed_decimals(1));
            ui.toggle_value(&mut session.is_paused, "Pause");
        });
    });

    heading(ui, "Cameras");
    commands
        .extend(ui.button("Bookmark this view").on_hover_text("B").clicked().then_some(Command::Bookmark));
    list(ui, session, "camera", commands);
    heading(ui, "Paths");
    let label = if session.recording.is_some() { "Stop recording" } else { "Record a walk" };
    commands.extend(ui.button(label).on_hover_text("R").clicked().then_some(Command::Record));
    list(ui, session, "path", commands);
}

fn list(ui: &mut Ui, session: &Session, kind: &'static str, commands: &mut Vec<Command>) {
    let (info, document) = (&session.level.info, &mut *session.project.document());
    for name in info.cameras.iter().filter(|name| info.paths.contains(name) == (kind == "path")) {
        let mut entry = document.entry(&Place::new(None, kind, Which::Named(name.clone())));
        let size = egui::vec2(ui.available_width(), ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
            if entry.exists() && ui.button("Remove").clicked() {
                entry.remove();
            }
            let duration_s =
                session.level.query.scene().camera(Some(name)).map_or(0.0, |path| path.duration_s());
            let detail = if duration_s > 0.0 { format!("play {duration_s:.1} s") } else { String::new() };
            let button = egui::Button::selectable(session.camera.as_ref() == Some(name), name);
            let button = button.right_text(style::faint(detail).small()).truncate();
            let clicked = ui.add(button.min_size(egui::vec2(ui.available_width(), 0.0))).clicked();
            commands.extend(clicked.then(|| Command::GoTo(name.clone())));
        });
    }
}
