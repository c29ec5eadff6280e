#version 460
// One round of an à-trous filter that stays on each surface.
#if LISTED
layout(local_size_x = 64) in;
#else
layout(local_size_x = 8, local_size_y = 8) in;
#endif
#include "gi/list.glsl"

// The stage goes from 0 for the first round to 1 for the last.
layout(push_constant) uniform RoundBlock { float stage; };
layout(rgba32ui) uniform readonly uimage2D surfaces;
layout(rgba32ui) uniform readonly uimage2D source;
layout(rgba32ui) uniform writeonly uimage2D filtered;

// The last round's gap in texels for a blur of 1. The rounds before it narrow evenly down to 1.
const float USUAL_GAP = LISTED != 0 ? 2.0 : 8.0;
// The noise between neighbouring means, relative to their level, that calls for a blur of 1.
const float USUAL_NOISE = 0.25;
// At a blur of 1, a texel counts half if its contrast with this one is the inverse of these, in the first and the last round.
const vec2 USUAL_STOPPING = vec2(2.2, 16.0);
// A filter whose widest gap is no more than this needs one round less.
const float THREE_ROUND_GAP = 6.0;

const Tolerance TOLERANCE = Tolerance(0.13, 0.55, 2.2);

Tap own;
vec3 position, plane, light, moment;
float total, blur, reach_m, stopping;

// A diffuse texel weighs less if it is much noisier than this one, and a glossy one if its lobe differs.
float trust(float other_blur) {
    float ratio = own.blur > 0.0 ? own.blur / other_blur : 1.0;
    return LISTED != 0 ? square(min(ratio, 1.0 / ratio)) : min(stage == 0.0 ? ratio : 2.7 * ratio, stage == 0.0 ? 4.0 : 1.4);
}

// Adds a texel. Returns its luminance, and how alike its surface is.
vec2 include(ivec2 texel, float share) {
    texel = clamp(texel, ivec2(0), tapCount() - 1);
    Tap tap = unpackTap(imageLoad(source, texel), texel);
    vec3 other = positionAt(frame.lens, tap.pixel, tap.depth_m);
    float alike = tap.blur > 0.0 ? likeness(position, plane, own.normal, pixelMetres(own.depth_m), other, tap.normal, TOLERANCE) : 0.0;
    // On a surface seen at a slant, the same gap would span far more of it in one direction.
    float nearness = 1.0 / (1.0 + square(dot(other - position, other - position) / square(reach_m)));
    float contrast = (luminance(tap.light) - luminance(own.light)) / (luminance(tap.light) + luminance(own.light) + 1e-30);
    float weight = tap.blur > 0.0 ? alike * share * nearness * trust(tap.blur) / (1.0 + square(contrast * stopping)) : 0.0;
    light += tap.light * weight;
    moment += tap.moment * (luminance(tap.light) * weight);
    blur += tap.blur * weight;
    total += weight;
    return vec2(luminance(tap.light), alike);
}

// Adds two opposite texels. Returns a weighted estimate of the variance of a texel, and its weight.
// A second difference has six times that variance, and is blind to gradients.
vec2 includePair(ivec2 texel, ivec2 offset, float share) {
    vec2 a = include(texel + offset, share), b = include(texel - offset, share);
    float scale = 1.0 / max(luminance(own.light), 1e-15);
    return vec2(square(min((a.x + b.x) * scale, 1e9) - 2.0) / 6.0, 1.0) * (a.y * b.y);
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
#if LISTED
    if (!ownTexel(GLOSSY_LIST, texel)) return;
#else
    if (any(greaterThanEqual(texel, tapCount()))) return;
#endif
    own = unpackTap(imageLoad(source, texel), texel);
    position = positionAt(frame.lens, own.pixel, own.depth_m);
    plane = unpackSurface(imageLoad(surfaces, own.pixel)).flat_normal;
    total = float(own.blur > 0.0);
    light = own.light * total;
    moment = own.moment * luminance(light);
    blur = own.blur;

    float widest = USUAL_GAP * (own.blur > 0.0 ? own.blur : 1.0), share = min(widest * 0.8, 1.0) * (LISTED != 0 ? 1.0 : mix(0.7, 0.5, stage));
    bool is_narrow = LISTED == 0 && widest <= THREE_ROUND_GAP && stage > 0.0 && stage < 1.0;
    if (is_narrow && stage < 0.5) {
        imageStore(filtered, texel, imageLoad(source, texel));
        return;
    }
    int gap = int(pow(max(widest, 1.0), is_narrow ? 0.5 : stage) + 0.5);
    reach_m = (LISTED != 0 ? 3.0 : 1.6) * max(widest, 2.0) * BLOCK * pixelMetres(max(own.depth_m, NEAR_M));
    // What the earlier rounds have left of a contrast is detail, unless the mean is young or noisy.
    float noisiness = max(own.blur / blurForTexels(), 0.1);
    stopping = LISTED == 0 && own.blur > 0.0 ? mix(USUAL_STOPPING.x, USUAL_STOPPING.y, stage) / (noisiness * pow(max(noisiness, 1.0), 1.5)) : 0.0;
    vec2 variance = includePair(texel, ivec2(gap, 0), 0.8 * share) + includePair(texel, ivec2(0, gap), 0.8 * share)
                  + includePair(texel, ivec2(gap, gap), 0.6 * share) + includePair(texel, ivec2(gap, -gap), 0.6 * share);

    if (total > 1e-6 && own.depth_m > 0.0) {
        blur /= total;
#if MEASURES
        // Light that comes from a small bright patch is far noisier than the count of cones tells.
        float noise = sqrt(variance.x / max(variance.y, 1e-6)) * max(luminance(own.light), 1e-15) / max(luminance(light) / total, 1e-15);
        float needed = blurForTexels() * pow(max(noise, 1e-6) / USUAL_NOISE, 0.55);
        blur = variance.y > 0.5 ? clamp(needed, 0.47 * blur, 1.45 * blur) : blur;
#endif
        own.moment = moment / max(luminance(light), 1e-30);
        own.light = light / total;
        own.blur = max(blur, 0.02);
    }
    imageStore(filtered, texel, packTap(own, texel));
}
