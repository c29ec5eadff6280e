//! The light that glass, gauze, cloth and masks let through.

use std::f32::consts::PI;

use conelight::glam::{DAffine3, DVec3, Vec3, vec3};
use conelight::{Light, Material, Output, Picture, SceneBuilder, Shape};
use serde_json::json;

use crate::model::Model;
use crate::studio::*;

const TIERS: [&str; 3] = [
    "gi.levels=2 gi.bake=off",
    "gi.levels=2 gi.tier=hybrid bake.vertex_budget=5000",
    "gi.tier=baked bake.vertex_budget=5000",
];

#[track_caller]
fn assert_mean((ours, truth): &(Picture, Picture), share: f32) {
    println!("{} for {}", ours.mean(), truth.mean());
    (0..3).for_each(|channel| assert_near(ours.mean()[channel], truth.mean()[channel], share));
}

#[test]
fn two_panes_tint_the_sun_and_the_sky_by_their_product_in_every_tier_and_when_one_moves() {
    let (mut scene, tint) = (lambert_scene(), vec3(0.8, 0.4, 0.2));
    let black = grey(&mut scene, 0.0);
    let [glass, gauze] =
        [Material::glass(tint), Material::new(Vec3::ZERO).opacity(0.25)].map(|pane| scene.material(pane));
    scene
        .sky(Vec3::ONE)
        .light(Light::directional(vec3(0.0, -1.0, 0.0), Vec3::splat(PI)))
        .add(ground(4.0), black);
    scene.add(block([-3.0, -0.1, -3.0], [3.0, 2.0, 3.0]), glass);
    let (mut moving, cover, view) =
        (scene.clone(), block([-2.0, -0.1, -2.0], [2.0, 1.0, 2.0]), look([0.0, 0.5, 0.1], Vec3::ZERO));
    scene.add(cover.clone(), gauze);
    let object = moving.object("cover", [(cover, gauze)], DAffine3::from_translation(DVec3::X * 7.0));
    let mut moved = Studio::new(moving.build(), TIERS[0]);
    moved.render(view, Output::Gi, 2);
    moved.renderer.place(object, DAffine3::IDENTITY).unwrap();
    for studio in TIERS.into_iter().map(|tier| Studio::new(scene.clone().build(), tier)).chain([moved]) {
        let mut studio = studio.sized(32, 18);
        for output in [Output::Gi, Output::Direct] {
            let mean = studio.render(view, output, 30).mean();
            (0..3).for_each(|channel| assert_near(mean[channel], 0.75 * tint[channel], 0.03));
        }
    }
}

/// A room in the sun, whose window has bars and is covered by `sheet`.
fn curtained_room(sheet: Material) -> SceneBuilder {
    let mut scene = lambert_scene();
    let (wall, sheet) = (grey(&mut scene, 0.6), scene.material(sheet));
    scene.sky(Vec3::splat(2000.0)).light(Light::directional(vec3(0.2, -0.5, 0.8), Vec3::splat(20_000.0)));
    for (min, max) in [
        ([-2.1, -0.1, -2.1], [2.1, 0.0, 2.1]),
        ([-2.1, 2.5, -2.1], [2.1, 2.6, 2.1]),
        ([-2.1, 0.0, -2.1], [-2.0, 2.5, 2.1]),
        ([2.0, 0.0, -2.1], [2.1, 2.5, 2.1]),
        ([-2.0, 0.0, 2.0], [2.0, 2.5, 2.1]),
        ([-2.0, 0.0, -2.1], [2.0, 0.8, -2.0]),
        ([-2.0, 0.8, -2.1], [-0.9, 2.5, -2.0]),
        ([0.9, 0.8, -2.1], [2.0, 2.5, -2.0]),
        ([-0.03, 0.8, -2.1], [0.03, 2.5, -2.06]),
    ] {
        scene.add(block(min, max), wall);
    }
    scene.add(Shape::quad(vec3(-0.9, 0.8, -2.02), Vec3::X * 1.8, Vec3::Y * 1.7), sheet);
    scene
}

#[test]
fn a_curtain_glows_and_lights_the_room_in_every_tier() {
    let (cloth, view) = (
        Material::new(Vec3::splat(0.8)).translucent(0.5, vec3(0.9, 0.6, 0.3)),
        look([1.2, 1.4, 1.8], [-0.3, 1.1, -2.0]),
    );
    for (tier, material) in
        TIERS.map(|tier| (tier, cloth.clone())).into_iter().chain([(TIERS[0], cloth.clone().opacity(0.7))])
    {
        let mut studio = Studio::new(curtained_room(material).build(), tier).sized(96, 54);
        let pictures = (studio.render(view, Output::Hdr, 70), studio.reference(view, Output::Hdr, 64));
        assert_mean(&pictures, 0.06);
        assert_alike(&pictures, 0.12, f32::INFINITY);
    }
}

#[test]
fn a_stained_window_with_a_bar_tints_the_room() {
    let mut studio =
        Studio::new(curtained_room(Material::glass(vec3(0.9, 0.5, 0.2))).build(), TIERS[0]).sized(96, 54);
    let view = look([1.2, 1.4, -1.5], [-0.3, 0.8, 2.0]);
    assert_mean(&(studio.render(view, Output::Gi, 90), studio.reference(view, Output::Gi, 64)), 0.06);
}

#[test]
fn a_bulb_shines_through_a_lantern_of_gauze_or_a_shade_of_cloth() {
    let (gauze, cloth) = (
        Material::new(Vec3::splat(0.8)).opacity(0.5),
        Material::new(Vec3::splat(0.8)).translucent(0.5, vec3(0.9, 0.7, 0.5)),
    );
    for (cover, is_emitter) in [(&gauze, true), (&gauze, false), (&cloth, false)] {
        let (mut scene, at) = (lambert_scene(), vec3(0.2, 1.5, -0.6));
        let (wall, cover) = (grey(&mut scene, 0.5), scene.material(cover.clone()));
        scene.add(room([-2.0, 0.0, -2.0], [2.0, 2.5, 2.0]), wall).add(block(at - 0.12, at + 0.12), cover);
        if is_emitter {
            let glow = scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(1e4)));
            scene.add(block(at - 0.02, at + 0.02), glow);
        } else {
            scene.light(Light::point(at, Vec3::splat(100.0)));
        }
        let (mut studio, view) =
            (Studio::new(scene.build(), TIERS[0]).sized(96, 54), look([1.2, 1.4, 1.9], [-0.3, 1.2, -2.0]));
        assert_mean(&(studio.render(view, Output::Gi, 70), studio.reference(view, Output::Gi, 64)), 0.1);
    }
}

#[test]
fn cloth_lets_no_light_through_the_wall_behind_it() {
    let mut scene = lambert_scene();
    let (wall, cloth) =
        (grey(&mut scene, 0.8), scene.material(Material::new(Vec3::ONE).translucent(0.9, Vec3::ONE)));
    scene.sky(Vec3::splat(5000.0)).light(Light::directional(vec3(0.4, -0.6, 0.5), SUN_LUX));
    for (half_m, material) in [(1.49, cloth), (1.5, wall), (1.51, cloth)] {
        scene.place(room(Vec3::splat(-half_m), Vec3::splat(half_m)), material, turned(20.0, Vec3::ZERO));
    }
    let picture = Studio::new(scene.build(), TIERS[0]).render(
        look([0.5, 0.3, 0.8], [-1.0, -0.2, -1.0]),
        Output::Gi,
        20,
    );
    assert_eq!(brightest(&picture), 0.0);
}

#[test]
fn a_sheet_that_glows_behind_lights_both_sides_alike_and_a_closed_one_only_once() {
    let mut scene = lambert_scene();
    let (black, glow) = (
        grey(&mut scene, 0.0),
        scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(100.0)).glowing_behind()),
    );
    scene.add(ground(4.0), black).add(Shape::quad(vec3(0.0, 0.3, -0.4), Vec3::Y * 0.8, Vec3::Z * 0.8), glow);
    scene.add(block([-0.1, 0.5, -1.6], [0.1, 0.7, -1.4]), glow);
    let pictures = Studio::new(scene.build(), TIERS[0]).both(look([0.0, 2.0, 2.0], Vec3::ZERO), Output::Gi);
    assert_near(level(patch(&pictures.0, 0..60, 0..72)), level(patch(&pictures.0, 68..128, 0..72)), 0.03);
    assert_mean(&pictures, 0.03);
}

#[test]
fn a_mask_covers_its_share_of_the_view_and_of_its_shadow_however_small_its_holes() {
    // One texel in four is there, and covers about 0.15 of the square once it is filtered.
    let model = Model::square()
        .with_texture("pbrMetallicRoughness/baseColorTexture", [[0, 0, 0, 255], [0; 4], [0; 4], [0; 4]]);
    let moved = json!({ "KHR_texture_transform": { "scale": [911.3, 877.1], "rotation": 0.4 } });
    let model = model
        .with("/materials/0/alphaMode", "MASK")
        .with("/materials/0/pbrMetallicRoughness/baseColorTexture/extensions", moved);
    let folder = tempfile::tempdir().unwrap();
    let [mask, wall] = ["mask.glb", "wall.glb"].map(|name| folder.path().join(name));
    std::fs::write(&mask, model.glb()).and(std::fs::write(&wall, Model::square().glb())).unwrap();
    let scene = scene_file(&format!(
        "sky.color = [1, 1, 1]\nmodel = [{{ path = {mask:?} }}, {{ path = {wall:?}, position = [0, 0, -1] }}]\n\
         light = [{{ type = 'directional', direction = [0, 0, -1], intensity = {PI} }}]"
    ));
    let mut studio = Studio::new(scene, "gi.tier=off");
    for (eye, output) in [(0.5, Output::Albedo), (-0.5, Output::Direct)] {
        let view = look(Vec3::Z * eye, Vec3::NEG_Z);
        let [ours, truth] = [studio.render(view, output, 1), studio.reference(view, output, 1)]
            .map(|picture| 1.0 - picture.mean().x);
        assert!(truth > 0.1);
        assert_near(ours, truth, 0.1);
    }
}
