//! Instances, levels of detail and culling on the device.

use std::sync::Arc;

use conelight::glam::{DAffine3, DQuat, Vec3, dvec3, vec3};
use conelight::{Counters, Light, Output, Scene, Shape, Shot};

use crate::studio::*;

/// Rows of balls that are turned, stretched and mirrored. They are instances if the scene `shares` one shape between them.
fn grove(side: u32, shares: bool) -> Scene {
    let mut scene = lambert_scene();
    let (floor, ball) = (grey(&mut scene, 0.5), Arc::new(Shape::sphere(Vec3::ZERO, 0.7)));
    let green = scene.material(conelight::Material::new(vec3(0.2, 0.7, 0.2)));
    scene.sky(Vec3::splat(3000.0)).light(Light::directional(vec3(0.4, -0.8, 0.3), Vec3::splat(20_000.0)));
    scene.add(ground(side as f32 + 2.0), floor);
    for index in 0..side * side {
        let [x, z] = [index % side, index / side].map(|at| f64::from(2 * at + 1) - f64::from(side));
        let scale = dvec3(if index % 3 == 0 { -0.6 } else { 1.2 }, 1.3, 0.8);
        let place = DAffine3::from_scale_rotation_translation(
            scale,
            DQuat::from_rotation_y(index.into()),
            dvec3(x, 1.0, z),
        );
        scene.place(if shares { ball.clone() } else { Arc::new(Shape::clone(&ball)) }, green, place);
    }
    scene.build()
}

fn last_counters(studio: &mut Studio) -> Counters {
    studio.renderer.wait().unwrap();
    studio.renderer.take_profiles().pop().unwrap().counters
}

#[test]
fn instances_look_as_copies_do_and_take_less_memory() {
    let view = look([0.2, 2.5, 9.0], [0.0, 0.5, 3.0]);
    let [mut instanced, mut copied] =
        [true, false].map(|shares| Studio::new(grove(12, shares), "gi.tier=off stream.simplify=0"));
    for output in [Output::Normal, Output::Direct] {
        assert_alike(&(instanced.render(view, output, 2), copied.render(view, output, 2)), 0.001, 0.1);
    }
    assert!(instanced.renderer.memory().total_bytes + (6 << 20) < copied.renderer.memory().total_bytes);
}

#[test]
fn instances_block_and_bounce_light_as_the_path_tracer_has_it() {
    let mut studio = Studio::new(grove(12, true), "").sized(64, 36);
    let view = look([0.0, 0.8, 2.0], [0.3, 0.3, -3.0]);
    let pictures = (studio.render(view, Output::Gi, 50), studio.reference(view, Output::Gi, 64));
    assert_near(level(pictures.0.mean()), level(pictures.1.mean()), 0.06);
    assert_alike(&pictures, 0.12, f32::INFINITY);
}

#[test]
fn far_meshes_have_fewer_triangles_and_look_the_same() {
    let (scene, view) = (Arc::new(grove(16, true)), look([3.0, 14.0, 26.0], Vec3::ZERO));
    let [mut simplified, mut full] =
        ["", "stream.simplify=0"].map(|it| Studio::new(scene.clone(), &format!("gi.tier=off {it}")));
    assert_alike(
        &(simplified.render(view, Output::Direct, 2), full.render(view, Output::Direct, 2)),
        0.04,
        f32::INFINITY,
    );
    let [few, all] = [&mut simplified, &mut full].map(|studio| last_counters(studio).triangles);
    assert!(few > 0 && 3 * few < all, "{few} of {all}");
}

#[test]
fn what_a_wall_hides_is_not_drawn_and_shows_in_the_frame_that_uncovers_it() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene
        .add(block([-3.0, -3.0, -2.1], [3.0, 3.0, -2.0]), white)
        .add(Shape::sphere(Vec3::NEG_Z * 9.0, 1.0), white);
    let scene = Arc::new(scene.build());
    let [mut culled, mut plain] = ["", "stream.occlusion=off"]
        .map(|it| Studio::new(scene.clone(), &format!("gi.tier=off stream.simplify=0 {it}")));
    let hidden = look(Vec3::ZERO, Vec3::NEG_Z);
    culled.render(hidden, Output::Depth, 3);
    assert!((2..=12).contains(&last_counters(&mut culled).triangles));
    // First one pixel of the ball shows past the wall, and then all of it.
    for view in [3.58, 3.64, 3.7, 4.5].map(|x| look([x, 0.0, 0.0], [0.0, 0.0, -9.0])) {
        assert!(culled.render(view, Output::Depth, 1) == plain.render(view, Output::Depth, 1));
    }
    assert!(last_counters(&mut culled).triangles > 2000);
}

#[test]
fn no_frame_of_a_tour_waits_for_a_pipeline_that_was_not_foreseen() {
    for name in ["loft", "courtyard", "tower:floors=2"] {
        let scene = Arc::new(Scene::open(name).unwrap());
        let path = scene.camera(Some("tour")).unwrap().clone();
        let mut studio =
            Studio::new(scene, "gi.voxel_size=0.5 gi.volume_size=48 shadow.size=512 fog.density=0.01");
        for time_s in (0..12).map(|step| path.duration_s() * step as f32 / 12.0) {
            studio
                .renderer
                .draw(&Shot::new(path.at(time_s), (32, 18).into(), Output::Final).at(time_s))
                .unwrap();
        }
        studio.renderer.wait().unwrap();
        let counts =
            Vec::from_iter(studio.renderer.take_profiles().iter().map(|it| it.counters.pipelines_unforeseen));
        assert!(counts[0] > 10 && counts[1..].iter().all(|&count| count == 0), "{name}: {counts:?}");
    }
}

#[test]
fn a_level_wider_than_the_preset_volume_needs_no_bake_and_its_far_rooms_are_dim() {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.6);
    scene.sky(Vec3::splat(5000.0)).add(ground(300.0), wall);
    for (min, max) in
        [([-30.0, 20.0, -290.0], [30.0, 20.3, -230.0]), ([-30.0, 0.0, -290.0], [30.0, 20.0, -289.7])]
    {
        scene.add(block(min, max), wall);
    }
    let view = conelight::View::looking_at(vec3(0.0, 9.0, 0.0), vec3(0.0, 9.0, -290.0), 3.0);
    let mut studio = Studio::started(Arc::new(scene.build()), "").sized(24, 16);
    assert!(studio.renderer.missing_bake().is_none());
    let truth = level(studio.reference(view, Output::Gi, 128).mean());
    assert!(truth < 2500.0);
    assert_near(level(studio.render(view, Output::Gi, 60).mean()), truth, 0.15);
}
