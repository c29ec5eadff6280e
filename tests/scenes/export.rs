//! Exported levels, read as another program would read them.

use std::path::PathBuf;

use conelight::glam::{UVec2, Vec2, Vec3, Vec4, vec3};
use conelight::{
    Cache, Export, ExportOptions, Light, Material, Output, Picture, Scene, SceneBuilder, Settings, Shading,
    Shape, Slot, Texture, Wrap,
};
use serde_json::{Value, json};

use crate::{Folder, assert_near, probe};

/// An export, and its `.glb` taken apart.
struct Exported {
    folder: Folder,
    json: Value,
    buffer: Vec<u8>,
}

fn lightmap_of(texel_m: f32) -> ExportOptions {
    let mut options = ExportOptions::default();
    (options.has_lightmap, options.texel_m) = (true, Some(texel_m));
    options
}

impl Exported {
    fn new(scene: Scene, options: ExportOptions, samples: u32) -> Self {
        let (folder, mut settings) = (Folder::new(), Settings::default());
        settings.set("bake.samples", &samples.to_string()).unwrap();
        settings.set("bake.vertex_budget", "3000").unwrap();
        let export = Export::new(scene.into(), folder.0.path().join("level.glb"), &options).unwrap();
        export.write(&settings, &Cache::none(), &|_| ()).unwrap();
        assert_eq!(folder.0.path().read_dir().unwrap().count(), export.files().len());
        let bytes = std::fs::read(&export.files()[0]).unwrap();
        let number = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
        assert_eq!((&bytes[..4], number(4), number(8), number(12) % 4), (&b"glTF"[..], 2, bytes.len(), 0));
        let (text, rest) = bytes[20..].split_at(number(12));
        Self { folder, json: serde_json::from_slice(text).unwrap(), buffer: rest[8..].into() }
    }

    /// The file that the scene's extras name.
    fn beside(&self, key: &str) -> PathBuf {
        self.folder.0.path().join(self.json["scenes"][0]["extras"]["conelight"][key].as_str().unwrap())
    }

    fn read<T: bytemuck::Pod>(&self, accessor: &Value) -> Vec<T> {
        let number = |value: &Value| value.as_u64().unwrap() as usize;
        let view = &self.json["bufferViews"][number(&self.json["accessors"][number(accessor)]["bufferView"])];
        bytemuck::pod_collect_to_vec(
            &self.buffer[number(&view["byteOffset"])..][..number(&view["byteLength"])],
        )
    }

    /// An attribute at every corner of every triangle.
    fn corners<T: bytemuck::Pod>(&self, attribute: &str) -> Vec<T> {
        let of_mesh = |mesh: &Value| {
            let values = self.read::<T>(&mesh["primitives"][0]["attributes"][attribute]);
            self.read::<u32>(&mesh["primitives"][0]["indices"]).into_iter().map(move |at| values[at as usize])
        };
        self.json["meshes"].as_array().unwrap().iter().flat_map(of_mesh).collect()
    }

    /// A position and the front's lightmap, at the corners and edges of each triangle and inside it.
    fn lightmap_points(&self) -> Vec<[(Vec3, Vec3); 7]> {
        let lightmap = Picture::load(self.beside("lightmap")).unwrap();
        let (positions, uvs) = (self.corners::<Vec3>("POSITION"), self.corners::<Vec2>("TEXCOORD_1"));
        let weights = [[2, 0, 0], [0, 2, 0], [0, 0, 2], [1, 1, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]];
        let points = |(at, uv): (&[Vec3], &[Vec2])| {
            weights.map(|weights: [u8; 3]| {
                let weights = Vec3::from(weights.map(f32::from));
                let Vec3 { x, y, z } = weights / weights.element_sum();
                (at[0] * x + at[1] * y + at[2] * z, bilinear(&lightmap, uv[0] * x + uv[1] * y + uv[2] * z))
            })
        };
        positions.chunks(3).zip(uvs.chunks(3)).map(points).collect()
    }

    /// Each probe, with its place.
    fn probes(&self) -> Vec<(Vec3, Value)> {
        let file: Value = serde_json::from_slice(&std::fs::read(self.beside("probes")).unwrap()).unwrap();
        let [origin, counts] = ["origin", "counts"].map(|key| vector(&file[key]));
        let place = |index: usize| {
            let cell = (index as f32 / vec3(1.0, counts.x, counts.x * counts.y)).floor() % counts;
            origin + cell * file["spacing"].as_f64().unwrap() as f32
        };
        let probes = file["probes"].as_array().unwrap();
        assert_eq!(probes.len() as f32, counts.element_product());
        probes.iter().enumerate().map(|(index, probe)| (place(index), probe.clone())).collect()
    }
}

fn vector(json: &Value) -> Vec3 {
    serde_json::from_value(json.clone()).unwrap()
}

fn bilinear(picture: &Picture, uv: Vec2) -> Vec3 {
    let at = uv * picture.size().as_vec2() - 0.5;
    let (UVec2 { x, y }, share) = (at.as_uvec2(), at.fract());
    let row = |y| picture.at(x, y).lerp(picture.at(x + 1, y), share.x);
    row(y).lerp(row(y + 1), share.y)
}

fn lambert(name: &str) -> SceneBuilder {
    let mut builder = SceneBuilder::new(name);
    builder.shading(Shading::Lambert).sky(Vec3::ZERO);
    builder
}

const FURNACE_ALBEDO: Vec3 = vec3(0.7, 0.5, 0.2);
const FURNACE_GLOW: f32 = 100.0;

/// A closed room whose walls all glow and reflect alike.
fn furnace() -> Scene {
    let mut builder = lambert("furnace");
    let wall = builder.material(Material::new(FURNACE_ALBEDO).emission(Vec3::splat(FURNACE_GLOW)));
    builder.add(Shape::cuboid(vec3(-1.5, 0.0, -1.0), vec3(1.5, 2.0, 1.0)).flipped(), wall);
    builder.build()
}

#[track_caller]
fn assert_furnace(gi: impl IntoIterator<Item = Vec3>) {
    let exact = FURNACE_GLOW / (1.0 - FURNACE_ALBEDO);
    let worst = gi.into_iter().map(|gi| (gi / exact - 1.0).abs().max_element()).max_by(f32::total_cmp);
    assert!(worst.unwrap() < 0.03, "{worst:?}");
}

#[test]
fn every_vertex_of_a_furnace_has_the_exact_irradiance_and_its_outside_has_none() {
    let exported = Exported::new(furnace(), ExportOptions::default(), 4096);
    let accessor = &exported.json["meshes"][0]["primitives"][0]["attributes"]["_IRRADIANCE"];
    let accessor = &exported.json["accessors"][accessor.as_u64().unwrap() as usize];
    assert_eq!((&accessor["type"], &accessor["componentType"]), (&json!("VEC3"), &json!(5126)));
    assert_furnace(exported.corners("_IRRADIANCE"));
    assert!(exported.corners::<Vec3>("_IRRADIANCE_BACK").iter().all(|gi| *gi == Vec3::ZERO));
}

#[test]
fn so_have_its_lightmap_and_its_probes() {
    let mut options = lightmap_of(0.1);
    options.probe_spacing_m = Some(1.0);
    let exported = Exported::new(furnace(), options, 4096);
    assert!(exported.json["meshes"][0]["primitives"][0]["attributes"].get("_IRRADIANCE").is_none());
    assert_furnace(exported.lightmap_points().as_flattened().iter().map(|&(_, gi)| gi));
    assert_eq!(Picture::load(exported.beside("lightmapBack")).unwrap().mean(), Vec3::ZERO);
    let mean = |(_, probe): (Vec3, Value)| (0..6).map(|side| vector(&probe["gi"][side])).sum::<Vec3>() / 6.0;
    assert_furnace(exported.probes().into_iter().map(mean));
}

/// Under a bright sky, a floor from -3 to 3 with `walls` on it.
fn yard(walls: impl IntoIterator<Item = Shape>) -> Scene {
    let mut builder = lambert("yard");
    let grey = builder.sky(Vec3::splat(1000.0)).material(Material::new(Vec3::splat(0.5)));
    builder.add(Shape::quad(vec3(-3.0, 0.0, 3.0), Vec3::X * 6.0, Vec3::NEG_Z * 6.0), grey);
    walls.into_iter().for_each(|wall| _ = builder.add(wall, grey));
    builder.build()
}

#[test]
fn no_light_gets_into_a_sealed_hut_through_the_lightmap_or_the_probes() {
    let mut options = lightmap_of(0.25);
    options.probe_spacing_m = Some(1.0);
    let (min, max) = (vec3(-1.13, -0.2, -0.92), vec3(1.07, 1.9, 1.21));
    let exported = Exported::new(yard([Shape::cuboid(min, max).flipped()]), options, 32);
    let is_inside = |at: Vec3| at.cmpgt(min - 1e-4).all() && at.cmplt(max + 1e-4).all();
    let (inside, outside): (Vec<_>, Vec<_>) =
        exported.lightmap_points().into_iter().partition(|points| is_inside(points[6].0));
    assert!(inside.len() > 100 && outside.len() > 100);
    assert_eq!(inside.as_flattened().iter().find(|(_, gi)| *gi != Vec3::ZERO), None);
    assert_eq!(outside.as_flattened().iter().find(|(_, gi)| gi.x < 300.0), None);

    let probes = exported.probes();
    assert!(probes.iter().any(|(at, _)| is_inside(*at)));
    for (at, probe) in probes {
        assert_eq!(vector(&probe["gi"][2]) == Vec3::ZERO, is_inside(at), "{at}");
        if is_inside(at) != is_inside(at + Vec3::X) {
            assert_eq!(probe["sees"][0], false, "{at}");
        }
    }
}

#[test]
fn a_floor_that_goes_round_a_wall_keeps_its_two_sides_apart() {
    // A tunnel along Z, which is open at its far end. Its walls are much thinner than a texel.
    let wall = |min: Vec3, max: Vec3| Shape::cuboid(min, max);
    let tunnel = [
        wall(vec3(-0.33, -0.1, -2.0), vec3(-0.31, 0.5, 2.5)),
        wall(vec3(0.31, -0.1, -2.0), vec3(0.33, 0.5, 2.5)),
        wall(vec3(-0.35, 0.48, -2.0), vec3(0.35, 0.52, 2.55)),
        wall(vec3(-0.35, -0.1, 2.48), vec3(0.35, 0.5, 2.52)),
    ];
    let points = Exported::new(yard(tunnel), lightmap_of(0.2), 32).lightmap_points();
    let is_deep_inside = |at: Vec3| at.y.abs() < 1e-4 && at.x.abs() < 0.31 && (0.5..2.48).contains(&at.z);
    let floor: Vec<_> = points.iter().filter(|points| is_deep_inside(points[6].0)).flatten().collect();
    assert!(floor.len() > 50);
    assert_eq!(floor.into_iter().find(|(_, gi)| gi.x > 10.0), None);
}

#[test]
fn a_ball_shows_no_seam_where_its_charts_meet() {
    let exported = Exported::new(yard([Shape::sphere(vec3(0.0, 1.2, 0.0), 1.0)]), lightmap_of(0.2), 16);
    let mut readings = std::collections::BTreeMap::<_, Vec<f32>>::new();
    for (at, gi) in exported.lightmap_points().into_iter().flatten().filter(|(at, _)| at.y > 0.1) {
        readings.entry((at * 1e4).round().as_ivec3().to_array()).or_default().push(gi.x);
    }
    let step = |all: &Vec<f32>| all.iter().map(|gi| (gi / all[0] - 1.0).abs()).fold(0.0, f32::max);
    let steps: Vec<f32> = readings.values().map(step).filter(|&step| step > 1e-6).collect();
    assert!(steps.len() > 50, "a ball takes more than one chart");
    let worst = steps.into_iter().fold(0.0, f32::max);
    assert!(worst < 0.01, "{worst}");
}

#[test]
fn materials_textures_lights_and_cameras_come_back_as_they_were() {
    let mut builder = SceneBuilder::new("wall");
    let quarters =
        |at: UVec2| Vec4::new(0.1 + 0.7 * (at.x / 8) as f32, 0.2 + 0.4 * (at.y / 8) as f32, 0.5, 1.0);
    let [srgb, linear] = [true, false]
        .map(|srgb| builder.texture(Texture::from_fn(UVec2::splat(16), srgb, Wrap::Clamp, quarters)));
    let plain = Material::new(vec3(0.9, 0.8, 0.7));
    let materials = [
        plain.clone().textured(Slot::BaseColor, srgb).roughness(0.4).clearcoat(1.0, 0.3),
        plain.clone().textured(Slot::BaseColor, linear).sheen(Vec3::splat(0.5), 0.5),
        plain.clone().emission(vec3(30.0, 20.0, 10.0)).textured(Slot::Emission, srgb),
        plain.textured(Slot::MetallicRoughness, linear).metallic(1.0),
    ];
    for (x, material) in materials.into_iter().enumerate() {
        let (material, quad) =
            (builder.material(material), Shape::quad(Vec3::X * x as f32, Vec3::X, Vec3::Y));
        builder.add(quad.with_colors(&[Vec4::new(0.5, 1.0, 0.8, 1.0); 4]), material);
    }
    builder.sky(Vec3::ZERO).light(Light::spot(
        vec3(2.0, 1.0, 3.0),
        Vec3::NEG_Z,
        vec3(90.0, 60.0, 30.0),
        10.0,
        50.0,
    ));
    builder.light(Light::directional(vec3(1.0, -1.0, -1.0), Vec3::splat(5.0)));
    let scene = builder.build();
    let exported = Exported::new(scene.clone(), lightmap_of(0.5), 2);
    let again = exported.folder.open("again.toml", "version = 1\n[[model]]\npath = 'level.glb'");
    for place in (0..8).flat_map(|x| [0.25, 0.75].map(|y| [0.25 + 0.5 * x as f32, y])) {
        for output in [Output::Albedo, Output::Direct, Output::Hdr] {
            assert_near(probe(&again, place, output), probe(&scene, place, output));
        }
    }
    let [before, after] = [&scene, &again].map(|scene| scene.camera(None).unwrap().at(0.0));
    assert_near(after.position + after.rotation * Vec3::ONE, before.position + before.rotation * Vec3::ONE);
}

#[test]
fn a_level_far_from_the_origin_stays_where_it_is() {
    let mut builder = lambert("far");
    let grey = builder.material(Material::new(Vec3::splat(0.5)));
    builder.add(Shape::cuboid(vec3(9000.0, 0.0, 0.0), vec3(9002.0, 2.0, 2.0)), grey);
    let mut options = ExportOptions::default();
    options.probe_spacing_m = Some(2.0);
    let exported = Exported::new(builder.build(), options, 2);
    let again = Scene::open(exported.folder.0.path().join("level.glb")).unwrap();
    crate::assert_bounds(&again, [9000.0, 0.0, 0.0], [9002.0, 2.0, 2.0]);
    let (at, probe) = &exported.probes()[0];
    assert!(at.distance(vec3(9001.0, 1.0, 1.0)) < 0.1 && probe["buried"] == true, "{at} {probe}");
}
