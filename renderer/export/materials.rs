//! Turns our materials into glTF's.

use glam::{Vec2, Vec3};
use serde_json::{Value, json};

use super::glb::Glb;
use super::textures::{TextureWriter, flat_normals, roughness_from_gloss};
use crate::scene::{Alpha, DEFAULT_IOR, Material, Scene, Shading, Slot};

const PBR: &str = "pbrMetallicRoughness";
const ANISOTROPY: &str = "KHR_materials_anisotropy";
const CLEARCOAT: &str = "KHR_materials_clearcoat";
const IRIDESCENCE: &str = "KHR_materials_iridescence";
const SHEEN: &str = "KHR_materials_sheen";
const SPECULAR: &str = "KHR_materials_specular";
const TRANSLUCENCY: &str = "KHR_materials_diffuse_transmission";
const TRANSMISSION: &str = "KHR_materials_transmission";

pub struct MaterialWriter<'a> {
    scene: &'a Scene,
    textures: TextureWriter,
}

impl<'a> MaterialWriter<'a> {
    /// `second_set` is the `TEXCOORD_n` that holds a material's second coordinates.
    pub fn new(scene: &'a Scene, second_set: u32) -> Self {
        Self { scene, textures: TextureWriter::new(second_set) }
    }

    /// Returns its index.
    pub fn add(&mut self, glb: &mut Glb, material: &Material) -> usize {
        // glTF's unlit colour ends at 1. A brighter one is written as a black surface that glows.
        let is_unlit = material.is_unlit && material.emission.max_element() <= 1.0;
        let material = &match self.scene.shading {
            Shading::Lambert => as_lambert(material),
            _ if is_unlit => Material {
                base_color: material.emission.extend(material.base_color.w),
                emission: Vec3::ZERO,
                specular: 1.0,
                ..material.clone()
            },
            _ => material.clone(),
        };
        let mut json = core_factors(material);
        let unlit = is_unlit.then(|| ("KHR_materials_unlit", json!({})));
        for (extension, factors) in extension_factors(material).chain(unlit) {
            json["extensions"][glb.uses(extension)] = factors;
        }
        self.add_textures(glb, material, &mut json);
        glb.push("materials", json)
    }

    fn add_textures(&mut self, glb: &mut Glb, material: &Material, json: &mut Value) {
        let source = |slot: Slot| material.texture(slot).map(|id| &self.scene.textures[id.0 as usize]);
        let mapping = |slot: Slot| material.mappings[slot as usize];
        for slot in Slot::ALL.into_iter().filter(|slot| slot.is_read_by(self.scene.shading)) {
            let owner = match place_of(slot).0 {
                None if slot == Slot::Emission && material.emission == Vec3::ZERO => None,
                None => Some(&mut *json),
                Some(PBR) => json.get_mut(PBR),
                Some(extension) => json.get_mut("extensions").and_then(|all| all.get_mut(extension)),
            };
            let Some((owner, texture)) = owner.zip(source(slot)) else { continue };
            let mut info = self.textures.add(glb, texture, slot, mapping(slot));
            match slot {
                Slot::Normal => info["scale"] = material.normal_scale.into(),
                Slot::Occlusion => info["strength"] = material.occlusion_strength.into(),
                _ => {}
            }
            owner[place_of(slot).1] = info;
        }
        if let Some(specular) = source(Slot::SpecularColor).filter(|_| material.has_gloss_in_alpha) {
            let (texture, slot) =
                (roughness_from_gloss(specular, material.roughness), Slot::MetallicRoughness);
            json[PBR][place_of(slot).1] =
                self.textures.add(glb, &texture, slot, mapping(Slot::SpecularColor));
            json[PBR]["roughnessFactor"] = 1.into();
        }
        // Anisotropy needs tangents, which glTF derives only for a normal map.
        if material.lobes.anisotropy != Vec2::ZERO && source(Slot::Normal).is_none() {
            json["normalTexture"] =
                self.textures.add(glb, &flat_normals(), Slot::Normal, mapping(Slot::Anisotropy));
        }
    }
}

/// What Lambert shading leaves of it.
fn as_lambert(material: &Material) -> Material {
    Material {
        metallic: 0.0,
        roughness: if material.transmission > 0.0 { 0.0 } else { 1.0 },
        specular: 0.0,
        thickness_m: 0.0,
        lobes: Default::default(),
        has_gloss_in_alpha: false,
        ..material.clone()
    }
}

/// The object that holds a slot's texture, unless it is the material itself, and the key there.
fn place_of(slot: Slot) -> (Option<&'static str>, &'static str) {
    match slot {
        Slot::BaseColor => (Some(PBR), "baseColorTexture"),
        Slot::Emission => (None, "emissiveTexture"),
        Slot::MetallicRoughness => (Some(PBR), "metallicRoughnessTexture"),
        Slot::Normal => (None, "normalTexture"),
        Slot::Occlusion => (None, "occlusionTexture"),
        Slot::Specular => (Some(SPECULAR), "specularTexture"),
        Slot::SpecularColor => (Some(SPECULAR), "specularColorTexture"),
        Slot::Transmission => (Some(TRANSMISSION), "transmissionTexture"),
        Slot::DiffuseTransmission => (Some(TRANSLUCENCY), "diffuseTransmissionTexture"),
        Slot::DiffuseTransmissionColor => (Some(TRANSLUCENCY), "diffuseTransmissionColorTexture"),
        Slot::Clearcoat => (Some(CLEARCOAT), "clearcoatTexture"),
        Slot::ClearcoatRoughness => (Some(CLEARCOAT), "clearcoatRoughnessTexture"),
        Slot::SheenColor => (Some(SHEEN), "sheenColorTexture"),
        Slot::SheenRoughness => (Some(SHEEN), "sheenRoughnessTexture"),
        Slot::Anisotropy => (Some(ANISOTROPY), "anisotropyTexture"),
        Slot::Iridescence => (Some(IRIDESCENCE), "iridescenceTexture"),
        Slot::IridescenceThickness => (Some(IRIDESCENCE), "iridescenceThicknessTexture"),
    }
}

/// glTF's emissive colour ends at 1, and this multiplies it.
fn emissive_strength(material: &Material) -> f32 {
    material.emission.max_element().max(1.0)
}

fn core_factors(material: &Material) -> Value {
    let unit = |factor: f32| factor.clamp(0.0, 1.0);
    let mut json = json!({
        "name": material.name,
        PBR: {
            "baseColorFactor": material.base_color.map(unit),
            "metallicFactor": unit(material.metallic),
            "roughnessFactor": unit(material.roughness),
        },
        "emissiveFactor": material.emission / emissive_strength(material),
        "doubleSided": !material.is_one_sided,
    });
    match material.alpha {
        Alpha::Opaque => {}
        Alpha::Mask(cutoff) => (json["alphaMode"], json["alphaCutoff"]) = ("MASK".into(), cutoff.into()),
        Alpha::Blend => json["alphaMode"] = "BLEND".into(),
    }
    json
}

/// Those of the extensions that change anything.
fn extension_factors(material: &Material) -> impl Iterator<Item = (&'static str, Value)> {
    let Material { lobes, ior, thickness_m, transmission, diffuse_transmission, .. } = *material;
    let (strength, head_on) = (emissive_strength(material), ((ior - 1.0) / (ior + 1.0)).powi(2));
    let tint = if head_on > 0.0 { material.reflectance / head_on } else { Vec3::ONE };
    let all = [
        (strength > 1.0, "KHR_materials_emissive_strength", json!({ "emissiveStrength": strength })),
        (ior != DEFAULT_IOR, "KHR_materials_ior", json!({ "ior": ior })),
        (
            ior != DEFAULT_IOR || !material.has_usual_fresnel(),
            SPECULAR,
            json!({ "specularFactor": material.specular, "specularColorFactor": tint }),
        ),
        (transmission > 0.0, TRANSMISSION, json!({ "transmissionFactor": transmission })),
        (
            thickness_m > 0.0 && transmission + diffuse_transmission > 0.0,
            "KHR_materials_volume",
            json!({
                "thicknessFactor": thickness_m,
                "attenuationDistance": thickness_m,
                "attenuationColor": material.attenuation,
            }),
        ),
        (
            diffuse_transmission > 0.0,
            TRANSLUCENCY,
            json!({
                "diffuseTransmissionFactor": diffuse_transmission,
                "diffuseTransmissionColorFactor": material.diffuse_transmission_color,
            }),
        ),
        (
            lobes.clearcoat > 0.0,
            CLEARCOAT,
            json!({ "clearcoatFactor": lobes.clearcoat, "clearcoatRoughnessFactor": lobes.clearcoat_roughness }),
        ),
        (
            lobes.sheen != Vec3::ZERO,
            SHEEN,
            json!({ "sheenColorFactor": lobes.sheen, "sheenRoughnessFactor": lobes.sheen_roughness }),
        ),
        (
            lobes.anisotropy != Vec2::ZERO,
            ANISOTROPY,
            json!({
                "anisotropyStrength": lobes.anisotropy.length().min(1.0),
                "anisotropyRotation": lobes.anisotropy.to_angle(),
            }),
        ),
        (
            lobes.iridescence > 0.0,
            IRIDESCENCE,
            json!({
                "iridescenceFactor": lobes.iridescence,
                "iridescenceIor": lobes.film_ior,
                "iridescenceThicknessMinimum": lobes.film_nm.x,
                "iridescenceThicknessMaximum": lobes.film_nm.y,
            }),
        ),
    ];
    all.into_iter().filter(|(matters, ..)| *matters).map(|(_, name, factors)| (name, factors))
}
