//! Files as users have stored them, in a folder for each format version. They are never made again.

use std::path::Path;

use crate::{Folder, SMALL};

fn stored(version: u32) -> Folder {
    let (folder, source) = (Folder::new(), format!("tests/cli/stored/{version}"));
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join(source).read_dir().unwrap().map(Result::unwrap) {
        folder.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    folder
}

#[test]
fn a_scene_of_version_1_opens_with_its_path_and_its_bake_still_fits() {
    let folder = stored(1);
    let render =
        format!("render yard.toml {SMALL} --camera walk-1 --gi baked --output gi --frames 1 -o a.exr");
    let printed = folder.run(&render).err;
    assert!(!printed.contains("warning"), "{printed}");
    assert!(folder.picture("a.exr").at(16, 12).min_element() > 0.5);

    folder.write("yard.mtl", folder.text("yard.mtl").replace("Ke 2", "Ke 3"));
    assert!(folder.run(&render).err.contains("yard.bake is not used: the materials changed"));
}

#[test]
fn a_report_of_version_1_is_read_and_knows_its_scene_and_path() {
    let bench = format!("bench yard.toml {SMALL} --gi off --frames 2 --warmup 1 --against report.json");
    // The driver may differ too.
    let refusal = stored(1).assert_fails(2, &bench, &["frames was 1 and is now 2"]).err;
    assert!(!refusal.contains("the scene was") && !refusal.contains("the camera was"), "{refusal}");
}
