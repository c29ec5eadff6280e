//! A viewer on an X server of its own, worked by keys and read by its pixels and its log.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use conelight::glam::Vec3;

use crate::{Folder, Running, SMALL, exits_with, poll};

pub struct Display {
    pub name: String,
    _server: Running,
}

impl Display {
    pub fn new() -> Self {
        // The server picks a free number, and prints it once it is ready.
        let arguments = "-displayfd 1 -screen 0 640x480x24 -nolisten tcp -noreset".split(' ');
        let mut server = Running::start(Command::new("Xvfb").args(arguments).stdout(Stdio::piped()));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { name: format!(":{number}"), _server: server }
    }

    /// What a command prints, whatever its status.
    fn ask(&self, line: &str) -> Vec<u8> {
        self.command(line).output().unwrap().stdout
    }

    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.args(words).env("DISPLAY", &self.name);
        command
    }
}

pub struct Desk {
    viewer: Running,
    display: Display,
    pub window: String,
    log: Receiver<String>,
}

impl Desk {
    /// Returns once the scene shows and the window has the keyboard.
    pub fn open(folder: &Folder, scene: &str, flags: &str) -> Self {
        let display = Display::new();
        let mut command = folder.command(&format!("view {scene} {SMALL} {flags}"));
        let mut viewer = Running::start(command.env("DISPLAY", &display.name).stderr(Stdio::piped()));
        let ((sender, log), lines) =
            (mpsc::channel(), BufReader::new(viewer.0.stderr.take().unwrap()).lines());
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .inspect(|line| eprintln!("{line}"))
                .try_for_each(|line| sender.send(line))
        });
        let window = viewer.wait_for("the window", || {
            let found = display.ask("xdotool search --onlyvisible --name conelight");
            String::from_utf8(found).unwrap().lines().next().map(Into::into)
        });
        let mut desk = Self { viewer, display, window, log };
        desk.picture_that("shows the scene", |_| true);
        desk.xdotool(&format!("mousemove 630 470 windowfocus --sync {}", desk.window));
        desk
    }

    #[track_caller]
    pub fn xdotool(&self, arguments: &str) {
        exits_with(0, &mut self.display.command(&format!("xdotool {arguments}")));
    }

    /// The next line of the log that holds `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> String {
        let lines = std::iter::from_fn(|| self.log.recv_timeout(Duration::from_secs(120)).ok());
        lines.into_iter().find(|line| line.contains(text)).unwrap_or_else(|| panic!("it never said `{text}`"))
    }

    #[track_caller]
    pub fn press(&self, keys: &str, answer: &str) -> String {
        self.xdotool(&format!("key {keys}"));
        self.says(answer)
    }

    /// Where the eye is, and the line that says so and what it sees.
    #[track_caller]
    pub fn look(&self) -> (Vec3, String) {
        let line = self.press("i", "you see");
        let numbers =
            line.split(['[', ']']).nth(1).unwrap().split(", ").map(|number| number.parse().unwrap());
        (Vec3::from_slice(&numbers.collect::<Vec<_>>()), line)
    }

    #[track_caller]
    pub fn eye_that(&self, what: &str, is_there: impl Fn(Vec3) -> bool) -> Vec3 {
        poll(what, || Some(self.look().0).filter(|&eye| is_there(eye)))
    }

    /// Waits until the eye has stayed near `place` for some frames. Z is judged loosely, since a walker
    /// who leans on an opening door slides along it.
    #[track_caller]
    pub fn rests_at(&self, place: Vec3) {
        let mut looks = 0;
        poll(&format!("the eye to rest at {place}"), || {
            let is_there = (self.look().0 - place).abs().cmplt(Vec3::new(0.015, 0.015, 0.5)).all();
            looks = if is_there { looks + 1 } else { 0 };
            (looks == 5).then_some(())
        });
    }

    pub fn title(&self) -> String {
        String::from_utf8(self.display.ask(&format!("xdotool getwindowname {}", self.window))).unwrap()
    }

    /// Waits for pixels that pass `check` and show something all the way to the middle row's end.
    #[track_caller]
    pub fn picture_that(&mut self, what: &str, check: impl Fn(&Shown) -> bool) -> Shown {
        self.viewer.wait_for(&format!("a picture that {what}"), || {
            let dump = self.display.ask(&format!("xwd -silent -id {}", self.window));
            let field =
                |index: usize| Some(u32::from_be_bytes(*dump.get(4 * index..)?.first_chunk()?) as usize);
            let (width, height, row_bytes) = (field(4)?, field(5)?, field(12)?);
            let pixels = dump[dump.len() - row_bytes * height..].chunks(row_bytes / width);
            let levels = pixels.map(|pixel| pixel[..3].iter().map(|&code| u32::from(code)).sum()).collect();
            let shown = Shown { size: (width, height), levels };
            (shown.at(width - 1, height / 2) > 0 && check(&shown)).then_some(shown)
        })
    }

    /// Presses keys that are to close the viewer, with nothing from validation.
    #[track_caller]
    pub fn close_with(mut self, keys: &str) {
        self.xdotool(&format!("key {keys}"));
        assert_eq!(poll("the viewer to quit", || self.viewer.0.try_wait().unwrap()).code(), Some(0));
    }
}

/// The window's pixels, each as the sum of its three codes.
#[derive(PartialEq)]
pub struct Shown {
    pub size: (usize, usize),
    levels: Vec<u32>,
}

impl Shown {
    pub fn at(&self, x: usize, y: usize) -> u32 {
        self.levels[y * self.size.0 + x]
    }

    pub fn mean(&self) -> u32 {
        self.levels.iter().sum::<u32>() / self.levels.len() as u32
    }
}
