//! glTF's material features and cameras act in the renderer as they do in the path tracer.

use conelight::glam::{Vec3, vec3};
use conelight::{Output, Picture, Scene};
use serde_json::{Value, json};

use crate::model::Model;
use crate::studio::{Studio, assert_alike, look, patch};

const TEXELS: [[u8; 4]; 4] = [[255, 40, 40, 255], [40, 255, 40, 160], [40, 40, 255, 100], [188, 188, 188, 0]];
const SUN: &str = "light = [{ type = 'directional', direction = [0.5, -0.3, -1], intensity = 10 }]";

/// Each model comes with the other keys of its entry.
fn staged(models: &[(Model, String)], rest: &str) -> Scene {
    let (folder, mut entries) = (tempfile::tempdir().unwrap(), String::new());
    for (index, (model, keys)) in models.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.glb")), model.glb()).unwrap();
        entries += &format!("{{ path = '{index}.glb', {keys} }},\n");
    }
    let path = folder.path().join("scene.toml");
    std::fs::write(&path, format!("version = 1\nmodel = [{entries}]\n{rest}")).unwrap();
    Scene::open(path).unwrap()
}

fn with(extension: &str, value: Value) -> Model {
    Model::square().with(&format!("/materials/0/extensions/KHR_materials_{extension}"), value)
}

fn painted() -> Model {
    Model::square().with_attribute(
        "COLOR_0",
        &[[1.0, 0.1, 0.1, 1.0], [0.1, 1.0, 0.1, 1.0], [0.1, 0.1, 1.0, 0.0], [1.0; 4]],
    )
}

fn on_second_set(model: Model, slot: &str, texels: [[u8; 4]; 4]) -> Model {
    let moved = json!({ "texCoord": 1, "rotation": 0.3, "offset": [0.2, 0] });
    (model
        .with_texture(slot, texels)
        .with(&format!("/materials/0/{slot}/extensions/KHR_texture_transform"), moved))
    .with_attribute("TEXCOORD_1", &[[0.0, 0.0], [0.0, 0.7], [0.7, 0.7], [0.7, 0.0]])
}

fn movable(model: Model) -> Model {
    model.animated("rest", (0, "translation"), "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.0, 0.0, 1e-4])
}

/// Channel by channel, so that a wrong hue fails too.
#[track_caller]
fn assert_same_colours((ours, truth): &(Picture, Picture), side: u32, share: f32) {
    let floor = 0.1 * truth.mean().max_element();
    for (x, y) in
        (0..ours.size().x / side).flat_map(|x| (0..ours.size().y / side).map(move |y| (x * side, y * side)))
    {
        let [ours, truth] = [ours, truth].map(|picture| patch(picture, x..x + side, y..y + side));
        assert!(
            ((ours - truth).abs() / (truth + floor)).max_element() <= share,
            "{ours} is not {truth} at {x}, {y}"
        );
    }
}

#[test]
fn every_feature_is_drawn_and_casts_shadows_as_the_path_tracer_has_it() {
    let glossy = json!({ "diffuseFactor": [0.2, 0.2, 0.9, 1], "glossinessFactor": 0.6 });
    let turned = |model: Model| model.with("/nodes/0/rotation", json!([0, 1, 0, 0]));
    let panels = [
        painted().with("/materials/0/alphaMode", "MASK"),
        movable(on_second_set(painted(), "pbrMetallicRoughness/baseColorTexture", TEXELS)),
        on_second_set(
            Model::square(),
            "normalTexture",
            TEXELS.map(|[x, y, ..]| [64 + x / 2, 64 + y / 2, 230, 255]),
        )
        .with_texture("pbrMetallicRoughness/baseColorTexture", TEXELS),
        with("ior", json!({ "ior": 4 }))
            .with_texture("extensions/KHR_materials_specular/specularTexture", TEXELS)
            .with_texture("extensions/KHR_materials_specular/specularColorTexture", TEXELS),
        with("pbrSpecularGlossiness", glossy)
            .with_texture("extensions/KHR_materials_pbrSpecularGlossiness/specularGlossinessTexture", TEXELS),
        turned(painted()).with(
            "/materials/0",
            json!({ "doubleSided": true, "extensions": { "KHR_materials_unlit": {} } }),
        ),
        turned(painted()),
        movable(turned(painted())),
        movable(painted()).with("/nodes/0/scale", json!([-1, 1, 1])),
        with("transmission", json!({ "transmissionFactor": 1 })).with_texture(
            "extensions/KHR_materials_transmission/transmissionTexture",
            TEXELS.map(|texel| [255 * u8::from(texel[0] > 100); 4]),
        ),
    ];
    let place = |at: usize| {
        format!("position = [{}, {}, 0.6]", 2.6 * (at % 5) as f32 - 5.2, 1.4 - 2.8 * (at / 5) as f32)
    };
    let mut models: Vec<_> = panels.into_iter().enumerate().map(|(at, model)| (model, place(at))).collect();
    let wall =
        Model::square().with("/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0.2, 0.2, 0.2, 1]));
    models.push((wall, "scale = 9".into()));
    let mut studio = Studio::new(staged(&models, SUN), "gi.levels=2 gi.voxel_size=0.25").sized(192, 96);
    let view = look([0.0, 0.0, 6.5], [0.0; 3]);
    for (output, share) in [(Output::Albedo, 0.05), (Output::Normal, 0.05), (Output::Hdr, 0.2)] {
        assert_same_colours(
            &(studio.render(view, output, 12), studio.reference(view, output, 16)),
            12,
            share,
        );
    }
}

#[test]
fn colours_second_uvs_and_unlit_surfaces_light_their_neighbours_in_the_volume_and_the_bake() {
    let wall = |model: Model, x: i32| (model, format!("position = [{x}, 1, 0]"));
    let second = on_second_set(Model::square(), "pbrMetallicRoughness/baseColorTexture", TEXELS);
    let unlit = painted()
        .with("/materials/0", json!({ "doubleSided": true, "extensions": { "KHR_materials_unlit": {} } }))
        .with("/nodes/0/rotation", json!([0, 1, 0, 0]));
    let floor = (Model::square(), "scale = [3, 1, 1], rotation = [-90, 0, 0], position = [0, 0, 1]".into());
    let models = [wall(painted(), -2), wall(second, 0), wall(unlit, 2), floor];
    let sun = "light = [{ type = 'directional', direction = [0, 0, -1], intensity = 3 }]";
    // It sees only floor, which the sun grazes.
    let view = conelight::View::looking_at(vec3(0.0, 6.0, 0.65), Vec3::Z * 0.6, 9.0);
    for tier in ["realtime", "baked"] {
        let changes = format!("gi.tier={tier} gi.levels=3");
        let mut studio = Studio::new(staged(&models, sun), &changes).sized(96, 16);
        assert_same_colours(&studio.both(view, Output::Gi), 16, 0.2);
    }
}

#[test]
fn an_orthographic_view_has_the_same_depth_light_and_reflections() {
    let scene = Scene::open("spheres").unwrap();
    let mut view = scene.camera(None).unwrap().at(0.0);
    view.orthographic_height_m = Some(3.0);
    let mut studio = Studio::new(scene, "").sized(96, 56);
    assert_alike(
        &(studio.render(view, Output::Depth, 1), studio.reference(view, Output::Depth, 1)),
        0.002,
        0.1,
    );
    assert_alike(&(studio.render(view, Output::Hdr, 30), studio.reference(view, Output::Hdr, 64)), 0.14, 0.7);
}

#[test]
fn the_back_of_a_one_sided_wall_hides_nothing_from_the_camera() {
    // Enough chunks that the view is culled by its walls.
    let crowd =
        (0..400).map(|at| json!({ "mesh": 0, "translation": [at % 20 * 3 - 30, at / 20 * 3 - 30, 0] }));
    let crowd =
        Model::square().with("/nodes", Vec::from_iter(crowd)).with("/scenes/0/nodes", Vec::from_iter(0..400));
    let wall = (Model::square(), "scale = 80, rotation = [0, 180, 0], position = [0, 0, 20]".into());
    let mut studio = Studio::new(staged(&[(crowd, "scale = 1".into()), wall], SUN), "gi.tier=off");
    let view = look([0.0, 0.0, 50.0], [0.0; 3]);
    assert_alike(
        &(studio.render(view, Output::Depth, 1), studio.reference(view, Output::Depth, 1)),
        0.02,
        1.0,
    );
}
