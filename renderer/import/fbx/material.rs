//! Turns FBX's Lambert and Phong materials, and the physically based ones of its exporters, into ours.

use std::collections::BTreeMap;

use glam::Vec3;
use ufbx::{MaterialMap, ShaderType};

use super::texture::{self, Images};
use super::{Result, convert, is_from_blender, stated};
use crate::color::LUMENS_PER_WATT;
use crate::import::examples::{Examples, quoted};
use crate::import::maps::{Recipe, alpha_mode};
use crate::import::texels::{Channel, Coverage};
use crate::import::{NEUTRAL_ALBEDO, limits, roughness_of_exponent};
use crate::scene::{Mapping, Material, MaterialId, SceneBuilder, Shading, Slot};

const SLOTS: [Slot; 5] =
    [Slot::BaseColor, Slot::MetallicRoughness, Slot::Emission, Slot::Normal, Slot::Occlusion];

/// A material, and what it asks of the vertices that have it.
pub struct AddedMaterial {
    pub id: MaterialId,
    /// The names of at most two.
    pub uv_sets: Vec<String>,
    /// Beside a colour texture, vertex colours are usually a game's masks.
    pub takes_vertex_colors: bool,
}

/// By their index in the file. `None` is for faces that have none.
pub struct Materials(BTreeMap<Option<u32>, AddedMaterial>);

impl Materials {
    pub fn of(&self, source: Option<&ufbx::Material>) -> &AddedMaterial {
        &self.0[&key(source)]
    }
}

fn key(source: Option<&ufbx::Material>) -> Option<u32> {
    source.map(|material| material.element.typed_id)
}

/// A material whose textures are still to be made.
struct PendingMaterial {
    material: Material,
    /// For each of [`SLOTS`], as `Maps::order` numbers them.
    textures: [Option<usize>; SLOTS.len()],
    uv_sets: Vec<String>,
    has_opacity_map: bool,
}

/// Adds each material that a face has, and their textures.
pub fn add_all<'a>(
    file: &ufbx::Scene,
    used: impl Iterator<Item = Option<&'a ufbx::Material>>,
    mut images: Images<'a>,
    scene: &mut SceneBuilder,
) -> Result<Materials> {
    let used: BTreeMap<_, _> = used.map(|source| (key(source), source)).collect();
    limits::TEXTURES.check(file.texture_files.count)?;
    let emission_unit = if is_from_blender(file) { LUMENS_PER_WATT } else { 1.0 };
    let (mut plans, mut mixed) = (Vec::new(), Examples::default());
    for source in used.values() {
        let mut plan = match source {
            Some(source) => plan(source, scene.shading, &mut images, &mut mixed)?,
            None => PendingMaterial::plain(Material::new(Vec3::splat(NEUTRAL_ALBEDO))),
        };
        plan.material.emission *= emission_unit;
        plan.material
            .check()
            .map_err(|cause| format!("material {}: {cause}", quoted(&plan.material.name)))?;
        plans.push(plan);
    }
    if let Some(list) = mixed.list() {
        scene.warn(format!("in {list}, a texture takes the UV set or the placement of another"));
    }
    let made = images.maps.make(scene)?;
    let finish = |PendingMaterial { mut material, textures, uv_sets, has_opacity_map }| {
        let coverage = textures[0].map_or(Coverage::Full, |index| made[index].1);
        material.alpha = alpha_mode(material.base_color.w, coverage, has_opacity_map);
        for (slot, index) in SLOTS.into_iter().zip(textures) {
            material.textures[slot as usize] = index.map(|index| made[index].0);
        }
        AddedMaterial { id: scene.material(material), uv_sets, takes_vertex_colors: textures[0].is_none() }
    };
    Ok(Materials(used.into_keys().zip(plans.into_iter().map(finish)).collect()))
}

impl PendingMaterial {
    fn plain(material: Material) -> Self {
        Self { material, textures: Default::default(), uv_sets: Vec::new(), has_opacity_map: false }
    }

    /// A third UV set is taken for the first.
    fn mapping(&mut self, texture: &ufbx::Texture, is_from_blender: bool) -> (Mapping, bool) {
        let rank = |sets: &[String]| sets.iter().position(|name| **name == *texture.uv_set);
        if rank(&self.uv_sets).is_none() && self.uv_sets.len() < 2 {
            self.uv_sets.push(texture.uv_set.to_string());
        }
        let rank = rank(&self.uv_sets);
        (
            Mapping {
                is_second: rank == Some(1),
                texture_from_uv: texture::texture_from_uv(texture, is_from_blender),
            },
            rank.is_some(),
        )
    }
}

/// In FBX a texture replaces the value of its property.
fn plan<'a>(
    source: &'a ufbx::Material,
    shading: Shading,
    images: &mut Images<'a>,
    mixed: &mut Examples,
) -> Result<PendingMaterial> {
    let (pbr, fbx, name) = (&source.pbr, &source.fbx, &*source.element.name);
    let first = |maps: &[&'a MaterialMap]| maps.iter().find_map(|map| texture::of(map));
    // What Phong has in the place of roughness is an exponent, which is white where it is smooth.
    let is_gloss = is_classic(source) || texture::of(&pbr.roughness).is_none();
    let normals = first(&[&pbr.normal_map, &fbx.normal_map]);
    // The one or two textures that go into each of the slots.
    let named = [
        [
            first(&[&pbr.base_color, &fbx.diffuse_color]),
            first(&[&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor]),
        ],
        [first(&[&pbr.roughness, &pbr.glossiness]), first(&[&pbr.metalness])],
        [first(&[&pbr.emission_color]), None],
        [normals.or(first(&[&fbx.bump])), None],
        [first(&[&pbr.ambient_occlusion]), None],
    ];
    images.note_all(source);
    let place = format!("material {}", quoted(name));
    let (mut plan, mut sources) =
        (PendingMaterial::plain(convert(source).named(name)), [[None; 2]; SLOTS.len()]);
    for (at, slot) in SLOTS.into_iter().enumerate().filter(|(_, slot)| slot.is_read_by(shading)) {
        let mut shared = None;
        for (part, texture) in named[at].into_iter().enumerate().filter_map(|(part, it)| Some((part, it?))) {
            let (mapping, has_own_set) = plan.mapping(texture, is_from_blender(&source.element.scene));
            if *shared.get_or_insert(mapping) != mapping || !has_own_set {
                mixed.add(name);
            }
            let srgb = part == 0 && matches!(slot, Slot::BaseColor | Slot::Emission);
            let channel =
                (part == 0 && slot == Slot::MetallicRoughness && is_gloss).then_some(Channel::Inverted);
            sources[at][part] = images.source(texture, &place, srgb, channel)?;
        }
        plan.material.mappings[slot as usize] = shared.unwrap_or_default();
    }
    let [[color, alpha], [roughness, metallic], [emission, _], [relief, _], [occlusion, _]] = sources;
    let material = &mut plan.material;
    if named[0][0].is_some() {
        let stand_in = if color.is_some() { 1.0 } else { NEUTRAL_ALBEDO };
        material.base_color =
            Vec3::splat(share(&pbr.base_factor, 1.0) * stand_in).extend(material.base_color.w);
    }
    if named[2][0].is_some() {
        material.emission = Vec3::splat(emission.map_or(0.0, |_| number(&pbr.emission_factor, 1.0)));
    }
    material.base_color.w = alpha.map_or(material.base_color.w, |_| 1.0);
    material.roughness = roughness.map_or(material.roughness, |_| 1.0);
    material.metallic = metallic.map_or(material.metallic, |_| 1.0);
    let strength = Some(number(&fbx.bump_factor, 1.0)).filter(|factor| factor.is_normal()).unwrap_or(1.0);
    material.normal_scale = normals.map_or(1.0, |_| strength);
    let recipes = [
        alpha.map(|alpha| Recipe::Cutout { color, alpha }).or(color.map(Recipe::Plain)),
        roughness.or(metallic).map(|_| Recipe::Surface { roughness, metallic }),
        emission.map(Recipe::Plain),
        relief.map(|source| {
            normals.map_or(Recipe::Bumps(source, strength.to_bits()), |_| Recipe::Plain(source))
        }),
        occlusion.map(Recipe::Plain),
    ];
    let textures = recipes.map(|recipe| recipe.map(|recipe| images.maps.order(recipe)));
    Ok(PendingMaterial { textures, has_opacity_map: alpha.is_some(), ..plan })
}

/// Whether it is FBX's own Lambert or Phong, and not what Blender packs into Phong's properties.
fn is_classic(source: &ufbx::Material) -> bool {
    matches!(source.shader_type, ShaderType::Unknown | ShaderType::FbxLambert | ShaderType::FbxPhong)
}

/// What the properties say, leaving the textures aside.
fn convert(source: &ufbx::Material) -> Material {
    let pbr = &source.pbr;
    let base = color(&pbr.base_color, NEUTRAL_ALBEDO).min(Vec3::ONE) * share(&pbr.base_factor, 1.0);
    let plain =
        Material::new(base).emission(color(&pbr.emission_color, 0.0) * number(&pbr.emission_factor, 1.0));
    if is_classic(source) {
        return from_phong(source, plain);
    }
    let transmission = share(&pbr.transmission_factor, 0.0);
    let tint = base.lerp(color(&pbr.transmission_color, 1.0).min(Vec3::ONE), transmission).min(Vec3::ONE);
    Material {
        base_color: tint.extend(mean(color(&pbr.opacity, 1.0)).min(1.0)),
        roughness: share(&pbr.roughness, 1.0 - share(&pbr.glossiness, 0.0)),
        metallic: share(&pbr.metalness, 0.0),
        transmission,
        ..plain
    }
}

fn from_phong(source: &ufbx::Material, plain: Material) -> Material {
    let fbx = &source.fbx;
    // Maya keeps the factor at 1 and varies the colour, and 3ds Max does the reverse. Most add the result.
    let transparency = mean(color(&fbx.transparency_color, 1.0)) * share(&fbx.transparency_factor, 0.0);
    let opacity =
        stated(&source.element, "Opacity").map_or(1.0 - transparency, |value| value.x as f32).clamp(0.0, 1.0);
    let highlight = color(&fbx.specular_color, 0.0) * number(&fbx.specular_factor, 1.0);
    let has_highlight = source.shader_type != ShaderType::FbxLambert
        && (highlight != Vec3::ZERO || texture::of(&fbx.specular_color).is_some());
    Material {
        base_color: plain.base_color.with_w(opacity),
        roughness: roughness_of_exponent(number(&fbx.specular_exponent, 0.0)),
        specular: f32::from(has_highlight),
        ..plain
    }
}

/// Not negative, nor NaN.
fn number(map: &MaterialMap, default: f32) -> f32 {
    if map.has_value { (map.value_vec4.x as f32).max(0.0) } else { default }
}

fn share(map: &MaterialMap, default: f32) -> f32 {
    number(map, default).min(1.0)
}

/// A property of one number is a grey.
fn color(map: &MaterialMap, default: f32) -> Vec3 {
    match map.has_value && map.value_components >= 3 {
        true => convert::rgb(map.value_vec4).map(|value| value.max(0.0)),
        false => Vec3::splat(number(map, default)),
    }
}

fn mean(color: Vec3) -> f32 {
    color.element_sum() / 3.0
}
