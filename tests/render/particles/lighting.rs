//! A particle shows its albedo times the mean radiance around it.

use std::f32::consts::PI;

use conelight::glam::{UVec2, vec3};

use super::*;

const QUICK: &str =
    "gi.levels=2 gi.volume_size=48 gi.voxel_size=0.15 bake.vertex_budget=3000 bake.samples=64";

fn white_dot(position: Vec3, size_m: f32) -> String {
    format!("[[emitter]]\n{DOT}position = {position}\nsize = {size_m}\nsoftness = 0\n")
}

fn facing(position: Vec3) -> View {
    look(position + 0.5 * Vec3::Z, position)
}

/// The middle of a dot at `position`.
fn seen(studio: &mut Studio, position: Vec3, frames: u32) -> Vec3 {
    middle(&studio.render(facing(position), Output::Hdr, frames))
}

/// By the path tracer, over the six faces of a cube. It sees glowing surfaces, but no lights.
fn mean_radiance(scene: &Scene, position: Vec3) -> Vec3 {
    const SIDE: u32 = 16;
    let faces = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|ahead| {
        let view = View::looking_at(position, position + ahead, 90.0);
        let face = conelight::reference(scene, &view, UVec2::splat(SIDE), Output::Hdr, 64, &|_| ()).unwrap();
        let solid_angle =
            |(at, _): (Vec2, f32)| (2.0 / SIDE as f32).powi(2) / (1.0 + at.length_squared()).powf(1.5);
        reds(&face, 2.0)
            .map(solid_angle)
            .zip(face.pixels())
            .map(|(angle, radiance)| radiance * angle)
            .sum::<Vec3>()
    });
    faces.sum::<Vec3>() / (4.0 * PI)
}

#[test]
fn a_particle_is_bright_in_a_lit_room_and_black_in_the_sealed_one_next_to_it() {
    // They share a wall of no thickness at X = 0.1, and stand in the sun.
    let rooms = [[[-3.0, 0.0, -1.5], [0.1, 2.5, 1.5]], [[0.1, 0.0, -1.5], [3.0, 2.5, 1.5]]];
    let (lamp, lit) = (vec3(-1.5, 2.0, -0.5), vec3(-1.0, 1.0, 0.2));
    // The centre of the second's voxel is in the lit room. It reaches through the wall, and the third through the roof.
    let sealed = [(vec3(1.5, 1.2, 0.2), 0.2), (vec3(0.14, 1.0, 0.2), 0.9), (vec3(2.5, 2.4, 0.2), 0.9)];
    let text = format!(
        "[sky]\ncolor = [900, 900, 900]\n[[light]]\ntype = 'directional'\ndirection = [-1, -2, 0.5]\nintensity = 50000\n\
         [[light]]\ntype = 'point'\nposition = {lamp}\nintensity = 100\n{}{}",
        white_dot(lit, 0.2),
        sealed.map(|(position, size_m)| white_dot(position, size_m)).concat()
    );
    let scene = boxes(&rooms, &text);
    let direct = Vec3::splat(100.0 / lamp.distance_squared(lit) / (4.0 * PI));
    let bounced = mean_radiance(&scene, lit);
    let mut studio = Studio::new(scene, "gi.tier=off").sized(17, 17);
    for (tier, frames) in [("off", 1), ("baked", 1), ("hybrid", 12), ("realtime", 40)] {
        studio.renderer.configure(settings(&format!("{QUICK} gi.tier={tier}")), &|_| ()).unwrap();
        match tier {
            "off" => assert_color(seen(&mut studio, lit, frames), direct, 0.01),
            _ => assert_color(seen(&mut studio, lit, frames) - direct, bounced, 0.1),
        }
        for (position, _) in sealed {
            let light = brightest(&studio.render(facing(position), Output::Hdr, frames.min(4)));
            assert!(light < 0.002 * level(direct), "{tier}: {light} at {position}");
        }
    }
}

#[test]
fn under_an_even_sky_a_particle_shows_its_colour_and_the_sun_adds_a_quarter_over_pi() {
    let (color, sky) = (vec3(1.0, 0.5, 0.0), "[sky]\ncolor = [200, 200, 200]\n");
    let roof = [[[-0.2, 3.0, -0.2], [0.2, 3.01, 0.2]]];
    // Below the roof, above it, and far beyond the volume and the sun's maps.
    let places = [Vec3::ZERO, vec3(0.0, 6.0, 0.0), vec3(60.0, -30.0, 0.0)];
    let dots = places.map(|place| format!("{}color = {color}\n", white_dot(place, 0.2))).concat();
    let sun = "[[light]]\ntype = 'directional'\ndirection = [0, -1, 0]\nintensity = 5000\n";
    let mut studio = Studio::new(boxes(&roof, ""), "gi.tier=off").sized(17, 17);
    for tier in ["baked", "realtime"] {
        studio.show(boxes(&roof, &format!("{sky}{sun}{dots}")));
        studio.renderer.configure(settings(&format!("{QUICK} gi.tier={tier}")), &|_| ()).unwrap();
        for (place, lux) in places.into_iter().zip([0.0, 5000.0, 5000.0]) {
            assert_color(seen(&mut studio, place, 8), color * (200.0 + lux / (4.0 * PI)), 0.02);
        }
        studio.show(boxes(&roof, &format!("{}{dots}", sky.replace("200", "30"))));
        assert_color(seen(&mut studio, places[1], 1), color * 30.0, 0.02);
    }
}

#[test]
fn a_glowing_panel_lights_particles_and_they_follow_a_lamp_that_goes_out() {
    let place = vec3(0.2, 2.0, 0.3);
    let scene = scene_file(&format!("[[model]]\npath = 'cornell'\n{}", white_dot(place, 0.2)));
    let truth = mean_radiance(&scene, place);
    let mut studio = Studio::new(scene, &format!("{QUICK} gi.tier=baked")).sized(17, 17);
    assert_color(seen(&mut studio, place, 1), truth, 0.1);
    studio.renderer.configure(settings(&format!("{QUICK} gi.tier=realtime")), &|_| ()).unwrap();
    assert_color(seen(&mut studio, place, 50), truth, 0.1);

    let lamp = "[[light]]\ntype = 'point'\nposition = [0.5, 1, 0]\nintensity = 100\ntoggles = [1]\n";
    studio.show(boxes(&[[[-1.0, 0.0, -1.0], [1.0, 2.5, 1.0]]], &format!("{lamp}{}", white_dot(place, 0.2))));
    let (lit, view) = (level(seen(&mut studio, place, 20)), facing(place));
    let after = (0..60_u8).map(|frame| level(middle(&studio.hdr_at(view, 1.0 + f32::from(frame) / 60.0))));
    let after: Vec<_> = after.collect();
    assert!(lit > 10.0 && after[59] < 0.05 * lit, "from {lit} to {after:?}");
}
