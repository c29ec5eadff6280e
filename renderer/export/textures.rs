//! The scene's textures as PNG images inside a glTF.

use glam::{Affine2, UVec2, Vec2, Vec3};
use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::glb::Glb;
use crate::color::{linear_from_srgb, srgb_from_linear};
use crate::scene::{Mapping, Slot, Texture, Wrap};

const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;

/// Writes each texture once.
pub struct TextureWriter {
    /// The `TEXCOORD_n` that holds a material's second coordinates.
    second_set: u32,
    /// By hash, and whether it is written as sRGB.
    written: FxHashMap<(blake3::Hash, bool), usize>,
}

impl TextureWriter {
    pub fn new(second_set: u32) -> Self {
        Self { second_set, written: FxHashMap::default() }
    }

    /// Returns the `textureInfo` by which a material uses it.
    pub fn add(&mut self, glb: &mut Glb, texture: &Texture, slot: Slot, mapping: Mapping) -> Value {
        use Slot::{BaseColor, DiffuseTransmissionColor, Emission, SheenColor, SpecularColor};
        let srgb =
            matches!(slot, BaseColor | Emission | SpecularColor | DiffuseTransmissionColor | SheenColor);
        let index = self.written.entry((texture.hash, srgb)).or_insert_with(|| embed(glb, texture, srgb));
        let mut info =
            json!({ "index": index, "texCoord": if mapping.is_second { self.second_set } else { 0 } });
        let Affine2 { matrix2, translation } = mapping.texture_from_uv;
        if mapping.texture_from_uv != Affine2::IDENTITY {
            let along = matrix2.x_axis.normalize_or(-matrix2.y_axis.perp().normalize_or(Vec2::NEG_X));
            let scale = [along.dot(matrix2.x_axis), along.perp_dot(matrix2.y_axis)];
            // The extension turns anticlockwise as seen on the image, whose V runs down.
            info["extensions"][glb.uses("KHR_texture_transform")] =
                json!({ "offset": translation, "rotation": -along.to_angle(), "scale": scale });
        }
        info
    }
}

/// A metallic-roughness texture for a material that has its gloss in the alpha of `specular`.
pub fn roughness_from_gloss(specular: &Texture, roughness: f32) -> Texture {
    let texel =
        |&[.., gloss]: &[u8; 4]| [255, (255.5 - (1.0 - roughness) * f32::from(gloss)) as u8, 255, 255];
    Texture::new(specular.size, specular.mips[0].iter().map(texel).collect(), false, specular.wrap)
}

pub fn flat_normals() -> Texture {
    Texture::from_fn(UVec2::ONE, false, Wrap::Repeat, |_| Vec3::new(0.5, 0.5, 1.0).extend(1.0))
}

fn embed(glb: &mut Glb, texture: &Texture, srgb: bool) -> usize {
    let view = glb.view(&png(texture, srgb));
    let source = glb.push("images", json!({ "bufferView": view, "mimeType": "image/png" }));
    let [wrap_s, wrap_t] = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => 10497,
        Wrap::Mirror => 33648,
        Wrap::Clamp => 33071,
    });
    let magnified = if texture.is_blocky { NEAREST } else { LINEAR };
    let sampler = json!({ "magFilter": magnified, "minFilter": LINEAR_MIPMAP_LINEAR, "wrapS": wrap_s, "wrapT": wrap_t });
    let sampler = glb.push("samplers", sampler);
    glb.push("textures", json!({ "source": source, "sampler": sampler }))
}

/// In glTF the slot decides the encoding, where one of our textures has its own.
fn png(texture: &Texture, srgb: bool) -> Vec<u8> {
    let recode = match (texture.srgb, srgb) {
        (true, false) => linear_from_srgb,
        (false, true) => srgb_from_linear,
        _ => std::convert::identity,
    };
    let codes: [u8; 256] = std::array::from_fn(|code| (recode(code as f32 / 255.0) * 255.0).round() as u8);
    let has_alpha = texture.mips[0].iter().any(|texel| texel[3] != u8::MAX);
    let (channels, color) =
        if has_alpha { (4, image::ColorType::Rgba8) } else { (3, image::ColorType::Rgb8) };
    let texel = |&[r, g, b, alpha]: &[u8; 4]| {
        let [r, g, b] = [r, g, b].map(|code| codes[usize::from(code)]);
        [r, g, b, alpha].into_iter().take(channels)
    };
    let (texels, mut bytes) = (Vec::from_iter(texture.mips[0].iter().flat_map(texel)), Vec::new());
    PngEncoder::new(&mut bytes)
        .write_image(&texels, texture.size.x, texture.size.y, color.into())
        .expect("a texture is never empty, and memory takes any write");
    bytes
}
