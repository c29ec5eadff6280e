//! The list of keys, and the question about unsaved edits.

use egui::{Align2, Context, Id, RichText};

use super::style::{self, card, heading};
use crate::viewer::session::Session;
use crate::viewer::session::commands::Command;
use crate::viewer::session::notices::Subject;
use crate::viewer::window::keys::HELP;

pub fn help(context: &Context) {
    let area = style::floating("keys", Align2::CENTER_CENTER, context.content_rect());
    area.order(egui::Order::Foreground).show(context, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.spacing_mut().interact_size.y = 15.0;
        let [moving, seeing, keeping, window] = HELP;
        card().fill(ui.visuals().window_fill).inner_margin(16).show(ui, |ui| {
            ui.horizontal_top(|ui| {
                for column in [[moving, window], [seeing, keeping]] {
                    ui.vertical(|ui| {
                        for (title, rows) in column {
                            heading(ui, title);
                            egui::Grid::new(title).min_col_width(104.0).show(ui, |ui| {
                                for (keys, meaning) in rows {
                                    ui.label(RichText::new(*keys).monospace());
                                    ui.label(style::faint(*meaning));
                                    ui.end_row();
                                }
                            });
                        }
                    });
                    ui.add_space(10.0);
                }
            });
        });
    });
}

pub fn unsaved_edits(context: &Context, session: &mut Session, commands: &mut Vec<Command>) {
    let document = session.project.document();
    egui::Modal::new(Id::new("unsaved")).frame(card().inner_margin(16)).show(context, |ui| {
        ui.set_width(380.0);
        ui.heading("Save your edits?");
        let name = document.source().display();
        ui.label(match (session.notices.problems.get(&Subject::File), document.is_file()) {
            (Some(problem), _) => format!("They cannot go into the file: {problem}."),
            (None, true) => format!("They go into {name}."),
            (None, false) => format!("They go into a new scene file that names {name}."),
        });
        ui.add_space(8.0);
        ui.horizontal(|ui| {
            let save =
                ui.add_enabled(document.trouble.is_none(), egui::Button::new("Save (Enter)").selected(true));
            commands.extend(save.clicked().then_some(Command::Save));
            commands.extend(
                (document.is_file() && ui.button("As a new file").clicked()).then_some(Command::SaveAsNew),
            );
            commands.extend(ui.button("Discard (D)").clicked().then_some(Command::LeaveUnsaved));
            if ui.button("Stay (Esc)").clicked() {
                session.leaving = None;
            }
        });
    });
}
