//! Cones from the screen, at reduced resolution.

use glam::{UVec2, UVec4};

use super::wide::DenseVolume;
use super::{FrameCamera, GBuffer, IndirectLight, Sky, Volume, denoise};
use crate::gpu::{Buffer, Format, Graph, Image, ImageDesc, Push, bind, bind_group, shader_declarations};
use crate::{Result, Settings};

/// The lists of `list.glsl`.
const DIFFUSE_LIST: u32 = 0;
const FRESH_LIST: u32 = 1;
pub const GLOSSY_LIST: u32 = 2;
const LIST_COUNT: u32 = 3;
/// A list is dispatched in rows of this many texels, since one row of groups cannot hold a large picture.
const LIST_ROW: u32 = 1024;
const EMPTY_LIST: UVec4 = UVec4::new(LIST_ROW / 64, 0, 1, 0);
/// A tap has two bits for each coordinate of its pixel.
const MAX_BLOCK: u32 = 4;
/// Rounds of the à-trous filter. Wide cones have a pattern to remove, but no noise.
const DIFFUSE_ROUNDS: u32 = 4;
const WIDE_ROUNDS: u32 = 1;

shader_declarations!(const DIFFUSE_LIST, FRESH_LIST, GLOSSY_LIST, LIST_COUNT, LIST_ROW;);

/// What light is gathered for, and from.
#[derive(Clone, Copy)]
pub struct ScreenInputs<'a> {
    pub settings: &'a Settings,
    pub camera: &'a FrameCamera,
    pub gbuffer: &'a GBuffer,
    pub volume: &'a Volume,
    pub sky: Sky<'a>,
    /// The last frame's radiance, for detail that voxels lack. Alpha is the depth in metres, negated where diffuse
    /// cones must not take their light from it.
    pub previous_hdr: &'a Image,
}

/// The traced pixels: one for each block of a G-buffer's.
#[derive(Clone, Copy)]
pub struct Grid {
    pub size: UVec2,
    block: u32,
    layer: Option<u32>,
}

bind_group!(Grid, |grid| BLOCK = grid.block);

impl Grid {
    /// Layers are faint and smooth, so they get by with fewer traced pixels.
    pub fn new(settings: &Settings, gbuffer: &GBuffer) -> Self {
        let block = gbuffer.layer.map_or(settings.pixel_block, |_| (2 * settings.pixel_block).min(MAX_BLOCK));
        Self { size: gbuffer.size().map(|side| side.div_ceil(block)), block, layer: gbuffer.layer }
    }

    fn name(self, image: &str) -> String {
        self.layer.map_or_else(|| format!("gi/{image}"), |layer| format!("gi/layer{layer}/{image}"))
    }

    fn desc(self) -> ImageDesc {
        ImageDesc::flat(Format::R32G32B32A32_UINT, self.size)
    }

    /// An image of taps, as `tap.glsl` has them.
    pub fn taps(self, graph: &mut Graph, name: &str) -> Result<Image> {
        let taps = graph.image(&self.name(name), self.desc())?;
        self.blank(graph, &taps).map(|()| taps)
    }

    /// Passes may cover only part of a layer, and read beyond that.
    fn blank(self, graph: &mut Graph, taps: &Image) -> Result<()> {
        self.layer.map_or(Ok(()), |_| graph.clear("gi/reproject", taps))
    }

    /// An image for the cones and steps of each traced pixel.
    pub fn cost(self, graph: &mut Graph) -> Result<Image> {
        graph.image(&self.name("cost"), ImageDesc::flat(Format::R32_UINT, self.size))
    }
}

/// The traced pixels that need cones, for `list.glsl`.
pub struct Lists {
    pub counts: Buffer,
    texels: Image,
}

bind_group!(Lists, |it| lists = it.counts, listed = it.texels);

/// The traced pixels with the light of the frames before.
struct Reprojected {
    grid: Grid,
    lists: Lists,
    taps: Image,
    history: Image,
    glossy_history: Option<Image>,
    cost: Image,
}

pub struct Screen {
    list_counts: Buffer,
}

impl Screen {
    pub fn new(graph: &mut Graph) -> Result<Self> {
        Ok(Self {
            list_counts: graph.empty_buffer("gi/lists", u64::from(LIST_COUNT) * size_of::<UVec4>() as u64)?,
        })
    }

    /// With `dense`, the diffuse cones are wide ones.
    pub fn gather(
        &self,
        graph: &mut Graph,
        inputs: ScreenInputs<'_>,
        dense: Option<&DenseVolume>,
        trusts_screen: bool,
    ) -> Result<IndirectLight> {
        let pixels = self.reproject(graph, inputs)?;
        let rounds = match dense {
            Some(dense) => trace_wide(graph, inputs, &pixels, dense).map(|()| WIDE_ROUNDS)?,
            None => trace_diffuse(graph, inputs, &pixels, trusts_screen).map(|()| DIFFUSE_ROUNDS)?,
        };
        let diffuse = denoise::filter_diffuse(graph, inputs, pixels.grid, &pixels.taps, rounds)?;
        let mut glossy = None;
        if let Some(history) = &pixels.glossy_history {
            let taps = trace_glossy(graph, inputs, &pixels, history)?;
            glossy = Some(denoise::filter_glossy(graph, inputs, pixels.grid, &pixels.lists, taps)?);
        }
        denoise::upsample(graph, inputs, pixels.grid, &diffuse, glossy.as_ref())
    }

    /// Picks the pixels to trace for, carries their history over, and lists those that need cones.
    fn reproject(&self, graph: &mut Graph, inputs: ScreenInputs<'_>) -> Result<Reprojected> {
        let ScreenInputs { settings, camera, gbuffer, volume, .. } = inputs;
        let grid = Grid::new(settings, gbuffer);
        let mut ping_pong = |name: &str| graph.ping_pong(&grid.name(name), grid.desc());
        let (taps, history) = (ping_pong("taps")?, ping_pong("means")?);
        let glossy =
            (settings.reflections && gbuffer.is_glossy).then(|| ping_pong("glossy_means")).transpose()?;
        let size = UVec2::new(grid.size.max_element(), grid.size.min_element() * LIST_COUNT);
        let texels = graph.image(&grid.name("listed"), ImageDesc::flat(Format::R32_UINT, size))?;
        let (lists, cost) = (Lists { counts: self.list_counts.clone(), texels }, grid.cost(graph)?);
        let (previous_glossy_history, glossy_history) = glossy.map(|it| (it.previous, it.current)).unzip();
        grid.blank(graph, &taps.current)?;
        graph.write("gi/reproject", &lists.counts, &[(0, &[EMPTY_LIST; LIST_COUNT as usize][..])])?;
        let bindings = bind![
            ..camera,
            ..gbuffer,
            ..volume,
            ..grid,
            ..lists,
            cost,
            previous_taps = taps.previous,
            taps = taps.current,
            previous_history = history.previous,
            diffuse_history = history.current,
            previous_glossy_history,
            glossy_history,
            GLOSSY = glossy_history.is_some(),
        ];
        graph.compute("gi/reproject", bindings).cover(&cost)?;
        Ok(Reprojected { grid, lists, taps: taps.current, history: history.current, glossy_history, cost })
    }
}

/// Adds guarded cones to the listed pixels' history and taps.
fn trace_diffuse(
    graph: &mut Graph,
    inputs: ScreenInputs<'_>,
    pixels: &Reprojected,
    trusts_screen: bool,
) -> Result<()> {
    let ScreenInputs { settings, camera, gbuffer, volume, sky, previous_hdr } = inputs;
    let Reprojected { grid, lists, taps, history, cost, .. } = pixels;
    let previous_hdr = (settings.contact && trusts_screen && gbuffer.layer.is_none()).then_some(previous_hdr);
    [FRESH_LIST, DIFFUSE_LIST].into_iter().try_for_each(|list| {
        let bindings = bind![
            ..camera,
            ..gbuffer,
            ..volume,
            ..sky,
            ..grid,
            ..lists,
            taps,
            diffuse_history = history,
            cost,
            list = Push(list),
            previous_hdr,
            CONTACT = previous_hdr.is_some(),
        ];
        graph.compute("gi/trace", bindings).run_indirect(&lists.counts, list)
    })
}

/// Replaces every tap with what six wide cones see.
fn trace_wide(
    graph: &mut Graph,
    inputs: ScreenInputs<'_>,
    pixels: &Reprojected,
    dense: &DenseVolume,
) -> Result<()> {
    let (ScreenInputs { camera, gbuffer, volume, sky, .. }, Reprojected { grid, taps, cost, .. }) =
        (inputs, pixels);
    graph
        .compute("gi/wide_trace", bind![..camera, ..gbuffer, ..volume, ..sky, ..grid, ..dense, taps, cost])
        .cover(taps)
}

/// Returns the glossy taps of the listed pixels. All others are empty.
fn trace_glossy(
    graph: &mut Graph,
    inputs: ScreenInputs<'_>,
    pixels: &Reprojected,
    glossy_history: &Image,
) -> Result<Image> {
    let ScreenInputs { camera, gbuffer, volume, sky, previous_hdr, .. } = inputs;
    let Reprojected { grid, lists, taps, .. } = pixels;
    let glossy_taps = grid.taps(graph, "glossy")?;
    graph.clear("gi/reflect", &glossy_taps)?;
    let bindings = bind![
        ..camera,
        ..gbuffer,
        ..volume,
        ..sky,
        ..grid,
        ..lists,
        taps,
        glossy_history,
        glossy_taps,
        previous_hdr
    ];
    graph.compute("gi/reflect", bindings).run_indirect(&lists.counts, GLOSSY_LIST)?;
    Ok(glossy_taps)
}
