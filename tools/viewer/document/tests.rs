use conelight::glam::DVec3;

use super::tables::{self, number, table};
use super::*;

const LEVEL: &str = "\
# The cellar
version = 1

[[light]]  # over the stairs
type = 'point'
Position = [0,2,   0]
intensity = 50   # a weak bulb

[sky]
color = [1, 1, 1]

# By the door
[[light]]
type = 'point'
position = [4, 2, 0]
intensity = 70

[settings]
gi.levels = 3  # enough here
bloom.strength = 0
gi.cones = 2
";

struct Opened {
    folder: tempfile::TempDir,
    document: Document,
}

impl Opened {
    fn new(text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut opened = Self { document: Document::new(&folder.path().join("level.toml")), folder };
        opened.write(text);
        opened.document.refresh();
        opened
    }

    fn write(&self, text: &str) {
        std::fs::write(self.folder.path().join("level.toml"), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    fn set_intensity(&mut self, light: usize, candela: f64) {
        self.document.edit(|root| {
            tables::set(tables::entry_mut(root, "light", light).unwrap(), "intensity", number(candela));
        });
    }
}

#[test]
fn saving_changes_only_what_was_edited() {
    for line_end in ["\n", "\r\n"] {
        let mut opened = Opened::new(&LEVEL.replace('\n', line_end));
        assert!(!opened.document.is_edited());
        opened.set_intensity(0, 62.5);
        opened.document.edit(|root| {
            tables::set(tables::entry_mut(root, "light", 0).unwrap(), "position", tables::vector(DVec3::ONE));
        });
        opened.document.set_setting("gi.levels", Some(4.into()));
        opened.document.save().unwrap();
        let expected =
            LEVEL.replace("= 50", "= 62.5").replace("[0,2,   0]", "[1, 1, 1]").replace("= 3", "= 4");
        assert_eq!(opened.read("level.toml"), expected.replace('\n', line_end));
        assert!(!opened.document.is_edited());
    }
}

#[test]
fn a_setting_is_found_in_every_spelling() {
    let spellings = [
        "",
        "[settings]\n'GI.Levels' = 3",
        "[Settings.gi]\nlevels = 3",
        "settings.gi.levels = 3",
        "settings = { gi = { levels = 3 } }",
    ];
    for spelling in spellings {
        let mut opened = Opened::new(&format!("version = 1\n{spelling}\n"));
        opened.document.set_setting("gi.levels", Some(4.into()));
        opened.document.set_setting("exposure.auto", Some(false.into()));
        opened.document.save().unwrap();
        let mut settings = Opened::new(&opened.read("level.toml")).document.settings();
        settings.sort();
        let expected = [("exposure.auto", "false"), ("gi.levels", "4")];
        assert_eq!(settings, expected.map(|(key, value)| (key.into(), value.into())), "{spelling}");
        opened.document.set_setting("gi.levels", None);
        opened.document.set_setting("exposure.auto", None);
        assert_eq!(opened.document.text().trim(), "version = 1");
    }
}

#[test]
fn entries_are_added_and_removed_in_every_spelling() {
    for spelling in
        ["[[light]]\nx = 1", "[Light]\nx = 1", "light = [{ x = 1 }]", "light = { x = 1 }", "light.x = 1"]
    {
        let mut document = Opened::new(&format!("version = 1\n{spelling}\n")).document;
        let xs = |document: &Document| {
            let toml: DocumentMut = document.text().parse().unwrap();
            let lights = tables::entries(toml.as_table(), "light");
            lights.iter().map(|light| light.get("x").unwrap().as_integer().unwrap()).collect::<Vec<_>>()
        };
        document.edit(|root| tables::push(root, "light", table([("x", 2.into())])));
        assert_eq!(xs(&document), [1, 2], "{spelling}");
        document.edit(|root| tables::remove_entry(root, "light", 0));
        assert_eq!(xs(&document), [2], "{spelling}");
    }
}

#[test]
fn a_change_on_disk_is_merged_with_the_edits_even_if_only_saving_finds_it() {
    let mut opened = Opened::new(LEVEL);
    opened.set_intensity(0, 60.0);
    opened.write(&LEVEL.replace("= 70", "= 80"));
    opened.document.save().unwrap();
    assert_eq!(opened.read("level.toml"), LEVEL.replace("= 50", "= 60").replace("= 70", "= 80"));
}

#[test]
fn a_newer_file_is_never_saved_over_and_both_versions_can_be_kept() {
    for theirs in [LEVEL.replace("= 50", "= 55"), LEVEL.replace("[sky]", "[sky")] {
        let mut opened = Opened::new(LEVEL);
        opened.set_intensity(0, 60.0);
        opened.write(&theirs);
        assert!(opened.document.save().unwrap_err().to_string().contains("changed on disk"));
        opened.document.save_as_new().unwrap();
        assert_eq!(opened.read("level.toml"), theirs);
        assert_eq!(opened.read("level-2.toml"), LEVEL.replace("= 50", "= 60"));
    }
}

#[test]
fn a_drag_is_one_step_to_undo_and_so_is_taking_the_file() {
    let mut opened = Opened::new(LEVEL);
    for candela in [51.0, 52.0, 53.0] {
        opened.set_intensity(0, candela);
    }
    assert!(opened.document.undo() && !opened.document.is_edited() && !opened.document.undo());
    assert!(opened.document.redo());
    opened.write(&LEVEL.replace("= 50", "= 55"));
    opened.document.revert().unwrap();
    assert!(opened.document.text().contains("= 55") && !opened.document.is_edited());
    assert!(opened.document.undo() && opened.document.text().contains("= 53"));
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_read_only_file_is_left_alone() {
    use std::os::unix::fs::PermissionsExt;
    let mut opened = Opened::new(LEVEL);
    let [file, link] = ["level.toml", "link.toml"].map(|name| opened.folder.path().join(name));
    std::os::unix::fs::symlink(&file, &link).unwrap();
    opened.document = Document::new(&link);
    opened.document.refresh();
    opened.set_intensity(1, 9.0);
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o440)).unwrap();
    assert!(opened.document.save().unwrap_err().to_string().contains("read-only"));
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    opened.document.save().unwrap();
    assert!(link.is_symlink() && opened.read("level.toml").contains("= 9"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
