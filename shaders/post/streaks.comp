#version 460
// Finds each pixel's streak, and the longest of each tile. A workgroup does one tile.
#include "include/motion.glsl"
#include "post/streaks.glsl"

layout(local_size_x = STREAK_GROUP, local_size_y = STREAK_GROUP) in;
uniform sampler2D depth;
// The streak, and the logarithm of the depth.
layout(rgba16f) uniform writeonly image2D streaks;
layout(r32ui) uniform writeonly uimage2D tiles;

const float SKY_M = 1e9;

shared uint longest;

uint findStreak(ivec2 pixel) {
    // Anti-aliasing has mixed an edge into the pixels beside it, so those move with the nearer surface.
    ivec2 nearest = pixel;
    float nearness = texelFetch(depth, pixel, 0).r;
    for (int side = 0; side < 4; ++side) {
        ivec2 beside = clamp(pixel + ivec2(side & 1, side >> 1) * 2 - 1, ivec2(0), frame.size - 1);
        float other = texelFetch(depth, beside, 0).r;
        nearest = other > nearness ? beside : nearest;
        nearness = max(nearness, other);
    }
    float depth_m = min(metresFromDepth(nearness), SKY_M);
    vec2 streak = 0.5 * shutter.open_share * motionOf(positionAt(frame.lens, pixel, depth_m) + motionVectorAt(nearest).xyz, pixel);
    streak *= min(float(shutter.tile) / max(length(streak), 1e-6), 1.0);
    imageStore(streaks, pixel, vec4(streak, log2(depth_m), 0.0));
    return packStreak(streak);
}

void main() {
    if (gl_LocalInvocationIndex == 0u) longest = 0u;
    barrier();
    ivec2 corner = ivec2(gl_WorkGroupID.xy) * shutter.tile, end = min(corner + shutter.tile, frame.size);
    ivec2 first = corner + ivec2(gl_LocalInvocationID.xy);
    uint own = 0u;
    for (int y = first.y; y < end.y; y += int(STREAK_GROUP)) {
        for (int x = first.x; x < end.x; x += int(STREAK_GROUP)) own = max(own, findStreak(ivec2(x, y)));
    }
    atomicMax(longest, own);
    barrier();
    if (gl_LocalInvocationIndex == 0u) imageStore(tiles, ivec2(gl_WorkGroupID.xy), uvec4(longest));
}
