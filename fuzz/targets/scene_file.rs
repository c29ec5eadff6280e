//! Any text opens as a scene file or is refused, and never panics.
#![no_main]

use conelight::{Quality, Scene, Settings};

/// For the entries that name a node or a material.
const MODEL: &str = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 1\no wall\nf 1 2 3\no leaf\nusemtl oak\nf 1 3 4\n";

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.toml");
    std::fs::write(&path, text).unwrap();
    std::fs::write(folder.path().join("a.obj"), MODEL).unwrap();
    if let Ok(scene) = Scene::open(path) {
        let _ = (scene.info(), scene.frozen_at(1.5), Settings::for_scene(&scene, Quality::Low));
        for name in scene.info().cameras {
            let camera = scene.camera(Some(&name)).unwrap();
            assert!(camera.at(1.5).position.is_finite() && camera.at(1.5).rotation.is_finite());
            scene.frozen_along(camera, 1.5).unwrap();
        }
    }
});
