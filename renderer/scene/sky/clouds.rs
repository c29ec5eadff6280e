//! A layer of cumulus clouds: what it hides of the sky, and how it is lit. Lengths are in kilometres.

use std::f32::consts::PI;
use std::sync::LazyLock;

use glam::{FloatExt, IVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::Panorama;
use super::atmosphere::{GROUND_ALBEDO, PLANET_KM, forward_phase};
use crate::noise;

const BASE_KM: f32 = 1.4;
const DEPTH_KM: f32 = 1.2;
/// The height at which sunlight is taken for all of the layer.
pub const MIDDLE_KM: f32 = BASE_KM + DEPTH_KM / 2.0;
const EXTINCTION_PER_KM: f32 = 30.0;
/// The pattern repeats after this.
const TILE_KM: f32 = 22.0;
const TILE_TEXELS: i32 = 512;
/// Clouds this far away are two thirds lost in the air before them.
const VISIBILITY_KM: f32 = 45.0;
/// From this cover on, the last gaps fill and the clouds merge into a sheet. Lowering the threshold instead
/// would fill the whole layer everywhere but at the field's few deepest dips, and leave the sky blank.
const CLOSING_COVER: f32 = 0.85;
/// How far the field is above the threshold in that sheet. The least still hides the sun.
const SHEET_MEAN: f32 = 1.7;
const SHEET_DEVIATION: f32 = 0.5;
const SHEET_LEAST: f32 = 0.8;
/// Of a thick cloud.
const ALBEDO: f32 = 0.8;
/// Two-stream theory lets 1 / (1 + ¾ (1 − g) τ) of the light through a layer. For droplets g is 0.85.
const DIFFUSION: f32 = 0.75 * 0.15;
/// Of the silver lining. It is below the droplets' own, since light near an edge is scattered a few times.
const FORWARDNESS: f32 = 0.65;

/// Noise with a mean of 0 and a deviation of 1, and the same values in order.
static FIELD: LazyLock<(Vec<f32>, Vec<f32>)> = LazyLock::new(|| {
    let texel = |index: i32| {
        let uv = IVec2::new(index % TILE_TEXELS, index / TILE_TEXELS).as_vec2() / TILE_TEXELS as f32;
        // Shears by whole tiles keep it seamless, and hide the grid of the noise.
        let sheared = Vec2::new(uv.x + uv.y, uv.y - uv.x);
        noise::fbm(uv, [11, 11]) + noise::fbm(sheared, [6, 6]) + 0.15 * noise::fbm(sheared, [43, 43])
    };
    let raw: Vec<f32> = (0..TILE_TEXELS * TILE_TEXELS).into_par_iter().map(texel).collect();
    let mean_of = |value: &dyn Fn(f32) -> f32| {
        (raw.iter().map(|&texel| f64::from(value(texel))).sum::<f64>() / raw.len() as f64) as f32
    };
    let mean = mean_of(&|texel| texel);
    let deviation = mean_of(&|texel| (texel - mean).powi(2)).sqrt();
    let field: Vec<f32> = raw.iter().map(|texel| (texel - mean) / deviation).collect();
    let mut sorted = field.clone();
    sorted.sort_unstable_by(f32::total_cmp);
    (field, sorted)
});

/// Points are east, the height over the base, and south.
struct Layer {
    field: &'static [f32],
    /// Cloud stands where the field is above this.
    threshold: f32,
    /// How far the clouds have merged into one sheet, from 0 to 1.
    closure: f32,
}

impl Layer {
    fn field_at(&self, place_km: Vec2) -> f32 {
        let point = place_km * (TILE_TEXELS as f32 / TILE_KM) + (128 * TILE_TEXELS) as f32;
        let (first, wrap) = (point.as_ivec2(), TILE_TEXELS - 1);
        let share = point - first.as_vec2();
        let texel = |x: i32, y: i32| self.field[((y & wrap) * TILE_TEXELS + (x & wrap)) as usize];
        let row = |y: i32| texel(first.x, y) * (1.0 - share.x) + texel(first.x + 1, y) * share.x;
        row(first.y) * (1.0 - share.y) + row(first.y + 1) * share.y
    }

    fn extinction_per_km(&self, point: Vec3) -> f32 {
        let height = point.y / DEPTH_KM;
        // A cloud is widest just over its base, and the field's highest peaks reach the layer's top.
        let field = self.field_at(point.xz());
        let sheet = (SHEET_MEAN + SHEET_DEVIATION * field).max(SHEET_LEAST);
        let excess = (field - self.threshold).lerp(sheet, self.closure)
            - 3.0 * height * height
            - (1.0 - 10.0 * height).max(0.0);
        if excess < -0.9 || !(0.0..1.0).contains(&height) {
            return 0.0;
        }
        // The same field, smaller and moved with the height, makes the billows.
        let billows = |scale: f32, lean: Vec2| self.field_at((point.xz() + point.y * lean) * scale);
        let lumps = 0.2 * billows(4.3, Vec2::new(0.9, -0.6)) + 0.13 * billows(10.7, Vec2::new(-0.8, 0.9));
        EXTINCTION_PER_KM * (1.8 * (excess + lumps)).clamp(0.0, 1.0)
    }

    /// The optical depth along a ray, in steps that grow.
    fn depth_from(&self, point: Vec3, direction: Vec3) -> f32 {
        const ENDS_KM: [f32; 9] = [0.0, 0.04, 0.1, 0.2, 0.35, 0.55, 0.85, 1.3, 2.2];
        let step = |ends: &[f32]| {
            self.extinction_per_km(point + direction * ((ends[0] + ends[1]) / 2.0)) * (ends[1] - ends[0])
        };
        ENDS_KM.windows(2).map(step).sum()
    }

    fn sighting(&self, direction: Vec3) -> Sighting {
        const STEPS: u32 = 64;
        let ahead = PLANET_KM * direction.y;
        let reach =
            |height_km: f32| (ahead * ahead + height_km * (2.0 * PLANET_KM + height_km)).sqrt() - ahead;
        let (near_km, far_km) = (reach(BASE_KM), reach(BASE_KM + DEPTH_KM));
        let point =
            |share: f32| (direction * (near_km + (far_km - near_km) * share)).with_y(DEPTH_KM * share);
        let (mut clear, mut seen) = (1.0, Sighting::default());
        for step in 0..STEPS {
            let share = (step as f32 + 0.5) / STEPS as f32;
            let depth = self.extinction_per_km(point(share)) * (far_km - near_km) / STEPS as f32;
            if depth > 0.0 {
                let taken = -clear * (-depth).exp_m1();
                // Of a long step, only the near end is seen.
                let middle = share - (0.5 - 1.0 / (2.0 + depth)) / STEPS as f32;
                seen.point += point(middle) * taken;
                clear -= taken;
            }
            if clear < 1e-4 {
                clear = 0.0;
                break;
            }
        }
        seen.opacity = 1.0 - clear;
        if seen.opacity > 0.0 {
            seen.point /= seen.opacity;
            seen.depth_above = self.depth_from(seen.point, Vec3::Y);
        }
        seen
    }
}

/// What one ray from the ground sees of the layer.
#[derive(Default)]
struct Sighting {
    opacity: f32,
    /// The middle of what is seen.
    point: Vec3,
    depth_above: f32,
}

/// What lights the clouds.
pub struct Lighting {
    /// Towards the sun or the moon.
    pub direction: Vec3,
    /// At the layer's height.
    pub lux: Vec3,
    /// At the ground, were there no cloud.
    pub ground_lux: Vec3,
}

/// The layer as it is seen from one place, which does not depend on the hour.
pub struct Clouds {
    pub cover: f32,
    width: u32,
    layer: Layer,
    /// For the upper half of a panorama.
    sightings: Vec<Sighting>,
}

impl Clouds {
    /// `cover` is the share of the ground that has cloud over it.
    pub fn new(cover: f32, width: u32) -> Self {
        let (field, sorted) = &*FIELD;
        // Thin edges cover nothing, so the threshold lies a little lower than the share says.
        let rank = (1.0 - cover.min(CLOSING_COVER)) * (sorted.len() - 1) as f32;
        let threshold = sorted[rank as usize] - 0.25 * cover.sqrt();
        let layer =
            Layer { field, threshold, closure: ((cover - CLOSING_COVER) / (1.0 - CLOSING_COVER)).max(0.0) };
        let size = Vec2::new(width as f32, (width / 2) as f32);
        let place = |index: u32| (Vec2::new((index % width) as f32, (index / width) as f32) + 0.5) / size;
        let sighting = |index| layer.sighting(Panorama::direction_at(place(index)));
        let sightings = (0..width * width / 4).into_par_iter().map(sighting).collect();
        Self { cover, width, layer, sightings }
    }

    /// The sky with the clouds before it, and their opacity in `w`. `clear` is its radiance without them.
    pub fn before(&self, clear: &Panorama, light: &Lighting) -> Panorama {
        let ambient = clear.irradiance_from_above() / PI;
        let lit_ground = light.ground_lux * (light.direction.y.max(0.0) * (1.0 - self.cover) / PI);
        // Under a closed layer the air is in shade, and veils less.
        let visibility_km = VISIBILITY_KM / (1.0 - 0.9 * self.cover.powi(2));
        // Light also leaves a lone cloud through its sides, which a closed layer does not have.
        let escape = 2.0 - self.cover;
        let mut sky = Panorama::from_fn(self.width, |place| {
            let texel = (place * Vec2::new(1.0, 0.5) * self.width as f32).as_uvec2();
            let behind = clear.at(place).truncate();
            let seen = self.sightings.get((texel.y * self.width + texel.x) as usize);
            let Some(seen) = seen.filter(|seen| seen.opacity > 0.0) else { return behind.extend(0.0) };
            let depth = self.layer.depth_from(seen.point, light.direction);
            let lining = forward_phase(FORWARDNESS, Panorama::direction_at(place).dot(light.direction));
            let radiance = light.lux
                * (ALBEDO / PI / (1.0 + DIFFUSION * depth).powf(escape) + lining * (-depth).exp())
                + ambient * (ALBEDO / (1.0 + DIFFUSION * seen.depth_above))
                + lit_ground * (GROUND_ALBEDO * ALBEDO);
            let shown = seen.opacity * (-seen.point.xz().length() / visibility_km).exp();
            behind.lerp(radiance, shown).extend(seen.opacity)
        });
        let clear_ground = light.ground_lux * (light.direction.y.max(0.0) / PI) + ambient;
        let shade = (lit_ground + sky.irradiance_from_above() / PI) / clear_ground.max(Vec3::splat(1e-20));
        sky.texels[self.sightings.len()..].iter_mut().for_each(|texel| *texel *= shade.extend(1.0));
        sky
    }
}
