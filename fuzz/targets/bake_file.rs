//! Any bytes load as a bake or are refused: as the file, and under a right checksum as its body or a patch to a real one.
#![no_main]

use std::sync::LazyLock;

use conelight::glam::Vec3;
use conelight::{Bake, BakeOptions, Cache, Material, Scene, SceneBuilder, Shape};

/// The mark and the version. The body's length and checksum follow.
const START_BYTES: usize = 12;
const HEADER_BYTES: usize = START_BYTES + 8 + 32;

static SCENE: LazyLock<Scene> = LazyLock::new(|| {
    let mut builder = SceneBuilder::new("square");
    let material = builder.material(Material::new(Vec3::ONE));
    builder.sky(Vec3::ONE).add(Shape::quad(Vec3::ZERO, Vec3::X / 10.0, Vec3::Y / 10.0), material);
    builder.build()
});

static SOUND: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sound.bake");
    Bake::load_or_make(&SCENE, &BakeOptions::default(), &Cache::none(), &|_| ()).save(&path).unwrap();
    std::fs::read(path).unwrap()
});

fn sealed(body: &[u8]) -> Vec<u8> {
    let packed = zstd::bulk::compress(body, 1).unwrap();
    let (length, checksum) = ((packed.len() as u64).to_le_bytes(), blake3::hash(&packed));
    [&SOUND[..START_BYTES], &length, checksum.as_bytes(), &packed].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut patched = zstd::decode_all(&SOUND[HEADER_BYTES..]).unwrap();
    for &[low, high, value] in bytes.as_chunks().0 {
        let at = usize::from(u16::from_le_bytes([low, high])) % patched.len();
        patched[at] = value;
    }
    let folder = tempfile::tempdir().unwrap();
    let load = |file: &[u8]| {
        let path = folder.path().join("level.bake");
        std::fs::write(&path, file).unwrap();
        Bake::load(path, &SCENE).map(|bake| bake.stale_because(&SCENE))
    };
    let _ = (load(bytes), load(&sealed(bytes)));
    let outcome = load(&sealed(&patched));
    assert!(bytes.len() >= 3 || matches!(outcome, Ok(None)), "the sound bake has to load");
});
