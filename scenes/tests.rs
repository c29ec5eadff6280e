//! Tests of the built-in scenes. They look inside a scene, so they are no part of `scenes`.

use std::sync::LazyLock;

use glam::{UVec2, Vec3};

use crate::color::luminance;
use crate::scene::{Bounds, Controls, LightKind, Scene};
use crate::scenes::NAMES;
use crate::trace::rays::Rays;
use crate::{Output, reference};

/// Two floors hold every camera of the tower.
const SMALL_TOWER: &str = "tower:floors=2";

static SCENES: LazyLock<Vec<Scene>> = LazyLock::new(|| {
    NAMES.iter().map(|&name| open(if name == "tower" { SMALL_TOWER } else { name })).collect()
});

fn open(source: &str) -> Scene {
    Scene::open(source).unwrap()
}

#[test]
fn every_scene_has_a_tour_and_no_warnings() {
    for scene in &*SCENES {
        assert!(scene.camera(Some("tour")).unwrap().duration_s() > 5.0, "{}", scene.name);
        assert_eq!(scene.warnings, [""; 0], "{}", scene.name);
    }
}

#[test]
fn the_default_scene_is_within_40_metres() {
    assert!(SCENES[0].bounds.size().max_element() <= 40.0, "{:?}", SCENES[0].bounds);
}

#[test]
fn no_camera_touches_a_surface_or_stands_inside_one() {
    const CLEARANCE_M: f32 = 0.2;
    /// Shorter than the clearance, so that no wall fits between two steps.
    const STEP_S: f32 = 0.03;
    let around = (0..27).map(|at| Vec3::from([1, 3, 9].map(|stride| (at / stride % 3 - 1) as f32)));
    let directions: Vec<_> = around.filter_map(Vec3::try_normalize).collect();
    for scene in SCENES.iter().chain([&open("tower:floors=1"), &open("tower:floors=3")]) {
        let rays = Rays::new(scene);
        for camera in &scene.cameras {
            for time_s in (0..=(camera.duration_s() / STEP_S).ceil() as u32).map(|step| step as f32 * STEP_S)
            {
                let position = camera.at(time_s).position;
                let place = format!("{} {} at {time_s} s", scene.name, camera.name);
                let mut back_faces = 0;
                for &direction in &directions {
                    let Some(hit) = rays.nearest(position, direction, 1e3) else { continue };
                    assert!(hit.distance > CLEARANCE_M, "{place} is {} m from a surface", hit.distance);
                    back_faces += usize::from(scene.mesh.area_normal(hit.triangle).dot(direction) > 0.0);
                }
                // Leaves and curtains have one face, so a few are seen from behind.
                assert!(back_faces < directions.len() / 4, "{place} is inside something");
            }
        }
    }
}

#[test]
fn the_tour_keeps_clear_of_doors_and_crates() {
    const CLEARANCE_M: f32 = 0.2;
    let scene = open("tower:floors=1,crates=240,moving=1");
    let tour = scene.camera(Some("tour")).unwrap();
    for time_s in (0..=(tour.duration_s() * 30.0) as u32).map(|step| step as f32 / 30.0) {
        let view = tour.at(time_s);
        for (object, pose) in
            scene.objects.iter().zip(scene.pose(time_s, &Controls::default(), &view).objects)
        {
            let eye = pose.joints[0].inverse().transform_point3(view.position);
            let gap_m = Bounds::around(object.mesh.positions.iter().copied()).distance_to(eye);
            assert!(gap_m > CLEARANCE_M, "{} is {gap_m} m away at {time_s} s", object.name);
        }
    }
}

#[test]
fn a_shut_door_seals_its_frame_and_an_open_one_does_not() {
    let scene = open("tower:floors=1");
    // These aim from the corridor at the edges of the far side of a doorway, on each side of the tower.
    let leaks = |angle_deg: f32| {
        let mut controls = Controls::default();
        for door in ["door 0.2", "door 0.5"] {
            controls.swing(&scene, scene.object(door).unwrap(), angle_deg).unwrap();
        }
        let frozen = scene.frozen(0.0, &controls, None);
        let rays = Rays::new(&frozen);
        let across = [1e-5, 1e-3, 0.01, 0.5, 0.99, 0.999, 0.99999];
        let targets = across.iter().flat_map(|x| across.map(|y| Vec3::new(11.4 + x, 2.1 * y, 1.3)));
        let eye = Vec3::new(11.9, 1.0, 0.0);
        [1.0, -1.0].map(|side| {
            let mirror = Vec3::new(1.0, 1.0, side);
            targets.clone().filter(|&target| !rays.is_blocked(eye, target * mirror - eye, 1.0)).count()
        })
    };
    assert_eq!(leaks(0.0), [0; 2]);
    assert!(leaks(100.0).iter().all(|&count| count >= 9));
    for (door, z) in [("door 0.2", 1.0), ("door 0.5", -1.0)] {
        let hinge = scene.hinge(scene.object(door).unwrap()).unwrap();
        assert!(hinge.axis.cross(glam::DVec3::X).z * z > 0.0, "{door} opens into the corridor");
    }
}

#[test]
fn only_a_few_doors_and_one_lamp_change_by_themselves_and_crates_only_if_asked() {
    for (options, movers) in [("", 3), (",crates=100", 3), (",crates=100,moving=1", 103)] {
        let scene = open(&format!("tower:floors=1{options}"));
        let view = scene.cameras[0].at(0.0);
        let poses =
            Vec::from_iter((0..240).map(|step| scene.pose(step as f32 / 10.0, &Controls::default(), &view)));
        let moves = |&index: &usize| poses.iter().any(|pose| pose.objects[index] != poses[0].objects[index]);
        let changes = |&index: &usize| poses.iter().any(|pose| pose.lights[index] != poses[0].lights[index]);
        assert_eq!((0..scene.objects.len()).filter(moves).count(), movers);
        assert_eq!((0..scene.light_count()).filter(changes).count(), 1);
    }
}

#[test]
fn any_number_of_lamps_gives_the_same_light_in_all_and_fills_every_floor() {
    let totals = [10, 600].map(|count| {
        let scene = open(&format!("{SMALL_TOWER},lamps={count}"));
        let lamps = Vec::from_iter(scene.lights.iter().filter(|light| light.kind == LightKind::Point));
        assert_eq!((lamps.len(), scene.light_count()), (count, count + 1));
        assert_eq!(lamps.iter().filter(|lamp| lamp.position.y < 3.0).count(), count / 2);
        lamps.iter().map(|lamp| lamp.intensity.x).sum::<f32>()
    });
    assert!((totals[0] / totals[1] - 1.0).abs() < 1e-3, "{totals:?}");
}

#[test]
fn most_of_the_gallery_is_lit_mainly_by_bounces() {
    let (scene, size) = (&SCENES[0], UVec2::new(32, 18));
    let view = scene.camera(None).unwrap().at(0.0);
    let [direct, gi] = [Output::Direct, Output::Gi]
        .map(|output| reference(scene, &view, size, output, 16, &|_| {}).unwrap());
    let pixels = direct.pixels().iter().zip(gi.pixels());
    let bounced = pixels.filter(|&(&direct, &gi)| luminance(gi) > luminance(direct)).count();
    assert!(bounced > gi.pixels().len() * 2 / 3, "{bounced} pixels");
    assert!(direct.mean().x > 0.0);
}

#[test]
fn a_tower_depends_only_on_its_options() {
    let hash = |seed| open(&format!("tower:floors=1,seed={seed}")).digest();
    let first = hash(7);
    assert_eq!(first, hash(7));
    assert_ne!(first, hash(8));
}

#[test]
fn a_taller_tower_has_the_same_views() {
    let (low, tall) = (open(SMALL_TOWER), open("Tower:floors = 3"));
    assert!(tall.bounds.max.y > low.bounds.max.y + 3.0);
    assert_eq!(low.cameras, tall.cameras);
    let view = low.camera(None).unwrap().at(0.0);
    let [low, tall] = [low, tall]
        .map(|scene| reference(&scene, &view, UVec2::new(32, 18), Output::Albedo, 1, &|_| {}).unwrap());
    assert!(crate::compare(&low, &tall).unwrap().error < 1e-3);
}

#[test]
fn shift_moves_one_table_and_nothing_else() {
    let [before, after] = ["", ",shift=0.5"].map(|shift| open(&format!("tower:floors=1{shift}")).mesh);
    assert_eq!(before.positions.len(), after.positions.len());
    let moved: Vec<_> =
        before.positions.iter().zip(&after.positions).filter(|(from, to)| from != to).collect();
    assert!(!moved.is_empty());
    for (from, to) in &moved {
        assert!((*to - *from).abs_diff_eq(Vec3::X * 0.5, 1e-4));
        assert!(from.distance(*moved[0].0) < 1.5);
    }
}

#[test]
fn bad_options_are_refused() {
    for (source, cause) in [
        ("courtyard:crowd=1e9", "`crowd` must be from 0 to 20000"),
        ("courtyard:particle=1", "did you mean `particles`"),
        ("tower:floors=0", "`floors` must be from 1 to 99, not `0`"),
        ("tower:floors=100", "`floors` must be from 1 to 99"),
        ("tower:floors", "`floors` must be"),
        ("tower:seed=-1", "`seed` must be a whole number"),
        ("tower:shift=nan", "`shift` must be from 0 to 1"),
        ("tower:lamps=601", "`lamps` must be from 0 to 600"),
        ("tower:moving=yes", "`moving` must be from 0 to 1"),
        ("tower:floor=3", "did you mean `floors`?"),
        ("cornell:seed=1", "`cornell` takes no options"),
        ("galery", "did you mean `gallery`?"),
    ] {
        let message = Scene::open(source).unwrap_err().to_string();
        assert!(message.starts_with(source) && message.contains(cause), "{message}");
    }
}
