// A map's depth in the eight bits that the tints have for it. It is larger nearer the light.
#include "shared.glsl"
#include "include/math.glsl"

// A lamp's codes are even in the logarithm of the distance between these.
const float NEAREST_TINT_M = 0.02, FARTHEST_TINT_M = 200.0;

float tintDepth(float depth, bool is_sun) {
    return is_sun ? depth : saturate(log2(max(depth * FARTHEST_TINT_M / NEAR_M, 1.0)) / log2(FARTHEST_TINT_M / NEAREST_TINT_M));
}
