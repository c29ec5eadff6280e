#version 460
// The outputs that show the volume.
#include "gi/screen.glsl"
#include "gi/dda.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform LevelBlock { int finest_level; };
layout(r32ui) uniform readonly uimage2D cost;
layout(rgba32f) uniform writeonly image2D inspected;

// From the finest level on: red, amber, green, cyan, blue, violet, pink, brown.
const vec3 LEVEL_COLORS[8] = vec3[](vec3(0.8, 0.05, 0.05), vec3(0.9, 0.45, 0.02), vec3(0.1, 0.6, 0.05), vec3(0.03, 0.55, 0.6),
                                    vec3(0.05, 0.12, 0.8), vec3(0.35, 0.05, 0.7), vec3(0.9, 0.3, 0.5), vec3(0.25, 0.1, 0.03));
const vec3 BEYOND_COLOR = vec3(0.5);
const float WHITE_HOT_STEPS = 64.0;

// A cell's face as a flat colour, with a dark line along its edges.
vec3 drawnFace(Cone cone, vec3 position, float pixel_m) {
    vec3 axis = abs(linkDirection(cone.link)), inside = 0.5 - abs(cellsFromMetres(cone.level, position) - cone.cell - 0.5);
    float line = minComponent(inside + axis) < min(0.1, 0.7 * pixel_m / cellMetres(cone.level)) ? 0.55 : 1.0;
#if INSPECT == OUTPUT_LINKS
    return mix(vec3(0.04), vec3((cone.link & 1u) == 0u ? 0.4 : 0.75), axis) * line;
#else
    vec3 albedo = vec3(ivec3(uvec3(imageLoad(surfels, cone.surfel).z) >> uvec3(0, 10, 20) & 1023u)) / 1023.0;
    return albedo * line * dot(axis, vec3(0.8, 1.0, 0.9));
#endif
}

// The cone starts a few cells before the pixel's surface, in the level that lights it or in a coarser one.
vec3 voxelsAlong(vec3 position, float depth_m) {
    if (depth_m == FAR) return INSPECT == OUTPUT_VOXELS ? volume.sky : vec3(0.0);
    int level = min(max(levelAt(position, 0.5), finest_level), LEVELS - 1);
    vec3 direction = -towardsCamera(position), origin = position - direction * min(4.0 * cellMetres(level), metresToCamera(position));
    vec3 cell = floor(cellsFromMetres(level, origin));
    if (!isInWindow(cell)) return vec3(0.0);
    Cone cone = traverseDda(level, cell, origin, direction, 1e-6, FAR, AS_PLAIN_LINKS);
#if INSPECT == OUTPUT_VOXELS
    return radianceShown(cone, direction);
#else
    vec3 face = drawnFace(cone, origin + direction * cone.distance_m, pixelMetres(depth_m));
    return cone.ending == ENDED_ON_SURFACE ? face : vec3(0.0);
#endif
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, frame.size))) return;
    float depth_m = depthAt(pixel);
    vec3 position = positionAt(frame.lens, pixel, depth_m), shown = vec3(0.0);
#if INSPECT == OUTPUT_VOXELS || INSPECT == OUTPUT_VOXELALBEDO || INSPECT == OUTPUT_LINKS
    shown = voxelsAlong(position, depth_m);
#elif INSPECT == OUTPUT_LEVELS
    if (depth_m < FAR) {
        shown = BEYOND_COLOR;
        for (int level = LEVELS - 1; level >= 0; --level) shown = mix(shown, LEVEL_COLORS[level % 8], levelWeight(level, position));
        shown *= 0.6 + 0.4 * abs(dot(unpackSurface(imageLoad(surfaces, pixel)).smooth_normal, towardsCamera(position)));
    }
#else
    float heat = 3.0 * float(imageLoad(cost, pixel / BLOCK).x >> 8) / WHITE_HOT_STEPS;
    shown = saturate(heat - vec3(0.0, 1.0, 2.0));
    shown *= shown;
#endif
    imageStore(inspected, pixel, vec4(shown, 1.0));
}
