//! Art direction, and the views and meters for seeing light.

use std::f32::consts::PI;

use conelight::glam::{Vec3, uvec2, vec3};
use conelight::{Light, Material, Output, Shape, Shot, View};

use crate::studio::*;

const CORNELL: &str = "[[model]]\npath = 'cornell'\n";
const QUICK: &str = "gi.levels=2 gi.volume_size=48 bake.vertex_budget=3000 bake.samples=64";

fn inside() -> View {
    look([1.1, 1.7, 1.4], [-0.6, 1.1, -0.6])
}

fn mean_gi(studio: &mut Studio, text: &str) -> Vec3 {
    studio.renderer.replace_scene(scene_file(&format!("{CORNELL}{text}"))).unwrap();
    studio.render(inside(), Output::Gi, 40).mean()
}

#[test]
fn volumes_tint_and_add_light_inside_and_fade_out_around_them() {
    let volumes = "[[volume]]\nposition = [0, 0, 0]\nsize = [10, 2, 1]\nrotation = [0, 90, 0]\nfade = 0.4\n\
                   tint = [1, 0.5, 0]\nbrightness = 0.5\nambient = [0, 0, 7]\n\
                   [[volume]]\nposition = [-1.25, 0, 1.2]\nradius = 0.1\nfade = 0\nbrightness = 0\n";
    for tier in ["baked", "realtime"] {
        let mut studio =
            Studio::new(scene_file(CORNELL), &format!("{QUICK} gi.tier={tier} gi.contact=off")).sized(16, 16);
        let mut floor_with = |text: &str| {
            studio.renderer.replace_scene(scene_file(&format!("{CORNELL}{text}"))).unwrap();
            [0.0, -0.7, -1.0, -1.25].map(|x| {
                studio
                    .render(View::looking_at(vec3(x, 0.5, 1.21), vec3(x, 0.0, 1.2), 1.0), Output::Gi, 30)
                    .mean()
            })
        };
        let (plain, styled) = (floor_with(""), floor_with(volumes));
        let whole = |light: Vec3| light * vec3(0.5, 0.25, 0.0) + Vec3::Z * 7.0;
        let expected = [whole(plain[0]), plain[1].midpoint(whole(plain[1])), plain[2], Vec3::ZERO];
        let tolerance = if tier == "baked" { 0.01 } else { 0.12 };
        for (ours, expected) in styled.into_iter().zip(expected) {
            assert!(
                (ours - expected).abs().cmple(expected * tolerance).all(),
                "{tier}: {ours} for {expected}"
            );
        }
    }
}

#[test]
fn strengths_scale_the_bounces_of_a_light_and_of_a_material_in_every_tier() {
    let lamp = |indirect: f32| {
        format!(
            "[[material]]\nname = 'glow'\nemission = 0\n\
             [[light]]\ntype = 'point'\nposition = [0, 2.4, 0]\nintensity = 100\nindirect = {indirect}\n"
        )
    };
    for tier in ["baked", "hybrid", "realtime"] {
        let mut studio = Studio::new(scene_file(CORNELL), &format!("{QUICK} gi.tier={tier}")).sized(48, 27);
        let (plain, direct) = (mean_gi(&mut studio, &lamp(1.0)), studio.render(inside(), Output::Direct, 1));
        assert_near(level(mean_gi(&mut studio, &lamp(2.0))), 2.0 * level(plain), 0.1);
        assert!(studio.render(inside(), Output::Direct, 1) == direct);
        let only_red = format!(
            "{}[[material]]\nname = 'white'\nbounce = 0\n[[material]]\nname = 'green'\nbounce = 0",
            lamp(1.0)
        );
        // A new renderer, since the last trace of the white would show in this little light.
        let scene = scene_file(&format!("{CORNELL}{only_red}"));
        let mut studio = Studio::new(scene, &format!("{QUICK} gi.tier={tier}")).sized(48, 27);
        let red = studio.render(inside(), Output::Gi, 40).mean();
        assert_near(red.y / red.x, 0.06 / 0.63, 0.05);
    }
}

#[test]
fn fog_follows_beers_law_before_walls_and_glass_and_thins_with_height() {
    let mut scene = lambert_scene();
    let [wall, pane] = [Material::new(Vec3::ZERO).emission(Vec3::X), Material::glass(Vec3::splat(0.5))]
        .map(|material| scene.material(material));
    scene.add(Shape::quad(vec3(-50.0, -50.0, -10.0), Vec3::X * 100.0, Vec3::Y * 100.0), wall);
    scene.add(Shape::quad(vec3(5.0, -1.0, -4.0), Vec3::X * 2.0, Vec3::Y * 2.0), pane);
    let fog = "gi.tier=off fog.density=0.1 fog.glow=4 fog.color=0,0.5,0 fog.top=0 fog.fade=5";
    let mut studio = Studio::new(scene.build(), fog).sized(1, 1);
    let mut along = |from: [f32; 3], to: [f32; 3]| studio.render(look(from, to), Output::Hdr, 1).at(0, 0);
    let clear = along([0.0, 0.0, 0.0], [0.0, 0.0, -1.0]);
    assert_near(clear.x, (-1.0_f32).exp(), 0.01);
    assert_near(clear.y, 2.0 * (1.0 - (-1.0_f32).exp()), 0.01);
    let glazed = along([6.0, 0.0, 0.0], [6.0, 0.0, -1.0]);
    assert_near(glazed.y, 2.0 * (1.0 - (-0.4_f32).exp() + 0.5 * ((-0.4_f32).exp() - (-1.0_f32).exp())), 0.01);
    // From 5 m under the top to 5 m over it: half the way is dense, and the other half averages 1 - 1/e.
    let depth = 0.1 * 200.0_f32.sqrt() * (2.0 - (-1.0_f32).exp()) / 2.0;
    assert_near(along([0.0, -5.0, 0.0], [0.0, 5.0, -10.0]).x, (-depth).exp(), 0.01);
}

#[test]
fn grading_changes_the_picture_as_a_change_of_the_light_would() {
    let shown = |sky: Vec3, changes: &str| {
        let mut scene = lambert_scene();
        scene.sky(sky);
        let changes = format!("gi.tier=off exposure.auto=off exposure.ev100=3 {changes}");
        Studio::new(scene.build(), &changes).sized(8, 8).render(inside(), Output::Final, 1).mean()
    };
    // At EV 3, middle grey is 1 cd/m².
    for (sky, grade, like) in [
        (Vec3::ONE, "grade.filter=2,1,0.25", vec3(2.0, 1.0, 0.25)),
        (vec3(2.0, 1.0, 0.5), "grade.contrast=2", vec3(4.0, 1.0, 0.25)),
        (Vec3::Y, "grade.saturation=0", Vec3::splat(0.7152)),
        (Vec3::ONE, "grade.warmth=1", vec3(2.0, 1.0, 0.5) / 1.1765),
    ] {
        let (graded, lit) = (shown(sky, grade), shown(like, ""));
        assert!((graded - lit).abs().max_element() < 0.005, "{grade}: {graded} for {lit}");
    }
}

#[test]
fn the_probe_the_exposure_meter_and_false_colour_tell_the_light_on_a_floor() {
    let mut scene = lambert_scene();
    let floor = grey(&mut scene, 0.5);
    scene
        .sky(Vec3::splat(100.0 / PI))
        .light(Light::directional(Vec3::NEG_Y, Vec3::splat(900.0)))
        .add(ground(3.0), floor);
    let (mut studio, view) =
        (Studio::new(scene.build(), "gi.levels=2").sized(32, 32), look([0.0, 1.0, 2.0], [0.0, 0.6, 0.0]));
    let mut read = |row: u32| {
        let mut shot = Shot::new(view, uvec2(32, 32), Output::Final);
        shot.probe = Some(uvec2(16, row));
        (0..4).for_each(|_| studio.renderer.draw(&shot).unwrap());
        studio.renderer.reading()
    };
    let [direct, indirect] = read(28).lux.unwrap();
    assert_near(direct, 900.0, 0.01);
    assert_near(indirect, 100.0, 0.02);
    assert_eq!(read(1).lux, None);
    assert_near(read(1).ev100, (0.5 * 1000.0 / PI / 0.125).log2(), 0.03);

    let (lux, codes) = Output::LUX_SCALE[4];
    let color = Vec3::from(codes.map(|code| ((f32::from(code) / 255.0 + 0.055) / 1.055).powf(2.4)));
    for picture in [studio.render(view, Output::Lux, 1), studio.reference(view, Output::Lux, 16)] {
        assert!(lux == 1000.0 && picture.at(16, 28).distance(color) < 0.02, "{}", picture.at(16, 28));
    }
}

#[test]
fn voxels_show_their_albedo_and_links_and_a_frozen_volume_stays_behind() {
    let mut scene = lambert_scene();
    let paint = scene.material(Material::new(vec3(0.8, 0.4, 0.2)));
    scene.add(ground(40.0), paint);
    let changes = "gi.bake=off gi.levels=2 gi.volume_size=48";
    let mut studio = Studio::new(scene.build(), changes);
    let down = |x: f32| look([x, 1.0, 0.01], [x, 0.0, 0.0]);
    let (albedo, links) =
        (studio.render(down(0.0), Output::VoxelAlbedo, 1), studio.render(down(0.0), Output::Links, 1));
    assert_near(brightest(&albedo), 0.8, 0.01);
    assert!(links.mean().y > 5.0 * links.mean().x);
    studio
        .renderer
        .configure(settings(&format!("{changes} debug.level=1 debug.freeze=on")), &|_| ())
        .unwrap();
    // Wider cells have fewer dark edges.
    assert!(studio.render(down(0.0), Output::Links, 1).mean().y > 1.02 * links.mean().y);
    assert_eq!(brightest(&studio.render(down(20.0), Output::Links, 1)), 0.0);
    studio.renderer.configure(settings(changes), &|_| ()).unwrap();
    assert!(brightest(&studio.render(down(20.0), Output::Links, 1)) > 0.0);
}

#[test]
fn a_volume_that_brightens_does_not_feed_on_itself() {
    let mut studio = Studio::new(scene_file(CORNELL), QUICK).sized(64, 36);
    let plain = level(mean_gi(&mut studio, ""));
    let bright = "[[volume]]\nposition = [0, 0, 0]\nradius = 9\nbrightness = 50";
    assert_near(level(mean_gi(&mut studio, bright)), 50.0 * plain, 0.08);
}
