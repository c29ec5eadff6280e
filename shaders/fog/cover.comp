#version 460
// Puts fog before the opaque surfaces and the sky.
#include "include/ambience.glsl"
#include "include/frame.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba32f) uniform readonly image2D source;
layout(rgba32f) uniform writeonly image2D fogged;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    vec4 behind = imageLoad(source, pixel);
    float depth_m = min(abs(behind.a), FOG_SKY_M);
    vec2 among = vec2(pixel - FOG_BLOCK / 2) / FOG_BLOCK;
    vec4 light = vec4(0.0);
    for (int corner = 0; corner < 4; ++corner) {
        vec2 side = vec2(corner & 1, corner >> 1), shares = 1.01 - abs(side - fract(among));
        vec4 tap = texelFetch(fog_light, clamp(ivec2(floor(among) + side), ivec2(0), textureSize(fog_light, 0) - 1), 0);
        light += vec4(tap.rgb, 1.0) * (shares.x * shares.y / (1.0 + square(square(10.0 * log2(tap.a / depth_m)))));
    }
    imageStore(fogged, pixel, vec4(mix(light.rgb / light.a, behind.rgb, clearnessTo(positionAt(frame.lens, pixel, depth_m))), behind.a));
}
