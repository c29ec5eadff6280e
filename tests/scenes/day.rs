//! The physical sky against the almanac and against measured daylight, and sets of pre-rendered skies.

use std::f32::consts::PI;
use std::sync::Arc;

use conelight::glam::{UVec2, Vec2, Vec3, Vec3Swizzles, vec3};
use conelight::{Output, Quality, Scene, Settings, View, reference};

use crate::{Folder, assert_near, panorama};

/// A small black cube, whose sides are light meters.
const METER: &str = "v -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\nv -1 -1 1\nv 1 -1 1\nv 1 1 1\nv -1 1 1\n\
    f 4 3 2 1\nf 5 6 7 8\nf 1 2 6 5\nf 3 4 8 7\nf 2 3 7 6\nf 4 1 5 8\n";

fn text(sky: &str) -> String {
    format!("version = 1\nshading = 'lambert'\n[[model]]\npath = 'meter.obj'\n[sky]\n{sky}\n")
}

fn under(folder: &Folder, sky: &str) -> Scene {
    folder.write("meter.obj", METER);
    folder.open("scene.toml", text(sky))
}

fn seen(scene: &Scene, eye: Vec3, towards: Vec3, output: Output, samples: u32) -> Vec3 {
    let view = View::looking_at(eye, eye + towards, 1.0);
    reference(scene, &view, UVec2::ONE, output, samples, &|_| {}).unwrap().at(0, 0)
}

fn sky_towards(scene: &Scene, direction: Vec3) -> Vec3 {
    seen(scene, Vec3::Y * 3.0, direction, Output::Hdr, 1)
}

/// Of green light, on the side that faces `normal`.
fn lux(scene: &Scene, normal: Vec3, output: Output) -> f32 {
    seen(scene, normal * 3.0, -normal, output, 512).y * PI
}

/// Towards the sun or the moon, and as long as its lux.
fn sunlight(scene: &Scene) -> Vec3 {
    Vec3::AXES.map(|axis| lux(scene, axis, Output::Direct) - lux(scene, -axis, Output::Direct)).into()
}

/// Elevation, and bearing from north.
fn degrees(towards: Vec3) -> [f32; 2] {
    [towards.normalize().y.asin(), towards.x.atan2(-towards.z).rem_euclid(2.0 * PI)].map(f32::to_degrees)
}

#[test]
fn the_sun_stands_where_spherical_trigonometry_puts_it() {
    let folder = Folder::new();
    // The declination is 23.44° at the solstices.
    for (sky, expected) in [
        ("date = '2026-06-21'\nlatitude = 51.5\nhour = 12", [61.94, 180.0]),
        ("date = '2026-12-21'\nlatitude = 51.5\nhour = 12", [15.06, 180.0]),
        ("date = 2026-06-21\nlatitude = 40\nhour = 9", [48.83, 99.8]),
        ("date = '2026-12-21'\nlatitude = -33.9\nhour = 18", [12.82, 250.2]),
        ("latitude = 0\nhour = 15", [45.0, 269.7]),
        ("latitude = 0\nhour = 15\nrotation = 90", [45.0, 179.7]),
    ] {
        let found = degrees(sunlight(&under(&folder, sky)));
        assert!((0..2).all(|part| (found[part] - expected[part]).abs() < 0.15), "{sky}: {found:?}");
    }
}

#[test]
fn light_from_noon_to_night_is_what_meters_read_outdoors() {
    let folder = Folder::new();
    // On the equator at the equinox, the sun sinks by 1° in four minutes.
    let ground = |hour: f32, date: &str| {
        let scene = under(&folder, &format!("latitude = 0\nhour = {hour}\ndate = '{date}'"));
        [Output::Direct, Output::Gi].map(|output| lux(&scene, Vec3::Y, output))
    };
    let (new_moon, full_moon) = ("2026-03-19", "2026-09-26");
    for (what, [sun, sky], suns, skies) in [
        ("noon", ground(12.0, new_moon), 95e3..120e3, 8e3..20e3),
        ("sunset", ground(18.0, new_moon), 0.0..1.0, 400.0..1500.0),
        ("the end of civil twilight", ground(18.4, new_moon), 0.0..1e-4, 1.5..12.0),
        ("starlight", ground(24.0, new_moon), 0.0..1e-9, 3e-4..2e-3),
        ("a full moon", ground(24.0, full_moon), 0.18..0.32, 0.015..0.05),
    ] {
        assert!(suns.contains(&sun) && skies.contains(&sky), "{what}: {sun} and {sky} lux");
    }
}

#[test]
fn the_sky_is_blue_above_and_red_where_the_sun_sets_and_its_disc_holds_the_suns_light() {
    let folder = Folder::new();
    let (noon, dusk) = (under(&folder, "hour = 12"), under(&folder, "hour = 18.1"));
    let (zenith, glow) =
        (sky_towards(&noon, vec3(0.0, 1.0, -0.5)), sky_towards(&dusk, vec3(-1.0, 0.02, 0.0)));
    assert!(zenith.z > 2.0 * zenith.x && glow.x > 2.0 * glow.z, "{zenith} {glow}");
    let sun = sunlight(&noon);
    let disc_lux = sky_towards(&noon, sun.normalize()).y * PI * 0.2665_f32.to_radians().powi(2);
    assert!((disc_lux / sun.length() - 1.0).abs() < 0.01, "{disc_lux} {sun}");
}

#[test]
fn a_running_day_is_the_still_one_at_its_hour_and_a_setting_holds_it() {
    let folder = Folder::new();
    let (running, still) = (Arc::new(under(&folder, "hour = 8\nspeed = 0.5")), under(&folder, "hour = 10"));
    let mut settings = Settings::default();
    let held = running.under_sky_of(settings.set("sky.hour", "10").unwrap()).unwrap();
    for scene in [&running.frozen_at(4.0), &held.frozen_at(99.0), &held] {
        assert_near(sunlight(scene), sunlight(&still));
        assert_near(sky_towards(scene, Vec3::ONE), sky_towards(&still, Vec3::ONE));
    }
    assert!(Arc::ptr_eq(&held.under_sky_of(&Settings::default()).unwrap(), &running));

    let plain = "color = [1, 1, 1]\n[[light]]\ntype = 'directional'\ndirection = [1, -1, 0]\nintensity = 5e4";
    assert_near(
        sunlight(&Arc::new(under(&folder, plain)).under_sky_of(&settings).unwrap()),
        sunlight(&still),
    );
}

/// Even skies with these radiances, at 6 and 18 o'clock in two weathers. The fouler has cloud in the east.
fn write_set(folder: &Folder) {
    let mut list = String::from("version = 1\n");
    for (hour, weather, radiance) in [(6, 0, 100.0), (18, 0, 400.0), (6, 1, 25.0), (18, 1, 100.0)] {
        let name = format!("{hour}-{weather}.exr");
        panorama::write(&folder.0.path().join(&name), 8, |_| Vec3::splat(radiance));
        list += &format!("[[sky]]\nhour = {hour}\nweather = {weather}\nmap = '{name}'\n");
        list += ["", "mask = 'mask.exr'\n"][weather];
    }
    panorama::write(&folder.0.path().join("mask.exr"), 64, |towards| Vec3::splat(f32::from(towards.x > 0.0)));
    folder.write("skies.toml", list);
}

#[test]
fn skies_blend_in_stops_by_hour_and_weather_and_around_midnight() {
    let folder = Folder::new();
    write_set(&folder);
    for (hour, weather, expected) in
        [(6.0, 0.0, 100.0), (12.0, 0.0, 200.0), (12.0, 0.5, 100.0), (3.0, 1.0, 35.36)]
    {
        let scene = under(&folder, &format!("set = 'skies.toml'\nhour = {hour}\nweather = {weather}"));
        assert_near(sky_towards(&scene, vec3(0.0, 0.2, -1.0)), Vec3::splat(expected));
        assert!((lux(&scene, Vec3::Y, Output::Gi) / (PI * expected) - 1.0).abs() < 0.01);
    }
}

#[test]
fn a_sky_of_one_pure_colour_blends_without_draining_the_others() {
    let folder = Folder::new();
    panorama::write(&folder.0.path().join("even.exr"), 8, |_| Vec3::ONE);
    let sky = |hour: u32, color: &str| format!("[[sky]]\nhour = {hour}\nmap = 'even.exr'\ncolor = {color}\n");
    folder.write(
        "skies.toml",
        format!("version = 1\n{}{}", sky(6, "[0, 0, 13.85]"), sky(12, "[100, 100, 100]")),
    );
    // The luminances are 1 and 100, so it is 10 half way.
    let between = sky_towards(&under(&folder, "set = 'skies.toml'\nhour = 9"), vec3(0.0, 0.2, -1.0));
    assert_near(between, [5.0, 5.0, 5.0 + 5.0 * 13.85]);
}

#[test]
fn a_mask_hides_the_sun_and_takes_its_light_only_where_it_has_cloud() {
    let folder = Folder::new();
    write_set(&folder);
    let at = |hour: u32, weather: f32| {
        under(&folder, &format!("set = 'skies.toml'\nhour = {hour}\nweather = {weather}"))
    };
    let morning = sunlight(&at(9, 0.0));
    assert!(sky_towards(&at(9, 0.0), morning.normalize()).y > 1e8);
    assert!(sky_towards(&at(9, 1.0), morning.normalize()).y < 100.0);
    assert_eq!(sunlight(&at(9, 1.0)), Vec3::ZERO);
    assert!((sunlight(&at(9, 0.5)).length() / morning.length() - 0.5).abs() < 0.02);
    assert_near(sunlight(&at(15, 1.0)), sunlight(&at(15, 0.0)));
}

#[test]
fn only_the_skies_in_use_are_read_and_a_damaged_one_is_named() {
    let folder = Folder::new();
    write_set(&folder);
    folder.write("18-1.exr", "not a picture");
    under(&folder, "set = 'skies.toml'\nhour = 12");
    under(&folder, "set = 'skies.toml'\nhour = 6\nweather = 1");
    folder.assert_refused("scene.toml", text("set = 'skies.toml'\nweather = 0.1"), "18-1.exr: it is not HDR");
}

#[test]
fn a_baked_set_gives_the_physical_skys_light_and_no_sun_when_overcast() {
    let folder = Folder::new();
    let physical = under(&folder, "hour = 10.5\ndate = 2026-06-21\nlatitude = 59");
    physical.bake_skies(&folder.0.path().join("made"), Quality::Low, &|_| {}).unwrap();
    let [clear, overcast] = [0, 1]
        .map(|weather| under(&folder, &format!("set = 'made/skies.toml'\nhour = 10.5\nweather = {weather}")));
    for normal in [Vec3::Y, Vec3::X, Vec3::NEG_X] {
        let ratio = lux(&clear, normal, Output::Gi) / lux(&physical, normal, Output::Gi);
        assert!((ratio - 1.0).abs() < 0.03, "{normal}: {ratio}");
    }
    assert_near(sunlight(&clear), sunlight(&physical));
    assert_eq!(sunlight(&overcast), Vec3::ZERO);
    let overcast_lux = lux(&overcast, Vec3::Y, Output::Gi);
    assert!((5e3..35e3).contains(&overcast_lux), "{overcast_lux}");
}

#[test]
fn an_overcast_sky_is_mottled_all_around_with_no_gap() {
    let scene = under(&Folder::new(), "hour = 12\nweather = 1");
    let level = |step: u8| sky_towards(&scene, Vec2::from_angle(f32::from(step) * 0.13).extend(0.5).xzy()).y;
    let mut levels = Vec::from_iter((0..48).map(level));
    levels.sort_by(f32::total_cmp);
    assert!(levels[36] > 1.1 * levels[12] && levels[47] < 2.5 * levels[24], "{levels:?}");
}

#[test]
fn mistakes_in_a_day_or_a_set_are_refused() {
    let folder = Folder::new();
    under(&folder, "hour = 1");
    for (sky, cause) in [
        ("hour = 25", "`hour` must be from 0 to 24"),
        ("latitude = nan", "`latitude` must be from -90 to 90"),
        ("date = '2026-02-30'", "`date` must be a day"),
        ("hour = 3\nmap = 'a.hdr'", "a `map` has no `hour`"),
        ("set = 'none.toml'", "none.toml: there is no such file"),
    ] {
        folder.assert_refused("scene.toml", text(sky), cause);
    }
    let sky = "[[sky]]\nhour = 0\nmap = 'meter.obj'\n";
    for (list, cause) in [
        ("version = 2".into(), "version 2 is newer"),
        ("version = 1".into(), "it has no [[sky]]"),
        (sky.into(), "it has no version"),
        (format!("version = 1\n{sky}{}", sky.replace('0', "24")), "another sky already has hour 0"),
        (format!("version = 1\n{sky}mask = 'gone.png'"), "gone.png: there is no such file"),
    ] {
        folder.write("skies.toml", list);
        folder.assert_refused("scene.toml", text("set = 'skies.toml'"), cause);
    }
}
