//! Procedural surfaces. Each tiles, and gives a colour, a height and a roughness for a point.

use std::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3, vec2, vec3};

use conelight::noise::{Random, fbm, per_cell, smoothstep, value_noise};

pub struct Sample {
    pub color: Vec3,
    pub height_m: f32,
    pub roughness: f32,
}

pub struct Pattern<F> {
    /// In texels.
    pub side: u32,
    pub tile_m: f32,
    /// Takes coordinates from 0 to 1.
    pub sample: F,
}

/// A place in a grid of bricks, boards or tiles.
struct Unit {
    cell: IVec2,
    /// From 0 to 1, different for each unit.
    shade: f32,
    /// Distance to the nearest joint, as a share of the whole pattern's width.
    inset: f32,
}

/// Each row is moved along by `stagger` units from the last.
fn unit(uv: Vec2, counts: [i32; 2], stagger: f32) -> Unit {
    let counts = IVec2::from(counts);
    let mut position = uv * counts.as_vec2();
    position.x += position.y.floor() * stagger;
    let cell = position.floor().as_ivec2().rem_euclid(counts);
    let inset = ((0.5 - (position.fract_gl() - 0.5).abs()) / counts.as_vec2()).min_element();
    Unit { cell, shade: per_cell(cell), inset }
}

/// Trowelled and nearly white, to be tinted.
pub fn plaster() -> Pattern<impl Fn(Vec2) -> Sample> {
    let sample = |uv| Sample {
        color: Vec3::splat(0.93 + 0.07 * fbm(uv, [4, 4])),
        height_m: 0.002 * fbm(uv, [12, 12]),
        roughness: 0.9,
    };
    Pattern { side: 256, tile_m: 1.5, sample }
}

/// A coarse weave, nearly white, to be tinted.
pub fn cloth() -> Pattern<impl Fn(Vec2) -> Sample> {
    let sample = |uv| {
        let weave = (value_noise(uv, [64, 8]) + value_noise(uv, [8, 64])) / 2.0;
        Sample { color: Vec3::splat(0.8 + 0.2 * weave), height_m: 0.0008 * weave, roughness: 1.0 }
    };
    Pattern { side: 128, tile_m: 0.3, sample }
}

/// Limestone blocks with sunken joints.
pub fn ashlar() -> Pattern<impl Fn(Vec2) -> Sample> {
    let sample = |uv| {
        let (block, grain) = (unit(uv, [3, 6], 0.5), fbm(uv, [16, 24]));
        let face = smoothstep(0.0005, 0.005, block.inset);
        let stone = vec3(0.66, 0.6, 0.5).lerp(vec3(0.78, 0.74, 0.66), block.shade) * (0.88 + 0.2 * grain);
        Sample { color: stone * (0.7 + 0.3 * face), height_m: 0.005 * face + 0.005 * grain, roughness: 0.85 }
    };
    Pattern { side: 512, tile_m: 2.4, sample }
}

pub fn brick() -> Pattern<impl Fn(Vec2) -> Sample> {
    let sample = |uv| {
        let (brick, grain) = (unit(uv, [7, 20], 0.5), fbm(uv, [24, 24]));
        let face = smoothstep(0.002, 0.006, brick.inset);
        let clay = vec3(0.26, 0.08, 0.045).lerp(vec3(0.5, 0.2, 0.1), brick.shade) * (0.75 + 0.5 * grain);
        Sample {
            color: vec3(0.5, 0.46, 0.4).lerp(clay, face),
            height_m: 0.004 * (face + grain),
            roughness: 0.9,
        }
    };
    Pattern { side: 512, tile_m: 1.6, sample }
}

/// Thin where the veins of a marble run, and 1 between them.
fn veins(uv: Vec2) -> f32 {
    smoothstep(0.0, 0.035, (fbm(uv, [4, 3]) - 0.5).abs()) * 0.6 + 0.4 * fbm(uv, [7, 9])
}

/// Polished and white, with grey veins.
pub fn marble() -> Pattern<impl Fn(Vec2) -> Sample> {
    let color = |uv| vec3(0.58, 0.58, 0.58).lerp(vec3(0.86, 0.85, 0.81), veins(uv));
    Pattern {
        side: 256,
        tile_m: 1.2,
        sample: move |uv| Sample { color: color(uv), height_m: 0.0, roughness: 0.3 },
    }
}

/// Polished marble squares, cream and slate.
pub fn chequers() -> Pattern<impl Fn(Vec2) -> Sample> {
    let sample = |uv| {
        let tile = unit(uv, [4, 4], 0.0);
        let (face, veins) = (smoothstep(0.0005, 0.003, tile.inset), veins(uv + tile.shade));
        let stone = match tile.cell.element_sum() % 2 {
            0 => vec3(0.52, 0.48, 0.42).lerp(vec3(0.76, 0.72, 0.64), veins),
            _ => vec3(0.3, 0.32, 0.33).lerp(vec3(0.15, 0.17, 0.19), veins),
        };
        Sample { color: stone * (0.6 + 0.4 * face), height_m: 0.001 * face, roughness: 0.75 - 0.55 * face }
    };
    Pattern { side: 512, tile_m: 2.4, sample }
}

fn oak(uv: Vec2, shade: f32) -> Vec3 {
    let grain = fbm(uv + shade, [2, 32]);
    vec3(0.3, 0.16, 0.07).lerp(vec3(0.62, 0.41, 0.21), 0.35 * shade + 0.65 * grain)
}

/// Oiled oak in one piece.
pub fn wood() -> Pattern<impl Fn(Vec2) -> Sample> {
    Pattern {
        side: 256,
        tile_m: 1.0,
        sample: |uv| Sample { color: oak(uv, 0.5), height_m: 0.0, roughness: 0.45 },
    }
}

/// Varnished oak floorboards.
pub fn boards() -> Pattern<impl Fn(Vec2) -> Sample> {
    let sample = |uv| {
        let board = unit(uv, [2, 16], 0.375);
        let face = smoothstep(0.0, 0.002, board.inset);
        let color = oak(uv, board.shade) * (0.4 + 0.6 * face);
        Sample { color, height_m: 0.001 * face, roughness: 0.3 + 0.12 * board.shade }
    };
    Pattern { side: 512, tile_m: 2.2, sample }
}

/// Grass or leaves, seen from afar.
pub fn greenery() -> Pattern<impl Fn(Vec2) -> Sample> {
    let sample = |uv| {
        let leaves = fbm(uv, [16, 16]);
        let color = vec3(0.03, 0.08, 0.015).lerp(vec3(0.19, 0.3, 0.06), leaves);
        Sample { color, height_m: 0.1 * leaves, roughness: 1.0 }
    };
    Pattern { side: 256, tile_m: 3.0, sample }
}

/// A square of carpet with a medallion, and a border along U.
pub fn carpet(field: Vec3, trim: Vec3) -> Pattern<impl Fn(Vec2) -> Sample> {
    let sample = move |uv: Vec2| {
        let line = |distance: f32, width: f32| smoothstep(width + 0.004, width, distance.abs());
        let diamond = |point: Vec2| point.abs().element_sum();
        let out = (uv.y - 0.5).abs();
        let studs = line(diamond(vec2(((uv.x * 16.0).fract() - 0.5) / 16.0, out - 0.425)), 0.014);
        let medallion = line(diamond(uv - 0.5) - 0.2, 0.003) + line(diamond(uv - 0.5) - 0.06, 0.008);
        let figure = line(out - 0.47, 0.005) + line(out - 0.38, 0.003) + studs + medallion;
        let ground = field * (1.0 - 0.45 * line(out - 0.425, 0.045) - 0.25 * line(diamond(uv - 0.5), 0.2));
        let pile = value_noise(uv, [192, 192]);
        Sample {
            color: ground.lerp(trim, figure) * (0.88 + 0.12 * pile),
            height_m: 0.001 * pile,
            roughness: 1.0,
        }
    };
    Pattern { side: 512, tile_m: 2.0, sample }
}

/// A painting of ridges under a low sun. Each number gives another.
pub fn landscape(number: usize) -> Pattern<impl Fn(Vec2) -> Sample> {
    /// The top of the sky, the horizon and the nearest ridge.
    const PALETTES: [[Vec3; 3]; 5] = [
        [vec3(0.7, 0.15, 0.05), vec3(0.85, 0.6, 0.2), vec3(0.08, 0.02, 0.06)],
        [vec3(0.1, 0.3, 0.65), vec3(0.75, 0.78, 0.7), vec3(0.02, 0.12, 0.04)],
        [vec3(0.75, 0.6, 0.35), vec3(0.85, 0.75, 0.55), vec3(0.45, 0.05, 0.02)],
        [vec3(0.15, 0.08, 0.35), vec3(0.85, 0.4, 0.35), vec3(0.02, 0.03, 0.12)],
        [vec3(0.35, 0.6, 0.6), vec3(0.85, 0.8, 0.6), vec3(0.01, 0.07, 0.2)],
    ];
    const RIDGES: usize = 5;
    let [zenith, horizon, ground] = PALETTES[number % PALETTES.len()];
    let mut random = Random::new(&[number as u64]);
    let sun = vec2(random.between(0.25, 0.75), random.between(0.22, 0.32));
    let phases: [f32; RIDGES] = std::array::from_fn(|_| random.between(0.0, 1.0));
    let sample = move |uv: Vec2| {
        let disc = smoothstep(0.105, 0.1, ((uv - sun) * vec2(1.35, 1.0)).length());
        let mut color = zenith.lerp(horizon, smoothstep(0.0, 0.5, uv.y)).lerp(vec3(0.9, 0.85, 0.7), disc);
        for (ridge, phase) in phases.iter().enumerate() {
            let nearness = (ridge + 1) as f32 / RIDGES as f32;
            let swell = 0.05 * ((uv.x + phase) * TAU).sin() + 0.08 * value_noise(vec2(uv.x, *phase), [7, 64]);
            let below = smoothstep(0.0, 0.006, uv.y - 0.28 - 0.52 * nearness - swell);
            color = color.lerp(horizon.lerp(ground, nearness.sqrt()), below);
        }
        Sample { color: color * (0.88 + 0.12 * value_noise(uv, [24, 96])), height_m: 0.0, roughness: 0.8 }
    };
    Pattern { side: 256, tile_m: 1.0, sample }
}
