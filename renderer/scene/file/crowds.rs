//! The scene file's crowds.

use std::ops::RangeInclusive;
use std::path::Path;

use glam::{DAffine3, DVec3, Mat3, UVec2, Vec2, Vec3};

use super::value::{Result, Value};
use super::{COORDINATE, DEGREES, read_name, read_rotation};
use crate::scene::crowds::{Layout, Listed, Look, MAX_LOOKS, MAX_MEMBERS, Plan, Source};
use crate::scene::limits::{self, MAX_ENTRIES};
use crate::scene::models::Models;
use crate::scene::{MaterialId, SceneBuilder};

const DEFAULT_FRAMES_PER_S: f64 = 30.0;
/// A stroll.
const DEFAULT_ROUTE_M_S: f32 = 1.3;
/// A crowd's own coordinates have 32 bits, which is 1 mm at this distance.
const OWN_M: RangeInclusive<f64> = -1e4..=1e4;
const LENGTH_M: RangeInclusive<f64> = 0.001..=2e4;
const SCALE: RangeInclusive<f64> = 1e-6..=1e6;
const SPEED: RangeInclusive<f64> = 0.0..=100.0;
const OFFSET_S: RangeInclusive<f64> = -86_400.0..=86_400.0;
const MAX_WAYPOINTS: usize = 1000;

const KEYS: &[&str] = &[
    "name",
    "path",
    "animation",
    "frame_rate",
    "up",
    "position",
    "rotation",
    "members",
    "grid",
    "route",
    "count",
    "size",
    "width",
    "spacing",
    "velocity",
    "two_way",
    "heading",
    "scale",
    "speed",
    "offset",
    "seed",
    "simplify",
];

pub fn apply(root: Value, folder: &Path, loaded: &mut Models, scene: &mut SceneBuilder) -> Result<()> {
    // Models may have brought some.
    scene.dressing.crowds.check_limits()?;
    for entry in root.list("crowd", MAX_LOOKS)? {
        entry.check_keys(KEYS)?;
        entry.optional("name", "", |_| read_name(entry))?;
        let position = entry.optional("position", DVec3::ZERO, |value| value.vector(COORDINATE))?;
        let world_from_crowd = DAffine3::from_rotation_translation(read_rotation(entry)?, position);
        let plan = read_plan(entry)?;
        let looks = read_looks(entry, folder, loaded, scene)?;
        scene.crowd(looks, &plan, world_from_crowd).map_err(|cause| entry.error(cause))?;
    }
    Ok(())
}

fn read_looks(
    entry: Value,
    folder: &Path,
    loaded: &mut Models,
    scene: &mut SceneBuilder,
) -> Result<Vec<Look>> {
    let ups = [("y", Mat3::IDENTITY), ("z", Mat3::from_cols(Vec3::X, Vec3::NEG_Z, Vec3::Y))];
    let source = Source {
        path: "",
        animation: entry.get("animation").map(Value::name_or_number).transpose()?,
        frames_per_s: entry.optional("frame_rate", DEFAULT_FRAMES_PER_S, |it| it.number(0.01..=1000.0))?
            as f32,
        clip_from_model: entry.optional("up", Mat3::IDENTITY, |value| value.keyword(&ups))?,
    };
    if entry.required("path")?.items().is_empty() {
        return Err(entry.error("`path` must name at least one model"));
    }
    let mut looks = Vec::<Look>::new();
    for value in entry.list("path", MAX_LOOKS)? {
        let path = value.string()?;
        let baked = Source { path, ..source }.load(folder, scene.shading, loaded);
        let (clip, mut model) = baked.map_err(|cause| value.error(cause))?;
        model.warnings.iter().for_each(|warning| scene.warn(format!("{path}: {warning}")));
        let first = scene.take_materials(&mut model);
        looks.push(Look { clip, materials: (first..scene.materials.len() as u32).map(MaterialId).collect() });
        scene.fit_textures(limits::TEXTURE_BUDGET_BYTES);
        limits::check_parts(scene.materials.len())
            .and(scene.dressing.crowds.check_textures_with(&looks))
            .map_err(|cause| value.error(cause))?;
    }
    Ok(looks)
}

fn read_plan(entry: Value) -> Result<Plan> {
    let usual_m_s = if entry.get("route").is_some() { DEFAULT_ROUTE_M_S } else { 0.0 };
    let velocity_m_s = entry.float("velocity", 0.0..=1000.0)?.unwrap_or(usual_m_s);
    let usual = Plan::new(read_layout(entry, velocity_m_s > 0.0)?);
    let span = |key, range| entry.get(key).map(|value| value.span(range)).transpose();
    Ok(Plan {
        spacing_m: entry.float("spacing", 0.0..=1000.0)?,
        velocity_m_s,
        is_two_way: entry.optional("two_way", usual.is_two_way, Value::flag)?,
        heading_deg: span("heading", DEGREES)?,
        scale: span("scale", SCALE)?.unwrap_or(usual.scale),
        speed: span("speed", SPEED)?.unwrap_or(usual.speed),
        offset_s: span("offset", OFFSET_S)?,
        seed: entry.optional("seed", usual.seed, |value| value.whole(0..=u32::MAX))?,
        simplify_px: entry.float("simplify", 0.0..=100.0)?.unwrap_or(usual.simplify_px),
        ..usual
    })
}

fn read_layout(entry: Value, walks: bool) -> Result<Layout> {
    let count = || Ok::<_, String>(entry.required("count")?.whole(1..=MAX_MEMBERS as u32)? as usize);
    let size_m = || {
        let [x, z] = pair(entry.required("size")?)?.map(|side| side.number(LENGTH_M));
        Ok::<_, String>(Vec2::new(x? as f32, z? as f32))
    };
    let kind = ["members", "grid", "route", "size"].into_iter().find(|key| entry.get(key).is_some());
    let (layout, own_keys): (_, &[&str]) = match kind {
        Some("members") => {
            let members =
                entry.list("members", MAX_ENTRIES)?.into_iter().map(read_member).collect::<Result<_>>()?;
            (
                Layout::Listed { members, length_m: if walks { size_m()?.y } else { 0.0 } },
                &["members", "size"],
            )
        }
        Some("grid") => {
            let [x, z] = pair(entry.required("grid")?)?.map(|side| side.whole(1..=MAX_MEMBERS as u32));
            (Layout::Grid(UVec2::new(x?, z?)), &["grid"])
        }
        Some("route") => {
            let waypoints = entry.list("route", MAX_WAYPOINTS)?.into_iter();
            let waypoints =
                waypoints.map(|point| Ok(point.vector(OWN_M)?.as_vec3())).collect::<Result<_>>()?;
            let width_m = entry.float("width", 0.0..=*LENGTH_M.end())?.unwrap_or(0.0);
            (Layout::Route { count: count()?, waypoints, width_m }, &["route", "count", "width"])
        }
        Some(_) => (Layout::Area { count: count()?, size_m: size_m()? }, &["size", "count"]),
        None => return Err(entry.error("a crowd needs `members`, a `grid`, a `route` or a `size`")),
    };
    let others =
        ["grid", "route", "size", "count", "width"].into_iter().filter(|key| !own_keys.contains(key));
    match others.filter_map(|key| entry.get(key)).next() {
        Some(other) => Err(other.error(format!("`{}` does not go with `{}`", other.key, own_keys[0]))),
        None => Ok(layout),
    }
}

fn read_member(member: Value) -> Result<Listed> {
    member.check_keys(&["position", "heading", "scale", "speed", "offset"])?;
    Ok(Listed {
        position: member.required("position")?.vector(OWN_M)?.as_vec3(),
        heading_deg: member.float("heading", DEGREES)?,
        scale: member.float("scale", SCALE)?,
        speed: member.float("speed", SPEED)?,
        offset_s: member.float("offset", OFFSET_S)?,
    })
}

fn pair(value: Value<'_>) -> Result<[Value<'_>; 2]> {
    let refusal = |_| value.error(format!("`{}` must be two numbers, as in [1, 2]", value.key));
    value.items().try_into().map_err(refusal)
}
