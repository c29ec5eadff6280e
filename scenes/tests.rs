use std::sync::LazyLock;

use glam::{UVec2, Vec3};

use super::NAMES;
use crate::bake::rays::Rays;
use crate::color::luminance;
use crate::scene::Scene;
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
    let hash = |seed| open(&format!("tower:floors=1,seed={seed}")).hash();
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
        ("tower:floors=0", "`floors` must be from 1 to 99, not `0`"),
        ("tower:floors=100", "`floors` must be from 1 to 99"),
        ("tower:floors", "`floors` must be"),
        ("tower:seed=-1", "`seed` must be a whole number"),
        ("tower:shift=nan", "`shift` must be from 0 to 1"),
        ("tower:floor=3", "did you mean `floors`?"),
        ("cornell:seed=1", "`cornell` takes no options"),
        ("galery", "did you mean `gallery`?"),
    ] {
        let message = Scene::open(source).unwrap_err().to_string();
        assert!(message.starts_with(source) && message.contains(cause), "{message}");
    }
}
