//! The bake, and how it joins the volume.

use conelight::glam::{Vec3, vec3};
use conelight::{Light, Output, Scene, View};

use crate::studio::*;

/// Two levels reach about 5 m from the camera.
const SMALL: &str = "gi.levels=2 gi.volume_size=64 bake.vertex_budget=20000";

/// A hut with one door, 60 m from the origin under a bright sky.
fn hut() -> Scene {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.6);
    scene.sky(Vec3::splat(5000.0)).light(Light::directional(vec3(0.5, -0.7, 0.4), Vec3::splat(20_000.0)));
    for (min, max) in [
        ([-4.0, -0.2, -66.0], [4.0, 0.0, 2.0]),
        ([-2.1, 2.5, -64.1], [2.1, 2.6, -59.9]),
        ([-2.1, 0.0, -64.1], [2.1, 2.5, -64.0]),
        ([-2.1, 0.0, -64.0], [-2.0, 2.5, -60.0]),
        ([2.0, 0.0, -64.0], [2.1, 2.5, -60.0]),
        ([-2.1, 0.0, -60.0], [-0.5, 2.5, -59.9]),
        ([0.5, 0.0, -60.0], [2.1, 2.5, -59.9]),
        ([-0.5, 2.0, -60.0], [0.5, 2.5, -59.9]),
    ] {
        scene.add(block(min, max), wall);
    }
    scene.build()
}

/// From `z`, a view that is filled by the same part of the hut's back wall, seen through the door.
fn through_the_door(z: f32) -> View {
    View::looking_at(vec3(0.0, 1.0, z), vec3(0.0, 1.0, -64.0), 2.0 * (0.4 / (z + 64.0)).atan().to_degrees())
}

#[test]
fn a_far_surface_shows_the_bake_and_without_one_the_sky() {
    let mut studio = Studio::new(hut(), SMALL).sized(32, 32);
    let view = through_the_door(0.0);
    let truth = level(studio.reference(view, Output::Gi, 256).mean());
    assert!(truth < 500.0);
    assert_near(level(studio.render(view, Output::Gi, 1).mean()), truth, 0.12);
    let grey = studio.render(view, Output::Levels, 1).mean();
    assert!(grey.max_element() == grey.min_element(), "{grey} is the colour of a level");
    studio.renderer.configure(settings(&format!("{SMALL} gi.bake=off")), &|_| ()).unwrap();
    assert_near(level(studio.render(view, Output::Gi, 1).mean()), 5000.0, 0.01);
}

#[test]
fn walking_up_to_a_hut_crosses_the_rim_with_no_step_in_brightness() {
    let mut studio = Studio::new(hut(), SMALL).sized(96, 96);
    let truth = level(studio.reference(through_the_door(-61.0), Output::Gi, 64).mean());
    let far = (0..52).map(|metre| -(metre as f32));
    let near = (0..200).map(|step| -52.0 - step as f32 * 0.05);
    let levels: Vec<f32> = far
        .chain(near)
        .map(|z| level(studio.render(through_the_door(z), Output::Gi, 1).mean()) / truth)
        .collect();
    assert!(levels.iter().all(|level| (0.8..1.2).contains(level)), "{levels:.2?}");
    assert!(levels.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.04), "{levels:.2?}");
}

#[test]
fn the_rim_draws_no_line_along_a_corridor() {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.6);
    scene.sky(Vec3::splat(5000.0)).add(room([-1.2, 0.0, -24.0], [1.2, 2.6, 1.0]), wall);
    for lamp in 0..8 {
        scene.light(Light::point(vec3(0.0, 1.8, -3.0 * lamp as f32), Vec3::splat(20.0)));
    }
    let view = View::looking_at(vec3(0.2, 1.4, 0.0), vec3(0.0, 1.3, -9.0), 35.0);
    assert_alike(&Studio::new(scene.build(), SMALL).both(view, Output::Gi), 0.06, 0.25);
}

#[test]
fn the_tiers_agree_and_can_be_switched_while_running() {
    let scene = Scene::open("cornell").unwrap();
    let view = scene.camera(Some("inside")).unwrap().at(0.0);
    let mut studio = Studio::new(scene, "");
    let truth = studio.reference(view, Output::Gi, 96);
    for (tier, frames, passes) in
        [("baked", 1, ""), ("hybrid", 30, "gi/trace"), ("realtime", 60, "gi/bounce gi/trace")]
    {
        studio
            .renderer
            .configure(settings(&format!("gi.tier={tier} bake.vertex_budget=20000")), &|_| ())
            .unwrap();
        let ours = studio.render(view, Output::Gi, frames);
        assert_near(level(ours.mean()), level(truth.mean()), 0.05);
        assert_alike(&(ours, truth.clone()), 0.08, f32::INFINITY);
        studio.renderer.wait().unwrap();
        let last = studio.renderer.take_profiles().pop().unwrap();
        let tracing: Vec<_> = last
            .passes
            .iter()
            .map(|pass| pass.name)
            .filter(|name| ["gi/bounce", "gi/trace"].contains(name))
            .collect();
        assert_eq!(tracing.join(" "), passes);
        assert_eq!(last.passes.iter().any(|pass| pass.group() == "gi"), tier != "baked");
    }
    studio.renderer.configure(settings("gi.tier=off"), &|_| ()).unwrap();
    assert_eq!(brightest(&studio.render(view, Output::Gi, 1)), 0.0);
}
