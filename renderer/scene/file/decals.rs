//! The scene file's decals.

use std::ops::RangeInclusive;
use std::path::Path;

use glam::{DVec3, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::value::{Result, Value};
use super::{COORDINATE, DEGREES, INTENSITY, TIME_S, read_direction, read_name};
use crate::scene::decals::{Blend, Border, Decal, Life, MAX_DECALS};
use crate::scene::limits::MAX_TEXTURE_SIDE;
use crate::scene::models::Models;
use crate::scene::{SceneBuilder, input};

const SHARE: RangeInclusive<f64> = 0.0..=1.0;
const SIDE_M: RangeInclusive<f64> = 0.001..=10_000.0;
const MARGIN_M: RangeInclusive<f64> = 0.0..=10_000.0;
/// Enough for an uneven floor, and too little for what stands on it.
const DEFAULT_DEPTH_M: f32 = 0.2;
const KEYS: [&str; 27] = [
    "name",
    "position",
    "direction",
    "roll",
    "size",
    "blend",
    "color",
    "opacity",
    "roughness",
    "metallic",
    "emission",
    "map",
    "normal_map",
    "roughness_map",
    "emission_map",
    "normal_scale",
    "border",
    "slice",
    "round",
    "feather",
    "fade_angles",
    "on_objects",
    "start",
    "life",
    "fade_in",
    "fade_out",
    "repeat",
];

pub fn apply(root: Value, folder: &Path, loaded: &mut Models, scene: &mut SceneBuilder) -> Result<()> {
    for entry in root.list("decal", MAX_DECALS)? {
        entry.check_keys(&KEYS)?;
        entry.required("position")?;
        scene.dressing.decals.push(read(entry, &[], folder, loaded)?);
    }
    scene.dressing.decals.check_limits()
}

/// Reads one table, which may also have the caller's `other_keys`. `position` defaults to the origin.
pub fn read(entry: Value, other_keys: &[&str], folder: &Path, loaded: &mut Models) -> Result<Decal> {
    entry.check_keys(&[&KEYS, other_keys].concat())?;
    entry.optional("name", "", |_| read_name(entry))?;
    let number_or =
        |key, range, default: f32| -> Result<f32> { Ok(entry.float(key, range)?.unwrap_or(default)) };
    let vector = |key, range, default| entry.optional(key, default, |value| value.vector(range));
    let mut map = |key, srgb| {
        let load = |file: Value| {
            let path = input::locate(folder, file.string()?);
            path.and_then(|path| loaded.picture(&path, srgb)).map_err(|cause| file.error(cause))
        };
        entry.optional(key, None, load)
    };
    let size = entry.required("size")?;
    let size_m = match numbers(size, SIDE_M)?[..] {
        [width, height] => Vec3::new(width, height, DEFAULT_DEPTH_M),
        [width, height, depth] => Vec3::new(width, height, depth),
        _ => return Err(size.error("`size` must be [width, height] or [width, height, depth]")),
    };
    let direction = entry.optional("direction", DVec3::NEG_Y, read_direction)?;
    let plain = Decal::new(vector("position", COORDINATE, DVec3::ZERO)?, direction, size_m)
        .rolled(entry.optional("roll", 0.0, |value| value.number(DEGREES))?);
    let has_color = entry.get("color").or(entry.get("map")).is_some();
    let blends = [("over", Blend::Over), ("multiply", Blend::Multiply)];
    let usual_blend = if has_color { Blend::Over } else { Blend::Multiply };
    let mut decal = Decal {
        blend: entry.optional("blend", usual_blend, |value| value.keyword(&blends))?,
        color: vector("color", SHARE, DVec3::ONE)?.as_vec3(),
        opacity: number_or("opacity", SHARE, plain.opacity)?,
        roughness: entry.float("roughness", SHARE)?,
        metallic: entry.float("metallic", SHARE)?,
        emission: vector("emission", INTENSITY, DVec3::ZERO)?.as_vec3(),
        normal_scale: number_or("normal_scale", -100.0..=100.0, plain.normal_scale)?,
        is_round: entry.optional("round", false, Value::flag)?,
        feather_m: number_or("feather", MARGIN_M, plain.feather_m)?,
        fade_deg: entry.optional("fade_angles", plain.fade_deg, read_angles)?,
        is_on_objects: entry.optional("on_objects", false, Value::flag)?,
        life: Life {
            start_s: number_or("start", TIME_S, 0.0)?,
            length_s: number_or("life", TIME_S, f32::INFINITY)?,
            fade_in_s: number_or("fade_in", TIME_S, 0.0)?,
            fade_out_s: number_or("fade_out", TIME_S, 0.0)?,
            repeat_s: number_or("repeat", 0.001..=*TIME_S.end(), 0.0)?,
        },
        map: map("map", true)?,
        normal_map: map("normal_map", false)?,
        roughness_map: map("roughness_map", false)?,
        emission_map: map("emission_map", true)?,
        ..plain
    };
    for (key, needed) in [("emission_map", "emission"), ("fade_out", "life"), ("slice", "border")] {
        entry.needs(key, needed)?;
    }
    decal.border = entry.optional("border", None, |border| read_border(entry, border, &decal))?;
    Ok(decal)
}

fn numbers(list: Value, range: RangeInclusive<f64>) -> Result<Vec<f32>> {
    list.items().into_iter().map(|item| Ok(item.number(range.clone())? as f32)).collect()
}

fn read_angles(value: Value) -> Result<Vec2> {
    match numbers(value, 0.0..=180.0)?[..] {
        [whole, gone] if whole <= gone => Ok(Vec2::new(whole, gone)),
        _ => Err(value.error("`fade_angles` must be two angles, the smaller first, as in [60, 80]")),
    }
}

fn read_border(entry: Value, border: Value, decal: &Decal) -> Result<Option<Border>> {
    let sides = |value: Value, range| match numbers(value, range)?[..] {
        [all] => Ok(Vec4::splat(all)),
        [left, top, right, bottom] => Ok(Vec4::new(left, top, right, bottom)),
        _ => Err(value.error(format!("`{}` must be one number, or [left, top, right, bottom]", value.key))),
    };
    let Some(size) = decal.maps().into_iter().flatten().next().map(|map| map.size) else {
        let is_named = KEYS.iter().any(|key| key.ends_with("map") && entry.get(key).is_some());
        return if is_named { Ok(None) } else { Err(border.error("`border` needs a map to cut")) };
    };
    let slice = entry.required("slice")?;
    let texels = sides(slice, 0.0..=f64::from(MAX_TEXTURE_SIDE))?;
    if (texels.xy() + texels.zw()).cmpgt(size.as_vec2()).any() {
        return Err(slice.error(format!("`slice` takes more than the map's {}x{} texels", size.x, size.y)));
    }
    Ok(Some(Border::new(texels, size, sides(border, MARGIN_M)?)))
}
