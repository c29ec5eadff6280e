//! Finds Blender, runs the converter in it, and stops it if it hangs.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::error::shortened;
use crate::import::{Result, input};

const HINT: &str = "set CONELIGHT_BLENDER to Blender 4.2 or later, or to a Python that has `bpy`";
/// Printing its version loads nothing, so this is ample even from a cold disk.
const VERSION_PATIENCE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(200);
/// Where its installers put it, off the `PATH`.
const USUAL_PLACES: [&str; 2] = ["/Applications/Blender.app/Contents/MacOS/Blender", "/snap/bin/blender"];
/// On Windows, this has a folder for each version.
const VERSIONS_FOLDER: &str = r"C:\Program Files\Blender Foundation";

/// The absolute path of the named program, or else of the installed Blender.
pub fn find(named: Option<&Path>) -> Result<PathBuf> {
    let name = named.unwrap_or(Path::new("blender"));
    let mut places = Vec::from_iter(named.filter(|_| name.components().count() > 1).map(PathBuf::from));
    if places.is_empty() {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        places.extend(std::env::split_paths(&folders).filter(|it| it.is_absolute()).map(|it| it.join(name)));
    }
    if named.is_none() {
        let versions = Path::new(VERSIONS_FOLDER).read_dir().into_iter().flatten().flatten();
        places.extend(versions.map(|it| it.path().join("blender.exe")).filter(|it| it.is_file()).max());
        places.extend(USUAL_PLACES.map(PathBuf::from));
    }
    let mut spellings = places
        .into_iter()
        .flat_map(|it| [it.clone(), it.with_added_extension(std::env::consts::EXE_EXTENSION)]);
    spellings.find(|it| it.is_file()).and_then(|it| std::path::absolute(it).ok()).ok_or_else(|| match named {
        Some(name) => format!("it needs Blender, and there is no program `{}`; {HINT}", name.display()),
        None => format!("it needs Blender, and none was found; install it, or {HINT}"),
    })
}

/// Converts `blend` into `folder`, and returns the converter's `result.json`.
pub fn run(
    program: &Path,
    script: &Path,
    blend: &Path,
    folder: &Path,
    patience: Duration,
) -> Result<Vec<u8>> {
    let job = Job { program, workplace: input::folder(script), progress: folder.join("progress.txt") };
    let (_, version) = job.finish(Command::new(program).arg("--version"), patience.min(VERSION_PATIENCE))?;
    let mut command = Command::new(program);
    if !version.lines().any(|line| line.starts_with("Python ")) {
        command.args([
            "--background",
            "--factory-startup",
            "--disable-autoexec",
            "--python-exit-code",
            "1",
            "--python",
        ]);
    }
    let (status, log) = job.finish(command.arg(script).arg("--").args([blend, folder]), patience)?;
    std::fs::read(folder.join("result.json")).map_err(|_| {
        let failed = format!("Blender (`{}`) failed while {} ({status})", program.display(), job.step());
        let said = last_line(&log).map(|line| format!(": {line}")).unwrap_or_default();
        let hint = if job.progress.exists() { "the file may be damaged" } else { HINT };
        format!("{failed}{said}; {hint}")
    })
}

struct Job<'a> {
    program: &'a Path,
    /// A temporary folder.
    workplace: &'a Path,
    /// The converter adds a line to this before each step.
    progress: PathBuf,
}

impl Job<'_> {
    /// Also returns what it printed. That goes through a file, since a pipe would fill up or be held open.
    fn finish(&self, command: &mut Command, patience: Duration) -> Result<(ExitStatus, String)> {
        let failed = |cause| format!("cannot run Blender (`{}`): {cause}; {HINT}", self.program.display());
        let path = self.workplace.join("log.txt");
        let log = File::create(&path).map_err(failed)?;
        command.current_dir(self.workplace).stdin(Stdio::null()).stdout(log.try_clone().map_err(failed)?);
        let mut child = command.stderr(log).spawn().map_err(failed)?;
        let (mut steps, mut since) = (0, Instant::now());
        while since.elapsed() < patience {
            if let Some(status) = child.wait_timeout(POLL).map_err(failed)? {
                return Ok((status, input::text(&std::fs::read(&path).unwrap_or_default()).into_owned()));
            }
            let length = self.progress.metadata().map_or(0, |file| file.len());
            if length != steps {
                (steps, since) = (length, Instant::now());
            }
        }
        let _ = child.kill().and_then(|()| child.wait());
        Err(format!(
            "Blender (`{}`) hung for {} s while {}, and was stopped; if it needs longer, set CONELIGHT_BLENDER_TIMEOUT",
            self.program.display(),
            patience.as_secs_f32(),
            self.step()
        ))
    }

    fn step(&self) -> String {
        last_line(&std::fs::read_to_string(&self.progress).unwrap_or_default()).unwrap_or("starting".into())
    }
}

fn last_line(text: &str) -> Option<String> {
    text.lines().map(str::trim).rfind(|line| !line.is_empty() && *line != "Blender quit").map(shortened)
}
