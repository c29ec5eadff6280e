//! Seeded damage to sound files. Each result opens with finite bounds, or is refused as bad input by name.

use conelight::glam::Vec2;
use conelight::{Error, Output, Scene};
use serde_json::{Value, json};

use crate::compressed::{draco_square, meshopt_square};
use crate::images::{ktx2, quarters_as, showing};
use crate::model::{Model, quarters};
use crate::scene_file::{STUDIO, folder_with_wall};
use crate::{Folder, assert_near, probe};

const ROUNDS: u32 = 400;

struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % count
    }
}

/// Fails unless some of the files open and some are refused, since all one way would test little.
fn assert_all_handled(folder: &Folder, name: &str, mut mangle: impl FnMut(&mut Dice) -> Vec<u8>) {
    let (mut dice, mut opened) = (Dice(1), 0);
    for _ in 0..ROUNDS {
        let bytes = mangle(&mut dice);
        match Scene::open(folder.write(name, &bytes)).map(|scene| scene.frozen_at(0.7).info().bounds) {
            Ok(bounds) if bounds.min.iter().chain(&bounds.max).all(|side| side.is_finite()) => opened += 1,
            Err(Error::Input(message)) if message.contains(name) => {}
            other => panic!("{other:?} from {}", String::from_utf8_lossy(&bytes)),
        }
    }
    assert!((ROUNDS / 20..ROUNDS * 19 / 20).contains(&opened), "{opened} opened");
}

fn moving_square() -> Model {
    Model::square().animated(
        "turn",
        (0, "rotation"),
        "LINEAR",
        &[0.0, 1.0],
        &[0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0],
    )
}

fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
    match value {
        Value::Object(entries) => {
            entries.iter().for_each(|(key, value)| pointers(value, format!("{path}/{key}"), all))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| pointers(item, format!("{path}/{at}"), all))
        }
        _ => {}
    }
    all.push(path);
}

#[test]
fn any_value_anywhere_in_a_model_is_handled() {
    let odd = json!([
        0,
        1,
        2,
        3,
        -1,
        0.5,
        5121,
        5125,
        4_294_967_295_u32,
        u64::MAX,
        1e300,
        "",
        "VEC4",
        [],
        {},
        null
    ]);
    let (sound, mut places) = (moving_square(), Vec::new());
    pointers(&sound.json, String::new(), &mut places);
    assert_all_handled(&Folder::new(), "model.glb", |dice| {
        let mut model = sound.clone();
        *model.json.pointer_mut(&places[dice.below(places.len())]).unwrap() = odd[dice.below(16)].clone();
        model.glb()
    });
}

#[test]
fn any_damaged_bytes_in_a_model_are_handled() {
    let sound = moving_square().glb();
    assert_all_handled(&Folder::new(), "model.glb", |dice| {
        let mut bytes = sound.clone();
        // Half of the damage goes to the numbers at the end.
        let reach = [bytes.len(), 130][dice.below(2)];
        let at = bytes.len() - 1 - dice.below(reach);
        bytes[at] = [0, 0x7f, 0xff, dice.below(256) as u8][dice.below(4)];
        bytes
    });
}

#[test]
fn any_word_anywhere_in_an_obj_or_its_library_is_handled() {
    const OBJ: &str = "mtllib a.mtl\no hall\nv -1 -1 0 1 0 0\nv 1 -1 0\nv 0 0 1\nv 1 1 0\nv -1 1 0\nvt 0 1\nvn 0 0 1\n\
                       g wall\ns 1\nusemtl oak\nf 1/1 2/1 3/1 4/1 5/1\ns off\nf -1//1 -2//1 -3//1\n";
    const MTL: &str = "newmtl oak\nKd 1 0.5 0\nKs 1\nNs 10\nKe 1 1 1\nd 0.5\nillum 2\nPr 0.5\nPm 0\n\
                       map_Kd -s 2 2 1 -o 0 0 -clamp on a.png\nmap_d -imfchan r a.png\nbump a.png -bm 2\n";
    let odd = "0 -1 -9223372036854775808 4294967296 1e-320 1e9 1e39 nan -inf 1/ // é \\ # -s f \n \0";
    let mangle = |text: &str, dice: &mut Dice| {
        let odd = Vec::from_iter(odd.split(' '));
        let mut words = Vec::from_iter(text.split_inclusive([' ', '\n', '/']).map(String::from));
        let at = dice.below(words.len());
        words[at] = format!("{}{}", odd[dice.below(odd.len())], words[at].chars().last().unwrap());
        words.concat()
    };
    let folder = Folder::new();
    folder.write("a.png", quarters([[0; 4], [90; 4], [170; 4], [255; 4]]));
    folder.write("a.mtl", MTL);
    assert_all_handled(&folder, "a.obj", |dice| mangle(OBJ, dice).into());
    assert_all_handled(&folder, "a.obj", |dice| {
        folder.write("a.mtl", mangle(MTL, dice));
        OBJ.into()
    });
}

#[test]
fn any_number_anywhere_in_an_fbx_is_handled() {
    let odd = ["0", "1", "3", "-1", "-9", "4294967295", "1e-320", "1e39", "nan", "", "}"];
    let sound = crate::fbx::bending().map(|file| file.text());
    assert_all_handled(&Folder::new(), "a.fbx", |dice| {
        let mut text = sound[dice.below(2)].clone();
        let digits = Vec::from_iter(text.match_indices(char::is_numeric).map(|(at, _)| at));
        let at = digits[dice.below(digits.len())];
        text.replace_range(at..=at, odd[dice.below(odd.len())]);
        text.into()
    });
}

#[test]
fn any_star_shaped_polygon_is_covered_exactly() {
    let (folder, mut dice) = (Folder::new(), Dice(2));
    for _ in 0..20 {
        let count = 5 + dice.below(20);
        let corner = |at: usize| {
            Vec2::from_angle(std::f32::consts::TAU * at as f32 / count as f32) * (1 + dice.below(9)) as f32
        };
        let corners = Vec::from_iter((0..count).map(corner));
        let vertices = corners.iter().map(|corner| format!("v {} {} 0\n", corner.x, corner.y));
        let face = String::from_iter((1..=count).map(|index| format!(" {index}")));
        let scene = folder.open("star.obj", format!("{}f{face}\n", String::from_iter(vertices)));
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let [inside, outside] = [0.95, 1.05].map(|share| (from.lerp(to, 0.4) * share).to_array());
            assert_near(probe(&scene, inside, Output::Depth), [5.0; 3]);
            assert_near(probe(&scene, outside, Output::Depth), [0.0; 3]);
        }
        assert!(scene.info().triangles <= count - 2);
    }
}

#[test]
fn any_damage_to_packed_geometry_or_an_image_is_handled() {
    let images = [
        ktx2(false),
        ktx2(true),
        quarters_as(image::ImageFormat::WebP),
        quarters_as(image::ImageFormat::Jpeg),
    ];
    let plain_bytes = Model::square().buffer.len();
    for sound in [draco_square(), meshopt_square()].into_iter().chain(images.map(|image| showing(&image))) {
        assert_all_handled(&Folder::new(), "packed.glb", |dice| {
            let mut model = sound.clone();
            let at = plain_bytes + dice.below(model.buffer.len() - plain_bytes);
            model.buffer[at] = [0, 0x7f, 0xff, dice.below(256) as u8][dice.below(4)];
            model.glb()
        });
    }
}

#[test]
fn any_word_anywhere_in_a_scene_file_is_handled() {
    assert_any_word_is_handled(&folder_with_wall(), STUDIO);
}

#[test]
fn any_word_anywhere_in_decals_particles_and_crowds_is_handled() {
    const DRESSED: &str = r#"version = 1
decal = { position = [0, 0, 0], direction = [0, 0, -1], size = [2, 1], roughness = 0.2, feather = 0.1, start = 0.2, life = 3 }
emitter = { position = [0, 1, 0], rate = 9, life = [1, 2], speed = 2, drag = 0.5, growth = [1, 2], trail = 0.1, segments = 2 }
effect = { position = [1, 0, 0], scale = 2, repeat = 3, emitter = { burst = 4, delay = 0.1 }, light = { type = "point", intensity = 5, duration = 1, strength = [1, 0] } }
crowd = [
  { path = "step_#.obj", frame_rate = 2, size = [9, 9], count = 5, scale = [0.9, 1.1], velocity = 1 },
  { path = "step_#.obj", route = [[0, 0, 0], [9, 0, 0], [9, 0, 9]], count = 3, width = 2, speed = [1, 2] },
]
"#;
    let folder = Folder::new();
    for frame in 0..2 {
        folder.write(&format!("step_{frame}.obj"), format!("v 0 0 0\nv 0.3 0 0\nv 0 1 0.{frame}\nf 1 2 3\n"));
    }
    folder.open("sound.toml", DRESSED);
    assert_any_word_is_handled(&folder, DRESSED);
}

fn assert_any_word_is_handled(folder: &Folder, text: &str) {
    let odd = [
        "0",
        "-0.0",
        "1e-45",
        "3",
        "1e7",
        "1e39",
        "nan",
        "-inf",
        "''",
        "[]",
        "{}",
        "true",
        "[0, 0, 0]",
        "\n",
    ];
    let words: Vec<_> = text.split_inclusive([' ', '\n', ',', '[', ']']).collect();
    assert_all_handled(folder, "mangled.toml", |dice| {
        let mut words: Vec<_> = words.iter().map(|word| word.to_string()).collect();
        let (at, new) = (dice.below(words.len()), odd[dice.below(odd.len())]);
        let end = words[at].chars().last().unwrap();
        words[at] = format!("{new}{end}");
        words.concat().into()
    });
}
