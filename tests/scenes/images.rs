//! The formats that a model's images come in, and those that are cut off or claim too much.

use conelight::glam::Vec3;
use conelight::{Error, Scene};
use image::ImageFormat;
use serde_json::json;

use crate::materials::{BASE_TEXTURE, COLORS, TEXELS, assert_quarters};
use crate::model::{Model, encode, quarters};
use crate::{Folder, assert_warns};

/// Byte offsets in a KTX2 header.
const KTX2_WIDTH: usize = 20;
const KTX2_UNPACKED_LENGTH: usize = 96;

/// 8x8 texels in four UASTC blocks, each of one colour.
pub fn ktx2(uses_zstd: bool) -> Vec<u8> {
    const SOLID_MODE: u128 = 0x17;
    const UASTC_IN_SRGB: u32 = 166 | 1 << 8 | 2 << 16;
    let blocks =
        TEXELS.map(|texel| (SOLID_MODE | u128::from(u32::from_le_bytes(texel)) << 5).to_le_bytes()).concat();
    let level = if uses_zstd { zstd::bulk::compress(&blocks, 3).unwrap() } else { blocks };
    let header = [0, 1, 8, 8, 0, 0, 1, 1, 2 * u32::from(uses_zstd), 104, 44, 0, 0, 0, 0, 0, 0];
    let index = [160, 0, level.len() as u32, 0, 64, 0];
    let format =
        [44, 0, 2 | 40 << 16, UASTC_IN_SRGB, 0x0303, 16, 0, 127 << 16 | 3 << 24, 0, 0, u32::MAX, 0, 0, 0];
    let words = [&header[..], &index, &format].concat().into_iter().flat_map(u32::to_le_bytes);
    b"\xabKTX 20\xbb\r\n\x1a\n".iter().copied().chain(words).chain(level).collect()
}

pub fn quarters_as(format: ImageFormat) -> Vec<u8> {
    encode(image::load_from_memory(&quarters(TEXELS)).unwrap().into_rgb8(), format)
}

pub fn showing(image: &[u8]) -> Model {
    let mut model = Model::square();
    let texture = model.texture(image);
    model.with(BASE_TEXTURE, texture)
}

#[test]
fn an_extensions_image_comes_before_the_fallback() {
    for (extension, image) in [
        ("EXT_texture_webp", quarters_as(ImageFormat::WebP)),
        ("KHR_texture_basisu", ktx2(false)),
        ("KHR_texture_basisu", ktx2(true)),
    ] {
        let mut model = showing(&quarters([[255; 4]; 4])).with("/extensionsRequired", json!([extension]));
        model.texture(&image);
        let model = model.with(&format!("/textures/0/extensions/{extension}/source"), 1);
        assert_quarters(&model.open(), COLORS);
        let without = model.with("/images/1", json!({ "uri": "gone" }));
        assert_quarters(&without.open(), [Vec3::ONE; 4]);
        assert_warns(&without.with("/textures/0/source", json!(null)).open(), "`gone` is missing");
    }
}

#[test]
fn an_image_that_is_cut_off_is_refused_unless_all_its_pixels_are_there() {
    let folder = Folder::new();
    let plain = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP].map(quarters_as);
    for (kind, image) in plain.into_iter().chain([ktx2(false), ktx2(true)]).enumerate() {
        let digest = showing(&image).open().digest();
        // Fewer bytes than these are of no known format, which is a warning.
        for length in 12..image.len() {
            match Scene::open(folder.write("cut.glb", showing(&image[..length]).glb())) {
                Ok(scene) => assert_eq!(scene.digest(), digest, "{length} bytes of image {kind}"),
                Err(Error::Input(message)) => {
                    assert!(message.contains("cut.glb: image 0 is damaged"), "{message}")
                }
                Err(other) => panic!("{other}"),
            }
        }
    }
}

#[test]
fn image_bombs_are_refused_from_their_headers() {
    let folder = Folder::new();
    let patched = |at: usize, words: &[u32]| {
        let mut image = ktx2(true);
        image[at..][..4 * words.len()].copy_from_slice(bytemuck::cast_slice(words));
        showing(&image)
    };
    folder.assert_refused("wide.glb", patched(KTX2_WIDTH, &[1 << 30, 1 << 30]).glb(), "each side must be");
    folder.assert_refused(
        "deep.glb",
        patched(KTX2_UNPACKED_LENGTH, &[0, 99]).glb(),
        "more than its pixels take",
    );

    // Each is of the largest size allowed, and has a material of its own.
    let (mut model, primitive) =
        (patched(KTX2_WIDTH, &[16384, 16384]), Model::square().json["meshes"][0]["primitives"][0].clone());
    for _ in 0..16 {
        let image = model.push("images", model.json["images"][0].clone());
        let texture = model.push("textures", json!({ "source": image }));
        let mut primitive = primitive.clone();
        primitive["material"] =
            model.push("materials", json!({ "normalTexture": { "index": texture } })).into();
        model.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(primitive);
    }
    folder.assert_refused("many.glb", model.glb(), "17408 MiB of decoded textures; the limit is 16384");
}
