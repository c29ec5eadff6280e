//! Deferred shading: direct light with shadows, plus indirect light.

use glam::UVec2;

use crate::gpu::{Bind, Format, Graph, History, Image, ImageDesc, Sampler};
use crate::scene::Shading;
use crate::{Output, Result};

/// Where shading takes indirect light from.
pub enum Indirect {
    None,
    /// The G-buffer's baked light.
    Baked,
    Traced(Image),
}

pub fn glsl() -> String {
    let colors = Output::LUX_SCALE.map(|(lux, _)| Output::color_of_lux(lux).to_array());
    let colors = colors.map(|[red, green, blue]| format!("vec3({red:?}, {green:?}, {blue:?})")).join(", ");
    let least = Output::LUX_SCALE[0].0;
    format!(
        "#define INDIRECT_BAKED 1\n#define INDIRECT_TRACED 2\n\
         const float MIN_LUX = {least:?};\nconst vec3 LUX_COLORS[] = vec3[]({colors});\n"
    )
}

/// This frame's radiance, and the last frame's for cones to take detail from.
pub fn hdr(graph: &mut Graph, size: UVec2) -> Result<History> {
    graph.history("shade/hdr", ImageDesc::flat(Format::R32G32B32A32_SFLOAT, size))
}

/// An image for any output but `final` and `hdr`.
pub fn inspected(graph: &mut Graph, size: UVec2) -> Result<Image> {
    graph.image("shade/inspected", ImageDesc::flat(Format::R32G32B32A32_SFLOAT, size))
}

pub struct Shade {
    materials: Bind,
}

impl Shade {
    pub fn new(graph: &mut Graph, shading: Shading) -> Result<Self> {
        let table = graph.lasting_image(
            "shade/brdf_table",
            ImageDesc::flat(Format::R16G16B16A16_SFLOAT, UVec2::splat(32)),
        )?;
        if shading == Shading::Pbr {
            graph.compute("brdf_table", Bind::new().image("table", &table)).cover(&table)?;
        }
        Ok(Self {
            materials: Bind::new()
                .sample("brdf_table", &table, Sampler::Linear)
                .define("PBR", shading == Shading::Pbr),
        })
    }

    /// Fills `hdr`. Returns it, or another image if `output` is one of shading's ingredients.
    pub fn run(
        &self,
        graph: &mut Graph,
        inputs: Bind,
        indirect: Indirect,
        hdr: &Image,
        output: Output,
    ) -> Result<Image> {
        let mut bind = match indirect {
            Indirect::None => inputs.define("INDIRECT", 0_u32),
            Indirect::Baked => inputs.define("INDIRECT", 1_u32),
            Indirect::Traced(image) => inputs.define("INDIRECT", 2_u32).image("indirect", &image),
        };
        let mut shown = hdr.clone();
        if !matches!(output, Output::Final | Output::Hdr) && !output.needs_volume() {
            shown = inspected(graph, hdr.size())?;
            bind = bind.define("INSPECT", output as u32).image("inspected", &shown);
        }
        graph.compute("shade", bind.with(&self.materials).image("hdr", hdr)).cover(hdr)?;
        Ok(shown)
    }
}
