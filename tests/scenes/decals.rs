//! Decals and cel styles in the scene file.

use conelight::{Bake, BakeOptions, Cache, Output, Scene};

use crate::{Folder, assert_near, probe};

const WALL: &str = "v -9 -9 0\nv 9 -9 0\nv 9 9 0\nv -9 9 0\nf 1 2 3 4\n";
const DECAL: &str = "[[decal]]\nposition = [0, 0, 0]\ndirection = [0, 0, -1]\nsize = [2, 2]\n";

fn with_wall(entries: &str) -> String {
    format!("version = 1\nshading = 'lambert'\n[[model]]\npath = 'wall.obj'\n{entries}")
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("wall.obj", WALL);
    paint(&folder, 4, [255, 0, 0, 255]);
    folder
}

fn paint(folder: &Folder, side: u32, texel: [u8; 4]) {
    image::RgbaImage::from_pixel(side, side, texel.into()).save(folder.write("sign.png", "")).unwrap();
}

#[test]
fn a_feathered_decal_is_half_there_half_way_through_its_edge() {
    let folder = folder();
    let scene = folder.open("a.toml", with_wall(&format!("{DECAL}color = [0, 0, 0]\nfeather = 0.4")));
    let bare = probe(&scene, [3.0, 0.0], Output::Albedo);
    assert_near(probe(&scene, [0.5, 0.0], Output::Albedo), [0.0; 3]);
    assert_near(probe(&scene, [0.8, 0.0], Output::Albedo), bare / 2.0);
}

#[test]
fn the_path_tracer_lets_a_decal_glow_on_other_surfaces() {
    let folder = folder();
    // A half plane 1 m before the wall. The probe looks past its edge.
    folder.write("lid.obj", "v 0.01 -900 1\nv 900 -900 1\nv 900 900 1\nv 0.01 900 1\nf 4 3 2 1\n");
    let lid = "[[model]]\npath = 'lid.obj'\n[[decal]]\nposition = [0, 0, 1]\ndirection = [0, 0, 1]\n\
               size = [2000, 2000]\ncolor = [0, 0, 0]\nemission = [100, 0, 0]\n";
    let scene = folder.open("a.toml", with_wall(lid));
    let gi = probe(&scene, [0.0, 0.0], Output::Gi);
    // It fills half of what the wall sees.
    assert!((gi.x - 50.0).abs() < 7.0 && gi.y == 0.0, "{gi}");
}

#[test]
fn a_decal_s_map_is_watched_and_read_again_when_it_changes() {
    let (folder, mut loader) = (folder(), conelight::SceneLoader::default());
    let text = with_wall(&format!("{DECAL}map = 'sign.png'"));
    let path = folder.write("a.toml", &text);
    let color = |scene: &Scene| probe(scene, [0.0, 0.0], Output::Albedo);
    assert_near(color(&loader.load(&path, &text).unwrap().scene), [1.0, 0.0, 0.0]);
    paint(&folder, 64, [0, 255, 0, 255]);
    assert!(loader.files().iter().any(|file| file.stamp.renewed() != file.stamp));
    assert_near(color(&loader.load(&path, &text).unwrap().scene), [0.0, 1.0, 0.0]);
}

#[test]
fn decals_and_styles_leave_the_bake_valid_but_make_another_benchmark() {
    let folder = Folder::new();
    let open =
        |entries: &str| folder.open("a.toml", format!("version = 1\n[[model]]\npath = 'cornell'\n{entries}"));
    let (bare, dressed) = (open(""), open(&format!("{DECAL}[[material]]\nname = 'red'\nstyle = 'cel'")));
    let bake = Bake::load_or_make(&bare, &BakeOptions::default(), &Cache::none(), &|_| ());
    assert_eq!(bake.stale_because(&dressed), None);
    assert_ne!(bare.digest(), dressed.digest());
}

#[test]
fn mistakes_in_decals_and_styles_are_refused_with_their_cause() {
    let folder = folder();
    folder.write("cut.png", &std::fs::read(folder.0.path().join("sign.png")).unwrap()[..40]);
    for (keys, cause) in [
        ("colour = [1, 1, 1]", "`color`"),
        ("opacity = nan", "`opacity` must be from 0 to 1"),
        ("map = 'wall.obj'", "is not PNG"),
        ("normal_map = 'cut.png'", "cut.png"),
        ("fade_angles = [80, 60]", "the smaller first"),
        ("fade_out = 1", "`fade_out` does nothing without `life`"),
        ("emission_map = 'sign.png'", "`emission_map` does nothing without `emission`"),
        ("border = 0.1\nslice = 1", "`border` needs a map"),
        ("map = 'sign.png'\nborder = 0.1", "`slice` is missing"),
        ("map = 'sign.png'\nborder = [0.1, 0.1]\nslice = 1", "[left, top, right, bottom]"),
        ("map = 'sign.png'\nborder = 0.1\nslice = 3", "more than the map's 4x4 texels"),
        ("[[decal]]\nsize = [1, 1]", "`position` is missing"),
        ("[[decal]]\nposition = [0, 0, 0]\nsize = [1, 0]", "`size` must be from 0.001"),
        ("[[decal]]\nposition = [0, 0, 0]\nsize = 1", "[width, height]"),
        (&DECAL.repeat(4096), "4097 `decal` entries; the limit is 4096"),
        ("[[material]]\nname = 'a'\nstyle = 'toon'", "toon"),
        ("[[material]]\nname = 'a'\nbands = 3", "without `style = \"cel\"`"),
        ("[[material]]\nname = 'a'\nstyle = 'cel'\nbands = 9", "from 2 to 8"),
        ("[[material]]\nname = 'a'\nstyle = 'cel'\nbands = 2.5", "`bands` must be a whole number"),
    ] {
        folder.assert_refused("a.toml", with_wall(&format!("{DECAL}{keys}")), cause);
    }
}
