//! Metallic-roughness materials, as glTF defines them.

use glam::{Vec3, Vec4};

use super::{Lobes, Lookup, Mapping, Texture};
use crate::schema::choice;

choice! {
    /// How surfaces reflect light.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Shading {
        /// Lambert plus GGX, with normal maps.
        #[default]
        Pbr = "pbr",
        /// The base colour as a Lambert reflector, with vertex normals and no specular.
        Lambert = "lambert",
    }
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
/// One that covers less than this is not there.
pub const FAINTEST_ALPHA: f32 = 0.004;
/// Schlick's term has its mean over a hemisphere at this cosine.
pub const MEAN_FRESNEL_COSINE: f32 = 0.456;
/// What a usual non-metal, with an index of refraction of 1.5, reflects head on.
pub const DIELECTRIC_F0: f32 = 0.04;
pub const DEFAULT_IOR: f32 = 1.5;

/// What a material uses a texture for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slot {
    /// In sRGB, with alpha.
    BaseColor,
    /// In sRGB.
    Emission,
    /// Roughness in green and metalness in blue.
    MetallicRoughness,
    /// In tangent space, with green up.
    Normal,
    /// In red.
    Occlusion,
    /// Its alpha multiplies the reflection of what is not metal.
    Specular,
    /// In sRGB. It tints that reflection.
    SpecularColor,
    /// In red.
    Transmission,
    /// In alpha.
    DiffuseTransmission,
    /// In sRGB.
    DiffuseTransmissionColor,
    /// In red.
    Clearcoat,
    /// In green.
    ClearcoatRoughness,
    /// In sRGB.
    SheenColor,
    /// In alpha.
    SheenRoughness,
    /// A direction in red and green, and a strength in blue.
    Anisotropy,
    /// In red.
    Iridescence,
    /// In green.
    IridescenceThickness,
}

impl Slot {
    pub(crate) const ALL: [Self; 17] = [
        Self::BaseColor,
        Self::Emission,
        Self::MetallicRoughness,
        Self::Normal,
        Self::Occlusion,
        Self::Specular,
        Self::SpecularColor,
        Self::Transmission,
        Self::DiffuseTransmission,
        Self::DiffuseTransmissionColor,
        Self::Clearcoat,
        Self::ClearcoatRoughness,
        Self::SheenColor,
        Self::SheenRoughness,
        Self::Anisotropy,
        Self::Iridescence,
        Self::IridescenceThickness,
    ];

    pub(crate) fn is_read_by(self, shading: Shading) -> bool {
        shading == Shading::Pbr
            || matches!(
                self,
                Self::BaseColor
                    | Self::Emission
                    | Self::Transmission
                    | Self::DiffuseTransmission
                    | Self::DiffuseTransmissionColor
            )
    }
}

/// A style that shows light in flat bands. It changes only what the camera sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cel {
    /// How many tones a light gives, with its shadow: from 2 to [`Material::MAX_BANDS`].
    pub bands: u32,
    pub has_outline: bool,
}

/// What a surface is made of. Each factor multiplies its texture. Both sides reflect and block light.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// May be empty.
    pub(crate) name: String,
    pub(crate) base_color: Vec4,
    pub(crate) metallic: f32,
    pub(crate) roughness: f32,
    /// What it reflects head on where it is not metal, before `specular`.
    pub(crate) reflectance: Vec3,
    /// Multiplies the reflection of what is not metal, at every angle.
    pub(crate) specular: f32,
    /// Radiance that leaves the front side, in cd/m².
    pub(crate) emission: Vec3,
    pub(crate) alpha: Alpha,
    /// The share of the diffuse light that passes straight through instead, tinted by the base colour.
    pub(crate) transmission: f32,
    /// The share of the rest that scatters out of the other side, and its colour there.
    pub(crate) diffuse_transmission: f32,
    pub(crate) diffuse_transmission_color: Vec3,
    /// What its volume leaves of the light that goes all the way through.
    pub(crate) attenuation: Vec3,
    /// How far behind it a bent ray goes on, and the index of refraction that bends it.
    pub(crate) thickness_m: f32,
    pub(crate) ior: f32,
    pub(crate) lobes: Lobes,
    /// Whether emission leaves its back too.
    pub(crate) glows_behind: bool,
    /// Multiplies the indirect light that it gives to other surfaces.
    pub(crate) bounce: f32,
    pub(crate) casts_shadow: bool,
    pub(crate) normal_scale: f32,
    pub(crate) occlusion_strength: f32,
    /// By [`Slot`], as is the next.
    pub(crate) textures: [Option<TextureId>; Slot::ALL.len()],
    pub(crate) mappings: [Mapping; Slot::ALL.len()],
    /// Whether the alpha of its [`Slot::SpecularColor`] multiplies 1 - roughness.
    pub(crate) has_gloss_in_alpha: bool,
    /// Whether its emission stands for its colour. Vertex colours then tint that.
    pub(crate) is_unlit: bool,
    /// Whether a camera sees through its back. Light never does.
    pub(crate) is_one_sided: bool,
    /// Whether any of its vertices is not white, and whether any is not opaque.
    pub(crate) has_vertex_colors: bool,
    pub(crate) has_vertex_alpha: bool,
    pub(crate) cel: Option<Cel>,
}

impl Material {
    /// The G-buffer has three bits for them.
    pub(crate) const MAX_BANDS: u32 = 8;

    /// A fully rough non-metal of a linear colour.
    pub fn new(color: Vec3) -> Self {
        Self {
            name: String::new(),
            base_color: color.extend(1.0),
            bounce: 1.0,
            casts_shadow: true,
            metallic: 0.0,
            roughness: 1.0,
            emission: Vec3::ZERO,
            alpha: Alpha::Opaque,
            transmission: 0.0,
            diffuse_transmission: 0.0,
            diffuse_transmission_color: Vec3::ONE,
            attenuation: Vec3::ONE,
            thickness_m: 0.0,
            ior: DEFAULT_IOR,
            lobes: Lobes::default(),
            glows_behind: false,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            reflectance: Vec3::splat(DIELECTRIC_F0),
            specular: 1.0,
            textures: [None; Slot::ALL.len()],
            mappings: Default::default(),
            has_gloss_in_alpha: false,
            is_unlit: false,
            is_one_sided: false,
            has_vertex_colors: false,
            has_vertex_alpha: false,
            cel: None,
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

    /// Leaves a hole wherever its base colour's alpha is below `cutoff`.
    pub fn masked(self, cutoff: f32) -> Self {
        Self { alpha: Alpha::Mask(cutoff), ..self }
    }

    /// With `false`, every [`Light`](crate::Light) shines through it, as through the bulb around a lamp. It is
    /// still seen and lit, and still stops and bounces indirect light.
    pub fn casts_shadow(self, casts_shadow: bool) -> Self {
        Self { casts_shadow, ..self }
    }

    /// A polished pane that tints what is seen through it, and does not bend it.
    pub fn glass(tint: Vec3) -> Self {
        Self { transmission: 1.0, ..Self::new(tint).roughness(0.0) }
    }

    /// Makes glass a solid that is about `thickness_m` across. It bends the view, and leaves `attenuation` of the light that
    /// goes all the way through.
    pub fn volume(self, thickness_m: f32, attenuation: Vec3) -> Self {
        Self {
            thickness_m: thickness_m.max(0.0),
            attenuation: attenuation.clamp(Vec3::ZERO, Vec3::ONE),
            ..self
        }
    }

    /// Scatters a `share` of its diffuse light out of its other side, in a `color`, as cloth and leaves do.
    pub fn translucent(self, share: f32, color: Vec3) -> Self {
        Self {
            diffuse_transmission: share.clamp(0.0, 1.0),
            diffuse_transmission_color: color.clamp(Vec3::ZERO, Vec3::ONE),
            ..self
        }
    }

    /// Makes its back glow as its front does.
    pub fn glowing_behind(self) -> Self {
        Self { glows_behind: true, ..self }
    }

    /// Shows light in 2 to 8 flat bands. It changes only what the camera sees.
    pub fn cel(self, bands: u32, has_outline: bool) -> Self {
        Self { cel: Some(Cel { bands: bands.clamp(2, Self::MAX_BANDS), has_outline }), ..self }
    }

    /// Multiplies its base colour.
    pub fn tinted(self, color: Vec3) -> Self {
        Self { base_color: self.base_color * color.extend(1.0), ..self }
    }

    /// Gives it a texture from [`SceneBuilder::texture`](crate::SceneBuilder::texture).
    pub fn textured(mut self, slot: Slot, texture: TextureId) -> Self {
        self.textures[slot as usize] = Some(texture);
        self
    }

    /// Gives it the name that a scene file's `[[material]]` finds it by.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Says what is wrong with one that was made in code.
    pub(crate) fn check(&self) -> Result<(), String> {
        let (cutoff, most) = (
            if let Alpha::Mask(cutoff) = self.alpha { cutoff } else { 0.0 },
            super::limits::MAX_INTENSITY as f32,
        );
        let numbers: [(&str, &[f32], f32); 6] = [
            ("colour", self.base_color.as_ref(), 1.0),
            ("roughness", &[self.roughness], 1.0),
            ("metalness", &[self.metallic], 1.0),
            ("transmission", &[self.transmission], 1.0),
            ("alpha cutoff", &[cutoff], 1.0),
            ("emission", self.emission.as_ref(), most),
        ];
        match numbers
            .into_iter()
            .find(|(_, values, most)| !values.iter().all(|value| (0.0..=*most).contains(value)))
        {
            Some((what, values, most)) => {
                Err(format!("its {what} must be from 0 to {most:?}, not {values:?}"))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn note_vertex_color(&mut self, color: Vec4) {
        self.has_vertex_colors |= color != Vec4::ONE;
        self.has_vertex_alpha |= color.w < 1.0;
    }

    pub(crate) fn texture(&self, slot: Slot) -> Option<TextureId> {
        self.textures[slot as usize]
    }

    /// Whether it needs its vertices' colours or their second coordinates.
    pub(crate) fn reads_extras(&self) -> bool {
        self.has_vertex_colors || self.mappings.iter().any(|mapping| mapping.is_second)
    }

    /// Whether it reflects as any non-metal does, wherever it is one.
    pub(crate) fn has_usual_fresnel(&self) -> bool {
        (self.reflectance, self.specular) == (Vec3::splat(DIELECTRIC_F0), 1.0)
            && self.texture(Slot::Specular).or(self.texture(Slot::SpecularColor)).is_none()
    }

    /// Whether it bounces the same share of light all over.
    pub(crate) fn has_even_albedo(&self) -> bool {
        let is_idle = |slot| matches!(slot, Slot::Emission | Slot::Normal | Slot::Occlusion);
        !self.has_vertex_colors
            && Slot::ALL.into_iter().all(|slot| is_idle(slot) || self.texture(slot).is_none())
    }

    pub(crate) fn has_uneven_alpha(&self) -> bool {
        self.alpha != Alpha::Opaque && (self.texture(Slot::BaseColor).is_some() || self.has_vertex_alpha)
    }

    /// Whether what lies behind the surface may show through it.
    pub(crate) fn is_see_through(&self) -> bool {
        let is_partial = || self.has_uneven_alpha() || self.base_color.w < OPAQUE_ALPHA;
        self.transmission > 0.0 || self.alpha == Alpha::Blend && is_partial()
    }

    /// Whether it blocks all light everywhere.
    pub(crate) fn is_opaque(&self) -> bool {
        !matches!(self.alpha, Alpha::Mask(_)) && !self.is_see_through()
    }

    /// Whether emission leaves that side.
    pub(crate) fn glows_on(&self, is_front: bool) -> bool {
        is_front || self.glows_behind
    }

    /// Whether light gets through it anywhere, straight or scattered, other than by the holes of a mask.
    pub(crate) fn is_translucent(&self) -> bool {
        self.is_see_through() || self.diffuse_transmission > 0.0
    }

    /// Whether what is seen through it is shifted or blurred.
    pub(crate) fn bends_view(&self, shading: Shading) -> bool {
        /// Smoother glass blurs by less than a pixel.
        const MAX_CLEAR_ROUGHNESS: f32 = 0.06;
        shading == Shading::Pbr
            && self.transmission > 0.0
            && (self.thickness_m > 0.0 || self.roughness > MAX_CLEAR_ROUGHNESS)
    }

    /// Whether it is there, and lets no light straight through.
    pub(crate) fn is_solid_at(&self, textures: &[Texture], at: &Lookup) -> bool {
        self.is_opaque()
            || self.coverage_at(textures, at) >= OPAQUE_ALPHA && self.tint_at(textures, at) == Vec3::ZERO
    }

    /// Whether there is any of it.
    pub(crate) fn is_present_at(&self, textures: &[Texture], at: &Lookup) -> bool {
        self.coverage_at(textures, at) >= FAINTEST_ALPHA
    }

    /// What its transmission lets through, before Fresnel. A volume has two surfaces, and each takes half.
    fn tint_at(&self, textures: &[Texture], at: &Lookup) -> Vec3 {
        if self.transmission == 0.0 {
            return Vec3::ZERO;
        }
        self.base_color_at(textures, at).truncate()
            * self.attenuation.map(f32::sqrt)
            * self.transmission_at(textures, at)
    }

    /// The share of light that goes straight on through a point, at a cosine to its normal. `transmittance.glsl` is its twin.
    pub(crate) fn transmittance_at(
        &self,
        textures: &[Texture],
        at: &Lookup,
        shading: Shading,
        cosine: f32,
    ) -> Vec3 {
        let (mut tint, coverage) = (self.tint_at(textures, at), self.coverage_at(textures, at));
        if shading == Shading::Pbr && tint != Vec3::ZERO {
            let reflected = schlick(self.fresnel_at(textures, at), cosine.abs());
            tint *= (1.0 - reflected.max_element()) * (1.0 - self.metallic_roughness_at(textures, at).0);
        }
        if coverage >= OPAQUE_ALPHA { tint } else { Vec3::ONE.lerp(tint, coverage) }
    }

    /// The share of its diffuse light that leaves by the other side, and the colour that it has there.
    pub(crate) fn diffuse_transmission_at(&self, textures: &[Texture], at: &Lookup) -> (f32, Vec3) {
        let share = self.diffuse_transmission * self.texel(Slot::DiffuseTransmission, textures, at).w;
        (
            share,
            self.diffuse_transmission_color
                * self.texel(Slot::DiffuseTransmissionColor, textures, at).truncate(),
        )
    }

    /// The share of a point that the surface covers.
    pub(crate) fn coverage_at(&self, textures: &[Texture], at: &Lookup) -> f32 {
        if self.alpha == Alpha::Opaque { 1.0 } else { self.coverage(self.base_color_at(textures, at).w) }
    }

    fn coverage(&self, alpha: f32) -> f32 {
        match self.alpha {
            Alpha::Opaque => 1.0,
            Alpha::Mask(cutoff) => f32::from(alpha >= cutoff),
            Alpha::Blend => alpha,
        }
    }

    /// With alpha.
    pub(crate) fn base_color_at(&self, textures: &[Texture], at: &Lookup) -> Vec4 {
        self.base_color * at.color * self.texel(Slot::BaseColor, textures, at)
    }

    pub(crate) fn emission_at(&self, textures: &[Texture], at: &Lookup) -> Vec3 {
        let tint = if self.is_unlit { at.color } else { Vec4::ONE };
        self.emission * (tint * self.texel(Slot::Emission, textures, at)).truncate()
    }

    /// Metalness and perceptual roughness.
    pub(crate) fn metallic_roughness_at(&self, textures: &[Texture], at: &Lookup) -> (f32, f32) {
        if self.has_gloss_in_alpha {
            return (
                self.metallic,
                1.0 - (1.0 - self.roughness) * self.texel(Slot::SpecularColor, textures, at).w,
            );
        }
        let texel = self.texel(Slot::MetallicRoughness, textures, at);
        (self.metallic * texel.z, self.roughness * texel.y)
    }

    /// What the part that is not metal reflects: a colour head on, and in `w` the share at a grazing angle.
    pub(crate) fn fresnel_at(&self, textures: &[Texture], at: &Lookup) -> Vec4 {
        let head_on = self.reflectance * self.texel(Slot::SpecularColor, textures, at).truncate();
        head_on.min(Vec3::ONE).extend(1.0) * (self.specular * self.texel(Slot::Specular, textures, at).w)
    }

    pub(crate) fn transmission_at(&self, textures: &[Texture], at: &Lookup) -> f32 {
        self.transmission * self.texel(Slot::Transmission, textures, at).x
    }

    /// White if the slot has no texture.
    #[inline]
    pub(crate) fn texel(&self, slot: Slot, textures: &[Texture], at: &Lookup) -> Vec4 {
        let sample = |id: TextureId| self.mappings[slot as usize].sample(&textures[id.0 as usize], at);
        self.texture(slot).map_or(Vec4::ONE, sample)
    }
}

/// `fresnel` is the colour that is reflected head on, and in `w` the share at a grazing angle.
pub fn schlick(fresnel: Vec4, cos: f32) -> Vec3 {
    let f0 = fresnel.truncate();
    f0 + (fresnel.w - f0) * (1.0 - cos).max(0.0).powi(5)
}
