//! What the viewer writes into scene files, and how it opens them again.

use std::f32::consts::PI;

use conelight::glam::Vec3;
use conelight::{Output, SceneLoader};
use serde_json::json;

use crate::model::Model;
use crate::{Folder, assert_near, assert_warns, probe};

const LEVEL: &str = "version = 1\n[[model]]\npath = 'square.glb'\nname = 'leaf'\n";

/// A square that gets 100 lux of red light from a lamp 2 m in front of it.
fn folder_with_model() -> Folder {
    let (folder, light) = (Folder::new(), json!({ "type": "point", "intensity": 400, "color": [1, 0, 0] }));
    let model = Model::square().with_light(light, json!({ "name": "Lamp", "translation": [0, 0, 2] }));
    folder.write("square.glb", model.glb());
    folder
}

#[test]
fn a_model_light_changes_only_in_what_is_given() {
    let folder = folder_with_model();
    let open = |entry: &str| folder.open("level.toml", format!("{LEVEL}[[model_light]]\n{entry}"));
    let lux = |keys: &str| probe(&open(&format!("name = 'Lamp'\n{keys}")), [0.0; 2], Output::Direct) * PI;
    assert_near(lux("intensity = 800"), [200.0, 0.0, 0.0]);
    assert_near(lux("color = [0, 0.5, 1]"), [0.0, 50.0, 100.0]);
    assert_near(lux("position = [0, 0, 1]"), [400.0, 0.0, 0.0]);
    assert_warns(&open("name = 'Lamb'"), "did you mean `Lamp`");
    folder.assert_refused(
        "level.toml",
        format!("{LEVEL}[[model_light]]\nname = 'Lamp'\nintensity = -1"),
        "line 7",
    );
}

#[test]
fn a_path_works_doors_and_lights_only_while_it_is_followed() {
    let text = format!(
        "{LEVEL}[[door]]\nnode = 'leaf'\nhinge = [-1, 0, 0]\n\
         [[path]]\nname = 'walk'\nkeys = [{{ time = 0, position = [0, 0, 5], target = [0, 0, 0] }}]\n\
         [[path.door]]\nnode = 'leaf'\nkeys = [{{ time = 2, angle = 0 }}, {{ time = 3, angle = 90 }}]\n\
         [[path.door]]\nnode = 'gone'\n[[path.light]]\nname = 'Lamp'\ntoggles = [1]"
    );
    let scene = folder_with_model().open("level.toml", text);
    assert_warns(&scene, "unknown door `gone`");
    let along = |time_s, output| {
        probe(&scene.frozen_along(scene.camera(None).unwrap(), time_s).unwrap(), [0.0; 2], output)
    };
    assert_near(along(0.5, Output::Direct) * PI, [100.0, 0.0, 0.0]);
    assert_near(along(1.5, Output::Direct), Vec3::ZERO);
    assert_near(along(1.5, Output::Depth), Vec3::splat(5.0));
    assert_near(along(3.0, Output::Depth), Vec3::ZERO);
    assert_near(probe(&scene.frozen_at(3.0), [0.0; 2], Output::Direct) * PI, [100.0, 0.0, 0.0]);
}

#[test]
fn a_model_is_read_again_only_if_its_file_has_changed() {
    let (folder, mut loader) = (Folder::new(), SceneLoader::default());
    let (glb, level) = (Model::square().glb(), folder.write("level.toml", ""));
    let path = folder.write("square.glb", &glb);
    loader.load(&level, LEVEL).unwrap();
    // Rubbish of the same length and age passes for the model, so it cannot have been read.
    let modified = path.metadata().unwrap().modified().unwrap();
    let age = |time| std::fs::File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    folder.write("square.glb", vec![b'x'; glb.len()]);
    age(modified);
    assert_eq!(
        loader.load(&level, &format!("{LEVEL}[sky]\ncolor = [1, 2, 3]")).unwrap().scene.info().triangles,
        2
    );
    age(modified + std::time::Duration::from_secs(2));
    assert!(loader.load(&level, LEVEL).is_err());
}

#[test]
fn the_stand_in_for_a_bare_model_has_its_light_and_can_change_it() {
    let (folder, mut loader) = (folder_with_model(), SceneLoader::default());
    for source in [
        folder.0.path().join("square.glb"),
        folder.write("unlit.glb", Model::square().glb()),
        "cornell".into(),
    ] {
        let (bare, text) = loader.load_bare(&source).unwrap();
        let named = loader.load(&source, &text).unwrap();
        let seen = |scene| probe(scene, [0.1, 0.9], Output::Hdr);
        assert!(seen(&bare.scene).max_element() > 0.0);
        assert_near(seen(&named.scene), seen(&bare.scene));
        let dark = loader.load(&source, text.split("[sky]").next().unwrap()).unwrap();
        assert_eq!(dark.scene.info().sky, [0.0; 3]);
    }
}
