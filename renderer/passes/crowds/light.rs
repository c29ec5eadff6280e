//! Gives members baked light, where the volume gives them none.
//!
//! An object's eight corners need dozens of probes, which thousands of walkers cannot afford. So members
//! share: a pair of probes, low and high, serves all that see it in a cell whose size grows with the
//! distance from the camera. It stands where the first of them stood, and so never inside a wall.

use std::sync::{Arc, Weak};

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::instances::CrowdInstances;
use crate::bake::{BakedScene, Parts, Probes};
use crate::color::{pack_rgbe, unpack_rgbe};
use crate::gi::Frame;
use crate::passes::movables::ProbeLight;
use crate::scene::Bounds;

/// The probes stand this share of a member's height from its bottom and from its top.
pub const PROBE_HEIGHT_SHARE: f32 = 0.2;
/// As for objects.
const FINEST_CELL_M: f32 = 0.5;
/// A cell is at least this share of its distance from the camera, and under twice that.
const CELL_SHARE: f32 = 1.0 / 16.0;
const COARSEST_LEVEL: u8 = 12;
/// Members that see none of this many pairs in their cell take the first.
const MAX_IN_A_CELL: usize = 4;
/// The pairs that are traced in a frame, and in one with no history.
const PAIRS_PER_FRAME: usize = 8;
const PAIRS_AT_ONCE: usize = 1024;
/// A member goes over to another pair in this many frames.
const BLEND_FRAMES: u8 = 12;
/// All are forgotten when there are more, which bounds memory at about 16 MiB.
const MAX_PAIRS: usize = 1 << 15;

/// RGBE irradiance / π towards +X, -X, +Y, -Y, +Z and -Z, low and then high.
pub type MemberLight = [u32; 12];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    place: IVec3,
    level: u8,
    /// Members share only if their heights are within a factor of 2.
    stature: i8,
}

impl Cell {
    fn of(bounds: &Bounds, camera: Vec3) -> Self {
        let cells = bounds.centre().distance(camera) * CELL_SHARE / FINEST_CELL_M;
        let level = (cells.log2().ceil() as u8).min(COARSEST_LEVEL);
        let place = (bounds.centre() / FINEST_CELL_M).floor().as_ivec3() >> level;
        Self { place, level, stature: bounds.size().y.log2().round() as i8 }
    }

    /// Those that it lies in, from the next larger on.
    fn parents(self) -> impl Iterator<Item = Self> {
        (self.level + 1..=COARSEST_LEVEL).map(move |level| Self {
            place: self.place >> (level - self.level),
            level,
            ..self
        })
    }
}

struct Pair {
    points: [Vec3; 2],
    parts: [[Parts; 6]; 2],
    /// The parts under the sky of some version of the [`ProbeLight`].
    light: Option<(u64, MemberLight)>,
}

impl Pair {
    fn light(&mut self, ProbeLight { probes, version, .. }: &ProbeLight) -> &MemberLight {
        self.light.take_if(|(own, _)| own != version);
        let side = |side: usize| pack_rgbe(self.parts.as_flattened()[side].under(probes.sky));
        &self.light.get_or_insert_with(|| (*version, std::array::from_fn(side))).1
    }
}

/// Where one member's light comes from.
#[derive(Clone, Copy, Default)]
pub struct Lit {
    /// `None` while it waits for a pair of its own.
    cell: Option<Cell>,
    pair: usize,
    /// Until it shows that pair's light alone.
    frames_left: u8,
    /// The frame after the last in which it was lit.
    due_frame: Option<u64>,
}

/// A member that needs light in this frame.
struct Asker {
    instances: usize,
    member: usize,
    bounds: Bounds,
    /// Whether it had none in the last frame.
    is_new: bool,
}

#[derive(Default)]
pub struct SparseProbes {
    baked: Weak<BakedScene>,
    pairs: Vec<Pair>,
    cells: FxHashMap<Cell, Vec<usize>>,
}

impl SparseProbes {
    /// Lights the members in view whose boxes pass `needs_light`.
    pub fn light(
        &mut self,
        crowds: &mut [CrowdInstances],
        light: &ProbeLight,
        (frame, number): (&Frame, u64),
        needs_light: impl Fn(&Bounds) -> bool,
    ) {
        let (probes, baked) = (&light.probes, Arc::downgrade(light.probes.baked()));
        if !self.baked.ptr_eq(&baked) || self.pairs.len() > MAX_PAIRS {
            *self = Self { baked, ..Self::default() };
            crowds.iter_mut().for_each(|instances| instances.lit.fill(Lit::default()));
        }
        let mut askers = Vec::new();
        for (index, instances) in crowds.iter().enumerate() {
            let members = instances.in_view.iter().map(|&member| member as usize);
            askers.extend(members.filter(|&member| needs_light(&instances.placed[member].bounds)).map(
                |member| {
                    let is_new = instances.lit[member].due_frame != Some(number) || frame.has_history == 0;
                    Asker { instances: index, member, bounds: instances.placed[member].bounds, is_new }
                },
            ));
        }
        let is_fresh = frame.has_history == 0 || self.pairs.is_empty();
        let (budget, first_new) = (if is_fresh { PAIRS_AT_ONCE } else { PAIRS_PER_FRAME }, self.pairs.len());
        self.assign(crowds, &askers, probes, frame.camera, first_new + budget);
        let trace = |pair: &mut Pair| pair.parts = pair.points.map(|point| probes.gather_parts(point));
        self.pairs[first_new..].par_iter_mut().for_each(trace);
        for asker in &askers {
            let CrowdInstances { lit, light: shown, has_new_light, .. } = &mut crowds[asker.instances];
            let lit = &mut lit[asker.member];
            lit.frames_left = if asker.is_new { 0 } else { lit.frames_left.saturating_sub(1) };
            let goal = self.pairs[lit.pair].light(light);
            *has_new_light |= approach(&mut shown[asker.member], goal, lit.frames_left);
            lit.due_frame = Some(number + 1);
        }
    }

    /// Finds each member a pair, and adds new ones, the nearest first, until there are `most`.
    fn assign(
        &mut self,
        crowds: &mut [CrowdInstances],
        askers: &[Asker],
        probes: &Probes,
        camera: Vec3,
        most: usize,
    ) {
        let with_cells = askers.iter().map(|asker| (asker, Cell::of(&asker.bounds, camera)));
        let mut moving = Vec::from_iter(
            with_cells.filter(|(it, cell)| crowds[it.instances].lit[it.member].cell != Some(*cell)),
        );
        moving.sort_by_cached_key(|(asker, _)| asker.bounds.centre().distance_squared(camera).to_bits());
        for (asker, cell) in moving {
            let lit = &mut crowds[asker.instances].lit[asker.member];
            let (centre, rise) = (asker.bounds.centre(), asker.bounds.size().y * (0.5 - PROBE_HEIGHT_SHARE));
            let points = [-rise, rise].map(|rise| centre + Vec3::Y * rise);
            let mut found = self.seen_from(points[1], cell, probes);
            if found.is_none() && self.pairs.len() < most {
                found = Some(self.add(cell, Pair { points, parts: Default::default(), light: None }));
            }
            lit.cell = found.map(|_| cell);
            let pair = match found {
                Some(pair) => pair,
                None if !asker.is_new => lit.pair,
                None => cell.parents().find_map(|parent| self.cells.get(&parent)).map_or(0, |pairs| pairs[0]),
            };
            if std::mem::replace(&mut lit.pair, pair) != pair {
                lit.frames_left = BLEND_FRAMES;
            }
        }
    }

    fn seen_from(&self, point: Vec3, cell: Cell, probes: &Probes) -> Option<usize> {
        let pairs = self.cells.get(&cell)?;
        let is_seen = |pair: &&usize| {
            let way = self.pairs[**pair].points[1] - point;
            way == Vec3::ZERO || !probes.baked().rays().is_blocked(point, way, 1.0)
        };
        pairs.iter().find(is_seen).or(pairs.first().filter(|_| pairs.len() >= MAX_IN_A_CELL)).copied()
    }

    /// The pair also serves the larger cells around it that have none.
    fn add(&mut self, cell: Cell, pair: Pair) -> usize {
        let index = self.pairs.len();
        self.pairs.push(pair);
        self.cells.entry(cell).or_default().push(index);
        for parent in cell.parents() {
            self.cells.entry(parent).or_insert_with(|| vec![index]);
        }
        index
    }
}

/// Takes `shown` a step towards `goal`, with `steps_left` to follow. Returns whether it has changed.
fn approach(shown: &mut MemberLight, goal: &MemberLight, steps_left: u8) -> bool {
    if shown == goal {
        return false;
    }
    for (shown, &goal) in shown.iter_mut().zip(goal) {
        let between =
            || pack_rgbe(unpack_rgbe(*shown).lerp(unpack_rgbe(goal), f32::from(steps_left + 1).recip()));
        *shown = if steps_left == 0 { goal } else { between() };
    }
    true
}
