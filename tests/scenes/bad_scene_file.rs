//! Mistakes in a scene file are refused with its name, the line and the cause.

use conelight::{Quality, Scene, Settings};

use crate::scene_file::{STUDIO, folder_with_wall};
use crate::{Folder, assert_refused};

#[test]
fn each_mistake_is_named_with_its_line() {
    let folder = folder_with_wall();
    folder.write("models/cut.glb", "glTF\x02");
    for (right, wrong, cause) in [
        ("version = 1", "", "it has no version"),
        ("version = 1", "version = 2\nfog = 1", "line 1: version 2 is newer"),
        ("\"lambert\"", "\"phong\"", "line 2: unknown shading `phong`; choose from pbr, lambert"),
        ("shading", "settings", "line 2: `settings` must be a table"),
        ("[[model]]", "[[models]]", "line 4: unknown key `models`; did you mean `model`?"),
        ("wall.glb", "gone.glb", "gone.glb: there is no such file"),
        ("wall.glb", "cut.glb", "cut.glb: the file is cut off"),
        ("models/wall.glb", "bad.toml", "a scene file cannot be the model of another"),
        ("\"front\"", r#""left\middle""#, "line 21: "),
        ("scale = 2.0", "scale = 0", "line 6: `scale` must not be 0"),
        ("scale = 2.0", "scale = 2,5", "line 6: "),
        ("scale = 2.0", "scale = 2\nScale = 3", "line 7: `scale` is given twice"),
        ("[10, 20, 40]", "[10, 20]", "line 9: `color` must be three numbers"),
        ("color = [10", "colour = [10", "line 9: unknown key `colour`; did you mean `color`?"),
        ("\"spot\"", "\"area\"", "line 12: unknown type `area`"),
        ("position = [0, 0, 2]", "", "line 11: `position` is missing from this `light` entry"),
        ("[0, 0, 2]", "[0, nan, 2]", "line 13: `position` must be from"),
        ("[0, 0, -7]", "[0, 0, 0]", "line 14: `direction` must not be"),
        ("400", "-400", "line 15: `intensity` must be from 0"),
        ("400", "inf", "line 15: `intensity` must be from 0"),
        ("400", "\"400\"", "line 15: `intensity` must be a number"),
        ("inner_angle = 20", "inner_angle = 35", "line 17: `inner_angle` must be from 0 to 30, not 35"),
        ("[0, 1, 0]", "[0, 1, 4]", "line 20: `target` must differ from `position`"),
        ("\"front\"", "\" \"", "line 21: `name` must not be empty"),
        ("fov = 50", "fov = 180", "line 24: `fov` must be from"),
        ("\"pass\"", "\"front\"", "line 26: another camera or path is already called `front`"),
        ("inner_angle = 20", "indirect = -1", "line 17: `indirect` must be from 0 to 100"),
        ("[sky]", "[[volume]]\nposition = [0, 0, 0]\n[sky]", "line 8: a volume needs either `size`"),
        ("[sky]", "[[material]]\nname = 'oak'\n[sky]", "line 8: unknown material `oak`"),
        ("time = 2", "time = 0", "line 31: key times must increase"),
    ] {
        assert_eq!(STUDIO.matches(right).count(), 1, "{right}");
        folder.assert_refused("bad.toml", STUDIO.replace(right, wrong), cause);
    }
    folder.assert_refused("bad.toml", b"\xff\xfe\0\0v\0\0\0", "UTF-32");
    folder.assert_refused("bad.toml", b"v\0e\0r\0", "UTF-16 with no byte-order mark");
    folder.assert_refused("bad.toml", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull");
    folder.assert_refused("bad.toml", "version = 1\n[[path]]\nname = 'a'\nkeys = []", "at least one key");
}

#[test]
fn an_unknown_or_bad_setting_is_named_with_its_line() {
    for (entry, cause) in [
        ("level = 2", "line 4: unknown setting `gi.level`; did you mean `gi.levels`?"),
        ("levels = 0", "line 4: gi.levels: "),
    ] {
        let scene = Folder::new().open("bad.toml", format!("version = 1\n[settings.gi]\n\n{entry}"));
        let error = Settings::for_scene(&scene, Quality::Low).unwrap_err().to_string();
        assert!(error.contains(&format!("bad.toml: {cause}")), "{error}");
    }
}

#[test]
fn endless_entries_and_names_get_a_short_refusal() {
    let folder = folder_with_wall();
    let many = |entry: &str| format!("version = 1\n{}", entry.repeat(10_001));
    for (text, cause) in [
        (many("[[camera]]\n"), "line 10002: there are 10001 `camera` entries; the limit is 10000"),
        (many("[[model]]\npath = 'tower'\n"), "10001 `model` entries"),
        (many("[[model_light]]\nname = 'a'\n") + &"[[model_light]]\n".repeat(240), "the limit is 10240"),
        (format!("version = 1\n{} = 1", "k".repeat(1 << 20)), "unknown key `kkk"),
        (format!("version = 1\nmodel.path = '{}'", "../".repeat(1 << 20)), "a path has 3145728 bytes"),
    ] {
        let error = Scene::open(folder.write("bad.toml", text)).unwrap_err().to_string();
        assert!(error.contains(cause) && error.len() < 500, "{error:.500}");
    }
    let huge = std::fs::File::create(folder.0.path().join("huge.toml")).unwrap();
    huge.set_len(17 << 20).unwrap();
    assert_refused(folder.0.path().join("huge.toml"), "the limit is 16777216");
}

#[test]
fn too_many_lights_and_endless_nesting_are_refused() {
    let folder = folder_with_wall();
    let lamps = "[[light]]\ntype = 'point'\nposition = [0, 0, 0]\nintensity = 1\n".repeat(10_000);
    folder.assert_refused(
        "bad.toml",
        format!("{STUDIO}{lamps}"),
        "10001 `light` entries; the limit is 10000",
    );
    folder.assert_refused("bad.toml", format!("version = 1\nsky = {}", "[".repeat(50_000)), "line 2: ");
    folder.assert_refused("bad.toml", format!("version = 1\nsettings{} = 1", ".a".repeat(50_000)), "line ");
}

#[test]
fn a_file_cut_off_anywhere_is_a_smaller_scene_or_an_error_that_names_it() {
    let folder = folder_with_wall();
    for length in 0..STUDIO.trim_end().len() {
        match Scene::open(folder.write("cut.toml", &STUDIO[..length])) {
            Ok(scene) => assert_eq!(scene.info().paths, [""; 0], "{length}"),
            Err(error) => assert!(error.to_string().contains("cut.toml: "), "{error}"),
        }
    }
}
