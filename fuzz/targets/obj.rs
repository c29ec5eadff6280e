//! Any text opens as an OBJ model with finite bounds, or is refused. From its first `newmtl` on it is the library.
#![no_main]

use conelight::Scene;

/// A TGA of 2 x 1 texels, one opaque and one clear.
const IMAGE: [u8; 26] = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 1, 0, 32, 8, 9, 99, 199, 255, 0, 0, 0, 0];

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (model, library) =
        text.split_at(text.windows(6).position(|word| word == b"newmtl").unwrap_or(text.len()));
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [("a.obj", model), ("a.mtl", library), ("a.tga", &IMAGE)] {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    if let Ok(scene) = Scene::open(folder.path().join("a.obj")) {
        let info = scene.info();
        assert!(
            [info.bounds.min, info.bounds.max, info.sky]
                .as_flattened()
                .iter()
                .all(|number| number.is_finite())
        );
    }
});
