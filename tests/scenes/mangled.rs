//! Seeded damage to sound files. Each result opens with finite bounds, or is refused as bad input by name.

use conelight::{Error, Scene};
use serde_json::{Value, json};

use crate::Folder;
use crate::model::Model;
use crate::scene_file::{STUDIO, folder_with_wall};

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
fn any_word_anywhere_in_a_scene_file_is_handled() {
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
    let words: Vec<_> = STUDIO.split_inclusive([' ', '\n', ',', '[', ']']).collect();
    assert_all_handled(&folder_with_wall(), "mangled.toml", |dice| {
        let mut words: Vec<_> = words.iter().map(|word| word.to_string()).collect();
        let (at, new) = (dice.below(words.len()), odd[dice.below(odd.len())]);
        let end = words[at].chars().last().unwrap();
        words[at] = format!("{new}{end}");
        words.concat().into()
    });
}
