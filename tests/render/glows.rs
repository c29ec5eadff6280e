//! Decals and particles give light.

use std::f32::consts::PI;

use conelight::glam::{Vec3, vec3};
use conelight::{Decal, Emitter, Light, Material, Output, SceneBuilder, Shape, Sprite};

use crate::studio::*;

const LIVE: &str = "gi.levels=2 gi.bake=off";

fn bare_room() -> SceneBuilder {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.5);
    scene.add(room([-2.0, 0.0, -2.0], [2.0, 2.5, 2.0]), wall);
    scene
}

#[test]
fn a_decal_lights_a_room_with_its_glow_and_tints_it_with_its_paint() {
    let size_m = vec3(3.0, 1.8, 0.2);
    for (decal, lamp_cd) in [
        (
            Decal {
                size_m: size_m / 3.0,
                emission: vec3(900.0, 200.0, 500.0),
                feather_m: 0.2,
                ..Decal::default()
            },
            0.0,
        ),
        (Decal { size_m, color: vec3(0.95, 0.05, 0.05), ..Decal::default() }, 100.0),
    ] {
        let mut scene = bare_room();
        scene.light(Light::point(vec3(-1.0, 1.3, 0.0), Vec3::splat(lamp_cd)));
        scene.decal(decal.projected(vec3(-2.0, 1.3, 0.0).into(), Vec3::NEG_X.into())).unwrap();
        let (ours, truth) = Studio::new(scene.build(), LIVE)
            .sized(64, 36)
            .both(look([0.0, 1.4, 1.9], [0.5, 1.0, -2.0]), Output::Gi);
        assert!(truth.mean().x > 1.3 * truth.mean().y);
        (0..3).for_each(|channel| assert_near(ours.mean()[channel], truth.mean()[channel], 0.05));
    }
}

fn embers(position: Vec3) -> Emitter {
    let (emission, color) = (vec![vec3(1000.0, 400.0, 100.0)], vec![Vec3::ZERO]);
    Emitter {
        position: position.into(),
        rate_hz: 40.0,
        size_m: [0.1; 2],
        look: Sprite::Dot,
        is_additive: true,
        emission,
        color,
        ..Emitter::default()
    }
}

#[test]
fn particles_give_the_light_that_they_are_seen_to_have_and_none_through_a_wall() {
    let mut scene = lambert_scene();
    let black = grey(&mut scene, 0.0);
    scene
        .add(room([-2.0, 0.0, -2.0], [2.0, 2.5, 2.0]), black)
        .add(room([2.01, 0.0, -2.0], [4.0, 2.5, 2.0]), black);
    scene.emitter(Emitter { extent_m: Vec3::splat(0.2), ..embers(Vec3::Y * 1.5) }).unwrap();
    let mut studio = Studio::new(scene.build(), LIVE);
    // The picture's light times the area that it spans is the cloud's intensity.
    let height_m = 2.0 * 1.8 * 30_f32.to_radians().tan();
    let seen_cd = studio.render(look([0.0, 1.5, 1.8], Vec3::Y * 1.5), Output::Hdr, 1).mean().x
        * height_m
        * height_m
        * 16.0
        / 9.0;
    let below = look([0.0, 0.2, 0.01], Vec3::ZERO);
    for picture in [studio.render(below, Output::Gi, 40), studio.reference(below, Output::Gi, 16)] {
        assert_near(picture.mean().x, seen_cd / (1.5 * 1.5 * PI), 0.08);
    }
    assert_eq!(brightest(&studio.render(look([3.5, 1.5, 1.0], [2.0, 0.5, 0.0]), Output::Gi, 10)), 0.0);
}

#[test]
fn a_pane_tints_the_particles_behind_it_and_not_those_before_it() {
    let (mut scene, tint) = (lambert_scene(), vec3(0.2, 0.9, 0.5));
    let glass = scene.material(Material::glass(tint));
    scene.add(Shape::quad(vec3(-3.0, -3.0, 0.0), Vec3::X * 6.0, Vec3::Y * 6.0), glass);
    for (x, z) in [(-0.55, -0.2), (0.45, 0.2)] {
        scene.emitter(Emitter { size_m: [0.5; 2], ..embers(vec3(x, 0.0, z)) }).unwrap();
    }
    let picture =
        Studio::new(scene.build(), "gi.tier=off").render(look(Vec3::Z * 2.0, Vec3::ZERO), Output::Hdr, 1);
    let ratio = patch(&picture, 47..50, 35..37) / patch(&picture, 78..81, 35..37);
    assert!((ratio / tint - 1.0).abs().max_element() < 0.05, "{ratio}");
}
