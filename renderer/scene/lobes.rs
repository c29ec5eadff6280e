//! The rarer ways in which a material reflects, as glTF's extensions define them.

use glam::{Vec2, Vec3};

use super::{Lookup, Material, Slot, Texture};

/// Each factor multiplies its texture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lobes {
    pub clearcoat: f32,
    pub clearcoat_roughness: f32,
    pub sheen: Vec3,
    pub sheen_roughness: f32,
    /// Its length is the strength. It points along the highlight, in the plane of the texture coordinates with V up.
    pub anisotropy: Vec2,
    pub iridescence: f32,
    pub film_ior: f32,
    /// Where its texture is 0, and where it is 1 or there is none.
    pub film_nm: Vec2,
}

impl Lobes {
    /// Whether shading needs more than one specular lobe that is the same all round.
    pub fn has_any(&self) -> bool {
        self.clearcoat > 0.0 || self.sheen != Vec3::ZERO || self.anisotropy != Vec2::ZERO
    }
}

impl Material {
    /// Covers it with a varnish of a `strength` and a roughness from 0 to 1.
    pub fn clearcoat(self, strength: f32, roughness: f32) -> Self {
        Self {
            lobes: Lobes {
                clearcoat: strength.clamp(0.0, 1.0),
                clearcoat_roughness: roughness.clamp(0.0, 1.0),
                ..self.lobes
            },
            ..self
        }
    }

    /// Gives it the bright rim of velvet.
    pub fn sheen(self, color: Vec3, roughness: f32) -> Self {
        Self {
            lobes: Lobes {
                sheen: color.clamp(Vec3::ZERO, Vec3::ONE),
                sheen_roughness: roughness.clamp(0.0, 1.0),
                ..self.lobes
            },
            ..self
        }
    }

    /// Stretches its highlights, as brushing does, by a `strength` up to 1 and at an angle to its texture's U.
    pub fn anisotropy(self, strength: f32, angle_deg: f32) -> Self {
        Self {
            lobes: Lobes {
                anisotropy: Vec2::from_angle(angle_deg.to_radians()) * strength.clamp(0.0, 1.0),
                ..self.lobes
            },
            ..self
        }
    }

    /// Covers it with a film whose reflections interfere, as on a soap bubble.
    pub fn thin_film(self, ior: f32, thickness_nm: f32) -> Self {
        Self {
            lobes: Lobes {
                iridescence: 1.0,
                film_ior: ior.max(1.0),
                film_nm: Vec2::splat(thickness_nm.max(0.0)),
                ..self.lobes
            },
            ..self
        }
    }

    /// The texture whose coordinates give its tangents.
    pub(crate) fn tangent_slot(&self) -> Slot {
        if self.texture(Slot::Normal).is_some() { Slot::Normal } else { Slot::Anisotropy }
    }

    /// With their textures applied. `lobesHere` in `gbuffer.frag` is its twin.
    pub(crate) fn lobes_at(&self, textures: &[Texture], at: &Lookup) -> Lobes {
        let (own, texel) = (self.lobes, |slot: Slot| self.texel(slot, textures, at));
        let grain = self.texture(Slot::Anisotropy).map_or(Vec2::X, |_| {
            let texel = texel(Slot::Anisotropy);
            (Vec2::new(texel.x, texel.y) * 2.0 - 1.0).normalize_or(Vec2::X) * texel.z
        });
        Lobes {
            clearcoat: own.clearcoat * texel(Slot::Clearcoat).x,
            clearcoat_roughness: own.clearcoat_roughness * texel(Slot::ClearcoatRoughness).y,
            sheen: own.sheen * texel(Slot::SheenColor).truncate(),
            sheen_roughness: own.sheen_roughness * texel(Slot::SheenRoughness).w,
            anisotropy: own.anisotropy.rotate(grain),
            iridescence: own.iridescence * texel(Slot::Iridescence).x,
            film_ior: own.film_ior,
            film_nm: Vec2::splat(
                own.film_nm.x + (own.film_nm.y - own.film_nm.x) * texel(Slot::IridescenceThickness).y,
            ),
        }
    }
}
