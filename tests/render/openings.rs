//! Openings below a voxel: seams, bars and slats.

use conelight::glam::{DAffine3, DQuat, DVec3, Vec3, dvec3, vec3};
use conelight::noise::Random;
use conelight::{Material, Output, Scene, Shape, View};

use crate::studio::*;

const LIVE: &str = "gi.bake=off gi.levels=3 gi.volume_size=64";
const HALF_M: f32 = 1.6;
const HEIGHT_M: f32 = 2.4;

type Parts = Vec<(Shape, DAffine3)>;

/// Upright strips that fill the room's open side.
fn bars(pitch_m: f32, gap_m: f32, depth_m: f32) -> Parts {
    let bar = |index: u32| {
        let left = index as f32 * pitch_m - HALF_M - 0.05;
        block([left, -0.05, HALF_M], [left + pitch_m - gap_m, HEIGHT_M + 0.05, HALF_M + depth_m])
    };
    (0..=((2.0 * HALF_M + 0.1) / pitch_m) as u32).map(|index| (bar(index), DAffine3::IDENTITY)).collect()
}

fn slats(pitch_m: f32, width_m: f32, tilt_deg: f32) -> Parts {
    let slat = block([-HALF_M - 0.05, -0.001, -width_m / 2.0], [HALF_M + 0.05, 0.001, width_m / 2.0]);
    let tilt = DQuat::from_rotation_x(f64::from(tilt_deg).to_radians());
    let place = |index: u32| {
        DAffine3::from_rotation_translation(tilt, vec3(0.0, index as f32 * pitch_m, HALF_M).as_dvec3())
    };
    (0..=(HEIGHT_M / pitch_m) as u32 + 1).map(|index| (slat.clone(), place(index))).collect()
}

/// A room under the sky, whose +Z side is closed by `parts` alone. They may be one movable object.
fn screened_room(parts: &Parts, place: DAffine3, is_movable: bool) -> (Scene, View) {
    let mut scene = lambert_scene();
    let (wall, outer) = (grey(&mut scene, 0.5), HALF_M + 0.2);
    scene.sky(Vec3::splat(5000.0));
    for (min, max) in [
        ([-outer, -0.2, -outer], [outer, 0.0, outer]),
        ([-outer, HEIGHT_M, -outer], [outer, HEIGHT_M + 0.2, outer]),
        ([-outer, 0.0, -outer], [-HALF_M, HEIGHT_M, outer]),
        ([HALF_M, 0.0, -outer], [outer, HEIGHT_M, outer]),
        ([-HALF_M, 0.0, -outer], [HALF_M, HEIGHT_M, -HALF_M]),
    ] {
        scene.place(block(min, max), wall, place);
    }
    if is_movable {
        scene.object("screen", parts.iter().map(|(shape, _)| (shape.clone(), wall)), place);
    } else {
        parts.iter().for_each(|(shape, own)| _ = scene.place(shape.clone(), wall, place * *own));
    }
    (scene.build(), moved_view(place, [0.3, 1.3, 1.3], [-0.2, 1.1, -HALF_M]))
}

fn mean_light(parts: &Parts, place: DAffine3, is_movable: bool, settings: &str) -> f32 {
    let (scene, view) = screened_room(parts, place, is_movable);
    level(Studio::new(scene, settings).sized(96, 54).render(view, Output::Gi, 100).mean())
}

fn true_light(parts: &Parts, samples: u32) -> f32 {
    let (scene, view) = screened_room(parts, DAffine3::IDENTITY, false);
    level(conelight::reference(&scene, &view, (48, 27).into(), Output::Gi, samples, &|_| ()).unwrap().mean())
}

/// Fails unless the room's light is within `limit` of its own mean wherever it stands, and that within twice as much of the truth.
fn assert_free_of_the_grid(parts: &Parts, random: &mut Random, samples: u32, limit: f32) {
    let lights = [0.0, 0.0, random.between(1.0, 89.0)].map(|degrees| {
        let shift = Vec3::from_array([(); 3].map(|()| random.between(0.0, 0.125)));
        mean_light(parts, turned(degrees.into(), shift), false, LIVE)
    });
    let (mean, truth) = (lights.iter().sum::<f32>() / 3.0, true_light(parts, samples));
    println!("{:?} of the truth", lights.map(|light| light / truth));
    lights.into_iter().for_each(|light| assert_near(light, mean, limit));
    assert_near(mean, truth, 2.0 * limit);
}

#[test]
fn seams_pass_the_same_light_wherever_they_lie_in_the_grid() {
    for mut random in (0..2).map(|seed| Random::new(&[1, seed])) {
        let parts = bars(random.between(0.4, 1.0), random.between(0.002, 0.01), random.between(0.01, 0.05));
        assert_free_of_the_grid(&parts, &mut random, 1024, 0.15);
    }
}

#[test]
fn bars_pass_the_same_light_wherever_they_lie_in_the_grid() {
    for mut random in (0..2).map(|seed| Random::new(&[2, seed])) {
        let pitch_m = random.between(0.06, 0.25);
        let parts = bars(pitch_m, pitch_m * random.between(0.3, 0.8), random.between(0.01, 0.05));
        assert_free_of_the_grid(&parts, &mut random, 128, 0.05);
    }
}

#[test]
fn slats_pass_the_same_light_wherever_they_lie_in_the_grid() {
    for mut random in (0..2).map(|seed| Random::new(&[3, seed])) {
        let pitch_m = random.between(0.04, 0.15);
        let parts = slats(pitch_m, pitch_m * random.between(0.8, 1.2), random.between(-55.0, 55.0));
        assert_free_of_the_grid(&parts, &mut random, 128, 0.05);
    }
}

#[test]
fn bars_one_voxel_apart_pass_their_share_at_every_level_in_the_bake_and_as_an_object() {
    let (parts, place) = (bars(0.125, 0.07, 0.02), DAffine3::from_translation(dvec3(0.03, 0.0, 0.0)));
    let truth = true_light(&parts, 128);
    for (is_movable, settings) in [
        (true, LIVE),
        (false, "gi.bake=off gi.levels=2 gi.voxel_size=0.25"),
        (false, "gi.bake=off gi.levels=1 gi.voxel_size=0.5"),
        (false, "gi.tier=baked"),
        (false, "gi.tier=hybrid gi.levels=2"),
    ] {
        assert_near(mean_light(&parts, place, is_movable, settings), truth, 0.08);
    }
}

#[test]
fn a_sealed_room_behind_bars_and_slats_stays_black() {
    for mut parts in [bars(0.1, 0.05, 0.02), slats(0.05, 0.05, 40.0), bars(0.5, 0.003, 0.02)] {
        // A sheet seals it just outside them, in the same cells.
        let corner = vec3(-HALF_M - 0.1, -0.1, HALF_M + 0.03);
        parts.push((
            Shape::quad(corner, Vec3::X * (2.0 * HALF_M + 0.2), Vec3::Y * (HEIGHT_M + 0.2)),
            DAffine3::IDENTITY,
        ));
        for degrees in [0.0, 33.0] {
            let (scene, view) = screened_room(&parts, turned(degrees, Vec3::ZERO), false);
            assert_eq!(brightest(&Studio::new(scene, LIVE).sized(64, 36).render(view, Output::Gi, 20)), 0.0);
        }
    }
}

#[test]
fn a_wall_with_bent_normals_gets_and_gives_the_light_that_it_should() {
    for (bend, settings, limit) in [(1.5, LIVE, 0.06), (-1.0, LIVE, 0.15), (-1.0, "gi.tier=baked", 0.15)] {
        let mut scene = lambert_scene();
        let wall = grey(&mut scene, 0.7);
        let glow = scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(100.0)));
        // As an exporter leaves a box that was shaded smooth: the normals point at the corners, or away from them.
        let mut walls = room([-1.5, 0.0, -1.5], [1.5, 2.5, 1.5]);
        for (normal, position) in walls.normals.iter_mut().zip(&walls.positions) {
            *normal =
                (*normal - (position - Vec3::Y * 1.25).signum().reject_from(*normal) * bend).normalize();
        }
        scene.place(walls, wall, DAffine3::from_translation(DVec3::ZERO));
        scene.add(Shape::quad(vec3(1.49, 0.3, -1.2), Vec3::Z * 2.4, Vec3::Y * 1.9), glow);
        scene.light(conelight::Light::point(vec3(-0.5, 2.0, 0.5), Vec3::splat(60.0)));
        let pictures = Studio::new(scene.build(), settings)
            .sized(96, 54)
            .both(look([1.0, 1.3, 1.3], [-0.8, 1.2, -1.5]), Output::Gi);
        assert_near(level(pictures.0.mean()), level(pictures.1.mean()), limit);
        assert_alike(&pictures, limit + 0.02, f32::INFINITY);
    }
}

#[test]
fn a_sheet_a_centimetre_before_a_wall_gives_all_its_light() {
    let mut scene = lambert_scene();
    let (wall, glow) =
        (grey(&mut scene, 0.5), scene.material(Material::new(Vec3::ZERO).emission(Vec3::splat(200.0))));
    scene.add(room([-3.0, 0.0, -2.0], [3.0, 3.0, 3.0]), wall);
    scene.add(Shape::quad(vec3(-2.8, 1.5, -1.99), Vec3::X * 5.625, Vec3::Y * 0.75), glow);
    let (ours, truth) = Studio::new(scene.build(), LIVE)
        .sized(48, 27)
        .both(look([0.0, 1.2, 2.2], [0.0, 0.2, -0.8]), Output::Gi);
    assert_near(level(ours.mean()), level(truth.mean()), 0.08);
}
