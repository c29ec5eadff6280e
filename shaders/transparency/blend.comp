#version 460
// Adds a see-through layer behind the earlier ones, and after the last the opaque picture.
#include "include/ambience.glsl"
#include "include/frame.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform LayerBlock { uint layer; uint layer_count; };
uniform sampler2D depth;
layout(rgba16f) uniform readonly image2D veil;
layout(rgba32f) uniform readonly image2D radiance;
layout(rgba32f) uniform readonly image2D opaque;
layout(rgba32f) uniform image2D blended;
// The share of light that gets through all layers so far.
layout(rgba16f) uniform image2D passed;
layout(std430) buffer SeenBlock { uint layers_seen; };

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(blended)))) return;
    vec3 sum = layer == 0u ? vec3(0.0) : imageLoad(blended, pixel).rgb;
    vec3 share = layer == 0u ? vec3(1.0) : imageLoad(passed, pixel).rgb;
    if (texelFetch(depth, pixel, 0).r > 0.0) {
        vec4 own = imageLoad(veil, pixel);
        vec4 shaded = imageLoad(radiance, pixel);
        vec3 added = own.a * shaded.rgb;
#if HAS_FOG
        // What gets through the layer has all its fog already.
        added = mix(fog.radiance * (1.0 - own.rgb), added, clearnessTo(positionAt(frame.lens, pixel, abs(shaded.a))));
#endif
        sum += share * added;
        share *= own.rgb;
        if (layers_seen <= layer) atomicMax(layers_seen, layer + 1u);
    }
    vec4 behind = imageLoad(opaque, pixel);
    imageStore(blended, pixel, vec4(layer + 1u == layer_count ? sum + share * behind.rgb : sum, behind.a));
    imageStore(passed, pixel, vec4(share, 0.0));
}
