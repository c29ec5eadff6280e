//! Where the sun, the moon and the stars stand.
//!
//! The series are the low-precision ones of the Astronomical Almanac: good to a hundredth of a degree for
//! the sun, and to about half a degree for the moon. Refraction and parallax are left out.

use glam::{DMat3, DVec3, Mat3, Vec3};

const OBLIQUITY_DEG: f64 = 23.439;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Date {
    year: i32,
    month: i32,
    day: i32,
}

impl Date {
    /// The sun sets at 18:00 everywhere, and the moon is nearly full.
    pub const EQUINOX: Self = Self { year: 2026, month: 9, day: 23 };

    pub fn parse(text: &str) -> Option<Self> {
        let numbers: Vec<i32> =
            text.trim().split('-').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let [year @ 1000..=3000, month @ 1..=12, day @ 1..=31] = numbers[..] else { return None };
        let (date, next_month) = (Self { year, month, day }, Self { year, month: month + 1, day: 1 });
        (date.number() < next_month.number()).then_some(date)
    }

    /// Counts days. Years start in March here, so that a leap day ends one.
    fn number(self) -> i32 {
        let (year, month) = (self.year - i32::from(self.month < 3), (self.month + 9) % 12);
        365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + self.day
    }
}

impl std::fmt::Display for Date {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}-{:02}-{:02}", self.year, self.month, self.day)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    pub date: Date,
    pub latitude_deg: f64,
    /// With 0, north is -Z and east is +X.
    pub rotation_deg: f64,
}

pub struct Positions {
    /// Towards it.
    pub sun: Vec3,
    pub moon: Vec3,
    pub stars_from_scene: Mat3,
}

impl Site {
    /// `hour` is solar time, in which the sun is highest at 12. From 24 on it runs into the next days.
    pub fn at(&self, hour: f64) -> Positions {
        const EPOCH: Date = Date { year: 2000, month: 1, day: 1 };
        let days = f64::from(self.date.number() - EPOCH.number()) + (hour - 12.0) / 24.0;
        let angle = |at_epoch_deg: f64, per_day_deg: f64| (at_epoch_deg + per_day_deg * days).to_radians();
        let (sun_mean, sun_anomaly) = (angle(280.460, 0.985_647_4), angle(357.528, 0.985_600_3));
        let (moon_mean, moon_anomaly) = (angle(218.316, 13.176_396), angle(134.963, 13.064_993));
        let elongation = moon_mean - sun_mean;
        let sun_lead_deg = 1.915 * sun_anomaly.sin() + 0.020 * (2.0 * sun_anomaly).sin();
        let moon_lead_deg = 6.289 * moon_anomaly.sin()
            + 1.274 * (2.0 * elongation - moon_anomaly).sin()
            + 0.658 * (2.0 * elongation).sin()
            - 0.186 * sun_anomaly.sin();
        let sun = among_stars(sun_mean + sun_lead_deg.to_radians(), 0.0);
        let moon_latitude_deg = 5.128 * angle(93.272, 13.229_350).sin();
        let moon = among_stars(moon_mean + moon_lead_deg.to_radians(), moon_latitude_deg.to_radians());

        let sidereal_angle = sun.y.atan2(sun.x) + ((hour - 12.0) * 15.0).to_radians();
        let (sin, cos) = self.latitude_deg.to_radians().sin_cos();
        // Its columns: the equator's highest point, east, and the pole.
        let level = DMat3::from_cols(DVec3::new(0.0, cos, sin), DVec3::X, DVec3::new(0.0, sin, -cos));
        let scene_from_stars = DMat3::from_rotation_y(self.rotation_deg.to_radians())
            * level
            * DMat3::from_rotation_z(-sidereal_angle);
        Positions {
            sun: (scene_from_stars * sun).as_vec3(),
            moon: (scene_from_stars * moon).as_vec3(),
            stars_from_scene: scene_from_stars.transpose().as_mat3(),
        }
    }
}

/// Turns ecliptic angles into a direction whose Z is towards the celestial pole.
fn among_stars(longitude: f64, latitude: f64) -> DVec3 {
    let ecliptic = (glam::DVec2::from_angle(longitude) * latitude.cos()).extend(latitude.sin());
    DMat3::from_rotation_x(OBLIQUITY_DEG.to_radians()) * ecliptic
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(date: &str, latitude_deg: f64, hour: f64) -> Positions {
        Site { date: Date::parse(date).unwrap(), latitude_deg, rotation_deg: 0.0 }.at(hour)
    }

    #[test]
    fn the_moon_meets_the_sun_at_a_solar_eclipse_and_faces_it_at_a_lunar_one() {
        let (solar, lunar) = (at("2024-04-08", 25.0, 18.3), at("2018-07-27", 25.0, 20.4));
        assert!(solar.sun.angle_between(solar.moon).to_degrees() < 1.0);
        assert!(lunar.sun.angle_between(lunar.moon).to_degrees() > 179.0);
    }

    #[test]
    fn the_stars_turn_about_the_pole_once_in_a_sidereal_day_and_do_not_jump_at_midnight() {
        let stars = |hour| at("2026-01-15", 30.0, hour).stars_from_scene;
        let pole = Vec3::new(0.0, 0.5, -0.75_f32.sqrt());
        assert!((stars(3.0) * pole).abs_diff_eq(Vec3::Z, 1e-5));
        assert!(stars(3.0).abs_diff_eq(stars(3.0 + 23.934), 3e-3));
        assert!(!stars(3.0).abs_diff_eq(stars(27.0), 1e-2));
        assert!(stars(24.0).abs_diff_eq(at("2026-01-16", 30.0, 0.0).stars_from_scene, 1e-5));
    }

    #[test]
    fn only_days_of_the_calendar_are_dates() {
        let is_date = |text| Date::parse(text).is_some();
        assert!(is_date("2024-02-29") && is_date("2026-12-31") && is_date("2026-1-31"));
        assert!(
            !is_date("2026-02-29") && !is_date("2026-04-31") && !is_date("2026-13-01") && !is_date("June")
        );
    }
}
