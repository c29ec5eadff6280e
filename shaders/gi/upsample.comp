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

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    float depth_m = metresFromDepth(texelFetch(depth, pixel, 0).r);
    if (depth_m == FAR) return;
    Surface surface = unpackSurface(imageLoad(surfaces, pixel));
    vec3 position = positionAt(frame.lens, pixel, depth_m);

    vec3 light = vec3(0.0), moment = vec3(0.0), reflected = vec3(0.0);
    float total = 1e-30, glossy_total = 1e-30;
    vec2 among = (vec2(pixel - USUAL_PIXEL) + 0.001) / BLOCK, blend = fract(among);
    // The four texels around the pixel usually do. A thin thing may need the five before them too.
    float best = 0.0;
    for (int index = 0; index < (BLOCK == 1 ? 1 : best > 0.01 ? 4 : 9); ++index) {
        ivec2 side = index < 4 ? ivec2(index & 1, index >> 1) : index < 7 ? ivec2(index - 5, -1) : ivec2(-1, index - 7);
        ivec2 texel = clamp(ivec2(floor(among)) + side, ivec2(0), tapCount() - 1);
        Tap tap = unpackTap(imageLoad(taps, texel), texel);
        vec3 other = positionAt(frame.lens, tap.pixel, tap.depth_m);
        vec2 shares = max(1.0 - abs(vec2(side) - blend), 0.0) + 0.02;
        float weight = square(likeness(position, surface.flat_normal, surface.smooth_normal, pixelMetres(depth_m), other, tap.normal));
        // At a silhouette the plane is seen edge-on, and holds whatever lies far behind it too.
        weight /= 1.0 + square(square(square((tap.depth_m - depth_m) / (12.0 * BLOCK * pixelMetres(depth_m)))));
        // Where no texel is like this pixel, those that are near it and face its way are taken.
        weight += 1e-6 * square(1.01 + dot(tap.normal, surface.smooth_normal)) / (1.0 + square(100.0 * (tap.depth_m / depth_m - 1.0)));
        weight *= float(tap.blur > 0.0);
        best = max(best, weight);
        weight *= shares.x * shares.y;
        light += tap.light * weight;
        moment += tap.moment * weight;
        total += weight;
#if GLOSSY
        Tap glossy = unpackTap(imageLoad(glossy_taps, texel), texel);
        weight *= float(glossy.blur > 0.0);
        reflected += glossy.light * weight;
        glossy_total += weight;
#endif
    }
    moment = moment / total - surface.smooth_normal * dot(moment / total, surface.smooth_normal);
    light *= tiltFactor(moment, surface.smooth_normal, surface.normal) / total;
    reflected = mix(light, reflected / glossy_total, glossy_total > 0.01 * total ? glossyShare(surface) : 0.0);

#if HAS_BAKE
    vec3 beyond = unpackRgbe(imageLoad(glow, pixel).y);
#else
    vec3 beyond = volume.sky * skyOnSurface(surface.normal);
#endif
    float live = smoothstep(0.0, 1.0, levelWeight(LEVELS - 1, position));
    imageStore(indirect, pixel, uvec4(packRgbe(mix(beyond, light, live)), packRgbe(mix(beyond, reflected, live)), 0u, 0u));
}
