//! The walls before the camera, roughly and as they were a few frames ago. They only decide what is worth more work.

use glam::{UVec2, Vec3};

use super::occluders::{CullView, Occluders, Viewer};
use super::occlusion::Occlusion;
use super::projection::Viewpoint;
use crate::gi::Frame;
use crate::scene::Bounds;

/// It has 16 by 10 tiles.
const SIZE: UVec2 = UVec2::new(512, 80);
/// They are found again after so many frames, and four times as soon once the camera has moved or turned this much.
const KEPT_FRAMES: u32 = 32;
const STEP_M: f32 = 0.4;
const TURN: f32 = 0.1;

#[derive(Default)]
pub struct Walls {
    /// With the camera's place and axes, leaving out its jitter.
    seen: Option<(Occlusion, [Vec3; 3])>,
}

impl Walls {
    pub(super) fn follow(&mut self, frame: &Frame, occluders: &Occluders) {
        let pose = [frame.camera, frame.lens.per_column, frame.lens.per_row];
        let is_due = |(_, old): &(_, [Vec3; 3])| {
            let has_turned = |axis: usize| old[axis].distance(pose[axis]) > TURN * pose[axis].length();
            let is_far = old[0].distance(pose[0]) > STEP_M || has_turned(1) || has_turned(2);
            *old != pose && frame.index.is_multiple_of(if is_far { KEPT_FRAMES / 4 } else { KEPT_FRAMES })
        };
        if frame.has_history == 0 || self.seen.as_ref().is_none_or(is_due) {
            let view = Viewpoint { size: SIZE, ..frame.viewpoint() };
            self.seen = Some((
                occluders.occlusion(CullView { view, eye: frame.camera, viewer: Viewer::Camera }),
                pose,
            ));
        }
    }

    pub fn hide(&self, bounds: &Bounds) -> bool {
        self.seen
            .as_ref()
            .is_some_and(|(occlusion, _)| occlusion.projection.may_hold(bounds) && !occlusion.may_see(bounds))
    }

    /// At a place on the screen, from 0 to 1. It is 0 where there is none.
    pub fn depth_at(&self, place: glam::Vec2) -> f32 {
        self.seen
            .as_ref()
            .map_or(0.0, |(occlusion, _)| occlusion.depth_at((place * SIZE.as_vec2()).as_uvec2()))
    }
}
