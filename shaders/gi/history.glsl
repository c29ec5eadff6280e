// A traced pixel's running mean, with more precision than a tap has.
#include "gi/tap.glsl"

struct History {
    vec3 light;
    // Weighted by luminance, so that it can be averaged.
    vec3 moment;
    float cones;
    // The luminance that comes from the sky. It is kept only while the sky drifts.
    float from_sky;
    // Where on the screen its cones started, on average, in texels from the pixel that it is kept for.
    vec2 offset;
};

const History NO_HISTORY = History(vec3(0.0), vec3(0.0), 0.0, 0.0, vec2(0.0));
// Moments over the sum of the colours are stored up to this length, and offsets up to this one.
const float MAX_HISTORY_MOMENT = 2.5, MAX_OFFSET = 1.0;

// The filters have their usual width for a mean of this many cones.
const float USUAL_CONES = 48.0;

// Of the sum's mantissa, for the sky's share.
const uint SHARE_BITS = SKY_CHANGES != 0 ? 1023u : 0u;

uvec4 packHistory(History history) {
    float sum = max(history.light.r + history.light.g + history.light.b, 1e-30);
    ivec3 moment = ivec3(round(clamp(history.moment / (sum * MAX_HISTORY_MOMENT), -1.0, 1.0) * 2047.0)) & 4095;
    ivec2 offset = ivec2(round(clamp(history.offset / MAX_OFFSET, -1.0, 1.0) * 31.0)) & 63;
    uint first = floatBitsToUint(sum);
#if SKY_CHANGES
    first = (first + SHARE_BITS / 2u & ~SHARE_BITS) | uint(shareOf(history.from_sky, history.light) * float(SHARE_BITS) + 0.5);
#endif
    return uvec4(first, packUnorm2x16(history.light.rg / sum), moment.x | moment.y << 12 | offset.x << 24 | offset.y << 30,
                 uint(moment.z | offset.y >> 2 << 12) | packHalf2x16(vec2(0.0, history.cones)));
}

History unpackHistory(uvec4 bits) {
    float sum = uintBitsToFloat(bits.x) > 1e-29 ? uintBitsToFloat(bits.x & ~SHARE_BITS) : 0.0;
    vec2 shares = unpackUnorm2x16(bits.y);
    vec3 moment = vec3(ivec3(bits.zzw << uvec3(20, 8, 20)) >> 20) * (MAX_HISTORY_MOMENT / 2047.0);
    vec2 offset = vec2(ivec2(bits.z << 2, bits.z >> 30 << 26 | bits.w >> 12 << 28) >> 26) * (MAX_OFFSET / 31.0);
    vec3 light = vec3(shares, max(1.0 - shares.x - shares.y, 0.0)) * sum;
    float from_sky = luminance(light) * float(bits.x & SHARE_BITS) / float(max(SHARE_BITS, 1u));
    return History(light, moment * sum, unpackHalf2x16(bits.w).y, from_sky, offset);
}

Tap withDiffuse(Tap tap, History history) {
    tap.light = history.light;
    tap.moment = history.moment / max(luminance(history.light), 1e-30);
    float width = pow(USUAL_CONES / history.cones, 0.55) * blurForTexels();
    tap.blur = history.cones > 0.0 ? max(width, 0.1) : 0.0;
    return tap;
}
