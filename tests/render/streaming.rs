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
    let sum = |frames: &[Counters], count: fn(&Counters) -> u64| frames[1..].iter().map(count).sum::<u64>();
    assert!(2 * sum(&counters, |frame| frame.triangles) < sum(&unculled, |frame| frame.triangles));
    assert!(sum(&counters, |frame| frame.lights) < sum(&unculled, |frame| frame.lights));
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
    for (mib, size, last_step) in [(56, 64, "low quality"), (38, 64, "baked tier"), (88, 600, "low quality")]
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
