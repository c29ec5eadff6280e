//! Turns MTL's Phong materials, and its physically based keys, into ours.

use glam::{Affine2, Vec3};

use super::Result;
use super::library::Library;
use super::mtl::{Entry, Map};
use super::parse::Document;
use crate::color::luminance;
use crate::import::examples::Examples;
use crate::import::maps::{FLIP_V, ImageUse, Maps, Origin, Recipe, Request, alpha_mode};
use crate::import::texels::Coverage;
use crate::import::textures::Sampling;
use crate::import::{NEUTRAL_ALBEDO, roughness_of_exponent};
use crate::scene::{Material, MaterialId, SceneBuilder, Shading, Slot, TextureId, Wrap};

const SLOTS: [Slot; 5] =
    [Slot::BaseColor, Slot::MetallicRoughness, Slot::Emission, Slot::SpecularColor, Slot::Normal];

/// A material, and what it asks of the vertices that have it.
pub struct AddedMaterial {
    pub material: MaterialId,
    /// A scan has the same colours in its texture and at its vertices, so only one of them may count.
    pub takes_vertex_colors: bool,
}

/// A material whose textures are still to be made.
struct PendingMaterial {
    material: Material,
    /// For each of [`SLOTS`], as [`Maps::order`] numbers them.
    textures: [Option<usize>; SLOTS.len()],
    has_opacity_map: bool,
    takes_vertex_colors: bool,
}

/// Adds each material that a face has, and their textures.
pub fn add_all(
    library: &Library,
    document: &Document,
    scene: &mut SceneBuilder,
) -> Result<Vec<AddedMaterial>> {
    let (mut maps, mut mixed) = (Maps::default(), Examples::default());
    let undefined = Entry { diffuse: (!document.colors.is_empty()).then_some(Vec3::ONE), ..Entry::default() };
    let mut plans = Vec::new();
    for name in &document.materials {
        let entry = library.entry(name).filter(|_| !name.is_empty());
        entry.inspect(|entry| library.note_images(entry));
        let mut plan = plan(library, entry.unwrap_or(&undefined), scene.shading, &mut maps, &mut mixed)?;
        plan.material.name = entry.map_or(name, |entry| &entry.name).clone();
        plans.push(plan);
    }
    if let Some(list) = mixed.list() {
        scene.warn(format!(
            "in {list}, `map_d` takes the `-s` and `-o` of `map_Kd`, and `map_Pm` those of `map_Pr`"
        ));
    }
    let textures = maps.make(scene)?;
    let look = |plan: PendingMaterial| AddedMaterial {
        takes_vertex_colors: plan.takes_vertex_colors,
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
) -> Result<PendingMaterial> {
    // The one or two maps that go into each of the slots.
    let named = [
        [entry.diffuse_map.as_deref(), entry.dissolve_map.as_deref()],
        [entry.roughness_map.as_deref(), entry.metallic_map.as_deref()],
        [entry.emission_map.as_deref(), None],
        [entry.specular_map.as_deref(), None],
        [entry.normal_map.as_deref().or(entry.bump_map.as_deref()), None],
    ];
    let (mut material, mut sources) = (convert(entry), [[None; 2]; SLOTS.len()]);
    for (at, slot) in SLOTS.into_iter().enumerate().filter(|(_, slot)| slot.is_read_by(shading)) {
        let mut placements = named[at].into_iter().flatten().map(texture_from_uv);
        let first = placements.next().unwrap_or_default();
        if placements.any(|second| second != first) {
            mixed.add(&entry.name);
        }
        material.mappings[slot as usize].texture_from_uv = first;
        let is_color = matches!(slot, Slot::BaseColor | Slot::Emission | Slot::SpecularColor);
        for (part, map) in named[at].into_iter().enumerate() {
            sources[at][part] =
                map.map_or(Ok(None), |map| source(library, entry, map, is_color && part == 0, maps))?;
        }
    }
    let [[color, alpha], [roughness, metallic], [emission, _], [specular, _], [relief, _]] = sources;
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
    material.normal_scale = entry.normal_map.as_ref().map_or(1.0, |map| map.bump_strength);
    let recipes = [
        alpha.map(|alpha| Recipe::Cutout { color, alpha }).or(color.map(Recipe::Plain)),
        roughness.or(metallic).map(|_| Recipe::Surface { roughness, metallic }),
        emission.map(Recipe::Plain),
        specular.map(Recipe::Plain),
        relief.map(|source| match (&entry.normal_map, &entry.bump_map) {
            // Slopes from heights are too fine for 8 bits until `-bm` has multiplied them.
            (None, Some(map)) => Recipe::Bumps(source, map.bump_strength.to_bits()),
            _ => Recipe::Plain(source),
        }),
    ];
    let textures = recipes.map(|recipe| recipe.map(|recipe| maps.order(recipe)));
    Ok(PendingMaterial {
        material,
        textures,
        has_opacity_map: alpha.is_some(),
        takes_vertex_colors: color.is_none(),
    })
}

fn source(
    library: &Library,
    entry: &Entry,
    map: &Map,
    srgb: bool,
    maps: &mut Maps,
) -> Result<Option<ImageUse>> {
    let place = &library.place(entry, map);
    let origin = library.image(entry, map).map_err(|cause| format!("{place}: {cause}"))?.map(Origin::File);
    let wrap = [if map.is_clamped { Wrap::Clamp } else { Wrap::Repeat }; 2];
    let sampling = Sampling { srgb, wrap, is_blocky: false };
    maps.source(Request { origin, name: &map.file, place, sampling, channel: map.channel })
}

fn texture_from_uv(map: &Map) -> Affine2 {
    FLIP_V * Affine2::from_scale_angle_translation(map.scale, 0.0, map.offset) * FLIP_V
}

fn finish(
    PendingMaterial { material, textures, has_opacity_map, .. }: PendingMaterial,
    made: &[(TextureId, Coverage)],
) -> Material {
    let coverage = textures[0].map_or(Coverage::Full, |index| made[index].1);
    let alpha = alpha_mode(material.base_color.w, coverage, has_opacity_map);
    let made = SLOTS.into_iter().zip(textures).filter_map(|(slot, index)| Some((slot, made[index?].0)));
    made.fold(Material { alpha, ..material }, |material, (slot, texture)| material.textured(slot, texture))
}

/// What the keys say, leaving the textures aside.
fn convert(entry: &Entry) -> Material {
    let is_mapped = entry.diffuse_map.is_some();
    let diffuse = entry.diffuse.filter(|&color| !is_mapped || color != Vec3::ZERO);
    let diffuse = diffuse.unwrap_or(Vec3::splat(if is_mapped { 1.0 } else { NEUTRAL_ALBEDO }));
    // MeshLab and others write `Tr 1` for an opaque surface, and nobody exports an unseen one.
    let opacity = entry.dissolve.or(entry.transparency.filter(|&share| share < 1.0).map(|share| 1.0 - share));
    let mut plain = Material {
        base_color: diffuse.extend(opacity.unwrap_or(1.0)),
        emission: entry.emission.unwrap_or(Vec3::ZERO),
        ..Material::new(diffuse)
    };
    // `Ni 1` is what exporters write when they mean nothing by it. Rounding must not make 1.5 unusual.
    if let Some(ior) = entry.ior.filter(|&ior| ior > 1.0 && ior != 1.5) {
        plain.reflectance = Vec3::splat(((ior - 1.0) / (ior + 1.0)).powi(2));
    }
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
    let glossy = entry.exponent.map(roughness_of_exponent);
    let shows_glass = entry.filter.is_some() || plain.base_color.w < 1.0 || luminance(diffuse) < DARK;
    let is_only_phong = entry.roughness.or(entry.metallic).is_none()
        && entry.roughness_map.as_ref().or(entry.metallic_map.as_ref()).is_none();
    match entry.illumination_model {
        // 4 and 9 are glass too by the letter, but Maya and Blender write them for anything.
        Some(6 | 7) if shows_glass && entry.diffuse_map.is_none() => {
            let tint = entry.filter.filter(|&tint| tint != Vec3::ZERO).unwrap_or(Vec3::ONE);
            Material { base_color: tint.extend(1.0), transmission: 1.0, ..plain }
                .roughness(glossy.unwrap_or(0.0))
        }
        Some(3 | 5 | 8) if entry.metallic.is_none() && luminance(specular) > luminance(diffuse) => {
            let base_color = specular.extend(plain.base_color.w);
            Material { base_color, ..plain }.metallic(1.0).roughness(glossy.unwrap_or(0.0))
        }
        Some(0 | 1) if is_only_phong => Material { specular: 0.0, ..plain },
        _ if is_only_phong && entry.specular == Some(Vec3::ZERO) && entry.specular_map.is_none() => {
            Material { specular: 0.0, ..plain }
        }
        _ if entry.specular.is_none() && entry.specular_map.is_none() => plain,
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
