//! Skins and morph targets, which the device poses by itself.

use base64::Engine;
use conelight::{Output, Scene, Shot};
use serde_json::json;

use crate::studio::*;

/// A leaning board over a floor. Its top follows a joint that turns and shifts, and a morph widens it.
fn bending_board() -> Scene {
    let corners = [[-0.3_f32, 0.0, 0.0], [0.3, 0.0, 0.0], [0.3, 1.5, 0.0], [-0.3, 1.5, 0.0]];
    let (half, quarter) = (0.5_f32.sqrt(), [0.25_f32, 0.75, 0.0, 0.0]);
    let lists: [(&str, usize, &[f32]); 8] = [
        ("VEC3", 4, corners.as_flattened()),
        ("VEC3", 4, &[0.0, 0.0, 1.0].repeat(4)),
        ("VEC4", 4, &[[1.0, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], quarter, quarter].concat()),
        ("VEC3", 4, &[-0.6, 0.0, 0.0, 0.6, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]),
        ("SCALAR", 2, &[0.0, 1.0]),
        ("VEC4", 2, &[0.0, 0.0, 0.0, 1.0, -half, 0.0, 0.0, half]),
        ("VEC3", 4, &[-3.0, 0.0, 3.0, 3.0, 0.0, 3.0, 3.0, 0.0, -3.0, -3.0, 0.0, -3.0]),
        // The joints 0, 1, 0, 0 of each vertex, as bytes.
        ("VEC4", 4, &[f32::from_bits(0x100); 4]),
    ];
    let (mut bytes, mut accessors) = (Vec::new(), Vec::new());
    for (kind, count, numbers) in lists {
        accessors.push(json!({ "bufferView": 0, "byteOffset": bytes.len(), "componentType": 5126, "count": count, "type": kind }));
        bytes.extend_from_slice(bytemuck::cast_slice::<f32, u8>(numbers));
    }
    accessors[7]["componentType"] = 5121.into();
    let uri =
        format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
    let skinned = json!({ "POSITION": 0, "NORMAL": 1, "WEIGHTS_0": 2, "JOINTS_0": 7 });
    let model = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": uri, "byteLength": bytes.len() }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len() }],
        "accessors": accessors,
        "meshes": [
            { "primitives": [{ "mode": 6, "attributes": skinned, "targets": [{ "POSITION": 3 }] }] },
            { "primitives": [{ "mode": 6, "attributes": { "POSITION": 6 } }] },
        ],
        "skins": [{ "joints": [2, 3] }],
        "nodes": [{ "mesh": 0, "skin": 0 }, { "mesh": 1 }, { "children": [3] }, { "translation": [0.2, 0, 0] }],
        "animations": [{
            "samplers": [{ "input": 4, "output": 5 }, { "input": 4, "output": 4 }],
            "channels": [
                { "sampler": 0, "target": { "node": 3, "path": "rotation" } },
                { "sampler": 1, "target": { "node": 0, "path": "weights" } },
            ],
        }],
    });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("board.gltf");
    std::fs::write(&path, model.to_string()).unwrap();
    Scene::open(path).unwrap()
}

#[test]
fn a_skinned_and_morphed_mesh_is_drawn_shadowed_and_voxelised_where_the_path_tracer_has_it() {
    let (mut studio, view) =
        (Studio::new(bending_board(), "gi.levels=2"), look([2.0, 1.2, 1.2], [0.0, 0.4, -0.3]));
    let rest = studio.reference(view, Output::Depth, 1);
    for frame in 0..=20 {
        studio.renderer.draw(&Shot::new(view, SIZE, Output::Gi).at(frame as f32 * 0.035)).unwrap();
    }
    let posed = studio.renderer.frozen_scene();
    for (output, frames, limit) in [
        (Output::Depth, 1, 0.002),
        (Output::Normal, 1, 0.002),
        (Output::Direct, 1, 0.02),
        (Output::Gi, 40, 0.03),
    ] {
        (0..frames).for_each(|_| studio.renderer.draw(&Shot::new(view, SIZE, output).at(0.7)).unwrap());
        let truth = conelight::reference(&posed, &view, SIZE, output, 128, &|_| ()).unwrap();
        assert!(output != Output::Depth || errors(&rest, &truth, 4).0 > 0.02);
        assert_alike(&(studio.renderer.picture().unwrap(), truth), limit, 1.0);
    }
}
