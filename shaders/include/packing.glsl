// Colours and directions in few bits.
#include "include/math.glsl"

// Three 8-bit mantissas under one 8-bit exponent, which spans starlight to the sun with no
// pre-exposure. `rounding` is 0.5 for the nearest value, or uniform noise for no bias on average.
uint packRgbe(vec3 color, float rounding) {
    color = clamp(color, 0.0, FAR);
    uint exponent = max(floatBitsToUint(maxComponent(color) * (1.0 + 1.0 / 250.0)) >> 23, 8u);
    uvec3 mantissas = uvec3(color * uintBitsToFloat((261u - exponent) << 23) + rounding);
    return mantissas.x | mantissas.y << 8 | mantissas.z << 16 | exponent << 24;
}

uint packRgbe(vec3 color) { return packRgbe(color, 0.5); }

vec3 unpackRgbe(uint bits) {
    vec3 mantissas = vec3(ivec3(uvec3(bits, bits >> 8, bits >> 16) & 255u));
    return mantissas * uintBitsToFloat((max(bits >> 24, 8u) - 7u) << 23);
}

// A vector within -1..1 in the low 3 x `width` bits. Axes and zero stay exact.
uint packSigned(vec3 v, int width) {
    uvec3 codes = uvec3(ivec3(round(clamp(v, -1.0, 1.0) * float((1 << (width - 1)) - 1)))) & ((1u << width) - 1u);
    return codes.x | codes.y << width | codes.z << (2 * width);
}

vec3 unpackSigned(uint bits, int width) {
    ivec3 codes = ivec3(bits) << (32 - ivec3(1, 2, 3) * width) >> (32 - width);
    return vec3(codes) * (1.0 / float((1 << (width - 1)) - 1));
}

// A unit vector in the low 2 x `width` bits, by the octahedral map.
uint packNormal(vec3 normal, int width) {
    normal /= abs(normal.x) + abs(normal.y) + abs(normal.z);
    vec2 signs = mix(vec2(-1.0), vec2(1.0), greaterThanEqual(normal.xy, vec2(0.0)));
    vec2 folded = normal.z >= 0.0 ? normal.xy : (1.0 - abs(normal.yx)) * signs;
    return packSigned(vec3(folded, 0.0), width) & (0xffffffffu >> (32 - 2 * width));
}

vec3 unpackNormal(uint bits, int width) {
    vec2 folded = vec2(ivec2(bits) << (32 - ivec2(1, 2) * width) >> (32 - width)) / float((1 << (width - 1)) - 1);
    float z = 1.0 - abs(folded.x) - abs(folded.y);
    return normalize(vec3(folded - sign(folded) * max(-z, 0.0), z));
}

uint packTopByte(float value) { return uint(saturate(value) * 255.0 + 0.5) << 24; }
float unpackTopByte(uint bits) { return float(int(bits >> 24)) * (1.0 / 255.0); }
