//! Builds two rooms in code, opens the door between them while a lamp circles in the far one, and
//! saves a picture every quarter of a second.
//!
//! `cargo run --release --example door -- FOLDER`

use std::path::PathBuf;

use conelight::glam::{DAffine3, DQuat, DVec3, Vec3, uvec2, vec3};
use conelight::{
    Cache, Gpu, GpuOptions, Light, Material, Output, Renderer, SceneBuilder, Settings, Shape, Shot, View,
};

const FRAMES: u32 = 120;
const FRAMES_PER_PICTURE: u32 = 15;

/// The door's own origin is its hinge. It swings into the far room for a second and a half.
fn door_at(time_s: f32) -> DAffine3 {
    let angle_deg = (f64::from(time_s) * 60.0).min(90.0);
    DAffine3::from_rotation_translation(
        DQuat::from_rotation_y(angle_deg.to_radians()),
        DVec3::new(-0.5, 0.0, 0.0),
    )
}

fn lamp_at(time_s: f32) -> Light {
    let (sin, cos) = (2.0 * time_s).sin_cos();
    Light::point(vec3(cos, 2.1, 0.5 * sin - 2.0), vec3(300.0, 240.0, 170.0))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder for the pictures")?);
    std::fs::create_dir_all(&folder)?;

    let mut builder = SceneBuilder::new("door");
    let plaster = builder.material(Material::new(Vec3::splat(0.7)));
    let paint = builder.material(Material::new(vec3(0.6, 0.1, 0.06)).roughness(0.5));
    let brass = builder.material(Material::new(vec3(0.9, 0.7, 0.3)).metallic(1.0).roughness(0.3));
    builder.add(Shape::cuboid(vec3(-2.0, 0.0, -3.0), vec3(2.0, 2.6, 4.0)).flipped(), plaster);
    // The wall between the rooms: to the left of the doorway, to its right, and above it.
    for [left, right, bottom] in [[-2.0, -0.5, 0.0], [0.5, 2.0, 0.0], [-0.5, 0.5, 2.1]] {
        builder.add(Shape::cuboid(vec3(left, bottom, -0.1), vec3(right, 2.6, 0.1)), plaster);
    }
    // The leaf reaches a little into its frame, so that no light passes it when it is shut.
    let leaf = Shape::cuboid(vec3(-0.01, -0.01, -0.02), vec3(1.01, 2.11, 0.02));
    let knob = Shape::sphere(vec3(0.9, 1.0, 0.05), 0.035);
    let door = builder.object("door", [(leaf, paint), (knob, brass)], door_at(0.0));
    let lamp = builder.movable_light("lamp", lamp_at(0.0));
    builder.light(Light::point(vec3(1.5, 2.2, 3.0), vec3(4.0, 5.0, 8.0)));

    let gpu = Gpu::new(&GpuOptions::default())?;
    let mut renderer = Renderer::new(&gpu, builder.build(), Settings::default(), &Cache::user(), &|_| ())?;
    let view = View::looking_at(vec3(1.2, 1.6, 3.6), vec3(-0.2, 1.0, 0.0), 60.0);
    for frame in 1..=FRAMES {
        let time_s = frame as f32 * Shot::STEP_S;
        renderer.place(door, door_at(time_s))?;
        renderer.set_light(lamp, lamp_at(time_s))?;
        renderer.draw(&Shot::new(view, uvec2(640, 360), Output::Final).at(time_s))?;
        if frame % FRAMES_PER_PICTURE == 0 {
            let file = folder.join(format!("door-{frame:03}.png"));
            renderer.picture()?.save(&file)?;
            println!("{}", file.display());
        }
    }
    Ok(())
}
