//! What crosses the boundary in a frame.

use ash::vk::{self, Format, ImageLayout as Layout};
use glam::{DMat4, UVec2, Vec2};

use super::{Conventions, NormalPacking, SampledImage};
use crate::scene::limits::MAX_TEXTURE_SIDE;
use crate::{Error, Result};

/// The host's camera.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// It may look along any of its axes.
    pub view_from_world: DMat4,
    /// Perspective or orthographic, with depths from 0 to 1. It may be off-centre, and reach to infinity.
    pub clip_from_view: DMat4,
    /// How many pixels this frame's picture is shifted to the right and down.
    pub jitter: Vec2,
    /// Whether it has jumped, so that the last frame is of no use.
    pub is_cut: bool,
}

impl Camera {
    /// With no jitter.
    pub fn new(view_from_world: DMat4, clip_from_view: DMat4) -> Self {
        Self { view_from_world, clip_from_view, jitter: Vec2::ZERO, is_cut: false }
    }
}

/// What the host has drawn. All images have the same size, and one sample a pixel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The one that they were drawn with.
    pub camera: Camera,
    /// A depth format, or `R32_SFLOAT`.
    pub depth: SampledImage,
    /// With any normal maps.
    pub normals: SampledImage,
    /// Holds roughness, and may be the same image as another. With none, all is rough.
    pub material: Option<SampledImage>,
    /// In the first two channels. With none, only the camera is taken to move.
    pub motion: Option<SampledImage>,
    /// The last frame's lit opaque surfaces, for detail that voxels lack. Alpha is 0 where they glow, and 1 elsewhere.
    pub previous_color: Option<SampledImage>,
    /// What that image's cd/m² were multiplied by.
    pub previous_exposure: f32,
    /// Multiplies the results, to keep them within 16-bit floats.
    pub exposure: f32,
    /// Whether to fill [`Lighting::froxels`].
    pub wants_froxels: bool,
}

/// A frame's indirect light in cd/m², times its exposure. The images are valid until the next frame is recorded.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Lighting {
    /// Irradiance / π from bounces, the sky and glowing surfaces. Multiply it by the diffuse albedo.
    pub diffuse: SampledImage,
    /// The radiance that the specular lobe sees. Multiply it by the lobe's albedo.
    pub glossy: SampledImage,
    /// The 3D image that `conelight.glsl` reads.
    pub froxels: Option<SampledImage>,
    /// One that suits them all.
    pub sampler: vk::Sampler,
}

const DEPTH_FORMATS: [Format; 7] = [
    Format::D16_UNORM,
    Format::X8_D24_UNORM_PACK32,
    Format::D32_SFLOAT,
    Format::D16_UNORM_S8_UINT,
    Format::D24_UNORM_S8_UINT,
    Format::D32_SFLOAT_S8_UINT,
    Format::R32_SFLOAT,
];

/// The channels of a colour format that is sampled as floats, and whether they can be negative.
fn channels_of(format: Format) -> Option<(u32, bool)> {
    Some(match format {
        Format::R8_UNORM | Format::R16_UNORM => (1, false),
        Format::R8_SNORM | Format::R16_SNORM | Format::R16_SFLOAT | Format::R32_SFLOAT => (1, true),
        Format::R8G8_UNORM | Format::R16G16_UNORM => (2, false),
        Format::R8G8_SNORM | Format::R16G16_SNORM | Format::R16G16_SFLOAT | Format::R32G32_SFLOAT => {
            (2, true)
        }
        Format::B10G11R11_UFLOAT_PACK32 | Format::E5B9G9R9_UFLOAT_PACK32 => (3, false),
        Format::R8G8B8A8_UNORM
        | Format::R8G8B8A8_SRGB
        | Format::B8G8R8A8_UNORM
        | Format::B8G8R8A8_SRGB
        | Format::A2B10G10R10_UNORM_PACK32
        | Format::A2R10G10B10_UNORM_PACK32
        | Format::R16G16B16A16_UNORM => (4, false),
        Format::R8G8B8A8_SNORM
        | Format::A2B10G10R10_SNORM_PACK32
        | Format::R16G16B16A16_SNORM
        | Format::R16G16B16A16_SFLOAT
        | Format::R32G32B32A32_SFLOAT => (4, true),
        _ => return None,
    })
}

impl Frame {
    /// With nothing optional, and an exposure of 1.
    pub fn new(camera: Camera, depth: SampledImage, normals: SampledImage) -> Self {
        let (material, motion, previous_color) = Default::default();
        Self {
            camera,
            depth,
            normals,
            material,
            motion,
            previous_color,
            previous_exposure: 1.0,
            exposure: 1.0,
            wants_froxels: false,
        }
    }

    pub(super) fn check(&self, conventions: &Conventions) -> Result<()> {
        let normals = match conventions.normals {
            NormalPacking::Signed => (3, true),
            NormalPacking::Unsigned => (3, false),
            NormalPacking::Octahedral => (2, true),
            NormalPacking::UnsignedOctahedral => (2, false),
        };
        let material = conventions.roughness_channel.max(conventions.metallic_channel.unwrap_or(0)) + 1;
        let images = [
            ("depth", Some(self.depth), None),
            ("normals", Some(self.normals), Some(normals)),
            ("material", self.material, Some((material, false))),
            ("motion", self.motion, Some((2, true))),
            ("previous_color", self.previous_color, Some((3, false))),
        ];
        let mut problems = images
            .into_iter()
            .filter_map(|(name, image, needs)| Some((name, problem_of(&image?, self.depth.size, needs)?)));
        let mut exposures =
            [("exposure", self.exposure), ("previous_exposure", self.previous_exposure)].into_iter();
        let exposure = exposures
            .find(|(_, it)| !(it.is_normal() && *it > 0.0))
            .map(|(name, it)| (name, format!("it cannot be {it}")));
        problems
            .next()
            .or(exposure)
            .map_or(Ok(()), |(name, problem)| Err(Error::Input(format!("frame.{name}: {problem}"))))
    }
}

/// It `needs` so many channels, signed or not. With `None` it is a depth.
fn problem_of(image: &SampledImage, size: UVec2, needs: Option<(u32, bool)>) -> Option<String> {
    let SampledImage { view, format, layout, size: UVec2 { x: width, y: height }, .. } = *image;
    let is_readable =
        matches!(layout, Layout::SHADER_READ_ONLY_OPTIMAL | Layout::READ_ONLY_OPTIMAL | Layout::GENERAL)
            || needs.is_none()
                && matches!(
                    layout,
                    Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL | Layout::DEPTH_READ_ONLY_OPTIMAL
                );
    let has = |count: u32, is_signed: bool| {
        channels_of(format).is_some_and(|own| own.0 >= count && (own.1 || !is_signed))
    };
    Some(match needs {
        _ if view == vk::ImageView::null() => "its view is null".into(),
        _ if width.min(height) == 0 || width.max(height) > MAX_TEXTURE_SIDE => {
            format!("it is {width}x{height}; each side must be from 1 to {MAX_TEXTURE_SIDE}")
        }
        _ if image.size != size => format!("it is {width}x{height}, but the depth is {}x{}", size.x, size.y),
        None if !DEPTH_FORMATS.contains(&format) => {
            format!("its format is {format:?}, which is no depth format and not R32_SFLOAT")
        }
        Some((count, is_signed)) if !has(count, is_signed) => {
            let kind = if is_signed { "SNORM or SFLOAT" } else { "normalised or floating-point" };
            format!("its format is {format:?}, but it needs {count} {kind} channels")
        }
        _ if !is_readable => format!("it cannot be sampled in the layout {layout:?}"),
        _ => return None,
    })
}
