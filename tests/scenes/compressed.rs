//! Draco and meshopt geometry, packed by those libraries' own encoders.

use conelight::Output;
use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, FaceIndex, GeometryAttributeType, Mesh, MeshEncoder,
    PointAttribute,
};
use serde_json::{Value, json};

use crate::materials::{COLORS, QUARTERS, TEXELS, assert_quarters};
use crate::model::{CORNERS, I16, Model, PRIMITIVE};
use crate::{Folder, assert_bounds, assert_near, probe};

const INDICES: [u32; 6] = [0, 1, 2, 0, 2, 3];
const MESHOPT: &str = "extensions/EXT_meshopt_compression";

fn uvs() -> [[f32; 2]; 4] {
    CORNERS.map(|[x, y, _]| [(1.0 + x) / 2.0, (1.0 - y) / 2.0])
}

fn painted(model: Model) -> Model {
    model.with_texture("pbrMetallicRoughness/baseColorTexture", TEXELS)
}

/// Its accessors have no data of their own. The stream is the last thing in its buffer.
pub fn draco_square() -> Model {
    let mut mesh = Mesh::new();
    for (kind, width, numbers) in [
        (GeometryAttributeType::Position, 3, CORNERS.as_flattened()),
        (GeometryAttributeType::TexCoord, 2, uvs().as_flattened()),
    ] {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, width, DataType::Float32, false, 4);
        attribute.buffer_mut().write(0, bytemuck::cast_slice(numbers));
        mesh.add_attribute(attribute);
    }
    mesh.set_num_faces(2);
    for (face, corners) in (0..).zip(INDICES.as_chunks::<3>().0) {
        mesh.set_face(FaceIndex(face), corners.map(Into::into));
    }
    let (mut encoder, mut packed) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut packed).unwrap();

    let mut model = Model::square().with("/extensionsRequired", json!(["KHR_draco_mesh_compression"]));
    let draco =
        json!({ "bufferView": model.view(packed.data()), "attributes": { "POSITION": 0, "TEXCOORD_0": 1 } });
    let model = model.with(&format!("{PRIMITIVE}/extensions/KHR_draco_mesh_compression"), draco);
    (0..3)
        .fold(model, |model, accessor| model.with(&format!("/accessors/{accessor}/bufferView"), Value::Null))
}

/// Makes an accessor read `packed`, through a view whose plain data is in a fallback buffer that is not there.
fn pack(model: &mut Model, accessor: usize, packed: &[u8], stride: usize, mode: &str, filter: &str) {
    let (view, count) = (model.view(packed), model.json["accessors"][accessor]["count"].clone());
    let mut meshopt = model.json["bufferViews"][view].clone();
    for (key, value) in
        [("byteStride", stride.into()), ("count", count), ("mode", mode.into()), ("filter", filter.into())]
    {
        meshopt[key] = value;
    }
    model.json["bufferViews"][view] = json!({
        "buffer": 1, "byteLength": 48, "byteStride": stride, "extensions": { "EXT_meshopt_compression": meshopt },
    });
    model.json["accessors"][accessor]["bufferView"] = view.into();
}

fn with_fallback(mut model: Model) -> Model {
    let fallback = json!({ "EXT_meshopt_compression": { "fallback": true } });
    model.push("buffers", json!({ "uri": "not shipped.bin", "byteLength": 48, "extensions": fallback }));
    model.with("/extensionsRequired", json!(["EXT_meshopt_compression"]))
}

fn packed_square(mut model: Model) -> Model {
    pack(&mut model, 0, &meshopt::encode_vertex_buffer(&CORNERS).unwrap(), 12, "ATTRIBUTES", "NONE");
    pack(&mut model, 1, &meshopt::encode_vertex_buffer(&uvs()).unwrap(), 8, "ATTRIBUTES", "NONE");
    pack(&mut model, 2, &meshopt::encode_index_buffer(&INDICES, 4).unwrap(), 2, "TRIANGLES", "NONE");
    model
}

pub fn meshopt_square() -> Model {
    with_fallback(packed_square(Model::square()))
}

#[test]
fn draco_and_meshopt_give_the_same_square() {
    let mut listed = packed_square(painted(Model::square()));
    pack(&mut listed, 2, &meshopt::encode_index_sequence(&INDICES, 4).unwrap(), 2, "INDICES", "NONE");
    let plain = packed_square(painted(Model::square()));
    for model in [painted(draco_square()), with_fallback(plain), with_fallback(listed)] {
        let scene = model.open();
        assert_bounds(&scene, [-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]);
        assert_quarters(&scene, COLORS);
        assert_eq!(scene.warnings(), [""; 0]);
    }
}

#[test]
fn meshopt_filters_are_undone() {
    let mut model = Model::square();
    // A mantissa of 24 bits under an exponent of 8, here 3 x 2⁻¹.
    let positions =
        CORNERS.map(|corner| corner.map(|at| 0xff00_0000 | ((3.0 * at) as i32).cast_unsigned() & 0xff_ffff));
    pack(&mut model, 0, &meshopt::encode_vertex_buffer(&positions).unwrap(), 12, "ATTRIBUTES", "EXPONENTIAL");
    let normals = model
        .push("accessors", json!({ "componentType": I16, "normalized": true, "count": 4, "type": "VEC3" }));
    let folded = meshopt::encode_filter_oct::<i16>(&[[0.6, 0.0, 0.8, 0.0]; 4], 12);
    pack(
        &mut model,
        normals,
        &meshopt::encode_vertex_buffer(&folded).unwrap(),
        8,
        "ATTRIBUTES",
        "OCTAHEDRAL",
    );
    let scene = with_fallback(model).with(&format!("{PRIMITIVE}/attributes/NORMAL"), normals).open();
    assert_bounds(&scene, [-1.5, -1.5, 0.0], [1.5, 1.5, 0.0]);
    assert_near(probe(&scene, QUARTERS[0], Output::Normal), [0.8, 0.5, 0.9]);
}

#[test]
fn streams_that_are_cut_off_or_claim_too_much_are_refused() {
    let folder = Folder::new();
    for (path, value, cause) in [
        ("/bufferViews/3/byteLength", 20_u32, "its Draco data is damaged"),
        ("/accessors/2/count", 0, "far more than its accessors say"),
        ("/accessors/2/count", u32::MAX, "triangles; the limit is"),
        ("/accessors/0/count", u32::MAX, "MiB of geometry once unpacked; the limit is"),
        (
            &format!("{PRIMITIVE}/extensions/KHR_draco_mesh_compression/attributes/POSITION"),
            7,
            "has no POSITION",
        ),
    ] {
        folder.assert_refused("draco.glb", draco_square().with(path, value).glb(), cause);
    }
    for (key, value, cause) in [
        ("byteLength", json!(9), "meshopt data is damaged or cut off"),
        ("count", json!(1_000_000), "claims 1000000 elements"),
        ("count", json!(u32::MAX), "MiB of geometry once unpacked; the limit is"),
        ("byteStride", json!(7), "lie 7 bytes apart"),
        ("mode", json!("TRIANGLES"), "no mode `TRIANGLES` for 4 elements"),
        ("filter", json!("QUATERNION"), "no filter `QUATERNION` for elements of 12 bytes"),
    ] {
        let model = meshopt_square().with(&format!("/bufferViews/3/{MESHOPT}/{key}"), value);
        folder.assert_refused("meshopt.glb", model.glb(), cause);
    }
}
