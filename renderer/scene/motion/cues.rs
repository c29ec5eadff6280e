//! Doors and switches as a walker meets them, and as a recorded path works them again.

use glam::Vec3;

use super::{Carrier, Controls, Lamp, LightId, Object, ObjectId, Schedule, Track};
use crate::Result;
use crate::scene::{Camera, Light, Scene};

/// The name of the light that a walker carries.
pub const FLASHLIGHT: &str = "flashlight";

/// What a path does to the door or the light of this name.
#[derive(Clone, Debug, PartialEq)]
pub enum Cue {
    Door(String, Track),
    Light(String, Schedule),
}

impl Lamp {
    /// A household flashlight, switched off. It is held beside the eye, so that its shadows show.
    pub(crate) fn flashlight() -> Self {
        let light = Light::spot(Vec3::new(0.12, -0.12, 0.0), Vec3::NEG_Z, Vec3::splat(2000.0), 8.0, 24.0);
        let switch = Schedule { starts_on: false, ..Schedule::default() };
        Self { carrier: Carrier::Camera, switch, ..Self::new(FLASHLIGHT, light) }
    }
}

impl Controls {
    pub fn follow(&mut self, scene: &Scene, path: &Camera, time_s: f32) -> Result<()> {
        path.cues.iter().try_for_each(|cue| match cue {
            Cue::Door(name, keys) => {
                self.swing(scene, scene.object(name)?, keys.numbers(time_s).next().unwrap_or(0.0))
            }
            Cue::Light(name, switch) => self.switch_light(scene, scene.light(name)?, switch.is_on(time_s)),
        })
    }

    pub fn door_angle_deg(&self, scene: &Scene, door: ObjectId, time_s: f32) -> Option<f32> {
        let node = scene.motion.node_of(door)?;
        let keys = &scene.motion.nodes[node].swing.as_ref()?.angle_deg;
        self.angles_deg.get(&node).copied().or_else(|| keys.numbers(time_s).next())
    }

    pub fn is_on(&self, scene: &Scene, id: LightId, time_s: f32) -> Option<bool> {
        let lamp = scene.motion.lamps.get(id.lamp).filter(|_| id.owner == scene.motion.owner)?;
        Some(self.switches.get(&id.lamp).copied().unwrap_or_else(|| lamp.switch.is_on(time_s)))
    }
}

impl Scene {
    /// As [`Scene::frozen_at`], with the doors and lights as `path` has them at that time.
    pub fn frozen_along(&self, path: &Camera, time_s: f32) -> Result<Scene> {
        let mut controls = Controls::default();
        controls.follow(self, path, time_s)?;
        Ok(self.frozen(time_s, &controls, None))
    }

    /// The name of the door that an object is, or hangs from.
    pub(crate) fn door_of(&self, object: &Object) -> Option<&str> {
        let nodes = &self.motion.nodes;
        let above = std::iter::successors(object.joints.first()?.node, |&node| nodes[node].parent.node);
        above.map(|node| &nodes[node]).find(|node| node.swing.is_some()).map(|node| &*node.name)
    }
}
