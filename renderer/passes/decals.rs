//! Paints decals into the G-buffer.

use super::Counters;
use super::camera::Frame;
use super::gbuffer::Surfaces;
use super::geometry::Visible;
use crate::gpu::Graph;
use crate::{Result, Scene};

pub fn glsl() -> String {
    String::new()
}

#[derive(Default)]
pub struct Decals {}

impl Decals {
    pub fn paint(
        &mut self,
        _graph: &mut Graph,
        (_scene, _time_s): (&Scene, f32),
        (_frame, _visible): (&Frame, &Visible),
        _surfaces: &mut Surfaces,
        _counters: &mut Counters,
    ) -> Result<()> {
        Ok(())
    }
}
