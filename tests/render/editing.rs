//! A world that is edited while it is drawn.

use conelight::glam::{DAffine3, Vec3, dvec3, vec3};
use conelight::{Light, Material, Output, Shading, World};

use crate::studio::*;

#[test]
fn an_edit_redoes_only_its_chunks_and_in_a_second_looks_like_a_fresh_start() {
    let mut world = World::new(Shading::Lambert);
    let [wall, paint] =
        [0.6, 0.3].map(|albedo| world.add_material(Material::new(Vec3::splat(albedo))).unwrap());
    let hall = world.add_mesh(room([-5.0, 0.0, -2.5], [5.0, 2.7, 2.5])).unwrap();
    let screen = world.add_mesh(block([0.0, 0.0, -1.0], [0.2, 1.0, 1.0])).unwrap();
    let at = |x: f64| DAffine3::from_translation(dvec3(x, 0.0, 0.0));
    world.add_instance(hall, wall, at(0.0)).unwrap();
    let [first, second] = [-3.0, 0.0].map(|x| world.add_instance(screen, paint, at(x)).unwrap());
    world.move_instance(second, at(0.0)).unwrap();
    let lamp = world.add_light(Light::point(vec3(2.0, 2.0, 0.0), Vec3::splat(100.0))).unwrap();
    let (mut studio, view) =
        (Studio::new(world.scene().unwrap(), ""), look([1.0, 1.6, 2.2], [-3.0, 0.8, 0.0]));
    let mut play = |world: &mut World, frames: u32| {
        studio.renderer.update(world).unwrap();
        let picture = studio.render(view, Output::Gi, frames);
        studio.renderer.wait().unwrap();
        let scattered =
            studio.renderer.take_profiles().iter().map(|frame| frame.counters.voxels_scattered).sum::<u64>();
        (picture, scattered, studio.renderer.frozen_scene())
    };
    let (before, whole, _) = play(&mut world, 100);

    world.set_mesh(screen, block([0.0, 0.0, -1.0], [0.2, 2.2, 1.0])).unwrap();
    world.remove_instance(first).unwrap();
    world.add_instance(screen, wall, at(-2.0)).unwrap();
    world.set_material(paint, Material::new(vec3(0.8, 0.1, 0.1))).unwrap();
    let (next_frame, scattered, _) = play(&mut world, 1);
    assert!(scattered > 0 && scattered < whole / 8, "{scattered} of {whole}");
    // It does not start again from darkness.
    assert_near(level(next_frame.mean()), level(before.mean()), 0.3);

    world.move_instance(second, at(-0.7)).unwrap();
    world.set_light(lamp, Light::point(vec3(1.0, 2.0, -1.5), Vec3::splat(100.0))).unwrap();
    let (after, scattered, frozen) = play(&mut world, 60);
    assert_eq!(scattered, 0);
    assert_alike(&(after, Studio::new(frozen, "").render(view, Output::Gi, 100)), 0.05, 0.5);
    assert!(world.remove_mesh(screen).is_err() && world.move_instance(first, at(0.0)).is_err());
}
