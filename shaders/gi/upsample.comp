#version 460
// Brings the traced light to full resolution, and fades it into the bake at the volume's rim.
#include "gi/tap.glsl"
#include "gi/glossy.glsl"
#include "gi/volume.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
uniform sampler2D depth;
layout(rgba32ui) uniform readonly uimage2D surfaces;
layout(rg32ui) uniform readonly uimage2D glow;
layout(rgba32ui) uniform readonly uimage2D taps;
layout(rgba32ui) uniform readonly uimage2D glossy_taps;
layout(rg32ui) uniform writeonly uimage2D indirect;

// The sky counts as this far, which keeps the sums finite.
const float SKY_M = 1e9;
const Tolerance TOLERANCE = Tolerance(0.09, 0.2, 3.5);
// A texel counts half if its depth differs by so many times its width.
const float HALF_WEIGHT_TEXELS = 1.7;

// A traced pixel, loaded once for all the pixels around it. It stays packed, which takes fewer registers.
struct Source {
    uvec4 tap;
    // 0 if it has no glossy light.
    uint reflected;
};

ivec2 inGrid(ivec2 texel) { return clamp(texel, ivec2(0), tapCount() - 1); }

Source sourceAt(ivec2 texel) {
    uvec4 glossy = uvec4(0u);
#if GLOSSY
    glossy = imageLoad(glossy_taps, inGrid(texel));
#endif
    return Source(imageLoad(taps, inGrid(texel)), unpackTap(glossy, texel).blur > 0.0 ? glossy.z : 0u);
}

Surface surface;
vec3 position, light, moment, reflected, facing;
float depth_m, total, glossy_total, best;
vec2 blend;

void include(Source source, ivec2 side) {
    Tap tap = unpackTap(source.tap, inGrid(ivec2(gl_GlobalInvocationID.xy) + side));
    float weight = square(likeness(position, surface.flat_normal, surface.smooth_normal, pixelMetres(depth_m), positionAt(frame.lens, tap.pixel, tap.depth_m), tap.normal, TOLERANCE));
    // At a silhouette the plane is seen edge-on, and holds whatever lies far behind it too.
    float steps = min(square((tap.depth_m - depth_m) * (1.0 / (HALF_WEIGHT_TEXELS * BLOCK * pixelMetres(depth_m)))), 1e4);
    // Where no texel is like this pixel, those that are near it and face its way are taken.
    weight = (weight + 3e-6 * square(1.01 + dot(tap.normal, surface.smooth_normal)) * (1.0 + steps * steps * steps)) / (1.0 + square(steps * steps));
    weight = tap.blur > 0.0 ? weight : 0.0;
    best = max(best, weight);
    vec2 shares = max(1.0 - abs(blend - vec2(side)), 0.0) + 0.3;
    weight *= shares.x * shares.y;
    light += tap.light * weight;
    moment += tap.moment * weight;
    facing += tap.normal * weight;
    total += weight;
    reflected += unpackRgbe(source.reflected) * weight;
    glossy_total += source.reflected != 0u ? weight : 0.0;
}

// Each invocation has the pixels between four texels.
void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), usual = texel * BLOCK + USUAL_PIXEL;
    Source own = sourceAt(texel);
#if BLOCK > 1
    Source right = sourceAt(texel + ivec2(1, 0)), below = sourceAt(texel + ivec2(0, 1));
#endif
    ivec2 first = usual * min(texel, 1), end = min(usual + BLOCK, frame.size);
    for (ivec2 pixel = first; pixel.y < end.y && first.x < end.x; pixel = pixel.x + 1 < end.x ? pixel + ivec2(1, 0) : ivec2(first.x, pixel.y + 1)) {
        depth_m = min(metresFromDepth(texelFetch(depth, pixel, 0).r), SKY_M);
        surface = unpackSurface(imageLoad(surfaces, pixel));
        position = positionAt(frame.lens, pixel, depth_m);
        light = moment = reflected = facing = vec3(0.0);
        total = glossy_total = 1e-30;
        best = float(depth_m == SKY_M);
        blend = max(vec2(pixel - usual), 0.0) / BLOCK;
        include(own, ivec2(0));
#if BLOCK > 1
        include(right, ivec2(1, 0));
        include(below, ivec2(0, 1));
        // Holding this one too would cost a GPU a wave.
        include(sourceAt(texel + 1), ivec2(1));
        // A thin thing may need the five texels before those too.
        for (int index = 0; index < 5 && best <= 0.003; ++index) {
            ivec2 side = index < 3 ? ivec2(index - 1, -1) : ivec2(-1, index - 3);
            include(sourceAt(texel + side), side);
        }
#endif
        // It is read again, so that it takes fewer registers in between.
        surface = unpackSurface(imageLoad(surfaces, pixel));
        // The moment takes the light from the way that the texels face to the way that this pixel does.
        facing = normalize(facing / total + 1e-6 * surface.smooth_normal);
        light *= tiltFactor((moment - facing * dot(moment, facing)) / total, facing, surface.normal) / total;
        reflected = mix(light, reflected / glossy_total, glossy_total > 0.01 * total ? glossyShare(surface) : 0.0);
#if HAS_BAKE
        vec3 beyond = unpackRgbe(imageLoad(glow, pixel).y);
#else
        vec3 beyond = volume.sky * skyOnSurface(surface.normal);
#endif
        float live = smoothstep(0.0, 1.0, levelWeight(LEVELS - 1, position));
        imageStore(indirect, pixel, uvec4(packRgbe(mix(beyond, light, live)), packRgbe(mix(beyond, reflected, live)), 0u, 0u));
    }
}
