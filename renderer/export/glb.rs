//! A glTF document and its one buffer, as they grow, and their binary container.

use std::collections::BTreeSet;

use bytemuck::Pod;
use serde_json::{Value, json};

const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

pub struct Glb {
    pub document: Value,
    buffer: Vec<u8>,
    extensions: BTreeSet<&'static str>,
}

impl Default for Glb {
    fn default() -> Self {
        let generator = concat!("conelight ", env!("CARGO_PKG_VERSION"));
        let document = json!({ "asset": { "version": "2.0", "generator": generator }, "scene": 0 });
        Self { document, buffer: Vec::new(), extensions: BTreeSet::new() }
    }
}

impl Glb {
    /// Adds to one of the document's lists, and returns the index there.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = &mut self.document[list];
        let Value::Array(items) = list else {
            *list = json!([item]);
            return 0;
        };
        items.push(item);
        items.len() - 1
    }

    /// Declares an extension, and returns its name.
    pub fn uses(&mut self, extension: &'static str) -> &'static str {
        self.extensions.insert(extension);
        extension
    }

    /// Returns the index of a buffer view.
    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() });
        self.buffer.extend_from_slice(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    /// Returns the index of an accessor. `T` is a vector of `f32`.
    pub fn attribute<T: Pod>(&mut self, values: impl Iterator<Item = T>) -> usize {
        let kind = format!("VEC{}", size_of::<T>() / size_of::<f32>());
        self.accessor(&Vec::from_iter(values), &kind, FLOAT, ARRAY_BUFFER)
    }

    pub fn indices(&mut self, indices: &[u32]) -> usize {
        self.accessor(indices, "SCALAR", UNSIGNED_INT, ELEMENT_ARRAY_BUFFER)
    }

    fn accessor<T: Pod>(&mut self, values: &[T], kind: &str, component: u32, target: u32) -> usize {
        let view = self.view(bytemuck::cast_slice(values));
        self.document["bufferViews"][view]["target"] = target.into();
        let count = values.len();
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "count": count, "type": kind }),
        )
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>, String> {
        /// The file's own, and one for each of its two chunks.
        const HEADER_BYTES: usize = 12 + 2 * 8;
        self.push("buffers", json!({ "byteLength": self.buffer.len() }));
        if !self.extensions.is_empty() {
            self.document["extensionsUsed"] = json!(self.extensions);
        }
        let mut text = self.document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let length = HEADER_BYTES + text.len() + self.buffer.len();
        if u32::try_from(length).is_err() {
            return Err(format!("it would take {} MiB, and a .glb holds under 4096", length >> 20));
        }
        let [version, length, text_length, buffer_length] =
            [2, length, text.len(), self.buffer.len()].map(|number| (number as u32).to_le_bytes());
        let parts: [&[u8]; 9] = [
            b"glTF",
            &version,
            &length,
            &text_length,
            b"JSON",
            &text,
            &buffer_length,
            b"BIN\0",
            &self.buffer,
        ];
        Ok(parts.concat())
    }
}
