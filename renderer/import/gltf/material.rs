//! Turns glTF materials into ours.

use std::collections::BTreeMap;

use glam::{Affine2, Vec2, Vec3, Vec4};

use super::container::Container;
use super::material_schema::{self as schema, SpecularGlossiness, TextureUse};
use super::schema::Document;
use super::texture::{self, Request};
use super::{Result, index_of, item, names_of};
use crate::import::NEUTRAL_ALBEDO;
use crate::import::limits::{MAX_COORDINATE_M, MAX_INTENSITY};
use crate::scene::{
    Alpha, DEFAULT_IOR, DIELECTRIC_F0, Lobes, Mapping, Material, MaterialId, SceneBuilder, Shading, Slot,
    TextureId,
};

const DEFAULT_ALPHA_CUTOFF: f32 = 0.5;
const DEFAULT_FILM_IOR: f32 = 1.3;
const DEFAULT_FILM_NM: [f32; 2] = [100.0, 400.0];
const MAX_FILM_NM: f32 = 1e5;
const MAX_IOR: f32 = 100.0;

/// Which of a primitive's sets of texture coordinates become a vertex's first and second.
#[derive(Clone, Copy, Default)]
pub struct UvSets {
    pub first: u32,
    pub second: Option<u32>,
}

/// Adds the materials in `used`, where `None` is that of a primitive with none, and their textures.
pub fn add_all(
    container: &Container,
    used: &[Option<usize>],
    scene: &mut SceneBuilder,
) -> Result<Vec<(MaterialId, UvSets)>> {
    let shading = scene.shading;
    let source = |index: &Option<usize>| {
        let json = index.map(|at| item(&container.document.materials, at, "material")).transpose()?;
        Ok(json.map(|json| Converter::new(json, shading)))
    };
    let sources = used.iter().map(source).collect::<Result<Vec<_>>>()?;
    let wanted =
        sources.iter().flatten().flat_map(Converter::uses).map(|(slot, texture)| request(slot, texture));
    let textures = texture::add_all(container, wanted.collect(), scene)?;

    let add = |source: &Option<Converter>| {
        let Some(source) = source else {
            return Ok((scene.material(Material::new(Vec3::splat(NEUTRAL_ALBEDO))), UvSets::default()));
        };
        let mut material = source.convert(&textures)?;
        let sets = source.map_textures(&mut material, scene)?;
        Ok((scene.material(material), sets))
    };
    sources.iter().map(add).collect()
}

/// Gives each primitive the material that it has in a variant, by that one's name or number.
pub fn choose_variant(document: &mut Document, name: &str) -> Result<()> {
    let variant = index_of(
        name,
        &names_of(document.extensions.variants.variants.iter().map(|variant| &variant.name)),
        "variant",
    )?;
    for primitive in document.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        let mapping =
            primitive.extensions.variants.mappings.iter().find(|mapping| mapping.variants.contains(&variant));
        primitive.material = mapping.and_then(|mapping| mapping.material).or(primitive.material);
    }
    Ok(())
}

fn request(slot: Slot, texture: &TextureUse) -> Request {
    Request {
        texture: texture.index,
        srgb: matches!(
            slot,
            Slot::BaseColor
                | Slot::Emission
                | Slot::SpecularColor
                | Slot::DiffuseTransmissionColor
                | Slot::SheenColor
        ),
    }
}

/// The three kinds of material that glTF has.
#[derive(Clone, Copy)]
enum Workflow<'a> {
    MetallicRoughness,
    SpecularGlossiness(&'a SpecularGlossiness),
    Unlit,
}

struct Converter<'a> {
    json: &'a schema::Material,
    workflow: Workflow<'a>,
    shading: Shading,
}

impl<'a> Converter<'a> {
    fn new(json: &'a schema::Material, shading: Shading) -> Self {
        let workflow = match &json.extensions.specular_glossiness {
            // Lambert shading promises that every surface reflects its base colour.
            _ if json.extensions.unlit.is_some() && shading == Shading::Pbr => Workflow::Unlit,
            Some(glossy) => Workflow::SpecularGlossiness(glossy),
            None => Workflow::MetallicRoughness,
        };
        Self { json, workflow, shading }
    }

    /// `None` too if the texture would change nothing.
    fn texture(&self, slot: Slot) -> Option<&'a TextureUse> {
        let (json, pbr, more) = (self.json, &self.json.pbr_metallic_roughness, &self.json.extensions);
        let texture = match (slot, self.workflow) {
            (Slot::BaseColor | Slot::Emission, Workflow::Unlit) => &pbr.base_color_texture,
            (_, Workflow::Unlit) => &None,
            (Slot::Emission, _) if json.emissive_factor == [0.0; 3] => &None,
            (Slot::Emission, _) => &json.emissive_texture,
            (Slot::Normal, _) => &json.normal_texture,
            (Slot::Occlusion, _) => &json.occlusion_texture,
            (Slot::BaseColor, Workflow::SpecularGlossiness(glossy)) => &glossy.diffuse_texture,
            (Slot::SpecularColor, Workflow::SpecularGlossiness(glossy)) => {
                &glossy.specular_glossiness_texture
            }
            (_, Workflow::SpecularGlossiness(_)) => &None,
            (Slot::BaseColor, _) => &pbr.base_color_texture,
            (Slot::MetallicRoughness, _) => &pbr.metallic_roughness_texture,
            (Slot::Specular, _) => &more.specular.specular_texture,
            (Slot::SpecularColor, _) => &more.specular.specular_color_texture,
            (Slot::Transmission, _) if more.transmission.transmission_factor <= 0.0 => &None,
            (Slot::Transmission, _) => &more.transmission.transmission_texture,
            (Slot::DiffuseTransmission, _) => &more.translucency.diffuse_transmission_texture,
            (Slot::DiffuseTransmissionColor, _) => &more.translucency.diffuse_transmission_color_texture,
            (Slot::Clearcoat, _) => &more.clearcoat.clearcoat_texture,
            (Slot::ClearcoatRoughness, _) => &more.clearcoat.clearcoat_roughness_texture,
            (Slot::SheenColor, _) => &more.sheen.sheen_color_texture,
            (Slot::SheenRoughness, _) => &more.sheen.sheen_roughness_texture,
            (Slot::Anisotropy, _) => &more.anisotropy.anisotropy_texture,
            (Slot::Iridescence, _) => &more.iridescence.iridescence_texture,
            (Slot::IridescenceThickness, _) => &more.iridescence.iridescence_thickness_texture,
        };
        texture.as_ref().filter(|_| slot.is_read_by(self.shading))
    }

    fn uses(&self) -> impl Iterator<Item = (Slot, &'a TextureUse)> {
        Slot::ALL.into_iter().filter_map(|slot| Some((slot, self.texture(slot)?)))
    }

    fn map_textures(&self, material: &mut Material, scene: &mut SceneBuilder) -> Result<UvSets> {
        let mut sets = Vec::new();
        for (slot, texture) in self.uses() {
            let moved = &texture.extensions.transform;
            let set = moved.tex_coord.unwrap_or(texture.tex_coord);
            if !sets.contains(&set) {
                sets.push(set);
            }
            let scale = moved.scale.map_or(Vec2::ONE, Vec2::from);
            // The extension turns anticlockwise as seen on the image, whose V runs down.
            let texture_from_uv =
                Affine2::from_scale_angle_translation(scale, -moved.rotation, moved.offset.into());
            if !texture_from_uv.to_cols_array().iter().all(|number| number.abs() <= MAX_COORDINATE_M as f32) {
                return Err(format!("the transform of texture {} is NaN or far too large", texture.index));
            }
            material.mappings[slot as usize] =
                Mapping { is_second: sets.get(1) == Some(&set), texture_from_uv };
        }
        if sets.len() > 2 {
            scene.warn("a material uses more than two UV sets; textures on the others take its first");
        }
        Ok(UvSets { first: sets.first().copied().unwrap_or(0), second: sets.get(1).copied() })
    }

    /// A texture that is missing has `None` in `textures`.
    fn convert(&self, textures: &BTreeMap<Request, Option<TextureId>>) -> Result<Material> {
        let (json, pbr, more) = (self.json, &self.json.pbr_metallic_roughness, &self.json.extensions);
        let found = |slot: Slot| textures[&request(slot, self.texture(slot)?)];
        let is_missing = |slot: Slot| self.texture(slot).is_some() && found(slot).is_none();
        let if_missing = |slot: Slot, stand_in: f32| if is_missing(slot) { stand_in } else { 1.0 };
        let unit = |factor: Option<f32>| factor.unwrap_or(1.0).clamp(0.0, 1.0);
        let base_color = |factor: Option<[f32; 4]>| {
            let stand_in = Vec3::splat(if_missing(Slot::BaseColor, NEUTRAL_ALBEDO)).extend(1.0);
            factor.map_or(Vec4::ONE, Vec4::from).clamp(Vec4::ZERO, Vec4::ONE) * stand_in
        };
        let tint =
            |factor: Option<[f32; 3]>| factor.map_or(Vec3::ONE, Vec3::from).clamp(Vec3::ZERO, Vec3::MAX);
        let normal_scale = json.normal_texture.as_ref().and_then(|texture| texture.scale);
        let common = Material {
            name: json.name.clone().unwrap_or_default(),
            base_color: base_color(pbr.base_color_factor),
            emission: self.emission()? * if_missing(Slot::Emission, 0.0),
            alpha: self.alpha()?,
            is_one_sided: !json.double_sided && self.shading == Shading::Pbr,
            glows_behind: json.double_sided
                && self.shading == Shading::Pbr
                && (json.emissive_factor != [0.0; 3] || more.unlit.is_some()),
            normal_scale: normal_scale.filter(|scale| scale.is_finite()).unwrap_or(1.0),
            occlusion_strength: unit(json.occlusion_texture.as_ref().and_then(|texture| texture.scale)),
            textures: Slot::ALL.map(found),
            ..Material::new(Vec3::ONE)
        };
        Ok(match self.workflow {
            Workflow::MetallicRoughness => Material {
                metallic: unit(pbr.metallic_factor) * if_missing(Slot::MetallicRoughness, 0.0),
                roughness: unit(pbr.roughness_factor),
                reflectance: reflectance_of(more.refraction.ior) * tint(more.specular.specular_color_factor),
                specular: unit(more.specular.specular_factor),
                transmission: more.transmission.transmission_factor.clamp(0.0, 1.0)
                    * if_missing(Slot::Transmission, 0.0),
                diffuse_transmission: more.translucency.diffuse_transmission_factor.clamp(0.0, 1.0),
                diffuse_transmission_color: tint(more.translucency.diffuse_transmission_color_factor)
                    .min(Vec3::ONE),
                attenuation: attenuation_of(&more.volume),
                thickness_m: more.volume.thickness_factor.clamp(0.0, MAX_COORDINATE_M as f32),
                // An index of 0 stands for an infinite one.
                ior: more
                    .refraction
                    .ior
                    .map_or(DEFAULT_IOR, |ior| if ior < 1.0 { MAX_IOR } else { ior.min(MAX_IOR) }),
                lobes: if self.shading == Shading::Pbr { lobes_of(more) } else { Lobes::default() },
                ..common
            },
            // With its factors alone, such a material would usually be a perfect mirror.
            Workflow::SpecularGlossiness(glossy) if is_missing(Slot::SpecularColor) => {
                Material { base_color: base_color(glossy.diffuse_factor), ..common }
            }
            // Its diffuse colour is dimmed by the strongest channel of its reflectance, as any non-metal's is.
            Workflow::SpecularGlossiness(glossy) => Material {
                base_color: base_color(glossy.diffuse_factor),
                reflectance: tint(glossy.specular_factor),
                roughness: 1.0 - unit(glossy.glossiness_factor),
                has_gloss_in_alpha: found(Slot::SpecularColor).is_some(),
                ..common
            },
            Workflow::Unlit => Material {
                emission: common.base_color.truncate(),
                base_color: Vec4::W * common.base_color.w,
                specular: 0.0,
                is_unlit: true,
                ..common
            },
        })
    }

    fn emission(&self) -> Result<Vec3> {
        let strength = self.json.extensions.emissive.emissive_strength.unwrap_or(1.0);
        let glow = Vec3::from(self.json.emissive_factor) * strength;
        if !glow.is_finite() || f64::from(glow.max_element()) > MAX_INTENSITY {
            return Err(format!("a material glows with {glow} cd/m²; the limit is {MAX_INTENSITY:e}"));
        }
        Ok(glow.max(Vec3::ZERO))
    }

    fn alpha(&self) -> Result<Alpha> {
        match &*self.json.alpha_mode.to_uppercase() {
            "" | "OPAQUE" => Ok(Alpha::Opaque),
            "MASK" => Ok(Alpha::Mask(self.json.alpha_cutoff.unwrap_or(DEFAULT_ALPHA_CUTOFF).clamp(0.0, 2.0))),
            "BLEND" => Ok(Alpha::Blend),
            mode => Err(format!("`{mode}` is no alpha mode")),
        }
    }
}

/// Beer's law over the volume's thickness.
fn attenuation_of(volume: &schema::Volume) -> Vec3 {
    let depth = volume
        .attenuation_distance
        .filter(|&distance| distance > 0.0)
        .map_or(0.0, |distance| volume.thickness_factor.max(0.0) / distance);
    volume
        .attenuation_color
        .map_or(Vec3::ONE, Vec3::from)
        .clamp(Vec3::ZERO, Vec3::ONE)
        .powf(if depth.is_nan() { 0.0 } else { depth })
}

fn lobes_of(
    schema::MaterialExtensions { anisotropy, clearcoat, iridescence, sheen, .. }: &schema::MaterialExtensions,
) -> Lobes {
    let (unit, [thinnest, thickest]) = (|factor: f32| factor.clamp(0.0, 1.0), DEFAULT_FILM_NM);
    let film_nm = Vec2::new(
        iridescence.iridescence_thickness_minimum.unwrap_or(thinnest),
        iridescence.iridescence_thickness_maximum.unwrap_or(thickest),
    );
    let film = Lobes {
        iridescence: unit(iridescence.iridescence_factor),
        film_ior: iridescence.iridescence_ior.unwrap_or(DEFAULT_FILM_IOR).clamp(1.0, MAX_IOR),
        film_nm: film_nm.clamp(Vec2::ZERO, Vec2::splat(MAX_FILM_NM)),
        ..Lobes::default()
    };
    Lobes {
        clearcoat: unit(clearcoat.clearcoat_factor),
        clearcoat_roughness: unit(clearcoat.clearcoat_roughness_factor),
        sheen: Vec3::from(sheen.sheen_color_factor.map(unit)),
        sheen_roughness: unit(sheen.sheen_roughness_factor),
        anisotropy: Vec2::from_angle(anisotropy.anisotropy_rotation).normalize_or(Vec2::X)
            * unit(anisotropy.anisotropy_strength),
        ..if film.iridescence > 0.0 { film } else { Lobes::default() }
    }
}

/// Fresnel's ((n - 1) / (n + 1))², in a form that holds for an infinite index too.
fn reflectance_of(ior: Option<f32>) -> f32 {
    ior.filter(|&ior| ior != DEFAULT_IOR)
        .map_or(DIELECTRIC_F0, |ior| (1.0 - 2.0 / (ior.max(0.0) + 1.0)).powi(2))
}
