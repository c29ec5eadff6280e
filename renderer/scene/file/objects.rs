//! The `[[object]]` and `[[door]]` entries, which make a model's nodes movable.

use glam::DVec3;

use super::value::{Result, Value};
use super::{COORDINATE, DEGREES, read_direction, read_repeat, read_times};
use crate::error::unknown;
use crate::scene::motion::{Draft, Hinge, Node, Track};

const DEFAULT_OPEN_DEG: f64 = 90.0;

/// An entry whose node has yet to be found.
pub struct Movable<'a> {
    node: Value<'a>,
    blocks_gi: Option<bool>,
    door: Option<Door>,
}

struct Door {
    /// With none, the node's origin.
    position: Option<DVec3>,
    axis: DVec3,
    open_deg: f32,
    angle_deg: Track,
}

pub fn read_object(entry: Value<'_>) -> Result<Movable<'_>> {
    entry.check_keys(&["node", "blocks_gi"])?;
    read_movable(entry, None)
}

pub fn read_door(entry: Value<'_>) -> Result<Movable<'_>> {
    entry.check_keys(&["node", "blocks_gi", "hinge", "axis", "open_angle", "angle", "keys", "repeat"])?;
    let door = Door {
        position: entry.get("hinge").map(|value| value.vector(COORDINATE)).transpose()?,
        axis: entry.optional("axis", DVec3::Y, read_direction)?,
        open_deg: entry.optional("open_angle", DEFAULT_OPEN_DEG, |value| value.number(DEGREES))? as f32,
        angle_deg: read_angles(entry)?,
    };
    read_movable(entry, Some(door))
}

fn read_movable(entry: Value<'_>, door: Option<Door>) -> Result<Movable<'_>> {
    let blocks_gi = entry.get("blocks_gi").map(Value::flag).transpose()?;
    Ok(Movable { node: entry.required("node")?, blocks_gi, door })
}

pub fn read_angles(door: Value) -> Result<Track> {
    let keys = door.get("keys").map(Value::items).unwrap_or_default();
    keys.iter().try_for_each(|key| key.check_keys(&["time", "angle"]))?;
    let times_s = read_times(keys.iter().map(|key| key.required("time")).collect::<Result<_>>()?)?;
    let period_s = read_repeat(door, &times_s)?;
    if keys.is_empty() {
        return Ok(Track::constant(door.optional("angle", 0.0, |value| value.number(DEGREES))? as f32));
    }
    if let Some(angle) = door.get("angle") {
        return Err(angle.error("a door takes `angle` or `keys`, not both"));
    }
    let keys = keys
        .iter()
        .zip(times_s)
        .map(|(key, time_s)| Ok((time_s, [key.required("angle")?.number(DEGREES)? as f32])));
    Ok(Track::linear(&keys.collect::<Result<Vec<_>>>()?, period_s))
}

/// Marks the entries' nodes, and gives each the name that it was asked for by.
pub fn apply(movables: Vec<Movable>, draft: &mut Draft) -> Result<()> {
    let found = movables.iter().map(|movable| find_node(&draft.nodes, movable.node));
    let (found, placed) = (found.collect::<Result<Vec<_>>>()?, draft.world_from_nodes());
    for (number, (Movable { node: name, blocks_gi, door }, &index)) in
        movables.into_iter().zip(&found).enumerate()
    {
        if found[..number].contains(&index) {
            return Err(name.error(format!("`{}` already has an `object` or `door` entry", name.string()?)));
        }
        let node = &mut draft.nodes[index];
        (node.name, node.is_movable, node.blocks_gi) = (name.string()?.into(), true, blocks_gi);
        if let Some(Door { position, axis, open_deg, angle_deg }) = door {
            if !placed[index].inverse().is_finite() {
                return Err(
                    name.error(format!("`{}` is scaled to nothing, so it cannot be a door", node.name))
                );
            }
            let position = position.unwrap_or(placed[index].translation);
            node.hang(Hinge { position, axis, open_deg }, angle_deg, placed[index]);
        }
    }
    Ok(())
}

/// The one node called so. `hall/door` is the `door` somewhere below the node or model called `hall`.
pub fn find_node(nodes: &[Node], name: Value) -> Result<usize> {
    let text = name.string()?;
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
            Err(name.error(unknown("node", text, names)))
        }
        _ => Err(name.error(format!(
            "{} nodes are called `{text}`; put the name of a model or node above it first, as in `hall/{text}`",
            found.len()
        ))),
    }
}
