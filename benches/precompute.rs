//! Times what happens before the first frame: import, voxelization and baking. None of it uses a cache.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use conelight::{Bake, BakeOptions, Cache, Scene, Settings, precompute_voxels};
use divan::Bencher;
use divan::counter::ItemsCount;
use serde_json::json;

fn main() {
    divan::main();
}

/// A glTF terrain of this many squares a side. The rate is in triangles.
#[divan::bench(args = [64, 512], sample_count = 10)]
fn import(bencher: Bencher, side: u32) {
    let folder = tempfile::tempdir().unwrap();
    let model = write_terrain(folder.path(), side);
    bencher.counter(ItemsCount::new(2 * side * side)).bench(|| Scene::open(&model).unwrap());
}

/// Every chunk of every level, at medium quality.
#[divan::bench(args = ["cornell", "gallery"], sample_count = 3, sample_size = 1)]
fn voxelize(bencher: Bencher, name: &str) {
    let scene = Arc::new(Scene::open(name).unwrap());
    bencher.bench(|| precompute_voxels(&scene, &Settings::default(), &Cache::none(), &|_| ()));
}

/// Tessellation and lighting, with fewer vertices and rays than a bake to ship.
#[divan::bench(args = ["cornell", "gallery"], sample_count = 3, sample_size = 1)]
fn bake(bencher: Bencher, name: &str) {
    let scene = Scene::open(name).unwrap();
    let options = BakeOptions { vertex_budget: Some(20_000), samples: 16 };
    bencher.bench(|| Bake::load_or_make(&scene, &options, &Cache::none(), &|_| ()));
}

/// Writes rolling hills with no normals, which the importer then has to make.
fn write_terrain(folder: &Path, side: u32) -> PathBuf {
    const FLOAT: u32 = 5126;
    const UNSIGNED_INT: u32 = 5125;
    let row = side + 1;
    let point = |index: u32| {
        let (x, z) = ((index % row) as f32, (index / row) as f32);
        [x, (0.3 * x).sin() * (0.2 * z).cos(), z]
    };
    let positions: Vec<[f32; 3]> = (0..row * row).map(point).collect();
    let corners = (0..side * side).map(|square| square / side * row + square % side);
    let indices: Vec<u32> =
        corners.flat_map(|corner| [0, row, 1, 1, row, row + 1].map(|offset| corner + offset)).collect();
    let parts: [&[u8]; 2] = [bytemuck::cast_slice(&positions), bytemuck::cast_slice(&indices)];
    let gltf = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": FLOAT, "type": "VEC3", "count": positions.len(),
              "min": [0, -1, 0], "max": [side, 1, side] },
            { "bufferView": 1, "componentType": UNSIGNED_INT, "type": "SCALAR", "count": indices.len() },
        ],
        "bufferViews": [
            { "buffer": 0, "byteLength": parts[0].len() },
            { "buffer": 0, "byteOffset": parts[0].len(), "byteLength": parts[1].len() },
        ],
        "buffers": [{ "uri": "terrain.bin", "byteLength": parts[0].len() + parts[1].len() }],
    });
    let path = folder.join("terrain.gltf");
    std::fs::write(folder.join("terrain.bin"), parts.concat()).unwrap();
    std::fs::write(&path, gltf.to_string()).unwrap();
    path
}
