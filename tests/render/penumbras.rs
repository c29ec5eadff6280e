//! Shadows of lights with a size, shadows far away, and lamps with a profile.

use std::f32::consts::PI;
use std::sync::Arc;

use conelight::glam::{Vec2, Vec3, vec3};
use conelight::{Light, Output, Profile, View};

use crate::studio::*;

const OFF: &str = "gi.tier=off";

#[test]
fn a_penumbra_is_centred_on_the_edge_and_as_wide_as_the_light_makes_it() {
    let lamp = vec3(0.0, 4.0, 0.0);
    for light in [
        Light::directional(Vec3::NEG_Y, Vec3::splat(PI)).angle(12.0),
        Light::point(lamp, Vec3::splat(50.0)).radius(0.25),
        Light::spot(lamp, Vec3::NEG_Y, Vec3::splat(50.0), 30.0, 40.0).radius(0.25),
        Light::rectangle(lamp, Vec3::NEG_Y, Vec2::splat(0.5), Vec3::splat(50.0)),
    ] {
        let mut scene = lambert_scene();
        let white = grey(&mut scene, 0.8);
        scene.add(ground(5.0), white).add(block([-4.0, 2.0, -4.0], [0.0, 2.01, 4.0]), white).light(light);
        let (mut studio, view) = (Studio::new(scene.build(), OFF), look([0.0, 1.0, 0.001], Vec3::ZERO));
        let [ours, truth] =
            [studio.render(view, Output::Direct, 1), studio.reference(view, Output::Direct, 64)];
        let column = |picture, x: u32| level(patch(picture, x..x + 4, 16..56));
        assert!(column(&truth, 54) > 0.05 && column(&truth, 70) < 0.95 * column(&truth, 84));
        for x in (40..88).step_by(4) {
            assert!(
                (column(&ours, x) - column(&truth, x)).abs() < 0.06,
                "at {x}: {} for {}",
                column(&ours, x),
                column(&truth, x)
            );
        }
    }
}

#[test]
fn no_penumbra_lies_behind_a_thin_wall() {
    for light in [
        Light::directional(vec3(0.02, -1.0, 0.01), SUN_LUX).angle(10.0),
        Light::directional(vec3(0.5, -0.6, 0.4), SUN_LUX).angle(10.0),
        Light::point(vec3(-1.6, 4.0, -1.6), Vec3::splat(1e5)).radius(0.4),
    ] {
        let mut scene = lambert_scene();
        let white = grey(&mut scene, 0.8);
        scene.add(ground(6.0), white).add(room([-1.5, -0.1, -1.5], [1.5, 2.5, 1.5]), white).light(light);
        let mut studio = Studio::new(scene.build(), OFF);
        for (eye, target) in [
            ([1.0, 1.3, 1.1], [-1.5, 0.0, -1.5]),
            ([-1.0, 0.6, 0.0], [-1.0, 0.0, 0.01]),
            ([-1.3, 0.2, 1.0], [-1.4, 0.1, -1.5]),
        ] {
            let most = brightest(&studio.render(look(eye, target), Output::Direct, 1));
            assert!(most < 0.01, "{most} from {eye:?}");
        }
    }
}

#[test]
fn a_tower_casts_its_shadow_three_kilometres_from_the_camera() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene.add(ground(4000.0), white).add(block([-100.0, 0.0, -3100.0], [100.0, 400.0, -2900.0]), white);
    scene.light(Light::directional(vec3(0.8, -0.5, 0.3), Vec3::splat(PI)));
    let (mut studio, view) =
        (Studio::new(scene.build(), OFF), View::looking_at(Vec3::Y * 900.0, vec3(300.0, 0.0, -2900.0), 12.0));
    assert_alike(
        &(studio.render(view, Output::Direct, 1), studio.reference(view, Output::Direct, 1)),
        0.02,
        f32::INFINITY,
    );
}

#[test]
fn a_profile_shapes_a_lamps_light_and_its_bounces() {
    let profile = Profile::from_fn(|from_axis, around| {
        (from_axis / 12.0).sin().abs()
            * (1.1 + (around - 30.0).to_radians().sin())
            * f32::from(from_axis < 100.0)
    });
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.5);
    let lamp = Light::point(vec3(0.3, 2.2, -1.0), Vec3::splat(100.0))
        .profiled(Arc::new(profile), vec3(0.2, -1.0, 0.1));
    scene
        .add(room([-2.0, 0.0, -2.0], [2.0, 2.5, 2.0]), white)
        .light(lamp)
        .light(Light::point(Vec3::Y, Vec3::ONE));
    let (mut studio, view) =
        (Studio::new(scene.build(), "gi.levels=2"), look([0.0, 1.4, 1.9], [0.0, 1.0, -2.0]));
    assert_alike(
        &(studio.render(view, Output::Direct, 1), studio.reference(view, Output::Direct, 1)),
        0.005,
        0.2,
    );
    assert_alike(&studio.both(view, Output::Gi), 0.05, 0.4);
}
