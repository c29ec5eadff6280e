//! Boxes that project a picture onto the surfaces inside them.

mod atlas;
mod painter;

use glam::{DAffine3, DMat3, DVec3, Mat3, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::{Bounds, Texture};
pub use atlas::Atlas;
pub use painter::{Coat, Painter};

/// Every tile of the screen tests each one that may show.
pub const MAX_DECALS: usize = 4096;
/// Of different pictures, which all share two atlases.
pub const MAX_DECAL_MAPS: usize = 1024;
/// A decal thins out over this share of the way from its middle to its front and back, so that
/// no hard line shows where a curved surface leaves the box.
pub const DECAL_DEPTH_FADE: f32 = 0.2;

/// What a decal does to the colour under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blend {
    /// Covers it, like paint.
    Over,
    /// Tints it, like a stain. White leaves it as it is.
    Multiply,
}

/// Nine-slice borders, each as left, top, right and bottom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Border {
    /// How much of the maps they are, from 0 to 1.
    pub share: Vec4,
    /// How wide they show, whatever the decal's size.
    pub width_m: Vec4,
}

/// When a decal shows, in scene time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Life {
    pub start_s: f32,
    /// With both fades.
    pub length_s: f32,
    pub fade_in_s: f32,
    pub fade_out_s: f32,
    /// It starts again this long after each start, or never if this is 0.
    pub repeat_s: f32,
}

impl Life {
    pub const ALWAYS: Self =
        Self { start_s: 0.0, length_s: f32::INFINITY, fade_in_s: 0.0, fade_out_s: 0.0, repeat_s: 0.0 };

    /// From 0 to 1.
    fn strength_at(&self, time_s: f32) -> f32 {
        let mut age_s = time_s.max(0.0) - self.start_s;
        if self.repeat_s > 0.0 {
            // The remainder keeps the sign, so nothing shows before the first start.
            age_s %= self.repeat_s;
        }
        if time_s.max(0.0) < self.start_s || age_s >= self.length_s {
            return 0.0;
        }
        let ramp = |gone_s: f32, fade_s: f32| if gone_s < fade_s { gone_s / fade_s } else { 1.0 };
        ramp(age_s, self.fade_in_s).min(ramp(self.length_s - age_s, self.fade_out_s))
    }
}

#[derive(Clone, Debug)]
pub struct Decal {
    /// In the decal's own coordinates the box is about the origin, +X is the picture's right and +Y its top,
    /// and it is projected along -Z.
    pub world_from_decal: DAffine3,
    pub size_m: Vec3,
    pub blend: Blend,
    pub color: Vec3,
    pub opacity: f32,
    /// Without one, the surface keeps its own.
    pub roughness: Option<f32>,
    /// Without one, paint is no metal and a stain leaves the surface's own.
    pub metallic: Option<f32>,
    /// In cd/m². It multiplies `emission_map`, or else the colours of `map`.
    pub emission: Vec3,
    /// In sRGB. It multiplies `color`, and its alpha `opacity`.
    pub map: Option<Texture>,
    /// Linear, as is the next.
    pub normal_map: Option<Texture>,
    /// Its green multiplies `roughness`.
    pub roughness_map: Option<Texture>,
    /// In sRGB.
    pub emission_map: Option<Texture>,
    pub normal_scale: f32,
    pub border: Option<Border>,
    /// Whether it is cut to the ellipse in its rectangle.
    pub is_round: bool,
    /// It fades in over this distance from its outline.
    pub feather_m: f32,
    /// It is whole on surfaces that are turned from it by up to the first angle, and gone at the second.
    pub fade_deg: Vec2,
    /// Whether it also paints what can move.
    pub is_on_objects: bool,
    pub life: Life,
}

impl Decal {
    /// White paint, projected along `direction` and upright. Straight down, its top is towards -Z.
    pub fn new(position: DVec3, direction: DVec3, size_m: Vec3) -> Self {
        let back = -direction.normalize_or(DVec3::NEG_Y);
        let right = DVec3::Y.cross(back).try_normalize().unwrap_or(DVec3::X);
        let axes = DMat3::from_cols(right, back.cross(right), back);
        Self {
            world_from_decal: DAffine3::from_mat3_translation(axes, position),
            size_m,
            blend: Blend::Over,
            color: Vec3::ONE,
            opacity: 1.0,
            roughness: None,
            metallic: None,
            emission: Vec3::ZERO,
            map: None,
            normal_map: None,
            roughness_map: None,
            emission_map: None,
            normal_scale: 1.0,
            border: None,
            is_round: false,
            feather_m: 0.0,
            fade_deg: Vec2::new(60.0, 80.0),
            is_on_objects: false,
            life: Life::ALWAYS,
        }
    }

    /// Turns it anticlockwise, as seen along its direction.
    pub fn rolled(self, degrees: f64) -> Self {
        let roll = DAffine3::from_rotation_z(degrees.to_radians());
        Self { world_from_decal: self.world_from_decal * roll, ..self }
    }

    /// Moves, turns or scales it with what it is part of.
    pub fn placed(self, world_from_part: DAffine3) -> Self {
        Self { world_from_decal: world_from_part * self.world_from_decal, ..self }
    }

    pub fn opacity_at(&self, time_s: f32) -> f32 {
        self.opacity * self.life.strength_at(time_s)
    }

    pub fn centre(&self) -> Vec3 {
        self.world_from_decal.translation.as_vec3()
    }

    /// Takes an offset from its centre into its own coordinates.
    pub fn decal_from_offset(&self) -> Mat3 {
        self.world_from_decal.matrix3.inverse().as_mat3()
    }

    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.size_m / -2.0, max: self.size_m / 2.0 }.moved(self.world_from_decal.as_affine3a())
    }

    /// It is false only if the triangle is outside the box, or turned too far.
    pub fn may_paint(&self, corners: [Vec3; 3]) -> bool {
        let (decal_from_offset, half_size) = (self.decal_from_offset(), self.size_m / 2.0);
        let [a, b, c] = corners.map(|corner| decal_from_offset * (corner - self.centre()));
        let (normal, own) =
            ((b - a).cross(c - a).normalize_or_zero(), Bounds { min: -half_size, max: half_size });
        normal.z.abs() > self.angle_ramp().0
            && a.dot(normal).abs() <= half_size.dot(normal.abs())
            && own.overlaps(&Bounds::around([a, b, c]))
    }

    /// Colour, normal, roughness and emission.
    pub fn maps(&self) -> [Option<&Texture>; 4] {
        [&self.map, &self.normal_map, &self.roughness_map, &self.emission_map].map(Option::as_ref)
    }

    /// The metalness that it leaves, if it changes that.
    pub fn painted_metallic(&self) -> Option<f32> {
        self.metallic.or((self.blend == Blend::Over).then_some(0.0))
    }

    /// The roughness that it leaves before its map, if it changes that.
    pub fn painted_roughness(&self) -> Option<f32> {
        self.roughness.or(self.roughness_map.as_ref().map(|_| 1.0))
    }

    /// The cosine at which it is gone, and how fast it comes in above that.
    pub fn angle_ramp(&self) -> (f32, f32) {
        let [whole, gone] = self.fade_deg.to_array().map(|degrees| degrees.to_radians().cos());
        // The ramp is never a step, so that a surface at just the first angle has all of it.
        let span = (whole - gone).max(1e-3);
        (whole - span, span.recip())
    }

    /// Its borders, narrowed where two would overlap.
    pub fn fitted_border(&self) -> Border {
        let Some(Border { share, width_m }) = self.border else {
            return Border { share: Vec4::ZERO, width_m: Vec4::ZERO };
        };
        let fit = (self.size_m.truncate() / (width_m.xy() + width_m.zw())).min(Vec2::ONE);
        Border { share, width_m: width_m * Vec4::from((fit, fit)) }
    }
}

impl Border {
    /// `texels` are those of a picture of that size.
    pub fn new(texels: Vec4, picture: UVec2, width_m: Vec4) -> Self {
        Self { share: texels / Vec4::from((picture.as_vec2(), picture.as_vec2())), width_m }
    }
}

/// Later ones lie over earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Decals {
    all: Vec<Decal>,
    /// In a frozen scene, the mesh's triangles from this one on are those of things that move.
    first_movable: Option<usize>,
}

impl Decals {
    pub fn push(&mut self, decal: Decal) {
        self.all.push(decal);
    }

    pub fn all(&self) -> &[Decal] {
        &self.all
    }

    /// Each different picture once.
    pub fn maps(&self) -> Vec<&Texture> {
        let mut maps: Vec<_> = self.all.iter().flat_map(Decal::maps).flatten().collect();
        maps.sort_by_key(|map| *map.hash.as_bytes());
        maps.dedup_by_key(|map| map.hash);
        maps
    }

    pub fn check_limits(&self) -> Result<(), String> {
        for (count, limit, what) in
            [(self.all.len(), MAX_DECALS, "decals"), (self.maps().len(), MAX_DECAL_MAPS, "maps for decals")]
        {
            if count > limit {
                return Err(format!("it has {count} {what}; the limit is {limit}"));
            }
        }
        Ok(())
    }

    pub fn absorb(&mut self, model: Self, world_from_model: DAffine3) {
        self.all.extend(model.all.into_iter().map(|decal| decal.placed(world_from_model)));
    }

    pub fn make_local(&mut self, origin: DVec3) {
        self.all.iter_mut().for_each(|decal| decal.world_from_decal.translation -= origin);
    }

    pub fn frozen_at(&self, time_s: f32) -> Self {
        let frozen =
            |decal: &Decal| Decal { opacity: decal.opacity_at(time_s), life: Life::ALWAYS, ..decal.clone() };
        Self { all: self.all.iter().map(frozen).collect(), ..*self }
    }

    /// For when the things that move are added to a mesh of so many triangles.
    pub fn note_still_triangles(&mut self, count: usize) {
        self.first_movable.get_or_insert(count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decal_follows_its_model_and_keeps_its_precision_far_from_the_origin() {
        let (mut model, mut level) = (Decals::default(), Decals::default());
        model.push(Decal::new(DVec3::X * 0.0001, DVec3::NEG_Z, Vec3::new(2.0, 1.0, 0.5)));
        let (far, turn) = (DVec3::X * 10_000.0, glam::DQuat::from_rotation_z(90_f64.to_radians()));
        level.absorb(model, DAffine3::from_scale_rotation_translation(DVec3::new(-3.0, 1.0, 1.0), turn, far));
        level.make_local(far);
        let decal = &level.all()[0];
        assert!(decal.centre().abs_diff_eq(Vec3::Y * -0.0003, 1e-7));
        assert!(decal.bounds().size().abs_diff_eq(Vec3::new(1.0, 6.0, 0.5), 1e-5));
        assert!((decal.decal_from_offset() * Vec3::Y * 3.0).abs_diff_eq(Vec3::NEG_X, 1e-5));
    }
}
