//! Lights and materials that cast no shadow.

use conelight::glam::{Vec3, vec3};
use conelight::{Light, Material, Output, Scene, Shape};

use crate::studio::*;

const LAMP: Vec3 = vec3(0.2, 1.4, 0.1);
const QUICK: &str = "gi.levels=2 gi.volume_size=48 bake.vertex_budget=3000 bake.samples=64 shadow.size=512";

/// A lamp in a room, perhaps inside a black shape that casts a shadow or does not.
fn room_with(around: Option<(Shape, bool)>, light_casts: bool) -> Scene {
    let mut scene = lambert_scene();
    let wall = grey(&mut scene, 0.5);
    scene.add(room([-2.0, 0.0, -2.0], [2.0, 2.5, 2.0]), wall);
    scene.light(Light::point(LAMP, Vec3::splat(50.0)).casts_shadow(light_casts));
    if let Some((shape, casts)) = around {
        let material = scene.material(Material::new(Vec3::ZERO).casts_shadow(casts));
        scene.add(shape, material);
    }
    scene.build()
}

#[test]
fn a_lamp_shines_out_of_its_bulb_if_either_casts_no_shadow() {
    let (view, bulb) = (look([1.5, 1.0, 1.5], [0.0, 0.0, -2.0]), || Shape::sphere(LAMP, 0.03));
    let open = Studio::new(room_with(None, true), "gi.tier=off").sized(32, 18);
    let truth = [Output::Direct, Output::Gi].map(|output| level(open.reference(view, output, 48).mean()));
    for (bulb_casts, light_casts) in [(false, true), (true, false), (true, true)] {
        for tier in ["realtime", "baked"] {
            let scene = room_with(Some((bulb(), bulb_casts)), light_casts);
            let mut studio = Studio::new(scene, &format!("{QUICK} gi.tier={tier}")).sized(32, 18);
            for (output, truth) in [Output::Direct, Output::Gi].into_iter().zip(truth) {
                let (ours, traced) = studio.both(view, output);
                let truth = if bulb_casts && light_casts { 0.0 } else { truth };
                assert_near(level(ours.mean()), truth, 0.06);
                assert_near(level(traced.mean()), truth, 0.02);
            }
        }
    }
}

/// The board is large enough to cull what is behind it, and near enough to the floor to cut the links there.
#[test]
fn the_floor_close_under_a_board_without_a_shadow_is_lit_and_bounces() {
    let (view, board) =
        (look([1.9, 0.1, 1.9], [0.0, 0.2, 0.0]), || block([-1.7, 0.2, -1.7], [1.7, 0.25, 1.7]));
    for (board_casts, light_casts) in [(false, true), (true, false)] {
        let mut studio =
            Studio::new(room_with(Some((board(), board_casts)), light_casts), QUICK).sized(32, 18);
        for output in [Output::Direct, Output::Gi] {
            let (ours, truth) = studio.both(view, output);
            assert_near(level(ours.mean()), level(truth.mean()), 0.1);
        }
    }
}
