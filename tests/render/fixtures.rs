//! Lamps whose light bounces within centimetres of them.

use std::f32::consts::TAU;

use conelight::glam::{DAffine3, Vec2, Vec3, vec3};
use conelight::{Light, Material, Output, Picture, Scene, SceneBuilder, Shape, View};

use crate::studio::*;

const LIVE: &str = "gi.bake=off gi.levels=2 gi.volume_size=64";
const CANDELA: Vec3 = Vec3::splat(100.0);

fn dim_room() -> SceneBuilder {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.5);
    scene.add(room([-2.0, 0.0, -2.0], [2.0, 2.5, 2.0]), wall);
    scene
}

fn overview() -> View {
    look([1.2, 1.4, 1.9], [-0.3, 1.2, -2.0])
}

/// An upright tube with open ends, from `base` up.
fn tube(base: Vec3, [lower_m, upper_m]: [f32; 2], height_m: f32) -> Shape {
    const SIDES: u32 = 16;
    let mut shape = Shape::default();
    for side in 0..SIDES {
        let out = Vec2::from_angle(side as f32 / SIDES as f32 * TAU);
        let (out, [here, next]) = (vec3(out.x, 0.0, out.y), [side, (side + 1) % SIDES].map(|side| 2 * side));
        shape.positions.extend([base + out * lower_m, base + out * upper_m + Vec3::Y * height_m]);
        shape.triangles.extend([[here, here + 1, next], [next, here + 1, next + 1]]);
    }
    shape
}

/// Holds the room's light to 8% in each channel, and its pattern to `limit`. The few pixels in a fixture do not decide that.
#[track_caller]
fn assert_right(pictures: &(Picture, Picture), limit: f32) {
    assert_within(pictures, 0.08, limit)
}

#[track_caller]
fn assert_within(pictures: &(Picture, Picture), light_limit: f32, limit: f32) {
    let most = 4.0 * pictures.1.mean();
    let patches = |picture: &Picture| {
        let corners =
            (0..picture.size().y / 6).flat_map(|y| (0..picture.size().x / 6).map(move |x| (6 * x, 6 * y)));
        Vec::from_iter(corners.map(|(x, y)| patch(picture, x..x + 6, y..y + 6).min(most)))
    };
    let (ours, truth) = (patches(&pictures.0), patches(&pictures.1));
    let ratio = ours.iter().sum::<Vec3>() / truth.iter().sum::<Vec3>();
    let error =
        ours.iter().zip(&truth).map(|(a, b)| level((a - b).abs())).sum::<f32>() / level(truth.iter().sum());
    println!("{ratio} of the truth, and an error of {error}");
    assert!(
        (ratio - 1.0).abs().max_element() < light_limit && error < limit,
        "{ratio} of the truth, and an error of {error}"
    );
}

fn both(scene: SceneBuilder, settings: &str) -> (Picture, Picture) {
    let mut studio = Studio::new(scene.build(), settings).sized(96, 54);
    (studio.render(overview(), Output::Gi, 90), studio.reference(overview(), Output::Gi, 32))
}

#[test]
fn a_red_can_tints_the_light_of_its_lamp_in_every_tier() {
    for settings in
        [LIVE, "gi.tier=baked bake.vertex_budget=5000", "gi.tier=hybrid gi.levels=2 bake.vertex_budget=5000"]
    {
        let mut scene = dim_room();
        let red = scene.material(Material::new(vec3(0.85, 0.4, 0.2)));
        scene
            .add(tube(vec3(0.0, 2.34, -1.0), [0.04; 2], 0.16), red)
            .light(Light::point(vec3(0.0, 2.45, -1.0), CANDELA));
        assert_right(&both(scene, settings), 0.1);
    }
}

#[test]
fn a_bulb_two_centimetres_from_a_wall_gives_its_light_once() {
    let mut scene = dim_room();
    scene.light(Light::point(vec3(0.3, 1.7, -1.98), CANDELA));
    assert_right(&both(scene, LIVE), 0.06);
}

#[test]
fn a_cove_lights_the_room_by_its_ceiling() {
    let mut scene = dim_room();
    let white = grey(&mut scene, 0.8);
    scene
        .add(block([-2.0, 2.1, -2.0], [2.0, 2.12, -1.85]), white)
        .add(block([-2.0, 2.12, -1.87], [2.0, 2.24, -1.85]), white);
    [-1.0, 0.1, 1.2].into_iter().for_each(|x| _ = scene.light(Light::point(vec3(x, 2.16, -1.93), CANDELA)));
    assert_right(&both(scene, LIVE), 0.23);
}

#[test]
fn a_glowing_bulb_in_a_shade_lights_the_room() {
    let mut scene = dim_room();
    let (linen, glow) =
        (grey(&mut scene, 0.8), scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(2e4))));
    scene
        .add(tube(vec3(-0.5, 1.2, -1.2), [0.16, 0.1], 0.25), linen)
        .add(block([-0.52, 1.31, -1.22], [-0.48, 1.35, -1.18]), glow);
    let mut studio = Studio::new(scene.build(), LIVE).sized(96, 54);
    // Much of this error is the path tracer's noise.
    assert_right(
        &(studio.render(overview(), Output::Gi, 90), studio.reference(overview(), Output::Gi, 128)),
        0.21,
    );
}

#[test]
fn a_fixture_that_has_moved_equals_one_that_was_built_there() {
    let (start, end, shade) =
        (vec3(1.0, 1.0, 0.0), vec3(-0.6, 1.5, -1.1), tube(Vec3::Y * -0.12, [0.08, 0.03], 0.2));
    let mut fixed = dim_room();
    let white = grey(&mut fixed, 0.8);
    let mut moving = fixed.clone();
    fixed
        .place(shade.clone(), white, DAffine3::from_translation(end.into()))
        .light(Light::point(end, CANDELA));
    let shade = moving.object("shade", [(shade, white)], DAffine3::from_translation(start.into()));
    let lamp = moving.movable_light("lamp", Light::point(start, CANDELA));
    let mut studio = Studio::new(moving.build(), LIVE).sized(96, 54);
    for at in (0..=20).map(|step| start.lerp(end, step as f32 / 20.0)) {
        studio.renderer.place(shade, DAffine3::from_translation(at.into())).unwrap();
        studio.renderer.set_light(lamp, Light::point(at, CANDELA)).unwrap();
        studio.render(overview(), Output::Gi, 1);
    }
    assert_right(&(studio.render(overview(), Output::Gi, 90), both(fixed, LIVE).1), 0.1);
}

#[test]
fn a_lamp_in_a_closed_can_gives_no_light() {
    let mut scene = dim_room();
    let white = grey(&mut scene, 0.9);
    scene
        .add(block([-0.05, 1.5, -1.05], [0.05, 1.65, -0.95]), white)
        .light(Light::point(vec3(0.0, 1.6, -1.0), CANDELA));
    let picture = Studio::new(scene.build(), LIVE).render(overview(), Output::Gi, 30);
    assert_eq!(brightest(&picture), 0.0);
}

/// It has about 0.8 of the light. Half of the rest is sun that glances off the slats, and voxels reflect diffusely.
#[test]
fn the_loft_stays_as_near_to_the_path_tracer_as_it_is() {
    let mut studio = Studio::new(Scene::open("loft").unwrap(), "");
    for camera in ["room", "lamps"] {
        let view = studio.renderer.scene().camera(Some(camera)).unwrap().at(0.0);
        assert_within(
            &(studio.render(view, Output::Gi, 90), studio.reference(view, Output::Gi, 32)),
            0.22,
            0.25,
        );
    }
}
