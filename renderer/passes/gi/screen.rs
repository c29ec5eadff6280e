//! Stage 4: cones from the screen at reduced resolution, their filters, and upsampling.

use glam::UVec2;

use crate::Result;
use crate::gpu::{Bind, Format, Graph, Image, ImageDesc};

/// The gaps of the à-trous rounds in texels, for a mean of the usual number of cones.
pub const DIFFUSE_STRIDES: &[f32] = &[1.0, 2.0, 4.0];
pub const WIDE_STRIDES: &[f32] = &[1.0];
pub const GLOSSY_STRIDES: &[f32] = &[1.0, 2.0];

/// The traced pixels of a frame.
#[derive(Clone, Copy)]
pub struct Grid(ImageDesc);

impl Grid {
    pub fn new(size: UVec2, block: u32) -> Self {
        Self(ImageDesc::flat(Format::R32G32B32A32_UINT, (size + block - 1) / block))
    }

    /// An image for the cones and steps of each traced pixel.
    pub fn cost(self, graph: &mut Graph) -> Result<Image> {
        graph.image("gi/cost", ImageDesc { format: Format::R32_UINT, ..self.0 })
    }

    /// Runs a tracer that averages its cones over frames. Returns its taps.
    pub fn trace_with_history(self, graph: &mut Graph, tracer: &'static str, inputs: &Bind) -> Result<Image> {
        let taps = graph.history(&format!("{tracer}/taps"), self.0)?;
        let means = graph.history(&format!("{tracer}/means"), self.0)?;
        let bind = (inputs.clone())
            .image("previous_taps", &taps.previous)
            .image("previous_means", &means.previous)
            .image("taps", &taps.current)
            .image("means", &means.current);
        graph.compute(tracer, bind).cover(&taps.current)?;
        Ok(taps.current)
    }

    pub fn trace_once(self, graph: &mut Graph, tracer: &'static str, inputs: &Bind) -> Result<Image> {
        let taps = graph.image(&format!("{tracer}/taps"), self.0)?;
        graph.compute(tracer, inputs.clone().image("taps", &taps)).cover(&taps)?;
        Ok(taps)
    }

    /// The result is named `name`, and rounds before it take turns with a shared scratch image.
    pub fn filter(
        self,
        graph: &mut Graph,
        name: &str,
        inputs: &Bind,
        mut source: Image,
        strides: &[f32],
    ) -> Result<Image> {
        for (round, &stride) in strides.iter().enumerate() {
            let filtered =
                graph.image(if (strides.len() - round) % 2 == 1 { name } else { "gi/scratch" }, self.0)?;
            let bind = inputs.clone().image("source", &source).image("filtered", &filtered).push(stride);
            graph.compute("gi/filter", bind).cover(&filtered)?;
            source = filtered;
        }
        Ok(source)
    }
}

/// Returns each pixel's diffuse and glossy light.
pub fn upsample(
    graph: &mut Graph,
    inputs: &Bind,
    size: UVec2,
    diffuse: &Image,
    glossy: Option<&Image>,
) -> Result<Image> {
    let indirect = graph.image("gi/indirect", ImageDesc::flat(Format::R32G32_UINT, size))?;
    let bind = (inputs.clone().define("GLOSSY", glossy.is_some()))
        .image("taps", diffuse)
        .image("glossy_taps", glossy.unwrap_or(diffuse))
        .image("indirect", &indirect);
    graph.compute("gi/upsample", bind).cover(&indirect)?;
    Ok(indirect)
}
