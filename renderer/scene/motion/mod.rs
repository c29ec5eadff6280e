//! What may change while a scene is shown: movable objects and live lights.
//!
//! A [`Pose`] is a pure function of the scene time, the program's [`Controls`] and the camera.

mod assemble;
mod controls;
mod cues;
mod freeze;
mod lamp;
mod node;
mod object;
#[cfg(test)]
mod tests;
mod track;

use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Affine3A, DAffine3};

pub use assemble::{Body, Draft, Piece};
pub use controls::Controls;
pub use cues::{Cue, FLASHLIGHT};
pub use lamp::{Carrier, Flicker, FlickerStyle, Lamp, Schedule};
pub use node::{Anchor, Hinge, Node};
pub use object::{Influence, Morph, Object, ObjectPose};
pub use track::{Interpolation, Track, looped};

use super::{Light, LightKind, Scene, View};
use crate::error::unknown;
use crate::{Error, Result};

/// Tells the ids of one scene from those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Owner(u64);

impl Default for Owner {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A movable object of one scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId {
    owner: Owner,
    /// The node's index in the [`Draft`].
    node: usize,
}

/// A light of one scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LightId {
    owner: Owner,
    lamp: usize,
}

/// Where everything is at one moment, in the scene's coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pose {
    /// One for each of [`Scene::objects`].
    pub objects: Vec<ObjectPose>,
    /// [`Scene::lights`], and then the live ones. The length and order never change: a light that
    /// is off has no intensity.
    pub lights: Vec<Light>,
}

/// What drives a scene's objects and lights.
#[derive(Clone, Debug, Default)]
pub struct Motion {
    owner: Owner,
    /// Only the nodes that move against their parent, parents first.
    pub nodes: Vec<Node>,
    /// The index that each of them had in the [`Draft`], in increasing order.
    draft_indices: Vec<usize>,
    pub lamps: Vec<Lamp>,
    /// The names of the models' animations that play.
    pub animations: Vec<String>,
    /// And of those that do not, because another drives their nodes.
    pub idle_animations: Vec<String>,
}

impl Motion {
    fn node_of(&self, id: ObjectId) -> Option<usize> {
        self.draft_indices.binary_search(&id.node).ok().filter(|_| id.owner == self.owner)
    }

    fn world_from_nodes(&self, time_s: f32, controls: &Controls) -> Vec<DAffine3> {
        let mut placed = Vec::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            let world_from_node = match controls.placements.get(&index) {
                Some(&placement) => placement,
                None => node.parent.world(&placed) * node.local(time_s),
            };
            placed.push(node.swung(world_from_node, time_s, controls.angles_deg.get(&index).copied()));
        }
        placed
    }
}

impl Scene {
    /// The movable object called `name`.
    pub fn object(&self, name: &str) -> Result<ObjectId> {
        let Motion { owner, nodes, draft_indices, .. } = &self.motion;
        let index = self.find("movable object", name, nodes.iter().map(|node| &*node.name))?;
        Ok(ObjectId { owner: *owner, node: draft_indices[index] })
    }

    /// The light called `name`.
    pub fn light(&self, name: &str) -> Result<LightId> {
        let lamp = self.find("light", name, self.motion.lamps.iter().map(|lamp| &*lamp.name))?;
        Ok(LightId { owner: self.motion.owner, lamp })
    }

    /// What the object turns about, if it is a door of this scene.
    pub fn hinge(&self, object: ObjectId) -> Option<Hinge> {
        Some(self.motion.nodes[self.motion.node_of(object)?].swing.as_ref()?.hinge)
    }

    fn find<'a>(
        &self,
        kind: &str,
        name: &str,
        names: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<usize> {
        let found = names.clone().position(|known| known == name && !name.is_empty());
        found.ok_or_else(|| {
            Error::file(&self.name, unknown(kind, name, names.filter(|name| !name.is_empty())))
        })
    }

    /// Replaces all lights, and returns the ids of the `live` ones. They are in world coordinates.
    pub(crate) fn set_lights(&mut self, still: Vec<Light>, live: Vec<Light>) -> Vec<LightId> {
        let scene_from_world = DAffine3::from_translation(-self.origin);
        self.lights = still.into_iter().map(|light| light.moved(scene_from_world)).collect();
        self.motion.lamps =
            live.into_iter().map(|light| Lamp { is_movable: true, ..Lamp::new("", light) }).collect();
        (0..self.motion.lamps.len()).map(|lamp| LightId { owner: self.motion.owner, lamp }).collect()
    }

    /// The lights at time 0, each at its full strength.
    pub(crate) fn lights_at_full_strength(&self) -> Vec<Light> {
        let mut lights = self.pose(0.0, &Controls::default(), &View::at_origin()).lights;
        let live = self.motion.lamps.iter().filter(|lamp| lamp.baked_as.is_none());
        lights[self.lights.len()..]
            .iter_mut()
            .zip(live)
            .for_each(|(light, lamp)| light.intensity = lamp.light.intensity);
        lights
    }

    /// The length of [`Pose::lights`].
    pub(crate) fn light_count(&self) -> usize {
        self.lights.len() + self.motion.lamps.iter().filter(|lamp| lamp.baked_as.is_none()).count()
    }

    /// For each of [`Pose::lights`], its name, which may be empty.
    pub(crate) fn light_names(&self) -> Vec<&str> {
        let mut names = vec![""; self.lights.len()];
        for lamp in &self.motion.lamps {
            match lamp.baked_as {
                Some(slot) => names[slot] = &lamp.name,
                None => names.push(&lamp.name),
            }
        }
        names
    }

    /// For each of [`Pose::lights`].
    pub(crate) fn which_lights_are_suns(&self) -> Vec<bool> {
        let lights = self.pose(0.0, &Controls::default(), &View::at_origin()).lights;
        lights.iter().map(|light| light.kind == LightKind::Directional).collect()
    }

    /// The objects at time 0.
    pub(crate) fn first_poses(&self) -> Vec<ObjectPose> {
        self.pose(0.0, &Controls::default(), &View::at_origin()).objects
    }

    /// `camera` is in the scene's coordinates.
    pub(crate) fn pose(&self, time_s: f32, controls: &Controls, camera: &View) -> Pose {
        let nodes = self.motion.world_from_nodes(time_s, controls);
        let scene_from_world = DAffine3::from_translation(-self.origin);
        let mut lights = self.lights.clone();
        for (index, lamp) in self.motion.lamps.iter().enumerate() {
            let light = controls.light(index, lamp, time_s).moved(match lamp.carrier {
                Carrier::Anchor(anchor) => scene_from_world * anchor.world(&nodes),
                Carrier::Camera => {
                    Affine3A::from_rotation_translation(camera.rotation, camera.position).as_daffine3()
                }
            });
            match lamp.baked_as {
                None => lights.push(light),
                Some(slot) if controls.changes_light(index) => lights[slot] = light,
                Some(_) => {}
            }
        }
        let objects = self.objects.iter().map(|object| object.pose(time_s, scene_from_world, &nodes));
        Pose { objects: objects.collect(), lights }
    }
}
