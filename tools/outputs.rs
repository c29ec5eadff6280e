//! Keeps a command from writing over a file that it reads, or two results into one file.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use conelight::{Error, FileIdentity, Result, SourceFile};

/// The files that a command uses. All are added before any work, and an output is held to those before it.
#[derive(Default)]
pub struct FileUses(HashMap<FileIdentity, FileUse>);

struct FileUse {
    path: PathBuf,
    role: String,
}

impl FileUses {
    pub fn of_scene<'a>(files: impl IntoIterator<Item = &'a SourceFile>) -> Self {
        let mut uses = Self::default();
        files.into_iter().for_each(|file| uses.add_input(file.path(), file.role));
        uses
    }

    /// `role` follows "it is". A file that does not exist has nothing to lose, and is left out.
    pub fn add_input(&mut self, path: &Path, role: impl Display) {
        if let Some(identity) = FileIdentity::of(path) {
            self.0.entry(identity).or_insert_with(|| FileUse { path: path.into(), role: role.to_string() });
        }
    }

    /// Adds the files that `CONELIGHT_SHADERS` puts in place of the built-in ones.
    pub fn add_shaders(&mut self) {
        let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
        let top = std::env::var_os("CONELIGHT_SHADERS").into_iter().flat_map(|top| entries(top.as_ref()));
        for path in top.flat_map(|path| entries(&path).chain([path])) {
            if path
                .extension()
                .is_some_and(|it| ["glsl", "comp", "vert", "frag"].map(Some).contains(&it.to_str()))
            {
                self.add_input(&path, "a shader in CONELIGHT_SHADERS");
            }
        }
    }

    /// Fails if the file has another use, or cannot be written.
    pub fn add_output(&mut self, path: &Path, flag: impl Display) -> Result<()> {
        let role = format!("the output of {flag}");
        let identity = FileIdentity::of_destination(path).filter(|_| !is_character_device(path));
        let own = || FileUse { path: path.into(), role: role.clone() };
        let first = identity.map(|identity| self.0.entry(identity).or_insert_with(own));
        let Some(other) = first.filter(|first| first.role != role) else {
            return conelight::check_folder_of(path);
        };
        let spelling = match other.path.as_os_str() == path {
            true => String::new(),
            false => format!(" ({})", other.path.display()),
        };
        Err(Error::file(
            path,
            format!("it is both {}{spelling} and {role}; write to another file", other.role),
        ))
    }
}

/// Comes before [`FileUses::add_output`] for the files in it, whose paths lead nowhere until then.
pub fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)
        .map_err(|cause| Error::file(folder, format!("cannot make the folder: {cause}")))
}

/// A terminal or `/dev/null` takes any number of outputs.
#[cfg(unix)]
fn is_character_device(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    path.metadata().is_ok_and(|file| file.file_type().is_char_device())
}

#[cfg(not(unix))]
fn is_character_device(_: &Path) -> bool {
    false
}
