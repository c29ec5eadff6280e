// The lights of each cluster. A tile of the screen has one cluster, or a near and a far one.
//
// A cluster has a list of the lights that may cast shadows in it, with the rectangles last, and one of those that light all of
// it. The first runs up Z from 0 and the second down from LISTED + 1, and each ends in NO_LIGHT. Then come their lengths.
#include "include/lights.glsl"

#ifndef LIST_ACCESS
#define LIST_ACCESS readonly
#endif
// The depth in metres at which the far cluster starts, and in 16 bits each the lengths of the near one's lists.
layout(rg32ui) uniform LIST_ACCESS uimage2D light_tiles;
layout(r32ui) uniform LIST_ACCESS uimage3D cluster_lists;

#if CULLED
// Where the lists start.
const int SHADOWED = 0, UNSHADOWED = LISTED + 1, LENGTHS = LISTED + 2;
#endif

#ifndef WRITES_LISTS
struct LightCursor {
    ivec3 at;
    int stride;
};

#if CULLED
LightCursor listAt(ivec2 pixel, float depth_m, int list) {
    ivec2 tile = pixel / LIGHT_TILE;
    bool is_far = depth_m >= uintBitsToFloat(imageLoad(light_tiles, tile).x);
    return LightCursor(ivec3(tile.x, 2 * tile.y + int(is_far), list), list == SHADOWED ? 1 : -1);
}

uint nextLight(inout LightCursor cursor) {
    uint entry = imageLoad(cluster_lists, cursor.at).x;
    cursor.at.z += cursor.stride;
    return entry;
}
#else
// Without culling there is one list of all lights in view.
const int SHADOWED = 0;

LightCursor listAt(ivec2 pixel, float depth_m, int list) { return LightCursor(ivec3(0), 1); }

uint nextLight(inout LightCursor cursor) {
    int at = cursor.at.z++;
    return at == 0 ? shadows.few.x : at == 1 ? shadows.few.y : at == 2 ? shadows.few.z : NO_LIGHT;
}
#endif
#endif
