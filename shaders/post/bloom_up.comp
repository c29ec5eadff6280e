#version 460
#include "post/tent.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba16f) uniform image2D level;

// Each level passes this share of its light on to the next wider one, which gives glare its long tail.
const float PASSED_ON = 0.65;

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(level);
    if (any(greaterThanEqual(texel, size))) return;
    vec3 spread = tent((vec2(texel) + 0.5) / vec2(size), 0.5);
    imageStore(level, texel, vec4(mix(imageLoad(level, texel).rgb, spread, PASSED_ON), 1.0));
}
