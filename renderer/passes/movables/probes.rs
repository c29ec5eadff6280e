//! Gives the objects' vertices baked light, where the volume gives them none.

use glam::{UVec2, Vec3};

use super::Movables;
use super::vertices::{RUN_VERTICES, VertexRun};
use crate::Result;
use crate::bake::{AmbientCube, Probes};
use crate::color::{differs, pack_rgbe};
use crate::gpu::{Graph, Push, bind, in_rows, shader_declarations, shader_struct};
use crate::scene::Bounds;

shader_struct! {
    /// A box around an object. Each corner has an [`AmbientCube`] in `probe_light`.
    pub struct ProbeBox {
        pub corner: Vec3,
        pub unused_0: f32,
        pub per_metre: Vec3,
        pub unused_1: f32,
    }
}

shader_declarations!(
    struct ProbeBox;
);

pub struct ProbeLight {
    pub probes: Probes,
    /// Counts up whenever what the probes have answered so far is out of date.
    pub version: u64,
    /// For each object, whether its vertices hold the light of where it is.
    is_lit: Vec<bool>,
}

impl ProbeLight {
    pub fn new(probes: Probes) -> Self {
        Self { probes, version: 0, is_lit: Vec::new() }
    }

    /// Takes the sky's mean radiance, once it differs enough to be seen.
    pub fn follow_sky(&mut self, sky: Vec3) {
        const UNSEEN_SHARE: f32 = 0.01;
        if differs(self.probes.sky, sky, UNSEEN_SHARE) {
            (self.probes.sky, self.version) = (sky, self.version + 1);
            self.is_lit.clear();
        }
    }

    /// Lights the objects whose boxes pass `needs_light`, unless they have stood still since they were last lit.
    pub fn update(
        &mut self,
        graph: &mut Graph,
        movables: &Movables,
        needs_light: impl Fn(&Bounds) -> bool,
    ) -> Result<()> {
        self.is_lit.resize(movables.bounds.len(), false);
        movables.moved.iter().for_each(|(object, _)| self.is_lit[*object as usize] = false);
        let mut objects = movables.find(needs_light);
        objects.retain(|&object| !std::mem::replace(&mut self.is_lit[object as usize], true));
        let Some(vertices) = movables.vertices.as_ref().filter(|_| !objects.is_empty()) else {
            return Ok(());
        };

        let bounds: Vec<_> = objects.iter().map(|&object| movables.bounds[object as usize]).collect();
        let cubes: Vec<AmbientCube> = self.probes.at_corners(&bounds);
        let light: Vec<_> = cubes.into_iter().flatten().map(pack_rgbe).collect();
        let boxes = bounds.iter().map(|bounds| ProbeBox {
            corner: bounds.min,
            per_metre: bounds.size().max(Vec3::splat(1e-6)).recip(),
            ..ProbeBox::default()
        });
        let runs = (0..).zip(&objects).flat_map(|(source, &object)| {
            vertices.runs(object, VertexRun { source, ..VertexRun::default() })
        });
        let runs: Vec<_> = runs.collect();
        let bindings = bind![
            ..vertices,
            runs = graph.upload(&runs)?,
            counts = Push(UVec2::new(runs.len() as u32, 0)),
            probe_boxes = graph.upload(&Vec::from_iter(boxes))?,
            probe_light = graph.upload(&light)?,
        ];
        graph
            .compute("movables/probes", bindings)
            .label("gi/probes")
            .run(in_rows(runs.len() as u32, RUN_VERTICES))
    }
}
