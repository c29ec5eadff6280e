//! Light must not pass a closed surface.

use conelight::glam::{DAffine3, DQuat, DVec3, Vec3, vec3};
use conelight::{Light, Material, Output, SceneBuilder};

use crate::studio::*;

/// Anything that leaks is this bright or brighter, where the outside has 10,000 cd/m².
const BLACK: f32 = 0.01;

fn sunny_day() -> SceneBuilder {
    let mut scene = lambert_scene();
    scene.sky(Vec3::splat(5000.0)).light(Light::directional(vec3(0.45, -0.7, 0.55), SUN_LUX));
    scene
}

#[test]
fn a_sealed_box_in_the_sun_is_black_inside_whatever_its_walls_and_angle() {
    let mut scene = sunny_day();
    let white = grey(&mut scene, 0.8);
    scene.place(ground(30.0), white, DAffine3::from_translation(DVec3::NEG_Y));
    let mut places = Vec::new();
    for (row, wall_m) in [0.0, 0.02, 0.5].into_iter().enumerate() {
        let tilted = DAffine3::from_quat(DQuat::from_rotation_x(0.35));
        for (column, (degrees, tilt)) in
            [(0.0, None), (30.0, None), (45.0, None), (20.0, Some(tilted))].into_iter().enumerate()
        {
            let place = turned(degrees, vec3(column as f32 * 7.03, 0.0, row as f32 * 7.07))
                * tilt.unwrap_or_default();
            let (min, max) = (vec3(-1.5, 0.0, -1.5), vec3(1.5, 2.5, 1.5));
            scene.place(room(min, max), white, place);
            if wall_m > 0.0 {
                scene.place(block(min - wall_m, max + wall_m), white, place);
            }
            places.push((place, format!("{wall_m} m walls at {degrees}°")));
        }
    }
    let mut studio = Studio::new(scene.build(), "gi.bake=off");
    assert!(level(studio.render(look([0.0, 6.0, -6.0], Vec3::ZERO), Output::Hdr, 2).mean()) > 5000.0);
    let mut leaks = Vec::new();
    for (place, name) in places {
        for (eye, corner) in [([1.0, 1.3, 1.1], [-1.5, 1.0, -1.5]), ([-1.0, 1.3, -1.1], [1.5, 1.5, 1.5])] {
            let picture = studio.render(moved_view(place, eye, corner), Output::Hdr, 4);
            if brightest(&picture) > BLACK {
                keep(&picture, &leaks.len().to_string());
                leaks.push(format!("{name} towards {corner:?}: {}", brightest(&picture)));
            }
        }
    }
    assert_eq!(leaks, [""; 0]);
}

#[test]
fn a_long_dark_hall_stays_black_where_its_far_wall_is_in_a_coarse_level() {
    let mut scene = sunny_day();
    let (white, place) = (grey(&mut scene, 0.8), turned(12.0, Vec3::ZERO));
    scene.place(room([-2.0, 0.0, -30.0], [2.0, 3.0, 1.0]), white, place);
    scene.light(Light::point(
        place.transform_point3(DVec3::new(0.0, 1.5, -30.3)).as_vec3(),
        Vec3::splat(1000.0),
    ));
    let mut studio = Studio::new(scene.build(), "");
    let view = moved_view(place, [0.3, 1.6, 0.0], [0.0, 1.5, -30.0]);
    let most = brightest(&studio.render(view, Output::Hdr, 30));
    assert!(most < BLACK, "{most}");
    let far_wall = studio.render(view, Output::Levels, 1).at(SIZE.x / 2, SIZE.y / 2);
    assert!(far_wall.y > far_wall.x, "{far_wall} is not the colour of a coarse level");
}

#[test]
fn a_small_emitter_and_a_mirror_see_nothing_through_a_sheet() {
    let mut scene = SceneBuilder::new("two rooms");
    let white = grey(&mut scene, 0.8);
    let mirror = scene.material(Material::new(Vec3::ONE).metallic(1.0).roughness(0.0));
    let glow = scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(1e5)));
    let place = turned(30.0, Vec3::ZERO);
    scene.place(room([-3.0, 0.0, -1.5], [0.0, 2.5, 1.5]), white, place);
    scene.place(room([0.001, 0.0, -1.5], [3.0, 2.5, 1.5]), white, place);
    scene.place(block([0.04, 1.0, 0.0], [0.14, 1.1, 0.1]), glow, place);
    scene.place(conelight::Shape::sphere(vec3(-1.0, 1.0, 0.0), 0.5), mirror, place);
    let mut studio = Studio::new(scene.build(), "");
    assert!(
        level(studio.render(moved_view(place, [2.8, 1.4, 1.0], [0.0, 1.0, 0.0]), Output::Hdr, 10).mean())
            > 50.0
    );
    let most =
        brightest(&studio.render(moved_view(place, [-2.8, 1.4, 1.0], [0.0, 1.0, 0.0]), Output::Hdr, 20));
    assert!(most < BLACK, "{most}");
}
