//! A sky map lights every tier as it does the path tracer.

use std::sync::Arc;

use conelight::glam::{Vec3, vec3};
use conelight::{Output, Scene, compare};

use crate::panorama::{SUN, hazy, sunny, write};
use crate::studio::{Studio, look, scene_file};

/// The Cornell box is open at the front, and the map is far brighter than its panel.
fn under_map(rest: &str) -> Arc<Scene> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sky.exr");
    write(&path, 512, sunny);
    let sky = format!("[sky]\nmap = '{}'\n{rest}", path.display());
    Arc::new(scene_file(&format!("[[model]]\npath = 'cornell'\nemission_scale = 0\n{sky}")))
}

#[test]
fn every_tier_matches_the_path_tracer_and_the_sun_casts_its_shadows() {
    let (scene, view) = (under_map(""), look([3.5, 4.0, 5.0], [0.0, 1.3, 0.0]));
    for tier in ["realtime", "hybrid", "baked"] {
        let changes = format!("gi.tier={tier} gi.levels=2 bake.vertex_budget=4000");
        let mut studio = Studio::new(scene.clone(), &changes).sized(64, 36);
        for (output, limit) in [(Output::Gi, 0.08), (Output::Hdr, 0.06)] {
            let (ours, truth) = studio.both(view, output);
            let error = compare(&ours, &truth).unwrap().error;
            assert!(error < limit, "{tier}, {output:?}: {error}");
            let ratios = ours.mean() / truth.mean();
            println!("{tier}, {output:?}: {error}, {ratios}");
            assert!((ratios - 1.0).abs().max_element() < 0.08, "{tier}, {output:?}: {ratios}");
        }
    }
}

#[test]
fn the_eye_sees_the_map_with_its_sun_and_then_the_one_that_replaces_it() {
    let mut studio = Studio::started(under_map(""), "gi.tier=off").sized(9, 9);
    let eye = Vec3::splat(50.0);
    let off = |studio: &mut Studio, towards: Vec3, expected: Vec3| {
        let seen = studio.render(look(eye, eye + towards), Output::Hdr, 1).at(4, 4);
        (seen / expected - 1.0).abs().max_element()
    };
    assert!(off(&mut studio, SUN, sunny(SUN)) < 0.15);
    assert!(off(&mut studio, Vec3::X, hazy(Vec3::X)) < 0.01);
    studio.renderer.replace_scene(under_map("rotation = 90\ncolor = [1, 2, 3]")).unwrap();
    assert!(off(&mut studio, Vec3::X, hazy(Vec3::Z) * vec3(1.0, 2.0, 3.0)) < 0.01);
}

#[test]
fn a_surface_beyond_the_volume_takes_the_light_of_its_side_of_the_sky() {
    let scene = under_map("[[model]]\npath = 'cornell'\nscale = 100");
    let mut studio = Studio::new(scene, "gi.levels=1 gi.bake=false").sized(9, 9);
    let view = look([-100.0, 250.0, 0.0], [-200.0, 250.0, 0.0]);
    let light = studio.render(view, Output::Gi, 2).at(4, 4);
    assert!((light / hazy(Vec3::X * 2.0 / 3.0) - 1.0).abs().max_element() < 0.02, "{light}");
}
