//! Scenes whose answers are known exactly.

use std::f32::consts::PI;

use super::*;
use crate::scene::{Light, Material, SceneBuilder, Shading, Shape, Texture, Wrap};

fn lambert() -> SceneBuilder {
    let mut builder = SceneBuilder::new("exact");
    builder.shading(Shading::Lambert);
    builder
}

fn with(mut builder: SceneBuilder, shape: Shape, material: Material) -> SceneBuilder {
    let material = builder.material(material);
    builder.add(shape, material);
    builder
}

/// Faces up. Its texture's right is +X and its top is −Z.
fn ground() -> Shape {
    Shape::quad(Vec3::new(-50.0, 0.0, 50.0), Vec3::X * 100.0, Vec3::Z * -100.0)
}

/// The one pixel that looks from `eye` at the origin.
fn probe(scene: &Scene, eye: Vec3, output: Output, samples: u32) -> Vec3 {
    let view = View::looking_at(eye, Vec3::ZERO, 0.1);
    reference(scene, &view, UVec2::ONE, output, samples, &|_| ()).unwrap().at(0, 0)
}

#[track_caller]
fn assert_near(value: Vec3, truth: Vec3, tolerance: f32) {
    assert!((value - truth).abs().cmple(truth * tolerance).all(), "{value} should be {truth}");
}

const EYE: Vec3 = Vec3::new(0.3, 0.5, 0.4);

#[test]
fn a_glowing_closed_room_reaches_emission_over_absorption() {
    let albedo = Vec3::new(0.9, 0.5, 0.1);
    for room in [Shape::cuboid(-Vec3::ONE, Vec3::ONE), Shape::sphere(Vec3::ZERO, 1.0)] {
        let scene = with(lambert(), room.flipped(), Material::new(albedo).emission(Vec3::splat(2.0))).build();
        assert_near(probe(&scene, EYE, Output::Hdr, 8192), 2.0 / (1.0 - albedo), 0.015);
    }
}

#[test]
fn a_lamp_over_a_plane_falls_off_with_the_square_and_the_cosine() {
    let mut builder = with(lambert(), ground(), Material::new(Vec3::splat(0.5)));
    builder.light(Light::point(Vec3::new(3.0, 4.0, 0.0), Vec3::splat(100.0)));
    let (scene, direct) = (builder.build(), Vec3::splat(100.0 / 25.0 * 0.8 / PI));
    assert_near(probe(&scene, EYE, Output::Direct, 1), direct, 1e-3);
    assert_near(probe(&scene, EYE, Output::Hdr, 16), direct * 0.5, 1e-3);
    assert_eq!(probe(&scene, EYE, Output::Gi, 16), Vec3::ZERO);
    assert_eq!(probe(&scene, -EYE, Output::Direct, 1), Vec3::ZERO);
}

#[test]
fn the_sky_lights_both_sides_of_a_plane() {
    let (mut builder, sky) =
        (with(lambert(), ground(), Material::new(Vec3::splat(0.5))), Vec3::new(1.0, 2.0, 3.0));
    builder.sky(sky);
    let scene = builder.build();
    assert_near(probe(&scene, EYE, Output::Gi, 16), sky, 1e-4);
    assert_near(probe(&scene, -EYE, Output::Hdr, 16), sky * 0.5, 1e-4);
}

#[test]
fn a_glowing_rectangle_gives_its_form_factor_from_the_front_only() {
    let (x, y) = (1.0_f32, 2.0_f32);
    let panel = Shape::quad(Vec3::Y, Vec3::X * x, Vec3::Z * y);
    for (panel, truth) in [(panel.clone(), form_factor(x, y)), (panel.flipped(), 0.0)] {
        let builder = with(lambert(), ground(), Material::new(Vec3::ZERO));
        let scene = with(builder, panel, Material::new(Vec3::ZERO).emission(Vec3::ONE)).build();
        assert_near(probe(&scene, EYE, Output::Gi, 4096), Vec3::splat(truth), 0.005);
    }
}

/// The share of the sky that a rectangle fills, from one metre under its corner.
fn form_factor(x: f32, y: f32) -> f32 {
    let term = |a: f32, b: f32| a / a.hypot(1.0) * (b / a.hypot(1.0)).atan();
    (term(x, y) + term(y, x)) / (2.0 * PI)
}

#[test]
fn a_rectangle_light_gives_its_form_factor_as_direct_light_from_the_front_only() {
    // From tiny to one that fills the sky, and off to one side.
    for (low, high) in [
        ([0.0, 0.0], [0.01, 0.02]),
        ([0.0, 0.0], [1.0, 2.0]),
        ([-30.0, -9.0], [20.0, 40.0]),
        ([0.5, -3.0], [2.0, -1.0]),
    ] {
        let (low, high) = (Vec2::from(low), Vec2::from(high));
        let share = form_factor(high.x, high.y) - form_factor(low.x, high.y) - form_factor(high.x, low.y)
            + form_factor(low.x, low.y);
        let (centre, size) = ((low + high) / 2.0, high - low);
        for (direction, truth) in [(Vec3::NEG_Y, share), (Vec3::Y, 0.0)] {
            let mut builder = with(lambert(), ground(), Material::new(Vec3::ONE));
            let candela = Vec3::splat(size.element_product());
            builder.light(Light::rectangle(Vec3::new(centre.x, 1.0, centre.y), direction, size, candela));
            let scene = builder.build();
            assert_near(probe(&scene, EYE, Output::Direct, 1024), Vec3::splat(truth), 0.003);
            assert_eq!(probe(&scene, EYE, Output::Gi, 16), Vec3::ZERO);
        }
    }
}

#[test]
fn a_rectangle_light_flush_with_a_ceiling_casts_a_soft_shadow() {
    let ceiling = Shape::quad(Vec3::new(-4.0, 1.0, -4.0), Vec3::X * 8.0, Vec3::Z * 8.0);
    let mut builder =
        with(with(lambert(), ground(), Material::new(Vec3::ONE)), ceiling, Material::new(Vec3::ONE));
    builder.light(Light::rectangle(Vec3::Y, Vec3::NEG_Y, Vec2::splat(2.0), Vec3::splat(4.0)));
    // Halfway up, it hides all of the light that has an X below -0.5.
    let screen = Shape::quad(Vec3::new(-0.25, 0.5, -5.0), Vec3::X * -5.0, Vec3::Z * 10.0);
    let scene = with(builder, screen, Material::new(Vec3::ZERO)).build();
    let truth = 2.0 * (form_factor(1.0, 1.0) + form_factor(0.5, 1.0));
    assert_near(probe(&scene, EYE, Output::Direct, 4096), Vec3::splat(truth), 0.005);
}

#[test]
fn a_sealed_box_in_the_sun_is_black_inside() {
    let mut builder = lambert();
    let white = builder.material(Material::new(Vec3::splat(0.8)));
    builder.place(Shape::cuboid(-Vec3::ONE, Vec3::ONE), white, glam::DAffine3::from_rotation_y(0.5));
    builder.sky(Vec3::splat(5000.0)).light(Light::directional(Vec3::new(0.3, -1.0, 0.2), Vec3::splat(1e5)));
    let view = View::looking_at(Vec3::ZERO, Vec3::ONE, 100.0);
    let picture = reference(&builder.build(), &view, UVec2::splat(24), Output::Hdr, 16, &|_| ()).unwrap();
    assert_eq!(picture.mean(), Vec3::ZERO);
}

#[test]
fn a_mirror_shows_a_glowing_ball_in_its_own_tint() {
    let tint = Vec3::new(1.0, 0.7, 0.3);
    let builder =
        with(SceneBuilder::new("mirror"), ground(), Material::new(tint).metallic(1.0).roughness(0.0));
    let ball = Material::new(Vec3::ZERO).metallic(1.0).emission(Vec3::splat(10.0));
    let scene = with(builder, Shape::sphere(EYE * Vec3::new(-4.0, 4.0, -4.0), 0.5), ball).build();
    for output in [Output::Hdr, Output::Specular] {
        assert_near(probe(&scene, EYE, output, 1024), tint * 10.0, 0.01);
    }
}

#[test]
fn the_roughest_white_metal_loses_no_light() {
    let mut builder = with(SceneBuilder::new("metal"), ground(), Material::new(Vec3::ONE).metallic(1.0));
    builder.sky(Vec3::ONE);
    // At alpha 1 and head on, one bounce has the integrand cos / (2π (1 + cos)), which gives 1 − ln 2.
    assert!((super::microfacet::directional_albedos(1.0, 1.0).x - (1.0 - 2.0_f32.ln())).abs() < 0.005);
    assert_near(probe(&builder.build(), Vec3::Y, Output::Hdr, 4096), Vec3::ONE, 0.005);
}

#[test]
fn picking_one_of_500_lamps_adds_up_to_all_of_them() {
    let mut builder = with(lambert(), ground(), Material::new(Vec3::ONE));
    for index in 0..500 {
        let position =
            Vec3::new((index % 10) as f32 - 4.2, (index / 100) as f32 - 0.5, (index / 10 % 10) as f32 - 3.1);
        let candela = Vec3::new(1.0, (index % 7) as f32, 2.0);
        builder.light(match index % 3 {
            0 => Light::spot(position * 3.0, Vec3::NEG_Y, candela, 30.0, 50.0),
            1 => Light::rectangle(position * 3.0, -position, Vec2::new(1.0, 6.0), candela),
            _ => Light::point(position * 3.0, candela),
        });
    }
    let scene = builder.build();
    let tracer = Tracer::new(&scene);
    let at = tracer.layers(super::Sender::Camera(Vec3::Y), Vec3::NEG_Y).next().unwrap().1.receiver;
    let brdf = Brdf::white(at.normal);
    let sum: Vec3 =
        (0..65536).map(|index| tracer.sample_direct(at, &brdf, &mut Sampler::new(1, index))).sum();
    let rectangles: Vec3 =
        (0..256).map(|index| tracer.sample_sized(at, &brdf, &mut Sampler::new(2, index))).sum();
    assert_near(sum / 65536.0, tracer.direct(at, &brdf) + rectangles / 256.0, 0.01);
}

#[test]
fn red_in_a_normal_map_leans_right_and_green_up() {
    let mut builder = SceneBuilder::new("bumps");
    let texture =
        builder.texture(Texture::new(UVec2::ONE, vec![[191, 255, 255, 255]], false, [Wrap::Repeat; 2]));
    let scene =
        with(builder, ground(), Material::new(Vec3::ONE).textured(crate::Slot::Normal, texture)).build();
    let normal = Vec3::new(0.5, 1.0, -1.0).normalize();
    assert_near(probe(&scene, EYE, Output::Normal, 1), normal * 0.5 + 0.5, 0.01);
    assert_near(probe(&scene, -EYE, Output::Normal, 1), normal * -0.5 + 0.5, 0.01);
}

#[test]
fn what_cannot_be_traced_is_an_input_error() {
    let (scene, view) = (lambert().build(), View::looking_at(EYE, Vec3::ZERO, 60.0));
    let trace =
        |size, output, samples| reference(&scene, &view, UVec2::splat(size), output, samples, &|_| ());
    assert!(trace(2, Output::Final, 1).is_ok());
    for (size, output, samples) in
        [(2, Output::Voxels, 1), (0, Output::Gi, 1), (1 << 16, Output::Gi, 1), (2, Output::Gi, 0)]
    {
        assert!(matches!(trace(size, output, samples), Err(Error::Input(_))));
    }
}

/// A lamp in a white can of 10 cm that hangs over the origin.
fn can_over_ground() -> Scene {
    let mut can = Shape::cuboid(Vec3::new(-0.05, 2.0, -0.05), Vec3::new(0.05, 2.2, 0.05));
    can.triangles.drain(4..6);
    let mut builder =
        with(with(lambert(), ground(), Material::new(Vec3::ZERO)), can, Material::new(Vec3::splat(0.8)));
    builder.light(Light::point(Vec3::new(0.0, 2.15, 0.0), Vec3::splat(100.0)));
    builder.build()
}

#[test]
fn a_white_can_lets_out_its_lamps_light_as_a_plain_path_tracer_finds() {
    let scene = can_over_ground();
    let (rays, lamp) = (crate::trace::rays::Rays::new(&scene), &scene.lights[0]);
    // Paths from the mouth of the can, lit by the lamp alone at each vertex.
    let radiance = |index: u32| {
        let mut sampler = Sampler::new(0, index);
        let mouth = (sampler.pair() - 0.5) * 0.1;
        let mut origin = Vec3::new(mouth.x, 2.0, mouth.y);
        let (mut direction, mut weight, mut sum) = (origin.normalize(), 1.0, 0.0);
        while let Some(hit) = rays.nearest(origin, direction, 0.5).filter(|_| weight > 1e-3) {
            let at = Surface::new(&scene, &scene.mesh, &hit, direction).receiver;
            let (to_light, _, lux) = lamp.arriving_at(at.origin);
            weight *= 0.8;
            sum += weight * lux.x * to_light.dot(at.normal).max(0.0) / PI;
            (origin, direction) =
                (at.origin, crate::trace::sampler::cosine_direction(at.normal, sampler.pair()));
        }
        sum
    };
    let truth = (0..40_000).map(radiance).sum::<f32>() / 40_000.0 * 0.01 / (4.0 * PI);
    assert_near(probe(&scene, EYE, Output::Gi, 8192), Vec3::splat(truth), 0.05);
}

#[test]
fn it_goes_on_until_the_noise_that_it_is_asked_for_and_that_is_its_true_error() {
    let (scene, view) = (can_over_ground(), View::looking_at(EYE, Vec3::ZERO, 60.0));
    let trace =
        |effort| reference_with(&scene, &view, UVec2::splat(12), Output::Gi, effort, &|_| ()).unwrap();
    let (picture, truth) =
        (trace(Effort { noise: Some(0.1), ..Effort::of(1 << 20) }), trace(Effort::of(16_384)));
    let (noise, comparison) = (picture.noise().unwrap(), crate::compare(&picture, &truth).unwrap());
    assert!((0.05..=0.1).contains(&noise), "{noise}");
    assert!(
        (comparison.error / comparison.noise.unwrap() - 1.0).abs() < 0.25,
        "{} for {noise}",
        comparison.error
    );
}

fn meter(builder: SceneBuilder) -> LightMeter {
    LightMeter::new(builder.build().into(), &View::looking_at(Vec3::new(0.1, 1.6, 0.1), Vec3::X, 60.0))
}

#[test]
fn the_meter_splits_a_point_s_light_by_source() {
    let room = Material { name: "panel".into(), ..Material::new(Vec3::splat(0.5)).emission(Vec3::ONE) };
    let mut builder = with(lambert(), Shape::sphere(Vec3::ZERO, 2.0).flipped(), room);
    builder.lamp(crate::Lamp::new("bulb", Light::point(Vec3::ZERO, Vec3::splat(40.0))));
    let light = meter(builder).sources(DVec3::new(0.0, -1.97, 0.0), Vec3::Y);
    // At an albedo of a half, the bounces add as much again.
    let expected = [
        (Source::Light("bulb".into()), [40.0 / 1.97_f32.powi(2), 10.0]),
        (Source::Glow("panel".into()), [PI; 2]),
    ];
    assert_eq!(light.sources.len(), 2);
    for ((source, lux), (name, truth)) in light.sources.iter().zip(expected) {
        assert_eq!(*source, name);
        assert_near(Vec2::from(*lux).extend(1.0), Vec2::from(truth).extend(1.0), 0.03);
    }
    assert!(light.openings.is_empty() && light.bounces[0].0 == "panel");
    assert_near(Vec3::splat(light.bounces[0].1), Vec3::splat(10.0 + PI), 0.03);
}

/// Black, 6 m square and 3 m high, with a skylight and a window of 1 m² each.
fn room_with_two_openings() -> SceneBuilder {
    let mut builder = lambert();
    let black = builder.material(Material::new(Vec3::ZERO));
    let mut wall = |corner: Vec3, [u, v]: [Vec3; 2], [columns, rows]: [i32; 2], hole: [i32; 2]| {
        for (x, y) in
            (0..columns * rows).map(|at| (at % columns, at / columns)).filter(|&at| at != hole.into())
        {
            builder.add(Shape::quad(corner + u * x as f32 + v * y as f32, u, v), black);
        }
    };
    let (low, whole) = (Vec3::new(-3.0, 0.0, -3.0), [-1; 2]);
    wall(low, [Vec3::X, Vec3::Z], [6, 6], whole);
    wall(low + Vec3::Y * 3.0, [Vec3::X, Vec3::Z], [6, 6], [1, 3]);
    wall(low, [Vec3::X, Vec3::Y], [6, 3], whole);
    wall(low + Vec3::Z * 6.0, [Vec3::X, Vec3::Y], [6, 3], whole);
    wall(low, [Vec3::Z, Vec3::Y], [6, 3], whole);
    wall(low + Vec3::X * 6.0, [Vec3::Z, Vec3::Y], [6, 3], [3, 1]);
    builder
}

#[test]
fn the_meter_finds_the_openings_that_daylight_comes_through() {
    let mut builder = room_with_two_openings();
    builder.sky(Vec3::splat(1000.0));
    let meter = meter(builder);
    let light = meter.sources(DVec3::ZERO, Vec3::Y);
    assert_eq!(light.openings.len(), 2, "{light:?}");
    // Each gives about its area times both cosines over its distance squared.
    let truths = [(DVec3::new(-1.5, 3.0, 0.5), 9.0), (DVec3::new(3.0, 1.5, 0.5), 4.5)];
    for (&(middle, lux), (truth, cosines)) in light.openings.iter().zip(truths) {
        assert!(middle.distance(truth) < 1.0, "{middle} should be {truth}");
        assert_near(Vec3::splat(lux), Vec3::splat(1000.0 * cosines / 11.5_f32.powi(2)), 0.1);
    }
    assert!(meter.sources(DVec3::new(2.0, 3.0, 2.0), Vec3::Y).openings.is_empty());
}

#[test]
fn a_work_plane_fills_the_room_and_reads_the_inverse_square_law() {
    let (mut builder, lamp) = (room_with_two_openings(), Vec3::new(1.0, 2.75, 0.0));
    builder.light(Light::point(lamp, Vec3::splat(100.0)));
    let meter = meter(builder);
    let readings = meter.work_plane(0.75, 1.0, &|_| ()).unwrap();
    assert_eq!(readings.len(), 25);
    for LuxReading { position, lux } in readings {
        let truth = 100.0 * 2.0 / position.as_vec3().distance(lamp).powi(3);
        assert_near(Vec3::new(lux[0], lux[1], position.y as f32), Vec3::new(truth, 0.0, 0.75), 1e-3);
    }
    assert!(meter.work_plane(0.75, 0.0, &|_| ()).is_err());
}
