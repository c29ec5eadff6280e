//! The passes at the boundary: the host's images in, and our light out.

use glam::{Mat4, UVec2, Vec2, Vec4};

use super::camera::Projection;
use super::{Conventions, Frame};
use crate::gi::{FrameCamera, GBuffer, IndirectLight, ScreenInputs};
use crate::gpu::{
    Format, Glsl, Graph, Image, ImageDesc, Push, Sampled, Sampler, bind, shader_declarations, shader_struct,
};
use crate::{Result, Space};

const RESULT_FORMAT: Format = Format::R16G16B16A16_SFLOAT;
/// Froxels are this many along the longer side of the screen, and have so many slices between two distances.
/// `conelight.glsl` has the twins of the last three.
const FROXEL_COLUMNS: u32 = 32;
const FROXEL_SLICES: u32 = 24;
const FROXEL_NEAR_M: f32 = 0.25;
const FROXEL_FAR_M: f32 = 256.0;

shader_struct! {
    pub struct HostLayout {
        pub scene_from_normal: Mat4,
        pub depth_row: Vec4,
        /// To pixels.
        pub motion_scale: Vec2,
        pub sky_depth: f32,
        /// To cd/m².
        pub color_scale: f32,
    }
}

shader_struct! {
    pub struct FroxelFaces {
        /// The way that each of the first three faces looks. The others look back.
        pub scene_from_axes: Mat4,
        pub exposure: f32,
        pub last_exposure: f32,
        pub unused: Vec2,
    }
}

shader_declarations!(const FROXEL_SLICES, FROXEL_NEAR_M, FROXEL_FAR_M; struct HostLayout, FroxelFaces;);

/// Returns our own G-buffer, and the last frame's radiance as cones read it.
///
/// # Safety
/// As for [`Graph::borrow`], for all of the frame's images.
pub unsafe fn import(
    graph: &mut Graph,
    conventions: &Conventions,
    frame: &Frame,
    projection: &Projection,
    camera: &FrameCamera,
) -> Result<(GBuffer, Image)> {
    let hosts = [Some(frame.depth), Some(frame.normals), frame.material, frame.motion, frame.previous_color];
    // SAFETY: The caller has promised it.
    let [host_depth, host_normals, host_material, host_motion, host_color] =
        hosts.map(|it| it.map(|it| unsafe { graph.borrow(&it) }));
    let desc = |format: Format| ImageDesc::flat(format, frame.depth.size);
    let depths = graph.ping_pong("gi/host/depth", desc(Format::R32_SFLOAT))?;
    let gbuffer = GBuffer {
        depth: depths.current,
        surfaces: graph.image("gi/host/surfaces", desc(Format::R32G32B32A32_UINT))?,
        glow: graph.image("gi/host/glow", ImageDesc::flat(Format::R32G32_UINT, UVec2::ONE))?,
        motion: frame
            .motion
            .map(|_| graph.image("gi/host/motion", desc(Format::R16G16B16A16_SFLOAT)))
            .transpose()?,
        is_glossy: frame.material.is_some(),
        layer: None,
    };
    let previous_hdr = graph.image("gi/host/previous", desc(Format::R32G32B32A32_SFLOAT))?;
    let layout = HostLayout {
        scene_from_normal: Mat4::from_mat3(projection.scene_from_normal),
        depth_row: projection.depth_row,
        motion_scale: conventions.motion_scale * frame.depth.size.as_vec2(),
        sky_depth: f32::from(!conventions.has_reversed_depth),
        color_scale: frame.previous_exposure.recip(),
    };
    let bindings = bind![
        ..camera,
        ..gbuffer,
        host_depth,
        host_normals,
        host_material,
        host_motion,
        host_color,
        previous_depth = (host_motion.is_some() || host_color.is_some()).then_some(&depths.previous),
        previous_hdr,
        layout = Push(layout),
        glsl = Glsl(glsl),
        NORMAL_PACKING = conventions.normals as u32,
        ROUGHNESS_PACKING = conventions.roughness as u32,
        ROUGHNESS_CHANNEL = frame.material.map(|_| conventions.roughness_channel),
        METALLIC_CHANNEL = frame.material.and(conventions.metallic_channel),
        HAS_COLOR = host_color.is_some(),
        HAS_JITTER_IN_MOTION = conventions.has_jitter_in_motion,
    ];
    graph.compute("embed/import", bindings).label("gi/import").cover(&previous_hdr)?;
    Ok((gbuffer, previous_hdr))
}

/// Returns the diffuse and the glossy light.
pub fn export(
    graph: &mut Graph,
    ScreenInputs { gbuffer, .. }: ScreenInputs<'_>,
    IndirectLight(indirect): &IndirectLight,
    exposure: f32,
) -> Result<[Image; 2]> {
    let desc = ImageDesc::flat(RESULT_FORMAT, gbuffer.size());
    let (diffuse, glossy) = (graph.image("gi/diffuse_result", desc)?, graph.image("gi/glossy_result", desc)?);
    let bindings = bind![..gbuffer, indirect, diffuse, glossy, exposure = Push(exposure)];
    graph.compute("embed/export", bindings).label("gi/export").cover(&diffuse)?;
    Ok([diffuse, glossy])
}

/// An ambient cube for each cell of a grid in the camera's frustum. Its six faces lie one behind the other.
pub fn froxels(
    graph: &mut Graph,
    ScreenInputs { camera, gbuffer, volume, sky, .. }: ScreenInputs<'_>,
    space: Space,
    [exposure, last_exposure]: [f32; 2],
) -> Result<Image> {
    let size = gbuffer.size().map(|side| (side * FROXEL_COLUMNS).div_ceil(gbuffer.size().max_element()));
    let images =
        graph.ping_pong("gi/froxels", ImageDesc::volume(RESULT_FORMAT, size.extend(6 * FROXEL_SLICES)))?;
    let scene_from_axes = Mat4::from_mat3((space.to_standard().matrix3 / space.metres_per_unit).as_mat3());
    let bindings = bind![
        ..camera,
        ..gbuffer,
        ..volume,
        ..sky,
        previous_froxels = Sampled(images.previous, Sampler::Linear),
        froxels = images.current,
        faces = Push(FroxelFaces { scene_from_axes, exposure, last_exposure, unused: Vec2::ZERO }),
        glsl = Glsl(glsl),
    ];
    graph.compute("embed/froxels", bindings).label("gi/froxels").cover(&images.current)?;
    Ok(images.current)
}
