//! Other drivers than lavapipe as it is installed, and the tools of a graphics engineer.

use std::process::Command;

use serde_json::json;

use crate::{Folder, SMALL, exits_with};

const SWIFTSHADER: &str = "/usr/lib/chromium/vk_swiftshader_icd.json";

#[test]
fn swiftshader_with_its_tight_limits_draws_what_lavapipe_does() {
    let folder = Folder::new();
    for scene in ["tower:floors=1", "courtyard", "gallery"] {
        let render = format!(
            "render {scene} --no-bake --size 32x24 --frames 2 --set gi.levels=2 --set gi.volume_size=48"
        );
        let mut command = folder.command(&format!("{render} --validate -o theirs.exr"));
        exits_with(0, command.env("VK_ICD_FILENAMES", SWIFTSHADER));
        folder.run(&format!("{render} --device llvmpipe -o ours.exr"));
        let [theirs, ours] = ["theirs.exr", "ours.exr"].map(|file| folder.picture(file).mean().element_sum());
        assert!((theirs / ours - 1.0).abs() < 0.05, "{scene}: {theirs} for {ours}");
    }
    let mut command = folder.command("render cornell --size 8193x1 -o wide.exr");
    assert!(exits_with(2, command.env("VK_ICD_FILENAMES", SWIFTSHADER)).err.contains("1 to 8192"));
}

/// The loader hides such a driver, as it does MoltenVK, from a program that does not ask for it.
#[test]
fn a_portability_driver_is_found() {
    let folder = Folder::new();
    let driver =
        json!({ "library_path": "libvulkan_lvp.so", "api_version": "1.3.0", "is_portability_driver": true });
    folder.write("driver.json", json!({ "file_format_version": "1.0.1", "ICD": driver }).to_string());
    let mut command =
        folder.command(&format!("render cornell {SMALL} --gi off --frames 1 --validate -o a.png"));
    exits_with(0, command.env("VK_ICD_FILENAMES", folder.path("driver.json")));
}

#[test]
fn a_capture_holds_one_frame_with_the_names_of_its_passes_and_images() {
    let folder = Folder::new();
    folder.run(&format!("render cornell {SMALL} --frames 3 -o plain.exr"));
    for command in ["render cornell --frames 3 -o captured.exr", "bench cornell --frames 2 --warmup 1"] {
        folder.run(&format!("{command} {SMALL} --capture frame.rdc"));
        let convert = "convert --filename frame.rdc --output frame.xml --convert-format xml".split(' ');
        exits_with(0, Command::new("renderdoccmd").args(convert).current_dir(folder.path("")));
        let calls = folder.text("frame.xml");
        assert_eq!(
            calls.matches("name=\"pLabelName\" typename=\"string\" important=\"true\">gi/upsample<").count(),
            1
        );
        assert!(calls.contains(">gbuffer/surfaces<"));
        std::fs::remove_file(folder.path("frame.rdc")).unwrap();
    }
    assert_eq!(folder.picture("captured.exr"), folder.picture("plain.exr"));
    folder.assert_fails(2, "render cornell -o a.png --capture a.png", &["--capture", "-o"]);
}

#[test]
fn a_folder_of_shaders_must_hold_some_and_the_report_tells_which_ran() {
    let folder = Folder::new();
    let bench = |shaders: &str, status: i32| {
        let mut command =
            folder.command(&format!("bench cornell {SMALL} --gi off --frames 1 --warmup 0 --json a.json"));
        exits_with(status, command.env("CONELIGHT_SHADERS", shaders)).err
    };
    std::fs::create_dir_all(folder.path("mine/post")).unwrap();
    let shader = include_str!("../../shaders/post/tonemap.comp");
    folder.write("mine/post/tonemap.comp", shader);
    for wrong in ["nowhere", "mine/post", "mine/post/tonemap.comp"] {
        let message = bench(wrong, 2);
        assert!(message.contains("CONELIGHT_SHADERS") && message.contains(wrong), "{message}");
    }
    let hash = |shaders: &str| {
        bench(shaders, 0);
        folder.json("a.json")["shader_hash"].as_str().unwrap().to_string()
    };
    let built_in = hash("");
    assert_eq!((built_in.len(), hash("mine")), (64, built_in.clone()));
    folder.write("mine/post/tonemap.comp", format!("{shader}// Changed.\n"));
    assert_ne!(hash("mine"), built_in);
}

/// AMD's compiler runs with no card.
#[test]
fn no_shader_spills_or_uses_scratch_memory_on_navi_21() {
    let folder = Folder::new();
    let drivers = std::fs::read_dir("/usr/share/vulkan/icd.d").unwrap().map(|entry| entry.unwrap().path());
    let radv = drivers
        .into_iter()
        .find(|path| path.to_string_lossy().contains("radeon"))
        .expect("RADV is installed");
    for scene in ["courtyard", "loft", "gallery", "tower:floors=1,lamps=60"] {
        let mut command = folder.command(&format!(
            "shaders {scene} --json --size 64x36 --set gi.voxel_size=0.5 --set fog.density=0.01"
        ));
        let printed =
            exits_with(0, command.env("VK_ICD_FILENAMES", &radv).env("RADV_FORCE_FAMILY", "navi21"));
        let shaders: Vec<serde_json::Value> = serde_json::from_str(&printed.out).unwrap();
        assert!(
            shaders
                .iter()
                .any(|it| it["shader"] == "gi/trace" && it["figures"]["VGPRs"].as_f64() > Some(8.0))
        );
        for shader in shaders {
            let figures = ["Spilled VGPRs", "Spilled SGPRs", "Scratch size"]
                .map(|name| shader["figures"][name].as_f64());
            assert_eq!(figures, [Some(0.0); 3], "{scene}: {shader}");
            let is_gi = shader["shader"].as_str().unwrap().starts_with("gi/");
            assert!(!is_gi || shader["figures"]["VGPRs"].as_f64() <= Some(96.0), "{scene}: {shader}");
        }
    }
    folder.assert_fails(3, "shaders cornell --device llvmpipe --size 8x8", &["no shader statistics"]);
}
