//! From radiance to a picture: exposure, anti-aliasing, motion blur, bloom and tone mapping.

use glam::{UVec2, UVec3, Vec2, Vec3};

use crate::color::{FILM_CONTRAST, FILM_CROSSTALK, FILM_GREY, METERED_FROM, METERED_TO, luminance};
use crate::gpu::{Bind, Format, Graph, History, Image, ImageDesc, Sampler, shader_constants, shader_struct};
use crate::{Output, Result, Scene, Settings};

/// Bloom's widest level has about this many texels on its shorter side, so it looks alike at any size.
const BLOOM_LAST_SIDE: u32 = 12;
/// A reflected-light meter reads EV 0 at ISO 100 from this many cd/m².
const METER_CONSTANT: f32 = 0.125;
/// A lit street has about this many cd/m². Below it, the eye's rods take over from its cones.
const DUSK_CD_M2: f32 = 0.5;
/// The side of a workgroup of `post/streaks`.
const STREAK_GROUP: u32 = 8;
/// Motion blur reaches at most one tile to each side, and a picture is about this many tiles high.
const BLUR_TILE_ROWS: u32 = 24;

shader_struct! {
    pub struct Meter {
        pub is_automatic: u32,
        /// The share of the way to the metered exposure to go in this frame.
        pub adaptation: f32,
        pub manual_ev100: f32,
        pub compensation_ev: f32,
        pub unused: Vec3,
        pub night: f32,
    }
}

shader_struct! {
    pub struct Grade {
        pub color_filter: Vec3,
        pub bloom_strength: f32,
        pub saturation: f32,
        pub contrast: f32,
        pub night: f32,
        pub unused: f32,
    }
}

shader_struct! {
    pub struct Shutter {
        /// Of the time between two frames.
        pub open_share: f32,
        /// The side of a tile in pixels.
        pub tile: i32,
        pub unused: Vec2,
    }
}

shader_constants!(constants: u32 = STREAK_GROUP, f32 = FILM_GREY, f32 = FILM_CONTRAST, f32 = FILM_CROSSTALK, f32 = METERED_FROM, f32 = METERED_TO, f32 = METER_CONSTANT, f32 = DUSK_CD_M2);

pub fn glsl() -> String {
    constants() + &Meter::glsl() + &Grade::glsl() + &Shutter::glsl()
}

/// Makes an sRGB picture of `source`, which holds `output`. Only `final` gets anti-aliasing, motion blur, bloom and
/// grading. `gbuffer` includes the meters.
pub fn develop(
    graph: &mut Graph,
    gbuffer: &Bind,
    (settings, scene): (&Settings, &Scene),
    source: &Image,
    output: Output,
    elapsed_s: f32,
) -> Result<Image> {
    let is_final = output == Output::Final;
    // Only a day vouches for a scene's units. Many models are lit by lamps of 1 cd, and are no nights.
    let night = if is_final { settings.night.unwrap_or(scene.day.is_some().into()) } else { 0.0 };
    let metered = (output.is_absolute() || is_final).then_some(settings);
    let exposure = meter(graph, gbuffer, source, metered, night, elapsed_s)?;
    let mut exposed = antialias(graph, gbuffer, source, &exposure, is_final && settings.antialiasing)?;
    if is_final && settings.shutter > 0.0 {
        exposed = motion_blur(graph, gbuffer, &exposed, settings.shutter)?;
    }
    let display = graph.image("post/display", ImageDesc::flat(Format::R8G8B8A8_UNORM, source.size()))?;
    let has_bloom = is_final && settings.bloom > 0.0;
    let mut bind = Bind::new().define("BLOOM", has_bloom).define("FILMIC", is_final || output.is_absolute());
    let warmth = Vec3::new(settings.warmth_ev, 0.0, -settings.warmth_ev).exp2();
    let grade = Grade {
        color_filter: settings.color_filter * warmth / luminance(warmth),
        bloom_strength: settings.bloom,
        saturation: settings.saturation,
        contrast: settings.contrast,
        night,
        unused: 0.0,
    };
    let is_graded = is_final
        && (grade.color_filter, grade.saturation, grade.contrast)
            != (Vec3::ONE / luminance(Vec3::ONE), 1.0, 1.0);
    bind = bind
        .define("GRADED", is_graded)
        .define("NIGHT", night > 0.0)
        .image("exposure", &exposure.current)
        .push(grade);
    if has_bloom {
        bind = bind.sample("bloom", &bloom(graph, &exposed, 0)?, Sampler::Linear);
    }
    graph
        .compute("post/tonemap", bind.image("source", &exposed).image("display", &display))
        .cover(&display)?;
    Ok(display)
}

/// With no settings, the exposure is 1.
fn meter(
    graph: &mut Graph,
    meters: &Bind,
    source: &Image,
    settings: Option<&Settings>,
    night: f32,
    elapsed_s: f32,
) -> Result<History> {
    let meter = settings.map_or(
        Meter { manual_ev100: (FILM_GREY / METER_CONSTANT).log2(), ..Meter::default() },
        |settings| Meter {
            is_automatic: settings.auto_exposure.into(),
            adaptation: 1.0 - (-elapsed_s / settings.adapt_time_s.max(1e-6)).exp(),
            manual_ev100: settings.ev100,
            compensation_ev: settings.compensation_ev,
            unused: Vec3::ZERO,
            night,
        },
    );
    let exposure =
        graph.history("post/exposure", ImageDesc::flat(Format::R32G32B32A32_SFLOAT, UVec2::ONE))?;
    let bind = meters
        .clone()
        .image("hdr", source)
        .image("previous", &exposure.previous)
        .image("exposure", &exposure.current);
    graph.compute("post/exposure", bind.push(meter)).run(UVec3::ONE)?;
    Ok(exposure)
}

fn antialias(
    graph: &mut Graph,
    gbuffer: &Bind,
    source: &Image,
    exposure: &History,
    blends: bool,
) -> Result<Image> {
    let exposed =
        graph.history("post/exposed", ImageDesc::flat(Format::R16G16B16A16_SFLOAT, source.size()))?;
    let bind = (gbuffer.clone().define("ANTIALIAS", blends))
        .image("source", source)
        .image("exposure", &exposure.current)
        .image("previous_exposure", &exposure.previous)
        .sample("previous", &exposed.previous, Sampler::Linear)
        .image("exposed", &exposed.current);
    graph.compute("post/antialias", bind).cover(source)?;
    Ok(exposed.current)
}

fn motion_blur(graph: &mut Graph, gbuffer: &Bind, source: &Image, open_share: f32) -> Result<Image> {
    let tile = source.size().y.div_ceil(BLUR_TILE_ROWS).next_multiple_of(STREAK_GROUP);
    let tile_count = (source.size() + tile - 1) / tile;
    let blurred = graph.image("post/blurred", source.desc())?;
    let bind = (gbuffer.clone().push(Shutter { open_share, tile: tile as i32, unused: Vec2::ZERO }))
        .image("streaks", &graph.image("post/streaks", source.desc())?)
        .image("tiles", &graph.image("post/streak_tiles", ImageDesc::flat(Format::R32_UINT, tile_count))?);
    graph.compute("post/streaks", bind.clone()).run((tile_count * STREAK_GROUP).extend(1))?;
    graph
        .compute("post/motion_blur", bind.image("source", source).image("blurred", &blurred))
        .cover(&blurred)?;
    Ok(blurred)
}

/// Returns `source` at half the size, with its light spread over this and all wider levels.
fn bloom(graph: &mut Graph, source: &Image, level: u32) -> Result<Image> {
    let halved = graph.image(&format!("post/bloom{level}"), source.desc().halved())?;
    let down = Bind::new().sample("source", source, Sampler::Linear).image("halved", &halved);
    graph.compute("post/bloom_down", down).cover(&halved)?;
    if halved.size().min_element() > BLOOM_LAST_SIDE {
        let wider = bloom(graph, &halved, level + 1)?;
        let up = Bind::new().sample("source", &wider, Sampler::Linear).image("level", &halved);
        graph.compute("post/bloom_up", up).cover(&halved)?;
    }
    Ok(halved)
}
