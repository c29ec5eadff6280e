//! The `[[model_light]]` entries, which change a light that came with a model.

use glam::{DAffine3, Vec3};

use super::art::STRENGTH;
use super::value::{Result, Value};
use super::{COORDINATE, INTENSITY, read_direction, read_name};
use crate::error::unknown;
use crate::scene::motion::{Anchor, Carrier, Lamp};
use crate::scene::{LightKind, SceneBuilder};

/// A model's light as the scene file leaves it, in the terms of a `[[model_light]]`.
#[derive(Clone, Debug)]
pub struct ModelLight {
    /// What a `[[model_light]]` finds it by.
    pub name: String,
    /// The `type` that a `[[light]]` like it has.
    pub kind: &'static str,
    /// Where it is at rest.
    pub position: Vec3,
    /// The way that it shines at rest.
    pub direction: Vec3,
    /// That of its strongest channel.
    pub intensity: f32,
    /// Linear, with 1 in its strongest channel.
    pub color: Vec3,
}

/// Changes the lamps from `first` on, which are the models', and returns them.
pub fn apply(entries: Vec<Value>, first: usize, scene: &mut SceneBuilder) -> Result<Vec<ModelLight>> {
    let nodes = scene.draft.world_from_nodes();
    let lamps = &mut scene.draft.lamps[first..];
    let names = names(lamps);
    let mut warnings = Vec::new();
    for entry in entries {
        entry.check_keys(&[
            "name",
            "intensity",
            "color",
            "indirect",
            "casts_shadow",
            "position",
            "direction",
        ])?;
        let name = read_name(entry)?;
        match names.iter().position(|known| known == name) {
            Some(index) => change(&mut lamps[index], entry, &nodes)?,
            // The next export may drop or rename a lamp, and the level should still open.
            None => {
                warnings.push(entry.error(unknown("model light", name, names.iter().map(String::as_str))))
            }
        }
    }
    let lights = lamps.iter().zip(names).map(|(lamp, name)| describe(lamp, name, &nodes)).collect();
    warnings.into_iter().for_each(|warning| scene.warn(warning));
    Ok(lights)
}

/// A lamp with no name, or with that of an earlier one, goes by its number.
fn names(lamps: &[Lamp]) -> Vec<String> {
    let name = |(index, lamp): (usize, &Lamp)| {
        let name = lamp.name.trim();
        let is_taken = lamps[..index].iter().any(|earlier| earlier.name.trim() == name);
        if name.is_empty() || is_taken { index.to_string() } else { name.into() }
    };
    lamps.iter().enumerate().map(name).collect()
}

fn world_from_lamp(lamp: &Lamp, nodes: &[DAffine3]) -> DAffine3 {
    match lamp.carrier {
        Carrier::Anchor(anchor) => anchor.world(nodes),
        Carrier::Camera => DAffine3::IDENTITY,
    }
}

fn describe(lamp: &Lamp, name: String, nodes: &[DAffine3]) -> ModelLight {
    let light = lamp.light.clone().moved(world_from_lamp(lamp, nodes));
    let intensity = light.intensity.max_element();
    let kind = match light.kind {
        LightKind::Point => "point",
        LightKind::Spot { .. } => "spot",
        LightKind::Rectangle { .. } => "rectangle",
        LightKind::Directional => "directional",
    };
    let color = if intensity > 0.0 { light.intensity / intensity } else { Vec3::ONE };
    ModelLight { name, kind, position: light.position, direction: light.direction, intensity, color }
}

fn change(lamp: &mut Lamp, entry: Value, nodes: &[DAffine3]) -> Result<()> {
    let ModelLight { intensity, color, .. } = describe(lamp, String::new(), nodes);
    let intensity = entry.optional("intensity", intensity.into(), |value| value.number(INTENSITY))?;
    let color = entry.optional("color", color.as_dvec3(), |value| value.vector(INTENSITY))?;
    lamp.light.intensity = (color * intensity).as_vec3();
    lamp.light.indirect = entry.optional("indirect", 1.0, |value| value.number(STRENGTH))? as f32;
    lamp.light.casts_shadow = entry.optional("casts_shadow", true, Value::flag)?;
    if entry.get("position").or(entry.get("direction")).is_some() {
        let mut light = lamp.light.clone().moved(world_from_lamp(lamp, nodes));
        if let Some(position) = entry.get("position") {
            light.position = position.vector(COORDINATE)?.as_vec3();
        }
        if let Some(direction) = entry.get("direction") {
            light.direction = read_direction(direction)?.as_vec3();
        }
        // Moving it by nothing squares a rectangle's edges with its new direction.
        (lamp.light, lamp.carrier) = (light.moved(DAffine3::IDENTITY), Carrier::Anchor(Anchor::default()));
    }
    lamp.light.check().map_err(|cause| entry.error(cause))
}
