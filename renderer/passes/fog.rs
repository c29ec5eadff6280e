//! Fog, lit by the lights and by cones.

use super::FrameContext;
use super::gbuffer::Surfaces;
use super::shade::Illumination;
use super::shadows::LightTable;
use crate::gpu::{Format, Graph, Image, ImageDesc, bind, shader_declarations};
use crate::{GiTier, Result};

/// Pixels along each side of a ray through the fog.
const FOG_BLOCK: i32 = 4;
/// How far away the sky lies in it.
const FOG_SKY_M: f32 = 1e5;
/// The frames that its light is averaged over: while all stands still, and while the camera or the clock moves.
const STILL_FRAMES: u32 = 32;
const MOVING_FRAMES: u32 = 8;

shader_declarations!(const FOG_BLOCK, FOG_SKY_M;);

#[derive(Default)]
struct History {
    frames: u32,
    time_s: f32,
}

/// The share of the fog's light that this frame takes from the last.
pub fn kept_share(graph: &mut Graph, context: &FrameContext<'_>) -> Result<f32> {
    let (frame, time_s) = (&context.camera.frame, context.shot.time_s);
    graph.with_state(|history: &mut History, _| {
        let moves = history.time_s != time_s && !context.scene.is_still()
            || frame.previous.position != glam::Vec3::ZERO;
        let frames =
            (history.frames * frame.has_history + 1).min(if moves { MOVING_FRAMES } else { STILL_FRAMES });
        *history = History { frames, time_s };
        Ok(1.0 - (frames as f32).recip())
    })
}

/// Returns the radiance of `source` behind the fog, and leaves the fog's light in `illumination` for what is drawn later.
pub fn draw(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    illumination: &mut Illumination<'_>,
    lights: &LightTable<'_>,
    surfaces: &Surfaces,
    source: Image,
) -> Result<Image> {
    let (Illumination { sky, gi, ambience, .. }, camera) = (illumination, context.camera);
    if ambience.fog.is_none() {
        return Ok(source);
    }
    let desc = ImageDesc::flat(
        Format::R32G32B32A32_SFLOAT,
        source.size().map(|side| side.div_ceil(FOG_BLOCK as u32)),
    );
    let (history, filtered) = (graph.ping_pong("fog/scattered", desc)?, graph.image("fog/light", desc)?);
    let (volume, scattered) = (gi.as_ref().map(|(_, volume)| volume), history.current);
    let bindings = bind![
        ..camera,
        ..surfaces.gbuffer,
        ..lights,
        ..*sky,
        ..*ambience,
        ..volume,
        HAS_CONES = volume.is_some(),
        IS_BAKED = context.settings.tier == GiTier::Baked,
        previous = history.previous,
        scattered,
    ];
    graph.compute("fog/scatter", bindings).cover(&scattered)?;
    graph.compute("fog/filter", bind![scattered, filtered]).cover(&filtered)?;
    ambience.fog_light = Some(filtered);
    let fogged = graph.image("fog/hdr", source.desc())?;
    graph.compute("fog/cover", bind![..camera, ..*ambience, source, fogged]).cover(&fogged)?;
    Ok(fogged)
}
