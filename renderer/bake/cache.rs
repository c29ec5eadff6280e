//! The folder where precomputed data is kept between runs.

use std::path::{Path, PathBuf};

use crate::files::replace;

/// Starts every entry. An entry of another format is a miss.
const MAGIC: &[u8; 8] = b"CLCACHE1";

/// A store of precomputed data. It is only ever an optimisation: what is missing or damaged is made again.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    /// The `conelight` folder under `XDG_CACHE_HOME`, or under the platform's cache folder.
    pub fn user() -> Self {
        let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        Self { folder: chosen.or_else(dirs::cache_dir).map(|folder| folder.join("conelight")) }
    }

    /// A cache in a folder of the caller's choice.
    pub fn at(folder: impl AsRef<Path>) -> Self {
        Self { folder: Some(folder.as_ref().into()) }
    }

    /// A cache that keeps nothing.
    pub fn none() -> Self {
        Self { folder: None }
    }

    /// The bytes stored under `key`, a relative path, if they are whole.
    pub(crate) fn get(&self, key: &str) -> Option<Vec<u8>> {
        let stored = std::fs::read(self.folder.as_ref()?.join(key)).ok()?;
        let (checksum, packed) = stored.strip_prefix(MAGIC)?.split_first_chunk::<32>()?;
        (blake3::hash(packed) == *checksum).then(|| zstd::decode_all(packed).ok())?
    }

    /// Stores `bytes` if it can. A full or read-only disk only costs time on the next run.
    pub(crate) fn put(&self, key: &str, bytes: &[u8]) {
        let Some(path) = self.folder.as_ref().map(|folder| folder.join(key)) else { return };
        let Ok(packed) = zstd::bulk::compress(bytes, 1) else { return };
        if path.parent().is_some_and(|folder| std::fs::create_dir_all(folder).is_ok()) {
            let _ = replace(&path, &[MAGIC, &blake3::hash(&packed).as_bytes()[..], &packed].concat(), false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path());
        cache.put("a/b", b"some voxels");
        assert_eq!(cache.get("a/b").unwrap(), b"some voxels");
        let path = folder.path().join("a/b");
        let whole = std::fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &whole[..at]] {
                std::fs::write(&path, damaged).unwrap();
                assert_eq!(cache.get("a/b"), None);
            }
        }
    }
}
