//! Indirect light against exact answers and the path tracer.

use conelight::glam::{DAffine3, DVec3, Vec3, vec3};
use conelight::{Light, Material, Output, Scene, SceneBuilder, Shape};

use crate::studio::*;

fn lamp_lit_room(scene: &mut SceneBuilder) {
    let white = grey(scene, 0.6);
    scene
        .add(room([-2.0, 0.0, -2.0], [2.0, 2.6, 2.0]), white)
        .light(Light::point(vec3(0.5, 2.0, 0.7), Vec3::splat(100.0)));
}

#[test]
fn a_glowing_room_settles_at_emission_over_one_minus_albedo() {
    let mut scene = lambert_scene();
    let wall = scene.material(Material::new(vec3(0.9, 0.5, 0.0)).emission(Vec3::splat(10.0)));
    scene.place(room(Vec3::splat(-0.7), Vec3::splat(0.7)), wall, turned(25.0, Vec3::ZERO));
    let mut studio = Studio::new(scene.build(), "").sized(32, 18);
    let mean = studio.render(look(Vec3::ZERO, Vec3::ONE), Output::Hdr, 1000).mean();
    for (channel, truth) in [100.0, 20.0, 10.0].into_iter().enumerate() {
        assert_near(mean[channel], truth, 0.02);
    }
}

#[test]
fn colour_bleeds_from_a_red_wall() {
    let mut scene = lambert_scene();
    lamp_lit_room(&mut scene);
    let red = scene.material(Material::new(vec3(0.8, 0.05, 0.05)));
    scene.add(block([-2.0, 0.0, -2.0], [-1.9, 2.6, 2.0]), red);
    let pictures = Studio::new(scene.build(), "").both(look([0.0, 1.4, 1.9], [0.0, 1.0, -2.0]), Output::Gi);
    let redness = |columns| {
        let color = patch(&pictures.0, columns, 20..40);
        color.x / color.y
    };
    assert!(redness(36..42) > 1.3 * redness(86..92));
    assert_alike(&pictures, 0.04, 0.2);
}

#[test]
fn a_crate_near_a_corner_leaves_no_black_or_glowing_patch() {
    let mut scene = lambert_scene();
    lamp_lit_room(&mut scene);
    let wood = grey(&mut scene, 0.4);
    scene.add(block([-1.95, 0.0, -1.95], [-1.35, 0.6, -1.35]), wood);
    assert_alike(
        &Studio::new(scene.build(), "").both(look([-0.9, 1.3, -0.6], [-1.7, 0.4, -1.7]), Output::Gi),
        0.06,
        0.4,
    );
}

#[test]
fn sky_light_under_an_overhang_has_no_bands() {
    let mut scene = lambert_scene();
    let stone = grey(&mut scene, 0.5);
    scene.sky(Vec3::splat(5000.0)).add(ground(5.0), stone);
    scene
        .add(block([-3.0, 0.0, -3.2], [3.0, 2.5, -3.0]), stone)
        .add(block([-3.0, 2.3, -3.0], [3.0, 2.5, 0.0]), stone);
    assert_alike(
        &Studio::new(scene.build(), "").both(look([2.0, 1.3, -0.5], [-0.5, 0.8, -3.0]), Output::Gi),
        0.04,
        0.2,
    );
}

#[test]
fn a_slit_window_lights_a_room_without_blotches() {
    let mut scene = lambert_scene();
    let plaster = grey(&mut scene, 0.7);
    scene.sky(Vec3::splat(5000.0));
    for (min, max) in [
        ([-2.1, -0.1, -2.1], [2.1, 0.0, 2.1]),
        ([-2.1, 2.5, -2.1], [2.1, 2.6, 2.1]),
        ([-2.1, 0.0, -2.1], [-2.0, 2.5, 2.1]),
        ([2.0, 0.0, -2.1], [2.1, 2.5, 2.1]),
        ([-2.0, 0.0, -2.1], [2.0, 2.5, -2.0]),
        ([-2.0, 0.0, 2.0], [2.0, 1.6, 2.05]),
        ([-2.0, 1.85, 2.0], [2.0, 2.5, 2.05]),
    ] {
        scene.add(block(min, max), plaster);
    }
    let mut studio = Studio::new(scene.build(), "");
    let view = look([1.0, 1.3, 1.5], [-0.5, 1.1, -2.0]);
    assert_alike(
        &(studio.render(view, Output::Gi, 120), studio.reference(view, Output::Gi, 512)),
        0.13,
        0.45,
    );
}

#[test]
fn a_thin_railing_before_a_bright_wall_has_no_halo() {
    let mut scene = lambert_scene();
    let dark = grey(&mut scene, 0.1);
    let bright = scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(100.0)));
    // The panel lights the wall from behind the railing, whose near side gets only the dim sky.
    scene.sky(Vec3::ONE).add(Shape::quad(vec3(-6.0, 0.0, -3.0), Vec3::X * 12.0, Vec3::Y * 6.0), dark);
    scene.add(Shape::quad(vec3(-6.0, 0.0, -3.0), Vec3::Z * 2.5, Vec3::X * 12.0), bright);
    for bar in -5..=5 {
        let x = bar as f32 * 0.31;
        scene.add(Shape::quad(vec3(x, 0.0, 0.0), Vec3::X * 0.03, vec3(0.2, 3.0, 0.0)), dark);
    }
    let (ours, truth) =
        Studio::new(scene.build(), "").both(look([0.0, 1.5, 1.6], [0.0, 1.9, 0.0]), Output::Gi);
    let on_railing = truth.pixels().iter().filter(|pixel| (0.5..2.0).contains(&pixel.x)).count();
    let is_wrong = |(ours, truth): &(&Vec3, &Vec3)| ours.x > 1.5 * truth.x + 0.5 || ours.x < 0.6 * truth.x;
    let wrong = ours.pixels().iter().zip(truth.pixels()).filter(is_wrong).count();
    assert!(
        on_railing > 500 && wrong < on_railing / 50,
        "{wrong} pixels are wrong, beside {on_railing} of railing"
    );
}

#[test]
fn a_small_emitter_casts_a_round_glow_of_the_right_power() {
    let (radius_m, distance_m, radiance) = (0.05, 0.3, 1000.0);
    let mut scene = lambert_scene();
    let (black, glow) =
        (grey(&mut scene, 0.0), scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(radiance))));
    scene.add(Shape::quad(vec3(-2.0, -2.0, 0.0), Vec3::X * 4.0, Vec3::Y * 4.0), black);
    scene.add(Shape::sphere(Vec3::Z * distance_m, radius_m), glow);
    let picture =
        Studio::new(scene.build(), "").sized(96, 96).render(look(Vec3::Z * 1.2, Vec3::ZERO), Output::Gi, 60);
    let pixel_m = 1.2 * 30_f32.to_radians().tan() / 48.0;
    for (x, y) in [(20, 0), (-20, 0), (0, 20), (0, -20), (14, 14), (-14, 14), (14, -14), (36, 0), (-25, -25)]
    {
        let (column, row) = ((48 + x) as u32, (48 + y) as u32);
        // A ball of radiance L gives irradiance / π = L (r / d)² cos θ.
        let reach_m = vec3(x as f32 * pixel_m, y as f32 * pixel_m, distance_m).length();
        let truth = radiance * (radius_m / reach_m).powi(2) * distance_m / reach_m;
        assert_near(level(patch(&picture, column - 2..column + 2, row - 2..row + 2)), truth, 0.12);
    }
}

#[test]
fn mirrored_scaled_and_turned_copies_are_lit_alike() {
    let mut scene = lambert_scene();
    let (wall, glow) =
        (grey(&mut scene, 0.6), scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(100.0))));
    let copies = [
        (0.0, DVec3::ONE),
        (0.0, DVec3::new(-1.0, 1.0, 1.0)),
        (37.0, DVec3::ONE),
        (0.0, DVec3::new(4.0, 0.5, -2.0)),
    ];
    let mut views = Vec::new();
    for (index, (degrees, scale)) in copies.into_iter().enumerate() {
        // Each copy is modelled so that its own scale gives it the same size.
        let (place, own) = (turned(degrees, Vec3::X * 6.0 * index as f32), scale.abs().recip().as_vec3());
        let transform = place * DAffine3::from_scale(scale);
        scene.place(room(vec3(-1.5, 0.0, -1.5) * own, vec3(1.5, 2.5, 1.5) * own), wall, transform);
        scene.place(block(vec3(-0.4, 0.0, -0.4) * own, vec3(0.4, 0.8, 0.4) * own), wall, transform);
        scene.place(
            Shape::quad(vec3(-1.1, 2.45, -1.1) * own, Vec3::X * 2.2 * own, Vec3::Z * 2.2 * own),
            glow,
            transform,
        );
        views.push(moved_view(place, [0.0, 1.5, 1.4], [0.0, 0.6, 0.0]));
    }
    let mut studio = Studio::new(scene.build(), "");
    let truth = level(studio.reference(views[0], Output::Gi, 64).mean());
    for view in views {
        assert_near(level(studio.render(view, Output::Gi, 50).mean()), truth, 0.07);
    }
}

#[test]
fn the_built_in_scenes_match_the_path_tracer() {
    for (name, limit) in [("cornell", 0.08), ("spheres", 0.1), ("gallery", 0.15)] {
        let scene = Scene::open(name).unwrap();
        let view = scene.camera(None).unwrap().at(0.0);
        let mut studio = Studio::new(scene, "");
        let pictures = (studio.render(view, Output::Hdr, 60), studio.reference(view, Output::Hdr, 128));
        assert_alike(&pictures, limit, f32::INFINITY);
    }
}

/// Every fifth pixel of ours has the centre of one of the reference's, which can then afford little noise. The error
/// is 12.6%. With the filter off it is 13.8%, with a blind upsample 14.7%, and with 0.6 of each bounce 28%.
#[test]
fn gi_in_a_furnished_room_stays_as_near_to_the_path_tracer_as_it_is() {
    let scene = Scene::open("tower:floors=1").unwrap();
    let view = scene.camera(None).unwrap().at(0.0);
    let mut studio = Studio::new(scene, "gi.bake=false").sized(240, 135);
    let ours = studio.render(view, Output::Gi, 60);
    let truth = studio.sized(48, 27).reference(view, Output::Gi, 768);
    let floor = 0.1 * truth.mean().element_sum();
    let error = |(x, y): (u32, u32)| {
        (ours.at(5 * x + 2, 5 * y + 2) - truth.at(x, y)).abs().element_sum()
            / (truth.at(x, y).element_sum() + floor)
    };
    let mean = (0..27).flat_map(|y| (0..48).map(move |x| (x, y))).map(error).sum::<f32>() / (48.0 * 27.0);
    assert!(mean < 0.135, "{mean}");
}

#[test]
fn wide_cones_are_a_fair_baseline_that_guarded_ones_beat() {
    let mut scene = lambert_scene();
    lamp_lit_room(&mut scene);
    let (mut studio, view) = (Studio::new(scene.build(), ""), look([0.0, 1.4, 1.9], [0.0, 1.0, -2.0]));
    let (guarded, truth) = studio.both(view, Output::Gi);
    studio.renderer.configure(settings("gi.tracer=wide"), &|_| ()).unwrap();
    let (wide, _) = errors(&studio.render(view, Output::Gi, 30), &truth, 4);
    assert!(errors(&guarded, &truth, 4).0 < wide && wide < 0.3, "{wide}");
}
