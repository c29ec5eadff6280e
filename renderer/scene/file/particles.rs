//! The `[[emitter]]` and `[[effect]]` entries.

use std::ops::RangeInclusive;
use std::path::Path;

use glam::{DAffine3, DVec3, Mat3, Vec3};

use super::value::{Result, Value};
use super::{COORDINATE, DEGREES, INTENSITY, TIME_S, decals, lights};
use super::{read_direction, read_name, read_rotation};
use crate::error::unknown;
use crate::scene::decals::MAX_DECALS;
use crate::scene::limits::{self, MAX_ENTRIES, MAX_LIGHTS};
use crate::scene::models::Models;
use crate::scene::motion::Lamp;
use crate::scene::particles::{Effect, Emitter, Look, Pulse, Source, Timing, Trail};
use crate::scene::particles::{MAX_CURVE_KEYS, MAX_PARTICLES};
use crate::scene::{SceneBuilder, input};

const SHARE: RangeInclusive<f64> = 0.0..=1.0;
const LENGTH_M: RangeInclusive<f64> = 0.0..=10_000.0;
/// Of a speed or an acceleration.
const SIGNED: RangeInclusive<f64> = -10_000.0..=10_000.0;
const FACTOR: RangeInclusive<f64> = 0.0..=1000.0;
const LIFE_S: RangeInclusive<f64> = 0.001..=3600.0;
const PERIOD_S: RangeInclusive<f64> = 0.001..=*TIME_S.end();
const MAX_SEGMENTS: u32 = 64;
/// Enough for the arc of a spark.
const DEFAULT_SEGMENTS: u32 = 8;
/// With `start` or `delay`.
const EMITTER_KEYS: &[&str] = &[
    "name",
    "position",
    "shape",
    "extent",
    "rotation",
    "rate",
    "burst",
    "duration",
    "repeat",
    "life",
    "direction",
    "spread",
    "speed",
    "gravity",
    "drag",
    "wind",
    "swirl",
    "swirl_rate",
    "size",
    "growth",
    "color",
    "opacity",
    "emission",
    "brightness",
    "additive",
    "look",
    "texture",
    "angle",
    "spin",
    "softness",
    "trail",
    "segments",
    "seed",
];

pub fn apply(root: Value, folder: &Path, loaded: &mut Models, scene: &mut SceneBuilder) -> Result<()> {
    for entry in root.list("emitter", MAX_ENTRIES)? {
        let emitter = read_emitter(entry, "start", folder, loaded)?;
        entry.required("position")?;
        scene.dressing.particles.push(emitter);
        scene.dressing.particles.check_counts().map_err(|cause| entry.error(cause))?;
    }
    let mut effects: Vec<(&str, Effect)> = Vec::new();
    for entry in root.list("effect", MAX_ENTRIES)? {
        let effect = read_effect(entry, &effects, folder, loaded)?;
        let name = entry.optional("name", "", |_| read_name(entry))?;
        if !name.is_empty() && effects.iter().any(|(earlier, _)| *earlier == name) {
            return Err(entry.error(format!("another effect is already called `{name}`")));
        }
        let world_from_effect = DAffine3::from_scale_rotation_translation(
            DVec3::splat(entry.optional("scale", 1.0, |value| value.number(0.001..=1000.0))?),
            read_rotation(entry)?,
            entry.required("position")?.vector(COORDINATE)?,
        );
        scene.effect(&effect, world_from_effect, entry.float("start", TIME_S)?);
        let decals = if effect.decals.is_empty() { Ok(()) } else { scene.dressing.decals.check_limits() };
        let fits = decals
            .and(scene.dressing.particles.check_counts())
            .and(limits::check_lights(scene.light_count()));
        fits.map_err(|cause| entry.error(cause))?;
        effects.extend((!name.is_empty()).then_some((name, effect)));
    }
    scene.dressing.particles.check_limits()
}

fn read_effect(
    entry: Value,
    earlier: &[(&str, Effect)],
    folder: &Path,
    loaded: &mut Models,
) -> Result<Effect> {
    entry.check_keys(&[
        "name", "like", "position", "rotation", "scale", "start", "repeat", "emitter", "decal", "light",
    ])?;
    let mut effect = entry.optional("like", Effect::default(), |like| {
        let wanted = like.string()?.trim();
        let found = earlier.iter().find(|(name, _)| *name == wanted).map(|(_, effect)| effect.clone());
        found.ok_or_else(|| {
            like.error(unknown("earlier effect", wanted, earlier.iter().map(|(name, _)| *name)))
        })
    })?;
    effect.repeat_s = entry.float("repeat", PERIOD_S)?.unwrap_or(effect.repeat_s);
    for part in entry.list("emitter", MAX_ENTRIES)? {
        effect.emitters.push(read_emitter(part, "delay", folder, loaded)?);
    }
    for part in entry.list("decal", MAX_DECALS)? {
        let mut decal = decals::read(part, &["delay"], folder, loaded)?;
        if let Some(start) = part.get("start") {
            return Err(start.error("a part of an effect takes `delay` in place of `start`"));
        }
        decal.life.start_s = part.float("delay", TIME_S)?.unwrap_or(0.0);
        effect.decals.push(decal);
    }
    for part in entry.list("light", MAX_LIGHTS)? {
        effect.lamps.push(read_pulsing_lamp(part)?);
    }
    Ok(effect)
}

fn read_pulsing_lamp(entry: Value) -> Result<Lamp> {
    let lamp = lights::read_lamp_of_effect(entry, &["delay", "duration", "strength"])?;
    entry.needs("strength", "duration")?;
    let strength = entry.optional("strength", vec![1.0], |value| curve(value, SHARE))?;
    Ok(Lamp { pulse: Some(Pulse { timing: read_timing(entry, "delay")?, strength }), ..lamp })
}

fn read_timing(entry: Value, start_key: &str) -> Result<Timing> {
    Ok(Timing {
        start_s: entry.float(start_key, TIME_S)?,
        duration_s: entry.float("duration", PERIOD_S)?.unwrap_or(f32::INFINITY),
        repeat_s: entry.float("repeat", PERIOD_S)?.unwrap_or(0.0),
    })
}

fn read_emitter(entry: Value, start_key: &str, folder: &Path, loaded: &mut Models) -> Result<Emitter> {
    entry.check_keys(&[EMITTER_KEYS, &[start_key]].concat())?;
    entry.optional("name", "", |_| read_name(entry))?;
    if entry.get("rate").or(entry.get("burst")).is_none() {
        return Err(entry.error("an emitter needs a `rate` or a `burst`"));
    }
    entry.needs("segments", "trail")?;
    let usual = Emitter::default();
    let one = |key, range, default: f32| -> Result<f32> { Ok(entry.float(key, range)?.unwrap_or(default)) };
    let span = |key, range, default| entry.optional(key, default, |value| value.span(range));
    let shapes = [("sphere", Source::Sphere), ("box", Source::Box), ("cylinder", Source::Cylinder)];
    let extent_m = entry.optional("extent", DVec3::ZERO, |value| match value.is_list() {
        true => value.vector(LENGTH_M),
        false => value.number(LENGTH_M).map(DVec3::splat),
    })?;
    let trail = Trail {
        length_s: one("trail", 0.0..=*LIFE_S.end(), 0.0)?,
        segments: entry.optional("segments", DEFAULT_SEGMENTS, |value| value.whole(1..=MAX_SEGMENTS))?,
    };
    let glows = entry.get("emission").is_some();
    let look = read_look(entry, folder, loaded)?;
    let usual_angle_deg = if matches!(look, Look::Picture(_)) { [0.0; 2] } else { usual.angle_deg };
    Ok(Emitter {
        position: entry.optional("position", usual.position, |value| value.vector(COORDINATE))?,
        source: entry.optional("shape", usual.source, |value| value.keyword(&shapes))?,
        extent_m: extent_m.as_vec3(),
        axes: Mat3::from_quat(read_rotation(entry)?.as_quat()),
        timing: read_timing(entry, start_key)?,
        rate_hz: one("rate", 0.0..=1e9, usual.rate_hz)?,
        burst: entry.optional("burst", usual.burst, |value| value.whole(0..=MAX_PARTICLES as u32))?,
        life_s: span("life", LIFE_S, usual.life_s)?,
        direction: entry.optional("direction", usual.direction.into(), read_direction)?.as_vec3(),
        spread_deg: one("spread", 0.0..=180.0, usual.spread_deg)?,
        speed: span("speed", LENGTH_M, usual.speed)?,
        gravity: one("gravity", SIGNED, usual.gravity)?,
        drag_hz: one("drag", FACTOR, usual.drag_hz)?,
        wind: entry.optional("wind", usual.wind.into(), |value| value.vector(SIGNED))?.as_vec3(),
        swirl_m: one("swirl", LENGTH_M, usual.swirl_m)?,
        swirl_hz: one("swirl_rate", FACTOR, usual.swirl_hz)?,
        size_m: span("size", LENGTH_M, usual.size_m)?,
        growth: entry.optional("growth", usual.growth, |value| curve(value, FACTOR))?,
        color: entry.optional("color", if glows { vec![Vec3::ZERO] } else { usual.color }, |value| {
            colors(value, SHARE)
        })?,
        opacity: entry.optional("opacity", usual.opacity, |value| curve(value, SHARE))?,
        emission: entry.optional("emission", usual.emission, |value| colors(value, INTENSITY))?,
        brightness: span("brightness", SHARE, usual.brightness)?,
        is_additive: entry.optional("additive", usual.is_additive, Value::flag)?,
        look,
        angle_deg: span("angle", DEGREES, usual_angle_deg)?,
        spin: span("spin", DEGREES, usual.spin)?,
        softness_m: entry.float("softness", LENGTH_M)?,
        trail: Some(trail).filter(|trail| trail.length_s > 0.0),
        seed: entry.get("seed").map(|value| value.whole(0..=u32::MAX)).transpose()?,
    })
}

fn read_look(entry: Value, folder: &Path, loaded: &mut Models) -> Result<Look> {
    let is_dot = entry.optional("look", false, |value| value.keyword(&[("puff", false), ("dot", true)]))?;
    let picture = entry.optional("texture", None, |file| {
        let picture = input::locate(folder, file.string()?).and_then(|path| loaded.picture(&path, true));
        picture.map_err(|cause| file.error(cause))
    })?;
    Ok(picture.map_or(if is_dot { Look::Dot } else { Look::Puff }, Look::Picture))
}

fn keys(curve: Value<'_>) -> Result<Vec<Value<'_>>> {
    let keys = curve.items();
    if (1..=MAX_CURVE_KEYS).contains(&keys.len()) {
        return Ok(keys);
    }
    Err(curve.error(format!("`{}` must have from 1 to {MAX_CURVE_KEYS} keys, not {}", curve.key, keys.len())))
}

fn curve(value: Value, range: RangeInclusive<f64>) -> Result<Vec<f32>> {
    keys(value)?.into_iter().map(|key| Ok(key.number(range.clone())? as f32)).collect()
}

/// One colour, or a list of them.
fn colors(value: Value, range: RangeInclusive<f64>) -> Result<Vec<Vec3>> {
    let keys = if value.items().into_iter().any(Value::is_list) { keys(value)? } else { vec![value] };
    keys.into_iter().map(|key| Ok(key.vector(range.clone())?.as_vec3())).collect()
}
