//! Turns glTF materials into ours.

use glam::{Affine2, Vec2, Vec3, Vec4};

use super::container::Container;
use super::schema::{self, TextureUse};
use super::texture::{self, Request};
use super::{Result, item};
use crate::scene::limits::MAX_INTENSITY;
use crate::scene::{Alpha, Material, MaterialId, SceneBuilder, Shading, TextureId};

/// For a surface with no material or a missing texture. glTF's own default is a white metal,
/// which would leave such a level with no diffuse bounce at all.
const NEUTRAL_ALBEDO: f32 = 0.6;
const DEFAULT_ALPHA_CUTOFF: f32 = 0.5;

/// Which texture coordinates a material reads. A vertex has one pair, so its textures share them.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Mapping {
    pub set: u32,
    pub transform: Affine2,
}

impl Mapping {
    fn of(texture: &TextureUse) -> Self {
        let moved = &texture.extensions.transform;
        let scale = moved.scale.map_or(Vec2::ONE, Vec2::from);
        Self {
            set: moved.tex_coord.unwrap_or(texture.tex_coord),
            // The extension turns anticlockwise as seen on the image, whose V runs down.
            transform: Affine2::from_scale_angle_translation(scale, -moved.rotation, moved.offset.into()),
        }
    }
}

/// Adds the materials in `used`, where `None` is that of a primitive with none, and their textures.
pub fn add_all(
    container: &Container,
    used: &[Option<usize>],
    scene: &mut SceneBuilder,
) -> Result<Vec<(MaterialId, Mapping)>> {
    let shading = scene.shading;
    let source = |index: &Option<usize>| index.map(|at| item(&container.document.materials, at, "material"));
    let sources = used.iter().map(|index| source(index).transpose()).collect::<Result<Vec<_>>>()?;
    let wanted = sources.iter().flatten().flat_map(|source| slots(source, shading)).flatten();
    let textures = texture::add_all(container, wanted.map(request).collect(), scene)?;

    let add = |source: Option<&schema::Material>| {
        let Some(source) = source else {
            return Ok((scene.material(Material::new(Vec3::splat(NEUTRAL_ALBEDO))), Mapping::default()));
        };
        let slots = slots(source, shading);
        let mut mappings = slots.iter().flatten().map(|(texture, _)| Mapping::of(texture));
        let mapping = mappings.next().unwrap_or_default();
        if mappings.any(|other| other != mapping) {
            scene.warn("a material's textures differ in UV set or transform; all follow its first texture");
        }
        let material = convert(source, slots.map(|slot| slot.map(|slot| textures[&request(slot)])))?;
        Ok((scene.material(material), mapping))
    };
    sources.into_iter().map(add).collect()
}

/// A use of a texture, and whether it holds sRGB colour.
type Slot<'a> = (&'a TextureUse, bool);

fn request((texture, srgb): Slot) -> Request {
    Request { texture: texture.index, srgb }
}

/// The base colour, emission, metallic-roughness, normal and occlusion textures that `shading` reads.
fn slots(source: &schema::Material, shading: Shading) -> [Option<Slot<'_>>; 5] {
    let pbr = &source.pbr_metallic_roughness;
    let [base, emission] =
        [&pbr.base_color_texture, &source.emissive_texture].map(|slot| Some((slot.as_ref()?, true)));
    let [metal, normal, occlusion] =
        [&pbr.metallic_roughness_texture, &source.normal_texture, &source.occlusion_texture]
            .map(|slot| Some((slot.as_ref().filter(|_| shading == Shading::Pbr)?, false)));
    [base, emission.filter(|_| source.emissive_factor != [0.0; 3]), metal, normal, occlusion]
}

/// In `textures`, `Some(None)` is one that was asked for but is missing.
fn convert(source: &schema::Material, textures: [Option<Option<TextureId>>; 5]) -> Result<Material> {
    let [base, emission, metal, normal, occlusion] = textures;
    let pbr = &source.pbr_metallic_roughness;
    let unit = |factor: Option<f32>| factor.unwrap_or(1.0).clamp(0.0, 1.0);
    let if_missing = |texture, factor: f32| if texture == Some(None) { factor } else { 1.0 };
    let glow =
        Vec3::from(source.emissive_factor) * source.extensions.emissive.emissive_strength.unwrap_or(1.0);
    if !glow.is_finite() || f64::from(glow.max_element()) > MAX_INTENSITY {
        return Err(format!("a material glows with {glow} cd/m²; the limit is {MAX_INTENSITY:e}"));
    }
    let base_color = pbr.base_color_factor.map_or(Vec4::ONE, Vec4::from).clamp(Vec4::ZERO, Vec4::ONE);
    let normal_scale = source.normal_texture.as_ref().and_then(|texture| texture.scale);
    Ok(Material {
        name: source.name.clone().unwrap_or_default(),
        bounce: 1.0,
        base_color: base_color * Vec3::splat(if_missing(base, NEUTRAL_ALBEDO)).extend(1.0),
        metallic: unit(pbr.metallic_factor) * if_missing(metal, 0.0),
        roughness: unit(pbr.roughness_factor),
        emission: glow.max(Vec3::ZERO) * if_missing(emission, 0.0),
        transmission: unit(source.extensions.transmission.transmission_factor.or(Some(0.0))),
        alpha: match &*source.alpha_mode.to_uppercase() {
            "" | "OPAQUE" => Alpha::Opaque,
            "MASK" => Alpha::Mask(source.alpha_cutoff.unwrap_or(DEFAULT_ALPHA_CUTOFF).clamp(0.0, 2.0)),
            "BLEND" => Alpha::Blend,
            mode => return Err(format!("`{mode}` is no alpha mode")),
        },
        normal_scale: normal_scale.filter(|scale| scale.is_finite()).unwrap_or(1.0),
        occlusion_strength: unit(source.occlusion_texture.as_ref().and_then(|texture| texture.scale)),
        base_color_texture: base.flatten(),
        metallic_roughness_texture: metal.flatten(),
        normal_texture: normal.flatten(),
        occlusion_texture: occlusion.flatten(),
        emission_texture: emission.flatten(),
    })
}
