//! Boxes that project a picture onto the surfaces inside them.

mod glow;
mod painter;

use glam::{DAffine3, DMat3, DVec3, Mat3, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::limits::Limit;
use super::texture::TextureSet;
use super::{Bounds, SceneBuilder, Texture};
use crate::Error;
use crate::schema::{choice, declare};
pub use painter::{Coat, Painter};

/// Every tile of the screen tests each one that may show.
pub const MAX_DECALS: usize = 4096;
/// Of different pictures, which all share two atlases.
const MAPS: Limit = Limit::new(1024, "maps for decals");
/// A decal thins out over this share of the way from its middle to its front and back, so that
/// no hard line shows where a curved surface leaves the box.
pub const DECAL_DEPTH_FADE: f32 = 0.2;

pub const FADE_ANGLES: &str = "two angles, the smaller first, as in [60, 80]";

choice! {
    /// What a decal does to the colour under it.
    pub enum Blend {
        /// Covers it, like paint.
        Over = "over",
        /// Tints it, like a stain. White leaves it as it is.
        Multiply = "multiply",
    }
}

/// Nine-slice borders, each as left, top, right and bottom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Border {
    /// How much of the maps they are, from 0 to 1.
    pub share: Vec4,
    /// How wide they show, whatever the decal's size.
    pub width_m: Vec4,
}

declare! {
    /// When a decal shows, in scene time.
    #[derive(Copy)]
    pub struct Life {
        /// How long it lasts, with both fades.
        "life" length_s: f32 = f32::INFINITY, TIME, absence: Means("for ever");
        /// How long it takes to appear.
        "fade_in" fade_in_s: f32 = 0.0, TIME;
        /// How long it takes to go.
        "fade_out" fade_out_s: f32 = 0.0, TIME, needs: "life";
        /// The time from one start to the next.
        "repeat" repeat_s: f32, PERIOD, absence: Means("never");
    } also {
        /// When it appears.
        start_s: f32;
    }
}

impl Life {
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

declare! {
    /// A box that projects paint onto the surfaces inside it. It is white until its fields say otherwise.
    pub struct Decal {
        /// Width, height and depth. The depth defaults to 0.2, and its outer tenth at each end fades.
        "size" size_m: Vec3 = Vec3::new(1.0, 1.0, 0.2),
            Numbers(&Number(0.001..=1e4), &[2, 3], "[width, height] or [width, height, depth]"), absence: Required;
        /// Multiplies the map.
        "color" color: Vec3 = Vec3::ONE, Color(1.0);
        /// `over` covers the surface's colour and glow, like paint. `multiply` tints them, like a stain.
        "blend" blend: Blend = Blend::Over, Choice(Blend::NAMES), absence: Means("`over` with a `color` or `map`");
        /// Multiplies the map's alpha.
        "opacity" opacity: f32 = 1.0, SHARE;
        /// 0 is polished.
        "roughness" roughness: Option<f32>, SHARE, absence: Means("the surface's");
        /// Without it, paint is no metal.
        "metallic" metallic: Option<f32>, SHARE, absence: Means("a stain keeps the surface's");
        /// Its glow in cd/m².
        "emission" emission: Vec3 = Vec3::ZERO, RADIANCE;
        /// Multiplies the normal map's slopes.
        "normal_scale" normal_scale: f32 = 1.0, Number(-100.0..=100.0);
        /// Cuts it to an ellipse.
        "round" is_round: bool = false, Switch;
        /// It fades in over this distance from its outline.
        "feather" feather_m: f32 = 0.0, Number(0.0..=1e4);
        /// It is whole on surfaces that are turned from it by up to the first angle, and gone at the second.
        "fade_angles" fade_deg: Vec2 = Vec2::new(60.0, 80.0), Numbers(&Number(0.0..=180.0), &[2], FADE_ANGLES);
        /// Whether it also paints movable objects and crowds. It does not move with them.
        "on_objects" is_on_objects: bool = false, Switch;
    } with {
        /// When it shows.
        life: Life;
    } also {
        /// In its own coordinates the box is about the origin, +X is the picture's right and +Y its top, and it
        /// is projected along -Z.
        world_from_decal: DAffine3;
        /// In sRGB. It multiplies `color`, and its alpha `opacity`.
        map: Option<Texture>;
        /// Linear, as is the next.
        normal_map: Option<Texture>;
        /// Its green multiplies `roughness`.
        roughness_map: Option<Texture>;
        /// In sRGB. It multiplies `emission`, as `map` does without it.
        emission_map: Option<Texture>;
        /// The parts of its maps that do not stretch.
        border: Option<Border>;
    }
}

impl Decal {
    /// Puts it at `position`, projected along `direction` and upright. Straight down, its top is towards -Z.
    pub fn projected(self, position: DVec3, direction: DVec3) -> Self {
        let back = -direction.normalize_or(DVec3::NEG_Y);
        let right = DVec3::Y.cross(back).try_normalize().unwrap_or(DVec3::X);
        let axes = DMat3::from_cols(right, back.cross(right), back);
        Self { world_from_decal: DAffine3::from_mat3_translation(axes, position), ..self }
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

    pub(crate) fn opacity_at(&self, time_s: f32) -> f32 {
        self.opacity * self.life.strength_at(time_s)
    }

    /// Whether it is the same at all times.
    pub(crate) fn is_lasting(&self) -> bool {
        self.life.strength_at(0.0) == 1.0 && self.life.length_s.is_infinite()
    }

    pub(crate) fn centre(&self) -> Vec3 {
        self.world_from_decal.translation.as_vec3()
    }

    /// Takes an offset from its centre into its own coordinates.
    pub(crate) fn decal_from_offset(&self) -> Mat3 {
        self.world_from_decal.matrix3.inverse().as_mat3()
    }

    pub(crate) fn bounds(&self) -> Bounds {
        Bounds { min: self.size_m / -2.0, max: self.size_m / 2.0 }.moved(self.world_from_decal.as_affine3a())
    }

    /// It is false only if the triangle is outside the box, or turned too far.
    pub(crate) fn may_paint(&self, corners: [Vec3; 3]) -> bool {
        let (decal_from_offset, half_size) = (self.decal_from_offset(), self.size_m / 2.0);
        let [a, b, c] = corners.map(|corner| decal_from_offset * (corner - self.centre()));
        let (normal, own) =
            ((b - a).cross(c - a).normalize_or_zero(), Bounds { min: -half_size, max: half_size });
        normal.z.abs() > self.angle_ramp().0
            && a.dot(normal).abs() <= half_size.dot(normal.abs())
            && own.overlaps(&Bounds::around([a, b, c]))
    }

    /// Colour, normal, roughness and emission.
    pub(crate) fn maps(&self) -> [Option<&Texture>; 4] {
        [&self.map, &self.normal_map, &self.roughness_map, &self.emission_map].map(Option::as_ref)
    }

    /// The metalness that it leaves, if it changes that.
    pub(crate) fn painted_metallic(&self) -> Option<f32> {
        self.metallic.or((self.blend == Blend::Over).then_some(0.0))
    }

    /// The roughness that it leaves before its map, if it changes that.
    pub(crate) fn painted_roughness(&self) -> Option<f32> {
        self.roughness.or(self.roughness_map.as_ref().map(|_| 1.0))
    }

    /// The cosine at which it is gone, and how fast it comes in above that.
    pub(crate) fn angle_ramp(&self) -> (f32, f32) {
        let [whole, gone] = self.fade_deg.to_array().map(|degrees| degrees.to_radians().cos());
        // The ramp is never a step, so that a surface at just the first angle has all of it.
        let span = (whole - gone).max(1e-3);
        (whole - span, span.recip())
    }

    /// Its borders, narrowed where two would overlap.
    pub(crate) fn fitted_border(&self) -> Border {
        let Some(Border { share, width_m }) = self.border else {
            return Border { share: Vec4::ZERO, width_m: Vec4::ZERO };
        };
        let fit = (self.size_m.truncate() / (width_m.xy() + width_m.zw())).min(Vec2::ONE);
        Border { share, width_m: width_m * Vec4::from((fit, fit)) }
    }
}

/// Later ones lie over earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Decals {
    all: Vec<Decal>,
    maps: TextureSet,
    /// In a frozen scene, the mesh's triangles from this one on are those of things that move.
    first_movable: Option<usize>,
}

impl Decals {
    pub fn push(&mut self, decal: Decal) {
        decal.maps().into_iter().flatten().for_each(|map| self.maps.add(map));
        self.all.push(decal);
    }

    pub fn all(&self) -> &[Decal] {
        &self.all
    }

    /// Each different picture once.
    pub fn maps(&self) -> Vec<&Texture> {
        self.maps.iter().collect()
    }

    /// Whether the lasting ones of both leave the same colours.
    pub fn paint_as(&self, other: &Self) -> bool {
        let looks = |all: &Self| {
            let look = |it: &Decal| {
                let shape =
                    (it.world_from_decal, it.size_m, it.is_round, it.feather_m, it.fade_deg, it.border);
                (shape, it.color, it.blend, it.opacity, it.map.as_ref().map(|map| map.hash))
            };
            Vec::from_iter(all.all.iter().filter(|decal| decal.is_lasting()).map(look))
        };
        looks(self) == looks(other)
    }

    pub fn check_limits(&self) -> Result<(), String> {
        Limit::new(MAX_DECALS as u64, "decals").check(self.all.len()).and(MAPS.check(self.maps.iter().len()))
    }

    pub fn absorb(&mut self, model: Self, world_from_model: DAffine3) {
        model.all.into_iter().for_each(|decal| self.push(decal.placed(world_from_model)));
    }

    pub fn make_local(&mut self, origin: DVec3) {
        self.all.iter_mut().for_each(|decal| decal.world_from_decal.translation -= origin);
    }

    pub fn frozen_at(&self, time_s: f32) -> Self {
        let frozen = |decal: &Decal| Decal {
            opacity: decal.opacity_at(time_s),
            life: Life::default(),
            ..decal.clone()
        };
        Self { all: self.all.iter().map(frozen).collect(), maps: self.maps.clone(), ..*self }
    }

    /// For when the things that move are added to a mesh of so many triangles.
    pub fn note_still_triangles(&mut self, count: usize) {
        self.first_movable.get_or_insert(count);
    }
}

impl SceneBuilder {
    /// Adds a decal over those before it. It fails if that makes too many.
    pub fn decal(&mut self, decal: Decal) -> crate::Result<()> {
        self.dressing.decals.push(decal);
        self.dressing.decals.check_limits().map_err(Error::Input)
    }
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decal_follows_its_model_and_keeps_its_precision_far_from_the_origin() {
        let (mut model, mut level) = (Decals::default(), Decals::default());
        model.push(
            Decal { size_m: Vec3::new(2.0, 1.0, 0.5), ..Decal::default() }
                .projected(DVec3::X * 0.0001, DVec3::NEG_Z),
        );
        let (far, turn) = (DVec3::X * 10_000.0, glam::DQuat::from_rotation_z(90_f64.to_radians()));
        level.absorb(model, DAffine3::from_scale_rotation_translation(DVec3::new(-3.0, 1.0, 1.0), turn, far));
        level.make_local(far);
        let decal = &level.all()[0];
        assert!(decal.centre().abs_diff_eq(Vec3::Y * -0.0003, 1e-7));
        assert!(decal.bounds().size().abs_diff_eq(Vec3::new(1.0, 6.0, 0.5), 1e-5));
        assert!((decal.decal_from_offset() * Vec3::Y * 3.0).abs_diff_eq(Vec3::NEG_X, 1e-5));
    }
}
