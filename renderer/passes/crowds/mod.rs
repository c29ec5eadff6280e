//! Draws crowds from their animation textures.

use super::Counters;
use super::camera::Frame;
use super::geometry::Visible;
use super::gi::VoxelGi;
use super::movables::ProbeLight;
use crate::gpu::Graph;
use crate::{Result, Scene, Settings};

pub fn glsl() -> String {
    String::new()
}

#[derive(Default)]
pub struct Crowds {}

impl Crowds {
    pub fn update(
        &mut self,
        _graph: &mut Graph,
        (_scene, _settings, _time_s): (&Scene, &Settings, f32),
        (_frame, _visible): (&Frame, &Visible),
        (_gi, _probes): (Option<&VoxelGi>, Option<&mut ProbeLight>),
        _counters: &mut Counters,
    ) -> Result<()> {
        Ok(())
    }
}
