//! Emitters of particles and ribbons.

use glam::{DAffine3, DVec3};

#[derive(Clone, Debug, Default)]
pub struct Particles {}

impl Particles {
    pub fn absorb(&mut self, _model: Self, _world_from_model: DAffine3) {}

    pub fn make_local(&mut self, _origin: DVec3) {}

    pub fn is_empty(&self) -> bool {
        true
    }

    pub fn frozen_at(&self, _time_s: f32) -> Self {
        self.clone()
    }
}
