//! Our picture beside another: the split view, and the path tracer's card.

use conelight::{Choice, Picture};
use egui::{
    Align2, Color32, ColorImage, Context, Id, LayerId, Rect, Sense, TextureHandle, TextureId, pos2, vec2,
};

use super::style;
use crate::viewer::session::Session;
use crate::viewer::session::overrides::value_of;
use crate::viewer::session::screen::{SPLIT_TEXTURE, SplitSetting};

pub struct State {
    /// The share of the window's width that is left of the divider.
    divider: f32,
    sheet: Option<TextureHandle>,
}

impl Default for State {
    fn default() -> Self {
        Self { divider: 0.5, sheet: None }
    }
}

pub fn show(context: &Context, room: Rect, session: &mut Session, state: &mut State) {
    if let Some(split_setting) = session.screen.split_setting() {
        split(context, session, split_setting, &mut state.divider);
    }
    match session.truth.as_mut().map(|truth| truth.update()) {
        Some(Ok(Some((samples, comparison)))) => {
            crate::console::note(format!(
                "error {:.1}% at {samples} paths a pixel",
                100.0 * comparison.error
            ));
            state.sheet =
                Some(context.load_texture("sheet", thumbnail(&comparison.sheet), Default::default()));
        }
        Some(Err(error)) => {
            session.truth = None;
            session.notices.warn(error);
        }
        _ => {}
    }
    if session.truth.as_ref().is_none_or(|truth| truth.best.is_none()) {
        state.sheet = None;
    }
    traced(context, room, session, state.sheet.as_ref());
}

fn split(context: &Context, session: &Session, (key, value): SplitSetting, divider: &mut f32) {
    let (window, painter) = (context.content_rect(), context.layer_painter(LayerId::background()));
    let x = window.width() * *divider;
    let right_side = Rect::from_min_max(pos2(*divider, 0.0), pos2(1.0, 1.0));
    painter.image(TextureId::User(SPLIT_TEXTURE), window.with_min_x(x), right_side, Color32::WHITE);
    painter.vline(x, window.y_range(), (1.5, Color32::WHITE));
    let handle = egui::Area::new(Id::new("divider")).pivot(Align2::CENTER_CENTER).constrain(false);
    handle.fixed_pos([x, window.height() * 0.25]).fade_in(false).show(context, |ui| {
        let (rect, response) = ui.allocate_exact_size(vec2(170.0, 26.0), Sense::drag());
        ui.painter().add(style::card().paint(rect.shrink(10.0)));
        let own = value_of(&session.screen.settings, key);
        for (text, align, side) in [
            (&*own, Align2::RIGHT_CENTER, -12.0),
            ("⬌", Align2::CENTER_CENTER, 0.0),
            (value, Align2::LEFT_CENTER, 12.0),
        ] {
            ui.painter().text(
                rect.center() + vec2(side, 0.0),
                align,
                text,
                egui::FontId::proportional(13.0),
                style::TEXT,
            );
        }
        let drag = response.on_hover_cursor(egui::CursorIcon::ResizeHorizontal).drag_delta();
        *divider = (*divider + drag.x / window.width()).clamp(0.02, 0.98);
    });
}

/// The picture in sRGB, halved until it fits a texture.
fn thumbnail(picture: &Picture) -> ColorImage {
    let block = picture.size().max_element().div_ceil(super::MAX_TEXTURE_SIDE as u32 / 2);
    let size = (picture.size() / block).max(conelight::glam::UVec2::ONE);
    let texel = |x: u32, y: u32| {
        let last = picture.size() - 1;
        let pixels = (0..block * block).map(|index| {
            picture.at((x * block + index % block).min(last.x), (y * block + index / block).min(last.y))
        });
        let mean = pixels.sum::<conelight::glam::Vec3>() / (block * block) as f32;
        Color32::from(egui::Rgba::from_rgb(mean.x, mean.y, mean.z))
    };
    let texels = (0..size.element_product()).map(|index| texel(index % size.x, index / size.x));
    ColorImage::new([size.x as usize, size.y as usize], texels.collect())
}

fn traced(context: &Context, room: Rect, session: &mut Session, sheet: Option<&TextureHandle>) {
    let Some(truth) = &session.truth else { return };
    let mut is_closed = false;
    style::floating("traced", Align2::CENTER_CENTER, room).interactable(true).show(context, |ui| {
        style::card().show(ui, |ui| {
            let width = (room.width() - style::card().total_margin().sum().x).max(1.0);
            ui.set_width(width);
            ui.horizontal(|ui| {
                is_closed = ui.button("Close").on_hover_text("P").clicked();
                if let Some((_, comparison)) = &truth.best {
                    ui.heading(format!("Error {:.1}%", 100.0 * comparison.error));
                    let (output, energy, flip) =
                        (truth.output.name(), comparison.energy_ratio, comparison.flip);
                    ui.label(style::faint(format!(
                        "in {output} · energy ratio {energy:.3} · FLIP {flip:.3}"
                    )));
                }
                if let Some((samples, share)) = truth.progress() {
                    ui.add(
                        egui::ProgressBar::new(share)
                            .desired_width(190.0)
                            .text(format!("tracing {samples} paths a pixel")),
                    );
                }
            });
            if let Some((sheet, (samples, _))) = sheet.zip(truth.best.as_ref()) {
                ui.image((sheet.id(), sheet.size_vec2() * width / sheet.size_vec2().x));
                let captions = [
                    "Ours".into(),
                    format!("Path traced, {samples} paths a pixel"),
                    "Error, with the tracer's noise; white at 50%".into(),
                ];
                ui.columns(3, |columns| {
                    for (column, caption) in columns.iter_mut().zip(captions) {
                        column.vertical_centered(|ui| ui.label(style::faint(caption)));
                    }
                });
            }
        });
    });
    if is_closed {
        session.truth = None;
    }
}
