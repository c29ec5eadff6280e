//! The light of a clear sky, by the method of Hillaire (2020): single scattering along each ray, with tables
//! for what reaches a point straight from the sun and for all further scattering.
//!
//! Lengths are in kilometres, and light is for one lux above the air.

use std::f32::consts::PI;

use glam::{UVec2, Vec2, Vec3, uvec2};
use rayon::prelude::*;

use super::Panorama;

pub const PLANET_KM: f32 = 6360.0;
const AIR_KM: f32 = 100.0;
const EYE_KM: f32 = 0.05;
/// Colours are means over the bands of the Rec. 709 primaries. Single wavelengths would turn twilight purple.
/// Scattering per kilometre at sea level, and the height over which it falls by e.
const GAS: Vec3 = Vec3::new(6.6e-3, 12.3e-3, 29.4e-3);
const GAS_KM: f32 = 8.0;
/// Haze takes light in inverse proportion to its wavelength, and scatters most of that, mostly forwards.
const HAZE_COLOR: Vec3 = Vec3::new(0.81, 1.0, 1.25);
const HAZE_KM: f32 = 1.5;
const HAZE_ALBEDO: f32 = 0.9;
const HAZE_FORWARDNESS: f32 = 0.76;
/// Absorption per kilometre at the layer's peak. It keeps the zenith blue at dusk.
const OZONE: Vec3 = Vec3::new(2.29e-3, 1.54e-3, 0.05e-3);
const OZONE_PEAK_KM: f32 = 25.0;
const OZONE_HALF_WIDTH_KM: f32 = 15.0;
/// Fields and woods.
pub const GROUND_ALBEDO: Vec3 = Vec3::new(0.12, 0.17, 0.08);
/// The angular radius of the sun, and of the moon.
pub const DISC_RADIUS: f32 = 0.004_65;

/// Values over the unit square, with texels on its edges.
struct Table {
    size: UVec2,
    texels: Vec<Vec3>,
}

impl Table {
    /// `row` gets its place from 0 to 1, and returns what gives its texels.
    fn new<F: Fn(f32) -> Vec3>(size: UVec2, row: impl Fn(f32) -> F + Sync) -> Self {
        let row = |y: u32| {
            let texel = row(y as f32 / (size.y - 1) as f32);
            Vec::from_iter((0..size.x).map(|x| texel(x as f32 / (size.x - 1) as f32)))
        };
        Self { size, texels: (0..size.y).into_par_iter().flat_map_iter(row).collect() }
    }

    fn at(&self, x: f32, y: f32) -> Vec3 {
        let point = Vec2::new(x, y).clamp(Vec2::ZERO, Vec2::ONE) * (self.size - 1).as_vec2();
        let first = point.as_uvec2().min(self.size - 2);
        let (share, index) = (point - first.as_vec2(), (first.y * self.size.x + first.x) as usize);
        let row = |index: usize| self.texels[index].lerp(self.texels[index + 1], share.x);
        row(index).lerp(row(index + self.size.x as usize), share.y)
    }
}

/// A place in the air.
#[derive(Clone, Copy)]
struct Level {
    /// Its row in the tables.
    row: f32,
    /// The sine of the horizon's elevation.
    horizon: f32,
}

impl Level {
    fn new(height_km: f32) -> Self {
        let height_km = height_km.max(0.0);
        let horizon = -(height_km * (2.0 * PLANET_KM + height_km)).sqrt() / (PLANET_KM + height_km);
        Self { row: (height_km / AIR_KM).sqrt(), horizon }
    }
}

/// A piece of a ray.
struct Step {
    level: Level,
    /// The zenith there: along the ray's heading, and along the zenith of its start.
    up: Vec2,
    /// The shares of light that gas and haze scatter there, times the share that gets to the ray's start.
    gas: Vec3,
    haze: Vec3,
}

/// A ray through the air, up to space or down to the ground.
struct Ray {
    steps: Vec<Step>,
    transmittance: Vec3,
    meets_ground: bool,
}

impl Ray {
    /// `rise` is the sine of its elevation.
    fn new(haze_depth: f32, height_km: f32, rise: f32, count: u32) -> Self {
        let (radius, rise) = (f64::from(PLANET_KM) + f64::from(height_km), f64::from(rise));
        let half_chord = |shell_km: f32| {
            (f64::from(shell_km).powi(2) - radius * radius * (1.0 - rise * rise)).max(0.0).sqrt()
        };
        let meets_ground = (rise as f32) < Level::new(height_km).horizon;
        let length = -radius * rise
            + if meets_ground { -half_chord(PLANET_KM) } else { half_chord(PLANET_KM + AIR_KM) };
        let mut transmittance = Vec3::ONE;
        let step = |index: u32| {
            // Steps are short near the start, where the air is densest.
            let [from, to] =
                [index, index + 1].map(|end| length.max(0.0) * (f64::from(end) / f64::from(count)).powi(2));
            let point = glam::DVec2::new((1.0 - rise * rise).sqrt(), rise) * ((from + to) / 2.0)
                + glam::DVec2::Y * radius;
            let height_km = ((point.length() - f64::from(PLANET_KM)) as f32).max(0.0);
            let gas = GAS * (-height_km / GAS_KM).exp();
            let haze = HAZE_COLOR * (haze_depth / HAZE_KM * (-height_km / HAZE_KM).exp());
            let ozone = OZONE * (1.0 - (height_km - OZONE_PEAK_KM).abs() / OZONE_HALF_WIDTH_KM).max(0.0);
            let extinction = gas + haze + ozone;
            let lost = -(extinction * -(to - from) as f32).map(f32::exp_m1);
            let weight = transmittance * lost / extinction;
            transmittance *= 1.0 - lost;
            let (level, up) = (Level::new(height_km), point.normalize().as_vec2());
            Step { level, up, gas: weight * gas, haze: weight * haze * HAZE_ALBEDO }
        };
        let steps = (0..count).map(step).collect();
        Self { steps, transmittance, meets_ground }
    }
}

pub struct Atmosphere {
    /// The optical depth of the haze, straight up and for green light.
    pub haze_depth: f32,
    transmittance: Table,
    /// The mean radiance around a point, of light that has been scattered at least once.
    scattered: Table,
}

impl Atmosphere {
    pub fn new(haze_depth: f32) -> Self {
        let height_of = |row: f32| AIR_KM * row * row;
        let transmittance = Table::new(uvec2(64, 48), |row| {
            let horizon = Level::new(height_of(row)).horizon;
            move |x: f32| {
                let rise = horizon + (1.0 - horizon) * x * x + 1e-6;
                Ray::new(haze_depth, height_of(row), rise.min(1.0), 40).transmittance
            }
        });
        let mut air =
            Self { haze_depth, transmittance, scattered: Table { size: UVec2::ZERO, texels: Vec::new() } };
        let scattered = Table::new(uvec2(96, 16), |row| air.scattered_at(height_of(row)));
        air.scattered = scattered;
        air
    }

    /// Gives a row of [`Atmosphere::scattered`].
    fn scattered_at(&self, height_km: f32) -> impl Fn(f32) -> Vec3 {
        const RISES: u32 = 16;
        const HEADINGS: u32 = 4;
        let ray = |index: u32| {
            // They crowd around the horizon, where twilight comes from.
            let root = (2 * index + 1) as f32 / RISES as f32 - 1.0;
            (Ray::new(self.haze_depth, height_km, root * root.abs(), 20), 2.0 * root.abs() / RISES as f32)
        };
        let rays: Vec<_> = (0..RISES).map(ray).collect();
        let scattering = |ray: &Ray| ray.steps.iter().map(|step| step.gas + step.haze).sum::<Vec3>();
        let fed_back: Vec3 = rays.iter().map(|(ray, weight)| scattering(ray) * *weight).sum();
        move |x| {
            let rise = (2.0 * x - 1.0) * (2.0 * x - 1.0).abs();
            let mut once = Vec3::ZERO;
            for heading in 0..HEADINGS {
                let ahead = ((heading as f32 + 0.5) / HEADINGS as f32 * PI).cos();
                let sun = Vec2::new(ahead * (1.0 - rise * rise).sqrt(), rise);
                for (ray, weight) in &rays {
                    let lit =
                        |step: &Step| (step.gas + step.haze) * self.light_at(step.level, step.up.dot(sun));
                    let ground = self.light_at(Level::new(0.0), rise) * (rise.max(0.0) * GROUND_ALBEDO / PI);
                    let behind = if ray.meets_ground { ray.transmittance * ground } else { Vec3::ZERO };
                    once += (ray.steps.iter().map(lit).sum::<Vec3>() / (4.0 * PI) + behind) * *weight;
                }
            }
            // Each further bounce passes on the same share, which makes a geometric series.
            once / HEADINGS as f32 / (1.0 - fed_back)
        }
    }

    fn transmittance_at(&self, Level { row, horizon }: Level, rise: f32) -> Vec3 {
        self.transmittance.at(((rise - horizon) / (1.0 - horizon)).max(0.0).sqrt(), row)
    }

    fn light_at(&self, level: Level, rise: f32) -> Vec3 {
        match ((rise - level.horizon) / (2.0 * DISC_RADIUS) + 0.5).min(1.0) {
            ..=0.0 => Vec3::ZERO,
            risen => self.transmittance_at(level, rise) * risen,
        }
    }

    /// The share of light that comes down through the air. `rise` is the sine of its source's elevation.
    pub fn transmittance(&self, rise: f32) -> Vec3 {
        self.transmittance_at(Level::new(0.0), rise)
    }

    /// The same at any height, and only for the part of a disc that is over the horizon.
    pub fn direct_light(&self, height_km: f32, rise: f32) -> Vec3 {
        self.light_at(Level::new(height_km), rise)
    }

    /// The sky's radiance with the sun towards +X, at an elevation in radians.
    pub fn sky(&self, elevation: f32, width: u32) -> Panorama {
        const HEADINGS: u32 = 24;
        let (sun, rows) = (Vec2::from_angle(elevation), width / 2);
        let row = |y: u32| {
            let ray = Ray::new(self.haze_depth, EYE_KM, ((y as f32 + 0.5) / rows as f32 * PI).cos(), 48);
            let towards = |heading: u32| {
                let sun = sun.with_x(sun.x * (heading as f32 / HEADINGS as f32 * PI).cos());
                ray.steps.iter().fold([Vec3::ZERO; 3], |[gas, haze, further], step| {
                    let rise = step.up.dot(sun);
                    let direct = self.light_at(step.level, rise);
                    let around =
                        self.scattered.at(0.5 + 0.5 * rise.abs().sqrt().copysign(rise), step.level.row);
                    [
                        gas + step.gas * direct,
                        haze + step.haze * direct,
                        further + (step.gas + step.haze) * around,
                    ]
                })
            };
            (Vec::from_iter((0..=HEADINGS).map(towards)), ray.transmittance)
        };
        let lit: Vec<_> = (0..rows).into_par_iter().map(row).collect();
        // The phase functions change much faster with the heading than what they multiply.
        let mut sky = Panorama::from_fn(width, |place| {
            let along = (2.0 * place.x - 1.0).abs() * HEADINGS as f32;
            let pair = &lit[(place.y * rows as f32) as usize].0[along as usize..];
            let [gas, haze, further] = [0, 1, 2].map(|part| pair[0][part].lerp(pair[1][part], along.fract()));
            let cosine = Panorama::direction_at(place).truncate().dot(sun);
            let gas_phase = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
            (gas * gas_phase + haze * forward_phase(HAZE_FORWARDNESS, cosine) + further).extend(0.0)
        });
        let lux = self.direct_light(0.0, sun.y) * sun.y.max(0.0) + sky.irradiance_from_above();
        for (texels, (_, transmittance)) in
            sky.texels.chunks_mut(width as usize).zip(&lit).skip(rows as usize / 2)
        {
            texels
                .iter_mut()
                .for_each(|texel| *texel += (lux * *transmittance * (GROUND_ALBEDO / PI)).extend(0.0));
        }
        sky
    }
}

/// Henyey and Greenstein's phase function, whose mean cosine is `forwardness`.
pub fn forward_phase(forwardness: f32, cosine: f32) -> f32 {
    let spread = 1.0 + forwardness * forwardness - 2.0 * forwardness * cosine;
    (1.0 - forwardness * forwardness) / (4.0 * PI * spread * spread.sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn light_from_the_zenith_loses_the_whole_column_of_air() {
        let depth = GAS * GAS_KM + HAZE_COLOR * 0.1 + OZONE * OZONE_HALF_WIDTH_KM;
        let passed = Atmosphere::new(0.1).transmittance(1.0);
        assert!(passed.abs_diff_eq((-depth).exp(), 0.005), "{passed}");
    }
}
