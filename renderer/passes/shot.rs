//! The request for one frame.

use glam::UVec2;

use crate::{Output, View};

/// What to draw in one frame.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Shot {
    /// The camera.
    pub view: View,
    /// Width and height in pixels.
    pub size: UVec2,
    /// What the pixels hold.
    pub output: Output,
    /// The time since the last frame, which exposure adapts over.
    pub elapsed_s: f32,
    /// The scene time, which animations, flicker and switches follow.
    pub time_s: f32,
    /// A pixel whose light to measure for [`Renderer::reading`](crate::Renderer::reading).
    pub probe: Option<UVec2>,
}

impl Shot {
    /// The time between the frames of `render` and `bench`.
    pub const STEP_S: f32 = 1.0 / 60.0;

    /// A shot one [`Shot::STEP_S`] after the last, at scene time 0.
    pub fn new(view: View, size: UVec2, output: Output) -> Self {
        Self { view, size, output, elapsed_s: Self::STEP_S, time_s: 0.0, probe: None }
    }

    /// The same shot at another scene time.
    pub fn at(self, time_s: f32) -> Self {
        Self { time_s, ..self }
    }
}
