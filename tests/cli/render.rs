//! `render`

use conelight::{Choice, Output};

use crate::{Folder, LAMP, ROUGH_BAKE, SMALL, cornell_with, exits_with};

fn render(folder: &Folder, flags: &str) -> String {
    folder.run(&format!("render cornell {SMALL} --frames 2 {flags}")).out
}

#[test]
fn every_output_passes_validation_and_is_its_own_picture() {
    let (folder, mut pictures) = (Folder::new(), Vec::new());
    folder.write("lit.toml", cornell_with(LAMP));
    for output in Output::ALL {
        let name = output.name();
        folder.run(&format!("render lit.toml {SMALL} --frames 2 --output {name} --validate -o a.exr"));
        let picture = folder.picture("a.exr");
        assert!(picture.pixels().iter().all(|pixel| pixel.is_finite()), "{name}");
        assert!(picture.mean().max_element() > 0.0, "{name} is black");
        assert!(!pictures.contains(&picture), "{name} repeats another output");
        pictures.push(picture);
    }
}

#[test]
fn with_no_file_named_it_writes_a_new_one() {
    let folder = Folder::new();
    folder.write("cornell.png", "a texture");
    assert_eq!(render(&folder, "--gi off"), "cornell-2.png\n");
    assert_eq!(folder.picture("cornell-2.png").size().to_array(), [32, 24]);
    assert_eq!(folder.text("cornell.png"), "a texture");
    folder.assert_fails(2, "render cornell --camera tour --fps 30", &["--out"]);
}

#[test]
fn numbered_frames_make_their_folder() {
    let folder = Folder::new();
    render(&folder, "--gi off --fps 10 --until 0.1 -o film/take/a-##.png");
    assert_eq!(folder.picture("film/take/a-01.png").size().to_array(), [32, 24]);
}

#[test]
fn tiny_and_odd_sizes_pass_validation() {
    let folder = Folder::new();
    for (width, height) in [(1, 1), (37, 5)] {
        render(&folder, &format!("--size {width}x{height} --validate -o a.png"));
        let picture = folder.picture("a.png");
        assert_eq!(picture.size().to_array(), [width, height]);
        assert!(picture.mean().max_element() > 0.0);
    }
}

#[test]
fn the_same_command_gives_the_same_bytes_with_a_cold_cache_too() {
    let folder = Folder::new();
    let command = format!("render cornell {SMALL} --camera tour --time 2 --frames 5 -o a.exr");
    let [cold, warm] = [(); 2].map(|()| {
        exits_with(0, folder.command(&command).env("XDG_CACHE_HOME", folder.path("cache")));
        folder.read("a.exr")
    });
    assert!(cold == warm);
    assert!(folder.path("cache/conelight").is_dir());
}

#[test]
fn the_last_flag_wins() {
    let folder = Folder::new();
    let first = "--size 9x9 --gi realtime --output albedo --camera nowhere --set gi.levels=2 -o first.exr";
    let printed =
        render(&folder, &format!("{first} --size 5x3 --gi off --output gi --camera main -o last.exr"));
    assert_eq!(printed.trim(), "last.exr");
    let picture = folder.picture("last.exr");
    assert_eq!((picture.size().to_array(), picture.mean().max_element()), ([5, 3], 0.0));
    assert!(!folder.path("first.exr").exists());
}

#[test]
fn the_tiers_that_use_a_bake_pass_validation_and_give_light() {
    let folder = Folder::new();
    for tier in ["baked", "hybrid"] {
        render(&folder, &format!("--gi {tier} {ROUGH_BAKE} --output gi --validate -o a.exr"));
        assert!(folder.picture("a.exr").mean().min_element() > 0.0, "{tier}");
        let contradiction = format!("render cornell --no-bake --gi {tier} -o a.exr");
        folder.assert_fails(2, &contradiction, &["--no-bake"]);
    }
}

#[test]
fn any_intermediate_image_can_be_saved_by_name() {
    let folder = Folder::new();
    let command = format!("render cornell {SMALL} --frames 1 -o a.exr --validate");
    let refusal = folder.assert_fails(2, &format!("{command} --save ?=b.exr"), &["unknown image"]).err;
    let names: Vec<_> = refusal.split("choose from ").nth(1).unwrap().trim().split(", ").collect();
    let file = |name: &str| name.replace('/', "-") + ".exr";
    let saves: String = names.iter().map(|name| format!(" --save {name}={}", file(name))).collect();
    let printed = folder.run(&format!("{command}{saves}")).out;
    assert!(printed.lines().skip(1).eq(names.iter().map(|name| file(name))));
    assert_eq!(folder.picture("shade-hdr.exr"), folder.picture("a.exr"));
    let cost = folder.picture("gi-cost.exr").mean();
    assert!(cost.x > 0.0 && cost.y >= cost.x, "{cost}");
}
