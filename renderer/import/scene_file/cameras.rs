//! `[[camera]]` and `[[path]]`, with what a path does to doors and lights while it plays.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};

use super::context::check_times;
use super::lights::checked_switch;
use super::objects::DoorAngles;
use super::reader::{At, Lines};
use crate::error::unknown;
use crate::import::Result;
use crate::import::limits::{MAX_ENTRIES, MAX_LIGHTS};
use crate::scene::motion::{Cue, FLASHLIGHT, Lamp, Schedule};
use crate::scene::{Camera, CameraKey, SceneBuilder, View};
use crate::schema::declare;

declare! {
    pub struct Lens {
        /// What `--camera` takes. No two may be the same.
        "name" name: String, Name, absence: Required;
        /// The vertical field of view.
        "fov" fov_deg: f32 = 60.0, Number(0.01..=179.0);
    }
}

declare! {
    pub struct Aim {
        /// Where it stands.
        "position" position_m: DVec3, POINT, absence: Required;
        /// A point that it looks at.
        "target" target_m: DVec3, POINT, absence: Required;
    }
}

declare! {
    pub struct CameraEntry {} with { lens: Lens; aim: Aim; }
}

declare! {
    pub struct PathEntry {
        /// Between them it moves in a straight line and turns evenly, with a level horizon. It rests before and after.
        "keys" keys: Vec<At<PathKey>>, List(&Table(PathKey::keys), usize::MAX), absence: Required;
        /// The doors that it works while it is the camera.
        "door" doors: Vec<At<DoorCue>>, List(&Table(DoorCue::keys), MAX_ENTRIES);
        /// The lights that it switches. They are live.
        "light" lights: Vec<At<LightCue>>, List(&Table(LightCue::keys), MAX_LIGHTS);
    } with { lens: Lens; }
}

declare! {
    pub struct PathKey {
        /// Later than that of the key before.
        "time" time_s: f32, TIME, absence: Required;
    } with { aim: Aim; }
}

declare! {
    pub struct DoorCue {
        /// That of a `[[door]]`. An unknown one is a warning.
        "node" node: String, Text, absence: Required;
    } with { angles: DoorAngles; }
}

declare! {
    pub struct LightCue {
        /// That of a light, or `flashlight` for the viewer's own. An unknown one is a warning.
        "name" name: String, Name, absence: Required;
    } with { switch: Schedule; }
}

pub fn add(stills: &[At<CameraEntry>], paths: &[At<PathEntry>], scene: &mut SceneBuilder) -> Result<()> {
    let still = |it: &At<CameraEntry>| Ok(Camera::still(&it.lens.name, it.aim.view(&it.lens, &it.at)?));
    let stills = stills.iter().map(|entry| (&entry.at, still(entry)));
    for (at, camera) in stills.chain(paths.iter().map(|entry| (&entry.at, path(entry)))) {
        let camera = camera?;
        if scene.cameras.iter().any(|earlier| earlier.name == camera.name) {
            return Err(at.error(format!("another camera or path is already called `{}`", camera.name)));
        }
        scene.cameras.push(camera);
    }
    Ok(())
}

fn path(path: &At<PathEntry>) -> Result<Camera> {
    if path.keys.is_empty() {
        return Err(path.at.error("a path needs at least one key"));
    }
    check_times(&path.at, 0.0, "time", path.keys.iter().map(|key| (&key.at, key.time_s)))?;
    let key =
        |key: &At<PathKey>| Ok(CameraKey { time_s: key.time_s, view: key.aim.view(&path.lens, &key.at)? });
    let doors = path.doors.iter().map(|it| Ok(Cue::Door(it.node.clone(), it.angles.track(&it.at)?)));
    let lights =
        path.lights.iter().map(|it| Ok(Cue::Light(it.name.clone(), checked_switch(&it.switch, &it.at)?)));
    let keys = path.keys.iter().map(key).collect::<Result<_>>()?;
    Ok(Camera {
        name: path.lens.name.clone(),
        keys,
        loops: false,
        cues: doors.chain(lights).collect::<Result<_>>()?,
    })
}

impl Aim {
    fn view(&self, lens: &Lens, at: &Lines) -> Result<View> {
        // The direction is found before rounding, which far from the origin would turn the view.
        let forward = (self.target_m - self.position_m).try_normalize();
        let forward = forward.ok_or_else(|| at.error("`target` must differ from `position`"))?;
        Ok(View {
            position: self.position_m.as_vec3(),
            ..View::looking_at(Vec3::ZERO, forward.as_vec3(), lens.fov_deg)
        })
    }
}

/// Keeps the lights that paths switch out of the bake. A cue for something that has since left the
/// level is dropped with a warning.
pub fn connect_cues(scene: &mut SceneBuilder) {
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
