//! How large a scene may be. Each limit is above real levels, and is checked before memory is spent.

/// Ten times a large game level, and about 3 GiB once flattened.
pub const MAX_TRIANGLES: u64 = 50_000_000;
/// Still and live ones together. The renderer sizes its lists of lights by this.
pub const MAX_LIGHTS: usize = 640;
/// Each has at least one of the cascades that shaders have room for.
pub const MAX_SUNS: usize = 32;
pub const MAX_VOLUMES: usize = 128;
/// The largest image that desktop Vulkan drivers all accept.
pub const MAX_TEXTURE_SIDE: u32 = 16384;
/// A model's images together, decoded at full size: 256 of 4096 x 4096. It bounds the time that decoding takes.
pub const MAX_TEXTURE_BYTES: u64 = 16 << 30;
/// What a scene's textures are scaled down to, with their mips. It leaves a 2 GiB device room for the rest.
pub const TEXTURE_BUDGET_BYTES: u64 = 1 << 30;
/// What a model's Draco or meshopt data may unpack to: 32 bytes for each of 67 million vertices.
pub const MAX_UNPACKED_BYTES: u64 = 2 << 30;
/// Placed primitives in one model. Each takes a few hundred bytes while loading, however small it is.
pub const MAX_INSTANCES: u64 = 4_000_000;
/// A glTF file's JSON objects, and its values of any kind. A few bytes of either become hundreds in memory.
const MAX_JSON_OBJECTS: u64 = 4_000_000;
const MAX_JSON_VALUES: u64 = 40_000_000;
/// A model's cameras, or the textures that it uses. Large levels have a few thousand textures.
pub const MAX_OF_A_KIND: u64 = 20_000;
/// The most that a binary glTF can hold.
pub const MAX_MODEL_BYTES: u64 = 4 << 30;
/// All keys and morph targets together, decoded. A face with 52 targets takes a few tens of MiB.
pub const MAX_ANIMATION_BYTES: u64 = 1 << 30;
/// Of all skinned meshes together: a crowd of two thousand. Each is posed in every frame.
pub const MAX_JOINTS: u64 = 250_000;
/// Room for a camera path with a hundred thousand keys.
pub const MAX_SCENE_FILE_BYTES: u64 = 16 << 20;
/// Of one kind in a scene file, such as `[[model]]` or `[[camera]]`.
pub const MAX_ENTRIES: usize = 10_000;
/// Several times the bake of a level at the triangle limit.
pub const MAX_BAKE_BYTES: u64 = 16 << 30;
/// Room for a hundred thousand materials.
pub const MAX_MTL_BYTES: u64 = 16 << 20;
/// An OBJ file's groups, its pairs of a group and a material, or its materials. Also those of a whole scene.
pub const MAX_PARTS: usize = 1_000_000;
pub const MAX_LIBRARIES: usize = 4096;
/// The outline of a whole page of lettering.
pub const MAX_FACE_CORNERS: usize = 10_000;
/// Of an OBJ file's large faces together. A tangled one takes up to about 10 ns a pair to cut up.
pub const MAX_CORNER_PAIRS: u64 = 1_000_000_000;
/// The longest path that Linux takes.
pub const MAX_NAME_BYTES: usize = 4096;
/// Beyond the radius of the Earth, so that georeferenced models fit.
pub const MAX_COORDINATE_M: f64 = 1e7;
/// In candela, lux or cd/m². The sun's disc has 1.6e9 cd/m², and squares of this still fit an `f32`.
pub const MAX_INTENSITY: f64 = 1e12;

pub fn check_triangles(count: u64) -> Result<(), String> {
    check(count, MAX_TRIANGLES, "triangles")
}

/// Each corner of each triangle may have a position, normal and texture coordinate of its own.
pub fn check_vertices(count: usize) -> Result<(), String> {
    check(count as u64, 3 * MAX_TRIANGLES, "vertices")
}

pub fn check_parts(count: usize) -> Result<(), String> {
    check(count as u64, MAX_PARTS as u64, "nodes or materials")
}

pub fn check_libraries(count: usize) -> Result<(), String> {
    check(count as u64, MAX_LIBRARIES as u64, "material libraries")
}

pub fn check_lights(count: usize) -> Result<(), String> {
    check(count as u64, MAX_LIGHTS as u64, "lights")
}

pub fn check_suns(count: usize) -> Result<(), String> {
    check(count as u64, MAX_SUNS as u64, "directional lights")
}

pub fn check_texture_bytes(bytes: u64) -> Result<(), String> {
    check(bytes.div_ceil(1 << 20), MAX_TEXTURE_BYTES >> 20, "MiB of decoded textures")
}

pub fn check_unpacked_bytes(bytes: u64) -> Result<(), String> {
    check(bytes.div_ceil(1 << 20), MAX_UNPACKED_BYTES >> 20, "MiB of geometry once unpacked")
}

/// Goes by punctuation, so that nothing has to be parsed first.
pub fn check_json(text: &[u8]) -> Result<(), String> {
    let count = |marks: [u8; 2]| text.iter().filter(|byte| marks.contains(byte)).count() as u64;
    check(count([b'{'; 2]), MAX_JSON_OBJECTS, "JSON objects")?;
    check(count(*b",["), MAX_JSON_VALUES, "JSON values")
}

pub fn check_cameras(count: usize) -> Result<(), String> {
    check(count as u64, MAX_OF_A_KIND, "cameras")
}

pub fn check_textures(count: usize) -> Result<(), String> {
    check(count as u64, MAX_OF_A_KIND, "textures")
}

pub fn check_instances(count: u64) -> Result<(), String> {
    check(count, MAX_INSTANCES, "instances")
}

pub fn check_animation_bytes(bytes: u64) -> Result<(), String> {
    check(bytes.div_ceil(1 << 20), MAX_ANIMATION_BYTES >> 20, "MiB of keys and morph targets")
}

pub fn check_joints(count: u64) -> Result<(), String> {
    check(count, MAX_JOINTS, "joints")
}

fn check(count: u64, limit: u64, what: &str) -> Result<(), String> {
    if count > limit { Err(format!("it has {count} {what}; the limit is {limit}")) } else { Ok(()) }
}
