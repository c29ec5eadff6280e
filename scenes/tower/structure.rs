//! What the flats share: the outer shell, corridors, the stairwell and the grounds.

use glam::{Vec3, vec3};

use super::super::kit::{Carving, Kit, Lining, decor};
use super::finishes::{Finishes, SCHEMES};
use super::flat::{DOOR_X_M, WINDOW_Y_M};
use super::{
    CEILING_M, CORRIDOR_HALF_WIDTH_M, FLAT_DEPTH_M, FLAT_WIDTH_M, FLATS_PER_SIDE, LAMP_COLOR, LENGTH_M,
    STOREY_M, furniture,
};
use conelight::{Flicker, FlickerStyle, Light};

const HALF_DEPTH_M: f32 = CORRIDOR_HALF_WIDTH_M + FLAT_DEPTH_M;
const GROUND_M: f32 = -0.15;
/// The outside of each end wall is this far beyond the flats.
const END_WALL_M: f32 = 0.3;
const END_WINDOW_HALF_WIDTH_M: f32 = 0.8;
const WELL_HALF_WIDTH_M: f32 = 1.8;
const WELL_WALL_M: f32 = 0.4;
/// Each of a storey's two flights has this many.
const RISERS: u32 = 9;
const TREAD_M: f32 = 0.28;
const STAIRS_START_M: f32 = LENGTH_M + 1.8;
const HALF_LANDING_M: f32 = STAIRS_START_M + (RISERS - 1) as f32 * TREAD_M;
const WELL_END_M: f32 = HALF_LANDING_M + 1.5;
const WELL_WINDOW_X_M: [f32; 2] = [LENGTH_M + 0.6, LENGTH_M + 2.6];
pub const FAILING_LAMP_X_M: f32 = LENGTH_M * (1.0 - 0.5 / CORRIDOR_LAMPS as f32);
const CORRIDOR_LAMPS: usize = 4;
const LAMP_CD: f32 = 520.0;
const FAILING: Flicker = Flicker { style: FlickerStyle::Failing, depth: 0.9, rate_hz: 10.0, seed: 1 };

/// The solid block with its corridors and stairwell. The flats are carved afterwards.
pub fn carve(shell: &mut Carving, floors: u32, finishes: &Finishes) {
    let roof = floors as f32 * STOREY_M;
    let well = WELL_HALF_WIDTH_M + WELL_WALL_M;
    let wings =
        [(-END_WALL_M, LENGTH_M + END_WALL_M, HALF_DEPTH_M), (LENGTH_M, WELL_END_M + WELL_WALL_M, well)];
    let mut layer = |bottom, top, proud: f32, finish| {
        for (from, to, half) in wings {
            shell.solid([from - proud, bottom, -half - proud], [to + proud, top, half + proud], finish);
        }
    };
    layer(GROUND_M - 0.3, roof + 0.7, 0.0, finishes.brick);
    layer(GROUND_M - 0.3, 0.0, 0.08, finishes.stone);
    for floor in 1..=floors {
        layer(floor as f32 * STOREY_M - 0.2, floor as f32 * STOREY_M, 0.08, finishes.stone);
    }
    layer(roof + 0.7, roof + 0.9, 0.2, finishes.stone);
    shell.hole([0.1, roof + 0.2, 0.4 - HALF_DEPTH_M], [LENGTH_M - 0.1, roof + 0.9, HALF_DEPTH_M - 0.4]);

    let lining = Lining::new(finishes.tiles, finishes.plaster, finishes.plaster);
    let (z, window, [sill, head]) = (WELL_HALF_WIDTH_M, END_WINDOW_HALF_WIDTH_M, WINDOW_Y_M);
    shell.room([STAIRS_START_M, 0.0, -z], [WELL_END_M, roof - STOREY_M + CEILING_M, z], lining);
    for floor in 0..floors {
        let y = floor as f32 * STOREY_M;
        let corridor = Lining::new(finishes.boards, finishes.plaster, finishes.plaster);
        shell.room(
            [0.1, y, -CORRIDOR_HALF_WIDTH_M],
            [LENGTH_M + 0.1, y + CEILING_M, CORRIDOR_HALF_WIDTH_M],
            corridor,
        );
        shell.room([LENGTH_M + 0.1, y, -z], [STAIRS_START_M, y + CEILING_M, z], lining);
        // On the ground floor the corridor's window is the way in.
        shell.hole([-END_WALL_M, if floor == 0 { 0.0 } else { y + sill }, -window], [0.1, y + head, window]);
        for side in [-1.0, 1.0] {
            shell.hole([WELL_WINDOW_X_M[0], y + sill, side * z], [WELL_WINDOW_X_M[1], y + head, side * well]);
        }
    }
}

pub fn fit_corridor(kit: &mut Kit, has_failing_lamp: bool, finishes: &Finishes) {
    let lamps = (0..CORRIDOR_LAMPS).map(|lamp| (lamp as f32 + 0.5) * LENGTH_M / CORRIDOR_LAMPS as f32);
    for (number, x) in lamps.chain([LENGTH_M + 1.0]).enumerate() {
        let light =
            Light::spot(vec3(x, CEILING_M - 0.15, 0.0), Vec3::NEG_Y, LAMP_COLOR * LAMP_CD, 45.0, 80.0);
        let place = [x, CEILING_M, 0.0];
        if has_failing_lamp && number + 1 == CORRIDOR_LAMPS {
            kit.prop(("downlight", 0), place, 0.0, |kit| furniture::downlight(kit, finishes));
            kit.flickering_light("failing lamp", light, FAILING);
        } else {
            kit.prop(("ceiling light", 0), place, 0.0, |kit| furniture::ceiling_light(kit, finishes));
            kit.light(light);
        }
    }
    kit.prop(("corridor", 0), [0.0; 3], 0.0, |kit| {
        let z = CORRIDOR_HALF_WIDTH_M;
        kit.sheet([0.6, 0.0, -0.7], [LENGTH_M - 0.3, 0.012, 0.7], 16.0, finishes.runner);
        let mut wainscot = Carving::default();
        for (bottom, top, thick) in
            [(0.0, 0.9, 0.015), (0.0, 0.14, 0.03), (0.9, 0.96, 0.035), (CEILING_M - 0.1, CEILING_M, 0.07)]
        {
            for side in [-1.0, 1.0] {
                wainscot.solid(
                    [0.1, bottom, side * z],
                    [LENGTH_M + 0.1, top, side * (z - thick)],
                    finishes.enamel,
                );
            }
        }
        for flat in 0..FLATS_PER_SIDE {
            let left = flat as f32 * FLAT_WIDTH_M;
            wainscot.hole([left + DOOR_X_M[0] - 0.1, 0.0, -z], [left + DOOR_X_M[1] + 0.1, 1.0, z]);
            for (side, turn_deg) in [(0, 0.0), (1, 180.0)] {
                let canvas = finishes.schemes[(2 * flat + side) % SCHEMES].canvas;
                kit.at([left + 6.6, 1.65, [-z, z][side]], turn_deg, |kit| {
                    decor::painting(kit, [0.95, 0.7], canvas, finishes.brass);
                });
            }
        }
        wainscot.add_to(kit);
    });
}

/// Windows, and the two flights up to the next floor, or a rail where there is none.
pub fn fit_stairwell(kit: &mut Kit, has_floor_above: bool, finishes: &Finishes) {
    let ([left, right], [sill, head]) = (WELL_WINDOW_X_M, WINDOW_Y_M);
    for z in [-WELL_HALF_WIDTH_M - 0.28, WELL_HALF_WIDTH_M + 0.28] {
        let window = |kit: &mut Kit| decor::window(kit, [right - left, head - sill], [2, 2], finishes.iron);
        kit.prop(("stair window", 0), [left, sill, z], 0.0, window);
    }
    let plant = |kit: &mut Kit| decor::plant(kit, 1.2, finishes.brass, finishes.leaves);
    kit.prop(("stair plant", 0), [LENGTH_M + 0.6, 0.0, 1.35], 0.0, plant);
    if !has_floor_above {
        let x = STAIRS_START_M - 0.05;
        return balustrade(kit, vec3(x, 0.0, 0.0), vec3(x, 0.0, WELL_HALF_WIDTH_M), finishes);
    }
    kit.prop(("stairs", 0), [0.0; 3], 0.0, |kit| {
        let (half, z) = (STOREY_M / 2.0, WELL_HALF_WIDTH_M);
        kit.at([STAIRS_START_M, 0.0, 0.0], 0.0, |kit| flight(kit, finishes));
        kit.at([HALF_LANDING_M, half, 0.0], 180.0, |kit| flight(kit, finishes));
        kit.block([HALF_LANDING_M, half - 0.25, -z], [WELL_END_M, half, z], finishes.stone);
        kit.at([WELL_END_M, half + 1.5, 0.0], -90.0, |kit| {
            decor::painting(kit, [1.5, 1.1], finishes.schemes[0].canvas, finishes.brass);
        });
    });
}

/// Climbs half a storey along +X, on the +Z side of the well.
fn flight(kit: &mut Kit, finishes: &Finishes) {
    let riser_m = STOREY_M / (2 * RISERS) as f32;
    let mut steps = Carving::default();
    for step in 0..RISERS - 1 {
        let (x, y) = (step as f32 * TREAD_M, (step + 1) as f32 * riser_m);
        steps.solid([x, y - 2.0 * riser_m, 0.2], [x + TREAD_M, y, WELL_HALF_WIDTH_M], finishes.stone);
        kit.block(
            [x - 0.012, y - riser_m + 0.012, 0.5],
            [x + TREAD_M, y + 0.012, 1.5],
            finishes.stair_carpet,
        );
    }
    steps.add_to(kit);
    let top = vec3((RISERS as f32 - 1.5) * TREAD_M, (RISERS - 1) as f32 * riser_m, 0.28);
    balustrade(kit, vec3(TREAD_M / 2.0, riser_m, 0.28), top, finishes);
}

fn balustrade(kit: &mut Kit, from: Vec3, to: Vec3, finishes: &Finishes) {
    const GAPS: u32 = 14;
    let up = Vec3::Y * 0.92;
    for foot in (0..=GAPS).map(|post| from.lerp(to, post as f32 / GAPS as f32)) {
        kit.rod((foot - Vec3::Y * 0.12).into(), (foot + up).into(), 0.011, finishes.iron);
    }
    kit.rod((from + up).into(), (to + up).into(), 0.03, finishes.walnut);
    for end in [from + up, to + up] {
        kit.rounded((end - 0.045).into(), (end + 0.045).into(), 0.04, finishes.brass);
    }
}

/// A lawn, a pavement and trees, which stand back so that the lowest flats keep their sun.
pub fn lay_out_grounds(kit: &mut Kit, finishes: &Finishes) {
    let mut ground = Carving::default();
    ground.solid([-16.0, GROUND_M - 0.4, -20.0], [44.0, GROUND_M, 28.0], finishes.green);
    ground.solid([-3.0, GROUND_M - 0.4, -10.0], [33.0, GROUND_M, 10.0], finishes.stone);
    ground.solid([-16.0, GROUND_M - 0.4, -1.5], [-3.0, GROUND_M, 1.5], finishes.stone).add_to(kit);
    kit.rounded([-2.0, GROUND_M - 0.3, 10.3], [32.0, 0.8, 11.2], 0.25, finishes.green);
    for (x, z) in
        [(-7.0, 8.0), (-2.0, 17.0), (6.0, 19.0), (38.0, 3.0), (36.0, -9.0), (5.0, -15.0), (18.0, -16.0)]
    {
        kit.prop(("tree", 0), [x, GROUND_M, z], x * 30.0, |kit| {
            decor::tree(kit, finishes.walnut, finishes.green)
        });
    }
}
