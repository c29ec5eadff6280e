//! `[[model]]`

use std::path::Path;

use glam::{DAffine3, DVec3};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::context::{Context, Up, rotation};
use super::reader::At;
use crate::import::gltf::{Playing, Selection};
use crate::import::models::built_in_name;
use crate::import::{Result, input, limits};
use crate::scene::SceneBuilder;
use crate::schema::declare;

declare! {
    pub struct ModelEntry {
        /// A `.glb`, `.gltf`, `.fbx` or `.obj` file, or a built-in scene, which leaves its sky and shading behind.
        "path" path: String, Text, absence: Required;
        /// Makes the whole model a node of this name.
        "name" name: String, Name;
        /// Which of a glTF file's scenes to take, by name or by number from 0.
        "scene" scene: Option<String>, NameOrNumber, absence: Means("the file's default");
                /// Which of a glTF file's sets of materials to take, by name or by number from 0.
        "variant" variant: Option<String>, NameOrNumber, absence: Means("its plain materials");
        /// The animation to play before any other, or `false` for none.
        "animation" animation: Value = true.into(), OrSwitch(&NameOrNumber);
        /// `z` stands up a model that was made with Z up. Applied first.
        "up" up: Up = Up::Y, Choice(Up::NAMES);
        /// A negative one mirrors. Its lights' ranges follow it, and their intensities do not.
        "scale" scale: DVec3 = DVec3::ONE, Numbers(&COORDINATE, &[1, 3], THREE);
        /// About the fixed X, Y and Z axes, in that order.
        "rotation" rotation_deg: DVec3 = DVec3::ZERO, ROTATION;
        /// Applied last.
        "position" position_m: DVec3 = DVec3::ZERO, POINT;
        /// Multiplies its lights.
        "light_scale" light_scale: f32 = 1.0, INTENSITY;
        /// Multiplies the glow of its materials.
        "emission_scale" emission_scale: f32 = 1.0, INTENSITY;
    }
}

pub fn add(entries: &[At<ModelEntry>], to: &mut Context) -> Result<()> {
    if let Some(flat) = entries.iter().find(|entry| entry.scale.element_product() == 0.0) {
        return Err(flat.at.error_in("scale", "`scale` must not be 0"));
    }
    let (mut triangles, mut shapes) = ([0; 2], FxHashSet::default());
    for entry in entries {
        let at_path = |cause| entry.at.error_in("path", cause);
        let model = entry.load(to).map_err(at_path)?;
        let new = model.shapes().filter(|(shape, _)| shapes.insert(std::ptr::from_ref(*shape)));
        triangles[0] += new.map(|(shape, _)| shape.triangles.len() as u64).sum::<u64>();
        triangles[1] += model.triangle_count();
        let placement = DAffine3::from_scale_rotation_translation(
            entry.scale,
            rotation(entry.rotation_deg),
            entry.position_m,
        );
        to.scene.absorb(model, &entry.name, placement * DAffine3::from_mat3(entry.up.upright_from_model()));
        keep_within_limits(&mut to.scene, triangles).map_err(at_path)?;
    }
    to.scene.dressing.check_limits()
}

impl ModelEntry {
    fn load(&self, to: &mut Context) -> Result<SceneBuilder> {
        let playing = match &self.animation {
            Value::String(name) => Playing::Preferring(name),
            Value::Bool(false) => Playing::None,
            _ => Playing::All,
        };
        let selection = Selection { scene: self.scene.as_deref(), playing, variant: self.variant.as_deref() };
        let source = match built_in_name(Path::new(&self.path)) {
            Some(_) if selection != Selection::default() => {
                return Err("a built-in scene takes no `animation`, `scene` or `variant`".into());
            }
            Some(name) => name.into(),
            None => input::locate(to.folder, &self.path)?,
        };
        let mut model =
            to.assets.model(&source, to.scene.shading, selection).map_err(|cause| cause.to_string())?;
        model.warnings.iter_mut().for_each(|warning| *warning = format!("{}: {warning}", self.path));
        model.scale_light(self.light_scale, self.emission_scale)?;
        Ok(model)
    }
}

/// For after each model, since many that each fit may not do so together.
fn keep_within_limits(scene: &mut SceneBuilder, [stored, placed]: [u64; 2]) -> Result<()> {
    scene.draft.check_limits()?;
    scene.fit_textures(limits::TEXTURE_BUDGET_BYTES);
    limits::LIGHTS.check(scene.light_count())?;
    limits::PARTS.check(scene.draft.nodes.len().max(scene.materials.len()))?;
    limits::TRIANGLES.check(stored).and(limits::PLACED_TRIANGLES.check(placed))
}
