//! See-through surfaces, peeled off one layer at a time from the front.
//!
//! Each layer is a G-buffer that is lit like the opaque one, so surfaces are in order in every pixel
//! and all shading stays in compute.

use glam::UVec2;

use super::gbuffer::{self, Peel, Surfaces};
use super::shade::{self, Illumination, Targets};
use super::{Drawables, FrameContext};
use crate::Result;
use crate::gpu::{Buffer, Format, Graph, Image, ImageDesc, Push, Readback, bind};
use crate::zone::Zone;

/// An older report is from before the see-through surfaces last left the view.
const MAX_REPORT_AGE_FRAMES: u64 = 4;

/// Finds out how many layers have something in them.
#[derive(Default)]
struct LayerCount {
    /// Each with the frame that it is from.
    reports: Readback<u64>,
    /// Where pixels count them. A readback buffer is across the bus from a graphics card.
    counter: Option<Buffer>,
}

/// Returns the `opaque` radiance with all layers over it.
pub fn draw(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    illumination: &Illumination<'_>,
    drawables: &mut Drawables,
    surfaces: &Surfaces,
    opaque: Image,
) -> Result<Image> {
    let (_zone, mut visible) = (Zone::new("transparency"), context.visible.clone());
    let is_see_through = |material: u32| drawables.materials[material as usize].see_through.is_some();
    visible.chunks.retain(|&chunk| drawables.geometry.is_see_through(chunk));
    let objects = drawables.movables.find(|bounds| visible.may_see(bounds));
    if visible.chunks.is_empty()
        && !objects.into_iter().any(|object| drawables.movables.has_material(object, is_see_through))
        && !drawables.crowds.shows_material(is_see_through)
    {
        return Ok(opaque);
    }
    let (count, layers_seen) =
        graph.with_state(|it: &mut LayerCount, graph| it.begin(graph, context.settings.layers))?;
    let blended = graph.image("transparency/hdr", opaque.desc())?;
    let radiance = graph.image("transparency/radiance", opaque.desc())?;
    let passed =
        graph.image("transparency/passed", ImageDesc::flat(Format::R16G16B16A16_SFLOAT, opaque.size()))?;
    let mut layer = surfaces.clone();
    for index in 0..count {
        layer = gbuffer::draw(
            graph,
            context,
            drawables,
            &visible,
            Some(Peel { opaque: surfaces, last: &layer }),
        )?;
        let (lights, targets) = (
            illumination.shadows.lights(drawables),
            Targets { hdr: &radiance, inspected: None, report: None },
        );
        shade::run(graph, context, illumination, &lights, &layer, targets)?;
        // Each layer goes behind those before it, and the last adds the opaque picture too.
        let bindings = bind![
            ..context.camera,
            ..layer,
            ..illumination.ambience,
            radiance,
            opaque,
            blended,
            passed,
            layers_seen,
            place = Push(UVec2::new(index, count)),
        ];
        graph.compute("transparency/blend", bindings).cover(&blended)?;
    }
    graph.with_state(|it: &mut LayerCount, graph| it.end(graph, &layers_seen))?;
    Ok(blended)
}

impl LayerCount {
    /// One more layer than was needed a few frames ago, or `max` when that is not known; and the cleared counter.
    fn begin(&mut self, graph: &mut Graph, max: u32) -> Result<(u32, Buffer)> {
        let latest = self.reports.receive::<u32>(graph)?.pop();
        let recent = latest.filter(|(frame, _)| frame + MAX_REPORT_AGE_FRAMES >= graph.frame());
        let counter =
            self.counter.take().map_or_else(|| graph.empty_buffer("transparency/counter", 16), Ok)?;
        graph.write("transparency/blend", &counter, &[(0, &[0_u32; 4][..])])?;
        Ok((recent.map_or(max, |(_, seen)| max.min(seen[0] + 1)), self.counter.insert(counter).clone()))
    }

    fn end(&mut self, graph: &mut Graph, counter: &Buffer) -> Result<()> {
        let report = self.reports.open(graph, "transparency/layers", 16)?;
        graph.copy_buffer("transparency/blend", counter, &report)?;
        self.reports.send(graph, graph.frame())
    }
}
