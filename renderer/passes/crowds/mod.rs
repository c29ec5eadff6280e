//! Draws crowds from their animation textures.
//!
//! The CPU places the members and picks those that each view may see. A vertex shader poses them, with
//! one instanced draw for each model, level of detail and material.

mod animation_texture;
mod instances;
mod light;
mod thicket;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Mat4, Vec2, Vec3};

use super::FrameContext;
use super::geometry::Projection;
use super::movables::ProbeLight;
use crate::gpu::{
    Buffer, DrawState, Graph, Raster, Triangles, bind_group, shader_declarations, shader_struct,
};
use crate::scene::Bounds;
use crate::zone::Zone;
use crate::{Result, Scene};
use animation_texture::{ANIMATION_WIDTH, AnimationTexture};
use instances::{CrowdInstances, LookBuffers};
use light::{PROBE_HEIGHT_SHARE, SparseProbes};

shader_struct! {
    /// One model of one crowd.
    pub struct CrowdLook {
        pub scene_from_crowd: Mat4,
        pub for_normals: Mat4,
        pub vertex_count: u32,
        /// The last frame that another follows.
        pub last_step: u32,
        /// The clip's lowest Y, and one over its height.
        pub bottom: f32,
        pub per_height: f32,
    }
}

shader_struct! {
    /// A member's stance now and a frame ago.
    pub struct CrowdMember {
        pub position: Vec3,
        pub frame: f32,
        pub earlier_position: Vec3,
        pub earlier_frame: f32,
        pub facing: Vec2,
        pub earlier_facing: Vec2,
    }
}

shader_declarations!(const ANIMATION_WIDTH, PROBE_HEIGHT_SHARE; struct CrowdLook, CrowdMember;);

#[derive(Default)]
pub struct Crowds {
    crowds: Vec<CrowdInstances>,
    /// Of the last frame.
    time_s: f32,
    moved: Vec<(u32, Bounds)>,
    probes: SparseProbes,
}

/// The members that one view draws. It is good until the graph next makes room.
pub struct Batch {
    list: Buffer,
    /// The part of the list with the members of one crowd, look and level of detail.
    runs: Vec<(Kind, Range<u32>)>,
}

/// What `member.glsl` reads.
struct Members<'a>(&'a LookBuffers, &'a Batch);

bind_group!(Members<'_>, |it| ..it.0, member_list = it.1.list);

/// Finer levels sort first, which draws roughly from near to far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    level: u8,
    instances: u16,
    look: u16,
}

/// Whether a number of [`Crowds::moved`] is one, and not an object's.
pub fn is_crowd(mover: u32) -> bool {
    mover > u32::MAX / 2
}

impl Crowds {
    pub fn update(
        &mut self,
        graph: &mut Graph,
        context: &FrameContext<'_>,
        probes: Option<&ProbeLight>,
        needs_light: impl Fn(&Bounds) -> bool,
    ) -> Result<()> {
        let (FrameContext { scene, visible, .. }, time_s, frame) =
            (context, context.shot.time_s, &context.camera.frame);
        self.moved.clear();
        if self.crowds.is_empty() && scene.dressing.crowds.is_empty() {
            return Ok(());
        }
        let mut zone = Zone::new("crowds");
        let mut changed = self.follow(graph, scene)?;
        let earlier_s = std::mem::replace(&mut self.time_s, time_s);
        for instances in &mut self.crowds {
            changed.extend(instances.advance(graph, [earlier_s, time_s], frame)?);
            instances.cull(visible);
            graph.counters.crowd_members += instances.in_view.len() as u64;
        }
        // Objects are numbered from the other end.
        let numbered = (0..=u32::MAX).rev().zip(changed);
        self.moved.extend(numbered.filter(|(_, bounds)| *bounds != Bounds::EMPTY));
        let Some(probes) = probes else { return Ok(()) };
        zone.next("crowds/probes");
        self.probes.light(&mut self.crowds, probes, (frame, graph.frame()), needs_light);
        self.crowds.iter_mut().try_for_each(|instances| instances.upload_light(graph))
    }

    /// Takes the scene's crowds, if they are not the ones that it has. Returns where the old members stood.
    fn follow(&mut self, graph: &mut Graph, scene: &Scene) -> Result<Vec<Bounds>> {
        let crowds = &scene.dressing.crowds.all;
        if self
            .crowds
            .iter()
            .map(|instances| Arc::as_ptr(&instances.crowd))
            .eq(crowds.iter().map(Arc::as_ptr))
        {
            return Ok(Vec::new());
        }
        let mut textures = Vec::from_iter(self.crowds.iter().flat_map(CrowdInstances::textures).cloned());
        let mut texture_of = |graph: &mut Graph, clip: &Arc<_>| {
            if let Some(known) = textures.iter().find(|texture| Arc::ptr_eq(&texture.clip, clip)) {
                return Ok(known.clone());
            }
            textures.push(Rc::new(AnimationTexture::new(graph, clip)?));
            Ok(textures[textures.len() - 1].clone())
        };
        let crowds = crowds.iter().map(|crowd| CrowdInstances::new(graph, crowd, &mut texture_of));
        let earlier = std::mem::replace(&mut self.crowds, crowds.collect::<Result<_>>()?);
        Ok(earlier.iter().flat_map(CrowdInstances::cluster_bounds).copied().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.crowds.is_empty()
    }

    /// Boxes around the members whose shadows have changed in this frame, where they were and are. Each
    /// has a number that no object has.
    pub fn moved(&self) -> &[(u32, Bounds)] {
        &self.moved
    }

    /// Whether the camera may see a crowd with a material that passes `test`.
    pub fn shows_material(&self, test: impl Fn(u32) -> bool) -> bool {
        let shown = self.crowds.iter().filter(|instances| !instances.in_view.is_empty());
        let mut looks = shown.flat_map(|instances| &instances.crowd.looks);
        looks.any(|look| look.clip.levels[0].parts.iter().any(|(slot, _)| test(look.material(*slot))))
    }

    /// The members that the camera may see, if there are any.
    pub fn in_view(&self, graph: &mut Graph) -> Result<Option<Batch>> {
        self.batch(graph, CrowdInstances::seen)
    }

    /// The members in a shadow map, if there are any. Only boxes that pass `test` are searched.
    pub fn in_map(
        &self,
        graph: &mut Graph,
        map: &Projection,
        test: impl Fn(&Bounds) -> bool,
    ) -> Result<Option<Batch>> {
        self.batch(graph, |instances| instances.casting(map, &test))
    }

    /// `pick` gives members with their levels of detail.
    fn batch(
        &self,
        graph: &mut Graph,
        pick: impl Fn(&CrowdInstances) -> Vec<(u32, u8)>,
    ) -> Result<Option<Batch>> {
        let mut picked = Vec::new();
        for (index, instances) in (0..).zip(&self.crowds) {
            let members = if graph.is_rehearsing() { instances.samples() } else { pick(instances) };
            picked.extend(members.into_iter().map(|(member, level)| {
                let look = instances.crowd.members[member as usize].look as u16;
                (Kind { level, instances: index, look }, member)
            }));
        }
        if picked.is_empty() {
            return Ok(None);
        }
        picked.sort_unstable_by_key(|(kind, _)| *kind);
        let mut end = 0;
        let runs = picked.chunk_by(|a, b| a.0 == b.0).map(|same| {
            end += same.len() as u32;
            (same[0].0, end - same.len() as u32..end)
        });
        let (runs, list) = (runs.collect(), Vec::from_iter(picked.iter().map(|(_, member)| *member)));
        Ok(Some(Batch { list: graph.upload(&list)?, runs }))
    }

    /// Materials with the same `group` are drawn together, with the `state` for that group and for
    /// whether the crowd is mirrored. Those with none are left out.
    pub fn draw(
        &self,
        pass: &mut Raster<'_>,
        batch: &Batch,
        group: impl Fn(u32) -> Option<u32>,
        state: impl Fn(u32, bool) -> DrawState,
    ) -> Result<()> {
        for (Kind { level, instances, look }, members) in &batch.runs {
            let instances = &self.crowds[usize::from(*instances)];
            let (look, own) =
                (&instances.crowd.looks[usize::from(*look)], &instances.looks[usize::from(*look)]);
            let (vertices, texture) = (&Members(own, batch), &own.texture);
            let parts = texture.levels[usize::from(*level)].iter();
            let parts = parts.filter_map(|(slot, indices)| Some((group(look.material(*slot))?, indices)));
            for run in Vec::from_iter(parts).chunk_by(|a, b| a.0 == b.0 && a.1.end == b.1.start) {
                let ranges = Vec::from_iter(std::iter::once(run[0].1.start..run[run.len() - 1].1.end));
                let triangles =
                    Triangles { vertices, indices: &texture.indices, ranges, instances: members.clone() };
                pass.draw(state(run[0].0, own.is_mirrored), triangles)?;
            }
        }
        Ok(())
    }
}
