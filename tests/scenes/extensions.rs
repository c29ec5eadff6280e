//! The glTF extensions that change how a material reflects, checked against their specifications' formulas.

use conelight::glam::{Vec3, vec3};
use conelight::{Output, Scene};
use serde_json::{Value, json};

use crate::materials::{COLORS, PBR, QUARTERS, TEXELS};
use crate::model::Model;
use crate::{Folder, assert_near, assert_warns, probe};

const HEAD_ON_SUN: &str = "light = [{ type = 'directional', direction = [0, 0, -1], intensity = 314.159 }]";

fn with(extension: &str, value: Value) -> Model {
    Model::square().with(&format!("/materials/0/extensions/KHR_materials_{extension}"), value)
}

fn staged(model: &Model, rest: &str) -> Scene {
    let folder = Folder::new();
    folder.write("model.glb", model.glb());
    folder.open("scene.toml", format!("version = 1\nmodel.path = 'model.glb'\n{rest}"))
}

/// The reflectance and the diffuse albedo at a point. Head on, one bounce off GGX gives f0 / (4 π alpha²).
#[track_caller]
fn assert_reflects(model: &Model, point: [f32; 2], roughness: f32, f0: Vec3, albedo: Vec3) {
    let scene = staged(model, HEAD_ON_SUN);
    let specular = probe(&scene, point, Output::Specular);
    // Further bounces return f0 times what the first has lost of white light.
    let alpha2 = roughness.powi(4);
    let once = |step: u16| {
        let share = (f32::from(step) + 0.5) / 1000.0;
        let cos = 2.0 * (1.0 - share) / (1.0 + (alpha2 - 1.0) * share) - 1.0;
        2.0 * cos.max(0.0) / (cos.abs() + (alpha2 + (1.0 - alpha2) * cos * cos).sqrt()) / 1000.0
    };
    let gain = 1.0 + f0 * ((0..1000).map(once).sum::<f32>().recip() - 1.0);
    assert_near(specular, f0 * gain * 100.0 / (4.0 * alpha2));
    assert_near(probe(&scene, point, Output::Hdr) - specular, albedo * 100.0);
}

#[test]
fn the_index_of_refraction_and_the_specular_factors_set_the_reflectance() {
    let tinted = with("specular", json!({ "specularFactor": 0.5, "specularColorFactor": [100, 1, 0] }));
    for (model, f0) in [
        (Model::square(), Vec3::splat(0.04)),
        (with("ior", json!({ "ior": 3 })), Vec3::splat(0.25)),
        (with("ior", json!({ "ior": 0 })), Vec3::ONE),
        (with("specular", json!({ "specularFactor": 0 })), Vec3::ZERO),
        (tinted, vec3(0.5, 0.02, 0.0)),
    ] {
        assert_reflects(&model, QUARTERS[0], 1.0, f0, Vec3::splat(1.0 - f0.max_element()));
    }
}

#[test]
fn specular_textures_give_a_weight_in_alpha_and_an_srgb_colour() {
    let model = Model::square()
        .with_texture("extensions/KHR_materials_specular/specularTexture", TEXELS)
        .with_texture("extensions/KHR_materials_specular/specularColorTexture", [TEXELS[3]; 4]);
    for (point, [.., alpha]) in QUARTERS.into_iter().zip(TEXELS) {
        let f0 = COLORS[3] * 0.04 * f32::from(alpha) / 255.0;
        assert_reflects(&model, point, 1.0, f0, 1.0 - f0);
    }
}

#[test]
fn specular_glossiness_replaces_the_metallic_roughness_fallback() {
    let factors = json!({ "diffuseFactor": [1, 0.5, 0, 1], "specularFactor": [0.8, 0.4, 0.2], "glossinessFactor": 0.5 });
    let plain = with("pbrSpecularGlossiness", factors).with(PBR, json!({ "metallicFactor": 1 }));
    assert_reflects(&plain, QUARTERS[0], 0.5, vec3(0.8, 0.4, 0.2), vec3(1.0, 0.5, 0.0) * 0.2);
    let slot = "extensions/KHR_materials_pbrSpecularGlossiness/specularGlossinessTexture";
    let mapped = plain.with_texture(slot, [[0, 255, 0, 102]; 4]);
    assert_reflects(&mapped, QUARTERS[0], 0.8, vec3(0.0, 0.4, 0.0), vec3(1.0, 0.5, 0.0) * 0.6);
}

#[test]
fn an_unlit_surface_shows_its_colour_in_any_light_and_from_both_sides() {
    let model = with("unlit", json!({}))
        .with_texture("pbrMetallicRoughness/baseColorTexture", TEXELS)
        .with_attribute("COLOR_0", &[[1.0, 0.5, 0.25]; 4])
        .with("/materials/0/doubleSided", true)
        .with("/extensionsRequired", json!(["KHR_materials_unlit"]));
    let color = COLORS[3] * vec3(1.0, 0.5, 0.25);
    assert_near(probe(&model.open(), QUARTERS[3], Output::Hdr), color);
    assert_near(probe(&staged(&model, HEAD_ON_SUN), QUARTERS[3], Output::Hdr), color);
    assert_near(probe(&staged(&model, "model.rotation = [0, 180, 0]"), QUARTERS[2], Output::Hdr), color);
    assert_eq!(model.open().warnings(), [""; 0]);
    assert_warns(&staged(&model, "sky.color = [500, 500, 500]"), "`emission_scale = 500`");
}

#[test]
fn transmission_is_its_factor_times_the_red_of_its_texture_less_what_is_reflected() {
    let model = with("transmission", json!({ "transmissionFactor": 0.5 }))
        .with_texture("extensions/KHR_materials_transmission/transmissionTexture", TEXELS)
        .with("/materials/0/extensions/KHR_materials_ior/ior", 3)
        .with(&format!("{PBR}/roughnessFactor"), 0);
    let folder = Folder::new();
    folder.write("pane.glb", model.glb());
    folder.write("glow.glb", with("unlit", json!({})).with("/nodes/0/translation", json!([0, 0, -1])).glb());
    let backlit =
        folder.open("both.toml", "version = 1\nmodel = [{ path = 'pane.glb' }, { path = 'glow.glb' }]");
    for (point, [red, ..]) in QUARTERS.into_iter().zip(TEXELS) {
        assert_near(probe(&backlit, point, Output::Hdr), [0.5 * f32::from(red) / 255.0 * 0.75; 3]);
    }
}

#[test]
fn a_variant_swaps_a_primitives_material() {
    let mapping = json!({ "mappings": [{ "material": 1, "variants": [1] }] });
    let mut model = Model::square()
        .with(
            "/extensions/KHR_materials_variants",
            json!({ "variants": [{ "name": "plain" }, { "name": "red" }] }),
        )
        .with("/meshes/0/primitives/0/extensions/KHR_materials_variants", mapping);
    model.push("materials", json!({ "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 1] } }));
    for (variant, color) in [("plain", Vec3::ONE), ("red", Vec3::X)] {
        assert_near(
            probe(&staged(&model, &format!("model.variant = '{variant}'")), [0.0; 2], Output::Albedo),
            color,
        );
    }
}

#[test]
fn a_volume_absorbs_by_beers_law_and_cloth_scatters_its_share_of_the_light_behind_it() {
    let volume =
        json!({ "thicknessFactor": 2, "attenuationDistance": 0.5, "attenuationColor": [1, 0.8, 0.5] });
    let glass = with("volume", volume)
        .with("/materials/0/extensions/KHR_materials_transmission/transmissionFactor", 1);
    // A square is one of a volume's two surfaces.
    assert_near(
        probe(&staged(&glass, "shading = 'lambert'\nsky.color = [1, 1, 1]"), [0.0; 2], Output::Hdr),
        [1.0, 0.64, 0.25],
    );
    let cloth = with(
        "diffuse_transmission",
        json!({ "diffuseTransmissionFactor": 0.25, "diffuseTransmissionColorFactor": [1, 0.5, 0] }),
    );
    let scene = staged(&cloth, &format!("shading = 'lambert'\n{}", HEAD_ON_SUN.replace("-1", "1")));
    assert_near(probe(&scene, [0.0; 2], Output::Hdr), [25.0, 12.5, 0.0]);
}
