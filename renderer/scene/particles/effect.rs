//! Emitters, decals and lights that are placed and started together.

use glam::DAffine3;

use super::{Emitter, Timing};
use crate::scene::decals::Decal;
use crate::scene::motion::{Anchor, Carrier, Lamp};
use crate::scene::{SceneBuilder, limits};
use crate::{Error, Result};

/// Emitters, decals and lamps that are placed and started together. Its parts are in its own coordinates, and
/// the start of each is its delay.
#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// Its emitters.
    pub emitters: Vec<Emitter>,
    /// Its decals.
    pub decals: Vec<Decal>,
    /// Its lamps. They are live, so no bake holds them.
    pub lamps: Vec<Lamp>,
    /// Unless it is 0, all parts start again after this long, whatever their own repeat.
    pub repeat_s: f32,
}

/// How the light of an effect comes and goes.
#[derive(Clone, Debug)]
pub struct Pulse {
    /// When it shines.
    pub timing: Timing,
    /// Keys that multiply its light, evenly spaced over its duration.
    pub strength: Vec<f32>,
}

impl Pulse {
    pub(crate) fn strength_at(&self, time_s: f32) -> f32 {
        self.timing.share_at(time_s).map_or(0.0, |share| {
            let Some(last) = self.strength.len().checked_sub(1) else { return 1.0 };
            let along = share * last as f32;
            let [from, to] = [0, 1].map(|next| self.strength[last.min(along as usize + next)]);
            from + (to - from) * along.fract()
        })
    }
}

impl SceneBuilder {
    /// Adds a copy of an effect's parts. It fails as [`SceneBuilder::emitter`] and [`SceneBuilder::decal`] do,
    /// or on too many lights.
    pub fn effect(
        &mut self,
        effect: &Effect,
        world_from_effect: DAffine3,
        start_s: Option<f32>,
    ) -> Result<()> {
        let timed = |own: Timing| own.within(start_s, effect.repeat_s);
        for emitter in &effect.emitters {
            let emitter = Emitter { timing: timed(emitter.timing), ..emitter.clone() };
            self.emitter(emitter.placed(world_from_effect))?;
        }
        for decal in &effect.decals {
            let mut decal = decal.clone().placed(world_from_effect);
            decal.life.start_s += start_s.unwrap_or(0.0);
            if effect.repeat_s > 0.0 {
                decal.life.repeat_s = effect.repeat_s;
            }
            self.decal(decal)?;
        }

        for mut lamp in effect.lamps.iter().cloned() {
            let pulse = lamp.pulse.get_or_insert(Pulse { timing: Timing::default(), strength: vec![1.0] });
            pulse.timing = timed(pulse.timing);
            lamp.light.scale_range(world_from_effect);
            lamp.carrier = Carrier::Anchor(Anchor::fixed(world_from_effect));
            // Two fires do not flicker together.
            if let Some(flicker) = &mut lamp.flicker {
                flicker.seed = flicker.seed.wrapping_add(self.draft.lamps.len() as u32);
            }
            self.lamp(lamp);
        }
        limits::LIGHTS.check(self.light_count()).map_err(Error::Input)
    }
}
