//! Culling, streaming and running short of memory.

use std::sync::Arc;

use conelight::{Counters, Gpu, GpuOptions, Output, Picture, Scene};

use crate::studio::*;

/// Direct light and counters at four times of a tower's tour.
fn tour(scene: &Arc<Scene>, changes: &str) -> (Vec<Picture>, Vec<Counters>, u64) {
    let mut studio =
        Studio::new(scene.clone(), &format!("gi.tier=off shadow.size=1024 {changes}")).sized(200, 113);
    let path = scene.camera(Some("tour")).unwrap();
    let pictures = [0.0, 6.0, 9.0, 20.0, 20.0].map(|time_s| studio.render(path.at(time_s), Output::Hdr, 1));
    studio.renderer.wait().unwrap();
    let counters = studio.renderer.take_profiles().iter().map(|frame| frame.counters).collect();
    (pictures.into(), counters, studio.renderer.memory().total_bytes)
}

#[test]
fn hidden_rooms_are_not_drawn_and_a_tight_budget_changes_no_picture() {
    // More lamps would vie for large maps, and what is hidden would decide which get them.
    let scene = Arc::new(Scene::open("tower:floors=3,lamps=10").unwrap());
    let (all, unculled, all_bytes) = tour(&scene, "stream.occlusion=off");
    let (culled, counters, _) = tour(&scene, "");
    let (streamed, tight, tight_bytes) = tour(&scene, "stream.memory=1");
    for pictures in [culled, streamed] {
        all.iter().zip(pictures).for_each(|(all, picture)| assert_alike(&(picture, all.clone()), 0.001, 0.5));
    }
    let [few, all] = [&counters, &unculled].map(|frames| frames[4].triangles);
    assert!(3 * few < 2 * all, "{few} of {all}");
    assert!(counters[4].chunks_streamed == 0 && tight[3].chunks_streamed > 0);
    assert!(tight_bytes + (8 << 20) < all_bytes, "{tight_bytes} against {all_bytes}");
}

#[test]
fn a_small_device_steps_down_a_tier_at_a_time_and_says_so() {
    let scene = Arc::new(Scene::open("cornell").unwrap());
    let view = scene.camera(None).unwrap().at(0.0);
    let limited = |mib: u64| {
        let mut options = GpuOptions::default();
        (options.device, options.validate, options.memory_limit) =
            (Some("llvmpipe".into()), true, Some(mib << 20));
        Gpu::new(&options).unwrap()
    };
    for (mib, size, last_step) in [(56, 64, "low quality"), (38, 64, "baked tier"), (100, 600, "low quality")]
    {
        let mut studio =
            Studio::on(&limited(mib), scene.clone(), "bake.vertex_budget=5000").sized(size, size);
        assert_near(
            level(studio.render(view, Output::Gi, 6).mean()),
            level(studio.reference(view, Output::Gi, 2).mean()),
            0.2,
        );
        assert!(studio.renderer.take_warnings().last().unwrap().contains(last_step));
        assert!(studio.renderer.memory().total_bytes <= mib << 20);
    }
    let refused =
        conelight::Renderer::new(&limited(1), scene, settings(""), &conelight::Cache::none(), &|_| ());
    assert!(matches!(refused, Err(conelight::Error::OutOfMemory)));
}

#[test]
fn compressed_textures_look_the_same_in_a_quarter_of_the_memory() {
    use conelight::glam::{Vec3, Vec4, uvec2, vec3};
    use conelight::{Light, Material, SceneBuilder, Slot, Texture, Wrap};
    let mut scene = SceneBuilder::new("tiles");
    let wave = |at: conelight::glam::UVec2| (at.as_vec2() / 23.0).map(f32::sin);
    // Neither side is whole blocks.
    let color = Texture::from_fn(uvec2(1022, 767), true, Wrap::Repeat, |at| {
        (0.5 + 0.4 * wave(at)).extend(0.2).extend(1.0)
    });
    let bumps = Texture::from_fn(uvec2(1024, 1024), false, Wrap::Repeat, |at| {
        Vec4::from((0.5 + 0.5 * (0.5 * wave(at)).extend(1.0).normalize(), 1.0))
    });
    let [color, bumps] = [color, bumps].map(|texture| scene.texture(texture));
    let tiles = scene
        .material(Material::new(Vec3::ONE).textured(Slot::BaseColor, color).textured(Slot::Normal, bumps));
    scene.add(ground(1.0), tiles).light(Light::directional(vec3(0.6, -0.6, 0.2), SUN_LUX));
    let (scene, view) = (Arc::new(scene.build()), look([0.0, 0.3, 0.3], Vec3::ZERO));
    let [mut plain, mut compressed] =
        ["off", "on"].map(|it| Studio::new(scene.clone(), &format!("gi.tier=off stream.compress={it}")));
    assert_alike(&(compressed.render(view, Output::Hdr, 1), plain.render(view, Output::Hdr, 1)), 0.01, 0.1);
    let spared = plain.renderer.memory().total_bytes - compressed.renderer.memory().total_bytes;
    assert_near(spared as f32, (1022 * 767 + 1024 * 1024) as f32 * 4.0, 0.1);
}
