#version 460
// Exposes the frame, and blends it with the last ones, which were drawn with other sub-pixel offsets.
#include "include/frame.glsl"
#include "include/motion.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba32f) uniform readonly image2D source;
layout(rgba32f) uniform readonly image2D exposure;
layout(rgba32f) uniform readonly image2D previous_exposure;
// Alpha counts the frames blended so far.
uniform sampler2D previous;
layout(rgba16f) uniform writeonly image2D exposed;
#if HAS_UNSTEADY
// The share of a pixel that comes from moving particles, which have no motion vectors.
layout(r32f) uniform readonly image2D unsteady;
#endif

// Leaves room in 16-bit floats, and is still far beyond white.
const float BRIGHTEST = 4096.0;
// Resampling blurs, so a moving picture keeps fewer frames.
const float FRAMES_AT_REST = 24.0, FRAMES_MOVING = 8.0;

// Blending after this curve keeps one very bright sample from deciding an edge.
vec3 compress(vec3 color) { return color / (1.0 + maxComponent(color)); }
vec3 expand(vec3 color) { return color / max(1.0 - maxComponent(color), 1.0 / BRIGHTEST); }

// A Catmull-Rom lookup from five bilinear ones; the four corners weigh too little to matter.
vec4 sharpLookup(vec2 at) {
    vec2 centre = floor(at - 0.5) + 0.5, f = at - centre, per_pixel = 1.0 / vec2(frame.size);
    vec2 before = -0.5 * f * (1.0 - f) * (1.0 - f), after = -0.5 * f * f * (1.0 - f);
    vec2 inner = 1.0 - before - after;
    vec2 middle = centre + f * (0.5 + f * (2.0 - 1.5 * f)) / inner;
    vec4 weights = vec4(before.x, after.x, before.y, after.y) * inner.yyxx;
    vec4 sum = textureLod(previous, middle * per_pixel, 0.0) * inner.x * inner.y
             + textureLod(previous, vec2(centre.x - 1.0, middle.y) * per_pixel, 0.0) * weights.x
             + textureLod(previous, vec2(centre.x + 2.0, middle.y) * per_pixel, 0.0) * weights.y
             + textureLod(previous, vec2(middle.x, centre.y - 1.0) * per_pixel, 0.0) * weights.z
             + textureLod(previous, vec2(middle.x, centre.y + 2.0) * per_pixel, 0.0) * weights.w;
    return max(sum / (inner.x * inner.y + dot(weights, vec4(1.0))), 0.0);
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    float factor = imageLoad(exposure, ivec2(0)).x;
    vec4 own = imageLoad(source, pixel);
    vec3 color = min(own.rgb * factor, BRIGHTEST);
    float frames = 1.0;
#if ANTIALIAS
    vec3 current = compress(color), low = current, high = current;
    // An edge pixel moves with the nearer of its surfaces.
    float depth_m = min(abs(own.a), 1e9);
    ivec2 nearest = pixel;
#define INCLUDE(x, y) { \
        ivec2 beside = clamp(pixel + ivec2(x, y), ivec2(0), frame.size - 1); \
        vec4 other = imageLoad(source, beside); \
        nearest = abs(other.a) < depth_m ? beside : nearest; \
        low = min(low, compress(other.rgb * factor)); \
        high = max(high, compress(other.rgb * factor)); \
        depth_m = min(depth_m, abs(other.a)); }
    INCLUDE(-1, -1) INCLUDE(0, -1) INCLUDE(1, -1) INCLUDE(-1, 0) INCLUDE(1, 0) INCLUDE(-1, 1) INCLUDE(0, 1) INCLUDE(1, 1)

    vec2 shift = motionOf(positionAt(frame.lens, pixel, depth_m) + motionVectorAt(nearest).xyz, pixel), from = vec2(pixel) + 0.5 + shift;
    if (frame.has_history != 0u && isOnScreen(vec3(from, 1.0))) {
        vec4 history = sharpLookup(from);
        float change = factor / max(imageLoad(previous_exposure, ivec2(0)).x, 1e-30);
        vec3 kept = clamp(compress(min(history.rgb * change, BRIGHTEST)), low, high);
        frames = min(history.a + 1.0, mix(FRAMES_AT_REST, FRAMES_MOVING, saturate(length(shift))));
#if HAS_UNSTEADY
        frames = min(frames, 1.0 / max(imageLoad(unsteady, pixel).x, 1.0 / FRAMES_AT_REST));
#endif
        color = expand(mix(kept, current, 1.0 / frames));
    }
#endif
    imageStore(exposed, pixel, vec4(color, frames));
}
