//! The viewer under Weston, read by the protocol's own log.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::desk::Display;
use crate::{Folder, Running, SMALL, exits_with};

/// A compositor with two workspaces, whose socket lies in the folder.
fn weston(folder: &Folder, backend: &str, display: Option<&Display>) -> Running {
    folder.write(
        "weston.ini",
        "[core]\nidle-time=0\n[shell]\nnum-workspaces=2\nbinding-modifier=alt\nstartup-animation=none\n",
    );
    let mut command = Command::new("weston");
    command.args(["--use-pixman", "--socket=wayland", "--width=320", "--height=240", backend]);
    command.arg("--config").arg(folder.path("weston.ini")).env("XDG_RUNTIME_DIR", folder.path(""));
    let mut weston =
        Running::start(command.envs(display.map(|it| ("DISPLAY", &it.name))).stderr(Stdio::null()));
    weston.wait_for("Weston's socket", || folder.path("wayland").exists().then_some(()));
    weston
}

fn view(folder: &Folder, flags: &str) -> Command {
    let mut command =
        folder.command(&format!("view cornell {SMALL} --size 64x48 --gi off --validate {flags}"));
    command
        .env("XDG_RUNTIME_DIR", folder.path(""))
        .env("WAYLAND_DISPLAY", "wayland")
        .env("WAYLAND_DEBUG", "1");
    command
}

#[test]
fn only_a_frame_that_is_shown_and_waits_for_the_display_holds_the_next_back() {
    let folder = Folder::new();
    let _weston = weston(&folder, "--backend=headless-backend.so", None);
    for (flags, waits) in [("", true), ("--no-vsync", false)] {
        let log = exits_with(0, &mut view(&folder, &format!("--frames 10 {flags}"))).err;
        let count = |request: &str| {
            log.lines().filter(|line| line.contains(" -> ") && line.contains(request)).count()
        };
        assert!(count(".attach(") >= 10, "{log}");
        assert_eq!(count(".frame(") > 0, waits, "{log}");
    }
}

/// Whether a line that holds `text` comes within so many seconds.
fn logs(log: &Receiver<String>, text: &str, patience_s: u64) -> bool {
    let deadline = Instant::now() + Duration::from_secs(patience_s);
    let next = || log.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok();
    std::iter::from_fn(next).any(|line| line.contains(text))
}

/// A headless Weston has no keyboard, so this one runs in an X server of its own.
#[test]
fn the_window_goes_on_after_it_is_resized_and_rests_while_it_is_hidden() {
    let (folder, display) = (Folder::new(), Display::new());
    let _weston = weston(&folder, "--backend=x11-backend.so", Some(&display));
    let mut viewer = Running::start(view(&folder, "").stderr(Stdio::piped()));
    let ((sender, log), lines) = (mpsc::channel(), BufReader::new(viewer.0.stderr.take().unwrap()).lines());
    std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let draws = || (0..20).for_each(|_| assert!(logs(&log, ".attach(", 120), "the frames have stopped"));
    let xdotool = |line: &str| drop(exits_with(0, &mut display.command(&format!("xdotool {line}"))));

    draws();
    xdotool("mousemove 100 100");
    xdotool("key alt+Down");
    crate::poll("the hidden window to rest", || (!logs(&log, ".attach(", 2)).then_some(()));
    xdotool("key alt+Up");
    draws();
    for size in ["320, 240", "64, 48"] {
        xdotool("key F11");
        assert!(logs(&log, &format!(", 0, {size}, "), 120), "no buffer of {size}");
        draws();
    }
    xdotool("key ctrl+q");
    assert_eq!(crate::poll("the viewer to quit", || viewer.0.try_wait().unwrap()).code(), Some(0));
}
