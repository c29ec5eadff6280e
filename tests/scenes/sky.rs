//! Sky maps, against the light that their radiance gives in closed form.

use std::f32::consts::PI;

use conelight::glam::{UVec2, Vec3, vec3};
use conelight::{Output, Scene, View, reference};
use image::{Rgb, Rgb32FImage};

use crate::model::Model;
use crate::panorama::{SUN, SUN_LUX, hazy, sunny, write};
use crate::{Folder, assert_near};

/// A white square at the origin that faces +Z, under the sky with these keys.
fn under(folder: &Folder, sky: &str) -> Scene {
    folder.write("square.glb", Model::square().glb());
    let text = format!("version = 1\nshading = 'lambert'\n[[model]]\npath = 'square.glb'\n[sky]\n{sky}");
    folder.open("scene.toml", text)
}

fn on_square(scene: &Scene, output: Output) -> Vec3 {
    let view = View::looking_at(Vec3::Z, Vec3::ZERO, 10.0);
    reference(scene, &view, UVec2::ONE, output, 16_384, &|_| {}).unwrap().at(0, 0)
}

fn seen(scene: &Scene, direction: Vec3) -> Vec3 {
    let eye = Vec3::splat(100.0);
    let view = View::looking_at(eye, eye + direction, 10.0);
    reference(scene, &view, UVec2::ONE, Output::Hdr, 1, &|_| {}).unwrap().at(0, 0)
}

#[test]
fn a_map_lights_by_its_gradient_turned_and_scaled() {
    let folder = Folder::new();
    write(&folder.0.path().join("sky.exr"), 256, hazy);
    let scene = under(&folder, "map = 'sky.exr'");
    assert_eq!(scene.info().lights, 0);
    assert_near(seen(&scene, vec3(0.6, 0.48, -0.64)), hazy(vec3(0.6, 0.48, -0.64)));
    // Irradiance keeps two thirds of a linear gradient.
    assert_near(on_square(&scene, Output::Gi), hazy(Vec3::Z * 2.0 / 3.0));
    let turned = under(&folder, "map = 'sky.exr'\nrotation = -90\ncolor = [10, 20, 30]");
    assert_near(on_square(&turned, Output::Gi), hazy(Vec3::X * 2.0 / 3.0) * vec3(10.0, 20.0, 30.0));
}

#[test]
fn a_sun_becomes_a_light_that_is_counted_once_and_still_seen() {
    let folder = Folder::new();
    for (file, width) in [("sky.exr", 1024), ("sky.hdr", 1024), ("large.exr", 4400)] {
        write(&folder.0.path().join(file), width, sunny);
        let scene = under(&folder, &format!("map = '{file}'"));
        assert_eq!(scene.info().lights, 1);
        let off = |actual: Vec3, expected: Vec3| (actual / expected - 1.0).abs().max_element();
        assert!(off(on_square(&scene, Output::Direct), SUN_LUX * SUN.z / PI) < 0.02, "{file}");
        assert!(off(on_square(&scene, Output::Gi), hazy(Vec3::Z * 2.0 / 3.0)) < 0.02, "{file}");
        assert!(off(seen(&scene, SUN), sunny(SUN)) < 0.05, "{file}");
    }
}

#[test]
fn six_faces_join_up_unmirrored_with_the_front_at_minus_z() {
    let folder = Folder::new();
    let faces: [fn(f32, f32) -> Vec3; 6] = [
        |right, up| vec3(1.0, up, right),
        |right, up| vec3(-1.0, up, -right),
        |right, up| vec3(right, 1.0, up),
        |right, up| vec3(right, -1.0, -up),
        |right, up| vec3(right, up, -1.0),
        |right, up| vec3(-right, up, 1.0),
    ];
    for (index, face) in faces.into_iter().enumerate() {
        let place = |texel: u32| (texel as f32 + 0.5) / 64.0 - 1.0;
        let texel = |x, y| Rgb(hazy(face(place(x), -place(y)).normalize()).to_array());
        Rgb32FImage::from_fn(128, 128, texel).save(folder.0.path().join(format!("{index}.exr"))).unwrap();
    }
    let scene = under(&folder, "map = ['0.exr', '1.exr', '2.exr', '3.exr', '4.exr', '5.exr']");
    for direction in faces.map(|face| face(0.5, 0.3).normalize()) {
        assert_near(seen(&scene, direction), hazy(direction));
    }
}

#[test]
fn a_bad_map_is_refused_with_its_name() {
    let folder = Folder::new();
    write(&folder.0.path().join("sky.hdr"), 64, hazy);
    folder.write("cut.hdr", &std::fs::read(folder.0.path().join("sky.hdr")).unwrap()[..300]);
    folder.write("bomb.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 30000 +X 60000\n");
    folder.write("text.hdr", "no picture");
    Rgb32FImage::new(8, 8).save(folder.0.path().join("square.exr")).unwrap();
    for (map, cause) in [
        ("'none.hdr'", "none.hdr: there is no such file"),
        ("'cut.hdr'", "cut.hdr: it is damaged"),
        ("'bomb.hdr'", "bomb.hdr: it is 60000x30000"),
        ("'text.hdr'", "text.hdr: it is not HDR"),
        ("'square.exr'", "twice as wide"),
        ("['square.exr', 'square.exr']", "one file, or six"),
        ("'sky.hdr'\ncolor = [1e12, 1, 1]", "brighter than"),
    ] {
        folder.assert_refused("scene.toml", format!("version = 1\n[sky]\nmap = {map}"), cause);
    }
}

#[test]
fn values_that_are_no_radiance_count_as_black() {
    let folder = Folder::new();
    write(&folder.0.path().join("sky.exr"), 512, |towards| {
        if towards.z > 0.0 { vec3(f32::NAN, -1.0, 3.0) } else { Vec3::ZERO }
    });
    assert_near(on_square(&under(&folder, "map = 'sky.exr'"), Output::Gi), [0.0, 0.0, 3.0]);
}

#[test]
fn a_sun_beside_that_of_a_map_is_noticed() {
    let folder = Folder::new();
    let sun = "[[light]]\ntype = 'directional'\ndirection = [0, -1, 0]\nintensity = 1";
    for (radiance, warnings) in [(sunny as fn(Vec3) -> Vec3, 1), (hazy, 0)] {
        write(&folder.0.path().join("sky.exr"), 1024, radiance);
        assert_eq!(under(&folder, "map = 'sky.exr'").warnings(), [""; 0]);
        assert_eq!(under(&folder, &format!("map = 'sky.exr'\n{sun}")).warnings().len(), warnings);
    }
}
