#version 460
// The `voxels`, `levels` and `steps` outputs.
#include "gi/screen.glsl"
#include "gi/walk.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(r32ui) uniform readonly uimage2D cost;
layout(rgba32f) uniform writeonly image2D inspected;

// From the finest level on: red, amber, green, cyan, blue, violet, pink, brown.
const vec3 LEVEL_COLORS[8] = vec3[](vec3(0.8, 0.05, 0.05), vec3(0.9, 0.45, 0.02), vec3(0.1, 0.6, 0.05), vec3(0.03, 0.55, 0.6),
                                    vec3(0.05, 0.12, 0.8), vec3(0.35, 0.05, 0.7), vec3(0.9, 0.3, 0.5), vec3(0.25, 0.1, 0.03));
const vec3 BEYOND_COLOR = vec3(0.5);
const float WHITE_HOT_STEPS = 64.0;

// The walk starts in the level that lights the pixel, a few cells before its surface.
vec3 voxelsAlong(vec3 ray, float depth_m) {
    if (depth_m == FAR) return volume.sky;
    int level = min(levelAt(ray * depth_m, 0.5), LEVELS - 1);
    vec3 direction = normalize(ray), origin = direction * max(depth_m * length(ray) - 4.0 * cellMetres(level), 0.0);
    vec3 cell = floor(cellsFromMetres(level, origin));
    return isInWindow(cell) ? radianceShown(walk(level, cell, origin, direction, 1e-6, FAR), direction) : vec3(0.0);
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    vec3 ray = rayThrough(frame.lens, vec2(pixel) + 0.5), shown = vec3(0.0);
    float depth_m = depthAt(pixel);
#if INSPECT == OUTPUT_VOXELS
    shown = voxelsAlong(ray, depth_m);
#elif INSPECT == OUTPUT_LEVELS
    if (depth_m < FAR) {
        shown = BEYOND_COLOR;
        for (int level = LEVELS - 1; level >= 0; --level) shown = mix(shown, LEVEL_COLORS[level], levelWeight(level, ray * depth_m));
        shown *= 0.6 + 0.4 * abs(dot(unpackSurface(imageLoad(surfaces, pixel)).smooth_normal, normalize(ray)));
    }
#else
    float heat = 3.0 * float(imageLoad(cost, pixel / BLOCK).x >> 8) / WHITE_HOT_STEPS;
    shown = saturate(heat - vec3(0.0, 1.0, 2.0));
    shown *= shown;
#endif
    imageStore(inspected, pixel, vec4(shown, 1.0));
}
