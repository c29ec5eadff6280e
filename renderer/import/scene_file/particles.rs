//! `[[emitter]]` and `[[effect]]`

use glam::{DAffine3, DVec3, Mat3, Vec3};

use super::context::{Context, rotation};
use super::decals::DecalKeys;
use super::lights::LightKeys;
use super::reader::{At, Lines};
use crate::error::unknown;
use crate::import::Result;
use crate::import::limits::{MAX_ENTRIES, MAX_LIGHTS};
use crate::scene::decals::MAX_DECALS;
use crate::scene::motion::Lamp;
use crate::scene::particles::{Effect, Emitter, MAX_CURVE_KEYS, Pulse, Sprite, Timing, Trail};
use crate::schema::declare;

declare! {
    /// Beside those of an [`Emitter`]: how it is turned, and its sprite.
    pub struct EmitterKeys {
        /// A label.
        "name" _name: String, Name;
        /// Turns its shape, as for a model.
        "rotation" rotation_deg: DVec3 = DVec3::ZERO, ROTATION;
        /// A wispy cloud, or a dot whose opacity is (1 − r²)².
        "look" look: String = "puff".into(), Choice(&["puff", "dot"]);
        /// An sRGB picture in place of `look`, scaled to 256x256. It multiplies `color`, `emission` and `opacity`.
        "texture" texture: Option<String>, Text;
    } with { emitter: Emitter; trail: Trail; }
}

declare! {
    pub struct EmitterEntry {
        /// The middle of its shape.
        "position" position_m: DVec3, POINT, absence: Required;
        /// In scene time. Without it, a stream with no `duration` has always been running.
        "start" start_s: Option<f32>, TIME, absence: Means("0");
    } with { rest: EmitterKeys; }
}

declare! {
    pub struct EffectEntry {
        /// What `like` takes. No two may be the same.
        "name" name: String, Name;
        /// Takes the parts and the `repeat` of an earlier effect. Its own are added.
        "like" like: Option<String>, Text;
        /// The origin of its parts' coordinates.
        "position" position_m: DVec3, POINT, absence: Required;
        /// As for a model. Gravity and wind do not turn.
        "rotation" rotation_deg: DVec3 = DVec3::ZERO, ROTATION;
        /// Multiplies lengths, speeds and a light's range, but no intensity.
        "scale" scale: f64 = 1.0, Number(0.001..=1000.0);
        /// The scene time that the parts' delays count from.
        "start" start_s: Option<f32>, TIME;
        /// All parts start again after this long, whatever their own `repeat`.
        "repeat" repeat_s: Option<f32>, PERIOD, absence: Means("never");
        /// Its emitters.
        "emitter" emitters: Vec<At<EffectEmitter>>, List(&Table(EffectEmitter::keys), MAX_ENTRIES);
        /// Its decals.
        "decal" decals: Vec<At<EffectDecal>>, List(&Table(EffectDecal::keys), MAX_DECALS);
        /// Its lights, which are live and carried. None may be directional.
        "light" lights: Vec<At<EffectLight>>, List(&Table(EffectLight::keys), MAX_LIGHTS);
    }
}

declare! {
    pub struct PartKeys {
        /// Within the effect.
        "position" position_m: DVec3 = DVec3::ZERO, POINT;
        /// From the start of the effect.
        "delay" delay_s: Option<f32>, TIME;
    }
}

declare! {
    pub struct EffectEmitter {} with { part: PartKeys; rest: EmitterKeys; }
}

declare! {
    pub struct EffectDecal {} with { part: PartKeys; rest: DecalKeys; }
}

declare! {
    pub struct EffectLight {
        /// From the start of the effect.
        "delay" delay_s: Option<f32>, TIME;
        /// How long it shines.
        "duration" duration_s: f32 = f32::INFINITY, PERIOD, absence: Means("for ever");
        /// Multiplies it over its duration.
        "strength" strength: Vec<f32> = vec![1.0], Curve(&SHARE, MAX_CURVE_KEYS), needs: "duration";
    } with { light: LightKeys; }
}

pub fn add(emitters: &[At<EmitterEntry>], effects: &[At<EffectEntry>], to: &mut Context) -> Result<()> {
    for entry in emitters {
        let emitter = entry.rest.emitter(&entry.at, entry.position_m, entry.start_s, to)?;
        to.scene.emitter(emitter).map_err(|cause| entry.at.error(cause))?;
    }
    let mut named: Vec<(&str, Effect)> = Vec::new();
    for entry in effects {
        let effect = effect(entry, &named, to)?;
        if named.iter().any(|(earlier, _)| *earlier == entry.name) {
            return Err(entry.at.error(format!("another effect is already called `{}`", entry.name)));
        }
        let (scale, rotation) = (DVec3::splat(entry.scale), rotation(entry.rotation_deg));
        let world_from_effect = DAffine3::from_scale_rotation_translation(scale, rotation, entry.position_m);
        to.scene.effect(&effect, world_from_effect, entry.start_s).map_err(|cause| entry.at.error(cause))?;
        named.extend((!entry.name.is_empty()).then_some((&*entry.name, effect)));
    }
    Ok(())
}

fn effect(entry: &At<EffectEntry>, earlier: &[(&str, Effect)], to: &mut Context) -> Result<Effect> {
    let like = |wanted: &str| match earlier.iter().find(|(name, _)| *name == wanted) {
        Some((_, effect)) => Ok(effect.clone()),
        None => {
            Err(entry.at.error_in("like", unknown("earlier effect", wanted, earlier.iter().map(|it| it.0))))
        }
    };
    let mut effect = entry.like.as_deref().map(str::trim).map(like).transpose()?.unwrap_or_default();
    effect.repeat_s = entry.repeat_s.unwrap_or(effect.repeat_s);
    for it in &entry.emitters {
        effect.emitters.push(it.rest.emitter(&it.at, it.part.position_m, it.part.delay_s, to)?);
    }
    for it in &entry.decals {
        effect.decals.push(it.rest.decal(&it.at, it.part.position_m, it.part.delay_s.unwrap_or(0.0), to)?);
    }
    for it in &entry.lights {
        if it.light.kind == "directional" {
            return Err(it.at.error("a light of an effect cannot be directional"));
        }
        let timing = Timing { start_s: it.delay_s, duration_s: it.duration_s, repeat_s: 0.0 };
        // It has no name, since an effect may be placed many times.
        let lamp = Lamp { name: String::new(), ..it.light.lamp(&it.at, true, to)? };
        effect.lamps.push(lamp.pulsing(Pulse { timing, strength: it.strength.clone() }));
    }
    Ok(effect)
}

impl EmitterKeys {
    fn emitter(
        &self,
        at: &Lines,
        position: DVec3,
        start_s: Option<f32>,
        to: &mut Context,
    ) -> Result<Emitter> {
        if !at.has("rate") && !at.has("burst") {
            return Err(at.error("an emitter needs a `rate` or a `burst`"));
        }
        let (own, picture) = (self.emitter.clone(), to.picture(at, "texture", &self.texture, true)?);
        Ok(Emitter {
            position,
            axes: Mat3::from_quat(rotation(self.rotation_deg).as_quat()),
            timing: Timing { start_s, ..own.timing },
            color: if at.has("emission") && !at.has("color") { vec![Vec3::ZERO] } else { own.color },
            angle_deg: if picture.is_some() && !at.has("angle") { [0.0; 2] } else { own.angle_deg },
            look: picture
                .map_or(if self.look == "dot" { Sprite::Dot } else { Sprite::Puff }, Sprite::Picture),
            trail: Some(self.trail).filter(|trail| trail.length_s > 0.0),
            ..own
        })
    }
}
