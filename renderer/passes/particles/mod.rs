//! Simulates, lights, sorts and draws particles.

use super::Counters;
use super::camera::Frame;
use super::geometry::Visible;
use super::gi::VoxelGi;
use super::movables::ProbeLight;
use super::shadows::Lights;
use crate::gpu::{Bind, Graph, Image};
use crate::{Result, Scene, Settings};

pub fn glsl() -> String {
    String::new()
}

/// What particles are drawn among, and lit by.
pub struct Surroundings<'a> {
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    pub frame: &'a Frame,
    pub visible: &'a Visible,
    /// The opaque G-buffer with the camera, the ambience and the sky.
    pub surfaces: &'a Bind,
    pub lights: Lights<'a>,
    pub volume: Option<(&'a VoxelGi, &'a Bind)>,
    /// Only with a bake.
    pub probes: Option<&'a mut ProbeLight>,
}

#[derive(Default)]
pub struct Particles {}

impl Particles {
    /// Returns `radiance` with the particles over it.
    pub fn draw(
        &mut self,
        _graph: &mut Graph,
        _around: Surroundings<'_>,
        _time_s: f32,
        radiance: Image,
        _counters: &mut Counters,
    ) -> Result<(Image, Bind)> {
        Ok((radiance, Bind::new()))
    }
}
