//! What all commands share, and those that need no frames.

use serde_json::Value;

use crate::{Folder, LAMP, ROUGH_BAKE, SMALL, cornell_with, exits_with};

const SCENE_COMMANDS: [&str; 6] = ["view", "render -o a.png", "reference -o a.png", "bake", "bench", "info"];
const DEVICE_COMMANDS: [&str; 2] = ["render cornell -o a.png", "bench cornell"];

#[test]
fn a_missing_or_broken_scene_is_named() {
    let folder = Folder::new();
    folder.write("broken.toml", "version = 1\n[[light]\n");
    folder.write("broken.glb", "glTF");
    folder.write("broken.obj", "v 0 0 0\nf 1 2 3\n");
    for command in SCENE_COMMANDS {
        for scene in ["missing.toml", "broken.toml", "broken.glb", "broken.obj", "cornel"] {
            assert_eq!(folder.assert_fails(2, &format!("{command} {scene}"), &[scene]).out, "");
        }
    }
}

#[test]
fn bad_flags_exit_with_2_and_leave_an_existing_file_alone() {
    let folder = Folder::new();
    folder.write("a.png", "precious");
    for command in DEVICE_COMMANDS {
        for (flags, cause) in [
            ("--camera insid", "did you mean `inside`"),
            ("--set gi.level=2", "did you mean `gi.levels`"),
            ("--set gi.levels=0", "gi.levels"),
            ("--set gi.levels", "KEY=VALUE"),
            ("--size 0x4", "--size"),
            ("--size 999999x1", "999999x1"),
            ("--quality best", "best"),
            ("--no-bake --gi baked", "--no-bake"),
            ("--colour", "--colour"),
        ] {
            folder.assert_fails(2, &format!("{command} {SMALL} --gi off {flags}"), &[cause]);
        }
    }
    folder.assert_fails(2, &format!("render cornell {SMALL} --gi off --output voxels -o a.png"), &["voxel"]);
    folder.assert_fails(2, "render cornell -o a.gif", &["a.gif", ".png or .exr"]);
    folder.assert_fails(2, "reference cornell -o nowhere/a.png", &["nowhere/a.png"]);
    folder.assert_fails(2, "reference cornell --size 16385x1 -o a.png", &["16385x1", "1 to 16384"]);
    assert_eq!(folder.text("a.png"), "precious");
}

#[test]
fn running_out_of_device_memory_exits_with_3_and_says_what_to_lower() {
    let flags = format!("{SMALL} --no-bake --size 4096x4096 --memory-limit 64");
    for command in DEVICE_COMMANDS {
        Folder::new().assert_fails(3, &format!("{command} {flags}"), &["out of memory", "lower --size"]);
    }
}

#[test]
fn an_unknown_device_exits_with_3_and_lists_those_there_are() {
    for command in DEVICE_COMMANDS {
        Folder::new().assert_fails(3, &format!("{command} --device abacus"), &["abacus", "llvmpipe"]);
    }
}

#[test]
fn without_a_driver_only_the_commands_that_draw_fail() {
    let folder = Folder::new();
    let run = |status, arguments| {
        let nothing =
            ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, folder.path("no-driver.json")));
        exits_with(status, folder.command(arguments).envs(nothing)).err
    };
    for command in DEVICE_COMMANDS.into_iter().chain(["devices"]) {
        assert!(run(3, command).contains("Vulkan"), "{command}");
    }
    for command in
        ["info cornell", "reference cornell --size 4x4 --samples 1 -o a.png", "compare a.png a.png"]
    {
        run(0, command);
    }
}

#[test]
fn devices_lists_lavapipe_under_an_index_that_picks_it() {
    let folder = Folder::new();
    let devices: Vec<Value> = serde_json::from_str(&folder.run("devices --json").out).unwrap();
    let lavapipe =
        devices.iter().find(|device| device["name"].as_str().unwrap().contains("llvmpipe")).unwrap();
    assert!(lavapipe["kind"] == "software" && lavapipe["problem"].is_null());
    let bench =
        format!("bench cornell {SMALL} --gi off --frames 1 --warmup 0 --device {}", lavapipe["index"]);
    assert!(folder.run(&bench).out.contains("llvmpipe"));
}

#[test]
fn info_counts_what_a_scene_file_adds_and_warns_of_its_scale() {
    let folder = Folder::new();
    folder.write("large.toml", cornell_with(&format!("scale = 1000\n{LAMP}")));
    let [plain, large] = ["cornell", "large.toml"].map(|scene| {
        serde_json::from_str::<Value>(&folder.run(&format!("info {scene} --json")).out).unwrap()
    });
    assert!(plain["triangles"].as_u64() > Some(0) && plain["triangles"] == large["triangles"]);
    assert_eq!(large["lights"], plain["lights"].as_u64().unwrap() + 1);
    assert_eq!(plain["cameras"][0], "main");
    let [height, large_height] = [&plain, &large].map(|info| info["bounds"]["max"][1].as_f64().unwrap());
    assert!((large_height / height - 1000.0).abs() < 0.1);
    assert!(
        plain["warnings"] == serde_json::json!([]) && large["warnings"].to_string().contains("millimetres")
    );
}

#[test]
fn compare_holds_an_image_to_a_limit() {
    let folder = Folder::new();
    for flags in ["-o truth.exr", "--output direct -o direct.exr", "--size 8x8 -o small.exr"] {
        folder.run(&format!("reference cornell --size 16x12 --samples 4 {flags}"));
    }
    assert!(folder.run("compare truth.exr truth.exr --limit 0").out.contains("0.00%"));
    let result: Value = serde_json::from_str(&folder.run("compare direct.exr truth.exr --json").out).unwrap();
    let error = result["error"].as_f64().unwrap();
    folder.run(&format!("compare direct.exr truth.exr --limit {}%", 101.0 * error));
    folder.assert_fails(
        1,
        &format!("compare direct.exr truth.exr --limit {} --map map.png --sheet sheet.png", 0.99 * error),
        &["limit"],
    );
    let (map, sheet) = (folder.picture("map.png"), folder.picture("sheet.png"));
    assert_eq!((sheet.size().x, sheet.at(2 * map.size().x + 9, 9)), (3 * map.size().x, map.at(9, 9)));
    assert!(map.mean().max_element() > 0.0);
    folder.assert_fails(2, "compare small.exr truth.exr", &["small.exr", "8x8", "16x12"]);
    folder.assert_fails(2, "compare missing.exr truth.exr", &["missing.exr"]);
    folder.write("pointer.exr", "version https://git-lfs.github.com/spec/v1\n");
    folder.assert_fails(2, "compare pointer.exr truth.exr", &["pointer.exr", "git lfs pull"]);
}

#[test]
fn reference_stops_at_a_level_of_noise_and_compare_says_how_much_of_an_error_that_is() {
    let folder = Folder::new();
    let trace = "reference cornell --size 16x12 --output gi";
    assert!(folder.run(&format!("{trace} --noise 3% -o clean.exr")).err.contains("its own noise"));
    folder.assert_fails(1, &format!("{trace} --noise 0.1% --samples 8 -o noisy.exr"), &["raise --samples"]);
    let result: Value = serde_json::from_str(&folder.run("compare noisy.exr clean.exr --json").out).unwrap();
    let [error, noise, rest] =
        ["error", "noise", "error_beyond_noise"].map(|key| result[key].as_f64().unwrap());
    assert!((noise / error - 1.0).abs() < 0.3 && rest < 0.75 * error, "{result}");
}

#[test]
fn compare_finds_no_error_between_an_hdr_and_an_exr_of_the_same_values() {
    let folder = Folder::new();
    let image = image::Rgb32FImage::from_fn(8, 4, |x, y| [0.25 * x as f32, 0.5 * y as f32, 6.0].into());
    ["a.hdr", "a.exr"].into_iter().for_each(|name| image.save(folder.path(name)).unwrap());
    for images in ["a.hdr a.exr", "a.exr a.hdr"] {
        let result: Value =
            serde_json::from_str(&folder.run(&format!("compare {images} --limit 0 --json")).out).unwrap();
        assert!(result["error"] == 0.0 && result["energy_ratio"] == 1.0 && result["flip"] == 0.0, "{result}");
    }
}

#[test]
fn compare_fails_any_leak_into_a_black_reference_and_gives_its_level() {
    let folder = Folder::new();
    let mut image = image::Rgb32FImage::new(4, 4);
    image.save(folder.path("black.exr")).unwrap();
    image[(1, 2)] = [5.0; 3].into();
    image.save(folder.path("leak.exr")).unwrap();
    let level = "mean 0.3125, peak 5.000 at column 1 of row 2";
    for limit in ["15%", "500%"] {
        let printed =
            folder.assert_fails(1, &format!("compare leak.exr black.exr --limit {limit}"), &[level]);
        assert!(printed.out.contains(&format!("stray light     {level}")), "{}", printed.out);
    }
    let result: Value = serde_json::from_str(&folder.run("compare leak.exr black.exr --json").out).unwrap();
    assert_eq!(result["stray_light"], serde_json::json!({ "mean": 0.3125, "peak": 5.0, "pixel": [1, 2] }));
    assert_eq!(result["error"], 1.0);
    assert!(!folder.run("compare black.exr black.exr --limit 0").out.contains("stray"));
}

#[test]
fn a_bake_written_to_a_file_lights_its_scene_until_the_scene_changes() {
    let folder = Folder::new();
    let write_scene =
        |rest| folder.write("level.toml", format!("bake = 'level.bake'\n{}", cornell_with(rest)));
    write_scene("");
    let bake = format!("bake level.toml --quality low {ROUGH_BAKE} -o level.bake");
    folder.assert_fails(2, &format!("{bake} --no-bake"), &["level.bake"]);
    assert!(folder.run(&bake).out.ends_with("level.bake\n"));

    // With other bake settings, only the file can give the same light again.
    let render = format!("render level.toml {SMALL} {ROUGH_BAKE} --gi baked --output gi --frames 1");
    assert!(!folder.run(&format!("{render} -o a.exr")).err.contains("level.bake"));
    folder.run(&format!("{render} --set bake.samples=1 -o b.exr"));
    assert!(
        folder.picture("a.exr").mean().min_element() > 0.0 && folder.read("a.exr") == folder.read("b.exr")
    );

    write_scene(LAMP);
    assert!(
        folder.run(&format!("{render} -o a.exr")).err.contains("level.bake is not used: the lights changed")
    );
}

#[test]
fn the_manual_lists_the_settings_as_the_program_does() {
    let printed =
        std::process::Command::new(env!("CARGO_BIN_EXE_conelight")).arg("settings").output().unwrap().stdout;
    let table = String::from_utf8(printed).unwrap();
    assert!(table.contains("`gi.levels`") && include_str!("../../docs/settings.md").ends_with(&table));
}

#[test]
fn help_has_examples_and_every_shell_gets_completions() {
    let folder = Folder::new();
    assert!(folder.run("--help").out.contains("conelight view level.blend"));
    assert_eq!(folder.run("--version").out.trim(), concat!("conelight ", env!("CARGO_PKG_VERSION")));
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = folder.run(&format!("completions {shell}")).out;
        assert!(script.contains("reference") && script.contains("no-bake"), "{shell}");
    }
}

#[test]
fn baked_skies_light_a_scene_at_the_hour_that_a_flag_names() {
    let folder = Folder::new();
    assert!(folder.run("bake cornell --quality low --skies skies").out.ends_with("skies.toml\n"));
    folder.write("level.toml", cornell_with("emission_scale = 0\n[sky]\nset = 'skies/skies.toml'"));
    let [noon, night] = [12, 23].map(|hour| {
        folder.run(&format!("reference level.toml --size 8x8 --samples 4 --set sky.hour={hour} -o a.exr"));
        folder.picture("a.exr").mean().y
    });
    assert!(noon > 1000.0 && night > 0.0 && night < 0.1, "{noon} and {night}");
    folder.assert_fails(2, "reference level.toml --set sky.hour=25 -o a.exr", &["sky.hour", "0 to 24"]);
    folder.assert_fails(2, "bake cornell --skies level.toml", &["level.toml", "cannot make the folder"]);
}
