//! Finds the chunks of the mesh that a view may see, streams them in, and draws them.

mod chunks;
mod occlusion;
mod pool;
mod projection;
mod sight;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use glam::{UVec2, Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Counters;
use crate::bake::Loader;
use crate::gpu::{Bind, DepthTest, Graph, Image, Region};
use crate::scene::Bounds;
use crate::{Bake, Result, Scene, Settings};
use chunks::{MeshChunk, MeshChunks};
use occlusion::Occlusion;
use pool::Pool;
pub use projection::{Projection, Viewpoint};
pub use sight::{SIGHT_CELLS, SIGHT_SIZE, Sight};
use tree::Tree;

/// Triangles hide others if their plane has this much opaque area in all. Going by their own size
/// would leave the slivers out of a wall, and it would hide nothing.
const OCCLUDING_PLANE_M2: f32 = 2.0;
const OCCLUDERS_PER_LEAF: usize = 16;
/// A view with fewer chunks than this is drawn sooner than it is culled.
const LEAST_CHUNKS_TO_CULL: usize = 16;
/// A sun's view may hold much of the scene, so it is culled in this many bands at once.
const SUN_BANDS: u32 = 8;
/// Chunks this near the camera are loaded in the background, whether they show or not.
const PRELOAD_M: f32 = 12.0;
const MOST_PRELOADED: usize = 256;

pub struct Geometry {
    source: Arc<MeshChunks>,
    loader: Loader<u32, MeshChunk>,
    pool: Pool,
    /// From the scene's own mesh, whose walls have not been cut up for the bake.
    occluders: Option<Tree>,
    preloaded_at: Option<Vec3>,
    /// The sky's mean radiance.
    pub sky: Vec3,
}

/// What a view may see.
pub struct Visible {
    /// Roughly from near to far.
    pub chunks: Vec<u32>,
    occlusion: Occlusion,
}

impl Visible {
    /// Whether the view may see anything in a box.
    pub fn may_see(&self, bounds: &Bounds) -> bool {
        self.occlusion.may_see(bounds)
    }

    /// Puts together again what [`Geometry::sights`] has found.
    pub fn recalled(chunks: Vec<u32>, sight: &Sight) -> Self {
        Self { chunks, occlusion: sight.occlusion() }
    }

    /// Something at least this near covers a pixel. It is 0 if nothing is known to.
    pub fn depth_at(&self, pixel: UVec2) -> f32 {
        self.occlusion.depth_at(pixel)
    }
}

/// Where and how to draw.
pub struct Target<'a> {
    pub pass: &'static str,
    pub colors: &'a [&'a Image],
    pub depth: &'a Image,
    pub depth_test: DepthTest,
    pub region: Region,
}

impl Geometry {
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
            loader: Loader::new("mesh loader", move |chunk| shared.chunk(chunk)),
            occluders: settings.occlusion_culling.then(|| occluders(scene)),
            source,
            preloaded_at: None,
            sky: scene.sky,
        })
    }

    pub fn bounds(&self, chunk: u32) -> &Bounds {
        &self.source.tree.leaves[chunk as usize].bounds
    }

    /// Whether any of a chunk's triangles is.
    pub fn is_see_through(&self, chunk: u32) -> bool {
        self.source.is_see_through[chunk as usize]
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

    pub fn preload_around(&mut self, camera: Vec3) {
        if self.preloaded_at.is_none_or(|last| last.distance(camera) > PRELOAD_M / 8.0) {
            let near = self.source.tree.find(camera, |bounds| bounds.distance_to(camera) < PRELOAD_M);
            self.loader
                .expect(near.into_iter().filter(|&chunk| !self.pool.holds(chunk)).take(MOST_PRELOADED));
            self.preloaded_at = Some(camera);
        }
    }

    /// `eye` is where to start from, so that what is near comes first.
    pub fn visible(&self, view: Viewpoint, eye: Vec3) -> Visible {
        cull(&self.source, self.occluders.as_ref(), view, eye, Viewer::Camera)
    }

    /// The chunks and the space that each view may see from its eye, found on all cores.
    pub fn sights(&self, views: &[(Viewpoint, Vec3)]) -> Vec<(Vec<u32>, Sight)> {
        let (source, occluders) = (&*self.source, self.occluders.as_ref());
        let sight = |&(view, eye): &(Viewpoint, Vec3)| {
            let count = if view.is_parallel() { SUN_BANDS } else { 1 };
            let band = |band: u32| cull(source, occluders, view.band(band, count), eye, Viewer::Light);
            let bands: Vec<_> = (0..count).into_par_iter().map(band).collect();
            let mut met = FxHashSet::default();
            let chunks =
                bands.iter().flat_map(|band| &band.chunks).copied().filter(|&chunk| met.insert(chunk));
            let rows = view.size.y / count;
            let depth_at =
                |pixel: UVec2| bands[(pixel.y / rows) as usize].depth_at(pixel.with_y(pixel.y % rows));
            (chunks.collect(), Sight::new(view, depth_at))
        };
        views.par_iter().map(sight).collect()
    }

    /// Clears the target and draws into it, in several rounds if the pool cannot hold all at once.
    /// It may submit between rounds.
    /// Materials with the same `group` are drawn together, with what `bind` gives for that group.
    /// Those with none are left out.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        target: &Target<'_>,
        visible: &Visible,
        group: impl Fn(u32) -> Option<u32>,
        bind: impl Fn(u32) -> Bind,
        counters: &mut Counters,
    ) -> Result<()> {
        self.draw_views(graph, target, &[(target.region, visible)], group, |_, group| bind(group), counters)
    }

    /// The same for several views in one pass, each into its own part of the target. `bind` also gets the
    /// view's index. Only depth is cleared, unless there is just one view.
    pub fn draw_views(
        &mut self,
        graph: &mut Graph,
        target: &Target<'_>,
        views: &[(Region, &Visible)],
        group: impl Fn(u32) -> Option<u32>,
        bind: impl Fn(usize, u32) -> Bind,
        counters: &mut Counters,
    ) -> Result<()> {
        let is_whole = matches!(views, [(region, _)] if *region == target.region);
        let mut left: Vec<_> = views.iter().map(|(_, visible)| visible.chunks.clone()).collect();
        for round in 0.. {
            let mut met = FxHashSet::default();
            let wanted: Vec<_> = left.iter().flatten().copied().filter(|&chunk| met.insert(chunk)).collect();
            let missing = self.pool.begin_round(&wanted);
            let filled = self.pool.fill(graph, &missing, &self.loader.take(&missing));
            filled.inspect_err(|_| missing.iter().for_each(|&chunk| self.pool.evict(chunk)))?;
            counters.chunks_streamed += missing.len() as u64;
            if !target.colors.is_empty() {
                self.pool.light(graph, self.sky)?;
            }

            let mut pass =
                graph.raster(target.pass, target.colors, target.depth, target.depth_test, target.region);
            for (index, (&(region, visible), left)) in views.iter().zip(&mut left).enumerate() {
                pass.aim(region, round == 0 && !is_whole);
                let held: Vec<_> = left.extract_if(.., |chunk| self.pool.holds(*chunk)).collect();
                for (group, ranges) in self.groups(&held, visible, &group, counters) {
                    counters.draws += ranges.len() as u64;
                    pass.draw(&bind(index, group).with(&self.pool.attributes), &self.pool.indices, ranges)?;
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
        counters: &mut Counters,
    ) -> Vec<(u32, Vec<Range<u32>>)> {
        let mut groups = Vec::<(u32, Vec<Range<u32>>)>::new();
        let parts = held.iter().flat_map(|&chunk| self.pool.parts(chunk));
        for part in parts.filter(|part| visible.occlusion.may_see(&part.bounds)) {
            let Some(group) = group(part.material) else { continue };
            counters.triangles += part.indices.len() as u64 / 3;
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

#[derive(Clone, Copy, PartialEq)]
enum Viewer {
    /// It sees through the backs of one-sided walls.
    Camera,
    Light,
}

fn cull(
    source: &MeshChunks,
    occluders: Option<&Tree>,
    view: Viewpoint,
    eye: Vec3,
    viewer: Viewer,
) -> Visible {
    let least_chunks = if viewer == Viewer::Camera { LEAST_CHUNKS_TO_CULL } else { 1 };
    let mut occlusion = Occlusion::new(view);
    let mut chunks = source.tree.find(eye, |bounds| occlusion.may_see(bounds));
    if let Some(occluders) = occluders.filter(|_| chunks.len() >= least_chunks) {
        occluders.walk(eye, |bounds, leaf| {
            let may_see = occlusion.may_see(bounds);
            for &triangle in leaf.filter(|_| may_see).map_or(&[][..], |leaf| occluders.triangles(leaf)) {
                let corners = source.scene.mesh.corners(triangle as usize);
                let may_vanish =
                    viewer == Viewer::Camera && source.scene.material_of(triangle as usize).is_one_sided;
                if !may_vanish || occlusion.faces_the_view(corners) {
                    occlusion.add(corners);
                }
            }
            may_see
        });
        chunks = source.tree.find(eye, |bounds| occlusion.may_see(bounds));
        chunks.retain(|&chunk| occlusion.may_see_part_of(&source.tree.leaves[chunk as usize].bounds));
    }
    Visible { chunks, occlusion }
}

fn occluders(scene: &Scene) -> Tree {
    let mesh = &scene.mesh;
    let plane = |triangle: usize| {
        let normal = mesh.area_normal(triangle).normalize_or_zero();
        // To about a degree and a centimetre, in steps that round numbers do not lie between.
        (normal.extend(normal.dot(mesh.corners(triangle)[0])) * Vec4::new(63.0, 63.0, 63.0, 97.3))
            .round()
            .as_ivec4()
    };
    let opaque = (0..mesh.triangles.len()).filter(|&triangle| scene.material_of(triangle).is_opaque());
    let mut areas = FxHashMap::<_, f32>::default();
    for triangle in opaque.clone() {
        *areas.entry(plane(triangle)).or_default() += mesh.area_normal(triangle).length();
    }
    Tree::new(
        mesh,
        opaque.filter(|&triangle| areas[&plane(triangle)] >= OCCLUDING_PLANE_M2),
        OCCLUDERS_PER_LEAF,
    )
}
