//! Thousands of lamps.

use conelight::glam::{Vec3, vec3};
use conelight::{Light, Output, SceneBuilder};

use crate::studio::*;

/// A square of lamps 4 m apart over a floor, without those that `is_left_out`.
fn field(side: u32, is_left_out: impl Fn(Vec3) -> bool) -> SceneBuilder {
    let mut scene = lambert_scene();
    let floor = grey(&mut scene, 0.5);
    scene.add(ground(2.0 * side as f32), floor);
    for index in 0..side * side {
        let [x, z] = [index % side, index / side].map(|at| (4 * at + 2) as f32 - 2.0 * side as f32);
        let color = vec3(1.0, (index % 3) as f32, (index % 5) as f32 / 2.0);
        if !is_left_out(vec3(x, 2.5, z)) {
            scene.light(Light::point(vec3(x, 2.5, z), 50.0 * color));
        }
    }
    scene
}

#[test]
fn a_sample_of_the_lamps_lights_floors_and_walls_as_all_of_them_do() {
    let mut scene = field(36, |_| false);
    let white = grey(&mut scene, 0.8);
    scene.add(block([-1.0, 0.0, -0.3], [1.0, 2.0, 0.3]), white);
    let mut studio = Studio::new(scene.build(), "gi.volume_size=48").sized(64, 36);
    let view = look([0.5, 1.7, 4.0], [0.0, 0.6, 0.0]);
    let direct = (studio.render(view, Output::Direct, 1), studio.reference(view, Output::Direct, 1));
    assert_near(level(direct.0.mean()), level(direct.1.mean()), 0.06);
    assert_alike(&direct, 0.07, 0.4);
    assert_near(
        level(studio.render(view, Output::Gi, 24).mean()),
        level(studio.reference(view, Output::Gi, 64).mean()),
        0.15,
    );
}

#[test]
fn no_lamp_shines_into_a_room_that_is_smaller_than_its_maps_texels() {
    let mut scene = field(44, |at| at.length() < 40.0);
    let white = grey(&mut scene, 0.8);
    scene.add(room([-1.5, -0.1, -1.5], [1.5, 2.0, 1.5]), white);
    let mut studio = Studio::new(scene.build(), "gi.volume_size=48").sized(64, 36);
    assert_eq!(brightest(&studio.render(look([1.0, 1.2, 1.1], [-1.5, 0.6, -1.0]), Output::Hdr, 6)), 0.0);
    assert!(level(studio.render(look([1.0, 1.2, 5.0], [0.0, 1.0, 0.0]), Output::Direct, 1).mean()) > 0.1);
}
