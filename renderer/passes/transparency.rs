//! See-through surfaces, peeled off one layer at a time from the front.
//!
//! Each layer is a G-buffer that is lit like the opaque one, so surfaces are in order in every pixel
//! and all shading stays in compute.

use glam::UVec2;

use crate::Result;
use crate::gpu::{Bind, Buffer, Format, Graph, Image, ImageDesc, Readback};

/// An older report is from before the see-through surfaces last left the view.
const OLDEST_REPORT_FRAMES: u64 = 4;

#[derive(Default)]
pub struct Transparency {
    /// How many layers had something in them, with the frame that says so.
    reports: Readback<u64>,
    /// Where pixels count them. The readback is across the bus from a graphics card.
    counter: Option<Buffer>,
}

/// The layers of one frame, as far as they are blended.
pub struct Stack {
    pub count: u32,
    bind: Bind,
    hdr: Image,
    counter: Buffer,
}

impl Transparency {
    /// Has one more layer than was needed a few frames ago, and `most` when that is not known.
    pub fn begin(&mut self, graph: &mut Graph, opaque: &Image, most: u32) -> Result<Stack> {
        let latest = self.reports.receive::<u32>(graph)?.pop();
        let recent = latest.filter(|(frame, _)| frame + OLDEST_REPORT_FRAMES >= graph.frame());
        let seen = recent.map_or(most, |(_, seen)| seen[0]);
        let counter =
            self.counter.take().map_or_else(|| graph.empty_buffer("transparency/counter", 16), Ok)?;
        self.counter = Some(counter.clone());
        graph.write("transparency/blend", &counter, &[(0, &[0_u32; 4][..])])?;
        let hdr = graph.image("transparency/hdr", opaque.desc())?;
        let passed =
            graph.image("transparency/passed", ImageDesc::flat(Format::R16G16B16A16_SFLOAT, hdr.size()))?;
        let bind = Bind::new().image("opaque", opaque).image("blended", &hdr).image("passed", &passed);
        Ok(Stack { count: (seen + 1).min(most), bind: bind.buffer("layers_seen", &counter), hdr, counter })
    }

    /// Returns the radiance with all layers over it.
    pub fn end(&mut self, graph: &mut Graph, stack: Stack) -> Result<Image> {
        let report = self.reports.open(graph, "transparency/layers", 16)?;
        graph.copy_buffer("transparency/blend", &stack.counter, &report)?;
        self.reports.send(graph, graph.frame())?;
        Ok(stack.hdr)
    }
}

impl Stack {
    /// An image to shade a layer into.
    pub fn radiance(&self, graph: &mut Graph) -> Result<Image> {
        graph.image("transparency/radiance", self.hdr.desc())
    }

    /// Adds a shaded layer behind those before it. The last adds the opaque picture too.
    pub fn blend(&self, graph: &mut Graph, layer: u32, surfaces: &Bind, radiance: &Image) -> Result<()> {
        let bind = surfaces.clone().with(&self.bind).image("radiance", radiance);
        graph.compute("transparency/blend", bind.push(UVec2::new(layer, self.count))).cover(&self.hdr)
    }
}
