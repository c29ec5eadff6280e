//! A vaulted gallery in late sun.
//!
//! The sun reaches only the floor, a red carpet and some banners. The vault, the arcade and the
//! window wall are lit by what bounces off those, and take their colours. The hall runs along X,
//! with windows to +Z, an aisle of paintings to -Z and a lamp-lit room at the -X end.

use std::f32::consts::PI;

use glam::{Vec3, vec3};

use super::kit::{Carving, Finish, Kit, Lining, decor, patterns, shapes};
use conelight::{Light, SceneBuilder, Shape, View};

const BAYS: usize = 5;
const BAY_M: f32 = 3.6;
const HALF_LENGTH_M: f32 = BAYS as f32 * BAY_M / 2.0;
/// Also the radius of the vault.
const HALF_WIDTH_M: f32 = 3.5;
const VAULT_SPRING_M: f32 = 4.9;
/// Where the arches of the windows, the arcade and the end wall start.
const ARCH_SPRING_M: f32 = 3.0;
const WALL_M: f32 = decor::ARCADE_WALL_M;
const AISLE_BACK_M: f32 = -6.6;
const AISLE_HEIGHT_M: f32 = 4.7;
const WINDOW_RADIUS_M: f32 = 1.2;
const WINDOW_SILL_M: f32 = 0.6;
const ARCADE_RADIUS_M: f32 = 1.5;
const PORTAL_RADIUS_M: f32 = 1.9;
const END_ROOM_BACK_M: f32 = -14.0;

/// An hour or two before sunset. At noon the lamps could not be seen beside it.
const SUN_LUX: Vec3 = vec3(16_000.0, 14_200.0, 11_600.0);
const SUN_DIRECTION: Vec3 = vec3(-0.5, -0.56, -0.72);
const SKY: Vec3 = vec3(330.0, 520.0, 900.0);
/// Halogen, about 3000 K to an eye that is used to daylight.
const LAMP_COLOR: Vec3 = vec3(1.0, 0.78, 0.52);
const PICTURE_LAMP_CD: f32 = 5200.0;
const END_ROOM_LAMP_CD: f32 = 3400.0;

struct Finishes {
    stone: Finish,
    plaster: Finish,
    trim: Finish,
    marble: Finish,
    cloth: Finish,
    wood: Finish,
    brass: Finish,
    iron: Finish,
}

pub fn generate() -> SceneBuilder {
    let kit = &mut Kit::new("gallery");
    let plaster = kit.textured("plaster", patterns::plaster());
    let finishes = &Finishes {
        stone: kit.textured("stone", patterns::ashlar()),
        plaster,
        trim: kit.tinted("trim", plaster, [0.82, 0.8, 0.76]),
        marble: kit.textured("marble", patterns::marble()),
        cloth: kit.textured("cloth", patterns::cloth()),
        wood: kit.textured("wood", patterns::wood()),
        brass: kit.metal("brass", [0.92, 0.68, 0.3], 0.25),
        iron: kit.paint("iron", [0.03, 0.035, 0.04], 0.45),
    };
    walls(kit, finishes);
    vault(kit, finishes);
    arches(kit, finishes);
    paintings(kit, finishes);
    furnishings(kit, finishes);
    sculptures(kit, finishes);
    garden(kit, finishes);
    kit.scene.sky(SKY).light(Light::directional(SUN_DIRECTION, SUN_LUX));
    cameras(&mut kit.scene);
    std::mem::take(&mut kit.scene)
}

fn cameras(scene: &mut SceneBuilder) {
    let hall = (vec3(8.2, 1.65, 0.2), vec3(-2.0, 2.6, 0.0));
    let aisle = (vec3(5.0, 1.6, -4.9), vec3(-3.0, 1.9, -4.6));
    let sculpture = (vec3(-5.4, 1.6, 0.7), vec3(-11.5, 2.4, 0.0));
    let windows = (vec3(-4.4, 1.6, -3.2), vec3(1.0, 2.3, 3.5));
    for (name, (position, target)) in
        [("hall", hall), ("aisle", aisle), ("sculpture", sculpture), ("windows", windows)]
    {
        scene.camera(name, View::looking_at(position, target, 60.0));
    }
    let keys = [
        (0.0, hall),
        (4.0, (vec3(0.0, 1.65, 0.6), vec3(-8.0, 2.2, -1.5))),
        (8.0, sculpture),
        (11.0, (vec3(-7.2, 1.6, -4.9), vec3(-5.0, 2.0, -6.6))),
        (14.0, (vec3(-2.0, 1.6, -4.9), vec3(3.0, 2.2, 1.0))),
        (19.0, (vec3(7.0, 1.6, -4.9), vec3(4.5, 2.6, 3.5))),
        (23.0, hall),
    ];
    scene.path("tour", 60.0, &keys);
}

/// The X of each bay's middle.
fn bays() -> impl Iterator<Item = f32> {
    (0..BAYS).map(|bay| (bay as f32 + 0.5) * BAY_M - HALF_LENGTH_M)
}

/// The X between each two bays.
fn piers() -> impl Iterator<Item = f32> {
    bays().skip(1).map(|x| x - BAY_M / 2.0)
}

fn walls(kit: &mut Kit, finishes: &Finishes) {
    let &Finishes { stone, plaster, trim, .. } = finishes;
    let floor = kit.textured("floor", patterns::chequers());
    let teal = kit.tinted("teal", plaster, [0.04, 0.3, 0.36]);
    let ochre = kit.tinted("ochre", plaster, [0.75, 0.36, 0.08]);
    let (x, z, top) = (HALF_LENGTH_M, HALF_WIDTH_M, VAULT_SPRING_M + HALF_WIDTH_M);
    let (hall, opening) = (Lining::new(floor, stone, trim), Lining::new(floor, trim, trim));

    let mut building = Carving::default();
    building.solid(
        [END_ROOM_BACK_M - WALL_M, -0.5, AISLE_BACK_M - WALL_M],
        [x + WALL_M, top + WALL_M, z + WALL_M],
        stone,
    );
    building.room([-x, 0.0, -z], [x, top + 0.1, z], hall);
    building.room(
        [-x, 0.0, AISLE_BACK_M],
        [x, AISLE_HEIGHT_M, -z - WALL_M],
        Lining::new(floor, teal, trim).with_wall(2, 1, trim),
    );
    building.room([END_ROOM_BACK_M, 0.0, -z], [-x - WALL_M, 6.0, z], Lining::new(floor, ochre, trim));
    building.room(
        [-x - WALL_M, 0.0, -PORTAL_RADIUS_M],
        [-x, ARCH_SPRING_M + PORTAL_RADIUS_M, PORTAL_RADIUS_M],
        opening,
    );
    let colonnade = x - BAY_M / 2.0 + ARCADE_RADIUS_M;
    building.room([-colonnade, 0.0, -z - WALL_M], [colonnade, ARCH_SPRING_M, -z], opening);
    for bay in bays() {
        let (arcade, window) = (ARCADE_RADIUS_M, WINDOW_RADIUS_M);
        building.room(
            [bay - arcade, ARCH_SPRING_M, -z - WALL_M],
            [bay + arcade, ARCH_SPRING_M + arcade, -z],
            opening,
        );
        building.hole([bay - window, WINDOW_SILL_M, z], [bay + window, ARCH_SPRING_M + window, z + WALL_M]);
    }
    for pier in piers() {
        building.solid([pier - 0.25, 0.0, z - 0.15], [pier + 0.25, VAULT_SPRING_M - 0.2, z], trim);
    }
    building.add_to(kit);
    kit.block([-x, 0.0, AISLE_BACK_M], [x, 0.8, AISLE_BACK_M + 0.04], trim);
    kit.block([-x, 0.8, AISLE_BACK_M], [x, 0.87, AISLE_BACK_M + 0.08], trim);
}

/// A barrel vault on a cornice, coffered by ribs in both directions.
fn vault(kit: &mut Kit, &Finishes { trim, .. }: &Finishes) {
    const PURLINS: u32 = 9;
    let (length, radius) = (HALF_LENGTH_M, HALF_WIDTH_M);
    for side in [0.0, 180.0] {
        kit.at([0.0, VAULT_SPRING_M, 0.0], side, |kit| {
            kit.block([-length, -0.2, radius - 0.2], [length, -0.08, radius], trim);
            kit.block([-length, -0.08, radius - 0.32], [length, 0.02, radius], trim);
        });
    }
    kit.at([0.0, VAULT_SPRING_M, 0.0], 90.0, |kit| {
        kit.add(shapes::arch(&[[radius - 0.02, length + 0.1], [radius - 0.02, -length - 0.1]]), trim);
        for rib in 0..=3 * BAYS {
            let (z, size) = (rib as f32 * BAY_M / 3.0 - length, if rib % 3 == 0 { 0.25 } else { 0.09 });
            let inner = radius - 0.08 - size * 0.8;
            let profile = [[radius, z + size], [inner, z + size], [inner, z - size], [radius, z - size]];
            kit.add(shapes::arch(&profile), trim);
        }
        for purlin in 1..PURLINS {
            let turn = glam::DAffine3::from_rotation_z(f64::from(purlin as f32 / PURLINS as f32 * PI));
            kit.within(turn, |kit| {
                kit.block([radius - 0.13, -0.09, -length - 0.1], [radius, 0.09, length + 0.1], trim)
            });
        }
    });
}

fn arches(kit: &mut Kit, &Finishes { trim, marble, iron, .. }: &Finishes) {
    let wall = HALF_WIDTH_M + WALL_M / 2.0;
    kit.at([-HALF_LENGTH_M - WALL_M / 2.0, ARCH_SPRING_M, 0.0], 90.0, |kit| {
        decor::round_head(kit, PORTAL_RADIUS_M, trim)
    });
    for x in bays() {
        kit.at([x, ARCH_SPRING_M, -wall], 0.0, |kit| decor::round_head(kit, ARCADE_RADIUS_M, trim));
        kit.at([x, ARCH_SPRING_M, wall], 0.0, |kit| decor::round_head(kit, WINDOW_RADIUS_M, trim));
        kit.prop(("window", 0), [x, ARCH_SPRING_M, wall + 0.1], 0.0, |kit| {
            let (radius, height) = (WINDOW_RADIUS_M, ARCH_SPRING_M - WINDOW_SILL_M);
            kit.at([-radius, -height, 0.0], 0.0, |kit| {
                decor::window(kit, [2.0 * radius, height], [3, 3], iron)
            });
            kit.add(
                shapes::arch(&[[0.42, 0.02], [0.37, 0.02], [0.37, -0.02], [0.42, -0.02], [0.42, 0.02]]),
                iron,
            );
            for spoke in 1..4 {
                let out = glam::Vec2::from_angle(spoke as f32 * PI / 4.0).extend(0.0);
                kit.rod((out * 0.4).into(), (out * radius).into(), 0.019, iron);
            }
        });
    }
    for x in piers() {
        kit.prop(("column", 0), [x, 0.0, -wall], 0.0, |kit| decor::column(kit, marble));
    }
}

fn paintings(kit: &mut Kit, &Finishes { brass, iron, .. }: &Finishes) {
    const LAMP_OUT_M: f32 = 1.9;
    for (number, x) in bays().enumerate() {
        let canvas = kit.textured("canvas", patterns::landscape(number));
        kit.at([x, 2.15, AISLE_BACK_M], 0.0, |kit| decor::painting(kit, [2.0, 1.5], canvas, brass));
        kit.at([x, AISLE_HEIGHT_M, AISLE_BACK_M + LAMP_OUT_M], 0.0, |kit| {
            kit.rod([0.0; 3], [0.0, -0.2, 0.0], 0.012, iron);
            kit.lathe([0.0, -0.32, 0.0], &[[0.0, 0.0], [0.07, 0.0], [0.07, 0.1], [0.0, 0.15]], iron);
            let (position, direction) = (vec3(0.0, -0.36, -0.06), vec3(0.0, -2.1, -LAMP_OUT_M));
            kit.light(Light::spot(position, direction, LAMP_COLOR * PICTURE_LAMP_CD, 16.0, 34.0));
        });
    }
}

fn furnishings(kit: &mut Kit, &Finishes { cloth, wood, brass, .. }: &Finishes) {
    const BANNER_COLORS: [[f32; 3]; 4] =
        [[0.8, 0.5, 0.03], [0.03, 0.55, 0.16], [0.8, 0.5, 0.03], [0.03, 0.2, 0.8]];
    let carpet = kit.textured("carpet", patterns::carpet(vec3(0.62, 0.035, 0.025), vec3(0.75, 0.5, 0.14)));
    kit.sheet([-8.4, 0.0, -1.2], [8.4, 0.015, 1.2], 7.0, carpet);
    for (x, color) in piers().zip(BANNER_COLORS) {
        let banner = kit.tinted("banner", cloth, color);
        kit.at([x, 4.3, HALF_WIDTH_M - 0.15], 90.0, |kit| {
            kit.rod([-0.05, 0.0, 0.0], [1.3, 0.0, 0.0], 0.025, brass);
            kit.add(Shape::sphere(vec3(1.32, 0.0, 0.0), 0.05), brass);
            kit.at([0.1, 0.0, 0.0], 0.0, |kit| decor::drape(kit, [1.1, 2.9], 3, banner));
        });
    }
    let leather = kit.paint("leather", [0.2, 0.07, 0.03], 0.4);
    for x in [-3.6, 3.6] {
        kit.prop(("bench", 0), [x, 0.0, -2.5], 0.0, |kit| {
            kit.rounded([-0.95, 0.36, -0.28], [0.95, 0.48, 0.28], 0.05, leather);
            kit.block([-0.92, 0.3, -0.25], [0.92, 0.37, 0.25], wood);
            for leg in [-0.8, 0.72] {
                kit.block([leg, 0.0, -0.22], [leg + 0.08, 0.3, 0.22], wood);
            }
        });
    }
    let (pot, leaves) =
        (kit.paint("terracotta", [0.5, 0.17, 0.07], 0.7), kit.paint("leaves", [0.07, 0.26, 0.04], 0.45));
    for position in [[-8.2, 0.0, -2.7], [-8.2, 0.0, 2.7], [1.8, 0.0, -2.85], [-8.1, 0.0, -5.8]] {
        kit.prop(("plant", 0), position, position[2] * 50.0, |kit| decor::plant(kit, 1.9, pot, leaves));
    }
}

fn sculptures(kit: &mut Kit, &Finishes { marble, trim, brass, iron, .. }: &Finishes) {
    let chrome = kit.metal("chrome", [0.9, 0.9, 0.92], 0.06);
    let glazes =
        [kit.paint("blue glaze", [0.02, 0.07, 0.5], 0.12), kit.metal("copper", [0.95, 0.55, 0.4], 0.3)];
    kit.at([3.5, 0.0, 2.0], 0.0, |kit| {
        decor::plinth(kit, 0.3, 0.7, marble);
        kit.add(Shape::sphere(vec3(0.0, 1.06, 0.0), 0.37), chrome);
    });
    for (position, glaze) in [[-0.6, 0.0, 2.0], [-0.9, 0.0, -2.2]].into_iter().zip(glazes) {
        kit.at(position, 0.0, |kit| {
            decor::plinth(kit, 0.28, 0.9, marble);
            decor::vase(kit, [0.0, 0.9, 0.0], 0.85, glaze);
        });
    }
    // A white figure just outside the sun shows the carpet's red from below, and the sky's blue from the side.
    kit.at([3.3, 0.0, -1.65], 65.0, |kit| {
        decor::plinth(kit, 0.3, 0.8, marble);
        kit.at([0.0, 1.36, 0.0], 0.0, |kit| kit.add(shapes::knot(0.5), trim));
    });
    let glow = kit.glow("lantern", LAMP_COLOR * 900.0);
    kit.at([-12.0, 0.0, 0.0], 90.0, |kit| {
        decor::plinth(kit, 0.7, 0.8, marble);
        kit.at([0.0, 2.1, 0.0], 0.0, |kit| kit.add(shapes::knot(1.12), brass));
        kit.rod([0.0, 6.0, 1.0], [0.0, 4.7, 1.0], 0.015, iron);
        kit.lathe([0.0, 4.45, 1.0], &[[0.0, 0.1], [0.42, 0.0]], glow);
        kit.lathe([0.0, 4.45, 1.0], &[[0.42, 0.0], [0.36, 0.14], [0.2, 0.25], [0.0, 0.29]], brass);
        kit.light(Light::spot(vec3(0.0, 4.35, 1.0), Vec3::NEG_Y, LAMP_COLOR * END_ROOM_LAMP_CD, 55.0, 85.0));
    });
}

/// A lawn, a hedge and trees, far enough out to leave the windows in the sun.
fn garden(kit: &mut Kit, &Finishes { wood, .. }: &Finishes) {
    let green = kit.textured("greenery", patterns::greenery());
    kit.block([-20.0, -0.6, -9.0], [19.0, -0.2, 17.0], green);
    kit.rounded([-19.5, -0.5, 9.0], [18.5, 1.7, 10.2], 0.3, green);
    for x in [-16.5, -10.5, -4.0, 4.5, 15.0] {
        kit.prop(("tree", 0), [x, -0.2, 14.0], x * 30.0, |kit| decor::tree(kit, wood, green));
    }
}
