//! The fields and the outline of one emitter. The defaults are the scene file's.

use conelight::glam::DVec3;
use egui::Ui;

use super::curves;
use crate::viewer::ui::fields::{Entry, field};
use crate::viewer::ui::{art, style};

pub fn summary(entry: &Entry) -> String {
    let count =
        |key, unit| entry.number(key).filter(|&count| count > 0.0).map(|count| style::rounded(count) + unit);
    Vec::from_iter(count("burst", " at once").into_iter().chain(count("rate", " a second"))).join(" · ")
}

fn extent_m(entry: &Entry) -> [f64; 3] {
    entry.numbers("extent").unwrap_or([entry.number("extent").unwrap_or(0.0); 3])
}

pub fn fields(ui: &mut Ui, entry: &mut Entry) {
    entry.metres(ui, field("position", "Position, m", "Or drag its dot in the picture"), [0.0; 3], -1e7);
    entry.choice(ui, field("shape", "Shape", "What particles are born in"), &["sphere", "box", "cylinder"]);
    entry.drags(ui, field("extent", "Extent, m", "The shape's widths"), extent_m(entry), 0.01, 0.0..=1e4);
    entry.degrees(ui, field("rotation", "Rotation, °", "Of the shape, about X, Y and Z"));
    entry.slider(ui, field("rate", "Rate, 1/s", "Particles a second"), 0.0, 0.0..=1e4);
    entry.count(ui, field("burst", "Burst", "Particles at each start"), 0.0, 0.0..=1e4);
    entry.start(ui);
    entry.optional(ui, field("duration", "Duration, s", "Otherwise the stream never ends"), 1.0, 0.01..=60.0);
    entry.optional(ui, field("repeat", "Repeat, s", "It starts again after this long"), 4.0, 0.1..=60.0);
    entry.span(ui, field("life", "Life, s", "The least and the most"), [1.0; 2], 0.01..=3600.0);
    ui.separator();
    motion(ui, entry);
    ui.separator();
    look(ui, entry);
}

fn motion(ui: &mut Ui, entry: &mut Entry) {
    let direction = field("direction", "Direction", "Its length does not matter");
    entry.drags(ui, direction, [0.0, 1.0, 0.0], 0.01, -1.0..=1.0);
    entry.slider(ui, field("spread", "Spread, °", "The widest angle from the direction"), 0.0, 0.0..=180.0);
    entry.span(ui, field("speed", "Speed, m/s", "The least and the most"), [0.0; 2], 0.0..=1e4);
    entry.slider(
        ui,
        field("gravity", "Gravity, m/s²", "9.8 for a stone; smoke has less than 0"),
        0.0,
        -10.0..=20.0,
    );
    entry.slider(ui, field("drag", "Drag, 1/s", "How fast it takes on the wind's speed"), 0.0, 0.0..=10.0);
    entry.drags(ui, field("wind", "Wind, m/s", "It acts through the drag"), [0.0; 3], 0.01, -100.0..=100.0);
    entry.slider(ui, field("swirl", "Swirl, m", "How far it may wander from its path"), 0.0, 0.0..=5.0);
    entry.slider(ui, field("swirl_rate", "Swirl rate, 1/s", "How often it turns back"), 0.3, 0.0..=5.0);
}

fn look(ui: &mut Ui, entry: &mut Entry) {
    const OVER_LIFE: &str = "From birth at the left to death at the right";
    entry.span(ui, field("size", "Size, m", "The least and the most"), [0.1; 2], 0.0..=1e4);
    curves::numbers(ui, entry, field("growth", "Growth", OVER_LIFE), 1000.0);
    curves::numbers(ui, entry, field("opacity", "Opacity", OVER_LIFE), 1.0);
    let unset = if entry.get("emission").is_some() { [0.0; 3] } else { [1.0; 3] };
    curves::colors(ui, entry, field("color", "Colour", OVER_LIFE), unset);
    curves::glows(ui, entry, field("emission", "Glow, cd/m²", OVER_LIFE));
    entry.span(ui, field("brightness", "Brightness", "Multiplies colour and glow"), [1.0; 2], 0.0..=1.0);
    entry.toggle(ui, field("additive", "Additive", "It hides nothing"), false);
    entry.choice(ui, field("look", "Look", "Without a texture"), &["puff", "dot"]);
    entry.line(ui, field("texture", "Texture", "A picture's file, beside the scene's"));
    entry.span(ui, field("spin", "Spin, °/s", "The least and the most"), [0.0; 2], -3600.0..=3600.0);
    let softness =
        field("softness", "Softness, m", "It fades out before surfaces; otherwise over its radius");
    entry.optional(ui, softness, 0.1, 0.0..=5.0);
    entry.slider(ui, field("trail", "Trail, s", "Draws it as a ribbon along its way"), 0.0, 0.0..=3.0);
    if entry.number("trail").is_some_and(|trail_s| trail_s > 0.0) {
        entry.count(ui, field("segments", "Segments", "Of each ribbon"), 8.0, 1.0..=32.0);
    }
}

/// The box around its shape and the cone of its directions, from its position.
pub fn outline(entry: &Entry) -> Vec<[DVec3; 2]> {
    const CONE_M: f64 = 0.5;
    const CONE_LINES: u8 = 8;
    let direction = entry.vector("direction").unwrap_or_default().normalize_or(DVec3::Y);
    let ((right, up), spread) =
        (direction.any_orthonormal_pair(), entry.number("spread").unwrap_or(0.0).to_radians());
    let cone = (0..CONE_LINES).map(|line| {
        let (sin, cos) = (std::f64::consts::TAU * f64::from(line) / f64::from(CONE_LINES)).sin_cos();
        [DVec3::ZERO, (direction * spread.cos() + (right * cos + up * sin) * spread.sin()) * CONE_M]
    });
    let edges = art::edges(extent_m(entry).into()).into_iter();
    edges.map(|line| line.map(|point| entry.rotation() * point)).chain(cone).collect()
}
