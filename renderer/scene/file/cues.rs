//! The `[[path.door]]` and `[[path.light]]` entries, which say what happens while a path plays.

use super::lights::read_switch;
use super::objects::read_angles;
use super::read_name;
use super::value::{Result, Value};
use crate::error::unknown;
use crate::scene::SceneBuilder;
use crate::scene::motion::{Cue, FLASHLIGHT, Lamp};

pub fn read(path: Value) -> Result<Vec<Cue>> {
    let all = |key| path.get(key).map(Value::items).unwrap_or_default();
    let doors = all("door").into_iter().map(|entry| {
        entry.check_keys(&["node", "angle", "keys", "repeat"])?;
        Ok(Cue::Door(entry.required("node")?.string()?.into(), read_angles(entry)?))
    });
    let lights = all("light").into_iter().map(|entry| {
        entry.check_keys(&["name", "on", "toggles", "repeat"])?;
        Ok(Cue::Light(read_name(entry)?.into(), read_switch(entry)?))
    });
    doors.chain(lights).collect()
}

/// Keeps the lights that paths switch out of the bake. A cue for something that has since left the
/// level is dropped with a warning.
pub fn connect(scene: &mut SceneBuilder) {
    let (draft, mut warnings) = (&mut scene.draft, Vec::new());
    for camera in &mut scene.cameras {
        camera.cues.retain(|cue| {
            let problem = match cue {
                Cue::Door(name, _) => {
                    let doors = draft.nodes.iter().filter(|node| node.swing.is_some());
                    let names = doors.map(|node| &*node.name).filter(|name| !name.is_empty());
                    if names.clone().any(|door| door == name) {
                        return true;
                    }
                    unknown("door", name, names)
                }
                Cue::Light(name, _) => {
                    if let Some(lamp) = draft.lamps.iter_mut().find(|lamp| lamp.name == *name) {
                        lamp.is_movable = true;
                        return true;
                    }
                    if name == FLASHLIGHT {
                        draft.lamps.push(Lamp::flashlight());
                        return true;
                    }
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
