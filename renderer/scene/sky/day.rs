//! A sky that follows the clock, and what it gives at one hour.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use glam::{Vec3, Vec4};

use super::almanac::{Date, Positions, Site};
use super::bodies::Bodies;
use super::clouds::{self, Lighting};
use super::plate_cache::{PlateCache, Wanted};
use super::set::{SkySet, around};
use super::{Panorama, Plate, SkyLayer, SkyMap};
use crate::color::luminance;
use crate::scene::{Light, Scene};

/// Above the air.
pub const SUN_LUX: f32 = 128_000.0;
const FULL_MOON_LUX: f32 = 0.32;
/// The moon is redder than the sun that lights it.
const MOON_TINT: Vec3 = Vec3::new(1.1, 0.99, 0.83);
/// Airglow and the stars that the eye cannot tell apart, in cd/m².
const NIGHT_GLOW: Vec3 = Vec3::new(1.7e-4, 2.2e-4, 3.0e-4);
const CLEAR_WIDTH: u32 = 256;
/// That of clouds which are made while the scene is shown.
const CLOUDY_WIDTH: u32 = 1536;
/// Clear skies are made for so many elevations from the horizon to the zenith, most of them low.
const RISEN_STEPS: f32 = 40.0;
/// And for these below it. The last is 18° down, where twilight ends.
const SET_STEPS: f32 = 18.0;
const WEIGHT_STEPS: f32 = 128.0;
const TURN_STEPS: f32 = 1440.0;

#[derive(Clone)]
pub struct Day {
    pub site: Site,
    /// At scene time 0.
    pub hour: f64,
    pub hours_per_second: f64,
    /// From clear at 0 to overcast at 1.
    pub weather: f32,
    /// Multiplies all of its light.
    pub color: Vec3,
    /// Pre-rendered skies, in place of the physical one.
    pub set: Option<Arc<SkySet>>,
    pub plates: Arc<PlateCache>,
    /// The place of the sun or moon in [`Scene::lights`].
    pub light: Option<usize>,
    /// The hour and weather that settings have put in place of those of another scene.
    pub overrides: Option<([Option<f32>; 2], Arc<Scene>)>,
}

/// The sky at one hour.
#[derive(Clone)]
pub struct Daylight {
    /// Its mean radiance over the horizon.
    pub mean: Vec3,
    pub map: Arc<SkyMap>,
    /// The sun, or the moon once the sun has set.
    pub light: Light,
}

/// A plate, the mean radiance that it stands for, and its turn.
type WeightedPlate = (Arc<Plate>, Vec3, f32);

impl Day {
    pub const NOON: f64 = 12.0;
    pub const HAZE: f32 = 0.05;

    /// A clear noon that stands still.
    pub fn new(plates: Arc<PlateCache>) -> Self {
        let site = Site { date: Date::EQUINOX, latitude_deg: 45.0, rotation_deg: 0.0 };
        Self {
            site,
            hour: Self::NOON,
            hours_per_second: 0.0,
            weather: 0.0,
            color: Vec3::ONE,
            set: None,
            plates,
            light: None,
            overrides: None,
        }
    }

    pub fn runs(&self) -> bool {
        self.hours_per_second != 0.0
    }

    pub fn hour_at(&self, time_s: f32) -> f64 {
        self.hour + self.hours_per_second * f64::from(time_s)
    }

    /// It fails if a file of its set does.
    pub fn at(&self, hour: f64) -> Result<Daylight, String> {
        let positions = self.site.at(hour);
        let is_keyed = self.set.is_some() || self.weather > 0.0;
        let (parts, glow) =
            if is_keyed { (self.keyed(hour)?, Vec3::ZERO) } else { (self.clear(&positions), NIGHT_GLOW) };
        let mean = (parts.iter().map(|(_, mean, _)| *mean).sum::<Vec3>() + glow).max(Vec3::splat(1e-12));
        let level = luminance(mean);
        // In steps too small to see, the map stays the same for several frames, and is rendered less often.
        let stepped = |weight: Vec4| (weight * WEIGHT_STEPS).round() / WEIGHT_STEPS;
        let layer = |(plate, part, turn): WeightedPlate| SkyLayer {
            plate,
            weight: stepped((part / mean).extend(luminance(part) / level)),
            turn: (turn * TURN_STEPS).round() / TURN_STEPS,
        };
        let even = stepped((glow / mean).extend(0.0)).truncate();
        let mut map = SkyMap::of_layers(parts.into_iter().map(layer).collect(), even);
        map.bodies = Some(self.bodies(&positions, mean));

        let (direction, lux) = self.brighter(&positions, 0.0);
        let lux = lux * Bodies::through(map.cloud_towards(direction)) * self.color;
        Ok(Daylight {
            mean: mean * self.color,
            map: Arc::new(map),
            light: Light::directional(-direction, lux),
        })
    }

    /// The direction and the lux of the sun or the moon, whichever gives more at a height.
    fn brighter(&self, positions: &Positions, height_km: f32) -> (Vec3, Vec3) {
        let [sun, moon] = sources(positions)
            .map(|(towards, lux)| (towards, lux * self.plates.air.direct_light(height_km, towards.y)));
        if luminance(moon.1) > luminance(sun.1) { moon } else { sun }
    }

    fn bodies(&self, positions: &Positions, mean: Vec3) -> Bodies {
        let air = &self.plates.air;
        let [sun, moon] = sources(positions)
            .map(|(towards, lux)| lux * air.transmittance(towards.y) / (Bodies::DISC_SR * mean));
        let lit_share = (1.0 - positions.sun.dot(positions.moon)) / 2.0;
        Bodies {
            sun: positions.sun,
            sun_radiance: sun,
            moon: positions.moon,
            moon_radiance: moon / lit_share.max(1e-3),
            stars_from_scene: positions.stars_from_scene,
            star_gain: mean.recip(),
            air_depth: -air.transmittance(1.0).ln(),
        }
    }

    /// The air under the sun and under the moon, each between the two nearest elevations.
    fn clear(&self, positions: &Positions) -> Vec<WeightedPlate> {
        /// What gives less than this share of the other's light is left out.
        const FAINT: f32 = 1e-3;
        let lit_by = |(towards, lux): (Vec3, Vec3)| {
            let elevation = towards.y.clamp(-1.0, 1.0).asin() / FRAC_PI_2;
            let step = RISEN_STEPS * elevation.abs().sqrt().copysign(elevation);
            if step < -SET_STEPS {
                return Vec::new();
            }
            let below = step.floor().min(RISEN_STEPS - 1.0);
            let plates = [(below, 1.0 - (step - below)), (below + 1.0, step - below)].map(|(step, share)| {
                let elevation = FRAC_PI_2 * (step / RISEN_STEPS) * (step / RISEN_STEPS).abs();
                (
                    self.plates
                        .clear(step as i32, || Plate::of_sky(self.plates.air.sky(elevation, CLEAR_WIDTH))),
                    share,
                )
            });
            let turn = -towards.z.atan2(towards.x) / TAU;
            blended(plates.into()).map(|(plate, mean)| (plate, mean * lux, turn)).collect()
        };
        let mut both = sources(positions).map(lit_by);
        let levels =
            both.each_ref().map(|parts| parts.iter().map(|(_, mean, _)| luminance(*mean)).sum::<f32>());
        for (parts, level) in both.iter_mut().zip(levels) {
            parts.retain(|_| level >= FAINT * levels[0].max(levels[1]));
        }
        both.concat()
    }

    /// The large plates that an hour is blended from, with their shares.
    fn wanted(&self, hour: f64) -> Vec<(Wanted, f32)> {
        let mut wanted =
            self.set.as_ref().map_or_else(|| self.cloudy(hour), |set| set.around(hour, self.weather));
        wanted.retain(|(_, share)| *share > 0.0);
        wanted
    }

    fn cloudy(&self, hour: f64) -> Vec<(Wanted, f32)> {
        let (hours, midnight) = (self.key_hours(), (hour / 24.0).floor() * 24.0);
        let wanted = |(index, share): (usize, f32)| {
            // The first key of the next day follows the last of this one.
            let is_next_day = index == 0 && hour - midnight > hours[1];
            let hour = midnight + hours[index] + if is_next_day { 24.0 } else { 0.0 };
            let day = Self { site: Site { rotation_deg: 0.0, ..self.site }, ..self.clone() };
            let name = format!("{:?} {} {hour}", day.site, day.weather);
            let key = name.clone();
            let picture = move || {
                day.plates.stored(&key, CLOUDY_WIDTH, || day.picture(hour, day.weather, CLOUDY_WIDTH))
            };
            let make = Box::new(move || Ok(Plate::of_sky(picture())));
            (Wanted { name, make }, share)
        };
        around(&hours, hour).map(wanted).into()
    }

    fn keyed(&self, hour: f64) -> Result<Vec<WeightedPlate>, String> {
        /// No keys of the physical sky are closer, so none is skipped.
        const AHEAD_HOURS: f64 = 0.25;
        let (now, shares): (Vec<_>, Vec<_>) = self.wanted(hour).into_iter().unzip();
        let soon = if self.runs() { self.wanted(hour + AHEAD_HOURS) } else { Vec::new() };
        let plates = self.plates.plates(now, soon.into_iter().map(|(wanted, _)| wanted).collect())?;
        let turn = (self.site.rotation_deg / 360.0) as f32;
        Ok(blended(plates.into_iter().zip(shares).collect())
            .map(|(plate, mean)| (plate, mean, turn))
            .collect())
    }

    /// Hours from 0 on, between which a sky may be blended: every one, and every quarter in twilight.
    pub fn key_hours(&self) -> Vec<f64> {
        let is_twilight = |hour: f64| (-0.24..0.14).contains(&self.site.at(hour).sun.y);
        let quarters = (0..96).map(|quarter| f64::from(quarter) / 4.0);
        quarters.filter(|&hour| hour.fract() == 0.0 || is_twilight(hour)).collect()
    }

    /// The physical sky under a share of cloud, in cd/m², with the clouds' opacity in `w`.
    pub fn picture(&self, hour: f64, cover: f32, width: u32) -> Panorama {
        let positions = self.site.at(hour);
        let parts = self.clear(&positions);
        let clear = Panorama::from_fn(2 * CLEAR_WIDTH, |place| {
            let part = |(plate, mean, turn): &WeightedPlate| {
                plate.sharp.at(place.with_x(place.x + turn)).truncate() * *mean
            };
            (parts.iter().map(part).sum::<Vec3>() + NIGHT_GLOW).extend(0.0)
        });
        if cover == 0.0 {
            return clear;
        }
        let (direction, lux) = self.brighter(&positions, clouds::MIDDLE_KM);
        let lighting = Lighting { direction, lux, ground_lux: self.brighter(&positions, 0.0).1 };
        self.plates.clouds(cover, width).before(&clear, &lighting)
    }
}

impl std::fmt::Debug for Day {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { site, hour, hours_per_second, weather, color, .. } = self;
        write!(f, "Day({site:?} {hour} {hours_per_second} {weather} {color} {})", self.plates.air.haze_depth)
    }
}

/// The directions of the sun and the moon, and their lux above the air.
fn sources(&Positions { sun, moon, .. }: &Positions) -> [(Vec3, Vec3); 2] {
    // Allen's phase law, in magnitudes.
    let phase_deg = (-sun.dot(moon)).clamp(-1.0, 1.0).acos().to_degrees();
    let dimming = 10_f32.powf(-0.4 * (0.026 * phase_deg + 4e-9 * phase_deg.powi(4)));
    [(sun, Vec3::splat(SUN_LUX)), (moon, MOON_TINT * (FULL_MOON_LUX * dimming))]
}

/// Each plate with its part of the mean radiance. Their shapes and colours are blended evenly, and their
/// brightness in stops: twilight fades by the same factor in each minute.
fn blended(plates: Vec<(Arc<Plate>, f32)>) -> impl Iterator<Item = (Arc<Plate>, Vec3)> {
    /// A black plate is infinitely many stops away, so it counts as this share of the brightest.
    const MIN_SHARE: f32 = 1e-7;
    let floor = plates.iter().map(|(plate, _)| MIN_SHARE * luminance(plate.mean)).fold(1e-30, f32::max);
    let level_of = move |plate: &Plate| luminance(plate.mean).max(floor);
    let level = plates.iter().map(|(plate, share)| level_of(plate).ln() * share).sum::<f32>().exp();
    plates.into_iter().map(move |(plate, share)| {
        let part = plate.mean / level_of(&plate) * (level * share);
        (plate, part)
    })
}
