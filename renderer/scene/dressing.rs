//! What dresses a level without being part of its surfaces. None of it is baked.

use glam::{DAffine3, DVec3};

use super::crowds::Crowds;
use super::decals::Decals;
use super::particles::Particles;

#[derive(Clone, Debug, Default)]
pub struct Dressing {
    pub decals: Decals,
    pub particles: Particles,
    pub crowds: Crowds,
}

impl Dressing {
    /// Adds a model's, whose materials are numbered from `first_material` on.
    pub fn absorb(&mut self, model: Self, world_from_model: DAffine3, first_material: u32) {
        self.decals.absorb(model.decals, world_from_model);
        self.particles.absorb(model.particles, world_from_model);
        self.crowds.absorb(model.crowds, world_from_model, first_material);
    }

    pub fn check_limits(&self) -> Result<(), String> {
        self.decals.check_limits().and(self.particles.check_limits()).and(self.crowds.check_limits())
    }

    /// From world coordinates into those of a scene with this origin.
    pub fn make_local(&mut self, origin: DVec3) {
        self.decals.make_local(origin);
        self.particles.make_local(origin);
        self.crowds.make_local(origin);
    }

    /// As it stands at a scene time. The crowds are left out, since they become part of the mesh.
    pub fn frozen_at(&self, time_s: f32) -> Self {
        Self {
            decals: self.decals.frozen_at(time_s),
            particles: self.particles.frozen_at(time_s),
            crowds: Crowds::default(),
        }
    }
}
