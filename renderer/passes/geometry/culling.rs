//! Culls meshlets on the device, and picks their levels of detail.
//!
//! The CPU only tests boxes around groups of them. A workgroup then writes the draws of each group in their order,
//! so the picture is the same in every run.

use std::ops::Range;

use glam::{IVec2, Mat4, UVec2, UVec4, Vec2, Vec3, Vec4};

use super::chunks::MeshChunks;
use super::coarse_depth::{COARSE_DEPTH_CELLS, COARSE_DEPTH_SIZE, CoarseDepth};
use super::pool::Pool;
use super::projection::{Projection, Viewpoint};
use super::tree::Tree;
use crate::Result;
use crate::gpu::{
    Buffer, DrawCommand, DrawLists, Glsl, Graph, Image, Push, bind, in_rows, shader_declarations,
    shader_struct,
};
use crate::scene::Bounds;

/// Every device takes a workgroup of this size.
const GROUP_MESHLETS: u32 = 128;
/// That are culled at once.
pub const MAX_VIEWS: u32 = 64;
/// Pixels along a cell of the pyramid's first level, and how many levels it has.
const PYRAMID_CELL: i32 = 8;
const PYRAMID_LEVELS: i32 = 4;
/// There is room for the draws of so many views that hold all meshlets, up to the second number, or else of one.
const ROOM_VIEWS: u32 = 8;
const ROOM_DRAWS: u32 = 1 << 18;

shader_struct! {
    pub struct MeshletLevels {
        pub centre: Vec3, pub unused_0: f32,
        pub half_size: Vec3, pub unused_1: f32,
        pub first_indices: UVec4,
        pub index_counts: UVec4,
        pub errors_m: Vec4,
    }
}

shader_struct! {
    pub struct CulledView {
        pub clip_from_relative: Mat4,
        /// To the cells of the depths that hide things, times w, then to the depth times w, and w.
        pub cells_from_relative: Mat4,
        pub origin: Vec3,
        pub reach_m: f32,
        pub cell_count: IVec2,
        pub first_cell: u32,
        /// It is 0 if nothing hides anything.
        pub level_count: i32,
        /// How far a level of detail may stray, and how much farther for each metre.
        pub error_m: Vec2,
        pub unused: Vec2,
    }
}

shader_struct! {
    pub struct CulledGroup {
        pub first: u32,
        /// Negative to go from its last meshlet to its first.
        pub count: i32,
        pub first_draw: u32,
        pub view: u32,
    }
}

shader_declarations! {
    const GROUP_MESHLETS, MAX_VIEWS, PYRAMID_CELL, PYRAMID_LEVELS;
    struct MeshletLevels, CulledView, CulledGroup;
}

/// What hides meshlets from a view.
#[derive(Clone, Copy)]
pub enum Hider<'a> {
    Nothing,
    CoarseDepth(&'a CoarseDepth),
    /// The last one that [`Culling::build_pyramid`] made.
    Pyramid,
}

/// The camera first draws what it saw in the last frame, and then what that leaves open of the rest.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Only,
    First,
    Second,
}

/// Meshlets of one material that lie near each other, sorted along an axis.
struct Group {
    material: u32,
    bounds: Bounds,
    placed: Range<u32>,
}

/// The draws of one view that share a state.
pub struct Batch {
    pub view: usize,
    pub state: u32,
    pub lists: DrawLists,
}

pub struct Culling {
    groups: Vec<Group>,
    meshlets: Buffer,
    placed: Buffer,
    was_seen: Buffer,
    draws: Buffer,
    counts: Buffer,
    room: u32,
    pyramid: Option<(Buffer, UVec2)>,
}

impl Culling {
    /// `None` if the device cannot bind so many. All chunks are in the pool.
    pub fn new(graph: &mut Graph, source: &MeshChunks, pool: &Pool) -> Result<Option<Self>> {
        let count = source.placed.len() as u32;
        let room = count.saturating_mul(ROOM_VIEWS).min(ROOM_DRAWS).max(count);
        let draw_bytes = u64::from(room) * size_of::<DrawCommand>() as u64;
        if draw_bytes.max((source.meshlets.len() * size_of::<MeshletLevels>()) as u64)
            > graph.gpu().max_storage_bytes()
        {
            return Ok(None);
        }
        let (mut order, mut groups, mut placed) = (Vec::from_iter(0..count as usize), Vec::new(), Vec::new());
        order.sort_by_key(|&at| source.meshlet_of(at).material);
        for same in order.chunk_by(|&a, &b| source.meshlet_of(a).material == source.meshlet_of(b).material) {
            let tree = Tree::new(
                same.iter().copied(),
                |at| source.bounds_of(at),
                GROUP_MESHLETS as usize,
                f32::INFINITY,
            );
            for (leaf, bounds) in (0..).zip(tree.leaves.iter().map(|leaf| leaf.bounds)) {
                let (mut members, first, axis) =
                    (tree.items(leaf).to_vec(), placed.len() as u32, bounds.size().max_position());
                let along = |at: &u32| source.bounds_of(*at as usize).centre()[axis];
                members.sort_by(|a, b| along(a).total_cmp(&along(b)).then(a.cmp(b)));
                placed.extend(members.into_iter().map(|at| source.placed[at as usize]));
                groups.push(Group {
                    material: source.meshlet_of(same[0]).material,
                    bounds,
                    placed: first..placed.len() as u32,
                });
            }
        }
        let describe = |(meshlet, index): (&super::chunks::Meshlet, u32)| {
            let levels = pool.levels(source.locate(index)).expect("all chunks are in the pool");
            MeshletLevels {
                centre: meshlet.bounds.centre(),
                half_size: meshlet.bounds.size() / 2.0,
                first_indices: levels.first_indices,
                index_counts: levels.index_counts,
                errors_m: levels.errors_m,
                ..MeshletLevels::default()
            }
        };
        Ok(Some(Self {
            meshlets: graph
                .buffer_of("mesh/meshlets", &Vec::from_iter(source.meshlets.iter().zip(0..).map(describe)))?,
            placed: graph.buffer_of("mesh/placed", &placed)?,
            was_seen: graph.buffer_of("mesh/seen", &vec![0_u32; placed.len()])?,
            draws: graph.empty_buffer("mesh/draws", draw_bytes)?,
            counts: graph.empty_buffer("mesh/counts", 4 * u64::from(MAX_VIEWS) * groups.len() as u64)?,
            groups,
            room,
            pyramid: None,
        }))
    }

    /// The farthest depth in each cell of the screen, and in cells that are up to eight times as wide.
    pub fn build_pyramid(&mut self, graph: &mut Graph, depth: &Image) -> Result<()> {
        let cells = depth.size().map(|side| side.div_ceil(PYRAMID_CELL as u32));
        let count = (0..PYRAMID_LEVELS)
            .map(|level| cells.map(|side| side.div_ceil(1 << level)).element_product())
            .sum::<u32>();
        let kept = self.pyramid.take().filter(|(_, size)| *size == cells).map(|(buffer, _)| buffer);
        let pyramid = kept.map_or_else(|| graph.empty_buffer("mesh/pyramid", 4 * u64::from(count)), Ok)?;
        self.pyramid = Some((pyramid.clone(), cells));
        graph.compute("cull/pyramid", bind![depth, pyramid, glsl = Glsl(glsl)]).run(cells.extend(1))
    }

    /// Culls for as many of the first views as there is room for, and returns their number. Their draws are good
    /// until it is called again. Materials with no `state` are left out.
    pub fn cull(
        &self,
        graph: &mut Graph,
        (pool, simplify_px): (&Pool, f32),
        views: &[(Viewpoint, Hider<'_>)],
        phase: Phase,
        state: impl Fn(u32) -> Option<u32>,
    ) -> Result<(usize, Vec<Batch>)> {
        let (mut described, mut jobs, mut batches, mut cells, mut draw_count) =
            (vec![], vec![], vec![], vec![], 0);
        for &(view, hider) in views.iter().take(MAX_VIEWS as usize) {
            let found = self.groups_in(view, hider, &state);
            if draw_count + found.iter().map(|(_, group)| group.placed.len() as u32).sum::<u32>() > self.room
            {
                break;
            }
            for same in found.chunk_by(|a, b| a.0 == b.0) {
                let list = |(_, Group { bounds, placed, .. }): &(u32, &Group)| {
                    let (axis, count) = (bounds.size().max_position(), placed.len() as u32);
                    let is_reversed = view.origin[axis] > bounds.centre()[axis];
                    let signed = if is_reversed { -(count as i32) } else { count as i32 };
                    jobs.push(CulledGroup {
                        first: placed.start,
                        count: signed,
                        first_draw: draw_count,
                        view: described.len() as u32,
                    });
                    draw_count += count;
                    (draw_count - count..draw_count, jobs.len() as u32 - 1)
                };
                let lists = DrawLists {
                    commands: self.draws.clone(),
                    counts: Some(self.counts.clone()),
                    lists: same.iter().map(list).collect(),
                };
                batches.push(Batch { view: described.len(), state: same[0].0, lists });
            }
            described.push(self.describe(view, hider, simplify_px, &mut cells));
        }
        let view_count = described.len();
        described.resize(MAX_VIEWS as usize, CulledView::default());
        let pyramid = self.pyramid.as_ref().filter(|_| matches!(views, [(_, Hider::Pyramid)]));
        let bindings = bind![
            meshlets = self.meshlets,
            placed = self.placed,
            instances = pool.instances,
            was_seen = self.was_seen,
            draws = self.draws,
            counts = self.counts,
            views = graph.upload(&described)?,
            groups = graph.upload(&jobs)?,
            depths = pyramid.map_or_else(|| graph.upload(&cells), |(buffer, _)| Ok(buffer.clone()))?,
            tally = graph.tally()?,
            work = Push([jobs.len() as u32, phase as u32]),
            glsl = Glsl(glsl),
        ];
        graph.compute("cull/meshlets", bindings).run(in_rows(jobs.len() as u32, GROUP_MESHLETS))?;
        Ok((view_count, batches))
    }

    /// Each with its state. Those of a state follow each other, and all go roughly from near to far.
    fn groups_in(
        &self,
        view: Viewpoint,
        hider: Hider<'_>,
        state: impl Fn(u32) -> Option<u32>,
    ) -> Vec<(u32, &Group)> {
        let projection = Projection::new(view);
        let may_see = |group: &&Group| {
            projection.may_hold(&group.bounds)
                && !matches!(hider, Hider::CoarseDepth(it) if !it.may_see(&group.bounds))
        };
        let mut found = Vec::from_iter(
            self.groups.iter().filter(may_see).filter_map(|it| Some((state(it.material)?, it))),
        );
        found.sort_by_cached_key(|(_, group)| group.bounds.distance_to(view.origin).to_bits());
        let mut ranks = rustc_hash::FxHashMap::default();
        found.iter().zip(0..).for_each(|((state, _), rank)| _ = ranks.entry(*state).or_insert(rank));
        found.sort_by_cached_key(|(state, _)| ranks[state]);
        found
    }

    fn describe(
        &self,
        view: Viewpoint,
        hider: Hider<'_>,
        simplify_px: f32,
        cells: &mut Vec<f32>,
    ) -> CulledView {
        let Viewpoint { clip_from_relative, origin, reach_m, .. } = view;
        let error_m = view.pixel_m() * simplify_px;
        let plain = CulledView {
            clip_from_relative,
            origin,
            reach_m,
            error_m,
            first_cell: cells.len() as u32,
            ..CulledView::default()
        };
        let (projection, cell_px, cell_count, level_count) = match (hider, &self.pyramid) {
            (Hider::CoarseDepth(coarse), _) => {
                cells.extend(coarse.depths());
                (
                    coarse.projection.clone(),
                    COARSE_DEPTH_SIZE.x / COARSE_DEPTH_CELLS,
                    UVec2::splat(COARSE_DEPTH_CELLS),
                    1,
                )
            }
            (Hider::Pyramid, Some((_, size))) => {
                (Projection::new(view), PYRAMID_CELL as u32, *size, PYRAMID_LEVELS)
            }
            _ => return plain,
        };
        let cells_from_relative = Mat4::from_scale(Vec3::splat((cell_px as f32).recip()).with_z(1.0))
            * projection.pixels_from_relative;
        CulledView { cells_from_relative, cell_count: cell_count.as_ivec2(), level_count, ..plain }
    }
}
