//! Gives the renderer meshes, a texture and lights from memory, and edits them while it draws. Saves the room before and after.
//!
//! `cargo run --release --example own_meshes -- room.png`

use conelight::glam::{DAffine3, DQuat, UVec2, Vec3, dvec3, uvec2, vec2, vec3};
use conelight::{Cache, Gpu, GpuOptions, Light, Material, Output, Picture, Renderer, Settings, Shape, Shot};
use conelight::{Slot, Texture, View, World, Wrap};

const SIZE: UVec2 = uvec2(480, 360);

fn floor() -> Shape {
    let corners = [vec2(-2.0, -2.0), vec2(-2.0, 2.0), vec2(2.0, 2.0), vec2(2.0, -2.0)];
    Shape::new(corners.map(|at| vec3(at.x, 0.001, at.y)).into(), vec![[0, 1, 2], [0, 2, 3]])
        .with_uvs(corners.into())
}

fn pyramid(height_m: f32) -> Shape {
    let base = [vec3(-0.4, 0.0, -0.4), vec3(-0.4, 0.0, 0.4), vec3(0.4, 0.0, 0.4), vec3(0.4, 0.0, -0.4)];
    Shape::new(
        [&base[..], &[Vec3::Y * height_m]].concat(),
        (0..4).map(|side| [side, (side + 1) % 4, 4]).collect(),
    )
}

fn tiles() -> conelight::Result<Texture> {
    let texel = |index: u32| {
        if (index % 64 / 32 + index / 64 / 32).is_multiple_of(2) {
            [225, 220, 205, 255]
        } else {
            [90, 100, 115, 255]
        }
    };
    Texture::from_rgba8(uvec2(64, 64), &Vec::from_iter((0..64 * 64).flat_map(texel)), true, Wrap::Repeat)
}

/// Draws a second's frames, and calls `edit` before each with the share that has passed.
fn play(
    renderer: &mut Renderer,
    world: &mut World,
    mut edit: impl FnMut(&mut World, f64) -> conelight::Result<()>,
) -> conelight::Result<Picture> {
    let view = View::looking_at(vec3(0.3, 1.5, 1.9), vec3(0.0, 0.7, -1.0), 65.0);
    for frame in 1..=60 {
        edit(world, f64::from(frame) / 60.0)?;
        renderer.update(world)?;
        renderer.draw(&Shot::new(view, SIZE, Output::Final))?;
    }
    renderer.picture()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args_os().nth(1).ok_or("name the PNG to write")?;

    let mut world = World::default();
    let tiles = world.add_texture(tiles()?);
    let tiled = world.add_material(Material::new(Vec3::ONE).textured(Slot::BaseColor, tiles))?;
    let plaster = world.add_material(Material::new(Vec3::splat(0.7)))?;
    let paint = world.add_material(Material::new(vec3(0.7, 0.08, 0.05)))?;
    let room = world.add_mesh(Shape::cuboid(vec3(-2.0, 0.0, -2.0), vec3(2.0, 2.6, 2.0)).flipped())?;
    let (floor, spike) = (world.add_mesh(floor())?, world.add_mesh(pyramid(0.8))?);
    world.add_instance(room, plaster, DAffine3::IDENTITY)?;
    world.add_instance(floor, tiled, DAffine3::IDENTITY)?;
    let at =
        |x: f64, z: f64| DAffine3::from_rotation_translation(DQuat::from_rotation_y(x), dvec3(x, 0.0, z));
    let [left, middle, _right] = [-1.3, 0.0, 1.3].map(|x| world.add_instance(spike, paint, at(x, -1.2)));
    let (left, middle) = (left?, middle?);
    let lamp = world.add_light(Light::point(vec3(0.0, 2.2, 0.5), Vec3::splat(120.0)))?;

    let gpu = Gpu::new(&GpuOptions::default())?;
    let mut renderer = Renderer::new(&gpu, world.scene()?, Settings::default(), &Cache::none(), &|_| ())?;
    let before = play(&mut renderer, &mut world, |_, _| Ok(()))?;

    world.remove_instance(left)?;
    world.set_mesh(spike, pyramid(1.4))?;
    world.set_material(paint, Material::new(vec3(0.05, 0.5, 0.15)))?;
    world.add_light(Light::spot(
        vec3(1.0, 2.3, 1.0),
        vec3(-1.0, -0.5, -0.9),
        vec3(900.0, 550.0, 200.0),
        10.0,
        25.0,
    ))?;
    let after = play(&mut renderer, &mut world, |world, share| {
        let way = (3.0 * share).min(1.0);
        world.move_instance(middle, at(-0.8 * way, 0.6 * way - 1.2))?;
        world.set_light(lamp, Light::point(vec3(way as f32, 2.2, 0.5), Vec3::splat(60.0)))
    })?;

    let both = |at: UVec2| if at.x < SIZE.x { before.at(at.x, at.y) } else { after.at(at.x - SIZE.x, at.y) };
    Ok(Picture::from_fn(SIZE * uvec2(2, 1), false, both).save(file)?)
}
