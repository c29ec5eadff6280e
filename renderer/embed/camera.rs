//! Turns a host's matrices into our lens.

use glam::{DMat3, DMat4, DVec3, DVec4, Mat3, Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::{Camera, Conventions};
use crate::gi::{Frame, FrameCamera, Lens};
use crate::gpu::Graph;
use crate::passes::camera::CUT_DISTANCE_M;
use crate::scene::Bounds;
use crate::scene::limits::MAX_COORDINATE_M;
use crate::{Error, Result};

/// An orthographic view starts this far before its near plane.
const PARALLEL_MARGIN_M: f64 = 0.01;

pub struct Projection {
    /// It has no history.
    frame: Frame,
    /// As [`Camera::jitter`].
    jitter: Vec2,
    /// For positions relative to the camera, with a W that is their distance ahead, or 1.
    pub depth_row: Vec4,
    pub scene_from_normal: Mat3,
}

impl Projection {
    /// `origin` is the scene's.
    pub fn new(camera: &Camera, size: UVec2, conventions: &Conventions, origin: DVec3) -> Result<Self> {
        let scene_from_world =
            DMat4::from_translation(-origin) * DMat4::from(conventions.space.to_standard());
        let refuse = |name: &str, cause: &str| Err(Error::Input(format!("{name}: {cause}")));
        for (name, matrix) in
            [("view_from_world", camera.view_from_world), ("clip_from_view", camera.clip_from_view)]
        {
            if !matrix.is_finite() || !matrix.determinant().is_normal() {
                return refuse(name, "it has no inverse");
            }
        }
        if !camera.jitter.abs().cmple(Vec2::splat(4.0)).all() {
            return refuse("jitter", "it must be within 4 pixels");
        }
        let scene_from_view = scene_from_world * camera.view_from_world.inverse();
        let mut position = scene_from_view.w_axis.xyz();
        if position.abs().max_element() > MAX_COORDINATE_M || camera.view_from_world.row(3) != DVec4::W {
            return refuse("view_from_world", "it puts the camera too far away, or is not stored by columns");
        }
        let clip_from_scene = camera.clip_from_view * scene_from_view.inverse();
        let (w, z) = (clip_from_scene.row(3), clip_from_scene.row(2));
        let is_parallel = w.xyz() == DVec3::ZERO;
        let near_depth = f64::from(conventions.has_reversed_depth);
        let forward = if is_parallel { z.xyz() * (1.0 - 2.0 * near_depth) } else { w.xyz() }.normalize();
        if is_parallel {
            position += forward
                * ((near_depth * w.w - z.dot(position.extend(1.0))) / z.xyz().dot(forward)
                    - PARALLEL_MARGIN_M);
        }
        let scale = if is_parallel { w.w } else { w.xyz().length() };
        let [x, y, z, w] =
            [0, 1, 2, 3].map(|row| (clip_from_scene * DMat4::from_translation(position)).row(row) / scale);
        if !is_parallel && (z.w > 0.0) != conventions.has_reversed_depth {
            return refuse("clip_from_view", "its depth runs the other way than `has_reversed_depth` says");
        }
        let y = if conventions.has_clip_y_up { -y } else { y };
        let shift = if conventions.has_jitter_in_projection { Vec2::ZERO } else { camera.jitter };
        let to_pixel = |row: DVec4, pixels: u32, shift: f32| {
            let centre = 1.0 + if is_parallel { row.w } else { 0.0 };
            (row.xyz() + forward * centre) * (f64::from(pixels) / 2.0) + forward * f64::from(shift)
        };
        let (to_column, to_row) = (to_pixel(x, size.x, shift.x), to_pixel(y, size.y, shift.y));
        let rays = DMat3::from_cols(to_column, to_row, forward).transpose().inverse().as_mat3();
        if !rays.is_finite() {
            return refuse("clip_from_view", "it is no perspective or orthographic projection");
        }
        let lens = Lens {
            per_column: rays.x_axis,
            per_row: rays.y_axis,
            corner: rays.z_axis,
            to_column: to_column.as_vec3(),
            to_row: to_row.as_vec3(),
            forward: forward.as_vec3(),
            ..Lens::default()
        };
        let frame = Frame {
            clip_from_relative: Mat4::from_cols(
                x.as_vec4(),
                y.as_vec4(),
                z.as_vec4(),
                if is_parallel { Vec4::W } else { w.as_vec4() },
            )
            .transpose(),
            lens,
            previous: lens,
            camera: position.as_vec3(),
            pixel_angle: if is_parallel { (size.y as f32).recip() } else { lens.per_row.length() },
            size: size.as_ivec2(),
            ..Frame::default()
        };
        let scene_from_axes =
            DMat3::from_mat4(if conventions.has_view_normals { scene_from_view } else { scene_from_world });
        Ok(Self {
            frame,
            jitter: camera.jitter,
            depth_row: z.as_vec4(),
            scene_from_normal: scene_from_axes.inverse().transpose().as_mat3(),
        })
    }

    /// Whether a box is not wholly beyond one side of the view.
    pub fn may_show(&self, bounds: &Bounds) -> bool {
        let Frame { clip_from_relative, camera, .. } = self.frame;
        let corners = bounds.corners().map(|corner| clip_from_relative * (corner - camera).extend(1.0));
        [Vec4::X, Vec4::NEG_X, Vec4::Y, Vec4::NEG_Y]
            .iter()
            .all(|side| corners.iter().any(|corner| corner.dot(*side) <= corner.w))
    }
}

/// Follows the host's camera from frame to frame.
#[derive(Default)]
pub struct Lenses {
    last: Option<(Frame, Vec2)>,
}

impl Lenses {
    pub fn advance(
        &mut self,
        graph: &mut Graph,
        now: &Projection,
        sky: Vec3,
        is_cut: bool,
    ) -> Result<FrameCamera> {
        let mut frame = Frame { sky, index: graph.frame() as u32, ..now.frame };
        if let Some((last, last_jitter)) = self.last.replace((frame, now.jitter))
            && !is_cut
            && (last.size, last.is_parallel()) == (frame.size, frame.is_parallel())
            && last.camera.distance(frame.camera) < CUT_DISTANCE_M
        {
            frame.previous = Lens { position: last.camera - frame.camera, ..last.lens };
            (frame.jitter_change, frame.has_history) = (now.jitter - last_jitter, 1);
        }
        Ok(FrameCamera { frame, buffer: graph.upload(&[frame])? })
    }
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, dvec3, uvec2, vec2};

    use super::*;
    use crate::{Space, Up};

    #[test]
    fn a_pixel_and_its_depth_lead_back_to_the_point_under_any_conventions() {
        let view = DMat4::from_rotation_translation(
            DQuat::from_rotation_x(0.3) * DQuat::from_rotation_y(1.0),
            dvec3(3.0, -2.0, 5.0),
        );
        let columns =
            |x: [f64; 4], y: [f64; 4], z: [f64; 4], w: [f64; 4]| DMat4::from_cols_array_2d(&[x, y, z, w]);
        let off_centre =
            columns([1.2, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0], [0.3, -0.1, 0.0, -1.0], [0.0, 0.0, 0.1, 0.0]);
        let along_z = columns(
            [1.2, 0.0, 0.0, 0.0],
            [0.0, 2.0, 0.0, 0.0],
            [0.0, 0.0, 1.01, 1.0],
            [0.0, 0.0, -0.101, 0.0],
        );
        let parallel =
            columns([0.1, 0.0, 0.0, 0.0], [0.0, 0.2, 0.0, 0.0], [0.0, 0.0, -0.01, 0.0], [0.2, 0.1, 0.5, 1.0]);
        for (clip_from_view, has_reversed_depth, ahead) in
            [(off_centre, true, -7.0), (along_z, false, 7.0), (parallel, false, 7.0)]
        {
            for (up, is_left_handed, metres_per_unit) in [(Up::Y, false, 1.0), (Up::Z, true, 0.01)] {
                let space = Space { up, is_left_handed, metres_per_unit };
                let conventions = Conventions {
                    space,
                    has_reversed_depth,
                    has_clip_y_up: is_left_handed,
                    ..Conventions::default()
                };
                let camera = Camera { jitter: vec2(0.25, -0.4), ..Camera::new(view, clip_from_view) };
                let Projection { frame, depth_row, .. } =
                    Projection::new(&camera, uvec2(200, 100), &conventions, DVec3::ZERO).unwrap();
                let seen = dvec3(0.7, -1.1, ahead);
                let clip = clip_from_view.project_point3(seen).as_vec3();
                let pixel = (vec2(clip.x, if is_left_handed { -clip.y } else { clip.y }) + 1.0)
                    * vec2(100.0, 50.0)
                    + camera.jitter;
                let point =
                    space.to_standard().transform_point3(view.inverse().transform_point3(seen)).as_vec3();
                let (start, way) = frame.ray_through(pixel);
                let depth_m = (point - frame.camera).dot(frame.lens.forward);
                assert!(
                    depth_m > 0.0 && (start + way * depth_m).distance(point) < 1e-3 * metres_per_unit as f32
                );
                let depth = depth_row.dot((point - frame.camera).extend(1.0))
                    / if frame.is_parallel() { 1.0 } else { depth_m };
                assert!((depth - clip.z).abs() < 1e-4);
            }
        }
    }
}
