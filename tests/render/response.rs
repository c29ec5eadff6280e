//! How soon indirect light follows a change, and how calm it stays elsewhere.

use conelight::glam::{Vec3, vec3};
use conelight::{Light, LightId, Output, Scene};

use crate::studio::*;

/// Two sealed rooms of albedo 0.5, side by side, with a lamp in each.
fn rooms() -> (Scene, [LightId; 2]) {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.5);
    let lamps = [0.0, 5.2].map(|x| {
        scene.add(room([x - 2.5, 0.0, -2.5], [x + 2.5, 2.7, 2.5]), wall);
        scene.movable_light("lamp", Light::point(vec3(x + 0.5, 2.0, 0.3), Vec3::splat(100.0)))
    });
    (scene.build(), lamps)
}

#[test]
fn a_quarter_of_a_second_after_a_switch_the_bounce_light_is_most_of_the_way_there() {
    let ((scene, [lamp, _]), view) = (rooms(), look([-2.0, 1.5, 2.2], [1.0, 1.0, -1.0]));
    let mut studio = Studio::new(scene, "gi.bake=off");
    let settled = studio.render(view, Output::Gi, 150);
    let mut share_after = |is_on: bool, frames: u32| {
        studio.renderer.switch_light(lamp, is_on).unwrap();
        let share = level(studio.render(view, Output::Gi, frames).mean()) / level(settled.mean());
        println!("{share} after {frames} frames");
        share
    };
    assert!(share_after(false, 15) < 0.2);
    assert!(share_after(false, 45) < 0.005);
    assert!((0.8..1.05).contains(&share_after(true, 15)));
    assert_alike(&(studio.render(view, Output::Gi, 75), settled), 0.04, 0.15);
}

#[test]
fn a_lamp_that_flickers_in_the_next_room_leaves_this_one_calm() {
    // The chunks that the dividing wall runs through are out of sight.
    let view = look([1.5, 1.5, 2.0], [-2.5, 1.0, 0.0]);
    let [calm, beside_flicker] = [false, true].map(|flickers| {
        let (scene, [_, next_door]) = rooms();
        let mut studio = Studio::new(scene, "gi.bake=off");
        let mut last = studio.render(view, Output::Gi, 150);
        let step = |frame: u32| {
            studio.renderer.switch_light(next_door, !flickers || frame % 8 < 4).unwrap();
            let earlier = std::mem::replace(&mut last, studio.render(view, Output::Gi, 1));
            errors(&last, &earlier, 1).0
        };
        (0..40).map(step).sum::<f32>() / 40.0
    });
    println!("{beside_flicker} beside a flicker, {calm} without");
    assert!(calm > 0.0 && beside_flicker < 1.5 * calm);
}

#[test]
fn a_flashlight_bounces_from_where_it_points() {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.5);
    scene.add(room([-2.5, 0.0, -2.5], [2.5, 2.7, 2.5]), wall);
    let aimed =
        |x: f32| Light::spot(vec3(0.0, 1.4, 2.0), vec3(x, -0.3, -1.0), Vec3::splat(1000.0), 10.0, 15.0);
    let torch = scene.movable_light("torch", aimed(-0.9));
    let (mut studio, view) =
        (Studio::new(scene.build(), "gi.bake=off"), look([0.0, 1.5, 2.3], [0.0, 1.2, 0.0]));
    studio.render(view, Output::Gi, 120);
    for step in 1..=60 {
        studio.renderer.set_light(torch, aimed(step as f32 * 0.03 - 0.9)).unwrap();
        studio.render(view, Output::Gi, 1);
    }
    let ours = studio.render(view, Output::Gi, 15);
    let truth =
        conelight::reference(&studio.renderer.frozen_scene(), &view, SIZE, Output::Gi, 192, &|_| ()).unwrap();
    keep(&truth, "reference");
    assert_near(level(ours.mean()), level(truth.mean()), 0.12);
    assert_alike(&(ours, truth), 0.2, f32::INFINITY);
}
