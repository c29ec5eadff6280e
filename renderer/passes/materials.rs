//! Materials on the device, as the G-buffer and the shadow maps bind them.

use glam::{Vec2, Vec3, Vec4};

use crate::Result;
use crate::gi::{MAX_GLOSSY_ROUGHNESS, MIN_GLOSSY_METALLIC};
use crate::gpu::{
    BindGroup, Bindings, Buffer, Format, Graph, Sampled, bind, shader_declarations, shader_struct,
};
use crate::scene::decals::Decal;
use crate::scene::{
    Alpha, DIELECTRIC_F0, FAINTEST_ALPHA, Lobes, Mapping, Material, OPAQUE_ALPHA, Scene, Shading, Slot,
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
    /// What few materials have.
    pub struct RareFactors {
        pub diffuse_transmission: Vec4,
        pub sheen: Vec4,
        /// For each of its surfaces that the camera looks through.
        pub attenuation: Vec3,
        pub thickness_m: f32,
        pub anisotropy: Vec2,
        pub film_nm: Vec2,
        pub clearcoat: Vec2,
        pub iridescence: f32,
        pub film_ior: f32,
        pub ior: f32,
        pub tangent_slot: u32,
        pub unused: Vec2,
    }
}

shader_struct! {
    /// What decides, with its textures, how much light a material lets through.
    pub struct Veil {
        pub base_color: Vec4,
        pub transmission: Vec3,
        pub alpha_cutoff: f32,
        pub fresnel: Vec2,
        pub metallic: f32,
        pub blends: u32,
    }
}

const MAX_BANDS: u32 = Material::MAX_BANDS;

shader_declarations! {
    mod slots;
    const OPAQUE_ALPHA, DIELECTRIC_F0, MAX_BANDS;
    struct MaterialFactors, RareFactors, TextureMapping, Veil;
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
        Slot::DiffuseTransmission => ("DIFFUSE_TRANSMISSION_MAP", "diffuse_transmission_map"),
        Slot::DiffuseTransmissionColor => {
            ("DIFFUSE_TRANSMISSION_COLOR_MAP", "diffuse_transmission_color_map")
        }
        Slot::Clearcoat => ("CLEARCOAT_MAP", "clearcoat_map"),
        Slot::ClearcoatRoughness => ("CLEARCOAT_ROUGHNESS_MAP", "clearcoat_roughness_map"),
        Slot::SheenColor => ("SHEEN_COLOR_MAP", "sheen_color_map"),
        Slot::SheenRoughness => ("SHEEN_ROUGHNESS_MAP", "sheen_roughness_map"),
        Slot::Anisotropy => ("ANISOTROPY_MAP", "anisotropy_map"),
        Slot::Iridescence => ("IRIDESCENCE_MAP", "iridescence_map"),
        Slot::IridescenceThickness => ("IRIDESCENCE_THICKNESS_MAP", "iridescence_thickness_map"),
    }
}

pub struct GpuMaterial {
    pub maps: MaterialMaps,
    pub veil: Veil,
    /// Whether any of it casts a full shadow, whether all of it does, and whether any casts a tinted one.
    pub casts_shadow: bool,
    pub is_solid: bool,
    pub tints_shadow: bool,
    pub has_lobes: bool,
    pub bends_view: bool,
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
    rare: Option<Buffer>,
    reads_extras: bool,
}

impl BindGroup for MaterialMaps {
    fn add_to(&self, all: &mut Bindings) {
        bind!(@ all mappings = self.mappings,
            HAS_MAPPINGS = self.mappings.is_some(),
            rare = self.rare,
            IS_RARE = self.rare.is_some(),
            HAS_EXTRAS = self.reads_extras,
 NORMALS_LACK_Z = self.textures[Slot::Normal as usize].as_ref().is_some_and(|it| it.0.desc().format == Format::BC5_UNORM_BLOCK));
        for ((switch, name), texture) in Slot::ALL.map(names).into_iter().zip(&self.textures) {
            all.add(switch, &texture.as_ref().map(|_| true));
            all.add(name, texture);
        }
    }
}

pub fn upload(
    graph: &mut Graph,
    scene: &Scene,
    emitters: &Emitters,
    textures: &[Sampled],
) -> Result<Vec<GpuMaterial>> {
    let upload = |(index, material): (u32, &Material)| {
        let maps = MaterialMaps::new(graph, material, scene.shading, textures)?;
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
        let has_metal = is_pbr && material.metallic > 0.0;
        let veil = Veil {
            base_color: material.base_color,
            transmission: material.attenuation.map(f32::sqrt) * material.transmission,
            alpha_cutoff: seen_from,
            fresnel: Vec2::new(material.reflectance.max_element().min(1.0), 1.0)
                * material.specular
                * f32::from(is_pbr),
            metallic: if is_pbr { material.metallic } else { 0.0 },
            blends,
        };
        Self {
            casts_shadow: material.casts_shadow
                && alpha >= opaque_from
                && (material.transmission == 0.0
                    || has_metal
                    || material.texture(Slot::Transmission).is_some()),
            is_solid: !material.has_uneven_alpha() && material.transmission == 0.0,
            tints_shadow: material.casts_shadow && material.is_see_through() && alpha >= seen_from,
            has_lobes: is_pbr && material.lobes.has_any(),
            bends_view: is_pbr && material.bends_view(Shading::Pbr),
            needs_fresnel: is_pbr && (!material.has_usual_fresnel() || material.lobes.iridescence > 0.0),
            is_cel_shaded: material.cel.is_some(),
            opaque: where_above(opaque_from).filter(|_| material.transmission == 0.0),
            see_through: where_above(seen_from).filter(|_| material.is_translucent()),
            is_one_sided: material.is_one_sided,
            has_uneven_alpha: material.has_uneven_alpha(),
            maps,
            veil,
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
        let rare = rare_factors(material, shading)
            .map(|rare| graph.buffer_of("texture/factors", &[rare]))
            .transpose()?;
        Ok(Self { textures: Slot::ALL.map(texture), mappings, rare, reads_extras: material.reads_extras() })
    }
}

fn rare_factors(material: &Material, shading: Shading) -> Option<RareFactors> {
    let &Material { attenuation, thickness_m, ior, diffuse_transmission, .. } = material;
    let lobes = if shading == Shading::Pbr { material.lobes } else { Lobes::default() };
    let is_rare = lobes != Lobes::default()
        || diffuse_transmission > 0.0
        || attenuation != Vec3::ONE
        || material.bends_view(shading);
    is_rare.then(|| RareFactors {
        diffuse_transmission: material.diffuse_transmission_color.extend(diffuse_transmission),
        sheen: lobes.sheen.extend(lobes.sheen_roughness),
        attenuation: if material.is_one_sided { attenuation } else { attenuation.map(f32::sqrt) },
        thickness_m,
        anisotropy: lobes.anisotropy,
        film_nm: lobes.film_nm,
        clearcoat: Vec2::new(lobes.clearcoat, lobes.clearcoat_roughness),
        iridescence: lobes.iridescence,
        film_ior: lobes.film_ior.max(1.0),
        ior: if material.bends_view(shading) { ior } else { 1.0 },
        tangent_slot: material.tangent_slot() as u32,
        unused: Vec2::ZERO,
    })
}

pub fn has_glossy_surfaces(scene: &Scene) -> bool {
    let is_glossy =
        |roughness: f32, metallic: f32| roughness < MAX_GLOSSY_ROUGHNESS || metallic > MIN_GLOSSY_METALLIC;
    let has_gloss = |material: &Material| {
        let map =
            material.texture(Slot::MetallicRoughness).map(|id| &scene.textures[id.0 as usize].mips[0][..]);
        let mut texels =
            map.unwrap_or(&[[255; 4]]).iter().map(|texel| texel.map(|code| f32::from(code) / 255.0));
        material.lobes.clearcoat > 0.0
            || texels.any(|texel| is_glossy(material.roughness * texel[1], material.metallic * texel[2]))
    };
    let paints_gloss = |decal: &Decal| {
        decal.roughness_map.is_some()
            || is_glossy(decal.roughness.unwrap_or(1.0), decal.metallic.unwrap_or(0.0))
    };
    scene.shading == Shading::Pbr
        && (scene.materials.iter().any(has_gloss) || scene.dressing.decals.all().iter().any(paints_gloss))
}
