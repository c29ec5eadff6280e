//! Turns MTL's Phong materials, and its physically based keys, into ours.

use glam::{Affine2, Vec2, Vec3};

use super::Result;
use super::library::Library;
use super::maps::{Maps, Recipe};
use super::mtl::{Entry, Map};
use super::texels::Coverage;
use super::text::Examples;
use crate::color::luminance;
use crate::scene::{Alpha, Material, MaterialId, SceneBuilder, Shading, TextureId};

/// For a surface with no material or a missing texture.
const NEUTRAL_ALBEDO: f32 = 0.6;
const CUTOUT_ALPHA: f32 = 0.5;
/// OBJ's V runs up the image, and ours down.
const FLIP_V: Affine2 = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);

/// A material, and what it asks of the vertices that have it.
pub struct Look {
    pub material: MaterialId,
    pub texture_from_uv: Affine2,
}

/// A material whose textures are still to be made.
struct Plan {
    material: Material,
    texture_from_uv: Affine2,
    /// The base colour, emission, metallic-roughness and normal textures, as [`Maps::order`] numbers them.
    textures: [Option<usize>; 4],
    has_opacity_map: bool,
}

/// Adds a material for each name, and their textures.
pub fn add_all(library: &Library, names: &[String], scene: &mut SceneBuilder) -> Result<Vec<Look>> {
    let (mut maps, mut mixed, undefined) = (Maps::default(), Examples::default(), Entry::default());
    let mut plans = Vec::new();
    for name in names {
        let entry = library.entry(name).filter(|_| !name.is_empty());
        let mut plan = plan(library, entry.unwrap_or(&undefined), scene.shading, &mut maps, &mut mixed)?;
        plan.material.name = entry.map_or(name, |entry| &entry.name).clone();
        plans.push(plan);
    }
    if let Some(list) = mixed.list() {
        scene.warn(format!("the textures of {list} differ in `-s` or `-o`; all follow the first"));
    }
    let textures = maps.make(scene)?;
    let look = |plan: Plan| Look {
        texture_from_uv: plan.texture_from_uv,
        material: scene.material(finish(plan, &textures)),
    };
    Ok(plans.into_iter().map(look).collect())
}

fn plan(
    library: &Library,
    entry: &Entry,
    shading: Shading,
    maps: &mut Maps,
    mixed: &mut Examples,
) -> Result<Plan> {
    let relief = entry.normal_map.as_deref().or(entry.bump_map.as_deref());
    let [roughness, metallic, relief] =
        [entry.roughness_map.as_deref(), entry.metallic_map.as_deref(), relief]
            .map(|map| map.filter(|_| shading == Shading::Pbr));
    let [color, alpha, emission] =
        [&entry.diffuse_map, &entry.dissolve_map, &entry.emission_map].map(Option::as_deref);
    let named = [color, alpha, emission, roughness, metallic, relief];
    let mut transforms = named.iter().flatten().map(|map| transform(map));
    let first = transforms.next().unwrap_or_default();
    if transforms.any(|other| other != first) {
        mixed.add(&entry.name);
    }

    let mut material = convert(entry);
    material.normal_scale = entry.normal_map.as_ref().map_or(1.0, |map| map.bump_strength);
    let mut sources = [None; 6];
    let is_srgb = [true, false, true, false, false, false];
    for ((source, map), srgb) in sources.iter_mut().zip(named).zip(is_srgb) {
        *source = map.map_or(Ok(None), |map| maps.source(library, entry, map, srgb))?;
    }
    let [color, alpha, emission, roughness, metallic, relief] = sources;
    if entry.diffuse_map.is_some() && color.is_none() {
        material.base_color *= Vec3::splat(NEUTRAL_ALBEDO).extend(1.0);
    }
    // A map scales its factor, but exporters often leave the factor of a mapped key at 0.
    let factor =
        |given: Option<f32>| given.filter(|&factor| factor > 0.0).map_or(1.0, |factor| factor.min(1.0));
    material.roughness = roughness.map_or(material.roughness, |_| factor(entry.roughness));
    material.metallic = metallic.map_or(material.metallic, |_| factor(entry.metallic));
    material.base_color.w = alpha.map_or(material.base_color.w, |_| factor(Some(material.base_color.w)));
    material.emission = match (&entry.emission_map, emission) {
        (Some(_), None) => Vec3::ZERO,
        (Some(_), Some(_)) if material.emission == Vec3::ZERO => Vec3::ONE,
        _ => material.emission,
    };
    let recipes = [
        alpha.map(|alpha| Recipe::Cutout { color, alpha }).or(color.map(Recipe::Plain)),
        emission.map(Recipe::Plain),
        roughness.or(metallic).map(|_| Recipe::Surface { roughness, metallic }),
        relief.map(|source| match (&entry.normal_map, &entry.bump_map) {
            // Slopes from heights are too fine for 8 bits until `-bm` has multiplied them.
            (None, Some(map)) => Recipe::Bumps(source, map.bump_strength.to_bits()),
            _ => Recipe::Plain(source),
        }),
    ];
    let textures = recipes.map(|recipe| recipe.map(|recipe| maps.order(recipe)));
    Ok(Plan { material, texture_from_uv: FLIP_V * first, textures, has_opacity_map: alpha.is_some() })
}

fn transform(map: &Map) -> Affine2 {
    Affine2::from_scale_angle_translation(map.scale, 0.0, map.offset)
}

fn finish(
    Plan { material, textures, has_opacity_map, .. }: Plan,
    made: &[(TextureId, Coverage)],
) -> Material {
    let [color, emission, surface, normals] = textures.map(|index| Some(made[index?].0));
    let alpha = match textures[0].map_or(Coverage::Full, |index| made[index].1) {
        _ if material.base_color.w < 1.0 => Alpha::Blend,
        Coverage::Cutout => Alpha::Mask(CUTOUT_ALPHA),
        // A colour image's alpha may be anything, such as gloss, unless it looks like a cutout.
        Coverage::Partial if has_opacity_map => Alpha::Blend,
        Coverage::Partial | Coverage::Full => Alpha::Opaque,
    };
    Material {
        alpha,
        base_color_texture: color,
        emission_texture: emission,
        metallic_roughness_texture: surface,
        normal_texture: normals,
        ..material
    }
}

/// What the keys say, leaving the textures aside.
fn convert(entry: &Entry) -> Material {
    let is_mapped = entry.diffuse_map.is_some();
    let diffuse = entry.diffuse.filter(|&color| !is_mapped || color != Vec3::ZERO);
    let diffuse = diffuse.unwrap_or(Vec3::splat(if is_mapped { 1.0 } else { NEUTRAL_ALBEDO }));
    // MeshLab and others write `Tr 1` for an opaque surface, and nobody exports an unseen one.
    let opacity = entry.dissolve.or(entry.transparency.filter(|&share| share < 1.0).map(|share| 1.0 - share));
    let plain = Material {
        base_color: diffuse.extend(opacity.unwrap_or(1.0)),
        emission: entry.emission.unwrap_or(Vec3::ZERO),
        ..Material::new(diffuse)
    };
    let material = if entry.is_from_blender { undo_blender(entry, plain) } else { from_phong(entry, plain) };
    Material {
        base_color: material.base_color.min(glam::Vec4::ONE),
        roughness: entry.roughness.unwrap_or(material.roughness).min(1.0),
        metallic: entry.metallic.unwrap_or(material.metallic).min(1.0),
        ..material
    }
}

fn from_phong(entry: &Entry, plain: Material) -> Material {
    /// Below this a `Kd` is only there to keep a preview from being black.
    const DARK: f32 = 0.1;
    let (diffuse, specular) = (plain.base_color.truncate(), entry.specular.unwrap_or(Vec3::ZERO));
    // A Blinn-Phong lobe of exponent n is as wide as a microfacet lobe with α² = 2 / (n + 2).
    let glossy = entry.exponent.map(|exponent| (2.0 / (exponent + 2.0)).powf(0.25));
    let shows_glass = entry.filter.is_some() || plain.base_color.w < 1.0 || luminance(diffuse) < DARK;
    match entry.illumination_model {
        // 4 and 9 are glass too by the letter, but Maya and Blender write them for anything.
        Some(6 | 7) if shows_glass && entry.diffuse_map.is_none() => {
            let tint = entry.filter.filter(|&tint| tint != Vec3::ZERO).unwrap_or(Vec3::ONE);
            Material { emission: plain.emission, ..Material::glass(tint).roughness(glossy.unwrap_or(0.0)) }
        }
        Some(3 | 5 | 8) if entry.metallic.is_none() && luminance(specular) > luminance(diffuse) => {
            let base_color = specular.extend(plain.base_color.w);
            Material { base_color, ..plain }.metallic(1.0).roughness(glossy.unwrap_or(0.0))
        }
        Some(0 | 1) => plain,
        _ if specular == Vec3::ZERO => plain,
        _ => plain.roughness(glossy.unwrap_or(1.0)),
    }
}

/// Blender writes `Ns` = 1000 (1 − roughness)², metalness as `Ka` under `illum` 3 or 6, and transmission as `Tf`.
fn undo_blender(entry: &Entry, plain: Material) -> Material {
    const POLISHED_EXPONENT: f32 = 1000.0;
    let metallic = entry.ambient.filter(|_| matches!(entry.illumination_model, Some(3 | 6)));
    Material {
        roughness: entry
            .exponent
            .map_or(1.0, |exponent| 1.0 - (exponent / POLISHED_EXPONENT).min(1.0).sqrt()),
        metallic: metallic.map_or(0.0, |ambient| ambient.x),
        transmission: entry.filter.map_or(0.0, |filter| filter.x.min(1.0)),
        ..plain
    }
}
