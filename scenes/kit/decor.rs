//! Props that several scenes use. Each stands at the origin and faces +Z.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, vec2, vec3};

use super::{Carving, Finish, Kit, Point, shapes};
use conelight::noise::{Random, value_noise};

pub const ARCADE_WALL_M: f32 = 0.5;

/// Rounds off the top of a square opening through a wall that is centred on Z = 0.
pub fn round_head(kit: &mut Kit, radius: f32, finish: Finish) {
    let (face, proud) = (ARCADE_WALL_M / 2.0 - 0.03, ARCADE_WALL_M / 2.0 + 0.04);
    let (inner, outer) = (radius - 0.02, radius + 0.17);
    let ring = [[outer, proud], [inner, proud], [inner, -proud], [outer, -proud], [outer, proud]];
    kit.add(shapes::arch(&ring), finish);
    for side in [0.0, 180.0] {
        kit.at([0.0; 3], side, |kit| {
            kit.add(shapes::spandrels(radius, face), finish);
            kit.block([inner - 0.04, -0.12, -proud - 0.04], [outer + 0.04, 0.01, proud + 0.04], finish);
        });
    }
}

/// It carries the arches of [`round_head`] 3 m up.
pub fn column(kit: &mut Kit, marble: Finish) {
    let base = [[0.33, 0.16], [0.35, 0.2], [0.33, 0.25], [0.28, 0.27], [0.29, 0.31], [0.25, 0.35]];
    let shaft =
        [[0.245, 0.45], [0.24, 1.2], [0.205, 2.42], [0.235, 2.45], [0.21, 2.49], [0.24, 2.62], [0.34, 2.76]];
    kit.block([-0.37, 0.0, -0.37], [0.37, 0.16, 0.37], marble);
    kit.lathe([0.0; 3], &[&base[..], &shaft].concat(), marble);
    kit.block([-0.38, 2.76, -0.38], [0.38, 2.9, 0.38], marble);
}

pub fn plinth(kit: &mut Kit, half_width: f32, height: f32, finish: Finish) {
    let mut plinth = Carving::default();
    for (half, from, to) in
        [(half_width - 0.05, 0.0, height), (half_width, 0.0, 0.12), (half_width, height - 0.06, height)]
    {
        plinth.solid([-half, from, -half], [half, to, half], finish);
    }
    plinth.add_to(kit);
}

/// A framed picture on a wall at Z = 0, centred on the origin.
pub fn painting(kit: &mut Kit, [width, height]: [f32; 2], canvas: Finish, frame: Finish) {
    let (x, y, border) = (width / 2.0, height / 2.0, 0.05 * width);
    let mut moulding = Carving::default();
    moulding.solid([-x - border, -y - border, 0.0], [x + border, y + border, 0.06], frame);
    moulding.hole([-x, -y, 0.0], [x, y, 0.06]).add_to(kit);
    kit.sheet([-x, -y, 0.0], [x, y, 0.03], 1.0, canvas);
}

/// A window frame of `columns` by `rows` empty panes, with its lower left corner at the origin.
pub fn window(kit: &mut Kit, [width, height]: [f32; 2], [columns, rows]: [u32; 2], finish: Finish) {
    const BAR_M: f32 = 0.05;
    let pane = (vec2(width, height) - BAR_M) / vec2(columns as f32, rows as f32);
    let mut frame = Carving::default();
    frame.solid([0.0, 0.0, -0.03], [width, height, 0.03], finish);
    for index in 0..columns * rows {
        let corner = vec2((index % columns) as f32, (index / columns) as f32) * pane;
        frame.hole((corner + BAR_M).extend(-0.03).into(), (corner + pane).extend(0.03).into());
    }
    frame.add_to(kit);
}

/// Cloth that hangs in `folds` from the origin, along +X.
pub fn drape(kit: &mut Kit, [width, height]: [f32; 2], folds: u32, finish: Finish) {
    let point = |u: f32, v: f32| {
        let wave = (u * folds as f32 * TAU + 1.5 * (v * 2.0 + u * 5.0).sin()).sin();
        vec3(u * width, (v - 1.0) * height, wave * (0.05 - 0.035 * v))
    };
    kit.add(shapes::surface([6 * folds, 6], [width, height], point), finish);
}

pub fn vase(kit: &mut Kit, base: Point, height: f32, finish: Finish) {
    let radii = [0.17, 0.22, 0.27, 0.31, 0.33, 0.32, 0.27, 0.18, 0.12, 0.11, 0.15];
    let outside = radii.iter().enumerate().map(|(step, &radius)| [radius, step as f32 / 10.0]);
    let profile = outside.chain([[0.12, 1.0], [0.08, 0.9], [0.0, 0.85]]);
    kit.lathe(base, &Vec::from_iter(profile.map(|point| point.map(|size| size * height))), finish);
}

/// Arching leaves in a pot, about `height` tall in all.
pub fn plant(kit: &mut Kit, height: f32, pot: Finish, leaves: Finish) {
    const LEAVES: u32 = 34;
    /// The golden angle, at which real plants set their leaves.
    const LEAF_TURN_DEG: f32 = 137.5;
    let profile = [[0.11, 0.0], [0.15, 0.14], [0.16, 0.3], [0.14, 0.3], [0.14, 0.27], [0.0, 0.27]];
    kit.lathe([0.0; 3], &profile.map(|point| point.map(|size| size * height)), pot);
    for leaf in 0..LEAVES {
        let age = (leaf + 1) as f32 / LEAVES as f32;
        let point = |u: f32, v: f32| {
            let across = (u - 0.5) * 0.085 * (0.08 + (v * v * PI).sin());
            let rise = (0.85 - 0.1 * age) * v - (0.1 + 0.45 * age) * v.powi(3);
            vec3(across, 0.26 + rise + 0.4 * across.abs(), 0.02 + 0.32 * age.sqrt() * v * (0.3 + 0.7 * v))
                * height
        };
        let blade = shapes::surface([2, 7], [0.1, height], point);
        kit.at([0.0; 3], leaf as f32 * LEAF_TURN_DEG, |kit| kit.add(blade, leaves));
    }
}

/// A broad-leaved tree about 7 m tall, to be seen through windows.
pub fn tree(kit: &mut Kit, bark: Finish, leaves: Finish) {
    kit.lathe([0.0; 3], &[[0.3, -0.1], [0.2, 0.5], [0.15, 4.0]], bark);
    let mut random = Random::new(&[7]);
    for bough in 0..14 {
        let (level, radius) = (bough as f32 / 13.0, random.between(0.9, 1.3));
        let centre = (glam::Vec2::from_angle(bough as f32 * 2.4) * 1.6 * (1.0 - level * level))
            .extend(3.2 + 2.8 * level);
        let point = |u: f32, v: f32| {
            let (ring, up) = (v * PI).sin_cos();
            let lump = 1.0 + 0.5 * ring * (value_noise(vec2(u + level, v), [8, 6]) - 0.5);
            let direction = Vec3::new((u * TAU).sin() * ring, -up, (u * TAU).cos() * ring);
            vec3(centre.x, centre.z, centre.y) + direction * radius * lump
        };
        kit.add(shapes::surface([16, 10], [6.0, 3.0], point), leaves);
    }
}
