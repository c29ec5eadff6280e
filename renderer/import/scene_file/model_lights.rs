//! `[[model_light]]`, which changes a light that came with a model.

use glam::{DAffine3, DVec3, Vec3};

use super::lights::LightArt;
use super::reader::At;
use crate::error::unknown;
use crate::import::Result;
use crate::scene::motion::{Anchor, Carrier, Lamp};
use crate::scene::{LightKind, SceneBuilder};
use crate::schema::declare;

declare! {
    pub struct ModelLightEntry {
        /// Its node's. With none, or that of an earlier one, its number among the models' lights from `"0"`.
        /// An unknown one is a warning.
        "name" name: String, Name, absence: Required;
        /// As for a light. The model's own is that of its strongest channel.
        "intensity" intensity: Option<f64>, INTENSITY, absence: Means("the model's");
        /// Multiplies `intensity`.
        "color" color: Option<DVec3>, RADIANCE, absence: Means("the model's");
        /// In the world. It takes the light off its node.
        "position" position_m: Option<Vec3>, POINT, absence: Means("the model's");
        /// Likewise.
        "direction" direction: Option<Vec3>, Direction, absence: Means("the model's");
    } with { art: LightArt; }
}

/// A model's light as the scene file leaves it. It serialises to the keys of a `[[light]]`.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct ModelLight {
    /// What a `[[model_light]]` finds it by.
    pub name: String,
    /// The `type` that a `[[light]]` like it has.
    #[serde(rename = "type")]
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
pub fn change(
    entries: &[At<ModelLightEntry>],
    first: usize,
    scene: &mut SceneBuilder,
) -> Result<Vec<ModelLight>> {
    let nodes = scene.draft.world_from_nodes();
    let lamps = &mut scene.draft.lamps[first..];
    let names = names(lamps);
    let mut warnings = Vec::new();
    for entry in entries {
        match names.iter().position(|known| *known == entry.name) {
            Some(index) => {
                change_one(&mut lamps[index], entry, &nodes).map_err(|cause| entry.at.error(cause))?
            }
            // The next export may drop or rename a lamp, and the level should still open.
            None => warnings.push(entry.at.error(unknown(
                "model light",
                &entry.name,
                names.iter().map(String::as_str),
            ))),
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

fn change_one(lamp: &mut Lamp, entry: &ModelLightEntry, nodes: &[DAffine3]) -> Result<()> {
    let ModelLight { intensity, color, .. } = describe(lamp, String::new(), nodes);
    lamp.light.intensity =
        (entry.color.unwrap_or(color.into()) * entry.intensity.unwrap_or(intensity.into())).as_vec3();
    (lamp.light.indirect, lamp.light.casts_shadow) = (entry.art.indirect, entry.art.casts_shadow);
    if entry.position_m.or(entry.direction).is_some() {
        let mut light = lamp.light.clone().moved(world_from_lamp(lamp, nodes));
        light.position = entry.position_m.unwrap_or(light.position);
        light.direction = entry.direction.unwrap_or(light.direction);
        // Moving it by nothing squares a rectangle's edges with its new direction.
        (lamp.light, lamp.carrier) = (light.moved(DAffine3::IDENTITY), Carrier::Anchor(Anchor::default()));
    }
    lamp.light.check()
}
