//! Bad OBJ and MTL files are refused with the name, the line and the cause.

use conelight::Scene;
use image::ImageFormat;

use crate::model::{encode, quarters};
use crate::obj::SQUARE;
use crate::{Folder, assert_refused};

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\n";

#[test]
fn each_fault_in_a_model_is_named_with_its_line() {
    let folder = Folder::new();
    for (right, wrong, cause) in [
        ("4/4/1", "5/4/1", "line 12: vertex 5 is out of range: the file has 4"),
        ("4/4/1", "-5/4/1", "line 12: vertex -5 is out of range: 4 come before it"),
        ("4/4/1", "0/4/1", "line 12: vertex 0 is out of range: they count from 1"),
        ("4/4/1", "4/4294967297/1", "line 12: texture coordinate 4294967297 is out of range"),
        ("4/4/1", "4/4/2", "line 12: normal 2 is out of range"),
        ("4/4/1", "4.5", "line 12: `4.5` is not a corner"),
        ("v 1.0 1.0 0.0", "v 1 nan 0", "line 4: a vertex position is NaN"),
        ("v 1.0 1.0 0.0", "v 1 1.#INF 0", "line 4: a vertex position is NaN or infinite"),
        ("v 1.0 1.0 0.0", "v 1 1", "line 4: `v` needs 3 numbers, but has 2"),
        ("v 1.0 1.0 0.0", "v 1 one 0", "line 4: `one` is not a number"),
        ("v 1.0 1.0 0.0", "v 1e300 1 0", "line 4: a vertex lies 1e300 from the origin"),
        ("v 1.0 1.0 0.0", "v 1e8 1 0", "over 10000 km from the origin"),
    ] {
        folder.assert_refused("bad.obj", SQUARE.replace(right, wrong), cause);
    }
}

#[test]
fn what_is_not_an_obj_file_is_told_apart() {
    let folder = Folder::new();
    folder.assert_refused("empty.obj", "", "the file is empty");
    folder.assert_refused("pointer.obj", LFS_POINTER, "git lfs pull");
    folder.assert_refused("page.obj", "<html>Not found</html>\n", "it is not OBJ");
    folder.assert_refused("picture.obj", quarters([[0; 4]; 4]), "it is binary data");
    folder.assert_refused("cloud.obj", "v 0 0 0\nv 1 0 0\n", "point cloud");
    folder.assert_refused("paint.mtl", "newmtl paint\n", "name the .obj file");
    assert_refused(folder.0.path().join("gone.obj"), "no such file");
}

#[test]
fn a_model_cut_off_before_its_third_corner_says_so() {
    let folder = Folder::new();
    for length in 1..SQUARE.find("3/3/1").unwrap() + "3/3/1".len() {
        folder.assert_refused("cut.obj", &SQUARE[..length], "cut off");
    }
}

#[test]
fn each_fault_in_a_library_or_an_image_is_named() {
    let folder = Folder::new();
    let png = quarters([[9; 4]; 4]);
    folder.write("cut.png", &png[..png.len() - 20]);
    folder.write("pointer.png", LFS_POINTER);
    folder.write("wide.png", encode(image::GrayImage::new(16385, 1), ImageFormat::Png));
    for (library, cause) in [
        ("newmtl paint\nKd 1 red 0\n", "`square.mtl`: line 2: `red` is not a number"),
        ("newmtl paint\nKe nan 0 0\n", "line 2: `ke` must be from 0 to 1e12"),
        ("newmtl paint\nKd 1 0.", "line 2: the file is cut off"),
        ("newmtl paint\nmap_Kd -s inf a.png\n", "line 2: `-s` needs a finite number"),
        ("newmtl paint\n\nmap_Kd cut.png\n", "`square.mtl`: line 3: image `cut.png` is damaged"),
        ("newmtl paint\nmap_Kd pointer.png\n", "image `pointer.png`: it is a Git LFS pointer"),
        ("newmtl paint\nmap_d wide.png\n", "image `wide.png` is 16385x1"),
        ("<html>Not found</html>\n", "it is not MTL"),
        (LFS_POINTER, "`square.mtl`: it is a Git LFS pointer"),
    ] {
        folder.write("square.mtl", library);
        folder.assert_refused("square.obj", SQUARE, cause);
    }
}

#[test]
fn limits_are_checked_before_memory_is_spent() {
    let folder = Folder::new();
    let face = |corners| format!("f{}\n", " 1".repeat(corners));
    folder.assert_refused(
        "fan.obj",
        format!("{SQUARE}{}", face(10_001)),
        "line 13: a face has 10001 corners",
    );
    folder.assert_refused(
        "fans.obj",
        format!("{SQUARE}{}", face(10_000).repeat(11)),
        "export it as triangles",
    );
    folder.assert_refused("name.obj", format!("g {}\n{SQUARE}", "x".repeat(5000)), "a name has 5000 bytes");
    let sparse = folder.0.path().join("sparse.obj");
    std::fs::File::create(&sparse).unwrap().set_len(5 << 30).unwrap();
    assert_refused(sparse, "it has 5368709120 bytes; the limit is");

    // The header of a TGA that claims 1 GiB of pixels.
    let header = [0, 0, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x40, 0, 0x40, 32, 8];
    let (mut library, mut model) = (String::new(), SQUARE.to_string());
    for index in 0..17 {
        folder.write(&format!("{index}.tga"), header);
        library += &format!("newmtl m{index}\nmap_Kd {index}.tga\n");
        model += &format!("usemtl m{index}\nf 1 2 3\n");
    }
    folder.write("square.mtl", library);
    folder.assert_refused("bomb.obj", model, "17408 MiB of decoded textures");
}

#[test]
fn a_library_or_an_image_on_a_server_is_refused_and_not_fetched() {
    let (folder, server) = (Folder::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    server.set_nonblocking(true).unwrap();
    let address = format!("http://{}/remote", server.local_addr().unwrap());
    folder.assert_refused("a.obj", SQUARE.replace("square", &address), "network address");
    folder.write("square.mtl", format!("newmtl paint\nmap_Kd {address}.png\n"));
    folder.assert_refused("a.obj", SQUARE, "network address");
    folder.write("remote.png", quarters([[255; 4]; 4]));
    assert_eq!(folder.open("a.obj", SQUARE).info().textures, 1, "a copy beside the model serves");
    assert_eq!(server.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

/// Opening a pipe that has no writer would wait for ever.
#[cfg(unix)]
#[test]
fn a_pipe_is_never_opened() {
    let folder = Folder::new();
    let pipe = folder.0.path().join("pipe.obj");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    folder.write("square.mtl", "newmtl paint\nmap_Kd pipe.obj\n");
    for (name, text) in [
        ("a.obj", SQUARE.into()),
        ("a.obj", SQUARE.replace("square.mtl", "pipe.obj")),
        ("a.toml", "version = 1\nmodel.path = 'pipe.obj'".into()),
    ] {
        folder.assert_refused(name, text, "not an ordinary file");
    }
    let scene = Scene::open("cornell").unwrap();
    assert!(conelight::Bake::load(&pipe, &scene).unwrap_err().to_string().contains("not an ordinary file"));
    assert!(conelight::Picture::load(&pipe).unwrap_err().to_string().contains("not an ordinary file"));
}
