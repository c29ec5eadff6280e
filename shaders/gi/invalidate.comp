#version 460
// Shortens the history around moving objects, so that their contact shadows leave no trail.
#define SHORTENS_HISTORY
#include "gi/steady.glsl"

layout(local_size_x = PAGE_SURFELS) in;
layout(std430) readonly buffer InvalidationBlock { Invalidation invalidations[]; };

void main() {
    Invalidation invalidation = invalidations[gl_WorkGroupID.x];
    ivec3 size = invalidation.size;
    for (int index = int(gl_LocalInvocationIndex); index < size.x * size.y * size.z; index += int(PAGE_SURFELS)) {
        ivec3 block = invalidation.first + ivec3(index, index / size.x, index / (size.x * size.y)) % size;
        shortenHistory(invalidation.level, vec3(block * STEADY_CELLS), invalidation.frames);
    }
}
