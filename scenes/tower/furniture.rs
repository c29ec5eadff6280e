//! Furniture. Each piece stands on the origin and faces +Z.

use glam::DAffine3;

use super::super::kit::{Carving, Finish, Kit, Point, decor};
use super::finishes::{Finishes, SCHEMES};
use conelight::noise::Random;

/// Four tapered legs at the corners of a rectangle.
fn legs(kit: &mut Kit, [x, z]: [f32; 2], height: f32, finish: Finish) {
    for base in [[-x, 0.0, -z], [x, 0.0, -z], [-x, 0.0, z], [x, 0.0, z]] {
        kit.lathe(base, &[[0.014, 0.0], [0.025, height]], finish);
    }
}

/// Runs `build` at `position`, leaning back by `angle_deg`.
fn leaning(kit: &mut Kit, position: Point, angle_deg: f64, build: impl FnOnce(&mut Kit)) {
    kit.at(position, 0.0, |kit| kit.within(DAffine3::from_rotation_x(-angle_deg.to_radians()), build));
}

/// With one seat it is an armchair.
pub fn sofa(kit: &mut Kit, seats: u32, cloth: Finish, finishes: &Finishes) {
    const SEAT_M: f32 = 0.6;
    let half = seats as f32 * SEAT_M / 2.0;
    legs(kit, [half + 0.06, 0.32], 0.16, finishes.walnut);
    kit.rounded([-half - 0.05, 0.14, -0.38], [half + 0.05, 0.3, 0.38], 0.03, cloth);
    kit.rounded([-half - 0.06, 0.2, -0.44], [half + 0.06, 0.76, -0.28], 0.05, cloth);
    for x in [-half - 0.16, half] {
        kit.rounded([x, 0.13, -0.42], [x + 0.16, 0.6, 0.41], 0.06, cloth);
    }
    for left in (0..seats).map(|seat| seat as f32 * SEAT_M - half) {
        kit.rounded([left, 0.29, -0.3], [left + SEAT_M, 0.45, 0.43], 0.055, cloth);
        leaning(kit, [left, 0.42, -0.24], 12.0, |kit| {
            kit.rounded([0.0; 3], [SEAT_M, 0.45, 0.17], 0.07, cloth)
        });
    }
    leaning(kit, [half - 0.47, 0.43, 0.0], 26.0, |kit| {
        kit.rounded([0.0; 3], [0.38, 0.36, 0.13], 0.06, finishes.linen)
    });
}

pub fn coffee_table(kit: &mut Kit, glaze: Finish, finishes: &Finishes) {
    legs(kit, [0.24, 0.24], 0.38, finishes.walnut);
    kit.lathe([0.0, 0.37, 0.0], &[[0.0, 0.0], [0.42, 0.0], [0.45, 0.035], [0.0, 0.035]], finishes.walnut);
    decor::vase(kit, [-0.12, 0.405, 0.12], 0.24, glaze);
    kit.at([0.14, 0.405, -0.12], 25.0, |kit| {
        kit.block([-0.09, 0.0, -0.12], [0.09, 0.03, 0.12], finishes.enamel)
    });
}

pub fn dining_set(kit: &mut Kit, cloth: Finish, finishes: &Finishes) {
    legs(kit, [0.48, 0.32], 0.72, finishes.wood);
    kit.rounded([-0.58, 0.71, -0.42], [0.58, 0.75, 0.42], 0.015, finishes.wood);
    let bowl = [[0.05, 0.0], [0.12, 0.03], [0.16, 0.08], [0.11, 0.04], [0.0, 0.02]];
    kit.lathe([0.0, 0.75, 0.0], &bowl, finishes.brass);
    for (x, turn_deg) in [(-0.72, 84.0), (0.75, -100.0)] {
        kit.at([x, 0.0, 0.0], turn_deg, |kit| {
            legs(kit, [0.18, 0.18], 0.43, finishes.wood);
            kit.rounded([-0.22, 0.42, -0.22], [0.22, 0.48, 0.22], 0.025, cloth);
            for x in [-0.16, -0.05, 0.05, 0.16] {
                kit.rod([x, 0.45, -0.19], [x * 1.1, 0.82, -0.25], 0.011, finishes.wood);
            }
            kit.block([-0.22, 0.8, -0.265], [0.22, 0.88, -0.235], finishes.wood);
        });
    }
}

pub fn bookcase(kit: &mut Kit, seed: u64, finishes: &Finishes) {
    const SHELF_M: f32 = 0.38;
    let mut random = Random::new(&[seed]);
    let mut case = Carving::default();
    case.solid([-0.7, 0.0, -0.14], [0.7, 2.0, 0.17], finishes.wood);
    for y in (0..5).map(|shelf| 0.1 + shelf as f32 * SHELF_M) {
        case.hole([-0.67, y, -0.12], [0.67, y + SHELF_M - 0.03, 0.17]);
        let (mut x, end) = (random.between(-0.66, -0.3), random.between(0.1, 0.6));
        while x < end {
            let (width, scheme) = (random.between(0.03, 0.06), finishes.schemes[random.below(SCHEMES)]);
            let cover = [scheme.wall, scheme.cloth, finishes.linen][random.below(3)];
            kit.block(
                [x, y, -0.1],
                [x + width, y + random.between(0.2, 0.3), random.between(0.08, 0.13)],
                cover,
            );
            x += width + 0.002;
        }
    }
    case.add_to(kit);
}

/// A chest or wardrobe on short legs.
pub fn cabinet(kit: &mut Kit, [width, height, depth]: Point, doors: u32, finishes: &Finishes) {
    let (x, z, door_m) = (width / 2.0, depth / 2.0, (width - 0.04) / doors as f32);
    legs(kit, [x - 0.05, z - 0.05], 0.13, finishes.walnut);
    kit.block([-x, 0.12, -z], [x, height, z], finishes.wood);
    for left in (0..doors).map(|door| 0.02 - x + door as f32 * door_m) {
        kit.block(
            [left + 0.005, 0.15, z],
            [left + door_m - 0.005, height - 0.03, z + 0.015],
            finishes.enamel,
        );
        kit.block(
            [left + 0.05, height * 0.5, z + 0.015],
            [left + 0.065, height * 0.62, z + 0.035],
            finishes.brass,
        );
    }
}

/// Its headboard is against a wall at Z = 0.
pub fn bed(kit: &mut Kit, cloth: Finish, finishes: &Finishes) {
    kit.at([0.0, 0.0, 1.08], 0.0, |kit| legs(kit, [0.72, 0.92], 0.16, finishes.walnut));
    kit.rounded([-0.88, 0.13, 0.0], [0.88, 1.1, 0.08], 0.03, finishes.walnut);
    kit.block([-0.83, 0.15, 0.06], [0.83, 0.28, 2.12], finishes.walnut);
    kit.rounded([-0.79, 0.26, 0.08], [0.79, 0.5, 2.08], 0.07, finishes.linen);
    kit.rounded([-0.85, 0.24, 0.75], [0.85, 0.55, 2.14], 0.1, cloth);
    kit.rounded([-0.86, 0.3, 0.62], [0.86, 0.575, 0.95], 0.1, finishes.linen);
    for x in [-0.7, 0.06] {
        leaning(kit, [x, 0.44, 0.42], 55.0, |kit| {
            kit.rounded([0.0; 3], [0.64, 0.42, 0.16], 0.075, finishes.linen)
        });
    }
}

/// A floor or table lamp whose shade glows.
pub fn lamp(kit: &mut Kit, height: f32, finishes: &Finishes) {
    let (radius, shade_m) = (0.09 + 0.08 * height, 0.14 + 0.1 * height);
    let stand = [[0.7 * radius, 0.0], [0.7 * radius, 0.02], [0.012, 0.035], [0.012, height - shade_m]];
    kit.lathe([0.0; 3], &stand, finishes.brass);
    let shade = [[0.0, 0.0], [radius, 0.0], [0.75 * radius, shade_m], [0.0, shade_m]];
    kit.lathe([0.0, height - shade_m, 0.0], &shade, finishes.shade);
}

/// A glowing dome that hangs 0.1 m below the origin.
pub fn ceiling_light(kit: &mut Kit, finishes: &Finishes) {
    kit.lathe([0.0; 3], &[[0.0, -0.1], [0.12, -0.09], [0.2, -0.06], [0.23, -0.03]], finishes.diffuser);
    kit.lathe([0.0; 3], &[[0.23, -0.03], [0.26, -0.03], [0.26, 0.0]], finishes.brass);
}

/// A metal shade with nothing that glows, for a lamp that goes out.
pub fn downlight(kit: &mut Kit, finishes: &Finishes) {
    kit.lathe(
        [0.0; 3],
        &[[0.0, -0.06], [0.13, -0.14], [0.14, -0.13], [0.06, -0.03], [0.06, 0.0]],
        finishes.brass,
    );
}

/// A panelled door hinged at the origin. When shut it fills its opening, so no light gets round it.
pub fn door(kit: &mut Kit, [width, height]: [f32; 2], finishes: &Finishes) {
    /// The leaf reaches this far into its frame, so that no light passes it when shut.
    const LAP_M: f32 = 0.01;
    let [back, front] = [-0.055, -0.005];
    let mut leaf = Carving::default();
    leaf.solid([-LAP_M, -LAP_M, back], [width + LAP_M, height + LAP_M, front], finishes.walnut);
    for ([bottom, top], z) in
        [[0.2, 0.85], [1.05, height - 0.15]].into_iter().flat_map(|y| [(y, back), (y, front - 0.012)])
    {
        leaf.hole([0.15, bottom, z], [width - 0.15, top, z + 0.012]);
    }
    leaf.add_to(kit);
    kit.rod([width - 0.08, 1.0, -0.1], [width - 0.08, 1.0, 0.05], 0.01, finishes.brass);
    for z in [-0.11, 0.04] {
        kit.block([width - 0.2, 0.988, z], [width - 0.065, 1.012, z + 0.02], finishes.brass);
    }
}
