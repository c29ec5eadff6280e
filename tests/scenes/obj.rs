//! The geometry of OBJ files, the ways in which they are saved, and their place in a scene.

use conelight::glam::{Vec3, vec3};
use conelight::{Output, Scene, SceneLoader};

use crate::model::quarters;
use crate::{Folder, assert_bounds, assert_near, assert_warns, probe};

/// Two metres wide, and facing +Z.
pub const SQUARE: &str = "\
mtllib square.mtl
v -1.0 -1.0 0.0
v 1.0 -1.0 0.0
v 1.0 1.0 0.0
v -1.0 1.0 0.0
vt 0 0
vt 1 0
vt 1 1
vt 0 1
vn 0 0 1
usemtl paint
f 1/1/1 2/2/1 3/3/1 4/4/1
";
const FACE: &str = "f 1/1/1 2/2/1 3/3/1 4/4/1";
const PAINT: &str = "newmtl paint\nKd 0.5 0.25 1.0\nKe 3 2 1\n";
/// Two slopes that meet in a ridge along Y.
const ROOF: &str = "v -1 -1 0\nv 0 -1 1\nv 0 1 1\nv -1 1 0\nv 1 -1 0\nv 1 1 0\n";

fn folder_with_paint() -> Folder {
    let folder = Folder::new();
    folder.write("square.mtl", PAINT);
    folder
}

pub fn normal_at(scene: &Scene, point: [f32; 2]) -> Vec3 {
    probe(scene, point, Output::Normal) * 2.0 - 1.0
}

#[track_caller]
fn assert_is_painted_square(scene: &Scene) {
    assert_bounds(scene, [-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]);
    assert_eq!((scene.info().triangles, scene.info().glowing_triangles), (2, 2));
    assert_eq!(scene.warnings(), [""; 0]);
    assert_near(probe(scene, [0.5, 0.2], Output::Albedo), [0.5, 0.25, 1.0]);
    assert_near(normal_at(scene, [-0.5, 0.2]), Vec3::Z);
}

#[test]
fn every_way_to_write_a_face_gives_the_same_square() {
    let folder = folder_with_paint();
    for face in [
        "f 1 2 3 4",
        "f 1/1 2/2 3/3 4/4",
        "f 1//1 2//1 3//1 4//1",
        "f 1/0/1 2/0/1 3/0/1 4/0/1",
        "f -4/-4/-1 -3/-3/-1 -2/-2/-1 -1/-1/-1\nv 9 9 9",
        "f 1 2 3\nf 1 3 4",
        "f 1 2 \\\n  3 4 # all of it",
        "f 1 2 3 4\nf 1 1 2\nf 3 3 3 3",
        "f 1 2 3 5\nv -1 1 0 1.0",
    ] {
        assert_is_painted_square(&folder.open("square.obj", SQUARE.replace(FACE, face)));
    }
}

#[test]
fn it_reads_the_same_however_it_was_saved() {
    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(bytes).collect()
    }
    let ways: [fn(&str) -> Vec<u8>; 13] = [
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
        |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
        |text| text.replace("paint", "Außenwand grün").chars().map(|letter| letter as u8).collect(),
        |text| [b"# gr\xf6\xdfer\n", text.as_bytes()].concat(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace(' ', " \t").replace('\n', " # note\n\n  ").into(),
        |text| text.to_uppercase().into(),
        |text| text.replace(".0", ",0").replace("0.25", "2.5E-1").into(),
        |text| text.trim_end().into(),
        |text| format!("{text}\x1a\0\0").into(),
        |text| text.replace("paint", "Peinture écaillée #2").into(),
    ];
    for save in ways {
        let folder = Folder::new();
        folder.write("square.mtl", save(PAINT));
        assert_is_painted_square(&folder.open("My Square.OBJ", save(SQUARE)));
    }
}

#[test]
fn a_library_is_found_however_it_is_named() {
    let folder = Folder::new();
    folder.write("Материалы/old paint.mtl", PAINT);
    folder.write("other.mtl", "newmtl other\n");
    folder.write("empty.mtl", "");
    folder.write("beside.mtl", PAINT);
    folder.write("twin.mtl", PAINT);
    for names in [
        "Материалы/old paint.mtl",
        r#""материалы\OLD PAINT.MTL""#,
        "Материалы/old%20paint.mtl",
        r"D:\work\Материалы\old paint.mtl",
        "other.mtl empty.mtl Материалы/old paint.mtl",
        "other.mtl\nmtllib ../export/beside.mtl",
    ] {
        assert_is_painted_square(&folder.open("model.obj", SQUARE.replace("square.mtl", names)));
    }
    assert_is_painted_square(&folder.open("twin.obj", SQUARE));
}

#[test]
fn a_concave_polygon_keeps_its_notch_and_its_front() {
    let corners = "v 1 1 0\nv 0 0 0\nv -1 1 0\nv -1 -1 0\nv 1 -1 0\n";
    let folder = folder_with_paint();
    folder.write("dark.toml", "version = 1\nmodel.path = 'notched.obj'");
    for (face, glow) in [("1 2 3 4 5", vec3(3.0, 2.0, 1.0)), ("5 4 3 2 1", Vec3::ZERO)] {
        folder.write("notched.obj", format!("mtllib square.mtl\nusemtl paint\n{corners}f {face}\n"));
        let scene = Scene::open(folder.0.path().join("dark.toml")).unwrap();
        assert_near(probe(&scene, [0.0, 0.5], Output::Depth), Vec3::ZERO);
        for point in [[0.8, 0.5], [-0.8, 0.5], [0.0, -0.5]] {
            assert_near(probe(&scene, point, Output::Depth), [5.0; 3]);
            assert_near(probe(&scene, point, Output::Hdr), glow);
        }
    }
}

#[test]
fn only_faces_of_one_smoothing_group_share_their_normals() {
    let (flat, smooth) = (vec3(-1.0, 0.0, 1.0).normalize(), Vec3::Z);
    for (faces, normal) in [
        ("f 1 2 3 4\nf 2 5 6 3", flat),
        ("s 1\nf 1 2 3 4\nf 2 5 6 3", smooth),
        ("s 1\nf 1 2 3 4\ng other\nusemtl other\nf 2 5 6\nf 2 6 3", smooth),
        ("s 1\nf 1 2 3 4\ns 2\nf 2 5 6 3", flat),
        ("s 1\ns off\nf 1 2 3 4\nf 2 5 6 3", flat),
        ("vn 0 0 0\nf 1//1 2//1 3//1 4//1", flat),
        ("vn nan -1.#IND 0\ns 1\nf 1//1 2//1 3//1 4//1\nf 2 5 6 3", smooth),
        ("vn 0 3 4\ns 1\nf 1//1 2//1 3//1 4//1\nf 2 5 6 3", vec3(0.0, 0.6, 0.8)),
    ] {
        let scene = Folder::new().open("roof.obj", format!("{ROOF}{faces}\n"));
        assert_near(normal_at(&scene, [-1e-4, 0.3]), normal);
    }
}

#[test]
fn objects_and_groups_are_nodes_that_a_scene_file_can_move() {
    let folder = Folder::new();
    folder.write("house.obj", format!("{ROOF}o roof\ng west\nf 1 2 3 4\ng tiles east\nf 2 5 6 3\n"));
    for (node, triangles) in [("roof", 4), ("west", 2), ("east", 2), ("tiles east", 2), ("roof/tiles", 2)] {
        let text = format!("version = 1\nmodel.path = 'house.obj'\nobject.node = '{node}'");
        assert_eq!(folder.open("house.toml", text).info().movable_triangles, triangles, "{node}");
    }
    let text =
        "version = 1\nmodel = { path = 'house.obj', scale = 2 }\ndoor = { node = 'west', angle = 180 }";
    let scene = folder.open("house.toml", text).frozen_at(0.0);
    assert_near(probe(&scene, [-1.0, 0.0], Output::Depth), Vec3::ZERO);
    assert_near(probe(&scene, [1.0, 0.0], Output::Depth), [4.0; 3]);
}

#[test]
fn a_survey_far_from_the_origin_keeps_its_millimetres() {
    let folder = Folder::new();
    folder.write("far.obj", "v 5000000.001 0 0\nv 5000000.021 0 0\nv 5000000.001 1 0\nf 1 2 3\n");
    let scene =
        folder.open("near.toml", "version = 1\nmodel = { path = 'far.obj', position = [-5e6, 0, 0] }");
    assert_bounds(&scene, [0.001, 0.0, 0.0], [0.021, 1.0, 0.0]);
}

#[test]
fn a_room_in_centimetres_is_noticed_until_a_scene_file_gives_its_scale() {
    let folder = folder_with_paint();
    assert_warns(&folder.open("room.obj", SQUARE.replace("1.0", "150")), "0.01 for centimetres");
    assert_eq!(folder.open("room.toml", "version = 1\nmodel.path = 'room.obj'").warnings(), [""; 0]);
}

#[test]
fn the_sky_of_a_bare_model_is_no_brighter_than_the_light_of_a_small_glowing_panel() {
    let folder = Folder::new();
    folder.write("square.mtl", "newmtl paint\nKe 1000\n");
    // A wall that makes the panel this share of all the area.
    for (share, sky) in [(0.5, 50.0), (0.01, 10.0), (0.001, 2.5)] {
        let wall = format!("usemtl None\nv 0 0 -1\nv 100 0 -1\nv 0 {} -1\nf -3 -2 -1\n", 0.08 / share - 0.08);
        let given = Vec3::from(folder.open("room.obj", format!("{SQUARE}{wall}")).info().sky);
        assert_near([given.dot(vec3(0.2126, 0.7152, 0.0722)); 3], [sky; 3]);
    }
}

#[test]
fn what_is_left_out_gets_one_warning() {
    for (extra, warning) in [
        ("l 1 2\np 3\nf 1 2\n", "points and lines"),
        ("cstype bezier\ndeg 3\ncurv 0 1 1 2 3 4\nend\n", "free-form"),
        ("csh ls\ncall other.obj\n", "`csh`, `call`"),
    ] {
        let scene = folder_with_paint().open("square.obj", format!("{SQUARE}{extra}{extra}"));
        assert_warns(&scene, warning);
        assert_eq!((scene.warnings().len(), scene.info().triangles), (1, 2));
    }
}

#[test]
fn a_library_or_an_image_that_changes_or_turns_up_is_noticed() {
    let (folder, mut loader) = (Folder::new(), SceneLoader::default());
    let model = folder.write("square.obj", SQUARE);
    loader.load_bare(&model).unwrap();
    for (name, bytes, albedo) in [
        ("square.mtl", PAINT.into(), [0.5, 0.25, 1.0]),
        ("square.mtl", "newmtl paint\nmap_Kd a.png".into(), [0.6; 3]),
        ("a.png", quarters([[255, 0, 0, 255]; 4]), [1.0, 0.0, 0.0]),
        ("a.png", [quarters([[0, 255, 0, 255]; 4]), vec![0; 64]].concat(), [0.0, 1.0, 0.0]),
    ] {
        let has_changed =
            |loader: &SceneLoader| loader.files().iter().any(|file| file.stamp.renewed() != file.stamp);
        assert!(!has_changed(&loader));
        folder.write(name, bytes);
        assert!(has_changed(&loader), "{name}");
        assert_near(probe(&loader.load_bare(&model).unwrap().0.scene, [0.0; 2], Output::Albedo), albedo);
    }
}
