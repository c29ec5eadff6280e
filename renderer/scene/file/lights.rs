//! The `[[light]]` entries.

use glam::{DVec3, Vec2, Vec3};

use super::art::STRENGTH;
use super::value::{Result, Value};
use super::{COORDINATE, INTENSITY, read_direction, read_name, read_repeat, read_times};
use crate::scene::limits::{MAX_COORDINATE_M, MAX_INTENSITY};
use crate::scene::motion::{Carrier, Flicker, FlickerStyle, Lamp, Switch};
use crate::scene::{Light, LightKind};

/// As in `KHR_lights_punctual`.
const DEFAULT_OUTER_ANGLE_DEG: f64 = 45.0;
/// About that of a candle.
const DEFAULT_FLICKER_HZ: f64 = 10.0;
const LENGTH_M: std::ops::RangeInclusive<f64> = 0.001..=MAX_COORDINATE_M;
const KEYS: &[&str] = &[
    "type",
    "name",
    "position",
    "direction",
    "intensity",
    "color",
    "inner_angle",
    "outer_angle",
    "range",
    "indirect",
    "casts_shadow",
    "size",
    "width_along",
    "flicker",
];
/// A light of an effect has none of these.
const SCENE_KEYS: &[&str] = &["attach", "movable", "on", "toggles", "repeat"];

/// A lamp, and the name of the node that is to carry it once the models are loaded.
pub fn read_lamp(entry: Value<'_>) -> Result<(Lamp, Option<Value<'_>>)> {
    entry.check_keys(&[KEYS, SCENE_KEYS].concat())?;
    let mut lamp = read_plain_lamp(entry, entry.get("attach").is_some())?;
    lamp.is_movable = entry.optional("movable", false, Value::flag)?;
    lamp.switch = read_switch(entry)?;
    match entry.get("attach") {
        Some(target) if target.string()?.trim().eq_ignore_ascii_case("camera") => {
            Ok((Lamp { carrier: Carrier::Camera, ..lamp }, None))
        }
        node => Ok((lamp, node)),
    }
}

/// It has no name, since an effect may be placed many times.
pub fn read_lamp_of_effect(entry: Value, other_keys: &[&str]) -> Result<Lamp> {
    entry.check_keys(&[KEYS, other_keys].concat())?;
    let lamp = read_plain_lamp(entry, true)?;
    if lamp.light.kind == LightKind::Directional {
        return Err(entry.error("a light of an effect cannot be directional"));
    }
    Ok(Lamp { name: String::new(), ..lamp })
}

fn read_plain_lamp(entry: Value, is_carried: bool) -> Result<Lamp> {
    let name = entry.optional("name", "", |_| read_name(entry))?;
    let indirect = entry.optional("indirect", 1.0, |value| value.number(STRENGTH))? as f32;
    let casts_shadow = entry.optional("casts_shadow", true, Value::flag)?;
    let lamp = Lamp::new(name, Light { indirect, casts_shadow, ..read_light(entry, is_carried)? });
    Ok(Lamp { flicker: entry.get("flicker").map(read_flicker).transpose()?, ..lamp })
}

pub fn read_switch(entry: Value) -> Result<Switch> {
    let toggles_s = read_times(entry.get("toggles").map(Value::items).unwrap_or_default())?;
    let period_s = read_repeat(entry, &toggles_s)?;
    Ok(Switch { starts_off: !entry.optional("on", true, Value::flag)?, toggles_s, period_s })
}

fn read_light(light: Value, is_carried: bool) -> Result<Light> {
    #[derive(Clone, Copy)]
    enum Type {
        Point,
        Spot,
        Rectangle,
        Directional,
    }
    let types = [
        ("point", Type::Point),
        ("spot", Type::Spot),
        ("rectangle", Type::Rectangle),
        ("directional", Type::Directional),
    ];
    let kind = light.required("type")?.keyword(&types)?;
    let color = light.optional("color", DVec3::ONE, |value| value.vector(INTENSITY))?;
    let intensity = color * light.required("intensity")?.number(INTENSITY)?;
    if intensity.max_element() > MAX_INTENSITY {
        return Err(light.error(format!("`color` times `intensity` is over the limit of {MAX_INTENSITY:e}")));
    }
    // A carried light needs no place of its own: it sits at its carrier's origin and looks where that does.
    let placed = |key, on_carrier: Vec3, read: &dyn Fn(Value) -> Result<DVec3>| match light.get(key) {
        None if is_carried => Ok(on_carrier),
        _ => read(light.required(key)?).map(|vector| vector.as_vec3()),
    };
    let position = || placed("position", Vec3::ZERO, &|value| value.vector(COORDINATE));
    let direction = || placed("direction", Vec3::NEG_Z, &read_direction);
    let intensity = intensity.as_vec3();
    let lamp = match kind {
        Type::Directional => return Ok(Light::directional(direction()?, intensity)),
        Type::Point => Light::point(position()?, intensity),
        Type::Spot => {
            let outer =
                light.optional("outer_angle", DEFAULT_OUTER_ANGLE_DEG, |value| value.number(0.01..=90.0))?;
            let inner = light.optional("inner_angle", 0.0, |value| value.number(0.0..=outer))?;
            Light::spot(position()?, direction()?, intensity, inner as f32, outer as f32)
        }
        Type::Rectangle => {
            let rectangle =
                Light::rectangle(position()?, direction()?, read_size(light.required("size")?)?, intensity);
            turn_rectangle(rectangle, light.get("width_along"))?
        }
    };
    let range_m = light.optional("range", f64::INFINITY, |value| value.number(LENGTH_M))?;
    Ok(Light { range_m: range_m as f32, ..lamp })
}

fn read_size(size: Value) -> Result<Vec2> {
    let [width, height] = size.items()[..] else {
        return Err(size.error("`size` must be a width and a height, as in [1.2, 0.6]"));
    };
    Ok(Vec2::new(width.number(LENGTH_M)? as f32, height.number(LENGTH_M)? as f32))
}

fn turn_rectangle(rectangle: Light, width_along: Option<Value>) -> Result<Light> {
    let Some(value) = width_along else { return Ok(rectangle) };
    let axis = read_direction(value)?.as_vec3();
    if axis.cross(rectangle.direction).length() < 1e-4 {
        return Err(value.error("`width_along` must not be parallel to `direction`"));
    }
    Ok(rectangle.width_along(axis))
}

fn read_flicker(flicker: Value) -> Result<Flicker> {
    flicker.check_keys(&["style", "depth", "rate", "seed"])?;
    let styles = [("flame", FlickerStyle::Flame), ("failing", FlickerStyle::Failing)];
    let style = flicker.optional("style", FlickerStyle::Flame, |value| value.keyword(&styles))?;
    let usual_depth = if style == FlickerStyle::Flame { 0.4 } else { 1.0 };
    Ok(Flicker {
        style,
        depth: flicker.optional("depth", usual_depth, |value| value.number(0.0..=1.0))? as f32,
        rate_hz: flicker.optional("rate", DEFAULT_FLICKER_HZ, |value| value.number(0.01..=1000.0))? as f32,
        seed: flicker.optional("seed", 0, |value| value.whole(0..=u32::MAX))?,
    })
}
