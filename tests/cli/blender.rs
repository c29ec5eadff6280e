//! `.blend` files and the add-on. `CONELIGHT_BLENDER` has to name a Python that has `bpy`, as under `tools/dev test`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use super::{CACHE, Folder, exits_with};

fn python() -> String {
    std::env::var("CONELIGHT_BLENDER")
        .expect("CONELIGHT_BLENDER names a Python that has bpy; run tools/dev test")
}

/// Runs a module of `blender/tests`.
fn unittest(module: &str) {
    let home = Folder::new();
    let mut command = Command::new(python());
    command
        .args(["-B", "-m", "unittest", module])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("blender/tests"));
    command.env("CONELIGHT", env!("CARGO_BIN_EXE_conelight")).env("XDG_CACHE_HOME", &*CACHE);
    exits_with(0, command.env("BLENDER_USER_RESOURCES", home.path("")));
}

/// `info` on a file, through a shell script in place of Blender.
fn info_through(folder: &Folder, script: &str, file: &str) -> Command {
    let program = folder.path("blender");
    if !std::fs::read_to_string(&program).is_ok_and(|text| text.ends_with(script)) {
        folder.write("blender", format!("#!/bin/sh\n{script}"));
        std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut command = folder.command(&format!("info {file}"));
    command.env("CONELIGHT_BLENDER", program);
    command
}

#[test]
fn a_blend_looks_as_it_does_in_cycles() {
    unittest("test_convert");
}

#[test]
fn the_addon_installs_and_passes_changes_on() {
    unittest("test_addon");
}

#[test]
fn a_conversion_is_cached_and_a_damaged_file_is_refused() {
    let folder = Folder::new();
    let save =
        "import bpy, os; bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath('cube.blend'), compress=False)";
    exits_with(0, Command::new(python()).args(["-c", save]).current_dir(folder.path("")));
    let counting = format!("echo >> \"$0.runs\"\nexec '{}' \"$@\"", python());
    let first = exits_with(0, &mut info_through(&folder, &counting, "cube.blend"));
    assert!(first.out.contains("triangles  12"), "{}", first.out);
    let runs = folder.text("blender.runs");
    assert_eq!(exits_with(0, &mut info_through(&folder, &counting, "cube.blend")).out, first.out);
    assert_eq!(folder.text("blender.runs"), runs);

    folder.write("cube.blend", &folder.read("cube.blend")[..5000]);
    let refused = exits_with(2, &mut info_through(&folder, &counting, "cube.blend")).err;
    assert!(refused.contains("cube.blend: Blender cannot convert it"), "{refused}");
    folder.write("cube.blend", "not a scene");
    folder.assert_fails(2, "info cube.blend", &["cube.blend", "damaged"]);
}

#[test]
fn a_blender_that_is_missing_fails_or_hangs_is_named() {
    let folder = Folder::new();
    folder.write("level.blend", "BLENDER-v402");
    let assert_says = |command: &mut Command, cause: &str| {
        let said = exits_with(2, command).err;
        assert!(said.contains("level.blend") && said.contains(cause), "{said}");
    };
    assert_says(folder.command("info level.blend").env("CONELIGHT_BLENDER", "./gone"), "no program `./gone`");
    let failing = "echo \"$1 $2 $3\"; exit 9";
    assert_says(
        &mut info_through(&folder, failing, "level.blend"),
        "9): --background --factory-startup --disable-autoexec",
    );
    assert_says(
        info_through(&folder, "exec sleep 60", "level.blend").env("CONELIGHT_BLENDER_TIMEOUT", "0.3"),
        "hung",
    );
}
