//! The clipmap as it scrolls.

use std::sync::Arc;

use conelight::glam::{DAffine3, DVec3, Vec3, vec3};
use conelight::{Light, Material, Output, Scene, Shape, Shot};

use crate::studio::*;

const SMALL: &str = "gi.bake=off gi.levels=3 gi.volume_size=48";

/// A street of coloured blocks and balls around `centre`.
pub fn street(centre: DVec3) -> Scene {
    let mut scene = lambert_scene();
    let (floor, place) = (grey(&mut scene, 0.5), DAffine3::from_translation(centre));
    scene.sky(Vec3::splat(3000.0)).light(Light::directional(vec3(0.3, -0.8, 0.5), SUN_LUX));
    scene.place(block([-40.0, -0.2, -4.0], [40.0, 0.0, 4.0]), floor, place);
    for index in -12..12 {
        let (x, tint) = (index as f32 * 3.1, (index + 12) as f32 / 30.0);
        let paint = scene.material(Material::new(vec3(tint, 0.4, 0.8 - tint)));
        scene.place(block([x, 0.0, -3.0], [x + 2.0, 2.0 + tint, -1.5]), paint, place);
        scene.place(Shape::sphere(vec3(x, 0.7, 2.0), 0.7), paint, place);
    }
    scene.build()
}

fn along(x: f32) -> conelight::View {
    look([x, 1.5, 0.3], [x + 4.0, 1.0, -1.0])
}

#[test]
fn scrolling_gives_the_same_voxels_as_starting_there_and_writes_only_what_is_new() {
    let scene = Arc::new(street(DVec3::ZERO));
    let (mut walked, mut started) = (Studio::new(scene.clone(), SMALL), Studio::new(scene, SMALL));
    for step in 0..=40 {
        walked.render(along(step as f32 * 0.5 - 10.0), Output::Gi, 1);
    }
    walked.renderer.wait().unwrap();
    let written: Vec<_> =
        walked.renderer.take_profiles().iter().map(|frame| frame.counters.voxels_scattered).collect();
    // 20 m are 10 slabs of the finest level, 5 of the next and 2 or 3 of the last.
    let slab = 48 * 48 * 16;
    assert_eq!(written[0], 9 * slab);
    assert!((17 * slab..=18 * slab).contains(&written[1..].iter().sum()), "{written:?}");

    let pictures = [&mut walked, &mut started].map(|studio| studio.render(along(10.0), Output::Gi, 60));
    assert_alike(&pictures.into(), 0.03, 0.3);
    let [walked, started] =
        [walked, started].map(|mut studio| studio.renderer.intermediate("gi/cells").unwrap());
    assert!(brightest(&walked) > 0.0 && walked == started);
}

#[test]
fn a_steady_frame_allocates_nothing_and_the_same_frames_give_the_same_bytes() {
    let scene = Arc::new(street(DVec3::ZERO));
    let fly = || {
        let mut studio = Studio::new(scene.clone(), SMALL);
        studio.render(along(-20.0), Output::Final, 3);
        let before = studio.renderer.memory().allocations;
        for step in 0..30 {
            studio.renderer.draw(&Shot::new(along(step as f32 * 0.8 - 20.0), SIZE, Output::Final)).unwrap();
        }
        assert_eq!(studio.renderer.memory().allocations, before);
        studio.renderer.picture().unwrap()
    };
    assert!(fly() == fly());
}

#[test]
fn a_scene_ten_kilometres_from_the_origin_looks_as_it_does_there() {
    let pictures = [DVec3::ZERO, DVec3::new(10_000.0, 0.0, -10_000.0)].map(|centre| {
        let view = moved_view(DAffine3::from_translation(centre), [0.0, 1.5, 0.25], [4.0, 1.0, -1.0]);
        Studio::new(street(centre), SMALL).render(view, Output::Hdr, 10)
    });
    assert_alike(&pictures.into(), 0.001, 0.05);
}

#[test]
fn gi_memory_at_medium_is_within_its_limits() {
    let mut studio = Studio::new(Scene::open("gallery").unwrap(), "");
    // At 1080p, 64 MiB of it are for mirrors.
    for (width, height, limit_mib) in [(640, 360, 128), (1920, 1080, 288)] {
        studio = studio.sized(width, height);
        studio.render(along(0.0), Output::Albedo, 1);
        studio.renderer.wait().unwrap();
        let used_mib = studio.renderer.memory().gi_bytes >> 20;
        assert!((limit_mib / 4..=limit_mib).contains(&used_mib), "{used_mib} MiB at {width}x{height}");
    }
}

#[test]
fn the_pool_grows_for_a_busy_place_and_keeps_the_light_it_had() {
    let mut scene = lambert_scene();
    let (glow, white) =
        (scene.material(Material::new(Vec3::splat(0.8)).emission(Vec3::ONE)), grey(&mut scene, 0.5));
    scene
        .add(room([1.0, 0.0, -1.0], [3.0, 2.0, 1.0]), glow)
        .add(block([-30.0, -9.0, 0.0], [-29.0, -8.0, 1.0]), white);
    // A stack of sheets cuts every link between them. It lies just beyond where the windows start.
    for layer in 0..48 {
        scene.add(
            Shape::quad(vec3(4.02, layer as f32 * 0.125 - 2.0, -2.5), Vec3::X * 2.0, Vec3::Z * 5.0),
            white,
        );
        scene.add(
            Shape::quad(vec3(4.02, -2.0, layer as f32 * 0.125 - 3.0), Vec3::X * 2.0, Vec3::Y * 6.0),
            white,
        );
    }
    let mut studio = Studio::new(scene.build(), "gi.bake=off gi.levels=1 gi.volume_size=48").sized(32, 18);
    let settled = level(studio.render(look([1.9, 1.0, 0.0], [2.0, 1.0, 1.0]), Output::Voxels, 100).mean());
    let before = studio.renderer.memory().gi_bytes;
    let after = level(studio.render(look([2.1, 1.0, 0.0], [2.0, 1.0, 1.0]), Output::Voxels, 1).mean());
    assert!(studio.renderer.memory().gi_bytes > before && settled > 4.5);
    assert_near(after, settled, 0.05);
}
