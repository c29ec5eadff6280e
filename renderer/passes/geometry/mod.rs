//! Keeps the still mesh on the device, and draws what a view may see of it.

mod chunks;
mod coarse_depth;
mod culling;
mod levels;
mod listing;
mod occluders;
mod occlusion;
mod pool;
mod projection;
mod tree;
mod walls;

use std::sync::Arc;

use glam::{Vec2, Vec3};

use crate::gi::Frame;
use crate::gpu::{DrawLists, DrawState, Graph, Region, Target};
use crate::prefetch::Prefetcher;
use crate::scene::Bounds;
use crate::{Bake, Result, Scene, Settings};
use chunks::{MeshChunk, MeshChunks};
pub use coarse_depth::{COARSE_DEPTH_CELLS, COARSE_DEPTH_SIZE, CoarseDepth};
use culling::{Batch, Culling, Hider, MAX_VIEWS, Phase};
pub use occluders::{CullView, Occluders, Viewer};
use pool::Pool;
pub use projection::{Projection, Viewpoint};
use tree::Tree;
pub use walls::Walls;

/// Geometry takes at most one part in this many of a device's memory.
const MEMORY_PARTS: u64 = 3;
/// While streaming, chunks this near the camera are made in the background, whether they show or not.
const PRELOAD_M: f32 = 12.0;
const MAX_PRELOADED: usize = 256;
/// With no more objects and lights, keeping all up to date costs less than finding the hidden ones.
const FEW_THINGS: usize = 10;
/// A level that fits is uploaded so many chunks at a time.
const CHUNKS_PER_UPLOAD: usize = 256;

/// A shadow map, or a part of one.
#[derive(Clone, Copy)]
pub struct MapView<'a> {
    pub region: Region,
    pub view: Viewpoint,
    /// With none, the map is only cleared.
    pub coarse_depth: Option<&'a CoarseDepth>,
}

/// Materials with the same `group` are drawn together, with the `state` for that group and the view's index.
/// Those with none are left out.
#[derive(Clone, Copy)]
pub struct States<'a> {
    pub group: &'a dyn Fn(u32) -> Option<u32>,
    pub state: &'a dyn Fn(u32, usize) -> DrawState,
}

pub struct MeshStream {
    source: Arc<MeshChunks>,
    /// Over all placed meshlets, and over those that light gets through.
    tree: Tree,
    see_through: Tree,
    loader: Prefetcher<u32, MeshChunk>,
    pool: Pool,
    /// Only if the pool holds the whole level.
    culling: Option<Culling>,
    pub occluders: Occluders,
    pub walls: Walls,
    has_occlusion: bool,
    /// It is 0 if no meshlet has levels of detail.
    pub simplify_px: f32,
    /// Where the camera was at the last preloading.
    preloaded: Option<Vec3>,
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
        let source = Arc::new(MeshChunks::new(scene.clone(), bake.cloned(), settings.simplify_px > 0.0));
        let budget_bytes =
            (u64::from(settings.geometry_mib) << 20).min(graph.gpu().memory_bytes() / MEMORY_PARTS);
        let shared = source.clone();
        let mut this = Self {
            pool: Pool::new(graph, &source, budget_bytes)?,
            tree: source.tree(|_| true),
            see_through: source.tree(|material| scene.materials[material as usize].is_translucent()),
            loader: Prefetcher::new("mesh loader", move |chunk| shared.chunk(chunk)),
            culling: None,
            walls: Walls::default(),
            occluders: Occluders::new(scene, settings.occlusion_culling),
            has_occlusion: settings.occlusion_culling,
            simplify_px: if source.is_simplified() { settings.simplify_px } else { 0.0 },
            source,
            preloaded: None,
            sky: scene.sky,
        };
        if this.pool.fits_all {
            for chunks in Vec::from_iter(0..this.source.sizes().len() as u32).chunks(CHUNKS_PER_UPLOAD) {
                this.load(graph, chunks)?;
                graph.make_room()?;
            }
            this.culling = Culling::new(graph, &this.source, &this.pool)?;
        }
        Ok(this)
    }

    /// Whether the vertices have baked light.
    pub fn is_baked(&self) -> bool {
        self.source.is_baked()
    }

    /// Returns the camera's frustum. The vertices' baked light follows its sky from here on.
    pub fn follow(&mut self, frame: &Frame) -> Projection {
        let camera = frame.camera;
        self.sky = frame.sky;
        if !self.pool.fits_all && self.preloaded.is_none_or(|last| last.distance(camera) > PRELOAD_M / 8.0) {
            let near = self.tree.find(camera, |bounds| bounds.distance_to(camera) < PRELOAD_M);
            let near = near
                .into_iter()
                .flat_map(|leaf| self.tree.items(leaf))
                .map(|&at| self.source.meshlet_of(at as usize).chunk);
            self.loader.expect(near.filter(|&chunk| !self.pool.holds(chunk)).take(MAX_PRELOADED));
            self.preloaded = Some(camera);
        }
        if self.source.scene.objects.len() + self.source.scene.light_count() > FEW_THINGS {
            self.walls.follow(frame, &self.occluders);
        }
        Projection::new(frame.viewpoint())
    }

    /// Whether anything that light gets through lies in a box that passes `test`.
    pub fn has_see_through(&self, test: impl Fn(&Bounds) -> bool) -> bool {
        let mut has_any = false;
        self.see_through.walk(Vec3::ZERO, |bounds, leaf| {
            let passes = !has_any && test(bounds);
            has_any |= passes && leaf.is_some();
            passes
        });
        has_any
    }

    /// The pixels that such surfaces may be in. They may run off the screen.
    pub fn see_through_on_screen(&self, projection: &Projection) -> Bounds {
        /// A box that is smaller than this share of the screen is not looked into.
        const ROUGH_SHARE: f32 = 0.03;
        let (size, mut all) = (projection.view.size.as_vec2(), Bounds::EMPTY);
        let on_screen = |bounds: &Bounds| {
            let Bounds { min, max } =
                Some(bounds).filter(|it| projection.may_hold(it)).map(|it| projection.seen(it))?;
            let [min, max] = [min, max].map(|corner| corner.truncate().clamp(Vec2::ZERO, size).extend(0.0));
            Some(Bounds { min, max })
        };
        self.see_through.walk(projection.view.origin, |bounds, leaf| {
            let Some(seen) = on_screen(bounds).filter(|seen| all.union(seen) != all) else { return false };
            if seen.size().max_element() < ROUGH_SHARE * size.max_element() {
                all = all.union(&seen);
                return false;
            }
            let items = leaf.map_or(&[][..], |leaf| self.see_through.items(leaf));
            items
                .iter()
                .filter_map(|&at| on_screen(&self.source.bounds_of(at as usize)))
                .for_each(|seen| all = all.union(&seen));
            true
        });
        all
    }

    /// Clears the target, and draws a camera's view into all of it. A `layer` comes after the opaque surfaces, and lies
    /// before them. It may submit.
    pub fn draw_view(
        &mut self,
        graph: &mut Graph,
        target: Target<'_>,
        view: Viewpoint,
        is_layer: bool,
        states: States<'_>,
    ) -> Result<()> {
        let whole = [target.whole()];
        if graph.is_rehearsing() {
            return self.rehearse(graph, target, states);
        }
        if self.culling.is_none() {
            let occlusion =
                self.occluders.occlusion(CullView { view, eye: view.origin, viewer: Viewer::Camera });
            let mut list = self.list(&view, |bounds| occlusion.may_see(bounds), states.group);
            list.retain(|&(at, _)| occlusion.may_see_part_of(&self.source.bounds_of(at as usize)));
            return self.draw_lists(graph, target, &whole, vec![(view, list)], states);
        }
        self.pool.light(graph, self.sky)?;
        let phases = match (self.has_occlusion, is_layer) {
            (false, _) => &[(Phase::Only, Hider::Nothing)][..],
            (true, true) => &[(Phase::Only, Hider::Pyramid)],
            (true, false) => &[(Phase::First, Hider::Nothing), (Phase::Second, Hider::Pyramid)],
        };
        for &(phase, hider) in phases {
            let culling = self.culling.as_mut().expect("it was there");
            if let Some((depth, _)) = target.depth.filter(|_| phase == Phase::Second) {
                culling.build_pyramid(graph, depth)?;
            }
            let (_, batches) =
                culling.cull(graph, (&self.pool, self.simplify_px), &[(view, hider)], phase, states.group)?;
            self.draw_batches(graph, target, (&whole, phase != Phase::Second), batches, states.state)?;
        }
        Ok(())
    }

    /// Clears the maps' depth, or their colour if the depth is only read, and draws them. It may submit.
    pub fn draw_maps(
        &mut self,
        graph: &mut Graph,
        target: Target<'_>,
        maps: &[MapView<'_>],
        states: States<'_>,
    ) -> Result<()> {
        if graph.is_rehearsing() {
            return self.rehearse(graph, target, states);
        }
        let regions = Vec::from_iter(maps.iter().map(|map| map.region));
        let Some(culling) = self.culling.as_ref().filter(|_| maps.len() <= MAX_VIEWS as usize) else {
            let list = |MapView { view, coarse_depth, .. }: &MapView<'_>| {
                let projection = Projection::new(*view);
                let may_see = |bounds: &Bounds| {
                    projection.may_hold(bounds) && coarse_depth.is_some_and(|it| it.may_see(bounds))
                };
                (*view, self.list(view, may_see, states.group))
            };
            return self.draw_lists(graph, target, &regions, maps.iter().map(list).collect(), states);
        };
        let view = |map: &MapView<'_>| Viewpoint {
            reach_m: map.coarse_depth.map_or(-1.0, |_| map.view.reach_m),
            ..map.view
        };
        let views = Vec::from_iter(
            maps.iter().map(|map| (view(map), map.coarse_depth.map_or(Hider::Nothing, Hider::CoarseDepth))),
        );
        let mut done = 0;
        while done < views.len() {
            let (count, batches) = culling.cull(
                graph,
                (&self.pool, self.simplify_px),
                &views[done..],
                Phase::Only,
                states.group,
            )?;
            let state = |group: u32, view: usize| (states.state)(group, done + view);
            self.draw_batches(graph, target, (&regions[done..done + count], true), batches, &state)?;
            done += count;
        }
        Ok(())
    }

    /// In several rounds if the pool cannot hold all at once.
    fn draw_lists(
        &mut self,
        graph: &mut Graph,
        target: Target<'_>,
        regions: &[Region],
        mut lists: Vec<(Viewpoint, listing::List)>,
        states: States<'_>,
    ) -> Result<()> {
        for round in 0.. {
            let batches = self.next_round(graph, &mut lists)?;
            if !target.colors.is_empty() {
                self.pool.light(graph, self.sky)?;
            }
            self.draw_batches(graph, target, (regions, round == 0), batches, states.state)?;
            if lists.iter().all(|(_, list)| list.is_empty()) {
                break;
            }
            graph.make_room()?;
        }
        Ok(())
    }

    /// The batches are in the order of their views, each of which has a region.
    fn draw_batches(
        &self,
        graph: &mut Graph,
        target: Target<'_>,
        (regions, clears): (&[Region], bool),
        batches: Vec<Batch>,
        state: &dyn Fn(u32, usize) -> DrawState,
    ) -> Result<()> {
        let (is_whole, mut pass) = (regions == [target.whole()], graph.raster(target));
        regions.iter().for_each(|&region| pass.set_viewport(region, clears && !is_whole));
        for batch in batches {
            pass.set_viewport(regions[batch.view], false);
            pass.draw_lists(state(batch.state, batch.view), &self.pool, &self.pool.indices, batch.lists)?;
        }
        pass.finish(clears && is_whole)
    }

    fn rehearse(&self, graph: &mut Graph, target: Target<'_>, states: States<'_>) -> Result<()> {
        let materials =
            rustc_hash::FxHashSet::from_iter(self.source.meshlets.iter().map(|meshlet| meshlet.material));
        let lists = DrawLists { commands: self.pool.indices.clone(), counts: None, lists: Vec::new() };
        let batches = materials.into_iter().filter_map(states.group).map(|state| Batch {
            view: 0,
            state,
            lists: lists.clone(),
        });
        self.draw_batches(graph, target, (&[target.whole()], false), batches.collect(), states.state)
    }

    /// Puts as many of `chunks` in the pool as fit at once, and returns how many it had to upload.
    fn load(&mut self, graph: &mut Graph, chunks: &[u32]) -> Result<usize> {
        let missing = self.pool.begin_round(chunks);
        let filled = self.pool.fill(graph, &missing, &self.loader.take(&missing));
        filled.inspect_err(|_| missing.iter().for_each(|&chunk| self.pool.evict(chunk)))?;
        Ok(missing.len())
    }
}
