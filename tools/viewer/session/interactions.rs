//! The doors that the user has opened and the lights that they have switched.
//!
//! They go by name and are set again in every frame, so they outlast a reload and reach every renderer.

use std::collections::BTreeMap;

use conelight::{Camera, LightId, ObjectId, Renderer, SceneInfo};

const SWING_S: f32 = 0.9;

#[derive(Clone, Copy)]
struct DoorMotion {
    from_deg: f32,
    to_deg: f32,
    /// From 0 to 1.
    share: f32,
}

#[derive(Default)]
pub struct Interactions {
    /// All that the scene has.
    pub doors: BTreeMap<String, ObjectId>,
    pub lights: BTreeMap<String, LightId>,
    swings: BTreeMap<String, DoorMotion>,
    switches: BTreeMap<String, bool>,
    /// The path that was last played, and how far.
    pub path: Option<(Camera, f32)>,
}

impl Interactions {
    /// Looks the names up in a new scene.
    pub fn connect(&mut self, renderer: &Renderer, info: &SceneInfo) {
        let scene = renderer.scene();
        let doors = info.doors.iter().filter_map(|name| Some((name.clone(), scene.object(name).ok()?)));
        let lights = info.light_names.iter().filter_map(|name| Some((name.clone(), scene.light(name).ok()?)));
        (self.doors, self.lights) = (doors.collect(), lights.collect());
    }

    /// Forgets what the user has done.
    pub fn reset(&mut self) {
        (self.swings, self.switches, self.path) = Default::default();
    }

    pub fn has_swung(&self, door: &str) -> bool {
        self.swings.contains_key(door)
    }

    pub fn has_switched(&self, light: &str) -> bool {
        self.switches.contains_key(light)
    }

    /// Whether using the door would open it.
    pub fn would_open(&self, name: &str, renderer: &Renderer, time_s: f32) -> Option<bool> {
        let door = *self.doors.get(name)?;
        let heading_deg = self.swings.get(name).map(|swing| swing.to_deg);
        let angle_deg = heading_deg.or(renderer.door_angle_deg(door, time_s))?;
        Some(angle_deg.abs() < renderer.scene().hinge(door)?.open_deg.abs() / 2.0)
    }

    /// Returns whether it opens.
    pub fn use_door(&mut self, name: &str, renderer: &Renderer, time_s: f32) -> Option<bool> {
        let (door, opens) = (*self.doors.get(name)?, self.would_open(name, renderer, time_s)?);
        let to_deg = if opens { renderer.scene().hinge(door)?.open_deg } else { 0.0 };
        let from_deg = renderer.door_angle_deg(door, time_s)?;
        self.swings.insert(name.into(), DoorMotion { from_deg, to_deg, share: 0.0 });
        Some(opens)
    }

    pub fn is_on(&self, name: &str, renderer: &Renderer, time_s: f32) -> Option<bool> {
        let light = *self.lights.get(name)?;
        self.switches.get(name).copied().or_else(|| renderer.is_on(light, time_s))
    }

    /// Returns whether it is now on.
    pub fn switch(&mut self, name: &str, renderer: &Renderer, time_s: f32) -> Option<bool> {
        let is_on = !self.is_on(name, renderer, time_s)?;
        self.switches.insert(name.into(), is_on);
        Some(is_on)
    }

    pub fn advance(&mut self, elapsed_s: f32) {
        self.swings.values_mut().for_each(|swing| swing.share = (swing.share + elapsed_s / SWING_S).min(1.0));
    }

    /// What a reload has taken out of the scene is passed over.
    pub fn apply(&self, renderer: &mut Renderer) {
        renderer.release_controls();
        if let Some((path, time_s)) = &self.path {
            let _ = renderer.follow(path, *time_s);
        }
        for (name, &DoorMotion { from_deg, to_deg, share }) in &self.swings {
            let angle_deg = from_deg + (to_deg - from_deg) * share * share * (3.0 - 2.0 * share);
            self.doors.get(name).map(|&door| renderer.swing(door, angle_deg));
        }
        for (name, &is_on) in &self.switches {
            self.lights.get(name).map(|&light| renderer.switch_light(light, is_on));
        }
    }
}
