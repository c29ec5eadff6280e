//! Keeps the voxels of movable objects where the objects are.

use std::sync::{Arc, OnceLock};

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::clipmap::{Arrivals, Clipmap, NewSurfels};
use super::patches::{Patches, Piece, Rewrites};
use super::residency::Owner;
use super::temporal_gradient::Invalidation;
use super::voxelizer::{
    Budget, CHUNK_SIDE, ChunkKey, Edges, Imprint, Lattice, Outline, Proxy, RUN_CELLS, Voxelizer, box_of,
};
use super::window::Window;
use super::{Objects, Volume};
use crate::Result;
use crate::gpu::{Buffer, Graph, Image, bind_group, shader_declarations, shader_struct};
use crate::scene::{Bounds, Mesh, Object, ObjectPose};

/// A moving object is voxelised again in a level when any part of it has gone this many of that
/// level's cells. One that stops is voxelised exactly where it is.
pub const MAX_LAG_CELLS: f32 = 0.3;
/// One that the camera cannot see may lag this many times as far, or by this share of its distance.
const UNSEEN_LAG: f32 = 5.0;
const UNSEEN_LAG_ANGLE: f32 = 0.1;
/// So many times as far in a level under a finer one, where only cones that have widened meet it.
const COVERED_LAG: f32 = 3.0;
/// Fewer plain imprints are made sooner than a thread is woken.
const MIN_JOBS_PER_TASK: usize = 256;
/// Light near a moving object is remembered while the object goes this share of its width.
const INVALIDATION_WIDTHS: f32 = 0.35;

/// For an object's apertures in one chunk.
const RESTING_BUDGET: Budget = Budget { links: 2048, rays: 1 << 13, paths: 4096 };
const MOVING_BUDGET: Budget = Budget { links: 1024, rays: 0, paths: 1024 };
/// The edges of a box are at most 12 times as long as it is. Those of a gate or a shutter are longer than this.
const OPENWORK_EDGE_LENGTHS: f32 = 24.0;

shader_struct! {
    /// In the cells of a window.
    pub struct ObjectBox {
        pub centre: Vec3, pub unused_0: f32,
        pub half_size: Vec3, pub unused_1: f32,
    }
}

shader_declarations!(
    struct ObjectBox;
);

/// The objects as shaders see them.
#[derive(Clone)]
pub struct ObjectBindings {
    patches: Image,
    first_boxes: Buffer,
    object_boxes: Buffer,
}

bind_group!(
    ObjectBindings,
    |it| patches = it.patches,
    first_boxes = it.first_boxes,
    object_boxes = it.object_boxes
);

/// A proxy at one moment.
struct Posed {
    mesh: Mesh,
    bounds: Bounds,
    outline: OnceLock<Outline>,
    hash: OnceLock<u64>,
}

impl Posed {
    /// How far the vertex that has gone farthest is from where it was.
    fn distance_to(&self, other: &Self) -> f32 {
        if self.mesh.positions.len() != other.mesh.positions.len() {
            return f32::INFINITY;
        }
        let pairs = self.mesh.positions.iter().zip(&other.mesh.positions);
        pairs.map(|(a, b)| a.distance_squared(*b)).fold(0.0, f32::max).sqrt()
    }

    /// The chunks of a window in which it may cut a link or give one an aperture.
    fn keys(&self, lattice: Lattice, window: &Window) -> impl Iterator<Item = ChunkKey> + use<> {
        let [first, last] = lattice.cells_around(window.level, &self.bounds);
        let [first, last] = [first - 1, last + 1].map(|cell| cell.div_euclid(IVec3::splat(CHUNK_SIDE)));
        let level = window.level;
        box_of(first.max(window.first_chunk), last.min(window.first_chunk + window.chunks - 1))
            .map(move |at| ChunkKey { level, at })
    }
}

#[derive(Default)]
struct Tracked {
    /// The box around the object as it was modelled.
    modelled_size: Vec3,
    /// With the size in metres that it was made for.
    proxy: Option<(Proxy, f32)>,
    /// None for an object that only receives light, or is beyond the volume.
    now: Option<Arc<Posed>>,
    is_current: bool,
    /// Whether it is rigid and has so many edges that it needs apertures even while it moves.
    is_openwork: bool,
    /// In metres a frame. It is infinite for an object that has just moved into or out of being.
    speed: f32,
    /// What each level holds of it, and whether that was cut while it moved.
    imprinted: Vec<(Option<Arc<Posed>>, bool)>,
}

pub struct ObjectVoxels {
    tracked: Vec<Tracked>,
    patches: Patches,
    min_size_m: f32,
    has_begun: bool,
}

/// What has to be written for the objects in this frame.
#[derive(Default)]
pub struct Changes {
    surfels: Vec<NewSurfels>,
    rewrites: Rewrites,
    pub invalidations: Vec<Invalidation>,
    /// Whether anything has moved, rather than only scrolled in.
    pub has_moved: bool,
}

impl ObjectVoxels {
    /// Objects that are smaller than `min_size_m` every way only receive light.
    pub fn new(graph: &mut Graph, objects: &[Object], levels: u32, min_size_m: f32) -> Result<Self> {
        let track = |object: &Object| Tracked {
            modelled_size: Bounds::around(object.mesh.positions.iter().copied()).size(),
            imprinted: vec![(None, false); levels as usize],
            ..Tracked::default()
        };
        let tracked = objects.iter().map(track).collect();
        Ok(Self { tracked, patches: Patches::new(graph)?, min_size_m, has_begun: false })
    }

    pub fn has_patched(&self, key: &ChunkKey) -> bool {
        self.patches.has_any_in(key)
    }

    /// It lists for each chunk the boxes of the objects that the rays of its apertures might meet.
    pub fn bindings(&self, graph: &mut Graph, clipmap: &Clipmap) -> Result<ObjectBindings> {
        let (lattice, mut listed) = (clipmap.voxelizer.lattice, Vec::with_capacity(16 * self.tracked.len()));
        let chunks = clipmap.windows[0].chunks;
        for window in &clipmap.windows {
            let corner = lattice.scene_from_cells(window.level, window.first_cell().as_dvec3());
            let per_metre = lattice.cell_m(window.level).recip();
            for posed in
                self.tracked.iter().filter_map(|tracked| tracked.imprinted[window.level as usize].0.as_ref())
            {
                let [low, high] = [posed.bounds.min, posed.bounds.max].map(|at| (at - corner) * per_metre);
                let held = ObjectBox {
                    centre: low.midpoint(high),
                    half_size: (high - low) / 2.0,
                    ..ObjectBox::default()
                };
                let reach = RUN_CELLS as f32 + 2.0;
                let first = ((low - reach) / CHUNK_SIDE as f32).as_ivec3().max(IVec3::ZERO);
                let end = ((high + reach) / CHUNK_SIDE as f32 + 1.0).as_ivec3().min(IVec3::splat(chunks));
                for z in first.z..end.z {
                    for y in first.y..end.y {
                        let row = chunks * (y + chunks * (z + chunks * window.level as i32));
                        listed.extend((first.x..end.x).map(|x| ((row + x) as usize, held)));
                    }
                }
            }
        }
        let mut first_boxes = vec![0_u32; chunks.pow(3) as usize * clipmap.windows.len() + 1];
        listed.iter().for_each(|&(chunk, _)| first_boxes[chunk] += 1);
        (1..first_boxes.len()).for_each(|chunk| first_boxes[chunk] += first_boxes[chunk - 1]);
        let mut boxes = vec![ObjectBox::default(); listed.len()];
        for &(chunk, held) in listed.iter().rev() {
            first_boxes[chunk] -= 1;
            boxes[first_boxes[chunk] as usize] = held;
        }
        Ok(ObjectBindings {
            patches: self.patches.table().clone(),
            first_boxes: graph.upload(&first_boxes)?,
            object_boxes: graph.upload(&boxes)?,
        })
    }

    /// Cuts the links of the objects that have moved far enough or scrolled in, and finds room for their surfels.
    pub fn plan(
        &mut self,
        graph: &mut Graph,
        clipmap: &mut Clipmap,
        objects: Objects<'_>,
        camera: Vec3,
        arrivals: &Arrivals,
    ) -> Result<Changes> {
        self.patches.evict_outside(&clipmap.windows);
        self.follow(&clipmap.voxelizer, &clipmap.windows, objects);
        let mut changes = Changes::default();
        let jobs = self.jobs(clipmap, (camera, objects.in_view), arrivals, &mut changes);
        if jobs.is_empty() {
            return Ok(changes);
        }
        let (voxelizer, tracked) = (&clipmap.voxelizer, &self.tracked);
        let imprint = |&(object, key): &(u32, ChunkKey)| {
            let tracked = &tracked[object as usize];
            let posed = tracked.imprinted[key.level as usize].0.as_ref()?;
            let outline = || posed.outline.get_or_init(|| Outline::new(&voxelizer.scene, &posed.mesh));
            let make = |budget: Option<Budget>| {
                Imprint::new(voxelizer, &posed.mesh, budget.map(|it| (outline(), it)), key)
            };
            let imprint = match tracked.speed > 0.0 {
                true => make(tracked.is_openwork.then_some(MOVING_BUDGET)),
                false => {
                    let hash = *posed.hash.get_or_init(|| voxelizer.hash_of(&posed.mesh));
                    voxelizer.resting_imprint(key, hash, || make(Some(RESTING_BUDGET)))
                }
            };
            Some(imprint).filter(|imprint| imprint.cells().next().is_some())
        };
        let is_plain = |&(object, _): &(u32, _)| {
            tracked[object as usize].speed > 0.0 && tracked[object as usize].is_simple()
        };
        let least = if jobs.iter().all(is_plain) { MIN_JOBS_PER_TASK } else { 4 };
        let imprints: Vec<_> = jobs.par_iter().with_min_len(least).map(imprint).collect();
        let replaced: FxHashSet<_> = jobs.iter().collect();
        let mut is_replaced = vec![false; self.tracked.len()];
        jobs.iter().for_each(|&(object, _)| is_replaced[object as usize] = true);
        clipmap.residency.evict(|resident| {
            resident.owner.is_some_and(|owner| {
                is_replaced[owner.object as usize] && replaced.contains(&(owner.object, resident.key))
            })
        });
        for (&(object, key), imprint) in jobs.iter().zip(imprints) {
            let is_moving = self.tracked[object as usize].speed > 0.0;
            let admit = |mut imprint: Imprint| {
                let (surfels, details) = (imprint.surfels.clone(), std::mem::take(&mut imprint.details));
                let room =
                    clipmap.admit(graph, key, Some(Owner { object, is_moving }), &surfels, details.len())?;
                changes.surfels.push(NewSurfels { key, room, surfels, details });
                Result::Ok(Piece { imprint, first_surfel: room.surfels, is_moving })
            };
            self.patches.replace(key, object, imprint.map(admit).transpose()?);
        }
        changes.rewrites = self.patches.plan(graph, clipmap)?;
        Ok(changes)
    }

    /// Poses the proxies of the objects that have moved, as far as they are in the volume.
    fn follow(&mut self, voxelizer: &Voxelizer, windows: &[Window], objects: Objects<'_>) {
        self.tracked.iter_mut().for_each(|tracked| tracked.speed = 0.0);
        let leap = if std::mem::replace(&mut self.has_begun, true) { f32::INFINITY } else { 0.0 };
        for (object, _) in objects.moved {
            let tracked = &mut self.tracked[*object as usize];
            (tracked.is_current, tracked.speed) = (false, leap);
        }
        let volume = windows[windows.len() - 1].bounds(voxelizer.lattice);
        let mut due = Vec::new();
        for (index, (tracked, bounds)) in self.tracked.iter_mut().zip(objects.bounds).enumerate() {
            let (object, pose) = (&voxelizer.scene.objects[index], &objects.poses[index]);
            // The box around a turning object swells and shrinks, so its own is measured.
            let scale = Vec3::from([0, 1, 2].map(|axis| pose.joints[0].matrix3.col(axis).length()));
            let size_m = if object.morphs.is_empty() { tracked.modelled_size * scale } else { bounds.size() }
                .max_element();
            if !object.blocks_gi.unwrap_or(size_m >= self.min_size_m) || !bounds.overlaps(&volume) {
                (tracked.now, tracked.is_current) = (None, false);
            } else if !tracked.is_current {
                due.push((tracked, object, pose, size_m));
            }
        }
        let least = if due.iter().all(|(tracked, ..)| tracked.is_simple()) { MIN_JOBS_PER_TASK } else { 4 };
        let due = due.into_par_iter().with_min_len(least);
        due.for_each(|(tracked, object, pose, size_m)| tracked.pose(voxelizer, object, pose, size_m));
    }

    /// The chunks in which each object has to be cut again, or taken out.
    fn jobs(
        &mut self,
        clipmap: &Clipmap,
        (camera, in_view): (Vec3, &[bool]),
        arrivals: &Arrivals,
        changes: &mut Changes,
    ) -> Vec<(u32, ChunkKey)> {
        let (lattice, arrived): (_, FxHashSet<_>) =
            (clipmap.voxelizer.lattice, arrivals.keys.iter().collect());
        let (mut jobs, inner) =
            (Vec::new(), Vec::from_iter(clipmap.windows.iter().map(|window| window.unfaded(lattice))));
        for (object, Tracked { now, speed, imprinted, .. }) in (0..).zip(&mut self.tracked) {
            for (window, (imprinted, was_moving)) in clipmap.windows.iter().zip(imprinted) {
                let is_due = match (&*now, &*imprinted) {
                    (Some(now), Some(then)) => {
                        let finer = inner.get((window.level as usize).wrapping_sub(1));
                        let is_covered = finer.is_some_and(|finer| finer.union(&now.bounds) == *finer);
                        let lag = if !in_view[object as usize] {
                            UNSEEN_LAG
                        } else if is_covered {
                            COVERED_LAG
                        } else {
                            1.0
                        };
                        let aside_m = if in_view[object as usize] {
                            0.0
                        } else {
                            UNSEEN_LAG_ANGLE * now.bounds.distance_to(camera)
                        };
                        let max_lag_m = aside_m.max(lag * MAX_LAG_CELLS * lattice.cell_m(window.level));
                        let has_stopped = *speed == 0.0 && (*was_moving || !Arc::ptr_eq(now, then));
                        has_stopped || *speed > 0.0 && now.distance_to(then) > max_lag_m
                    }
                    (now, then) => now.is_some() != then.is_some(),
                };
                if !is_due && arrived.is_empty() {
                    continue;
                }
                *was_moving = *speed > 0.0 || *was_moving && !is_due;
                let then = if is_due { std::mem::replace(imprinted, now.clone()) } else { None };
                let both = || then.iter().chain(&*imprinted);
                let mut keys: Vec<_> = both().flat_map(|posed| posed.keys(lattice, window)).collect();
                keys.retain(|key| is_due || arrived.contains(key));
                keys.sort_unstable_by_key(|key| key.at.to_array());
                keys.dedup();
                if *speed > 0.0 && is_due && !keys.is_empty() {
                    changes.has_moved = true;
                    changes.invalidations.extend(
                        both().filter_map(|posed| invalidation(&posed.bounds, *speed, lattice, window)),
                    );
                }
                jobs.extend(keys.into_iter().map(|key| (object, key)));
            }
        }
        jobs
    }

    pub fn write(
        &self,
        graph: &mut Graph,
        volume: &Volume,
        clipmap: &Clipmap,
        changes: &Changes,
    ) -> Result<()> {
        graph.counters.voxels_moved += changes.rewrites.cells.len() as u64;
        clipmap.scatter_of_objects(graph, volume, &changes.surfels)?;
        self.patches.write(graph, volume, clipmap, &changes.rewrites)
    }
}

impl Tracked {
    /// Whether it takes only microseconds to pose and to cut.
    fn is_simple(&self) -> bool {
        const FEW_TRIANGLES: usize = 64;
        !self.is_openwork && self.now.as_ref().is_some_and(|now| now.mesh.triangles.len() <= FEW_TRIANGLES)
    }

    fn pose(&mut self, voxelizer: &Voxelizer, object: &Object, pose: &ObjectPose, size_m: f32) {
        // An object that has grown needs a finer proxy.
        self.proxy.take_if(|(_, made_for_m)| size_m > 2.0 * *made_for_m);
        let (is_new, finest_m) = (self.proxy.is_none(), voxelizer.lattice.finest_m);
        let (proxy, _) = self.proxy.get_or_insert_with(|| (Proxy::new(object, pose, finest_m), size_m));
        let mesh = proxy.posed(object, pose);
        if is_new && object.skin.is_empty() && object.morphs.is_empty() {
            self.is_openwork =
                Edges::new(&voxelizer.scene, &mesh).length_m(&mesh) > OPENWORK_EDGE_LENGTHS * size_m;
        }
        let posed = Posed {
            bounds: Bounds::around(mesh.positions.iter().copied()),
            mesh,
            outline: OnceLock::new(),
            hash: OnceLock::new(),
        };
        self.speed = self.now.as_ref().map_or(self.speed, |earlier| posed.distance_to(earlier));
        (self.now, self.is_current) = (Some(Arc::new(posed)), true);
    }
}

/// The space in which an object shades its surroundings noticeably.
fn invalidation(bounds: &Bounds, speed: f32, lattice: Lattice, window: &Window) -> Option<Invalidation> {
    let size = bounds.size();
    let width_m = size.element_sum() - size.min_element() - size.max_element();
    let around = Bounds { min: bounds.min - Vec3::splat(width_m / 2.0), max: bounds.max + width_m / 2.0 };
    let is_seen = size.length() > lattice.cell_m(window.level);
    Invalidation::new(&around, INVALIDATION_WIDTHS * width_m / speed, lattice, window).filter(|_| is_seen)
}
