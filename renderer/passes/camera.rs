//! Follows the camera from frame to frame.

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::Shot;
use super::geometry::Viewpoint;
use super::sky::SkyState;
use crate::gi::{Frame, FrameCamera, Lens, NEAR_M};
use crate::gpu::{Buffer, Graph};
use crate::scene::View;
use crate::{Output, Result, Settings};

/// A camera that moves farther in one frame, or turns by more, has been cut.
pub const CUT_DISTANCE_M: f32 = 5.0;
const CUT_ANGLE: f32 = std::f32::consts::FRAC_PI_2;
/// An orthographic view sees this far.
const PARALLEL_REACH_M: f32 = 1e5;
const JITTER_PHASES: u32 = 16;

impl Frame {
    /// With no history.
    pub fn of(view: &View, size: UVec2, jitter: Vec2) -> Self {
        let lens = lens(view, size, jitter);
        let to_clip =
            |to_pixel: Vec3, pixels: u32| (to_pixel * (2.0 / pixels as f32) - lens.forward).extend(0.0);
        let [x, y] = [to_clip(lens.to_column, size.x), to_clip(lens.to_row, size.y)];
        // With parallel rays, every point is projected as if it lay one metre ahead.
        let flattened = |row: Vec4| {
            row.truncate().reject_from_normalized(lens.forward).extend(row.truncate().dot(lens.forward))
        };
        let rows = match view.orthographic_height_m {
            None => [x, y, Vec4::W * NEAR_M, lens.forward.extend(0.0)],
            Some(_) => [flattened(x), flattened(y), (lens.forward / -PARALLEL_REACH_M).extend(1.0), Vec4::W],
        };
        Self {
            clip_from_relative: Mat4::from_cols(rows[0], rows[1], rows[2], rows[3]).transpose(),
            lens,
            previous: lens,
            camera: view.position,
            pixel_angle: 2.0 * (view.fov_deg.to_radians() / 2.0).tan() / size.y as f32,
            size: size.as_ivec2(),
            ..Self::default()
        }
    }

    pub fn viewpoint(&self) -> Viewpoint {
        let Self { camera: origin, clip_from_relative, size, .. } = *self;
        Viewpoint { origin, clip_from_relative, size: size.as_uvec2(), reach_m: f32::INFINITY }
    }

    /// As [`View::ray_through`].
    pub fn ray_through(&self, pixel: Vec2) -> (Vec3, Vec3) {
        let Lens { corner, per_column, per_row, forward, .. } = self.lens;
        let way = corner + per_column * pixel.x + per_row * pixel.y;
        if self.is_parallel() { (self.camera + way - forward, forward) } else { (self.camera, way) }
    }

    /// How far ahead a depth of `clip_from_relative` lies.
    pub fn metres_from_clip(&self, depth: f32) -> f32 {
        if self.is_parallel() { (1.0 - depth) * PARALLEL_REACH_M } else { NEAR_M / depth }
    }
}

pub struct CameraTrack {
    /// It outlasts the submissions that streaming makes.
    buffer: Buffer,
    last: Option<(View, Vec2, Frame)>,
}

impl CameraTrack {
    pub fn new(graph: &mut Graph) -> Result<Self> {
        Ok(Self { buffer: graph.empty_buffer("camera", size_of::<Frame>() as u64)?, last: None })
    }

    /// Makes the next frame start with no history.
    pub fn cut(&mut self) {
        self.last = None;
    }

    /// `view` is in the scene's coordinates. The result's buffer is filled by the first pass that reads it.
    pub fn advance(
        &mut self,
        graph: &Graph,
        view: View,
        shot: &Shot,
        settings: &Settings,
        sky: &SkyState,
    ) -> FrameCamera {
        let (size, index) = (shot.size, graph.frame() as u32);
        let jitters = shot.output == Output::Final && settings.antialiasing;
        let jitter_index = if jitters { index % JITTER_PHASES + 1 } else { 0 };
        let jitter = if jitters {
            Vec2::new(halton(jitter_index, 2), halton(jitter_index, 3)) - 0.5
        } else {
            Vec2::ZERO
        };
        let probe = shot.probe.unwrap_or_default().as_ivec2();
        let mut frame = Frame { sky: sky.mean, probe, index, jitter_index, ..Frame::of(&view, size, jitter) };
        if let Some((last_view, last_jitter, last)) = &self.last
            && !sky.has_plunged
            && last.size == frame.size
            && last_view.orthographic_height_m.is_some() == view.orthographic_height_m.is_some()
            && last_view.position.distance(view.position) < CUT_DISTANCE_M
            && last_view.rotation.angle_between(view.rotation) < CUT_ANGLE
        {
            frame.previous = Lens { position: last_view.position - view.position, ..last.lens };
            frame.jitter_change = last_jitter - jitter;
            frame.has_history = 1;
        }
        self.last = Some((view, jitter, frame));
        FrameCamera { frame, buffer: self.buffer.clone() }
    }
}

/// A pixel's centre shows what lies `jitter` pixels from it.
fn lens(view: &View, size: UVec2, jitter: Vec2) -> Lens {
    let pixel_m = 2.0 * view.half_extent(size).y / size.y as f32;
    let [right, down, forward] = [Vec3::X, Vec3::NEG_Y, Vec3::NEG_Z].map(|axis| view.rotation * axis);
    let centre = size.as_vec2() / 2.0 - jitter;
    Lens {
        corner: forward - (right * centre.x + down * centre.y) * pixel_m,
        per_column: right * pixel_m,
        per_row: down * pixel_m,
        to_column: right / pixel_m + forward * centre.x,
        to_row: down / pixel_m + forward * centre.y,
        forward,
        ..Lens::default()
    }
}

fn halton(index: u32, base: u32) -> f32 {
    if index == 0 { 0.0 } else { ((index % base) as f32 + halton(index / base, base)) / base as f32 }
}
