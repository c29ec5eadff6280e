#version 460
// One round of an à-trous filter that stays on each surface.
#if LISTED
layout(local_size_x = 64) in;
#else
layout(local_size_x = 8, local_size_y = 8) in;
#endif
#include "gi/list.glsl"

layout(push_constant) uniform StrideBlock { float stride; };
layout(rgba32ui) uniform readonly uimage2D source;
layout(rgba32ui) uniform writeonly uimage2D filtered;

// A diffuse texel weighs less the fewer cones it has, and a glossy one the more its lobe differs.
float trust(float own_blur, float blur) {
    return LISTED != 0 && own_blur > 0.0 ? square(min(own_blur, blur) / max(own_blur, blur)) : 1.0 / blur;
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
#if LISTED
    if (!ownTexel(GLOSSY_LIST, texel)) return;
#else
    if (any(greaterThanEqual(texel, tapCount()))) return;
#endif
    Tap own = unpackTap(imageLoad(source, texel), texel);
    vec3 position = positionAt(frame.lens, own.pixel, own.depth_m);
    float pixel_m = own.depth_m * frame.pixel_angle;
    float reach = stride * (own.blur > 0.0 ? own.blur : 1.0);
    // The first round always takes the nearest texels, or the later ones would leave a grid.
    int gap = stride > 1.0 ? max(int(reach + 0.5), 1) : 1;

    float total = own.blur > 0.0 ? trust(own.blur, own.blur) : 0.0;
    vec3 light = own.light * total, lean = own.lean * luminance(light);
#define INCLUDE(x, y, share) { \
        ivec2 at = clamp(texel + ivec2(x, y) * gap, ivec2(0), tapCount() - 1); \
        Tap tap = unpackTap(imageLoad(source, at), at); \
        float weight = likeness(position, own.normal, pixel_m, positionAt(frame.lens, tap.pixel, tap.depth_m), tap.normal); \
        weight *= tap.blur > 0.0 ? share * min(reach, 1.0) * trust(own.blur, tap.blur) : 0.0; \
        light += tap.light * weight; \
        lean += tap.lean * (luminance(tap.light) * weight); \
        total += weight; }
    INCLUDE(-1, -1, 0.5) INCLUDE(0, -1, 0.7) INCLUDE(1, -1, 0.5) INCLUDE(-1, 0, 0.7)
    INCLUDE(1, 0, 0.7) INCLUDE(-1, 1, 0.5) INCLUDE(0, 1, 0.7) INCLUDE(1, 1, 0.5)

    if (total > 1e-6 && own.depth_m > 0.0) {
        own.lean = lean / max(luminance(light), 1e-30);
        own.light = light / total;
        own.blur = own.blur > 0.0 ? own.blur : MOST_BLUR;
    }
    imageStore(filtered, texel, packTap(own, texel));
}
