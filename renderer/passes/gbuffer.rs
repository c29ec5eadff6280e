//! Draws what each pixel shows.

use glam::UVec2;

use super::Counters;
use super::geometry::{Target, Visible};
use super::materials::GpuMaterial;
use super::shadows::Casters;
use crate::Result;
use crate::gpu::{Bind, DepthTest, Format, Graph, Image, ImageDesc, Region};

/// What a view shows: the parts of the mesh, and the objects.
pub struct InView {
    pub mesh: Visible,
    pub objects: Vec<u32>,
}

impl InView {
    /// Keeps only what has see-through surfaces. Returns whether anything does.
    pub fn keep_see_through(&mut self, casters: Casters<'_>) -> bool {
        let Casters { geometry, movables, crowds, materials } = casters;
        let is_see_through = |material: u32| materials[material as usize].see_through.is_some();
        self.mesh.chunks.retain(|&chunk| geometry.is_see_through(chunk));
        self.objects.retain(|&object| movables.has_material(object, is_see_through));
        !self.mesh.chunks.is_empty() || !self.objects.is_empty() || crowds.shows_material(is_see_through)
    }
}

/// `depth`, `surfaces`, `glow` and `motion` for later passes, for a layer its `veil`, and `fresnel`
/// if any material needs it. `gbuffer.frag` and `surface.glsl` give their layout.
#[derive(Clone)]
pub struct Surfaces {
    pub bind: Bind,
    depth: Image,
    /// For a see-through layer, its number and the depth of the opaque surfaces.
    layer: Option<(u32, Image)>,
}

impl Surfaces {
    pub fn size(&self) -> UVec2 {
        self.depth.size()
    }

    pub fn layer(&self) -> Option<u32> {
        self.layer.as_ref().map(|(layer, _)| *layer)
    }
}

/// Draws the opaque surfaces. With `after`, it draws the next layer of see-through ones instead:
/// the nearest if `after` is the opaque G-buffer, and otherwise the one behind that layer.
pub fn draw(
    graph: &mut Graph,
    (camera, size): (&Bind, UVec2),
    Casters { geometry, movables, crowds, materials }: Casters<'_>,
    in_view: &InView,
    after: Option<&Surfaces>,
    counters: &mut Counters,
) -> Result<Surfaces> {
    let layer = after.map(|after| match &after.layer {
        Some((earlier, opaque)) => (earlier + 1, opaque.clone()),
        None => (0, after.depth.clone()),
    });
    let folder = if layer.is_some() { "transparency" } else { "gbuffer" };
    let mut image =
        |name: &str, format| graph.image(&format!("{folder}/{name}"), ImageDesc::flat(format, size));
    let is_odd = layer.as_ref().is_some_and(|(layer, _)| layer % 2 == 1);
    let depth = image(if is_odd { "odd_depth" } else { "depth" }, Format::D32_SFLOAT)?;
    let has_fresnel = materials.iter().any(|finish| finish.needs_fresnel);
    let has_objects = !movables.bounds().is_empty();
    let has_motion = has_objects || !crowds.is_empty();
    let camera = camera.clone().define("HAS_FRESNEL", has_fresnel);
    let mut drawn = camera.clone().define("HAS_MOTION", has_motion).image("depth", &depth);
    let mut colors = Vec::new();
    for (name, format, is_needed) in [
        ("surfaces", Format::R32G32B32A32_UINT, true),
        ("glow", Format::R32G32_UINT, true),
        ("fresnel", Format::R8G8B8A8_UNORM, has_fresnel),
        ("veil", Format::R16G16B16A16_SFLOAT, layer.is_some()),
        ("motion", Format::R16G16B16A16_SFLOAT, has_motion),
    ] {
        if is_needed {
            colors.push(image(name, format)?);
            drawn = drawn.image(name, &colors[colors.len() - 1]);
        }
    }
    let mut inputs = camera.define("IS_LAYER", layer.is_some());
    if let Some(((number, opaque), after)) = layer.as_ref().zip(after) {
        inputs = inputs
            .image("opaque_depth", opaque)
            .image("peeled_depth", &after.depth)
            .define("PEELS", *number > 0);
    }
    let finish = |material: u32| {
        let GpuMaterial { opaque, see_through, .. } = &materials[material as usize];
        if layer.is_some() { see_through } else { opaque }
    };
    let group = |material: u32| finish(material).as_ref().map(|_| material);
    let bind = |material: u32| finish(material).clone().unwrap_or_default().with(&inputs);

    let (colors, region): (Vec<_>, _) = (colors.iter().collect(), Region { corner: UVec2::ZERO, size });
    let (still, motion) = colors.split_at(colors.len() - usize::from(has_motion));
    let target =
        Target { pass: "gbuffer", colors: still, depth: &depth, depth_test: DepthTest::Plain, region };
    geometry.draw(
        graph,
        &target,
        &in_view.mesh,
        group,
        |material| bind(material).define("MOVABLE", false),
        counters,
    )?;
    // What moves comes last, so that nothing else has to write that it stands still.
    motion.iter().try_for_each(|motion| graph.clear("gbuffer", motion))?;
    let moving = |material: u32| bind(material).define("MOVABLE", true).define("BAKED", geometry.is_baked());
    if has_objects {
        let mut pass = graph.raster("gbuffer", &colors, &depth, DepthTest::Plain, region);
        // A pose may mirror an object, so only the shader can tell its back.
        let bind = |material: u32| moving(material).cull_backs(false);
        movables.draw(&mut pass, &in_view.objects, group, bind, counters)?;
        pass.finish(false)?;
    }
    if let Some(batch) = crowds.in_view(graph)? {
        let mut pass = graph.raster("gbuffer", &colors, &depth, DepthTest::Plain, region);
        // Leaving backs to the rasteriser keeps the early depth test.
        let bind = |material: u32, is_mirrored: bool| match is_mirrored {
            true => moving(material).cull_backs(false),
            false => moving(material).define("ONE_SIDED", false),
        };
        crowds.draw(&mut pass, &batch, group, bind, counters)?;
        pass.finish_as("crowds/gbuffer", false)?;
    }
    let has_styles = materials.iter().any(|finish| finish.is_cel_shaded);
    Ok(Surfaces { bind: drawn.define("HAS_STYLES", has_styles), depth, layer })
}
