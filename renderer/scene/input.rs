//! Finds and reads the files that a scene names. Errors give the cause; the caller adds the file.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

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
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    std::fs::File::open(path)
        .and_then(|file| file.take(metadata.len()).read_to_end(&mut bytes))
        .map_err(failed)?;
    if bytes.is_empty() {
        return Err("the file is empty".into());
    }
    if bytes.starts_with(LFS_POINTER) {
        return Err("it is a Git LFS pointer, not the file itself; run `git lfs pull`".into());
    }
    Ok(bytes)
}

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
        let decoded: Result<String, _> = char::decode_utf16(units).collect();
        decoded.map(Cow::Owned).map_err(|_| "it is not valid UTF-16 text".to_string())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // Both of our text formats start with an ASCII character, which gives the byte order away.
        [1..=127, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=127, ..] => utf16(bytes, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => std::str::from_utf8(rest).map(Cow::Borrowed).map_err(|bad| {
            let line = rest[..bad.valid_up_to()].split(|&byte| byte == b'\n').count();
            format!("line {line} is not UTF-8 text; save the file as UTF-8")
        }),
    }
}

/// The path that `reference` means when a file in `folder` names it. The path need not exist.
///
/// Files made on Windows often have backslashes, or letter case that only works there.
pub fn locate(folder: &Path, reference: &str) -> Result<PathBuf, String> {
    let plain = reference.replace('\\', "/");
    let plain = plain.strip_prefix("file://").filter(|rest| rest.starts_with('/')).unwrap_or(&plain);
    // A scheme of one letter is a Windows drive.
    let has_scheme = plain.split_once("://").is_some_and(|(scheme, _)| scheme.len() > 1);
    let unescaped = percent_encoding::percent_decode_str(plain).decode_utf8_lossy().replace('\\', "/");
    if has_scheme || unescaped.starts_with("//") {
        return Err(format!("`{reference}` is a network address; download the file and name the copy"));
    }
    let found = [&*unescaped, plain].into_iter().find_map(|name| find_in_any_case(folder, Path::new(name)));
    Ok(found.unwrap_or_else(|| folder.join(plain)))
}

fn find_in_any_case(folder: &Path, relative: &Path) -> Option<PathBuf> {
    relative.components().try_fold(folder.to_path_buf(), |so_far, part| {
        let exact = so_far.join(part);
        if exact.exists() || !matches!(part, Component::Normal(_)) {
            return Some(exact);
        }
        let wanted = part.as_os_str().to_string_lossy().to_lowercase();
        let names = std::fs::read_dir(so_far.join(".")).ok()?.flatten().map(|entry| entry.file_name());
        names
            .filter(|name| name.to_string_lossy().to_lowercase() == wanted)
            .min()
            .map(|name| so_far.join(name))
    })
}
