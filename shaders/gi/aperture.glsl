// Links near an edge, and what exact rays have found to pass them. `apertures.rs` measures it.
#include "gi/volume.glsl"

#if HAS_OBJECTS
// For each chunk of each window, where its boxes start.
layout(std430) readonly buffer FirstBoxBlock { uint first_boxes[]; };
layout(std430) readonly buffer ObjectBoxBlock { ObjectBox object_boxes[]; };

// Whether an object that the rays from a cell did not know may now be in their way. They run along `signs`.
bool isObjectInTheWay(int level, vec3 cell, vec3 signs, uint place) {
    const int CHUNKS = SIDE / CHUNK_SIDE;
    vec3 middle = cell + 0.5 + signs * (0.5 * float(RUN_CELLS)), half_size = vec3(0.5 * float(RUN_CELLS) + 1.5);
    ivec3 chunk = ivec3(clamp(cell, 0.0, SIDE - 1.0)) / CHUNK_SIDE;
    int index = chunk.x + CHUNKS * (chunk.y + CHUNKS * (chunk.z + CHUNKS * level));
    uint near = 0u, known = uint((place & OF_OBJECT) != 0u);
    for (uint box = first_boxes[index], end = first_boxes[index + 1]; box < end && near <= known; ++box) {
        near += uint(all(lessThan(abs(object_boxes[box].centre - middle), object_boxes[box].half_size + half_size)));
    }
    return near > known;
}
#else
#define isObjectInTheWay(level, cell, signs, place) false
#endif

// `sines_in` in `apertures.rs` is its inverse.
uint binOf(uint link, vec3 direction) {
    vec2 sines = link < 2u ? direction.yz : link < 4u ? direction.zx : direction.xy;
    uvec2 bits = uvec2(lessThan(sines, vec2(0.0))) + 4u * uvec2(greaterThan(abs(sines), vec2(MEDIAN_SINE)));
    return bits.x + 2u * bits.y;
}

// The cube root of the share that passes.
float rootOfOpenShare(uint bin) { return float(int(bin & 255u)) / 255.0; }

// In cells along each axis of the ray.
vec3 jumpOf(uint bin) { return vec3(ivec3(uvec3(bin) >> JUMP_SHIFT + uvec3(0, 3, 6) & 7u) - 1); }

// The surfel that a word of detail points to from the surfel that has it.
ivec2 surfelBeside(ivec2 own, uint word) { return poolTexel(uint(own.x + own.y * int(POOL_WIDTH) + (int(word) >> SURFEL_SHIFT))); }
