//! The objects that may move. Their vertices are posed once a frame, and every pass draws those.

mod probes;
mod vertices;

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use crate::Result;
use crate::gi::Objects;
use crate::gpu::{DrawState, Graph, Raster, Triangles, bind_group, shader_declarations};
use crate::scene::{Bounds, ObjectPose, Scene};
pub use probes::ProbeLight;
use vertices::Vertices;

/// The extent grows by this much more than it must, since each change moves the sun's maps.
const GROWTH_M: f32 = 4.0;
/// It follows no object that is farther than this from the scene, such as one that falls for ever.
const MAX_GROWTH_M: f32 = 200.0;

shader_declarations!(mod vertices, probes;);

pub struct Movables {
    scene: Arc<Scene>,
    /// None in a scene without objects.
    vertices: Option<Vertices>,
    /// Empty before the first frame.
    poses: Vec<ObjectPose>,
    bounds: Vec<Bounds>,
    in_view: Vec<bool>,
    moved: Vec<(u32, Bounds)>,
    extent: Bounds,
}

bind_group!(Movables, |it| ..it.vertices);

impl Movables {
    pub fn new(graph: &mut Graph, scene: &Arc<Scene>) -> Result<Self> {
        Ok(Self {
            vertices: (!scene.objects.is_empty()).then(|| Vertices::new(graph, scene)).transpose()?,
            poses: Vec::new(),
            bounds: vec![Bounds::EMPTY; scene.objects.len()],
            in_view: Vec::new(),
            moved: Vec::new(),
            extent: scene.bounds,
            scene: scene.clone(),
        })
    }

    /// Poses the objects that have moved, and those that have just stopped, which clears their motion.
    pub fn update(
        &mut self,
        graph: &mut Graph,
        poses: &[ObjectPose],
        may_show: impl Fn(&Bounds) -> bool,
    ) -> Result<()> {
        let Some(vertices) = &self.vertices else { return Ok(()) };
        let is_first = self.poses.is_empty();
        let mut posed: Vec<_> = self.moved.drain(..).map(|(object, _)| object).collect();
        for (index, (object, pose)) in self.scene.objects.iter().zip(poses).enumerate() {
            if self.poses.get(index) != Some(pose) {
                let now = object.bounds(pose);
                let earlier = std::mem::replace(&mut self.bounds[index], now);
                let swept = Bounds { min: earlier.min.min(now.min), max: earlier.max.max(now.max) };
                self.moved.push((index as u32, swept));
                self.extent = grown(&self.extent, &now, &self.scene.bounds);
            }
        }
        if !self.moved.is_empty() {
            poses.clone_into(&mut self.poses);
        }
        self.in_view = self.bounds.iter().map(may_show).collect();
        posed.extend(self.moved.iter().map(|(object, _)| *object));
        posed.sort_unstable();
        posed.dedup();
        graph.counters.objects_moved = self.moved.len() as u64;
        vertices.pose(graph, &self.scene, poses, &posed, is_first)
    }

    /// Makes the next frame pose every object, as after a frame that was given up.
    pub fn forget(&mut self) {
        self.poses.clear();
    }

    pub fn objects(&self) -> Objects<'_> {
        Objects {
            poses: &self.poses,
            bounds: &self.bounds,
            in_view: &self.in_view,
            moved: &self.moved,
            extent: &self.extent,
        }
    }

    /// A box around each object.
    pub fn bounds(&self) -> &[Bounds] {
        &self.bounds
    }

    /// The objects that have moved in this frame, each with a box around where it was and is.
    pub fn moved(&self) -> &[(u32, Bounds)] {
        &self.moved
    }

    /// The scene's bounds, grown to hold the objects that have left them.
    pub fn extent(&self) -> &Bounds {
        &self.extent
    }

    /// The objects whose boxes pass `test`.
    pub fn find(&self, test: impl Fn(&Bounds) -> bool) -> Vec<u32> {
        (0..).zip(&self.bounds).filter(|(_, bounds)| test(bounds)).map(|(object, _)| object).collect()
    }

    /// Whether any of an object's materials passes `test`.
    pub fn has_material(&self, object: u32, test: impl Fn(u32) -> bool) -> bool {
        self.vertices.iter().flat_map(|vertices| vertices.parts(object)).any(|(material, _)| test(*material))
    }

    /// Materials with the same `group` are drawn together, with the `state` for that group.
    /// Those with none are left out.
    pub fn draw(
        &self,
        pass: &mut Raster<'_>,
        objects: &[u32],
        group: impl Fn(u32) -> Option<u32>,
        state: impl Fn(u32) -> DrawState,
    ) -> Result<()> {
        let Some(vertices) = &self.vertices else { return Ok(()) };
        let parts = objects.iter().flat_map(|&object| vertices.parts(object));
        let mut parts: Vec<_> =
            parts.filter_map(|(material, indices)| Some((group(*material)?, indices.clone()))).collect();
        parts.sort_by_key(|(group, _)| *group);
        for same in parts.chunk_by(|a, b| a.0 == b.0) {
            let runs = same.chunk_by(|a, b| a.1.end == b.1.start);
            let ranges: Vec<Range<u32>> = runs.map(|run| run[0].1.start..run[run.len() - 1].1.end).collect();
            pass.draw(
                state(same[0].0),
                Triangles { vertices, indices: &vertices.indices, ranges, instances: 0..1 },
            )?;
        }
        Ok(())
    }
}

fn grown(extent: &Bounds, object: &Bounds, scene: &Bounds) -> Bounds {
    let min = Vec3::select(object.min.cmplt(extent.min), object.min - GROWTH_M, extent.min);
    let max = Vec3::select(object.max.cmpgt(extent.max), object.max + GROWTH_M, extent.max);
    Bounds { min: min.max(scene.min - MAX_GROWTH_M), max: max.min(scene.max + MAX_GROWTH_M) }
}
