//! The GI in the example's engine, under synchronization validation.
#![allow(unsafe_code)]

mod c;
#[path = "../../examples/engine/mod.rs"]
mod engine;

use std::sync::{Mutex, PoisonError};

use conelight::ash::vk::{self, Handle};
use conelight::embed::{Conventions, Frame, NormalPacking, Requirements, SampledImage};
use conelight::glam::{DAffine3, UVec2, Vec2, Vec3, uvec2, vec2, vec3};
use conelight::{
    Cache, Gpu, GpuOptions, Light, Material, Output, Picture, Renderer, Settings, Shape, Shot, Space, Up,
    View,
};
use engine::{Engine, Level, Shown};

const SIZE: UVec2 = uvec2(160, 90);
const FRAMES: u32 = 150;

/// Debian 12's layer crashes if one thread makes a device while another uses one.
fn validated(test: impl FnOnce()) {
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
    test();
    let messages = std::mem::take(&mut *engine::vulkan::MESSAGES.lock().unwrap());
    assert_eq!(messages[..messages.len().min(3)], [""; 0]);
}

fn unusual() -> Conventions {
    Conventions {
        space: Space { up: Up::Z, is_left_handed: true, metres_per_unit: 0.01 },
        has_reversed_depth: false,
        has_clip_y_up: true,
        normals: NormalPacking::UnsignedOctahedral,
        has_view_normals: true,
        frames_in_flight: 3,
        ..Conventions::default()
    }
}

/// All but the last frame are jittered if `jitters`.
fn drawn(engine: &mut Engine, shown: Shown, frames: u32, jitters: bool) -> Picture {
    for left in (0..frames).rev() {
        engine.jitter = ((vec2(0.754_877, 0.569_84) * left as f32 + 0.5).fract() - 0.5) * f32::from(jitters);
        engine.draw(shown).unwrap();
    }
    let picture = engine.picture().unwrap();
    picture.save(format!("{}/embed-{}-{jitters}.png", env!("CARGO_TARGET_TMPDIR"), shown as u32)).unwrap();
    picture
}

/// Over squares of 10 pixels, which leaves out the noise of the two.
fn error(ours: &Picture, truth: &Picture) -> f32 {
    let square = |picture: &Picture, at: u32| {
        (0..100).map(|i| picture.at(at % 16 * 10 + i % 10, at / 16 * 10 + i / 10)).sum::<Vec3>()
    };
    let each = |at: u32| {
        (square(ours, at) - square(truth, at)).abs().element_sum()
            / (square(truth, at) + 10.0 * truth.mean()).element_sum()
    };
    let error = (0..144).map(each).sum::<f32>() / 144.0;
    println!("error {error}, energy {}", ours.mean().element_sum() / truth.mean().element_sum());
    error
}

#[test]
fn its_gi_is_the_renderers_under_two_sets_of_conventions() {
    validated(|| {
        let (level, gpu) = (Level::room(true), Gpu::new(&GpuOptions::default()).unwrap());
        let scene = level.world(&Conventions::default()).unwrap().scene().unwrap();
        let mut renderer = Renderer::new(&gpu, scene, Settings::default(), &Cache::none(), &|_| ()).unwrap();
        let shot = Shot::new(View::looking_at(level.eye, level.target, level.fov_deg), SIZE, Output::Gi);
        (0..FRAMES).for_each(|_| renderer.draw(&shot).unwrap());
        let truth = renderer.picture().unwrap();
        for (conventions, jitters) in [(Conventions::default(), false), (unusual(), true)] {
            let mut engine = Engine::new(Level::room(true), conventions, SIZE, true).unwrap();
            assert!(error(&drawn(&mut engine, Shown::Gi, FRAMES, jitters), &truth) < 0.02);
            assert!(error(&drawn(&mut engine, Shown::Froxels, 1, jitters), &truth) < 0.15);
            assert!(drawn(&mut engine, Shown::Voxels, 3, jitters).mean().min_element() > 100.0);
            let needs = Requirements::of(&Settings::default(), &conventions, SIZE);
            assert!((0.5..1.0).contains(
                &(engine.gi.memory_bytes() as f64 / (needs.device_bytes + needs.upload_bytes) as f64)
            ));
        }
    });
}

#[test]
fn a_sealed_room_is_black_until_it_is_given_a_lamp_or_something_that_glows() {
    validated(|| {
        let mut engine = Engine::new(Level::room(false), unusual(), SIZE, true).unwrap();
        for shown in [Shown::Gi, Shown::Froxels] {
            let picture = drawn(&mut engine, shown, 10, true);
            assert!(picture.pixels().iter().all(|pixel| pixel.max_element() < 0.01));
        }
        let lit = |engine: &mut Engine| {
            engine.gi.update(&mut engine.world).unwrap();
            drawn(engine, Shown::Gi, 30, false).mean().x
        };
        let lamp = engine.world.add_light(Light::point(vec3(0.0, 0.0, 200.0), Vec3::splat(100.0))).unwrap();
        let by_lamp = lit(&mut engine);
        engine.world.remove_light(lamp).unwrap();
        let ball = engine.world.add_mesh(Shape::sphere(Vec3::ZERO, 10.0)).unwrap();
        // A ball of radiance L and radius r has L π r² candela.
        let glow = engine
            .world
            .add_material(Material::new(Vec3::ZERO).emission(Vec3::splat(100.0 / 0.031_416)))
            .unwrap();
        let bulb = engine.world.add_instance(ball, glow, DAffine3::IDENTITY).unwrap();
        engine.world.move_instance(bulb, DAffine3::from_translation([0.0, 0.0, 200.0].into())).unwrap();
        let by_ball = lit(&mut engine);
        assert!(by_lamp > 2.0 && (1.3..2.3).contains(&(by_ball / by_lamp)), "{by_lamp} {by_ball}");
    });
}

#[test]
fn a_hundred_that_are_made_and_destroyed_leave_no_memory_behind() {
    validated(|| {
        let resident_mib = || {
            std::fs::read_to_string("/proc/self/statm")
                .unwrap()
                .split(' ')
                .nth(1)
                .unwrap()
                .parse::<i64>()
                .unwrap()
                / 256
        };
        let (mut settings, folder) = (Settings::default(), tempfile::tempdir().unwrap());
        settings
            .set("gi.volume_size", "48")
            .unwrap()
            .set("gi.levels", "1")
            .unwrap()
            .set("gi.voxel_size", "0.5")
            .unwrap();
        let (mut engine, mut held) =
            (Engine::new(Level::room(true), Conventions::default(), uvec2(8, 8), true).unwrap(), Vec::new());
        for round in 0..100 {
            engine.gi =
                engine::gi_on(&engine.vulkan, Conventions::default(), &settings, &Cache::at(folder.path()))
                    .unwrap();
            engine.gi.update(&mut engine.world).unwrap();
            // Compiling takes the driver a while, so few of them draw.
            (0..2).filter(|_| round % 20 == 0).for_each(|_| engine.draw(Shown::Gi).unwrap());
            engine.vulkan.wait();
            held.extend((round % 20 == 19).then(|| (engine.vulkan.blocks.borrow().len(), resident_mib())));
        }
        assert!(held[4].0 == held[0].0 && held[4].1 - held[1].1 < 32, "{held:?}");
    });
}

#[test]
fn a_wrong_image_or_camera_is_refused_by_name_and_an_empty_world_is_drawn() {
    validated(|| {
        let mut engine = Engine::new(Level::room(true), Conventions::default(), uvec2(9, 7), true).unwrap();
        let (view, layout) = (vk::ImageView::from_raw(1), vk::ImageLayout::GENERAL);
        let image =
            |format| SampledImage { view, format, layout, size: uvec2(9, 7), ..SampledImage::default() };
        let sound = Frame::new(
            engine.camera(),
            image(vk::Format::D32_SFLOAT),
            image(vk::Format::R16G16B16A16_SFLOAT),
        );
        let mut refused = |name: &str, change: fn(&mut Frame)| {
            let mut frame = sound;
            change(&mut frame);
            // SAFETY: It records nothing.
            let message =
                unsafe { engine.gi.record(vk::CommandBuffer::from_raw(1), &frame) }.unwrap_err().to_string();
            assert!(message.starts_with(name), "{message}");
        };
        refused("frame.depth: its view", |it| it.depth.view = vk::ImageView::null());
        refused("frame.depth: its format", |it| it.depth.format = vk::Format::R32_UINT);
        refused("frame.normals: its format", |it| it.normals.format = vk::Format::R8G8B8A8_UNORM);
        refused("frame.normals: it is 9x8", |it| it.normals.size.y = 8);
        refused("frame.normals: it cannot be sampled", |it| it.normals.layout = vk::ImageLayout::UNDEFINED);
        refused("frame.exposure", |it| it.exposure = 0.0);
        refused("jitter", |it| it.camera.jitter = Vec2::NAN);
        refused("view_from_world", |it| it.camera.view_from_world = it.camera.view_from_world.transpose());
        refused("clip_from_view: its depth", |it| it.camera.clip_from_view.w_axis *= -1.0);

        let mut empty = conelight::World::default();
        empty.set_sky_by_direction(|_| Vec3::splat(500.0)).unwrap();
        engine.gi.update(&mut empty).unwrap();
        assert!((drawn(&mut engine, Shown::Gi, 2, false).at(4, 3).x / 500.0 - 1.0).abs() < 0.02);
    });
}
