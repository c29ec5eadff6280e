//! glTF materials and textures.

use conelight::glam::{Vec3, vec3};
use conelight::{Output, Scene};
use image::ImageFormat;
use serde_json::{Value, json};

use crate::model::{F32, Model, PRIMITIVE, U8, U16, data_uri, encode, quarters};
use crate::{Folder, assert_near, assert_warns, probe};

pub const PBR: &str = "/materials/0/pbrMetallicRoughness";
pub const BASE_TEXTURE: &str = "/materials/0/pbrMetallicRoughness/baseColorTexture";
/// The middle of each of the square's quarters, in the order of [`quarters`].
pub const QUARTERS: [[f32; 2]; 4] = [[-0.5, 0.5], [0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]];
/// 188 is half as bright as 255 in sRGB.
pub const TEXELS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 160], [0, 0, 255, 100], [188, 188, 188, 0]];
pub const COLORS: [Vec3; 4] = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::splat(0.5)];

fn textured(slot: &str, texels: [[u8; 4]; 4]) -> Model {
    let mut model = Model::square();
    let texture = model.texture(&quarters(texels));
    model.with(slot, texture)
}

#[track_caller]
pub fn assert_quarters(scene: &Scene, colors: [Vec3; 4]) {
    for (point, color) in QUARTERS.into_iter().zip(colors) {
        assert_near(probe(scene, point, Output::Albedo), color);
    }
}

#[test]
fn base_colour_is_the_factor_times_an_upright_srgb_texture() {
    let model =
        textured(BASE_TEXTURE, TEXELS).with(&format!("{PBR}/baseColorFactor"), json!([0.5, 1, 0.25, 1]));
    assert_quarters(&model.open(), COLORS.map(|color| color * vec3(0.5, 1.0, 0.25)));
}

#[test]
fn images_come_from_files_and_data_uris_in_any_pixel_format() {
    let folder = Folder::new();
    let grey = image::GrayImage::from_pixel(3, 5, [188].into());
    let deep = image::DynamicImage::from(grey.clone()).into_rgb16();
    folder.write("maps/grey.png", encode(grey.clone(), ImageFormat::Png));
    folder.write("maps/photo.jpg", encode(grey.clone(), ImageFormat::Jpeg));
    folder.write("maps/really a jpeg.png", encode(grey, ImageFormat::Jpeg));
    let embedded = data_uri(&encode(deep, ImageFormat::Png));
    for uri in ["maps/grey.png", "Maps\\Photo.JPG", "maps/really%20a%20jpeg.png", &embedded] {
        let model = textured(BASE_TEXTURE, TEXELS).with("/images/0", json!({ "uri": uri }));
        assert_quarters(&folder.open("model.glb", model.glb()), [COLORS[3]; 4]);
    }
}

#[test]
fn a_missing_or_foreign_image_is_named_and_shown_grey() {
    let folder = Folder::new();
    folder.write("wall.dds", "DDS and so on");
    for (uri, warning) in [("gone.png", "`gone.png` is missing"), ("wall.dds", "`wall.dds` is not PNG, JPEG")]
    {
        let model = textured(BASE_TEXTURE, TEXELS).with("/images/0", json!({ "uri": uri }));
        let scene = folder.open("model.glb", model.glb());
        assert_warns(&scene, warning);
        assert_quarters(&scene, [Vec3::splat(0.6); 4]);
    }
}

#[test]
fn textures_follow_their_transform_and_wrap_mode() {
    let moved = |transform: Value, wrap: u32| {
        let model = textured(BASE_TEXTURE, TEXELS).with("/samplers", json!([{ "wrapS": wrap }]));
        let extension = format!("{BASE_TEXTURE}/extensions/KHR_texture_transform");
        model.with("/textures/0/sampler", 0).with(&extension, transform).open()
    };
    let (repeat, clamp, mirror) = (10497, 33071, 33648);
    for (transform, wrap, order) in [
        (json!({ "offset": [1, 0] }), repeat, [0, 1, 2, 3]),
        (json!({ "offset": [1, 0] }), clamp, [1, 1, 3, 3]),
        (json!({ "offset": [1, 0] }), mirror, [1, 0, 3, 2]),
        (json!({ "scale": [1, 0.4] }), repeat, [0, 1, 0, 1]),
        // A quarter turn takes (u, v) to (v, -u).
        (json!({ "rotation": std::f32::consts::FRAC_PI_2 }), repeat, [2, 0, 3, 1]),
    ] {
        assert_quarters(&moved(transform, wrap), order.map(|quarter| COLORS[quarter]));
    }
}

#[test]
fn a_texture_may_use_the_second_uv_set() {
    let mut model = textured(BASE_TEXTURE, TEXELS).with(&format!("{BASE_TEXTURE}/texCoord"), 1);
    let uvs = model.accessor(&[[0.25_f32, 0.75]; 4], F32, "VEC2");
    assert_quarters(&model.with(&format!("{PRIMITIVE}/attributes/TEXCOORD_1"), uvs).open(), [COLORS[2]; 4]);
}

#[test]
fn each_texture_of_a_material_has_its_own_uv_set_and_transform() {
    let model = textured(BASE_TEXTURE, TEXELS)
        .with_texture("emissiveTexture", TEXELS)
        .with_texture("normalTexture", [[204, 128, 230, 255]; 4])
        .with("/materials/0/emissiveFactor", json!([1000, 1000, 1000]))
        .with("/materials/0/emissiveTexture/texCoord", 2)
        .with("/materials/0/emissiveTexture/extensions/KHR_texture_transform/offset", json!([0.5, 0]))
        .with("/materials/0/normalTexture/extensions/KHR_texture_transform/scale", json!([-1, 1]))
        .with_attribute("TEXCOORD_2", &[[0.25, 0.25]; 4]);
    let folder = Folder::new();
    folder.write("model.glb", model.glb());
    let scene = folder.open("dark.toml", "version = 1\nmodel.path = 'model.glb'");
    assert_quarters(&scene, COLORS);
    assert_near(probe(&scene, QUARTERS[2], Output::Hdr), COLORS[1] * 1000.0);
    assert_near(probe(&scene, QUARTERS[2], Output::Normal), [0.2, 0.5, 0.9]);
    assert_eq!(scene.warnings(), [""; 0]);
    assert_warns(&model.with("/materials/0/normalTexture/texCoord", 1).open(), "more than two UV sets");
}

#[test]
fn a_nearest_sampler_keeps_texels_sharp() {
    let smooth = textured(BASE_TEXTURE, TEXELS);
    let sharp =
        smooth.clone().with("/samplers", json!([{ "magFilter": 9728 }])).with("/textures/0/sampler", 0);
    // A quarter of a texel to the left of where red meets green.
    let seen = |model: Model| probe(&model.open(), [-0.0625, 0.5], Output::Albedo);
    assert_near(seen(smooth), [0.75, 0.25, 0.0]);
    assert_near(seen(sharp), COLORS[0]);
}

#[test]
fn vertex_colours_of_any_type_multiply_the_base_colour() {
    let mut model = Model::square().with(&format!("{PBR}/baseColorFactor"), json!([1, 0.5, 1, 1]));
    // Red on the left and green on the right.
    let ramp = [[1_u8, 0, 0, 1], [0, 1, 0, 1], [0, 1, 0, 1], [1, 0, 0, 1]];
    let bytes = model.accessor(&ramp.map(|color| color.map(|on| on * u8::MAX)), U8, "VEC4");
    let shorts = model.accessor(&ramp.map(|color| color.map(|on| u16::from(on) * u16::MAX)), U16, "VEC4");
    let floats = model.accessor(&ramp.map(|[r, g, b, _]| [r, g, b].map(f32::from)), F32, "VEC3");
    model.json["accessors"][shorts]["normalized"] = true.into();
    for colors in [bytes, shorts, floats] {
        let scene = model.clone().with(&format!("{PRIMITIVE}/attributes/COLOR_0"), colors).open();
        assert_near(probe(&scene, [0.5, 0.2], Output::Albedo), [0.25, 0.375, 0.0]);
    }
}

#[test]
fn vertex_colours_stay_with_their_own_mesh_and_their_alpha_cuts_holes() {
    let folder = Folder::new();
    let fading = [0.0, 1.0, 1.0, 0.0].map(|alpha| [0.0, 0.0, 1.0, alpha]);
    let blue = Model::square().with_attribute("COLOR_0", &fading).with("/materials/0/alphaMode", "MASK");
    folder.write("blue.glb", blue.glb());
    folder.write("white.glb", Model::square().glb());
    let models = "{ path = 'white.glb', position = [-3, 0, 0] }, { path = 'blue.glb' }, \
                  { path = 'white.glb', position = [3, 0, 0] }";
    let scene = folder.open("all.toml", format!("version = 1\nmodel = [{models}]"));
    for (x, color) in [(-3.5, Vec3::ONE), (-0.1, Vec3::ZERO), (0.1, Vec3::Z), (3.5, Vec3::ONE)] {
        assert_near(probe(&scene, [x, 0.0], Output::Albedo), color);
    }
}

#[test]
fn a_camera_sees_through_the_back_of_a_one_sided_surface_but_light_does_not_pass() {
    let folder = Folder::new();
    folder.write("wall.glb", Model::square().glb());
    let scene = |is_double_sided: bool, shading: &str| {
        folder.write("blind.glb", Model::square().with("/materials/0/doubleSided", is_double_sided).glb());
        let models = "{ path = 'wall.glb', scale = 2 }, { path = 'blind.glb', position = [0, 0, 1], rotation = [0, 180, 0] }";
        let sun = "{ type = 'directional', direction = [0, 0, -1], intensity = 3.1416 }";
        folder.open(
            "both.toml",
            format!("version = 1\nshading = '{shading}'\nmodel = [{models}]\nlight = [{sun}]"),
        )
    };
    for (is_double_sided, shading, depth_m) in
        [(true, "pbr", 4.0), (false, "lambert", 4.0), (false, "pbr", 5.0)]
    {
        assert_near(probe(&scene(is_double_sided, shading), [0.5, 0.0], Output::Depth), [depth_m; 3]);
    }
    assert_near(probe(&scene(false, "pbr"), [0.5, 0.0], Output::Direct), Vec3::ZERO);
    assert_near(probe(&scene(false, "pbr"), [1.5, 0.0], Output::Direct), Vec3::ONE);
}

#[test]
fn alpha_cuts_holes_as_its_mode_and_cutoff_say() {
    for (mode, cutoff, solid) in [
        ("OPAQUE", None, [true, true, true, true]),
        ("MASK", None, [true, true, false, false]),
        ("MASK", Some(0.2), [true, true, true, false]),
        ("MASK", Some(0.9), [true, false, false, false]),
        // Depth is that of the first opaque surface.
        ("BLEND", None, [true, false, false, false]),
    ] {
        let model = textured(BASE_TEXTURE, TEXELS).with("/materials/0/alphaMode", mode);
        let scene = model.with("/materials/0/alphaCutoff", cutoff).open();
        assert_eq!(
            QUARTERS.map(|point| probe(&scene, point, Output::Depth).x > 0.0),
            solid,
            "{mode} {cutoff:?}"
        );
        assert_eq!(scene.warnings(), [""; 0]);
    }
}

#[test]
fn emission_is_factor_times_strength_times_texture() {
    let scene = textured("/materials/0/emissiveTexture", TEXELS)
        .with(PBR, json!({ "baseColorFactor": [0, 0, 0, 1] }))
        .with("/materials/0/emissiveFactor", json!([1, 0.5, 0.25]))
        .with("/materials/0/extensions/KHR_materials_emissive_strength/emissiveStrength", 800)
        .open();
    assert_near(probe(&scene, QUARTERS[3], Output::Hdr), [400.0, 200.0, 100.0]);
    assert_eq!(scene.info().glowing_triangles, 2);
}

#[test]
fn a_normal_map_tilts_right_with_red_and_up_with_green_except_under_lambert_shading() {
    // 0.6 and 0.8, stored linearly.
    let (right, up) = ([204, 128, 230, 255], [128, 204, 230, 255]);
    let model = textured("/materials/0/normalTexture", [right, up, right, up]);
    let folder = Folder::new();
    let scene = folder.open("model.glb", model.glb());
    assert_near(probe(&scene, QUARTERS[0], Output::Normal), [0.8, 0.5, 0.9]);
    assert_near(probe(&scene, QUARTERS[1], Output::Normal), [0.5, 0.8, 0.9]);
    let lambert = folder.open("lambert.toml", "version = 1\nshading = 'lambert'\nmodel.path = 'model.glb'");
    assert_near(probe(&lambert, QUARTERS[0], Output::Normal), [0.5, 0.5, 1.0]);
    assert_eq!(lambert.info().textures, 0);
}

#[test]
fn green_is_roughness_and_blue_is_metalness() {
    let texels = [[0, 255, 0, 255], [0, 51, 0, 255], [0, 255, 255, 255], [0, 51, 153, 255]];
    let mapped = textured(&format!("{PBR}/metallicRoughnessTexture"), texels);
    let mapped = mapped.with(&format!("{PBR}/metallicFactor"), 1).open();
    for (point, [_, roughness, metallic, _]) in QUARTERS.into_iter().zip(texels) {
        let [roughness, metallic] = [roughness, metallic].map(|code| f32::from(code) / 255.0);
        let plain =
            Model::square().with(PBR, json!({ "roughnessFactor": roughness, "metallicFactor": metallic }));
        assert_near(probe(&mapped, point, Output::Specular), probe(&plain.open(), point, Output::Specular));
    }
    let [plastic, metal] = [0, 2].map(|quarter| probe(&mapped, QUARTERS[quarter], Output::Specular).x);
    assert!(metal > 5.0 * plastic, "{metal} and {plastic}");
}

#[test]
fn models_in_one_scene_keep_their_own_textures_and_share_equal_ones() {
    let folder = Folder::new();
    folder.write("white.glb", textured(BASE_TEXTURE, [[255; 4]; 4]).glb());
    folder.write("colours.glb", textured(BASE_TEXTURE, TEXELS).glb());
    let models = "{ path = 'white.glb', position = [3, 0, 0] }, { path = 'colours.glb' }, \
                  { path = 'white.glb', position = [6, 0, 0] }";
    let scene = folder.open("all.toml", format!("version = 1\nmodel = [{models}]"));
    assert_quarters(&scene, COLORS);
    assert_near(probe(&scene, [6.5, 0.0], Output::Albedo), Vec3::ONE);
    assert_eq!(scene.info().textures, 2);
}
