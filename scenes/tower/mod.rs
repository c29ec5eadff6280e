//! An apartment block of any height, furnished from a seed.
//!
//! On each floor a corridor runs along X between three flats on the sunny side (+Z) and their mirror
//! images, to a stairwell at the +X end. A flat depends only on the seed and its own place, and the
//! cameras stay on the lower floors, so a taller tower shows the same views.

mod finishes;
mod flat;
mod furniture;
mod structure;

use glam::{Vec3, vec3};

use super::kit::noise::Random;
use super::kit::{Carving, Kit};
use crate::error::unknown;
use crate::scene::{Light, SceneBuilder, View};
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
/// With six lamps a floor, one more would pass the limit on lights.
const MAX_FLOORS: u32 = 99;

/// Evening, low enough to reach deep into the rooms and weak enough for lamps to show.
const SUN_LUX: Vec3 = vec3(9000.0, 7400.0, 5400.0);
const SUN_DIRECTION: Vec3 = vec3(-0.52, -0.42, -0.74);
const SKY: Vec3 = vec3(380.0, 560.0, 900.0);
const LAMP_COLOR: Vec3 = vec3(1.0, 0.8, 0.56);

/// What to generate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tower {
    pub floors: u32,
    pub seed: u64,
    /// Moves one coffee table along X and changes nothing else, to show what a small edit costs.
    pub shift_m: f32,
}

impl Default for Tower {
    fn default() -> Self {
        Self { floors: 6, seed: 1, shift_m: 0.0 }
    }
}

impl Tower {
    /// Reads options such as `floors=60,seed=3`.
    pub fn parse(options: &str) -> Result<Self, String> {
        let mut tower = Self::default();
        for option in options.split(',').filter(|option| !option.trim().is_empty()) {
            let (key, value) = option.split_once('=').unwrap_or((option, ""));
            let (key, value) = (key.trim(), value.trim());
            let must_be = |expected: &str| format!("`{key}` must be {expected}, not `{value}`");
            match key {
                "floors" => {
                    let floors = value.parse().ok().filter(|floors| (1..=MAX_FLOORS).contains(floors));
                    tower.floors = floors.ok_or_else(|| must_be(&format!("from 1 to {MAX_FLOORS}")))?;
                }
                "seed" => tower.seed = value.parse().map_err(|_| must_be("a whole number from 0 up"))?,
                "shift" => {
                    let shift = value.parse().ok().filter(|shift| (0.0..=1.0).contains(shift));
                    tower.shift_m = shift.ok_or_else(|| must_be("from 0 to 1 metre"))?;
                }
                _ => return Err(unknown("option", key, ["floors", "seed", "shift"])),
            }
        }
        Ok(tower)
    }

    pub fn generate(&self) -> SceneBuilder {
        let mut kit = Kit::new("tower");
        let finishes = Finishes::new(&mut kit);
        let shown_floor = (self.floors - 1).min(1);
        let mut shell = Carving::default();
        structure::carve(&mut shell, self.floors, &finishes);
        for floor in 0..self.floors {
            let y = floor as f32 * STOREY_M;
            kit.at([0.0, y, 0.0], 0.0, |kit| {
                structure::fit_corridor(kit, &finishes);
                structure::fit_stairwell(kit, floor + 1 < self.floors, &finishes);
            });
            for number in 0..2 * FLATS_PER_SIDE {
                let mut flat =
                    Flat::new(y, number, &mut Random::new(&[self.seed, floor.into(), number as u64]));
                if (floor, number) == (shown_floor, 1) {
                    (flat.door_deg, flat.table_shift_m) = (flat::DOOR_OPEN_DEG, self.shift_m);
                }
                flat.carve(&mut shell, &finishes);
                flat.furnish(&mut kit, &finishes);
            }
        }
        shell.add_to(&mut kit);
        structure::lay_out_grounds(&mut kit, &finishes);
        kit.scene.sky(SKY).light(Light::directional(SUN_DIRECTION, SUN_LUX));
        cameras(&mut kit.scene, shown_floor as f32 * STOREY_M);
        kit.scene
    }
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
