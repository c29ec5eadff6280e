//! Any text opens as a scene file or is refused, and never panics.
#![no_main]

use conelight::{Quality, Scene, Settings};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.toml");
    std::fs::write(&path, text).unwrap();
    if let Ok(scene) = Scene::open(path) {
        let _ = (scene.info(), scene.frozen_at(1.5), Settings::for_scene(&scene, Quality::Low));
    }
});
