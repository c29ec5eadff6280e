//! A lamp's profile as a polar diagram.

use conelight::Profile;
use conelight::glam::Vec3;
use egui::{Sense, Shape, Stroke, Ui, vec2};

use super::style;

const RADIUS: f32 = 60.0;

/// The lamp's axis points down. The bright curve is in its first plane, and the faint one across that.
pub fn show(ui: &mut Ui, profile: &Profile) {
    let (response, painter) =
        ui.allocate_painter(vec2(ui.available_width(), 2.0 * RADIUS + 4.0), Sense::hover());
    let centre = response.rect.center();
    for share in [0.5, 1.0] {
        painter.circle_stroke(centre, RADIUS * share, Stroke::new(1.0_f32, style::FAINT.gamma_multiply(0.3)));
    }
    for (across, color) in [(Vec3::NEG_Y, style::FAINT), (Vec3::X, style::ACCENT)] {
        let point = |degrees: u16| {
            let (sin, cos) = f32::from(degrees).to_radians().sin_cos();
            centre + vec2(sin, cos) * (RADIUS * profile.share(across * sin + Vec3::Z * cos))
        };
        painter.add(Shape::line((0..=360).map(point).collect(), Stroke::new(1.5_f32, color)));
    }
    response.on_hover_text(format!("The file's strongest direction has {:.0} cd", profile.peak_candela()));
}
