// The camera of this frame and the last. All positions are relative to this frame's camera.
#include "shared.glsl"
#include "include/math.glsl"

layout(std140) uniform FrameBlock { Frame frame; };

vec3 viewRay(Lens lens, ivec2 pixel) {
    return lens.corner + lens.per_column * (float(pixel.x) + 0.5) + lens.per_row * (float(pixel.y) + 0.5);
}

vec2 pixelTimesDepth(Lens lens, vec3 offset) { return vec2(dot(offset, lens.to_column), dot(offset, lens.to_row)); }

// `project` gives a position in pixels and a depth in metres, and `pixelMetres` the width of a pixel at a depth.
#if PARALLEL
vec3 positionAt(Lens lens, ivec2 pixel, float depth_m) { return lens.position + viewRay(lens, pixel) + lens.forward * (depth_m - 1.0); }

vec3 project(Lens lens, vec3 position) {
    float depth_m = dot(position - lens.position, lens.forward);
    return vec3(pixelTimesDepth(lens, position - lens.position + lens.forward * (1.0 - depth_m)), depth_m);
}

vec3 towardsLens(Lens lens, vec3 position) { return -lens.forward; }
vec3 towardsCamera(vec3 position) { return -frame.lens.forward; }
float metresToCamera(vec3 position) { return dot(position, frame.lens.forward); }
float pixelMetres(float depth_m) { return length(frame.lens.per_row); }
#else
vec3 positionAt(Lens lens, ivec2 pixel, float depth_m) { return lens.position + viewRay(lens, pixel) * depth_m; }

vec3 project(Lens lens, vec3 position) {
    float depth_m = dot(position - lens.position, lens.forward);
    return vec3(pixelTimesDepth(lens, position - lens.position) / depth_m, depth_m);
}

vec3 towardsLens(Lens lens, vec3 position) { return normalize(lens.position - position); }
vec3 towardsCamera(vec3 position) { return normalize(-position); }
float metresToCamera(vec3 position) { return length(position); }
float pixelMetres(float depth_m) { return frame.pixel_angle * depth_m; }
#endif

// A way from a surface along which nothing lies. Of cloth that is lit from behind, the camera sees the other side.
vec3 freeWay(vec3 position, vec3 normal) {
    vec3 to_camera = towardsCamera(position);
    return dot(normal, to_camera) < -0.01 ? normal : to_camera;
}

bool isOnScreen(vec3 projected) {
    return minComponent(projected) > 0.0 && all(lessThan(projected.xy, vec2(frame.size)));
}

// How far a point seen at `pixel` has come from, in pixels, leaving out anti-aliasing jitter.
vec2 motionOf(vec3 position, ivec2 pixel) {
    vec3 earlier = project(frame.previous, position);
    return earlier.z > 0.0 ? earlier.xy + frame.jitter_change - (vec2(pixel) + 0.5) : vec2(1e6);
}

// The depth buffer holds NEAR_M / depth, and 0 for the sky.
float metresFromDepth(float depth) { return depth > 0.0 ? NEAR_M / depth : FAR; }
