//! MTL materials and their textures.

use conelight::glam::{Vec3, vec3};
use conelight::{Output, Scene};
use image::ImageFormat;
use serde_json::json;

use crate::model::{Model, encode, quarters};
use crate::obj::{SQUARE, normal_at};
use crate::{Folder, assert_near, assert_warns, probe};

/// The middle of each of the square's quarters, in the order of [`quarters`].
const QUARTERS: [[f32; 2]; 4] = [[-0.5, 0.5], [0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]];
/// 188 is half as bright as 255 in sRGB.
const TEXELS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [188, 188, 188, 255]];
const COLORS: [Vec3; 4] = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::splat(0.5)];
const SKY: &str = "sky.color = [1, 1, 1]";
/// Off to the side of the view, so that its highlight tells one roughness from another.
const SUN: &str = "light = { type = 'directional', direction = [0.3, 0, -1], intensity = 10 }";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("square.obj", SQUARE);
    folder.write("colors.png", quarters(TEXELS));
    folder
}

fn lit(folder: &Folder, model: &str, light: &str) -> Scene {
    folder.open("scene.toml", format!("version = 1\nmodel.path = '{model}'\n{light}"))
}

/// The square with these keys, in this light.
fn painted(folder: &Folder, keys: &str, light: &str) -> Scene {
    folder.write("square.mtl", format!("newmtl paint\n{keys}\n"));
    lit(folder, "square.obj", light)
}

#[track_caller]
fn assert_quarters(scene: &Scene, output: Output, expected: [Vec3; 4]) {
    for (point, expected) in QUARTERS.into_iter().zip(expected) {
        assert_near(probe(scene, point, output), expected);
    }
}

/// What a glTF material reflects of [`SUN`].
fn as_gltf(folder: &Folder, [red, green, blue]: [f32; 3], roughness: f32, metallic: f32) -> Vec3 {
    let factors = json!({ "baseColorFactor": [red, green, blue, 1], "roughnessFactor": roughness, "metallicFactor": metallic });
    folder.write("twin.glb", Model::square().with("/materials/0/pbrMetallicRoughness", factors).glb());
    probe(&lit(folder, "twin.glb", SUN), [0.0; 2], Output::Hdr)
}

#[test]
fn kd_multiplies_an_upright_srgb_texture_and_ke_glows_in_candela_per_square_metre() {
    let folder = folder();
    let scene = painted(&folder, "Kd 0.5 1 0.25\nmap_Kd colors.png\nKe 20 10 40\nmap_Ke colors.png", "");
    assert_quarters(&scene, Output::Albedo, COLORS.map(|color| color * vec3(0.5, 1.0, 0.25)));
    assert_quarters(&scene, Output::Hdr, COLORS.map(|color| color * vec3(20.0, 10.0, 40.0)));
    let scene = painted(&folder, "Kd 0 0 0\nmap_Kd colors.png\nKe 0 0 0\nmap_Ke colors.png", "");
    assert_quarters(&scene, Output::Albedo, COLORS);
    assert_quarters(&scene, Output::Hdr, COLORS);
    assert_quarters(&painted(&folder, "Ke xyz 9.505 10 10.89", ""), Output::Hdr, [Vec3::splat(10.0); 4]);
}

#[test]
fn texture_options_move_scale_and_clamp_it() {
    let folder = folder();
    for (map, order) in [
        ("-o 0.5 colors.png", [1, 0, 3, 2]),
        ("-o 0 0.5 0 colors.png", [2, 3, 0, 1]),
        ("colors.png -s 0.4 0.4 1", [2; 4]),
        ("-clamp on -o 0.5 0 colors.png", [1, 1, 3, 3]),
        ("-blendu on -blendv off -mm 0 1 -t 0 0 0 -texres 512 -CLAMP off -s -1 1 colors.png", [1, 0, 3, 2]),
    ] {
        let scene = painted(&folder, &format!("map_Kd {map}"), SKY);
        assert_quarters(&scene, Output::Albedo, order.map(|quarter| COLORS[quarter]));
        assert_eq!(scene.warnings(), [""; 0]);
    }
    let scene = painted(&folder, "map_Kd colors.png\nmap_Ke -o 0.5 colors.png", "");
    assert_quarters(&scene, Output::Albedo, COLORS);
    assert_quarters(&scene, Output::Hdr, [1, 0, 3, 2].map(|quarter| COLORS[quarter]));
    assert_warns(
        &painted(&folder, "map_Kd colors.png\nmap_d -s 2 2 colors.png", SKY),
        "`map_d` takes the `-s`",
    );
}

#[test]
fn an_image_is_found_however_it_is_named_and_in_any_format() {
    let (folder, image) = (folder(), image::load_from_memory(&quarters(TEXELS)).unwrap());
    folder.write("Textures/old wall - 2.tga", encode(image.clone(), ImageFormat::Tga));
    folder.write("Textures/壁.bmp", encode(image.clone(), ImageFormat::Bmp));
    folder.write("really webp.png", encode(image, ImageFormat::WebP));
    for name in [
        r"textures\Old Wall - 2.TGA",
        "\"Textures/old%20wall%20-%202.tga\"",
        r"C:\Documents and Settings\me\壁.bmp",
        "../elsewhere/really webp.png",
    ] {
        assert_quarters(&painted(&folder, &format!("map_Kd {name}"), SKY), Output::Albedo, COLORS);
    }
}

#[test]
fn what_is_missing_is_named_and_shown_grey() {
    let folder = folder();
    folder.write("wall.dds", "DDS and so on");
    let assert_grey = |scene: Scene, warning| {
        assert_warns(&scene, warning);
        assert_quarters(&scene, Output::Albedo, [Vec3::splat(0.6); 4]);
    };
    assert_grey(lit(&folder, "square.obj", SKY), "library `square.mtl` is missing");
    assert_grey(
        painted(&folder, "map_Kd gone.png\nmap_d gone.png\nbump gone.png", SKY),
        "`gone.png` is missing",
    );
    assert_grey(painted(&folder, "map_Kd wall.dds", SKY), "`wall.dds` is not PNG");
    assert_grey(painted(&folder, "Ps 1\ndisp colors.png", SKY), "ignored: `ps`, `disp`");
    folder.write("square.mtl", "newmtl varnish\n");
    assert_grey(lit(&folder, "square.obj", SKY), "no MTL file defines `paint`");
}

#[test]
fn d_and_tr_let_the_sky_through() {
    let folder = folder();
    for (keys, share) in
        [("d 0.25", 0.75), ("Tr 0.75", 0.75), ("d 1\nTr 0.5", 0.0), ("Tr 1", 0.0), ("d 0", 1.0)]
    {
        let scene = painted(&folder, &format!("Kd 0\n{keys}"), &format!("shading = 'lambert'\n{SKY}"));
        let seen = probe(&scene, [0.0; 2], Output::Hdr).x;
        assert!((seen - share).abs() < 0.07, "{keys}: {seen}");
    }
    let glass = painted(&folder, "Kd 0\nKs 1\nNs 1000\nTf 1 0.5 0\nillum 7", SKY);
    let seen = probe(&glass, [0.0; 2], Output::Hdr);
    assert!(seen.abs_diff_eq(vec3(1.0, 0.5, 0.0), 0.1), "{seen}");
}

#[test]
fn map_d_or_the_alpha_of_map_kd_cuts_holes() {
    let folder = folder();
    let [solid, hole] = [255, 0];
    folder.write("grey.png", quarters([solid, hole, hole, solid].map(|value| [value, value, value, 255])));
    folder.write("alpha.png", quarters([solid, hole, hole, solid].map(|alpha| [255, 0, 0, alpha])));
    for (keys, is_solid) in [
        ("map_d grey.png", [true, false, false, true]),
        ("map_Kd colors.png\nmap_d alpha.png", [true, false, false, true]),
        ("map_Kd alpha.png", [true, false, false, true]),
        ("map_d -imfchan g colors.png", [false, true, false, true]),
    ] {
        let scene = painted(&folder, keys, SKY);
        let seen = QUARTERS.map(|point| probe(&scene, point, Output::Depth).x > 0.0);
        assert_eq!(seen[..3], is_solid[..3], "{keys}");
    }
    let scene = painted(&folder, "map_Kd colors.png\nmap_d grey.png", SKY);
    assert_near(probe(&scene, QUARTERS[3], Output::Albedo), COLORS[3]);
}

#[test]
fn the_pbr_keys_and_phong_highlights_reflect_as_their_gltf_twins_do() {
    let folder = folder();
    folder.write("rough.png", quarters([[102, 102, 102, 255]; 4]));
    folder.write("packed.png", quarters([[0, 153, 255, 255]; 4]));
    let gold = [1.0, 0.7, 0.3];
    for (keys, roughness, metallic) in [
        ("Kd 1 0.7 0.3\nPr 0.3\nPm 1", 0.3, 1.0),
        ("Kd 1 0.7 0.3\nKs 1\nNs 900\nPr 0.5\nPm 0.5", 0.5, 0.5),
        ("Kd 1 0.7 0.3\nPm 1\nPr 0\nmap_Pr rough.png", 0.4, 1.0),
        ("Kd 1 0.7 0.3\nmap_Pr -imfchan g packed.png\nmap_Pm -imfchan b packed.png", 0.6, 1.0),
        ("Kd 1 0.7 0.3\nKs 0.5\nNs 30", 0.5, 0.0),
        ("Kd 0.01\nKs 1 0.7 0.3\nNs 30\nillum 5", 0.5, 1.0),
    ] {
        let seen = probe(&painted(&folder, keys, SUN), [0.0; 2], Output::Hdr);
        assert_near(seen, as_gltf(&folder, gold, roughness, metallic));
    }
    let exported = "# Blender 4.2.0 MTL File: 'a.blend'\nnewmtl paint\nNs 360\nKa 0.8 0.8 0.8\nKd 1 0.7 0.3\nKs 0.5\nillum 3\n";
    folder.write("square.mtl", exported);
    assert_near(
        probe(&lit(&folder, "square.obj", SUN), [0.0; 2], Output::Hdr),
        as_gltf(&folder, gold, 0.4, 0.8),
    );
}

#[test]
fn norm_takes_normals_and_bump_takes_normals_or_heights() {
    let folder = folder();
    let [up, level] = [[128, 204, 230, 255], [128, 128, 255, 255]];
    folder.write("normals.png", quarters([up, level, level, level]));
    for (keys, tilt) in [
        ("norm normals.png", 0.6),
        ("map_Bump normals.png", 0.6),
        ("norm -bm 0.5 normals.png", 0.3),
        ("map_Bump -bm 0.5 normals.png", 0.3),
    ] {
        let normal = normal_at(&painted(&folder, keys, SKY), QUARTERS[0]);
        assert!(normal.abs_diff_eq(vec3(0.0, tilt, 0.8).normalize(), 0.01), "{keys}: {normal}");
    }
    // Across the image, rightwards or upwards, it rises by half of the range of heights.
    let ramp = image::GrayImage::from_fn(64, 64, |x, y| [(2 * x + 2 * (63 - y)) as u8].into());
    folder.write("heights.png", encode(ramp, ImageFormat::Png));
    let normal = normal_at(&painted(&folder, "bump heights.png -bm 256", SKY), [0.0; 2]);
    assert!(normal.abs_diff_eq(vec3(-0.5, -0.5, 1.0).normalize(), 0.02), "{normal}");
}

#[test]
fn ks_switches_the_highlight_and_ni_and_map_ks_scale_it() {
    let folder = folder();
    let shine =
        |keys: &str| probe(&painted(&folder, &format!("Kd 0\nNs 30\n{keys}"), SUN), QUARTERS[0], Output::Hdr);
    let usual = shine("Ks 0.5");
    assert!(usual.min_element() > 0.01, "{usual}");
    for (keys, share) in [
        ("Ks 0", Vec3::ZERO),
        ("Ks 0.5\nillum 1", Vec3::ZERO),
        ("Ks 0\nPr 0.5", Vec3::ONE),
        ("Ks 0.5\nNi 1", Vec3::ONE),
        // At this roughness, further bounces between facets add 2% more.
        ("Ks 0.5\nNi 3", Vec3::splat(0.25 / 0.04 * 1.02)),
        ("Ks 0\nmap_Ks colors.png", Vec3::X),
    ] {
        assert_near(shine(keys), usual * share);
    }
}

#[test]
fn vertex_colours_tint_whatever_has_no_texture() {
    let folder = folder();
    for color in ["1 0.737 0", "255 188 0"] {
        let model = SQUARE.replace("0.0\n", &format!("0.0 {color}\n"));
        let scan = folder.open("scan.obj", model.replace("usemtl paint", ""));
        assert_near(probe(&scan, [0.0; 2], Output::Albedo), [1.0, 0.5, 0.0]);
        folder.write("square.obj", model);
        assert_near(probe(&painted(&folder, "Kd 0.5", SKY), [0.0; 2], Output::Albedo), [0.5, 0.25, 0.0]);
        assert_quarters(&painted(&folder, "map_Kd colors.png", SKY), Output::Albedo, COLORS);
    }
}
