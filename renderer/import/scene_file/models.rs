//! `[[model]]`

use std::path::Path;

use glam::{DAffine3, DVec3};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::blend;
use super::context::{Context, Up, rotation};
use super::reader::At;
use crate::error::unknown;
use crate::import::gltf::{Playing, Selection};
use crate::import::models::built_in_name;
use crate::import::{Result, input, limits};
use crate::scene::SceneBuilder;
use crate::scene::motion::{Anchor, Node};
use crate::scene::sky::MAP_SUN;
use crate::schema::declare;

declare! {
    pub struct ModelEntry {
        /// A `.blend`, `.glb`, `.gltf`, `.fbx` or `.obj` file, or a built-in scene, which leaves its sky and shading behind.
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
        /// With `false` its lamps are left out.
        "lights" has_lights: bool = true, Switch;
        /// Multiplies its lights.
        "light_scale" light_scale: f32 = 1.0, INTENSITY;
        /// Multiplies the glow of its materials. With neither scale, [a glTF from Blender](blender.md#gltf-from-blender) gets 683.
        "emission_scale" emission_scale: f32 = 1.0, INTENSITY;
        /// Puts its nodes elsewhere.
        "node" nodes: Vec<At<NodeEntry>>, List(&Table(NodeEntry::keys), limits::MAX_ENTRIES);
    }
}

declare! {
    pub struct NodeEntry {
        /// That of a node. All that is below it goes with it, and its own animation stops. An unknown one is a warning.
        "name" name: String, Name, absence: Required;
        /// In place of its own, and of those above it.
        "scale" scale: DVec3 = DVec3::ONE, Numbers(&COORDINATE, &[1, 3], THREE);
        /// Likewise. About the fixed X, Y and Z axes, in that order.
        "rotation" rotation_deg: DVec3 = DVec3::ZERO, ROTATION;
        /// Likewise, in the model's coordinates.
        "position" position_m: DVec3 = DVec3::ZERO, POINT;
    }
}

impl At<NodeEntry> {
    fn place_in(&self, model: &mut SceneBuilder) {
        let placement = DAffine3::from_scale_rotation_translation(
            self.scale,
            rotation(self.rotation_deg),
            self.position_m,
        );
        let nodes = &mut model.draft.nodes;
        match nodes.iter_mut().find(|node| node.name.trim() == self.name) {
            Some(node) => {
                *node =
                    Node { is_movable: node.is_movable, ..Node::new(&node.name, Anchor::fixed(placement)) }
            }
            None => {
                let names = nodes.iter().map(|node| &*node.name).filter(|name| !name.is_empty());
                let warning = self.at.error(unknown("node", &self.name, names));
                model.warn(warning);
            }
        }
    }
}

/// `rescaled` names the materials whose glow the scene file scales.
pub fn add(entries: &[At<ModelEntry>], mut has_sky: bool, rescaled: &[&str], to: &mut Context) -> Result<()> {
    if let Some(flat) = entries.iter().find(|entry| entry.scale.element_product() == 0.0) {
        return Err(flat.at.error_in("scale", "`scale` must not be 0"));
    }
    let (mut triangles, mut shapes) = ([0; 2], FxHashSet::default());
    for entry in entries {
        let at_path = |cause| entry.at.error_in("path", cause);
        let mut model = entry.load(to).map_err(at_path)?;
        if !entry.at.has("light_scale") && !entry.at.has("emission_scale") {
            model.match_glow_to_lamps(rescaled).map_err(at_path)?;
        }
        if blend::is_blend(Path::new(&entry.path)) {
            take_world(&mut model, std::mem::replace(&mut has_sky, true), entry.light_scale, &mut to.scene);
        }
        if !entry.has_lights {
            model.lights.clear();
            model.draft.lamps.clear();
        }
        entry.nodes.iter().for_each(|node| node.place_in(&mut model));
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
        let model = match blend::is_blend(&source) {
            true => blend::load(&source, to.scene.shading, selection, to.assets),
            false => to.assets.model(&source, to.scene.shading, selection),
        };
        let mut model = model.map_err(|cause| cause.to_string())?;
        model.warnings.iter_mut().for_each(|warning| *warning = format!("{}: {warning}", self.path));
        model.scale_light(self.light_scale, self.emission_scale)?;
        Ok(model)
    }
}

/// Makes the world of a `.blend` the sky, with the sun that was found in it, unless the scene has a sky.
fn take_world(model: &mut SceneBuilder, has_sky: bool, light_scale: f32, scene: &mut SceneBuilder) {
    let is_sun = |at: &usize| model.sky_map.is_some() && model.draft.lamps[*at].name == MAP_SUN;
    let sun = (0..model.draft.lamps.len()).find(is_sun).map(|at| model.draft.lamps.remove(at));
    if !has_sky {
        scene.sky(model.sky * light_scale).sky_map = model.sky_map.take();
        scene.draft.lamps.extend(sun);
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
