//! `[[crowd]]`

use glam::{DAffine3, DVec3, UVec2, Vec2, Vec3};

use super::context::{Context, Up, rotation};
use super::reader::At;
use crate::import::Result;
use crate::import::crowd_clips::ClipRequest;
use crate::import::limits::{self, MAX_ENTRIES};
use crate::scene::MaterialId;
use crate::scene::crowds::{CROWD_POINT, CrowdLayout, CrowdPlan, ListedMember, Look, MAX_LOOKS, MAX_MEMBERS};
use crate::schema::declare;

/// A stroll.
const ROUTE_M_S: f32 = 1.3;
const TWO: &str = "two numbers, as in [1, 2]";

declare! {
    pub struct CrowdEntry {
        /// A label.
        "name" _name: String, Name;
        /// An animated glTF or FBX, or OBJ files with `#` for the frame's number. Of a list, each member gets one at random.
        "path" paths: Vec<String>, List(&Text, MAX_LOOKS), absence: Required;
        /// By name or number. Skins, morph targets and animated nodes are all baked.
        "animation" animation: Option<String>, NameOrNumber, absence: Means("the first");
        /// At which a glTF or FBX is sampled, or OBJ files play.
        "frame_rate" frames_hz: f32 = 30.0, Number(0.01..=1000.0);
        /// As for a model.
        "up" up: Up = Up::Y, Choice(Up::NAMES);
        /// The origin of the crowd's own coordinates.
        "position" position_m: DVec3 = DVec3::ZERO, POINT;
        /// As for a model.
        "rotation" rotation_deg: DVec3 = DVec3::ZERO, ROTATION;
        /// Scatters `count` members over this much of X and Z. Walkers wrap around at its ends.
        "size" size_m: Vec2, Numbers(&Number(0.001..=2e4), &[2], TWO), absence: Alternative;
        /// Stands them in columns and rows.
        "grid" grid: UVec2, Numbers(&Whole(1..=MAX_MEMBERS as u32, 1), &[2], TWO), absence: Alternative;
        /// Sends `count` members along a closed loop through three or more points, with rounded corners.
        "route" route_m: Vec<Vec3>, List(&CROWD_POINT, 1000), absence: Alternative;
        /// Places them one by one.
        "members" members: Vec<ListedMember>, List(&Table(ListedMember::keys), MAX_ENTRIES), absence: Alternative;
        /// Of members, with `size` or `route`.
        "count" count: usize, Whole(1..=MAX_MEMBERS as u32, 1), absence: Alternative;
        /// It is filled with lanes, one at least.
        "width" width_m: f32 = 0.0, Number(0.0..=2e4), needs: "route";
    } with { plan: CrowdPlan; }
}

pub fn add(entry: &At<CrowdEntry>, to: &mut Context) -> Result<()> {
    let strolls = entry.at.has("route") && !entry.at.has("velocity");
    let velocity_m_s = if strolls { ROUTE_M_S } else { entry.plan.velocity_m_s };
    let plan = CrowdPlan { layout: layout(entry, velocity_m_s > 0.0)?, velocity_m_s, ..entry.plan };
    if entry.paths.is_empty() {
        return Err(entry.at.error("`path` must name at least one model"));
    }
    let looks = entry.looks(to).map_err(|cause| entry.at.error_in("path", cause))?;
    let world_from_crowd =
        DAffine3::from_rotation_translation(rotation(entry.rotation_deg), entry.position_m);
    to.scene.crowd(looks, &plan, world_from_crowd).map_err(|cause| entry.at.error(cause))
}

fn layout(entry: &At<CrowdEntry>, walks: bool) -> Result<CrowdLayout> {
    let (&CrowdEntry { count, size_m, width_m, .. }, at) = (&**entry, &entry.at);
    let (layout, own): (_, &[&str]) = if at.has("members") {
        (CrowdLayout::Listed { members: entry.members.clone(), length_m: size_m.y }, &["members", "size"])
    } else if at.has("grid") {
        (CrowdLayout::Grid(entry.grid), &["grid"])
    } else if at.has("route") {
        (CrowdLayout::Route { count, waypoints: entry.route_m.clone(), width_m }, &["route", "count"])
    } else if at.has("size") {
        (CrowdLayout::Area { count, size_m }, &["size", "count"])
    } else {
        return Err(at.error("a crowd needs `members`, a `grid`, a `route` or a `size`"));
    };
    own.iter().filter(|&&key| walks || key != "size").try_for_each(|key| at.require(key))?;
    match ["grid", "route", "size", "count"].into_iter().find(|key| at.has(key) && !own.contains(key)) {
        Some(other) => Err(at.error_in(other, format!("`{other}` does not go with `{}`", own[0]))),
        None => Ok(layout),
    }
}

impl CrowdEntry {
    fn looks(&self, Context { scene, folder, assets }: &mut Context) -> Result<Vec<Look>> {
        let (animation, clip_from_model) =
            (self.animation.as_deref(), self.up.upright_from_model().as_mat3());
        let mut looks = Vec::new();
        for path in &self.paths {
            let request = ClipRequest { path, animation, frames_per_s: self.frames_hz, clip_from_model };
            let (clip, mut model) = request.load(folder, scene.shading, assets)?;
            model.warnings.iter().for_each(|warning| scene.warn(format!("{path}: {warning}")));
            let first = scene.take_materials(&mut model);
            looks.push(Look {
                clip,
                materials: (first..scene.materials.len() as u32).map(MaterialId).collect(),
            });
            scene.fit_textures(limits::TEXTURE_BUDGET_BYTES);
            limits::PARTS.check(scene.materials.len())?;
            scene.dressing.crowds.check_textures_with(&looks)?;
        }
        Ok(looks)
    }
}
