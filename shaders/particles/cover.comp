#version 460
// Puts the layer of particles over the picture, in the layer's own place.
#include "include/math.glsl"
#include "transparency/veil.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
// 1 if the scene time or the camera's position has changed since the last frame, or else 0.
layout(push_constant) uniform MotionBlock { float has_moved; };
layout(rgba32f) uniform readonly image2D behind;
layout(rgba32f) uniform image2D layer;
// The particles behind see-through surfaces, and the picture behind both.
layout(rgba32f) uniform readonly image2D far_layer;
layout(rgba32f) uniform readonly image2D opaque;
layout(rgba32ui) uniform readonly uimage2D veils;
layout(r32f) uniform writeonly image2D unsteady;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(layer)))) return;
    vec4 before = imageLoad(behind, pixel), over = imageLoad(layer, pixel);
    vec3 middle = before.rgb;
#if HAS_VEILS
    vec4 far = imageLoad(far_layer, pixel);
    middle = max(middle + unpackVeils(imageLoad(veils, pixel)).passed * (far.rgb - saturate(far.a) * imageLoad(opaque, pixel).rgb), 0.0);
#endif
    vec3 after = min(over.rgb + middle * saturate(1.0 - over.a), FAR);
    imageStore(layer, pixel, vec4(after, before.a));
    imageStore(unsteady, pixel, vec4(has_moved * maxComponent(abs(after - before.rgb)) / max(maxComponent(max(after, before.rgb)), 1e-30)));
}
