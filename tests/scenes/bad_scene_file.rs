//! Mistakes in a scene file are refused with its name, the line and the cause.

use conelight::Scene;

use crate::scene_file::{STUDIO, folder_with_wall};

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
        ("models/wall.glb", r"models\wall.glb", "write a path with / or in single quotes"),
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
    folder.assert_refused("bad.toml", b"version = 1\n# gr\xf6\xdfer", "line 2 is not UTF-8");
    folder.assert_refused("bad.toml", "version = 1\n[[path]]\nname = 'a'\nkeys = []", "at least one key");
}

#[test]
fn too_many_lights_and_endless_nesting_are_refused() {
    let folder = folder_with_wall();
    let lamps = "[[light]]\ntype = 'point'\nposition = [0, 0, 0]\nintensity = 1\n".repeat(640);
    folder.assert_refused("bad.toml", format!("{STUDIO}{lamps}"), "641 lights; the limit is 640");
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
