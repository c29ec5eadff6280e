//! File output that harms nothing: atomic, through links, and never in place of a pipe or a device.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use file_id::{FileId, get_file_id};
use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Replaces the file at `path` with `bytes`. On failure an existing file is left as it was.
///
/// The file keeps its permissions, and a read-only one is refused. A symbolic link stays, and its target
/// is written. A pipe or a device is written to.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = match Destination::of(path).map_err(|cause| Error::file(path, cause))? {
        Destination::File { target, old } => replace_durably(&target, old.as_ref(), bytes),
        Destination::Stream => File::options().append(true).open(path).and_then(|mut it| it.write_all(bytes)),
    };
    written.map_err(|cause| Error::file(path, format!("cannot write: {cause}")))
}

/// Fails if `path` is a folder or read-only, or its folder does not exist. Call it before a long job that
/// ends by writing there.
pub fn check_folder_of(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    Destination::of(path).map(drop).map_err(|cause| Error::file(path, cause))
}

/// Equal for all paths that lead to one file, whatever their spelling and links.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileIdentity {
    /// That of the file, or of its folder if it does not exist yet.
    id: FileId,
    /// The name that it will then have there.
    new_name: Option<OsString>,
}

impl FileIdentity {
    /// `None` if there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        Some(Self { id: get_file_id(path).ok()?, new_name: None })
    }

    /// That of the file which a write to `path` would replace or make. `None` if it has no folder.
    pub fn of_destination(path: &Path) -> Option<Self> {
        const NAMES_IGNORE_CASE: bool = cfg!(any(windows, target_os = "macos"));
        Self::of(path).or_else(|| {
            let target = links_from(path).last()?;
            let name = target.file_name()?;
            let name = if NAMES_IGNORE_CASE { name.to_ascii_lowercase() } else { name.into() };
            Some(Self { id: get_file_id(folder_of(&target)).ok()?, new_name: Some(name) })
        })
    }
}

/// Writes beside `path`, then renames, without waiting for the disk. It is for files that can be made again.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = temporary_beside(path)?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

fn replace_durably(path: &Path, old: Option<&Metadata>, bytes: &[u8]) -> io::Result<()> {
    let mut file = temporary_beside(path)?;
    // Before the bytes, which may be private.
    old.inspect(|old| copy_access(old, file.as_file()));
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    // `File::create_new` gives the user's usual permissions, where a temporary file is private.
    tempfile::Builder::new().prefix(".conelight-").make_in(folder_of(path), |path| File::create_new(path))
}

/// As far as it can: only root may give a file away, and some file systems have no permissions.
fn copy_access(old: &Metadata, new: &File) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(new, None, Some(old.gid()));
        let _ = fchown(new, Some(old.uid()), None);
    }
    let _ = new.set_permissions(old.permissions());
}

enum Destination {
    /// An ordinary file at the end of any links, which need not exist.
    File { target: PathBuf, old: Option<Metadata> },
    /// A pipe, a device, or a file that is named by its descriptor, as `/dev/stdout` may be.
    Stream,
}

impl Destination {
    fn of(path: &Path) -> std::result::Result<Self, String> {
        let target = links_from(path).last().unwrap_or_default();
        let names_a_folder = target.to_string_lossy().ends_with(std::path::is_separator);
        match path.metadata() {
            Ok(old) if old.is_dir() => Err("it is a folder".into()),
            Ok(old) if !old.is_file() || links_from(path).any(|it| is_descriptor(&it)) => Ok(Self::Stream),
            Ok(old) if old.permissions().readonly() => Err("it is read-only".into()),
            Ok(old) => Ok(Self::File { target, old: Some(old) }),
            Err(_) if names_a_folder => Err("it is the name of a folder".into()),
            Err(_) if !folder_of(&target).is_dir() => Err(match target == path {
                true => "its folder does not exist".into(),
                false => format!("it is a link to {}, whose folder does not exist", target.display()),
            }),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Self::File { target, old: None }),
            Err(cause) => Err(format!("cannot write: {cause}")),
        }
    }
}

/// `path`, and each path that its symbolic links lead on to. Unlike `canonicalize`, it follows a dangling one.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    /// More than any system follows, so only a loop is cut short.
    const MAX_LINKS: usize = 64;
    let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.into()), next).take(1 + MAX_LINKS)
}

/// Whoever has such a file open would go on writing to the old one if it were replaced.
fn is_descriptor(path: &Path) -> bool {
    let folder = folder_of(path).canonicalize().unwrap_or_default();
    folder.starts_with("/proc") || folder == Path::new("/dev/fd")
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
