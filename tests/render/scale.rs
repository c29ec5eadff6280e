//! The volume follows the size of the scene.

use conelight::glam::{DAffine3, DVec3, Vec3, vec3};
use conelight::{Light, Output};

use crate::studio::*;

#[test]
fn a_set_is_lit_alike_at_20_centimetres_and_at_400_metres() {
    for (scale, settings) in [(0.05, ""), (100.0, "gi.bake=off"), (100.0, "bake.vertex_budget=5000")] {
        let (mut scene, place) = (lambert_scene(), DAffine3::from_scale(DVec3::splat(scale)));
        let white = grey(&mut scene, 0.7);
        scene
            .sky(Vec3::splat(1000.0))
            .light(Light::directional(vec3(0.4, -0.7, -0.3), Vec3::splat(10_000.0)));
        for (min, max) in [
            ([-2.0, -0.1, -2.0], [2.0, 0.0, 2.0]),
            ([-2.0, 0.0, -2.0], [2.0, 2.0, -1.8]),
            ([-0.8, 0.0, -1.0], [0.2, 0.9, -0.2]),
        ] {
            scene.place(block(min, max), white, place);
        }
        let view = moved_view(place, [1.0, 1.2, 1.6], [-0.3, 0.4, -1.0]);
        assert_alike(&Studio::new(scene.build(), settings).both(view, Output::Gi), 0.05, f32::INFINITY);
    }
}
