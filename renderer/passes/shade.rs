//! Deferred shading: direct light with shadows, plus indirect light.

use glam::UVec2;

use super::FrameContext;
use super::ambience::Ambience;
use super::gbuffer::Surfaces;
use super::meters::MeterReport;
use super::mirrors::Mirrors;
use super::movables::ProbeLight;
use super::shadows::{LightTable, ShadowAtlas};
use crate::gi::{self, GBuffer, ScreenInputs, Sky, Volume, VoxelGi};
use crate::gpu::{Format, Glsl, Graph, Image, ImageDesc, PingPong, Sampled, Sampler, bind};
use crate::scene::Shading;
use crate::zone::Zone;
use crate::{GiTier, Output, Result};

const BRDF_TABLE_SIDE: u32 = 32;

/// All that lights a frame's surfaces.
pub struct Illumination<'a> {
    pub shadows: &'a ShadowAtlas,
    pub sky: Sky<'a>,
    pub gi: Option<(&'a VoxelGi, Volume)>,
    /// Only with a bake.
    pub probes: Option<&'a ProbeLight>,
    pub mirrors: Option<&'a Mirrors>,
    pub ambience: Ambience,
    pub previous_hdr: &'a Image,
}

impl<'a> Illumination<'a> {
    fn gi_for(
        &'a self,
        context: &FrameContext<'a>,
        gbuffer: &'a GBuffer,
    ) -> Option<(&'a VoxelGi, ScreenInputs<'a>)> {
        let (&Self { sky, previous_hdr, .. }, &FrameContext { settings, camera, .. }) = (self, context);
        self.gi
            .as_ref()
            .map(|(gi, volume)| (*gi, ScreenInputs { settings, camera, gbuffer, volume, sky, previous_hdr }))
    }
}

pub(super) fn glsl() -> String {
    let colors = Output::LUX_SCALE.map(|(lux, _)| Output::color_of_lux(lux).to_array());
    let colors = colors.map(|[red, green, blue]| format!("vec3({red:?}, {green:?}, {blue:?})")).join(", ");
    let least = Output::LUX_SCALE[0].0;
    format!(
        "const float BRDF_TABLE_SIDE = {BRDF_TABLE_SIDE};\nconst float MIN_LUX = {least:?};\nconst vec3 LUX_COLORS[] = vec3[]({colors});\n"
    )
}

/// This frame's radiance, and the last frame's for cones to take detail from.
pub fn hdr(graph: &mut Graph, size: UVec2) -> Result<PingPong> {
    graph.ping_pong("shade/hdr", ImageDesc::flat(Format::R32G32B32A32_SFLOAT, size))
}

/// Lights the opaque surfaces into `hdr`. Returns that, or another image for an output that is not radiance.
pub fn opaque(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    illumination: &Illumination<'_>,
    lights: &LightTable<'_>,
    surfaces: &Surfaces,
    hdr: &Image,
    report: &MeterReport,
) -> Result<Image> {
    let (_zone, output) = (Zone::new("gi/screen and shade"), context.shot.output);
    let is_radiance = matches!(output, Output::Final | Output::Hdr);
    let inspected = (!is_radiance).then(|| graph.image("shade/inspected", hdr.desc())).transpose()?;
    let targets = Targets {
        hdr,
        inspected: inspected.as_ref().filter(|_| !output.needs_volume()),
        report: context.shot.probe.map(|_| report),
    };
    run(graph, context, illumination, lights, surfaces, targets)?;
    let gi = illumination.gi_for(context, &surfaces.gbuffer).filter(|_| output.needs_volume());
    if let Some(((_, inputs), inspected)) = gi.zip(inspected.as_ref()) {
        gi::inspect(graph, inputs, output, inspected)?;
    }
    Ok(inspected.unwrap_or_else(|| hdr.clone()))
}

/// What shading writes.
pub struct Targets<'a> {
    pub hdr: &'a Image,
    /// For the shot's output, if that is one of shading's ingredients.
    pub inspected: Option<&'a Image>,
    /// For the light at the shot's probe.
    pub report: Option<&'a MeterReport>,
}

/// Gathers indirect light for a G-buffer, culls the lights for it, and shades it.
pub fn run(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    illumination: &Illumination<'_>,
    lights: &LightTable<'_>,
    surfaces: &Surfaces,
    Targets { hdr, inspected, report }: Targets<'_>,
) -> Result<()> {
    let gi = illumination.gi_for(context, &surfaces.gbuffer);
    let indirect = gi.map(|(gi, inputs)| gi.gather(graph, inputs)).transpose()?;
    if let (Some(mirrors), Some((_, inputs)), Some(indirect)) = (illumination.mirrors, gi, &indirect) {
        mirrors.trace(graph, context.scene, inputs, lights, indirect)?;
    }
    let clusters = lights.cull(
        graph,
        context.camera,
        &surfaces.gbuffer,
        illumination.gi.as_ref().map(|(_, volume)| volume),
    )?;
    let brdf_table = (context.scene.shading == Shading::Pbr).then(|| brdf_table(graph)).transpose()?;
    let bindings = bind![
        ..context.camera,
        ..surfaces,
        ..lights,
        ..clusters,
        ..illumination.sky,
        ..illumination.ambience,
        hdr,
        GI_IS_TRACED = indirect.is_some(),
        GI_IS_BAKED = context.settings.tier == GiTier::Baked,
        indirect = indirect.map(|light| light.0),
        brdf_table,
        PBR = brdf_table.is_some(),
        inspected,
        INSPECT = inspected.map(|_| context.shot.output as u32),
        probed_lux = report.map(|report| &report.0),
        PROBED = report.is_some(),
        glsl = Glsl(glsl),
    ];
    graph.compute("shade", bindings).cover(hdr)
}

/// The split-sum table of the specular lobe.
pub(super) fn brdf_table(graph: &mut Graph) -> Result<Sampled> {
    #[derive(Default)]
    struct Table(Option<Image>);
    let make = |graph: &mut Graph| {
        let desc = ImageDesc::flat(Format::R16G16B16A16_SFLOAT, UVec2::splat(BRDF_TABLE_SIDE));
        let table = graph.lasting_image("shade/brdf_table", desc)?;
        graph.compute("brdf_table", bind![table]).cover(&table).map(|()| table)
    };
    graph.with_state(|Table(kept): &mut Table, graph| {
        let table = kept.take().map_or_else(|| make(graph), Ok)?;
        Ok(Sampled(kept.insert(table).clone(), Sampler::Linear))
    })
}
