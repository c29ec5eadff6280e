//! The `[[path.door]]` and `[[path.light]]` entries, which say what happens while a path plays.

use std::collections::BTreeSet;

use super::lights::read_switch;
use super::objects::read_angles;
use super::read_name;
use super::value::{Result, Value};
use crate::error::unknown;
use crate::scene::SceneBuilder;
use crate::scene::limits::{MAX_ENTRIES, MAX_LIGHTS};
use crate::scene::motion::{Cue, FLASHLIGHT, Lamp};

pub fn read(path: Value) -> Result<Vec<Cue>> {
    let doors = path.list("door", MAX_ENTRIES)?.into_iter().map(|entry| {
        entry.check_keys(&["node", "angle", "keys", "repeat"])?;
        Ok(Cue::Door(entry.required("node")?.string()?.into(), read_angles(entry)?))
    });
    let lights = path.list("light", MAX_LIGHTS)?.into_iter().map(|entry| {
        entry.check_keys(&["name", "on", "toggles", "repeat"])?;
        Ok(Cue::Light(read_name(entry)?.into(), read_switch(entry)?))
    });
    doors.chain(lights).collect()
}

/// Keeps the lights that paths switch out of the bake. A cue for something that has since left the
/// level is dropped with a warning.
pub fn connect(scene: &mut SceneBuilder) {
    const MAX_WARNINGS: usize = 16;
    let (draft, mut warnings) = (&mut scene.draft, Vec::new());
    let doors = draft.nodes.iter().filter(|node| node.swing.is_some() && !node.name.is_empty());
    let doors: BTreeSet<&str> = doors.map(|node| &*node.name).collect();
    for camera in &mut scene.cameras {
        camera.cues.retain(|cue| {
            let problem = match cue {
                Cue::Door(name, _) if doors.contains(name.as_str()) => return true,
                Cue::Light(name, _)
                    if let Some(lamp) = draft.lamps.iter_mut().find(|lamp| lamp.name == *name) =>
                {
                    lamp.is_movable = true;
                    return true;
                }
                Cue::Light(name, _) if name == FLASHLIGHT => {
                    draft.lamps.push(Lamp::flashlight());
                    return true;
                }
                _ if warnings.len() == MAX_WARNINGS => return false,
                Cue::Door(name, _) => unknown("door", name, doors.iter().copied()),
                Cue::Light(name, _) => {
                    let names = draft.lamps.iter().map(|lamp| &*lamp.name);
                    unknown("light", name, names.filter(|name| !name.is_empty()))
                }
            };
            warnings.push(format!("the path `{}` names an {problem}", camera.name));
            false
        });
    }
    warnings.into_iter().for_each(|warning| scene.warn(warning));
}
