//! Exposure, bloom and anti-aliasing.

use conelight::glam::{Vec3, vec3};
use conelight::{Material, Output, Scene, Shape};

use crate::studio::*;

/// Glowing squares on a black sky, each as its centre, half width and radiance. They face +Z.
fn glowing(squares: &[(Vec3, f32, f32)]) -> Scene {
    let mut scene = lambert_scene();
    for &(centre, half_m, radiance) in squares {
        let glow = scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(radiance)));
        scene.add(
            Shape::quad(
                centre - vec3(half_m, half_m, 0.0),
                vec3(2.0, 0.0, 0.0) * half_m,
                vec3(0.3, 2.0, 0.0) * half_m,
            ),
            glow,
        );
    }
    scene.build()
}

#[test]
fn exposure_adapts_over_time_to_middle_grey_from_starlight_to_noon() {
    let scene = glowing(&[(Vec3::ZERO, 9.0, 0.0005), (Vec3::X * 30.0, 9.0, 30_000.0)]);
    let mut studio = Studio::new(scene, "gi.tier=off exposure.adapt_time=0.2").sized(32, 18);
    let [night, noon] = [0.0, 30.0].map(|x| look([x, 0.0, 1.0], [x, 0.0, 0.0]));
    assert_near(level(studio.render(night, Output::Final, 60).mean()), 0.18, 0.1);
    assert!(level(studio.render(noon, Output::Final, 5).mean()) > 0.95);
    assert_near(level(studio.render(noon, Output::Final, 100).mean()), 0.18, 0.1);
}

#[test]
fn a_night_is_left_dark_and_blue_and_a_lit_room_as_it_was() {
    let scene = glowing(&[(Vec3::ZERO, 9.0, 0.0005), (Vec3::X * 30.0, 9.0, 30.0)]);
    let mut studio = Studio::new(scene, "gi.tier=off exposure.adapt_time=0 exposure.night=1").sized(32, 18);
    let [night, room] =
        [0.0, 30.0].map(|x| studio.render(look([x, 0.0, 1.0], [x, 0.0, 0.0]), Output::Final, 3).mean());
    assert!((0.005..0.04).contains(&night.y) && night.z > 1.5 * night.x, "{night}");
    assert_near(room.x, 0.18, 0.1);
    assert_near(room.z, room.x, 0.01);
}

#[test]
fn manual_exposure_follows_the_meter_equation_and_compensation() {
    let view = look(Vec3::Z, Vec3::ZERO);
    let mut studio =
        Studio::new(glowing(&[(Vec3::ZERO, 9.0, 128.0)]), "gi.tier=off exposure.auto=off exposure.ev100=10");
    assert_near(level(studio.render(view, Output::Final, 1).mean()), 0.18, 0.01);
    let brighter = settings("gi.tier=off exposure.auto=off exposure.ev100=10 exposure.compensation=2");
    studio.renderer.configure(brighter, &|_| ()).unwrap();
    studio.render(view, Output::Final, 1);
    assert_near(level(studio.renderer.intermediate("post/exposed").unwrap().mean()), 4.0 * 0.18, 0.01);
}

#[test]
fn bloom_spreads_light_and_keeps_its_energy() {
    let mut studio = Studio::new(glowing(&[(Vec3::ZERO, 0.03, 1000.0)]), "gi.tier=off").sized(256, 192);
    let picture = studio.render(look(Vec3::Z, Vec3::ZERO), Output::Final, 1);
    let [sharp, spread] =
        ["post/exposed", "post/bloom0"].map(|name| studio.renderer.intermediate(name).unwrap());
    assert_near(level(spread.mean()), level(sharp.mean()), 0.01);
    assert!(brightest(&spread) < 0.7 * brightest(&sharp));
    assert!(sharp.at(128, 104) == Vec3::ZERO && spread.at(64, 52).x > 0.0 && picture.at(128, 96).x > 0.1);
}

#[test]
fn anti_aliasing_blends_the_pixels_along_an_edge() {
    let blended = |changes: &str| {
        let mut studio = Studio::new(
            glowing(&[(Vec3::ZERO, 0.3, 1.0)]),
            &format!("gi.tier=off bloom.strength=0 {changes}"),
        );
        let picture = studio.render(look(Vec3::Z, Vec3::ZERO), Output::Final, 20);
        picture.pixels().iter().filter(|pixel| (0.02..0.12).contains(&pixel.x)).count()
    };
    assert_eq!(blended("post.antialiasing=off"), 0);
    assert!(blended("") > 30);
}
