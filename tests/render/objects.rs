//! Movable objects: in the picture, in the volume and under the bake.

use std::sync::Arc;

use conelight::glam::{DAffine3, DQuat, DVec3, Vec3, dvec3, vec3};
use conelight::{Counters, Light, Material, ObjectId, Output, Picture, Scene, SceneBuilder, Shape, View};

use crate::studio::*;

const LIVE: &str = "gi.bake=off gi.levels=3 gi.volume_size=64";

fn lit_room() -> SceneBuilder {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.5);
    scene.add(room([-2.5, 0.0, -2.5], [2.5, 2.6, 2.5]), wall);
    scene
}

fn overview() -> View {
    look([0.3, 1.6, 2.3], [0.0, 0.8, 0.0])
}

fn at(x: f64, y: f64, z: f64) -> DAffine3 {
    DAffine3::from_translation(dvec3(x, y, z))
}

fn counters(studio: &mut Studio) -> Vec<Counters> {
    studio.renderer.wait().unwrap();
    studio.renderer.take_profiles().iter().map(|frame| frame.counters).collect()
}

/// A room with a shape that is static, and the same with it movable and first placed elsewhere.
fn twins(shape: Shape, material: Material, has_lamp: bool, place: DAffine3) -> (Picture, Picture) {
    let [fixed, moved] = [false, true].map(|is_movable| {
        let mut scene = lit_room();
        let material = scene.material(material.clone());
        if has_lamp {
            scene.light(Light::point(vec3(-1.5, 2.2, 1.5), Vec3::splat(100.0)));
        }
        let object =
            is_movable.then(|| scene.object("twin", [(shape.clone(), material)], at(-1.3, 1.5, -1.2)));
        if !is_movable {
            scene.place(shape.clone(), material, place);
        }
        let mut studio = Studio::new(scene.build(), LIVE);
        studio.render(overview(), Output::Gi, 30);
        object.into_iter().for_each(|object| studio.renderer.place(object, place).unwrap());
        studio.render(overview(), Output::Gi, 90)
    });
    keep(&fixed, "reference");
    (moved, fixed)
}

#[test]
fn a_moved_glowing_cube_equals_its_static_twin_and_leaves_no_light_behind() {
    // The small one is sampled as a lamp, and the large one is found by cones.
    for half_m in [0.2, 0.5] {
        let glow = Material::new(Vec3::splat(0.3)).emission(Vec3::splat(100.0));
        let pair = twins(block([-half_m; 3], [half_m; 3]), glow, false, turned(20.0, vec3(1.0, 0.8, -0.5)));
        assert_near(level(pair.0.mean()), level(pair.1.mean()), 0.05);
        assert_alike(&pair, 0.06, 0.3);
    }
}

#[test]
fn the_light_of_a_fast_glowing_cube_keeps_up_with_it_as_it_starts_flies_and_stops() {
    let mut scene = lit_room();
    let glow = scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(500.0)));
    let cube = scene.object("cube", [(block([-0.1; 3], [0.1; 3]), glow)], at(-1.5, 0.7, -1.0));
    let mut studio = Studio::new(scene.build(), LIVE).sized(64, 36);
    studio.render(overview(), Output::Gi, 60);
    for frame in 1..=21_u8 {
        studio.renderer.place(cube, at(0.15 * f64::from(frame.min(20)) - 1.5, 0.7, -1.0)).unwrap();
        let ours = studio.render(overview(), Output::Gi, 1);
        if [2, 20, 21].contains(&frame) {
            let scene = studio.renderer.frozen_scene();
            let truth =
                conelight::reference(&scene, &overview(), studio.size, Output::Gi, 32, &|_| ()).unwrap();
            assert_near(level(ours.mean()), level(truth.mean()), 0.15);
            assert_alike(&(ours, truth), 0.26, f32::INFINITY);
        }
    }
}

#[test]
fn a_turned_stretched_and_mirrored_object_is_lit_and_bounces_as_its_static_twin() {
    let turn = DQuat::from_scaled_axis(dvec3(0.3, 0.7, 0.2));
    let place = DAffine3::from_scale_rotation_translation(dvec3(-1.6, 0.7, 1.0), turn, dvec3(0.6, 0.7, -0.4));
    // Only its front glows, so a mirrored one that faced inwards would be dark.
    let red = Material::new(vec3(0.8, 0.1, 0.1)).emission(vec3(0.0, 0.0, 3.0));
    for shape in [block([-0.5; 3], [0.5; 3]), Shape::sphere(Vec3::ZERO, 0.6)] {
        let pair = twins(shape, red.clone(), true, place);
        let ratio = pair.0.mean() / pair.1.mean();
        assert!((ratio - 1.0).abs().max_element() < 0.05, "{ratio}");
        assert_alike(&pair, 0.04, 0.3);
    }
}

/// A lit room and a dark one, with a sheet of a door between them. All is turned about Y.
fn two_rooms(degrees: f64) -> (Scene, ObjectId, impl Fn(f64) -> DAffine3, View) {
    let (mut scene, turn) = (lambert_scene(), turned(degrees, Vec3::ZERO));
    let wall = grey(&mut scene, 0.6);
    scene.place(room([-3.0, 0.0, -2.0], [3.0, 2.5, 2.0]), wall, turn);
    for (y, z, height, width) in [(-0.1, -2.1, 2.7, 1.6), (-0.1, 0.5, 2.7, 1.6), (2.0, -0.5, 0.6, 1.0)] {
        scene.place(block([-0.05, y, z], [0.05, y + height, z + width]), wall, turn);
    }
    let lamp = turn.transform_point3(dvec3(2.0, 2.0, 0.4)).as_vec3();
    scene.light(Light::point(lamp, Vec3::splat(200.0)));
    let hung = move |angle: f64| turn * turned(angle, vec3(0.0, 0.0, -0.52));
    let leaf = Shape::quad(Vec3::Y * -0.05, Vec3::Y * 2.1, Vec3::Z * 1.04);
    let door = scene.object("door", [(leaf, wall)], hung(100.0));
    (scene.build(), door, hung, moved_view(turn, [-2.8, 1.5, 1.6], [0.0, 1.1, -0.5]))
}

#[test]
fn a_door_that_shuts_darkens_the_next_room_and_one_that_opens_lights_it() {
    for degrees in [0.0, 30.0] {
        let (scene, door, hung, view) = two_rooms(degrees);
        let mut studio = Studio::new(scene, LIVE);
        let open = studio.render(view, Output::Gi, 90);
        assert_alike(&(open.clone(), studio.reference(view, Output::Gi, 192)), 0.15, f32::INFINITY);
        let mut swing = |from: f64, to: f64| {
            for step in 1..=15 {
                studio.renderer.place(door, hung(from + (to - from) * f64::from(step) / 15.0)).unwrap();
                studio.render(view, Output::Gi, 1);
            }
            level(studio.render(view, Output::Gi, 45).mean()) / level(open.mean())
        };
        let left = swing(100.0, 0.0);
        assert!(left < 0.01, "{left} of the light is left");
        assert_near(swing(0.0, 100.0), 1.0, 0.1);
    }
}

#[test]
fn an_object_that_has_gone_leaves_the_cells_as_they_were() {
    let mut scene = lit_room();
    let paint = grey(&mut scene, 0.7);
    let crates =
        [0.0, 0.1].map(|x| scene.object("crate", [(block([-0.4; 3], [0.4; 3]), paint)], at(x, 0.3, 0.0)));
    let mut studio = Studio::new(scene.build(), LIVE).sized(16, 9);
    let mut cells_with = |places: [DAffine3; 2]| {
        (0..2).for_each(|index| studio.renderer.place(crates[index], places[index]).unwrap());
        studio.render(overview(), Output::Gi, 2);
        studio.renderer.intermediate("gi/cells").unwrap()
    };
    let (away, home) = ([DAffine3::from_scale(DVec3::ZERO); 2], [at(0.0, 0.3, 0.0), at(0.1, 0.3, 0.0)]);
    let (empty, furnished) = (cells_with(away), cells_with(home));
    assert!(empty != furnished);
    for step in 0..20 {
        let step = f64::from(step);
        cells_with([
            turned(step * 9.0, vec3(0.0, 0.3, 0.0)) * at(step * 0.11, 0.0, 0.0),
            at(0.1, step * 0.1, 0.0),
        ]);
    }
    assert!(cells_with(home) == furnished && cells_with(away) == empty);
}

fn crate_yard(half_m: f32, blocks_gi: Option<bool>) -> (Studio, Vec<ObjectId>) {
    let mut scene = lit_room();
    scene.light(Light::point(vec3(0.0, 2.2, 0.0), Vec3::splat(100.0)));
    let (paint, shape) = (grey(&mut scene, 0.7), Arc::new(block([-half_m; 3], [half_m; 3])));
    let place = |index: i32| at(f64::from(index % 10) * 0.45 - 2.0, 0.2, f64::from(index / 10) * 0.45 - 2.0);
    let crates: Vec<_> =
        (0..100).map(|index| scene.object("crate", [(shape.clone(), paint)], place(index))).collect();
    if let Some(blocks) = blocks_gi {
        scene.blocks_gi(crates[0], blocks);
    }
    let mut studio = Studio::new(scene.build(), LIVE).sized(32, 18);
    studio.render(overview(), Output::Gi, 4);
    counters(&mut studio);
    (studio, crates)
}

#[test]
fn objects_at_rest_cost_no_voxel_work_and_one_that_moves_rewrites_only_its_cells() {
    let (mut studio, crates) = crate_yard(0.15, None);
    studio.render(overview(), Output::Gi, 5);
    for frame in counters(&mut studio) {
        assert_eq!(
            [frame.objects_moved, frame.voxels_moved, frame.voxels_scattered, frame.voxels_lit],
            [0; 4]
        );
    }
    studio.renderer.place(crates[0], at(0.0, 1.5, 0.0)).unwrap();
    studio.render(overview(), Output::Gi, 3);
    let moved: Vec<_> = counters(&mut studio).iter().map(|frame| frame.voxels_moved).collect();
    // It is cut once more when it is known to have stopped.
    // In each of two places a cube of 2.4 cells touches at most 5³ cells, 4³ of the next level and 3³ of the last.
    assert!(
        (50..=2 * (125 + 64 + 27)).contains(&moved[0]) && moved[1] < moved[0] && moved[2] == 0,
        "{moved:?}"
    );
}

#[test]
fn a_small_object_only_receives_light_unless_it_is_told_otherwise() {
    for (half_m, blocks_gi, is_in_volume) in
        [(0.08, None, false), (0.08, Some(true), true), (0.15, Some(false), false)]
    {
        let (mut studio, crates) = crate_yard(half_m, blocks_gi);
        studio.renderer.place(crates[0], turned(45.0, vec3(0.3, 1.5, 2.0))).unwrap();
        let picture = studio.render(look([0.3, 1.5, 2.3], [0.3, 1.5, 0.0]), Output::Gi, 8);
        assert_eq!(counters(&mut studio)[0].voxels_moved > 0, is_in_volume);
        assert!(level(picture.at(16, 9)) > 0.3 * level(picture.mean()));
    }
}

#[test]
fn a_sliding_crate_keeps_its_light_and_leaves_no_trail() {
    let mut scene = lambert_scene();
    let (floor, paint) = (grey(&mut scene, 0.5), grey(&mut scene, 0.2));
    scene.sky(Vec3::splat(1000.0)).add(ground(4.0), floor);
    let object =
        scene.object("crate", [(block([-0.4, 0.0, -0.4], [0.4, 0.8, 0.4]), paint)], at(-1.5, 0.0, 0.0));
    let (mut studio, view) =
        (Studio::new(scene.build(), LIVE).sized(192, 108), look([0.0, 1.8, 2.2], [0.0, 0.2, 0.0]));
    for (output, mean_limit, worst_limit) in [(Output::Gi, 0.03, 0.35), (Output::Final, 0.015, 0.25)] {
        studio.renderer.place(object, at(-1.5, 0.0, 0.0)).unwrap();
        studio.render(view, output, 100);
        let step = |step: i32| {
            studio.renderer.place(object, at(f64::from(step) / 30.0 - 1.5, 0.0, 0.0)).unwrap();
            studio.render(view, output, 1)
        };
        let moving = (1..=60).map(step).reduce(|_, last| last).unwrap();
        let settled = studio.render(view, output, 100);
        keep(&moving, &format!("moving-{output:?}"));
        assert_alike(&(moving, settled), mean_limit, worst_limit);
    }
}

#[test]
fn without_the_volume_an_object_takes_baked_light_from_its_own_side_of_a_wall() {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.6);
    scene.add(room([-3.0, 0.0, -2.0], [3.0, 2.5, 2.0]), wall);
    scene.add(Shape::quad(vec3(0.0, -0.1, -2.1), Vec3::Y * 2.7, Vec3::Z * 4.2), wall);
    scene.light(Light::point(vec3(2.0, 2.0, 1.0), Vec3::splat(100.0)));
    let ball = scene.object("ball", [(Shape::sphere(Vec3::ZERO, 0.2), wall)], at(1.0, 1.0, 0.0));
    let scene = Arc::new(scene.build());
    // The second is a volume that ends long before the ball, as seen through a long lens.
    for (changes, away_m) in
        [("gi.tier=baked", 0.5), ("gi.levels=1 gi.volume_size=48 gi.voxel_size=0.02", 1.8)]
    {
        let mut studio =
            Studio::new(scene.clone(), &format!("{changes} bake.vertex_budget=5000")).sized(16, 16);
        let fov_deg = 2.0 * (0.12_f32 / away_m).atan().to_degrees();
        let view = |x: f32| View::looking_at(vec3(x, 1.0, away_m), vec3(x, 1.0, 0.0), fov_deg);
        let truth = level(studio.reference(view(1.0), Output::Gi, 512).mean());
        assert_near(level(studio.render(view(1.0), Output::Gi, 1).mean()), truth, 0.12);
        studio.renderer.place(ball, at(-0.22, 1.0, 0.0)).unwrap();
        assert_eq!(brightest(&studio.render(view(-0.22), Output::Gi, 1)), 0.0);
    }
}

#[test]
fn in_the_hybrid_tier_an_object_bounces_light_as_in_the_realtime_one() {
    let mut scene = lit_room();
    let red = scene.material(Material::new(vec3(0.9, 0.05, 0.05)));
    scene.light(Light::point(vec3(-1.5, 2.2, 1.5), Vec3::splat(100.0)));
    scene.object("box", [(block([-0.4, 0.0, -0.4], [0.4, 1.2, 0.4]), red)], at(0.5, 0.0, -0.5));
    let mut studio = Studio::new(scene.build(), "gi.tier=hybrid gi.levels=2 bake.vertex_budget=5000");
    assert_alike(&studio.both(overview(), Output::Gi), 0.07, 0.45);
}

#[test]
fn a_lid_that_vanishes_lets_the_sky_in_at_once() {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.3);
    scene.sky(Vec3::splat(1000.0)).add(ground(3.0), wall);
    let lid = scene.object("lid", [(block([-2.0, -0.1, -2.0], [2.0, 2.0, 2.0]), wall)], DAffine3::IDENTITY);
    let (mut studio, view) =
        (Studio::new(scene.build(), LIVE).sized(32, 18), look([0.0, 1.0, 0.5], Vec3::ZERO));
    assert_eq!(brightest(&studio.render(view, Output::Gi, 110)), 0.0);
    studio.renderer.place(lid, DAffine3::from_scale(DVec3::ZERO)).unwrap();
    assert_near(level(studio.render(view, Output::Gi, 15).mean()), 1000.0, 0.15);
}

#[test]
fn a_board_that_creeps_towards_a_lamp_bounces_its_light_in_every_frame() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene
        .light(Light::point(vec3(0.0, 0.0, 3.0), Vec3::splat(100.0)))
        .add(block([-2.0, -2.1, -1.0], [2.0, -2.0, 3.0]), white);
    let board =
        scene.object("board", [(block([-1.0, -1.0, -0.3], [1.0, 1.0, 0.0]), white)], DAffine3::IDENTITY);
    let (mut studio, view) =
        (Studio::new(scene.build(), LIVE).sized(16, 16), look([0.0, 0.0, 1.0], Vec3::ZERO));
    let first = level(studio.render(view, Output::Voxels, 30).mean());
    for step in 1..=12 {
        studio.renderer.place(board, at(0.0, 0.0, f64::from(step) * 0.008)).unwrap();
        assert_near(level(studio.render(view, Output::Voxels, 1).mean()), first, 0.12);
    }
}

#[test]
fn an_object_that_falls_away_takes_no_voxels_from_the_scene() {
    let mut scene = lit_room();
    let paint = grey(&mut scene, 0.5);
    let stone = scene.object("stone", [(block([0.0; 3], [0.3; 3]), paint)], DAffine3::IDENTITY);
    let mut studio = Studio::new(scene.build(), "gi.levels=1 gi.volume_size=64").sized(32, 18);
    studio.renderer.place(stone, at(-90.0, -90.0, 0.0)).unwrap();
    // The room is sealed and has no bake, so outside the volume it would be grey.
    let color = studio.render(look([-2.4, 0.1, 0.0], [2.5, 2.0, 0.0]), Output::Levels, 2).at(16, 9);
    assert!(color.x > 10.0 * color.y, "{color}");
}
