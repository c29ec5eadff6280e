//! No output takes the place of an input or of another output, and links, pipes and devices stay what they are.

use std::collections::BTreeMap;
use std::fs::{File, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::{Folder, ROUGH_BAKE, SMALL, exits_with};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
/// Under Lambert shading, neither normal map is read.
const LEVEL: &str = "version = 1
    shading = 'lambert'
    bake = 'level.bake'
    sky.set = 'skies.toml'
    model = [{ path = 'wall.gltf' }, { path = 'FLOOR.obj' }]
    decal = [{ position = [0.2, 0.2, 0], direction = [0, 0, -1], size = [1, 1], map = 'decal.png' }]
    emitter = [{ position = [0, 1, 0], rate = 5, texture = 'spark.png' }]
    crowd = [{ path = 'walk_#.obj', members = [{ position = [0, 0, 0] }] }]";
const FILES_OF_LEVEL: [(&str, &str); 16] = [
    ("level.toml", "the scene file"),
    ("level.bake", "the scene's bake"),
    ("skies.toml", "the scene's list of skies"),
    ("sky.png", "a sky"),
    ("clouds.png", "a sky"),
    ("wall.gltf", "a model"),
    ("wall.bin", "a buffer"),
    ("wall.png", "a texture"),
    ("wall-normals.png", "a texture"),
    ("floor.obj", "a model"),
    ("floor.mtl", "a material library"),
    ("floor-1.png", "a texture"),
    ("floor-normals.png", "a texture"),
    ("decal.png", "a texture"),
    ("spark.png", "a texture"),
    ("walk_2.obj", "a model"),
];

/// A scene with a file of every kind.
fn level() -> Folder {
    let folder = Folder::new();
    for (name, _) in FILES_OF_LEVEL.iter().filter(|(name, _)| name.ends_with(".png")) {
        image::RgbImage::from_pixel(4, 2, [200; 3].into()).save(folder.path(name)).unwrap();
    }
    let wall = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "wall.bin", "byteLength": 36 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "images": [{ "uri": "wall.png" }, { "uri": "wall-normals.png" }],
        "textures": [{ "source": 0 }, { "source": 1 }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } }, "normalTexture": { "index": 1 } }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "nodes": [{ "mesh": 0 }],
    });
    folder.write("wall.gltf", wall.to_string());
    folder.write("wall.bin", bytemuck::cast_slice(&[0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]));
    folder.write("floor.obj", format!("mtllib floor.mtl\nusemtl oak\n{TRIANGLE}"));
    folder.write("floor.mtl", "newmtl oak\nmap_Kd floor-1.png\nnorm floor-normals.png\n");
    folder.write("walk_1.obj", TRIANGLE);
    folder.write("walk_2.obj", TRIANGLE.replace("v 1", "v 2"));
    folder.write("skies.toml", "version = 1\n[[sky]]\nhour = 12\nmap = 'sky.png'\nmask = 'clouds.png'");
    folder.write("level.bake", "an old bake");
    folder.write("level.toml", LEVEL);
    folder
}

fn bench() -> String {
    format!("bench cornell {SMALL} --gi off --frames 1 --warmup 0")
}

impl Folder {
    fn link(&self, name: &str, target: &str) {
        symlink(target, self.path(name)).unwrap();
    }

    fn contents(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| !path.is_dir()).map(|path| (path.clone(), std::fs::read(path).ok())).collect()
    }

    /// The command must be refused for each of `causes`, with no result and no file changed.
    #[track_caller]
    fn assert_harmless(&self, arguments: &str, causes: &[&str]) {
        let before = self.contents();
        assert_eq!(self.assert_fails(2, arguments, causes).out, "", "{arguments}");
        assert!(self.contents() == before, "`{arguments}` has changed a file");
    }
}

#[test]
fn no_file_of_a_scene_is_written_over() {
    let folder = level();
    for (file, role) in FILES_OF_LEVEL {
        let causes = [&format!("{file}: it is both {role}"), "and the output of --json"];
        folder.assert_harmless(&format!("bench level.toml --json {file}"), &causes);
    }
    folder.assert_harmless("bake wall.gltf -o wall.gltf", &["wall.gltf", "a model", "-o"]);
    folder.write("map.toml", "version = 1\nsky.map = 'sky.png'");
    folder.assert_harmless("reference map.toml -o sky.png", &["sky.png", "a sky", "-o"]);
}

#[test]
fn every_output_flag_is_held_to_the_inputs() {
    let folder = level();
    for (command, role) in [
        ("render level.toml -o floor-1.png", "-o"),
        ("render level.toml -o new.png --save shade/hdr=floor-1.png", "--save shade/hdr"),
        ("render level.toml --fps 2 --until 1 -o floor-#.png", "-o for picture 1"),
        ("render level.toml --fps 2 --until 1 -o new/../floor-#.png", "-o for picture 1"),
        ("reference level.toml -o floor-1.png", "-o"),
        ("bake level.toml -o floor-1.png", "-o"),
        ("bench level.toml --csv floor-1.png", "--csv"),
        ("bench level.toml --html floor-1.png", "--html"),
        ("bench level.toml --sweep gi.levels=1,2 --json floor-1.png", "--json"),
    ] {
        folder.assert_harmless(command, &["floor-1.png", "a texture", &format!("the output of {role};")]);
    }
    for (command, causes) in [
        ("bake level.toml --skies .", ["skies.toml", "list of skies", "--skies"]),
        ("compare wall.png sky.png --map sky.png", ["sky.png", "the reference image", "--map"]),
        ("compare wall.png sky.png --sheet wall.png", ["wall.png", "the image to judge", "--sheet"]),
        ("bench cornell --against wall.bin --csv wall.bin", ["wall.bin", "--against", "--csv"]),
        ("bench --standard --against wall.bin --html wall.bin", ["wall.bin", "--against", "--html"]),
    ] {
        folder.assert_harmless(command, &causes);
    }
    std::fs::create_dir(folder.path("skies")).unwrap();
    folder.link("skies/cloud50-mask.png", "../wall.png");
    folder.assert_harmless("bake level.toml --skies skies", &["cloud50-mask.png", "a texture", "--skies"]);
    folder.assert_harmless("render cornell --fps 1000 --until 1e6 -o a.png", &["over 1000000 pictures"]);
}

#[test]
fn an_edited_shader_is_an_input_too() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("mine/gi")).unwrap();
    folder.write("mine/gi/trace.comp", "precious");
    let mut command = folder.command("bench cornell --json mine/gi/trace.comp");
    assert!(exits_with(2, command.env("CONELIGHT_SHADERS", "mine")).err.contains("it is both a shader"));
    assert_eq!(folder.text("mine/gi/trace.comp"), "precious");
}

#[test]
fn an_input_is_known_by_any_spelling_or_link() {
    let folder = level();
    std::fs::create_dir(folder.path("inner")).unwrap();
    std::fs::hard_link(folder.path("wall.bin"), folder.path("hard")).unwrap();
    folder.link("soft", "wall.bin");
    folder.link("inner/softer", "../soft");
    folder.link("here", ".");
    let absolute = folder.path("wall.bin").display().to_string();
    for name in
        ["./wall.bin", "inner/../wall.bin", &absolute, "hard", "soft", "inner/softer", "here/wall.bin"]
    {
        let cause = format!("{name}: it is both a buffer of the scene (wall.bin) and the output of -o");
        folder.assert_harmless(&format!("bake level.toml -o {name}"), &[&cause]);
    }
    folder.link("link.toml", "level.toml");
    for scene in ["link.toml", "LEVEL.toml"] {
        folder.assert_harmless(&format!("bake {scene} -o level.toml"), &["level.toml", "the scene file"]);
    }
}

#[test]
fn two_outputs_never_share_a_file() {
    let folder = level();
    folder.link("dangling.x", "r.x");
    folder.link("here", ".");
    folder.link("b-1.png", "b-0.png");
    std::fs::hard_link(folder.path("wall.bin"), folder.path("hard")).unwrap();
    for (command, first, second) in [
        ("bench cornell --json r.x --csv r.x", "--json", "--csv"),
        ("bench cornell --csv here/r.x --html dangling.x", "--csv", "--html"),
        ("bench cornell --json wall.bin --html hard", "--json", "--html"),
        ("compare wall.png sky.png --map a.png --sheet ./a.png", "--map", "--sheet"),
        ("render cornell -o a.png --save shade/hdr=a.png", "-o", "--save shade/hdr"),
        ("render cornell --save shade/hdr=cornell.png", "-o", "--save shade/hdr"),
        ("render cornell --save gi/cost=a.png --save shade/hdr=a.png", "--save gi/cost", "--save shade/hdr"),
        ("render cornell --fps 2 --until 1 -o a.png --save gi/cost=a-0002.png", "-o for picture 2", "--save"),
        ("render cornell --fps 2 --until 1 -o b-#.png", "-o for picture 0", "-o for picture 1"),
    ] {
        let causes = [format!("both the output of {first}"), format!("and the output of {second}")];
        folder.assert_harmless(command, &causes.each_ref().map(String::as_str));
    }
}

#[test]
fn a_bake_and_a_report_may_take_the_place_of_their_old_selves() {
    let folder = level();
    folder.run(&format!("bake level.toml --quality low {ROUGH_BAKE} -o level.bake"));
    assert!(folder.read("level.bake").starts_with(b"CONEBAKE"));

    folder.run(&format!("{} --json run.json", bench()));
    let old = folder.text("run.json");
    folder.run(&format!("{} --against run.json --json ./run.json --tolerance 1e9", bench()));
    assert!(folder.text("run.json") != old && folder.json("run.json")["frames"] == 1);
}

#[test]
fn a_link_stays_and_its_target_is_written_and_keeps_its_mode() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("reports")).unwrap();
    for (file, mode) in [("reports/run.json", 0o640), ("plain.html", 0o600)] {
        folder.write(file, "old");
        std::fs::set_permissions(folder.path(file), Permissions::from_mode(mode)).unwrap();
    }
    folder.link("link.json", "reports/latest.json");
    folder.link("reports/latest.json", "run.json");
    folder.link("dangling.csv", "reports/new.csv");
    folder.run(&format!("{} --json link.json --csv dangling.csv --html plain.html", bench()));
    assert!(
        ["link.json", "reports/latest.json", "dangling.csv"].iter().all(|it| folder.path(it).is_symlink())
    );
    assert_eq!(folder.json("reports/run.json")["frames"], 1);
    assert_eq!(folder.text("reports/new.csv").lines().count(), 2);
    assert!(folder.text("plain.html").starts_with("<!DOCTYPE html>"));
    let mode = |file| folder.path(file).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("reports/run.json"), mode("plain.html")], [0o640, 0o600]);
}

#[test]
fn what_cannot_be_written_is_refused_before_any_work() {
    let folder = Folder::new();
    folder.write("locked.json", "precious");
    std::fs::set_permissions(folder.path("locked.json"), Permissions::from_mode(0o444)).unwrap();
    folder.link("lost.json", "nowhere/run.json");
    folder.link("loop.json", "loop.json");
    for (file, cause) in [
        ("locked.json", "it is read-only"),
        ("lost.json", "it is a link to nowhere/run.json, whose folder does not exist"),
        ("loop.json", "cannot write"),
        ("new/", "it is the name of a folder"),
        (".", "it is a folder"),
    ] {
        folder.assert_harmless(&format!("{} --json {file}", bench()), &[&format!("{file}: {cause}")]);
    }
}

#[test]
fn a_pipe_is_written_to_and_stays_a_pipe() {
    let folder = Folder::new();
    let pipe = folder.path("pipe");
    exits_with(0, Command::new("mkfifo").arg(&pipe));
    let reader = std::thread::spawn(move || std::fs::read(pipe).unwrap());
    folder.run(&format!("{} --json pipe", bench()));
    assert!(folder.path("pipe").metadata().unwrap().file_type().is_fifo());
    assert_eq!(serde_json::from_slice::<Value>(&reader.join().unwrap()).unwrap()["frames"], 1);
}

/// The device is the test's own where it may make one, since a fault would replace it.
#[cfg(target_os = "linux")]
#[test]
fn a_device_takes_any_number_of_outputs_and_stays_a_device() {
    let folder = Folder::new();
    let made = Command::new("mknod").arg(folder.path("null")).args(["c", "1", "3"]).output().unwrap();
    if !made.status.success() || std::fs::write(folder.path("null"), "").is_err() {
        let _ = std::fs::remove_file(folder.path("null"));
        folder.link("null", "/dev/null");
    }
    folder.run(&format!("{} --json null --csv null", bench()));
    assert!(folder.path("null").metadata().unwrap().file_type().is_char_device());
}

#[test]
fn standard_output_is_added_to_even_if_it_is_a_file() {
    let folder = Folder::new();
    folder.link("out", "/dev/fd/1");
    let command = format!("{} --json out", bench());
    assert!(folder.run(&command).out.contains("\"frame_ms\""));

    folder.write("log", "yesterday\n");
    let log = File::options().append(true).open(folder.path("log")).unwrap();
    exits_with(0, folder.command(&command).stdout(log));
    let log = folder.text("log");
    assert!(log.starts_with("yesterday\n") && log.contains("\"frame_ms\""), "{log}");
}
