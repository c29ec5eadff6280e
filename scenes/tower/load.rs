//! Lamps and crates by the hundred, to measure what many lights and moving objects cost.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::{DAffine3, Quat, Vec2, Vec3, vec2};

use super::flat::{BEDROOM_X_M, LIVING_X_M, ROOM_Z_M};
use super::{CEILING_M, CORRIDOR_HALF_WIDTH_M, FLAT_WIDTH_M, FLATS_PER_SIDE, STOREY_M};

use conelight::{Light, Material, Result, SceneBuilder, Shape, Track};

pub const MAX_LAMPS: u32 = 600;
/// More would be stacked up to the camera.
pub const MAX_CRATES: u32 = 240;

const CRATE_M: f32 = 0.4;
/// A little more than a crate's diagonal.
const CRATE_SPACING_M: f32 = 0.6;
const WALKING_M_S: f32 = 1.4;
const TURN_S: f32 = 6.0;
/// Opposite corners, in X and Z, of the rounds that crates make: along the corridor, and on the
/// free floor of the living room that the tour enters.
const ROUNDS: [[Vec2; 2]; 2] = [[vec2(1.0, -0.6), vec2(23.5, 0.6)], [vec2(11.1, 2.9), vec2(11.9, 4.9)]];

/// Replaces the scene's lights by `count` point lamps that give as much light in all.
pub fn spread_lamps(scene: &mut SceneBuilder, count: u32, floors: u32) {
    /// Steps that cover a square evenly: the inverse powers of the plastic number.
    const EVEN_STEP: Vec2 = vec2(0.754_877_7, 0.569_840_3);
    const WALL_GAP_M: f32 = 0.5;
    const HEIGHT_M: f32 = CEILING_M - 0.45;
    let candela = scene.take_lights().iter().map(Light::lumens).sum::<Vec3>() / (4.0 * PI);
    let rooms = rooms();
    for lamp in 0..count as usize {
        let place = (2 * lamp + 1) * rooms.len() * floors as usize / (2 * count as usize);
        let [low, high] = rooms[place % rooms.len()];
        let at = low + WALL_GAP_M + (high - low - 2.0 * WALL_GAP_M) * (EVEN_STEP * lamp as f32 + 0.5).fract();
        let y = (place / rooms.len()) as f32 * STOREY_M + HEIGHT_M;
        scene.light(Light::point(Vec3::new(at.x, y, at.y), candela / count as f32));
    }
}

/// The least and greatest X and Z of each room of a floor, and of the corridor in front of each flat.
fn rooms() -> Vec<[Vec2; 2]> {
    let [near, far] = ROOM_Z_M.map(|z| z + CORRIDOR_HALF_WIDTH_M);
    let across_the_floor = [
        (LIVING_X_M, [near, far]),
        (BEDROOM_X_M, [near, far]),
        ([0.0, FLAT_WIDTH_M], [-CORRIDOR_HALF_WIDTH_M, CORRIDOR_HALF_WIDTH_M]),
        (LIVING_X_M, [-far, -near]),
        (BEDROOM_X_M, [-far, -near]),
    ];
    let lefts = (0..FLATS_PER_SIDE).map(|flat| flat as f32 * FLAT_WIDTH_M);
    lefts
        .flat_map(|left| across_the_floor.map(|(x, z)| [0, 1].map(|end| vec2(left + x[end], z[end]))))
        .collect()
}

/// Spreads crates over the rounds, and stacks them once those are full.
pub fn add_crates(scene: &mut SceneBuilder, count: u32, floor_m: f32, are_moving: bool) -> Result<()> {
    /// Clear of the carpet, and of the crate below.
    const LIFT_M: f32 = 0.015;
    if count == 0 {
        return Ok(());
    }
    let half = CRATE_M / 2.0;
    let shape =
        Arc::new(Shape::cuboid(Vec3::new(-half, LIFT_M, -half), Vec3::new(half, LIFT_M + CRATE_M, half)));
    let material = scene.material(Material::new(Vec3::new(0.55, 0.38, 0.2)).roughness(0.8).named("crate"));
    let places: Vec<_> = ROUNDS
        .into_iter()
        .flat_map(|round| {
            let places = (length_m(round) / CRATE_SPACING_M) as u32;
            (0..places).map(move |place| (round, length_m(round) * place as f32 / places as f32))
        })
        .collect();
    let stacks = places.len().min(count as usize);
    for number in 0..count as usize {
        let (round, start_m) = places[(2 * (number % stacks) + 1) * places.len() / (2 * stacks)];
        let y = floor_m + (number / stacks) as f32 * (CRATE_M + LIFT_M);
        let (glide, turn) = (glide(round, start_m, y), turn(number as f32));
        let (name, shapes) = (format!("crate {}", number + 1), [(shape.clone(), material)]);
        if are_moving {
            let id = scene.object(&name, shapes, DAffine3::IDENTITY);
            scene.animate(id, glide, turn)?;
        } else {
            scene.object(
                &name,
                shapes,
                DAffine3::from_rotation_translation(turn.rotation(0.0), glide.vector(0.0)),
            );
        }
    }
    Ok(())
}

fn length_m([low, high]: [Vec2; 2]) -> f32 {
    2.0 * (high - low).element_sum()
}

/// Two laps of keys hold one lap from any start.
fn glide(round @ [low, high]: [Vec2; 2], start_m: f32, y: f32) -> Track {
    let corners = [low, vec2(high.x, low.y), high, vec2(low.x, high.y)];
    let mut walked_m = -start_m;
    let keys: [_; 9] = std::array::from_fn(|key| {
        let (corner, time_s) = (corners[key % 4], walked_m / WALKING_M_S);
        walked_m += corner.distance(corners[(key + 1) % 4]);
        (time_s, [corner.x, y, corner.y])
    });
    Track::linear(&keys, length_m(round) / WALKING_M_S)
}

fn turn(start_rad: f32) -> Track {
    let keys = [0.0, 0.25, 0.5, 0.75, 1.0]
        .map(|share| (share * TURN_S, Quat::from_rotation_y(start_rad + share * TAU).to_array()));
    Track::linear(&keys, TURN_S)
}
