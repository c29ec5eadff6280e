//! FBX models, written as ASCII FBX, and DDS images.

use std::f32::consts::PI;

use base64::Engine;
use conelight::glam::{Vec3, vec3};
use conelight::{Output, Scene, SceneLoader};

use crate::model::quarters;
use crate::obj::normal_at;
use crate::{Folder, assert_bounds, assert_near, assert_warns, probe};

const TICKS_PER_S: i64 = 46_186_158_000;
const BLENDER: &str = "Blender (stable FBX IO) - 4.2.0 - 5.12.3";
const METRES: &str = "UnitScaleFactor=100";
/// The ids of what [`Fbx::square`] holds.
const MESH: u32 = 1;
const NODE: u32 = 2;
const PAINT: u32 = 3;
const QUARTERS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];

/// Two units wide, and facing +Z.
const SQUARE: &str = r#"
Vertices: *12 { a: -1,-1,0,1,-1,0,1,1,0,-1,1,0 }
PolygonVertexIndex: *4 { a: 0,1,2,-4 }
LayerElementUV: 0 {
Name: "map"
MappingInformationType: "ByPolygonVertex"
ReferenceInformationType: "Direct"
UV: *8 { a: 0,0,1,0,1,1,0,1 }
}"#;

#[derive(Clone)]
pub struct Fbx {
    creator: &'static str,
    settings: &'static str,
    objects: Vec<String>,
    connections: String,
}

/// Of text such as `Color=1,0,0; Intensity=5`.
fn properties(list: &str) -> String {
    let pairs = list.split(';').filter_map(|pair| pair.trim().split_once('='));
    let lines =
        String::from_iter(pairs.map(|(name, value)| format!("P: \"{name}\", \"\", \"\", \"A\",{value}\n")));
    format!("Properties70: {{\n{lines}}}\n")
}

impl Fbx {
    /// `paint` is its material's properties.
    fn square(paint: &str) -> Self {
        let mut file =
            Self { creator: "a test", settings: METRES, objects: Vec::new(), connections: String::new() };
        file.add("Geometry", "square", "Mesh", SQUARE);
        file.node("wall", 0, "");
        file.add("Material", "paint", "", &format!("ShadingModel: \"phong\"\n{}", properties(paint)));
        file.link(MESH, NODE, "").link(PAINT, NODE, "");
        file
    }

    fn add(&mut self, class: &str, name: &str, kind: &str, body: &str) -> u32 {
        let id = self.objects.len() as u32 + 1;
        self.objects.push(format!("{class}: {id}, \"{class}::{name}\", \"{kind}\" {{\n{body}\n}}\n"));
        id
    }

    /// To the object itself if `property` is empty.
    fn link(&mut self, from: u32, to: u32, property: &str) -> &mut Self {
        self.connections += &match property {
            "" => format!("C: \"OO\",{from},{to}\n"),
            _ => format!("C: \"OP\",{from},{to}, \"{property}\"\n"),
        };
        self
    }

    fn node(&mut self, name: &str, parent: u32, list: &str) -> u32 {
        let node = self.add("Model", name, "Null", &properties(list));
        self.link(node, parent, "");
        node
    }

    fn placed(mut self, list: &str) -> Self {
        let node = &mut self.objects[NODE as usize - 1];
        *node = node.replace(&properties(""), &properties(list));
        self
    }

    /// A light or a camera on a node of its own.
    fn with(mut self, kind: &str, list: &str, placement: &str) -> Self {
        let node = self.node(&kind.to_lowercase(), 0, placement);
        let attribute = self.add("NodeAttribute", "", kind, &properties(list));
        self.link(attribute, node, "");
        self
    }

    fn textured(mut self, property: &str, path: &str, list: &str) -> Self {
        let texture =
            self.add("Texture", "", "", &format!("RelativeFilename: \"{path}\"\n{}", properties(list)));
        self.link(texture, PAINT, property);
        self
    }

    /// A take of 2 s in which one number of a property goes evenly from 0 to `end`.
    fn animated(mut self, take: &str, (target, property, lane): (u32, &str, &str), end: f32) -> Self {
        let (start, stop) = (TICKS_PER_S, 3 * TICKS_PER_S);
        let stack = self.add(
            "AnimationStack",
            take,
            "",
            &properties(&format!("LocalStart={start}; LocalStop={stop}")),
        );
        let layer = self.add("AnimationLayer", "", "", "");
        let values = self.add("AnimationCurveNode", "", "", &properties(&format!("d|{lane}=0")));
        let keys = format!(
            "KeyTime: *2 {{ a: {start},{stop} }}\nKeyValueFloat: *2 {{ a: 0,{end} }}\nKeyAttrFlags: *1 {{ a: 4 }}\n\
             KeyAttrDataFloat: *4 {{ a: 0,0,0,0 }}\nKeyAttrRefCount: *1 {{ a: 2 }}"
        );
        let curve = self.add("AnimationCurve", "", "", &keys);
        self.link(layer, stack, "").link(values, layer, "").link(values, target, property);
        self.link(curve, values, &format!("d|{lane}"));
        self
    }

    pub fn text(&self) -> String {
        let Self { creator, settings, objects, connections } = self;
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\nCreator: \"{creator}\"\n}}\n\
             GlobalSettings: {{\n{}}}\nObjects: {{\n{}}}\nConnections: {{\n{connections}}}\n",
            properties(settings),
            objects.concat()
        )
    }

    #[track_caller]
    fn open(&self) -> Scene {
        Folder::new().open("model.fbx", self.text())
    }
}

#[track_caller]
fn assert_shows_quarters(scene: &Scene) {
    for (place, color) in [([-0.5, 0.5], Vec3::X), ([0.5, 0.5], Vec3::Y), ([-0.5, -0.5], Vec3::Z)] {
        assert_near(probe(scene, place, Output::Albedo), color);
    }
}

fn z_at(scene: &Scene, place: [f32; 2], time_s: f32) -> Vec3 {
    5.0 - probe(&scene.frozen_at(time_s), place, Output::Depth)
}

#[test]
fn units_and_axes_become_metres_with_y_up() {
    let file = Fbx::square("").placed("Lcl Translation=0,0,300; Lcl Scaling=100,200,100");
    assert_bounds(&Fbx { settings: "", ..file.clone() }.open(), [-1.0, -2.0, 3.0], [1.0, 2.0, 3.0]);
    let settings = "UpAxis=2; UpAxisSign=1; FrontAxis=1; FrontAxisSign=-1; CoordAxis=0; CoordAxisSign=1; UnitScaleFactor=0.1";
    assert_bounds(&Fbx { settings, ..file }.open(), [-0.1, 0.3, -0.2], [0.1, 0.3, 0.2]);
}

#[test]
fn pivots_count_and_a_geometric_transform_moves_only_its_own_mesh() {
    let pivoted = Fbx::square("").placed("RotationPivot=1,0,0; Lcl Rotation=0,0,180");
    assert_bounds(&pivoted.open(), [1.0, -1.0, 0.0], [3.0, 1.0, 0.0]);
    let mut file = Fbx::square("").placed("GeometricTranslation=0,0,1");
    let child = file.node("child", NODE, "Lcl Translation=3,0,0");
    assert_bounds(&file.link(MESH, child, "").open(), [-1.0, -1.0, 0.0], [4.0, 1.0, 1.0]);
}

#[test]
fn each_instance_has_its_own_material_and_hidden_ones_are_left_out() {
    let mut file = Fbx::square("DiffuseColor=1,0.5,0; DiffuseFactor=0.8");
    let twin = file.node("twin", 0, "Lcl Translation=3,0,0; Lcl Scaling=-1,1,1");
    let blue = file.add("Material", "blue", "", &properties("DiffuseColor=0,0,1"));
    let hidden = file.node("hidden", 0, "Visibility=0");
    let below = file.node("below", hidden, "Lcl Translation=9,0,0");
    let scene = file.link(MESH, twin, "").link(blue, twin, "").link(MESH, below, "").open();
    assert_eq!((scene.info().triangles, scene.warnings()), (4, &[][..]));
    assert_near(probe(&scene, [0.5, 0.2], Output::Albedo), [0.8, 0.4, 0.0]);
    assert_near(probe(&scene, [3.5, 0.2], Output::Albedo), Vec3::Z);
}

#[test]
fn only_the_first_level_of_a_lod_group_is_shown() {
    let mut file = Fbx::square("");
    let (group, levels) = (file.node("tree", 0, ""), file.add("NodeAttribute", "", "LodGroup", ""));
    file.link(levels, group, "");
    for x in [3, 6] {
        let level = file.node("level", group, &format!("Lcl Translation={x},0,0"));
        file.link(MESH, level, "");
    }
    assert_bounds(&file.open(), [-1.0, -1.0, 0.0], [4.0, 1.0, 0.0]);
}

#[test]
fn emission_and_each_exporters_transparency_are_read() {
    let glow = |file: Fbx| probe(&file.open(), [0.5, 0.2], Output::Hdr);
    let glowing = |more: &str| {
        Fbx::square(&format!("DiffuseColor=0,0,0; EmissiveColor=1,0.5,0; EmissiveFactor=4; {more}"))
    };
    assert_near(glow(glowing("TransparencyFactor=1; TransparentColor=0,0,0")), [4.0, 2.0, 0.0]);
    assert!((glow(Fbx { creator: BLENDER, ..glowing("") }).x / 683.0 - 4.0).abs() < 0.04);
    let shade = |paint: &str| {
        let mut file = Fbx::square(paint).placed("Lcl Translation=1,0,1; Lcl Scaling=0.4,1,1");
        let floor = file.node("floor", 0, "");
        let plain = file.add("Material", "plain", "", "");
        file.link(MESH, floor, "").link(plain, floor, "");
        let scene = file.with("Light", "LightType=1; Intensity=100000", "Lcl Rotation=90,45,0").open();
        probe(&scene, [0.0, 0.2], Output::Direct).x * PI / (1000.0 * 0.5_f32.sqrt())
    };
    let panes = [
        "",
        "TransparencyFactor=1; TransparentColor=0.25,0.25,0.25",
        "TransparencyFactor=0.5; TransparentColor=1,1,1",
    ];
    assert_near(panes.map(shade), [0.0, 0.25, 0.5]);
}

#[test]
fn an_image_is_embedded_or_found_from_a_windows_path_and_watched() {
    let mut file = Fbx::square("DiffuseColor=0.5,0.5,0.5").textured("DiffuseColor", r"..\art\Wall.PNG", "");
    let (folder, mut loader) = (Folder::new(), SceneLoader::default());
    let path = folder.write("level/model.fbx", file.text());
    assert_warns(&loader.open(&path).unwrap(), "Wall.PNG` is missing");
    folder.write("level/textures/Wall.PNG", quarters(QUARTERS));
    assert!(loader.files().iter().any(|file| file.stamp.renewed() != file.stamp));
    assert_shows_quarters(&loader.open(&path).unwrap());
    folder.write("art/wall.png", quarters([[255; 4]; 4]));
    assert_near(probe(&Scene::open(&path).unwrap(), [-0.5, 0.5], Output::Albedo), Vec3::ONE);

    let content = base64::prelude::BASE64_STANDARD.encode(quarters(QUARTERS));
    let clip =
        file.add("Video", "", "Clip", &format!("RelativeFilename: \"wall.png\"\nContent: , \"{content}\""));
    assert_shows_quarters(&file.link(clip, clip - 1, "").open());
}

#[test]
fn a_texture_repeats_as_its_exporter_means_and_an_opacity_map_cuts_holes() {
    let folder = Folder::new();
    folder.write("wall.png", quarters(QUARTERS));
    for (creator, list) in
        [("a test", "Scaling=2,1,1; Translation=0,0.5,0"), (BLENDER, "Scaling=0.5,1,1; Translation=0,0.5,0")]
    {
        let file = Fbx { creator, ..Fbx::square("").textured("DiffuseColor", "wall.png", list) };
        assert_near(probe(&folder.open("model.fbx", file.text()), [0.25, -0.5], Output::Albedo), Vec3::X);
    }
    folder.write("mask.png", quarters([[0, 0, 0, 255], [255; 4], [255; 4], [255; 4]]));
    let scene = folder.open("model.fbx", Fbx::square("").textured("TransparentColor", "mask.png", "").text());
    assert_eq!([-0.5, 0.5].map(|x| probe(&scene, [x, 0.5], Output::Depth).x > 0.0), [false, true]);
}

/// Of 8 x 8 pixels in four blocks.
fn dds(four_cc: &[u8; 4], blocks: &[u8]) -> Vec<u8> {
    let mut header = [0_u32; 32];
    header[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x1007, 8, 8]);
    header[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*four_cc)]);
    header[27] = 0x1000;
    header.iter().flat_map(|word| word.to_le_bytes()).chain(blocks.iter().copied()).collect()
}

#[test]
fn dds_holds_colours_and_normals_of_two_channels() {
    let folder = Folder::new();
    let colors = [0xf800_u64, 0x07e0, 0x001f, 0xffff].map(u64::to_le_bytes);
    let painted = Fbx::square("").textured("DiffuseColor", "wall.dds", "").text();
    folder.write("wall.dds", dds(b"DXT1", colors.as_flattened()));
    assert_shows_quarters(&folder.open("model.fbx", &painted));
    folder.write("wall.dds", dds(b"DXT1", &colors[0]));
    folder.assert_refused("model.fbx", &painted, "material `paint`: image `wall.dds` is damaged");
    folder.write("wall.dds", dds(b"ETC2", colors.as_flattened()));
    assert_warns(&folder.open("model.fbx", &painted), "`wall.dds` is not PNG");

    folder.write("normals.dds", dds(b"ATI2", &[204_u64, 128].map(u64::to_le_bytes).as_flattened().repeat(4)));
    let scene = folder.open("model.fbx", Fbx::square("").textured("NormalMap", "normals.dds", "").text());
    assert!(normal_at(&scene, [0.5, 0.2]).abs_diff_eq(vec3(0.6, 0.0, 0.8), 0.01));
}

#[test]
fn lights_shine_along_minus_y_in_candela_or_in_blenders_watts() {
    let lit = |creator, list: &str| {
        let list = format!("Intensity=40000; Color=1,0.5,0; {list}");
        Fbx { creator, ..Fbx::square("") }
            .with("Light", &list, "Lcl Translation=0,0,2; Lcl Rotation=90,0,0; Lcl Scaling=0.1,0.1,0.1")
            .open()
    };
    let lux = |scene: &Scene, x| probe(scene, [x, 0.0], Output::Direct) * PI;
    let color = vec3(1.0, 0.5, 0.0);
    for (kind, plain, per_watt) in
        [(0, 100.0, 0.25 / PI), (1, 400.0, 1.0), (2, 100.0, 0.25 / PI), (3, 100.0, 1.0 / PI)]
    {
        let list = format!("LightType={kind}; DecayType=2; InnerAngle=20; OuterAngle=40");
        assert_near(lux(&lit("a test", &list), 0.0), color * plain);
        assert_near(lux(&lit(BLENDER, &list), 0.0), color * plain * per_watt * 683.0);
    }
    let spot = lit("a test", "LightType=2; InnerAngle=20; OuterAngle=40");
    assert_eq!([0.6, 0.9].map(|x| lux(&spot, x).x > 0.0), [true, false]);
    assert_warns(&spot, "light `light` has another decay");
}

#[test]
fn a_camera_looks_along_x_and_follows_its_animation() {
    let file = Fbx::square("").with("Camera", "ApertureMode=2; FieldOfView=35", "Lcl Rotation=0,90,0");
    let scene = file.animated("dolly", (PAINT + 1, "Lcl Translation", "Z"), 4.0).open();
    let view = scene.camera(Some("camera")).unwrap().at(0.5);
    assert_near(view.position, Vec3::Z);
    assert_near(view.rotation * vec3(0.0, 2.0, -1.0), [0.0, 2.0, -1.0]);
    assert_near([view.fov_deg; 3], [35.0; 3]);
    // Blender leaves out a width of 320.
    let lens = "CameraProjectionType=1; OrthoZoom=8; GateFit=2; AspectRatioMode=2; AspectHeight=160";
    let scene = Fbx { creator: BLENDER, ..Fbx::square("") }.with("Camera", lens, "").open();
    assert_eq!(scene.camera(None).unwrap().at(0.0).orthographic_height_m, Some(4.0));
}

#[test]
fn takes_loop_from_their_start_and_one_that_moves_nothing_leaves_its_node_still() {
    let along_z = (NODE, "Lcl Translation", "Z");
    assert_eq!(Fbx::square("").animated("rest", along_z, 0.0).open().info().movable_triangles, 0);
    let (folder, file) =
        (Folder::new(), Fbx::square("").animated("out", along_z, 2.0).animated("in", along_z, -2.0));
    let scene = folder.open("model.fbx", file.text());
    assert_eq!(
        (scene.info().animations, scene.info().idle_animations),
        (vec!["out".into()], vec!["in".into()])
    );
    assert_near([0.5, 1.5, 2.5].map(|time_s| z_at(&scene, [0.5, 0.2], time_s).x), [0.5, 1.5, 0.5]);
    let picked = folder.open("scene.toml", "version = 1\n[[model]]\npath = 'model.fbx'\nanimation = 'in'");
    assert_near(z_at(&picked, [0.5, 0.2], 0.5), [-0.5; 3]);
}

/// The right edge follows a bone or a blend shape to Z = 2 over 2 s. Nothing holds the left one.
pub fn bending() -> [Fbx; 2] {
    let mut skinned = Fbx::square("");
    let (bone, skin) = (skinned.node("bone", 0, ""), skinned.add("Deformer", "", "Skin", ""));
    let identity = "*16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }";
    let weights = format!(
        "Indexes: *2 {{ a: 1,2 }}\nWeights: *2 {{ a: 1,1 }}\nTransform: {identity}\nTransformLink: {identity}"
    );
    let cluster = skinned.add("Deformer", "", "Cluster", &weights);
    skinned.link(skin, MESH, "").link(cluster, skin, "").link(bone, cluster, "");

    let mut morphed = Fbx::square("").placed("GeometricScaling=1,1,2");
    let shape =
        morphed.add("Geometry", "", "Shape", "Indexes: *2 { a: 1,2 }\nVertices: *6 { a: 0,0,1,0,0,1 }");
    let blend = morphed.add("Deformer", "", "BlendShape", "");
    let channel = morphed.add("Deformer", "", "BlendShapeChannel", &properties("DeformPercent=0"));
    morphed.link(blend, MESH, "").link(channel, blend, "").link(shape, channel, "");
    [
        skinned.animated("bend", (bone, "Lcl Translation", "Z"), 2.0),
        morphed.animated("bend", (channel, "DeformPercent", "DeformPercent"), 100.0),
    ]
}

#[test]
fn skins_and_blend_shapes_bend_a_mesh() {
    for scene in bending().map(|file| file.open()) {
        assert_near([-0.5, 0.0, 0.5].map(|x| z_at(&scene, [x, 0.2], 1.0).x), [0.25, 0.5, 0.75]);
    }
}

#[test]
fn a_damaged_file_is_refused_with_its_cause() {
    let (folder, sound) = (Folder::new(), Fbx::square("").text());
    let corners = "0,1,2,".repeat(4000);
    let changed = |from: &str, to: &str| sound.replace(from, to);
    for (text, cause) in [
        (String::new(), "the file is empty"),
        ("<html>Not found</html>".into(), "not an FBX file"),
        ("Kaydara FBX Binary  \0\x1a\0\x7f\x1c\0\0\x7f\x7f".into(), "cut off"),
        (sound[..sound.find("PolygonVertexIndex").unwrap()].into(), "cut off"),
        (sound[..sound.find("Connections").unwrap()].into(), "cut off"),
        (sound[..sound.rfind("C:").unwrap()].into(), "cut off"),
        (changed("0,1,2,-4", "0,1,9,-4"), "it is damaged"),
        (changed("a: -1,-1", "a: 1e300,-1"), "NaN or infinite"),
        (changed("*4 { a: 0,1,2,", &format!("*12001 {{ a: {corners}")), "12001 corners; the limit is 10000"),
        (Fbx { settings: "UnitScaleFactor=0", ..Fbx::square("") }.text(), "its unit cannot be 0"),
        (Fbx::square("").placed("Lcl Translation=1e12,0,0").text(), "km from the origin"),
        (Fbx::square("EmissiveColor=1e30,0,0").text(), "material `paint`: its emission"),
        (Fbx::square("").with("Light", "Intensity=-1", "").text(), "node `light`: its intensity"),
        (Fbx::square("").with("Camera", "ApertureMode=2; FieldOfView=0", "").text(), "field of view"),
        (Fbx::square("").textured("DiffuseColor", "https://example.com/a.png", "").text(), "network address"),
        (Fbx::square("").animated("far", (NODE, "Lcl Translation", "Z"), 1e15).text(), "animation `far`"),
    ] {
        folder.assert_refused("model.fbx", text, cause);
    }
}
