use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, vec3};
use rustc_hash::FxHashSet;

use super::surfel::IS_EMITTER;
use super::*;
use crate::Cache;
use crate::color::pack_rgbe;
use crate::scene::{Material, SceneBuilder, Shading, Shape};
use crate::trace::Emitters;

const LATTICE: Lattice = Lattice { finest_m: 0.125 };

fn source(shape: Shape, transform: DAffine3, cache: Cache) -> Voxelizer {
    let mut scene = SceneBuilder::new("shape");
    let material =
        scene.shading(Shading::Lambert).material(Material::new(vec3(0.2, 0.4, 0.6)).emission(Vec3::ONE));
    scene.place(shape, material, transform);
    source_of(scene, cache)
}

fn source_of(scene: SceneBuilder, cache: Cache) -> Voxelizer {
    let scene = Arc::new(scene.build());
    let emitters = Arc::new(Emitters::new(&scene));
    Voxelizer::new(crate::gi::Geometry { scene, emitters, baked: None }, LATTICE, cache)
}

fn turned_box(seed: u32) -> Voxelizer {
    let turn = DQuat::from_scaled_axis(DVec3::new(0.7, 0.4, 1.3) * f64::from(seed));
    let transform = DAffine3::from_rotation_translation(turn, DVec3::splat(0.0625) * f64::from(seed));
    source(Shape::cuboid(-Vec3::ONE, Vec3::ONE), transform, Cache::none())
}

#[test]
fn no_walk_along_links_or_to_a_parent_leaves_a_closed_box() {
    for seed in 0..8 {
        let source = turned_box(seed);
        let mut chunks = rustc_hash::FxHashMap::default();
        let start = (0, LATTICE.cells_from_scene(0, source.scene.bounds.centre()).floor().as_ivec3());
        let (mut seen, mut open) = (FxHashSet::from_iter([start]), vec![start]);
        while let Some((level, cell)) = open.pop() {
            let key = ChunkKey { level, at: cell >> 4_i32 };
            let cells = &chunks.entry(key).or_insert_with(|| source.chunk(key)).cells;
            let word = cells.get(cell_index(cell & 15)).map_or(EMPTY_CELL, |cell| cell[0]);
            let neighbours =
                (0..6).filter(|link| word >> link & 1 == 0).map(|link| (level, cell + link_direction(link)));
            let parent = (word & SEES_PARENT != 0 && level < 3).then_some((level + 1, cell >> 1_i32));
            open.extend(neighbours.chain(parent).filter(|&next| seen.insert(next)));
            assert!(seen.len() < 6000, "box {seed} leaks");
        }
        let finest = seen.iter().filter(|(level, _)| *level == 0).count();
        assert!((3900..4300).contains(&finest), "box {seed} holds {finest} cells, not about 16³");
    }
}

#[test]
fn no_jump_passes_a_cut() {
    let chunk = turned_box(3).chunk(ChunkKey { level: 0, at: IVec3::ZERO });
    let mut longest = 0;
    for cell in box_of(IVec3::ZERO, IVec3::splat(15)) {
        for octant in 0..8 {
            let down = IVec3::new(octant, octant >> 1, octant >> 2) & 1;
            let code = chunk.cells[cell_index(cell)][0] >> (FREE_SPACE_SHIFT + 3 * octant as u32) & 7;
            let side = i32::from(free_space::side_of(code));
            let far = (cell + (1 - 2 * down) * (side - 1)).clamp(IVec3::ZERO, IVec3::splat(15));
            let ahead = (1 << down.x | 4 << down.y | 16 << down.z) as u32;
            let is_free =
                box_of(cell.min(far), cell.max(far)).all(|at| chunk.cells[cell_index(at)][0] & ahead == 0);
            assert!(side == 1 || is_free);
            longest = longest.max((far - cell).abs().min_element());
        }
    }
    assert!(longest >= 6);
}

#[test]
fn each_side_of_a_sheet_has_its_own_surfel_and_only_the_front_glows() {
    let sheet = Shape::quad(vec3(0.0, 0.0, 0.3), Vec3::X, Vec3::Y);
    let chunk =
        source(sheet, DAffine3::IDENTITY, Cache::none()).chunk(ChunkKey { level: 0, at: IVec3::ZERO });
    assert_eq!(chunk.surfels.len(), 2 * 8 * 8);
    for surfel in &chunk.surfels {
        let is_front = surfel.cell().z == 2;
        assert!((LATTICE.scene_from_cells(0, surfel.position(&[]).as_dvec3()).z - 0.3).abs() < 1e-4);
        assert_eq!(surfel.normal(), if is_front { Vec3::Z } else { Vec3::NEG_Z });
        assert_eq!(surfel.emission, if is_front { pack_rgbe(Vec3::ONE) } else { 0 });
        assert_eq!(surfel.albedo & !IS_EMITTER, 205 | 409 << 10 | 614 << 20);
    }
}

#[test]
fn a_cached_chunk_is_the_one_that_was_made() {
    let folder = tempfile::tempdir().unwrap();
    let ball = |cache| source(Shape::sphere(Vec3::ONE, 0.8), DAffine3::IDENTITY, cache);
    let key = ChunkKey { level: 1, at: IVec3::ZERO };
    assert!(ball(Cache::at(folder.path())).make_all(2, &|_| ()) > 1000);
    assert_eq!(ball(Cache::at(folder.path())).chunk(key), ball(Cache::none()).chunk(key));
}

#[test]
fn a_stray_object_far_away_adds_only_its_own_chunks() {
    let mut scene = SceneBuilder::new("stray");
    let material = scene.material(Material::new(Vec3::ONE));
    for corner in [Vec3::ZERO, Vec3::splat(50_000.0)] {
        scene.add(Shape::quad(corner, Vec3::X, Vec3::Y), material);
    }
    let source = source_of(scene, Cache::none());
    assert_eq!(source.make_all(2, &|_| ()), 2 * 2 * (8 * 8 + 4 * 4));
}

#[test]
fn an_edit_makes_only_the_chunks_near_it_again_and_they_are_those_of_a_fresh_start() {
    let level = |shift_m: f32, red: f32, cache: Cache| {
        let mut scene = SceneBuilder::new("hall");
        let [grey, paint] = [0.5, red].map(|red| scene.material(Material::new(vec3(red, 0.5, 0.4))));
        scene.add(Shape::sphere(vec3(shift_m, 0.6, 0.7), 0.3), paint);
        scene.add(Shape::cuboid(vec3(-8.0, 0.0, -8.0), vec3(8.0, 3.0, 8.0)), grey);
        source_of(scene, cache)
    };
    let folder = tempfile::tempdir().unwrap();
    let entries = || {
        let shelves = folder.path().join("voxels").read_dir().unwrap();
        shelves.map(|shelf| shelf.unwrap().path().read_dir().unwrap().count()).sum::<usize>()
    };
    level(0.5, 0.9, Cache::at(folder.path())).make_all(1, &|_| ());
    for (shift_m, red) in [(0.9, 0.9), (0.9, 0.1)] {
        let before = entries();
        let [edited, fresh] =
            [Cache::at(folder.path()), Cache::none()].map(|cache| level(shift_m, red, cache));
        edited.make_all(1, &|_| ());
        assert!((1..before / 20).contains(&(entries() - before)), "{before} to {}", entries());
        for key in box_of(IVec3::splat(-2), IVec3::ONE).map(|at| ChunkKey { level: 0, at }) {
            assert_eq!(edited.chunk(key), fresh.chunk(key));
        }
    }
}
