//! RenderScene 4: cones from the screen at reduced resolution, their filters, and upsampling.

use glam::{UVec2, UVec4};

use super::wide::DenseVolume;
use crate::gpu::{Bind, Buffer, Format, Graph, Image, ImageDesc};
use crate::{Result, Settings};

/// The lists of `list.glsl`.
pub const DIFFUSE_LIST: u32 = 0;
pub const FRESH_LIST: u32 = 1;
pub const GLOSSY_LIST: u32 = 2;
pub const LIST_COUNT: u32 = 3;
/// A list is dispatched in rows of this many texels, since one row of groups cannot hold a large picture.
pub const LIST_ROW: u32 = 1024;
const EMPTY_LIST: UVec4 = UVec4::new(LIST_ROW / 64, 0, 1, 0);

/// A tap has two bits for each coordinate of its pixel.
const LARGEST_BLOCK: u32 = 4;
/// Rounds of the à-trous filter. Wide cones have a pattern to remove, but no noise.
const DIFFUSE_ROUNDS: u32 = 4;
const WIDE_ROUNDS: u32 = 1;

/// The surfaces that light is gathered for: the opaque ones, or a see-through layer of them.
#[derive(Clone, Copy)]
pub struct Canvas {
    pub size: UVec2,
    pub layer: Option<u32>,
}

impl Canvas {
    /// Layers are faint and smooth, so they get by with fewer traced pixels.
    fn block(self, settings: &Settings) -> u32 {
        if self.layer.is_some() {
            (2 * settings.pixel_block).min(LARGEST_BLOCK)
        } else {
            settings.pixel_block
        }
    }

    fn grid(self, settings: &Settings) -> ImageDesc {
        ImageDesc::flat(Format::R32G32B32A32_UINT, self.size.map(|side| side.div_ceil(self.block(settings))))
    }

    fn name(self, image: &str) -> String {
        self.layer.map_or_else(|| format!("gi/{image}"), |layer| format!("gi/layer{layer}/{image}"))
    }

    /// An image for the cones and steps of each traced pixel.
    pub fn cost(self, graph: &mut Graph, settings: &Settings) -> Result<Image> {
        graph.image(&self.name("cost"), ImageDesc { format: Format::R32_UINT, ..self.grid(settings) })
    }
}

pub struct Screen {
    lists: Buffer,
}

impl Screen {
    pub fn new(graph: &mut Graph) -> Result<Self> {
        Ok(Self { lists: graph.empty_buffer("gi/lists", u64::from(LIST_COUNT) * size_of::<UVec4>() as u64)? })
    }

    /// Returns each pixel's diffuse and glossy light. With `dense`, the diffuse cones are wide ones.
    pub fn gather(
        &self,
        graph: &mut Graph,
        settings: &Settings,
        inputs: &Bind,
        canvas: Canvas,
        dense: Option<&DenseVolume>,
        is_glossy: bool,
    ) -> Result<Image> {
        let (grid, is_layer) = (canvas.grid(settings), canvas.layer.is_some());
        let inputs = (inputs.clone().image("cost", &canvas.cost(graph, settings)?))
            .define("GLOSSY", is_glossy)
            .define("BLOCK", canvas.block(settings))
            .define("IS_LAYER", is_layer);
        let (inputs, taps) = self.reproject(graph, inputs, (canvas, grid), is_glossy)?;
        let rounds = match dense {
            Some(dense) => {
                graph.compute("gi/wide_trace", dense.bind(&inputs)).cover(&taps).map(|()| WIDE_ROUNDS)?
            }
            None => {
                for list in [FRESH_LIST, DIFFUSE_LIST] {
                    let bind = inputs.clone().push(list);
                    graph.compute("gi/trace", bind).run_indirect(&self.lists, list)?;
                }
                DIFFUSE_ROUNDS
            }
        };
        let diffuse = filter(graph, &inputs, canvas, taps, rounds)?;
        let glossy = if is_glossy { self.reflect(graph, &inputs, (canvas, grid))? } else { diffuse.clone() };

        let indirect = graph.image(
            if is_layer { "gi/layer/indirect" } else { "gi/indirect" },
            ImageDesc::flat(Format::R32G32_UINT, canvas.size),
        )?;
        let bind = inputs.image("taps", &diffuse).image("glossy_taps", &glossy).image("indirect", &indirect);
        graph.compute("gi/upsample", bind).cover(&indirect)?;
        Ok(indirect)
    }

    /// Returns `inputs` with the means and the lists added, and the taps.
    fn reproject(
        &self,
        graph: &mut Graph,
        inputs: Bind,
        (canvas, grid): (Canvas, ImageDesc),
        is_glossy: bool,
    ) -> Result<(Bind, Image)> {
        let (taps, means) =
            (graph.history(&canvas.name("taps"), grid)?, graph.history(&canvas.name("means"), grid)?);
        let sides = grid.size.truncate();
        let listed = ImageDesc::flat(
            Format::R32_UINT,
            UVec2::new(sides.max_element(), sides.min_element() * LIST_COUNT),
        );
        let mut bind = (inputs
            .buffer("lists", &self.lists)
            .image("listed", &graph.image(&canvas.name("listed"), listed)?))
        .image("previous_taps", &taps.previous)
        .image("previous_means", &means.previous)
        .image("taps", &taps.current)
        .image("means", &means.current);
        if is_glossy {
            let means = graph.history(&canvas.name("glossy_means"), grid)?;
            bind = bind.image("previous_glossy_means", &means.previous).image("glossy_means", &means.current);
        }
        graph.write("gi/reproject", &self.lists, &[(0, &[EMPTY_LIST; LIST_COUNT as usize][..])])?;
        graph.compute("gi/reproject", bind.clone()).cover(&taps.current)?;
        Ok((bind, taps.current))
    }

    /// Traces and filters the glossy list. All other texels stay empty.
    fn reflect(
        &self,
        graph: &mut Graph,
        inputs: &Bind,
        (canvas, grid): (Canvas, ImageDesc),
    ) -> Result<Image> {
        let pair =
            [graph.image(&canvas.name("glossy"), grid)?, graph.image(&canvas.name("glossy_scratch"), grid)?];
        pair.iter().try_for_each(|image| graph.clear("gi/reflect", image))?;
        graph
            .compute("gi/reflect", inputs.clone().image("glossy_taps", &pair[0]))
            .run_indirect(&self.lists, GLOSSY_LIST)?;
        for round in 0..2 {
            let bind = inputs.clone().image("source", &pair[round]).image("filtered", &pair[1 - round]);
            let bind = bind.define("LISTED", true).define("MEASURES", false).push(round as f32);
            graph.compute("gi/filter", bind).run_indirect(&self.lists, GLOSSY_LIST)?;
        }
        Ok(pair[0].clone())
    }
}

/// The first round also measures the noise, which sets the width of the others.
fn filter(graph: &mut Graph, inputs: &Bind, canvas: Canvas, mut source: Image, rounds: u32) -> Result<Image> {
    for round in 0..rounds {
        let filtered = graph.image(
            &canvas.name(if (rounds - round) % 2 == 1 { "diffuse" } else { "scratch" }),
            source.desc(),
        )?;
        let bind = inputs.clone().image("source", &source).image("filtered", &filtered);
        let bind = bind
            .define("LISTED", false)
            .define("MEASURES", round == 0)
            .push(round as f32 / (rounds - 1).max(1) as f32);
        graph.compute("gi/filter", bind).cover(&filtered)?;
        source = filtered;
    }
    Ok(source)
}
