#version 460
// Ends the free space of a chunk's cells before the boxes in which movable objects cut links.
#define CELLS_ACCESS
#include "gi/volume.glsl"

layout(local_size_x = 16, local_size_y = 4) in;
layout(std430) readonly buffer ChunkBlock { FencedChunk fenced_chunks[]; };
// The cells' words with no object in them.
layout(std430) readonly buffer WordBlock { uint own_words[]; };
// Four bits for each coordinate of a box's first cell, and from bit 16 on those of its last.
layout(std430) readonly buffer FenceBlock { uint fences[]; };

// The code of the largest cube that is no wider. It is the inverse of `freeCells` in `dda.glsl`.
uvec4 codesOf(vec4 sides) { return uvec4(sqrt(9.0 + 6.0 * max(sides - 0.01, 0.0)) - 3.0); }

void main() {
    const uint SIZE = uint(CHUNK_SIDE);
    FencedChunk chunk = fenced_chunks[gl_WorkGroupID.z / SIZE];
    uvec3 cell = uvec3(gl_GlobalInvocationID.xy, gl_WorkGroupID.z % SIZE);
    // The sides of the cubes in the four octants that go up Z, and in those that go down.
    vec4 upper = vec4(CHUNK_SIDE), lower = upper;
    for (uint index = 0u; index < chunk.fence_count; ++index) {
        uvec3 fence = uvec3(fences[chunk.first_fence + index]) >> uvec3(0, 4, 8);
        vec3 to_first = vec3(ivec3(fence & 15u) - ivec3(cell)), to_last = vec3(ivec3(fence >> 16 & 15u) - ivec3(cell));
        // A cube misses the box if it does so along any one axis.
        vec3 up = mix(to_first, vec3(CHUNK_SIDE), lessThan(to_last, vec3(0.0)));
        vec3 down = mix(-to_last, vec3(CHUNK_SIDE), greaterThan(to_first, vec3(0.0)));
        vec4 across = max(vec4(up.x, down.x, up.x, down.x), vec4(up.y, up.y, down.y, down.y));
        upper = min(upper, max(across, up.z));
        lower = min(lower, max(across, down.z));
    }
    uint own = EMPTY_CELL;
    if (chunk.first_word != 0xffffffffu) own = own_words[chunk.first_word + cell.x + SIZE * (cell.y + SIZE * cell.z)];
    const uvec4 SHIFTS = FREE_SPACE_SHIFT + uvec4(0, 3, 6, 9);
    uvec4 codes = min(uvec4(own) >> SHIFTS & 7u, codesOf(upper)) << SHIFTS
                | min(uvec4(own) >> SHIFTS + 12u & 7u, codesOf(lower)) << SHIFTS + 12u;
    ivec3 texel = unpackTexel(chunk.texel) + ivec3(cell);
    uint links = imageLoad(cells, texel).x & (1u << FREE_SPACE_SHIFT) - 1u;
    imageStore(cells, texel, uvec4(links | codes.x | codes.y | codes.z | codes.w));
}
