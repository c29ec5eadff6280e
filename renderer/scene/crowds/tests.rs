use std::f32::consts::{PI, TAU};

use glam::{DVec3, UVec2, vec2, vec3};

use super::*;
use crate::scene::{Material, Scene, Shape};

/// A box of 0.6 x 1.8 x 0.8 m, so that its corners reach 0.5 m from its axis. It rises by 1 m in half of 2 s.
fn hopping_box() -> Arc<Clip> {
    let at = |y: f32| vec![(Shape::cuboid(vec3(-0.3, y, -0.4), vec3(0.3, y + 1.8, 0.4)), 0)];
    Arc::new(Clip::from_frames([at(0.0), at(1.0)], 2.0).unwrap())
}

fn builder_with(plan: &CrowdPlan) -> Result<SceneBuilder, String> {
    let mut scene = SceneBuilder::new("crowd");
    let look = Look { clip: hopping_box(), materials: vec![scene.material(Material::new(Vec3::X))] };
    scene.crowd(vec![look; 2], plan, DAffine3::IDENTITY).map_err(|cause| cause.to_string())?;
    Ok(scene)
}

fn crowd(plan: &CrowdPlan) -> Arc<Crowd> {
    builder_with(plan).unwrap().dressing.crowds.all.remove(0)
}

fn positions(crowd: &Crowd, time_s: f32) -> Vec<Vec3> {
    crowd.members.iter().map(|member| crowd.stance(member, time_s).position).collect()
}

fn least_gap_m(points: &[Vec3]) -> f32 {
    let gaps = (0..points.len()).flat_map(|a| (0..a).map(move |b| points[a].distance(points[b])));
    gaps.fold(f32::INFINITY, f32::min)
}

fn square_route(count: usize, width_m: f32) -> CrowdLayout {
    let waypoints = [[0.0, 0.0], [0.0, 20.0], [20.0, 20.0], [20.0, 0.0]].map(|[x, z]| vec3(x, 0.0, z)).into();
    CrowdLayout::Route { count, waypoints, width_m }
}

#[test]
fn scattered_members_fill_their_area_and_their_ranges_without_touching_and_follow_the_seed() {
    let layout = CrowdLayout::Area { count: 300, size_m: vec2(60.0, 40.0) };
    let plan = CrowdPlan { scale: [1.0, 2.0], speed: [0.5, 0.7], ..CrowdPlan::new(layout) };
    let (first, other) = (crowd(&plan), crowd(&CrowdPlan { seed: 1, ..plan.clone() }));
    assert!((2.0..2.05).contains(&least_gap_m(&positions(&first, 5.0))));
    let Bounds { min, max } = Bounds::around(positions(&first, 0.0));
    assert!([max, -min].iter().all(|end| end.abs_diff_eq(vec3(28.7, 0.0, 18.7), 0.3)), "{min} {max}");
    let values = |it: &Member| [it.scale, it.rate, it.heading_rad, it.offset_s, it.look as f32];
    let ranges = [(1.0, 2.0), (0.5, 0.7), (0.0, TAU), (0.0, 2.0), (0.0, 1.0)];
    for (index, (low, high)) in ranges.into_iter().enumerate() {
        let mut shares =
            Vec::from_iter(first.members.iter().map(|it| (values(it)[index] - low) / (high - low)));
        shares.sort_by(f32::total_cmp);
        assert!((0.0..0.03).contains(&shares[0]) && (0.97..=1.0).contains(&shares[299]));
        assert!((shares.iter().sum::<f32>() / 300.0 - 0.5).abs() < 0.07);
    }
    assert_eq!(first.members, crowd(&plan).members);
    assert_ne!(positions(&first, 0.0), positions(&other, 0.0));
}

#[test]
fn walkers_of_different_speeds_never_meet_and_stay_in_the_bounds() {
    let area = CrowdLayout::Area { count: 150, size_m: vec2(8.0, 30.0) };
    for layout in [area, CrowdLayout::Grid(UVec2::new(5, 6)), square_route(150, 4.0)] {
        let crowd = crowd(&CrowdPlan {
            velocity_m_s: 1.5,
            speed: [0.5, 2.0],
            is_two_way: true,
            ..CrowdPlan::new(layout)
        });
        let goes_back = |member: &Member| member.velocity_m_s < 0.0;
        assert!(crowd.members.iter().any(goes_back) && !crowd.members.iter().all(goes_back));
        for time_s in (0..200).map(|step| step as f32 * 0.37 + if step < 100 { 0.0 } else { 80_000.0 }) {
            let points = positions(&crowd, time_s);
            // On an arc, the chord is a little shorter than the spacing.
            assert!(least_gap_m(&points) > 0.97, "{} at {time_s}", least_gap_m(&points));
            assert!(points.iter().all(|&point| crowd.bounds().distance_to(point) == 0.0));
        }
    }
}

#[test]
fn each_lane_of_a_route_is_walked_facing_ahead_at_an_even_speed_and_closes() {
    let crowd =
        crowd(&CrowdPlan { velocity_m_s: 2.0, is_two_way: true, ..CrowdPlan::new(square_route(4, 2.0)) });
    for member in &crowd.members {
        // The lanes lie 0.5 m to each side of arcs of 2 m, and the route turns left.
        let radius_m = 2.0 - member.start.x;
        assert!((member.start.x.abs() - 0.5).abs() < 1e-6);
        let lap_s = (4.0 * 16.0 + 2.0 * PI * radius_m) / 2.0;
        let at = |time_s: f32| crowd.stance(member, time_s);
        assert!(at(0.0).position.distance(at(lap_s).position) < 1e-3);
        for time_s in (0..500).map(|step| step as f32 * 0.1) {
            let (velocity, facing) =
                ((at(time_s + 0.02).position - at(time_s).position) / 0.02, at(time_s).facing);
            assert!(
                velocity.abs_diff_eq(vec3(facing.x, 0.0, facing.y) * 2.0, 0.04),
                "{velocity} at {time_s}"
            );
        }
    }
}

#[test]
fn a_crowd_in_a_model_is_moved_mirrored_and_keeps_its_materials_far_from_the_origin() {
    let members = vec![ListedMember {
        position: Vec3::X,
        heading_deg: Some(90.0),
        offset_s: Some(0.25),
        ..ListedMember::default()
    }];
    let model = builder_with(&CrowdPlan::new(CrowdLayout::Listed { members, length_m: 0.0 })).unwrap();
    let mut scene = SceneBuilder::new("far");
    scene.material(Material::new(Vec3::Y));
    let far = DAffine3::from_translation(DVec3::X * 1e4) * DAffine3::from_scale(DVec3::new(-2.0, 1.0, 1.0));
    scene.absorb(model, "", far);
    let frozen: Scene = scene.build().frozen_at(0.25);
    let (mesh, bounds) = (&frozen.mesh, Bounds::around(frozen.mesh.positions.iter().copied()));
    assert_eq!((frozen.origin.x, frozen.material_of(0).base_color.x), (1e4, 1.0));
    assert!(
        bounds.min.abs_diff_eq(vec3(-2.8, 0.5, -0.3), 1e-5)
            && bounds.max.abs_diff_eq(vec3(-1.2, 2.3, 0.3), 1e-5)
    );
    assert!((0..12).all(|triangle| mesh.area_normal(triangle).dot(mesh.corners(triangle)[0] - bounds.centre()) > 0.0));
}

#[test]
fn levels_of_detail_keep_a_ridge_that_only_a_later_frame_has() {
    const CELLS: u32 = 32;
    let ridge = |x: f32| 0.3 * (x * PI).sin().powi(4);
    let sheet = |share: f32| {
        let points = (0..(CELLS + 1).pow(2))
            .map(|at| UVec2::new(at % (CELLS + 1), at / (CELLS + 1)).as_vec2() / CELLS as f32);
        let positions = Vec::from_iter(points.map(|at| at.extend(share * ridge(at.x))));
        let corners = (0..CELLS * CELLS).map(|cell| cell + cell / CELLS);
        let triangles =
            corners.flat_map(|at| [[at, at + 1, at + CELLS + 2], [at, at + CELLS + 2, at + CELLS + 1]]);
        let normals = vec![Vec3::Z; positions.len()];
        vec![(Shape { positions, normals, triangles: triangles.collect(), ..Shape::default() }, 0)]
    };
    let clip = Clip::from_frames([0.0, 0.5, 1.0, 0.5].map(sheet), 1.0).unwrap();
    assert!(clip.levels.len() > 2 && clip.level(usize::MAX).triangle_count() < 50);
    for level in &clip.levels[1..] {
        let middle =
            |corners: &[u32]| corners.iter().map(|&at| clip.vertex_at(at, 2.0).0).sum::<Vec3>() / 3.0;
        let strays = level.parts[0].1.chunks(3).map(middle).map(|point| (point.z - ridge(point.x)).abs());
        let most = strays.fold(0.0, f32::max);
        assert!(most < 4.0 * level.error + 0.002, "{most} for {}", level.error);
    }
}

#[test]
fn a_plan_that_cannot_be_carried_out_says_why() {
    let corners = |points: &[[f32; 2]]| points.iter().map(|&[x, z]| vec3(x, 0.0, z)).collect();
    let route =
        |points: &[[f32; 2]], width_m| CrowdLayout::Route { count: 9, waypoints: corners(points), width_m };
    for (layout, cause) in [
        (CrowdLayout::Area { count: 100, size_m: vec2(5.0, 5.0) }, "of its 100 members fit 1.00 m apart"),
        (square_route(100, 0.0), "only 77 of its 100"),
        (CrowdLayout::Grid(UVec2::MAX), "from 1 to 250000 members"),
        (route(&[[0.0, 0.0], [9.0, 0.0]], 0.0), "at least three"),
        (route(&[[0.0, 0.0], [9.0, 0.0], [9.0, 9.0], [0.0, 0.0]], 0.0), "waypoints 4 and 1"),
        (route(&[[0.0, 0.0], [9.0, 0.0], [0.0, 1.0]], 4.0), "too tight"),
    ] {
        let message = builder_with(&CrowdPlan::new(layout)).err().unwrap();
        assert!(message.contains(cause), "{message}");
    }
}
