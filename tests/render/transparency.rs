//! Blended surfaces and glass.

use conelight::glam::{DAffine3, DVec3, Vec3, vec3};
use conelight::{Light, Material, Output, SceneBuilder, Shape};

use crate::studio::*;

/// A square of 4 m that faces +Z, with its middle at `z`, turned about Y.
fn sheet(z: f32, slant: f32) -> Shape {
    Shape::quad(vec3(-2.0, -2.0, z - 2.0 * slant), vec3(4.0, 0.0, 4.0 * slant), Vec3::Y * 4.0)
}

fn glowing(color: Vec3, opacity: f32) -> Material {
    Material::new(Vec3::ZERO).emission(color).opacity(opacity)
}

#[track_caller]
fn assert_color(ours: Vec3, truth: Vec3) {
    assert!((ours - truth).abs().max_element() <= 0.01 * truth.max_element(), "{ours} is not {truth}");
}

#[test]
fn sheets_that_cross_are_blended_in_order_on_both_sides_and_hidden_behind_a_wall() {
    let mut scene = lambert_scene();
    let [red, green, white] = [Vec3::X, Vec3::Y, Vec3::ONE].map(|color| scene.material(glowing(color, 0.5)));
    let wall = scene.material(Material::new(Vec3::ZERO).emission(Vec3::Z));
    scene.add(sheet(0.0, 0.3), red).add(sheet(-1.0, 0.0), wall).add(sheet(-1.5, 0.0), white);
    scene.object("green", [(sheet(0.0, -0.3), green)], DAffine3::IDENTITY);
    let (mut studio, view) = (Studio::new(scene.build(), "gi.tier=off"), look([0.0, 0.0, 1.5], Vec3::ZERO));
    // The first frame draws every layer, and a later one only those that were needed.
    for frames in [1, 6] {
        for picture in [studio.render(view, Output::Hdr, frames), studio.reference(view, Output::Hdr, 1)] {
            assert_color(picture.at(44, 36), vec3(0.25, 0.5, 0.25));
            assert_color(picture.at(84, 36), vec3(0.5, 0.25, 0.25));
        }
    }
    assert_color(Vec3::splat(level(studio.render(view, Output::Depth, 1).at(64, 36))), Vec3::splat(2.5));
}

#[test]
fn layers_that_come_into_view_are_drawn_up_to_the_limit() {
    let mut scene = lambert_scene();
    let veil = scene.material(Material::new(Vec3::ZERO).opacity(0.5));
    scene.sky(Vec3::ONE).add(sheet(0.0, 0.0), veil);
    let stack = (1..=4).map(|index| (sheet(-0.1 * index as f32, 0.0), veil));
    let stack = scene.object("stack", stack, DAffine3::from_translation(DVec3::X * 50.0));
    let (mut studio, view) =
        (Studio::new(scene.build(), "gi.tier=off transparency.layers=4"), look([0.0, 0.0, 1.0], Vec3::ZERO));
    assert_color(studio.render(view, Output::Hdr, 6).at(64, 36), Vec3::splat(0.5));
    studio.renderer.place(stack, DAffine3::IDENTITY).unwrap();
    assert_color(studio.render(view, Output::Hdr, 5).at(64, 36), Vec3::splat(0.5_f32.powi(4)));
}

/// A room whose whole +X side is a window.
fn glazed_room(pane: Option<Material>) -> SceneBuilder {
    let mut scene = SceneBuilder::new("glazed");
    let wall = grey(&mut scene, 0.6);
    scene.sky(Vec3::splat(3000.0)).light(Light::directional(vec3(-0.7, -0.6, -0.2), Vec3::splat(20_000.0)));
    for (min, max) in [
        ([-2.0, -0.1, -2.0], [2.0, 0.0, 2.0]),
        ([-2.0, 2.5, -2.0], [2.0, 2.6, 2.0]),
        ([-2.1, 0.0, -2.0], [-2.0, 2.5, 2.0]),
        ([-2.0, 0.0, -2.1], [2.0, 2.5, -2.0]),
        ([-2.0, 0.0, 2.0], [2.0, 2.5, 2.1]),
    ] {
        scene.add(block(min, max), wall);
    }
    if let Some(pane) = pane {
        let pane = scene.material(pane);
        scene.add(Shape::quad(vec3(1.95, 0.0, -2.0), Vec3::Y * 2.5, Vec3::Z * 4.0), pane);
    }
    scene
}

#[test]
fn sun_and_sky_come_through_a_window_in_every_tier() {
    let view = look([-1.7, 1.5, 1.7], [1.5, 0.9, -1.2]);
    for tier in ["realtime", "baked"] {
        let scene = glazed_room(Some(Material::glass(Vec3::ONE))).build();
        let mut studio = Studio::new(scene, &format!("gi.tier={tier} gi.levels=2 bake.vertex_budget=5000"));
        assert_alike(&studio.both(view, Output::Hdr), 0.09, 0.6);
    }
}

#[test]
fn a_blended_surface_is_lit_by_indirect_light_and_glass_reflects() {
    let mut scene = glazed_room(None);
    let [gauze, glass] =
        [Material::new(vec3(0.9, 0.5, 0.2)).opacity(0.3), Material::glass(vec3(0.3, 0.5, 0.3))]
            .map(|material| scene.material(material));
    let black = grey(&mut scene, 0.0);
    // Both stand in the shade before a black cloth, so all that shows there is their own light.
    scene.add(Shape::quad(vec3(-1.98, 0.8, 1.0), Vec3::NEG_Z * 2.0, Vec3::Y * 1.4), black);
    for (z, material) in [(0.9, gauze), (-0.1, glass)] {
        scene.add(Shape::quad(vec3(-1.6, 1.1, z), Vec3::NEG_Z * 0.8, Vec3::Y * 0.8), material);
    }
    let (ours, truth) =
        Studio::new(scene.build(), "gi.levels=2").both(look([-0.3, 1.5, 0.0], [-2.0, 1.5, 0.0]), Output::Hdr);
    for columns in [28..52, 76..100] {
        let [ours, truth] = [&ours, &truth].map(|picture| patch(picture, columns.clone(), 24..48));
        assert!((ours / truth - 1.0).abs().max_element() < 0.12, "{ours} for {truth}");
    }
}

#[test]
fn the_path_tracer_dims_light_by_what_a_pane_lets_through() {
    let mut scene = lambert_scene();
    let (floor, tint) = (grey(&mut scene, 0.0), vec3(0.8, 0.4, 0.2));
    let panes =
        [Material::glass(tint), Material::new(Vec3::ZERO).opacity(0.25)].map(|pane| scene.material(pane));
    scene
        .sky(Vec3::ONE)
        .light(Light::directional(Vec3::NEG_Y, Vec3::splat(std::f32::consts::PI)))
        .add(ground(1.0), floor);
    for (height_m, pane) in [1.0, 2.0].into_iter().zip(panes) {
        scene.place(ground(400.0), pane, DAffine3::from_translation(DVec3::Y * height_m));
    }
    let (scene, view) = (scene.build(), look([0.0, 0.5, 0.1], Vec3::ZERO));
    for output in [Output::Direct, Output::Gi] {
        let picture = conelight::reference(&scene, &view, SIZE / 8, output, 512, &|_| ()).unwrap();
        assert_color(picture.mean(), tint * 0.75);
    }
}

#[test]
fn a_glowing_glass_bulb_lights_a_floor_and_dark_glass_shades_it() {
    let mut scene = lambert_scene();
    let floor = grey(&mut scene, 0.0);
    let [bulb, dark] =
        [Material::glass(Vec3::ONE).emission(Vec3::splat(100.0)), Material::glass(Vec3::splat(0.02))]
            .map(|material| scene.material(material));
    scene
        .add(ground(3.0), floor)
        .add(Shape::sphere(Vec3::Y, 0.1), bulb)
        .light(Light::directional(Vec3::NEG_Y, Vec3::ONE));
    scene.place(ground(3.0), dark, DAffine3::from_translation(DVec3::Y * 2.0));
    let (mut studio, view) =
        (Studio::new(scene.build(), "gi.levels=2").sized(32, 18), look([0.0, 0.3, 0.1], Vec3::ZERO));
    // A ball of radiance L gives L (r / d)² straight below it.
    assert_near(level(studio.render(view, Output::Gi, 30).at(16, 9)), 1.0, 0.1);
    let beside = look([1.0, 0.3, 0.1], Vec3::X);
    assert_near(level(studio.render(beside, Output::Direct, 1).mean()), 0.02 / std::f32::consts::PI, 0.05);
}
