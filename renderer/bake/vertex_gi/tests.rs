//! Bakes of small scenes, held against exact answers and the path tracer.

use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec2, Vec2};
use rustc_hash::FxHashMap;

use super::irradiance::unpack_direction;
use super::tessellate::position_key;
use super::*;
use crate::color::unpack_rgbe;
use crate::scene::{Extra, Light, Material, SceneBuilder, Shading, Shape, View};
use crate::trace::rays::Rays;
use crate::{Output, reference};

const QUICK: BakeOptions = BakeOptions { vertex_budget: Some(20_000), samples: 16 };

fn make(scene: &Scene, options: &BakeOptions, cache: &Cache) -> Bake {
    Bake::load_or_make(scene, options, cache, &|_| ())
}

fn baked(scene: Scene, options: &BakeOptions) -> (Arc<Scene>, BakedScene) {
    let (bake, scene) = (make(&scene, options, &Cache::none()), Arc::new(scene));
    (scene.clone(), BakedScene::new(scene, Arc::new(bake)))
}

fn grey(shapes: impl IntoIterator<Item = Shape>, placement: DAffine3) -> SceneBuilder {
    let mut builder = SceneBuilder::new("grey");
    let material = builder.shading(Shading::Lambert).material(Material::new(Vec3::splat(0.5)));
    for shape in shapes {
        builder.place(shape, material, placement);
    }
    builder
}

fn ground() -> Shape {
    Shape::quad(Vec3::new(-3.0, 0.0, 3.0), Vec3::X * 6.0, Vec3::Z * -6.0)
}

/// A room of 3 m with a lamp, and a crate whose near corner is at `crate_at`.
fn room(crate_at: Vec3) -> SceneBuilder {
    let shapes =
        [Shape::cuboid(Vec3::ZERO, Vec3::splat(3.0)).flipped(), Shape::cuboid(crate_at, crate_at + 0.8)];
    let mut builder = grey(shapes, DAffine3::IDENTITY);
    builder.light(Light::point(Vec3::new(1.8, 2.3, 1.9), Vec3::splat(50.0)));
    builder
}

/// The baked light at what each pixel of a view sees.
fn look(scene: &Scene, baked: &BakedScene, view: &View, size: UVec2) -> Vec<Vec3> {
    let rays = Rays::new(scene);
    let pixel = |index: u32| {
        let direction =
            view.ray_through(Vec2::new((index % size.x) as f32, (index / size.x) as f32) + 0.5, size).1;
        let hit = rays.nearest(view.position, direction, f32::INFINITY).unwrap();
        let normal = scene.mesh.area_normal(hit.triangle);
        baked
            .gi_near(view.position + direction * hit.distance, normal * -normal.dot(direction))
            .unwrap()
            .under(baked.rays().scene().sky)
    };
    (0..size.element_product()).map(pixel).collect()
}

#[test]
fn a_room_with_a_crate_matches_the_path_tracer() {
    let (scene, baked) =
        baked(room(Vec3::new(0.3, 0.0, 0.4)).build(), &BakeOptions { samples: 256, ..QUICK });
    let (view, size) =
        (View::looking_at(Vec3::new(2.7, 1.5, 2.6), Vec3::new(0.5, 0.5, 0.5), 50.0), UVec2::splat(16));
    let truth = reference(&scene, &view, size, Output::Gi, 1024, &|_| ()).unwrap();
    let errors = look(&scene, &baked, &view, size)
        .into_iter()
        .zip(truth.pixels())
        .map(|(gi, truth)| gi.x / truth.x - 1.0);
    let error = errors.map(f32::abs).sum::<f32>() / 256.0;
    assert!(error < 0.05, "the mean error is {error}");
}

#[test]
fn a_glowing_closed_room_reaches_emission_over_absorption() {
    let (mut builder, albedo) = (grey([], DAffine3::IDENTITY), Vec3::new(0.9, 0.5, 0.1));
    let material = builder.material(Material::new(albedo).emission(Vec3::ONE));
    builder.add(Shape::cuboid(-Vec3::ONE, Vec3::ONE).flipped(), material);
    let (_, baked) = baked(builder.build(), &BakeOptions { samples: 128, ..QUICK });
    for direction in [Vec3::X, Vec3::ONE, Vec3::new(0.2, -1.0, 0.7)] {
        let ratio = baked.radiance(Vec3::ZERO, direction, 0).lamps * (1.0 - albedo);
        assert!(ratio.abs_diff_eq(Vec3::ONE, 0.04), "{ratio}");
    }
}

#[test]
fn ground_that_runs_under_a_sealed_hut_carries_no_light_in_and_no_darkness_out() {
    for (thickness, turn_deg, sunk) in
        [(0.0, 0.0, 0.0), (0.0, 30.0, 0.2), (0.02, 45.0, 0.0), (0.5, 30.0, 0.2)]
    {
        let (min, max) = (Vec3::new(-0.9, -sunk, -0.7), Vec3::new(0.8, 1.5, 0.9));
        let margin = Vec3::new(thickness, 0.0, thickness);
        let placement = DAffine3::from_rotation_y(f64::to_radians(turn_deg));
        // The hut has no floor of its own: its four walls and its roof stand on the ground.
        let mut shells = [Shape::cuboid(min, max), Shape::cuboid(min - margin, max + thickness)];
        shells.iter_mut().for_each(|shell| drop(shell.triangles.drain(4..6)));
        let mut builder = grey(shells, placement);
        let material = builder.material(Material::new(Vec3::splat(0.5)));
        builder
            .add(ground(), material)
            .sky(Vec3::ONE)
            .light(Light::directional(Vec3::new(0.3, -1.0, 0.2), Vec3::ONE));
        let (_, baked) = baked(builder.build(), &QUICK);
        let floor = |x: f32, z: f32| {
            baked
                .gi_near(placement.transform_point3(DVec3::new(x.into(), 0.0, z.into())).as_vec3(), Vec3::Y)
                .unwrap()
                .sky
        };
        for share in (0..=20).map(|step| 0.003 + 0.994 * step as f32 / 20.0) {
            let along = min.lerp(max, share);
            for inside in
                [floor(along.x, min.z + 0.005), floor(max.x - 0.005, along.z), floor(along.x, along.z)]
            {
                assert_eq!(inside, Vec3::ZERO, "{thickness} m walls turned {turn_deg}°");
            }
            assert!(
                floor(along.x, max.z + thickness + 0.005).x > 0.5,
                "{thickness} m walls turned {turn_deg}°"
            );
        }
    }
}

#[test]
fn tessellation_keeps_closed_shapes_closed_and_stays_within_any_budget() {
    let mut builder = room(Vec3::new(0.3, -0.1, 0.4));
    let material = builder.material(Material::new(Vec3::splat(0.5)));
    let leaning = DAffine3::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 0.6);
    let scene = {
        builder.place(Shape::cuboid(Vec3::splat(-0.4), Vec3::new(2.0, 0.5, 0.7)), material, leaning);
        builder.build()
    };
    let area = |mesh: &Mesh| (0..mesh.triangles.len()).map(|at| mesh.area_normal(at).length()).sum::<f32>();
    for vertex_budget in [0, 7, 300, 3000] {
        let mesh =
            make(&scene, &BakeOptions { vertex_budget: Some(vertex_budget), samples: 8 }, &Cache::none())
                .mesh;
        let added = mesh.positions.len() - scene.mesh.positions.len();
        assert!(
            (vertex_budget as usize / 8..=vertex_budget as usize).contains(&added),
            "{added} of {vertex_budget}"
        );
        assert!((area(&mesh) / area(&scene.mesh) - 1.0).abs() < 1e-4);
        let mut unmatched = FxHashMap::default();
        for [a, b, c] in (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle).map(position_key)) {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *unmatched.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 };
            }
        }
        assert!(unmatched.values().all(|&count| count == 0), "a crack with a budget of {vertex_budget}");
    }
}

#[test]
fn a_face_that_is_mostly_buried_is_lit_where_it_shows_even_with_no_vertices_to_cut_it() {
    let drawer = Shape::cuboid(Vec3::new(0.04, 0.04, 0.9), Vec3::new(0.96, 0.96, 1.01));
    let mut builder = grey([Shape::cuboid(Vec3::ZERO, Vec3::ONE), drawer], DAffine3::IDENTITY);
    builder.sky(Vec3::ONE);
    let (_, baked) = baked(builder.build(), &BakeOptions { vertex_budget: Some(0), samples: 256 });
    for point in [Vec3::new(0.01, 0.5, 1.0), Vec3::new(0.7, 0.99, 1.0)] {
        let gi = baked.gi_near(point, Vec3::Z).unwrap().under(Vec3::ONE).x;
        assert!((0.7..1.05).contains(&gi), "{gi} at {point}");
    }
}

#[test]
fn the_faces_of_a_smooth_vault_share_their_vertices() {
    let scene = grey([Shape::sphere(Vec3::ZERO, 3.5).flipped()], DAffine3::IDENTITY).build();
    let vertices = make(&scene, &QUICK, &Cache::none()).mesh.positions.len();
    assert!(vertices <= scene.mesh.positions.len(), "{} became {vertices}", scene.mesh.positions.len());
}

#[test]
fn vertices_go_where_the_light_changes() {
    let count = |sky: f32| {
        let mut builder =
            grey([ground(), Shape::cuboid(Vec3::Y * 0.1, Vec3::new(1.0, 0.2, 1.0))], DAffine3::IDENTITY);
        builder.sky(Vec3::splat(sky));
        let mesh = make(&builder.build(), &BakeOptions { samples: 64, ..QUICK }, &Cache::none()).mesh;
        let on_ground = |centre: f32| {
            mesh.positions.iter().filter(|at| at.distance(Vec3::new(centre, 0.0, centre)) < 0.8).count()
        };
        (on_ground(0.5), on_ground(-2.0))
    };
    let (dark, lit) = (count(0.0), count(1.0));
    assert!(lit.0 > 3 * dark.0 && lit.1 == dark.1, "{dark:?} in the dark, {lit:?} in the light");
}

#[test]
fn light_follows_the_sky_and_leans_towards_its_source() {
    let mut builder = grey([ground()], DAffine3::IDENTITY);
    let glowing = builder.material(Material::new(Vec3::ZERO).emission(Vec3::splat(1e4)));
    builder.add(Shape::quad(Vec3::new(100.0, 100.0, 0.0), Vec3::X * 0.3, Vec3::Z * 0.3), glowing);
    let bake = make(&builder.build(), &BakeOptions { samples: 256, ..QUICK }, &Cache::none());
    let vertex = bake.mesh.triangles[40][0] as usize;

    let [front, back, direction, _] = bake.vertex_light(Vec3::ZERO)[vertex];
    assert!((unpack_rgbe(front).x / (1e4 * 0.09 * 0.5 / 2e4 / std::f32::consts::PI) - 1.0).abs() < 0.1);
    assert!(unpack_direction(direction).abs_diff_eq(Vec3::new(1.0, 1.0, 0.0), 0.07));
    assert_eq!(unpack_rgbe(back), Vec3::ZERO);

    let sky = Vec3::new(10.0, 20.0, 40.0);
    let [front, back, up, down] = bake.vertex_light(sky)[vertex];
    assert!([front, back].iter().all(|&side| unpack_rgbe(side).abs_diff_eq(sky, 0.3)));
    assert!(
        unpack_direction(up).abs_diff_eq(Vec3::Y, 0.1) && unpack_direction(down).abs_diff_eq(-Vec3::Y, 0.1)
    );
}

/// Two sealed rooms, 9 m apart. The first has the crate, and the second a lamp of `candela`.
fn two_rooms(crate_x: f32, candela: f32) -> Scene {
    let mut builder = room(Vec3::new(crate_x, 0.0, 0.4));
    let material = builder.material(Material::new(Vec3::splat(0.5)));
    builder.add(Shape::cuboid(Vec3::new(12.5, 0.5, 0.5), Vec3::new(15.5, 3.5, 3.5)).flipped(), material);
    builder.light(Light::point(Vec3::new(14.0, 2.0, 2.0), Vec3::splat(candela)));
    builder.build()
}

fn files_in(folder: &std::path::Path) -> Vec<std::path::PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[test]
fn threads_and_interruptions_do_not_change_a_byte() {
    let (scene, folder) = (two_rooms(0.3, 50.0), tempfile::tempdir().unwrap());
    let cache = Cache::at(folder.path());
    let whole = make(&scene, &QUICK, &cache).to_bytes();
    std::fs::remove_dir_all(folder.path().join("bakes")).unwrap();
    files_in(folder.path()).iter().step_by(3).for_each(|file| std::fs::write(file, "lost").unwrap());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    assert!(pool.install(|| make(&scene, &QUICK, &cache)).to_bytes() == whole);
    assert!(make(&scene, &QUICK, &cache).to_bytes() == whole);
}

#[test]
fn an_edit_redoes_the_chunks_that_it_affects_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path());
    let mean_beyond = |bake: &Bake, x: f32| {
        let light = bake.mesh.positions.iter().zip(&bake.light).filter(|(position, _)| position.x > x);
        light.clone().map(|(_, [front, _])| front.under(Vec3::ZERO).x).sum::<f32>() / light.count() as f32
    };
    let first = mean_beyond(&make(&two_rooms(0.3, 50.0), &QUICK, &cache), 10.0);
    // Half a percent is within the witnesses' tolerance, so only a kept chunk gives the same light.
    let moved = two_rooms(1.3, 50.25);
    let (kept, fresh) = (make(&moved, &QUICK, &cache), make(&moved, &QUICK, &Cache::none()));
    assert!((mean_beyond(&kept, 10.0) / first - 1.0).abs() < 1e-3);
    assert!((mean_beyond(&fresh, 10.0) / first - 1.0).abs() > 3e-3);
    assert!((mean_beyond(&kept, -1.0) / mean_beyond(&fresh, -1.0) - 1.0).abs() < 0.01);
    let brighter = mean_beyond(&make(&two_rooms(1.3, 100.0), &QUICK, &cache), 10.0);
    assert!((brighter / first - 2.0).abs() < 0.1, "{first} became {brighter}");
}

/// A room with a rug, a ball sunk into a wall, and perhaps a crate. The crate's triangles come first.
fn cluttered(crate_at: Option<Vec3>) -> Scene {
    let shapes = [
        Shape::cuboid(Vec3::ZERO, Vec3::splat(3.0)).flipped(),
        Shape::sphere(Vec3::new(2.8, 0.5, 0.8), 0.4),
        Shape::cuboid(Vec3::new(0.2, 0.0, 0.2), Vec3::new(2.0, 0.01, 2.0)),
    ];
    let moved = crate_at.map(|at| Shape::cuboid(at, at + 0.8));
    let mut builder = grey(moved.into_iter().chain(shapes), DAffine3::IDENTITY);
    builder.light(Light::point(Vec3::new(1.8, 2.3, 1.9), Vec3::splat(50.0)));
    builder.build()
}

#[test]
fn what_is_taken_over_from_the_last_survey_is_what_tracing_would_give() {
    // With no budget nothing is cut, and buried sites are unearthed.
    for vertex_budget in [Some(0), Some(3000)] {
        let (folder, options) = (tempfile::tempdir().unwrap(), BakeOptions { vertex_budget, samples: 1 });
        let places = [Vec3::new(0.3, 0.0, 0.4), Vec3::new(1.9, 0.0, 0.4), Vec3::new(1.0, 1.5, 1.0)];
        for crate_at in places.map(Some).into_iter().chain([None, Some(places[1])]) {
            let scene = cluttered(crate_at);
            let surveyed = make(&scene, &options, &Cache::at(folder.path())).to_bytes();
            assert!(surveyed == make(&scene, &options, &Cache::none()).to_bytes(), "crate at {crate_at:?}");
            ["bakes", "light"]
                .iter()
                .for_each(|kept| std::fs::remove_dir_all(folder.path().join(kept)).unwrap());
        }
    }
}

#[test]
fn the_default_budget_grows_with_a_large_scene_and_a_given_one_does_not() {
    let budget = |triangles| BakeOptions::default().vertex_budget_for(triangles);
    assert_eq!(budget(100), budget(100_000));
    assert_eq!(budget(10_000_000), 10 * budget(1_000_000));
    assert_eq!(QUICK.vertex_budget_for(10_000_000), 20_000);
}

#[test]
fn filtering_a_few_patches_at_a_time_is_the_same_as_filtering_all_at_once() {
    let balls = (0..4).map(|index| Shape::sphere(Vec3::X * index as f32, 0.6));
    let scene = grey(balls.chain([ground()]), DAffine3::IDENTITY).build();
    let (rays, triangles) = (Rays::new(&scene), fingerprint::hash_triangles(&scene));
    let survey = survey::Survey::new(&Cache::none(), "", &triangles);
    let tessellation = tessellate::Tessellator::new(&scene, &rays, &survey, &triangles).tessellate(5000);
    let mesh = sites::SiteMesh::new(tessellation, &rays, &survey, true);
    let noisy = |site: usize| {
        let lamps = Vec3::splat(1.0 + (site % 7) as f32);
        gather::Estimate {
            light: irradiance::Irradiance { lamps, ..Default::default() },
            deviation: 2.0,
            samples: 4,
        }
    };
    let estimates: Vec<_> = (0..mesh.sites.len()).map(noisy).collect();
    let may_join = |a: usize, b: usize| !(a + b).is_multiple_of(5);
    let denoise = |neighbours: &filter::Neighbours, estimates: &[gather::Estimate]| -> Vec<Vec3> {
        neighbours.denoise(estimates, 1.0, 3).iter().map(|light| light.lamps).collect()
    };

    let edges: Vec<[u32; 2]> = (0..mesh.sources.len() * 2)
        .map(|face| mesh.sites_at(face / 2, face % 2))
        .flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]])
        .filter(|&[a, b]| may_join(a, b))
        .map(|edge| edge.map(|site| site as u32))
        .collect();
    let whole = denoise(&filter::Neighbours::new(estimates.len(), &edges), &estimates);
    let patches = patches::Patches::new(&mesh, may_join);
    let batched = |wanted| {
        patches.filter(&mesh, &estimates, wanted, |batch| {
            assert!(batch.sites.len() < estimates.len());
            denoise(&batch.neighbours, &batch.estimates)
        })
    };
    assert!(batched(None) == whole);
    let wanted: Vec<bool> = (0..estimates.len()).map(|site| site == 100).collect();
    let some = batched(Some(&wanted));
    assert!(some[100] == whole[100] && some.contains(&Vec3::ZERO));
}

#[test]
fn a_bake_says_what_changed() {
    let bake =
        make(&room(Vec3::ONE).build(), &BakeOptions { vertex_budget: Some(0), samples: 0 }, &Cache::none());
    let after = |crate_at: f32, edit: fn(&mut SceneBuilder)| {
        let mut builder = room(Vec3::splat(crate_at));
        edit(&mut builder);
        bake.stale_because(&builder.build())
    };
    assert_eq!(after(1.0, |builder| _ = builder.sky(Vec3::ONE)), None);
    assert_eq!(
        after(1.0, |builder| builder.materials[0].base_color.x = 0.1).unwrap(),
        "the materials changed"
    );
    assert_eq!(after(1.1, |builder| builder.lights.clear()).unwrap(), "the geometry and the lights changed");
}

#[test]
fn colours_and_second_coordinates_survive_tessellation_and_the_file() {
    let painted =
        |position: Vec3| Extra::new(Vec2::new(position.x, position.z), (position / 6.0 + 0.5).extend(1.0));
    let floor = Shape { extras: ground().positions.into_iter().map(painted).collect(), ..ground() };
    let mut builder = grey([floor, Shape::cuboid(Vec3::ZERO, Vec3::ONE)], DAffine3::IDENTITY);
    builder.light(Light::point(Vec3::splat(2.0), Vec3::ONE));
    let bytes = make(&builder.build(), &QUICK, &Cache::none()).to_bytes();
    let mesh = Bake::from_bytes(&bytes[..]).unwrap().mesh;
    let on_floor = Vec::from_iter(
        (0..mesh.positions.len())
            .filter(|&vertex| mesh.normals[vertex] == Vec3::Y && mesh.positions[vertex].y == 0.0),
    );
    assert!(on_floor.len() > 100);
    for vertex in on_floor {
        let (kept, exact) = (mesh.extras[vertex], painted(mesh.positions[vertex]));
        assert!(
            kept.color().abs_diff_eq(exact.color(), 1e-3)
                && kept.second_uv.abs_diff_eq(exact.second_uv, 1e-3)
        );
    }
    assert!(Bake::from_bytes(&bytes[..bytes.len() - 16]).is_none());
}

#[test]
fn a_file_comes_back_whole_or_says_what_is_wrong() {
    let (scene, folder) = (room(Vec3::ONE).build(), tempfile::tempdir().unwrap());
    let (bake, path) = (
        make(&scene, &BakeOptions { vertex_budget: Some(0), ..QUICK }, &Cache::none()),
        folder.path().join("room.bake"),
    );
    bake.save(&path).unwrap();
    assert!(Bake::load(&path, &scene).unwrap().to_bytes() == bake.to_bytes());
    assert!(
        Bake::load(&path, &SceneBuilder::new("empty").build()).unwrap_err().to_string().contains("materials")
    );

    let whole = std::fs::read(&path).unwrap();
    let complaint = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        Bake::load(&path, &scene).unwrap_err().to_string()
    };
    assert!(complaint(b"version https://git-lfs.github.com/spec/v1\n").contains("git lfs pull"));
    for at in (0..64).chain((64..whole.len()).step_by(97)) {
        assert!(complaint(&whole[..at]).contains(if at == 0 { "empty" } else { "cut off" }));
        let mut flipped = whole.clone();
        flipped[at] ^= 2;
        let expected = if at < 8 {
            "not a conelight bake"
        } else if at < 12 {
            "update it"
        } else {
            "damaged"
        };
        assert!(complaint(&flipped).contains(expected), "byte {at}");
    }
}

#[test]
fn an_empty_scene_bakes_to_nothing_and_shows_the_sky() {
    let mut builder = SceneBuilder::new("empty");
    builder.sky(Vec3::ONE);
    let (_, baked) = baked(builder.build(), &QUICK);
    assert_eq!(baked.radiance(Vec3::ZERO, Vec3::X, 0), Parts::of_sky(Vec3::ONE));
    assert_eq!(baked.gi_near(Vec3::ZERO, Vec3::Y), None);
}
