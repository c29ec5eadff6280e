#version 460
// For each tile of the screen, marks the lights that may reach it: a bit for each of the first 128.
#include "include/frame.glsl"
#include "include/lights.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
uniform sampler2D depth;
layout(r32f) uniform readonly image2D farthest;
layout(rgba32ui) uniform writeonly uimage2D light_masks;

// Whether all of a ball lies outside a lamp's cone or range, or behind all that its map holds there.
bool isOutOfReach(Light light, vec3 centre, float radius_m) {
    vec3 offset = centre - light.position;
    float distance_m = length(offset), sine = min(radius_m / distance_m, 1.0);
    float widest = acos(clamp(-light.cone_offset / light.cone_scale, -1.0, 1.0));
    float angle = acos(clamp(dot(offset, light.direction) / distance_m, -1.0, 1.0));
    bool is_aside = angle > widest + asin(sine) + 0.01;

    ShadowPoint point = locateShadow(light, centre, -offset, vec3(0.0), 0.0);
    // Perspective stretches a ball by up to this much at a map's corner, and the filter reaches farther.
    float reach = 1.8 * radius_m / point.texel_m + shadows.softness + 4.0;
    vec2 at = point.at.xy - vec2(0.0, shadows.first_lamp_row), in_map = mod(at, light.tile_size);
    bool is_in_map = light.tile_count > 1u || angle < widest;
    bool is_small = light.kind != SUN && is_in_map && !is_aside && sine < 1.0 && reach > 0.0 && reach < 1.5 * SHADOW_BLOCK
                 && min(in_map.x, in_map.y) > reach && max(in_map.x, in_map.y) < light.tile_size - reach;
    // Only then are the coordinates known to be finite and inside the lamp's own map.
    ivec2 first = ivec2((is_small ? at - reach : vec2(SHADOW_BLOCK)) / SHADOW_BLOCK);
    ivec2 last = min(ivec2((is_small ? at + reach : vec2(0.0)) / SHADOW_BLOCK), imageSize(farthest) - 1);
    first = max(first, 0);
    float map_depth = 1.0;
    for (int y = first.y; y <= last.y; ++y) {
        for (int x = first.x; x <= last.x; ++x) map_depth = min(map_depth, imageLoad(farthest, ivec2(x, y)).r);
    }
    bool is_behind = is_small && (NEAR_M / point.at.z - radius_m - 4.0 * point.texel_m) * map_depth > NEAR_M;
    return light.kind != SUN && sine < 1.0 && (is_aside || is_behind || distance_m - radius_m > light.range_m);
}

void main() {
    ivec2 tile = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(tile, imageSize(light_masks)))) return;
    vec3 low = vec3(FAR), high = vec3(-FAR);
    for (int index = 0; index < LIGHT_TILE * LIGHT_TILE; ++index) {
        ivec2 pixel = min(tile * LIGHT_TILE + ivec2(index % LIGHT_TILE, index / LIGHT_TILE), frame.size - 1);
        float depth_m = metresFromDepth(texelFetch(depth, pixel, 0).r);
        low = depth_m < FAR ? min(low, positionAt(frame.lens, pixel, depth_m)) : low;
        high = depth_m < FAR ? max(high, positionAt(frame.lens, pixel, depth_m)) : high;
    }
    uvec4 mask = uvec4(0u);
    for (uint index = 0u; index < min(shadows.light_count, 128u) && low.x < FAR; ++index) {
        uint bit = uint(!isOutOfReach(lights[index], 0.5 * (low + high), 0.5 * distance(low, high))) << (index & 31u);
        mask |= uvec4(equal(uvec4(index >> 5), uvec4(0, 1, 2, 3))) * bit;
    }
    imageStore(light_masks, tile, mask);
}
