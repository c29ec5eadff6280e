#version 460
// Puts fog before the opaque surfaces and the sky.
#include "include/ambience.glsl"
#include "include/frame.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba32f) uniform readonly image2D source;
layout(rgba32f) uniform writeonly image2D fogged;

const float SKY_M = 1e5;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    vec4 behind = imageLoad(source, pixel);
    float clearness = clearnessTo(positionAt(frame.lens, pixel, min(abs(behind.a), SKY_M)));
    imageStore(fogged, pixel, vec4(mix(fog.radiance, behind.rgb, clearness), behind.a));
}
