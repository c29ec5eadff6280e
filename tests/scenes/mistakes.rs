//! Likely mistakes are pointed out, and the fix that the warning names ends it.

use std::sync::Arc;

use conelight::{Output, Scene, Settings};
use serde_json::json;

use crate::model::Model;
use crate::{Folder, assert_bounds, assert_near, assert_warns, probe};

fn cornell(rest: &str) -> Scene {
    Folder::new().open("scene.toml", format!("version = 1\n[[model]]\npath = 'cornell'\n{rest}"))
}

#[test]
fn no_built_in_scene_is_taken_for_a_mistake() {
    for name in ["gallery", "cornell", "spheres", "tower:floors=1", "courtyard", "loft"] {
        assert_eq!(Scene::open(name).unwrap().warnings(), [""; 0], "{name}");
    }
}

#[test]
fn a_sun_beside_that_of_a_day_is_noticed() {
    let day = "emission_scale = 0\n[sky]\nhour = 9\n";
    assert_eq!(cornell(day).warnings(), [""; 0]);
    let sun = "[[light]]\ntype = 'directional'\ndirection = [0, -1, 0]\nintensity = 1";
    assert_warns(&cornell(&format!("{day}{sun}")), "brings its own sun");
}

#[test]
fn a_level_with_z_up_is_noticed_and_stood_up() {
    let folder = Folder::new();
    let floor = Model::square().with("/nodes/0/scale", json!([6, 5, 1]));
    folder.write("level.glb", floor.with_root(json!({ "mesh": 0, "translation": [1, 2, 3] })).glb());
    let scene = |rest| {
        folder.open(
            "scene.toml",
            format!("version = 1\nsky.color = [1, 1, 1]\n[[model]]\npath = 'level.glb'\n{rest}"),
        )
    };
    assert_warns(&scene(""), "up = \"z\"");
    let upright = scene("up = 'Z'\nscale = [1, 2, 1]");
    assert_eq!(upright.warnings(), [""; 0]);
    assert_bounds(&upright, [-6.0, 0.0, -5.0], [6.0, 6.0, 5.0]);
}

#[test]
fn lamps_that_drown_the_glow_are_noticed_and_either_scale_mends_it() {
    let folder = Folder::new();
    let model = Model::square().with("/materials/0/emissiveFactor", json!([1, 1, 1]));
    let lamp = json!({ "type": "point", "intensity": 5464 });
    folder.write("level.glb", model.with_light(lamp, json!({ "translation": [0, 0, 2] })).glb());
    let scene = |rest| {
        folder.open(
            "scene.toml",
            format!("version = 1\nshading = 'lambert'\n[[model]]\npath = 'level.glb'\n{rest}"),
        )
    };
    assert_warns(&scene(""), "emission_scale = 683");
    let flashlight = "light_scale = 0\n[[light]]\ntype = 'spot'\nattach = 'camera'\nintensity = 5464";
    assert_eq!(scene(flashlight).warnings(), [""; 0]);
    let lit = 5464.0 / 4.0 / std::f32::consts::PI;
    for (fix, radiance) in
        [("light_scale = 0.001464", lit * 0.001464 + 1.0), ("emission_scale = 683", lit + 683.0)]
    {
        assert_eq!(scene(fix).warnings(), [""; 0]);
        assert_near(probe(&scene(fix), [0.0, 0.0], Output::Hdr) / radiance, [1.0; 3]);
    }
}

#[test]
fn a_camera_in_a_wall_is_noticed_and_one_beside_it_is_not() {
    let at =
        |x: f32| cornell(&format!("[[camera]]\nname = 'mine'\nposition = [{x}, 2, 1]\ntarget = [0, 1, 0]"));
    assert_warns(&at(-1.55), "the camera `mine` is inside a wall");
    for x in [-1.45, -1.7] {
        assert_eq!(at(x).warnings(), [""; 0]);
    }
}

#[test]
fn a_sun_that_shines_upwards_is_noticed_unless_a_brighter_one_shines_down() {
    let sun = |y: f32, lux: u32| {
        format!("[[light]]\ntype = 'directional'\ndirection = [1, {y}, 1]\nintensity = {lux}\n")
    };
    assert_warns(&cornell(&sun(2.0, 5)), "negate it");
    assert_eq!(cornell(&(sun(2.0, 5) + &sun(-2.0, 50))).warnings(), [""; 0]);
}

#[test]
fn warnings_follow_the_sky_that_a_setting_brings() {
    let mut settings = Settings::default();
    settings.set("sky.hour", "12").unwrap();
    let flame = "[[emitter]]\nposition = [0, 1, 0]\nrate = 5\ncolor = [0, 0, 0]\nemission = [80, 45, 14]";
    let dark = Arc::new(cornell(&format!("emission_scale = 0\n{flame}")));
    assert_warns(&dark, "has no light");
    let noon = dark.under_sky_of(&settings).unwrap();
    assert_warns(&noon, "raise their `emission`");
    assert_eq!(noon.warnings().len(), 1);
    assert_eq!(noon.under_sky_of(&Settings::default()).unwrap().warnings(), dark.warnings());
}

#[test]
fn wind_without_drag_is_noticed_and_emitters_are_counted() {
    let emitter = "[[emitter]]\nposition = [0, 1, 0]\nburst = 7\nwind = [1, 0, 0]\n";
    assert_warns(&cornell(emitter), "without `drag`");
    let info = cornell(&format!("{emitter}drag = 1")).info();
    assert_eq!((info.warnings.len(), info.emitters, info.particles), (0, 1, 7));
}

#[test]
fn a_decal_that_paints_nothing_is_noticed() {
    let folder = Folder::new();
    folder.write("wall.glb", Model::square().glb());
    let scene = |position: &str, rest: &str| {
        let wall = "version = 1\nsky.color = [1, 1, 1]\n[[model]]\npath = 'wall.glb'\n";
        let good = "[[decal]]\nposition = [0, 0, 0]\nsize = [1, 1]\ndirection = [0, 0, -1]\n";
        folder.open(
            "scene.toml",
            format!("{wall}{good}[[decal]]\nposition = {position}\nsize = [1, 1]\n{rest}"),
        )
    };
    let (on_wall, before_wall, at_wall) = ("[0.5, 0, 0]", "[0, 0, 0.5]", "direction = [0, 0, -1]");
    assert_warns(&scene(on_wall, ""), "the decal at [0.50, 0.00, 0.00] paints nothing");
    assert_warns(&scene(before_wall, at_wall), "put its `position` on a surface");
    assert_warns(&scene("[3, 0, 0]", at_wall), "paints nothing");
    for fine in [
        scene(on_wall, at_wall),
        scene(on_wall, "direction = [0, -1, -1]"),
        scene(before_wall, "on_objects = true"),
    ] {
        assert_eq!(fine.warnings(), [""; 0]);
    }
}

#[test]
fn a_missing_picture_of_a_decal_or_an_emitter_gives_one_warning_and_a_plain_one() {
    let scene = cornell(
        "[[emitter]]\nposition = [0, 1, 0]\nrate = 5\ntexture = 'gone.png'\n\
         [[decal]]\nposition = [0, 0, 0]\nsize = [1, 1]\nmap = 'gone.png'\nborder = 0.1\nslice = 4",
    );
    assert_warns(&scene, "gone.png` is missing");
    assert_eq!((scene.warnings().len(), scene.info().decals), (1, 1));
}

#[test]
fn a_lamp_shut_inside_a_mesh_is_named_and_either_fix_ends_the_warning() {
    let folder = Folder::new();
    let corners = (0..8).map(|at| format!("v {} {} {}\n", at & 1, at >> 1 & 1, at >> 2)).collect::<String>();
    let sides =
        ["1 3 4 2", "5 6 8 7", "1 2 6 5", "3 7 8 4", "1 5 7 3", "2 4 8 6"].map(|side| format!("f {side}\n"));
    folder.write("bulb.mtl", "newmtl frosted\nKd 1 1 1\n");
    let scene = |side_count: usize, light: &str, rest: &str| {
        let faces = sides[..side_count].concat();
        folder.write("bulb.obj", format!("mtllib bulb.mtl\no bulb\nusemtl frosted\n{corners}{faces}"));
        let lamp = "[[light]]\ntype = 'point'\nname = 'desk'\nposition = [0.03, 0.02, 0.03]\nintensity = 9";
        folder.open(
            "a.toml",
            format!("version = 1\n[[model]]\npath = 'bulb.obj'\nscale = 0.06\n{lamp}\n{light}\n{rest}"),
        )
    };
    for part in ["light `desk` at [0.03, 0.02, 0.03]", "mesh `bulb`", "`casts_shadow = false`", "\"frosted\""]
    {
        assert_warns(&scene(6, "", ""), part);
    }
    let inside = "[[camera]]\nname = 'in'\nposition = [0.02, 0.02, 0.02]\ntarget = [1, 0, 0]";
    assert!(!scene(6, "", inside).warnings().concat().contains("shut inside"));
    let fixed = "[[material]]\nname = 'frosted'\ncasts_shadow = false";
    for scene in [scene(5, "", ""), scene(6, "casts_shadow = false", ""), scene(6, "", fixed)] {
        assert_eq!(scene.warnings(), [""; 0]);
    }
}

#[test]
fn the_glow_of_a_gltf_from_blender_matches_its_lamps_unless_a_scale_is_given() {
    let folder = Folder::new();
    let glow = json!([{ "name": "glow", "emissiveFactor": [1, 1, 1] }]);
    let model = Model::square().with("/materials", glow);
    let radiance = |version: &str, rest: &str| {
        let generator = json!(format!("Khronos glTF Blender I/O v{version}"));
        folder.write("level.glb", model.clone().with("/asset/generator", generator).glb());
        let text = format!("version = 1\nshading = 'lambert'\n[[model]]\npath = 'level.glb'\n{rest}");
        probe(&folder.open("scene.toml", text), [0.0, 0.0], Output::Hdr)
    };
    for (version, rest, expected) in [
        ("4.2.57", "", 683.0),
        ("4.2.57", "emission_scale = 683", 683.0),
        ("4.2.57", "light_scale = 0.001464", 1.0),
        ("4.2.57", "[[material]]\nname = 'glow'\nemission = 683", 683.0),
        ("4.2.57", "[[material]]\nname = 'glow'\nbounce = 2", 683.0),
        ("3.3.32", "", 1.0),
    ] {
        assert_near(radiance(version, rest) / expected, [1.0; 3]);
    }
}
