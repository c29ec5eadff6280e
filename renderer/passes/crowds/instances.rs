//! One crowd from frame to frame: where its members are, and which of them a view may see.

use std::rc::Rc;
use std::sync::Arc;

use glam::{Mat4, UVec2, Vec2, Vec3Swizzles};
use rayon::prelude::*;

use super::animation_texture::AnimationTexture;
use super::light::{Lit, MemberLight};
use super::{CrowdLook, CrowdMember};
use crate::Result;
use crate::gi::Frame;
use crate::gpu::{Buffer, Graph, bind_group};
use crate::passes::geometry::Projection;
use crate::scene::Bounds;
use crate::scene::crowds::{Clip, Crowd, Member};

/// Members are culled, and their shadows redrawn, by the cells of a grid with up to this many a side.
const MAX_CELLS: f32 = 16.0;
const MIN_CELL_M: f32 = 2.0;
/// A map takes a coarser level than the camera only where the difference is this small a share of a
/// texel. Its bias then hides it, so no member lies in the shadow of its own stand-in.
const MAP_ERROR_SHARE: f32 = 0.5;
/// Fewer members are placed sooner than a thread is woken.
const MEMBERS_PER_TASK: usize = 2048;

/// The members in one cell of the grid.
#[derive(Clone)]
struct Cluster {
    bounds: Bounds,
    members: Vec<u32>,
}

/// What culling needs of a member.
#[derive(Clone, Copy)]
pub struct Placed {
    pub bounds: Bounds,
    /// For its distance from the camera.
    level: u8,
    cluster: u16,
}

/// For one look of a crowd, all that `member.glsl` reads but the list.
pub struct LookBuffers {
    pub texture: Rc<AnimationTexture>,
    pub is_mirrored: bool,
    look: Buffer,
    members: Buffer,
    light: Buffer,
}

bind_group!(
    LookBuffers,
    |it| ..*it.texture,
    MIRRORED = it.is_mirrored,
    look = it.look,
    members = it.members,
    member_light = it.light
);

pub struct CrowdInstances {
    pub crowd: Arc<Crowd>,
    pub looks: Vec<LookBuffers>,
    /// These two have an entry for each member, from the first frame on.
    pub placed: Vec<Placed>,
    stances: Vec<CrowdMember>,
    clusters: Vec<Cluster>,
    pub in_view: Vec<u32>,
    /// These two have one for each member.
    pub lit: Vec<Lit>,
    pub light: Vec<MemberLight>,
    pub has_new_light: bool,
    /// For each look: its mean area and colour, and its height.
    pub cross_sections: std::cell::OnceCell<Vec<((f32, glam::Vec3), f32)>>,
    /// The most that the crowd's coordinates are stretched in the scene.
    stretch: f32,
    stance_buffer: Buffer,
    light_buffer: Buffer,
}

impl CrowdInstances {
    pub fn new(
        graph: &mut Graph,
        crowd: &Arc<Crowd>,
        texture_of: &mut impl FnMut(&mut Graph, &Arc<Clip>) -> Result<Rc<AnimationTexture>>,
    ) -> Result<Self> {
        let (count, scene_from_crowd) =
            (crowd.members.len(), Mat4::from(crowd.scene_from_crowd.as_affine3a()));
        let light = vec![MemberLight::default(); count];
        let stance_buffer =
            graph.empty_buffer("crowds/members", (count * size_of::<CrowdMember>()) as u64)?;
        let light_buffer = graph.buffer_of("crowds/light", &light)?;
        let mut looks = Vec::new();
        for clip in crowd.looks.iter().map(|look| &look.clip) {
            let look = CrowdLook {
                scene_from_crowd,
                for_normals: Mat4::from_mat3(crowd.scene_from_crowd.matrix3.inverse().transpose().as_mat3()),
                vertex_count: clip.vertex_count() as u32,
                last_step: clip.step_count() as u32 - 1,
                bottom: clip.bounds.min.y,
                per_height: clip.bounds.size().y.max(1e-20).recip(),
            };
            looks.push(LookBuffers {
                texture: texture_of(graph, clip)?,
                is_mirrored: crowd.is_mirrored(),
                look: graph.buffer_of("crowds/look", &[look])?,
                members: stance_buffer.clone(),
                light: light_buffer.clone(),
            });
        }
        Ok(Self {
            crowd: crowd.clone(),
            looks,
            placed: Vec::new(),
            stances: Vec::new(),
            clusters: Vec::new(),
            in_view: Vec::new(),
            lit: vec![Lit::default(); count],
            light,
            has_new_light: false,
            cross_sections: Default::default(),
            stretch: (0..3).map(|axis| scene_from_crowd.col(axis).length()).fold(0.0, f32::max),
            stance_buffer,
            light_buffer,
        })
    }

    pub fn textures(&self) -> impl Iterator<Item = &Rc<AnimationTexture>> {
        self.looks.iter().map(|look| &look.texture)
    }

    pub fn cluster_bounds(&self) -> impl Iterator<Item = &Bounds> {
        self.occupied().map(|cluster| &cluster.bounds)
    }

    fn occupied(&self) -> impl Iterator<Item = &Cluster> {
        self.clusters.iter().filter(|cluster| !cluster.members.is_empty())
    }

    /// Places the members. Returns a box for each cell, around the shadow casters that have changed there.
    pub fn advance(
        &mut self,
        graph: &mut Graph,
        [earlier_s, now_s]: [f32; 2],
        frame: &Frame,
    ) -> Result<Vec<Bounds>> {
        let (crowd, stretch) = (&*self.crowd, self.stretch);
        let earlier_s = if self.stances.is_empty() { now_s } else { earlier_s };
        let (scene_from_crowd, grid) = (crowd.scene_from_crowd.as_affine3a(), Grid::over(crowd.bounds()));
        let (pixel_m, is_parallel) = (frame.lens.per_row.length(), frame.is_parallel());
        let place = |member: &Member| {
            let (now, earlier) =
                (crowd.stance(member, now_s), crowd.earlier_stance(member, earlier_s, now_s));
            let bounds = crowd.looks[member.look].clip.bounds.moved(scene_from_crowd * now.crowd_from_clip());
            let pixel_m = pixel_m * if is_parallel { 1.0 } else { bounds.distance_to(frame.camera) };
            let stance = CrowdMember {
                position: now.position,
                frame: now.frame,
                earlier_position: earlier.position,
                earlier_frame: earlier.frame,
                facing: now.facing,
                earlier_facing: earlier.facing,
            };
            let level = level_for(crowd, member, pixel_m / stretch);
            (stance, Placed { bounds, level, cluster: grid.cell_of(&bounds) })
        };
        let (stances, placed): (Vec<_>, Vec<_>) =
            crowd.members.par_iter().with_min_len(MEMBERS_PER_TASK).map(place).unzip();

        let mut changed = vec![Bounds::EMPTY; grid.cell_count()];
        self.clusters.resize(grid.cell_count(), Cluster { bounds: Bounds::EMPTY, members: Vec::new() });
        for cluster in &mut self.clusters {
            cluster.bounds = Bounds::EMPTY;
            cluster.members.clear();
        }
        let pose = |stance: &CrowdMember| (stance.position, stance.frame, stance.facing);
        for (index, now) in placed.iter().enumerate() {
            let cluster = &mut self.clusters[usize::from(now.cluster)];
            cluster.bounds = cluster.bounds.union(&now.bounds);
            cluster.members.push(index as u32);
            let earlier = self.placed.get(index);
            if earlier
                .is_none_or(|it| it.level != now.level || pose(&self.stances[index]) != pose(&stances[index]))
            {
                for Placed { bounds, cluster, .. } in earlier.into_iter().chain([now]) {
                    changed[usize::from(*cluster)] = changed[usize::from(*cluster)].union(bounds);
                }
            }
        }
        if stances != self.stances {
            graph.write("crowds/upload", &self.stance_buffer, &[(0, &stances[..])])?;
        }
        (self.stances, self.placed) = (stances, placed);
        Ok(changed)
    }

    pub fn upload_light(&mut self, graph: &mut Graph) -> Result<()> {
        match std::mem::take(&mut self.has_new_light) {
            true => graph.write("crowds/upload", &self.light_buffer, &[(0, &self.light[..])]),
            false => Ok(()),
        }
    }

    pub fn cull(&mut self, visible: &Projection) {
        let near = self.occupied().filter(|cluster| visible.may_hold(&cluster.bounds));
        let members = near.flat_map(|cluster| &cluster.members).copied();
        self.in_view =
            members.filter(|&member| visible.may_hold(&self.placed[member as usize].bounds)).collect();
    }

    /// The members that the camera may see, with their levels of detail.
    pub fn seen(&self) -> Vec<(u32, u8)> {
        self.in_view.iter().map(|&member| (member, self.placed[member as usize].level)).collect()
    }

    /// One member of each look.
    pub fn samples(&self) -> Vec<(u32, u8)> {
        let first = |look| self.crowd.members.iter().position(|member| member.look == look);
        (0..self.looks.len()).filter_map(first).map(|member| (member as u32, 0)).collect()
    }

    /// The same as [`CrowdInstances::seen`] for a shadow map, from the cells whose boxes pass `test`.
    pub fn casting(&self, map: &Projection, test: impl Fn(&Bounds) -> bool) -> Vec<(u32, u8)> {
        let (view, is_parallel) = (&map.view, map.view.is_parallel());
        let texel_m = 2.0 / (view.size.y as f32 * view.clip_from_relative.row(1).truncate().length());
        let mut casting = Vec::new();
        for cluster in self.occupied().filter(|cluster| test(&cluster.bounds)) {
            let is_inside =
                cluster.bounds.corners().iter().all(|&at| map.may_hold(&Bounds { min: at, max: at }));
            for &member in &cluster.members {
                let Placed { bounds, level, .. } = &self.placed[member as usize];
                if is_inside || map.may_hold(bounds) {
                    let texel_m = texel_m * if is_parallel { 1.0 } else { bounds.distance_to(view.origin) };
                    let error = MAP_ERROR_SHARE * texel_m / self.stretch;
                    let coarsest = level_for(&self.crowd, &self.crowd.members[member as usize], error);
                    casting.push((member, coarsest.max(*level)));
                }
            }
        }
        casting
    }
}

/// `pixel` is the width of one in the crowd's coordinates.
fn level_for(crowd: &Crowd, member: &Member, pixel: f32) -> u8 {
    crowd.looks[member.look].clip.level_within(crowd.simplify_px * pixel / member.scale) as u8
}

/// Over X and Z.
struct Grid {
    corner: Vec2,
    cells_per_m: Vec2,
    cells: UVec2,
}

impl Grid {
    fn over(bounds: Bounds) -> Self {
        let size_m = bounds.size().xz().max(Vec2::splat(MIN_CELL_M));
        let cells = (size_m / MIN_CELL_M).floor().min(Vec2::splat(MAX_CELLS));
        Self { corner: bounds.min.xz(), cells_per_m: cells / size_m, cells: cells.as_uvec2() }
    }

    fn cell_count(&self) -> usize {
        self.cells.element_product() as usize
    }

    fn cell_of(&self, bounds: &Bounds) -> u16 {
        let cell = ((bounds.centre().xz() - self.corner) * self.cells_per_m).as_uvec2().min(self.cells - 1);
        (cell.y * self.cells.x + cell.x) as u16
    }
}
