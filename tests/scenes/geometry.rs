//! glTF containers, nodes, accessors and primitives.

use std::f64::consts::FRAC_1_SQRT_2;

use conelight::glam::{UVec2, Vec3, vec3};
use conelight::{Output, Scene, reference};
use serde_json::{Value, json};

use crate::model::{CORNERS, F32, I16, Model, PRIMITIVE, U8, U32, data_uri};
use crate::{Folder, assert_bounds, assert_near, assert_warns, probe};

/// It glows, which only a front side does, so that winding shows.
fn glowing_square() -> Model {
    let black = json!({ "baseColorFactor": [0, 0, 0, 1] });
    Model::square()
        .with("/materials/0", json!({ "emissiveFactor": [1, 1, 1], "pbrMetallicRoughness": black }))
}

#[track_caller]
fn assert_is_glowing_square(scene: &Scene) {
    assert_eq!(scene.info().triangles, 2);
    assert_bounds(scene, [-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]);
    for point in [[0.9, 0.0], [-0.9, 0.0], [0.0, 0.9], [0.0, -0.9]] {
        assert_near(probe(scene, point, Output::Hdr), Vec3::ONE);
    }
}

#[test]
fn every_container_gives_the_same_model() {
    let (folder, model) = (Folder::new(), glowing_square());
    folder.write("data/my buffer.bin", &model.buffer);
    let embedded = model.gltf(&data_uri(&model.buffer));
    let utf16: Vec<u8> = format!("\u{feff}{embedded}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("binary.glb", model.glb()),
        ("UPPER CASE ü.GLB", model.glb()),
        ("misnamed.gltf", model.glb()),
        ("padded.glb", [model.glb(), vec![0; 5]].concat()),
        ("embedded.gltf", embedded.clone().into()),
        ("misnamed.glb", embedded.clone().into()),
        ("notepad.gltf", format!("\u{feff}{}", embedded.replace('\n', "\r\n")).into()),
        ("utf16.gltf", utf16),
        ("escaped.gltf", model.gltf("data/my%20buffer.bin").into()),
        ("unescaped.gltf", model.gltf("./data/my buffer.bin").into()),
        ("windows.gltf", model.gltf("Data\\My Buffer.BIN").into()),
    ] {
        let scene = folder.open(name, bytes);
        assert_is_glowing_square(&scene);
        assert_eq!(scene.warnings(), [""; 0], "{name}");
    }
}

#[test]
fn whole_numbers_may_have_a_decimal_point_and_absent_values_may_be_null() {
    let mut model = glowing_square().with("/accessors/2/count", 6.0).with("/nodes/0/mesh", 0.0);
    model.json["nodes"][0]["children"] = Value::Null;
    assert_is_glowing_square(&model.open());
}

#[test]
fn a_child_is_scaled_turned_and_moved_by_itself_and_then_by_its_parent() {
    let quarter_turn_about_z = [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];
    let nodes = json!([
        { "children": [1], "matrix": [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 10, 0, 0, 1] },
        { "mesh": 0, "scale": [3, 1, 1], "rotation": quarter_turn_about_z, "translation": [1, 0, -2] },
    ]);
    assert_bounds(&Model::square().with("/nodes", nodes).open(), [10.0, -6.0, -4.0], [14.0, 6.0, -4.0]);
}

#[test]
fn a_mirrored_node_keeps_its_front_and_a_turned_one_shows_only_a_double_sided_glow() {
    assert_is_glowing_square(&glowing_square().with("/nodes/0/scale", json!([-1, 1, 1])).open());
    let turned = glowing_square().with("/nodes/0/rotation", json!([0, 1, 0, 0]));
    assert!(probe(&turned.open(), [0.5, 0.0], Output::Hdr).max_element() < 0.5);
    assert_near(
        probe(&turned.with("/materials/0/doubleSided", true).open(), [0.5, 0.0], Output::Hdr),
        Vec3::ONE,
    );
}

#[test]
fn normals_stay_perpendicular_under_an_uneven_scale() {
    let mut model = Model::square().with("/nodes/0/scale", json!([2, 1, 1]));
    let normals = model.accessor(&[[0.6_f32, 0.0, 0.8]; 4], F32, "VEC3");
    let scene = model.with(&format!("{PRIMITIVE}/attributes/NORMAL"), normals).open();
    assert_near(probe(&scene, [0.5, 0.0], Output::Normal), vec3(0.3, 0.0, 0.8).normalize() * 0.5 + 0.5);
}

#[test]
fn only_the_default_scene_is_read_and_each_of_its_instances_counts() {
    let nodes = [0, 10, 20].map(|x| json!({ "mesh": 0, "translation": [x, 0, 0] }));
    let model =
        Model::square().with("/nodes", nodes).with("/scenes", json!([{ "nodes": [0] }, { "nodes": [1, 2] }]));
    let second = model.clone().with("/scene", 1).open();
    assert_eq!(second.info().triangles, 4);
    assert_bounds(&second, [9.0, -1.0, 0.0], [21.0, 1.0, 0.0]);
    let unnamed = model.with("/scene", Value::Null);
    assert_eq!(unnamed.open().info().triangles, 2);
    assert_eq!(unnamed.with("/scenes", Value::Null).open().info().triangles, 6);
}

#[test]
fn a_very_deep_tree_of_nodes_is_read() {
    const DEPTH: usize = 20_000;
    let links = (1..DEPTH).map(|child| json!({ "children": [child] }));
    let nodes: Vec<_> = links.chain([json!({ "mesh": 0 })]).collect();
    assert_is_glowing_square(&glowing_square().with("/nodes", nodes).open());
}

#[test]
fn strips_fans_and_every_index_type_make_the_same_square() {
    let mut model = glowing_square();
    let strip = model.accessor(&[0_u8, 1, 3, 2], U8, "SCALAR");
    let list = model.accessor(&[0_u32, 1, 2, 2, 3, 0], U32, "SCALAR");
    for (mode, indices) in [(4, json!(list)), (5, json!(strip)), (6, Value::Null)] {
        let model = model.clone().with(&format!("{PRIMITIVE}/mode"), mode);
        assert_is_glowing_square(&model.with(&format!("{PRIMITIVE}/indices"), indices).open());
    }
}

#[test]
fn interleaved_quantised_and_sparse_positions_make_the_same_square() {
    let mut model = glowing_square();
    let interleaved = model.accessor(&CORNERS.map(|corner| [[7.0; 3], corner]), F32, "VEC3");
    model.json["accessors"][interleaved]["byteOffset"] = 12.into();
    model.json["bufferViews"][interleaved]["byteStride"] = 24.into();

    let quantised =
        model.accessor(&CORNERS.map(|corner| corner.map(|at| (at * 32768.0) as i16)), I16, "VEC3");
    model.json["accessors"][quantised]["normalized"] = true.into();

    let sparse = model.accessor(&[CORNERS[0], CORNERS[1], [9.0; 3], CORNERS[3]], F32, "VEC3");
    model.json["accessors"][sparse]["sparse"] = json!({
        "count": 1,
        "indices": { "bufferView": model.view(&[2]), "componentType": U8 },
        "values": { "bufferView": 0, "byteOffset": 24 },
    });
    for positions in [interleaved, quantised, sparse] {
        assert_is_glowing_square(
            &model.clone().with(&format!("{PRIMITIVE}/attributes/POSITION"), positions).open(),
        );
    }
}

pub fn instanced() -> Model {
    const HALF: f32 = std::f32::consts::FRAC_1_SQRT_2;
    let mut model = glowing_square().with("/nodes/0/translation", json!([0, 10, 0]));
    let attributes = json!({
        "TRANSLATION": model.accessor(&[[0.0_f32; 3], [5.0, 0.0, 0.0]], F32, "VEC3"),
        "ROTATION": model.accessor(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, HALF, HALF]], F32, "VEC4"),
        "SCALE": model.accessor(&[[1.0_f32; 3], [-3.0, 1.0, 1.0]], F32, "VEC3"),
    });
    model.with("/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes", attributes)
}

#[test]
fn gpu_instances_are_placed_within_their_node_and_move_with_it() {
    let scene = instanced().open();
    assert_eq!(scene.info().triangles, 4);
    assert_bounds(&scene, [-1.0, 7.0, 0.0], [6.0, 13.0, 0.0]);
    assert_near(probe(&scene, [5.0, 12.5], Output::Hdr), Vec3::ONE);
    let moving =
        instanced().animated("rise", (0, "translation"), "STEP", &[0.0, 1.0], &[0.0, 20.0, 0.0].repeat(2));
    assert_near(probe(&moving.open(), [5.0, 22.5], Output::Hdr), Vec3::ONE);
}

#[test]
fn an_orthographic_camera_shows_the_same_height_from_any_distance() {
    for distance_m in [2, 200] {
        let scene = glowing_square()
            .with("/cameras", json!([{ "type": "orthographic", "orthographic": { "xmag": 2, "ymag": 2 } }]))
            .with_root(json!({ "camera": 0, "translation": [1, 0, distance_m], "scale": [3, 3, 3] }))
            .open();
        let view = scene.camera(None).unwrap().at(0.0);
        let depths = reference(&scene, &view, UVec2::splat(8), Output::Depth, 1, &|_| {}).unwrap();
        for (x, y) in (0..64).map(|pixel| (pixel % 8, pixel / 8)) {
            let is_square = x < 4 && (2..6).contains(&y);
            assert_near(depths.at(x, y), [if is_square { distance_m as f32 } else { 0.0 }; 3]);
        }
    }
}

#[test]
fn what_is_left_out_gets_a_warning() {
    for (path, value, warning) in [
        (format!("{PRIMITIVE}/mode"), json!(1), "points and lines"),
        ("/extensionsUsed".into(), json!(["KHR_materials_dispersion"]), "KHR_materials_dispersion"),
        ("/nodes/0/scale".into(), json!([0, 0, 0]), "no triangles"),
        ("/nodes/0/scale".into(), json!([4000, 4000, 4000]), "millimetres"),
    ] {
        assert_warns(&Model::square().with(&path, value).open(), warning);
    }
}

#[test]
fn a_scene_file_picks_any_scene_of_a_model_by_name_or_number() {
    let scenes = json!([{ "nodes": [0] }, { "nodes": [1, 2] }, { "name": "Cellar", "nodes": [0, 1, 2] }]);
    let folder = Folder::new();
    let model = Model::square().with("/nodes", vec![json!({ "mesh": 0 }); 3]).with("/scenes", scenes);
    folder.write("model.glb", model.glb());
    let text = |lines: &[&str]| {
        let models = lines.iter().map(|line| format!("[[model]]\npath = 'model.glb'\n{line}\n"));
        format!("version = 1\n{}", models.collect::<String>())
    };
    for (lines, triangles) in
        [(&[""][..], 2), (&["scene = 1"], 4), (&["scene = 'Cellar'"], 6), (&["scene = 'Cellar'", ""], 8)]
    {
        assert_eq!(folder.open("scene.toml", text(lines)).info().triangles, triangles);
    }
    folder.assert_refused("scene.toml", text(&["scene = 'Celar'"]), "did you mean `Cellar`?");
    folder.assert_refused("scene.toml", text(&["scene = 3"]), "choose from 0, 1, Cellar");
}
