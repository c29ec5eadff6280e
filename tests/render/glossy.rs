//! Glossy cones against the path tracer.

use conelight::glam::{UVec2, Vec3, Vec4, vec3, vec4};
use conelight::{Light, Material, Output, SceneBuilder, Shape, Slot, Texture, Wrap};

use crate::studio::*;

fn metal(roughness: f32) -> Material {
    Material::new(Vec3::splat(0.9)).metallic(1.0).roughness(roughness)
}

#[test]
fn a_mirror_ball_shows_the_sky_and_a_sky_lit_wall_behind_the_camera() {
    let mut scene = SceneBuilder::new("mirror ball");
    let (floor, mirror) = (grey(&mut scene, 0.4), scene.material(metal(0.0)));
    let red = scene.material(Material::new(vec3(0.8, 0.1, 0.1)));
    scene.sky(Vec3::splat(1000.0)).add(ground(5.0), floor).add(Shape::sphere(Vec3::Y, 0.8), mirror);
    scene.add(block([-4.0, 0.0, 3.0], [4.0, 3.0, 3.2]), red);
    let (ours, truth) = Studio::new(scene.build(), "").both(look([0.0, 1.0, 2.0], Vec3::Y), Output::Hdr);
    let [wall, true_wall] = [&ours, &truth].map(|picture| patch(picture, 58..70, 32..37));
    assert!(wall.x > 4.0 * wall.y, "{wall}");
    assert_near(wall.x, true_wall.x, 0.1);
    assert_near(level(patch(&ours, 60..68, 14..18)), 900.0, 0.03);
}

#[test]
fn balls_and_a_floor_match_the_path_tracer_from_rough_to_polished() {
    let mut scene = SceneBuilder::new("balls");
    let wall = grey(&mut scene, 0.5);
    let glow = scene.material(Material::new(Vec3::ZERO).emission(vec3(300.0, 200.0, 100.0)));
    scene.add(room([-3.0, -0.01, -2.0], [3.0, 3.0, 3.0]), wall);
    scene.add(Shape::quad(vec3(-2.8, 1.5, -1.99), Vec3::X * 5.625, Vec3::Y * 0.75), glow);
    for (index, roughness) in [0.0, 0.15, 0.3, 0.5, 0.8].into_iter().enumerate() {
        let (x, finish) = (index as f32 * 0.9 - 1.8, scene.material(metal(roughness)));
        scene.add(Shape::sphere(vec3(x, 0.4, -0.8), 0.4), finish);
        scene.add(Shape::quad(vec3(x - 0.45, 0.0, -2.0), Vec3::Z * 5.0, Vec3::X * 0.9), finish);
    }
    let pictures = Studio::new(scene.build(), "")
        .sized(192, 108)
        .both(look([0.0, 1.2, 2.2], [0.0, 0.2, -0.8]), Output::Specular);

    assert_near(level(pictures.0.mean()), level(pictures.1.mean()), 0.1);
    assert_alike(&pictures, 0.15, f32::INFINITY);
}

#[test]
fn a_wall_mirror_shows_textures_thin_things_and_what_has_moved_behind_the_camera() {
    let mut scene = SceneBuilder::new("wall mirror");
    let chequer = |at: UVec2| {
        if (at.x / 16 + at.y / 16).is_multiple_of(2) { vec4(0.8, 0.1, 0.1, 1.0) } else { Vec4::ONE }
    };
    let chequer = scene.texture(Texture::from_fn(UVec2::splat(64), true, Wrap::Repeat, chequer));
    let (wall, dark, mirror) = (grey(&mut scene, 0.5), grey(&mut scene, 0.03), scene.material(metal(0.0)));
    let picture = scene.material(Material::new(Vec3::splat(0.8)).textured(Slot::BaseColor, chequer));
    // It faces away from the mirror, which would throw a caustic.
    let lamp = Light::spot(vec3(0.5, 1.5, 0.0), Vec3::Z, Vec3::splat(100.0), 60.0, 85.0);
    scene.add(room([-2.0, 0.0, -1.0], [2.0, 2.6, 3.0]), wall).light(lamp);
    scene.add(Shape::quad(vec3(-0.8, 0.9, -0.99), Vec3::X * 1.6, Vec3::Y), mirror);
    scene.add(Shape::quad(vec3(1.0, 0.4, 2.99), Vec3::X * -2.0, Vec3::Y * 2.0), picture);
    let pole =
        scene.object("pole", [(block([0.0; 3], [0.06, 2.6, 0.06]), dark)], turned(0.0, vec3(1.5, 0.0, 0.5)));
    let (mut studio, view) = (Studio::new(scene.build(), ""), look([0.0, 1.4, -0.3], [0.0, 1.4, -1.0]));
    studio.render(view, Output::Hdr, 1);
    studio.renderer.place(pole, turned(0.0, vec3(-0.5, 0.0, 0.5))).unwrap();
    let truth =
        conelight::reference(&studio.renderer.frozen_scene(), &view, SIZE, Output::Hdr, 48, &|_| ()).unwrap();
    assert_alike(&(studio.render(view, Output::Hdr, 50), truth), 0.08, 0.5);
}
