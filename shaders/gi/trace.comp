#version 460
// Traces guarded cones for a list of pixels, and adds them to each pixel's mean.
layout(local_size_x = 64) in;
#include "gi/demand.glsl"
#include "gi/emitters.glsl"
#include "gi/guide.glsl"
#include "gi/list.glsl"
#include "gi/history.glsl"
#include "gi/screen.glsl"
#include "gi/thicket.glsl"

layout(push_constant) uniform ListChoice { uint list; };
layout(rgba32ui) uniform uimage2D taps;
layout(rgba32ui) uniform uimage2D diffuse_history;
// Cones, and their steps from bit 8 on.
layout(r32ui) uniform uimage2D cost;

const float CONTACT_CELLS = 2.0;
const int CONTACT_STEPS = 4;
// A newly uncovered pixel traces up to this many more cones, as far as the frame has any to spare.
const uint MAX_EXTRA_CONES = 11u;
// A mean of fewer cones is too noisy to tell a bright cone by.
const float MIN_TRAINING_CONES = 4.0;

// A history that is wrong by this share keeps one cone, and one that is less wrong more.
const float MAX_MISPLACED = 0.3;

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
#if HAS_FIXTURES
    is_hit = is_hit && !isInFixture(hit, is_hit);
#endif
    return earlierRadiance(hit, 0.25 * reach_m, false, seen) && is_hit;
}

void addSample(inout History sum, vec3 light, vec3 direction, vec3 normal) {
    // Dividing by a cosine near zero would give the moment an infinite variance.
    const float MIN_COSINE = 0.15;
    float cosine = dot(direction, normal);
    sum.light += light;
    sum.moment += (direction - normal * cosine) * (luminance(light) / max(cosine, MIN_COSINE));
}

// The history is read only now, so that it takes no registers from the cones. What is `fleeting` shows in this frame alone.
// When an emitter starts or stops, the history has a `misplaced` luminance too much or too little.
void addToHistory(ivec2 texel, History sampled, History fleeting, float misplaced) {
    History history = unpackHistory(imageLoad(diffuse_history, texel));
    float max_cones = misplaced > 0.0 ? MAX_MISPLACED * luminance(history.light) / misplaced : FAR;
    history.cones = max(min(history.cones + 1.0, min(volume.history_cones, max_cones)), 1.0);
    history.light = mix(history.light, sampled.light, 1.0 / history.cones);
    history.moment = mix(history.moment, sampled.moment, 1.0 / history.cones);
    history.from_sky = mix(history.from_sky, sampled.from_sky, 1.0 / history.cones);
    history.offset *= 1.0 - 1.0 / history.cones;
    // A settled pixel would lack it in every other frame.
    history.cones = luminance(fleeting.light) > 0.0 ? min(history.cones, 0.5 * volume.settled_cones) : history.cones;
    imageStore(diffuse_history, texel, packHistory(history));
    history.light += fleeting.light;
    history.moment += fleeting.moment;
    imageStore(taps, texel, packTap(withDiffuse(unpackTap(imageLoad(taps, texel), texel), history), texel));
}

ivec2 texelIn(uvec3 start) { return ivec2(start.x & 0xffffu, start.x >> 16); }

void main() {
    ivec2 texel;
    uint rests;
    if (!ownTexel(list, texel, rests)) return;
    Tap tap = unpackTap(imageLoad(taps, texel), texel);
    Surface surface = unpackSurface(imageLoad(surfaces, tap.pixel));
    vec3 position = positionAt(frame.lens, tap.pixel, tap.depth_m), normal = surface.smooth_normal;

    uint turn = frame.index >> rests;
    uint place = hilbertIndex(texel);
    int level = min(levelAt(position, pixelNoise(texel, turn)), LEVELS - 1);
    vec3 cell;
    if (!findStartCell(level, tap.pixel, position, surface.flat_normal, cell)) return;
    uint cones = volume.cones + (list == FRESH_LIST ? min(volume.spare_cones / lists[list].w, MAX_EXTRA_CONES) : 0u);

    uint first = turn * (volume.cones + (list == FRESH_LIST ? MAX_EXTRA_CONES : 0u));
    // Packed, these take fewer registers while a cone is traced.
    uvec3 start = uvec3(texel.x | texel.y << 16, int(dot(cell, vec3(1.0, 256.0, 65536.0))) | level << 24, packNormal(surface.flat_normal, 15));
    for (uint cone = 0u; cone < cones; ++cone) {
        cell = vec3(ivec3(start.yyy >> uvec3(0, 8, 16) & 255u));
        level = int(start.y >> 24);
        uint order = (place + turn) * GOLDEN_STEP;
        GuideChoice choice;
        // With the roots the other way round, a few pixels' cones fall in step with the guide that they train, and lose light.
        vec3 direction = guidedDirection(guideOf(level, cell, normal), normal, unit(place * ROOTS_STEP.yx + (first + cone) * R2_STEP), choice), light;
        bool is_near = false;
#if CONTACT
        float pixel_m = pixelMetres(dot(position, frame.lens.forward));
        is_near = traceContact(position, unpackNormal(start.z, 15), direction, CONTACT_CELLS * cellMetres(level), pixel_m, unit(order + cone * R2_STEP.x), light);
#endif
        uint near_light = packRgbe(is_near ? light : vec3(0.0));
        Cone path = traverseDda(level, cell, position, direction, volume.spread, is_near ? 0.0 : FAR, AS_GATHERER);
        if (path.ending == ENDED_ON_SURFACE && (place + turn) % DEMAND_STRIDE == 0u) noteDemand(path.level, path.cell);
        float free_m = path.ending == ENDED_ON_SURFACE ? path.distance_m : FAR;
        light = is_near ? unpackRgbe(near_light) : radianceSeen(path, direction) * throughThicket(position, direction, free_m, unit(order + cone * R2_STEP.y));
        History earlier = unpackHistory(imageLoad(diffuse_history, texelIn(start)));
        uint guide = guideOf(int(start.y >> 24), vec3(ivec3(start.yyy >> uvec3(0, 8, 16) & 255u)), normal);
        trainGuide(guide, choice, luminance(light), earlier.cones >= MIN_TRAINING_CONES ? luminance(earlier.light) : 0.0);
        light *= weightOfChoice(choice);
        path.weight *= weightOfChoice(choice);
        imageStore(cost, texelIn(start), imageLoad(cost, texelIn(start)) + 1u + (path.steps << 8));
        // What is this near is lit much as the pixel is.
        float from_sky = is_near ? luminance(light) * shareOf(earlier.from_sky, earlier.light) : skyPartOf(light, path, direction);
        History sum = History(vec3(0.0), vec3(0.0), 1.0, from_sky, vec2(0.0)), fleeting = NO_HISTORY;
        float misplaced = 0.0;
#if HAS_EMITTERS
        uvec2 kept = uvec2(packRgbe(light), packNormal(direction, 15));
        uint shares;
        light = sampleEmittersRis(level, cell, position, normal, order + cone * ROOTS_STEP.x, false, direction, shares);
        addSample(sum, light * (1.0 - unpackHalf2x16(shares).x), direction, normal);
        addSample(fleeting, light * unpackHalf2x16(shares).x, direction, normal);
        misplaced = luminance(light) * unpackHalf2x16(shares).y;
        light = unpackRgbe(kept.x);
        direction = unpackNormal(kept.y, 15);
#endif
        addSample(sum, light, direction, normal);
        addToHistory(texelIn(start), sum, fleeting, misplaced);
    }
}
