//! From radiance to a picture: exposure, anti-aliasing, motion blur, bloom and tone mapping.

use glam::{UVec2, UVec3, Vec2, Vec3};

use super::FrameContext;
use super::meters::MeterReport;
use crate::color::{FILM_CONTRAST, FILM_CROSSTALK, FILM_GREY, METERED_FROM, METERED_TO, luminance};
use crate::gi::GBuffer;
use crate::gpu::{Format, Glsl, Graph, Image, ImageDesc, PingPong, Push, Sampled, Sampler};
use crate::gpu::{bind, shader_declarations, shader_struct};
use crate::zone::Zone;
use crate::{Output, Result, Settings};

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

shader_declarations! {
    const STREAK_GROUP, FILM_GREY, FILM_CONTRAST, FILM_CROSSTALK, METERED_FROM, METERED_TO, METER_CONSTANT, DUSK_CD_M2;
    struct Meter, Grade, Shutter;
}

/// Makes an sRGB picture of `source`, which holds the shot's output. Only `final` gets anti-aliasing, motion blur,
/// bloom and grading. `unsteady` is the share of each pixel that moves with no motion vector.
pub fn develop(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    gbuffer: &GBuffer,
    source: &Image,
    unsteady: Option<&Image>,
    report: &MeterReport,
) -> Result<Image> {
    let (_zone, FrameContext { scene, settings, shot, .. }) = (Zone::new("post"), context);
    let is_final = shot.output == Output::Final;
    // Only a day vouches for a scene's units. Many models are lit by lamps of 1 cd, and are no nights.
    let night = if is_final { settings.night.unwrap_or(scene.day.is_some().into()) } else { 0.0 };
    let meter = match shot.output.is_absolute() || is_final {
        true => Meter::new(settings, night, shot.elapsed_s),
        false => Meter { manual_ev100: (FILM_GREY / METER_CONSTANT).log2(), ..Meter::default() },
    };
    let exposure = measure_exposure(graph, source, meter, report)?;
    let mut exposed = antialias(graph, context, gbuffer, source, unsteady, &exposure)?;
    if is_final && settings.shutter > 0.0 {
        exposed = motion_blur(graph, context, gbuffer, &exposed)?;
    }
    let bloom = (is_final && settings.bloom > 0.0).then(|| bloom(graph, &exposed, 0)).transpose()?;
    let grade = Grade::new(settings, night);
    let is_graded = is_final
        && (grade.color_filter, grade.saturation, grade.contrast)
            != (Vec3::ONE / luminance(Vec3::ONE), 1.0, 1.0);
    let display = graph.image("post/display", ImageDesc::flat(Format::R8G8B8A8_UNORM, source.size()))?;
    let bindings = bind![
        source = exposed,
        display,
        glsl = Glsl(glsl),
        FILMIC = is_final || shot.output.is_absolute(),
        grade = (is_graded || bloom.is_some() || night > 0.0).then_some(Push(grade)),
        GRADED = is_graded,
        bloom,
        BLOOM = bloom.is_some(),
        exposure = (night > 0.0).then_some(&exposure.current),
        NIGHT = night > 0.0,
    ];
    graph.compute("post/tonemap", bindings).cover(&display)?;
    Ok(display)
}

impl Meter {
    fn new(settings: &Settings, night: f32, elapsed_s: f32) -> Self {
        Self {
            is_automatic: settings.auto_exposure.into(),
            adaptation: 1.0 - (-elapsed_s / settings.adapt_time_s.max(1e-6)).exp(),
            manual_ev100: settings.ev100,
            compensation_ev: settings.compensation_ev,
            unused: Vec3::ZERO,
            night,
        }
    }
}

impl Grade {
    fn new(settings: &Settings, night: f32) -> Self {
        let warmth = Vec3::new(settings.warmth_ev, 0.0, -settings.warmth_ev).exp2();
        Self {
            color_filter: settings.color_filter * warmth / luminance(warmth),
            bloom_strength: settings.bloom,
            saturation: settings.saturation,
            contrast: settings.contrast,
            night,
            unused: 0.0,
        }
    }
}

fn measure_exposure(graph: &mut Graph, hdr: &Image, meter: Meter, report: &MeterReport) -> Result<PingPong> {
    let exposure =
        graph.ping_pong("post/exposure", ImageDesc::flat(Format::R32G32B32A32_SFLOAT, UVec2::ONE))?;
    let bindings = bind![
        hdr,
        previous = exposure.previous,
        exposure = exposure.current,
        probed_lux = report.0,
        meter = Push(meter),
        glsl = Glsl(glsl)
    ];
    graph.compute("post/exposure", bindings).run(UVec3::ONE)?;
    Ok(exposure)
}

/// Exposes `source`, and for the `final` output blends it with the frames before.
fn antialias(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    gbuffer: &GBuffer,
    source: &Image,
    unsteady: Option<&Image>,
    exposure: &PingPong,
) -> Result<Image> {
    let blends = context.shot.output == Output::Final && context.settings.antialiasing;
    let exposed =
        graph.ping_pong("post/exposed", ImageDesc::flat(Format::R16G16B16A16_SFLOAT, source.size()))?;
    let bindings = |unsteady: Option<&Image>| {
        bind![
            ..context.camera,
            ..gbuffer,
            source,
            exposure = exposure.current,
            exposed = exposed.current,
            ANTIALIAS = blends,
            previous = blends.then_some(Sampled(exposed.previous.clone(), Sampler::Linear)),
            previous_exposure = blends.then_some(&exposure.previous),
            unsteady = unsteady.filter(|_| blends),
            HAS_UNSTEADY = unsteady.is_some(),
        ]
    };
    if context.camera.frame.has_history == 0 && !context.scene.dressing.particles.is_empty() {
        // Particles come and go. With no size, this only has the other pipeline compiled.
        graph.compute("post/antialias", bindings(unsteady.xor(Some(source)))).run(glam::UVec3::ZERO)?;
    }
    graph.compute("post/antialias", bindings(unsteady)).cover(source)?;
    Ok(exposed.current)
}

fn motion_blur(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    gbuffer: &GBuffer,
    source: &Image,
) -> Result<Image> {
    let tile = source.size().y.div_ceil(BLUR_TILE_ROWS).next_multiple_of(STREAK_GROUP);
    let (tile_count, camera, glsl) = ((source.size() + tile - 1) / tile, context.camera, Glsl(glsl));
    let shutter =
        Push(Shutter { open_share: context.settings.shutter, tile: tile as i32, unused: Vec2::ZERO });
    let streaks = graph.image("post/streaks", source.desc())?;
    let tiles = graph.image("post/streak_tiles", ImageDesc::flat(Format::R32_UINT, tile_count))?;
    let blurred = graph.image("post/blurred", source.desc())?;
    graph
        .compute("post/streaks", bind![..camera, ..gbuffer, streaks, tiles, shutter, glsl])
        .run((tile_count * STREAK_GROUP).extend(1))?;
    graph
        .compute("post/motion_blur", bind![..camera, source, streaks, tiles, blurred, shutter, glsl])
        .cover(&blurred)?;
    Ok(blurred)
}

/// Returns `source` at half the size, with its light spread over this and all wider levels.
fn bloom(graph: &mut Graph, source: &Image, level: u32) -> Result<Sampled> {
    let halved = graph.image(&format!("post/bloom{level}"), source.desc().halved())?;
    graph
        .compute("post/bloom_down", bind![source = Sampled(source.clone(), Sampler::Linear), halved])
        .cover(&halved)?;
    if halved.size().min_element() > BLOOM_LAST_SIDE {
        let source = bloom(graph, &halved, level + 1)?;
        graph.compute("post/bloom_up", bind![source, level = halved]).cover(&halved)?;
    }
    Ok(Sampled(halved, Sampler::Linear))
}
