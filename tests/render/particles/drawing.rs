//! Where particles are, and how they cover each other and the scene. They glow, so that no light matters.

use std::f32::consts::PI;

use conelight::glam::{Vec3Swizzles, vec3};

use super::*;

const RED: &str = "emission = [1, 0, 0]\nadditive = true\n";

fn studio() -> Studio {
    Studio::new(boxes(&NOTHING, ""), "gi.tier=off").sized(65, 65)
}

fn emitter(keys: &str) -> Scene {
    boxes(&NOTHING, &format!("[[emitter]]\nposition = [0, 0, 0]\n{keys}"))
}

/// The red light in cd, its middle, and its mean squared distance from there along X and Y.
fn moments(picture: &Picture, height_m: f32) -> (f32, Vec2, Vec2) {
    let total: f32 = reds(picture, height_m).map(|(_, red)| red).sum();
    let mean = |of: &dyn Fn(Vec2) -> Vec2| {
        reds(picture, height_m).map(|(at, red)| of(at) * red).sum::<Vec2>() / total
    };
    let centre = mean(&|at| at);
    (total * (height_m / picture.size().y as f32).powi(2), centre, mean(&|at| (at - centre).powf(2.0)))
}

/// A dot's opacity is (1 - r²)², which covers a third of its disc.
fn dot_m2(size_m: f32) -> f32 {
    PI * size_m * size_m / 12.0
}

const THROWN: &str = "direction = [3, 4, 0]\nspeed = 7\ngravity = 9.8\nwind = [-4, 1, 0]\n";

/// The way of [`THROWN`], by small steps.
fn thrown(drag_hz: f64, time_s: f32) -> Vec2 {
    let (mut position, mut velocity, step_s) =
        (DVec3::ZERO, DVec3::new(4.2, 5.6, 0.0), f64::from(time_s) / 1e5);
    for _ in 0..100_000 {
        velocity += ((DVec3::new(-4.0, 1.0, 0.0) - velocity) * drag_hz - DVec3::Y * 9.8) * step_s;
        position += velocity * step_s;
    }
    position.xy().as_vec2()
}

#[test]
fn a_particle_flies_by_gravity_drag_and_wind_and_its_ribbon_lies_along_the_way() {
    let mut studio = studio();
    for drag_hz in [0.0, 0.07, 1.5, 30.0] {
        studio.show(emitter(&format!("{DOT}{RED}{THROWN}size = 1.5\ndrag = {drag_hz}\nstart = 5000")));
        for age_s in [0.25, 1.125] {
            let (_, centre, _) = moments(&studio.hdr_at(front(12.0), 5000.0 + age_s), 12.0);
            assert!(centre.distance(thrown(drag_hz, age_s)) < 0.005, "{centre} with a drag of {drag_hz}");
        }
    }

    let ribbon = format!("{DOT}{RED}{THROWN}size = 0.3\ntrail = 0.8\nsegments = 24");
    let picture = studio.show(emitter(&ribbon)).hdr_at(front(10.0), 1.0);
    studio.size *= 5;
    let sharp = studio.hdr_at(front(10.0), 1.0);
    let red_at = |place: Vec2| {
        reds(&sharp, 10.0).min_by(|a, b| a.0.distance(place).total_cmp(&b.0.distance(place))).unwrap().1
    };
    for back in [0.1, 0.35, 0.6, 0.85] {
        let on_way = thrown(0.0, 1.0 - 0.8 * back);
        assert!((red_at(on_way) - (1.0 - back)).abs() < 0.04, "{} at {back}", red_at(on_way));
        assert_eq!([red_at(on_way + 0.3 * Vec2::Y), red_at(on_way - 0.3 * Vec2::Y)], [0.0; 2]);
    }
    assert_eq!([red_at(thrown(0.0, 0.15)), red_at(thrown(0.0, 1.05))], [0.0; 2]);
    // Where it is under three pixels wide, it is as much fainter as it is drawn wider.
    assert_near(moments(&picture, 10.0).0, moments(&sharp, 10.0).0, 0.05);
}

#[test]
fn rates_shapes_ranges_and_curves_give_the_light_that_they_add_up_to() {
    let mut studio = studio();
    // Each is far smaller than a pixel, and is drawn as a dot with this variance.
    let (stream, blur) = (
        format!("{RED}look = 'dot'\nsize = 0.01\nrate = 4000\nlife = 2\n"),
        (1.5 * 4.0 / 65_f32).powi(2) / 8.0,
    );
    for (keys, variance) in [
        ("shape = 'box'\nextent = [3, 1, 1]", vec2(9.0, 1.0) / 12.0),
        ("shape = 'box'\nextent = [3, 1, 1]\nrotation = [0, 0, 90]", vec2(1.0, 9.0) / 12.0),
        ("extent = 3", Vec2::splat(9.0 / 20.0)),
        ("shape = 'cylinder'\nextent = [3, 1, 3]", vec2(9.0 / 16.0, 1.0 / 12.0)),
        // Each of the two waves adds the square of its share.
        ("swirl = 1\nswirl_rate = 50", Vec2::splat(0.375 * 0.375 + 0.125 * 0.125)),
        // The means of the squares of the speed, of the age, and of one part of a direction.
        ("spread = 180\nspeed = [0, 0.9]", Vec2::splat(0.27 * (4.0 / 3.0) / 3.0)),
    ] {
        let (candela, _, ours) =
            moments(&studio.show(emitter(&format!("{stream}{keys}"))).hdr_at(front(4.0), 0.0), 4.0);
        assert_near(candela, 8000.0 * dot_m2(0.01), 0.02);
        assert_color((ours - blur).extend(0.0), variance.extend(0.0), 0.05);
    }
    let varied = format!(
        "{RED}look = 'dot'\nextent = 2\nburst = 8000\nlife = [1, 3]\nsize = [0, 0.3]\nbrightness = [0.5, 1]"
    );
    let (candela, ..) = moments(&studio.show(emitter(&varied)).hdr_at(front(4.0), 1.5), 4.0);
    assert_near(candela, 8000.0 * 0.75 * (dot_m2(0.3) / 3.0) * 0.75, 0.04);

    let curves = "burst = 1\nlife = 4\nlook = 'dot'\nsize = 1\ngrowth = [1, 3]\nopacity = [0, 1, 0.5, 0, 0]\n\
                  emission = [[8, 0, 0], [0, 8, 0], [0, 0, 8]]";
    let picture = studio.show(emitter(curves)).hdr_at(front(4.0), 1.5);
    assert_color(middle(&picture), vec3(2.0, 6.0, 0.0) * 0.75, 0.001);
    assert_near(moments(&picture, 4.0).0, 1.5 * dot_m2(1.75), 0.01);
    assert_eq!(brightest(&studio.hdr_at(front(4.0), 4.0)), 0.0);
}

#[test]
fn nearer_particles_cover_farther_ones_from_either_side() {
    const COUNT: u16 = 20_000;
    const OPACITY: f32 = 0.0002;
    let mut studio = studio().sized(3, 3);
    // The short stream lies within a few hundred keys, so the low digit decides its order.
    for length_m in [16.0, 0.4] {
        let stream = format!(
            "rate = {COUNT}\nlook = 'dot'\nsize = 0.1\ndirection = [0, 0, 1]\nspeed = {length_m}\n\
             opacity = {OPACITY}\nemission = [[1, 0, 0], [0, 0, 1]]"
        );
        studio.show(emitter(&stream));
        let over = |behind: Vec3, age: u16| {
            behind.lerp(Vec3::X.lerp(Vec3::Z, f32::from(age) / f32::from(COUNT)), OPACITY)
        };
        let back = parallel(0.03, Vec3::Z * -20.0);
        assert_color(middle(&studio.hdr_at(front(0.03), 3.0)), (0..COUNT).fold(Vec3::ZERO, over), 0.003);
        assert_color(middle(&studio.hdr_at(back, 3.0)), (0..COUNT).rev().fold(Vec3::ZERO, over), 0.003);
    }
    let layer =
        |z, color| format!("[[emitter]]\n{DOT}position = [0, 0, {z}]\nopacity = 0.5\nemission = {color}\n");
    let layers = [layer(1, Vec3::Y), layer(2, Vec3::X), layer(0, Vec3::Z)].concat();
    assert_color(
        middle(&studio.show(boxes(&NOTHING, &layers)).hdr_at(front(0.03), 0.0)),
        [0.5, 0.25, 0.125],
        0.001,
    );
}

#[test]
fn a_particle_fades_before_a_wall_and_in_fog() {
    let (mut studio, wall) = (studio().sized(9, 9), [[[-5.0, -5.0, -0.1], [5.0, 5.0, 0.0]]]);
    let before_wall = |z: f32, keys| {
        boxes(
            &wall,
            &format!("[[emitter]]\n{DOT}size = 2\nemission = [1, 0, 0]\nposition = [0, 0, {z}]\n{keys}"),
        )
    };
    for view in [front(2.0), look([0.0, 0.0, 5.0], Vec3::ZERO)] {
        for (z, keys, share) in [
            (1.5, "", 1.0),
            (0.3, "", 0.3),
            (0.3, "softness = 0.5", 0.6),
            (0.01, "softness = 0", 1.0),
            (-0.05, "", 0.0),
        ] {
            assert_near(middle(&studio.show(before_wall(z, keys)).hdr_at(view, 0.0)).x, share, 0.01);
        }
    }
    let foggy = settings("gi.tier=off fog.density=0.2 fog.top=100 fog.glow=3 fog.color=0,1,0");
    studio.renderer.configure(foggy, &|_| ()).unwrap();
    let seen = middle(&studio.show(before_wall(2.0, "")).hdr_at(look([0.0, 0.0, 5.0], Vec3::ZERO), 0.0));
    assert_color(seen, (Vec3::Y * 3.0).lerp(Vec3::X, (-0.2 * 3_f32).exp()), 0.005);
}

#[test]
fn a_texture_starts_upright_spins_anticlockwise_and_its_clear_texels_lend_no_colour() {
    let folder = tempfile::tempdir().unwrap();
    let picture = |name: &str, quarters: [[u8; 4]; 4]| {
        let path = folder.path().join(name);
        let texel = |x: u32, y: u32| image::Rgba(quarters[(y / 8 * 2 + x / 8) as usize]);
        image::RgbaImage::from_fn(16, 16, texel).save(&path).unwrap();
        format!("burst = 1\nsize = 2\nemission = [1, 1, 1]\nspin = 180\ntexture = '{}'\n", path.display())
    };
    let quartered = picture("a.png", [[255, 0, 0, 255], [0, 188, 0, 255], [0, 0, 255, 0], [255, 0, 0, 128]]);
    let plain = picture("b.png", [[0, 0, 255, 255]; 4]);
    let text =
        format!("[[emitter]]\nposition = [-1, 0, 0]\n{quartered}[[emitter]]\nposition = [1, 0, 0]\n{plain}");
    let mut studio = studio().sized(64, 32);
    let seen = studio.show(boxes(&NOTHING, &text)).hdr_at(front(2.0), 0.0);
    assert_color(seen.at(8, 8), Vec3::X, 0.01);
    assert_color(seen.at(24, 8), Vec3::Y * 0.5, 0.02);
    assert_color(seen.at(24, 24), Vec3::X * 0.5, 0.02);
    assert_color(patch(&seen, 32..64, 0..32), Vec3::Z, 0.001);
    assert_eq!((seen.at(8, 24), patch(&seen, 0..32, 0..32).z), (Vec3::ZERO, 0.0));
    assert_color(studio.hdr_at(front(2.0), 0.5).at(8, 8), Vec3::Y * 0.5, 0.02);
}

#[test]
fn a_time_always_gives_the_same_picture_even_far_from_the_origin() {
    let smoke = |at: DVec3, seed: u32| {
        let keys = "rate = 300\nburst = 50\nrepeat = 0.7\nlife = [1, 3]\nspeed = [0.2, 1]\nspread = 90\nswirl = 0.4\n\
                    size = [0.2, 0.6]\nspin = [-90, 90]\nopacity = 0.5\nemission = [[1, 0, 0], [0, 1, 1]]";
        boxes_at(at, &NOTHING, &format!("[[emitter]]\nposition = {at}\nseed = {seed}\n{keys}"))
    };
    let (mut studio, view) = (studio(), look([0.0, 1.0, 4.0], Vec3::Y));
    let first = studio.show(smoke(DVec3::ZERO, 1)).hdr_at(view, 7.5);
    for time_s in [100.0, 7.25, 7.4] {
        assert_ne!(studio.hdr_at(view, time_s).pixels(), first.pixels());
    }
    assert_eq!(studio.hdr_at(view, 7.5).pixels(), first.pixels());
    assert_eq!(studio.show(smoke(DVec3::ZERO, 1).frozen_at(7.5)).hdr_at(view, 2.0).pixels(), first.pixels());
    assert!(errors(&studio.show(smoke(DVec3::ZERO, 2)).hdr_at(view, 7.5), &first, 1).0 > 0.05);
    let far = DVec3::new(10_000.0, 0.0, -10_000.0);
    let mut far_view = view;
    far_view.position += far.as_vec3();
    assert!(errors(&studio.show(smoke(far, 1)).hdr_at(far_view, 7.5), &first, 1).1 < 1e-3);
}

#[test]
fn the_parts_of_an_effect_keep_their_delays_in_every_place_and_round() {
    let text = format!(
        "[[effect]]\nname = 'flare'\nposition = [-8, 0, 0]\nstart = 10\nrepeat = 5\n\
         [[effect.emitter]]\nburst = 1\nlook = 'dot'\n{RED}delay = 1\nsize = 1.5\nposition = [0, 2, 2]\n\
         [[effect.decal]]\ndelay = 2\nlife = 1\nsize = [1, 1]\nposition = [0, -2, 0]\ndirection = [0, 0, -1]\nemission = [0, 1, 0]\n\
         [[effect.light]]\ndelay = 3\nduration = 1\ntype = 'point'\nposition = [0, 0, 1]\nintensity = {}\n\
         color = [0, 0, 1]\nstrength = [1, 0]\n\
         [[effect]]\nlike = 'flare'\nposition = [8, 0, 0]\nrotation = [0, 0, 90]\nscale = 2\nstart = 11\n",
        2.0 * PI
    );
    let mut studio = studio();
    studio.show(boxes(&[[[-20.0, -20.0, -0.1], [20.0, 20.0, 0.0]]], &text));
    for (x, up, start_s, scale) in [(-8.0, Vec3::Y, 10.0, 1.0), (8.0, Vec3::NEG_X, 11.0, 2.0)] {
        let view = parallel(8.125 * scale, vec3(x, 0.0, 20.0));
        for (since_s, parts) in [
            (-3.5, Vec3::ZERO),
            (0.5, Vec3::ZERO),
            (1.5, Vec3::X),
            (2.5, Vec3::Y),
            (3.25, Vec3::Z * 0.75 / (scale * scale)),
            (4.5, Vec3::ZERO),
            (6.5, Vec3::X),
            (12.5, Vec3::Y),
            (13.5, Vec3::Z * 0.5 / (scale * scale)),
        ] {
            let picture = studio.hdr_at(view, start_s + since_s);
            let at = |pixels: f32| picture.at((32.0 + up.x * pixels) as u32, (32.0 - up.y * pixels) as u32);
            let seen = vec3(at(16.0).x, at(-16.0).y, at(0.0).z);
            assert!(
                seen.abs_diff_eq(parts, 0.01),
                "{seen} is not {parts}, {since_s} s after the start at {x}"
            );
        }
    }
}

#[test]
fn antialiasing_does_not_wipe_out_a_spark_that_moves() {
    let spark = emitter(&format!("{DOT}{RED}size = 0.25\ndirection = [1, 0, 0]\nspeed = 0.3"));
    let mut studio =
        Studio::new(spark, "gi.tier=off exposure.auto=off exposure.ev100=2 bloom.strength=0").sized(65, 65);
    let peaks = (0..6_u8).map(|frame| {
        studio.renderer.draw(&Shot::new(front(4.0), studio.size, Output::Final).at(frame.into())).unwrap();
        brightest(&studio.renderer.picture().unwrap())
    });
    let peaks: Vec<_> = peaks.collect();
    assert!(peaks[0] > 0.1 && peaks[5] > 0.7 * peaks[0], "{peaks:?}");
}

#[test]
fn there_is_no_pass_and_no_memory_unless_a_particle_may_show() {
    let mut studio = studio();
    let mut cost = |scene: Scene| {
        studio.show(scene).hdr_at(front(4.0), 1.0);
        studio.renderer.wait().unwrap();
        let last = studio.renderer.take_profiles().pop().unwrap();
        let passes = last.passes.iter().filter(|pass| pass.group() == "particles").map(|pass| pass.name);
        let images =
            studio.renderer.intermediate_names().into_iter().filter(|name| name.starts_with("particles"));
        (passes.collect::<Vec<_>>(), images.count(), last.counters.particles)
    };
    let aside = "[[emitter]]\nposition = [9, 0, 0]\nrate = 7";
    for unseen in [boxes(&NOTHING, ""), emitter("rate = 7\nstart = 2"), boxes(&NOTHING, aside)] {
        assert_eq!(cost(unseen), (vec![], 0, 0));
    }
    let (passes, _, count) = cost(emitter(&format!("{RED}rate = 7")));
    assert!(count == 7 && passes.contains(&"particles/draw") && !passes.contains(&"particles/light"));
    assert_eq!(cost(boxes(&NOTHING, "")), (vec![], 0, 0));
}
