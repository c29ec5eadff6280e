//! glTF animations, skins and morph targets, on a square whose pose is known exactly.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use conelight::glam::{Mat4, Quat, Vec3, vec3};
use conelight::{Output, Scene};
use serde_json::json;

use crate::model::{F32, I16, Model, PRIMITIVE, U8};
use crate::{Folder, assert_bounds, assert_near, probe};

/// The Z of the surface at a place and time.
fn z_at(scene: &Scene, place: [f32; 2], time_s: f32) -> f32 {
    let depth = probe(&scene.frozen_at(time_s), place, Output::Depth).x;
    assert!(depth > 0.0, "nothing is at {place:?} at {time_s} s");
    5.0 - depth
}

#[track_caller]
fn assert_z(scene: &Scene, place: [f32; 2], expected: &[(f32, f32)]) {
    for &(time_s, z) in expected {
        let found = z_at(scene, place, time_s);
        assert!((found - z).abs() < 1e-3, "at {time_s} s it is at {found}, not {z}");
    }
}

fn along_z(values: &[f32]) -> Vec<f32> {
    values.iter().flat_map(|&z| [0.0, 0.0, z]).collect()
}

/// The square goes from Z = 0 at 1 s to Z = 2 at 3 s, and the loop ends at 4 s.
pub fn sliding() -> Model {
    Model::square().animated(
        "slide",
        (0, "translation"),
        "LINEAR",
        &[1.0, 3.0, 4.0],
        &along_z(&[0.0, 2.0, 2.0]),
    )
}

#[test]
fn linear_and_step_keys_wait_for_the_first_and_loop_after_the_last() {
    assert_z(&sliding().open(), [0.0; 2], &[(0.5, 0.0), (1.5, 0.5), (3.5, 2.0), (4.0, 0.0), (42.0, 1.0)]);
    let stepping = sliding().with("/animations/0/samplers/0/interpolation", "STEP").open();
    assert_z(&stepping, [0.0; 2], &[(2.99, 0.0), (3.0, 2.0), (4.5, 0.0)]);
}

#[test]
fn a_spline_scales_its_slopes_by_the_time_between_keys_and_bounds_hold_its_overshoot() {
    // From 0 back to 0 over 2 s, leaving at 3 m/s and arriving at -1: z = 2t(1 - t)(3 - 2t), with t in 0..1.
    let keys = along_z(&[9.0, 0.0, 3.0, -1.0, 0.0, 9.0]);
    let scene = Model::square().animated("hop", (0, "translation"), "CUBICSPLINE", &[0.0, 2.0], &keys).open();
    assert_z(&scene, [0.0; 2], &[(0.5, 0.9375), (1.0, 1.0), (1.5, 0.5625)]);
    assert_bounds(&scene, [-1.0, -1.0, 0.0], [1.0, 1.0, 1.0563]);
}

#[test]
fn a_rotation_turns_evenly_by_the_short_way_even_from_quantised_keys() {
    let turn = [Quat::IDENTITY, -Quat::from_rotation_y(160_f32.to_radians())].map(|key| key.to_array());
    let mut model =
        Model::square().animated("turn", (0, "rotation"), "LINEAR", &[0.0, 4.0], turn.as_flattened());
    let exact = model.open();
    let packed =
        model.accessor(&turn.map(|key| key.map(|part| (part * 32767.0).round() as i16)), I16, "VEC4");
    let packed = model
        .with(&format!("/accessors/{packed}/normalized"), true)
        .with("/animations/0/samplers/0/output", packed);
    for scene in [exact, packed.open()] {
        assert_z(&scene, [0.5, 0.0], &[(1.0, -0.5 * 40_f32.to_radians().tan())]);
    }
}

#[test]
fn a_scale_may_pass_through_zero_and_mirror() {
    let scales = [1.0, 1.0, 1.0, -1.0, 1.0, 1.0, -1.0, 1.0, 1.0];
    let model = Model::square().animated("flip", (0, "scale"), "LINEAR", &[0.0, 2.0, 3.0], &scales);
    let scene = model.with("/materials/0/emissiveFactor", json!([1, 1, 1])).open();
    assert_eq!(scene.frozen_at(1.0).info().triangles, 0);
    // Only the front glows, and a mirror along X leaves that facing +Z.
    assert!(probe(&scene.frozen_at(2.5), [0.5, 0.0], Output::Hdr).x > 1.0);
}

#[test]
fn meshes_lights_and_cameras_follow_an_animated_parent() {
    let mut model = sliding()
        .with("/cameras", json!([{ "perspective": { "yfov": 1 } }]))
        .with("/extensions/KHR_lights_punctual/lights", json!([{ "type": "point", "intensity": 400 }]))
        .with("/nodes/0/children", json!([1, 2]))
        .with("/nodes/0/name", "cart");
    model.push("nodes", json!({ "mesh": 0, "translation": [3, 0, 1] }));
    let light = json!({ "KHR_lights_punctual": { "light": 0 } });
    model.push("nodes", json!({ "camera": 0, "translation": [0, 0, 2], "extensions": light }));
    let scene = model.with_root(json!({ "mesh": 0, "translation": [-3, 0, 0] })).open();
    assert_z(&scene, [3.0, 0.0], &[(2.0, 2.0)]);
    assert_z(&scene, [-3.0, 0.0], &[(2.0, 0.0)]);
    assert_near(probe(&scene.frozen_at(2.0), [0.0; 2], Output::Direct) * PI, [100.0; 3]);
    assert_near(scene.camera(None).unwrap().at(6.5).position, [0.0, 0.0, 3.5]);
    let info = scene.info();
    assert_eq!(
        (info.triangles, info.movable_triangles, info.objects, info.lights, info.live_lights),
        (6, 4, 1, 1, 1)
    );
    assert_eq!(info.object_names, ["cart"]);
}

#[test]
fn clips_play_together_unless_they_share_a_node_and_a_scene_file_picks_among_them() {
    let model = sliding()
        .with_root(json!({ "mesh": 0 }))
        .animated("sink", (0, "translation"), "LINEAR", &[0.0, 4.0], &along_z(&[0.0, -4.0]))
        .animated("bob", (1, "translation"), "LINEAR", &[0.0, 1.0], &[3.0, 0.0, 0.0, 3.0, 0.0, 1.0]);
    let folder = Folder::new();
    folder.write("model.glb", model.glb());
    let text = |line: &str| format!("version = 1\n[[model]]\npath = 'model.glb'\n{line}");
    for (line, z, playing, idle) in
        [("", 1.5, "slide", "sink"), ("animation = 'sink'", -2.5, "sink", "slide")]
    {
        let scene = folder.open("scene.toml", text(line));
        assert_z(&scene, [0.0; 2], &[(2.5, z)]);
        assert_z(&scene, [3.0, 0.0], &[(2.5, 0.5)]);
        assert_eq!(scene.info().animations, [playing, "bob"]);
        assert_eq!(scene.info().idle_animations, [idle]);
    }
    assert_eq!(folder.open("scene.toml", text("animation = false")).info().objects, 0);
    folder.assert_refused(
        "scene.toml",
        text("animation = 'sank'"),
        "unknown animation `sank`; did you mean `sink`?",
    );
}

/// Node 1 carries the left edge. The right edge is shared evenly with node 2, which was bound at
/// Z = 1 and stands at Z = 2. The mesh's own node is far away, which a skin ignores.
pub fn skinned() -> Model {
    let mut model = Model::square().with_root(json!({})).with_root(json!({ "translation": [0, 0, 2] }));
    let joints = model.accessor(&[[0_u8, 1, 77, 0]; 4], U8, "VEC4");
    let weights = model.accessor(&[0.0_f32, 1.0, 1.0, 0.0].map(|right| [1.0, right, 0.0, 0.0]), F32, "VEC4");
    let binds = [Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Z)].map(|matrix| matrix.to_cols_array());
    let binds = model.accessor(&binds, F32, "MAT4");
    model
        .with("/skins", json!([{ "joints": [1, 2], "inverseBindMatrices": binds }]))
        .with("/nodes/0", json!({ "mesh": 0, "skin": 0, "translation": [50, 0, 0] }))
        .with(&format!("{PRIMITIVE}/attributes/JOINTS_0"), joints)
        .with(&format!("{PRIMITIVE}/attributes/WEIGHTS_0"), weights)
}

#[test]
fn a_skin_blends_its_joints_and_is_still_unless_one_moves() {
    let statue = skinned().open();
    assert_z(&statue, [0.0; 2], &[(0.0, 0.25)]);
    assert_eq!((statue.info().triangles, statue.info().objects), (2, 0));
    let bending =
        skinned().animated("bend", (2, "translation"), "LINEAR", &[0.0, 2.0], &along_z(&[1.0, 5.0]));
    assert_z(&bending.open(), [0.5, 0.0], &[(0.0, 0.0), (1.0, 0.75)]);

    let folder = Folder::new();
    folder.write("model.glb", bending.glb());
    let placed = folder
        .open("scene.toml", "version = 1\n[[model]]\npath = 'model.glb'\nscale = 2\nposition = [2000, 0, 0]");
    assert_z(&placed, [2001.0, 0.0], &[(1.0, 1.5)]);
}

#[test]
fn of_more_than_four_influences_the_strongest_are_kept() {
    let mut model = skinned();
    let sets = [([0_u8; 4], [0.1_f32, 0.05, 0.1, 0.05]), ([0, 1, 1, 0], [0.1, 0.5, 0.05, 0.05])];
    for (set, (joints, weights)) in sets.into_iter().enumerate() {
        let (joints, weights) =
            (model.accessor(&[joints; 4], U8, "VEC4"), model.accessor(&[weights; 4], F32, "VEC4"));
        model = model
            .with(&format!("{PRIMITIVE}/attributes/JOINTS_{set}"), joints)
            .with(&format!("{PRIMITIVE}/attributes/WEIGHTS_{set}"), weights);
    }
    assert_z(&model.open(), [0.0; 2], &[(0.0, 0.5 / 0.8)]);
}

/// The first target lifts the whole square by 1 m. The second is sparse, and lifts its right edge by 2 m.
pub fn morphed(mut model: Model) -> Model {
    let whole = model.accessor(&[[0.0_f32, 0.0, 1.0]; 4], F32, "VEC3");
    let indices = json!({ "bufferView": model.view(&[1, 2]), "componentType": U8 });
    let values = json!({ "bufferView": model.view(bytemuck::cast_slice(&along_z(&[2.0; 2]))) });
    let sparse = json!({ "count": 2, "indices": indices, "values": values });
    let edge = model
        .push("accessors", json!({ "componentType": F32, "count": 4, "type": "VEC3", "sparse": sparse }));
    model
        .with(&format!("{PRIMITIVE}/targets"), json!([{ "POSITION": whole }, { "POSITION": edge }]))
        .with("/meshes/0/weights", json!([0.5, 0.25]))
}

#[test]
fn morph_weights_come_from_the_mesh_then_the_node_then_the_animation() {
    let model = morphed(Model::square());
    assert_z(&model.open(), [0.0; 2], &[(0.0, 0.75)]);
    assert_eq!(model.open().info().objects, 0);
    assert_z(&model.clone().with("/nodes/0/weights", json!([-1, 0])).open(), [0.0; 2], &[(0.0, -1.0)]);
    let scene = model.animated("tilt", (0, "weights"), "LINEAR", &[0.0, 2.0], &[0.0, 0.0, 1.0, 2.0]).open();
    assert_z(&scene, [0.5, 0.0], &[(0.0, 0.0), (1.0, 2.0)]);
    let normal = probe(&scene.frozen_at(1.0), [0.5, 0.0], Output::Normal) * 2.0 - 1.0;
    assert_near(normal, vec3(-FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2));
}

#[test]
fn morphs_apply_before_the_skin() {
    let stretched = json!({ "scale": [1, 1, 3] });
    let model = morphed(skinned()).with("/skins/0/inverseBindMatrices", json!(null));
    assert_z(
        &model.with("/nodes/1", stretched.clone()).with("/nodes/2", stretched).open(),
        [0.0; 2],
        &[(0.0, 2.25)],
    );
}

#[test]
fn bad_animations_skins_and_morphs_are_refused_with_their_cause() {
    let folder = Folder::new();
    let keyed = |times_s: &[f32], z: &[f32]| {
        Model::square().animated("a", (0, "translation"), "LINEAR", times_s, &along_z(z))
    };
    let attribute = |name: &str| format!("{PRIMITIVE}/attributes/{name}");
    let crowd = (0..300).fold(skinned(), |model, _| model.with_root(json!({ "mesh": 0, "skin": 0 })));
    let mut faces = Model::square();
    let indices = faces.accessor(&[0_u8; 30_000], U8, "SCALAR");
    let faces = faces
        .with(&format!("{PRIMITIVE}/indices"), indices)
        .with(&format!("{PRIMITIVE}/targets"), vec![json!({}); 2000]);
    for (model, cause) in [
        (
            keyed(&[1.0, 0.0], &[0.0; 2]),
            "animation `a`: the translation of node 0: its key times are out of order",
        ),
        (keyed(&[0.0, f32::NAN], &[0.0; 2]), "holds NaN"),
        (keyed(&[0.0, 1.0], &[0.0, f32::INFINITY]), "holds inf"),
        (keyed(&[0.0, 1.0], &[0.0; 3]), "its 2 keys need 6 numbers, but it has 9"),
        (keyed(&[], &[]), "it has no keys"),
        (
            keyed(&[0.0, 1.0], &[0.0, 1e7])
                .with("/nodes/0/rotation", json!([0, 1, 0, 1]))
                .with("/nodes/0/scale", json!([9, 9, 9])),
            "km from the origin",
        ),
        (sliding().with("/animations/0/samplers/0/interpolation", "BEZIER"), "`BEZIER` is no interpolation"),
        (sliding().with("/animations/0/channels/0/sampler", 1), "sampler 1 is out of range"),
        (sliding().with("/animations/0/channels/0/target/node", 5), "node 5 is out of range"),
        (sliding().with("/animations/0/channels/0/target/path", "rotation"), "VEC3 where VEC4 is needed"),
        (skinned().with("/skins/0/joints", json!([1])), "node 0: joint 1 is out of range: its skin has 1"),
        (skinned().with("/skins/0/joints", json!([1, 2, 2])), "fewer inverse bind matrices than joints"),
        (skinned().with("/scenes/0/nodes", json!([0, 1])), "its joint, node 2, is not in the scene"),
        (skinned().with(&attribute("WEIGHTS_0"), json!(null)), "JOINTS_0 but no WEIGHTS_0"),
        (skinned().with("/accessors/3/count", 2), "fewer elements than there are positions"),
        (morphed(Model::square()).with("/meshes/0/weights", json!([1e30])), "a morph weight cannot be"),
        (crowd.with("/skins/0", json!({ "joints": vec![1; 1000] })), "joints; the limit is 250000"),
        (faces, "MiB of keys and morph targets; the limit is 1024"),
    ] {
        folder.assert_refused("bad.glb", model.glb(), cause);
    }
}
