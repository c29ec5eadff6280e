//! All that has surfaces, for the passes that draw them.

use std::sync::Arc;

use super::FrameContext;
use super::crowds::Crowds;
use super::geometry::MeshStream;
use super::materials::{self, GpuMaterial};
use super::movables::{Movables, ProbeLight};
use crate::gi::VoxelGi;
use crate::gpu::Graph;
use crate::scene::{Bounds, ObjectPose};
use crate::zone::Zone;
use crate::{Result, Scene};

pub struct Drawables {
    pub geometry: MeshStream,
    pub movables: Movables,
    pub crowds: Crowds,
    pub materials: Vec<GpuMaterial>,
    /// Whether any surface may need a glossy cone.
    pub is_glossy: bool,
}

impl Drawables {
    pub fn new(
        graph: &mut Graph,
        scene: &Arc<Scene>,
        geometry: MeshStream,
        materials: Vec<GpuMaterial>,
    ) -> Result<Self> {
        Ok(Self {
            geometry,
            movables: Movables::new(graph, scene)?,
            crowds: Crowds::default(),
            materials,
            is_glossy: materials::has_glossy_surfaces(scene),
        })
    }

    /// Poses what moves, and gives it baked light where the volume gives it none.
    pub fn update(
        &mut self,
        graph: &mut Graph,
        context: &FrameContext<'_>,
        poses: &[ObjectPose],
        gi: Option<&VoxelGi>,
        mut probes: Option<&mut ProbeLight>,
    ) -> Result<()> {
        let (_zone, frame) = (Zone::new("movables"), &context.camera.frame);
        let needs_light = |bounds: &Bounds| gi.is_none_or(|gi| gi.fades_in(frame.camera, bounds));
        self.movables.update(graph, poses, |bounds| {
            context.visible.may_hold(bounds) && !self.geometry.walls.hide(bounds)
        })?;
        if let Some(probes) = &mut probes {
            probes.follow_sky(frame.sky);
            probes.update(graph, &self.movables, |bounds| {
                needs_light(bounds) && context.visible.may_hold(bounds)
            })?;
        }
        self.crowds.update(graph, context, probes.as_deref(), needs_light)
    }
}
