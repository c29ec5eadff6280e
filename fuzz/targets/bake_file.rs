//! Any bytes load as a bake or are refused, both as the file and as its body under a right checksum.
#![no_main]

use std::sync::LazyLock;

use conelight::{Bake, Scene};

static SCENE: LazyLock<Scene> = LazyLock::new(|| Scene::open("cornell").unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let packed = zstd::bulk::compress(bytes, 1).unwrap();
    let (length, checksum) = ((packed.len() as u64).to_le_bytes(), blake3::hash(&packed));
    let sealed = [b"CONEBAKE", &1_u32.to_le_bytes()[..], &length, checksum.as_bytes(), &packed].concat();
    let folder = tempfile::tempdir().unwrap();
    for file in [bytes, &sealed] {
        let path = folder.path().join("level.bake");
        std::fs::write(&path, file).unwrap();
        let _ = Bake::load(path, &SCENE).map(|bake| bake.stale_because(&SCENE));
    }
});
