// A traced pixel's running mean, with more precision than a tap has.
#include "gi/tap.glsl"

struct History {
    vec3 light;
    // Weighted by luminance, so that it can be averaged.
    vec3 moment;
    float cones;
    // The luminance that comes from the sky. It is kept only while the sky drifts.
    float from_sky;
};

// The filters have their usual width for a mean of this many cones.
const float USUAL_CONES = 48.0;

// Of the sum's mantissa, for the sky's share.
const uint SHARE_BITS = SKY_CHANGES != 0 ? 1023u : 0u;

uvec4 packHistory(History history) {
    float sum = max(history.light.r + history.light.g + history.light.b, 1e-30);
    vec3 moment = history.moment / sum;
    uint first = floatBitsToUint(sum);
#if SKY_CHANGES
    first = (first + SHARE_BITS / 2u & ~SHARE_BITS) | uint(shareOf(history.from_sky, history.light) * float(SHARE_BITS) + 0.5);
#endif
    return uvec4(first, packUnorm2x16(history.light.rg / sum), packHalf2x16(moment.xy), packHalf2x16(vec2(moment.z, history.cones)));
}

History unpackHistory(uvec4 bits) {
    float sum = uintBitsToFloat(bits.x) > 1e-29 ? uintBitsToFloat(bits.x & ~SHARE_BITS) : 0.0;
    vec2 shares = unpackUnorm2x16(bits.y), last = unpackHalf2x16(bits.w);
    vec3 light = vec3(shares, max(1.0 - shares.x - shares.y, 0.0)) * sum;
    float from_sky = luminance(light) * float(bits.x & SHARE_BITS) / float(max(SHARE_BITS, 1u));
    return History(light, vec3(unpackHalf2x16(bits.z), last.x) * sum, last.y, from_sky);
}

// A settled pixel traces in every other frame only.
bool isSettled(History history, float settled_cones) { return history.cones >= settled_cones; }

Tap withDiffuse(Tap tap, History history) {
    tap.light = history.light;
    tap.moment = history.moment / max(luminance(history.light), 1e-30);
    float width = pow(USUAL_CONES / history.cones, 0.4) * blurForTexels();
    tap.blur = history.cones > 0.0 ? max(width, 0.1) : 0.0;
    return tap;
}
