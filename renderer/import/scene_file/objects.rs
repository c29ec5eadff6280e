//! `[[object]]` and `[[door]]`, which make a model's nodes movable.

use glam::DVec3;

use super::context::check_times;
use super::reader::{At, Lines};
use crate::error::unknown;
use crate::import::Result;
use crate::scene::motion::{Draft, Hinge, Node, Track};
use crate::schema::declare;

declare! {
    pub struct ObjectEntry {
        /// The name of a node. All that is below it moves with it.
        "node" node: String, Text, absence: Required;
        /// Whether it blocks and bounces indirect light, or only receives it.
        "blocks_gi" blocks_gi: Option<bool>, Switch, absence: Means("by size");
    }
}

declare! {
    pub struct DoorEntry {
        /// A point on the hinge, in world coordinates.
        "hinge" hinge_m: Option<DVec3>, POINT, absence: Means("the node's origin");
        /// The hinge's direction in the world. Angles are anticlockwise as seen from its tip.
        "axis" axis: DVec3 = DVec3::Y, Direction;
        /// How far it can open. 0 is the door as modelled, so model it shut.
        "open_angle" open_deg: f32 = 90.0, ANGLE;
    } with { object: ObjectEntry; angles: DoorAngles; }
}

declare! {
    pub struct DoorAngles {
        /// Where it stands, if it has no `keys`.
        "angle" angle_deg: f32 = 0.0, ANGLE;
        /// It turns evenly between them, and rests before and after.
        "keys" keys: Vec<At<DoorKey>>, List(&Table(DoorKey::keys), usize::MAX);
        /// The time after which the keys start again.
        "repeat" period_s: f32, PERIOD, absence: Means("never");
    }
}

declare! {
    pub struct DoorKey {
        /// Later than that of the key before.
        "time" time_s: f32, TIME, absence: Required;
        /// Where it stands then.
        "angle" angle_deg: f32, ANGLE, absence: Required;
    }
}

impl DoorAngles {
    pub fn track(&self, at: &Lines) -> Result<Track> {
        check_times(at, self.period_s, "time", self.keys.iter().map(|key| (&key.at, key.time_s)))?;
        match Vec::from_iter(self.keys.iter().map(|key| (key.time_s, [key.angle_deg]))) {
            keys if keys.is_empty() => Ok(Track::constant(self.angle_deg)),
            _ if at.has("angle") => Err(at.error_in("angle", "a door takes `angle` or `keys`, not both")),
            keys => Ok(Track::linear(&keys, self.period_s)),
        }
    }
}

/// Marks the entries' nodes, and gives each the name that it was asked for by.
pub fn add(objects: &[At<ObjectEntry>], doors: &[At<DoorEntry>], draft: &mut Draft) -> Result<()> {
    let doors = doors.iter().map(|door| (&door.at, &door.object, Some(door)));
    let all = Vec::from_iter(objects.iter().map(|object| (&object.at, &**object, None)).chain(doors));
    let found = all
        .iter()
        .map(|(at, it, _)| find_node(&draft.nodes, &it.node).map_err(|cause| at.error_in("node", cause)));
    let (found, placed) = (found.collect::<Result<Vec<_>>>()?, draft.world_from_nodes());
    for (number, ((at, object, door), &index)) in all.into_iter().zip(&found).enumerate() {
        let refuse = |problem| Err(at.error_in("node", format!("`{}` {problem}", object.node)));
        if found[..number].contains(&index) {
            return refuse("already has an `object` or `door` entry");
        }
        let node = &mut draft.nodes[index];
        (node.name, node.is_movable, node.blocks_gi) = (object.node.clone(), true, object.blocks_gi);
        let Some(door) = door else { continue };
        if !placed[index].inverse().is_finite() {
            return refuse("is scaled to nothing, so it cannot be a door");
        }
        let position = door.hinge_m.unwrap_or(placed[index].translation);
        node.hang(
            Hinge { position, axis: door.axis, open_deg: door.open_deg },
            door.angles.track(at)?,
            placed[index],
        );
    }
    Ok(())
}

/// The one node called so. `hall/door` is the `door` somewhere below the node or model called `hall`.
pub fn find_node(nodes: &[Node], text: &str) -> Result<usize> {
    let called = |name| (0..nodes.len()).filter(move |&index| !text.is_empty() && nodes[index].name == name);
    let mut found: Vec<usize> = called(text).collect();
    if let Some((outer, inner)) = text.split_once('/').filter(|_| found.is_empty()) {
        let above =
            |index: usize| std::iter::successors(nodes[index].parent.node, |&up| nodes[up].parent.node);
        found.extend(called(inner).filter(|&index| above(index).any(|up| nodes[up].name == outer)));
    }
    match found[..] {
        [index] => Ok(index),
        [] => {
            let names = nodes.iter().map(|node| &*node.name).filter(|name| !name.is_empty());
            Err(unknown("node", text, names))
        }
        _ => Err(format!(
            "{} nodes are called `{text}`; put the name of a model or node above it first, as in `hall/{text}`",
            found.len()
        )),
    }
}
