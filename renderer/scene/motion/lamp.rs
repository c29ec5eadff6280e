//! A light with a name, or one that moves, flickers or switches.

use super::Anchor;
use super::track::looped;
use crate::noise;
use crate::scene::Light;
use crate::scene::particles::Pulse;
use crate::schema::{choice, declare};

/// What a light's position and direction are relative to.
#[derive(Clone, Copy, Debug)]
pub enum Carrier {
    Anchor(Anchor),
    Camera,
}

/// A [`Light`] with a name, which may change in time.
#[derive(Clone, Debug)]
pub struct Lamp {
    /// May be empty.
    pub(crate) name: String,
    /// At full strength, in its carrier's coordinates.
    pub(crate) light: Light,
    pub(crate) carrier: Carrier,
    pub(crate) flicker: Option<Flicker>,
    pub(crate) switch: Schedule,
    pub(crate) pulse: Option<Pulse>,
    /// Keeps it out of the bake even if nothing here changes it, for the program to do so.
    pub(crate) is_movable: bool,
    /// Its place in [`crate::Scene::lights`], if it turns out to be still.
    pub(crate) baked_as: Option<usize>,
}

impl Lamp {
    /// A steady light in world coordinates.
    pub fn new(name: &str, light: Light) -> Self {
        Self {
            name: name.into(),
            light,
            carrier: Carrier::Anchor(Anchor::default()),
            flicker: None,
            switch: Schedule::default(),
            pulse: None,
            is_movable: false,
            baked_as: None,
        }
    }

    /// Makes it flicker.
    pub fn flickering(self, flicker: Flicker) -> Self {
        Self { flicker: Some(flicker), ..self }
    }

    /// Makes it come and go.
    pub fn pulsing(self, pulse: Pulse) -> Self {
        Self { pulse: Some(pulse), ..self }
    }

    /// What its light is multiplied by while it is switched on.
    pub(crate) fn strength(&self, time_s: f32) -> f32 {
        self.flicker.map_or(1.0, |flicker| flicker.strength(time_s))
            * self.pulse.as_ref().map_or(1.0, |pulse| pulse.strength_at(time_s))
    }

    pub(crate) fn is_steady(&self) -> bool {
        self.flicker.is_none()
            && self.pulse.is_none()
            && self.switch.starts_on
            && self.switch.toggles_s.is_empty()
    }
}

declare! {
    /// When a lamp is switched on.
    #[derive(PartialEq)]
    pub struct Schedule {
        /// Whether it is on at first. `false` makes it live.
        "on" starts_on: bool = true, Switch;
        /// Increasing times at which it switches. They make it live.
        "toggles" toggles_s: Vec<f32>, List(&TIME, usize::MAX);
        /// The time after which `on` and `toggles` start again.
        "repeat" period_s: f32, PERIOD, absence: Means("never");
    }
}

impl Schedule {
    pub(crate) fn is_on(&self, time_s: f32) -> bool {
        let time_s = looped(time_s, self.period_s);
        (self.toggles_s.partition_point(|&toggle_s| toggle_s <= time_s) % 2 == 1) != self.starts_on
    }
}

choice! {
    /// The way in which a lamp flickers.
    pub enum FlickerStyle {
        /// Wavers smoothly all the time.
        Flame = "flame",
        /// Burns steadily, with fits in which it cuts out.
        Failing = "failing",
    }
}

declare! {
    /// Dims a lamp at random. The same scene time always gives the same light.
    #[derive(Copy)]
    pub struct Flicker {
        /// `flame` wavers smoothly. `failing` burns steadily, with fits in which it cuts out.
        "style" style: FlickerStyle = FlickerStyle::Flame, Choice(FlickerStyle::NAMES);
        /// The share of the light that is gone at its dimmest.
        "depth" depth: f32 = 0.4, SHARE, absence: Means("0.4, or 1 if failing");
        /// Changes per second.
        "rate" rate_hz: f32 = 10.0, Number(0.01..=1000.0);
        /// Lights with the same seed and rate flicker together.
        "seed" seed: u32 = 0, SEED;
    }
}

impl Flicker {
    /// From `1 - depth` to 1.
    pub(crate) fn strength(&self, time_s: f32) -> f32 {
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
        f32::from(noise::hashed(&[step, stream, self.seed.into()])()) / f32::from(u16::MAX)
    }
}
