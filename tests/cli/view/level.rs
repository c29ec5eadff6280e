//! A level of boxes. From the camera, +X leads up four stairs to a landing, through a door, to a wall.

use crate::Folder;

/// Where the eye stops before the shut door, and before the wall.
pub const AT_DOOR: [f32; 3] = [3.75, 2.43, 0.0];
pub const AT_WALL: [f32; 3] = [5.75, 2.43, 0.0];

/// With this exposure and no GI, the `direct` output changes only when the scene or the view does.
pub const PLAIN: &str = "--gi off --output direct --set exposure.auto=false --set exposure.ev100=6";

const REST: &str = "
[[door]]
node = 'door'
open_angle = 90

[[light]]  # over the stairs
type = 'point'
position = [1, 3.5, 0.5]
intensity = 100

[sky]
color = [1, 1, 1]

[[camera]]
name = 'start'
position = [0, 1.63, 0]
target = [9, 1.63, 0]
";

/// Writes `level.toml` and the `cube.gltf` and `cube.bin` that it is made of, and returns its text.
pub fn write(folder: &Folder) -> String {
    folder.write("cube.bin", cube(1.0));
    folder.write(
        "cube.gltf",
        r#"{"asset": {"version": "2.0"}, "nodes": [{"mesh": 0, "name": "cube"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"name": "plaster", "pbrMetallicRoughness": {"metallicFactor": 0}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 432}], "buffers": [{"uri": "cube.bin", "byteLength": 432}]}"#,
    );
    let mut boxes = vec![
        ("floor".to_string(), [-2.0, -1.0, -9.0], [9.0, 1.0, 18.0]),
        ("door".into(), [4.0, 0.8, -0.8], [0.05, 2.1, 1.6]),
        ("wall".into(), [6.0, 0.0, -9.0], [1.0, 9.0, 18.0]),
    ];
    for step in 0..4_u8 {
        let (x, height) = (1.0 + 0.3 * f32::from(step), 0.2 * f32::from(step + 1));
        boxes.push((format!("step {step}"), [x, 0.0, -2.0], [6.0 - x, height, 4.0]));
    }
    let models = boxes.iter().map(|(name, corner, size)| {
        format!("[[model]]\npath = 'cube.gltf'\nname = '{name}'\nposition = {corner:?}\nscale = {size:?}\n")
    });
    let text =
        format!("# A test level\nversion = 1\nshading = 'lambert'\n{}{REST}", models.collect::<String>());
    folder.write("level.toml", &text);
    text
}

/// The triangles of a cube with a corner at the origin.
pub fn cube(side: f32) -> Vec<u8> {
    let faces = [[4, 6, 2, 0], [1, 3, 7, 5], [0, 1, 5, 4], [6, 7, 3, 2], [2, 3, 1, 0], [4, 5, 7, 6]];
    let corners = faces.into_iter().flat_map(|[a, b, c, d]: [u8; 4]| [a, b, c, a, c, d]);
    let numbers = corners.flat_map(|corner| [0, 1, 2].map(|axis| side * f32::from(corner >> axis & 1)));
    numbers.flat_map(f32::to_le_bytes).collect()
}
