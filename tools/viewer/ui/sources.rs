//! The card that says where a surface's light comes from, and rings on that surface and on the openings.

use egui::{Align2, Color32, Context, FontId, LayerId, Rect, RichText};

use super::gizmos::Projection;
use super::style::{ACCENT, card, faint, floating};
use crate::viewer::session::Session;
use crate::viewer::session::metering::{listed_openings, lux_text, sections};

pub fn show(context: &Context, room: Rect, session: &mut Session) {
    let Some((surface, answer)) = &session.metering.asked else { return };
    let painter = context.layer_painter(LayerId::background());
    let projection = Projection::new(session.player.view, context.content_rect());
    let ring = |position, radius: f32, color: Color32, label: String| {
        let Some(centre) = projection.point(position) else { return };
        painter.circle(centre, radius, Color32::from_black_alpha(170), (2.0, color));
        painter.text(centre, Align2::CENTER_CENTER, label, FontId::proportional(11.0), color);
    };
    ring(surface.position, 4.0, Color32::WHITE, String::new());
    for light in answer.iter() {
        for (position, lux) in listed_openings(light) {
            ring(*position, 16.0, ACCENT, format!("{:.0}%", 100.0 * lux / light.lux));
        }
    }
    let mut is_closed = false;
    floating("sources", Align2::RIGHT_TOP, room).interactable(true).show(context, |ui| {
        card().show(ui, |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            ui.horizontal(|ui| {
                is_closed = ui.small_button("Close").clicked();
                match answer {
                    Some(light) => {
                        ui.label(RichText::new(format!("{} lx", lux_text(light.lux))).color(ACCENT))
                    }
                    None => ui.spinner(),
                };
                ui.label(faint("path traced"));
            });
            (ui.spacing_mut().item_spacing.y, ui.spacing_mut().interact_size.y) = (1.0, 15.0);
            for (title, rows) in answer.iter().flat_map(sections) {
                ui.add_space(3.0);
                ui.label(faint(title).small());
                for (name, share) in rows {
                    ui.horizontal(|ui| (ui.monospace(format!("{:3.0}%", 100.0 * share)), ui.label(name)));
                }
            }
        });
    });
    if is_closed {
        session.metering.asked = None;
    }
}
