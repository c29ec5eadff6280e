//! Charts as inline SVG.

use super::flight::Series;
use super::html::escape;

const WIDTH: f64 = 900.0;
const HEIGHT: f64 = 320.0;
/// The edges of the plot. The legend stands to its right.
const LEFT: f64 = 60.0;
const RIGHT: f64 = 720.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = 276.0;
/// Paul Tol's muted scheme, which colour-blind readers can tell apart.
pub const COLORS: [&str; 9] =
    ["#332288", "#cc6677", "#117733", "#ddcc77", "#88ccee", "#882255", "#44aa99", "#999933", "#bbbbbb"];

/// A line for each series, over the frames.
pub fn lines(series: &[Series]) -> String {
    let highest = series.iter().flat_map(|(_, ms)| ms).copied().fold(0.0, f64::max);
    let mut chart = Chart::over_frames("Time per frame", series, highest);
    for ((name, ms), color) in series.iter().zip(COLORS).rev() {
        let points = chart.steps(ms).join(" ");
        chart.svg +=
            &format!(r#"<polyline points="{points}" fill="none" stroke="{color}" stroke-width="1.5"/>"#);
        chart.legend.insert(0, (name.clone(), color));
    }
    chart.finish()
}

/// The series on top of each other, the first at the bottom.
pub fn stack(series: &[Series]) -> String {
    let mut tops = vec![0.0; series.first().map_or(0, |(_, ms)| ms.len())];
    let mut levels = vec![tops.clone()];
    for (_, ms) in series {
        tops.iter_mut().zip(ms).for_each(|(top, ms)| *top += ms);
        levels.push(tops.clone());
    }
    let mut chart = Chart::over_frames("Time per pass", series, tops.into_iter().fold(0.0, f64::max));
    for (((name, _), band), color) in series.iter().zip(levels.windows(2)).zip(COLORS) {
        let outline: Vec<_> =
            chart.steps(&band[1]).into_iter().chain(chart.steps(&band[0]).into_iter().rev()).collect();
        chart.svg += &format!(
            r#"<polygon points="{}" fill="{color}"><title>{}</title></polygon>"#,
            outline.join(" "),
            escape(name)
        );
        chart.legend.insert(0, (name.clone(), color));
    }
    chart.finish()
}

/// Named points of milliseconds and percent, joined in their order.
pub fn time_against_error(points: &[(&str, f64, f64)]) -> String {
    let (ms, percent) =
        points.iter().fold((0.0, 0.0), |most, point| (point.1.max(most.0), point.2.max(most.1)));
    let axes = (Axis::reaching(ms, 0.0), Axis::reaching(percent, 0.0));
    let mut chart = Chart::new("Time against error", axes, ("mean GPU time (ms)", "error (%)"));
    let places: Vec<_> = points.iter().map(|&(_, ms, percent)| chart.place(ms, percent)).collect();
    let line: Vec<_> = places.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    chart.svg += &format!(r##"<polyline points="{}" fill="none" stroke="#999"/>"##, line.join(" "));
    for ((name, ..), (x, y)) in points.iter().zip(places) {
        chart.svg += &format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="5" fill="{}"/>"#, COLORS[0]);
        chart.text((x + 8.0, y - 8.0), "start", name);
    }
    chart.finish()
}

/// Runs from 0 to `end`.
#[derive(Clone, Copy)]
struct Axis {
    end: f64,
    step: f64,
}

impl Axis {
    /// Has at most six steps of 1, 2 or 5 times a power of ten, and ends on one.
    fn reaching(highest: f64, least_step: f64) -> Self {
        let highest = if highest > 0.0 { highest } else { 1.0 };
        let rough = (highest / 6.0).max(least_step);
        let power = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(10.0 * power);
        Self { end: (highest / step).ceil() * step, step }
    }

    fn ticks(self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10()).ceil().max(0.0) as usize;
        (0..=(self.end / self.step + 1e-6) as u32)
            .map(move |tick| f64::from(tick) * self.step)
            .map(move |value| (value, format!("{value:.decimals$}")))
    }
}

struct Chart {
    svg: String,
    axes: (Axis, Axis),
    legend: Vec<(String, &'static str)>,
}

impl Chart {
    fn over_frames(title: &str, series: &[Series], highest_ms: f64) -> Self {
        let frames = series.first().map_or(1, |(_, ms)| ms.len()) as f64;
        let axes = (Axis { end: frames, ..Axis::reaching(frames, 1.0) }, Axis::reaching(highest_ms, 0.0));
        Self::new(title, axes, ("frame", "ms"))
    }

    fn new(title: &str, axes: (Axis, Axis), labels: (&str, &str)) -> Self {
        let svg = format!(
            r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}" font-family="sans-serif" font-size="13">"#
        );
        let mut chart = Self { svg, axes, legend: Vec::new() };
        for (value, label) in axes.1.ticks() {
            let (_, y) = chart.place(0.0, value);
            chart.svg += &format!(r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#ddd"/>"##);
            chart.text((LEFT - 8.0, y + 4.0), "end", &label);
        }
        for (value, label) in axes.0.ticks() {
            let (x, _) = chart.place(value, 0.0);
            chart.svg += &format!(r##"<path d="M{x:.1} {BOTTOM}v5" stroke="#999"/>"##);
            chart.text((x, BOTTOM + 19.0), "middle", &label);
        }
        chart.text(((LEFT + RIGHT) / 2.0, HEIGHT - 6.0), "middle", labels.0);
        chart.text((LEFT, TOP - 12.0), "middle", labels.1);
        chart
    }

    fn place(&self, x: f64, y: f64) -> (f64, f64) {
        (LEFT + (RIGHT - LEFT) * x / self.axes.0.end, BOTTOM + (TOP - BOTTOM) * y / self.axes.1.end)
    }

    /// The corners of a line that is level across each frame.
    fn steps(&self, values: &[f64]) -> Vec<String> {
        let corners =
            values.iter().enumerate().flat_map(|(frame, &y)| [frame, frame + 1].map(|x| (x as f64, y)));
        corners.map(|(x, y)| self.place(x, y)).map(|(x, y)| format!("{x:.1},{y:.1}")).collect()
    }

    fn text(&mut self, (x, y): (f64, f64), anchor: &str, text: &str) {
        self.svg += &format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#, escape(text));
    }

    fn finish(mut self) -> String {
        for (row, (name, color)) in std::mem::take(&mut self.legend).into_iter().enumerate() {
            let (x, y) = (RIGHT + 24.0, TOP + 20.0 * row as f64);
            self.svg += &format!(r#"<rect x="{x}" y="{y}" width="12" height="12" fill="{color}"/>"#);
            self.text((x + 18.0, y + 11.0), "start", &name);
        }
        self.svg + "</svg>\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_has_round_ticks_and_holds_its_highest_value() {
        let labels = |highest| Axis::reaching(highest, 0.0).ticks().map(|tick| tick.1).collect::<Vec<_>>();
        assert_eq!(labels(17.0), ["0", "5", "10", "15", "20"]);
        assert_eq!(labels(0.29), ["0.00", "0.05", "0.10", "0.15", "0.20", "0.25", "0.30"]);
        assert_eq!(labels(0.0).last().unwrap(), "1.0");
    }
}
