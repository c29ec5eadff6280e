//! How large the files of a scene may be, beside the scene's own limits.

pub use crate::scene::limits::*;

/// The most that a binary glTF can hold.
pub const MAX_MODEL_BYTES: u64 = 4 << 30;
/// Room for a camera path with a hundred thousand keys.
pub const MAX_SCENE_FILE_BYTES: u64 = 16 << 20;
/// Of one kind in a scene file, such as `[[model]]` or `[[camera]]`.
pub const MAX_ENTRIES: usize = 10_000;
/// Room for a hundred thousand materials.
pub const MAX_MTL_BYTES: u64 = 16 << 20;
/// The outline of a whole page of lettering.
pub const MAX_FACE_CORNERS: usize = 10_000;
/// Of an OBJ or FBX file's large faces together. A tangled one takes up to about 10 ns a pair to cut up.
pub const MAX_CORNER_PAIRS: u64 = 1_000_000_000;
/// What an FBX file or one of its animations may take once parsed, and again while it is. Its arrays are compressed.
pub const MAX_FBX_MEMORY_BYTES: u64 = 8 << 30;
/// Of an FBX file's tree. A rope of bones has a few hundred.
pub const MAX_NODE_DEPTH: u32 = 4096;
/// The longest path that Linux takes.
pub const MAX_NAME_BYTES: usize = 4096;

/// Each corner of each triangle may have a position, normal and texture coordinate of its own.
pub const VERTICES: Limit = Limit::new(3 * TRIANGLES.max, "vertices");
/// A model's images together, decoded at full size: 256 of 4096 x 4096. It bounds the time that decoding takes.
pub const TEXTURE_BYTES: Limit = Limit::mib(16 << 10, "MiB of decoded textures");
/// What a model's Draco or meshopt data may unpack to: 32 bytes for each of 67 million vertices.
pub const UNPACKED_BYTES: Limit = Limit::mib(2 << 10, "MiB of geometry once unpacked");
/// Placed primitives in one model. Each takes a few hundred bytes while loading, however small it is.
pub const INSTANCES: Limit = Limit::new(4_000_000, "instances");
/// Of a glTF file. A few bytes of either become hundreds in memory.
pub const JSON_OBJECTS: Limit = Limit::new(4_000_000, "JSON objects");
pub const JSON_VALUES: Limit = Limit::new(40_000_000, "JSON values");
/// Of a model. Large levels use a few thousand textures.
pub const TEXTURES: Limit = Limit::new(20_000, "textures");
pub const CAMERAS: Limit = Limit::new(20_000, "cameras");
/// Of an FBX file. Each is sampled to find what it moves.
pub const TAKES: Limit = Limit::new(4096, "animations");
/// An OBJ file's groups, its pairs of a group and a material, or its materials. Also those of a whole scene.
pub const PARTS: Limit = Limit::new(1_000_000, "nodes or materials");
pub const LIBRARIES: Limit = Limit::new(4096, "material libraries");
