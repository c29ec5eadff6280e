//! Where on its textures a point of a surface lies, and the colour that its vertices give it.

use bytemuck::{Pod, Zeroable};
use glam::{Affine2, U16Vec4, Vec2, Vec3, Vec4};

use super::Texture;

/// What few vertices have. Shaders read it as a `uvec4`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Extra {
    pub second_uv: Vec2,
    color: [u16; 4],
}

impl Extra {
    pub const NONE: Self = Self { second_uv: Vec2::ZERO, color: [u16::MAX; 4] };

    /// `color` is linear, and is clamped to 0..1.
    pub fn new(second_uv: Vec2, color: Vec4) -> Self {
        Self { second_uv, color: (color * f32::from(u16::MAX) + 0.5).as_u16vec4().into() }
    }

    pub fn color(&self) -> Vec4 {
        U16Vec4::from(self.color).as_vec4() / f32::from(u16::MAX)
    }

    pub fn midpoint(self, other: Self) -> Self {
        Self::new(self.second_uv.midpoint(other.second_uv), self.color().midpoint(other.color()))
    }

    pub fn bits(self) -> [u32; 4] {
        bytemuck::cast(self)
    }
}

/// How a texture lies on a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mapping {
    /// Whether it goes by [`Extra::second_uv`].
    pub is_second: bool,
    pub texture_from_uv: Affine2,
}

impl Mapping {
    pub fn place(&self, at: &Lookup) -> Vec2 {
        self.texture_from_uv.transform_point2(at.uvs[usize::from(self.is_second)])
    }

    pub fn sample(&self, texture: &Texture, at: &Lookup) -> Vec4 {
        let stretch = self.texture_from_uv.matrix2.determinant().abs().sqrt();
        texture.sample(self.place(at), at.footprints[usize::from(self.is_second)] * stretch)
    }
}

/// All that a material needs to know of a point.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    uvs: [Vec2; 2],
    /// For each set of coordinates, the width in them that textures are averaged over.
    footprints: [f32; 2],
    pub color: Vec4,
}

impl Lookup {
    pub fn extra(&self) -> Extra {
        Extra::new(self.uvs[1], self.color)
    }
}

/// The lookups all over one triangle.
#[derive(Clone, Copy)]
pub struct Lookups {
    pub(crate) uvs: [Vec2; 3],
    pub(crate) extras: Option<[Extra; 3]>,
}

impl Lookups {
    /// At the barycentric `weights` of the corners.
    #[inline]
    pub fn at(&self, weights: Vec3) -> Lookup {
        let blend = |[a, b, c]: [Vec2; 3]| a * weights.x + b * weights.y + c * weights.z;
        let mut lookup =
            Lookup { uvs: [blend(self.uvs), Vec2::ZERO], footprints: [0.0; 2], color: Vec4::ONE };
        if let Some(extras) = self.extras {
            let [a, b, c] = extras.map(|extra| extra.color());
            lookup.uvs[1] = blend(extras.map(|extra| extra.second_uv));
            // This form is exact where the corners agree, which an alpha cutoff of 1 needs.
            lookup.color = (a + (b - a) * weights.y + (c - a) * weights.z).clamp(Vec4::ZERO, Vec4::ONE);
        }
        lookup
    }

    /// The same, with textures averaged over `width_m` on a triangle of `area_m2`.
    pub(crate) fn around(&self, weights: Vec3, width_m: f32, area_m2: f32) -> Lookup {
        let footprint =
            |[a, b, c]: [Vec2; 3]| ((b - a).perp_dot(c - a).abs() / 2.0 / area_m2).sqrt() * width_m;
        let second = self.extras.map_or(0.0, |extras| footprint(extras.map(|extra| extra.second_uv)));
        Lookup { footprints: [footprint(self.uvs), second], ..self.at(weights) }
    }
}
