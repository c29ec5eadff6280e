//! The folder where precomputed data is kept between runs.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use crate::files::replace;

/// Starts every entry. An entry of another format is a miss.
const MAGIC: &[u8; 8] = b"CLCACHE1";
/// An entry is compressed in frames of this much, so that a large one uses all cores.
const FRAME_BYTES: usize = 4 << 20;
/// Files are counted in the blocks that they take on a disk.
const BLOCK_BYTES: u64 = 4096;
/// Grows by a byte for each block stored. Appending needs no lock between processes, and its length says
/// when the folder has to be looked at, so that nothing is listed at start-up.
const LEDGER: &str = "stored-since-trim";
/// Trimming leaves one part in this many of the limit free, and happens again when that part is filled.
const SLACK_PARTS: u64 = 8;
/// An entry's time of last use is this coarse, so that reading seldom has to write.
const USE_RESOLUTION: Duration = Duration::from_secs(60);

/// A store of precomputed data. It is only ever an optimisation: what is missing or damaged is made again.
///
/// When it outgrows its limit, the entries that were used longest ago are deleted. Any number of
/// processes can share one.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: Option<PathBuf>,
    limit_bytes: u64,
}

impl Cache {
    /// How large a cache grows unless [`Cache::with_limit`] says otherwise.
    pub const DEFAULT_LIMIT_BYTES: u64 = 4 << 30;

    /// The `conelight` folder under `XDG_CACHE_HOME`, or under the platform's cache folder.
    pub fn user() -> Self {
        let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        chosen.or_else(dirs::cache_dir).map_or_else(Self::none, |folder| Self::at(folder.join("conelight")))
    }

    /// A cache in a folder of the caller's choice.
    pub fn at(folder: impl AsRef<Path>) -> Self {
        Self { folder: Some(folder.as_ref().into()), ..Self::none() }
    }

    /// A cache that keeps nothing.
    pub fn none() -> Self {
        Self { folder: None, limit_bytes: Self::DEFAULT_LIMIT_BYTES }
    }

    /// The same cache, kept within another size.
    pub fn with_limit(self, limit_bytes: u64) -> Self {
        Self { limit_bytes, ..self }
    }

    /// The bytes stored under `key`, a relative path, if they are whole.
    pub(crate) fn get(&self, key: &str) -> Option<Vec<u8>> {
        let path = self.folder.as_ref()?.join(key);
        let stored = std::fs::read(&path).ok()?;
        let (checksum, packed) = stored.strip_prefix(MAGIC)?.split_first_chunk::<32>()?;
        let bytes = (blake3::hash(packed) == *checksum).then(|| unpack(packed))??;
        let _ = mark_used(&path);
        Some(bytes)
    }

    /// Stores `bytes` if it can. A full or read-only disk only costs time on the next run.
    pub(crate) fn put(&self, key: &str, bytes: &[u8]) {
        if let Some(folder) = &self.folder {
            let _ = self.store(folder, key, bytes);
        }
    }

    fn store(&self, folder: &Path, key: &str, bytes: &[u8]) -> std::io::Result<()> {
        let frames = bytes.par_chunks(FRAME_BYTES).map(|part| zstd::bulk::compress(part, 1));
        let (frames, mut hasher) = (frames.collect::<Result<Vec<_>, _>>()?, blake3::Hasher::new());
        let checksum = frames.iter().fold(&mut hasher, |hasher, frame| hasher.update(frame)).finalize();
        let mut entry = [MAGIC, &checksum.as_bytes()[..]].concat();
        frames.into_iter().for_each(|frame| entry.extend(frame));
        let (blocks, limit) = ((entry.len() as u64).div_ceil(BLOCK_BYTES), self.limit_bytes / BLOCK_BYTES);
        let slack = limit / SLACK_PARTS;
        if blocks > limit - slack {
            return Ok(());
        }
        let path = folder.join(key);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        replace(&path, &entry)?;

        let mut ledger = File::options().create(true).append(true).open(folder.join(LEDGER))?;
        ledger.write_all(&vec![b'.'; blocks as usize])?;
        if ledger.metadata()?.len() > slack {
            // Emptied first, so that what others store meanwhile is counted twice and not missed.
            File::create(folder.join(LEDGER))?;
            trim(folder, limit - slack);
        }
        Ok(())
    }
}

/// Most entries are one frame, which is unpacked in place and so with no copying.
fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    match zstd::zstd_safe::get_frame_content_size(packed) {
        _ if packed.is_empty() => Some(Vec::new()),
        Ok(Some(size)) if size < FRAME_BYTES as u64 => zstd::bulk::decompress(packed, size as usize).ok(),
        _ => zstd::decode_all(packed).ok(),
    }
}

/// An entry's modification time is when it was last used. Access times are often switched off.
fn mark_used(path: &Path) -> std::io::Result<()> {
    if path.metadata()?.modified()?.elapsed().is_ok_and(|age| age < USE_RESOLUTION) {
        return Ok(());
    }
    File::options().write(true).open(path)?.set_modified(SystemTime::now())
}

/// Keeps the entries used last, up to `max_blocks`. Whoever wants a deleted one just has a miss.
fn trim(root: &Path, max_blocks: u64) {
    let (mut entries, mut folders) = (Vec::new(), vec![root.to_path_buf()]);
    while let Some(folder) = folders.pop() {
        for item in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            // This does not follow links, so nothing outside the cache is reached.
            let Ok(about) = item.metadata() else { continue };
            if about.is_dir() {
                folders.push(item.path());
            } else if about.is_file() && is_entry(&item.path()) {
                entries.push((about.modified().ok(), about.len().div_ceil(BLOCK_BYTES), item.path()));
            }
        }
    }
    entries.sort_unstable();
    let mut blocks = 0;
    for (_, size, path) in entries.iter().rev() {
        blocks += size;
        if blocks > max_blocks && std::fs::remove_file(path).is_ok() {
            // Only an empty folder can be removed.
            let mut parents = path.ancestors().skip(1).take_while(|&folder| folder != root);
            parents.try_for_each(std::fs::remove_dir).unwrap_or_default();
        }
    }
}

/// Whether a cache of any format wrote this file. The folder may hold other things, which are left alone.
fn is_entry(path: &Path) -> bool {
    let mut start = [0; MAGIC.len() - 1];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && MAGIC.starts_with(&start)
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

    #[test]
    fn an_entry_of_any_number_of_frames_comes_back_whole() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path());
        for length in [0, 1, FRAME_BYTES - 1, FRAME_BYTES, 2 * FRAME_BYTES + 1] {
            let bytes: Vec<u8> = (0..length).map(|at| (at % 251) as u8).collect();
            cache.put("entry", &bytes);
            assert!(cache.get("entry") == Some(bytes), "{length} bytes");
        }
    }

    fn small_cache(folder: &Path) -> Cache {
        Cache::at(folder).with_limit(16 * BLOCK_BYTES)
    }

    #[test]
    fn a_full_cache_drops_what_was_used_longest_ago_and_nothing_that_is_not_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, notes) = (small_cache(folder.path()), folder.path().join("notes.txt"));
        std::fs::write(&notes, "someone else's").unwrap();
        let key = |index: u64| format!("{index}/entry");
        for index in 0..20 {
            cache.put(&key(index), b"some voxels");
            let file = File::options().write(true).open(folder.path().join(key(index))).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_hours(index + 1)).unwrap();
            assert!(cache.get(&key(0)).is_some(), "the entry in use went at {index}");
        }
        let kept: Vec<u64> = (0..20).filter(|&index| cache.get(&key(index)).is_some()).collect();
        assert!((14..=16).contains(&kept.len()), "{kept:?}");
        assert!(kept[1..].iter().copied().eq(kept[1]..20), "{kept:?}");
        assert!(notes.exists() && !folder.path().join("1").exists());
    }

    #[test]
    fn an_entry_over_the_limit_is_not_stored_and_evicts_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, mut noise) = (small_cache(folder.path()), vec![0; 20 * BLOCK_BYTES as usize]);
        blake3::Hasher::new().finalize_xof().fill(&mut noise);
        cache.put("small", b"some voxels");
        cache.put("large", &noise);
        assert!(cache.get("small").is_some() && cache.get("large").is_none());
    }

    #[test]
    fn writers_that_trim_each_other_only_cause_misses() {
        let folder = tempfile::tempdir().unwrap();
        let keys = || (0..200).map(|index| format!("{}/{}", index % 7, index % 40));
        let work = || {
            let cache = small_cache(folder.path());
            for key in keys() {
                cache.put(&key, key.as_bytes());
                assert!(cache.get(&key).is_none_or(|bytes| bytes == key.as_bytes()));
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
        let cache = small_cache(folder.path());
        cache.put("last", b"some voxels");
        assert!((1..=16).contains(&keys().filter(|key| cache.get(key).is_some()).count()));
    }
}
