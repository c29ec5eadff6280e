//! Names for the files that the user has not named.

use std::path::{Path, PathBuf};

/// A scene's name without its folder, extension or options.
pub fn stem(source: &Path) -> String {
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let name = Path::new(name.split(':').next().unwrap_or_default());
    name.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// `stem.extension` in a folder, or `stem-2.extension` and so on if that is taken.
pub fn free_path(folder: &Path, stem: &str, extension: &str) -> PathBuf {
    let mut path = folder.join(format!("{stem}.{extension}"));
    for number in 2.. {
        if path.symlink_metadata().is_err() {
            break;
        }
        path = folder.join(format!("{stem}-{number}.{extension}"));
    }
    path
}
