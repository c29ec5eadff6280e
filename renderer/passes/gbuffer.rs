//! Draws what each pixel shows.

use glam::{UVec2, Vec3, Vec4};

use super::Counters;
use super::geometry::{Geometry, Target, Visible};
use super::movables::Movables;
use crate::Result;
use crate::bake::Emitters;
use crate::gpu::{Bind, DepthTest, Format, Graph, ImageDesc, Region, Sampler, shader_struct};
use crate::scene::{Scene, Shading, Texture, Wrap};

shader_struct! {
    pub struct MaterialFactors {
        pub base_color: Vec4,
        pub emission: Vec3,
        pub is_lamp: u32,
        pub metallic: f32,
        pub roughness: f32,
        pub normal_scale: f32,
        pub occlusion_strength: f32,
        pub unused: Vec3,
        pub alpha_cutoff: f32,
    }
}

pub fn glsl() -> String {
    MaterialFactors::glsl()
}

/// A material on the device.
pub struct Finish {
    /// Its textures and factors, and the macros that pick its shader.
    pub bind: Bind,
    /// The texture's alpha below which there is no surface, if that can happen.
    pub texture_cutoff: Option<f32>,
}

pub fn upload_materials(graph: &mut Graph, scene: &Scene, emitters: &Emitters) -> Result<Vec<Finish>> {
    let textures = (scene.textures.iter().enumerate())
        .map(|(index, texture)| upload_texture(graph, index, texture))
        .collect::<Result<Vec<_>>>()?;
    let is_pbr = scene.shading == Shading::Pbr;
    let finish = |(index, material): (u32, &crate::Material)| {
        let cutoff = material.alpha_cutoff.map(|cutoff| cutoff / material.base_color.w);
        let texture_cutoff = cutoff.filter(|_| material.base_color_texture.is_some());
        let mut bind = Bind::new().define("MASKED", texture_cutoff.is_some()).push(MaterialFactors {
            base_color: material.base_color,
            emission: material.emission,
            is_lamp: emitters.is_lamp(index).into(),
            metallic: material.metallic,
            roughness: if is_pbr { material.roughness } else { 1.0 },
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            unused: Vec3::ZERO,
            alpha_cutoff: material.alpha_cutoff.unwrap_or(0.0),
        });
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
        Finish { bind, texture_cutoff }
    };
    Ok((0..).zip(&scene.materials).map(finish).collect())
}

fn upload_texture(
    graph: &mut Graph,
    index: usize,
    texture: &Texture,
) -> Result<(crate::gpu::Image, Sampler)> {
    let too_large = |mip: &usize| texture.mip_size(*mip).max_element() > graph.gpu().max_image_side();
    let first = (0..texture.mips.len()).take_while(too_large).count();
    let format = if texture.srgb { Format::R8G8B8A8_SRGB } else { Format::R8G8B8A8_UNORM };
    let desc = ImageDesc {
        mips: (texture.mips.len() - first) as u32,
        ..ImageDesc::flat(format, texture.mip_size(first))
    };
    let sampler = Sampler::Material(texture.wrap.map(|wrap| (wrap != Wrap::Clamp, wrap == Wrap::Mirror)));
    Ok((graph.texture(&format!("texture/{index}"), desc, &texture.mips[first..])?, sampler))
}

/// Returns `depth`, `surfaces`, `glow` and `motion` for later passes. `surface.glsl` gives their layout.
pub fn draw(
    graph: &mut Graph,
    camera: &Bind,
    size: UVec2,
    (geometry, movables): (&mut Geometry, &Movables),
    visible: &Visible,
    finishes: &[Finish],
    counters: &mut Counters,
) -> Result<Bind> {
    let depth = graph.image("gbuffer/depth", ImageDesc::flat(Format::D32_SFLOAT, size))?;
    let surfaces = graph.image("gbuffer/surfaces", ImageDesc::flat(Format::R32G32B32A32_UINT, size))?;
    let glow = graph.image("gbuffer/glow", ImageDesc::flat(Format::R32G32_UINT, size))?;
    let region = Region { corner: UVec2::ZERO, size };
    let target = Target {
        pass: "gbuffer",
        colors: &[&surfaces, &glow],
        depth: &depth,
        depth_test: DepthTest::Plain,
        region,
    };
    let has_objects = !movables.bounds().is_empty();
    let bind = |material: u32, is_movable: bool| {
        finishes[material as usize].bind.clone().with(camera).define("MOVABLE", is_movable)
    };
    geometry.draw(
        graph,
        &target,
        visible,
        |material| material,
        |material| bind(material, false),
        counters,
    )?;
    let drawn = (camera.clone().define("HAS_OBJECTS", has_objects))
        .image("depth", &depth)
        .image("surfaces", &surfaces)
        .image("glow", &glow);
    if !has_objects {
        return Ok(drawn);
    }
    // Objects come last, so that nothing else has to write that it stands still.
    let motion = graph.image("gbuffer/motion", ImageDesc::flat(Format::R16G16B16A16_SFLOAT, size))?;
    graph.clear("gbuffer", &motion)?;
    let mut pass = graph.raster("gbuffer", &[&surfaces, &glow, &motion], &depth, DepthTest::Plain, region);
    let bind = |material: u32| bind(material, true).define("BAKED", geometry.is_baked());
    let objects = movables.find(|bounds| visible.may_see(bounds));
    movables.draw(&mut pass, &objects, |material| material, bind, counters)?;
    pass.finish(false)?;
    Ok(drawn.image("motion", &motion))
}
