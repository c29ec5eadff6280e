#version 460
#include "post/tent.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba16f) uniform writeonly image2D halved;

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(halved);
    if (any(greaterThanEqual(texel, size))) return;
    imageStore(halved, texel, vec4(tent((vec2(texel) + 0.5) / vec2(size), 0.75), 1.0));
}
