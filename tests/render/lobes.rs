//! Clearcoat, sheen, anisotropy, thin films, rough metal and glass that bends the view.

use conelight::glam::{Vec3, vec3};
use conelight::{Light, Material, Output, SceneBuilder, Shape};

use crate::studio::*;

#[test]
fn white_metal_of_any_roughness_vanishes_in_a_white_furnace() {
    for roughness in [0.3, 0.6, 1.0] {
        let mut scene = SceneBuilder::new("furnace");
        let metal =
            scene.sky(Vec3::ONE).material(Material::new(Vec3::ONE).metallic(1.0).roughness(roughness));
        scene.add(ground(4.0), metal);
        let (mut studio, view) =
            (Studio::new(scene.build(), "gi.levels=2").sized(32, 18), look([0.0, 1.0, 1.0], Vec3::ZERO));
        for picture in [studio.render(view, Output::Hdr, 20), studio.reference(view, Output::Hdr, 64)] {
            assert_near(level(picture.mean()), 1.0, 0.015);
        }
    }
}

#[test]
fn each_lobe_matches_the_path_tracer_and_differs_from_the_plain_material() {
    let (paint, metal) = (
        Material::new(vec3(0.3, 0.05, 0.05)).roughness(0.7),
        Material::new(Vec3::splat(0.6)).metallic(1.0).roughness(0.35),
    );
    let picture_of = |material: &Material| {
        let mut scene = SceneBuilder::new("ball");
        let material = scene.sky(Vec3::splat(0.2)).material(material.clone());
        scene
            .add(Shape::sphere(Vec3::ZERO, 1.5), material)
            .light(Light::directional(vec3(-0.7, -0.5, -0.3), Vec3::splat(3.0)));
        let (mut studio, view) =
            (Studio::new(scene.build(), "gi.levels=2").sized(72, 72), look(Vec3::Z * 3.1, Vec3::ZERO));
        (studio.render(view, Output::Hdr, 20), studio.reference(view, Output::Hdr, 64))
    };
    for (plain, material) in [
        (&paint, paint.clone().clearcoat(1.0, 0.2)),
        (&paint, paint.clone().sheen(vec3(0.2, 0.5, 0.9), 0.5)),
        (&metal, metal.clone().anisotropy(0.8, 30.0)),
        (&metal, metal.clone().thin_film(1.8, 350.0)),
    ] {
        let (pictures, plain) = (picture_of(&material), picture_of(plain).0);
        assert_alike(&pictures, 0.02, 0.2);
        assert!(conelight::compare(&plain, &pictures.0).unwrap().error > 0.03, "{material:?}");
    }
}

#[test]
fn rough_glass_blurs_a_slab_shifts_and_a_ball_magnifies_what_is_behind_it() {
    let clear = Material::glass(Vec3::ONE);
    for (shape, glass, limit) in [
        (Shape::quad(vec3(-2.0, -2.0, 0.0), Vec3::X * 4.0, Vec3::Y * 4.0), clear.clone().roughness(0.5), 0.3),
        (block([-2.0, -2.0, -0.5], [2.0, 2.0, 0.0]), clear.clone().volume(0.5, vec3(0.9, 0.7, 0.5)), 0.4),
        (Shape::sphere(Vec3::NEG_Z * 0.4, 0.5), clear.clone().volume(1.0, Vec3::ONE), 0.6),
    ] {
        let scene_with = |material: Material| {
            let mut scene = SceneBuilder::new("stripes");
            let [glass, dark, bright] =
                [material, Material::new(Vec3::ZERO), Material::new(Vec3::ZERO).emission(Vec3::ONE)]
                    .map(|it| scene.material(it));
            for index in -8..8 {
                let stripe = Shape::quad(vec3(index as f32 * 0.4, -3.0, -1.0), Vec3::X * 0.4, Vec3::Y * 6.0);
                scene.add(stripe, if index % 2 == 0 { dark } else { bright });
            }
            scene.add(shape.clone(), glass);
            Studio::new(scene.build(), "gi.tier=off")
        };
        let (mut studio, view) = (scene_with(glass), look([0.3, 0.0, 1.3], Vec3::ZERO));
        let truth = studio.reference(view, Output::Hdr, 32);
        let [bent, straight] =
            [studio.render(view, Output::Hdr, 2), scene_with(clear.clone()).render(view, Output::Hdr, 2)];
        let [bent, straight] = [bent, straight].map(|picture| errors(&picture, &truth, 2).0);
        assert!(bent < limit * straight, "{bent}, and {straight} without bending");
    }
}
