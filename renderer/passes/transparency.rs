//! See-through surfaces, and the other side of cloth, peeled off one layer at a time from the front.
//!
//! Each layer is a G-buffer that is lit like the opaque one, so surfaces are in order in every pixel
//! and all shading stays in compute. That work covers only the part of the screen that such surfaces may be in.

use glam::Vec2;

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
    /// Each with the frame that it is from, and how many layers that had.
    reports: Readback<(u64, u32)>,
    /// Where pixels count them. A readback buffer is across the bus from a graphics card.
    counter: Option<Buffer>,
}

/// A picture with any see-through surfaces in it.
pub struct Blended {
    pub radiance: Image,
    /// If there are any: the picture without them, and what they do to it, as `veil.glsl` has it.
    pub behind: Option<(Image, Image)>,
}

/// Puts all layers over the `opaque` radiance.
pub fn draw(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    illumination: &Illumination<'_>,
    drawables: &mut Drawables,
    surfaces: &Surfaces,
    opaque: Image,
) -> Result<Blended> {
    let _zone = Zone::new("transparency");
    let Some(corners) = covered(context, drawables, graph.is_rehearsing()) else {
        return Ok(Blended { radiance: opaque, behind: None });
    };
    let max = context.settings.layers;
    let (count, layers_seen) = graph.with_state(|it: &mut LayerCount, graph| it.begin(graph, max))?;
    // The first layer, any later one, and one that is only counted.
    let count = if graph.is_rehearsing() { 2 } else { count };
    let blended = graph.image("transparency/hdr", opaque.desc())?;
    let radiance = graph.image("transparency/radiance", opaque.desc())?;
    let veils =
        graph.image("transparency/veils", ImageDesc::flat(Format::R32G32B32A32_UINT, opaque.size()))?;
    graph.copy("transparency/blend", &opaque, &blended)?;
    graph.clear("transparency/blend", &veils)?;
    graph.within(corners, |graph| {
        let mut layer = surfaces.clone();
        // One more is drawn only to be counted.
        for index in 0..max.min(count + 1) {
            layer = gbuffer::draw(graph, context, drawables, Some(Peel { opaque: surfaces, last: &layer }))?;
            if index == count {
                let bindings = bind![depth = layer.gbuffer.depth, layers_seen, layer = Push(index)];
                graph.compute("transparency/count", bindings).cover(&blended)?;
            } else {
                let (lights, targets) = (
                    illumination.shadows.lights(),
                    Targets { hdr: &radiance, inspected: None, report: None },
                );
                shade::run(graph, context, illumination, &lights, &layer, targets)?;
                let place = Push(glam::UVec2::new(index, count));
                let bindings = bind![
                    ..context.camera,
                    ..layer,
                    ..illumination.ambience,
                    radiance,
                    opaque,
                    blended,
                    veils,
                    layers_seen,
                    place
                ];
                graph.compute("transparency/blend", bindings).cover(&blended)?;
            }
        }
        Result::Ok(())
    })?;
    graph.with_state(|it: &mut LayerCount, graph| it.end(graph, &layers_seen, count))?;
    Ok(Blended { radiance: blended, behind: Some((opaque, veils)) })
}

/// The corners of the part of the screen that see-through surfaces may be in, from 0 to 1.
fn covered(context: &FrameContext<'_>, drawables: &Drawables, is_rehearsal: bool) -> Option<[Vec2; 2]> {
    let Drawables { geometry, movables, crowds, materials, .. } = drawables;
    let is_see_through = |material: u32| materials[material as usize].see_through.is_some();
    if crowds.shows_material(is_see_through)
        || is_rehearsal && (0..materials.len() as u32).any(is_see_through)
    {
        return Some([Vec2::ZERO, Vec2::ONE]);
    }
    let visible = context.visible;
    let objects = movables
        .find(|bounds| visible.may_hold(bounds))
        .into_iter()
        .filter(|&object| movables.has_material(object, is_see_through));
    let seen = objects.map(|object| visible.seen(&movables.bounds()[object as usize]));
    let seen = seen.fold(geometry.see_through_on_screen(visible), |all, one| all.union(&one));
    let [low, high] = [seen.min, seen.max]
        .map(|corner| (corner.truncate() / context.shot.size.as_vec2()).clamp(Vec2::ZERO, Vec2::ONE));
    low.cmplt(high).all().then_some([low, high])
}

impl LayerCount {
    /// As many layers as were needed a few frames ago, or `max` if that is not known; and the cleared counter.
    fn begin(&mut self, graph: &mut Graph, max: u32) -> Result<(u32, Buffer)> {
        let latest = self.reports.receive::<u32>(graph)?.pop();
        let recent = latest.filter(|((frame, drawn), seen)| {
            frame + MAX_REPORT_AGE_FRAMES >= graph.frame() && seen[0] <= *drawn
        });
        let counter =
            self.counter.take().map_or_else(|| graph.empty_buffer("transparency/counter", 16), Ok)?;
        graph.write("transparency/blend", &counter, &[(0, &[0_u32; 4][..])])?;
        Ok((recent.map_or(max, |(_, seen)| seen[0].clamp(1, max)), self.counter.insert(counter).clone()))
    }

    fn end(&mut self, graph: &mut Graph, counter: &Buffer, drawn: u32) -> Result<()> {
        let report = self.reports.open(graph, "transparency/layers", 16)?;
        graph.copy_buffer("transparency/blend", counter, &report)?;
        self.reports.send(graph, (graph.frame(), drawn))
    }
}
