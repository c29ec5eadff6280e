//! The Profile tab: frame times, the time of each pass, memory and counters.

use std::collections::VecDeque;

use conelight::{FrameProfile, Renderer};
use egui::{Align2, Color32, FontId, Rect, Sense, Ui, pos2, vec2};

use super::style::{self, ACCENT, FAINT, TEXT, heading};
use crate::viewer::session::Session;

const FRAMES_KEPT: usize = 240;
/// Figures are means over the frames of about this long, so that they can be read.
const MEAN_OVER_MS: f64 = 1000.0;
const DEVICE: Color32 = Color32::from_rgb(96, 176, 255);

type Series = (&'static str, Color32, fn(&FrameProfile) -> f64);

const SERIES: [Series; 4] = [
    ("frame", TEXT, |frame| frame.interval_ms),
    ("device", DEVICE, |frame| frame.passes.iter().map(|pass| pass.ms).sum()),
    ("GI", ACCENT, |frame| {
        frame.passes.iter().filter(|pass| pass.group() == "gi").fold(0.0, |sum, pass| sum + pass.ms)
    }),
    ("CPU", Color32::from_rgb(128, 216, 140), |frame| frame.cpu_ms),
];

#[derive(Default)]
pub struct History(VecDeque<FrameProfile>);

impl History {
    pub fn take_in(&mut self, renderer: &mut Renderer) {
        self.0.extend(renderer.take_profiles());
        self.0.drain(..self.0.len().saturating_sub(FRAMES_KEPT));
    }

    /// Newest first.
    fn recent(&self) -> impl Iterator<Item = &FrameProfile> {
        let mut age_ms = 0.0;
        self.0.iter().rev().take_while(move |frame| {
            age_ms += frame.interval_ms;
            age_ms - frame.interval_ms < MEAN_OVER_MS
        })
    }

    fn mean(&self, value: impl Fn(&FrameProfile) -> f64) -> f64 {
        self.recent().fold(0.0, |sum, frame| sum + value(frame)) / self.recent().count().max(1) as f64
    }

    pub fn frame_ms(&self) -> f64 {
        self.mean(|frame| frame.interval_ms)
    }

    /// Each group's passes with their mean times, in the order of the frame.
    fn groups(&self) -> Vec<(&'static str, Vec<(&'static str, f64)>)> {
        fn slot<'a, T: Default>(list: &'a mut Vec<(&'static str, T)>, name: &'static str) -> &'a mut T {
            let index = list.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
                list.push((name, T::default()));
                list.len() - 1
            });
            &mut list[index].1
        }
        let (mut groups, frames) = (Vec::new(), self.recent().count() as f64);
        // Over all that are kept, so that a pass that runs now and then keeps its line.
        for pass in self.0.iter().flat_map(|frame| &frame.passes) {
            slot(slot(&mut groups, pass.group()), pass.name);
        }
        for pass in self.recent().flat_map(|frame| &frame.passes) {
            *slot::<f64>(slot(&mut groups, pass.group()), pass.name) += pass.ms / frames;
        }
        groups
    }
}

pub fn show(ui: &mut Ui, session: &Session, history: &History) {
    let size = session.shot(session.output).size;
    heading(ui, &format!("Frame times in ms, at {}×{}", size.x, size.y));
    graph(ui, history);
    ui.horizontal(|ui| {
        for (name, color, value) in SERIES {
            ui.colored_label(color, format!("{name} {:.1}", history.mean(value)));
            ui.add_space(4.0);
        }
    });

    heading(ui, "Passes in ms");
    let groups = history.groups();
    let total = |passes: &[(&str, f64)]| passes.iter().map(|(_, ms)| ms).sum::<f64>();
    let longest_ms = groups.iter().map(|(_, passes)| total(passes)).fold(1e-6, f64::max);
    ui.spacing_mut().item_spacing.y = 1.0;
    for (group, passes) in &groups {
        let color = if *group == "gi" { ACCENT } else { DEVICE };
        line(ui, group, TEXT, format!("{:.2}", total(passes)), Some((total(passes) / longest_ms, color)));
        for (name, ms) in passes.iter().filter(|_| passes.len() > 1) {
            let name = format!("    {}", name.split_once('/').map_or(*name, |(_, rest)| rest));
            line(ui, &name, FAINT, format!("{ms:.2}"), Some((ms / longest_ms, color.gamma_multiply(0.5))));
        }
    }

    heading(ui, "Device memory in MiB");
    let memory = session.screen.renderer.memory();
    for (name, bytes, color) in [("all", memory.total_bytes, DEVICE), ("GI", memory.gi_bytes, ACCENT)] {
        let share = bytes as f64 / memory.total_bytes.max(1) as f64;
        line(ui, name, TEXT, format!("{:.1}", bytes as f64 / f64::from(1 << 20)), Some((share, color)));
    }

    heading(ui, "Last frame");
    let counters = history.0.back().map(|frame| serde_json::json!(frame.counters)).unwrap_or_default();
    for (name, count) in counters.as_object().into_iter().flatten() {
        line(ui, &name.replace('_', " "), FAINT, count.to_string(), None);
    }
}

fn graph(ui: &mut Ui, History(frames): &History) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 96.0), Sense::hover());
    let painter = ui.painter_at(rect);
    painter.rect_filled(rect, 4, style::WELL);
    // One stall should not flatten the rest, so the scale fits all but the slowest frames.
    let mut times: Vec<_> = frames.iter().map(|frame| frame.interval_ms).collect();
    times.sort_by(f64::total_cmp);
    let usual_ms = times.get(times.len() * 9 / 10).copied().unwrap_or(1.0).max(1.0) * 1.3;
    let decade = 10_f64.powf(usual_ms.log10().floor());
    let top_ms = [2.0, 4.0, 10.0]
        .map(|step| step * decade)
        .into_iter()
        .find(|&top| top >= usual_ms)
        .unwrap_or(usual_ms);
    let y = |ms: f64| rect.bottom() - rect.height() * (ms / top_ms) as f32;
    for ms in [top_ms, top_ms / 2.0] {
        painter.hline(rect.x_range(), y(ms), (1.0, Color32::from_white_alpha(14)));
        let corner = pos2(rect.left() + 4.0, y(ms) + 2.0);
        painter.text(corner, Align2::LEFT_TOP, style::rounded(ms), FontId::monospace(10.0), FAINT);
    }
    for (_, color, value) in SERIES.into_iter().rev() {
        let x = |age: usize| rect.right() - rect.width() * age as f32 / (FRAMES_KEPT - 1) as f32;
        let points = frames.iter().rev().enumerate().map(|(age, frame)| pos2(x(age), y(value(frame))));
        painter.line(points.collect(), (1.2, color));
    }
}

/// A name, a figure at the right, and between them a bar that is a share of its full length.
fn line(ui: &mut Ui, name: &str, color: Color32, figure: String, bar: Option<(f64, Color32)>) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width() - 4.0, 15.0), Sense::hover());
    ui.painter().text(rect.left_center(), Align2::LEFT_CENTER, name, FontId::proportional(12.5), color);
    ui.painter().text(rect.right_center(), Align2::RIGHT_CENTER, figure, FontId::monospace(11.5), color);
    if let Some((share, color)) = bar {
        let size = vec2((rect.width() - 190.0) * share as f32, 7.0);
        ui.painter().rect_filled(Rect::from_min_size(rect.left_center() + vec2(130.0, -3.5), size), 2, color);
    }
}
