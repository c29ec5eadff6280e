//! Finds and reads the files that a scene names. Errors give the cause; the caller adds the file.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::limits::MAX_NAME_BYTES;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// The text of an ordinary file, in any encoding that a scene file may have. The error names the file.
pub fn read_text(path: &Path, max_bytes: u64) -> crate::Result<String> {
    let text = read(path, max_bytes).and_then(|bytes| Ok(text(&bytes)?.into_owned()));
    text.map_err(|cause| crate::Error::file(path, cause))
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

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, and Latin-1.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
        let decoded: Result<String, _> = char::decode_utf16(units).collect();
        decoded.map(Cow::Owned).map_err(|_| "it is not valid UTF-16 text".to_string())
    };
    match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Err("it is UTF-32 text; save it as UTF-8".into()),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // All of our text formats start with an ASCII character, which gives the byte order away.
        [1..=127, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=127, ..] => utf16(bytes, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => Ok(utf8_or_latin1(rest)),
    }
}

/// Takes each byte that is not UTF-8 as Windows-1252, which is what is saved as "Latin-1" or "ANSI".
fn utf8_or_latin1(bytes: &[u8]) -> Cow<'_, str> {
    /// Bytes 0x80 to 0x9f. All others are their own code point.
    const WINDOWS_1252: [char; 32] = [
        '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}',
        '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
    ];
    std::str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let letter = |&byte: &u8| WINDOWS_1252.get(usize::from(byte & 0x7f)).copied().unwrap_or(byte.into());
        let chunks = bytes.utf8_chunks();
        chunks.flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(letter))).collect()
    })
}

/// The path that `reference` means when a file in `folder` names it. The path need not exist.
///
/// Files made on Windows often have backslashes, or letter case that only works there. An absolute
/// path that leads nowhere is from its author's machine, so its end is looked for in `folder`.
pub fn locate(folder: &Path, reference: &str) -> Result<PathBuf, String> {
    /// Deeper than people nest their assets. It bounds the searches that one path can cause.
    const MOST_FOLDERS: usize = 8;
    let spellings = spellings(reference)?;
    let is_absolute = |name: &&String| matches!(name.as_bytes(), [b'/', ..] | [_, b':', b'/', ..]);
    let ends = spellings.iter().filter(is_absolute).flat_map(|name| {
        let ends: Vec<_> =
            name.rmatch_indices('/').take(MOST_FOLDERS).map(|(at, _)| &name[at + 1..]).collect();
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
    let unescaped = utf8_or_latin1(&unescaped).replace('\\', "/");
    if has_scheme || unescaped.starts_with("//") {
        return Err(format!("`{reference}` is a network address; download the file and name the copy"));
    }
    Ok([unescaped, plain.into()])
}

fn find_in_any_case(folder: &Path, relative: &str) -> Option<PathBuf> {
    // Windows ignores a space at the end of a name, an old archive leaves names in Latin-1, and macOS
    // parts accents from their letters.
    let folded = |name: &std::ffi::OsStr| {
        String::from_iter(utf8_or_latin1(name.as_encoded_bytes()).trim().to_lowercase().nfc())
    };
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
