//! Draws what each pixel shows.

use glam::{UVec2, Vec3, Vec4};

use super::Counters;
use super::geometry::{Target, Visible};
use super::shadows::Casters;
use crate::Result;
use crate::bake::Emitters;
use crate::gpu::{
    Bind, DepthTest, Format, Graph, Image, ImageDesc, Region, Sampler, shader_constants, shader_struct,
};
use crate::scene::{Alpha, OPAQUE_ALPHA, Scene, Shading, Texture, Wrap};

shader_struct! {
    pub struct MaterialFactors {
        pub base_color: Vec4,
        pub emission: Vec3,
        pub is_lamp: u32,
        pub metallic: f32,
        pub roughness: f32,
        pub normal_scale: f32,
        pub occlusion_strength: f32,
        pub transmission: f32,
        pub blends: u32,
        pub is_pbr: f32,
        pub alpha_cutoff: f32,
    }
}

shader_constants!(constants: f32 = OPAQUE_ALPHA);

pub fn glsl() -> String {
    constants() + &MaterialFactors::glsl()
}

/// A blended surface that covers less than this takes no layer.
const FAINTEST_ALPHA: f32 = 0.004;

/// A material on the device.
pub struct Finish {
    /// Its textures, and whether they cut holes into its shadow.
    pub bind: Bind,
    /// The texture's alpha below which it casts no shadow, if that can happen.
    pub texture_cutoff: Option<f32>,
    pub casts_shadow: bool,
    /// How its opaque parts are drawn, and how its see-through ones, if it can have any.
    pub opaque: Option<Bind>,
    pub see_through: Option<Bind>,
}

pub fn upload_materials(graph: &mut Graph, scene: &Scene, emitters: &Emitters) -> Result<Vec<Finish>> {
    let textures = (scene.textures.iter().enumerate())
        .map(|(index, texture)| upload_texture(graph, index, texture))
        .collect::<Result<Vec<_>>>()?;
    let is_pbr = scene.shading == Shading::Pbr;
    let finish = |(index, material): (u32, &crate::Material)| {
        let mut bind = Bind::new();
        let factors = MaterialFactors {
            base_color: material.base_color,
            emission: material.emission,
            is_lamp: emitters.is_lamp(index).into(),
            metallic: material.metallic,
            roughness: if is_pbr { material.roughness } else { 1.0 },
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            transmission: material.transmission,
            blends: (material.alpha == Alpha::Blend).into(),
            is_pbr: is_pbr.into(),
            alpha_cutoff: 0.0,
        };
        for (switch, name, texture) in [
            ("BASE_COLOR_MAP", "base_color_map", material.base_color_texture),
            ("EMISSION_MAP", "emission_map", material.emission_texture),
            (
                "METALLIC_ROUGHNESS_MAP",
                "metallic_roughness_map",
                material.metallic_roughness_texture.filter(|_| is_pbr),
            ),
            ("NORMAL_MAP", "normal_map", material.normal_texture.filter(|_| is_pbr)),
            ("OCCLUSION_MAP", "occlusion_map", material.occlusion_texture.filter(|_| is_pbr)),
        ] {
            bind = bind.define(switch, texture.is_some());
            if let Some((image, sampler)) = texture.map(|id| &textures[id.0 as usize]) {
                bind = bind.sample(name, image, *sampler);
            }
        }
        let (alpha, is_textured) = (material.base_color.w, material.base_color_texture.is_some());
        let where_above = |alpha_cutoff: f32| {
            let bind = bind.clone().define("MASKED", is_textured && alpha_cutoff > 0.0);
            (alpha >= alpha_cutoff).then(|| bind.push(MaterialFactors { alpha_cutoff, ..factors }))
        };
        let [opaque_from, seen_from] = match material.alpha {
            Alpha::Opaque => [0.0; 2],
            Alpha::Mask(cutoff) => [cutoff; 2],
            Alpha::Blend => [OPAQUE_ALPHA, FAINTEST_ALPHA],
        };
        let texture_cutoff = material.alpha_cutoff().filter(|_| is_textured).map(|cutoff| cutoff / alpha);
        Finish {
            casts_shadow: material.alpha_cutoff().is_none_or(|cutoff| alpha >= cutoff),
            opaque: where_above(opaque_from).filter(|_| material.transmission == 0.0),
            see_through: where_above(seen_from).filter(|_| material.is_see_through()),
            bind: bind.define("MASKED", texture_cutoff.is_some()),
            texture_cutoff,
        }
    };
    Ok((0..).zip(&scene.materials).map(finish).collect())
}

fn upload_texture(graph: &mut Graph, index: usize, texture: &Texture) -> Result<(Image, Sampler)> {
    let too_large = |mip: &usize| texture.mip_size(*mip).max_element() > graph.gpu().max_image_side();
    let first = (0..texture.mips.len()).take_while(too_large).count();
    let format = if texture.srgb { Format::R8G8B8A8_SRGB } else { Format::R8G8B8A8_UNORM };
    let desc = ImageDesc {
        mips: (texture.mips.len() - first) as u32,
        ..ImageDesc::flat(format, texture.mip_size(first))
    };
    let wrap = texture.wrap.map(|wrap| (wrap != Wrap::Clamp, wrap == Wrap::Mirror));
    let sampler = Sampler::Material { wrap, is_blocky: texture.is_blocky };
    Ok((graph.texture(&format!("texture/{index}"), desc, &texture.mips[first..])?, sampler))
}

/// What a view shows: the parts of the mesh, and the objects.
pub struct InView {
    pub mesh: Visible,
    pub objects: Vec<u32>,
}

impl InView {
    /// Keeps only what has see-through surfaces. Returns whether anything does.
    pub fn keep_see_through(&mut self, Casters { geometry, movables, finishes }: Casters<'_>) -> bool {
        let is_see_through = |material: u32| finishes[material as usize].see_through.is_some();
        self.mesh.chunks.retain(|&chunk| geometry.is_see_through(chunk));
        self.objects.retain(|&object| movables.has_material(object, is_see_through));
        !self.mesh.chunks.is_empty() || !self.objects.is_empty()
    }
}

/// `depth`, `surfaces`, `glow` and `motion` for later passes, and for a layer its `veil`.
/// `surface.glsl` gives their layout.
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
    Casters { geometry, movables, finishes }: Casters<'_>,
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
    let has_objects = !movables.bounds().is_empty();
    let mut drawn = camera.clone().define("HAS_OBJECTS", has_objects).image("depth", &depth);
    let mut colors = Vec::new();
    for (name, format, is_needed) in [
        ("surfaces", Format::R32G32B32A32_UINT, true),
        ("glow", Format::R32G32_UINT, true),
        ("veil", Format::R16G16B16A16_SFLOAT, layer.is_some()),
        ("motion", Format::R16G16B16A16_SFLOAT, has_objects),
    ] {
        if is_needed {
            colors.push(image(name, format)?);
            drawn = drawn.image(name, &colors[colors.len() - 1]);
        }
    }
    let mut inputs = camera.clone().define("IS_LAYER", layer.is_some());
    if let Some(((number, opaque), after)) = layer.as_ref().zip(after) {
        inputs = inputs
            .image("opaque_depth", opaque)
            .image("peeled_depth", &after.depth)
            .define("PEELS", *number > 0);
    }
    let finish = |material: u32| {
        let Finish { opaque, see_through, .. } = &finishes[material as usize];
        if layer.is_some() { see_through } else { opaque }
    };
    let group = |material: u32| finish(material).as_ref().map(|_| material);
    let bind = |material: u32| finish(material).clone().unwrap_or_default().with(&inputs);

    let (colors, region): (Vec<_>, _) = (colors.iter().collect(), Region { corner: UVec2::ZERO, size });
    let (still, motion) = colors.split_at(colors.len() - usize::from(has_objects));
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
    // Objects come last, so that nothing else has to write that it stands still.
    if let [motion] = motion {
        graph.clear("gbuffer", motion)?;
        let mut pass = graph.raster("gbuffer", &colors, &depth, DepthTest::Plain, region);
        let bind =
            |material: u32| bind(material).define("MOVABLE", true).define("BAKED", geometry.is_baked());
        movables.draw(&mut pass, &in_view.objects, group, bind, counters)?;
        pass.finish(false)?;
    }
    Ok(Surfaces { bind: drawn, depth, layer })
}
