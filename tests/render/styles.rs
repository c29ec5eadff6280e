//! Cel shading and motion blur.

use std::f32::consts::PI;

use conelight::glam::{DAffine3, DVec3, Vec3, vec3};
use conelight::{Material, Output, Picture, Scene, Shape, View};

use crate::studio::*;

/// A smooth ball of radius 1 at the origin, before a wall at Z = -3.
fn ball(entries: &str) -> Scene {
    const STEPS: u32 = 48;
    let mut obj = "mtllib ball.mtl\nusemtl ball\n".to_owned();
    for (ring, side) in (0..=STEPS).flat_map(|ring| (0..=STEPS).map(move |side| (ring, side))) {
        let [(wide, y), (z, x)] = [ring, 2 * side].map(|step| (PI * step as f32 / STEPS as f32).sin_cos());
        obj += &format!("v {0} {y} {1}\nvn {0} {y} {1}\n", x * wide, z * wide);
        if ring > 0 && side > 0 {
            let corners = [1, 2, STEPS + 3, STEPS + 2].map(|back| format!(" -{back}//-{back}"));
            obj += &format!("f{}\n", corners.concat());
        }
    }
    obj += "usemtl wall\nv -4 -4 -3\nv 4 -4 -3\nv 4 4 -3\nv -4 4 -3\nf -4 -3 -2 -1\n";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ball.obj"), obj).unwrap();
    std::fs::write(
        folder.path().join("ball.mtl"),
        "newmtl ball\nKd 0.5 0.5 0.5\nnewmtl wall\nKd 0.8 0.2 0.1\n",
    )
    .unwrap();
    scene_file(&format!("[[model]]\npath = '{}'\n{entries}", folder.path().join("ball.obj").display()))
}

fn at_ball() -> View {
    View::looking_at(vec3(0.0, 0.0, 6.0), Vec3::ZERO, 24.0)
}

const SUN: &str = "[[light]]\ntype = 'directional'\ndirection = [-1, 0, -0.5]\nintensity = 1000\n";
const CEL: &str = "[[material]]\nname = 'ball'\nstyle = 'cel'\n";

#[test]
fn a_cel_ball_has_as_many_tones_as_bands_and_other_materials_stay_as_they_were() {
    let mut studio = Studio::new(ball(SUN), "gi.tier=off").sized(96, 96);
    let smooth = studio.render(at_ball(), Output::Direct, 1);
    let tones = |picture: &Picture| {
        let mut tones = Vec::from_iter((12..84).map(|x| picture.at(x, 48).x * PI / 1000.0));
        tones.dedup_by(|a, b| (*a - *b).abs() < 1e-4);
        tones
    };
    assert!(tones(&smooth).len() > 40);
    for (bands, expected) in [(2, &[0.0, 0.55][..]), (4, &[0.0, 0.25, 0.55, 0.85])] {
        studio.renderer.replace_scene(ball(&format!("{SUN}{CEL}bands = {bands}"))).unwrap();
        let banded = studio.render(at_ball(), Output::Direct, 1);
        assert_eq!(tones(&banded).len(), bands, "{:?}", tones(&banded));
        tones(&banded).into_iter().zip(expected).for_each(|(tone, &cosine)| assert_near(tone, cosine, 0.001));
        assert_near(banded.at(94, 2).x, smooth.at(94, 2).x, 1e-5);
    }
}

#[test]
fn cel_shading_steps_indirect_light_and_keeps_its_hue() {
    let sky =
        "[sky]\ncolor = [20, 40, 100]\n[[light]]\ntype = 'point'\nposition = [3, 0, -2]\nintensity = 3000\n";
    let mut studio =
        Studio::new(ball(sky), "gi.tier=baked bake.vertex_budget=4000 bake.samples=32").sized(64, 64);
    let from_side = View::looking_at(Vec3::X * 6.0, Vec3::ZERO, 24.0);
    let smooth = studio.render(from_side, Output::Gi, 1);
    studio.renderer.replace_scene(ball(&format!("{sky}{CEL}bands = 6"))).unwrap();
    let banded = studio.render(from_side, Output::Gi, 1);
    let luminance = |color: Vec3| color.dot(vec3(0.2126, 0.7152, 0.0722));
    let mut on_steps = 0;
    for x in 8..56 {
        let (before, after) = (smooth.at(x, 32), banded.at(x, 32));
        assert!(before.normalize().abs_diff_eq(after.normalize(), 1e-3));
        // Six bands in three stops are half a stop apart.
        assert!((luminance(after) / luminance(before)).log2().abs() <= 0.25);
        let steps = 2.0 * luminance(after).log2();
        on_steps += u32::from((steps - steps.round()).abs() < 1e-3);
    }
    assert!(on_steps >= 32, "{on_steps}");
    assert!(smooth.at(55, 32).normalize().distance(smooth.at(8, 32).normalize()) > 0.1);
}

#[test]
fn an_outline_follows_the_silhouette_and_nothing_else() {
    let entries = format!("[sky]\ncolor = [9, 9, 9]\n{CEL}outline = true");
    let changes = "gi.tier=baked bake.vertex_budget=3000 bake.samples=16";
    let picture = Studio::new(ball(&entries), changes).sized(360, 360).render(at_ball(), Output::Hdr, 1);
    let radius = 180.0 * (1.0_f32 / 6.0).asin().tan() / 12_f32.to_radians().tan();
    let pixels = (0..360).flat_map(|y| (0..360).map(move |x| (x, y)));
    let ink: Vec<_> = pixels.filter(|&(x, y)| picture.at(x, y) == Vec3::ZERO).collect();
    assert!(
        ink.iter().all(|&(x, y)| (radius - 1.0 - (x as f32 - 179.5).hypot(y as f32 - 179.5)).abs() < 1.5)
    );
    // A circle of pixels that touch at their corners has 4√2 of them for each pixel of its radius.
    assert_near(ink.len() as f32, 4.0 * 2_f32.sqrt() * radius, 0.1);
}

#[test]
fn motion_blur_is_as_long_as_the_way_gone_while_the_shutter_is_open() {
    let mut scene = lambert_scene();
    let glow = scene.material(Material::new(Vec3::ZERO).emission(Vec3::ONE));
    let card = Shape::quad(vec3(-0.5, -0.5, 0.0), Vec3::X, Vec3::Y);
    let card = scene.object("card", [(card, glow)], DAffine3::IDENTITY);
    let changes = |shutter: f32| {
        format!(
            "gi.tier=off post.antialiasing=off bloom.strength=0 exposure.auto=off exposure.ev100=3 post.motion_blur={shutter}"
        )
    };
    let mut studio = Studio::new(scene.build(), &changes(0.0)).sized(128, 128);
    // A metre is 32 pixels. Speeds are in pixels a frame.
    let mut shoot = |shutter: f32, card_speed: Vec3, camera_speed: Vec3| {
        studio.renderer.configure(settings(&changes(shutter)), &|_| ()).unwrap();
        let pictures = [-1.0 / 32.0, 0.0].map(|back: f32| {
            studio.renderer.place(card, DAffine3::from_translation(DVec3::from(card_speed * back))).unwrap();
            let target = camera_speed * back;
            studio.render(View::looking_at(target + Vec3::Z * 2.0, target, 90.0), Output::Final, 1)
        });
        let has_pass = studio.renderer.intermediate_names().contains(&"post/blurred".into());
        assert_eq!(has_pass, shutter > 0.0);
        let light = studio.renderer.intermediate(if has_pass { "post/blurred" } else { "post/exposed" });
        (light.unwrap(), pictures[1].clone())
    };
    let (sharp, still) = shoot(0.0, Vec3::X * 16.0, Vec3::ZERO);
    assert!(shoot(1.0, Vec3::ZERO, Vec3::ZERO).1 == still);
    let full = sharp.at(64, 64).x;
    for (shutter, card_speed, camera_speed, length) in [
        (0.5, Vec3::X * 16.0, Vec3::ZERO, [8.0, 0.0]),
        (1.0, Vec3::X * 14.0, Vec3::ZERO, [14.0, 0.0]),
        (0.5, Vec3::ZERO, Vec3::Y * 24.0, [0.0, 12.0]),
        (1.0, Vec3::X * 16.0, Vec3::X * 16.0, [0.0, 0.0]),
    ] {
        let (light, shown) = shoot(shutter, card_speed, camera_speed);
        assert!(shown == shoot(shutter, card_speed, camera_speed).1);
        assert_eq!(shown == still, length == [0.0; 2]);
        // The card's edge, 48 pixels in, becomes an even ramp about that place.
        for at in 32..64 {
            let means = [patch(&light, at..at + 1, 58..70), patch(&light, 58..70, at..at + 1)];
            for (mean, length) in means.into_iter().zip::<[f32; 2]>(length) {
                let expected = (0.5 + (at as f32 + 0.5 - 48.0) / length).clamp(0.0, 1.0);
                assert!((mean.x / full - expected).abs() < 0.04, "{} for {expected} at {at}", mean.x / full);
            }
        }
    }
}

#[test]
fn a_still_post_stays_sharp_before_a_wall_that_rushes_past() {
    let mut scene = lambert_scene();
    let [red, blue] = [Vec3::X, Vec3::Z].map(|glow| scene.material(Material::new(Vec3::ZERO).emission(glow)));
    scene.add(Shape::quad(vec3(-0.25, -2.0, 1.0), Vec3::X * 0.5, Vec3::Y * 4.0), red);
    let wall = Shape::quad(vec3(-9.0, -9.0, 0.0), Vec3::X * 18.0, Vec3::Y * 18.0);
    let wall = scene.object("wall", [(wall, blue)], DAffine3::IDENTITY);
    let changes = "gi.tier=off post.antialiasing=off post.motion_blur=1";
    let mut studio = Studio::new(scene.build(), changes).sized(64, 64);
    for x in [0.0, 1.0] {
        studio.renderer.place(wall, DAffine3::from_translation(DVec3::X * x)).unwrap();
        studio.render(View::looking_at(Vec3::Z * 2.0, Vec3::ZERO, 90.0), Output::Final, 1);
    }
    let light = studio.renderer.intermediate("post/blurred").unwrap();
    // The post covers the columns from 24 to 40.
    assert_eq!(patch(&light, 24..40, 0..64).z, 0.0);
    assert_eq!((patch(&light, 0..24, 0..64) + patch(&light, 40..64, 0..64)).x, 0.0);
}
