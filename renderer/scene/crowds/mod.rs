//! Many copies of an animation that is baked to textures. Where a member is, and in what pose, is a
//! pure function of the scene time.

mod clip;
mod levels;
mod light;
mod plan;
#[cfg(test)]
mod tests;
mod walk;

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, Mat3A, Vec2, Vec3, Vec3A};

use super::limits::Limit;
use super::{Bounds, MaterialId, Mesh, SceneBuilder, limits};
use crate::Error;
pub use clip::{Clip, ClipBuilder, MAX_FRAMES};
pub use plan::{CROWD_POINT, CrowdLayout, CrowdPlan, ListedMember};
use walk::WalkPath;

/// Of all crowds together. Each is placed on the CPU in every frame.
pub const MAX_MEMBERS: usize = 250_000;
/// Hardly any creature is larger, and a cat modelled in centimetres is.
pub const MAX_USUAL_MEMBER_M: f32 = 30.0;
/// Of all crowds together. Each takes its own draws in every view.
pub const MAX_LOOKS: usize = 256;

/// A still copy of all members takes the finest level of detail at which they have no more triangles.
const MAX_POSED_TRIANGLES: u64 = 20_000_000;

/// What a member of a crowd may look like: an animation in some materials.
#[derive(Clone, Debug)]
pub struct Look {
    /// Looks may share one.
    pub clip: Arc<Clip>,
    /// One for each of the clip's slots.
    pub materials: Vec<MaterialId>,
}

impl Look {
    /// The index among the scene's materials.
    pub(crate) fn material(&self, slot: u32) -> u32 {
        self.materials[slot as usize].0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    /// Which of its crowd's.
    pub look: usize,
    /// Where it is at time 0. On a route, X is to the left of the middle and Z is along its lane.
    start: Vec3,
    /// Anticlockwise from the direction of its way.
    heading_rad: f32,
    pub scale: f32,
    /// Along its way, or against it if negative.
    velocity_m_s: f32,
    /// Seconds of its clip in a second of the scene.
    rate: f32,
    offset_s: f32,
}

/// A member at one moment, in its crowd's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stance {
    pub position: Vec3,
    /// The X and Z of where its clip's +Z points. The length is its scale.
    pub facing: Vec2,
    /// A frame of its clip, and the share of the way to the next.
    pub frame: f32,
}

#[derive(Clone, Debug)]
pub struct Crowd {
    pub looks: Vec<Look>,
    pub members: Vec<Member>,
    /// While the scene is being built, it leads to the world.
    pub scene_from_crowd: DAffine3,
    /// How far a level of detail may stray from the model on the screen.
    pub simplify_px: f32,
    way: WalkPath,
    /// Around all that the members ever touch, in its own coordinates.
    reach: Bounds,
}

impl Crowd {
    pub fn stance(&self, member: &Member, time_s: f32) -> Stance {
        self.earlier_stance(member, time_s, time_s)
    }

    /// Where a member was at `earlier_s`, had it not wrapped around between then and `now_s`.
    pub fn earlier_stance(&self, member: &Member, earlier_s: f32, now_s: f32) -> Stance {
        let walked_m = |time_s: f32| f64::from(member.velocity_m_s) * f64::from(time_s);
        let (position, course_rad) = self.way.place(member.start, walked_m(earlier_s), walked_m(now_s));
        let clip_s = f64::from(member.rate) * f64::from(earlier_s) + f64::from(member.offset_s);
        Stance {
            position,
            facing: Vec2::from((course_rad + member.heading_rad).sin_cos()) * member.scale,
            frame: self.looks[member.look].clip.frame_at(clip_s),
        }
    }

    /// Around all that the members ever touch.
    pub fn bounds(&self) -> Bounds {
        self.reach.moved(self.scene_from_crowd.as_affine3a())
    }

    pub fn is_mirrored(&self) -> bool {
        self.scene_from_crowd.matrix3.determinant() < 0.0
    }

    /// With every member at one level of detail, or at its coarsest.
    fn triangle_count(&self, level: usize) -> u64 {
        let counts = Vec::from_iter(self.looks.iter().map(|look| look.clip.level(level).triangle_count()));
        self.members.iter().map(|member| counts[member.look] as u64).sum()
    }
}

impl Stance {
    /// `turned` in `member.glsl` is its twin.
    pub fn crowd_from_clip(&self) -> Affine3A {
        let (sin, cos) = self.facing.into();
        let up = Vec3A::Y * self.facing.length();
        let matrix3 = Mat3A::from_cols(Vec3A::new(cos, 0.0, -sin), up, Vec3A::new(sin, 0.0, cos));
        Affine3A { matrix3, translation: self.position.into() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Crowds {
    pub all: Vec<Arc<Crowd>>,
}

impl Crowds {
    pub fn absorb(&mut self, model: Self, world_from_model: DAffine3, first_material: u32) {
        for mut crowd in model.all.into_iter().map(Arc::unwrap_or_clone) {
            crowd.scene_from_crowd = world_from_model * crowd.scene_from_crowd;
            crowd.looks.iter_mut().flat_map(|look| &mut look.materials).for_each(|id| id.0 += first_material);
            self.all.push(Arc::new(crowd));
        }
    }

    pub fn make_local(&mut self, origin: DVec3) {
        self.all.iter_mut().for_each(|crowd| Arc::make_mut(crowd).scene_from_crowd.translation -= origin);
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn looks(&self) -> impl Iterator<Item = &Look> {
        self.all.iter().flat_map(|crowd| &crowd.looks)
    }

    pub fn member_count(&self) -> usize {
        self.all.iter().map(|crowd| crowd.members.len()).sum()
    }

    /// With every member at one level of detail, or at its coarsest.
    pub fn triangle_count(&self, level: usize) -> u64 {
        self.all.iter().map(|crowd| crowd.triangle_count(level)).sum()
    }

    pub fn texture_bytes(&self) -> usize {
        texture_bytes(self.looks())
    }

    /// The corners of a box around each crowd.
    pub fn corners(&self) -> impl Iterator<Item = Vec3> {
        self.all.iter().map(|crowd| crowd.bounds()).flat_map(|bounds| [bounds.min, bounds.max])
    }

    pub fn check_limits(&self) -> Result<(), String> {
        check(Limit::new(MAX_MEMBERS as u64, "members"), self.member_count())?;
        check(Limit::new(MAX_LOOKS as u64, "models"), self.looks().count())?;
        check(
            Limit::new(limits::TRIANGLES.max, "triangles at their coarsest"),
            self.triangle_count(usize::MAX),
        )?;
        self.check_textures_with(&[])
    }

    /// Whether there is room for more looks.
    pub fn check_textures_with(&self, more: &[Look]) -> Result<(), String> {
        check(Limit::mib(1024, "MiB of animation textures"), texture_bytes(self.looks().chain(more)))
    }

    /// Adds every member as it stands at a scene time.
    pub fn add_posed(&self, time_s: f32, mesh: &mut Mesh) {
        let fits = |level: &usize| self.triangle_count(*level) <= MAX_POSED_TRIANGLES;
        let level = (0..levels::MAX_LEVELS).find(fits).unwrap_or(usize::MAX);
        for crowd in &self.all {
            let parts = Vec::from_iter(crowd.looks.iter().map(|look| look.clip.shapes(level)));
            for member in &crowd.members {
                let (look, stance) = (&crowd.looks[member.look], crowd.stance(member, time_s));
                let scene_from_clip = crowd.scene_from_crowd * stance.crowd_from_clip().as_daffine3();
                for (slot, vertices, bare) in &parts[member.look] {
                    let mut shape = bare.clone();
                    (shape.positions, shape.normals) =
                        vertices.iter().map(|&vertex| look.clip.vertex_at(vertex, stance.frame)).unzip();
                    mesh.append(&shape, look.material(*slot), scene_from_clip);
                }
            }
        }
    }
}

/// Of the animation textures. A clip that several looks share counts once.
fn texture_bytes<'a>(looks: impl Iterator<Item = &'a Look>) -> usize {
    let mut clips = Vec::from_iter(looks.map(|look| &look.clip));
    clips.sort_by_key(|clip| Arc::as_ptr(clip));
    clips.dedup_by_key(|clip| Arc::as_ptr(clip));
    clips.iter().map(|clip| size_of_val(&clip.texels[..])).sum()
}

fn check(limit: Limit, count: impl TryInto<u64>) -> Result<(), String> {
    Limit { subject: "the crowds have", ..limit }.check(count)
}

impl SceneBuilder {
    /// Adds a crowd whose members each get one of `looks`. Errors say what is wrong with the plan.
    pub fn crowd(
        &mut self,
        looks: Vec<Look>,
        plan: &CrowdPlan,
        world_from_crowd: DAffine3,
    ) -> crate::Result<()> {
        let is_bare = |look: &Look| {
            look.clip.levels[0].parts.iter().any(|(slot, _)| *slot as usize >= look.materials.len())
        };
        if looks.is_empty() || looks.iter().any(is_bare) {
            return Err(Error::Input(
                "a crowd needs a look, and each a material for every slot of its clip".into(),
            ));
        }
        let (way, members) = plan.place_members(&looks).map_err(Error::Input)?;
        let corners = members.iter().flat_map(|member| {
            let (clip, passed) = (&looks[member.look].clip, way.bounds(member.start));
            let around = |side: f32, height: f32| Vec3::new(side, height, side) * member.scale;
            [
                passed.min + around(-clip.radius, clip.bounds.min.y),
                passed.max + around(clip.radius, clip.bounds.max.y),
            ]
        });
        let (reach, simplify_px) = (Bounds::around(corners), plan.simplify_px);
        let crowd = Crowd { looks, members, scene_from_crowd: world_from_crowd, simplify_px, way, reach };
        self.dressing.crowds.all.push(Arc::new(crowd));
        self.dressing.crowds.check_limits().map_err(Error::Input)
    }
}
