//! Writes small glTF models.

use std::io::Cursor;

use base64::Engine;
use conelight::Scene;
use serde_json::{Value, json};

pub const I16: u32 = 5122;
pub const U8: u32 = 5121;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;
pub const CORNERS: [[f32; 3]; 4] = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]];
pub const PRIMITIVE: &str = "/meshes/0/primitives/0";

#[derive(Clone)]
pub struct Model {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Model {
    /// A white square, 2 m wide, around the origin and facing +Z. A texture stands upright on it.
    pub fn square() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scene": 0,
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [
                { "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "indices": 2, "material": 0 }
            ] }],
            "materials": [{ "pbrMetallicRoughness": { "metallicFactor": 0 } }],
        });
        let mut model = Self { json, buffer: Vec::new() };
        model.accessor(&CORNERS, F32, "VEC3");
        model.accessor(&CORNERS.map(|[x, y, _]| [(1.0 + x) / 2.0, (1.0 - y) / 2.0]), F32, "VEC2");
        model.accessor(&[0_u16, 1, 2, 0, 2, 3], U16, "SCALAR");
        model
    }

    /// Sets the value at a path such as `/nodes/0/scale`, making objects on the way. Null removes it.
    pub fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        let (parents, last) = path.rsplit_once('/').unwrap();
        let parent = parents.split('/').skip(1).fold(&mut self.json, child);
        match value.into() {
            Value::Null => drop(parent.as_object_mut().unwrap().remove(last)),
            value => *child(parent, last) = value,
        }
        self
    }

    /// Appends to a top-level list, and returns the index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list =
            self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() });
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{ "byteLength": self.buffer.len() }]);
        self.push("bufferViews", view)
    }

    pub fn accessor<T: bytemuck::Pod>(&mut self, elements: &[T], component: u32, kind: &str) -> usize {
        let (view, count) = (self.view(bytemuck::cast_slice(elements)), elements.len());
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "count": count, "type": kind }),
        )
    }

    /// Adds an image to the buffer, and returns a material's reference to it.
    pub fn texture(&mut self, encoded: &[u8]) -> Value {
        let view = self.view(encoded);
        let image = self.push("images", json!({ "bufferView": view }));
        json!({ "index": self.push("textures", json!({ "source": image })) })
    }

    /// Gives the first material a texture of [`quarters`] at a path below it.
    pub fn with_texture(mut self, slot: &str, colors: [[u8; 4]; 4]) -> Self {
        let texture = self.texture(&quarters(colors));
        self.with(&format!("/materials/0/{slot}"), texture)
    }

    /// Gives the first primitive an attribute of floats.
    pub fn with_attribute<const N: usize>(mut self, name: &str, values: &[[f32; N]]) -> Self {
        let accessor = self.accessor(values, F32, &format!("VEC{N}"));
        self.with(&format!("{PRIMITIVE}/attributes/{name}"), accessor)
    }

    /// Adds a node to the scene's roots.
    pub fn with_root(mut self, node: Value) -> Self {
        let node = self.push("nodes", node);
        self.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(node.into());
        self
    }

    /// Gives the model its one light, on `node`.
    pub fn with_light(self, light: Value, mut node: Value) -> Self {
        node["extensions"] = json!({ "KHR_lights_punctual": { "light": 0 } });
        self.with("/extensions/KHR_lights_punctual/lights", json!([light])).with_root(node)
    }

    /// Adds an animation of one channel, which drives a node's `path`.
    pub fn animated(
        mut self,
        name: &str,
        (node, path): (usize, &str),
        interpolation: &str,
        times_s: &[f32],
        values: &[f32],
    ) -> Self {
        let input = self.accessor(times_s, F32, "SCALAR");
        let output = match path {
            "weights" => self.accessor(values, F32, "SCALAR"),
            "rotation" => self.accessor(values.as_chunks::<4>().0, F32, "VEC4"),
            _ => self.accessor(values.as_chunks::<3>().0, F32, "VEC3"),
        };
        let samplers = json!([{ "input": input, "output": output, "interpolation": interpolation }]);
        let channels = json!([{ "sampler": 0, "target": { "node": node, "path": path } }]);
        self.push("animations", json!({ "name": name, "samplers": samplers, "channels": channels }));
        self
    }

    /// JSON whose buffer is at `uri`.
    pub fn gltf(&self, uri: &str) -> String {
        format!("{:#}", self.clone().with("/buffers/0/uri", uri).json)
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header =
            [*b"glTF", word(2), word(28 + json.len() + self.buffer.len()), word(json.len()), *b"JSON"];
        [header.as_flattened(), &json, &word(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }

    #[track_caller]
    pub fn open(&self) -> Scene {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("model.glb");
        std::fs::write(&file, self.glb()).unwrap();
        Scene::open(&file).unwrap()
    }
}

fn child<'a>(parent: &'a mut Value, key: &str) -> &'a mut Value {
    match key.parse::<usize>() {
        Ok(index) => &mut parent[index],
        Err(_) => &mut parent[key],
    }
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!(
        "data:application/octet-stream;base64,{}",
        base64::engine::general_purpose::STANDARD.encode(bytes)
    )
}

pub fn encode(image: impl Into<image::DynamicImage>, format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// A PNG with a colour for each quarter: top left, top right, bottom left, bottom right.
pub fn quarters(colors: [[u8; 4]; 4]) -> Vec<u8> {
    let image = image::RgbaImage::from_fn(8, 8, |x, y| colors[(y / 4 * 2 + x / 4) as usize].into());
    encode(image, image::ImageFormat::Png)
}
