//! Keeps the voxels of movable objects where the objects are.

use std::sync::Arc;

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::clipmap::{Arrivals, Clipmap, NewElements};
use super::patches::{Patches, Piece, Rewrites};
use super::residency::Owner;
use super::watch::Wake;
use super::window::Window;
use crate::Result;
use crate::bake::voxels::{CHUNK_SIDE, ChunkKey, ChunkSource, Imprint, Lattice, Proxy, box_of};
use crate::gpu::{Bind, Graph, Image};
use crate::passes::Counters;
use crate::passes::movables::Movables;
use crate::scene::{Bounds, Mesh, Object, ObjectPose};

/// A moving object is voxelised again in a level when any part of it has gone this many of that
/// level's cells. One that stops is voxelised exactly where it is.
pub const MOST_LAG_CELLS: f32 = 0.3;
/// Light near a moving object is remembered while the object goes this share of its width.
const WAKE_WIDTHS: f32 = 0.35;

/// A proxy at one moment.
struct Posed {
    mesh: Mesh,
    bounds: Bounds,
}

impl Posed {
    /// How far the vertex that has gone farthest is from where it was.
    fn distance_to(&self, other: &Self) -> f32 {
        let pairs = self.mesh.positions.iter().zip(&other.mesh.positions);
        pairs.map(|(a, b)| a.distance_squared(*b)).fold(0.0, f32::max).sqrt()
    }

    /// The chunks of a window in which it may cut a link.
    fn keys(&self, lattice: Lattice, window: &Window) -> impl Iterator<Item = ChunkKey> + use<> {
        let [first, last] = lattice
            .cells_around(window.level, &self.bounds)
            .map(|cell| cell.div_euclid(IVec3::splat(CHUNK_SIDE)));
        let level = window.level;
        box_of(first.max(window.first_chunk), last.min(window.first_chunk + window.chunks - 1))
            .map(move |at| ChunkKey { level, at })
    }
}

#[derive(Default)]
struct Tracked {
    proxy: Option<Proxy>,
    /// None for an object that only receives light, or is beyond the volume.
    now: Option<Arc<Posed>>,
    is_current: bool,
    /// In metres a frame.
    speed: f32,
    /// What each level holds of it.
    imprinted: Vec<Option<Arc<Posed>>>,
}

pub struct ObjectVoxels {
    tracked: Vec<Tracked>,
    patches: Patches,
    least_size_m: f32,
}

/// What has to be written for the objects in this frame.
#[derive(Default)]
pub struct Changes {
    elements: Vec<NewElements>,
    rewrites: Rewrites,
    pub wakes: Vec<Wake>,
    /// Whether anything has moved, rather than only scrolled in.
    pub has_moved: bool,
}

impl ObjectVoxels {
    /// Objects that are smaller than `least_size_m` every way only receive light.
    pub fn new(graph: &mut Graph, count: usize, levels: u32, least_size_m: f32) -> Result<Self> {
        let track = |_| Tracked { imprinted: vec![None; levels as usize], ..Tracked::default() };
        Ok(Self { tracked: (0..count).map(track).collect(), patches: Patches::new(graph)?, least_size_m })
    }

    pub fn table(&self) -> &Image {
        self.patches.table()
    }

    /// Cuts the links of the objects that have moved far enough or scrolled in, and finds room for their elements.
    pub fn plan(
        &mut self,
        graph: &mut Graph,
        clipmap: &mut Clipmap,
        movables: &Movables,
        arrivals: &Arrivals,
    ) -> Result<Changes> {
        self.patches.evict_outside(&clipmap.windows);
        let is_first = self.tracked.iter().all(|tracked| tracked.proxy.is_none());
        self.follow(&clipmap.source, &clipmap.windows, movables);
        let mut changes = Changes::default();
        let jobs = self.jobs(clipmap, arrivals, &mut changes);
        changes.has_moved &= !is_first;
        if jobs.is_empty() {
            return Ok(changes);
        }
        let (source, tracked) = (&clipmap.source, &self.tracked);
        let imprint = |&(object, key): &(u32, ChunkKey)| {
            let posed = tracked[object as usize].imprinted[key.level as usize].as_ref()?;
            Some(Imprint::new(source, &posed.mesh, key)).filter(|imprint| imprint.cells().next().is_some())
        };
        let imprints: Vec<_> = jobs.par_iter().with_min_len(8).map(imprint).collect();
        let replaced: FxHashSet<_> = jobs.iter().collect();
        clipmap.residency.evict(|resident| {
            resident.owner.is_some_and(|owner| replaced.contains(&(owner.object, resident.key)))
        });
        for (&(object, key), imprint) in jobs.iter().zip(imprints) {
            let is_moving = self.tracked[object as usize].speed > 0.0;
            let admit = |imprint: Imprint| {
                let first_element =
                    clipmap.admit(graph, key, Some(Owner { object, is_moving }), &imprint.elements)?;
                changes.elements.push(NewElements {
                    key,
                    first: first_element,
                    elements: imprint.elements.clone(),
                });
                Result::Ok(Piece { imprint, first_element })
            };
            self.patches.replace(key, object, imprint.map(admit).transpose()?, is_moving);
        }
        changes.rewrites = self.patches.plan(graph, clipmap)?;
        Ok(changes)
    }

    /// Poses the proxies of the objects that have moved, as far as they are in the volume.
    fn follow(&mut self, source: &ChunkSource, windows: &[Window], movables: &Movables) {
        movables.moved().iter().for_each(|(object, _)| self.tracked[*object as usize].is_current = false);
        let (volume, least_size_m) = (windows[windows.len() - 1].bounds(source.lattice), self.least_size_m);
        let mut due = Vec::new();
        for (index, (tracked, bounds)) in self.tracked.iter_mut().zip(movables.bounds()).enumerate() {
            let object = &source.scene.objects[index];
            let blocks = object.blocks_gi.unwrap_or(bounds.size().max_element() >= least_size_m);
            tracked.speed = 0.0;
            if !blocks || !bounds.overlaps(&volume) {
                (tracked.now, tracked.is_current) = (None, false);
            } else if !tracked.is_current {
                due.push((tracked, object, &movables.poses()[index]));
            }
        }
        let finest_m = source.lattice.finest_m;
        due.into_par_iter()
            .with_min_len(8)
            .for_each(|(tracked, object, pose)| tracked.pose(object, pose, finest_m));
    }

    /// The chunks in which each object has to be cut again, or taken out.
    fn jobs(
        &mut self,
        clipmap: &Clipmap,
        arrivals: &Arrivals,
        changes: &mut Changes,
    ) -> Vec<(u32, ChunkKey)> {
        let (lattice, arrived): (_, FxHashSet<_>) = (clipmap.source.lattice, arrivals.keys.iter().collect());
        let mut jobs = Vec::new();
        for (object, Tracked { now, speed, imprinted, .. }) in (0..).zip(&mut self.tracked) {
            for (window, imprinted) in clipmap.windows.iter().zip(imprinted) {
                let is_due = match (&*now, &*imprinted) {
                    (Some(now), Some(then)) => {
                        let most_lag_m = MOST_LAG_CELLS * lattice.cell_m(window.level);
                        !Arc::ptr_eq(now, then) && (*speed == 0.0 || now.distance_to(then) > most_lag_m)
                    }
                    (now, then) => now.is_some() != then.is_some(),
                };
                if !is_due && arrived.is_empty() {
                    continue;
                }
                let then = if is_due { std::mem::replace(imprinted, now.clone()) } else { None };
                let both = || then.iter().chain(&*imprinted);
                let mut keys: Vec<_> = both().flat_map(|posed| posed.keys(lattice, window)).collect();
                keys.retain(|key| is_due || arrived.contains(key));
                keys.sort_unstable_by_key(|key| key.at.to_array());
                keys.dedup();
                if *speed > 0.0 && is_due && !keys.is_empty() {
                    changes.has_moved = true;
                    changes
                        .wakes
                        .extend(both().filter_map(|posed| wake(&posed.bounds, *speed, lattice, window)));
                }
                jobs.extend(keys.into_iter().map(|key| (object, key)));
            }
        }
        jobs
    }

    pub fn write(
        &self,
        graph: &mut Graph,
        volume: &Bind,
        clipmap: &Clipmap,
        changes: &Changes,
        counters: &mut Counters,
    ) -> Result<()> {
        counters.voxels_moved += changes.rewrites.cells.len() as u64;
        clipmap.scatter_of_objects(graph, volume, &changes.elements)?;
        self.patches.write(graph, volume, clipmap, &changes.rewrites)
    }
}

impl Tracked {
    fn pose(&mut self, object: &Object, pose: &ObjectPose, finest_m: f32) {
        let mesh = self.proxy.get_or_insert_with(|| Proxy::new(object, pose, finest_m)).posed(object, pose);
        let posed = Posed { bounds: Bounds::around(mesh.positions.iter().copied()), mesh };
        self.speed = self.now.as_ref().map_or(0.0, |earlier| posed.distance_to(earlier));
        (self.now, self.is_current) = (Some(Arc::new(posed)), true);
    }
}

/// The space in which an object shades its surroundings noticeably.
fn wake(bounds: &Bounds, speed: f32, lattice: Lattice, window: &Window) -> Option<Wake> {
    let size = bounds.size();
    let width_m = size.element_sum() - size.min_element() - size.max_element();
    let around = Bounds { min: bounds.min - Vec3::splat(width_m / 2.0), max: bounds.max + width_m / 2.0 };
    let is_seen = size.length() > lattice.cell_m(window.level);
    Wake::new(&around, WAKE_WIDTHS * width_m / speed, lattice, window).filter(|_| is_seen)
}
