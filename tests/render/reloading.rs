//! Replacing the scene, and bringing the bake later.

use std::sync::Arc;

use conelight::glam::{Vec3, vec3};
use conelight::{Bake, BakeOptions, Cache, Light, Output, Scene, View};

use crate::studio::*;

/// A floor and a wall, under the sky.
fn yard(width_m: f32, lamps: &[f32], sky: f32) -> Arc<Scene> {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.5);
    scene
        .sky(Vec3::splat(sky))
        .add(ground(width_m), wall)
        .add(block([-width_m, 0.0, -2.1], [width_m, 2.5, -2.0]), wall);
    for &x in lamps {
        scene.light(Light::point(vec3(x, 1.5, 0.0), Vec3::splat(100.0)));
    }
    Arc::new(scene.build())
}

fn view() -> View {
    look([0.0, 1.5, 2.0], [0.0, 0.5, -2.0])
}

fn voxels_written(studio: &mut Studio) -> u64 {
    studio.renderer.wait().unwrap();
    studio.renderer.take_profiles().iter().map(|frame| frame.counters.voxels_scattered).sum()
}

#[test]
fn a_replaced_scene_looks_like_a_fresh_start_and_keeps_its_voxels_if_only_the_light_differs() {
    let mut studio = Studio::new(yard(3.0, &[1.0], 0.0), "gi.levels=2");
    studio.render(view(), Output::Hdr, 100);
    for (scene, keeps_voxels) in [
        (yard(3.0, &[-1.0, 2.0], 0.0), true),
        (yard(3.0, &[2.0], 50.0), true),
        (yard(2.0, &[0.0], 5.0), false),
    ] {
        voxels_written(&mut studio);
        studio.renderer.replace_scene(scene).unwrap();
        let pictures = (studio.render(view(), Output::Gi, 40), studio.reference(view(), Output::Gi, 96));
        assert_near(level(pictures.0.mean()), level(pictures.1.mean()), 0.07);
        assert_alike(
            &(studio.render(view(), Output::Direct, 1), studio.reference(view(), Output::Direct, 1)),
            0.03,
            1.0,
        );
        assert_eq!(voxels_written(&mut studio) == 0, keeps_voxels);
    }
}

#[test]
fn until_its_bake_comes_a_renderer_draws_live_light_and_it_takes_no_stale_one() {
    let (scene, relit) = (yard(3.0, &[1.0], 10.0), yard(3.0, &[-1.0], 10.0));
    let mut studio = Studio::started(scene.clone(), "gi.tier=baked gi.levels=2 bake.vertex_budget=2000");
    let options = studio.renderer.missing_bake().unwrap();
    let bake = |scene: &Scene| Arc::new(Bake::load_or_make(scene, &options, &Cache::none(), &|_| ()));
    let is_live = |studio: &Studio| studio.renderer.can_draw(Output::Voxels);
    let live = level(studio.render(view(), Output::Gi, 40).mean());

    let rough = Bake::load_or_make(&scene, &BakeOptions { samples: 1, ..options }, &Cache::none(), &|_| ());
    studio.renderer.set_bake(Arc::new(rough)).unwrap();
    studio.renderer.set_bake(bake(&relit)).unwrap();
    assert!(is_live(&studio) && studio.renderer.missing_bake().is_some());
    studio.renderer.set_bake(bake(&scene)).unwrap();
    assert!(!is_live(&studio) && studio.renderer.missing_bake().is_none());
    assert_near(level(studio.render(view(), Output::Gi, 1).mean()), live, 0.07);

    // A bake follows the sky, but not the lamps.
    studio.renderer.replace_scene(yard(3.0, &[1.0], 1000.0)).unwrap();
    let truth = level(studio.reference(view(), Output::Gi, 64).mean());
    assert!(!is_live(&studio));
    assert_near(level(studio.render(view(), Output::Gi, 1).mean()), truth, 0.05);
    studio.renderer.replace_scene(relit).unwrap();
    assert!(is_live(&studio) && studio.renderer.missing_bake() == Some(options));
}
