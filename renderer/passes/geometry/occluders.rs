//! The large planes of a scene, and what they hide from a light or a camera, found on the CPU.

use std::sync::Arc;

use glam::{UVec2, Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::coarse_depth::CoarseDepth;
use super::occlusion::Occlusion;
use super::projection::Viewpoint;
use super::tree::{ROOM_M, Tree};
use crate::Scene;
use crate::gpu::Region;

use crate::scene::Bounds;
use crate::scene::instances::instanced_triangle;

/// Triangles hide others if their plane has this much opaque area in all. Going by their own size
/// would leave the slivers out of a wall, and it would hide nothing.
const OCCLUDING_PLANE_M2: f32 = 2.0;
const OCCLUDERS_PER_LEAF: usize = 16;
/// An instance's triangles do if each is this large.
const OCCLUDING_TRIANGLE_M2: f32 = 0.5;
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
    fn band(self, index: u32, count: u32) -> Self {
        let size = self.view.size / UVec2::new(1, count);
        Self { view: self.view.part(Region { corner: UVec2::Y * size * index, size }), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Viewer {
    /// It sees through the backs of one-sided walls.
    Camera,
    /// It shines through what casts no shadow.
    Light,
    /// Nothing hides anything from it.
    Unhindered,
}

/// From the scene's own mesh, whose walls have not been cut up for the bake.
pub struct Occluders {
    scene: Arc<Scene>,
    triangles: Vec<usize>,
    tree: Tree,
}

impl Occluders {
    /// There are none unless `is_on`.
    pub fn new(scene: &Arc<Scene>, is_on: bool) -> Self {
        let triangles = if is_on { large_triangles(scene) } else { Vec::new() };
        let bounds_of = |at: usize| Bounds::around(scene.mesh.corners(triangles[at]));
        let tree = Tree::new(0..triangles.len(), bounds_of, OCCLUDERS_PER_LEAF, ROOM_M);
        Self { scene: scene.clone(), triangles, tree }
    }

    /// The space that each light's view may see, found on all cores.
    pub fn coarse_depths(&self, lights: &[CullView]) -> Vec<CoarseDepth> {
        if lights.iter().all(|light| light.viewer == Viewer::Unhindered) {
            return lights.iter().map(|light| CoarseDepth::open(light.view)).collect();
        }
        let coarse_depth = |light: &CullView| {
            let count = if light.view.is_parallel() { SUN_BANDS } else { 1 };
            let bands: Vec<_> =
                (0..count).into_par_iter().map(|index| self.occlusion(light.band(index, count))).collect();
            let rows = light.view.size.y / count;
            CoarseDepth::new(light.view, |pixel| {
                bands[(pixel.y / rows) as usize].depth_at(pixel.with_y(pixel.y % rows))
            })
        };
        lights.par_iter().map(coarse_depth).collect()
    }

    pub fn occlusion(&self, CullView { view, eye, viewer }: CullView) -> Occlusion {
        let (Self { scene, triangles, tree }, mut occlusion) = (self, Occlusion::new(view));
        tree.walk(eye, |bounds, leaf| {
            let may_see = viewer != Viewer::Unhindered && occlusion.may_see(bounds);
            for &at in leaf.filter(|_| may_see).map_or(&[][..], |leaf| tree.items(leaf)) {
                let (corners, material) =
                    (scene.mesh.corners(triangles[at as usize]), scene.material_of(triangles[at as usize]));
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
        occlusion
    }
}

fn large_triangles(scene: &Scene) -> Vec<usize> {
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
    let mut large = Vec::from_iter(opaque.filter(|&triangle| areas[&plane(triangle)] >= OCCLUDING_PLANE_M2));

    let by_area = |prototype: &crate::scene::instances::Prototype| {
        let all = (0..prototype.mesh.triangles.len()).map(|at| (prototype.mesh.area_normal(at).length(), at));
        let mut all =
            Vec::from_iter(all.filter(|_| scene.materials[prototype.material as usize].is_opaque()));
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        all.truncate(2 * OCCLUDERS_PER_LEAF);
        all
    };
    let of_prototypes = Vec::from_iter(mesh.instances.prototypes.iter().map(by_area));
    for (index, instance) in mesh.instances.all.iter().enumerate() {
        let own =
            of_prototypes[instance.prototype as usize].iter().map(|&(_, at)| instanced_triangle(index, at));
        large.extend(own.take_while(|&at| mesh.area_normal(at).length() >= OCCLUDING_TRIANGLE_M2));
    }
    large
}
