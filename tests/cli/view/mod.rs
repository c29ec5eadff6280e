//! `view`, through its real window. Each test waits for states, and never for a time.

mod desk;
mod level;
mod wayland;

use conelight::glam::Vec3;

use crate::{Folder, ROUGH_BAKE, SMALL, exits_with, poll};
use desk::{Desk, Display};
use level::{AT_DOOR, AT_WALL, PLAIN};

#[test]
fn without_a_display_it_points_to_render_unless_the_input_is_bad() {
    let folder = Folder::new();
    folder.assert_fails(3, &format!("view cornell {SMALL}"), &["conelight render"]);
    folder.assert_fails(2, "view nowhere.toml", &["no such file"]);
    folder.assert_fails(2, "view cornell --camera nobody", &["unknown camera"]);
    folder.assert_fails(2, "view cornell --set gi.level=2", &["gi.levels"]);
}

#[test]
fn it_closes_after_its_frames_with_nothing_from_validation() {
    let (folder, display) = (Folder::new(), Display::new());
    let flags = "--frames 5 --validate --size 400x240 --scale 0.25 --no-vsync";
    let mut view = folder.command(&format!("view cornell {SMALL} {flags}"));
    assert!(!exits_with(0, view.env("DISPLAY", &display.name)).err.contains("validation"));
}

#[test]
fn the_window_can_be_resized_and_hidden_and_the_mouse_and_keys_fly() {
    let folder = Folder::new();
    // Normals have no history and no noise, so only the camera can change the picture.
    let mut desk =
        Desk::open(&folder, "cornell", "--camera inside --fly --gi off --output normal --validate");
    let (window, first) =
        (desk.window.clone(), desk.picture_that("is small", |shown| shown.size == (32, 24)));
    assert!(desk.title().contains("conelight: cornell"));

    desk.xdotool(&format!("windowsize --sync {window} 75 41"));
    desk.picture_that("is larger", |shown| shown.size == (75, 41));
    desk.xdotool(&format!("windowunmap --sync {window} windowsize {window} 32 24 windowmap --sync {window}"));
    desk.picture_that("is the first again", |shown| *shown == first);

    desk.xdotool(&format!("windowfocus --sync {window} mousemove --window {window} 16 12 click 1"));
    let start = desk.look().0;
    desk.xdotool("mousemove_relative 9 0");
    desk.picture_that("has turned", |shown| *shown != first);
    desk.xdotool("key Escape key e");
    desk.eye_that("flight upwards", |eye| eye.y > start.y && (eye.x, eye.z) == (start.x, start.z));
    desk.close_with("ctrl+q");
}

#[test]
fn it_walks_up_stairs_opens_a_door_and_stops_at_a_wall() {
    let folder = Folder::new();
    level::write(&folder);
    let desk = Desk::open(&folder, "level.toml", PLAIN);
    assert!(desk.look().1.contains("`door`, of material `plaster`"));
    desk.says(" lx; ");
    desk.press("g", "readings");
    assert!(folder.text("level-lux.csv").starts_with("x,y,z,lux,direct_lux,indirect_lux\n"));
    desk.xdotool("keydown w");
    desk.rests_at(AT_DOOR.into());
    desk.xdotool("key e");
    desk.rests_at(AT_WALL.into());
    assert!(desk.look().1.contains("`cube`"));
    desk.xdotool("keyup w keydown c");
    desk.rests_at(Vec3::from(AT_WALL) - Vec3::Y * 0.75);
    desk.xdotool("keyup c");
    desk.press("v", "flying");
    desk.xdotool("keydown w");
    desk.eye_that("flight through the wall", |eye| eye.x > 7.5);
    desk.xdotool("keyup w");
    desk.press("v", "no floor");
    desk.close_with("ctrl+q");
}

#[test]
fn changed_files_show_and_broken_ones_leave_the_last_good_scene() {
    let folder = Folder::new();
    let text = level::write(&folder);
    let mut desk = Desk::open(&folder, "level.toml", &format!("{PLAIN} --validate"));
    desk.xdotool("keydown w");
    desk.rests_at(AT_DOOR.into());
    desk.xdotool("keyup w");
    let dim = desk.picture_that("is at the door", |_| true);

    let brighter = text.replace("intensity = 100", "intensity = 400");
    folder.write("level.toml", &brighter);
    let bright = desk.picture_that("is brighter", |shown| shown.mean() > dim.mean() + 60);
    let breakages = [
        ("level.toml", brighter.replace("[sky]", "[sky").into_bytes(), "error: level.toml: line"),
        ("level.toml", brighter.replace("intensity", "intensty").into_bytes(), "did you mean `intensity`"),
        ("cube.bin", level::cube(1.0)[..100].to_vec(), "cut off"),
    ];
    for (file, broken, message) in breakages {
        let good = folder.read(file);
        folder.write(file, broken);
        desk.says(message);
        desk.rests_at(AT_DOOR.into());
        assert!(desk.picture_that("is there", |_| true).mean().abs_diff(bright.mean()) < 5);
        folder.write(file, good);
    }
    folder.write("level.toml", &text);
    desk.picture_that("is dim again", |shown| shown.mean().abs_diff(dim.mean()) < 5);

    // Every box grows by a tenth, the stairs too.
    folder.write("cube.bin", level::cube(1.1));
    desk.rests_at(Vec3::from(AT_DOOR) + Vec3::Y * 0.08);
    desk.close_with("ctrl+q");
}

#[test]
fn a_setting_changed_in_the_panel_shows_and_is_saved_beside_the_comments() {
    let folder = Folder::new();
    let text = level::write(&folder);
    let mut desk = Desk::open(&folder, "level.toml", &format!("{PLAIN} --size 480x190 --scale 0.25"));
    let before = desk.picture_that("has no panel", |_| true);
    desk.xdotool("key ctrl+f");
    desk.picture_that("has the panel", |shown| shown.at(300, 100) != before.at(300, 100));
    desk.xdotool("type exposure.ev100=3");
    desk.xdotool("key Return");
    desk.picture_that("is brighter", |shown| shown.at(20, 100) > before.at(20, 100) + 100);
    poll("the title to tell of the edit", || desk.title().contains("(edited)").then_some(()));

    desk.press("ctrl+q", "unsaved edits");
    desk.xdotool("key Escape");
    desk.press("ctrl+s", "saved");
    assert_eq!(folder.text("level.toml"), format!("{text}\n[settings]\nexposure.ev100 = 3\n"));

    desk.press("b", "bookmarked");
    desk.press("ctrl+q", "unsaved edits");
    desk.close_with("d");
    assert!(!folder.text("level.toml").contains("view-1"));
}

#[test]
fn a_bookmark_in_a_bare_model_becomes_a_scene_file_that_looks_the_same() {
    let folder = Folder::new();
    level::write(&folder);
    folder.write("cube.toml", "# taken");
    let desk = Desk::open(&folder, "cube.gltf", "--gi off");
    desk.press("b", "bookmarked `view-1`");
    desk.press("F12", "cube-screenshot.png");
    desk.press("ctrl+q", "unsaved edits");
    desk.close_with("Return");
    assert_eq!(folder.text("cube.toml"), "# taken");
    assert_eq!(folder.picture("cube-screenshot.png").size().to_array(), [32, 24]);
    for (scene, file) in [("cube.gltf", "a.exr"), ("cube-2.toml --camera view-1", "b.exr")] {
        folder.run(&format!("render {scene} {SMALL} --gi off --frames 1 -o {file}"));
    }
    folder.run("compare a.exr b.exr --limit 0.1%");
}

#[test]
fn a_recorded_walk_replays_with_its_door_and_flashlight() {
    let folder = Folder::new();
    level::write(&folder);
    let mut desk = Desk::open(&folder, "level.toml", PLAIN);
    desk.press("shift+F12", "level-screenshot.exr");
    desk.press("r", "recording");
    desk.xdotool("keydown w");
    desk.rests_at(AT_DOOR.into());
    desk.xdotool("key e");
    desk.rests_at(AT_WALL.into());
    desk.xdotool("keyup w");
    let unlit = desk.picture_that("is at the wall", |_| true);
    desk.press("f", "flashlight: on");
    desk.picture_that("has the flashlight", |shown| shown.mean() > unlit.mean() + 60);
    desk.press("shift+F12", "level-screenshot-2.exr");
    let recorded = desk.press("r", "recorded `walk-1`");
    let end_s: f32 = recorded.split(' ').nth(2).unwrap().parse().unwrap();
    desk.press("ctrl+s", "saved");

    desk.press("n", "at `start`");
    poll("the path to load", || {
        // Only the key's own answer counts: pressing it again would stop the path.
        desk.xdotool("key t");
        let is_answer = |line: &String| line.contains("playing") || line.contains("no path");
        std::iter::repeat_with(|| desk.says("")).find(is_answer)?.contains("playing `walk-1`").then_some(())
    });
    desk.says("the path has ended");
    desk.rests_at(AT_WALL.into());
    desk.close_with("ctrl+q");

    let replay = format!("level.toml {SMALL} {PLAIN} --camera walk-1 --frames 1");
    for (time_s, seen) in [(0.0, "level-screenshot.exr"), (end_s, "level-screenshot-2.exr")] {
        folder.run(&format!("render {replay} --time {time_s} -o replayed.exr"));
        folder.run(&format!("compare replayed.exr {seen} --limit 1%"));
    }
    // The eye goes through the doorway, and the door is never in its way.
    let films = folder.run(&format!("render {replay} --output depth --fps 30 -o depth-##.exr")).out;
    assert_eq!(films.lines().count(), 1 + (end_s * 30.0 - 0.01).ceil() as usize);
    assert_eq!(films.lines().nth(3), Some("depth-03.exr"));
    let ahead_m: Vec<f32> = films.lines().map(|file| folder.picture(file).at(16, 12).x).collect();
    assert!((ahead_m[0] - 4.0).abs() < 0.01 && ahead_m.iter().all(|&depth_m| depth_m > 0.2), "{ahead_m:?}");

    // Without the flashlight, a frame has one light.
    folder.run(&format!(
        "bench level.toml {SMALL} --gi off --camera walk-1 --warmup 0 --frames 2 --speed 1e5 --csv a.csv"
    ));
    let table = folder.text("a.csv");
    let column = table.lines().next().unwrap().split(',').position(|name| name == "lights").unwrap();
    assert_eq!(
        Vec::from_iter(table.lines().skip(1).map(|line| line.split(',').nth(column).unwrap())),
        ["1", "2"]
    );
}

#[test]
fn it_bakes_splits_and_path_traces_in_the_background() {
    let folder = Folder::new();
    let mut desk = Desk::open(&folder, "cornell", &format!("{ROUGH_BAKE} --camera inside --validate"));
    desk.press("3", "gi.tier: baked");
    desk.says("the baked light is ready");
    let error = desk.press("p", "paths a pixel");
    assert!(error.split([' ', '%']).nth(1).unwrap().parse::<f32>().unwrap() < 50.0, "{error}");
    desk.xdotool("key p");
    desk.press("4", "gi.tier: off");
    // With no GI and no lights the room is black, so its right half shows the other tier or nothing.
    desk.press("x", "gi.tier = realtime");
    desk.picture_that("is split", |shown| shown.at(10, 22) == 0 && shown.at(22, 22) > 0);
    desk.press("p", "paths a pixel");
    desk.close_with("ctrl+q");
}
