//! The engine's own idea of a level: boxes, a sun and a sky, in metres with Y up.

use conelight::glam::{Vec3, vec3};

pub struct Block {
    pub min: Vec3,
    pub max: Vec3,
    pub color: Vec3,
    pub roughness: f32,
}

pub struct Level {
    pub blocks: Vec<Block>,
    pub sun_direction: Vec3,
    pub sun_lux: Vec3,
    pub sky: Vec3,
    pub eye: Vec3,
    pub target: Vec3,
    pub fov_deg: f32,
}

impl Level {
    pub fn room(has_window: bool) -> Self {
        let (plaster, sill_m) = (Vec3::splat(0.7), if has_window { 0.7 } else { 2.2 });
        let block = |min: [f32; 3], max: [f32; 3], color: Vec3, roughness: f32| Block {
            min: min.into(),
            max: max.into(),
            color,
            roughness,
        };
        let blocks = vec![
            block([-2.7, -0.2, -2.7], [2.7, 0.0, 2.7], vec3(0.5, 0.36, 0.24), 0.3),
            block([-2.7, 2.6, -2.7], [2.7, 2.8, 2.7], plaster, 1.0),
            block([-2.7, 0.0, -2.7], [2.7, 2.6, -2.5], plaster, 1.0),
            block([-2.7, 0.0, 2.5], [2.7, 2.6, 2.7], plaster, 1.0),
            block([2.5, 0.0, -2.5], [2.7, 2.6, 2.5], vec3(0.15, 0.4, 0.5), 1.0),
            // The wall around the window.
            block([-2.7, 0.0, -2.5], [-2.5, sill_m, 2.5], plaster, 1.0),
            block([-2.7, 2.2, -2.5], [-2.5, 2.6, 2.5], plaster, 1.0),
            block([-2.7, sill_m - 0.1, -2.5], [-2.5, 2.2, -1.8], plaster, 1.0),
            block([-2.7, sill_m - 0.1, 0.8], [-2.5, 2.2, 2.5], plaster, 1.0),
            block([-0.9, 0.0, -1.5], [-0.1, 0.8, -0.7], vec3(0.7, 0.1, 0.06), 1.0),
            block([1.0, 0.0, -2.2], [1.7, 1.6, -1.5], plaster, 1.0),
        ];
        Self {
            blocks,
            sun_direction: vec3(0.75, -0.6, -0.15).normalize(),
            sun_lux: vec3(60_000.0, 56_000.0, 50_000.0),
            sky: vec3(3000.0, 4200.0, 6500.0),
            eye: vec3(1.2, 1.5, 2.2),
            target: vec3(-0.4, 1.0, -1.5),
            fov_deg: 60.0,
        }
    }
}
