// The lights of each cluster. A tile of the screen has one cluster, or a near and a far one.
//
// A cluster has a list of the lights that may cast shadows in it, and one of those that light all of it. They
// run along Z, and end in a zero. An entry has a bit for each of LIGHTS_PER_ENTRY lights, and above them the
// number of that group.
#include "include/lights.glsl"

#ifdef WRITES_LISTS
#define LIST_ACCESS writeonly
#else
#define LIST_ACCESS readonly
#endif
// The depth in metres at which the far cluster starts, and in 16 bits each the lengths of the near one's lists.
layout(rg32ui) uniform LIST_ACCESS uimage2D light_tiles;
layout(r32ui) uniform LIST_ACCESS uimage3D cluster_lists;

const uint NO_LIGHT = ~0u;
#if CULLED
// Where the lists start.
const int SHADOWED = 0, UNSHADOWED = ENTRIES + 1;
#endif

#ifndef WRITES_LISTS
struct LightCursor {
    ivec3 at;
    // What is left of the entry there.
    uint entry;
};

#if CULLED
LightCursor listAt(ivec2 pixel, float depth_m, int list) {
    ivec2 tile = pixel / LIGHT_TILE;
    bool is_far = depth_m >= uintBitsToFloat(imageLoad(light_tiles, tile).x);
    return LightCursor(ivec3(tile.x, 2 * tile.y + int(is_far), list - 1), 0u);
}

uint nextLight(inout LightCursor cursor) {
    bool is_spent = cursor.entry << 32u - LIGHTS_PER_ENTRY == 0u;
    cursor.at.z += int(is_spent);
    uint entry = is_spent ? imageLoad(cluster_lists, cursor.at).x : cursor.entry;
    cursor.entry = entry & entry - 1u;
    return entry == 0u ? NO_LIGHT : (entry >> LIGHTS_PER_ENTRY) * LIGHTS_PER_ENTRY + uint(findLSB(entry));
}
#else
// Without culling there is one list of all lights on the screen.
const int SHADOWED = 0;

LightCursor listAt(ivec2 pixel, float depth_m, int list) { return LightCursor(ivec3(0), 0u); }

uint nextLight(inout LightCursor cursor) { return cursor.entry < shadows.light_count ? cursor.entry++ : NO_LIGHT; }
#endif
#endif
