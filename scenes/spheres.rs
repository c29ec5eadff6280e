//! A test of glossy reflections: spheres and floor strips from polished on the left to rough on the right.
//!
//! The coloured panels stand behind the main camera, so only a reflection that leaves the screen shows them.

use glam::{Vec3, vec3};

use super::kit::{Carving, Kit, Lining};
use conelight::{Light, SceneBuilder, Shape, View};

const ROUGHNESS: [f32; 6] = [0.0, 0.1, 0.25, 0.45, 0.7, 1.0];
const STRIP_M: f32 = 1.3;
const RADIUS_M: f32 = 0.45;
const HALF_WIDTH_M: f32 = ROUGHNESS.len() as f32 * STRIP_M / 2.0;
const BACK_M: f32 = -2.6;
const FRONT_M: f32 = 6.0;
const HEIGHT_M: f32 = 3.6;
const WALL_M: f32 = 0.3;
const PANEL_COLORS: [[f32; 3]; 4] =
    [[0.75, 0.05, 0.04], [0.8, 0.55, 0.04], [0.05, 0.55, 0.12], [0.04, 0.15, 0.75]];

const SKY: Vec3 = vec3(1100.0, 1350.0, 1800.0);
/// It falls through the rear skylight onto the panels, and misses the spheres.
const SUN_LUX: Vec3 = vec3(6000.0, 5600.0, 5000.0);
const SUN_DIRECTION: Vec3 = vec3(0.1, -0.75, 0.65);

pub fn generate() -> SceneBuilder {
    let mut kit = Kit::new("spheres");
    let (white, dark) = (kit.paint("white", [0.7; 3], 1.0), kit.paint("dark", [0.04; 3], 0.8));
    let x = HALF_WIDTH_M;
    let mut room = Carving::default();
    room.solid(
        [-x - WALL_M, -WALL_M, BACK_M - WALL_M],
        [x + WALL_M, HEIGHT_M + WALL_M, FRONT_M + WALL_M],
        white,
    );
    for (strip, roughness) in ROUGHNESS.into_iter().enumerate() {
        let left = strip as f32 * STRIP_M - x;
        let middle = left + STRIP_M / 2.0;
        let floor = kit.metal("floor", [0.5; 3], roughness);
        room.room([left, 0.0, BACK_M], [left + STRIP_M, HEIGHT_M, FRONT_M], Lining::new(floor, white, white));
        // A bar on the wall gives each strip a sharp edge to blur.
        kit.block([middle - 0.1, 0.0, BACK_M], [middle + 0.1, 2.8, BACK_M + 0.05], dark);

        let (metal, plastic) = (
            kit.metal("metal", [0.95, 0.9, 0.82], roughness),
            kit.paint("plastic", [0.5, 0.04, 0.03], roughness),
        );
        kit.add(Shape::sphere(vec3(middle, 0.9 + RADIUS_M, -1.3), RADIUS_M), metal);
        kit.lathe([middle, 0.0, -1.3], &[[0.22, 0.0], [0.22, 0.92], [0.0, 0.92]], white);
        kit.add(Shape::sphere(vec3(middle, RADIUS_M, 0.0), RADIUS_M), plastic);
    }
    for (from, to) in [(-2.0, 0.2), (2.6, 5.2)] {
        room.hole([0.6 - x, HEIGHT_M, from], [x - 0.6, HEIGHT_M + WALL_M, to]);
    }
    // It shades the front skylight: a patch of sun on the floor would outshine the reflections there.
    room.solid([-x, HEIGHT_M, -2.3], [x, HEIGHT_M + 2.8, -2.0], white);
    room.add_to(&mut kit);
    for (panel, color) in PANEL_COLORS.into_iter().enumerate() {
        let (left, finish) = (panel as f32 * x / 2.0 - x, kit.paint("panel", color, 1.0));
        kit.block([left + 0.1, 0.0, FRONT_M - 0.1], [left + x / 2.0 - 0.1, 3.0, FRONT_M], finish);
    }

    let mut scene = kit.scene;
    scene.sky(SKY).light(Light::directional(SUN_DIRECTION, SUN_LUX));
    let main = (vec3(0.0, 1.6, 5.2), vec3(0.0, 0.4, 0.0));
    let polished = (vec3(-2.0, 1.5, 2.5), vec3(-2.0, 0.65, -0.6));
    let floor = (vec3(0.0, 0.7, 0.9), vec3(0.0, 0.6, 6.0));
    for (name, (position, target), fov_deg) in
        [("main", main, 48.0), ("polished", polished, 50.0), ("floor", floor, 55.0)]
    {
        scene.camera(name, View::looking_at(position, target, fov_deg));
    }
    scene.path(
        "tour",
        50.0,
        &[(0.0, main), (3.0, polished), (8.0, (vec3(2.0, 1.5, 2.5), vec3(2.0, 0.65, -0.6)))],
    );
    scene
}
