//! Materials on the device, as the G-buffer and the shadow maps bind them.

use glam::{Vec2, Vec3, Vec4};

use crate::Result;
use crate::gi::{MAX_GLOSSY_ROUGHNESS, MIN_GLOSSY_METALLIC};
use crate::gpu::{
    BindGroup, Bindings, Buffer, Format, Graph, ImageDesc, Sampled, Sampler, bind, shader_declarations,
    shader_struct,
};
use crate::scene::decals::Decal;
use crate::scene::{
    Alpha, BLOCKING_SHARE, DIELECTRIC_F0, Mapping, Material, OPAQUE_ALPHA, Scene, Shading, Slot, Texture,
    Wrap,
};
use crate::trace::Emitters;

shader_struct! {
    pub struct MaterialFactors {
        pub base_color: Vec4,
        pub emission: Vec3,
        pub is_sampled_emitter: u32,
        pub reflectance: Vec3,
        pub specular: f32,
        pub metallic: f32,
        pub roughness: f32,
        pub normal_scale: f32,
        pub occlusion_strength: f32,
        pub transmission: f32,
        pub blends: u32,
        pub is_pbr: f32,
        pub alpha_cutoff: f32,
        pub is_unlit: u32,
        pub glows_behind: u32,
        pub has_gloss_in_alpha: u32,
        /// As `surface.glsl` has it.
        pub style: u32,
    }
}

shader_struct! {
    pub struct TextureMapping {
        pub along_u: Vec2,
        pub along_v: Vec2,
        pub offset: Vec2,
        pub is_second: u32,
        pub unused: u32,
    }
}

shader_struct! {
    /// What decides, with its textures, where a material casts no shadow.
    pub struct Holes {
        pub alpha: f32,
        pub alpha_cutoff: f32,
        pub blends: u32,
        pub passed_share: f32,
    }
}

const MAX_BANDS: u32 = Material::MAX_BANDS;

shader_declarations! {
    mod slots;
    const OPAQUE_ALPHA, BLOCKING_SHARE, DIELECTRIC_F0, MAX_BANDS;
    struct MaterialFactors, TextureMapping, Holes;
}

mod slots {
    use super::{Slot, names};

    pub fn glsl() -> String {
        let slots = Slot::ALL.map(|slot| format!("const int {}_SLOT = {};\n", names(slot).0, slot as u32));
        format!("{}const int MAP_SLOTS = {};\n", slots.concat(), Slot::ALL.len())
    }
}

/// The macro that says whether a slot has a texture, and its sampler.
fn names(slot: Slot) -> (&'static str, &'static str) {
    match slot {
        Slot::BaseColor => ("BASE_COLOR_MAP", "base_color_map"),
        Slot::Emission => ("EMISSION_MAP", "emission_map"),
        Slot::MetallicRoughness => ("METALLIC_ROUGHNESS_MAP", "metallic_roughness_map"),
        Slot::Normal => ("NORMAL_MAP", "normal_map"),
        Slot::Occlusion => ("OCCLUSION_MAP", "occlusion_map"),
        Slot::Specular => ("SPECULAR_MAP", "specular_map"),
        Slot::SpecularColor => ("SPECULAR_COLOR_MAP", "specular_color_map"),
        Slot::Transmission => ("TRANSMISSION_MAP", "transmission_map"),
    }
}

/// A blended surface that covers less than this takes no layer.
const FAINTEST_ALPHA: f32 = 0.004;

pub struct GpuMaterial {
    pub maps: MaterialMaps,
    /// `None` if its shadow has none.
    pub holes: Option<Holes>,
    pub casts_shadow: bool,
    /// Whether shading cannot take it to reflect as a usual non-metal does.
    pub needs_fresnel: bool,
    pub is_cel_shaded: bool,
    pub is_one_sided: bool,
    pub has_uneven_alpha: bool,
    /// How its opaque parts are drawn, and how its see-through ones, if it can have any.
    pub opaque: Option<MaterialFactors>,
    pub see_through: Option<MaterialFactors>,
}

/// What `maps.glsl` reads.
pub struct MaterialMaps {
    textures: [Option<Sampled>; Slot::ALL.len()],
    mappings: Option<Buffer>,
    reads_extras: bool,
}

impl BindGroup for MaterialMaps {
    fn bindings(&self) -> Bindings {
        let mut all = bind![
            mappings = self.mappings,
            HAS_MAPPINGS = self.mappings.is_some(),
            HAS_EXTRAS = self.reads_extras
        ];
        for ((switch, name), texture) in Slot::ALL.map(names).into_iter().zip(&self.textures) {
            all.add(switch, &texture.is_some());
            all.add(name, texture);
        }
        all
    }
}

pub fn upload(graph: &mut Graph, scene: &Scene, emitters: &Emitters) -> Result<Vec<GpuMaterial>> {
    let textures = (scene.textures.iter().enumerate())
        .map(|(index, texture)| upload_texture(graph, &format!("texture/{index}"), texture))
        .collect::<Result<Vec<_>>>()?;
    let upload = |(index, material): (u32, &Material)| {
        let maps = MaterialMaps::new(graph, material, scene.shading, &textures)?;
        Ok(GpuMaterial::new(
            material,
            maps,
            scene.shading == Shading::Pbr,
            emitters.is_sampled_emitter(index),
        ))
    };
    (0..).zip(&scene.materials).map(upload).collect()
}

impl GpuMaterial {
    fn new(material: &Material, maps: MaterialMaps, is_pbr: bool, is_sampled_emitter: bool) -> Self {
        let (alpha, blends) = (material.base_color.w, (material.alpha == Alpha::Blend).into());
        let factors = MaterialFactors {
            base_color: material.base_color,
            emission: material.emission,
            is_sampled_emitter: is_sampled_emitter.into(),
            reflectance: material.reflectance,
            specular: material.specular,
            metallic: material.metallic,
            roughness: if is_pbr { material.roughness } else { 1.0 },
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            transmission: material.transmission,
            blends,
            is_pbr: is_pbr.into(),
            is_unlit: material.is_unlit.into(),
            glows_behind: material.glows_on(false).into(),
            has_gloss_in_alpha: material.has_gloss_in_alpha.into(),
            style: material.cel.map_or(0, |cel| cel.bands - 1 + MAX_BANDS * u32::from(cel.has_outline)),
            ..MaterialFactors::default()
        };
        let where_above = |alpha_cutoff: f32| {
            (alpha >= alpha_cutoff).then_some(MaterialFactors { alpha_cutoff, ..factors })
        };
        let [opaque_from, seen_from] = match material.alpha {
            Alpha::Opaque => [0.0; 2],
            Alpha::Mask(cutoff) => [cutoff; 2],
            Alpha::Blend => [OPAQUE_ALPHA, FAINTEST_ALPHA],
        };
        let holes =
            (material.has_uneven_alpha() || material.texture(Slot::Transmission).is_some()).then(|| Holes {
                alpha,
                alpha_cutoff: opaque_from,
                blends,
                passed_share: material.passed_share(),
            });
        Self {
            casts_shadow: material.casts_shadow && material.may_be_solid(),
            needs_fresnel: is_pbr && !material.has_usual_fresnel(),
            is_cel_shaded: material.cel.is_some(),
            opaque: where_above(opaque_from).filter(|_| material.transmission == 0.0),
            see_through: where_above(seen_from).filter(|_| material.is_see_through()),
            is_one_sided: material.is_one_sided,
            has_uneven_alpha: material.has_uneven_alpha(),
            maps,
            holes,
        }
    }
}

impl MaterialMaps {
    fn new(graph: &mut Graph, material: &Material, shading: Shading, textures: &[Sampled]) -> Result<Self> {
        let texture = |slot: Slot| {
            Some(textures[material.texture(slot).filter(|_| slot.is_read_by(shading))?.0 as usize].clone())
        };
        let is_mapped = material.mappings.iter().any(|mapping| *mapping != Mapping::default());
        let mappings = material.mappings.map(|Mapping { is_second, texture_from_uv }| TextureMapping {
            along_u: texture_from_uv.x_axis,
            along_v: texture_from_uv.y_axis,
            offset: texture_from_uv.translation,
            is_second: is_second.into(),
            unused: 0,
        });
        let mappings = is_mapped.then(|| graph.buffer_of("texture/mappings", &mappings)).transpose()?;
        Ok(Self { textures: Slot::ALL.map(texture), mappings, reads_extras: material.reads_extras() })
    }
}

pub fn has_glossy_surfaces(scene: &Scene) -> bool {
    let is_glossy =
        |roughness: f32, metallic: f32| roughness < MAX_GLOSSY_ROUGHNESS || metallic > MIN_GLOSSY_METALLIC;
    let has_gloss = |material: &Material| {
        let map =
            material.texture(Slot::MetallicRoughness).map(|id| &scene.textures[id.0 as usize].mips[0][..]);
        let mut texels =
            map.unwrap_or(&[[255; 4]]).iter().map(|texel| texel.map(|code| f32::from(code) / 255.0));
        texels.any(|texel| is_glossy(material.roughness * texel[1], material.metallic * texel[2]))
    };
    let paints_gloss = |decal: &Decal| {
        decal.roughness_map.is_some()
            || is_glossy(decal.roughness.unwrap_or(1.0), decal.metallic.unwrap_or(0.0))
    };
    scene.shading == Shading::Pbr
        && (scene.materials.iter().any(has_gloss) || scene.dressing.decals.all().iter().any(paints_gloss))
}

/// It may call [`Graph::make_room`].
pub fn upload_texture(graph: &mut Graph, name: &str, texture: &Texture) -> Result<Sampled> {
    let too_large = |mip: &usize| texture.mip_size(*mip).max_element() > graph.gpu().max_image_side();
    let first = (0..texture.mips.len()).take_while(too_large).count();
    let format = if texture.srgb { Format::R8G8B8A8_SRGB } else { Format::R8G8B8A8_UNORM };
    let desc = ImageDesc {
        mips: (texture.mips.len() - first) as u32,
        ..ImageDesc::flat(format, texture.mip_size(first))
    };
    let wrap = texture.wrap.map(|wrap| (wrap != Wrap::Clamp, wrap == Wrap::Mirror));
    let sampler = Sampler::Material { wrap, is_blocky: texture.is_blocky };
    Ok(Sampled(graph.texture(name, desc, &texture.mips[first..])?, sampler))
}
