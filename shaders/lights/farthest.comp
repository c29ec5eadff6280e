#version 460
// The farthest depth in each block of the lamps' shadow maps.
#include "shared.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform RowBlock { int first_row; };
uniform sampler2D atlas;
layout(r32f) uniform writeonly image2D farthest;

void main() {
    ivec2 block = ivec2(gl_GlobalInvocationID.xy), last = textureSize(atlas, 0) - 1;
    if (any(greaterThanEqual(block, imageSize(farthest)))) return;
    float depth = 1.0;
    for (int index = 0; index < SHADOW_BLOCK * SHADOW_BLOCK; ++index) {
        ivec2 texel = block * SHADOW_BLOCK + ivec2(index % SHADOW_BLOCK, index / SHADOW_BLOCK + first_row);
        depth = min(depth, texelFetch(atlas, min(texel, last), 0).r);
    }
    imageStore(farthest, block, vec4(depth));
}
