//! An apartment block of any height, furnished from a seed.
//!
//! On each floor a corridor runs along X between three flats on the sunny side (+Z) and their mirror
//! images, to a stairwell at the +X end. A flat depends only on the seed and its own place, and the
//! cameras stay on the lower floors, so a taller tower shows the same views.

mod finishes;
mod flat;
mod furniture;
mod load;
mod structure;
mod wear;

use glam::{Vec3, vec3};

use super::kit::{Carving, Kit};
use conelight::noise::Random;
use conelight::{Error, Light, Result, SceneBuilder, Track, View};
use finishes::Finishes;
use flat::Flat;

const STOREY_M: f32 = 3.2;
const CEILING_M: f32 = 2.8;
const FLATS_PER_SIDE: usize = 3;
const FLAT_WIDTH_M: f32 = 8.0;
/// From the corridor to the outside of the building.
const FLAT_DEPTH_M: f32 = 6.0;
const CORRIDOR_HALF_WIDTH_M: f32 = 1.1;
const LENGTH_M: f32 = FLATS_PER_SIDE as f32 * FLAT_WIDTH_M;
/// With six lamps a floor, this keeps within the limit on lights.
const MAX_FLOORS: u32 = 99;

/// Evening, low enough to reach deep into the rooms and weak enough for lamps to show.
const SUN_LUX: Vec3 = vec3(9000.0, 7400.0, 5400.0);
const SUN_DIRECTION: Vec3 = vec3(-0.52, -0.42, -0.74);
const SKY: Vec3 = vec3(380.0, 560.0, 900.0);
const LAMP_COLOR: Vec3 = vec3(1.0, 0.8, 0.56);

/// The doors that swing by themselves: the flat, whether it starts open, and when it starts to move.
/// The first shuts behind the tour, and opens in time to let it out.
const SWINGS: [(usize, bool, [f32; 2]); 3] =
    [(TOURED_FLAT, true, [8.5, 11.3]), (4, false, [1.5, 14.5]), (2, false, [15.5, 21.5])];
const TOURED_FLAT: usize = 1;
const SWING_S: f32 = 1.5;
const SWING_PERIOD_S: f32 = 24.0;

const OPTIONS: [&str; 6] = ["floors", "seed", "shift", "lamps", "crates", "moving"];

/// What to generate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tower {
    pub floors: u32,
    pub seed: u64,
    /// Moves one coffee table along X and changes nothing else, to show what a small edit costs.
    pub shift_m: f32,
    /// So many point lamps in place of the usual ones.
    pub lamps: Option<u32>,
    pub crates: u32,
    pub crates_move: bool,
}

impl Default for Tower {
    fn default() -> Self {
        Self { floors: 6, seed: 1, shift_m: 0.0, lamps: None, crates: 0, crates_move: false }
    }
}

impl Tower {
    /// Reads options such as `floors=60,seed=3`.
    pub fn parse(options: &str) -> Result<Self> {
        let mut tower = Self::default();
        for option in super::options::split(options) {
            match option.key {
                "floors" => tower.floors = option.number(1..=MAX_FLOORS)?,
                "lamps" => tower.lamps = Some(option.number(0..=load::MAX_LAMPS)?),
                "crates" => tower.crates = option.number(0..=load::MAX_CRATES)?,
                "moving" => tower.crates_move = option.number(0..=1)? == 1,
                "seed" => tower.seed = option.described("a whole number from 0 up", 0..=u64::MAX)?,
                "shift" => tower.shift_m = option.described("from 0 to 1 metre", 0.0..=1.0)?,
                key => return Err(Error::unknown("option", key, OPTIONS)),
            }
        }
        Ok(tower)
    }

    pub fn generate(&self) -> Result<SceneBuilder> {
        let mut kit = Kit::new("tower");
        let finishes = Finishes::new(&mut kit);
        let shown_floor = (self.floors - 1).min(1);
        let mut shell = Carving::default();
        structure::carve(&mut shell, self.floors, &finishes);
        for floor in 0..self.floors {
            let y = floor as f32 * STOREY_M;
            kit.at([0.0, y, 0.0], 0.0, |kit| {
                structure::fit_corridor(kit, floor == shown_floor, &finishes);
                structure::fit_stairwell(kit, floor + 1 < self.floors, &finishes);
            });
            for number in 0..2 * FLATS_PER_SIDE {
                let mut flat =
                    Flat::new(floor, number, &mut Random::new(&[self.seed, floor.into(), number as u64]));
                if (floor, number) == (shown_floor, TOURED_FLAT) {
                    flat.table_shift_m = self.shift_m;
                }
                if let Some(&(_, starts_open, starts_s)) =
                    SWINGS.iter().find(|swing| (floor, number) == (shown_floor, swing.0))
                {
                    flat.door_deg = swing(starts_open, starts_s);
                }
                flat.carve(&mut shell, &finishes);
                flat.furnish(&mut kit, &finishes)?;
            }
        }
        shell.add_to(&mut kit);
        structure::lay_out_grounds(&mut kit, &finishes);
        kit.at([0.0, shown_floor as f32 * STOREY_M, 0.0], 0.0, wear::add)?;
        if let Some(count) = self.lamps {
            load::spread_lamps(&mut kit.scene, count, self.floors);
        }
        load::add_crates(&mut kit.scene, self.crates, shown_floor as f32 * STOREY_M, self.crates_move)?;
        kit.scene.sky(SKY).light(Light::directional(SUN_DIRECTION, SUN_LUX));
        cameras(&mut kit.scene, shown_floor as f32 * STOREY_M);
        Ok(kit.scene)
    }
}

/// There and back.
fn swing(starts_open: bool, [there_s, back_s]: [f32; 2]) -> Track {
    let [first, second] = [starts_open, !starts_open].map(|is_open| f32::from(is_open) * flat::DOOR_OPEN_DEG);
    let keys = [(there_s, first), (there_s + SWING_S, second), (back_s, second), (back_s + SWING_S, first)];
    Track::eased(&keys, SWING_PERIOD_S)
}

fn cameras(scene: &mut SceneBuilder, floor_m: f32) {
    let view = |position: [f32; 3], target: [f32; 3]| {
        (Vec3::from(position) + Vec3::Y * floor_m, Vec3::from(target) + Vec3::Y * floor_m)
    };
    let living = view([12.1, 1.45, 2.75], [8.6, 1.1, 5.4]);
    let corridor = view([4.9, 1.6, 0.25], [16.0, 1.2, -0.3]);
    let bedroom = view([13.2, 1.5, 2.3], [15.4, 1.0, 5.4]);
    let stairs = view([29.2, 2.55, 0.9], [24.0, 1.6, -0.3]);
    let street = (vec3(34.0, 2.0, 26.0), vec3(15.0, 10.0, 0.0));
    let stills = [
        ("living", living),
        ("corridor", corridor),
        ("bedroom", bedroom),
        ("stairs", stairs),
        ("street", street),
    ];
    for (name, (position, target)) in stills {
        scene.camera(name, View::looking_at(position, target, 60.0));
    }
    let keys = [
        (0.0, corridor),
        (4.0, view([11.0, 1.6, -0.1], [14.0, 1.4, 1.5])),
        (6.5, view([11.95, 1.6, 0.4], [11.5, 1.3, 5.0])),
        (8.5, living),
        (11.0, view([10.8, 1.6, 5.0], [9.0, 1.2, 1.5])),
        (13.0, view([11.95, 1.6, 2.9], [12.0, 1.4, 0.0])),
        (15.0, view([11.95, 1.6, 0.1], [20.0, 1.4, -0.5])),
        (21.0, view([24.2, 1.6, -0.4], [28.5, 1.3, 1.2])),
    ];
    scene.path("tour", 60.0, &keys);
}
