//! Decals.

use conelight::glam::{Vec3, vec3};
use conelight::{Output, Picture, Scene, Shot, View};

use crate::studio::*;

const UNLIT: &str = "gi.tier=off";
const GREY: Vec3 = Vec3::splat(0.5);
/// A wall at Z = 0, a floor at Y = -2, and a post 1 m before the wall.
const YARD: &str = "mtllib yard.mtl\nusemtl grey\n\
    o wall\nv -9 -2 0\nv 9 -2 0\nv 9 9 0\nv -9 9 0\nf -4 -3 -2 -1\n\
    o floor\nv -9 -2 9\nv 9 -2 9\nv 9 -2 0\nv -9 -2 0\nf -4 -3 -2 -1\n\
    o post\nv 0.8 -2 1\nv 0.9 -2 1\nv 0.9 2 1\nv 0.8 2 1\nf -4 -3 -2 -1\n";
const WALL_DECAL: &str = "[[decal]]\ndirection = [0, 0, -1]\n";

/// The yard in some colour, with these entries and a few maps to use.
fn yard_of(color: Vec3, entries: &str) -> Scene {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    let map = |name, side, texel: &dyn Fn(u32, u32) -> [u8; 4]| {
        image::RgbaImage::from_fn(side, side, |x, y| texel(x, y).into()).save(file(name)).unwrap()
    };
    let corners = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255, 255, 255, 0]];
    map("corners.png", 16, &|x, y| corners[(x / 8 + y / 8 * 2) as usize]);
    let is_inside = |at| (8..24).contains(&at);
    map("frame.png", 32, &|x, y| if is_inside(x) && is_inside(y) { corners[2] } else { corners[0] });
    map("checks.png", 256, &|x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    // As a normal this is (0.6, 0, 0.8).
    map("slope.png", 1, &|_, _| [204, 128, 230, 255]);
    std::fs::write(file("yard.obj"), YARD).unwrap();
    let Vec3 { x, y, z } = color;
    std::fs::write(file("yard.mtl"), format!("newmtl grey\nKd {x} {y} {z}\nPr 1\nPm 0\n")).unwrap();
    std::fs::write(file("yard.toml"), format!("version = 1\n[[model]]\npath = 'yard.obj'\n{entries}"))
        .unwrap();
    Scene::open(file("yard.toml")).unwrap()
}

fn yard(entries: &str) -> Scene {
    yard_of(GREY, entries)
}

/// It shows 4 m of the wall each way.
fn ahead() -> View {
    View::looking_at(vec3(0.0, 0.0, 2.0), Vec3::ZERO, 90.0)
}

fn on_wall(picture: &Picture, x: f32, y: f32) -> Vec3 {
    let per_metre = picture.size().y as f32 / 4.0;
    picture.at(((2.0 + x) * per_metre) as u32, ((2.0 - y) * per_metre) as u32)
}

#[track_caller]
fn assert_color(ours: Vec3, truth: impl Into<Vec3>) {
    let truth = truth.into();
    assert!(ours.abs_diff_eq(truth, 0.01 * truth.max_element().max(1.0)), "{ours} is not {truth}");
}

#[test]
fn decals_paint_colour_normal_and_glow_in_the_order_listed() {
    let entries = format!(
        "{WALL_DECAL}position = [-1, 1, 0]\nsize = [1, 1]\nmap = 'corners.png'\nemission = [10, 20, 30]\n\
         {WALL_DECAL}position = [-1, -1, 0]\nsize = [1, 1]\ncolor = [0.8, 0.2, 0]\n\
         {WALL_DECAL}position = [-0.5, -1, 0]\nsize = [1, 1]\ncolor = [0, 0, 1]\nopacity = 0.5\n\
         {WALL_DECAL}position = [0.5, 1, 0]\nsize = [1, 1]\ncolor = [1, 0.5, 0]\nblend = 'multiply'\nround = true\n\
         {WALL_DECAL}position = [1, -1, 0]\nsize = [1, 1]\nnormal_map = 'slope.png'\nroll = 90\n"
    );
    let mut studio = Studio::new(yard(&entries), UNLIT).sized(64, 64);
    let mut both = |output| [studio.render(ahead(), output, 1), studio.reference(ahead(), output, 1)];
    for albedo in both(Output::Albedo) {
        let painted = vec3(0.8, 0.2, 0.0);
        for (x, y, color) in [
            (-1.25, 1.25, Vec3::X),
            (-0.75, 1.25, Vec3::Y),
            (-1.25, 0.75, Vec3::Z),
            (-0.75, 0.75, GREY),
            (-1.25, -1.0, painted),
            (-0.75, -1.0, painted.midpoint(Vec3::Z)),
            (-0.25, -1.0, GREY.midpoint(Vec3::Z)),
            (0.5, 1.0, vec3(0.5, 0.25, 0.0)),
            (0.95, 1.45, GREY),
            (1.0, -1.0, GREY),
            (-1.55, 1.25, GREY),
        ] {
            assert_color(on_wall(&albedo, x, y), color);
        }
    }
    for normal in both(Output::Normal) {
        assert_color(on_wall(&normal, 1.0, -1.0) * 2.0 - 1.0, [0.0, 0.6, 0.8]);
        assert_color(on_wall(&normal, -1.0, -1.0) * 2.0 - 1.0, Vec3::Z);
    }
    let hdr = studio.render(ahead(), Output::Hdr, 1);
    assert_color(on_wall(&hdr, -0.75, 1.25), [0.0, 20.0, 0.0]);
    assert_color(on_wall(&hdr, -0.75, 0.75), Vec3::ZERO);
}

#[test]
fn paint_is_as_bright_under_indirect_light_as_a_wall_of_that_colour() {
    // Nothing bounces, so both walls get the same light: that of the sky.
    let sky = "[sky]\ncolor = [100, 100, 100]\n[[material]]\nname = 'grey'\nbounce = 0\n";
    let paint = vec3(0.9, 0.3, 0.1);
    let decal = format!("{sky}{WALL_DECAL}position = [0, 0, 0]\nsize = [9, 3]\ncolor = {paint}\n");
    let view = View::looking_at(vec3(-2.0, 0.0, 2.0), vec3(-2.0, 0.0, 0.0), 40.0);
    for tier in ["baked", "hybrid", "realtime"] {
        let changes =
            format!("gi.tier={tier} gi.levels=2 gi.volume_size=48 bake.vertex_budget=2000 bake.samples=64");
        let mut studio = Studio::new(yard(&decal), &changes).sized(16, 16);
        let painted = studio.render(view, Output::Hdr, 20).mean();
        studio.renderer.replace_scene(yard_of(paint, sky)).unwrap();
        let modelled = studio.render(view, Output::Hdr, 20).mean();
        assert!(modelled.x > 30.0, "{tier}: {modelled}");
        (0..3).for_each(|channel| assert_near(painted[channel], modelled[channel], 0.04));
    }
}

#[test]
fn nine_slice_borders_are_as_wide_at_any_size() {
    let sign = |y: f32, size: &str| {
        format!(
            "{WALL_DECAL}position = [0, {y}, 0]\nsize = {size}\nmap = 'frame.png'\nslice = 8\n\
             border = [0.25, 0.125, 0.375, 0.125]\n"
        )
    };
    let mut studio =
        Studio::new(yard(&(sign(1.0, "[1, 0.5]") + &sign(-0.5, "[3, 2]"))), UNLIT).sized(128, 128);
    for picture in [studio.render(ahead(), Output::Albedo, 1), studio.reference(ahead(), Output::Albedo, 1)] {
        let red_m = |pixels: &mut dyn Iterator<Item = Vec3>| {
            pixels.filter(|pixel| pixel.x > pixel.z && pixel.y < 0.1).count() as f32 / 32.0
        };
        for (row, above) in [(32, 0..32), (80, 44..80)] {
            assert_eq!(red_m(&mut (0..64).map(|x| picture.at(x, row))), 0.25);
            assert_eq!(red_m(&mut (64..128).map(|x| picture.at(x, row))), 0.375);
            assert_eq!(red_m(&mut above.map(|y| picture.at(62, y))), 0.125);
        }
    }
}

#[test]
fn a_decal_fades_with_the_angle_of_the_surface_and_with_time() {
    let slanted = |(x, degrees): (f32, f32)| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        format!(
            "[[decal]]\nposition = [{x}, 0, 0]\ndirection = [0, {sin}, {}]\nsize = [0.5, 1, 1]\ncolor = [1, 1, 1]\n\
             fade_angles = [0, 90]\nstart = 1\nfade_in = 2\nlife = 9\nfade_out = 4\nrepeat = 10\n",
            -cos
        )
    };
    let decals = [(-1.5, 0.0), (-0.5, 60.0), (0.5, 95.0)].map(slanted).concat();
    let mut studio = Studio::new(yard(&decals), UNLIT).sized(64, 64);
    for (time_s, strength) in [(0.5, 0.0), (2.0, 0.5), (4.0, 1.0), (9.0, 0.25), (10.5, 0.0), (12.0, 0.5)] {
        studio.renderer.draw(&Shot::new(ahead(), studio.size, Output::Albedo).at(time_s)).unwrap();
        let frozen = studio.renderer.frozen_scene();
        let truth = conelight::reference(&frozen, &ahead(), studio.size, Output::Albedo, 1, &|_| ()).unwrap();
        for picture in [studio.renderer.picture().unwrap(), truth] {
            // At 60° the cosine is half way from that of 0° to that of 90°.
            for (x, share) in [(-1.5, 1.0), (-0.5, 0.5), (0.5, 0.0)] {
                assert_color(on_wall(&picture, x, 0.0), GREY.lerp(Vec3::ONE, share * strength));
            }
        }
    }
}

#[test]
fn only_a_decal_that_asks_for_it_paints_what_can_move() {
    let bands = format!(
        "[[object]]\nnode = 'post'\n\
         {WALL_DECAL}position = [1, 0.5, 0.5]\nsize = [3, 0.8, 2]\ncolor = [1, 0, 0]\non_objects = true\n\
         {WALL_DECAL}position = [1, -0.5, 0.5]\nsize = [3, 0.8, 2]\ncolor = [0, 0, 1]\n"
    );
    let mut studio = Studio::new(yard(&bands), UNLIT).sized(64, 64);
    for picture in [studio.render(ahead(), Output::Albedo, 1), studio.reference(ahead(), Output::Albedo, 1)] {
        assert_color(on_wall(&picture, 1.7, 1.0), Vec3::X);
        assert_color(on_wall(&picture, 1.7, -0.6), GREY);
        assert_color(on_wall(&picture, 1.2, -0.6), Vec3::Z);
    }
}

#[test]
fn fine_checks_blur_to_grey_and_no_mip_shows_along_a_silhouette() {
    let entries = format!(
        "[[decal]]\nposition = [0, -2, 4]\nsize = [8, 8]\nmap = 'checks.png'\n\
         {WALL_DECAL}position = [0, 2, 0]\nsize = [8, 4]\nmap = 'corners.png'\n"
    );
    let mut studio = Studio::new(yard_of(Vec3::ZERO, &entries), UNLIT).sized(64, 64);
    let floor =
        |height: f32, fov_deg| View::looking_at(vec3(-1.0, height, 8.0), vec3(-1.0, -2.0, 4.0), fov_deg);
    let grazing = studio.render(floor(-1.0, 12.0), Output::Albedo, 1);
    assert_near(level(grazing.mean()), 0.5, 0.04);
    // From here a pixel spans over three checks.
    let mut studio = studio.sized(36, 36);
    let far = studio.render(floor(5.0, 30.0), Output::Albedo, 1);
    assert!(far.pixels().iter().all(|pixel| pixel.abs_diff_eq(GREY, 0.02)));
    // The post stands before the green quarter. A coarse mip beside it would bring in red or blue.
    let wall =
        studio.render(View::looking_at(vec3(0.0, 0.5, 2.0), vec3(1.7, 3.3, 0.0), 14.0), Output::Albedo, 1);
    assert!(wall.pixels().contains(&Vec3::ZERO) && wall.pixels().contains(&Vec3::Y));
    assert!(wall.pixels().iter().all(|pixel| pixel.x == 0.0 && pixel.z == 0.0));
}

#[test]
fn hundreds_of_lit_decals_agree_with_the_path_tracer_far_from_the_origin() {
    let mut entries =
        "position = [10000, 0, 0]\n[[light]]\ntype = 'point'\nposition = [9999, 1, 3]\nintensity = 100\n"
            .to_owned();
    for index in 0..300 {
        let [x, y, z] = [0.819, 0.671, 0.55].map(|step: f32| (index as f32 * step).fract());
        let place = match index % 2 {
            0 => format!("position = [{}, {}, 0]\ndirection = [0, 0, -1]", 9996.0 + 6.0 * x, 4.0 * y - 2.0),
            _ => format!("position = [{}, -2, {}]", 9996.0 + 6.0 * x, 3.0 * y),
        };
        let look =
            ["map = 'corners.png'", "normal_map = 'slope.png'", "metallic = 1\nround = true"][index % 3];
        entries += &format!(
            "[[decal]]\n{place}\nsize = [0.7, 0.5]\nroll = {index}\ncolor = [{z}, {y}, 0.5]\nroughness = {}\n\
             feather = 0.1\n{look}\n",
            0.4 + 0.5 * z
        );
    }
    let mut studio = Studio::new(yard(&entries), UNLIT);
    let view = look([9998.0, 0.0, 4.0], [9998.5, -1.0, 0.0]);
    for output in [Output::Albedo, Output::Normal, Output::Direct] {
        assert_alike(&(studio.render(view, output, 1), studio.reference(view, output, 1)), 0.02, 0.3);
    }
}

#[test]
fn a_decal_shines_with_its_own_roughness_and_metalness() {
    let entries = format!(
        "[[light]]\ntype = 'directional'\ndirection = [0, 0, -1]\nintensity = 1000\n\
         {WALL_DECAL}position = [0, 0, 0]\nsize = [1, 1]\ncolor = [1, 0.5, 0.25]\nmetallic = 1\n\
         roughness = 0.8\nroughness_map = 'slope.png'\n"
    );
    let mut studio = Studio::new(yard(&entries), UNLIT).sized(1, 1);
    // Head on, GGX gives its colour over 4π roughness⁴. The map's green is a half.
    let peak = vec3(1.0, 0.5, 0.25) * 1000.0 / (4.0 * std::f32::consts::PI * 0.4_f32.powi(4));
    for picture in [studio.render(ahead(), Output::Hdr, 1), studio.reference(ahead(), Output::Hdr, 16)] {
        (0..3).for_each(|channel| assert_near(picture.at(0, 0)[channel], peak[channel], 0.04));
    }
}

#[test]
fn decals_cost_no_pass_unless_one_may_show() {
    let mut studio = Studio::new(yard(""), UNLIT).sized(16, 16);
    studio.render(ahead(), Output::Albedo, 1);
    let bare_bytes = studio.renderer.memory().total_bytes;
    let decal = |keys: &str| format!("{WALL_DECAL}size = [1, 1]\nmap = 'checks.png'\n{keys}\n");
    for (entries, count) in [
        (decal("position = [0, 0, 0]"), 1),
        (decal("position = [0, 0, 0]\nstart = 5"), 0),
        (decal("position = [8, 0, 0]"), 0),
        (String::new(), 0),
    ] {
        studio.renderer.replace_scene(yard(&entries)).unwrap();
        studio.render(ahead(), Output::Albedo, 1);
        studio.renderer.wait().unwrap();
        let frame = studio.renderer.take_profiles().pop().unwrap();
        assert_eq!(frame.counters.decals, count);
        assert_eq!(frame.passes.iter().filter(|pass| pass.group() == "decals").count() as u64, 2 * count);
    }
    assert_eq!(studio.renderer.memory().total_bytes, bare_bytes);
}

#[test]
fn a_puddle_that_is_added_to_a_matt_level_mirrors_the_lit_wall() {
    let sun = "[[light]]\ntype = 'directional'\ndirection = [0, 0, -1]\nintensity = 1000\n";
    let puddle = "[[decal]]\nposition = [0, -2, 3]\nsize = [8, 6]\nroughness = 0.05\n";
    let view = look([0.0, -1.4, 7.0], [0.0, -2.0, 4.0]);
    let mut studio = Studio::new(yard(sun), "gi.levels=2 gi.bake=false").sized(64, 36);
    studio.renderer.replace_scene(yard(&format!("{sun}{puddle}"))).unwrap();
    let (ours, truth) =
        (studio.render(view, Output::Specular, 20), studio.reference(view, Output::Specular, 16));
    let [ours, truth] = [ours, truth].map(|picture| level(patch(&picture, 24..40, 15..21)));
    assert_near(ours, truth, 0.15);
}
