//! `[[volume]]` and `[[material]]`, with which a scene departs from physics.

use glam::{DVec3, Vec3};

use super::context::rotation;
use super::reader::At;
use crate::error::unknown;
use crate::import::Result;
use crate::import::limits::MAX_INTENSITY;
use crate::scene::{AmbientVolume, Material, SceneBuilder};
use crate::schema::declare;

declare! {
    pub struct VolumeEntry {
        /// A label.
        "name" _name: String, Name;
        /// Its centre.
        "position" position_m: Vec3, POINT, absence: Required;
        /// Makes it a box.
        "size" size_m: Vec3, Numbers(&Number(0.0..=MAX_COORDINATE_M), &[3], THREE), absence: Alternative;
        /// Makes it a sphere.
        "radius" radius_m: f32, Number(0.0..=MAX_COORDINATE_M), absence: Alternative;
        /// As for a model.
        "rotation" rotation_deg: DVec3 = DVec3::ZERO, ROTATION;
        /// The effect is whole inside the shape, and gone this far outside it. It ignores walls.
        "fade" fade_m: f32 = 0.5, Number(0.0..=MAX_COORDINATE_M);
        /// Multiplies the indirect light. Reflections only get darker.
        "brightness" brightness: f64 = 1.0, GAIN;
        /// Multiplies it too.
        "tint" tint: DVec3 = DVec3::ONE, Color(100.0);
        /// Light to add, as the cd/m² that it gives a white surface.
        "ambient" ambient: Vec3 = Vec3::ZERO, RADIANCE;
    }
}

pub fn add_volume(entry: &At<VolumeEntry>, scene: &mut SceneBuilder) -> Result<()> {
    if entry.at.has("size") == entry.at.has("radius") {
        return Err(entry.at.error("a volume needs either `size`, for a box, or `radius`, for a sphere"));
    }
    let VolumeEntry { position_m: centre, radius_m, fade_m, ambient, .. } = **entry;
    let (rotation, tint) =
        (rotation(entry.rotation_deg).as_quat(), (entry.tint * entry.brightness).as_vec3());
    let half_size = entry.size_m / 2.0;
    scene.volumes.push(AmbientVolume { centre, rotation, half_size, radius_m, fade_m, tint, ambient });
    Ok(())
}

declare! {
    pub struct MaterialEntry {
        /// That of the models' materials. The viewer's picker shows it.
        "name" name: String, Name, absence: Required;
        /// Multiplies the light that it passes on, up to an albedo of 0.9. Its own look stays.
        "bounce" bounce: f32 = 1.0, GAIN;
        /// Multiplies its glow, as its file has it: in place of the 683 that [a glTF from Blender](blender.md#gltf-from-blender) gets.
        "emission" emission: f32 = 1.0, INTENSITY;
        /// With `false` every light shines through it, as through the bulb around a lamp.
        "casts_shadow" casts_shadow: bool = true, Switch;
        /// `cel` shows light in flat bands.
        "style" style: Option<String>, Choice(&["cel", "physical"]), absence: Means("its own");
        /// How many tones each light gives, with its shadow.
        "bands" bands: u32 = 3, Whole(2..=Material::MAX_BANDS, 1), needs: "style = \"cel\"";
        /// Black lines inside its silhouette and along creases of over 45°, a pixel wide for each 360 rows.
        "outline" has_outline: bool = false, Switch, needs: "style = \"cel\"";
    }
}

pub fn restyle(entry: &At<MaterialEntry>, materials: &mut [Material]) -> Result<()> {
    if !materials.iter().any(|material| material.name == entry.name) {
        let names = materials.iter().map(|material| &*material.name).filter(|name| !name.is_empty());
        return Err(entry.at.error(unknown("material", &entry.name, names)));
    }
    for material in materials.iter_mut().filter(|material| material.name == entry.name) {
        material.bounce *= entry.bounce;
        material.emission *= entry.emission;
        if entry.at.has("casts_shadow") {
            material.casts_shadow = entry.casts_shadow;
        }
        match entry.style.as_deref() {
            Some("cel") => *material = material.clone().cel(entry.bands, entry.has_outline),
            Some(_) => material.cel = None,
            None => {}
        }
        if f64::from(material.emission.max_element()) > MAX_INTENSITY {
            return Err(entry
                .at
                .error(format!("`emission` takes it over the limit of {MAX_INTENSITY:e} cd/m²")));
        }
    }
    Ok(())
}
