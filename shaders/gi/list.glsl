// Compact lists of texels, so that no lane of a tracer idles on a pixel that needs no cone. Their
// order varies from run to run, but no result depends on it.
#include "gi/tap.glsl"

#ifndef LISTS_ACCESS
#define LISTS_ACCESS readonly
#endif

// For each list, the groups of its indirect dispatch, and then its length.
layout(std430) LISTS_ACCESS buffer ListBlock { uvec4 lists[LIST_COUNT]; };
// The lists, one below the other, each as large as the grid of texels laid on its long side.
layout(r32ui) uniform LISTS_ACCESS uimage2D listed;

ivec2 listPlace(uint list, uint index) {
    uint width = uint(max(tapCount().x, tapCount().y)), row = index / width;
    return ivec2(index - row * width, row + list * uint(min(tapCount().x, tapCount().y)));
}

// For a pass that is dispatched by `list`. The texel is listed in one frame of 2 to the power of `rests`.
bool ownTexel(uint list, out ivec2 texel, out uint rests) {
    uint index = gl_WorkGroupID.y * LIST_ROW + gl_GlobalInvocationID.x, count = lists[list].w;
    uint entry = imageLoad(listed, listPlace(list, min(index, count - 1u))).x;
    texel = ivec2(entry & 0xffffu, entry >> 16 & 0x3fffu);
    rests = entry >> 30;
    return index < count;
}

bool ownTexel(uint list, out ivec2 texel) {
    uint rests;
    return ownTexel(list, texel, rests);
}
