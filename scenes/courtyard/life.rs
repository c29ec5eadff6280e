//! The people, the water and the fire in the court, and the marks that they leave.

use glam::{DVec3, Vec3, vec2, vec3};

use super::super::kit::figure::{Outfit, Style};
use super::super::kit::gait::Gait;
use super::super::kit::marks::{self, On};
use super::super::kit::{Kit, fire};
use super::garden::{BRAZIER_M, BRAZIERS, CROWD_SPACING_M, MEADOW_M, SPOUT, meadow_reach_m};
use super::{GROUND_M, HALF_M, WALK_END_M};
use conelight::{CrowdLayout, CrowdPlan, Emitter, EmitterShape, ListedMember, Result, Sprite, Trail};

/// When it has got dark, if the day runs from its first hour.
const FIREWORKS_S: f32 = 27.0;

/// With `crowd` more on the meadow.
pub fn people(kit: &mut Kit, crowd: u32) -> Result<()> {
    let outfits = &outfits(kit);
    let varied = |layout| CrowdPlan {
        scale: [0.92, 1.05],
        speed: [0.8, 1.05],
        is_two_way: true,
        seed: 1,
        ..CrowdPlan::new(layout)
    };
    let ring = |radius_m: f32| {
        let around =
            (0..12_u8).map(|step| glam::Vec2::from_angle(f32::from(step) * 30_f32.to_radians()) * radius_m);
        around.map(|point| vec3(point.x, 0.0, point.y)).collect()
    };
    kit.people(
        Gait::Walking,
        outfits,
        &varied(CrowdLayout::Route { count: 4, waypoints: ring(3.2), width_m: 0.5 }),
    )?;
    // Through the three wings, and back along the terrace.
    let (x, z) = (HALF_M[0] + 2.0, HALF_M[1] + 1.7);
    let waypoints =
        [[-8.0, -z], [x, -z], [x, z], [-4.8, z], [-4.8, 5.0], [-4.8, 2.0], [-6.6, -3.0], [-8.0, -5.0]];
    let waypoints = waypoints.map(|[x, z]| vec3(x, 0.0, z)).into();
    kit.people(Gait::Walking, outfits, &varied(CrowdLayout::Route { count: 14, waypoints, width_m: 0.5 }))?;
    let standing = [
        ([-3.6, -4.3], -70.0),
        ([-4.9, -4.9], 10.0),
        ([5.4, -3.6], 150.0),
        ([6.0, -4.5], -40.0),
        ([-10.9, -1.4], -90.0),
    ];
    let member = |([x, z], heading_deg): ([f32; 2], f32)| ListedMember {
        position: vec3(x, 0.0, z),
        heading_deg: Some(heading_deg),
        ..ListedMember::default()
    };
    kit.people(
        Gait::Idle,
        outfits,
        &varied(CrowdLayout::Listed { members: standing.map(member).into(), length_m: 0.0 }),
    )?;
    if crowd == 0 {
        return Ok(());
    }
    let reach_m = meadow_reach_m(crowd);
    let area = CrowdLayout::Area { count: crowd as usize, size_m: vec2(reach_m + MEADOW_M, 2.0 * reach_m) };
    kit.at([(MEADOW_M - reach_m) / 2.0, GROUND_M, 0.0], 0.0, |kit| {
        kit.people(Gait::Walking, outfits, &CrowdPlan { spacing_m: Some(CROWD_SPACING_M), ..varied(area) })
    })
}

fn outfits(kit: &mut Kit) -> Vec<Outfit> {
    let mut matt = |name: &str, colors: &[[f32; 3]]| {
        Vec::from_iter(colors.iter().map(|&color| kit.paint(name, color, 0.8)))
    };
    let skins = matt("skin", &[[0.62, 0.38, 0.27], [0.36, 0.19, 0.11], [0.16, 0.08, 0.05]]);
    let hairs = matt("hair", &[[0.03, 0.02, 0.015], [0.2, 0.1, 0.04]]);
    let tops =
        [[0.75, 0.73, 0.68], [0.05, 0.18, 0.42], [0.6, 0.1, 0.06], [0.7, 0.48, 0.08], [0.08, 0.3, 0.2]];
    let (tops, bottoms) = (matt("top", &tops), matt("bottom", &[[0.04, 0.05, 0.09], [0.35, 0.28, 0.18]]));
    let outfit = |number: usize| Outfit {
        style: [Style::Shirt, Style::Skirt, Style::Coat][number % 3],
        skin: skins[number / 2 % 3],
        hair: hairs[number / 3 % 2],
        top: tops[number % 5],
        bottom: bottoms[number % 2],
        shoes: hairs[0],
    };
    (0..7).map(outfit).collect()
}

/// With `petals` drifting down over all.
pub fn effects(kit: &mut Kit, petals: u32) -> Result<()> {
    let jet = Emitter {
        rate_hz: 700.0,
        life_s: [0.95, 1.0],
        extent_m: Vec3::splat(0.03),
        speed: [2.9, 3.3],
        spread_deg: 22.0,
        gravity: 9.8,
        size_m: [0.006, 0.014],
        opacity: vec![0.7, 0.6, 0.4],
        trail: Some(Trail { length_s: 0.04, segments: 1 }),
        ..Emitter::default()
    };
    kit.emitter(SPOUT, jet)?;
    let mut brazier = fire::embers();
    let soot = marks::soot(On::Floor, 1.5);
    brazier.decals.push(soot.placed(glam::DAffine3::from_translation(DVec3::NEG_Y * f64::from(BRAZIER_M))));
    for [x, _, z] in BRAZIERS {
        kit.effect([x, BRAZIER_M, z], None, &brazier)?;
    }
    kit.effect([-26.0, GROUND_M, -5.0], Some(FIREWORKS_S), &fire::firework(vec3(1.0, 0.15, 0.08), 6.0))?;
    if petals > 0 {
        const FALL_S: f32 = 10.0;
        let petal = Emitter {
            rate_hz: petals as f32 / FALL_S,
            life_s: [FALL_S; 2],
            shape: EmitterShape::Box,
            extent_m: vec3(2.0 * HALF_M[0] - 1.0, 0.5, 2.0 * HALF_M[1] - 1.0),
            direction: Vec3::NEG_Y,
            speed: [0.85, 0.95],
            swirl_m: 0.4,
            size_m: [0.015, 0.025],
            color: vec![vec3(0.9, 0.65, 0.7)],
            opacity: vec![0.0, 1.0, 1.0, 1.0, 1.0, 1.0],
            look: Sprite::Dot,
            ..Emitter::default()
        };
        kit.emitter([0.0, 9.0, 0.0], petal)?;
    }
    Ok(())
}

pub fn marks(kit: &mut Kit) -> Result<()> {
    for (at, size_m, roll_deg) in [([-2.3, 0.0, 1.5], [3.0, 2.2], 40.0), ([2.4, 0.0, 1.9], [2.4, 1.8], 200.0)]
    {
        kit.decal(at, marks::puddle(size_m).rolled(roll_deg))?;
    }
    for (at, roll_deg) in [([-3.2, 0.0, -5.4], 0.0), ([3.3, 0.0, -5.3], 130.0), ([-6.0, 0.0, 3.6], 250.0)] {
        kit.decal(at, marks::stain(On::Floor, [2.0, 1.6], [0.55, 0.6, 0.4]).rolled(roll_deg))?;
    }
    for (turn_deg, [along_m, across_m]) in [(0.0, HALF_M), (-90.0, [HALF_M[1], HALF_M[0]])] {
        kit.at([0.0; 3], turn_deg, |kit| {
            for (share, width_m) in [(-0.66, 1.6), (0.0, 1.1), (0.34, 1.4), (0.93, 0.8)] {
                kit.decal(
                    [share * along_m, 7.2, -across_m],
                    marks::streaks([width_m, 2.0], [0.45, 0.42, 0.38]),
                )?;
            }
            let wall_m = -across_m - WALK_END_M;
            for (x, size_m) in [(-1.6, [2.2, 1.3]), (1.6, [1.1, 1.9])] {
                kit.decal([x, 2.0, wall_m], marks::panel(size_m))?;
            }
            kit.decal([-1.6, 2.0, wall_m], marks::crescent(0.7, vec3(0.15, 0.6, 0.45)))
        })?;
    }
    Ok(())
}
