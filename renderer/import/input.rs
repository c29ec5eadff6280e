//! Finds and reads the files that a scene names. Errors give the cause; the caller adds the file.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use unicode_normalization::UnicodeNormalization;

use super::limits::MAX_NAME_BYTES;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
/// What a parser says of text with a NUL in it.
pub const NOT_TEXT: &str = "it is binary data, UTF-32, or UTF-16 with no byte-order mark; save text as UTF-8";

/// The text of an ordinary file, in any encoding that a scene file may have. The error names the file.
pub fn read_text(path: &Path, max_bytes: u64) -> crate::Result<String> {
    let bytes = read(path, max_bytes).map_err(|cause| crate::Error::file(path, cause))?;
    Ok(text(&bytes).into_owned())
}

/// The whole of an ordinary file of at most `max_bytes`.
pub fn read(path: &Path, max_bytes: u64) -> Result<Vec<u8>, String> {
    let failed = |cause: std::io::Error| match cause.kind() {
        std::io::ErrorKind::NotFound => "there is no such file".to_string(),
        _ => format!("cannot read: {cause}"),
    };
    // Asked before opening, since opening a pipe waits for a writer.
    let metadata = std::fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a folder" } else { "a device, pipe or socket" };
        return Err(format!("it is {kind}, not an ordinary file"));
    }
    if metadata.len() > max_bytes {
        return Err(format!("it has {} bytes; the limit is {max_bytes}", metadata.len()));
    }
    // The kernel's own files pass for ordinary ones, but have no length.
    if metadata.len() == 0 {
        return Err("the file is empty".into());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    std::fs::File::open(path)
        .and_then(|file| file.take(metadata.len()).read_to_end(&mut bytes))
        .map_err(failed)?;
    if bytes.starts_with(LFS_POINTER) {
        return Err("it is a Git LFS pointer, not the file itself; run `git lfs pull`".into());
    }
    Ok(bytes)
}

/// Decodes UTF-8, UTF-16 with a byte-order mark, or a legacy code page.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    /// The detector takes its prior from a web domain, and this one's is Windows-1252.
    const WESTERN: &[u8] = b"de";
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // ASCII tells it nothing, and it would take minutes over the numbers of a large model.
    for line in bytes.split_inclusive(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_ascii()) {
        detector.feed(line, false);
    }
    detector.feed(&[], true);
    detector.guess(Some(WESTERN), Utf8Detection::Allow).decode(bytes).0
}

/// The path that `reference` means when a file in `folder` names it. The path need not exist.
///
/// Files made on Windows often have backslashes, or letter case that only works there. An absolute
/// path that leads nowhere is from its author's machine, so its end is looked for in `folder`.
pub fn locate(folder: &Path, reference: &str) -> Result<PathBuf, String> {
    /// Deeper than people nest their assets. It bounds the searches that one path can cause.
    const MAX_FOLDERS: usize = 8;
    let spellings = spellings(reference)?;
    let is_absolute = |name: &&String| matches!(name.as_bytes(), [b'/', ..] | [_, b':', b'/', ..]);
    let ends = spellings.iter().filter(is_absolute).flat_map(|name| {
        let ends: Vec<_> =
            name.rmatch_indices('/').take(MAX_FOLDERS).map(|(at, _)| &name[at + 1..]).collect();
        ends.into_iter().rev().filter(|end| !end.is_empty())
    });
    let found =
        spellings.iter().map(String::as_str).chain(ends).find_map(|name| find_in_any_case(folder, name));
    Ok(found.unwrap_or_else(|| folder.join(&spellings[1])))
}

/// The file that a path on the command line means, or the path itself if there is none.
pub fn locate_as_typed(typed: &str) -> Result<PathBuf, String> {
    let found = spellings(typed)?.iter().find_map(|name| find_in_any_case(Path::new(""), name));
    Ok(found.unwrap_or_else(|| typed.into()))
}

/// A local path with forward slashes: with its percent escapes undone, and as it stands.
fn spellings(reference: &str) -> Result<[String; 2], String> {
    if reference.len() > MAX_NAME_BYTES {
        return Err(format!("a path has {} bytes; the limit is {MAX_NAME_BYTES}", reference.len()));
    }
    let plain = reference.replace('\\', "/");
    let without = |prefix: &str| {
        let (start, rest) = plain.split_at_checked(prefix.len())?;
        (start.eq_ignore_ascii_case(prefix) && rest.starts_with('/')).then_some(rest)
    };
    let plain = without("file://").or_else(|| without("file://localhost")).unwrap_or(&plain);
    // A scheme of one letter is a Windows drive.
    let has_scheme = plain.split_once("://").is_some_and(|(scheme, _)| scheme.len() > 1);
    let unescaped: Vec<u8> = percent_encoding::percent_decode_str(plain).collect();
    let unescaped = text(&unescaped).replace('\\', "/");
    if has_scheme || unescaped.starts_with("//") {
        return Err(format!("`{reference}` is a network address; download the file and name the copy"));
    }
    Ok([unescaped, plain.into()])
}

fn find_in_any_case(folder: &Path, relative: &str) -> Option<PathBuf> {
    // Windows ignores a space at the end of a name, an old archive leaves names in Latin-1, and macOS
    // parts accents from their letters.
    let folded =
        |name: &std::ffi::OsStr| String::from_iter(text(name.as_encoded_bytes()).trim().to_lowercase().nfc());
    Path::new(relative).components().try_fold(folder.to_path_buf(), |so_far, part| {
        let exact = so_far.join(part);
        if exact.exists() || !matches!(part, Component::Normal(_)) {
            return Some(exact);
        }
        let wanted = folded(part.as_os_str());
        let names = std::fs::read_dir(so_far.join(".")).ok()?.flatten().map(|entry| entry.file_name());
        names.filter(|name| folded(name) == wanted).min().map(|name| so_far.join(name))
    })
}

/// The folder that the paths in a file are relative to.
pub fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// The file's own name in a path from any system. The rest seldom survives an export.
pub fn last_part(reference: &str) -> &str {
    reference.rsplit(['/', '\\']).next().unwrap_or(reference)
}

/// In lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
