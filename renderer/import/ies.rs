//! Reads the photometry of a lamp from an IES file (LM-63, of any year).

use super::Result;
use super::limits::MAX_INTENSITY;
use crate::scene::Profile;

pub const MAX_BYTES: u64 = 16 << 20;
/// Along either axis.
const MAX_ANGLES: usize = 4096;

/// The numbers after the line that starts with `TILT`, each with its own line.
struct Numbers<'a> {
    words: Box<dyn Iterator<Item = (usize, &'a str)> + 'a>,
    line: usize,
}

impl Numbers<'_> {
    fn error(&self, problem: impl std::fmt::Display) -> String {
        format!("line {}: {problem}", self.line)
    }

    fn next(&mut self, what: &str) -> Result<f32> {
        let (line, word) =
            self.words.next().ok_or_else(|| self.error(format!("the file ends before {what}")))?;
        self.line = line;
        let number = word.parse::<f32>().ok().filter(|number| number.is_finite());
        number.ok_or_else(|| self.error(format!("`{word:.40}` is no number, but should be {what}")))
    }

    fn count(&mut self, what: &str) -> Result<usize> {
        let count = self.next(what)?;
        let is_valid = count.fract() == 0.0 && (1.0..=MAX_ANGLES as f32).contains(&count);
        is_valid
            .then_some(count as usize)
            .ok_or_else(|| self.error(format!("{what} must be from 1 to {MAX_ANGLES}, not {count}")))
    }

    fn skip(&mut self, count: usize, what: &str) -> Result<()> {
        (0..count).try_for_each(|_| self.next(what).map(drop))
    }

    fn angles(&mut self, count: usize, what: &str) -> Result<Vec<f32>> {
        let mut last = -180.0;
        let angle = |_| match self.next(what)? {
            angle if angle < last || angle > 360.0 => {
                Err(self.error(format!("angles must rise and end by 360, but {angle} follows {last}")))
            }
            angle => {
                last = angle;
                Ok(angle)
            }
        };
        (0..count).map(angle).collect()
    }
}

pub fn parse(text: &str) -> Result<Profile> {
    let text = text.replace("\r\n", "\n");
    let mut lines = (1..).zip(text.split(['\n', '\r']));
    let tilt_of = |(line, text): (usize, &str)| {
        let (key, value) = text.split_once('=')?;
        key.trim().eq_ignore_ascii_case("tilt").then(|| (line, value.trim().eq_ignore_ascii_case("include")))
    };
    let (line, has_tilt) =
        lines.find_map(tilt_of).ok_or("it has no line that starts with `TILT=`, so it is no IES file")?;
    let words = lines.flat_map(|(line, text)| {
        text.split(|it: char| it.is_whitespace() || it == ',')
            .filter(|word| !word.is_empty())
            .map(move |word| (line, word))
    });
    let mut numbers = Numbers { words: Box::new(words), line };
    // These say how a lamp's output changes when it is mounted at an angle.
    if has_tilt {
        numbers.next("the lamp's geometry")?;
        let count = numbers.count("the number of tilt angles")?;
        numbers.skip(2 * count, "a tilt angle or factor")?;
    }
    numbers.skip(2, "the number of lamps or their lumens")?;
    let multiplier = numbers.next("the candela multiplier")?;
    let counts =
        [numbers.count("the number of vertical angles")?, numbers.count("the number of horizontal angles")?];
    let kind = numbers.count("the photometric type")?;
    if kind > 3 {
        return Err(numbers.error(format!("the photometric type must be 1, 2 or 3, not {kind}")));
    }
    numbers.skip(4, "the unit or a size")?;
    let scale = multiplier * numbers.next("the ballast factor")?;
    numbers.skip(2, "the file's type or the watts")?;
    let (vertical, horizontal) =
        (numbers.angles(counts[0], "a vertical angle")?, numbers.angles(counts[1], "a horizontal angle")?);
    let value = |_| match numbers.next("a candela value")? * scale {
        candela if f64::from(candela.abs()) <= MAX_INTENSITY => Ok(candela),
        candela => Err(numbers.error(format!("{candela:e} cd is over the limit of {MAX_INTENSITY:e}"))),
    };
    let candelas = (0..counts[0] * counts[1]).map(value).collect::<Result<Vec<_>>>()?;
    let profile = Profile::from_fn(|from_axis, around| {
        let (up, aside) = angles_of_type(kind, from_axis, around);
        let (Some(ups), Some(asides)) =
            (between(&vertical, up), between(&horizontal, folded(kind, &horizontal, aside)))
        else {
            return 0.0;
        };
        asides
            .iter()
            .flat_map(|(row, share)| {
                ups.map(|(column, own)| candelas[row * counts[0] + column] * share * own)
            })
            .sum()
    });
    (profile.peak_candela() > 0.0)
        .then_some(profile)
        .ok_or_else(|| numbers.error("all its candela values are 0"))
}

/// A direction's vertical and horizontal angle. Type C (1) counts them from the lamp's axis and around it. Types B (2) and A (3)
/// have that axis at 0 and 0, and their poles at the sides or at the top.
fn angles_of_type(kind: usize, from_axis: f32, around: f32) -> (f32, f32) {
    let ((sin, ahead), (up, aside)) = (from_axis.to_radians().sin_cos(), around.to_radians().sin_cos());
    match kind {
        1 => (from_axis, around),
        2 => ((sin * up).atan2(ahead).to_degrees(), (sin * aside).asin().to_degrees()),
        _ => ((sin * up).asin().to_degrees(), (sin * aside).atan2(ahead).to_degrees()),
    }
}

/// A file lists only as many horizontal angles as the lamp's symmetry needs.
fn folded(kind: usize, listed: &[f32], angle: f32) -> f32 {
    let (first, last, mirrored) =
        (listed[0], listed[listed.len() - 1], |angle: f32, about: f32| about - (about - angle).abs());
    match kind {
        _ if listed.len() == 1 => first,
        2.. if first == 0.0 => angle.abs(),
        2.. => angle,
        _ if first == 90.0 && last == 270.0 => mirrored((angle - 90.0).rem_euclid(360.0), 180.0) + 90.0,
        _ if last <= 90.0 => mirrored(mirrored(angle, 180.0), 90.0).min(last),
        _ if last <= 180.0 => mirrored(angle, 180.0).min(last),
        // Some files leave out the 360 that repeats their 0.
        _ if angle > (last + 360.0) / 2.0 => first,
        _ => angle.clamp(first, last),
    }
}

/// The two listed angles around one, each with its share, or `None` beyond them.
fn between(listed: &[f32], angle: f32) -> Option<[(usize, f32); 2]> {
    let after = Some(listed.partition_point(|&own| own < angle))
        .filter(|&after| after < listed.len() && angle >= listed[0])?;
    let before = after.saturating_sub(1);
    let share = (listed[after] - angle) / (listed[after] - listed[before]).max(1e-6);
    Some([(before, share), (after, 1.0 - share)])
}
