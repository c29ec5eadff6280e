//! What stands in the court, and the land around it.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, vec2, vec3};

use super::super::kit::{Finish, Kit, Point, decor, patterns, shapes};
use super::{Finishes, GROUND_M, HALF_M};
use conelight::Material;
use conelight::noise::{fbm, smoothstep, value_noise};

/// Where the water leaves the fountain.
pub const SPOUT: Point = [0.0, 2.05, 0.0];
pub const BRAZIERS: [Point; 2] = [[-4.6, 0.0, -3.9], [5.2, 0.0, 0.9]];
pub const BRAZIER_M: f32 = 0.95;
/// Between the members of a large crowd on the meadow.
pub const CROWD_SPACING_M: f32 = 0.8;
/// Where that crowd starts, west of the cloister.
pub const MEADOW_M: f32 = -15.0;

/// The meadow grows to hold a crowd of this many.
pub fn lay_out(kit: &mut Kit, finishes: &Finishes, crowd: u32) {
    let &Finishes { stone, marble, wood, iron, terracotta, .. } = finishes;
    fountain(kit, marble, stone);
    for place in BRAZIERS {
        kit.prop(("brazier", 0), place, 0.0, |kit| {
            let stand =
                [[0.24, 0.0], [0.2, 0.04], [0.05, 0.1], [0.04, 0.62], [0.2, 0.7], [0.36, 0.86], [0.38, 0.93]];
            kit.lathe([0.0; 3], &[&stand[..], &[[0.34, 0.93], [0.3, 0.86], [0.0, 0.88]]].concat(), iron);
        });
    }
    let leaves = kit.paint("leaves", [0.07, 0.26, 0.04], 0.6);
    let [x, z] = HALF_M;
    for place in [
        [x - 0.9, 0.0, 0.9 - z],
        [-3.2, 0.0, 0.8 - z],
        [3.2, 0.0, 0.8 - z],
        [x - 0.8, 0.0, 0.0],
        [0.9 - x, 0.0, 0.0],
    ] {
        kit.prop(("plant", 0), place, place[0] * 50.0, |kit| decor::plant(kit, 1.7, terracotta, leaves));
    }
    for x in [-4.8, 4.8] {
        kit.prop(("bench", 0), [x, 0.0, -z - 3.1], 0.0, |kit| {
            kit.rounded([-1.0, 0.38, -0.24], [1.0, 0.47, 0.24], 0.02, wood);
            [-0.85, 0.7]
                .into_iter()
                .for_each(|leg| kit.block([leg, 0.0, -0.2], [leg + 0.15, 0.38, 0.2], stone));
        });
    }
    // One vase is cel-shaded.
    let glaze = kit.plain("cel vase", Material::new(vec3(0.05, 0.25, 0.6)).cel(3, true));
    kit.at([-0.2, 0.0, 0.9 - z], 0.0, |kit| {
        decor::plinth(kit, 0.3, 0.7, marble);
        decor::vase(kit, [0.0, 0.7, 0.0], 0.85, glaze);
    });
    land(kit, wood, meadow_reach_m(crowd));
}

/// How far the meadow reaches each way. Its part west of [`MEADOW_M`] has a fifth more room than the crowd needs.
pub fn meadow_reach_m(crowd: u32) -> f32 {
    let area_m2 = 1.2 * crowd as f32 * CROWD_SPACING_M * CROWD_SPACING_M;
    (((MEADOW_M * MEADOW_M + 2.0 * area_m2).sqrt() - MEADOW_M) / 2.0).max(30.0)
}

fn fountain(kit: &mut Kit, marble: Finish, stone: Finish) {
    let water = kit.paint("water", [0.02, 0.09, 0.1], 0.06);
    let rim = [
        [2.0, 0.0],
        [2.0, 0.12],
        [1.85, 0.12],
        [1.8, 0.45],
        [1.9, 0.5],
        [1.9, 0.58],
        [1.6, 0.58],
        [1.6, 0.3],
    ];
    kit.lathe([0.0; 3], &rim, stone);
    kit.lathe([0.0, 0.42, 0.0], &[[1.62, 0.0], [0.0, 0.0]], water);
    let stem = [
        [0.4, 0.3],
        [0.36, 0.55],
        [0.18, 0.65],
        [0.24, 0.9],
        [0.14, 1.2],
        [0.3, 1.3],
        [0.7, 1.42],
        [0.82, 1.56],
    ];
    let top =
        [[0.76, 1.58], [0.6, 1.5], [0.12, 1.5], [0.08, 1.7], [0.13, 1.85], [0.04, SPOUT[1]], [0.0, SPOUT[1]]];
    kit.lathe([0.0; 3], &[&stem[..], &top].concat(), marble);
    kit.lathe([0.0, 1.545, 0.0], &[[0.7, 0.0], [0.1, 0.0]], water);
}

/// A meadow that is level as far as `reach_m`. The rise beyond hides its edge, and is lowest in the west.
fn land(kit: &mut Kit, bark: Finish, reach_m: f32) {
    const RISE_M: f32 = 16.0;
    let green = kit.textured("greenery", patterns::greenery());
    let half = reach_m + RISE_M;
    let point = |u: f32, v: f32| {
        let place = (vec2(v, u) * 2.0 - 1.0) * half;
        let hills = 1.2 + 3.0 * fbm(vec2(u, v), [5, 5]) * (0.4 + smoothstep(0.1, 0.6, (u - 0.5).abs() + v));
        vec3(place.x, GROUND_M + hills * smoothstep(reach_m, half, place.abs().max_element()), place.y)
    };
    kit.add(shapes::surface([48, 48], [2.0 * half; 2], point), green);
    let dark = kit.tinted("cypress", green, [0.45, 0.5, 0.5]);
    for (row, z) in [-13.0, 13.0].into_iter().enumerate() {
        for tree in 0..5 {
            let place = [-12.5 + 6.0 * tree as f32 + row as f32, GROUND_M, z];
            kit.prop(("cypress", 0), place, 70.0 * tree as f32, |kit| cypress(kit, bark, dark));
        }
    }
    for (x, z) in [(-reach_m, -11.0), (-reach_m - 1.0, -8.0), (-reach_m, 9.5)] {
        kit.prop(("cypress", 0), [x, GROUND_M, z], 40.0 * z, |kit| cypress(kit, bark, dark));
    }
}

fn cypress(kit: &mut Kit, bark: Finish, leaves: Finish) {
    kit.lathe([0.0; 3], &[[0.2, -0.1], [0.14, 1.2]], bark);
    let point = |u: f32, v: f32| {
        let girth = 0.02
            + (v.clamp(0.0, 1.0).powf(0.55) * PI).sin().max(0.0)
                * (0.75 + 0.4 * value_noise(vec2(u, v), [7, 12]));
        let around = Vec2::from_angle(u * TAU) * girth;
        vec3(around.y, 0.8 + 8.5 * v, around.x)
    };
    kit.add(shapes::surface([14, 24], [5.0, 8.5], point), leaves);
}
