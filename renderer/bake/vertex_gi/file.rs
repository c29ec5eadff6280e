//! The bake as bytes, and the file that a team ships. `docs/baking.md` gives the layout.

use std::io::Read;
use std::path::Path;

use bytemuck::Pod;

use super::Bake;
use crate::import::input;
use crate::scene::limits::MAX_BAKE_BYTES;
use crate::scene::{Mesh, Scene};
use crate::{Error, Result, write_atomically};

const MAGIC: &[u8; 8] = b"CONEBAKE";
const VERSION: u32 = 1;
/// Higher levels take several times as long for a few percent.
const COMPRESSION_LEVEL: i32 = 6;
/// Even an unlit grid does not shrink this much, and a file made to exhaust memory shrinks far more.
const MAX_COMPRESSION: u64 = 100;

impl Bake {
    /// Writes the bake to a compressed, checksummed file. On failure an existing file is left as it was.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let packed = zstd::bulk::compress(&self.to_bytes(), COMPRESSION_LEVEL)
            .map_err(|cause| Error::file(path, cause))?;
        let (length, checksum) = (packed.len() as u64, blake3::hash(&packed));
        write_atomically(
            path,
            &[&MAGIC[..], &VERSION.to_le_bytes(), &length.to_le_bytes(), checksum.as_bytes(), &packed]
                .concat(),
        )
    }

    /// Reads a file that [`Bake::save`] wrote. It may be out of date: see [`Bake::stale_because`].
    ///
    /// # Errors
    /// If the file is missing, cut off, damaged or of a newer version, or uses materials that `scene` lacks.
    pub fn load(path: impl AsRef<Path>, scene: &Scene) -> Result<Self> {
        let path = path.as_ref();
        let file = input::read(path, MAX_BAKE_BYTES).map_err(|cause| Error::file(path, cause))?;
        let bake = decode(&file).map_err(|cause| Error::file(path, cause))?;
        if !bake.fits_materials_of(scene) {
            return Err(Error::file(
                path,
                format!("it uses materials that {} does not have; bake again", scene.name),
            ));
        }
        Ok(bake)
    }

    pub(super) fn fits_materials_of(&self, scene: &Scene) -> bool {
        self.mesh.materials.iter().all(|&material| (material as usize) < scene.materials.len())
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let Mesh { positions, normals, uvs, extras, triangles, materials, .. } = &self.mesh;
        let parts: [&[u8]; 9] = [
            bytemuck::bytes_of(&self.fingerprint),
            &[positions.len(), triangles.len()].map(|count| (count as u32).to_le_bytes()).concat(),
            bytemuck::cast_slice(positions),
            bytemuck::cast_slice(normals),
            bytemuck::cast_slice(uvs),
            bytemuck::cast_slice(&self.light),
            bytemuck::cast_slice(triangles),
            bytemuck::cast_slice(materials),
            bytemuck::cast_slice(extras),
        ];
        parts.concat()
    }

    /// `None` unless the bytes hold exactly one bake whose mesh is sound.
    pub(super) fn from_bytes(mut bytes: impl Read) -> Option<Self> {
        let fingerprint = take(&mut bytes, 1)?[0];
        let [vertices, triangles] = take::<[u32; 2]>(&mut bytes, 1)?[0];
        let (positions, normals, uvs) =
            (take(&mut bytes, vertices)?, take(&mut bytes, vertices)?, take(&mut bytes, vertices)?);
        let light = take(&mut bytes, vertices)?;
        let mesh = Mesh {
            positions,
            normals,
            uvs,
            triangles: take(&mut bytes, triangles)?,
            materials: take(&mut bytes, triangles)?,
            extras: take_if_any(&mut bytes, vertices)?,
            ..Mesh::default()
        };
        let is_sound = bytes.read(&mut [0]).ok()? == 0
            && mesh.triangles.as_flattened().iter().all(|&vertex| vertex < vertices)
            && mesh.positions.iter().chain(&mesh.normals).all(|vector| vector.is_finite())
            && mesh.uvs.iter().all(|uv| uv.is_finite());
        is_sound.then_some(Self { mesh, light, fingerprint, options: None })
    }
}

/// Memory grows with what is really there, never with what the count claims.
fn take<T: Pod>(source: &mut impl Read, count: u32) -> Option<Vec<T>> {
    let (length, mut bytes) = (u64::from(count) * size_of::<T>() as u64, Vec::new());
    (source.take(length).read_to_end(&mut bytes).ok()? as u64 == length)
        .then(|| bytemuck::pod_collect_to_vec(&bytes))
}

/// The same, but nothing if the source has ended.
fn take_if_any<T: Pod>(source: &mut impl Read, count: u32) -> Option<Vec<T>> {
    let mut first = [0];
    match source.read(&mut first).ok()? {
        0 => Some(Vec::new()),
        _ => take(&mut first.chain(source), count).filter(|items| !items.is_empty()),
    }
}

fn decode(file: &[u8]) -> std::result::Result<Bake, String> {
    const CUT_OFF: &str = "the bake is cut off; copy or bake it again";
    const DAMAGED: &str = "the bake is damaged; copy or bake it again";
    let Some(rest) = file.strip_prefix(MAGIC) else {
        return Err(if MAGIC.starts_with(file) { CUT_OFF } else { "this is not a conelight bake" }.into());
    };
    let (version, rest) = rest.split_first_chunk().ok_or(CUT_OFF)?;
    match u32::from_le_bytes(*version) {
        VERSION => {}
        newer if newer > VERSION => {
            return Err(format!(
                "the bake has format {newer}, and this conelight reads {VERSION}; update it or bake again"
            ));
        }
        _ => return Err(DAMAGED.into()),
    }
    let (length, rest) = rest.split_first_chunk().ok_or(CUT_OFF)?;
    let (checksum, packed) = rest.split_first_chunk::<32>().ok_or(CUT_OFF)?;
    let (length, is_intact) = (u64::from_le_bytes(*length), blake3::hash(packed) == *checksum);
    if !is_intact || packed.len() as u64 != length {
        return Err(if !is_intact && (packed.len() as u64) < length { CUT_OFF } else { DAMAGED }.into());
    }
    let max_bytes = (length * MAX_COMPRESSION).max(16 << 20);
    zstd::Decoder::with_buffer(packed)
        .ok()
        .and_then(|body| Bake::from_bytes(body.take(max_bytes)))
        .ok_or_else(|| DAMAGED.into())
}
