//! Has the pipelines compiled ahead for all that is not in view yet.

use super::gbuffer::{self, Surfaces};
use super::shade::Illumination;
use super::{Drawables, FrameContext, decals, particles, transparency};
use crate::Output;
use crate::gpu::{Graph, Image};

/// It does something only in a scene's first frame, and draws nothing.
pub fn run(
    graph: &mut Graph,
    context: &FrameContext<'_>,
    illumination: &Illumination<'_>,
    drawables: &mut Drawables,
    surfaces: &Surfaces,
    hdr: &Image,
) {
    graph.rehearse(|graph| {
        let context = &FrameContext { visible: &context.visible.holding_all(), ..*context };
        gbuffer::draw(graph, context, drawables, None)?;
        illumination.shadows.rehearse(graph, drawables)?;
        decals::paint(graph, context, surfaces)?;
        if matches!(context.shot.output, Output::Final | Output::Hdr) {
            let blended = transparency::draw(graph, context, illumination, drawables, surfaces, hdr.clone())?;
            particles::draw(graph, context, illumination, surfaces, blended)?;
            let unveiled = transparency::Blended { radiance: hdr.clone(), behind: None };
            particles::draw(graph, context, illumination, surfaces, unveiled)?;
        }
        Ok(())
    });
}
