#version 460
// Blurs what mirrors show by their lobes, and puts it in the place of their glossy light.
#include "include/random.glsl"
#include "include/surface.glsl"
#include "mirrors/list.glsl"
#include "mirrors/share.glsl"

layout(rgba32ui) uniform readonly uimage2D surfaces;
layout(rgba32ui) uniform readonly uimage2D met;
layout(r32ui) uniform readonly uimage2D mirrored;
layout(rg32ui) uniform uimage2D indirect;

const int TAPS = 12;

void main() {
    ivec2 pixel;
    if (!ownPixel(pixel)) return;
    Surface own = unpackSurface(imageLoad(surfaces, pixel));
    float lobe_px = unpackMet(imageLoad(met, pixel)).lobe_px, turn = float(TAPS) * pixelNoise(pixel, frame.jitter_index);
    vec4 sum = vec4(unpackRgbe(imageLoad(mirrored, pixel).x), 1.0);
    for (int tap = 1; tap < TAPS; ++tap) {
        // The inverse of GGX's distribution of slopes.
        float share = float(tap) / float(TAPS), radius_px = lobe_px * sqrt(share / (1.0 - share));
        ivec2 at = clamp(pixel + ivec2(round(spiralWay(float(tap) + turn) * radius_px)), ivec2(0), frame.size - 1);
        bool is_same_mirror = imageLoad(met, at).x != 0u && dot(unpackSurface(imageLoad(surfaces, at)).normal, own.normal) > 0.999;
        sum += is_same_mirror ? vec4(unpackRgbe(imageLoad(mirrored, at).x), 1.0) : vec4(0.0);
    }
    uvec2 gathered = imageLoad(indirect, pixel).xy;
    imageStore(indirect, pixel, uvec4(gathered.x, packRgbe(mix(unpackRgbe(gathered.y), sum.rgb / sum.a, mirrorShare(own.roughness))), 0u, 0u));
}
