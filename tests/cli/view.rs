//! `view`, on an X server that each test starts for itself.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{Folder, Running, SMALL, exits_with, poll};

struct Display {
    name: String,
    _server: Running,
}

impl Display {
    fn new() -> Self {
        // The server picks a free number, and prints it once it is ready.
        let arguments = "-displayfd 1 -screen 0 160x120x24 -nolisten tcp -noreset".split(' ');
        let mut server = Running::start(Command::new("Xvfb").args(arguments).stdout(Stdio::piped()));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { name: format!(":{number}"), _server: server }
    }

    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.args(words).env("DISPLAY", &self.name);
        command
    }

    #[track_caller]
    fn xdotool(&self, arguments: &str) {
        exits_with(0, &mut self.command(&format!("xdotool {arguments}")));
    }

    fn window(&self) -> Option<String> {
        let found = self.command("xdotool search --onlyvisible --name conelight").output().unwrap().stdout;
        String::from_utf8(found).unwrap().lines().next().map(Into::into)
    }

    /// The window's pixels, if it has this size and shows something all the way to its middle row's end.
    fn picture(&self, window: &str, (width, height): (usize, usize)) -> Option<Vec<u8>> {
        let dump = self.command(&format!("xwd -silent -id {window}")).output().unwrap().stdout;
        let field = |index: usize| Some(u32::from_be_bytes(*dump.get(4 * index..)?.first_chunk()?) as usize);
        let (size, row_bytes) = ((field(4)?, field(5)?), field(12)?);
        if size != (width, height) {
            return None;
        }
        let pixels = &dump[dump.len() - row_bytes * height..];
        let last = &pixels[row_bytes * (height / 2) + row_bytes / width * (width - 1)..][..3];
        (last != [0; 3]).then(|| pixels.to_vec())
    }
}

#[test]
fn without_a_display_it_points_to_render() {
    Folder::new().assert_fails(3, &format!("view cornell {SMALL}"), &["conelight render"]);
}

#[test]
fn it_closes_after_its_frames_with_nothing_from_validation() {
    let (folder, display) = (Folder::new(), Display::new());
    let mut view = folder.command(&format!("view cornell {SMALL} --frames 5 --validate"));
    assert!(!exits_with(0, view.env("DISPLAY", &display.name)).err.contains("validation"));
}

#[test]
fn keys_move_the_camera_and_the_window_can_be_resized_and_hidden() {
    let (folder, display) = (Folder::new(), Display::new());
    // Normals have no history and no noise, so only the camera can change the picture.
    let flags = "--camera inside --gi off --output normal --validate";
    let mut command = folder.command(&format!("view cornell {SMALL} {flags}"));
    let mut view = Running::start(command.env("DISPLAY", &display.name));
    let window = view.wait_for("the window", || display.window());
    let first = view.wait_for("the first frame", || display.picture(&window, (32, 24)));

    display.xdotool(&format!("windowsize --sync {window} 75 41"));
    view.wait_for("a larger frame", || display.picture(&window, (75, 41)));
    display
        .xdotool(&format!("windowunmap --sync {window} windowsize {window} 32 24 windowmap --sync {window}"));
    view.wait_for("the first picture again", || {
        display.picture(&window, (32, 24)).filter(|shown| *shown == first)
    });

    display.xdotool(&format!("windowfocus --sync {window}"));
    view.wait_for("the camera to move", || {
        display.xdotool("keydown w sleep 0.1 keyup w");
        display.picture(&window, (32, 24)).filter(|shown| *shown != first)
    });

    display.xdotool("key ctrl+q");
    let status = poll("the viewer to quit", || view.0.try_wait().unwrap());
    assert_eq!(status.code(), Some(0));
}
