//! Loads the pictures that a scene file names itself, and keeps them until their files change.

use std::path::Path;

use super::images::{Encoded, Sampling};
use super::{Stamp, Texture, Wrap, input, limits};

const MAX_FILE_BYTES: u64 = 1 << 30;

struct Kept {
    file: Stamp,
    texture: Texture,
    is_used: bool,
}

#[derive(Default)]
pub struct Pictures(Vec<Kept>);

impl Pictures {
    pub fn begin(&mut self) {
        self.0.iter_mut().for_each(|kept| kept.is_used = false);
    }

    pub fn end(&mut self) {
        self.0.retain(|kept| kept.is_used);
    }

    /// `file` is the stamp of `path`. The picture does not repeat. Errors name it.
    pub fn get(&mut self, path: &Path, file: Stamp, srgb: bool) -> Result<Texture, String> {
        if let Some(kept) = self.0.iter_mut().find(|kept| kept.file == file && kept.texture.srgb == srgb) {
            kept.is_used = true;
            return Ok(kept.texture.clone());
        }
        let label = format!("image `{}`", path.display());
        let bytes = input::read(path, MAX_FILE_BYTES).map_err(|cause| format!("{label}: {cause}"))?;
        let encoded = Encoded::new(&label, bytes.into())?;
        let encoded = encoded.ok_or_else(|| format!("{label} is not PNG, JPEG, WebP, KTX2, TGA or BMP"))?;
        let texture = encoded.whole(Sampling { srgb, wrap: [Wrap::Clamp; 2], is_blocky: false })?;
        let others = self.0.iter().filter(|kept| kept.is_used).map(|kept| &kept.texture);
        limits::check_texture_bytes(
            others.chain([&texture]).map(|used| 4 * used.mips[0].len() as u64).sum(),
        )?;
        self.0.push(Kept { file, texture: texture.clone(), is_used: true });
        Ok(texture)
    }
}
