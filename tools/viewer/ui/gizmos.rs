//! Dots on the picture for lights, volumes and effects. A click selects one, and a drag moves it across the view.

use conelight::View;
use conelight::glam::{DVec3, Vec2, Vec3};
use egui::{Color32, Context, Id, LayerId, Pos2, Rect, Sense, Stroke};

use super::fields::{Entry, Place};
use super::{State, Tab, art, crowds, decals, lights, particles, style};
use crate::viewer::document::tables;
use crate::viewer::session::Session;

/// With more, only the nearest are shown.
const MAX_DOTS: usize = 24;
const NEAR_M: f32 = 0.05;
/// A dot that is further than this behind a surface is in another room, not in its lamp, and is drawn faintly.
const FITTING_M: f32 = 0.3;

pub struct Gizmo {
    pub place: Place,
    pub position: DVec3,
    pub color: Color32,
    /// Lines that are drawn while it is selected.
    pub outline: Vec<[DVec3; 2]>,
}

struct Projection {
    view: View,
    centre: Pos2,
    /// The points that one metre spans, one metre ahead.
    focal: f32,
}

impl Projection {
    /// Right, up and back from the eye.
    fn local(&self, point: DVec3) -> Vec3 {
        self.view.rotation.inverse() * (point - self.view.position.as_dvec3()).as_vec3()
    }

    fn on_screen(&self, local: Vec3) -> Pos2 {
        self.centre + egui::vec2(local.x, -local.y) * self.focal / -local.z
    }

    /// The part of a line that is in front of the eye.
    fn line(&self, ends: [DVec3; 2]) -> Option<[Pos2; 2]> {
        let [a, b] = ends.map(|end| self.local(end));
        let cut = |end: Vec3| if end.z > -NEAR_M { a.lerp(b, (-NEAR_M - a.z) / (b.z - a.z)) } else { end };
        (a.z.min(b.z) < -NEAR_M).then(|| [a, b].map(|end| self.on_screen(cut(end))))
    }
}

pub fn show(context: &Context, room: Rect, session: &Session, state: &mut State) {
    let document = &mut *session.project.document();
    let mut gizmos: Vec<_> = match state.tab {
        _ if session.player.view.orthographic_height_m.is_some() => return,
        Tab::Lights => {
            let lights = lights::list(document, &session.level.model_lights).into_iter();
            lights.filter(lights::Listed::has_place_in_world).map(of_light).collect()
        }
        Tab::Art => art::gizmos(document),
        Tab::Effects => [decals::gizmos, particles::gizmos, crowds::gizmos]
            .into_iter()
            .flat_map(|of| of(document))
            .collect(),
        _ => return,
    };
    // The parts of an effect mostly lie under its own dot.
    gizmos.retain(|gizmo| {
        !matches!(gizmo.place, Place::InEffect(..)) || state.selected.as_ref() == Some(&gizmo.place)
    });
    let (view, window) = (session.player.view, context.content_rect());
    let focal = window.height() / 2.0 / (view.fov_deg.to_radians() / 2.0).tan();
    let projection = Projection { view, centre: window.center(), focal };
    gizmos.sort_by_key(|gizmo| {
        (state.selected.as_ref() != Some(&gizmo.place), projection.local(gizmo.position).length().to_bits())
    });
    let painter = context.layer_painter(LayerId::background());
    for gizmo in gizmos.iter().filter(|gizmo| state.selected.as_ref() == Some(&gizmo.place)) {
        for line in gizmo.outline.iter().filter_map(|&ends| projection.line(ends)) {
            painter.line_segment(line, (1.5, style::ACCENT));
        }
    }
    let placed = gizmos.iter().map(|gizmo| (gizmo, projection.local(gizmo.position)));
    let seen = placed.filter(|(_, local)| local.z < -NEAR_M && room.contains(projection.on_screen(*local)));
    for (gizmo, local) in seen.take(MAX_DOTS) {
        let centre = projection.on_screen(local);
        let pixel = Vec2::new(centre.x, centre.y) * context.pixels_per_point();
        let surface = session.level.solids.pick(&view, pixel, session.window_size);
        let is_behind = surface.is_some_and(|surface| surface.distance_m + FITTING_M < local.length());
        let drag = dot(context, gizmo, centre, is_behind, &mut state.selected);
        if drag != egui::Vec2::ZERO {
            let shift = view.rotation * Vec3::new(drag.x, -drag.y, 0.0) * -local.z / focal;
            let mut position = gizmo.position + shift.as_dvec3();
            if let Place::InEffect(effect, ..) = gizmo.place {
                position =
                    particles::world_from_effect(document, effect).inverse().transform_point3(position);
            }
            Entry { document, place: gizmo.place.clone() }.set("position", tables::vector(position));
        }
    }
}

fn of_light(light: lights::Listed) -> Gizmo {
    let [red, green, blue] = (light.color / light.color.max_element().max(1e-6)).as_vec3().to_array();
    let beam = [light.position, light.position + light.direction.normalize_or_zero()];
    let outline = Vec::from_iter(light.is_aimed().then_some(beam));
    Gizmo {
        place: light.place,
        position: light.position,
        color: egui::Rgba::from_rgb(red, green, blue).into(),
        outline,
    }
}

/// Returns how far it has been dragged in this frame.
fn dot(
    context: &Context,
    gizmo: &Gizmo,
    centre: Pos2,
    is_behind: bool,
    selected: &mut Option<Place>,
) -> egui::Vec2 {
    const SIZE: f32 = 20.0;
    let area = egui::Area::new(Id::new(format!("{:?}", gizmo.place)))
        .fixed_pos(centre - egui::Vec2::splat(SIZE / 2.0));
    let shown = area.fade_in(false).show(context, |ui| {
        let (rect, response) = ui.allocate_exact_size([SIZE; 2].into(), Sense::click_and_drag());
        if response.clicked() || response.dragged() {
            *selected = Some(gizmo.place.clone());
        }
        let is_lit = response.hovered() || selected.as_ref() == Some(&gizmo.place);
        ui.set_opacity(if is_behind && !is_lit { 0.3 } else { 1.0 });
        let rim = if is_lit { style::ACCENT } else { Color32::from_white_alpha(150) };
        ui.painter().circle(rect.center(), 7.5, Color32::from_black_alpha(170), Stroke::new(1.5, rim));
        ui.painter().circle_filled(rect.center(), 4.0, gizmo.color);
        response.on_hover_cursor(egui::CursorIcon::Grab).drag_delta()
    });
    shown.inner
}
