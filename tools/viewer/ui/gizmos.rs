//! Dots on the picture for lights, volumes and effects. A click selects one, and a drag moves it across the view.

use conelight::View;
use conelight::glam::{DVec3, Vec2, Vec3};
use egui::{Color32, Context, Id, LayerId, Pos2, Rect, Sense, Stroke};
use serde_json::Value;

use super::{State, Tab, entries, lights, outlines, style};
use crate::viewer::document::{Entry, Place, tables};
use crate::viewer::session::Session;

/// With more, only the nearest are shown.
const MAX_DOTS: usize = 24;
const NEAR_M: f32 = 0.05;
/// A dot that is further than this behind a surface is in another room, not in its lamp, and is drawn faintly.
const FITTING_M: f32 = 0.3;

struct Gizmo {
    place: Place,
    position: DVec3,
    color: Color32,
}

pub struct Projection {
    view: View,
    centre: Pos2,
    /// The points that one metre spans, one metre ahead.
    focal: f32,
}

impl Projection {
    pub fn new(view: View, window: Rect) -> Self {
        Self {
            view,
            centre: window.center(),
            focal: window.height() / 2.0 / (view.fov_deg.to_radians() / 2.0).tan(),
        }
    }

    /// Where a point shows, if it is in front of an eye with perspective.
    pub fn point(&self, point: DVec3) -> Option<Pos2> {
        let local = self.local(point);
        (local.z < -NEAR_M && self.view.orthographic_height_m.is_none()).then(|| self.on_screen(local))
    }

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
    let kinds = match state.tab {
        _ if session.player.view.orthographic_height_m.is_some() => return,
        Tab::Lights => vec!["light"],
        Tab::Art => vec!["volume"],
        Tab::Effects => entries::effect_kinds(),
        _ => return,
    };
    let own = kinds.iter().flat_map(|kind| Place::all(document, None, kind));
    // The parts of an effect mostly lie under its own dot, so only one that is selected gets another.
    let part = state
        .selected
        .clone()
        .filter(|it| it.parent.as_ref().is_some_and(|parent| kinds.contains(&parent.kind)));
    let mut places = Vec::from_iter(own.chain(part).map(|place| (place, Value::Null)));
    places.extend(lights::of_models(session).filter(|_| state.tab == Tab::Lights));
    let projection = Projection::new(session.player.view, context.content_rect());
    let Projection { view, focal, .. } = projection;
    let (mut gizmos, painter) = (Vec::new(), context.layer_painter(LayerId::background()));
    for (place, inherited) in places {
        let mut entry = Entry { document, place, inherited };
        if !entries::is_in_world(&entry) {
            continue;
        }
        let (world_from_parent, own) = (entry.world_from_parent(), entry.get::<DVec3>("position"));
        let placed = |point: DVec3| world_from_parent.transform_point3(own + point);
        if state.selected.as_ref() == Some(&entry.place) {
            for line in
                outlines::of(&mut entry).into_iter().filter_map(|ends| projection.line(ends.map(placed)))
            {
                painter.line_segment(line, (1.5, style::ACCENT));
            }
        }
        let tint = entry.get::<Vec3>("color");
        let [red, green, blue] = (tint / tint.max_element().max(1e-6)).into();
        let color = if state.tab == Tab::Lights {
            egui::Rgba::from_rgb(red, green, blue).into()
        } else {
            style::ACCENT
        };
        gizmos.push(Gizmo { position: placed(DVec3::ZERO), color, place: entry.place });
    }
    gizmos.sort_by_key(|gizmo| {
        (state.selected.as_ref() != Some(&gizmo.place), projection.local(gizmo.position).length().to_bits())
    });
    let placed = gizmos.iter().map(|gizmo| (gizmo, projection.local(gizmo.position)));
    let seen = placed.filter(|(_, local)| local.z < -NEAR_M && room.contains(projection.on_screen(*local)));
    for (gizmo, local) in seen.take(MAX_DOTS) {
        let centre = projection.on_screen(local);
        let pixel = Vec2::new(centre.x, centre.y) * context.pixels_per_point();
        let surface = session.player.pick(&session.level.query, pixel, session.window_size);
        let is_behind = surface.is_some_and(|surface| surface.distance_m + FITTING_M < local.length());
        let drag = dot(context, gizmo, centre, is_behind, &mut state.selected);
        if drag != egui::Vec2::ZERO {
            let shift = view.rotation * Vec3::new(drag.x, -drag.y, 0.0) * -local.z / focal;
            let mut entry = document.entry(&gizmo.place);
            let position =
                entry.world_from_parent().inverse().transform_point3(gizmo.position + shift.as_dvec3());
            entry.set("position", tables::rounded(position));
        }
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
    let area = egui::Area::new(Id::new(&gizmo.place)).fixed_pos(centre - egui::Vec2::splat(SIZE / 2.0));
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
