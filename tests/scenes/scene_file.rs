//! What each key of a scene file does, and the ways people write one.

use std::f32::consts::PI;

use conelight::glam::Vec3;
use conelight::{Output, Scene};

use crate::model::Model;
use crate::{Folder, assert_bounds, assert_near, assert_warns, probe};

pub const STUDIO: &str = r#"version = 1
shading = "lambert"

[[model]]
path = "models/wall.glb"
scale = 2.0

[sky]
color = [10, 20, 40]

[[light]]
type = "spot"
position = [0, 0, 2]
direction = [0, 0, -7]
intensity = 400
color = [1, 0.5, 0.25]
inner_angle = 20
outer_angle = 30

[[camera]]
name = "front"
position = [0, 1, 4]
target = [0, 1, 0]
fov = 50

[[path]]
name = "pass"
fov = 70
keys = [
  { time = 0, position = [0, 0, 3], target = [0, 0, 0] },
  { time = 2, position = [4, 0, 3], target = [9, 0, 3] },
]
"#;

pub fn folder_with_wall() -> Folder {
    let folder = Folder::new();
    folder.write("models/wall.glb", Model::square().glb());
    folder
}

/// The wall, followed by `rest`.
fn wall_and(rest: &str) -> Scene {
    folder_with_wall().open("scene.toml", format!("version = 1\n[[model]]\npath = 'models/wall.glb'\n{rest}"))
}

#[track_caller]
fn assert_is_studio(scene: &Scene) {
    assert_bounds(scene, [-2.0, -2.0, 0.0], [2.0, 2.0, 0.0]);
    assert_eq!(scene.info().cameras, ["front", "pass"]);
    assert_eq!(scene.warnings(), [""; 0]);
    let sky = Vec3::new(10.0, 20.0, 40.0);
    assert_near(probe(scene, [0.0, 0.0], Output::Hdr), Vec3::new(100.0, 50.0, 25.0) / PI + sky);
    assert_near(probe(scene, [1.2, 0.0], Output::Hdr), sky);
}

#[test]
fn a_scene_file_places_its_model_light_sky_and_cameras() {
    let scene = folder_with_wall().open("studio.toml", STUDIO);
    assert_is_studio(&scene);
    assert_near(probe(&scene, [0.5, 0.0], Output::Specular), Vec3::ZERO);
    let front = scene.camera(None).unwrap().at(5.0);
    assert_eq!((front.position, front.fov_deg), (Vec3::new(0.0, 1.0, 4.0), 50.0));
    assert_near(front.rotation * Vec3::NEG_Z, Vec3::NEG_Z);

    let pass = scene.camera(Some("pass")).unwrap();
    assert_eq!((pass.duration_s(), pass.at(1.0).fov_deg), (2.0, 70.0));
    assert_near(pass.at(0.5).position, [1.0, 0.0, 3.0]);
    assert_near(pass.at(60.0).rotation * Vec3::NEG_Z, Vec3::X);
    assert_eq!(scene.info().paths, ["pass"]);
}

#[test]
fn names_in_windows_1252_keep_their_letters() {
    let folder = folder_with_wall();
    for name in ["Küche", "façade", "naïve", "Ø 20", "mañana", "coração", "kjøkken", "m²", "£5", "Þór"]
    {
        std::fs::copy(folder.0.path().join("models/wall.glb"), folder.0.path().join(format!("{name}.glb")))
            .unwrap();
        let text = STUDIO.replace("models/wall", name).replace("front", name);
        let scene = folder.open("scene.toml", Vec::from_iter(text.chars().map(|letter| letter as u8)));
        assert_eq!(scene.info().cameras[0], name);
    }
    let [before, after] = <[&str; 2]>::from(STUDIO.split_once("front").unwrap()).map(str::as_bytes);
    let scene = folder.open("scene.toml", [before, b"Tom\x92s caf\xe9 \x96 5 \x80", after].concat());
    assert_eq!(scene.info().cameras[0], "Tom’s café – 5 €");
}

#[test]
fn it_reads_the_same_however_it_was_saved_or_typed() {
    let folder = folder_with_wall();
    let absolute = folder.0.path().join("models/wall.glb").display().to_string();
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let with_bom = format!("\u{feff}{STUDIO}");
    let saved: [Vec<u8>; 3] = [
        [b"# gr\xf6\xdfer\n", STUDIO.as_bytes()].concat(),
        utf16(&with_bom, u16::to_le_bytes),
        utf16(&with_bom, u16::to_be_bytes),
    ];
    let typed = [
        with_bom,
        STUDIO.replace('\n', "\r\n"),
        STUDIO.replace('\n', " \t# größer\n\n\t"),
        STUDIO.trim_end().replace(" = ", "=").replace('"', "'"),
        STUDIO.replace("version = 1", "Version = 1.0").replace("spot", "Spot").replace("[sky]", "[SKY]"),
        STUDIO.replace("[[light]]", "[light]").replace("[[model]]", "[model]"),
        STUDIO.replace("400", "4e2").replace("[10, 20, 40]", "[1_0, +20.0, 40,]"),
        STUDIO.replace("\"models/wall.glb\"", r"'.\Models\WALL.glb'"),
        STUDIO.replace("\"models/wall.glb\"", &format!("'{absolute}'")),
        STUDIO.replace("models/wall.glb", r"models\wall.glb "),
        STUDIO.replace("models/wall.glb", r"models\\wall.glb"),
        STUDIO.replace("models/wall.glb", r"C:\Users\nina\level\models\wall.glb"),
        STUDIO.replace("models/wall.glb", "file:///C:/My%20Level/models/wall.glb"),
    ];
    for bytes in saved.into_iter().chain(typed.map(String::into_bytes)) {
        assert_is_studio(&folder.open("My Studio.TOML", bytes));
    }
}

#[test]
fn names_in_any_script_are_found_however_they_are_typed() {
    let folder = Folder::new();
    folder.write("Модели/壁 Ä%.glb", Model::square().glb());
    folder.write("Küche.glb", Model::square().glb());
    let escaped = ["Модели/%E5%A3%81%20%C3%84%25.glb", "K%FCche.glb"];
    for name in ["Модели/壁 Ä%.glb", "модели/壁 ä%.GLB"].into_iter().chain(escaped) {
        assert_is_studio(&folder.open("Σκηνή 1.toml", STUDIO.replace("models/wall.glb", name)));
    }
    for typed in ["σκηνή 1.TOML", "Модели\\..\\Σκηνή%201.toml"] {
        assert_is_studio(&Scene::open(folder.0.path().join(typed)).unwrap());
    }
}

#[test]
fn a_model_is_scaled_then_turned_about_x_y_and_z_then_moved() {
    let scene = wall_and("scale = [3, 1, 1]\nrotation = [90, 90, 0]\nposition = [10, 20, 30]");
    assert_bounds(&scene, [9.0, 20.0, 27.0], [11.0, 20.0, 33.0]);
}

#[test]
fn point_and_directional_lights_are_in_candela_and_lux() {
    let lux = |light| {
        probe(&wall_and(&format!("[[light]]\nintensity = 400\n{light}")), [0.0; 2], Output::Direct) * PI
    };
    assert_near(lux("type = 'point'\nposition = [0, 0, 4]"), [25.0; 3]);
    assert_near(lux("type = 'point'\nposition = [0, 0, 4]\nrange = 3"), Vec3::ZERO);
    assert_near(lux("type = 'directional'\ndirection = [0, -4, -3]"), [240.0; 3]);
}

#[test]
fn a_scene_file_has_only_the_light_that_it_names() {
    let scene = wall_and("");
    assert_eq!((scene.info().lights, scene.info().sky), (0, [0.0; 3]));
    assert_warns(&scene, "no light");
}

#[test]
fn a_scene_far_from_the_origin_is_lit_as_it_is_there() {
    let lamp = "[[light]]\ntype = 'point'\nposition = [10000, 0, 0.5]\nintensity = 25";
    let scene = wall_and(&format!("position = [10000, 0, 0]\n{lamp}"));
    assert_bounds(&scene, [9999.0, -1.0, 0.0], [10001.0, 1.0, 0.0]);
    assert_near(probe(&scene, [10000.0, 0.0], Output::Direct) * PI, [100.0; 3]);
}

#[test]
fn a_built_in_scene_can_be_a_model() {
    let scene = wall_and("[[model]]\npath = 'cornell'");
    let cornell = Scene::open("cornell").unwrap().info();
    assert_eq!((scene.info().triangles, scene.info().cameras), (cornell.triangles + 2, cornell.cameras));
}

#[test]
fn an_accent_is_found_whether_it_is_one_character_or_two() {
    for (stored, named) in [("cafe\u{301}.glb", "caf\u{e9}.glb"), ("caf\u{e9}.glb", "CAFE\u{301}.glb")] {
        let folder = Folder::new();
        folder.write(stored, Model::square().glb());
        let scene = folder.open("scene.toml", format!("version = 1\n[[model]]\npath = '{named}'"));
        assert_eq!(scene.info().triangles, 2);
    }
}
