// Repeatable noise, and sequences that fill a square evenly. All of it is exact integer arithmetic.
#include "include/math.glsl"

// 2³² over the plastic number and its square: Roberts's R2 sequence.
const uvec2 R2_STEP = uvec2(0xc13fa9a9u, 0x91e10da5u);
// The fractions of √2 and √3, which are independent of R2.
const uvec2 ROOTS_STEP = uvec2(0x6a09e667u, 0xbb67ae85u);
const uint GOLDEN_STEP = 0x9e3779b9u;

float unit(uint bits) { return float(int(bits >> 8)) * (1.0 / 16777216.0); }
vec2 unit(uvec2 bits) { return vec2(unit(bits.x), unit(bits.y)); }

uint hash(uint value) {
    value = (value ^ value >> 16) * 0x7feb352du;
    value = (value ^ value >> 15) * 0x846ca68bu;
    return value ^ value >> 16;
}

// A texel's place along a Hilbert curve through a 64 x 64 tile. Any compact patch is a few runs of
// it, so the samples of neighbours complement each other and a small filter removes most noise.
uint hilbertIndex(ivec2 texel) {
    uvec2 at = uvec2(texel) & 63u;
    uint index = 0u;
    for (int bit = 5; bit >= 0; --bit) {
        uvec2 side = at >> bit & 1u;
        index = index << 2 | (3u * side.x ^ side.y);
        at = side.y == 0u ? at.yx ^ side.x * 63u : at;
    }
    return index;
}

// Noise whose neighbouring pixels differ much, and which changes with `turn`.
float pixelNoise(ivec2 pixel, uint turn) {
    return unit(uint(pixel.x) * R2_STEP.x + uint(pixel.y) * R2_STEP.y + turn * GOLDEN_STEP);
}

vec2 onCircle(float turns) { return vec2(cos(2.0 * PI * turns), sin(2.0 * PI * turns)); }

vec3 cosineDirection(vec3 normal, vec2 point) {
    return axesAround(normal) * vec3(onCircle(point.y) * sqrt(point.x), sqrt(1.0 - point.x));
}
