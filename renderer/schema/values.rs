//! The kinds of value that a setting or a key can have.

use std::fmt;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::Key;
use crate::error::unknown;

/// The values that a setting or a key may take. An editor picks its widget by them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Values {
    /// On or off.
    Switch,
    /// One of these names.
    Choice(&'static [&'static str]),
    /// Any number of a range.
    Number(RangeInclusive<f64>),
    /// The multiples of a step.
    Whole(RangeInclusive<u32>, u32),
    /// The least and the most of something, within a range. One number is both.
    Span(RangeInclusive<f64>),
    /// Numbers of a kind, the counts that there may be, and their form in words. One stands for all, and the
    /// default fills up any other short list.
    Numbers(&'static Values, &'static [usize], &'static str),
    /// A vector of any length but 0.
    Direction,
    /// Linear red, green and blue, each from 0 to this.
    Color(f64),
    /// Any text, such as a path.
    Text,
    /// Text that is not empty.
    Name,
    /// The name of something in a model, or its number if it has none.
    NameOrNumber,
    /// A day, as in 2026-06-21.
    Date,
    /// One of these, or `auto`.
    OrAuto(&'static Values),
    /// One of these, or on or off.
    OrSwitch(&'static Values),
    /// From one to so many evenly spaced keys.
    Curve(&'static Values, usize),
    /// Up to so many. One may stand without its brackets.
    List(&'static Values, usize),
    /// A table of these keys.
    Table(fn() -> &'static [Key]),
    /// A table of [`Settings`](crate::Settings).
    Settings,
}

/// Those that many declarations share.
pub mod usual {
    use super::Values::{self, Color, Number, Numbers, Whole};

    /// Beyond the radius of the Earth, so that georeferenced models fit.
    pub const MAX_COORDINATE_M: f64 = 1e7;
    /// In candela, lux or cd/m². The sun's disc has 1.6e9 cd/m², and squares of this still fit an `f32`.
    pub const MAX_INTENSITY: f64 = 1e12;
    /// An `f32` still tells frames apart after a day.
    pub const MAX_TIME_S: f64 = 86_400.0;

    pub const THREE: &str = "three numbers, as in [1, 2, 3]";
    pub const COORDINATE: Values = Number(-MAX_COORDINATE_M..=MAX_COORDINATE_M);
    pub const POINT: Values = Numbers(&COORDINATE, &[3], THREE);
    pub const ANGLE: Values = Number(-3600.0..=3600.0);
    pub const ROTATION: Values = Numbers(&ANGLE, &[3], THREE);
    pub const SHARE: Values = Number(0.0..=1.0);
    pub const GAIN: Values = Number(0.0..=100.0);
    pub const INTENSITY: Values = Number(0.0..=MAX_INTENSITY);
    pub const RADIANCE: Values = Color(MAX_INTENSITY);
    pub const TIME: Values = Number(0.0..=MAX_TIME_S);
    pub const PERIOD: Values = Number(0.001..=MAX_TIME_S);
    pub const SEED: Values = Whole(0..=u32::MAX, 1);
}

impl Values {
    /// Reads a setting as it is typed on a command line.
    pub(crate) fn parse(&self, text: &str) -> Result<Value, String> {
        let refusal = |kind| format!("`{text}` is not {kind} from {self}");
        match *self {
            Self::Switch => match &*text.to_lowercase() {
                "true" | "on" | "yes" | "1" => Ok(true.into()),
                "false" | "off" | "no" | "0" => Ok(false.into()),
                _ => Err(format!("`{text}` is neither true nor false")),
            },
            Self::Choice(names) => match names.iter().find(|name| name.eq_ignore_ascii_case(text)) {
                Some(&name) => Ok(name.into()),
                None => Err(unknown("value", text, names.iter().copied())),
            },
            Self::Number(ref range) => {
                let number = text.parse().ok().filter(|number: &f64| range.contains(number));
                number.map(Value::from).ok_or_else(|| refusal("a number"))
            }
            Self::Whole(ref range, step) => {
                let number =
                    text.parse().ok().filter(|it: &u32| range.contains(it) && it.is_multiple_of(step));
                number.map(Value::from).ok_or_else(|| refusal("a whole number"))
            }
            Self::OrAuto(_) if text.eq_ignore_ascii_case("auto") => Ok(Value::Null),
            Self::OrAuto(other) => other.parse(text).map_err(|cause| format!("{cause}, or `auto`")),
            Self::Color(max) => {
                let channel = |text: &str| Self::Number(0.0..=max).parse(text.trim());
                match text.trim_matches(['[', ']']).split(',').map(channel).collect::<Result<Vec<_>, _>>()? {
                    channels if channels.len() == 3 => Ok(channels.into()),
                    _ => Err(format!("`{text}` is not three numbers, as in 1,0.8,0.6")),
                }
            }
            _ => Ok(text.into()),
        }
    }
}

/// As the docs give them.
impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |end: &f64| if end.abs() < 1e6 { end.to_string() } else { format!("{end:e}") };
        match self {
            Self::Switch => f.write_str("true, false"),
            Self::Choice(names) => f.write_str(&names.join(", ")),
            Self::Number(range) => write!(f, "{} to {}", short(range.start()), short(range.end())),
            Self::Whole(range, _) if range.start() == range.end() => range.end().fmt(f),
            Self::Whole(range, 1) => write!(f, "{} to {}", range.start(), range.end()),
            Self::Whole(range, step) => write!(f, "{} in steps of {step}", Self::Whole(range.clone(), 1)),
            Self::Span(range) => write!(f, "range, {}", Self::Number(range.clone())),
            Self::Numbers(each, counts, _) => {
                write!(f, "{}× {each}", Vec::from_iter(counts.iter().map(usize::to_string)).join("/"))
            }
            Self::Color(max) => write!(f, "r,g,b, each 0 to {}", short(max)),
            Self::OrAuto(other) => write!(f, "auto, {other}"),
            Self::OrSwitch(other) => write!(f, "{}, {other}", Self::Switch),
            Self::Curve(each, _) => write!(f, "curve, {each}"),
            Self::List(Self::Table(_), _) => f.write_str("tables"),
            Self::List(each, _) => write!(f, "list, {each}"),
            Self::Direction => f.write_str("x,y,z"),
            Self::Text | Self::Name | Self::NameOrNumber => f.write_str("text"),
            Self::Date => f.write_str("date"),
            Self::Table(_) | Self::Settings => f.write_str("table"),
        }
    }
}
