//! Broken models are refused with their name and the cause.

use conelight::Scene;
use serde_json::{Value, json};

use crate::animation::{morphed, skinned};
use crate::compressed::{draco_square, meshopt_square};
use crate::geometry::instanced;
use crate::model::{CORNERS, F32, Model, PRIMITIVE, U8, U16, data_uri, encode, quarters};
use crate::{Folder, assert_refused};

/// A model that uses every kind of object.
fn furnished() -> Model {
    let mut model = Model::square();
    let texture = model.texture(&quarters([[200; 4]; 4]));
    let indices = json!({ "bufferView": model.view(&[1]), "componentType": U8 });
    model
        .with("/materials/0/pbrMetallicRoughness/baseColorTexture", texture)
        .with("/materials/0/emissiveFactor", json!([1, 1, 1]))
        .with("/textures/0/sampler", 0)
        .with("/samplers", json!([{ "wrapS": 33071 }]))
        .with("/bufferViews/0/byteStride", 12)
        .with("/accessors/1/sparse", json!({ "count": 1, "indices": indices, "values": { "bufferView": 1 } }))
        .with("/nodes/0", json!({ "mesh": 0, "scale": [1, 1, 1], "rotation": [0, 0, 0, 1] }))
        .with("/cameras", json!([{ "perspective": { "yfov": 1 } }]))
        .with_light(
            json!({ "type": "spot", "intensity": 5, "range": 9, "spot": { "outerConeAngle": 1 } }),
            json!({ "camera": 0, "translation": [0, 0, 2] }),
        )
}

#[test]
fn a_later_minor_version_is_read_unless_it_is_needed() {
    for asset in [json!({ "version": "2.1" }), json!({ "version": "2.1", "minVersion": "2.0" })] {
        assert_eq!(Model::square().with("/asset", asset).open().info().triangles, 2);
    }
    let other_layout = Model::square().with("/asset/minVersion", "2.1").with("/nodes", "elsewhere");
    Folder::new().assert_refused("new.glb", other_layout.glb(), "it needs glTF 2.1");
}

#[test]
fn each_wrong_value_is_named() {
    let folder = Folder::new();
    let light = "/extensions/KHR_lights_punctual/lights/0";
    for (path, value, cause) in [
        ("/asset", Value::Null, "`asset.version` is missing"),
        ("/asset/version", json!("3.0"), "it is glTF 3.0"),
        ("/asset", json!({ "version": "2.1", "minVersion": "2.1" }), "it needs glTF 2.1"),
        ("/asset/minVersion", json!("2.10"), "it needs glTF 2.10"),
        ("/asset/minVersion", json!("new"), "`asset.minVersion` is `new`"),
        ("/extensionsRequired", json!(["KHR_materials_dispersion"]), "requires KHR_materials_dispersion"),
        ("/scene", json!(4), "scene 4 is out of range"),
        ("/scenes/0/nodes", json!([7]), "node 7 is out of range"),
        ("/nodes/0/children", json!([0]), "node 0 is in a cycle"),
        ("/nodes/0/children", json!([1]), "two parents"),
        ("/nodes/0/mesh", json!(1), "mesh 1 is out of range"),
        ("/nodes/0/mesh", json!(-1), "not valid glTF 2.0"),
        ("/nodes/0/mesh", json!(0.5), "not valid glTF 2.0"),
        ("/nodes/0/scale", json!([1e30, 1, 1]), "km from the origin"),
        ("/nodes/1/camera", json!(1), "camera 1 is out of range"),
        ("/cameras/0/perspective/yfov", json!(60), "camera 0 has a field of view"),
        (&format!("{PRIMITIVE}/material"), json!(1), "material 1 is out of range"),
        (&format!("{PRIMITIVE}/indices"), json!(9), "accessor 9 is out of range"),
        (&format!("{PRIMITIVE}/mode"), json!(7), "7 is no primitive mode"),
        (&format!("{PRIMITIVE}/attributes/POSITION"), json!(1), "holds VEC2 where VEC3 is needed"),
        ("/cameras/0", json!({ "orthographic": { "ymag": 0 } }), "camera 0 shows a height of 0"),
        ("/cameras/0", json!({}), "neither perspective nor orthographic"),
        (&format!("{PRIMITIVE}/attributes/COLOR_0"), json!(1), "holds VEC2 where VEC4 is needed"),
        ("/accessors/0/count", json!(u32::MAX), "reach past the end of buffer view 0"),
        ("/accessors/0/count", json!(3), "index 3 is out of range"),
        ("/accessors/1/count", json!(3), "fewer normals or texture coordinates"),
        ("/accessors/1/count", json!(1), "sparse indices"),
        ("/accessors/2/componentType", json!(5122), "not unsigned integers"),
        (
            "/accessors/2",
            json!({ "count": u32::MAX, "componentType": U16, "type": "SCALAR" }),
            "more than the file",
        ),
        ("/bufferViews/0/byteStride", json!(4), "lie 4 apart"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "buffer view 0 reaches past the end"),
        ("/buffers/0/byteLength", json!(1 << 20), "buffer 0 is cut off"),
        ("/buffers/0/uri", json!("gone.bin"), "`gone.bin` is missing"),
        ("/buffers/0/uri", json!("data:;base64,@@"), "data URI is damaged"),
        ("/textures/0/source", json!(1), "image 1 is out of range"),
        ("/textures/0/sampler", json!(1), "sampler 1 is out of range"),
        ("/bufferViews/3/byteLength", json!(50), "image 0 is damaged"),
        ("/materials/0/alphaMode", json!("CLIP"), "`CLIP` is no alpha mode"),
        ("/materials/0/emissiveFactor", json!([1e20, 0, 0]), "the limit is 1e12"),
        (&format!("{light}/type"), json!("area"), "`area` is no type of light"),
        (&format!("{light}/intensity"), json!(-1), "light 0: its intensity must be"),
    ] {
        folder.assert_refused("bad.glb", furnished().with(path, value).glb(), cause);
    }
}

/// The path of every value below `value`.
fn paths(value: &Value, path: &str, all: &mut Vec<String>) {
    let items = value.as_array().into_iter().flatten().enumerate().map(|(at, item)| (at.to_string(), item));
    for (key, child) in
        items.chain(value.as_object().into_iter().flatten().map(|(key, item)| (key.clone(), item)))
    {
        all.push(format!("{path}/{key}"));
        paths(child, &format!("{path}/{key}"), all);
    }
}

#[test]
fn any_odd_value_anywhere_gives_a_finite_scene_or_an_error_that_names_the_file() {
    try_odd_values_in(furnished());
}

#[test]
fn so_does_any_odd_value_in_a_model_that_moves() {
    let model = morphed(skinned())
        .with("/cameras", json!([{ "perspective": { "yfov": 1 } }]))
        .with("/nodes/2/camera", 0);
    let model = model.animated(
        "turn",
        (2, "rotation"),
        "LINEAR",
        &[0.0, 1.0],
        &[0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0],
    );
    try_odd_values_in(model.animated("smile", (0, "weights"), "CUBICSPLINE", &[0.0, 1.0], &[0.5; 12]));
}

#[test]
fn so_does_any_odd_value_in_an_extension() {
    let moved =
        json!({ "index": 0, "extensions": { "KHR_texture_transform": { "scale": [2, 2], "texCoord": 1 } } });
    let extensions = json!({
        "KHR_materials_ior": { "ior": 2 },
        "KHR_materials_specular": { "specularFactor": 1, "specularColorFactor": [1, 1, 1], "specularTexture": moved },
        "KHR_materials_transmission": { "transmissionFactor": 1, "transmissionTexture": { "index": 0 } },
    });
    let model = instanced()
        .with_texture("normalTexture", [[200; 4]; 4])
        .with_attribute("COLOR_0", &[[0.5; 3]; 4])
        .with("/materials/0/extensions", extensions)
        .with("/cameras", json!([{ "orthographic": { "ymag": 1 } }]))
        .with("/nodes/0/camera", 0);
    [model, draco_square(), meshopt_square()].into_iter().for_each(try_odd_values_in);
}

#[test]
fn instances_that_do_not_add_up_are_refused() {
    let folder = Folder::new();
    folder.assert_refused("uneven.glb", instanced().with("/accessors/3/count", 1).glb(), "differ in number");
    let attributes = "/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes";
    let mut model = Model::square();
    let lost = model.accessor(&[[f32::NAN; 3]], F32, "VEC3");
    let swarm = model.accessor(&vec![[0_u8; 3]; 4_000_001], U8, "VEC3");
    for (translations, cause) in [(lost, "instance 0 is NaN"), (swarm, "4000001 instances; the limit is")] {
        let model = model.clone().with(attributes, json!({ "TRANSLATION": translations }));
        folder.assert_refused("instances.glb", model.glb(), cause);
    }
}

fn try_odd_values_in(good: Model) {
    let (folder, mut all) = (Folder::new(), Vec::new());
    assert_eq!(good.open().warnings(), [""; 0]);
    paths(&good.json, "", &mut all);
    let odd = json!([null, 0, 1, 3, -1, u32::MAX, u64::MAX, 1e-300, 1e300, "", [], {}]);
    for (path, value) in
        all.iter().flat_map(|path| odd.as_array().unwrap().iter().map(move |value| (path, value)))
    {
        let mut model = good.clone();
        *model.json.pointer_mut(path).unwrap() = value.clone();
        match Scene::open(folder.write("odd.glb", model.glb())) {
            Ok(scene) => {
                let (info, view) = (scene.frozen_at(0.4).info(), scene.camera(None).unwrap().at(0.4));
                let numbers = [info.bounds.min, info.bounds.max, info.sky, view.position.into()];
                let finite = numbers.as_flattened().iter().all(|number| number.is_finite());
                assert!(finite && view.rotation.is_normalized(), "{path} = {value}");
            }
            Err(error) => assert!(error.to_string().contains("odd.glb: "), "{path} = {value}: {error}"),
        }
    }
}

#[test]
fn a_file_cut_off_at_any_byte_says_so() {
    let (folder, model) = (Folder::new(), Model::square());
    for (name, bytes) in [("cut.glb", model.glb()), ("cut.gltf", model.gltf(&data_uri(&model.buffer)).into())]
    {
        for length in 1..bytes.len() {
            folder.assert_refused(name, &bytes[..length], "cut off");
        }
    }
}

#[test]
fn bad_contents_of_buffers_and_images_are_refused() {
    let folder = Folder::new();
    let mut model = Model::square();
    let positions = model.accessor(&[CORNERS[0], CORNERS[1], CORNERS[2], [f32::NAN; 3]], F32, "VEC3");
    let model = model.with(&format!("{PRIMITIVE}/attributes/POSITION"), positions);
    folder.assert_refused("nan.glb", model.glb(), "mesh 0: a vertex position is NaN");
    folder.write("wide.png", encode(image::GrayImage::new(16385, 1), image::ImageFormat::Png));
    let model = furnished().with("/images/0", json!({ "uri": "wide.png" }));
    folder.assert_refused("wide.glb", model.glb(), "`wide.png` is 16385x1");
}

#[test]
fn instances_over_the_triangle_limit_are_refused() {
    const INSTANCES: usize = 40_001;
    let mut model = Model::square();
    let indices = model.accessor(&vec![0_u8; 3 * 50_000], U8, "SCALAR");
    let model = model
        .with(&format!("{PRIMITIVE}/indices"), indices)
        .with("/nodes", vec![json!({ "mesh": 0 }); INSTANCES])
        .with("/scenes/0/nodes", Vec::from_iter(0..INSTANCES));
    Folder::new().assert_refused(
        "crowd.glb",
        model.glb(),
        "2000050000 triangles with all instances; the limit is 2000000000",
    );
}

#[test]
fn a_small_file_of_very_many_things_is_refused() {
    let folder = Folder::new();
    for (item, count, cause) in
        [("{},", 4_000_000, "4000001 JSON objects"), ("0,", 40_000_000, "40000001 JSON values")]
    {
        folder.assert_refused("swarm.gltf", format!("{{\"nodes\": [{}", item.repeat(count)), cause);
    }
    const COUNT: usize = 20_001;
    let crew = furnished().with("/nodes", vec![json!({ "camera": 0 }); COUNT]).with("/scenes", Value::Null);
    folder.assert_refused(
        "crew.glb",
        crew.with("/scene", Value::Null).glb(),
        "20001 cameras; the limit is 20000",
    );
    let materials = (0..COUNT).map(|index| json!({ "normalTexture": { "index": index } }));
    let primitives = (0..COUNT).map(|index| json!({ "attributes": { "POSITION": 0 }, "material": index }));
    let museum = furnished()
        .with("/materials", Vec::from_iter(materials))
        .with("/meshes/0/primitives", Vec::from_iter(primitives));
    folder.assert_refused("museum.glb", museum.glb(), "20001 textures; the limit is 20000");
}

#[test]
fn a_buffer_on_a_server_is_refused_and_not_fetched() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let text = Model::square().gltf(&format!("http://{}/data.bin", server.local_addr().unwrap()));
    Folder::new().assert_refused("remote.gltf", text, "network address");
    assert_eq!(server.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn what_is_not_a_gltf_2_file_is_told_apart() {
    let folder = Folder::new();
    let mut old = Model::square().glb();
    old[4] = 1;
    folder.assert_refused("old.glb", old, "binary glTF version 1");
    folder.assert_refused("old.gltf", r#"{ "nodes": {}, "asset": { "version": "1.0" } }"#, "it is glTF 1.0");
    folder.assert_refused("empty.glb", "", "the file is empty");
    folder.assert_refused("picture.glb", quarters([[0; 4]; 4]), "it is not glTF");
    folder.assert_refused("page.glb", "<html>Not found</html>", "it is not glTF");
    folder.assert_refused("pointer.glb", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull");
    folder.assert_refused("model.dae", "<COLLADA>", "export it as glTF 2.0");
    assert_refused(folder.0.path().join("gone.glb"), "no such file");
    assert_refused(folder.0.path().into(), "it is a folder");
}
