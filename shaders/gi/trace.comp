#version 460
// Traces guarded cones from the screen at reduced resolution, and adds them to each pixel's history.
#include "gi/history.glsl"
#include "gi/lamps.glsl"
#include "gi/screen.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba32ui) uniform writeonly uimage2D taps;
layout(rgba32ui) uniform writeonly uimage2D means;
// Cones, and their steps from bit 8 on.
layout(r32ui) uniform writeonly uimage2D cost;

const float CONTACT_CELLS = 2.0;
const int CONTACT_STEPS = 4;
// A newly uncovered pixel traces extra cones until it has this many.
const float FIRST_CONES = 4.0;
// The filters have their usual width for a mean of this many cones.
const float USUAL_CONES = 48.0;

// Marches the start of a ray through the depth buffer. A hit replaces the cone, so nothing darkens twice.
bool traceContact(vec3 position, vec3 normal, vec3 direction, float reach_m, float pixel_m, float noise, out vec3 seen) {
    vec3 hit = position;
    bool is_hit = false;
    for (int index = CONTACT_STEPS; index > 0; --index) {
        float distance_m = reach_m * square((float(index) - noise) / float(CONTACT_STEPS));
        vec3 at = project(frame.lens, position + direction * distance_m);
        float depth_m = depthAt(ivec2(at.xy));
        vec3 found = positionAt(frame.lens, ivec2(at.xy), depth_m);
        // What is seen is taken to be as thick as the ray is long, and must rise above the surface itself.
        if (isOnScreen(at) && at.z > depth_m && at.z - depth_m < distance_m
            && dot(found - position, normal) > 0.05 * distance_m + 0.1 * pixel_m) {
            hit = found;
            is_hit = true;
        }
    }
    return earlierRadiance(hit, 0.25 * reach_m, false, seen) && is_hit;
}

void addSample(inout Mean sum, vec3 light, vec3 direction, vec3 normal) {
    // Dividing by a cosine near zero would give the lean an infinite variance.
    const float LEAST_COSINE = 0.15;
    float cosine = dot(direction, normal);
    sum.light += light;
    sum.lean += (direction - normal * cosine) * (luminance(light) / max(cosine, LEAST_COSINE));
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(texel, tapCount()))) return;
    float depth_m;
    ivec2 pixel = pickPixel(texel, depth_m);
    if (depth_m == FAR) {
        imageStore(taps, texel, uvec4(0u));
        imageStore(means, texel, uvec4(0u));
        imageStore(cost, texel, uvec4(0u));
        return;
    }
    Surface surface = unpackSurface(imageLoad(surfaces, pixel));
    vec3 position = positionAt(frame.lens, pixel, depth_m), normal = surface.smooth_normal;
    float pixel_m = depth_m * frame.pixel_angle;
    Mean mean = earlierMean(vec2(texel) + motionOf(position, pixel) / BLOCK, position, normal, pixel_m);

    uint place = hilbertIndex(texel), order = (place + frame.index) * GOLDEN_STEP;
    int level = levelAt(position, pixelNoise(texel, frame.index));
    vec3 cell;
    bool can_trace = findStartCell(min(level, LEVELS - 1), position, surface.flat_normal, cell) && level < LEVELS;
    uint cones = can_trace ? max(volume.cones, uint(max(FIRST_CONES - mean.cones, 0.0))) : 0u, steps = 0u;

    Mean sum = Mean(vec3(0.0), vec3(0.0), float(cones));
    for (uint cone = 0u; cone < cones; ++cone) {
        vec2 point = unit(place * ROOTS_STEP + (frame.index * volume.cones - cone) * R2_STEP);
        vec3 direction = cosineDirection(normal, point), light;
        bool is_near = false;
#if CONTACT
        is_near = traceContact(position, surface.flat_normal, direction, CONTACT_CELLS * cellMetres(level), pixel_m, unit(order + cone * R2_STEP.x), light);
#endif
        Walk path = walk(level, cell, position, direction, volume.spread, is_near ? 0.0 : FAR);
        addSample(sum, is_near ? light : radianceSeen(path, direction), direction, normal);
        steps += path.steps;
#if HAS_LAMPS
        light = lampLight(level, cell, position, normal, order + cone * ROOTS_STEP.x, direction);
        addSample(sum, light, direction, normal);
#endif
    }
    if (cones > 0u) {
        mean.cones = max(min(mean.cones + sum.cones, volume.history_cones), sum.cones);
        float kept = 1.0 - sum.cones / mean.cones;
        mean.light = mean.light * kept + sum.light / mean.cones;
        mean.lean = mean.lean * kept + sum.lean / mean.cones;
    }
    float blur = mean.cones > 0.0 ? max(sqrt(USUAL_CONES / mean.cones), 0.25) : 0.0;
    vec3 lean = mean.lean / max(luminance(mean.light), 1e-30);
    imageStore(means, texel, packMean(mean));
    imageStore(taps, texel, packTap(Tap(depth_m, normal, pixel, mean.light, lean, blur), texel));
    imageStore(cost, texel, uvec4(cones | steps << 8));
}
