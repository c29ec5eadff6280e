//! A Cornell box the size of a room: Lambert walls, two blocks and a glowing ceiling panel.

use glam::{DAffine3, DQuat, DVec3, Vec3, vec3};

use conelight::{Material, SceneBuilder, Shading, Shape, View};

const HALF_WIDTH_M: f32 = 1.5;
const HEIGHT_M: f32 = 3.0;
const WALL_M: f32 = 0.15;
/// About 3,600 lumens from the panel, as from an office ceiling light.
const PANEL_RADIANCE: Vec3 = vec3(1900.0, 1700.0, 1400.0);

pub fn generate() -> SceneBuilder {
    let mut scene = SceneBuilder::new("cornell");
    scene.shading(Shading::Lambert);
    let white = scene.material(Material::new(vec3(0.73, 0.72, 0.69)).named("white"));
    let red = scene.material(Material::new(vec3(0.63, 0.06, 0.05)).named("red"));
    let green = scene.material(Material::new(vec3(0.12, 0.46, 0.10)).named("green"));
    let glow = scene.material(Material::new(Vec3::ZERO).emission(PANEL_RADIANCE).named("glow"));

    let (inner, outer) = (HALF_WIDTH_M, HALF_WIDTH_M + WALL_M);
    for (min, max, material) in [
        (vec3(-outer, -WALL_M, -outer), vec3(outer, 0.0, inner), white),
        (vec3(-outer, HEIGHT_M, -outer), vec3(outer, HEIGHT_M + WALL_M, inner), white),
        (vec3(-outer, 0.0, -outer), vec3(outer, HEIGHT_M, -inner), white),
        (vec3(-outer, 0.0, -inner), vec3(-inner, HEIGHT_M, inner), red),
        (vec3(inner, 0.0, -inner), vec3(outer, HEIGHT_M, inner), green),
    ] {
        scene.add(Shape::cuboid(min, max), material);
    }
    for (height, x, z, turn_deg) in [(1.8, -0.52, -0.45, 19.0_f64), (0.9, 0.55, 0.5, -17.0)] {
        let block = Shape::cuboid(vec3(-0.45, -0.01, -0.45), vec3(0.45, height, 0.45));
        let turn = DQuat::from_rotation_y(turn_deg.to_radians());
        scene.place(block, white, DAffine3::from_rotation_translation(turn, DVec3::new(x, 0.0, z)));
    }
    scene.add(Shape::quad(vec3(-0.45, HEIGHT_M - 0.01, -0.375), Vec3::X * 0.9, Vec3::Z * 0.75), glow);

    let front = (vec3(0.0, 1.5, 5.4), vec3(0.0, 1.5, 0.0));
    let inside = (vec3(1.1, 1.7, 1.4), vec3(-0.6, 1.1, -0.6));
    scene.camera("main", View::looking_at(front.0, front.1, 42.0));
    scene.camera("inside", View::looking_at(inside.0, inside.1, 70.0));
    scene.camera("floor", View::looking_at(vec3(-1.1, 0.4, 1.45), vec3(0.3, 0.8, -0.4), 70.0));
    let left = (vec3(-1.0, 1.4, 1.8), vec3(0.4, 1.1, -0.5));
    scene.path("tour", 60.0, &[(0.0, front), (3.0, left), (6.0, inside)]);
    scene
}
