//! Turns glTF materials into ours.

use std::collections::BTreeMap;

use glam::{Affine2, Vec2, Vec3, Vec4};

use super::container::Container;
use super::material_schema::{self as schema, SpecularGlossiness, TextureUse};
use super::texture::{self, Request};
use super::{Result, item};
use crate::import::NEUTRAL_ALBEDO;
use crate::import::limits::{MAX_COORDINATE_M, MAX_INTENSITY};
use crate::scene::{
    Alpha, DIELECTRIC_F0, Mapping, Material, MaterialId, SceneBuilder, Shading, Slot, TextureId,
};

const DEFAULT_ALPHA_CUTOFF: f32 = 0.5;
const DEFAULT_IOR: f32 = 1.5;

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

fn request(slot: Slot, texture: &TextureUse) -> Request {
    Request {
        texture: texture.index,
        srgb: matches!(slot, Slot::BaseColor | Slot::Emission | Slot::SpecularColor),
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

/// Fresnel's ((n - 1) / (n + 1))², in a form that holds for an infinite index too.
fn reflectance_of(ior: Option<f32>) -> f32 {
    ior.filter(|&ior| ior != DEFAULT_IOR)
        .map_or(DIELECTRIC_F0, |ior| (1.0 - 2.0 / (ior.max(0.0) + 1.0)).powi(2))
}
