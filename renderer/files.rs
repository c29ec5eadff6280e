//! Atomic file output.

use std::io::Write;
use std::path::Path;

use crate::{Error, Result};

/// Replaces the file at `path` with `bytes`. On failure an existing file is left as it was.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, true).map_err(|cause| Error::file(path, format!("cannot write: {cause}")))
}

/// Writes beside `path`, then renames. Only a `durable` write waits for the disk.
pub(crate) fn replace(path: &Path, bytes: &[u8], durable: bool) -> std::io::Result<()> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // `File::create_new` gives the user's usual permissions, where a temporary file is private.
    let mut file = tempfile::Builder::new()
        .prefix(".conelight-")
        .make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    if durable {
        file.as_file().sync_all()?;
    }
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Fails if `path` is a folder, or its folder does not exist. Call it before a long job that ends by writing there.
pub fn check_folder_of(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    match path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        _ if path.is_dir() => Err(Error::file(path, "it is a folder")),
        Some(folder) if !folder.is_dir() => Err(Error::file(path, "its folder does not exist")),
        _ => Ok(()),
    }
}
