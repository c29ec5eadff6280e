//! Finds the chunks of the mesh that a camera or a light may see.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::{UVec2, Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chunks::MeshChunks;
use super::coarse_depth::CoarseDepth;
use super::occlusion::Occlusion;
use super::projection::{Projection, Viewpoint};
use super::tree::Tree;
use crate::Scene;
use crate::gpu::Region;
use crate::prefetch::Prefetcher;
use crate::scene::Bounds;

/// Triangles hide others if their plane has this much opaque area in all. Going by their own size
/// would leave the slivers out of a wall, and it would hide nothing.
const OCCLUDING_PLANE_M2: f32 = 2.0;
const OCCLUDERS_PER_LEAF: usize = 16;
/// A view with fewer chunks than this is drawn sooner than it is culled.
const MIN_CHUNKS_TO_CULL: usize = 16;
/// A sun's view may hold much of the scene, so it is culled in this many bands at once.
const SUN_BANDS: u32 = 8;

/// A view, and a point on the viewer's side of all in it, from which the search starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CullView {
    pub view: Viewpoint,
    pub eye: Vec3,
    pub viewer: Viewer,
}

impl CullView {
    fn bands(self) -> impl Iterator<Item = Self> {
        let size = self.view.size / UVec2::new(1, SUN_BANDS);
        let band = move |index: u32| Region { corner: UVec2::Y * size * index, size };
        (0..SUN_BANDS).map(move |index| Self { view: self.view.part(band(index)), ..self })
    }
}

impl Eq for CullView {}

impl Hash for CullView {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding zero turns -0 into the 0 that it equals.
        (self.view.clip_from_relative.w_axis + 0.0).to_array().map(f32::to_bits).hash(state);
    }
}

/// A view that a sun is about to take, and the part of it that will have to be drawn.
pub struct NextCascade {
    pub cull_view: CullView,
    pub uncovered: Viewpoint,
}

/// What a view may see.
#[derive(Clone)]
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

    /// Puts together again what [`Culling::coarse_depths`] has found.
    pub fn recalled(chunks: Vec<u32>, coarse_depth: &CoarseDepth) -> Self {
        Self { chunks, occlusion: coarse_depth.occlusion() }
    }

    /// Something at least this near covers a pixel. It is 0 if nothing is known to.
    pub fn depth_at(&self, pixel: UVec2) -> f32 {
        self.occlusion.depth_at(pixel)
    }
}

pub struct Culling {
    culler: Arc<Culler>,
    /// Of suns' views.
    bands: Prefetcher<CullView, Visible>,
    /// The parts of the expected ones that will have to be drawn.
    uncovered: Vec<Projection>,
}

impl Culling {
    pub fn new(source: Arc<MeshChunks>, has_occlusion: bool) -> Self {
        let culler = Arc::new(Culler { occluders: has_occlusion.then(|| occluders(&source.scene)), source });
        let shared = culler.clone();
        let bands = Prefetcher::new("cascade culling", move |band| shared.cull(band));
        Self { culler, bands, uncovered: Vec::new() }
    }

    pub fn visible(&self, camera: CullView) -> Visible {
        self.culler.cull(camera)
    }

    /// The chunks and the space that each light's view may see, found on all cores.
    pub fn coarse_depths(&mut self, lights: &[CullView]) -> Vec<(Vec<u32>, CoarseDepth)> {
        let of_sun = |light: &CullView| {
            light.view.is_parallel().then(|| self.bands.take(&Vec::from_iter(light.bands())))
        };
        let (of_suns, culler) = (Vec::from_iter(lights.iter().map(of_sun)), &*self.culler);
        let coarse_depth = |(&light, bands): (&CullView, Option<Vec<Arc<Visible>>>)| {
            let bands = bands.unwrap_or_else(|| vec![Arc::new(culler.cull(light))]);
            let mut met = FxHashSet::default();
            let chunks =
                bands.iter().flat_map(|band| &band.chunks).copied().filter(|&chunk| met.insert(chunk));
            let rows = light.view.size.y / bands.len() as u32;
            let depth_at =
                |pixel: UVec2| bands[(pixel.y / rows) as usize].depth_at(pixel.with_y(pixel.y % rows));
            (chunks.collect(), CoarseDepth::new(light.view, depth_at))
        };
        lights.par_iter().zip(of_suns).map(coarse_depth).collect()
    }

    /// Has these views of suns culled in the background, and forgets all others.
    pub fn expect(&mut self, suns: &[NextCascade]) {
        self.bands.expect(suns.iter().flat_map(|sun| sun.cull_view.bands()));
        self.uncovered = suns.iter().map(|sun| Projection::new(sun.uncovered)).collect();
    }

    /// For each band of those views that has been culled by now, the chunks that will have to be drawn.
    pub fn foreseen(&self) -> impl Iterator<Item = impl Iterator<Item = u32>> {
        let is_uncovered = |chunk: &u32| {
            let bounds = &self.culler.source.tree.leaves[*chunk as usize].bounds;
            self.uncovered.iter().any(|part| part.may_hold(bounds))
        };
        self.bands.ready().map(move |band| band.chunks.iter().copied().filter(is_uncovered))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Viewer {
    /// It sees through the backs of one-sided walls.
    Camera,
    /// It shines through what casts no shadow.
    Light,
    ShadowlessLight,
}

struct Culler {
    source: Arc<MeshChunks>,
    /// From the scene's own mesh, whose walls have not been cut up for the bake.
    occluders: Option<Tree>,
}

impl Culler {
    fn cull(&self, CullView { view, eye, viewer }: CullView) -> Visible {
        let (source, occluders) =
            (&self.source, self.occluders.as_ref().filter(|_| viewer != Viewer::ShadowlessLight));
        let min_chunks = if viewer == Viewer::Camera { MIN_CHUNKS_TO_CULL } else { 1 };
        let mut occlusion = Occlusion::new(view);
        let mut chunks = source.tree.find(eye, |bounds| occlusion.may_see(bounds));
        if let Some(occluders) = occluders.filter(|_| chunks.len() >= min_chunks) {
            occluders.walk(eye, |bounds, leaf| {
                let may_see = occlusion.may_see(bounds);
                for &triangle in leaf.filter(|_| may_see).map_or(&[][..], |leaf| occluders.triangles(leaf)) {
                    let corners = source.scene.mesh.corners(triangle as usize);
                    let material = source.scene.material_of(triangle as usize);
                    let hides = match viewer {
                        Viewer::Camera => !material.is_one_sided || occlusion.faces_the_view(corners),
                        _ => material.casts_shadow,
                    };
                    if hides {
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
