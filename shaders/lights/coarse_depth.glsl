// Tells which boxes a lamp cannot reach, by the walls that the CPU has found around it.
#include "include/lights.glsl"

// For each cell of each face, the upper half of a depth beyond which the lamp sees nothing.
layout(std430) readonly buffer CoarseDepthBlock { uint coarse_depths[]; };

// A box that spans more cells than this counts as reached.
const int MAX_COARSE_DEPTH_CELLS = 16;
// Covers the rounding of positions that come from the depth buffer.
const float COARSE_DEPTH_SLACK = 1.01;

// Whether all of a box lies outside a lamp's cone or range.
bool isAside(Light light, vec3 centre, vec3 half_size) {
    vec3 offset = centre - light.position;
    float cosine = -light.cone_offset / max(light.cone_scale, abs(light.cone_offset));
    float along = dot(offset, light.direction), across = length(offset - light.direction * along);
    return across * cosine - along * sqrt(1.0 - cosine * cosine) > length(half_size) * COARSE_DEPTH_SLACK + 1e-3 * abs(along)
        || length(max(abs(offset) - half_size, 0.0)) > light.range_m;
}

#if CONE_SHADOWS
bool mayReach(Light light, vec3 centre, vec3 half_size) { return light.kind == SUN || !isAside(light, centre, half_size); }
#else
bool mayReach(Light light, vec3 centre, vec3 half_size) {
    mat3 axes = axesOf(light);
    vec3 local = (centre - light.position) * axes;
    uint turn = cubeTurn(light, local);
    local = turned(local, turn);
    vec3 extent = turned(half_size * mat3(abs(axes[0]), abs(axes[1]), abs(axes[2])), turn);
    bool is_backwards = light.kind != SPOT && local.z < 0.0;
    float near_m = (is_backwards ? -local.z : local.z) - extent.z, far_m = near_m + 2.0 * extent.z;

    // The cells that the box spans. A coarse depth is as wide as a map with the widest border.
    float half_width = light.half_width * (1.0 - 2.0 * (borderOf(light) + 1.0) / light.tile_size) * COARSE_DEPTH_MARGIN;
    vec2 scale = 0.5 * float(COARSE_DEPTH_CELLS) / (half_width * vec2(max(near_m, 1e-6), max(far_m, 1e-6)));
    vec2 low = local.xy - extent.xy, high = local.xy + extent.xy;
    vec4 span = vec4(min(low * scale.x, low * scale.y), max(high * scale.x, high * scale.y)) + 0.5 * float(COARSE_DEPTH_CELLS);
    vec4 clamped = clamp(span, 0.0, float(COARSE_DEPTH_CELLS) - 0.001);
    ivec2 first = ivec2(clamped.xy), size = ivec2(clamped.zw) - first + 1;

    bool is_aside = isAside(light, centre, half_size);
    // What runs off a face of a cube may be lit through the next.
    bool is_open = near_m <= 0.0 || size.x * size.y > MAX_COARSE_DEPTH_CELLS || (light.kind != SPOT && span != clamped);
    bool is_known = is_open || is_aside || light.kind == SUN;
    uint face = (light.tiles.w >> 16 & 0x7fffu) * 6u + 2u * turn + uint(is_backwards);
    for (ivec2 at = ivec2(0); !is_known && !is_open && at.y < size.y;) {
        uint cell = (face * COARSE_DEPTH_CELLS + uint(first.y + at.y)) * COARSE_DEPTH_CELLS + uint(first.x + at.x);
        is_open = uintBitsToFloat(coarse_depths[cell >> 1] >> 16u * (cell & 1u) << 16) * near_m <= NEAR_M * COARSE_DEPTH_SLACK;
        at = at.x + 1 < size.x ? ivec2(at.x + 1, at.y) : ivec2(0, at.y + 1);
    }
    return light.kind == SUN || (is_open && !is_aside);
}
#endif
