#version 460
// Turns the histograms that cones have added to into the shares that they are drawn by.
#include "shared.glsl"
#include "include/math.glsl"

layout(local_size_x = 32) in;
layout(push_constant) uniform GuideRange { uint first; };
layout(std430) buffer GuideSumBlock { uint guide_sums[]; };
layout(std430) writeonly buffer GuideShareBlock { uvec2 guide_shares[]; };

// A histogram of more cones than this is halved, so that it follows the light.
const float REMEMBERED_CONES = 4096.0;
// Every bin counts as having had this many more cones of the mean brightness, so that a few cones steer little.
const float PRIOR_CONES = 4.0;

// No bin gets less than this share of what one of the mean brightness does, so a light that the guide has missed is still found.
const float MIN_IMPORTANCE = 0.65;

float importanceOf(uint sum, float mean) { return max((float(int(sum)) + PRIOR_CONES * GUIDE_UNIT) / (mean + PRIOR_CONES * GUIDE_UNIT), MIN_IMPORTANCE); }

uvec2 cumulative(vec4 low, vec4 high) {
    vec4 before_low = vec4(0.0, low.x, low.x + low.y, low.x + low.y + low.z), before_high = vec4(0.0, high.x, high.x + high.y, high.x + high.y + high.z);
    float scale = 256.0 / 255.0 / dot(low + high, vec4(1.0));
    return uvec2(packUnorm4x8(before_low * scale), packUnorm4x8((before_high + dot(low, vec4(1.0))) * scale)) ^ EVEN_SHARES;
}

void main() {
    uint guide = first + gl_GlobalInvocationID.x, start = guide * GUIDE_SUMS;
    uint sectors = guide_sums[start + 64u] != 0u ? 8u : 0u, total = 0u;
    for (uint bin = 0u; bin < 8u * sectors; ++bin) total += guide_sums[start + bin];
    vec4 low = vec4(1.0), high = vec4(1.0);
    for (uint sector = 0u; sector < sectors; ++sector) {
        vec4 inner = vec4(1.0), outer = vec4(1.0);
        for (uint ring = 0u; ring < 8u; ++ring) {
            uint at = start + 8u * sector + ring, sum = guide_sums[at];
            if (float(total) > REMEMBERED_CONES * GUIDE_UNIT) guide_sums[at] = sum / 2u;
            inner = vec4(inner.yzw, outer.x);
            outer = vec4(outer.yzw, importanceOf(sum, float(total) / 64.0));
        }
        guide_shares[guide * GUIDE_ROWS + 1u + sector] = cumulative(inner, outer);
        low = vec4(low.yzw, high.x);
        high = vec4(high.yzw, dot(inner + outer, vec4(1.0)));
    }
    if (sectors == 0u) return;
    guide_shares[guide * GUIDE_ROWS] = cumulative(low, high);
    guide_sums[start + 64u] = 0u;
}
