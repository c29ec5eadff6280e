//! Scene files, glTF, FBX and OBJ models, written by the tests and checked by what the path tracer sees in them.

mod animation;
mod bad_gltf;
mod bad_obj;
mod bad_scene_file;
mod bulk;
mod compressed;
mod crowds;
mod day;
mod decals;
mod docs;
mod editing;
#[cfg(feature = "export")]
mod export;
mod extensions;
mod fbx;
mod geometry;
mod image_files;
mod images;
mod lights;
mod live;
mod mangled;
mod materials;
mod mistakes;
mod model;
mod mtl;
mod obj;
mod panorama;
mod particles;
mod profiles;
mod scene_file;
mod sky;

use std::path::PathBuf;

use conelight::glam::{UVec2, Vec3, vec3};
use conelight::{Error, Output, Scene, View, reference};

/// A temporary folder for one test's files.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    #[track_caller]
    fn open(&self, name: &str, bytes: impl AsRef<[u8]>) -> Scene {
        Scene::open(self.write(name, bytes)).unwrap()
    }

    /// The file must be refused as bad input, with its name and `cause`.
    #[track_caller]
    fn assert_refused(&self, name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
        assert_refused(self.write(name, bytes), cause);
    }
}

#[track_caller]
fn assert_refused(path: PathBuf, cause: &str) {
    match Scene::open(&path) {
        Err(Error::Input(message)) => {
            let rest = message.strip_prefix(&format!("{}: ", path.display()));
            assert!(rest.is_some_and(|rest| rest.contains(cause)), "expected `{cause}` in: {message}");
        }
        other => panic!("expected `{cause}`, not {:?}", other.map(|scene| scene.info())),
    }
}

/// What is seen at `(x, y)` when looking along -Z from Z = 5.
fn probe(scene: &Scene, [x, y]: [f32; 2], output: Output) -> Vec3 {
    let view = View::looking_at(vec3(x, y, 5.0), vec3(x, y, 0.0), 10.0);
    reference(scene, &view, UVec2::ONE, output, 16, &|_| {}).unwrap().at(0, 0)
}

/// Within 1%, or 0.001 of a small value.
#[track_caller]
fn assert_near(actual: impl Into<Vec3>, expected: impl Into<Vec3>) {
    let (actual, expected) = (actual.into(), expected.into());
    let tolerance = (expected.abs() * 0.01).max(Vec3::splat(1e-3));
    assert!((actual - expected).abs().cmple(tolerance).all(), "{actual} is not {expected}");
}

#[track_caller]
fn assert_bounds(scene: &Scene, min: [f32; 3], max: [f32; 3]) {
    let bounds = scene.info().bounds;
    let near = |a, b| Vec3::from(a).abs_diff_eq(Vec3::from(b), 1e-3);
    assert!(near(bounds.min, min) && near(bounds.max, max), "{bounds:?}");
}

#[track_caller]
fn assert_warns(scene: &Scene, warning: &str) {
    assert!(scene.warnings().iter().any(|given| given.contains(warning)), "{:?}", scene.warnings());
}
