//! The camera as shaders see it. Positions are relative to it, so distance from the origin costs no precision.

use glam::{IVec2, Mat4, Vec2, Vec3, Vec4};

use crate::gpu::{Buffer, bind_group, shader_declarations, shader_struct};

/// The near plane. With reversed floating-point depth it can be this close at no cost.
pub const NEAR_M: f32 = 0.001;

shader_struct! {
    /// Maps pixels to rays and positions to pixels, jitter included.
    pub struct Lens {
        pub position: Vec3, pub unused_0: f32,
        pub corner: Vec3, pub unused_1: f32,
        pub per_column: Vec3, pub unused_2: f32,
        pub per_row: Vec3, pub unused_3: f32,
        pub to_column: Vec3, pub unused_4: f32,
        pub to_row: Vec3, pub unused_5: f32,
        pub forward: Vec3, pub unused_6: f32,
    }
}

shader_struct! {
    pub struct Frame {
        pub clip_from_relative: Mat4,
        pub lens: Lens,
        pub previous: Lens,
        /// In the scene's coordinates.
        pub camera: Vec3,
        /// The width of a pixel one metre away. An orthographic view goes by its field of view all the same.
        pub pixel_angle: f32,
        pub sky: Vec3,
        pub has_history: u32,
        pub size: IVec2,
        pub jitter_change: Vec2,
        pub index: u32,
        /// Stays 0 unless anti-aliasing will blend the frames.
        pub jitter_index: u32,
        /// The pixel whose light is measured, if any is.
        pub probe: IVec2,
    }
}

shader_declarations!(const NEAR_M; struct Lens, Frame;);

impl Frame {
    pub fn is_parallel(&self) -> bool {
        self.clip_from_relative.row(3) == Vec4::W
    }
}

/// What `frame.glsl` reads.
pub struct FrameCamera {
    pub frame: Frame,
    /// Holds `frame`.
    pub buffer: Buffer,
}

bind_group!(FrameCamera, |camera| frame = camera.buffer, PARALLEL = camera.frame.is_parallel());
