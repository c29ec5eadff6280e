//! A cloister on a hill, through a day and a night. North is -Z, and the west side is open to the sunset.

mod building;
mod garden;
mod life;

use glam::{Vec3, vec3};

use super::kit::{Finish, Kit, patterns};

use conelight::{Error, Result, SceneBuilder, View};

const BAY_M: f32 = 3.2;
/// Half the open court, along X and along Z.
const HALF_M: [f32; 2] = [3.0 * BAY_M, 2.0 * BAY_M];
/// From the court to the back wall of a covered walk.
const WALK_END_M: f32 = 3.5;
/// Of the meadow around it.
const GROUND_M: f32 = -0.4;

const FIRST_HOUR: f64 = 16.0;
/// A day takes four minutes, and the sun sets after 20 seconds.
const HOURS_PER_SECOND: f64 = 0.1;
const WEATHER: f32 = 0.25;

const MAX_CROWD: u32 = 20_000;
const MAX_PARTICLES: u32 = 500_000;

struct Finishes {
    stone: Finish,
    plaster: Finish,
    trim: Finish,
    marble: Finish,
    wood: Finish,
    iron: Finish,
    terracotta: Finish,
}

/// Takes options such as `crowd=10000,particles=100000`.
pub fn generate(options: &str) -> Result<SceneBuilder> {
    let (mut crowd, mut particles) = (0, 0);
    for option in super::options::split(options) {
        match option.key {
            "crowd" => crowd = option.number(0..=MAX_CROWD)?,
            "particles" => particles = option.number(0..=MAX_PARTICLES)?,
            key => return Err(Error::unknown("option", key, ["crowd", "particles"])),
        }
    }
    let kit = &mut Kit::new("courtyard");
    let plaster = kit.textured("plaster", patterns::plaster());
    let finishes = &Finishes {
        stone: kit.textured("stone", patterns::ashlar()),
        plaster,
        trim: kit.tinted("trim", plaster, [0.8, 0.76, 0.68]),
        marble: kit.textured("marble", patterns::marble()),
        wood: kit.textured("wood", patterns::wood()),
        iron: kit.paint("iron", [0.03, 0.035, 0.04], 0.6),
        terracotta: kit.paint("terracotta", [0.5, 0.17, 0.07], 0.7),
    };
    building::build(kit, finishes);
    garden::lay_out(kit, finishes, crowd);
    life::people(kit, crowd)?;
    life::effects(kit, particles)?;
    life::marks(kit)?;
    kit.scene.day(FIRST_HOUR, HOURS_PER_SECOND, WEATHER);
    cameras(&mut kit.scene, crowd > 0);
    Ok(std::mem::take(&mut kit.scene))
}

fn cameras(scene: &mut SceneBuilder, has_crowd: bool) {
    let court = (vec3(-8.0, 1.7, 5.2), vec3(2.0, 3.3, -2.5));
    let west = (vec3(8.3, 1.7, 3.4), vec3(-9.0, 4.6, -1.0));
    let arcade = (vec3(8.5, 1.65, -9.2), vec3(-4.0, 2.0, -6.4));
    let above = (vec3(-20.0, 13.0, 15.0), Vec3::Y * 3.0);
    let meadow = (vec3(-8.0, 9.0, 2.0), vec3(-40.0, 0.0, -4.0));
    for (name, (position, target)) in
        [("court", court), ("west", west), ("arcade", arcade), ("above", above), ("meadow", meadow)]
    {
        scene.camera(name, View::looking_at(position, target, 60.0));
    }
    let keys = [
        (0.0, court),
        (6.0, (vec3(-3.0, 2.5, 5.6), vec3(1.0, 2.4, -6.0))),
        (13.0, west),
        (21.0, (vec3(8.0, 2.5, -2.0), vec3(-9.0, 4.6, 0.0))),
        (28.0, (vec3(2.0, 2.5, -5.0), vec3(-2.0, 3.6, 6.0))),
        (34.0, (vec3(-8.0, 2.8, -5.0), vec3(6.0, 5.0, 4.0))),
        (40.0, court),
    ];
    let over_the_crowd = [
        (0.0, meadow),
        (20.0, (vec3(-24.0, 4.0, -12.0), vec3(-45.0, 0.0, 5.0))),
        (40.0, (vec3(-50.0, 6.0, 10.0), vec3(0.0, 3.0, 0.0))),
    ];
    scene.path("tour", 60.0, if has_crowd { &over_the_crowd } else { &keys });
}
