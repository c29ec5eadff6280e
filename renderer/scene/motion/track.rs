//! Values that pass through keys, by glTF's rules.

use std::sync::Arc;

use glam::{DQuat, DVec3, DVec4};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interpolation {
    Step,
    Linear,
    /// A Hermite spline. Each key holds the slope that arrives, the value, and the slope that leaves.
    Cubic,
}

/// Numbers that pass through keys in time. It holds its first value before the first key, and its last after the last.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// At least one, and never decreasing.
    pub(crate) times_s: Arc<[f32]>,
    /// The same number for each key.
    pub(crate) values: Arc<[f32]>,
    pub(crate) interpolation: Interpolation,
    /// After this it starts again. With 0 it never does.
    pub(crate) period_s: f32,
}

/// The way from one key to the next, and how far along it a time is.
#[derive(Clone, Copy)]
struct Span {
    from: usize,
    to: usize,
    share: f64,
}

impl Track {
    /// Straight lines through keys of a time and a value. They start again after `period_s`, unless it is 0.
    pub fn linear<const N: usize>(keys: &[(f32, [f32; N])], period_s: f32) -> Self {
        Self {
            times_s: keys.iter().map(|key| key.0).collect(),
            values: keys.iter().flat_map(|key| key.1).collect(),
            interpolation: Interpolation::Linear,
            period_s,
        }
    }

    /// The same, but it starts and stops gently at each key.
    pub fn eased(keys: &[(f32, f32)], period_s: f32) -> Self {
        let rows = Vec::from_iter(keys.iter().map(|&(time_s, value)| (time_s, [0.0, value, 0.0])));
        Self { interpolation: Interpolation::Cubic, ..Self::linear(&rows, period_s) }
    }

    /// One number that stays.
    pub fn constant(value: f32) -> Self {
        Self::linear(&[(0.0, [value])], 0.0)
    }

    pub(crate) fn has_keys_of(&self, width: usize) -> bool {
        !self.times_s.is_empty() && self.width() == width
    }

    /// The time after which it has nothing new to show.
    pub(crate) fn duration_s(&self) -> f32 {
        if self.period_s > 0.0 { self.period_s } else { self.times_s[self.times_s.len() - 1] }
    }

    pub(crate) fn numbers(&self, time_s: f32) -> impl Iterator<Item = f32> {
        let span = self.span(time_s);
        (0..self.width()).map(move |lane| self.blend(span, lane) as f32)
    }

    /// Its value as a position. Panics unless its keys have three numbers.
    pub fn vector(&self, time_s: f32) -> DVec3 {
        let span = self.span(time_s);
        DVec3::from([0, 1, 2].map(|lane| self.blend(span, lane)))
    }

    /// Its value as a quaternion. Panics unless its keys have four numbers.
    pub fn rotation(&self, time_s: f32) -> DQuat {
        let span = self.span(time_s);
        let unit = |span| {
            let xyzw = DVec4::from([0, 1, 2, 3].map(|lane| self.blend(span, lane)));
            DQuat::from_vec4(xyzw.normalize_or(DVec4::W))
        };
        if self.interpolation != Interpolation::Linear {
            return unit(span);
        }
        let [from, to] = [span.from, span.to].map(|key| unit(Span { from: key, to: key, share: 0.0 }));
        // Rounding must not stir what rests.
        if from == to || from == -to { from } else { from.slerp(to, span.share).normalize() }
    }

    fn width(&self) -> usize {
        self.values.len()
            / self.times_s.len()
            / if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }

    fn span(&self, time_s: f32) -> Span {
        let time_s = looped(time_s, self.period_s);
        let next = self.times_s.partition_point(|&key_s| key_s <= time_s);
        let from = next.saturating_sub(1);
        if next == 0 || next == self.times_s.len() || self.interpolation == Interpolation::Step {
            return Span { from, to: from, share: 0.0 };
        }
        let [start_s, end_s] = [from, next].map(|key| f64::from(self.times_s[key]));
        Span { from, to: next, share: (f64::from(time_s) - start_s) / (end_s - start_s) }
    }

    /// Both forms add a change to the first value, so that between equal keys it stays exactly that.
    fn blend(&self, Span { from, to, share: t }: Span, lane: usize) -> f64 {
        let width = self.width();
        let row = |row: usize| f64::from(self.values[row * width + lane]);
        if self.interpolation != Interpolation::Cubic {
            return row(from) + (row(to) - row(from)) * t;
        }
        let length_s = f64::from(self.times_s[to]) - f64::from(self.times_s[from]);
        let (start, leaving, arriving, end) =
            (row(3 * from + 1), row(3 * from + 2), row(3 * to), row(3 * to + 1));
        start
            + (end - start) * t * t * (3.0 - 2.0 * t)
            + length_s * t * (t - 1.0) * (leaving * (t - 1.0) + arriving * t)
    }
}

/// The time within a loop. With a period of 0 there is no loop.
pub fn looped(time_s: f32, period_s: f32) -> f32 {
    if period_s > 0.0 { time_s.rem_euclid(period_s) } else { time_s }
}
