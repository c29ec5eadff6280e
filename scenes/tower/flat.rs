//! One flat: a living room and a bedroom.
//!
//! Its own coordinates start at the corridor's wall, with X along the corridor and Z towards the windows.

use glam::{DAffine3, DVec3, Vec3, vec3};

use super::finishes::{Finishes, SCHEMES};
use super::{
    CEILING_M, CORRIDOR_HALF_WIDTH_M, FLAT_DEPTH_M, FLAT_WIDTH_M, FLATS_PER_SIDE, LAMP_COLOR, STOREY_M,
    furniture,
};

use super::super::kit::{Carving, Kit, Lining, Point, decor};
use conelight::noise::Random;
use conelight::{Light, Result, Track};

pub const DOOR_OPEN_DEG: f32 = 100.0;
pub const DOOR_X_M: [f32; 2] = [3.4, 4.4];
const DOOR_HEIGHT_M: f32 = 2.1;
pub const LIVING_X_M: [f32; 2] = [0.1, 4.7];
pub const BEDROOM_X_M: [f32; 2] = [4.85, 7.9];
pub const ROOM_Z_M: [f32; 2] = [0.2, 5.6];
const WINDOWS_X_M: [[f32; 2]; 2] = [[0.9, 4.0], [5.5, 7.3]];
pub const WINDOW_Y_M: [f32; 2] = [0.6, 2.5];
const DINING_LAMP_CD: f32 = 450.0;

pub struct Flat {
    world_from_flat: DAffine3,
    /// The colours of the living room and of the bedroom.
    schemes: [usize; 2],
    armchair_deg: f32,
    /// One flat on the shaded side has a lamp that casts shadows. The others have glowing fixtures only.
    has_lamp: bool,
    door_name: String,
    pub door_deg: Track,
    pub table_shift_m: f32,
}

impl Flat {
    /// The first [`FLATS_PER_SIDE`] numbers are on the sunny side.
    pub fn new(floor: u32, number: usize, random: &mut Random) -> Self {
        let floor_m = floor as f32 * STOREY_M;
        let side = if number < FLATS_PER_SIDE { 1.0 } else { -1.0 };
        let corner =
            vec3((number % FLATS_PER_SIDE) as f32 * FLAT_WIDTH_M, floor_m, side * CORRIDOR_HALF_WIDTH_M);
        let mirror = DAffine3::from_scale(DVec3::new(1.0, 1.0, side.into()));
        Self {
            world_from_flat: DAffine3::from_translation(corner.as_dvec3()) * mirror,
            schemes: [random.below(SCHEMES), random.below(SCHEMES)],
            armchair_deg: random.between(-140.0, -105.0),
            has_lamp: number == FLATS_PER_SIDE + 1,
            door_name: format!("door {floor}.{}", number + 1),
            door_deg: Track::constant([0.0, 0.0, 35.0, DOOR_OPEN_DEG][random.below(4)]),
            table_shift_m: 0.0,
        }
    }

    pub fn carve(&self, shell: &mut Carving, finishes: &Finishes) {
        let world = |point: Point| {
            self.world_from_flat.transform_point3(Vec3::from(point).as_dvec3()).as_vec3().into()
        };
        let mut room = |from, to, lining| {
            shell.room(world(from), world(to), lining);
        };
        let plain = Lining::new(finishes.boards, finishes.plaster, finishes.plaster);
        let [near, far] = ROOM_Z_M;
        for (side, [left, right]) in [LIVING_X_M, BEDROOM_X_M].into_iter().enumerate() {
            let feature = finishes.schemes[self.schemes[side]].wall;
            room([left, 0.0, near], [right, CEILING_M, far], plain.with_wall(0, side, feature));
        }
        room([DOOR_X_M[0], 0.0, 0.0], [DOOR_X_M[1], DOOR_HEIGHT_M, near], plain);
        room([LIVING_X_M[1], 0.0, 0.7], [BEDROOM_X_M[0], DOOR_HEIGHT_M, 1.6], plain);
        for [left, right] in WINDOWS_X_M {
            let reveal = Lining::new(finishes.enamel, finishes.plaster, finishes.plaster);
            room([left, WINDOW_Y_M[0], far], [right, WINDOW_Y_M[1], FLAT_DEPTH_M], reveal);
        }
    }

    pub fn furnish(&self, kit: &mut Kit, finishes: &Finishes) -> Result<()> {
        kit.within(self.world_from_flat, |kit| {
            kit.prop(("joinery", 0), [0.0; 3], 0.0, |kit| joinery(kit, finishes));
            let hinge = [DOOR_X_M[0], 0.0, ROOM_Z_M[0]];
            let size = [DOOR_X_M[1] - DOOR_X_M[0], DOOR_HEIGHT_M];
            let leaf = |kit: &mut Kit| furniture::door(kit, size, finishes);
            kit.at(hinge, 0.0, |kit| kit.door(&self.door_name, DOOR_OPEN_DEG, self.door_deg.clone(), leaf))?;
            self.furnish_living_room(kit, finishes);
            let scheme = self.schemes[1];
            kit.prop(("bedroom", scheme), [0.0; 3], 0.0, |kit| bedroom(kit, scheme, finishes));
            Ok(())
        })
    }

    fn furnish_living_room(&self, kit: &mut Kit, finishes: &Finishes) {
        let number = self.schemes[0];
        let (scheme, other) = (finishes.schemes[number], finishes.schemes[(number + 1) % SCHEMES]);
        let [left, right] = LIVING_X_M;
        kit.prop(("living room", number), [0.0; 3], 0.0, |kit| {
            kit.at([2.2, 0.0, 3.7], 90.0, |kit| {
                kit.sheet([-1.4, 0.0, -1.05], [1.4, 0.012, 1.05], 1.0, finishes.rug)
            });
            kit.at([left + 0.5, 0.0, 3.7], 90.0, |kit| furniture::sofa(kit, 3, scheme.cloth, finishes));
            kit.at([left, 1.75, 3.7], 90.0, |kit| {
                decor::painting(kit, [1.3, 0.9], scheme.canvas, finishes.enamel)
            });
            kit.at([right - 0.17, 0.0, 3.3], -90.0, |kit| furniture::bookcase(kit, number as u64, finishes));
            kit.at([0.45, 0.0, 2.25], 0.0, |kit| furniture::lamp(kit, 1.6, finishes));
            kit.at([0.62, 0.0, 5.15], 0.0, |kit| decor::plant(kit, 1.35, finishes.enamel, finishes.leaves));
            kit.at([1.7, 0.0, 1.1], 0.0, |kit| furniture::dining_set(kit, other.cloth, finishes));
            kit.at([1.7, CEILING_M, 1.1], 0.0, |kit| furniture::ceiling_light(kit, finishes));
        });
        let armchair = |kit: &mut Kit| furniture::sofa(kit, 1, other.cloth, finishes);
        kit.prop(("armchair", number), [3.6, 0.0, 4.75], self.armchair_deg, armchair);
        let table = |kit: &mut Kit| furniture::coffee_table(kit, scheme.wall, finishes);
        kit.prop(("coffee table", number), [1.95 + self.table_shift_m, 0.012, 3.6], 0.0, table);
        if self.has_lamp {
            let below_fixture = vec3(1.7, CEILING_M - 0.15, 1.1);
            kit.light(Light::spot(below_fixture, Vec3::NEG_Y, LAMP_COLOR * DINING_LAMP_CD, 35.0, 60.0));
        }
    }
}

fn bedroom(kit: &mut Kit, number: usize, finishes: &Finishes) {
    let (scheme, wall) = (finishes.schemes[number], BEDROOM_X_M[1]);
    kit.at([wall, 0.0, 3.6], -90.0, |kit| {
        furniture::bed(kit, scheme.cloth, finishes);
        kit.at([0.0, 1.8, 0.0], 0.0, |kit| decor::painting(kit, [1.1, 0.75], scheme.canvas, finishes.wood));
        for x in [-1.2, 1.2] {
            kit.at([x, 0.0, 0.25], 0.0, |kit| furniture::cabinet(kit, [0.45, 0.5, 0.4], 1, finishes));
            kit.at([x, 0.5, 0.25], 0.0, |kit| furniture::lamp(kit, 0.5, finishes));
        }
    });
    kit.at([6.95, 0.0, ROOM_Z_M[0] + 0.33], 0.0, |kit| furniture::cabinet(kit, [1.7, 2.1, 0.6], 3, finishes));
}

/// What every flat has: skirting, the door's casing, windows, curtains and window guards.
fn joinery(kit: &mut Kit, finishes: &Finishes) {
    const SKIRTING: [f32; 2] = [0.02, 0.12];
    let ([near, far], [bottom, top], [thick, high]) = (ROOM_Z_M, WINDOW_Y_M, SKIRTING);
    let mut skirting = Carving::default();
    for [left, right] in [LIVING_X_M, BEDROOM_X_M] {
        skirting.solid([left, 0.0, near], [right, high, far], finishes.enamel);
        skirting.hole([left + thick, 0.0, near + thick], [right - thick, high, far - thick]);
    }
    skirting.hole([LIVING_X_M[1] - thick, 0.0, 0.7], [BEDROOM_X_M[0] + thick, high, 1.6]);
    skirting.hole([DOOR_X_M[0], 0.0, near], [DOOR_X_M[1], high, near + thick]).add_to(kit);

    let mut casing = Carving::default();
    casing.solid(
        [DOOR_X_M[0] - 0.1, 0.0, -0.045],
        [DOOR_X_M[1] + 0.1, DOOR_HEIGHT_M + 0.1, 0.0],
        finishes.enamel,
    );
    casing.hole([DOOR_X_M[0], 0.0, -0.045], [DOOR_X_M[1], DOOR_HEIGHT_M, 0.0]).add_to(kit);

    for [left, right] in WINDOWS_X_M {
        let (width, outside) = (right - left, FLAT_DEPTH_M);
        let panes = [width.round() as u32, 2];
        kit.at([left, bottom, outside - 0.12], 0.0, |kit| {
            decor::window(kit, [width, top - bottom], panes, finishes.iron)
        });
        kit.block(
            [left - 0.12, bottom - 0.12, outside],
            [right + 0.12, bottom, outside + 0.14],
            finishes.stone,
        );
        kit.block([left - 0.12, top, outside], [right + 0.12, top + 0.24, outside + 0.04], finishes.stone);
        kit.rod(
            [left - 0.4, top + 0.15, far - 0.1],
            [right + 0.4, top + 0.15, far - 0.1],
            0.014,
            finishes.brass,
        );
        for x in [left - 0.36, right - 0.09] {
            kit.at([x, top + 0.15, far - 0.1], 0.0, |kit| {
                decor::drape(kit, [0.45, top + 0.1], 4, finishes.linen)
            });
        }
    }
}
