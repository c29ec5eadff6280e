//! Lights that change, move and crowd, and rectangles.

use conelight::glam::{DAffine3, Vec3, vec2, vec3};
use conelight::{
    Cache, Counters, Light, LightId, Material, ObjectId, Output, Picture, Renderer, Scene, SceneBuilder,
    Shape, View,
};

use crate::studio::*;

const OFF: &str = "gi.tier=off shadow.size=1024";

/// Draws one frame.
fn step(studio: &mut Studio, view: View) -> (Picture, Counters) {
    let picture = studio.render(view, Output::Direct, 1);
    studio.renderer.wait().unwrap();
    (picture, studio.renderer.take_profiles().pop().unwrap().counters)
}

fn at(position: impl Into<Vec3>) -> DAffine3 {
    turned(20.0, position.into())
}

/// A pillar and a crate on the ground, under a sun, a fixed point light and `light`.
fn yard(light: &Light, crate_at: DAffine3) -> (Studio, LightId, ObjectId) {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene.add(ground(6.0), white).add(block([-0.2, 0.0, -0.2], [0.2, 3.5, 0.2]), white);
    scene.light(Light::directional(vec3(0.5, -1.0, 0.2), Vec3::ONE));
    scene.light(Light::point(vec3(-3.0, 2.0, 1.0), Vec3::splat(9.0)));
    scene.light(Light::spot(vec3(3.0, 3.0, -2.0), Vec3::NEG_Y, Vec3::splat(9.0), 20.0, 40.0));
    let id = scene.movable_light("lamp", light.clone());
    let object = scene.object("crate", [(block([-0.4; 3], [0.4; 3]), white)], crate_at);
    (Studio::new(scene.build(), OFF), id, object)
}

fn over_the_yard() -> View {
    look([0.0, 5.0, 5.0], Vec3::ZERO)
}

#[test]
fn a_changed_light_redraws_only_its_own_maps_and_gives_the_picture_of_a_fresh_start() {
    let point = |x: f32, candela: f32| Light::point(vec3(x, 2.0, 1.0), Vec3::splat(candela));
    let (view, crate_at) = (over_the_yard(), at([1.0, 0.4, 2.0]));
    let (mut studio, id, _) = yard(&point(2.0, 9.0), crate_at);
    let (mut last, _) = step(&mut studio, view);
    for (light, maps) in [
        (point(2.0, 20.0), 0),
        (point(2.0, 0.0), 0),
        (point(2.0, 9.0), 0),
        (point(-1.0, 9.0), 6),
        (Light::spot(vec3(1.0, 2.0, 0.0), Vec3::NEG_Y, Vec3::splat(9.0), 30.0, 50.0), 1),
        (Light::rectangle(vec3(1.0, 2.0, 0.0), Vec3::NEG_Y, vec2(1.0, 0.5), Vec3::splat(30.0)), 5),
    ] {
        studio.renderer.set_light(id, light.clone()).unwrap();
        let (picture, counters) = step(&mut studio, view);
        assert_eq!(counters.shadow_maps, maps, "{light:?}");
        assert!(errors(&picture, &last, 4).0 > 0.02, "{light:?} changes nothing");
        assert_alike(&(picture.clone(), step(&mut yard(&light, crate_at).0, view).0), 1e-4, 1e-2);
        last = picture;
    }
}

#[test]
fn a_sun_that_turns_redraws_its_cascade_alone() {
    let sun = |x: f32| Light::directional(vec3(x, -1.0, 0.0), Vec3::ONE);
    let (view, crate_at) = (over_the_yard(), at([1.0, 0.4, 2.0]));
    let (mut studio, id, _) = yard(&sun(-0.8), crate_at);
    step(&mut studio, view);
    studio.renderer.set_light(id, sun(0.6)).unwrap();
    let (picture, counters) = step(&mut studio, view);
    assert_eq!(counters.shadow_maps, 1);
    assert_alike(&(picture, step(&mut yard(&sun(0.6), crate_at).0, view).0), 1e-4, 1e-2);
}

#[test]
fn a_moved_caster_redraws_no_static_map_and_a_resting_one_nothing() {
    let (view, light) = (over_the_yard(), Light::point(vec3(2.0, 2.0, 1.0), Vec3::splat(9.0)));
    let (mut studio, _, object) = yard(&light, at([1.0, 0.4, 2.0]));
    step(&mut studio, view);
    // The last place is close to the lamp, across an edge of its cube.
    for place in [[1.1, 0.4, 2.0], [-1.5, 0.5, 0.3], [3.0, 1.0, -2.0], [1.5, 1.5, 1.0]] {
        studio.renderer.place(object, at(place)).unwrap();
        let (picture, counters) = step(&mut studio, view);
        assert!(counters.shadow_maps == 0 && (1..14).contains(&counters.shadow_patches), "{counters:?}");
        assert_alike(&(picture.clone(), step(&mut yard(&light, at(place)).0, view).0), 1e-4, 1e-2);
        let truth =
            conelight::reference(&studio.renderer.frozen_scene(), &view, SIZE, Output::Direct, 1, &|_| ());
        assert_alike(&(picture, truth.unwrap()), 0.015, 0.4);
        let (_, resting) = step(&mut studio, view);
        assert_eq!((resting.shadow_maps, resting.shadow_patches), (0, 0));
    }
}

#[test]
fn an_object_gets_a_lamp_that_reaches_nothing_else_on_the_screen() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene.add(ground(6.0), white).object("crate", [(block([-0.4; 3], [0.4; 3]), white)], at([0.0, 3.0, 0.0]));
    scene.light(Light::spot(Vec3::Y, Vec3::Y, Vec3::splat(9.0), 10.0, 15.0));
    let picture =
        Studio::new(scene.build(), OFF).render(look([0.0, 1.0, 1.0], [0.0, 2.6, 0.0]), Output::Direct, 1);
    assert_near(brightest(&picture), 9.0 / 1.6_f32.powi(2) / std::f32::consts::PI, 0.02);
}

#[test]
fn lamps_off_the_screen_catch_up_with_an_object_under_the_budget() {
    let built = |crate_at: DAffine3| {
        let mut scene = lambert_scene();
        let white = grey(&mut scene, 0.8);
        scene
            .add(room([0.0, 0.0, 0.0], [4.0, 3.0, 4.0]), white)
            .add(room([20.0, 0.0, 0.0], [24.0, 3.0, 4.0]), white);
        for x in [1.0, 1.5, 2.0, 2.5, 3.0] {
            scene.light(Light::spot(vec3(x, 2.8, 2.0), Vec3::NEG_Y, Vec3::ONE, 40.0, 60.0));
        }
        let object = scene.object("crate", [(block([-0.3; 3], [0.3; 3]), white)], crate_at);
        (Studio::new(scene.build(), &format!("{OFF} shadow.budget=2")), object)
    };
    let (mut studio, object) = built(at([1.5, 1.0, 2.0]));
    let elsewhere = look([21.0, 1.5, 2.0], [24.0, 1.0, 2.0]);
    step(&mut studio, elsewhere);
    studio.renderer.place(object, at([2.5, 1.0, 2.0])).unwrap();
    assert_eq!([(); 4].map(|()| step(&mut studio, elsewhere).1.shadow_patches), [2, 2, 1, 0]);
    let inside = look([2.0, 2.0, 3.8], [2.0, 0.0, 2.0]);
    let fresh = step(&mut built(at([2.5, 1.0, 2.0])).0, inside).0;
    assert_alike(&(step(&mut studio, inside).0, fresh), 1e-4, 1e-2);
}

#[test]
fn voxels_are_lit_again_only_where_a_lamp_has_changed() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.5);
    scene
        .add(room([0.1, 0.1, 0.1], [1.9, 1.9, 1.9]), white)
        .add(room([-9.0, 0.1, -3.0], [-1.0, 3.0, 5.0]), white);
    scene.light(Light::point(vec3(-4.0, 2.0, 1.0), Vec3::ONE));
    let id = scene.movable_light("lamp", Light::point(Vec3::ONE, Vec3::ONE));
    let (mut studio, view) =
        (Studio::new(scene.build(), "gi.levels=1 gi.bake=off"), look([0.3, 1.0, 1.0], Vec3::ONE));
    let all = step(&mut studio, view).1.voxels_lit;
    assert_eq!(step(&mut studio, look([0.4, 1.0, 1.0], Vec3::ONE)).1.voxels_lit, 0);
    for is_on in [false, true] {
        studio.renderer.switch_light(id, is_on).unwrap();
        let lit = step(&mut studio, view).1.voxels_lit;
        assert!(lit > 0 && 3 * lit < all, "{lit} of {all}");
        assert_eq!(step(&mut studio, view).1.voxels_lit, 0);
    }
}

/// Two rooms on either side of a wall of no thickness at X = 0. All lamps are in the one towards +X.
fn crowd(lamps: u32) -> Scene {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene.add(room([-5.0, 0.0, -4.0], [8.0, 3.0, 4.0]), white);
    scene.add(Shape::quad(vec3(0.0, 0.0, -4.0), Vec3::Y * 3.0, Vec3::Z * 8.0), white);
    scene.add(block([3.0, 0.7, -1.0], [5.0, 0.8, 1.0]), white);
    for lamp in 0..lamps {
        let share = (vec3(0.819_172_5, 0.671_043_6, 0.549_700_5) * lamp as f32).fract();
        let position = vec3(0.3, 1.6, -3.7) + vec3(7.4, 1.1, 7.4) * share;
        scene.light(Light::point(position, share + 0.1));
    }
    scene.build()
}

#[test]
fn hundreds_of_lamps_all_shine_and_none_through_a_wall() {
    let mut studio = Studio::new(crowd(300), "gi.tier=off");
    let view = look([7.5, 1.5, 3.5], [2.0, 0.5, 0.0]);
    let (lit, counters) = step(&mut studio, view);
    assert_eq!(counters.lights, 300);
    assert_alike(&(lit.clone(), studio.reference(view, Output::Direct, 1)), 0.08, 0.6);
    for (position, target) in [
        ([-4.0, 1.5, 3.0], [0.0, 1.0, -2.0]),
        ([-1.0, 1.5, 3.5], [-0.5, 0.0, 0.0]),
        ([-0.5, 0.5, 0.0], [0.0, 0.0, 0.0]),
    ] {
        let dark = step(&mut studio, look(position, target)).0;
        println!("{} and {} of {}", level(dark.mean()), brightest(&dark), level(lit.mean()));
        assert!(brightest(&dark) < 1e-3 * level(lit.mean()));
    }
}

#[test]
fn large_maps_follow_the_camera_within_the_budget_and_then_rest() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.8);
    scene.add(block([-5.0, -1.0, -5.0], [205.0, 0.0, 5.0]), white);
    for lamp in 0..100 {
        let position = vec3(2.0 * lamp as f32, 2.0, 0.0);
        scene.add(block(position - vec3(0.3, 1.0, 0.3), position + vec3(0.3, -0.9, 0.3)), white);
        scene.light(Light::spot(position, Vec3::NEG_Y, Vec3::ONE, 40.0, 85.0));
    }
    let mut studio = Studio::new(scene.build(), "gi.tier=off shadow.size=1024 shadow.budget=5");
    let above = |x: u32| look([x as f32, 1.5, 2.5], [x as f32, 0.0, 0.0]);
    let first = step(&mut studio, above(20)).0;
    let mut drawn: Vec<_> =
        (1..=20).map(|stride| step(&mut studio, above(20 + 4 * stride)).1.shadow_maps).collect();
    drawn.extend((0..60).map(|_| step(&mut studio, above(100)).1.shadow_maps));
    // One lamp rises, and on each shelf below it may push one down.
    assert!(
        drawn[..8].iter().any(|&maps| maps > 0) && drawn.iter().all(|&maps| maps <= 20) && drawn[79] == 0,
        "{drawn:?}"
    );
    // The row repeats itself, so the picture is the same if the same lamps have the large maps.
    assert_alike(&(step(&mut studio, above(100)).0, first), 0.01, 0.2);
}

#[test]
fn a_scene_with_too_many_lights_is_refused() {
    let refusal = |light: Light, count: usize| {
        let mut scene = lambert_scene();
        (0..count).for_each(|_| _ = scene.light(light.clone()));
        Renderer::new(&lavapipe(), scene.build(), settings(OFF), &Cache::none(), &|_| ())
            .err()
            .unwrap()
            .to_string()
    };
    assert!(refusal(Light::point(Vec3::Y, Vec3::ONE), 10_241).contains("10241 lights; the limit is"));
    assert!(refusal(Light::directional(Vec3::NEG_Y, Vec3::ONE), 33).contains("33 directional lights"));
}

#[test]
fn a_rectangle_gives_the_irradiance_of_what_lies_above_the_horizon() {
    let tilted = vec3(1.0, -0.3, 0.2);
    // The second stands partly below the ground, and the last has no size at all.
    for (height_m, direction, size_m) in
        [(0.5, Vec3::NEG_Y, vec2(3.0, 1.0)), (0.5, tilted, vec2(1.0, 2.5)), (1.0, tilted, vec2(0.0, 0.0))]
    {
        let mut scene = lambert_scene();
        let white = grey(&mut scene, 0.8);
        scene.add(ground(6.0), white).light(Light::rectangle(
            Vec3::Y * height_m,
            direction,
            size_m,
            Vec3::splat(9.0),
        ));
        let (mut studio, view) = (Studio::new(scene.build(), OFF), look([0.5, 4.0, 2.0], Vec3::X * 0.5));
        assert_alike(
            &(studio.render(view, Output::Direct, 1), studio.reference(view, Output::Direct, 128)),
            0.005,
            0.1,
        );
    }
}

#[test]
fn a_rectangle_is_mirrored_by_polished_and_rough_metal() {
    for roughness in [0.15, 0.3, 0.5, 1.0] {
        let mut scene = SceneBuilder::new("test");
        let metal = scene.material(Material::new(Vec3::splat(0.9)).metallic(1.0).roughness(roughness));
        let light =
            Light::rectangle(vec3(0.0, 1.2, -2.0), vec3(0.2, -0.5, 1.0), vec2(2.0, 1.0), Vec3::splat(9.0));
        scene.add(ground(6.0), metal).light(light);
        let (mut studio, view) = (Studio::new(scene.build(), OFF), look([0.3, 1.3, 2.0], Vec3::ZERO));
        let pictures = (studio.render(view, Output::Hdr, 1), studio.reference(view, Output::Hdr, 512));
        assert_near(level(pictures.0.mean()), level(pictures.1.mean()), 0.04);
        assert_alike(&pictures, 0.04, 0.6);
    }
}

#[test]
fn a_rectangle_casts_softer_shadows_as_it_grows_and_none_of_its_light_through_a_wall() {
    let penumbra = |size_m: f32| {
        let built = |has_caster: bool| {
            let mut scene = lambert_scene();
            let white = grey(&mut scene, 0.8);
            scene
                .add(ground(6.0), white)
                .add(Shape::quad(vec3(-6.0, 0.0, 2.0), Vec3::X * 12.0, Vec3::Y * 4.0), white);
            if has_caster {
                scene.add(block([-3.0, 1.5, -3.0], [0.0, 1.52, 1.5]), white);
            }
            scene.light(Light::rectangle(Vec3::Y * 3.0, Vec3::NEG_Y, vec2(size_m, size_m), Vec3::splat(9.0)));
            Studio::new(scene.build(), OFF)
        };
        let (mut studio, view) = (built(true), look([0.0, 1.0, 0.01], Vec3::ZERO));
        assert_eq!(brightest(&studio.render(look([1.0, 1.5, 4.0], [0.0, 0.0, 2.0]), Output::Direct, 1)), 0.0);
        let [open, shaded] =
            [&mut built(false), &mut studio].map(|studio| studio.render(view, Output::Direct, 1));
        let lit = |x: u32| level(patch(&shaded, x..x + 1, 20..52)) / level(patch(&open, x..x + 1, 20..52));
        assert!(lit(0) == 0.0 && lit(SIZE.x - 1) > 0.99);
        (0..SIZE.x).filter(|&x| (0.05..0.95).contains(&lit(x))).count() as f32
    };
    // The caster is half way up, so the penumbra is as wide as the light. A pixel is 16 mm.
    for size_m in [0.6, 1.2] {
        assert_near(penumbra(size_m) * 0.016, 0.9 * size_m, 0.15);
    }
}

#[test]
fn a_rectangle_bounces() {
    let mut scene = lambert_scene();
    let white = grey(&mut scene, 0.5);
    scene.add(room([-2.0, 0.0, -2.0], [2.0, 2.5, 2.0]), white);
    // So near the wall, a point at its centre would light it quite differently.
    scene.light(Light::rectangle(vec3(0.0, 1.2, -1.6), Vec3::NEG_Z, vec2(3.0, 1.5), Vec3::splat(9.0)));
    assert_alike(
        &Studio::new(scene.build(), "").both(look([1.5, 1.2, 1.8], [-0.5, 1.0, -2.0]), Output::Gi),
        0.1,
        0.5,
    );
}
