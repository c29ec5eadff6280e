//! A glTF file's JSON and the buffers behind it, from `.glb`, data URIs or separate files.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;

use super::schema::{BufferView, Document};
use super::{Result, SUPPORTED_EXTENSIONS, item};
use crate::error::shortened;
use crate::import::input;
use crate::import::limits::{self, MAX_MODEL_BYTES};
use crate::import::source_files::{FileRole, Files};

const CUT_OFF: &str = "the file is cut off";

pub struct Container {
    pub document: Document,
    folder: PathBuf,
    files: Files,
    /// Each buffer is a range of a file, so that a `.glb` is never copied.
    buffers: Vec<(Vec<u8>, Range<usize>)>,
    /// For each of the file's buffer views, its bytes once meshopt has been asked for them.
    unpacked: Vec<OnceLock<Result<Vec<u8>>>>,
    /// What all buffers and meshopt views hold.
    total_bytes: u64,
}

impl Container {
    pub fn read(path: &Path, files: Files) -> Result<Self> {
        let file = input::read(path, MAX_MODEL_BYTES)?;
        let is_binary = file.iter().zip(b"glTF").all(|(byte, magic)| byte == magic);
        let (json, binary) = if is_binary { split_glb(&file)? } else { (0..file.len(), None) };
        let document = parse(&file[json])?;
        let packed = document.buffer_views.iter().filter_map(|view| view.extensions.get());
        let unpacked_bytes = packed.map(|packed| packed.unpacked_bytes()).fold(0, u64::saturating_add);
        limits::UNPACKED_BYTES.check(unpacked_bytes)?;
        let mut container = Self {
            unpacked: document.buffer_views.iter().map(|_| OnceLock::new()).collect(),
            total_bytes: unpacked_bytes,
            document,
            files,
            folder: input::folder(path).into(),
            buffers: Vec::new(),
        };
        let mut own = binary.map(|range| (file, range));
        let mut room = MAX_MODEL_BYTES;
        for (index, buffer) in container.document.buffers.iter().enumerate() {
            if buffer.extensions.get().is_some_and(|meshopt| meshopt.fallback) {
                container.buffers.push(Default::default());
                continue;
            }
            let (bytes, range) = match &buffer.uri {
                Some(uri) => {
                    let bytes = container.fetch(uri, FileRole::Buffer, room)?;
                    let bytes = bytes.ok_or_else(|| format!("its buffer `{uri}` is missing"))?;
                    let range = 0..bytes.len();
                    (bytes, range)
                }
                // An extension may fill such a buffer, so it is only an error to read from it.
                None => match own.take() {
                    Some(own) => own,
                    None => {
                        container.buffers.push(Default::default());
                        continue;
                    }
                },
            };
            if range.len() < buffer.byte_length {
                let (has, needs) = (range.len(), buffer.byte_length);
                return Err(format!("buffer {index} is cut off: it has {has} of {needs} bytes"));
            }
            room = room.saturating_sub(range.len() as u64);
            container.total_bytes += range.len() as u64;
            container.buffers.push((bytes, range));
        }

        Ok(container)
    }

    /// An image belongs to the model even if nothing reads it, as with a normal map under Lambert shading.
    pub fn note_images(&self) {
        let uris = self.document.images.iter().filter_map(|image| image.uri.as_ref());
        let files = uris.filter(|uri| !uri.starts_with("data:")).take(limits::TEXTURES.max as usize);
        for path in files.flat_map(|uri| input::locate(&self.folder, uri)) {
            self.files.note(&path, FileRole::Texture);
        }
    }

    /// The bytes in a data URI or a file, or `None` if there is no such file.
    pub fn fetch(&self, uri: &str, role: FileRole, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, encoded) = data.split_once(";base64,").ok_or("a data URI is not in base64")?;
            let lenient =
                GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
            let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(encoded);
            return bytes.map(Some).map_err(|cause| format!("a data URI is damaged: {cause}"));
        }
        let path = input::locate(&self.folder, uri)?;
        self.files.note(&path, role);
        if !path.exists() {
            return Ok(None);
        }
        input::read(&path, max_bytes).map(Some).map_err(|cause| format!("`{uri}`: {cause}"))
    }

    /// The bytes of a buffer view, and its stride if it has one.
    pub fn view(&self, index: usize) -> Result<(&[u8], Option<usize>)> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let part = |buffer: usize, offset: usize, length: usize| {
            let (file, range) = item(&self.buffers, buffer, "buffer")?;
            let bytes = file[range.clone()].get(offset..).and_then(|rest| rest.get(..length));
            bytes.ok_or_else(|| format!("buffer view {index} reaches past the end of its buffer"))
        };
        let bytes = match view.extensions.get() {
            None => part(view.buffer, view.byte_offset, view.byte_length)?,
            Some(meshopt) => {
                let packed = part(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length)?;
                let unpacked = self.unpacked[index].get_or_init(|| meshopt.unpack(packed));
                unpacked.as_ref().map_err(|cause| format!("buffer view {index}: {cause}"))?
            }
        };
        Ok((bytes, view.byte_stride.filter(|&stride| stride != 0)))
    }

    /// Adds a buffer view of what an extension has decoded. Returns its index.
    pub fn add_view(&mut self, bytes: Vec<u8>) -> usize {
        let (buffer, byte_length) = (self.buffers.len(), bytes.len());
        self.buffers.push((bytes, 0..byte_length));
        self.total_bytes += byte_length as u64;
        self.document.buffer_views.push(BufferView { buffer, byte_length, ..BufferView::default() });
        self.document.buffer_views.len() - 1
    }

    pub fn buffer_bytes(&self) -> u64 {
        self.total_bytes
    }
}

/// Where the JSON chunk and the binary chunk are.
fn split_glb(file: &[u8]) -> Result<(Range<usize>, Option<Range<usize>>)> {
    const HEADER_BYTES: usize = 12;
    let word = |at: usize| {
        let bytes = file.get(at..).and_then(|rest| rest.first_chunk()).ok_or(CUT_OFF);
        bytes.map(|&bytes| u32::from_le_bytes(bytes) as usize)
    };
    let (version, length) = (word(4)?, word(8)?);
    if version != 2 {
        return Err(format!("it is binary glTF version {version}; only version 2 is read"));
    }
    if length > file.len() {
        return Err(format!("{CUT_OFF}: it has {} of {length} bytes", file.len()));
    }
    let (mut json, mut binary, mut at) = (None, None, HEADER_BYTES);
    while at < length {
        let range = at + 8..(at + 8).saturating_add(word(at)?);
        if range.end > file.len() {
            return Err(format!("{CUT_OFF}: a chunk reaches past its end"));
        }
        match &file[at + 4..at + 8] {
            b"JSON" => json = json.or(Some(range.clone())),
            b"BIN\0" => binary = binary.or(Some(range.clone())),
            _ => {}
        }
        at = range.end;
    }
    Ok((json.ok_or("it has no JSON chunk")?, binary))
}

fn parse(json: &[u8]) -> Result<Document> {
    // Punctuation tells the counts, so that nothing has to be parsed first.
    let count = |marks: [u8; 2]| json.iter().filter(|byte| marks.contains(byte)).count();
    limits::JSON_OBJECTS.check(count([b'{'; 2])).and(limits::JSON_VALUES.check(count(*b",[")))?;
    let text = input::text(json);
    // Some exporters pad the JSON chunk with zeros where it should have spaces.
    let text = text.trim_end_matches('\0');
    if !text.trim_start().starts_with('{') {
        return Err("it is not glTF: it starts with neither `glTF` nor `{`".into());
    } else if text.contains('\0') {
        return Err(input::NOT_TEXT.into());
    }
    let document: Document = serde_json::from_str(text).or_else(|cause| parse_leniently(text, cause))?;
    check_version(&document.asset.version)?;
    document.asset.min_version.as_deref().map(check_min_version).transpose()?;
    match document.extensions_required.iter().find(|name| !SUPPORTED_EXTENSIONS.contains(&name.as_str())) {
        Some(name) => Err(format!("it requires {name}, which is not supported; export it without that")),
        None => Ok(document),
    }
}

/// The slow way, through a tree of all the JSON, for a file that failed to parse because of `cause`.
fn parse_leniently(text: &str, cause: serde_json::Error) -> Result<Document> {
    let invalid = |cause: serde_json::Error| {
        let problem = if cause.is_eof() { CUT_OFF } else { "it is not valid glTF 2.0" };
        format!("{problem}: {cause}")
    };
    let mut tree: Value = serde_json::from_str(text).map_err(invalid)?;
    // Another version may have another layout, which is then the cause to give.
    tree.pointer("/asset/version").and_then(Value::as_str).map(check_version).transpose()?;
    tree.pointer("/asset/minVersion").and_then(Value::as_str).map(check_min_version).transpose()?;
    tidy(&mut tree);
    serde_json::from_value(tree).map_err(|remaining| {
        // Only the first attempt knows line numbers.
        invalid(if cause.to_string().starts_with(&remaining.to_string()) { cause } else { remaining })
    })
}

/// glTF lets an index be written as `3.0`, and some exporters write `null` for what they leave out.
fn tidy(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(entries) => {
            entries.retain(|_, entry| !entry.is_null());
            entries.values_mut().for_each(tidy);
        }
        _ => {
            if let Some(whole) = value.as_f64().filter(|&number| f64::from(number as u32) == number) {
                *value = (whole as u32).into();
            }
        }
    }
}

fn check_version(version: &str) -> Result<()> {
    match version {
        "" => Err("it is not glTF: `asset.version` is missing".into()),
        _ if version.split('.').next() == Some("2") => Ok(()),
        _ => Err(format!("it is glTF {version}; only 2.0 is read")),
    }
}

/// A later minor version may be read as 2.0, unless the file says that it needs more.
fn check_min_version(version: &str) -> Result<()> {
    let numbers =
        version.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
    match numbers {
        Some(numbers) if numbers <= (2_u32, 0_u32) => Ok(()),
        Some(_) => Err(format!("it needs glTF {version} (`asset.minVersion`); only 2.0 is read")),
        None => Err(format!("`asset.minVersion` is `{}`, and not a version such as 2.0", shortened(version))),
    }
}
