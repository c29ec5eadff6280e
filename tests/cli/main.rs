//! The `conelight` command, run as a user runs it. Frames are drawn by lavapipe, which has to be installed.

mod against;
mod bench;
#[cfg(unix)]
mod blender;
mod commands;
mod export;
#[cfg(unix)]
mod outputs;
#[cfg(target_os = "linux")]
mod platforms;
mod render;
mod stored;
#[cfg(target_os = "linux")]
mod tracy;
#[cfg(target_os = "linux")]
mod view;

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use conelight::Picture;
use serde_json::Value;

/// The cheapest frames that still run every pass. Later flags override these.
const SMALL: &str = "--device llvmpipe --quality low --size 32x24 --set shadow.size=256";
/// A bake that takes a moment.
const ROUGH_BAKE: &str = "--set bake.vertex_budget=500 --set bake.samples=8";
/// A light for a scene file, inside the Cornell box.
const LAMP: &str = "[[light]]\ntype = 'point'\nposition = [0, 2, 1]\nintensity = 50";

/// Starts empty. The tests share it, so that a shader is compiled once.
static CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli-cache");
    let _ = std::fs::remove_dir_all(&folder);
    folder
});

/// The temporary folder that one test's commands run in.
struct Folder(tempfile::TempDir);

/// What a command printed.
struct Printed {
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    fn picture(&self, name: &str) -> Picture {
        Picture::load(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces. The command has no display.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_conelight"));
        command.args(arguments.split_whitespace()).current_dir(&self.0).env("XDG_CACHE_HOME", &*CACHE);
        for variable in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "CONELIGHT_SHADERS"] {
            command.env_remove(variable);
        }
        command
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> Printed {
        exits_with(0, &mut self.command(arguments))
    }

    /// The command must exit with `status`, and name each of `causes` on standard error.
    #[track_caller]
    fn assert_fails(&self, status: i32, arguments: &str, causes: &[&str]) -> Printed {
        let printed = exits_with(status, &mut self.command(arguments));
        for cause in causes {
            assert!(printed.err.contains(cause), "`{arguments}` does not say `{cause}`:\n{}", printed.err);
        }
        printed
    }
}

#[track_caller]
fn exits_with(status: i32, command: &mut Command) -> Printed {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{out}\n{err}");
    Printed { out, err }
}

/// A process that ends with its test.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}")))
    }

    /// Polls until `check` gives a value, while the process lives.
    #[track_caller]
    fn wait_for<T>(&mut self, what: &str, mut check: impl FnMut() -> Option<T>) -> T {
        poll(what, || {
            assert_eq!(self.0.try_wait().unwrap(), None, "the process ended before {what}");
            check()
        })
    }
}

#[track_caller]
fn poll<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The Cornell box as a scene file, followed by `rest`.
fn cornell_with(rest: &str) -> String {
    format!("version = 1\n[[model]]\npath = \"cornell\"\n{rest}")
}
