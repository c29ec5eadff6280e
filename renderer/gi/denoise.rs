//! The à-trous filter over traced pixels, and the bilateral upsampling to all.

use super::screen::{GLOSSY_LIST, Grid, Lists};
use super::{IndirectLight, ScreenInputs};
use crate::Result;
use crate::gpu::{Format, Graph, Image, ImageDesc, Push, bind};

/// The first round also measures the noise, which sets the width of the others.
pub fn filter_diffuse(
    graph: &mut Graph,
    inputs: ScreenInputs<'_>,
    grid: Grid,
    taps: &Image,
    rounds: u32,
) -> Result<Image> {
    let ScreenInputs { camera, gbuffer, .. } = inputs;
    (0..rounds).try_fold(taps.clone(), |source, round| {
        let filtered = grid.taps(graph, if (rounds - round) % 2 == 1 { "diffuse" } else { "scratch" })?;
        let stage = Push(round as f32 / (rounds - 1).max(1) as f32);
        let bindings = bind![
            ..camera,
            ..gbuffer,
            ..grid,
            source,
            filtered,
            stage,
            LISTED = false,
            MEASURES = round == 0
        ];
        graph.compute("gi/filter", bindings).cover(&filtered).map(|()| filtered)
    })
}

/// Filters the taps of the glossy list in two rounds, there and back.
pub fn filter_glossy(
    graph: &mut Graph,
    inputs: ScreenInputs<'_>,
    grid: Grid,
    lists: &Lists,
    taps: Image,
) -> Result<Image> {
    let (ScreenInputs { camera, gbuffer, .. }, scratch) = (inputs, grid.taps(graph, "glossy_scratch")?);
    graph.clear("gi/reflect", &scratch)?;
    for (source, filtered, stage) in [(&taps, &scratch, Push(0.0_f32)), (&scratch, &taps, Push(1.0))] {
        let bindings = bind![
            ..camera,
            ..gbuffer,
            ..grid,
            ..lists,
            source,
            filtered,
            stage,
            LISTED = true,
            MEASURES = false
        ];
        graph.compute("gi/filter", bindings).run_indirect(&lists.counts, GLOSSY_LIST)?;
    }
    Ok(taps)
}

/// It also fades to the bake at the volume's rim.
pub fn upsample(
    graph: &mut Graph,
    inputs: ScreenInputs<'_>,
    grid: Grid,
    taps: &Image,
    glossy_taps: Option<&Image>,
) -> Result<IndirectLight> {
    let ScreenInputs { camera, gbuffer, volume, sky, .. } = inputs;
    let name = if gbuffer.layer.is_some() { "gi/layer/indirect" } else { "gi/indirect" };
    let indirect = graph.image(name, ImageDesc::flat(Format::R32G32_UINT, gbuffer.size()))?;
    let bindings = bind![
        ..camera,
        ..gbuffer,
        ..volume,
        ..sky,
        ..grid,
        taps,
        glossy_taps,
        indirect,
        GLOSSY = glossy_taps.is_some()
    ];
    graph.compute("gi/upsample", bindings).cover(taps)?;
    Ok(IndirectLight(indirect))
}
