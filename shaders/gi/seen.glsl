// What the G-buffer and the last frame show.
#include "include/frame.glsl"
#include "include/surface.glsl"

uniform sampler2D depth;
layout(rgba32ui) uniform readonly uimage2D surfaces;
layout(rgba32f) uniform readonly image2D previous_hdr;

float depthAt(ivec2 pixel) { return metresFromDepth(texelFetch(depth, clamp(pixel, ivec2(0), frame.size - 1), 0).r); }

// What the last frame showed at a point, if it showed that point.
bool earlierRadiance(vec3 position, float tolerance_m, bool wants_emitters, out vec3 seen) {
    vec3 projected = project(frame.previous, position);
    vec4 texel = imageLoad(previous_hdr, clamp(ivec2(projected.xy), ivec2(0), frame.size - 1));
    seen = texel.rgb;
    return frame.has_history != 0u && isOnScreen(projected) && abs((wants_emitters ? abs(texel.a) : texel.a) - projected.z) < tolerance_m;
}

const int MARCH_STEPS = 12, REFINING_STEPS = 4;

// Turns a depth into what changes linearly across the screen, and back.
float alongScreen(float depth) { return PARALLEL != 0 ? depth : 1.0 / depth; }

// Looks for the ray's first hit in the depth buffer, which has the outlines that voxels lack.
bool marchScreen(vec3 position, vec3 direction, float reach_m, float noise, out vec3 hit) {
    vec3 from = project(frame.lens, position);
    float towards = -dot(direction, frame.lens.forward);
    vec3 to = project(frame.lens, position + direction * (towards > 0.0 ? min(reach_m, 0.95 * from.z / towards) : reach_m));
    vec3 start = vec3(from.xy, alongScreen(from.z)), span = vec3(to.xy, alongScreen(to.z)) - start;
    vec2 room = abs((step(0.0, span.xy) * vec2(frame.size) - start.xy) / span.xy);
    span *= min(min(room.x, room.y), 1.0);

    float stride = 1.0 / float(MARCH_STEPS), before = 0.0, after = FAR;
    float along = stride * (1.0 - noise) + 1.5 / max(length(span.xy), 1e-3);
    for (int refined = 0; refined < REFINING_STEPS && along <= 1.0;) {
        vec3 at = start + span * along;
        bool is_behind = depthAt(ivec2(at.xy)) < 0.998 * alongScreen(at.z);
        before = is_behind ? before : along;
        after = is_behind ? along : after;
        refined += int(after < FAR);
        along = after < FAR ? 0.5 * (before + after) : along + stride;
    }
    vec3 at = start + span * min(after, 1.0);
    float depth_m = depthAt(ivec2(at.xy));
    hit = positionAt(frame.lens, ivec2(at.xy), depth_m);
    // A ray that went far behind what is seen has passed it.
    float thickness_m = 2.0 * abs(alongScreen(at.z) - alongScreen(start.z + span.z * before)) + 0.02 * depth_m;
    vec3 facing = unpackSurface(imageLoad(surfaces, clamp(ivec2(at.xy), ivec2(0), frame.size - 1))).flat_normal;
    return after < FAR && alongScreen(at.z) - depth_m < thickness_m && dot(facing, direction) < 0.0;
}
