//! Crowds: what is baked from glTF and from OBJ files, and what is refused.

use conelight::{Bake, BakeOptions, Cache, Output, Scene, SceneLoader};

use crate::animation::{morphed, skinned, sliding};
use crate::model::Model;
use crate::{Folder, assert_bounds, assert_near, probe};

const ALONE: &str = "members = [{ position = [0, 0, 0], offset = 0 }]";

fn level(keys: &str) -> String {
    format!("version = 1\n[[crowd]]\n{keys}")
}

/// The Z of the surface at a place and time.
fn z_at(scene: &Scene, place: [f32; 2], time_s: f32) -> f32 {
    5.0 - probe(&scene.frozen_at(time_s), place, Output::Depth).x
}

/// A red square, 2 m wide, whose left and right edges lie at these Z.
fn frame(left: f32, right: f32) -> String {
    format!(
        "mtllib paint.mtl\nusemtl red\nv -1 -1 {left}\nv 1 -1 {right}\nv 1 1 {right}\nv -1 1 {left}\nf 1 2 3 4\n"
    )
}

/// The numbers cross a power of ten, which sorting by name would get wrong.
fn sequence() -> Folder {
    let folder = Folder::new();
    folder.write("frames/paint.mtl", "newmtl red\nKd 1 0 0\n");
    for (number, left, right) in [(9, 0.0, 0.0), (10, 1.0, 1.0), (11, 1.0, 3.0)] {
        folder.write(&format!("frames/Wave_{number}.obj"), frame(left, right));
    }
    folder
}

#[test]
fn a_member_is_its_model_at_its_own_speed_and_offset_for_nodes_skins_and_morphs() {
    let bending = skinned().animated(
        "bend",
        (2, "translation"),
        "LINEAR",
        &[0.0, 2.0],
        &[0.0, 0.0, 1.0, 0.0, 0.0, 5.0],
    );
    let bulging = morphed(Model::square()).animated(
        "bulge",
        (0, "weights"),
        "LINEAR",
        &[0.0, 3.0],
        &[0.0, 0.0, 0.5, 1.0],
    );
    for model in [sliding(), bending, bulging] {
        let (folder, object) = (Folder::new(), model.open());
        folder.write("model.glb", model.glb());
        let keys = "path = 'model.glb'\nmembers = [{ position = [0, 0, 0] }]\noffset = 0.71\nspeed = 1.5";
        let crowd = folder.open("level.toml", level(keys));
        let found = [0.0, 0.33, 0.85, 1.9, 41.234].map(|time_s| {
            let (ours, truth) =
                (z_at(&crowd, [0.5, 0.2], time_s), z_at(&object, [0.5, 0.2], 1.5 * time_s + 0.71));
            assert!((ours - truth).abs() < 1e-3, "{ours} is not {truth} at {time_s} s");
            ours
        });
        assert!(found.iter().any(|z| (z - found[0]).abs() > 0.3), "{found:?}");
    }
}

#[test]
fn obj_files_play_in_the_order_of_their_numbers_blend_and_lead_back_to_the_first() {
    let scene = sequence()
        .open("level.toml", level(&format!("path = 'Frames\\wave_##.obj'\nframe_rate = 2\n{ALONE}")));
    for (time_s, z) in
        [(0.0, 0.0), (0.125, 0.25), (0.5, 1.0), (0.75, 1.75), (1.0, 2.5), (1.25, 1.25), (1.625, 0.25)]
    {
        assert_near([z_at(&scene, [0.5, 0.0], time_s); 3], [z; 3]);
    }
    let tilted = scene.frozen_at(1.0);
    assert_near(probe(&tilted, [0.0; 2], Output::Albedo), [1.0, 0.0, 0.0]);
    assert_near(probe(&tilted, [0.0; 2], Output::Normal), [0.1464, 0.5, 0.8536]);
}

#[test]
fn frames_may_number_their_normals_differently_and_stand_along_z() {
    let (folder, points) = (Folder::new(), "v -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\n");
    folder.write("f0.obj", format!("{points}vn 0 -1 0\nf 1//1 2//1 3//1\nf 1//1 3//1 4//1\n"));
    folder.write(
        "f1.obj",
        format!("{points}vn 0.6 -0.8 0\nvn 0 -0.8 0.6\nf 1//1 2//1 3//1\nf 1//2 3//2 4//2\n"),
    );
    let scene =
        folder.open("level.toml", level(&format!("path = 'f#.obj'\nframe_rate = 1\nup = 'z'\n{ALONE}")));
    assert_near(probe(&scene.frozen_at(1.0), [0.5, -0.5], Output::Normal), [0.8, 0.5, 0.9]);
    assert_near(probe(&scene.frozen_at(1.0), [-0.5, 0.5], Output::Normal), [0.5, 0.8, 0.9]);
}

#[test]
fn info_counts_the_members_and_its_bounds_hold_all_that_they_reach() {
    let keys = "path = ['frames/Wave_#.obj', 'frames/Wave_#.obj']\ngrid = [3, 2]\nspacing = 10\nvelocity = 1\n\
                position = [10000, 0, 0]\nrotation = [0, 90, 0]\n[sky]\ncolor = [1, 1, 1]";
    let scene = sequence().open("level.toml", level(keys));
    let (info, radius_m) = (scene.info(), 10_f32.sqrt());
    assert_eq!((info.crowds, info.crowd_members, info.crowd_triangles, info.triangles), (1, 6, 12, 0));
    // Four vertices in three frames and the one that closes the loop, held once for both models.
    assert_eq!(info.crowd_texture_bytes, 4 * 4 * 16);
    assert!(info.to_string().contains("crowds     1 (6 members, 12 triangles"));
    assert_eq!((scene.frozen_at(3.0).info().triangles, scene.warnings()), (12, &[][..]));
    let reach_m = 10.0 + radius_m;
    assert_bounds(&scene, [10_000.0 - reach_m, -1.0, -reach_m], [10_000.0 + reach_m, 1.0, reach_m]);
}

#[test]
fn a_reload_reads_frames_again_only_if_one_has_changed_or_been_added() {
    let (folder, mut loader) = (sequence(), SceneLoader::default());
    let (path, text) = (
        folder.write("level.toml", ""),
        level(&format!("path = 'frames/Wave_#.obj'\nframe_rate = 1\n{ALONE}")),
    );
    let z =
        |loader: &mut SceneLoader, time_s| z_at(&loader.load(&path, &text).unwrap().scene, [0.0; 2], time_s);
    let is_stale =
        |loader: &SceneLoader| loader.files().iter().any(|file| file.stamp.renewed() != file.stamp);
    assert_near([z(&mut loader, 1.0); 3], [1.0; 3]);
    // Another frame of the same length and age passes for the old one, so it cannot have been read.
    let second = folder.0.path().join("frames/Wave_10.obj");
    let modified = second.metadata().unwrap().modified().unwrap();
    let age = |time| std::fs::File::options().write(true).open(&second).unwrap().set_modified(time).unwrap();
    folder.write("frames/Wave_10.obj", frame(2.0, 2.0));
    age(modified);
    assert_near([z(&mut loader, 1.0); 3], [1.0; 3]);
    assert!(!is_stale(&loader));
    age(modified + std::time::Duration::from_secs(2));
    assert!(is_stale(&loader));
    assert_near([z(&mut loader, 1.0); 3], [2.0; 3]);
    folder.write("frames/Wave_12.obj", frame(4.0, 4.0));
    assert!(is_stale(&loader));
    assert_near([z(&mut loader, 3.0); 3], [4.0; 3]);

    let text = level(&format!("path = 'model.glb'\n{ALONE}"));
    for (model, expected) in
        [(sliding(), 1.0), (sliding().with("/animations/0/samplers/0/interpolation", "STEP"), 0.0)]
    {
        folder.write("model.glb", model.glb());
        assert_near([z_at(&loader.load(&path, &text).unwrap().scene, [0.0; 2], 2.0); 3], [expected; 3]);
    }
}

#[test]
fn a_bad_sequence_is_refused_with_the_frame_and_the_cause() {
    for (name, text, cause) in [
        (
            "Wave_12.obj",
            frame(0.0, 0.0) + "v 0 0 0\n",
            "Wave_12.obj: it has 5 vertices, but the frames before it have 4",
        ),
        ("Wave_12.obj", frame(0.0, 0.0).replace("f 1 2 3 4", "f 2 3 4 1"), "Wave_12.obj: its faces differ"),
        ("Wave_12.obj", frame(f32::NAN, 0.0), "Wave_12.obj: line 3: a vertex position is NaN"),
        ("Wave_12.obj", frame(1e9, 0.0), "Wave_12.obj: a vertex gets to"),
        ("Wave_12.obj", frame(0.0, 0.0)[..40].into(), "Wave_12.obj: "),
        ("Wave_13.obj", frame(0.0, 0.0), "frame 12 is missing"),
        ("Wave_009.obj", frame(0.0, 0.0), "two files have the number 9"),
    ] {
        let folder = sequence();
        folder.write(&format!("frames/{name}"), text);
        folder.assert_refused("level.toml", level(&format!("path = 'frames/Wave_#.obj'\n{ALONE}")), cause);
    }
}

#[test]
fn a_bad_entry_is_refused_with_the_cause() {
    let folder = sequence();
    folder.write("still.glb", Model::square().glb());
    folder.write("slide.glb", sliding().glb());
    for (path, cause) in [
        ("'still.glb'", "still.glb: it has no animation"),
        ("'gone.glb'", "gone.glb: there is no such file"),
        ("'frames/Wave_9.obj'", "name a sequence"),
        ("'frames/Wave_1#1.obj'", "no file has that name"),
        ("'frames/Wave_#1.obj'", "only one file"),
        ("[]", "at least one model"),
        ("'slide.glb'\nanimation = 'slid'", "did you mean `slide`"),
        ("'slide.glb'\nframe_rate = 0", "`frame_rate` must be from"),
    ] {
        folder.assert_refused("level.toml", level(&format!("path = {path}\n{ALONE}")), cause);
    }
    for (keys, cause) in [
        ("", "needs `members`, a `grid`, a `route` or a `size`"),
        ("size = [9, 9]", "`count` is missing"),
        ("size = [9, 9]\ncount = 1e18", "line 5: `count` must be from 1 to 250000"),
        ("size = [9, 9]\ncount = 2.5", "whole number"),
        ("size = [9, nan]\ncount = 2", "`size` must be from"),
        ("size = [9, 9]\ncount = 5000", "of its 5000 members fit"),
        ("grid = [250000, 250000]", "not 62500000000"),
        (
            "grid = [500, 500]\n[[crowd]]\npath = 'slide.glb'\ngrid = [1, 1]",
            "250001 members; the limit is 250000",
        ),
        ("grid = [2, 2]\ncount = 4", "`count` does not go with `grid`"),
        ("grid = [2, 2]\nscale = [2, 1]", "least value first"),
        ("grid = [2, 2]\nspede = 1", "did you mean `speed`"),
        ("members = []", "not 0"),
        ("members = [{ position = [0, 0, 0] }]\nvelocity = 1", "`size` is missing"),
        ("grid = [2, 2]\nposition = [1e7, 0, 0]", "km from the origin"),
    ] {
        folder.assert_refused("level.toml", level(&format!("path = 'slide.glb'\n{keys}")), cause);
    }
    let long = Model::square().animated("long", (0, "scale"), "LINEAR", &[0.0, 1e6], &[1.0; 6]);
    folder.write("long.glb", long.glb());
    folder.assert_refused(
        "level.toml",
        level(&format!("path = 'long.glb'\n{ALONE}")),
        "so lower `frame_rate`",
    );
}

#[test]
fn adding_a_crowd_leaves_the_bake_valid() {
    let folder = sequence();
    let still = "version = 1\n[[model]]\npath = 'frames/Wave_9.obj'\n";
    let bake = Bake::load_or_make(
        &folder.open("level.toml", still),
        &BakeOptions::default(),
        &Cache::none(),
        &|_| (),
    );
    let crowded = folder.open("level.toml", format!("{still}[[crowd]]\npath = 'frames/Wave_#.obj'\n{ALONE}"));
    assert_eq!(bake.stale_because(&crowded), None);
}

#[test]
fn a_model_in_centimetres_is_noticed() {
    let (folder, keys) = (sequence(), "path = 'frames/Wave_#.obj'\nscale = 100\n");
    let scene = folder.open("scene.toml", level(&format!("{keys}{ALONE}")));
    crate::assert_warns(&scene, "a crowd's members are");
    folder.assert_refused("scene.toml", level(&format!("{keys}size = [9, 9]\ncount = 5")), "`scale = 0.01`");
}
