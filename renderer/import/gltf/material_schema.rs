//! The parts of glTF's JSON that describe materials and their textures. Nothing here is validated yet.

use serde::de::IgnoredAny;

objects! {
    optional
    struct Material {
        pub name: Option<String>,
        pub pbr_metallic_roughness: Pbr,
        pub normal_texture: Option<TextureUse>,
        pub occlusion_texture: Option<TextureUse>,
        pub emissive_texture: Option<TextureUse>,
        pub emissive_factor: [f32; 3],
        pub alpha_mode: String,
        pub alpha_cutoff: Option<f32>,
        pub double_sided: bool,
        pub extensions: MaterialExtensions,
    }

    struct MaterialExtensions {
        #[serde(rename = "KHR_materials_anisotropy")]
        pub anisotropy: Anisotropy,
        #[serde(rename = "KHR_materials_clearcoat")]
        pub clearcoat: Clearcoat,
        #[serde(rename = "KHR_materials_diffuse_transmission")]
        pub translucency: DiffuseTransmission,
        #[serde(rename = "KHR_materials_iridescence")]
        pub iridescence: Iridescence,
        #[serde(rename = "KHR_materials_sheen")]
        pub sheen: Sheen,
        #[serde(rename = "KHR_materials_volume")]
        pub volume: Volume,
        #[serde(rename = "KHR_materials_emissive_strength")]
        pub emissive: EmissiveStrength,
        #[serde(rename = "KHR_materials_ior")]
        pub refraction: Refraction,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        pub specular_glossiness: Option<SpecularGlossiness>,
        #[serde(rename = "KHR_materials_specular")]
        pub specular: Specular,
        #[serde(rename = "KHR_materials_transmission")]
        pub transmission: Transmission,
        #[serde(rename = "KHR_materials_unlit")]
        pub unlit: Option<IgnoredAny>,
    }

    struct Anisotropy {
        pub anisotropy_strength: f32,
        pub anisotropy_rotation: f32,
        pub anisotropy_texture: Option<TextureUse>,
    }

    struct Clearcoat {
        pub clearcoat_factor: f32,
        pub clearcoat_texture: Option<TextureUse>,
        pub clearcoat_roughness_factor: f32,
        pub clearcoat_roughness_texture: Option<TextureUse>,
    }

    struct DiffuseTransmission {
        pub diffuse_transmission_factor: f32,
        pub diffuse_transmission_texture: Option<TextureUse>,
        pub diffuse_transmission_color_factor: Option<[f32; 3]>,
        pub diffuse_transmission_color_texture: Option<TextureUse>,
    }

    struct Iridescence {
        pub iridescence_factor: f32,
        pub iridescence_texture: Option<TextureUse>,
        pub iridescence_ior: Option<f32>,
        pub iridescence_thickness_minimum: Option<f32>,
        pub iridescence_thickness_maximum: Option<f32>,
        pub iridescence_thickness_texture: Option<TextureUse>,
    }

    struct Sheen {
        pub sheen_color_factor: [f32; 3],
        pub sheen_color_texture: Option<TextureUse>,
        pub sheen_roughness_factor: f32,
        pub sheen_roughness_texture: Option<TextureUse>,
    }

    struct Volume {
        pub thickness_factor: f32,
        pub attenuation_distance: Option<f32>,
        pub attenuation_color: Option<[f32; 3]>,
    }

    struct Refraction {
        pub ior: Option<f32>,
    }

    struct Specular {
        pub specular_factor: Option<f32>,
        pub specular_texture: Option<TextureUse>,
        pub specular_color_factor: Option<[f32; 3]>,
        pub specular_color_texture: Option<TextureUse>,
    }

    struct SpecularGlossiness {
        pub diffuse_factor: Option<[f32; 4]>,
        pub diffuse_texture: Option<TextureUse>,
        pub specular_factor: Option<[f32; 3]>,
        pub glossiness_factor: Option<f32>,
        pub specular_glossiness_texture: Option<TextureUse>,
    }

    struct Pbr {
        pub base_color_factor: Option<[f32; 4]>,
        pub base_color_texture: Option<TextureUse>,
        pub metallic_factor: Option<f32>,
        pub roughness_factor: Option<f32>,
        pub metallic_roughness_texture: Option<TextureUse>,
    }

    struct Transmission {
        pub transmission_factor: f32,
        pub transmission_texture: Option<TextureUse>,
    }

    struct EmissiveStrength {
        pub emissive_strength: Option<f32>,
    }

    struct TextureUseExtensions {
        #[serde(rename = "KHR_texture_transform")]
        pub transform: TextureTransform,
    }

    struct TextureTransform {
        pub offset: [f32; 2],
        pub rotation: f32,
        pub scale: Option<[f32; 2]>,
        pub tex_coord: Option<u32>,
    }

    struct TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        pub webp: ImageIndex,
        #[serde(rename = "KHR_texture_basisu")]
        pub basis: ImageIndex,
    }

    struct ImageIndex {
        pub source: Option<usize>,
    }

    struct Sampler {
        pub mag_filter: Option<u32>,
        pub wrap_s: Option<u32>,
        pub wrap_t: Option<u32>,
    }

    struct Image {
        pub uri: Option<String>,
        pub buffer_view: Option<usize>,
    }
}

objects! {
    struct TextureUse {
        pub index: usize,
        #[serde(default)]
        pub tex_coord: u32,
        /// A normal map's scale, or an occlusion map's strength.
        #[serde(alias = "strength")]
        pub scale: Option<f32>,
        #[serde(default)]
        pub extensions: TextureUseExtensions,
    }

    struct Texture {
        pub source: Option<usize>,
        pub sampler: Option<usize>,
        #[serde(default)]
        pub extensions: TextureExtensions,
    }
}
