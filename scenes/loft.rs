//! A loft that is dressed with things below a voxel: blinds, a railing, seams between kit panels, and lamps in fixtures.
//!
//! One window has stained glass and curtains. The room runs along X, with windows to +Z and a mezzanine at the -X end.

use glam::{DAffine3, DQuat, DVec3, Vec3, vec3};

use super::kit::{Carving, Finish, Kit, Point, decor, patterns};
use conelight::{Light, Material, SceneBuilder, Shape, View};

const HALF_LENGTH_M: f32 = 4.0;
const HALF_WIDTH_M: f32 = 2.5;
const HEIGHT_M: f32 = 4.6;
const WALL_M: f32 = 0.12;
const PANEL_M: f32 = 1.0;
const SEAM_M: f32 = 0.002;
const WINDOW_SIZE_M: [f32; 2] = [1.6, 2.4];
const PANES: [u32; 2] = [3, 4];
const SILL_M: f32 = 0.9;
const DECK_EDGE_M: f32 = -1.4;
const DECK_M: f32 = 2.4;
const DECK_THICKNESS_M: f32 = 0.16;
const SLAT_PITCH_M: f32 = 0.06;
const BAR_PITCH_M: f32 = 0.11;

/// Late in the day, when lamps begin to count.
const SUN_LUX: Vec3 = vec3(9000.0, 7400.0, 5400.0);
const SUN_DIRECTION: Vec3 = vec3(-0.25, -0.48, -0.84);
const SKY: Vec3 = vec3(260.0, 380.0, 620.0);
const LAMP_COLOR: Vec3 = vec3(1.0, 0.76, 0.5);

pub fn generate() -> SceneBuilder {
    let kit = &mut Kit::new("loft");
    let (white, iron) = (kit.paint("white", [0.78, 0.77, 0.74], 0.9), kit.paint("iron", [0.05; 3], 0.6));
    let wood = kit.textured("wood", patterns::wood());
    shell(kit, white, iron);
    mezzanine(kit, white, wood, iron);
    lamps(kit, white, iron);
    furniture(kit, wood);

    let mut scene = std::mem::take(&mut kit.scene);
    scene.sky(SKY).light(Light::directional(SUN_DIRECTION, SUN_LUX));
    let room = (vec3(3.6, 1.6, 0.6), vec3(-2.0, 1.8, -0.6));
    let windows = (vec3(3.5, 1.5, -1.9), vec3(-0.6, 1.75, 0.9));
    let lamps = (vec3(0.3, 1.4, 1.2), vec3(-3.5, 1.3, -1.0));
    for (name, (position, target)) in [("room", room), ("windows", windows), ("lamps", lamps)] {
        scene.camera(name, View::looking_at(position, target, 62.0));
    }
    scene.path("tour", 62.0, &[(0.0, room), (4.0, lamps), (9.0, windows)]);
    scene
}

fn shell(kit: &mut Kit, white: Finish, iron: Finish) {
    let (x, z, [width, height]) = (HALF_LENGTH_M, HALF_WIDTH_M, WINDOW_SIZE_M);
    let (boards, brick) =
        (kit.textured("boards", patterns::boards()), kit.textured("brick", patterns::brick()));
    let mut shell = Carving::default();
    shell.solid([-x - WALL_M, 0.0, -z - WALL_M], [x + WALL_M, HEIGHT_M + WALL_M, z + WALL_M], white);
    shell.solid([-x - WALL_M, 0.0, -z], [-x, HEIGHT_M, z], brick);
    shell.solid([-x - WALL_M, -WALL_M, -z - WALL_M], [x + WALL_M, 0.0, z + WALL_M], boards);
    shell.hole([-x, 0.0, -z - WALL_M], [x, HEIGHT_M, z]);
    for (left, slats_deg) in [(-0.7, None), (1.7, Some(35.0))] {
        shell.hole([left, SILL_M, z], [left + width, SILL_M + height, z + WALL_M]);
        kit.at([left, SILL_M, z + 0.09], 0.0, |kit| decor::window(kit, WINDOW_SIZE_M, PANES, iron));
        match slats_deg {
            Some(tilt_deg) => kit.at([left, SILL_M, z - 0.04], 0.0, |kit| blinds(kit, tilt_deg, white)),
            None => kit.at([left, SILL_M, z], 0.0, |kit| stained_glass_and_curtains(kit, iron)),
        }
    }
    shell.add_to(kit);

    // The back wall is a kit, and the sky shows through its seams.
    let sage = kit.paint("panel", [0.55, 0.62, 0.55], 0.9);
    for index in 0..(2.0 * x / PANEL_M) as u32 {
        let left = index as f32 * PANEL_M - x;
        kit.block([left, 0.0, -z - WALL_M / 2.0], [left + PANEL_M - SEAM_M, HEIGHT_M, -z], sage);
    }
    let lawn = kit.paint("lawn", [0.14, 0.2, 0.08], 1.0);
    kit.block([-9.0, -0.3, -8.0], [9.0, -WALL_M, 9.0], lawn);
}

/// For a window whose lower left corner is at the origin.
fn stained_glass_and_curtains(kit: &mut Kit, iron: Finish) {
    let ([width, height], [columns, rows]) = (WINDOW_SIZE_M, PANES);
    let tints = [vec3(0.95, 0.55, 0.1), vec3(0.12, 0.35, 0.9), vec3(0.85, 0.1, 0.12), vec3(0.2, 0.75, 0.3)];
    let glasses = tints.map(|tint| kit.plain("stained glass", Material::glass(tint)));
    // The frame's bars hide where they meet.
    let pane = vec3((width - 0.05) / columns as f32, (height - 0.05) / rows as f32, 0.0);
    for (column, row) in (0..columns).flat_map(|column| (1..rows).map(move |row| (column, row))) {
        let corner = vec3(column as f32, row as f32, 0.0) * pane + vec3(0.025, 0.025, 0.09);
        kit.add(
            Shape::quad(corner, Vec3::Y * pane, Vec3::X * pane),
            glasses[((column + 2 * row) % 4) as usize],
        );
    }
    let linen =
        kit.plain("curtain", Material::new(vec3(0.85, 0.8, 0.7)).translucent(0.5, vec3(0.9, 0.78, 0.58)));
    for left in [-0.3, width - 0.3] {
        kit.at([left + 0.6, height + 0.2, -0.14], 180.0, |kit| {
            decor::drape(kit, [0.6, height + 0.2 + SILL_M - 0.05], 4, linen)
        });
    }
    kit.rod([-0.4, height + 0.21, -0.14], [width + 0.4, height + 0.21, -0.14], 0.015, iron);
}

/// Slats that cover a window whose lower left corner is at the origin. Their inner edges are the lower ones.
fn blinds(kit: &mut Kit, tilt_deg: f64, finish: Finish) {
    let ([width, height], half_m) = (WINDOW_SIZE_M, 0.55 * SLAT_PITCH_M);
    for index in 0..=(height / SLAT_PITCH_M) as u32 {
        let place = DVec3::Y * f64::from(index as f32 * SLAT_PITCH_M);
        kit.within(
            DAffine3::from_rotation_translation(DQuat::from_rotation_x(-tilt_deg.to_radians()), place),
            |kit| {
                kit.block([-0.04, -0.001, -half_m], [width + 0.04, 0.001, half_m], finish);
            },
        );
    }
}

fn mezzanine(kit: &mut Kit, white: Finish, wood: Finish, iron: Finish) {
    let (z, top, rail) = (HALF_WIDTH_M, DECK_M + DECK_THICKNESS_M, DECK_M + DECK_THICKNESS_M + 0.95);
    kit.block([-HALF_LENGTH_M, DECK_M, -z], [DECK_EDGE_M, top, z], white);
    kit.block([DECK_EDGE_M - 0.08, rail, -z], [DECK_EDGE_M, rail + 0.04, z], wood);
    for index in 1..(2.0 * z / BAR_PITCH_M) as u32 {
        let at = index as f32 * BAR_PITCH_M - z;
        kit.block([DECK_EDGE_M - 0.055, top, at], [DECK_EDGE_M - 0.025, rail, at + 0.03], iron);
    }
}

fn lamps(kit: &mut Kit, white: Finish, iron: Finish) {
    let bulb =
        |kit: &mut Kit, at: Point, candela: f32| kit.light(Light::point(at.into(), LAMP_COLOR * candela));
    for z in [-1.3, 0.0, 1.3] {
        kit.lathe([-3.3, DECK_M - 0.15, z], &[[0.05, 0.0], [0.05, 0.15]], white);
        bulb(kit, [-3.3, DECK_M - 0.06, z], 110.0);
    }
    let (linen, base) = (kit.paint("shade", [0.85, 0.6, 0.35], 1.0), [0.4, 0.0, -2.05]);
    kit.lathe(base, &[[0.15, 0.0], [0.15, 0.02], [0.012, 0.03], [0.012, 1.35], [0.0, 1.35]], iron);
    kit.lathe([base[0], 1.35, base[2]], &[[0.2, 0.0], [0.14, 0.3]], linen);
    bulb(kit, [base[0], 1.52, base[2]], 90.0);

    // A cove washes the wall above the mezzanine.
    let wall = -HALF_LENGTH_M;
    kit.block([wall, 3.7, -1.8], [wall + 0.16, 3.72, 1.8], white);
    kit.block([wall + 0.14, 3.72, -1.8], [wall + 0.16, 3.84, 1.8], white);
    for z in [-1.2, 0.0, 1.2] {
        bulb(kit, [wall + 0.08, 3.77, z], 45.0);
    }
}

fn furniture(kit: &mut Kit, wood: Finish) {
    let cloth = kit.textured("cloth", patterns::cloth());
    let (sofa, leaves) =
        (kit.tinted("sofa", cloth, [0.55, 0.16, 0.08]), kit.paint("leaves", [0.08, 0.25, 0.06], 0.6));
    kit.at([-3.5, 0.0, 0.0], 90.0, |kit| {
        kit.rounded([-1.0, 0.06, -0.42], [1.0, 0.44, 0.45], 0.05, sofa);
        kit.rounded([-1.0, 0.3, -0.45], [1.0, 0.88, -0.22], 0.06, sofa);
        for x in [-1.18, 1.0] {
            kit.rounded([x, 0.0, -0.45], [x + 0.18, 0.62, 0.45], 0.05, sofa);
        }
    });
    // A bench of slats.
    for index in 0..6 {
        let z = index as f32 * 0.07 - 2.35;
        kit.block([1.1, 0.42, z], [2.9, 0.45, z + 0.045], wood);
    }
    for x in [1.25, 2.7] {
        kit.block([x, 0.0, -2.35], [x + 0.05, 0.42, -1.955], wood);
    }
    let pot = kit.paint("pot", [0.7, 0.68, 0.62], 0.5);
    kit.at([-1.1, 0.0, 1.9], 0.0, |kit| decor::plant(kit, 1.3, pot, leaves));
}
