//! The `[[volume]]` and `[[material]]` entries, with which a scene departs from physics.

use std::ops::RangeInclusive;

use glam::{DVec3, Vec3};

use super::value::{Result, Value};
use super::{COORDINATE, INTENSITY, read_name, read_rotation};
use crate::error::unknown;
use crate::scene::limits::{MAX_COORDINATE_M, MAX_INTENSITY, MAX_VOLUMES};
use crate::scene::{AmbientVolume, Material};

pub const STRENGTH: RangeInclusive<f64> = 0.0..=100.0;
const LENGTH_M: RangeInclusive<f64> = 0.0..=MAX_COORDINATE_M;
const DEFAULT_FADE_M: f64 = 0.5;
const DEFAULT_BANDS: u32 = 3;

pub fn read_volumes(entries: Vec<Value>) -> Result<Vec<AmbientVolume>> {
    if let Some(extra) = entries.get(MAX_VOLUMES) {
        return Err(extra.error(format!("a scene may have at most {MAX_VOLUMES} volumes")));
    }
    entries.into_iter().map(read_volume).collect()
}

fn read_volume(entry: Value) -> Result<AmbientVolume> {
    entry.check_keys(&[
        "name",
        "position",
        "size",
        "radius",
        "rotation",
        "fade",
        "brightness",
        "tint",
        "ambient",
    ])?;
    entry.optional("name", "", |_| read_name(entry))?;
    let (half_size, radius_m) = match (entry.get("size"), entry.get("radius")) {
        (Some(size), None) => (size.vector(LENGTH_M)?.as_vec3() / 2.0, 0.0),
        (None, Some(radius)) => (Vec3::ZERO, radius.number(LENGTH_M)? as f32),
        _ => return Err(entry.error("a volume needs either `size`, for a box, or `radius`, for a sphere")),
    };
    let brightness = entry.optional("brightness", 1.0, |value| value.number(STRENGTH))?;
    Ok(AmbientVolume {
        centre: entry.required("position")?.vector(COORDINATE)?.as_vec3(),
        rotation: read_rotation(entry)?.as_quat(),
        half_size,
        radius_m,
        fade_m: entry.optional("fade", DEFAULT_FADE_M, |value| value.number(LENGTH_M))? as f32,
        tint: (entry.optional("tint", DVec3::ONE, |value| value.vector(STRENGTH))? * brightness).as_vec3(),
        ambient: entry.optional("ambient", DVec3::ZERO, |value| value.vector(INTENSITY))?.as_vec3(),
    })
}

/// What an entry does to every material of its name.
pub struct Restyle<'a> {
    entry: Value<'a>,
    name: &'a str,
    bounce: f32,
    emission: f32,
    casts_shadow: Option<bool>,
    /// Without a `style`, a material keeps its own.
    is_cel: Option<bool>,
    bands: u32,
    has_outline: bool,
}

impl<'a> Restyle<'a> {
    pub fn read(entry: Value<'a>) -> Result<Self> {
        entry.check_keys(&["name", "bounce", "emission", "casts_shadow", "style", "bands", "outline"])?;
        let bounce = entry.optional("bounce", 1.0, |value| value.number(STRENGTH))? as f32;
        let emission = entry.optional("emission", 1.0, |value| value.number(INTENSITY))? as f32;
        let styles = [("physical", false), ("cel", true)];
        let is_cel = entry.get("style").map(|value| value.keyword(&styles)).transpose()?;
        if let (Some(value), None) = (entry.get("bands").or(entry.get("outline")), is_cel) {
            return Err(value.error(format!("`{}` does nothing without `style = \"cel\"`", value.key)));
        }
        let bands = entry.optional("bands", DEFAULT_BANDS, |value| value.whole(2..=Material::MAX_BANDS))?;
        let has_outline = entry.optional("outline", false, Value::flag)?;
        let casts_shadow = entry.get("casts_shadow").map(Value::flag).transpose()?;
        Ok(Self {
            entry,
            name: read_name(entry)?,
            bounce,
            emission,
            casts_shadow,
            is_cel,
            bands,
            has_outline,
        })
    }

    pub fn apply(&self, materials: &mut [Material]) -> Result<()> {
        if !materials.iter().any(|material| material.name == self.name) {
            let names = materials.iter().map(|material| &*material.name).filter(|name| !name.is_empty());
            return Err(self.entry.error(unknown("material", self.name, names)));
        }
        for material in materials.iter_mut().filter(|material| material.name == self.name) {
            (material.bounce, material.emission) =
                (material.bounce * self.bounce, material.emission * self.emission);
            material.casts_shadow = self.casts_shadow.unwrap_or(material.casts_shadow);
            match self.is_cel {
                Some(true) => *material = material.clone().cel(self.bands, self.has_outline),
                Some(false) => material.cel = None,
                None => {}
            }
            if f64::from(material.emission.max_element()) > MAX_INTENSITY {
                return Err(self
                    .entry
                    .error(format!("`emission` takes it over the limit of {MAX_INTENSITY:e} cd/m²")));
            }
        }
        Ok(())
    }
}
