//! The parts of glTF 2.0's JSON that we read. Nothing here is validated yet.
//!
//! These are declared here because the `gltf` crate rounds node transforms to `f32`, and indexes
//! with numbers from the file without checking them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::material_schema::{Image, Material, Sampler, Texture};

objects! {
    optional
    struct Document {
        pub asset: Asset,
        pub extensions_used: Vec<String>,
        pub extensions_required: Vec<String>,
        pub scene: Option<usize>,
        pub scenes: Vec<Scene>,
        pub nodes: Vec<Node>,
        pub meshes: Vec<Mesh>,
        pub accessors: Vec<Accessor>,
        pub buffer_views: Vec<BufferView>,
        pub buffers: Vec<Buffer>,
        pub materials: Vec<Material>,
        pub textures: Vec<Texture>,
        pub samplers: Vec<Sampler>,
        pub images: Vec<Image>,
        pub cameras: Vec<Camera>,
        pub animations: Vec<Animation>,
        pub skins: Vec<Skin>,
        pub extensions: Extensions,
    }

    /// Those of the document and of its nodes.
    struct Extensions {
        #[serde(rename = "KHR_lights_punctual")]
        pub lights: Lights,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
                pub instancing: Instancing,
        #[serde(rename = "KHR_materials_variants")]
        pub variants: Variants,
    }

    /// The document names them, and a primitive maps them.
    struct Variants {
        pub variants: Vec<Variant>,
        pub mappings: Vec<VariantMapping>,
    }

    struct Variant {
        pub name: Option<String>,
    }

    struct VariantMapping {
        pub material: Option<usize>,
        pub variants: Vec<usize>,
    }

    struct Instancing {
        pub attributes: BTreeMap<String, usize>,
    }

    struct Asset {
        pub version: String,
        pub min_version: Option<String>,
        pub generator: Option<String>,
    }

    struct Scene {
        pub name: Option<String>,
        pub nodes: Vec<usize>,
    }

    struct Node {
        pub name: Option<String>,
        pub children: Vec<usize>,
        pub mesh: Option<usize>,
        pub skin: Option<usize>,
        pub weights: Option<Vec<f32>>,
        pub camera: Option<usize>,
        pub matrix: Option<[f64; 16]>,
        pub translation: [f64; 3],
        pub rotation: Option<[f64; 4]>,
        pub scale: Option<[f64; 3]>,
        pub extensions: Extensions,
    }

    struct PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
                pub draco: Option<Draco>,
        #[serde(rename = "KHR_materials_variants")]
        pub variants: Variants,
    }

    struct Animation {
        pub name: Option<String>,
        pub channels: Vec<Channel>,
        pub samplers: Vec<AnimationSampler>,
    }

    /// A buffer that is only for readers without meshopt.
    struct Fallback {
        pub fallback: bool,
    }

    /// The document lists `lights`, and a node names one `light`.
    struct Lights {
        pub lights: Vec<Light>,
        pub light: Option<usize>,
    }

    struct Spot {
        pub inner_cone_angle: f32,
        pub outer_cone_angle: Option<f32>,
    }
}

objects! {
    struct Mesh {
        pub primitives: Vec<Primitive>,
        #[serde(default)]
        pub weights: Vec<f32>,
    }

    struct Primitive {
        pub attributes: BTreeMap<String, usize>,
        pub indices: Option<usize>,
        pub material: Option<usize>,
        pub mode: Option<u32>,
        #[serde(default)]
        pub targets: Vec<BTreeMap<String, usize>>,
        #[serde(default)]
        pub extensions: PrimitiveExtensions,
    }

    struct Draco {
        pub buffer_view: usize,
        /// Each attribute's number in the stream.
        pub attributes: BTreeMap<String, u32>,
    }

    struct Skin {
        pub joints: Vec<usize>,
        pub inverse_bind_matrices: Option<usize>,
    }

    struct Channel {
        pub sampler: usize,
        pub target: ChannelTarget,
    }

    struct ChannelTarget {
        pub node: Option<usize>,
        pub path: String,
    }

    struct AnimationSampler {
        pub input: usize,
        pub output: usize,
        pub interpolation: Option<String>,
    }

    struct Accessor {
        pub buffer_view: Option<usize>,
        #[serde(default)]
        pub byte_offset: usize,
        pub component_type: u32,
        #[serde(default)]
        pub normalized: bool,
        pub count: u32,
        #[serde(rename = "type")]
        pub kind: String,
        pub sparse: Option<Sparse>,
    }

    struct Sparse {
        pub count: u32,
        pub indices: SparsePart,
        pub values: SparsePart,
    }

    struct SparsePart {
        pub buffer_view: usize,
        #[serde(default)]
        pub byte_offset: usize,
        /// Only the indices have one.
        #[serde(default)]
        pub component_type: u32,
    }

    struct Meshopt {
        pub buffer: usize,
        #[serde(default)]
        pub byte_offset: usize,
        pub byte_length: usize,
        pub byte_stride: u32,
        pub count: u32,
        pub mode: String,
        #[serde(default)]
        pub filter: String,
    }

    struct Buffer {
        pub uri: Option<String>,
        pub byte_length: usize,
        #[serde(default)]
        pub extensions: WithMeshopt<Fallback>,
    }

    struct Camera {
        pub name: Option<String>,
        #[serde(default, rename = "type")]
        pub kind: String,
        pub perspective: Option<Perspective>,
        pub orthographic: Option<Orthographic>,
    }

    struct Orthographic {
        /// Half of the height that it shows.
        pub ymag: f32,
    }

    struct Perspective {
        pub yfov: f32,
    }

    struct Light {
        pub name: Option<String>,
        #[serde(rename = "type")]
        pub kind: String,
        pub color: Option<[f32; 3]>,
        pub intensity: Option<f32>,
        pub range: Option<f32>,
        #[serde(default)]
        pub spot: Spot,
    }
}

impl Mesh {
    pub fn morph_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferView {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: Option<usize>,
    #[serde(default)]
    pub extensions: WithMeshopt<Meshopt>,
}

#[derive(Deserialize)]
pub struct WithMeshopt<T> {
    #[serde(rename = "EXT_meshopt_compression")]
    ext: Option<T>,
    #[serde(rename = "KHR_meshopt_compression")]
    khr: Option<T>,
}

impl<T> WithMeshopt<T> {
    pub fn get(&self) -> Option<&T> {
        self.khr.as_ref().or(self.ext.as_ref())
    }
}

impl<T> Default for WithMeshopt<T> {
    fn default() -> Self {
        Self { ext: None, khr: None }
    }
}
