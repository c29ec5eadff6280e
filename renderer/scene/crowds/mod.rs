//! Many copies of an animation that is baked to textures.

use glam::{DAffine3, DVec3};

#[derive(Clone, Debug, Default)]
pub struct Crowds {}

impl Crowds {
    pub fn absorb(&mut self, _model: Self, _world_from_model: DAffine3, _first_material: u32) {}

    pub fn make_local(&mut self, _origin: DVec3) {}

    pub fn is_empty(&self) -> bool {
        true
    }

    pub fn add_posed(&self, _time_s: f32, _mesh: &mut super::Mesh) {}
}

/// The animations that a scene's loader has baked, for when it loads the scene again.
#[derive(Default)]
pub struct Kept {}

impl Kept {
    pub fn drop_unused(&mut self) {}
}
