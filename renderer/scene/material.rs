//! Metallic-roughness materials, as glTF defines them.

use glam::{Vec2, Vec3, Vec4};

use super::Texture;
use crate::color::luminance;

/// How surfaces reflect light.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Shading {
    /// Lambert plus GGX, with normal maps.
    #[default]
    Pbr,
    /// The base colour as a Lambert reflector, with vertex normals and no specular.
    Lambert,
}

/// A texture of the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureId(pub(crate) u32);

/// What a surface's alpha means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    Opaque,
    /// Where alpha is below this there is no surface.
    Mask(f32),
    /// The share of each point that the surface covers.
    Blend,
}

/// A blended surface that covers at least this much is drawn as an opaque one.
pub const OPAQUE_ALPHA: f32 = 0.99;
/// Shadow maps, voxels and the bake let all light through a surface that stops less than this share
/// of it, and none through any other.
const BLOCKING_SHARE: f32 = 0.5;

/// What a surface is made of. Each factor multiplies its texture. Both sides reflect and block light.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// May be empty.
    pub(crate) name: String,
    pub(crate) base_color: Vec4,
    pub(crate) metallic: f32,
    pub(crate) roughness: f32,
    /// Radiance that leaves the front side, in cd/m².
    pub(crate) emission: Vec3,
    pub(crate) alpha: Alpha,
    /// The share of the diffuse light that passes straight through instead, tinted by the base colour.
    pub(crate) transmission: f32,
    /// Multiplies the indirect light that it gives to other surfaces.
    pub(crate) bounce: f32,
    pub(crate) normal_scale: f32,
    pub(crate) occlusion_strength: f32,
    pub(crate) base_color_texture: Option<TextureId>,
    /// Roughness in green and metalness in blue.
    pub(crate) metallic_roughness_texture: Option<TextureId>,
    pub(crate) normal_texture: Option<TextureId>,
    pub(crate) occlusion_texture: Option<TextureId>,
    pub(crate) emission_texture: Option<TextureId>,
}

impl Material {
    /// A fully rough non-metal of a linear colour.
    pub fn new(color: Vec3) -> Self {
        Self {
            name: String::new(),
            base_color: color.extend(1.0),
            bounce: 1.0,
            metallic: 0.0,
            roughness: 1.0,
            emission: Vec3::ZERO,
            alpha: Alpha::Opaque,
            transmission: 0.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            base_color_texture: None,
            metallic_roughness_texture: None,
            normal_texture: None,
            occlusion_texture: None,
            emission_texture: None,
        }
    }

    /// Sets perceptual roughness, from 0 (polished) to 1.
    pub fn roughness(self, roughness: f32) -> Self {
        Self { roughness, ..self }
    }

    /// Sets metalness, from 0 to 1.
    pub fn metallic(self, metallic: f32) -> Self {
        Self { metallic, ..self }
    }

    /// Makes the front side glow, in cd/m².
    pub fn emission(self, emission: Vec3) -> Self {
        Self { emission, ..self }
    }

    /// Blends the surface over what is behind it, from 0 (unseen) to 1.
    pub fn opacity(self, opacity: f32) -> Self {
        Self { alpha: Alpha::Blend, base_color: self.base_color.with_w(opacity.clamp(0.0, 1.0)), ..self }
    }

    /// A polished pane that tints what is seen through it, and does not bend it.
    pub fn glass(tint: Vec3) -> Self {
        Self { transmission: 1.0, ..Self::new(tint).roughness(0.0) }
    }

    pub(crate) fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Whether what lies behind the surface may show through it.
    pub(crate) fn is_see_through(&self) -> bool {
        let is_partial = self.base_color_texture.is_some() || self.base_color.w < OPAQUE_ALPHA;
        self.transmission > 0.0 || self.alpha == Alpha::Blend && is_partial
    }

    /// The alpha below which it blocks no light, or `None` if it is opaque everywhere.
    pub(crate) fn alpha_cutoff(&self) -> Option<f32> {
        let metallic = self.metallic_roughness_texture.map_or(self.metallic, |_| 0.0);
        let passed = self.transmission * (1.0 - metallic) * luminance(self.base_color.truncate());
        let blended = BLOCKING_SHARE / (1.0 - passed).max(1e-3);
        match self.alpha {
            Alpha::Blend => Some(blended).filter(|_| self.is_see_through()),
            _ if blended > 1.0 => Some(blended),
            Alpha::Mask(cutoff) => Some(cutoff),
            Alpha::Opaque => Some(0.0).filter(|_| self.is_see_through()),
        }
    }

    /// The share of the point `uv` that the surface covers.
    pub(crate) fn coverage_at(&self, textures: &[Texture], uv: Vec2) -> f32 {
        match self.alpha {
            Alpha::Opaque => 1.0,
            Alpha::Mask(cutoff) => f32::from(self.base_color_at(textures, uv, 0.0).w >= cutoff),
            Alpha::Blend => self.base_color_at(textures, uv, 0.0).w,
        }
    }

    pub(super) fn textures_mut(&mut self) -> impl Iterator<Item = &mut TextureId> {
        [
            &mut self.base_color_texture,
            &mut self.metallic_roughness_texture,
            &mut self.normal_texture,
            &mut self.occlusion_texture,
            &mut self.emission_texture,
        ]
        .into_iter()
        .flatten()
    }

    /// Base colour and alpha around `uv`, averaged over `footprint` in texture coordinates.
    pub(crate) fn base_color_at(&self, textures: &[Texture], uv: Vec2, footprint: f32) -> Vec4 {
        self.base_color * look_up(self.base_color_texture, textures, uv, footprint)
    }

    pub(crate) fn emission_at(&self, textures: &[Texture], uv: Vec2, footprint: f32) -> Vec3 {
        self.emission * look_up(self.emission_texture, textures, uv, footprint).truncate()
    }

    /// Metalness and perceptual roughness.
    pub(crate) fn metallic_roughness_at(&self, textures: &[Texture], uv: Vec2, footprint: f32) -> (f32, f32) {
        let texel = look_up(self.metallic_roughness_texture, textures, uv, footprint);
        (self.metallic * texel.z, self.roughness * texel.y)
    }

    /// Whether the surface blocks light at `uv`.
    pub(crate) fn is_solid_at(&self, textures: &[Texture], uv: Vec2) -> bool {
        self.alpha_cutoff().is_none_or(|cutoff| self.base_color_at(textures, uv, 0.0).w >= cutoff)
    }
}

fn look_up(id: Option<TextureId>, textures: &[Texture], uv: Vec2, footprint: f32) -> Vec4 {
    id.map_or(Vec4::ONE, |id| textures[id.0 as usize].sample(uv, footprint))
}
