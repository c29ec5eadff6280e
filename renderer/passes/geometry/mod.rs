//! Streams in the chunks of the mesh that a view may see, and draws them.

mod chunks;
mod coarse_depth;
mod culling;
mod occlusion;
mod pool;
mod projection;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashSet;

use crate::gi::Frame;
use crate::gpu::{DrawState, Graph, Region, Target, Triangles};
use crate::prefetch::Prefetcher;
use crate::scene::Bounds;
use crate::zone::Zone;
use crate::{Bake, Result, Scene, Settings};
use chunks::{MeshChunk, MeshChunks};
pub use coarse_depth::{COARSE_DEPTH_CELLS, COARSE_DEPTH_SIZE, CoarseDepth};
pub use culling::{CullView, Culling, NextCascade, Viewer, Visible};
use pool::Pool;
pub use projection::{Projection, Viewpoint};

/// Chunks this near the camera are loaded in the background, whether they show or not.
const PRELOAD_M: f32 = 12.0;
const MAX_PRELOADED: usize = 256;
/// And so many for the views that suns are about to take.
const MAX_FORESEEN: usize = 4096;

pub struct MeshStream {
    source: Arc<MeshChunks>,
    loader: Prefetcher<u32, MeshChunk>,
    pool: Pool,
    pub culling: Culling,
    /// Where the camera was at the last preloading, and how many parts of suns' next views were known.
    preloaded: Option<(Vec3, usize)>,
    /// The sky's mean radiance.
    sky: Vec3,
}

impl MeshStream {
    pub fn new(
        graph: &mut Graph,
        scene: &Arc<Scene>,
        bake: Option<&Arc<Bake>>,
        settings: &Settings,
    ) -> Result<Self> {
        let source = Arc::new(MeshChunks::new(scene.clone(), bake.cloned()));
        let shared = source.clone();
        Ok(Self {
            pool: Pool::new(
                graph,
                source.sizes(),
                [source.is_baked(), scene.reads_extras(), source.follows_sky()],
                u64::from(settings.geometry_mib) << 20,
            )?,
            loader: Prefetcher::new("mesh loader", move |chunk| shared.chunk(chunk)),
            culling: Culling::new(source.clone(), settings.occlusion_culling),
            source,
            preloaded: None,
            sky: scene.sky,
        })
    }

    pub fn bounds(&self, chunk: u32) -> &Bounds {
        &self.source.tree.leaves[chunk as usize].bounds
    }

    /// Around those of a chunk's triangles that light gets through.
    pub fn see_through_bounds(&self, chunk: u32) -> Option<Bounds> {
        self.source.see_through[chunk as usize]
    }

    /// Whether the vertices have baked light.
    pub fn is_baked(&self) -> bool {
        self.source.is_baked()
    }

    pub fn chunk_count(&self) -> usize {
        self.source.tree.leaves.len()
    }

    /// The chunks whose boxes meet `bounds`.
    pub fn touching(&self, bounds: &Bounds) -> Vec<u32> {
        self.source.tree.find(bounds.min, |other| other.overlaps(bounds))
    }

    /// What the camera may see. The vertices' baked light follows its sky from here on.
    pub fn cull(&mut self, frame: &Frame) -> Visible {
        let _zone = Zone::new("culling");
        self.sky = frame.sky;
        self.preload_around(frame.camera);
        self.culling.visible(CullView { view: frame.viewpoint(), eye: frame.camera, viewer: Viewer::Camera })
    }

    /// Has the chunks made in the background that are near the camera, or that a sun's next view holds.
    fn preload_around(&mut self, camera: Vec3) {
        let known = self.culling.foreseen().count();
        let is_due = |(last, count): (Vec3, usize)| last.distance(camera) > PRELOAD_M / 8.0 || count != known;
        if self.preloaded.is_none_or(is_due) {
            let is_missing = |chunk: &u32| !self.pool.holds(*chunk);
            let near = self.source.tree.find(camera, |bounds| bounds.distance_to(camera) < PRELOAD_M);
            let sunlit = self.culling.foreseen().flatten();
            let near = near.into_iter().filter(is_missing).take(MAX_PRELOADED);
            self.loader.expect(near.chain(sunlit.filter(is_missing).take(MAX_FORESEEN)));
            self.preloaded = Some((camera, known));
        }
    }

    /// Clears the parts of the target that the views go to, and draws them, in several rounds if the pool cannot hold
    /// all at once. It may submit between rounds. Only depth is cleared, unless one view has the whole target.
    ///
    /// Materials with the same `group` are drawn together, with the `state` for the view's index and that group.
    /// Those with none are left out.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        target: Target<'_>,
        views: &[(Region, &Visible)],
        group: impl Fn(u32) -> Option<u32>,
        state: impl Fn(usize, u32) -> DrawState,
    ) -> Result<()> {
        let is_whole = matches!(views, [(region, _)] if *region == target.whole());
        let mut left: Vec<_> = views.iter().map(|(_, visible)| visible.chunks.clone()).collect();
        for round in 0.. {
            let mut met = FxHashSet::default();
            let wanted: Vec<_> = left.iter().flatten().copied().filter(|&chunk| met.insert(chunk)).collect();
            let missing = self.pool.begin_round(&wanted);
            let filled = self.pool.fill(graph, &missing, &self.loader.take(&missing));
            filled.inspect_err(|_| missing.iter().for_each(|&chunk| self.pool.evict(chunk)))?;
            graph.counters.chunks_streamed += missing.len() as u64;
            if !target.colors.is_empty() {
                self.pool.light(graph, self.sky)?;
            }

            let mut pass = graph.raster(target);
            for (index, (&(region, visible), left)) in views.iter().zip(&mut left).enumerate() {
                pass.set_viewport(region, round == 0 && !is_whole);
                let held: Vec<_> = left.extract_if(.., |chunk| self.pool.holds(*chunk)).collect();
                for (group, ranges) in self.groups(&held, visible, &group) {
                    pass.draw(
                        state(index, group),
                        Triangles {
                            vertices: &self.pool,
                            indices: &self.pool.indices,
                            ranges,
                            instances: 0..1,
                        },
                    )?;
                }
            }
            pass.finish(round == 0 && is_whole)?;
            if left.iter().all(Vec::is_empty) {
                break;
            }
            graph.make_room()?;
        }
        Ok(())
    }

    /// For each group, the indices of those parts of the `held` chunks that may show.
    fn groups(
        &self,
        held: &[u32],
        visible: &Visible,
        group: impl Fn(u32) -> Option<u32>,
    ) -> Vec<(u32, Vec<Range<u32>>)> {
        let mut groups = Vec::<(u32, Vec<Range<u32>>)>::new();
        let parts = held.iter().flat_map(|&chunk| self.pool.parts(chunk));
        for part in parts.filter(|part| visible.may_see(&part.bounds)) {
            let Some(group) = group(part.material) else { continue };
            match groups.iter_mut().find(|(known, _)| *known == group) {
                Some((_, ranges)) => match ranges.last_mut().filter(|last| last.end == part.indices.start) {
                    Some(last) => last.end = part.indices.end,
                    None => ranges.push(part.indices.clone()),
                },
                None => groups.push((group, vec![part.indices.clone()])),
            }
        }
        groups
    }
}
