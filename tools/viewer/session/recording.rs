//! Records a walk, and writes it and bookmarks as entries of the scene file.

use std::collections::BTreeMap;

use conelight::glam::{DVec3, Vec3};
use conelight::{Renderer, Shot, View};
use toml_edit::{Array, ArrayOfTables, InlineTable, Table, Value};

use super::interactions::Interactions;
use crate::viewer::document::tables::{number, numbers, table, vector};

/// Half an hour of keys is about two thirds of the largest scene file.
pub const MAX_DURATION_S: f32 = 1800.0;
/// Far enough that rounding the target turns the view by a hundredth of a pixel.
const TARGET_M: f32 = 10.0;

/// Values through time, with only the two ends of each rest.
struct Keys<T>(Vec<(f32, T)>);

impl<T> Default for Keys<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: PartialEq> Keys<T> {
    fn push(&mut self, time_s: f32, value: T) {
        if matches!(&self.0[..], [.., (_, a), (_, b)] if *a == value && *b == value) {
            self.0.pop();
        }
        self.0.push((time_s, value));
    }

    /// A list with a line for each key.
    fn list<const N: usize>(&self, fields: impl Fn(&T) -> [(&'static str, Value); N]) -> Value {
        let mut list = Array::new();
        for (time_s, value) in &self.0 {
            let key = [("time", number(f64::from(*time_s)))].into_iter().chain(fields(value));
            list.push_formatted(Value::from(InlineTable::from_iter(key)).decorated("\n  ", ""));
        }
        list.set_trailing_comma(true);
        list.set_trailing("\n");
        list.into()
    }
}

#[derive(Default)]
pub struct Recording {
    views: Keys<View>,
    /// Every door and light, since one that the user works later may have moved by itself until then.
    doors: BTreeMap<String, Keys<f32>>,
    lights: BTreeMap<String, Keys<bool>>,
}

impl Recording {
    pub fn is_empty(&self) -> bool {
        self.views.0.is_empty()
    }

    pub fn duration_s(&self) -> f32 {
        self.views.0.last().map_or(0.0, |(time_s, _)| *time_s)
    }

    /// Takes in a frame, unless it is much closer to the last than those of a replay are.
    pub fn sample(&mut self, time_s: f32, view: View, interactions: &Interactions, renderer: &Renderer) {
        if !self.is_empty() && time_s - self.duration_s() < 0.75 * Shot::STEP_S {
            return;
        }
        self.views.push(time_s, view);
        for (name, &door) in &interactions.doors {
            let angle_deg = renderer.door_angle_deg(door, time_s).unwrap_or_default();
            self.doors.entry(name.clone()).or_default().push(time_s, angle_deg);
        }
        for (name, &light) in &interactions.lights {
            let is_on = renderer.is_on(light, time_s).unwrap_or_default();
            self.lights.entry(name.clone()).or_default().push(time_s, is_on);
        }
    }

    /// A `[[path]]`, with the doors and lights that the user has worked. `None` if no frame was taken.
    pub fn finish(self, name: &str, interactions: &Interactions) -> Option<Table> {
        let fov = number(self.views.0.first()?.1.fov_deg.into());
        let mut path = table([("name", name.into()), ("fov", fov), ("keys", self.views.list(placing))]);
        let doors =
            self.doors.iter().filter(|(name, _)| interactions.has_swung(name)).map(|(name, angles)| {
                table([
                    ("node", name.into()),
                    ("keys", angles.list(|&angle| [("angle", number(angle.into()))])),
                ])
            });
        let lights = self.lights.iter().filter(|(name, _)| interactions.has_switched(name)).map(
            |(name, Keys(keys))| {
                let toggles =
                    keys.windows(2).filter(|pair| pair[0].1 != pair[1].1).map(|pair| pair[1].0.into());
                table([("name", name.into()), ("on", keys[0].1.into()), ("toggles", numbers(toggles))])
            },
        );
        for (kind, entries) in [("door", ArrayOfTables::from_iter(doors)), ("light", lights.collect())] {
            if !entries.is_empty() {
                path.insert(kind, entries.into());
            }
        }
        Some(path)
    }
}

/// A `[[camera]]`.
pub fn bookmark(name: &str, view: &View) -> Table {
    table(
        [("name", name.into())]
            .into_iter()
            .chain(placing(view))
            .chain([("fov", number(view.fov_deg.into()))]),
    )
}

fn placing(view: &View) -> [(&'static str, Value); 2] {
    let (position, ahead) = (DVec3::from(view.position), view.rotation * Vec3::NEG_Z * TARGET_M);
    [("position", vector(position)), ("target", vector(position + ahead.as_dvec3()))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rest_keeps_both_its_ends_and_nothing_between() {
        let mut keys = Keys::default();
        for (time_s, value) in (0..).zip([1, 1, 1, 1, 2, 3, 3, 3]) {
            keys.push(time_s as f32, value);
        }
        assert_eq!(keys.0, [(0.0, 1), (3.0, 1), (4.0, 2), (5.0, 3), (7.0, 3)]);
    }
}
