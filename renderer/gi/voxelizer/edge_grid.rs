//! The cells that the edges of openings run through.
//!
//! A ray and the chain of links that stands for it pass through the same cells. If none of those holds an edge, both
//! cross the same surfaces. So links are wrong only here.

use std::cmp::Reverse;

use glam::{IVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cell_rays::{CellRays, Layer, MARGIN_CELLS};
use super::edges::{Edge, Edges, Opening, ends_of};
use super::{CHUNK_SIDE, RUN_CELLS, box_of, slits};
use crate::scene::Bounds;

const SIDE: i32 = CHUNK_SIDE + 2 * MARGIN_CELLS;
/// Only the longest edges around a chunk are looked at.
const MAX_EDGES: usize = 4096;
/// Of instances, only those that are wider than a cell are, and of those the largest, up to so many triangles.
const MAX_INSTANCED_TRIANGLES: usize = 16_384;
/// Long edges alias. Short ones average out if there are more than this, unless they are a pattern, as holes in a plate are:
/// unless each length comes so often. Lengths are compared without their last bits.
const MAX_SHORT_EDGES: usize = 256;
const PATTERN_REPEATS: usize = 128;
const ROUNDED_BITS: u32 = 17;
/// Edges are followed in steps of this many cells.
const STEP_CELLS: f32 = 0.25;
/// A cut stops a cone up to half a cell before its ray would meet the surface, so an edge this near counts too.
const DILATION_CELLS: f32 = 0.15;
/// In one cell, so many edges are looked at, and one more for each finest cell of their length.
const MIN_LOOKS: f32 = 2.0;
const MAX_LOOKS: f32 = 16.0;
/// Edges that are shorter than this many finest cells are those of ornaments and leaves.
const SHORT_CELLS: f32 = 2.0;

/// What edges a cell holds.
#[derive(Clone, Copy, Default)]
pub struct EdgeCell {
    /// In cells of right-angled edge.
    pub density: f32,
    /// The length of the longest line in finest cells, or 0 if there is none.
    pub longest: f32,
    /// Whether one bounds a gap below a cell.
    pub has_gap: bool,
    pub has_border: bool,
    looks: u8,
}

impl EdgeCell {
    pub fn with(self, other: Self) -> Self {
        Self {
            density: self.density.max(other.density),
            longest: self.longest.max(other.longest),
            has_gap: self.has_gap || other.has_gap,
            has_border: self.has_border || other.has_border,
            ..self
        }
    }
}

/// A chunk's cells and those of its margin.
pub struct EdgeGrid {
    cells: Vec<EdgeCell>,
    gaps: FxHashMap<IVec3, Vec<Opening>>,
}

impl EdgeGrid {
    /// Returns `None` if `layer` has no edges near the chunk.
    pub fn new(rays: &CellRays<'_>, (mesh, own): Layer<'_>, edges: &Edges) -> Option<Self> {
        let (bounds, mut near) = (rays.key.bounds_with(rays.lattice, RUN_CELLS), Vec::new());
        let mut add = |triangle: usize| {
            let all = edges.of(mesh, triangle).map(|id| (ends_of(mesh, id), id));
            let inside = all.filter(|(ends, _)| Bounds::around(*ends).overlaps(&bounds));
            // The order must not depend on the shape of the tree.
            near.extend(
                inside.map(|(ends, id)| (Reverse(edges.line_length_m(mesh, id, ends).to_bits()), id)),
            );
        };
        own.own_triangles_near(&bounds, &mut add);
        let (mut instances, mut triangle_count) = (Vec::new(), 0);
        own.instances_near(&bounds, |at| {
            instances.push((Reverse(mesh.instances.all[at].bounds.size().max_element().to_bits()), at))
        });
        instances
            .retain(|(Reverse(size_m), _)| f32::from_bits(*size_m) >= rays.lattice.cell_m(rays.key.level));
        instances.sort_unstable();
        for (_, instance) in instances {
            if triangle_count < MAX_INSTANCED_TRIANGLES {
                own.instanced_triangles_near(instance, &bounds, |triangle| {
                    triangle_count += 1;
                    add(triangle);
                });
            }
        }
        let is_short = |(Reverse(length_m), _): &(Reverse<u32>, _)| {
            f32::from_bits(*length_m) < SHORT_CELLS * rays.lattice.finest_m
        };
        let short_lengths =
            near.iter().filter(|edge| is_short(edge)).map(|(Reverse(length_m), _)| length_m >> ROUNDED_BITS);
        let short_count = short_lengths.clone().count();
        if short_count > MAX_SHORT_EDGES
            && short_count < PATTERN_REPEATS * FxHashSet::from_iter(short_lengths).len()
        {
            near.retain(|edge| !is_short(edge));
        }
        near.sort_unstable();
        let empty =
            || Self { cells: vec![EdgeCell::default(); SIDE.pow(3) as usize], gaps: FxHashMap::default() };
        let (mut grid, cell_m) = (None, rays.lattice.cell_m(rays.key.level));
        for (Reverse(length_m), id) in near.into_iter().take(MAX_EDGES) {
            let edge = edges.edge(mesh, id);
            if edge.is_sharp(cell_m) {
                grid.get_or_insert_with(empty).add(
                    rays,
                    &edge,
                    f32::from_bits(length_m) / rays.lattice.finest_m,
                );
            }
        }
        grid
    }

    /// `line_cells` is the length of its line in finest cells.
    fn add(&mut self, rays: &CellRays<'_>, edge: &Edge, line_cells: f32) {
        let [from, to] = edge.ends.map(|end| rays.cells_from_scene(end));
        let (direction, length) = (to - from).normalize_and_length();
        let [low, high] = [-RUN_CELLS, CHUNK_SIDE + RUN_CELLS].map(|side| (side as f32 - from) / direction);
        let (first, last) = (low.min(high).max_element().max(0.0), low.max(high).min_element().min(length));
        let steps = ((last - first) / STEP_CELLS).ceil();
        let (step, mut judged) = ((last - first) / steps, (IVec3::MAX, None));
        for index in 0..steps as u32 {
            let at = from + direction * (first + (index as f32 + 0.5) * step);
            let at = at.clamp(Vec3::splat(-RUN_CELLS as f32), Vec3::splat((CHUNK_SIDE + RUN_CELLS) as f32));

            let [low, own, high] =
                [-DILATION_CELLS, 0.0, DILATION_CELLS].map(|margin| (at + margin).floor().as_ivec3());
            if judged.0 != own {
                judged = (own, self.judge(rays, edge, at, line_cells));
            }
            let Some(has_gap) = judged.1 else { continue };
            for cell in box_of(low, high) {
                let held = &mut self.cells[Self::index(cell)];
                let density = held.density + step * edge.weight();
                *held = held.with(EdgeCell {
                    density,
                    longest: line_cells,
                    has_gap,
                    has_border: edge.is_border(),
                    looks: 0,
                });
            }
        }
    }

    /// Whether an edge bounds an opening at a point, and if so whether that is a gap.
    fn judge(&mut self, rays: &CellRays<'_>, edge: &Edge, at: Vec3, length: f32) -> Option<bool> {
        let cell = at.floor().as_ivec3();
        let held = &mut self.cells[Self::index(cell)];
        let is_long = length >= SHORT_CELLS;
        if held.has_gap && !is_long || f32::from(held.looks) >= MIN_LOOKS + length.min(MAX_LOOKS) {
            return (held.density > 0.0).then_some(held.has_gap);
        }
        held.looks += 1;
        let opening = edge.opening_at(rays, at)?;
        if is_long && opening.is_gap() {
            add_gap(self.gaps.entry(cell).or_default(), &opening, || slits::with_scattering(rays, opening));
        }
        Some(opening.is_gap())
    }

    fn index(cell: IVec3) -> usize {
        (cell + MARGIN_CELLS).dot(IVec3::new(1, SIDE, SIDE * SIDE)) as usize
    }

    pub fn at(&self, cell: IVec3) -> EdgeCell {
        self.cells[Self::index(cell)]
    }

    pub fn has_edge(&self, cell: IVec3) -> bool {
        self.at(cell).longest > 0.0
    }

    /// The long gaps in a cell and its neighbours, each as one line.
    pub fn gaps_around(&self, cell: IVec3) -> Vec<Opening> {
        let mut all = Vec::new();
        let near = box_of(cell - 1, cell + 1).filter_map(|cell| self.gaps.get(&cell));
        near.flatten().for_each(|gap| add_gap(&mut all, gap, || *gap));
        all
    }
}

/// A gap has two edges on each side of its wall, and a ray that passes it passes between both pairs.
fn add_gap(gaps: &mut Vec<Opening>, new: &Opening, make: impl FnOnce() -> Opening) {
    let is_same = |old: &Opening| {
        old.is_parallel_to(new) && (old.middle - new.middle).dot(old.across).abs() < old.width / 4.0
    };
    if !gaps.iter().any(is_same) {
        gaps.push(make());
    }
}
