// A traced pixel's running mean, with more precision than a tap has, and where it was a frame ago.
#include "gi/tap.glsl"

layout(rgba32ui) uniform readonly uimage2D previous_taps;
layout(rgba32ui) uniform readonly uimage2D previous_means;

struct Mean {
    vec3 light;
    // Weighted by luminance, so that it can be averaged.
    vec3 lean;
    float cones;
};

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

// Blends the four means around `from`, in texels, that lay on this surface. It has no cones if none did.
Mean earlierMean(vec2 from, vec3 position, vec3 normal, float pixel_m) {
    // A texel that is hardly under `from` still serves if it is the only one on this surface.
    const float LEAST_WEIGHT = 1e-4;
    vec2 blend = fract(from);
    Mean sum = Mean(vec3(0.0), vec3(0.0), 0.0);
    float total = 0.0;
    for (int corner = 0; corner < 4; ++corner) {
        ivec2 side = ivec2(corner & 1, corner >> 1), texel = ivec2(floor(from)) + side;
        ivec2 inside = clamp(texel, ivec2(0), tapCount() - 1);
        Tap tap = unpackTap(imageLoad(previous_taps, inside), inside);
        Mean mean = unpackMean(imageLoad(previous_means, inside));
        vec3 earlier = positionAt(frame.previous, tap.pixel, tap.depth_m);
        bool fits = texel == inside && frame.has_history != 0u && mean.cones > 0.0
                 && likeness(position, normal, pixel_m, earlier, tap.normal) > 0.15;
        vec2 weights = mix(1.0 - blend, blend, vec2(side));
        float weight = fits ? max(weights.x * weights.y, LEAST_WEIGHT) : 0.0;
        sum = Mean(sum.light + mean.light * weight, sum.lean + mean.lean * weight, sum.cones + mean.cones * weight);
        total += weight;
    }
    total = max(total, 1e-30);
    return Mean(sum.light / total, sum.lean / total, sum.cones / total);
}
