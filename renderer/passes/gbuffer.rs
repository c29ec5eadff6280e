//! Draws what each pixel shows.

use super::geometry::States;
use super::materials::GpuMaterial;
use super::{Drawables, FrameContext};
use crate::Result;
use crate::gi::GBuffer;
use crate::gpu::{DepthTest, DrawState, Format, Graph, Image, ImageDesc, Push, Target, bind, bind_group};
use crate::zone::Zone;

/// The G-buffer, with the targets that only shading reads. `gbuffer.frag` and `surface.glsl` give their layout.
#[derive(Clone)]
pub struct Surfaces {
    pub gbuffer: GBuffer,
    /// Only if a material needs it.
    fresnel: Option<Image>,
    /// Only for a see-through layer.
    veil: Option<Image>,
    /// Only if a material needs them, and the second only for a layer.
    lobes: Option<Image>,
    bend: Option<Image>,

    has_styles: bool,
}

bind_group!(
    Surfaces,
    |it| ..it.gbuffer,
    fresnel = it.fresnel,
    HAS_FRESNEL = it.fresnel.is_some(),
    veil = it.veil,
    lobes = it.lobes,
    HAS_LOBES = it.lobes.is_some(),
    bend = it.bend,
    HAS_BEND = it.bend.is_some(),
    HAS_STYLES = it.has_styles
);

/// What a see-through layer lies between.
pub struct Peel<'a> {
    pub opaque: &'a Surfaces,
    /// The layer before it, or the opaque surfaces again for the nearest.
    pub last: &'a Surfaces,
}

bind_group!(
    Peel<'_>,
    |it| opaque_depth = it.opaque.gbuffer.depth,
    peeled_depth = it.last.gbuffer.depth,
    PEELS = it.last.gbuffer.layer.is_some()
);

pub fn draw_opaque(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    drawables: &mut Drawables,
) -> Result<Surfaces> {
    let mut zone = Zone::new("wait for a free frame");
    graph.write("camera", &context.camera.buffer, &[(0, &[context.camera.frame][..])])?;
    zone.next("gbuffer");
    draw(graph, context, drawables, None)
}

/// Draws the opaque surfaces, or with `peel` the next layer of the see-through ones.
pub fn draw(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    drawables: &mut Drawables,
    peel: Option<Peel<'_>>,
) -> Result<Surfaces> {
    let layer = peel.as_ref().map(|peel| peel.last.gbuffer.layer.map_or(0, |last| last + 1));
    let surfaces = targets(graph, context, drawables, layer)?;
    let Surfaces { gbuffer, fresnel, veil, lobes, bend, .. } = &surfaces;
    let Drawables { geometry, movables, crowds, materials, .. } = drawables;
    let factors = |material: u32| {
        let GpuMaterial { opaque, see_through, .. } = &materials[material as usize];
        if layer.is_some() { *see_through } else { *opaque }
    };
    let (group, is_baked) = (|material: u32| factors(material).map(|_| material), geometry.is_baked());
    // A pose may mirror what moves, and then only the shader can tell its back.
    let state = |index: u32, is_movable: bool, may_be_mirrored: bool| {
        let (material, factors) = (&materials[index as usize], factors(index).unwrap_or_default());
        let bindings = bind![
            ..context.camera,
            ..material.maps,
            ..peel,
            factors = Push(factors),
            MASKED = material.has_uneven_alpha && factors.alpha_cutoff > 0.0,
            ONE_SIDED = material.is_one_sided && may_be_mirrored,
            STYLED = material.is_cel_shaded,
            HAS_FRESNEL = fresnel.is_some(),
            IS_LAYER = layer.is_some(),
            HAS_LOBES = lobes.is_some(),
            HAS_BEND = bend.is_some(),
            MOVABLE = is_movable,
            BAKED = is_baked,
        ];
        DrawState { bindings, culls_backs: material.is_one_sided && !may_be_mirrored }
    };

    let mut colors = Vec::from_iter(
        [&gbuffer.surfaces, &gbuffer.glow].into_iter().chain(fresnel).chain(veil).chain(lobes).chain(bend),
    );
    let depth = Some((&gbuffer.depth, DepthTest::Plain));
    let still = Target { shader: "gbuffer", colors: &colors, depth };
    let (visible, states) =
        (context.visible, States { group: &group, state: &|group, _| state(group, false, false) });
    geometry.draw_view(graph, still, visible.view, layer.is_some(), states)?;
    // What moves comes last, so that nothing else has to write that it stands still.
    let Some(motion) = &gbuffer.motion else { return Ok(surfaces) };
    graph.clear("gbuffer", motion)?;
    colors.push(motion);
    let moving = Target { shader: "gbuffer", colors: &colors, depth };
    if !movables.bounds().is_empty() {
        let (mut pass, objects) = (graph.raster(moving), movables.find(|bounds| visible.may_hold(bounds)));
        movables.draw(&mut pass, &objects, group, |group| state(group, true, true))?;
        pass.finish(false)?;
    }
    if let Some(batch) = crowds.in_view(graph)? {
        let mut pass = graph.raster(moving).label("crowds/gbuffer");
        crowds.draw(&mut pass, &batch, group, |group, is_mirrored| state(group, true, is_mirrored))?;
        pass.finish(false)?;
    }
    Ok(surfaces)
}

fn targets(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    drawables: &Drawables,
    layer: Option<u32>,
) -> Result<Surfaces> {
    let folder = if layer.is_some() { "transparency" } else { "gbuffer" };
    let mut image = |name: &str, format| {
        graph.image(&format!("{folder}/{name}"), ImageDesc::flat(format, context.shot.size))
    };
    let has_motion = !drawables.movables.bounds().is_empty() || !drawables.crowds.is_empty();
    let has_fresnel = drawables.materials.iter().any(|material| material.needs_fresnel);
    let is_odd = layer.is_some_and(|layer| layer % 2 == 1);
    Ok(Surfaces {
        gbuffer: GBuffer {
            depth: image(if is_odd { "odd_depth" } else { "depth" }, Format::D32_SFLOAT)?,
            surfaces: image("surfaces", Format::R32G32B32A32_UINT)?,
            glow: image("glow", Format::R32G32_UINT)?,
            motion: has_motion.then(|| image("motion", Format::R16G16B16A16_SFLOAT)).transpose()?,
            is_glossy: drawables.is_glossy,
            layer,
        },
        fresnel: has_fresnel.then(|| image("fresnel", Format::R8G8B8A8_UNORM)).transpose()?,
        veil: layer.map(|_| image("veil", Format::R16G16B16A16_SFLOAT)).transpose()?,
        lobes: drawables
            .materials
            .iter()
            .any(|it| it.has_lobes)
            .then(|| image("lobes", Format::R32G32B32A32_UINT))
            .transpose()?,
        bend: (layer.is_some() && drawables.materials.iter().any(|it| it.bends_view))
            .then(|| image("bend", Format::R16G16B16A16_SFLOAT))
            .transpose()?,
        has_styles: drawables.materials.iter().any(|material| material.is_cel_shaded),
    })
}
