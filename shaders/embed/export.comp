#version 460
// Unpacks the indirect light for a host.
#include "include/packing.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform ExposureBlock { float exposure; };
uniform sampler2D depth;
layout(rg32ui) uniform readonly uimage2D indirect;
layout(rgba16f) uniform writeonly image2D diffuse, glossy;

const float MAX_HALF = 65504.0;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(diffuse)))) return;
    uvec2 light = texelFetch(depth, pixel, 0).r > 0.0 ? imageLoad(indirect, pixel).xy : uvec2(0u);
    imageStore(diffuse, pixel, vec4(min(unpackRgbe(light.x) * exposure, MAX_HALF), 1.0));
    imageStore(glossy, pixel, vec4(min(unpackRgbe(light.y) * exposure, MAX_HALF), 1.0));
}
