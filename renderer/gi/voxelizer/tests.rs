use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, vec3};
use rustc_hash::FxHashSet;

use super::surfel::{IS_EMITTER, IS_STUB};
use super::*;
use crate::Cache;
use crate::color::pack_rgbe;
use crate::noise::Random;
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
fn a_stray_object_a_wide_ground_and_a_long_cable_add_little_to_precompute() {
    let surfels_with = |extra: Option<Shape>| {
        let mut scene = SceneBuilder::new("hut");
        let material = scene.material(Material::new(Vec3::ONE));
        scene.add(Shape::cuboid(Vec3::ZERO, Vec3::splat(3.0)), material);
        extra.into_iter().for_each(|shape| _ = scene.add(shape, material));
        source_of(scene, Cache::none()).make_all(3, &|_| ())
    };
    let far = Vec3::splat(400.0);
    let cable = Shape {
        positions: vec![Vec3::Y * 4.0, far, far + Vec3::Z * 0.02],
        triangles: vec![[0, 1, 2]],
        ..Shape::default()
    };
    let ground = Shape::quad(Vec3::new(-400.0, -0.01, -400.0), Vec3::Z * 800.0, Vec3::X * 800.0);
    let alone = surfels_with(None);
    for extra in [Shape::cuboid(far, far + 1.0), ground, cable] {
        let surfels = surfels_with(Some(extra));
        assert!(alone > 5000 && (alone / 2..8 * alone).contains(&surfels), "{surfels} against {alone}");
    }
}

#[test]
fn instances_cut_the_links_that_their_copies_do() {
    let [instanced, copied] =
        [true, false].map(|shares| source_of(crate::scene::instances::tests::grove(shares), Cache::none()));
    for key in (0..5).map(|level| ChunkKey { level, at: IVec3::ZERO }) {
        let [ours, truth] = [&instanced, &copied].map(|source| source.chunk(key));
        let cuts = |chunk: &Chunk| {
            let solid =
                chunk.surfels.iter().filter(|it| !it.is_loose() && it.normal & super::surfel::IS_STUB == 0);
            rustc_hash::FxHashSet::from_iter(solid.map(|it| (it.cell(), it.link())))
        };
        assert!(cuts(&truth).len() > 50 && cuts(&ours) == cuts(&truth), "{key:?}");
        assert!(
            ours.cells.iter().zip(&truth.cells).all(|(a, b)| (a[0] ^ b[0]) & SEES_PARENT == 0),
            "{key:?}"
        );
    }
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
        assert!((1..before / 4).contains(&(entries() - before)), "{before} to {}", entries());
        for key in box_of(IVec3::splat(-2), IVec3::ONE).map(|at| ChunkKey { level: 0, at }) {
            assert_eq!(edited.chunk(key), fresh.chunk(key));
        }
    }
}

/// A closed, crumpled ball of no thickness around the origin, pierced by bars and slats.
fn crumpled_ball(seed: u32) -> Voxelizer {
    let (mut scene, mut random) = (SceneBuilder::new("ball"), Random::new(&[seed.into()]));
    let white = scene.material(Material::new(Vec3::ONE));
    let mut ball = Shape::default();
    let corner = |direction: Vec3| {
        let key = (direction * 1e3).round().as_ivec3().as_uvec3();
        direction * Random::new(&[seed, key.x, key.y, key.z].map(u64::from)).between(0.5, 1.2)
    };
    for signs in box_of(IVec3::ZERO, IVec3::ONE).map(|octant| (1 - 2 * octant).as_vec3()) {
        let at = |a: i32, b: i32| corner((IVec3::new(a, b, 4 - a - b).as_vec3() * signs).normalize() + 0.0);
        for (a, b) in (0..4).flat_map(|a| (0..4 - a).map(move |b| (a, b))) {
            ball.positions.extend([at(a, b), at(a + 1, b), at(a, b + 1)]);
            if a + b < 3 {
                ball.positions.extend([at(a + 1, b), at(a + 1, b + 1), at(a, b + 1)]);
            }
        }
    }
    ball.triangles = (0..ball.positions.len() as u32 / 3)
        .map(|index| [0, 1, 2].map(|corner| 3 * index + corner))
        .collect();
    scene.add(ball, white);
    let (pitch_m, turn) =
        (random.between(0.04, 0.2), DQuat::from_scaled_axis(DVec3::new(0.3, 0.9, 0.5) * f64::from(seed)));
    for x in (0..12).map(|index| index as f32 * pitch_m - 0.5) {
        let bar = Shape::cuboid(vec3(x, -1.5, 0.6), vec3(x + pitch_m * random.between(0.1, 0.95), 1.5, 0.63));
        scene.place(bar, white, DAffine3::from_quat(turn));
    }
    source_of(scene, Cache::none())
}

#[test]
fn no_aperture_leads_out_of_a_closed_mesh() {
    let mut jumps = 0;
    for (seed, level) in (0..12).map(|seed| (seed, seed % 2)) {
        let (source, mut chunks) = (crumpled_ball(seed), rustc_hash::FxHashMap::default());
        let (mut seen, mut open) = (FxHashSet::from_iter([IVec3::ZERO]), vec![IVec3::ZERO]);
        while let Some(cell) = open.pop() {
            let radius_m = LATTICE.scene_from_cells(level, cell.as_dvec3() + 0.5).length();
            assert!(radius_m < 1.2, "ball {seed} leaks");
            let key = ChunkKey { level, at: cell >> 4_i32 };
            let chunk = &*chunks.entry(key).or_insert_with(|| source.chunk(key));
            let [word, first] = chunk.cells.get(cell_index(cell & 15)).copied().unwrap_or([EMPTY_CELL, 0]);
            let mut steps = Vec::new();
            for link in 0..6 {
                let surfel = (word >> link & 1 == 1)
                    .then(|| chunk.surfels[(first + (word & ((1 << link) - 1)).count_ones()) as usize]);
                steps.extend(
                    surfel.is_none_or(|surfel| surfel.normal & IS_STUB != 0).then_some(link_direction(link)),
                );
                let bins = surfel
                    .and_then(|surfel| surfel.detail())
                    .map_or(&[][..], |at| &chunk.details[at + 1..][..16]);
                for (bin, word) in (0..).zip(bins).filter(|&(_, word)| word & 255 > 0) {
                    let [u, v] = [1, 2].map(|next| IVec3::AXES[(link as usize / 2 + next) % 3]);
                    let signs = link_direction(link) + u * (1 - 2 * (bin & 1)) + v * (1 - (bin & 2));
                    steps.push(
                        signs
                            * (IVec3::from(
                                [0, 3, 6].map(|shift| (word >> (draft::JUMP_SHIFT + shift) & 7) as i32),
                            ) - 1),
                    );
                    jumps += 1;
                }
            }
            open.extend(steps.into_iter().map(|step| cell + step).filter(|&next| seen.insert(next)));
        }
    }
    assert!(jumps > 10_000, "only {jumps} jumps were followed");
}

#[test]
fn plain_walls_get_no_detail_and_foliage_gets_no_more_than_its_budget() {
    let key = ChunkKey { level: 0, at: IVec3::ZERO };
    let plain = turned_box(2).chunk(key);
    assert!(plain.details.is_empty() && !plain.surfels.is_empty());

    let (mut scene, mut random) = (SceneBuilder::new("hedge"), Random::new(&[5]));
    let green = scene.material(Material::new(Vec3::Y));
    for _ in 0..6000 {
        let mut point = |low: f32, high: f32| Vec3::from([(); 3].map(|()| random.between(low, high)));
        scene.add(Shape::quad(point(0.0, 2.0), point(-0.25, 0.25), point(-0.03, 0.03)), green);
    }
    let hedge = source_of(scene, Cache::none()).chunk(key);
    let apertures =
        hedge.surfels.iter().filter(|surfel| surfel.detail().is_some() && !surfel.is_loose()).count();
    assert!((100..=BUDGET.links).contains(&apertures), "{apertures}");
    assert!(
        hedge.surfels.len() <= 6 * CHUNK_CELLS && hedge.details.len() * 4 < 1 << 19,
        "{} surfels",
        hedge.surfels.len()
    );
}
