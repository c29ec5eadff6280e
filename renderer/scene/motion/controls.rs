//! What a program has changed in a scene. Each change is checked here, and holds until the next.

use glam::DAffine3;
use rustc_hash::FxHashMap;

use super::{Lamp, LightId, ObjectId};
use crate::scene::limits::MAX_COORDINATE_M;
use crate::scene::{Light, LightKind, Scene};
use crate::{Error, Result};

/// The keys are indices of the scene's moving nodes and of its lamps.
#[derive(Clone, Debug, Default)]
pub struct Controls {
    pub(super) placements: FxHashMap<usize, DAffine3>,
    pub(super) angles_deg: FxHashMap<usize, f32>,
    lights: FxHashMap<usize, Light>,
    pub(super) switches: FxHashMap<usize, bool>,
}

impl Controls {
    pub fn place(&mut self, scene: &Scene, object: ObjectId, world_from_object: DAffine3) -> Result<()> {
        let node = node(scene, object)?;
        if !world_from_object.to_cols_array().iter().all(|number| number.abs() <= MAX_COORDINATE_M) {
            let name = &scene.motion.nodes[node].name;
            return Err(Error::Input(format!(
                "cannot place `{name}` by {world_from_object}: every number must be within ±{MAX_COORDINATE_M:e}"
            )));
        }
        self.placements.insert(node, world_from_object);
        Ok(())
    }

    pub fn swing(&mut self, scene: &Scene, door: ObjectId, angle_deg: f32) -> Result<()> {
        let node = node(scene, door)?;
        let name = &scene.motion.nodes[node].name;
        if scene.hinge(door).is_none() {
            return Err(Error::Input(format!("cannot swing `{name}`: it has no hinge")));
        }
        if !angle_deg.is_finite() {
            return Err(Error::Input(format!("cannot swing `{name}` to {angle_deg} degrees")));
        }
        self.angles_deg.insert(node, angle_deg);
        Ok(())
    }

    pub fn set_light(&mut self, scene: &Scene, id: LightId, light: Light) -> Result<()> {
        let lamp = lamp(scene, id)?;
        let refuse = |cause: &str| Error::Input(format!("cannot set the light `{}`: {cause}", lamp.name));
        light.check().map_err(|cause| refuse(&cause))?;
        // The number of suns is limited, and was checked when the scene was uploaded.
        if (light.kind == LightKind::Directional) != (lamp.light.kind == LightKind::Directional) {
            return Err(refuse("a directional light cannot become a lamp, nor a lamp directional"));
        }
        self.lights.insert(id.lamp, light);
        Ok(())
    }

    pub fn switch_light(&mut self, scene: &Scene, id: LightId, is_on: bool) -> Result<()> {
        lamp(scene, id)?;
        self.switches.insert(id.lamp, is_on);
        Ok(())
    }

    pub(super) fn changes_light(&self, index: usize) -> bool {
        self.lights.contains_key(&index) || self.switches.contains_key(&index)
    }

    /// What a lamp gives at a time, in its carrier's coordinates.
    pub(super) fn light(&self, index: usize, lamp: &Lamp, time_s: f32) -> Light {
        let light = self.lights.get(&index).unwrap_or(&lamp.light).clone();
        let is_on = self.switches.get(&index).copied().unwrap_or_else(|| lamp.switch.is_on(time_s));
        let strength = f32::from(is_on) * lamp.strength(time_s);
        Light { intensity: light.intensity * strength, ..light }
    }
}

fn node(scene: &Scene, id: ObjectId) -> Result<usize> {
    scene.motion.node_of(id).ok_or_else(|| Error::file(&scene.name, "that object belongs to another scene"))
}

fn lamp(scene: &Scene, id: LightId) -> Result<&Lamp> {
    let lamp = scene.motion.lamps.get(id.lamp).filter(|_| id.owner == scene.motion.owner);
    lamp.ok_or_else(|| Error::file(&scene.name, "that light belongs to another scene"))
}
