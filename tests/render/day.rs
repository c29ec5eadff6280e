//! A sky that follows the clock lights and shows as it does in the path tracer.

use std::sync::Arc;

use conelight::glam::{Vec3, vec3};
use conelight::{Output, Picture, Scene, Shot, View, compare, reference};

use crate::studio::{Studio, assert_near, brightest, level, look, scene_file, settings};

/// The Cornell box is open to the south.
fn under(sky: &str) -> Arc<Scene> {
    Arc::new(scene_file(&format!("[[model]]\npath = 'cornell'\nemission_scale = 0\n[sky]\n{sky}")))
}

fn at_box() -> View {
    look([3.5, 4.0, 5.0], [0.0, 1.3, 0.0])
}

/// The last of some frames that are a sixtieth of a second apart.
fn played(studio: &mut Studio, view: View, output: Output, frames: u32, time_s: f32) -> Picture {
    for left in (0..frames).rev() {
        let shot = Shot::new(view, studio.size, output).at(time_s - left as f32 * Shot::STEP_S);
        studio.renderer.draw(&shot).unwrap();
    }
    studio.renderer.picture().unwrap()
}

#[test]
fn every_tier_matches_the_path_tracer_as_a_setting_moves_the_hour() {
    let scene = under("hour = 3\nspeed = 1");
    for tier in ["realtime", "hybrid", "baked"] {
        let changes = |hour| format!("gi.tier={tier} gi.levels=2 bake.vertex_budget=4000 sky.hour={hour}");
        let mut studio = Studio::new(scene.clone(), &changes(11.0)).sized(64, 36);
        for hour in [11.0, 18.2] {
            studio.renderer.configure(settings(&changes(hour)), &|_| ()).unwrap();
            // After noon, what is left of its light has to fall to a thousandth.
            studio.render(at_box(), Output::Hdr, 30);
            let (ours, truth) = studio.both(at_box(), Output::Hdr);
            let error = compare(&ours, &truth).unwrap().error;
            assert!(error < 0.06, "{tier} at {hour}: {error}");
        }
        assert_eq!(studio.renderer.take_warnings(), [""; 0]);
    }
}

#[test]
fn the_eye_sees_the_same_sky_each_way_as_the_path_tracer_does() {
    for sky in ["hour = 17.3\nrotation = 20", "hour = 9.4\nweather = 0.4"] {
        let mut studio = Studio::new(under(sky), "gi.tier=off").sized(32, 32);
        for towards in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, vec3(0.0, 1.0, 0.1)] {
            let eye = Vec3::Y * 500.0;
            let view = View::looking_at(eye, eye + towards, 80.0);
            let (ours, truth) = (studio.render(view, Output::Hdr, 1), studio.reference(view, Output::Hdr, 1));
            let pairs = ours.pixels().iter().zip(truth.pixels());
            let alike =
                pairs.filter(|&(&ours, &truth)| (ours / truth - 1.0).abs().max_element() < 0.1).count();
            assert!(alike > 32 * 32 * 95 / 100, "{sky}, {towards}: {alike}");
        }
    }
}

#[test]
fn the_full_moon_and_the_stars_are_as_bright_as_in_the_path_tracer() {
    let eye = Vec3::Y * 500.0;
    let mut studio =
        Studio::new(under("hour = 24\nlatitude = 0\ndate = '2026-09-26'"), "gi.tier=off").sized(192, 192);
    let view = View::looking_at(eye, eye + vec3(0.0, 1.0, -0.06), 14.0);
    let (ours, truth) = (studio.render(view, Output::Hdr, 1), studio.reference(view, Output::Hdr, 1));
    assert!((2500.0..5000.0).contains(&brightest(&ours)), "{}", brightest(&ours));
    assert_near(level(ours.mean()), level(truth.mean()), 0.15);

    studio.renderer.replace_scene(under("hour = 24\ndate = '2026-03-19'")).unwrap();
    let view = View::looking_at(eye, eye + vec3(0.0, 1.0, -0.5), 4.0);
    let (ours, truth) = (studio.render(view, Output::Hdr, 1), studio.reference(view, Output::Hdr, 1));
    assert!(brightest(&ours) > 5.0 * level(ours.mean()));
    assert!(compare(&ours, &truth).unwrap().error < 0.02);
}

#[test]
fn the_cube_map_is_rendered_only_when_the_sky_changes() {
    let renders = |sky: &str, step_s: f32| {
        let mut studio = Studio::new(under(sky), "gi.tier=off").sized(8, 8);
        for frame in 0..3 {
            played(&mut studio, at_box(), Output::Hdr, 1, frame as f32 * step_s);
        }
        studio.renderer.wait().unwrap();
        let profiles = studio.renderer.take_profiles();
        Vec::from_iter(profiles.iter().map(|frame| frame.passes.iter().any(|pass| pass.name == "sky/cube")))
    };
    assert_eq!(renders("color = [1, 1, 1]", 1.0), [false; 3]);
    assert_eq!(renders("hour = 9", 1.0), [true, false, false]);
    assert_eq!(renders("hour = 9\nspeed = 1", 0.0), [true, false, false]);
    assert_eq!(renders("hour = 9\nspeed = 1", 1.0), [true; 3]);
}

#[test]
fn light_follows_a_running_day_into_twilight_in_the_volume_and_in_the_bake() {
    // The day starts at noon, and is ten thousand times darker at this time.
    let (scene, time_s) = (under("hour = 12\nspeed = 0.02"), 325.0);
    let truth =
        reference(&scene.frozen_at(time_s), &at_box(), (64, 36).into(), Output::Gi, 64, &|_| ()).unwrap();
    // A bake sees an even sky, and misses the glow in the west.
    for (changes, share) in
        [("gi.levels=2", 0.15), ("gi.tier=baked", 0.4), ("gi.levels=1 gi.voxel_size=0.03", 0.4)]
    {
        let mut studio =
            Studio::new(scene.clone(), &format!("{changes} bake.vertex_budget=4000")).sized(64, 36);
        let ours = played(&mut studio, at_box(), Output::Gi, 60, time_s);
        assert_near(level(ours.mean()), level(truth.mean()), share);
        assert_eq!(studio.renderer.take_warnings().len(), usize::from(changes.contains("baked")));
    }
}
