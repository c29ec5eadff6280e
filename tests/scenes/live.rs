//! What a scene file sets in motion: objects, doors, and lights that switch, flicker or ride along.

use std::f32::consts::PI;

use conelight::glam::{DVec3, Vec3};
use conelight::{Output, Scene};
use serde_json::json;

use crate::animation::sliding;
use crate::model::Model;
use crate::{Folder, assert_bounds, assert_near, probe};

const WALL: &str = "[[model]]\npath = 'wall.glb'\n";
const CART: &str = "[[model]]\npath = 'cart.glb'\n";
/// It gives the middle of the wall 100 lux.
const BULB: &str = "[[light]]\ntype = 'point'\nposition = [0, 0, 2]\nintensity = 400\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("wall.glb", Model::square().with("/nodes/0/name", "leaf").glb());
    folder.write("cart.glb", sliding().with("/nodes/0/name", "cart").glb());
    folder
}

#[track_caller]
fn open(entries: &str) -> Scene {
    folder().open("scene.toml", format!("version = 1\n{entries}"))
}

fn lux(scene: &Scene, time_s: f32) -> f32 {
    probe(&scene.frozen_at(time_s), [0.0; 2], Output::Direct).x * PI
}

#[test]
fn a_light_toggles_at_its_times_and_may_repeat_them() {
    let times_s = [0.0, 1.0, 1.9, 2.0, 4.5];
    for (keys, expected) in [
        ("on = false", [0.0; 5]),
        ("toggles = [1, 2]", [100.0, 0.0, 0.0, 100.0, 100.0]),
        ("on = false\ntoggles = [1, 2]\nrepeat = 3", [0.0, 100.0, 100.0, 0.0, 100.0]),
    ] {
        let scene = open(&format!("{WALL}{BULB}{keys}"));
        assert_eq!(times_s.map(|time_s| lux(&scene, time_s).round()), expected, "{keys}");
        assert_eq!((scene.info().lights, scene.info().live_lights), (1, 1));
        assert_eq!(scene.warnings(), [""; 0]);
    }
}

#[test]
fn flicker_keeps_to_its_depth_and_depends_only_on_its_seed_and_the_time() {
    let series = |flicker: &str| {
        let scene = open(&format!("{WALL}{BULB}flicker = {{ {flicker} }}"));
        Vec::from_iter((0..300).map(|step| lux(&scene, step as f32 * 0.05).round() as u32))
    };
    let flame = series("depth = 0.5, rate = 5");
    assert_eq!(flame, series("depth = 0.5, rate = 5"));
    assert_ne!(flame, series("depth = 0.5, rate = 5, seed = 1"));
    assert!(
        (50..60).contains(flame.iter().min().unwrap()) && (90..=100).contains(flame.iter().max().unwrap())
    );
    assert!(flame.windows(2).all(|pair| pair[0].abs_diff(pair[1]) < 20), "{flame:?}");
    let failing = series("style = 'failing'");
    let count = |lux| failing.iter().filter(|&&sample| sample == lux).count();
    assert!(count(0) > 10 && count(100) > 180 && count(0) + count(100) == 300, "{failing:?}");
}

#[test]
fn a_light_rides_on_a_node_or_on_the_camera() {
    let riding = open(&format!("{CART}{BULB}attach = 'cart'"));
    assert_near([lux(&riding, 0.0), lux(&riding, 2.0), lux(&riding, 3.5)], [100.0; 3]);
    // The probe stands at Z = 5, and the cart at Z = 1.
    let torch = open(&format!(
        "{CART}[[light]]\ntype = 'spot'\nintensity = 1600\nouter_angle = 5\ninner_angle = 4\nattach = 'camera'"
    ));
    assert_near(probe(&torch.frozen_at(2.0), [0.9, 0.0], Output::Direct) * PI, [100.0; 3]);
    let fixed = open(&format!("{WALL}scale = 2\n{BULB}attach = 'leaf'"));
    assert_eq!((lux(&fixed, 0.0).round(), fixed.info().live_lights), (25.0, 0));
}

#[test]
fn a_rectangle_s_width_lies_level_unless_it_is_turned() {
    let strip = "[[light]]\ntype = 'rectangle'\nposition = [0, 0, 0.1]\ndirection = [0, 0, -1]\nsize = [2, 0.1]\nintensity = 10\n";
    for (turn, under, beside) in
        [("", [0.7, 0.0], [0.0, 0.7]), ("width_along = [0, 3, 1]", [0.0, 0.7], [0.7, 0.0])]
    {
        let scene = open(&format!("{WALL}{strip}{turn}"));
        let [under, beside] = [under, beside].map(|place| probe(&scene, place, Output::Direct).x);
        assert!(under > 100.0 * beside && beside > 0.0, "{under} {beside}");
    }
}

#[test]
fn what_is_movable_can_be_looked_up_and_stays_out_of_the_bake() {
    let still = open(&format!("{WALL}{BULB}"));
    let busy = |x: u32| {
        let second =
            format!("{WALL}name = 'annex'\nposition = [{x}, 0, 0]\n[[object]]\nnode = 'annex/leaf'\n");
        open(&format!("{WALL}{BULB}name = 'baked'\n{second}{BULB}name = 'torch'\nmovable = true"))
    };
    let scene = busy(3);
    let options = conelight::BakeOptions { vertex_budget: Some(0), samples: 1 };
    let bake = conelight::Bake::load_or_make(&scene, &options, &conelight::Cache::none(), &|_| ());
    assert_eq!(bake.stale_because(&busy(5000)), None);
    assert_ne!(scene.digest(), busy(5000).digest());
    assert_eq!((scene.info().triangles, scene.info().movable_triangles), (2 * still.info().triangles, 2));
    assert_eq!(scene.info().light_names, ["baked", "torch"]);
    assert_eq!(scene.info().live_lights, 1);
    assert_ne!(scene.light("baked").unwrap(), scene.light("torch").unwrap());
    assert_eq!(scene.hinge(scene.object("annex/leaf").unwrap()), None);
    assert_near(probe(&scene, [3.0, 0.0], Output::Depth), Vec3::splat(5.0));
    let message = scene.object("leaf").unwrap_err().to_string();
    assert!(message.contains("unknown movable object `leaf`"), "{message}");
}

#[test]
fn a_door_turns_rigidly_about_its_hinge_however_its_model_is_scaled() {
    let door = "[[door]]\nnode = 'leaf'\nhinge = [-2, 0, 0]\nopen_angle = -90\n";
    for scale in ["[2, 1, 0.1]", "[-2, 1, 7]"] {
        let keys = "keys = [{ time = 1, angle = 0 }, { time = 3, angle = -90 }]\nrepeat = 10";
        let scene = open(&format!("{WALL}scale = {scale}\n{door}{keys}"));
        for (time_s, z) in [(0.5, 0.0), (2.0, 2.0), (12.0, 2.0)] {
            assert_near(probe(&scene.frozen_at(time_s), [0.0; 2], Output::Depth), Vec3::splat(5.0 - z));
        }
        let hinge = scene.hinge(scene.object("leaf").unwrap()).unwrap();
        assert_eq!((hinge.position, hinge.axis, hinge.open_deg), (DVec3::X * -2.0, DVec3::Y, -90.0));
    }
    // A door with no keys still takes the room that it needs to open.
    assert_bounds(&open(&format!("{WALL}scale = [2, 1, 1]\n{door}")), [-2.0, -1.0, 0.0], [2.0, 1.0, 4.0]);
}

#[test]
fn a_door_s_hinge_is_its_node_s_origin_unless_it_is_given() {
    let folder = Folder::new();
    let mut model = Model::square()
        .with("/nodes/0", json!({ "name": "hatch", "translation": [0, -1, 0], "children": [1] }));
    model.push("nodes", json!({ "mesh": 0, "translation": [0, 1, 0] }));
    folder.write("wall.glb", model.glb());
    let scene = folder.open(
        "scene.toml",
        format!("version = 1\n{WALL}[[door]]\nnode = 'hatch'\naxis = [5, 0, 0]\nangle = 45"),
    );
    assert_near(probe(&scene, [0.0; 2], Output::Depth), Vec3::splat(4.0));
}

#[test]
fn each_mistake_is_named_with_its_line() {
    let (door, panel) =
        ("[[door]]\nnode = 'leaf'\n", BULB.replace("point", "rectangle") + "direction = [0, 0, 1]\n");
    for (entries, cause) in [
        ("[[object]]\nnode = 'leav'".into(), "line 5: unknown node `leav`; did you mean `leaf`?"),
        ("[[object]]\nnode = 'leaf'\nblocks_gi = 1".into(), "line 6: `blocks_gi` must be true or false"),
        (format!("{WALL}{door}"), "line 7: 2 nodes are called `leaf`"),
        (format!("{door}{door}"), "line 7: `leaf` already has an `object` or `door` entry"),
        (format!("{door}axis = [0, 0, 0]"), "line 6: `axis` must not be [0, 0, 0]"),
        (
            format!("{door}angle = 5\nkeys = [{{ time = 0, angle = 0 }}]"),
            "line 6: a door takes `angle` or `keys`",
        ),
        (format!("{door}repeat = 5"), "line 6: `repeat` needs times"),
        (format!("{BULB}attach = 'cart'"), "line 8: unknown node `cart`"),
        (format!("{BULB}toggles = [2, 1]"), "line 8: key times must increase"),
        (
            format!("{BULB}toggles = [1, 2]\nrepeat = 1.5"),
            "line 9: `repeat` must be at least the last time, 2",
        ),
        (format!("{BULB}flicker = {{ depth = 2 }}"), "line 8: `depth` must be from 0 to 1"),
        (format!("{BULB}flicker = {{ seed = 0.5 }}"), "line 8: `seed` must be a whole number"),
        (format!("{BULB}name = 'a'\n{BULB}name = 'a'"), "line 9: another light is already called `a`"),
        (panel.clone(), "line 4: `size` is missing"),
        (format!("{panel}size = [1, 0]"), "line 9: `size` must be from 0.001"),
        (
            format!("{panel}size = [1, 1]\nwidth_along = [0, 0, -2]"),
            "line 10: `width_along` must not be parallel",
        ),
    ] {
        folder().assert_refused("bad.toml", format!("version = 1\n{WALL}{entries}"), cause);
    }
}
