//! Fog that is lit.

use std::f32::consts::PI;

use conelight::glam::{Vec3, vec3};
use conelight::{Light, Material, Output, Shape};

use crate::studio::*;

const FOG: &str = "fog.density=0.1 fog.top=100 gi.levels=2 gi.bake=off";

#[test]
fn a_shaft_of_sun_scatters_its_share_in_the_colour_of_its_window_and_the_rest_of_the_room_none() {
    let (mut scene, tint) = (lambert_scene(), vec3(1.0, 0.5, 0.25));
    let (black, glass) = (grey(&mut scene, 0.0), scene.material(Material::glass(tint)));
    // The roof has a window from X = 0 to 2, and from Z = -3 to -1.
    scene.light(Light::directional(Vec3::NEG_Y, Vec3::splat(4.0 * PI))).add(ground(6.0), black);
    for (min, max) in [
        ([-6.0, -6.0], [0.0, 6.0]),
        ([2.0, -6.0], [6.0, 6.0]),
        ([0.0, -6.0], [2.0, -3.0]),
        ([0.0, -1.0], [2.0, 6.0]),
    ] {
        scene.add(block([min[0], 3.0, min[1]], [max[0], 3.1, max[1]]), black);
    }
    scene
        .add(block([-6.0, 0.0, -4.1], [6.0, 3.0, -4.0]), black)
        .add(Shape::quad(vec3(0.0, 3.05, -3.0), Vec3::Z * 2.0, Vec3::X * 2.0), glass);
    let mut studio = Studio::new(scene.build(), FOG);
    let mut along =
        |x: f32| patch(&studio.render(look([x, 1.5, 0.0], [x, 1.5, -4.0]), Output::Hdr, 40), 60..68, 32..40);
    let (lit, truth) = (along(1.0), tint * ((-0.1_f32).exp() - (-0.3_f32).exp()));
    (0..3).for_each(|channel| assert_near(lit[channel], truth[channel], 0.04));
    assert!(level(along(-5.0)) < 1e-4);
}

#[test]
fn fog_shows_the_light_of_a_glowing_room_and_is_black_in_a_sealed_one_under_the_sun() {
    for glow in [0.0, 10.0] {
        let mut scene = lambert_scene();
        let wall = scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(glow)));
        scene.sky(Vec3::splat(5000.0)).light(Light::directional(vec3(0.4, -0.7, 0.5), SUN_LUX));
        scene.place(room([-3.0, 0.0, -3.0], [3.0, 3.0, 3.0]), wall, turned(25.0, Vec3::ZERO));
        let picture =
            Studio::new(scene.build(), FOG).render(look([0.5, 1.5, 1.0], [-2.0, 1.0, -2.0]), Output::Hdr, 40);
        assert!(
            (level(picture.mean()) - glow).abs() <= 0.01 * glow && brightest(&picture) <= 1.1 * glow + 0.01,
            "{}",
            picture.mean()
        );
    }
}
