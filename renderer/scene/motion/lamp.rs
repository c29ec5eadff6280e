//! A light with a name, or one that moves, flickers or switches.

use super::Anchor;
use super::track::looped;
use crate::scene::Light;
use crate::scene::particles::Pulse;

/// What a light's position and direction are relative to.
#[derive(Clone, Copy, Debug)]
pub enum Carrier {
    Anchor(Anchor),
    Camera,
}

#[derive(Clone, Debug)]
pub struct Lamp {
    /// May be empty.
    pub name: String,
    /// At full strength, in its carrier's coordinates.
    pub light: Light,
    pub carrier: Carrier,
    pub flicker: Option<Flicker>,
    pub switch: Switch,
    pub pulse: Option<Pulse>,
    /// Keeps it out of the bake even if nothing here changes it, for the program to do so.
    pub is_movable: bool,
    /// Its place in [`crate::Scene::lights`], if it turns out to be still.
    pub baked_as: Option<usize>,
}

impl Lamp {
    /// A steady light in world coordinates.
    pub fn new(name: &str, light: Light) -> Self {
        Self {
            name: name.into(),
            light,
            carrier: Carrier::Anchor(Anchor::default()),
            flicker: None,
            switch: Switch::default(),
            pulse: None,
            is_movable: false,
            baked_as: None,
        }
    }

    /// What its light is multiplied by while it is switched on.
    pub fn strength(&self, time_s: f32) -> f32 {
        self.flicker.map_or(1.0, |flicker| flicker.strength(time_s))
            * self.pulse.as_ref().map_or(1.0, |pulse| pulse.strength_at(time_s))
    }

    pub fn is_steady(&self) -> bool {
        self.flicker.is_none()
            && self.pulse.is_none()
            && !self.switch.starts_off
            && self.switch.toggles_s.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Switch {
    pub starts_off: bool,
    /// In increasing order.
    pub toggles_s: Vec<f32>,
    /// After this it starts again. With 0 it never does.
    pub period_s: f32,
}

impl Switch {
    pub fn is_on(&self, time_s: f32) -> bool {
        let time_s = looped(time_s, self.period_s);
        (self.toggles_s.partition_point(|&toggle_s| toggle_s <= time_s) % 2 == 1) == self.starts_off
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FlickerStyle {
    /// Wavers smoothly all the time.
    Flame,
    /// Burns steadily, with fits in which it cuts out.
    Failing,
}

#[derive(Clone, Copy, Debug)]
pub struct Flicker {
    pub style: FlickerStyle,
    /// The share of the light that is gone at its dimmest.
    pub depth: f32,
    /// Changes per second.
    pub rate_hz: f32,
    pub seed: u32,
}

impl Flicker {
    /// From `1 - depth` to 1.
    pub fn strength(&self, time_s: f32) -> f32 {
        /// A failing lamp is sound or in a fit for this many changes at a time.
        const FIT_STEPS: i64 = 8;
        const FIT_CHANCE: f32 = 0.3;
        let steps = f64::from(time_s) * f64::from(self.rate_hz);
        let (step, share) = (steps.floor() as i64, (steps - steps.floor()) as f32);
        let dimming = match self.style {
            FlickerStyle::Flame => {
                let [from, to] = [step, step.wrapping_add(1)].map(|step| self.random(step, 0));
                from + (to - from) * share * share * (3.0 - 2.0 * share)
            }
            FlickerStyle::Failing => {
                f32::from(self.random(step / FIT_STEPS, 1) < FIT_CHANCE && self.random(step, 0) < 0.5)
            }
        };
        1.0 - self.depth * dimming
    }

    /// From 0 to 1, and the same on every machine.
    fn random(&self, step: i64, stream: i64) -> f32 {
        let hash = blake3::hash([step, stream, self.seed.into()].map(i64::to_le_bytes).as_flattened());
        f32::from(u16::from_le_bytes([hash.as_bytes()[0], hash.as_bytes()[1]])) / f32::from(u16::MAX)
    }
}
