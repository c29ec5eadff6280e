//! Light stays steady at rest and in flight, and none is left over from elsewhere.

use conelight::glam::{DVec3, Vec3, vec3};
use conelight::{Light, Material, Output, Scene};

use crate::studio::*;
use crate::volume::street;

/// Closed rooms 40 m apart, each lit in a colour of its own.
fn rooms(colors: &[Vec3]) -> Scene {
    let mut scene = lambert_scene();
    for (index, &color) in colors.iter().enumerate() {
        let (paint, x) = (scene.material(Material::new(color * 0.5)), index as f32 * 40.0);
        scene
            .add(room([x - 2.0, 0.0, -2.0], [x + 2.0, 2.5, 2.0]), paint)
            .light(Light::point(vec3(x, 2.0, 0.0), color * 100.0));
    }
    scene.build()
}

#[test]
fn a_still_picture_does_not_flicker() {
    let mut studio = Studio::new(rooms(&[Vec3::ONE]), "");
    let view = look([1.5, 1.5, 1.5], [-2.0, 1.0, -2.0]);
    let (before, after) = (studio.render(view, Output::Gi, 100), studio.render(view, Output::Gi, 1));
    let (mean, worst) = errors(&after, &before, 1);
    assert!(mean < 0.005 && worst < 0.05, "{mean} {worst}");
}

#[test]
fn a_teleport_or_another_scene_leaves_no_stale_light() {
    let gpu = lavapipe();
    let view = |x: f32| look([x + 1.5, 1.5, 1.5], [x - 2.0, 1.0, -2.0]);
    let mut studio = Studio::on(&gpu, rooms(&[Vec3::X, Vec3::Y]), "");
    assert!(studio.render(view(0.0), Output::Gi, 20).mean().x > 1.0);
    let arrived = studio.render(view(40.0), Output::Gi, 1).mean();
    assert!(arrived.x < 1e-4 * arrived.y, "{arrived}");
    assert_near(arrived.y, studio.reference(view(40.0), Output::Gi, 16).mean().y, 0.25);
    drop(studio);
    let other = Studio::on(&gpu, rooms(&[Vec3::Z]), "").render(view(0.0), Output::Gi, 1).mean();
    assert!(other.x + other.y < 1e-4 * other.z, "{other}");
}

#[test]
fn light_keeps_up_with_a_flight_at_fifty_metres_a_second() {
    let mut studio = Studio::new(street(DVec3::ZERO), "gi.bake=off");
    let view = |frame: u32| look([frame as f32 * 50.0 / 60.0 - 30.0, 1.5, 0.3], [100.0, -10.0, -30.0]);
    studio.render(view(0), Output::Gi, 50);
    let last = (1..=60).map(|frame| studio.render(view(frame), Output::Gi, 1)).last().unwrap();
    let truth = studio.reference(view(60), Output::Gi, 128);
    assert_near(level(last.mean()), level(truth.mean()), 0.08);
    assert_alike(&(last, truth), 0.12, f32::INFINITY);
}

#[test]
fn a_pillar_that_slides_by_leaves_no_trail() {
    let mut scene = lambert_scene();
    let (white, green) = (grey(&mut scene, 0.5), scene.material(Material::new(vec3(0.1, 0.8, 0.1))));
    scene
        .add(room([-3.0, 0.0, -3.0], [3.0, 3.0, 3.0]), white)
        .add(block([-0.15, 0.0, 0.9], [0.15, 3.0, 1.2]), green);
    scene.light(Light::point(vec3(0.0, 2.0, -1.5), Vec3::splat(100.0)));
    let mut studio = Studio::new(scene.build(), "");
    let view =
        |frame: u32| look([frame as f32 * 0.04 - 0.8, 1.5, 2.5], [frame as f32 * 0.04 - 0.8, 1.5, 0.0]);
    studio.render(view(0), Output::Gi, 60);
    let last = (1..=30).map(|frame| studio.render(view(frame), Output::Gi, 1)).last().unwrap();
    assert_alike(&(last, studio.reference(view(30), Output::Gi, 128)), 0.06, 0.4);
}
