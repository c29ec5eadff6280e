//! The cloister: two tall wings, a low one, and an open arcade.

use glam::{Quat, Vec2Swizzles, Vec3, Vec3Swizzles, vec3};

use super::super::kit::{Carving, Finish, Kit, Lining, Point, decor, patterns, shapes};
use super::{BAY_M, Finishes, GROUND_M, HALF_M, WALK_END_M};
use conelight::{Light, Shape};

const WALL_M: f32 = decor::ARCADE_WALL_M;
const WING_M: f32 = WALK_END_M + WALL_M;
const SPRING_M: f32 = 3.0;
const ARCH_RADIUS_M: f32 = 1.3;
const CEILING_M: f32 = 4.6;
const LOW_M: f32 = 5.0;
const TALL_M: f32 = 8.2;
const SILL_M: f32 = 5.7;
const WINDOW_M: [f32; 2] = [1.0, 1.6];
/// Oil lamps, which are dim enough to leave the moon and the brightest stars in the picture.
const FLAME_COLOR: Vec3 = vec3(1.0, 0.62, 0.3);
const LANTERN_CD: f32 = 4.0;

/// One side of the court. In its own coordinates its face is at Z = 0, and looks along +Z.
struct Side {
    turn_deg: f32,
    bays: u32,
    /// From the middle of the court.
    distance_m: f32,
    height_m: f32,
    /// Whether a covered walk lies behind it.
    is_wing: bool,
}

const SIDES: [Side; 4] = [
    Side { turn_deg: 0.0, bays: 6, distance_m: HALF_M[1], height_m: TALL_M, is_wing: true },
    Side { turn_deg: -90.0, bays: 4, distance_m: HALF_M[0], height_m: TALL_M, is_wing: true },
    Side { turn_deg: 180.0, bays: 6, distance_m: HALF_M[1], height_m: LOW_M, is_wing: true },
    Side { turn_deg: 90.0, bays: 4, distance_m: HALF_M[0], height_m: LOW_M, is_wing: false },
];

impl Side {
    fn half_m(&self) -> f32 {
        self.bays as f32 * BAY_M / 2.0
    }

    /// The X of each bay's middle.
    fn bays(&self) -> impl Iterator<Item = f32> {
        (0..self.bays).map(|bay| (bay as f32 + 0.5) * BAY_M - self.half_m())
    }

    fn in_world(&self, point: Point) -> Vec3 {
        Quat::from_rotation_y(self.turn_deg.to_radians()) * (Vec3::from(point) - Vec3::Z * self.distance_m)
    }

    fn room(&self, walls: &mut Carving, from: Point, to: Point, lining: Lining) {
        walls.room(self.in_world(from).into(), self.in_world(to).into(), lining);
    }
}

pub fn build(kit: &mut Kit, finishes: &Finishes) {
    walls(kit, finishes);
    let brick = kit.textured("roof tiles", patterns::brick());
    let [x, z] = HALF_M;
    roof(kit, [-x - WALL_M, TALL_M, -z - WING_M], [x + WING_M, TALL_M, -z], brick, finishes.trim);
    roof(
        kit,
        [x, TALL_M + 0.01, -z - WING_M + 0.01],
        [x + WING_M - 0.01, TALL_M, z + WING_M],
        brick,
        finishes.trim,
    );
    roof(kit, [-x - WALL_M, LOW_M, z], [x + WING_M / 2.0, LOW_M, z + WING_M - 0.5], brick, finishes.trim);
    let panes = [kit.paint("dark pane", [0.02, 0.03, 0.04], 0.1), kit.glow("lit pane", FLAME_COLOR * 0.2)];
    let shutter = kit.tinted("shutter", finishes.plaster, [0.05, 0.2, 0.2]);
    let flame = kit.glow("lantern", FLAME_COLOR * 12.0);
    for side in &SIDES {
        kit.at(side.in_world([0.0; 3]).into(), side.turn_deg, |kit| {
            arcade(kit, side, finishes);
            for (bay, x) in side.bays().enumerate() {
                if side.height_m == TALL_M {
                    kit.at([x, SILL_M, 0.0], 0.0, |kit| {
                        window(kit, panes[usize::from(bay % 3 == 1)], shutter, finishes)
                    });
                }
                if side.is_wing && bay % 3 == 1 {
                    kit.at([x, CEILING_M, -WING_M / 2.0], 0.0, |kit| lantern(kit, flame, finishes.iron));
                }
            }
        });
    }
}

fn walls(kit: &mut Kit, &Finishes { stone, plaster, trim, .. }: &Finishes) {
    let paving = kit.tinted("paving", stone, [0.8, 0.78, 0.78]);
    let ochre = kit.tinted("ochre", plaster, [0.74, 0.5, 0.24]);
    let red = kit.tinted("red", plaster, [0.55, 0.14, 0.08]);
    let [x, z] = HALF_M;
    let (west, east, end) = (-x - WALL_M, x + WING_M, z + WING_M);
    let mut walls = Carving::default();
    walls.solid([west - 2.0, GROUND_M - 0.2, -end - 0.2], [east + 0.2, 0.0, end + 0.2], paving);
    walls.solid([west, 0.0, -end], [east, LOW_M, end], ochre).hole([-x, 0.0, -z], [x, LOW_M, z]);
    walls.solid([west, LOW_M, -end], [east, TALL_M, -z], ochre).solid(
        [x, LOW_M, -end],
        [east, TALL_M, end],
        ochre,
    );
    let (inside, opening) = (Lining::new(paving, red, trim), Lining::new(paving, trim, trim));
    walls.room([-x, 0.0, WALL_M - end], [east - WALL_M, CEILING_M, -z - WALL_M], inside);
    walls.room([-x, 0.0, z + WALL_M], [east - WALL_M, CEILING_M, end - WALL_M], inside);
    walls.room([x + WALL_M, 0.0, WALL_M - end], [east - WALL_M, CEILING_M, end - WALL_M], inside);
    for side in &SIDES {
        let half = side.half_m() - BAY_M / 2.0 + ARCH_RADIUS_M;
        side.room(&mut walls, [-half, 0.0, -WALL_M], [half, SPRING_M, 0.0], opening);
        for x in side.bays() {
            let top = SPRING_M + ARCH_RADIUS_M;
            side.room(
                &mut walls,
                [x - ARCH_RADIUS_M, SPRING_M, -WALL_M],
                [x + ARCH_RADIUS_M, top, 0.0],
                opening,
            );
            let [width, height] = WINDOW_M;
            if side.height_m == TALL_M {
                let recess = Lining::new(trim, trim, trim);
                side.room(
                    &mut walls,
                    [x - width / 2.0, SILL_M, -0.25],
                    [x + width / 2.0, SILL_M + height, 0.0],
                    recess,
                );
            }
        }
    }
    walls.add_to(kit);
}

fn arcade(kit: &mut Kit, side: &Side, &Finishes { trim, marble, wood, .. }: &Finishes) {
    for (bay, x) in side.bays().enumerate() {
        kit.prop(("arch", 0), [x, SPRING_M, -WALL_M / 2.0], 0.0, |kit| {
            decor::round_head(kit, ARCH_RADIUS_M, trim)
        });
        let pier = x - BAY_M / 2.0;
        if bay > 0 {
            kit.prop(("column", 0), [pier, 0.0, -WALL_M / 2.0], 0.0, |kit| decor::column(kit, marble));
        }
        for beam in [-1.0, 0.0, 1.0].into_iter().filter(|_| side.is_wing) {
            let x = x + beam * BAY_M / 3.0 + 0.5;
            kit.block([x - 0.08, CEILING_M - 0.2, WALL_M - WING_M], [x + 0.08, CEILING_M, -WALL_M], wood);
        }
    }
    let (half, back) = (side.half_m(), if side.is_wing { 0.0 } else { -WALL_M - 0.12 });
    // Corners would have two of these in one place.
    let lift = side.turn_deg.to_radians().sin().abs() * 0.004;
    kit.block([-half, LOW_M - 0.22 + lift, back], [half, LOW_M + 0.02 + lift, 0.12], trim);
}

/// A hipped roof over a rectangle, with eaves.
fn roof(kit: &mut Kit, min: Point, max: Point, tiles: Finish, soffit: Finish) {
    const EAVES_M: f32 = 0.45;
    const SLOPE: f32 = 0.5;
    let low = Vec3::from(min) - vec3(EAVES_M, 0.0, EAVES_M);
    let high = (Vec3::from(max) + EAVES_M).with_y(low.y + 0.14);
    kit.block(low.into(), high.into(), soffit);
    let (centre, half) = ((low + high).with_y(2.0 * high.y) / 2.0, (high - low).xz() / 2.0);
    let run = half.min_element();
    for (turn_deg, half) in [(0.0, half), (90.0, half.yx()), (180.0, half), (270.0, half.yx())] {
        // A hip stops just short of a point, where it would have no normal.
        let point = |u: f32, v: f32| {
            vec3((2.0 * u - 1.0) * (half.x - 0.995 * run * v), SLOPE * run * v, half.y - run * v)
        };
        let mut slope = shapes::surface([1, 1], [1.0; 2], point);
        slope.uvs = slope.positions.iter().map(|point| point.xz() * glam::vec2(1.0, 0.5)).collect();
        kit.at(centre.into(), turn_deg, |kit| kit.add(slope, tiles));
    }
}

/// The middle of its sill is at the origin.
fn window(kit: &mut Kit, pane: Finish, shutter: Finish, &Finishes { trim, wood, .. }: &Finishes) {
    let [width, height] = WINDOW_M;
    let half = width / 2.0;
    kit.add(Shape::quad(vec3(-half, 0.0, -0.2), Vec3::X * width, Vec3::Y * height), pane);
    kit.prop(("window", 0), [0.0; 3], 0.0, |kit| {
        kit.at([-half, 0.0, -0.16], 0.0, |kit| decor::window(kit, WINDOW_M, [2, 3], wood));
        kit.block([-half - 0.12, -0.1, -0.05], [half + 0.12, 0.01, 0.12], trim);
        for left in [-width - 0.02, half + 0.02] {
            kit.block([left, 0.03, 0.0], [left + half, height, 0.05], shutter);
        }
    });
}

/// It hangs from the origin.
fn lantern(kit: &mut Kit, flame: Finish, iron: Finish) {
    kit.rod([0.0; 3], [0.0, -1.0, 0.0], 0.01, iron);
    kit.lathe([0.0, -1.05, 0.0], &[[0.0, 0.0], [0.12, 0.0], [0.03, 0.1], [0.0, 0.1]], iron);
    kit.add(Shape::sphere(Vec3::NEG_Y * 1.12, 0.08), flame);
    kit.light(Light::point(Vec3::NEG_Y * 1.4, FLAME_COLOR * LANTERN_CD));
}
