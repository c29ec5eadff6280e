//! A sky that follows the clock lights and shows as it does in the path tracer.

use std::sync::Arc;

use conelight::glam::{Vec3, vec3};
use conelight::{Output, Scene, View, compare, reference};

use crate::panorama::write;
use crate::studio::{Studio, assert_near, brightest, errors, level, look, scene_file, settings};

/// The Cornell box is open to the south.
fn under(sky: &str) -> Arc<Scene> {
    Arc::new(scene_file(&format!("[[model]]\npath = 'cornell'\nemission_scale = 0\n[sky]\n{sky}")))
}

fn at_box() -> View {
    look([3.5, 4.0, 5.0], [0.0, 1.3, 0.0])
}

#[test]
fn every_tier_matches_the_path_tracer_as_a_setting_moves_the_hour() {
    let scene = under("hour = 3\nspeed = 1");
    for tier in ["realtime", "hybrid", "baked"] {
        let changes = |hour| format!("gi.tier={tier} gi.levels=2 bake.vertex_budget=4000 sky.hour={hour}");
        let mut studio = Studio::new(scene.clone(), &changes(11.0)).sized(64, 36);
        for hour in [11.0, 18.2] {
            studio.renderer.configure(settings(&changes(hour)), &|_| ()).unwrap();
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
            studio.played(at_box(), Output::Hdr, 1, frame as f32 * step_s);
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
    // A bake sees an even sky, so these are even. The sun has set, and there is no moon.
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("even.exr"), 8, |_| Vec3::ONE);
    let sky = |hour: u32, color: &str| format!("[[sky]]\nhour = {hour}\nmap = 'even.exr'\ncolor = {color}\n");
    let list = folder.path().join("skies.toml");
    std::fs::write(&list, format!("version = 1\n{}{}", sky(19, "[900, 500, 300]"), sky(21, "[1, 2, 3]")))
        .unwrap();
    let scene = under(&format!("hour = 19\nspeed = 0.02\ndate = 2026-03-19\nset = '{}'", list.display()));
    let (size, time_s) = ((64, 36).into(), 90.0);
    let truth = reference(&scene.frozen_at(time_s), &at_box(), size, Output::Gi, 64, &|_| ()).unwrap();
    // The last volume does not hold the box, so its cones end on the rim.
    for changes in ["gi.levels=2", "gi.tier=baked", "gi.levels=1 gi.voxel_size=0.05 gi.volume_size=48"] {
        let mut studio =
            Studio::new(scene.clone(), &format!("{changes} bake.vertex_budget=4000 shadow.size=256"))
                .sized(64, 36);
        let ours = studio.played(at_box(), Output::Gi, 60, time_s);
        let ratios = ours.mean() / truth.mean();
        assert!((ratios - 1.0).abs().max_element() < 0.08, "{changes}: {ratios}");
        assert_eq!(studio.renderer.take_warnings().len(), usize::from(changes.contains("baked")));
    }
}

#[test]
fn the_courtyard_is_within_15_percent_of_the_path_tracer_at_noon_and_dusk() {
    let scene = Arc::new(Scene::open("courtyard").unwrap());
    let view = scene.camera(None).unwrap().at(0.0);
    for hour in [12, 18] {
        let mut studio =
            Studio::new(scene.clone(), &format!("sky.hour={hour} shadow.size=512")).sized(96, 52);
        for output in [Output::Gi, Output::Hdr] {
            let (ours, truth) = (studio.render(view, output, 20), studio.reference(view, output, 24));
            let (error, _) = errors(&ours, &truth, 4);
            assert!(error < 0.15, "{output:?} at {hour}: {error}");
        }
    }
}

#[test]
fn no_light_of_noon_is_left_soon_after_a_jump_into_the_night() {
    let scene = under("hour = 12\nspeed = 0.001\ndate = 2026-03-19");
    let (inside, night_s) = (look([0.0, 1.5, 3.0], [0.0, 1.3, 0.0]), 12_000.0);
    let mut studio = Studio::new(scene.clone(), "gi.levels=2 shadow.size=256").sized(64, 36);
    studio.played(inside, Output::Gi, 30, 1.0);
    let ours = studio.played(inside, Output::Gi, 20, night_s);
    let truth = reference(&scene.frozen_at(night_s), &inside, studio.size, Output::Gi, 32, &|_| ()).unwrap();
    assert_near(level(ours.mean()), level(truth.mean()), 0.15);
}

#[test]
fn fast_twilight_does_not_lag_and_leaves_lamplight_alone() {
    // The sky loses 2% in each frame.
    let day = "hour = 18\nspeed = 0.1\ndate = 2026-03-19\n";
    let lamp = "[[light]]\ntype = 'point'\nposition = [0, 2, -0.5]\nintensity = 300";
    let inside = look([0.0, 1.5, 3.0], [0.0, 1.3, 0.0]);
    let time_s = 5.0;
    for rest in ["", lamp] {
        let scene = under(&format!("{day}{rest}"));
        let mut studio = Studio::new(scene.clone(), "gi.levels=2 shadow.size=256").sized(64, 36);
        let ours = studio.played(inside, Output::Gi, 80, time_s);
        let truth =
            reference(&scene.frozen_at(time_s), &inside, studio.size, Output::Gi, 32, &|_| ()).unwrap();
        assert_near(level(ours.mean()), level(truth.mean()), 0.1);
    }
}
