//! Emitters, decals and lights that are placed and started together.

use glam::DAffine3;

use super::{Emitter, Timing};
use crate::scene::SceneBuilder;
use crate::scene::decals::Decal;
use crate::scene::motion::{Anchor, Carrier, Lamp};

/// Its parts are in its own coordinates, and the start of each is its delay.
#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub emitters: Vec<Emitter>,
    pub decals: Vec<Decal>,
    pub lamps: Vec<Lamp>,
    /// Unless it is 0, all parts start again after this long, whatever their own repeat.
    pub repeat_s: f32,
}

/// How the light of an effect comes and goes.
#[derive(Clone, Debug)]
pub struct Pulse {
    pub timing: Timing,
    /// At least one key. They are evenly spaced over its duration.
    pub strength: Vec<f32>,
}

impl Pulse {
    pub fn strength_at(&self, time_s: f32) -> f32 {
        self.timing.share_at(time_s).map_or(0.0, |share| {
            let last = self.strength.len() - 1;
            let along = share * last as f32;
            let [from, to] = [0, 1].map(|next| self.strength[last.min(along as usize + next)]);
            from + (to - from) * along.fract()
        })
    }
}

impl SceneBuilder {
    /// Adds a copy of an effect's parts. Its lights are live, so no bake holds them.
    pub(in crate::scene) fn effect(
        &mut self,
        effect: &Effect,
        world_from_effect: DAffine3,
        start_s: Option<f32>,
    ) {
        let timed = |own: Timing| own.within(start_s, effect.repeat_s);
        for emitter in &effect.emitters {
            let emitter = Emitter { timing: timed(emitter.timing), ..emitter.clone() };
            self.dressing.particles.push(emitter.placed(world_from_effect));
        }
        for decal in &effect.decals {
            let mut decal = decal.clone().placed(world_from_effect);
            decal.life.start_s += start_s.unwrap_or(0.0);
            if effect.repeat_s > 0.0 {
                decal.life.repeat_s = effect.repeat_s;
            }
            self.dressing.decals.push(decal);
        }
        let stretch = world_from_effect.matrix3.determinant().abs().cbrt() as f32;
        for mut lamp in effect.lamps.iter().cloned() {
            let pulse = lamp.pulse.get_or_insert(Pulse { timing: Timing::ALWAYS, strength: vec![1.0] });
            pulse.timing = timed(pulse.timing);
            lamp.light.range_m = (lamp.light.range_m * stretch).max(f32::MIN_POSITIVE);
            lamp.carrier = Carrier::Anchor(Anchor::fixed(world_from_effect));
            // Two fires do not flicker together.
            if let Some(flicker) = &mut lamp.flicker {
                flicker.seed = flicker.seed.wrapping_add(self.draft.lamps.len() as u32);
            }
            self.draft.add_lamp(lamp);
        }
    }
}
