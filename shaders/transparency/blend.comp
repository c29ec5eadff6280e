#version 460
// Adds a see-through layer behind the earlier ones, and after the last the opaque picture.
#include "include/ambience.glsl"
#include "include/frame.glsl"
#include "include/random.glsl"
#include "transparency/veil.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform LayerBlock { uint layer; uint layer_count; };
uniform sampler2D depth;
layout(rgba16f) uniform readonly image2D veil;
layout(rgba16f) uniform readonly image2D bend;
layout(rgba32f) uniform readonly image2D radiance;
layout(rgba32f) uniform readonly image2D opaque;
layout(rgba32f) uniform image2D blended;
layout(rgba32ui) uniform uimage2D veils;
layout(std430) buffer SeenBlock { uint layers_seen; };

const int BLUR_TAPS = 24;

// Taps follow the slopes of GGX. One that finds something before the glass is left out.
vec3 seenThrough(ivec2 pixel, Veils all, vec3 straight) {
    vec4 sum = vec4(straight, 1.0) * 1e-4;
    int taps = HAS_BEND == 0 || all.bend == vec3(0.0) ? 0 : all.bend.z < 0.25 ? 1 : BLUR_TAPS;
    float noise = pixelNoise(pixel, frame.jitter_index);
    for (int tap = 0; tap < taps; ++tap) {
        float share = (float(tap) + 0.5) / float(taps);
        vec2 at = vec2(pixel) + 0.5 + all.bend.xy + onCircle(noise + 0.618034 * float(tap)) * (all.bend.z * sqrt(share / (1.0 - share)));
        vec4 found = imageLoad(opaque, clamp(ivec2(at), ivec2(0), frame.size - 1));
        sum += vec4(found.rgb, 1.0) * float(abs(found.a) >= metresFromDepth(all.depth));
    }
    return sum.rgb / sum.a;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    vec3 sum = layer == 0u ? vec3(0.0) : imageLoad(blended, pixel).rgb;
    Veils all = unpackVeils(imageLoad(veils, pixel));
    float own_depth = texelFetch(depth, pixel, 0).r;
    if (own_depth > 0.0) {
        vec4 own = imageLoad(veil, pixel);
        vec4 shaded = imageLoad(radiance, pixel);
        vec3 added = own.a * shaded.rgb;
#if HAS_FOG
        // What gets through the layer has all its fog already.
        added = mix(fogRadiance(vec2(pixel) / vec2(frame.size)) * (1.0 - own.rgb), added, clearnessTo(positionAt(frame.lens, pixel, abs(shaded.a))));
#endif
#if HAS_BEND
        vec3 more = imageLoad(bend, pixel).xyz;
        all.bend = vec3(all.bend.xy + more.xy, length(vec2(all.bend.z, more.z)));
#endif
        sum += all.passed * added;
        all = Veils(all.passed * own.rgb, max(all.depth, own_depth), all.bend);
        if (layers_seen <= layer) atomicMax(layers_seen, layer + 1u);
    }
    vec4 behind = imageLoad(opaque, pixel);
    imageStore(blended, pixel, vec4(layer + 1u == layer_count ? sum + all.passed * seenThrough(pixel, all, behind.rgb) : sum, behind.a));
    imageStore(veils, pixel, packVeils(all));
}
