#version 460
// Smooths the surfels' noise over each surface that a mirror shows, and adds their light to the rest.
#include "mirrors/list.glsl"

layout(rgba32ui) uniform readonly uimage2D met;
// All other light, and what the surfels' light is multiplied by.
layout(rg32ui) uniform readonly uimage2D parts;
layout(r32ui) uniform writeonly uimage2D mirrored;

const int PAIRS = 12;
const float RADIUS_CELLS = 4.0;
// Light that is less alike than the first is not noise. It may lie behind a wall.
const vec2 ALIKE_RATIOS = vec2(0.4, 0.7);

float likeness(float a, float b) { return smoothstep(ALIKE_RATIOS.x, ALIKE_RATIOS.y, min(a, b) / max(max(a, b), 1e-30)); }

// The light at a pixel, and whether it is on the plane of `own`.
vec4 tapAt(ivec2 at, Met own) {
    Met other = unpackMet(imageLoad(met, clamp(at, ivec2(0), frame.size - 1)));
    bool is_on_plane = dot(own.normal, other.normal) > 0.99 && abs(own.plane_m - other.plane_m) < 0.02 + 0.002 * abs(own.plane_m);
    return vec4(other.bounced, is_on_plane && isOnScreen(vec3(vec2(at) + 0.5, 1.0)));
}

// A peak between two taps that agree is a firefly. To lower it brings no light through a wall.
float pairWeight(float own, float a, float b) { return own > max(a, b) ? likeness(a, b) : min(likeness(own, a), likeness(own, b)); }

void main() {
    ivec2 pixel;
    if (!ownPixel(pixel)) return;
    Met own = unpackMet(imageLoad(met, pixel));
    vec4 sum = vec4(own.bounced, 1.0);
    // Opposite taps count only together, so a gradient towards a corner stays as it is.
    for (int pair = 0; pair < PAIRS; ++pair) {
        ivec2 offset = ivec2(round(spiralWay(float(pair)) * (RADIUS_CELLS * own.cell_px * (float(pair) + 2.0) / float(PAIRS + 1))));
        vec4 a = tapAt(pixel + offset, own), b = tapAt(pixel - offset, own);
        sum += vec4(a.rgb + b.rgb, 2.0) * (a.a * b.a * pairWeight(luminance(own.bounced), luminance(a.rgb), luminance(b.rgb)));
    }
    uvec2 bits = imageLoad(parts, pixel).xy;
    imageStore(mirrored, pixel, uvec4(packRgbe(unpackRgbe(bits.x) + unpackRgbe(bits.y) * sum.rgb / sum.a)));
}
