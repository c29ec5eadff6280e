// The camera of this frame and the last. All positions are relative to this frame's camera.
#include "shared.glsl"
#include "include/math.glsl"

layout(std140) uniform FrameBlock { Frame frame; };

// The way through a position in pixels, scaled to advance one metre of depth.
vec3 rayThrough(Lens lens, vec2 pixel) { return lens.corner + lens.per_column * pixel.x + lens.per_row * pixel.y; }

vec3 positionAt(Lens lens, ivec2 pixel, float depth_m) {
    return lens.position + rayThrough(lens, vec2(pixel) + 0.5) * depth_m;
}

// A position in pixels, and a depth in metres.
vec3 project(Lens lens, vec3 position) {
    vec3 offset = position - lens.position;
    float depth_m = dot(offset, lens.forward);
    return vec3(vec2(dot(offset, lens.to_column), dot(offset, lens.to_row)) / depth_m, depth_m);
}

bool isOnScreen(vec3 projected) {
    return least(projected) > 0.0 && all(lessThan(projected.xy, vec2(frame.size)));
}

// How far a point seen at `pixel` has come from, in pixels, leaving out anti-aliasing jitter.
vec2 motionOf(vec3 position, ivec2 pixel) {
    vec3 earlier = project(frame.previous, position);
    return earlier.z > 0.0 ? earlier.xy + frame.jitter_change - (vec2(pixel) + 0.5) : vec2(1e6);
}

// The depth buffer holds NEAR_M / depth, and 0 for the sky.
float metresFromDepth(float depth) { return depth > 0.0 ? NEAR_M / depth : FAR; }
