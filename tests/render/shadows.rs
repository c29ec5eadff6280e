//! Direct light and its shadows.

use std::f32::consts::PI;

use conelight::glam::{Vec3, vec3};
use conelight::{Light, Output, Shape, View};

use crate::studio::*;

const OFF: &str = "gi.tier=off";

#[test]
fn a_shadow_edge_is_soft_and_lies_where_it_should() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene.add(ground(10.0), white).add(block([-10.0, 3.0, -10.0], [0.0, 3.1, 10.0]), white);
    scene.light(Light::directional(Vec3::NEG_Y, Vec3::splat(PI)));
    let picture = Studio::new(scene.build(), OFF).render(look(Vec3::Y * 0.1, Vec3::ZERO), Output::Direct, 1);
    let row: Vec<f32> = (0..SIZE.x).map(|x| picture.at(x, SIZE.y / 2).x).collect();
    assert!(row[0] == 0.0 && row.is_sorted_by(|a, b| *a <= b + 0.02));
    assert_near(row[127], 1.0, 0.001);
    assert!(row.iter().filter(|lit| (0.05..0.95).contains(*lit)).count() >= 6, "{row:?}");
    // A pixel is 1.6 mm wide, and a texel 1 cm.
    assert!((row.iter().sum::<f32>() - 64.0).abs() < 4.0, "{row:?}");
}

#[test]
fn a_low_sun_leaves_no_acne_in_any_cascade() {
    let mut scene = lambert_scene();
    let (white, direction) = (grey(&mut scene, 0.8), vec3(0.7, -0.15, 0.6).normalize());
    scene.add(ground(900.0), white).light(Light::directional(direction, Vec3::splat(PI)));
    let view = View::looking_at(Vec3::Y * 3.0, vec3(-60.0, 0.0, 70.0), 30.0);
    let picture = Studio::new(scene.build(), OFF).render(view, Output::Direct, 1);
    let lit = picture.pixels().iter().filter(|pixel| (pixel.x / -direction.y - 1.0).abs() < 0.01).count();
    let ground = pixels_below_horizon(&picture);
    assert!(lit > 4000 && lit == ground, "{lit} of {ground} pixels are fully lit");
}

/// The pixels from the first row with any light on.
fn pixels_below_horizon(picture: &conelight::Picture) -> usize {
    let first = picture.pixels().iter().position(|pixel| pixel.x > 0.0).unwrap();
    picture.pixels().len() - first
}

#[test]
fn a_sun_and_forty_lamps_all_shine_and_cast_shadows() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene.add(ground(9.0), white).light(Light::directional(vec3(0.3, -1.0, 0.2), Vec3::splat(2.0)));
    for index in 0..40 {
        let at = vec3((index % 8) as f32 * 2.0 - 7.0, 0.7, (index / 8) as f32 * 2.0 - 4.0);
        scene.add(Shape::sphere(at + vec3(0.3, -0.4, 0.1), 0.15), white).light(match index % 3 {
            0 => Light::point(at, Vec3::splat(10.0)),
            1 => Light::spot(at, vec3(0.2, -1.0, 0.0), Vec3::splat(10.0), 30.0, 50.0),
            _ => Light::spot(at, Vec3::NEG_Y, Vec3::splat(10.0), 50.0, 85.0),
        });
    }
    let mut studio = Studio::new(scene.build(), OFF).sized(256, 144);
    let view = look([0.0, 9.0, 0.5], Vec3::ZERO);
    assert_alike(
        &(studio.render(view, Output::Direct, 1), studio.reference(view, Output::Direct, 1)),
        0.015,
        0.3,
    );
}

#[test]
fn spots_in_the_plane_of_the_ceiling_are_culled_safely() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene.add(room([-4.0, 0.0, -2.0], [4.0, 3.0, 2.0]), white);
    for x in [-2.0, 0.0, 2.0] {
        scene.light(Light::spot(vec3(x, 2.999, 0.0), Vec3::NEG_Y, Vec3::splat(10.0), 30.0, 50.0));
    }
    let mut studio = Studio::new(scene.build(), OFF);
    let view = look([0.0, 1.5, 1.9], [0.0, 1.5, 0.0]);
    assert_alike(
        &(studio.render(view, Output::Direct, 1), studio.reference(view, Output::Direct, 1)),
        0.005,
        0.1,
    );
}

#[test]
fn a_map_is_drawn_again_only_when_its_cascade_has_to_move() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene
        .add(ground(100.0), white)
        .light(Light::directional(Vec3::NEG_Y, SUN_LUX))
        .light(Light::point(Vec3::Y, Vec3::ONE));
    let mut studio = Studio::new(scene.build(), "gi.tier=off shadow.size=512");
    for x in [0.0, 0.0, 0.5, 3.0] {
        studio.render(look([x, 1.0, 0.0], [x, 0.0, 5.0]), Output::Direct, 1);
    }
    studio.renderer.wait().unwrap();
    let drawn: Vec<_> =
        studio.renderer.take_profiles().iter().map(|frame| frame.counters.shadow_maps).collect();
    assert_eq!(drawn, [3 + 6, 0, 0, 1]);
}

#[test]
fn a_cascade_that_moves_draws_only_what_it_uncovers_and_matches_a_fresh_one() {
    for has_object in [false, true] {
        let mut scene = lambert_scene();
        let white = grey(&mut scene, 0.8);
        scene.add(ground(100.0), white).light(Light::directional(vec3(0.0, -1.0, 0.3), SUN_LUX));
        // Balls of many sizes, so that no shift of the map by any distance leaves their shadows as they are.
        for index in 0..169_u16 {
            let place = vec3(f32::from(index % 13) - 6.0, 1.0, f32::from(index / 13) - 6.0) * 2.5;
            scene.add(Shape::sphere(place, 0.3 + 0.4 * (f32::from(index).powi(2) * 0.618).fract()), white);
        }
        if has_object {
            scene.object("crate", [(block([0.0; 3], [1.0; 3]), white)], turned(20.0, Vec3::Y * 3.0));
        }
        let scene = std::sync::Arc::new(scene.build());
        let changes = "gi.tier=off shadow.size=512 stream.occlusion=off";
        let mut studio = Studio::new(scene.clone(), changes).sized(96, 96);
        // A step to each side, one along both axes, and a leap of two.
        let places = [(0.0, 0.0), (4.0, 0.0), (4.0, 4.0), (0.0, 4.0), (0.0, 0.0), (-4.0, -4.0), (4.0, -4.0)];
        for (step, (x, z)) in places.into_iter().enumerate() {
            let view = View::looking_at(vec3(x, 6.0, z - 1.8), vec3(x, 0.0, z), 100.0);
            let mut fresh = Studio::new(scene.clone(), changes).sized(96, 96);
            let [(ours, drawn), (truth, all)] = [&mut studio, &mut fresh].map(|studio| {
                let picture = studio.render(view, Output::Direct, 1);
                studio.render(view, Output::Direct, 1);
                studio.renderer.wait().unwrap();
                let frames = studio.renderer.take_profiles();
                (picture, frames[0].counters.triangles - frames[1].counters.triangles)
            });
            assert_alike(&(ours, truth), 0.0005, 0.03);
            assert!(step == 0 || (1..all / 5).contains(&drawn), "{drawn} of {all} triangles");
        }
    }
}
