#version 460
// Shortens the history around moving objects, so that their contact shadows leave no trail.
#define SHORTENS_HISTORY
#include "gi/steady.glsl"

layout(local_size_x = PAGE_ELEMENTS) in;
layout(std430) readonly buffer WakeBlock { Wake wakes[]; };

void main() {
    Wake wake = wakes[gl_WorkGroupID.x];
    ivec3 size = wake.size;
    for (int index = int(gl_LocalInvocationIndex); index < size.x * size.y * size.z; index += int(PAGE_ELEMENTS)) {
        ivec3 block = wake.first + ivec3(index, index / size.x, index / (size.x * size.y)) % size;
        shortenHistory(wake.level, vec3(block * STEADY_CELLS), wake.frames);
    }
}
