//! The lights and cameras of a glTF model, and those that a bare model is given.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use conelight::glam::{UVec2, Vec3, vec3};
use conelight::{Output, reference};
use serde_json::{Value, json};

use crate::model::Model;
use crate::{Folder, assert_near, probe};

/// The lux at `x` on the square, from a light 2 m in front of its middle.
fn lux(light: Value, x: f32) -> Vec3 {
    let scene = Model::square().with_light(light, json!({ "translation": [0, 0, 2] })).open();
    probe(&scene, [x, 0.0], Output::Direct) * PI
}

#[test]
fn a_point_light_is_in_candela_and_fades_towards_its_range() {
    assert_near(
        lux(json!({ "type": "point", "intensity": 400, "color": [1, 0.5, 0] }), 0.0),
        [100.0, 50.0, 0.0],
    );
    assert_near(lux(json!({ "type": "point", "intensity": 400, "range": 4 }), 0.0), [100.0 * 15.0 / 16.0; 3]);
    assert_near(lux(json!({ "type": "point", "intensity": 400, "range": 1.9 }), 0.0), Vec3::ZERO);
}

#[test]
fn a_spot_shines_along_minus_z_within_its_cone() {
    let spot =
        json!({ "type": "spot", "intensity": 400, "spot": { "innerConeAngle": 0.1, "outerConeAngle": 0.4 } });
    assert_near(lux(spot.clone(), 0.0), [100.0; 3]);
    let cosine = 0.3_f32.cos();
    let edge = (cosine - 0.4_f32.cos()) / (0.1_f32.cos() - 0.4_f32.cos());
    assert_near(lux(spot.clone(), 2.0 * 0.3_f32.tan()), [100.0 * cosine.powi(3) * edge * edge; 3]);
    assert_near(lux(spot, 0.9), Vec3::ZERO);
}

#[test]
fn a_directional_light_is_in_lux_and_turns_with_its_node() {
    let turned_60_degrees = json!({ "rotation": [0, 0.5, 0, 0.75_f32.sqrt()], "scale": [9, 9, 9] });
    let model =
        Model::square().with_light(json!({ "type": "directional", "intensity": 1000 }), turned_60_degrees);
    assert_near(probe(&model.open(), [0.5, 0.0], Output::Direct) * PI, [500.0; 3]);
}

#[test]
fn a_bare_model_gets_a_sky_and_a_sun_unless_it_has_light_of_its_own() {
    let unlit = Model::square().open();
    assert!(probe(&unlit, [0.5, 0.0], Output::Direct).min_element() > 1000.0);
    let glowing = Model::square().with("/materials/0/emissiveFactor", json!([1, 1, 1])).open();
    let lit = Model::square().with_light(json!({ "type": "point" }), json!({})).open();
    for (scene, lights) in [(unlit, 1), (glowing, 0), (lit, 1)] {
        assert_eq!(scene.info().lights, lights);
        assert!(Vec3::from(scene.info().sky).min_element() > 0.0);
    }
}

#[test]
fn a_model_with_no_camera_gets_one_that_shows_all_of_it() {
    let scene = Model::square().with("/nodes/0/translation", json!([10_000, 5, -300])).open();
    let view = scene.camera(None).unwrap().at(0.0);
    let depth = reference(&scene, &view, UVec2::splat(33), Output::Depth, 1, &|_| {}).unwrap();
    assert!(depth.at(16, 16).x > 0.0);
    for (x, y) in (0..33).flat_map(|at| [(at, 0), (at, 32), (0, at), (32, at)]) {
        assert_eq!(depth.at(x, y), Vec3::ZERO);
    }
}

fn with_cameras() -> Model {
    let cameras =
        json!([{ "name": "lens", "perspective": { "yfov": PI / 6.0 } }, { "orthographic": { "ymag": 3 } }]);
    let facing_minus_x = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    Model::square()
        .with("/cameras", cameras)
        .with_root(
            json!({ "name": "door", "camera": 0, "translation": [1, 2, 3], "rotation": facing_minus_x }),
        )
        .with_root(json!({ "name": "door", "camera": 0 }))
        .with_root(json!({ "camera": 0 }))
        .with_root(json!({ "camera": 1 }))
        .with_root(json!({ "name": "door", "camera": 0 }))
}

#[test]
fn cameras_take_their_node_s_place_and_name() {
    let scene = with_cameras().open();
    assert_eq!(scene.info().cameras, ["door", "door.2", "lens", "camera", "door.3"]);
    let view = scene.camera(None).unwrap().at(0.0);
    assert_near(view.position, [1.0, 2.0, 3.0]);
    assert_near(view.rotation * Vec3::NEG_Z, Vec3::NEG_X);
    assert!((view.fov_deg - 30.0).abs() < 1e-3);
    let unknown = scene.camera(Some("dor")).unwrap_err().to_string();
    assert!(unknown.contains("model.glb: unknown camera `dor`; did you mean `door`?"), "{unknown}");
}

#[test]
fn a_placed_model_brings_its_lights_and_cameras_along() {
    let folder = Folder::new();
    let lamp = json!({ "type": "point", "intensity": 400, "range": 2 });
    folder.write("model.glb", with_cameras().with_light(lamp, json!({ "translation": [0, 0, 1] })).glb());
    let text = "version = 1\n[[model]]\npath = 'model.glb'\nscale = 2\nposition = [10, 0, 0]";
    let scene = folder.open("scene.toml", text);
    assert_near(scene.camera(Some("door")).unwrap().at(0.0).position, vec3(12.0, 4.0, 6.0));
    assert_near(probe(&scene, [10.0, 0.0], Output::Direct) * PI, [100.0 * 15.0 / 16.0; 3]);
    assert_eq!(scene.camera(Some("camera")).unwrap().at(0.0).orthographic_height_m, Some(12.0));
}
