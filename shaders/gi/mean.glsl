// A traced pixel's running mean, with more precision than a tap has.
#include "gi/tap.glsl"

struct Mean {
    vec3 light;
    // Weighted by luminance, so that it can be averaged.
    vec3 lean;
    float cones;
};

// The filters have their usual width for a mean of this many cones.
const float USUAL_CONES = 48.0;

uvec4 packMean(Mean mean) {
    float sum = max(mean.light.r + mean.light.g + mean.light.b, 1e-30);
    vec3 lean = mean.lean / sum;
    return uvec4(floatBitsToUint(sum), packUnorm2x16(mean.light.rg / sum), packHalf2x16(lean.xy), packHalf2x16(vec2(lean.z, mean.cones)));
}

Mean unpackMean(uvec4 bits) {
    float sum = uintBitsToFloat(bits.x) > 1e-29 ? uintBitsToFloat(bits.x) : 0.0;
    vec2 shares = unpackUnorm2x16(bits.y), last = unpackHalf2x16(bits.w);
    return Mean(vec3(shares, max(1.0 - shares.x - shares.y, 0.0)) * sum, vec3(unpackHalf2x16(bits.z), last.x) * sum, last.y);
}

// A settled pixel traces in every other frame only.
bool isSettled(Mean mean, float settled_cones) { return mean.cones >= settled_cones; }

Tap withDiffuse(Tap tap, Mean mean) {
    tap.light = mean.light;
    tap.lean = mean.lean / max(luminance(mean.light), 1e-30);
    float width = pow(USUAL_CONES / mean.cones, 0.4) * blurForTexels();
    tap.blur = mean.cones > 0.0 ? max(width, 0.1) : 0.0;
    return tap;
}
