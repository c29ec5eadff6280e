//! How a host stores what it gives us.

use glam::Vec2;

use crate::Space;

const MAX_FRAMES_IN_FLIGHT: u32 = 8;

/// How a unit vector is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NormalPacking {
    /// As it is, in the first three channels.
    Signed,
    /// The same, times 0.5 plus 0.5.
    Unsigned,
    /// In the first two channels, by the octahedral map that folds negative Z outwards.
    Octahedral,
    /// The same, times 0.5 plus 0.5.
    UnsignedOctahedral,
}

/// What the channel for roughness holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoughnessPacking {
    /// As in glTF.
    Perceptual,
    /// Its square: the alpha of GGX.
    Alpha,
    /// One less the perceptual roughness.
    Smoothness,
}

/// What holds for all of a host's frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conventions {
    /// The axes and units of the world and the camera.
    pub space: Space,
    /// Whether the sky has a depth of 0, and not of 1.
    pub has_reversed_depth: bool,
    /// Whether +Y in clip space is the image's first row, as under a viewport of negative height.
    pub has_clip_y_up: bool,
    /// Whether the camera's projection already holds its jitter.
    pub has_jitter_in_projection: bool,
    /// How normals are stored.
    pub normals: NormalPacking,
    /// Whether they are in the view's axes, and not in the world's.
    pub has_view_normals: bool,
    /// How roughness is stored.
    pub roughness: RoughnessPacking,
    /// Which channel of [`Frame::material`](super::Frame::material) holds it, from 0 for red.
    pub roughness_channel: u32,
    /// Which one holds metalness, if any does.
    pub metallic_channel: Option<u32>,
    /// Multiplies a motion vector into the way from now to the last frame, where the image is 1 wide and 1 high.
    pub motion_scale: Vec2,
    /// Whether motion vectors hold the change of jitter too.
    pub has_jitter_in_motion: bool,
    /// How many frames may be unfinished, counting the one that is being recorded: from 1 to 8.
    pub frames_in_flight: u32,
}

impl Default for Conventions {
    /// Metres with Y up, reversed depth, Vulkan's clip space, plain normals in the world, and two frames in flight.
    fn default() -> Self {
        Self {
            space: Space::default(),
            has_reversed_depth: true,
            has_clip_y_up: false,
            has_jitter_in_projection: false,
            normals: NormalPacking::Signed,
            has_view_normals: false,
            roughness: RoughnessPacking::Perceptual,
            roughness_channel: 0,
            metallic_channel: None,
            motion_scale: Vec2::ONE,
            has_jitter_in_motion: false,
            frames_in_flight: 2,
        }
    }
}

impl Conventions {
    /// It starts with the name of the field.
    pub(crate) fn problem(&self) -> Option<&'static str> {
        let rules = [
            (
                (1e-6..=1e6).contains(&self.space.metres_per_unit),
                "metres_per_unit: it must be from 1e-6 to 1e6",
            ),
            (self.roughness_channel < 4, "roughness_channel: it must be from 0 to 3"),
            (
                self.metallic_channel.is_none_or(|channel| channel < 4),
                "metallic_channel: it must be from 0 to 3",
            ),
            (self.motion_scale.is_finite(), "motion_scale: it must be finite"),
            (
                (1..=MAX_FRAMES_IN_FLIGHT).contains(&self.frames_in_flight),
                "frames_in_flight: it must be from 1 to 8",
            ),
        ];
        rules.into_iter().find(|(is_kept, _)| !is_kept).map(|(_, rule)| rule)
    }
}
