//! Crowds, against the same models as objects, the path tracer and places that are known exactly.

use std::f32::consts::{PI, TAU};

use conelight::glam::{Quat, Vec3, vec3};
use conelight::{FrameProfile, Output, Picture, Scene, View};
use serde_json::json;

use crate::model::{F32, Model, PRIMITIVE, U8, U32};
use crate::studio::*;

const SUN: &str = "[[light]]\ntype = 'directional'\ndirection = [1, -1, 0]\nintensity = 1000\n";
const FLOOR: &str = "[[model]]\npath = 'square.glb'\nrotation = [-90, 0, 0]\nscale = 6\n";

/// A textured square with a hole. A joint turns its right edge, a morph lifts its top, and a node carries it all.
fn dancer() -> Model {
    let colors = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 0], [255; 4]];
    let mut model = Model::square()
        .with_texture("pbrMetallicRoughness/baseColorTexture", colors)
        .with_attribute("NORMAL", &[[0.0, 0.0, 1.0]; 4])
        .with_attribute("COLOR_0", &[[1.0; 3], [0.5; 3], [1.0; 3], [0.2; 3]])
        .with_attribute("WEIGHTS_0", &[0.0, 1.0, 1.0, 0.0].map(|right| [1.0 - right, right, 0.0, 0.0]))
        .with_root(json!({ "children": [2] }));
    model.push("nodes", json!({}));
    let joints = model.accessor(&[[0_u8, 1, 0, 0]; 4], U8, "VEC4");
    let lift = model.accessor(&[0.0_f32, 0.0, 0.5, 0.5].map(|y| [0.0, y, 0.0]), F32, "VEC3");
    let turn = [Quat::IDENTITY, Quat::from_rotation_y(1.0)].map(|key| key.to_array());
    model
        .with("/skins", json!([{ "joints": [1, 2] }]))
        .with("/nodes/0/skin", 0)
        .with("/materials/0/alphaMode", "MASK")
        .with(&format!("{PRIMITIVE}/attributes/JOINTS_0"), joints)
        .with(&format!("{PRIMITIVE}/targets"), json!([{ "POSITION": lift }]))
        .animated("turn", (2, "rotation"), "LINEAR", &[0.0, 2.0], turn.as_flattened())
        .animated("lift", (0, "weights"), "LINEAR", &[0.0, 2.0], &[0.0, 1.0])
        .animated("carry", (1, "translation"), "LINEAR", &[0.0, 2.0], &[0.0, 1.0, 0.0, 0.6, 1.4, 0.0])
}

/// An animation in which nothing changes.
fn resting(model: Model) -> Model {
    model.animated("rest", (0, "translation"), "LINEAR", &[0.0, 1.0], &[0.0; 6])
}

/// A ball of radius 1 with 4,096 triangles.
fn ball() -> Model {
    let point = |at: u32| {
        Quat::from_rotation_y((at % 65) as f32 * TAU / 64.0)
            * Quat::from_rotation_x((at / 65) as f32 * PI / 32.0)
            * Vec3::Y
    };
    let points = Vec::from_iter((0..65 * 33).map(|at| point(at).to_array()));
    let indices = (0..64 * 32)
        .map(|cell| cell + cell / 64)
        .flat_map(|at: u32| [at, at + 65, at + 1, at + 1, at + 65, at + 66]);
    let mut model = Model::square().with_attribute("POSITION", &points).with_attribute("NORMAL", &points);
    let indices = model.accessor(&Vec::from_iter(indices), U32, "SCALAR");
    resting(
        model
            .with(&format!("{PRIMITIVE}/indices"), indices)
            .with(&format!("{PRIMITIVE}/attributes/TEXCOORD_0"), json!(null)),
    )
}

/// Opens the text of a scene file beside all these models. `tile` lies flat, and is 1 m wide.
fn open(text: &str) -> Scene {
    let (folder, grey) = (tempfile::tempdir().unwrap(), json!([0.5, 0.5, 0.5, 1]));
    let square = Model::square().with("/materials/0/pbrMetallicRoughness/baseColorFactor", grey);
    let flat = Quat::from_rotation_x(-PI / 2.0).to_array();
    let tile =
        square.clone().with("/nodes/0", json!({ "mesh": 0, "rotation": flat, "scale": [0.5, 0.5, 0.5] }));
    let veil = square
        .clone()
        .with("/materials/0/alphaMode", "BLEND")
        .with("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0, 0, 0, 0.25]));
    for (name, model) in [
        ("dancer", dancer()),
        ("ball", ball()),
        ("tile", resting(tile)),
        ("veil", resting(veil)),
        ("board", resting(square.clone())),
        ("glow", square.clone().with("/materials/0/emissiveFactor", json!([1, 0.5, 0.2]))),
        ("square", square),
    ] {
        std::fs::write(folder.path().join(format!("{name}.glb")), model.glb()).unwrap();
    }
    let path = folder.path().join("scene.toml");
    std::fs::write(&path, format!("version = 1\nshading = 'lambert'\n{text}")).unwrap();
    Scene::open(path).unwrap()
}

fn last_profile(studio: &mut Studio) -> FrameProfile {
    studio.renderer.wait().unwrap();
    studio.renderer.take_profiles().pop().unwrap()
}

fn crowd_passes(profile: &FrameProfile) -> Vec<&str> {
    profile.passes.iter().filter(|pass| pass.group() == "crowds").map(|pass| pass.name).collect()
}

/// Straight down on 12.8 x 7.2 m around the origin, with +X to the right: a pixel is 10 cm.
fn from_above() -> View {
    let mut view = look([0.0, 10.0, 0.0], [0.0, 10.0, -1.0]);
    (view.rotation, view.orthographic_height_m) = (Quat::from_rotation_x(-PI / 2.0), Some(7.2));
    view
}

/// The X and Z of the middle of the black pixels on the floor in that view, and their area.
fn shadow(picture: &Picture) -> Vec3 {
    let pixels =
        (0..72).flat_map(|y| (6..122).map(move |x| (x, y))).filter(|&(x, y)| picture.at(x, y).x < 1.0);
    let sum: Vec3 = pixels.map(|(x, y)| vec3((x as f32 - 63.5) / 10.0, (y as f32 - 35.5) / 10.0, 1.0)).sum();
    (sum.truncate() / sum.z).extend(sum.z / 100.0)
}

#[test]
fn a_member_looks_moves_and_shades_as_its_model_does_as_an_object_even_far_from_the_origin() {
    let gpu = lavapipe();
    let stage = format!("{SUN}{FLOOR}position = [10000, 0, 0]\n");
    let object =
        "[[model]]\npath = 'dancer.glb'\nposition = [10001, 0, 0]\nrotation = [0, -50, 0]\nscale = 0.8";
    let crowd = "[[crowd]]\npath = 'dancer.glb'\nposition = [10000, 0, 0]\nrotation = [0, -90, 0]\n\
                 members = [{ position = [0, 0, -1], heading = 40, scale = 0.8, offset = 0.51 }]";
    let [mut object, mut crowd] =
        [object, crowd].map(|text| Studio::on(&gpu, open(&format!("{stage}{text}")), "gi.tier=off"));
    let view = look([10_000.5, 1.8, 3.0], [10_001.5, 0.7, 0.0]);
    let start = object.at(view, Output::Depth, 0.0);
    for (output, time_s) in [
        (Output::Depth, 0.8),
        (Output::Normal, 0.3),
        (Output::Albedo, 2.6),
        (Output::Direct, 0.8),
        (Output::Direct, 1.0),
    ] {
        let pictures = (crowd.at(view, output, time_s), object.at(view, output, time_s + 0.51));
        assert!(output != Output::Depth || errors(&start, &pictures.1, 4).0 > 0.05);
        assert_alike(&pictures, 0.003, 1.0);
    }
    let [ours, truth] =
        [&mut crowd, &mut object].map(|studio| studio.renderer.intermediate("gbuffer/motion").unwrap());
    let moving = ours.pixels().iter().zip(truth.pixels()).filter(|(_, truth)| truth.length() > 0.03);
    let (count, right) =
        (moving.clone().count(), moving.filter(|(ours, truth)| ours.distance(**truth) < 1e-3).count());
    assert!(count > 500 && right * 100 > count * 99, "{right} of {count}");

    let frozen = crowd.renderer.frozen_scene();
    let truth = conelight::reference(&frozen, &view, SIZE, Output::Direct, 1, &|_| ()).unwrap();
    assert_alike(&(crowd.at(view, Output::Direct, 1.0), truth), 0.03, 1.0);
}

#[test]
fn a_walker_takes_its_shadow_along_and_has_no_jump_in_its_motion_when_it_wraps() {
    let walker =
        "[[crowd]]\npath = 'tile.glb'\nmembers = [{ position = [-2, 1, 0] }]\nvelocity = 1\nsize = [1, 4]\n";
    let lamp = "[[light]]\ntype = 'point'\nposition = [-6, 3, 0]\nintensity = 10000\n";
    // The lamp is three times as high as the tile, so it throws all one and a half times as far.
    for (light, x, widening) in [(SUN, -1.0, 1.0), (lamp, 0.0, 1.5)] {
        let mut studio =
            Studio::new(open(&format!("{light}{FLOOR}{walker}")), "gi.tier=off shadow.softness=0");
        for (time_s, z) in [(0.0, 0.0), (1.0, 1.0), (1.8, 1.8), (2.2, -1.8)] {
            let found = shadow(&studio.at(from_above(), Output::Direct, time_s));
            let expected = vec3(x, z * widening, widening * widening);
            // An edge may be out by half a pixel.
            assert!((found - expected).abs().cmplt(vec3(0.06, 0.06, 0.35)).all(), "{found} at {time_s}");
        }
        let motion = studio.renderer.intermediate("gbuffer/motion").unwrap();
        assert!(motion.at(44, 18).abs_diff_eq(vec3(0.0, 0.0, -0.4), 1e-3), "{}", motion.at(44, 18));
        // Of the lamp's six faces, the walker is in three at most.
        let counters = last_profile(&mut studio).counters;
        assert!(counters.shadow_maps == 0 && (1..=3).contains(&counters.shadow_patches), "{counters:?}");
        studio.at(from_above(), Output::Direct, 2.2);
        assert_eq!(studio.renderer.intermediate("gbuffer/motion").unwrap().at(44, 18), Vec3::ZERO);
        studio.at(from_above(), Output::Direct, 2.2);
        assert_eq!(crowd_passes(&last_profile(&mut studio)), ["crowds/gbuffer"]);
    }
}

#[test]
fn a_member_gets_the_indirect_light_of_a_static_twin_in_each_tier_and_beyond_the_volume() {
    let gpu = lavapipe();
    let glow = "[[model]]\npath = 'glow.glb'\nemission_scale = 100\nscale = 1.5\nposition = [-1.6, 1.5, 1.5]\nrotation = [0, 90, 0]\n";
    let yard = format!("[sky]\ncolor = [5, 10, 30]\n{}{glow}", FLOOR.replace("= 6", "= 3"));
    let twin = open(&format!("{yard}[[model]]\npath = 'square.glb'\nposition = [0, 1, 0]\nscale = 0.5"));
    let crowd = "[[crowd]]\npath = 'board.glb'\nmembers = [{ position = [0, 1, 0], scale = 0.5 }]";
    let crowd = std::sync::Arc::new(open(&format!("{yard}{crowd}")));
    let lens = |z: f32| View::looking_at(vec3(0.0, 1.0, z), Vec3::Y, 2.0 * (0.8 / z).atan().to_degrees());
    let middle = |picture: &Picture| patch(picture, 24..40, 10..26);
    let truth = middle(&conelight::reference(&twin, &lens(2.0), SIZE / 2, Output::Gi, 256, &|_| ()).unwrap());
    let mut studio = Studio::on(&gpu, crowd, "gi.tier=baked").sized(64, 36);
    for (tier, z, frames) in
        [("baked", 2.0, 1), ("hybrid", 2.0, 20), ("realtime", 2.0, 30), ("realtime", 40.0, 2)]
    {
        studio.renderer.configure(settings(&format!("gi.tier={tier} gi.levels=1")), &|_| ()).unwrap();
        let ours = middle(&studio.render(lens(z), Output::Gi, frames));
        println!("{tier} from {z} m");
        (0..3).for_each(|channel| assert_near(ours[channel], truth[channel], 0.1));
    }
}

#[test]
fn distant_members_share_probes_but_not_through_a_wall() {
    // The wall stands at X = 2, in the middle of a cell of 4 m, and only its left side has any light.
    let wall = "[[model]]\npath = 'glow.glb'\nemission_scale = 100\nscale = 3\nposition = [2, 1, 2]\nrotation = [0, -90, 0]\n";
    let crowd = "[[crowd]]\npath = 'board.glb'\nscale = 0.4\nmembers = [{ position = [1.4, 1, 1] }, { position = [2.6, 1, 1] }]";
    let mut studio = Studio::new(open(&format!("{wall}{crowd}")), "gi.tier=baked");
    let view = View::looking_at(vec3(2.0, 1.0, 50.0), vec3(2.0, 1.0, 0.0), 2.0);
    let (ours, truth) = (studio.render(view, Output::Gi, 1), studio.reference(view, Output::Gi, 64));
    assert_near(patch(&ours, 30..46, 28..44).x, patch(&truth, 30..46, 28..44).x, 0.1);
    assert!(studio.at(view, Output::Depth, 0.0).at(90, 36).x > 0.0);
    assert_eq!(patch(&ours, 82..98, 28..44), Vec3::ZERO);
}

#[test]
fn baked_light_follows_a_walker_gradually_and_a_running_sky_at_once() {
    let gpu = lavapipe();
    let glow = "[[model]]\npath = 'glow.glb'\nemission_scale = 100\nscale = 1.5\nposition = [0, 0, 4]\nrotation = [0, 180, 0]\n";
    let crowd = "[[crowd]]\npath = 'board.glb'\nscale = 0.3\nmembers = [{ position = [0, 0, 0] }]\n";
    let mut studio =
        Studio::on(&gpu, open(&format!("{glow}{crowd}velocity = 1\nsize = [1, 6]")), "gi.tier=baked");
    let view = look([0.0, 0.0, 3.0], [0.0; 3]);
    let seen = Vec::from_iter(
        (0..14).map(|frame| studio.at(view, Output::Gi, frame.min(1) as f32 * 2.0).at(64, 36).x),
    );
    // The form factor of a square of half width 1.5 m, from a point on its axis.
    let lit = |distance_m: f32| {
        let sine = 1.5 / distance_m.hypot(1.5);
        100.0 * 4.0 / PI * sine * sine.atan()
    };
    assert_near(seen[0], lit(4.0), 0.08);
    assert_near(seen[13], lit(2.0), 0.08);
    assert!(seen.windows(2).all(|pair| (0.0..0.15 * seen[13]).contains(&(pair[1] - pair[0]))), "{seen:?}");

    let twin = "[[model]]\npath = 'square.glb'\nscale = 0.3\nposition = [1, 0, 0]\n";
    let day = open(&format!("[sky]\nhour = 12\nspeed = 1\n{twin}{crowd}"));
    let mut studio = Studio::on(&gpu, day, "gi.tier=baked");
    let [noon, dusk] = [0.0, 6.0].map(|time_s| studio.at(view, Output::Gi, time_s));
    assert!(level(noon.at(64, 36)) > 3.0 * level(dusk.at(64, 36)));
    [noon, dusk].iter().for_each(|gi| assert_near(level(gi.at(64, 36)), level(gi.at(85, 36)), 0.08));
}

#[test]
fn members_out_of_view_are_left_out_and_distant_ones_are_simplified_without_showing_it() {
    let gpu = lavapipe();
    let view = look([0.0, 6.0, 12.0], [0.0, 0.0, 0.0]);
    let [(full, all), (simple, fewer)] = [0, 1].map(|pixels| {
        let crowd = "[[crowd]]\npath = 'ball.glb'\nspacing = 3\ngrid = [4, 4]\n";
        let text = format!("{SUN}{crowd}simplify = {pixels}\n{crowd}position = [0, 0, 100]");
        let mut studio = Studio::on(&gpu, open(&text), "gi.tier=off").sized(256, 144);
        studio.at(view, Output::Direct, 0.0);
        // Nothing has changed, so this frame draws no shadows.
        studio.at(view, Output::Direct, 0.0);
        (studio.renderer.picture().unwrap(), last_profile(&mut studio).counters)
    });
    assert_eq!((all.crowd_members, all.draws), (16, 1));
    assert!(all.triangles > 16 * 3900 && fewer.triangles * 10 < all.triangles, "{all:?} {fewer:?}");
    assert_near(simple.mean().x, full.mean().x, 0.1);
}

#[test]
fn a_picture_depends_on_the_time_and_not_on_the_frames_before_it() {
    let crowd = "[[crowd]]\npath = ['dancer.glb', 'ball.glb']\ncount = 30\nscale = [0.15, 0.2]\nspeed = [0.5, 2]\n\
                 route = [[-3, 0.2, -2], [3, 0.2, -2], [0, 1, 3]]\nwidth = 1.5\ntwo_way = true";
    let (gpu, view) = (lavapipe(), look([0.0, 4.0, 5.0], [0.0; 3]));
    let [walked, jumped, other] = [&[0.0, 0.1, 0.2, 5.0, 7.0][..], &[7.0], &[7.1]].map(|times_s| {
        let mut studio = Studio::on(&gpu, open(&format!("{SUN}{FLOOR}{crowd}")), "gi.tier=off");
        Vec::from_iter(times_s.iter().map(|&time_s| studio.at(view, Output::Direct, time_s))).pop().unwrap()
    });
    assert!(walked.pixels() == jumped.pixels() && walked.pixels() != other.pixels());
}

#[test]
fn a_reload_moves_a_crowd_with_its_shadow_and_without_one_there_is_no_pass() {
    // The upright square keeps the scene's bounds the same, so that a reload keeps the shadow maps.
    let yard = format!("{SUN}{FLOOR}[[model]]\npath = 'square.glb'\nposition = [0, 1, 5]\n");
    let standing = |x: f32| {
        open(&format!("{yard}[[crowd]]\npath = 'tile.glb'\nmembers = [{{ position = [{x}, 1, 0] }}]"))
    };
    let mut studio = Studio::new(standing(0.0), "gi.tier=off shadow.softness=0");
    for x in [0.0, -3.0] {
        studio.renderer.replace_scene(standing(x)).unwrap();
        let found = shadow(&studio.at(from_above(), Output::Direct, 0.0));
        assert!(found.abs_diff_eq(vec3(x + 1.0, 0.0, 1.0), 0.1), "{found}");
    }
    let profile = last_profile(&mut studio);
    assert_eq!(crowd_passes(&profile), ["crowds/upload", "crowds/shadows", "crowds/gbuffer"]);
    assert_eq!(profile.counters.shadow_maps, 0);

    studio.renderer.replace_scene(open(&yard)).unwrap();
    assert_eq!(shadow(&studio.at(from_above(), Output::Direct, 0.0)).z, 0.0);
    assert_eq!(crowd_passes(&last_profile(&mut studio)), [""; 0]);
    let names = studio.renderer.intermediate_names();
    assert!(!names.iter().any(|name| name.starts_with("crowds") || name.ends_with("motion")), "{names:?}");
}

#[test]
fn see_through_members_are_layered() {
    let crowd =
        "[[crowd]]\npath = 'veil.glb'\nmembers = [{ position = [0, 0, 0] }, { position = [1, 0, -1] }]";
    let mut studio = Studio::new(open(&format!("[sky]\ncolor = [100, 100, 100]\n{crowd}")), "gi.tier=off");
    let picture = studio.render(look([0.0, 0.0, 3.0], [0.0; 3]), Output::Hdr, 4);
    for (column, passed) in [(10, 100.0), (54, 75.0), (74, 56.25)] {
        assert_near(picture.at(column, 36).x, passed, 0.01);
    }
}

#[test]
fn a_dense_crowd_darkens_the_ground_and_a_glowing_one_lights_it() {
    let members =
        Vec::from_iter((0..100).map(|at| {
            format!("{{ position = [{}, 0.9, {}] }}", (at % 10) as f32 - 4.5, (at / 10) as f32 - 4.5)
        }))
        .join(", ");
    let folder = tempfile::tempdir().unwrap();
    for (sky, glow) in [(1, 0), (0, 1)] {
        let (ball, floor) = (
            ball().with("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0.1, 0.1, 0.1, 1])),
            Model::square(),
        );
        let ball = ball
            .with("/materials/0/emissiveFactor", json!([glow, glow, glow]))
            .with("/nodes/0/scale", json!([0.35, 0.35, 0.35]));
        let floor =
            floor.with("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0.1, 0.1, 0.1, 1]));
        [("ball.glb", ball), ("square.glb", floor)]
            .into_iter()
            .for_each(|(name, model)| std::fs::write(folder.path().join(name), model.glb()).unwrap());
        let text = format!(
            "version = 1\nshading = 'lambert'\nsky.color = [{sky}, {sky}, {sky}]\n{FLOOR}[[crowd]]\npath = 'ball.glb'\nmembers = [{members}]"
        );
        std::fs::write(folder.path().join("scene.toml"), text).unwrap();
        let mut studio =
            Studio::new(Scene::open(folder.path().join("scene.toml")).unwrap(), "gi.levels=2 gi.bake=off")
                .sized(32, 18);
        let view = look([0.2, 0.4, 0.1], [0.2, 0.0, 0.0]);
        let [ours, truth] = [studio.render(view, Output::Gi, 60), studio.reference(view, Output::Gi, 64)]
            .map(|picture| level(picture.mean()));
        assert!((0.2..0.7).contains(&truth), "{truth}");
        // A haze stands for members at random places, and rows of them leave fewer gaps.
        assert_near(ours, truth, 0.4);
    }
}
