//! `conelight export`

use conelight::Picture;
use conelight::glam::{Vec3, uvec2};

use crate::{Folder, ROUGH_BAKE, cornell_with};

#[test]
fn it_names_the_files_that_it_writes_and_the_level_opens_again() {
    let folder = Folder::new();
    let printed = folder.run(&format!("export cornell -o box.glb --lightmap --probes 1 {ROUGH_BAKE}"));
    let files = ["box.glb", "box.lightmap.exr", "box.lightmap-back.exr", "box.probes.json"];
    assert_eq!(Vec::from_iter(printed.out.lines()), files);
    assert!(!printed.err.contains("warning"), "{}", printed.err);
    assert!(folder.picture("box.lightmap.exr").mean().min_element() > 0.0);
    assert_eq!(folder.json("box.probes.json")["spacing"], 1.0);
    folder.run("info box.glb");

    let before = folder.read("box.glb");
    folder.assert_fails(2, "export box.glb -o ./box.glb", &["box.glb", "a model", "-o"]);
    Picture::from_fn(uvec2(4, 2), true, |_| Vec3::ONE).save(folder.path("box.lightmap.exr")).unwrap();
    folder.write("sky.toml", cornell_with("[sky]\nmap = 'box.lightmap.exr'"));
    folder.assert_fails(2, "export sky.toml -o box.glb --lightmap", &["box.lightmap.exr", "a sky"]);
    assert!(folder.read("box.glb") == before);
}

#[test]
fn what_cannot_be_written_is_refused_before_any_work() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("-o box.gltf", "must end in .glb"),
        ("-o nowhere/box.glb", "its folder does not exist"),
        ("-o box.glb --no-bake", "no baked light"),
        ("-o box.glb --texel 0.1", "--lightmap"),
        ("-o box.glb --lightmap --texel 0", "above 0"),
        ("-o box.glb --lightmap --texel 1e-30", "make them larger"),
        ("-o box.glb --probes 0.001", "space them wider"),
    ] {
        folder.assert_fails(2, &format!("export cornell {flags}"), &[cause]);
    }
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 0);
}
