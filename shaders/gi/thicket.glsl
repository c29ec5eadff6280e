// Small things that stand in a cone's way, as a haze. See `Thicket` in `inputs.rs`.
#include "include/packing.glsl"

#if HAS_THICKET
layout(rgba32ui) uniform readonly uimage2D thicket;
layout(std140) readonly buffer ThicketBlock { vec4 thicket_placement; };

const int THICKET_STEPS = 4;
// It starts this far out, so that none of them stands in its own way. The screen has what is nearer.
const float THICKET_START_M = 0.3, THICKET_REACH_M = 6.0;

// What a cone's light is multiplied by. What stops it is taken to be lit about as brightly as what it would have seen.
vec3 throughThicket(vec3 position, vec3 direction, float distance_m, float noise) {
    // Cones that rise leave a crowd soon.
    float span_m = max(min(distance_m, min(THICKET_REACH_M, 2.5 / max(direction.y, 1e-3))) - THICKET_START_M, 0.0);
    vec4 sum = vec4(0.0);
    for (int index = 0; index < THICKET_STEPS; ++index) {
        vec3 at = position + direction * (THICKET_START_M + span_m * (float(index) + noise) / float(THICKET_STEPS));
        ivec2 texel = ivec2(floor((at.xz - thicket_placement.xy) * thicket_placement.z)), inside = clamp(texel, ivec2(0), imageSize(thicket) - 1);
        uvec4 column = imageLoad(thicket, inside);
        bool is_among = texel == inside && at.y > uintBitsToFloat(column.y) && at.y < uintBitsToFloat(column.z);
        sum += is_among ? vec4(unpackRgbe(column.w), 1.0) * uintBitsToFloat(column.x) : vec4(0.0);
    }
    return mix(sum.rgb / max(sum.a, 1e-9), vec3(1.0), exp(-sum.a * span_m / float(THICKET_STEPS)));
}
#else
#define throughThicket(position, direction, distance_m, noise) vec3(1.0)
#endif
