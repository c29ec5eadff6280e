//! Units are judged, and the overview is framed, by the bulk of a scene and not by what lies far from it.

use conelight::glam::{Vec3, vec3};
use conelight::{Scene, View};
use serde_json::json;

use crate::model::Model;
use crate::{Folder, assert_warns};

/// OBJ text for a box, with each face cut into `cuts` strips.
fn cuboid(min: Vec3, max: Vec3, cuts: u32) -> String {
    let mut text = String::new();
    for (axis, side, cut) in (0..3).flat_map(|axis| (0..2 * cuts).map(move |at| (axis, at % 2, at / 2))) {
        for (along, across) in [(cut, 0), (cut + 1, 0), (cut + 1, 1), (cut, 1)] {
            let mut share = [side as f32, along as f32 / cuts as f32, across as f32];
            share.rotate_right(axis);
            let Vec3 { x, y, z } = min + (max - min) * Vec3::from(share);
            text += &format!("v {x} {y} {z}\n");
        }
        text += "f -4 -3 -2 -1\n";
    }
    text
}

fn node(name: &str, min: Vec3, max: Vec3, cuts: u32) -> String {
    format!("o {name}\n{}", cuboid(min, max, cuts))
}

/// `side` x `side` houses of 8 m, each a node.
fn town(side: u32, apart_m: f32) -> String {
    let house = |at: u32| {
        let corner = vec3((at % side) as f32, 0.0, (at / side) as f32) * apart_m;
        node(&format!("house {at}"), corner, corner + vec3(8.0, 6.0, 8.0), 1)
    };
    (0..side * side).map(house).collect()
}

/// It has more triangles than any of the towns, and far more area.
fn backdrop() -> String {
    node("backdrop", vec3(-5000.0, -100.0, -5000.0), Vec3::splat(5000.0), 200)
}

fn lost_crate() -> String {
    node("lost crate", vec3(5000.0, 0.0, 0.0), vec3(5001.0, 1.0, 1.0), 1)
}

fn open(obj: &str, scale: f32) -> Scene {
    let folder = Folder::new();
    folder.write("level.obj", obj);
    folder.open(
        "level.toml",
        format!("version = 1\nsky.color = [1, 1, 1]\n[[model]]\npath = 'level.obj'\nscale = {scale}"),
    )
}

fn overview(scene: &Scene) -> View {
    scene.camera(None).unwrap().at(0.0)
}

fn merged(obj: &str) -> String {
    obj.lines().filter(|line| !line.starts_with("o ")).flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn what_is_far_is_named_and_changes_neither_the_units_nor_the_overview() {
    let hill = |at: u32| {
        let corner = Vec3::NEG_Z.rotate_y(at as f32) * (3000.0 + 100.0 * at as f32);
        node(&format!("hill {at}"), corner, corner + 400.0, 1)
    };
    let hills: String = (0..12).map(hill).collect();
    let ground = node("ground", vec3(-2500.0, -1.0, -2500.0), vec3(2500.0, 0.0, 2500.0), 1);
    let billboard = node("mountains", vec3(-3000.0, -10.0, 0.0), vec3(3000.0, 2000.0, 0.1), 1);
    for (level, far, warning) in [
        (
            town(3, 10.0),
            backdrop(),
            "`backdrop` reaches 5014 m from the middle of the rest, which is 28 m across",
        ),
        (town(3, 10.0), lost_crate(), "`lost crate` reaches 4987 m"),
        (town(3, 10.0), ground, "`ground` reaches"),
        (town(3, 10.0), billboard, "`mountains` reaches"),
        (town(3, 10.0), backdrop() + &lost_crate(), "`backdrop`, `lost crate` reach"),
        (town(12, 30.0), hills.clone(), "and 9 more reach"),
        (merged(&town(8, 20.0)), hills, "`hill "),
        (merged(&town(3, 10.0)), backdrop(), "`backdrop` reaches"),
        (merged(&town(3, 10.0)), lost_crate(), "`lost crate` reaches"),
        (merged(&town(3, 10.0)), merged(&lost_crate()), "a mesh with no name reaches"),
    ] {
        let (alone, scene) = (open(&level, 1.0), open(&(level + &far), 1.0));
        assert_warns(&scene, warning);
        assert_eq!((scene.warnings().len(), alone.warnings().len()), (1, 0), "{:?}", scene.warnings());
        assert!(overview(&scene).position.distance(overview(&alone).position) < 0.01, "{warning}");
        assert!(scene.info().bounds != alone.info().bounds);
    }
}

#[test]
fn a_far_object_that_moves_is_named_too() {
    let square = |x: u32| json!({ "mesh": 0, "translation": [2 * x, 0, 0] });
    let level = (1..6).map(square).fold(Model::square(), Model::with_root);
    let flight = [0.0, 0.0, 0.0, 4000.0, 0.0, 0.0];
    let scene = level
        .with("/nodes/0/name", "glider")
        .animated("off", (0, "translation"), "LINEAR", &[0.0, 9.0], &flight)
        .open();
    assert_warns(&scene, "`glider` reaches");
    assert!(scene.warnings().len() == 1 && overview(&scene).position.length() < 30.0);
}

#[test]
fn a_level_in_millimetres_is_noticed_with_or_without_a_backdrop() {
    for level in [town(3, 10.0), town(3, 10.0) + &backdrop()] {
        assert_warns(&open(&level, 1000.0), "the scene is 28000 m across; if a model is in millimetres");
    }
}

#[test]
fn a_wide_level_of_small_things_is_in_metres_and_all_of_it_is_framed() {
    let scene = open(&town(20, 200.0), 1.0);
    assert_eq!(scene.warnings(), [""; 0]);
    assert!(overview(&scene).position.length() > 4000.0);
}

#[test]
fn a_level_that_is_one_mesh_is_not_the_backdrop_of_its_one_prop() {
    let level = merged(&town(12, 30.0));
    let prop = node("barrel", vec3(170.0, 0.0, 170.0), vec3(171.0, 1.0, 171.0), 1);
    assert_eq!(overview(&open(&(level.clone() + &prop), 1.0)), overview(&open(&level, 1.0)));
}

#[test]
fn a_ground_of_an_ordinary_width_is_left_out_of_the_overview_with_no_warning() {
    let ground = node("ground", vec3(-200.0, -1.0, -200.0), vec3(200.0, 0.0, 200.0), 1);
    let scene = open(&(town(3, 10.0) + &ground), 1.0);
    assert_eq!((overview(&scene), scene.warnings().len()), (overview(&open(&town(3, 10.0), 1.0)), 0));
}
