//! The overlay's look, and the small widgets that all its parts share.

use std::ops::RangeInclusive;

use egui::{Align, Align2, Color32, Context, Frame, Id, Layout, RichText, Slider, TextStyle, Ui, Vec2};

pub const ACCENT: Color32 = Color32::from_rgb(255, 184, 77);
pub const ALARM: Color32 = Color32::from_rgb(255, 122, 110);
pub const TEXT: Color32 = Color32::from_gray(228);
pub const FAINT: Color32 = Color32::from_rgb(158, 163, 173);
pub const WELL: Color32 = Color32::from_rgb(12, 13, 16);
/// Between the overlay's parts, and from them to the window's edge.
pub const MARGIN: f32 = 10.0;
const BACKDROP: Color32 = Color32::from_rgba_premultiplied(21, 23, 28, 240);
const LABEL_WIDTH: f32 = 108.0;

pub fn install(context: &Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        style.spacing.item_spacing = Vec2::new(6.0, 5.0);
        style.spacing.button_padding = Vec2::new(7.0, 3.0);
        style.spacing.interact_size = Vec2::new(52.0, 20.0);
        (style.spacing.slider_width, style.spacing.slider_rail_height) = (112.0, 4.0);
        (style.spacing.combo_width, style.spacing.combo_height) = (170.0, 420.0);
        style.spacing.tooltip_width = 300.0;
        style.spacing.scroll = egui::style::ScrollStyle::thin();
        style.interaction.selectable_labels = false;
        style.text_styles.insert(TextStyle::Small, egui::FontId::proportional(11.5));
        style.text_styles.insert(TextStyle::Monospace, egui::FontId::monospace(11.5));
        style.text_styles.insert(TextStyle::Heading, egui::FontId::proportional(16.0));
        let visuals = &mut style.visuals;
        (visuals.window_fill, visuals.extreme_bg_color) = (BACKDROP.to_opaque(), WELL);
        (visuals.weak_text_color, visuals.slider_trailing_fill) = (Some(FAINT), true);
        visuals.selection.bg_fill = Color32::from_rgb(128, 84, 24);
        visuals.selection.stroke.color = Color32::WHITE;
        let widgets = &mut visuals.widgets;
        (widgets.noninteractive.fg_stroke.color, widgets.inactive.fg_stroke.color) = (TEXT, TEXT);
        widgets.inactive.bg_fill = Color32::from_rgb(58, 62, 72);
        widgets.inactive.weak_bg_fill = Color32::from_rgb(44, 47, 56);
    });
}

pub fn card() -> Frame {
    Frame::new().fill(BACKDROP).corner_radius(7).inner_margin(9).stroke((1.0, Color32::from_white_alpha(18)))
}

/// A layer that hangs from a corner or an edge of `room`. Clicks go through it.
pub fn floating(name: &str, align: Align2, room: egui::Rect) -> egui::Area {
    let area = egui::Area::new(Id::new(name)).pivot(align).fixed_pos(align.pos_in_rect(&room));
    area.interactable(false).fade_in(false)
}

pub fn faint(text: impl Into<String>) -> RichText {
    RichText::new(text).color(FAINT)
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(6.0);
    ui.label(RichText::new(text.to_uppercase()).small().color(ACCENT).extra_letter_spacing(0.8));
}

/// A label in the left column with its help on hover, and widgets to its right.
pub fn row<T>(ui: &mut Ui, label: impl Into<RichText>, help: &str, widgets: impl FnOnce(&mut Ui) -> T) -> T {
    let row = ui.horizontal(|ui| {
        let size = Vec2::new(LABEL_WIDTH, ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_width(LABEL_WIDTH);
            let label = ui.add(egui::Label::new(label.into()).truncate());
            if !help.is_empty() {
                label.on_hover_text(help);
            }
        });
        widgets(ui)
    });
    row.inner
}

/// A slider that is logarithmic if its range is too wide to aim in otherwise. It changes no value by itself.
pub fn slider(value: &mut f64, range: RangeInclusive<f64>) -> Slider<'_> {
    let (least, most) = (*range.start(), *range.end());
    let is_wide = least >= 0.0 && most > 50.0 * if least > 0.0 { least } else { 1.0 };
    Slider::new(value, range)
        .logarithmic(is_wide)
        .smallest_positive(0.01)
        .clamping(egui::SliderClamping::Edits)
        .update_while_editing(false)
        .custom_formatter(|value, _| rounded(value))
}

/// The name of a key or a setting, as the panel shows it.
pub fn label(name: &str) -> String {
    let mut label = name.replace('_', " ").replace("ev100", "EV100").replace("color", "colour");
    label[..1].make_ascii_uppercase();
    label
}

/// With about four digits, and no zeros after the last that matters.
pub fn rounded(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { (3.0 - value.abs().log10().floor()).clamp(0.0, 6.0) };
    let text = format!("{value:.*}", decimals as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// A choice among a few, side by side. Returns the one that was clicked.
pub fn choice<T: PartialEq + Clone>(
    ui: &mut Ui,
    now: &T,
    all: &[T],
    name: impl Fn(&T) -> String,
) -> Option<T> {
    ui.spacing_mut().item_spacing.x = 2.0;
    ui.spacing_mut().button_padding.x = 5.0;
    let clicked = all.iter().filter(|one| ui.selectable_label(*one == now, name(one)).clicked());
    clicked.last().filter(|one| *one != now).cloned()
}
